# "make check" runs cmocka programs that mirror the folders, and bats files that launch real jobs.
# docs/testing.md describes these and the rest.
UNIT_TESTS = tests/launcher/doctor tests/launcher/drivers tests/launcher/ending tests/placement/machines \
	tests/launcher/engine tests/launcher/hosts tests/launcher/ledger \
	tests/launcher/ledger_files tests/launcher/mpirun tests/launcher/mpirun_recorded \
	tests/launcher/mpirun_personality \
	tests/launcher/options tests/launcher/properties tests/launcher/requests tests/launcher/site \
	tests/launcher/pasted \
	tests/launcher/audit tests/launcher/cpu_quota \
	tests/launcher/tune_candidates tests/launcher/tune_search tests/launcher/usage \
	tests/launcher/srun tests/launcher/universe \
	tests/moab/rules tests/placement/erf tests/placement/gpus tests/placement/lsf \
	tests/placement/mpirun tests/placement/network tests/placement/node tests/placement/rank_order tests/placement/resource_sets \
	tests/placement/step tests/pmix-server/line tests/shim/files \
	tests/shim/shim tests/shim/tuning
LAUNCH_TESTS = tests/install/targets.bats tests/launch/dialects.bats tests/launch/doctor.bats tests/launch/ending.bats \
	tests/launch/engine.bats tests/launch/external.bats tests/launch/gpus.bats \
	tests/launch/hydra.bats \
	tests/launch/includes.bats tests/launch/languages.bats tests/launch/manual.bats \
	tests/launch/moab.bats tests/launch/moab_failures.bats tests/launch/moab_input.bats \
	tests/launch/mpi.bats tests/launch/mpirun.bats tests/launch/mpirun_reference.bats \
	tests/launch/personalities.bats \
	tests/launch/pictures.bats tests/launch/plans.bats tests/launch/pmi1.bats \
	tests/launch/pmix.bats tests/launch/preemption.bats tests/launch/programs.bats \
	tests/launch/audit.bats \
	tests/launch/rank_order.bats tests/launch/tune.bats tests/launch/usage.bats \
	tests/launch/seats.bats tests/launch/sharing.bats tests/launch/spawn.bats \
	tests/launch/streams.bats \
	tests/launch/surroundings.bats tests/launch/tuning.bats tests/launch/workers.bats

# What the launch tests run as ranks, or beside them.
TEST_TOOLS = tests/moab/storm tests/pmix-server/client tests/programs/cuda_device \
	tests/programs/has_sock_diag tests/programs/host tests/programs/locality \
	tests/programs/option_table tests/programs/refuse tests/programs/two_jobs
MPI_PROBES = tests/programs/probe tests/programs/probe.so tests/programs/team
TEST_PRELOADS = tests/programs/early.so tests/programs/large_kernel.so tests/programs/nvml.so \
	tests/programs/profiler.so tests/programs/runtimes.so

if CAN_TEST
TESTS = $(UNIT_TESTS) $(LAUNCH_TESTS)
check_PROGRAMS = $(UNIT_TESTS) $(TEST_TOOLS)
check_LIBRARIES = libfixture.a libplanning.a libresults.a
check_DATA = $(MPI_PROBES) $(TEST_PRELOADS)
installcheck-local:
	PREFIX='$(prefix)' $(BATS) $(srcdir)/tests/install/installation.bats
else
check-local installcheck-local:
	@echo "the tests need: apt-get install$(missing_for_tests), and then configure again" >&2; exit 1
endif

# The files of tests run side by side, unless make was given -j. Launches often wait, so they outnumber the CPUs.
AM_MAKEFLAGS = $(if $(filter check recheck,$(MAKECMDGOALS)),$(if $(filter -j%,$(MAKEFLAGS)),,-j6))

TEST_EXTENSIONS = .bats
BATS_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_COMPILER = $(BATS) --tap --print-output-on-failure
AM_TESTS_ENVIRONMENT = export BUILD='$(abs_builddir)';

# A test program links the whole launcher, unless it says otherwise here.
AM_CPPFLAGS += $(CMOCKA_CFLAGS) -DTEST_TOPOLOGIES='"$(abs_srcdir)/tests/topologies"'
libplanning_a_SOURCES = tests/planning.c tests/planning.h
libresults_a_SOURCES = tests/results.c tests/results.h
libfixture_a_SOURCES = tests/placement/fixture.c tests/placement/fixture.h
LDADD = libplanning.a libresults.a $(LAUNCHER_LIBS) $(CMOCKA_LIBS)
PLANNER_TEST_LIBS = libfixture.a libresults.a $(PLACEMENT_LIBS) $(CMOCKA_LIBS)
tests_placement_erf_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_gpus_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_lsf_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_machines_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_mpirun_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_network_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_node_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_rank_order_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_resource_sets_LDADD = $(PLANNER_TEST_LIBS)
tests_placement_step_LDADD = $(PLANNER_TEST_LIBS)
tests_moab_rules_LDADD = libmoab.a $(LDADD)
tests_moab_storm_LDADD =
tests_pmix_server_client_LDADD = $(PMIX_LIBS) $(HWLOC_LIBS)
tests_programs_cuda_device_LDADD =
tests_programs_has_sock_diag_LDADD =
tests_programs_host_LDADD =
tests_programs_locality_LDADD = librankseat.la
tests_programs_locality_LDFLAGS = -no-install
tests_programs_refuse_LDADD =

tests/programs/probe: tests/programs/probe.c
	$(MPI_BUILD) -pthread $(NUMA_LIBS)
tests/programs/probe.so: tests/programs/probe.c
	$(MPI_BUILD) -pthread $(NUMA_LIBS) -shared -fPIC
tests/programs/team: tests/programs/team.c
	$(MPI_BUILD) -fopenmp
$(TEST_PRELOADS): %.so: %.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE $(AM_CFLAGS) -shared -fPIC -o $@ $<

CLEANFILES += $(MPI_PROBES) $(TEST_PRELOADS)
# A folder is named whole only if nothing is built in it, for that would be shipped too.
EXTRA_DIST += $(LAUNCH_TESTS) $(TEST_PRELOADS:.so=.c) tests/applications tests/cluster tests/guest \
	tests/helpers.bash tests/includes tests/install/bare-root tests/install/installation.bats \
	tests/install/in-root tests/install/modules.bats tests/install/tarball.bats tests/install/without-root \
	tests/install/other-builds tests/install/run tests/languages tests/launch/sharing.bash \
	tests/moab/local.bash tests/moab/moab.bash tests/moab/remote-shell tests/moab/storm.awk \
	tests/moab/wiki.awk tests/pmix-server/features.c tests/pmix-server/libraries.bash \
	tests/pmix-server/pool.py tests/pmix-server/spawner.c \
	tests/programs/nvidia-cuda-mps-control tests/programs/probe.c tests/programs/team.c \
	tests/frameworks tests/recorded tests/soak tests/topologies
include tests/fuzz/fuzz.mk
