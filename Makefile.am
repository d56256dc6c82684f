ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) \
	-DSITE_FILE='"$(sysconfdir)/rankseat.conf"' -DLIBRARY_FOLDER='"$(libdir)"' \
	-DPROGRAM_FOLDER='"$(bindir)"' -DHELPER_FOLDER='"$(pkglibexecdir)"' -DSTATE_FOLDER='"$(localstatedir)"' $(SQLITE_CFLAGS) \
	$(HWLOC_CFLAGS) $(JANSSON_CFLAGS) $(NUMA_CFLAGS) $(EVENT_CFLAGS) $(INIH_CFLAGS) \
	$(PMIX_CFLAGS) $(CMOCKA_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-missing-field-initializers
ARFLAGS = cr
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)

bin_PROGRAMS = rankseat
lib_LTLIBRARIES = librankseat-shim.la librankseat.la
noinst_LIBRARIES = libplacement.a liblauncher.a
noinst_LTLIBRARIES = libseat.la

PLACEMENT_LIBS = libplacement.a $(HWLOC_LIBS) $(JANSSON_LIBS)

# Shared by the launcher and the shim.
libseat_la_SOURCES = \
	shim/chart.c shim/chart.h \
	shim/gpu_visibility.c shim/gpu_visibility.h \
	shim/kernel_file.c shim/kernel_file.h \
	shim/launchers.c shim/launchers.h \
	shim/masks.c shim/masks.h \
	shim/network.c shim/network.h \
	shim/observation.c shim/observation.h \
	shim/pages.c shim/pages.h \
	shim/seat.c shim/seat.h \
	shim/threads.c shim/threads.h
libseat_la_LIBADD = $(NUMA_LIBS)

librankseat_shim_la_SOURCES = shim/adoption.c shim/adoption.h shim/checks.c shim/checks.h \
	shim/hooks.c shim/loading.c shim/symbols.c shim/symbols.h
librankseat_shim_la_LIBADD = libseat.la
librankseat_shim_la_LDFLAGS = -avoid-version -export-symbols-regex '^(P?MPI_|__asan_default)'

librankseat_la_SOURCES = shim/locality.c
librankseat_la_LIBADD = libseat.la
librankseat_la_LDFLAGS = -version-info 0:0:0 -export-symbols-regex '^rankseat_'
include_HEADERS = shim/rankseat.h shim/rankseat.f90
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = rankseat.pc

LAUNCHER_LIBS = liblauncher.a libseat.la $(PLACEMENT_LIBS) $(PMIX_LIBS) $(EVENT_LIBS) $(INIH_LIBS) \
	-lresolv

rankseat_SOURCES = launcher/main.c
rankseat_LDADD = $(LAUNCHER_LIBS)

# The links stay off the PATH until a user wants them in front of the real tools.
dialectdir = $(pkglibexecdir)
DIALECTS = srun jsrun
INSTALL_HOOKS = install-dialects
UNINSTALL_HOOKS = uninstall-dialects
install-exec-hook: $(INSTALL_HOOKS)
uninstall-hook: $(UNINSTALL_HOOKS)
install-dialects:
	$(MKDIR_P) "$(DESTDIR)$(dialectdir)"
	for name in $(DIALECTS); do \
	    ln -sfr "$(DESTDIR)$(bindir)/rankseat" "$(DESTDIR)$(dialectdir)/$$name" || exit; done
uninstall-dialects:
	for name in $(DIALECTS); do rm -f "$(DESTDIR)$(dialectdir)/$$name"; done

# MPI programs are built by the MPI library's own wrapper.
MPI_EXAMPLES = examples/mpi/hello examples/mpi/split examples/mpi/where
MPI_BUILD = $(AM_V_CCLD)$(MKDIR_P) $(@D) && $(MPICC) -std=c11 -O2 -g $(WARNINGS) -o $@ $<
if HAVE_MPI
all-local: $(MPI_EXAMPLES)
endif
examples/mpi/hello: examples/mpi/hello.c
	$(MPI_BUILD)
examples/mpi/split: examples/mpi/split.c librankseat.la
	$(MPI_BUILD) -I$(srcdir)/shim -L.libs -lrankseat -Wl,-rpath,'$(abs_builddir)/.libs'
examples/mpi/where: examples/mpi/where.c
	$(MPI_BUILD) -fopenmp

# One after another, for they would disturb each other. bench/engines needs a cluster.
BENCHMARKS = startup planning ledger moab
bench: all
	@failed=; for name in $(BENCHMARKS); do \
	    echo "== bench/$$name"; $(srcdir)/bench/$$name . || failed="$$failed $$name"; done; \
	test -z "$$failed" || { echo "failed:$$failed" >&2; exit 1; }

# Tests: cmocka programs that mirror the folders, then bats files that launch real jobs.
UNIT_TESTS = tests/placement/erf tests/placement/gpus tests/placement/lsf tests/placement/node \
	tests/placement/properties tests/placement/resource_sets tests/placement/step \
	tests/launcher/options tests/launcher/site tests/shim/shim
LAUNCH_TESTS = tests/launch/dialects.bats tests/launch/ending.bats tests/launch/gpus.bats \
	tests/launch/mpi.bats tests/launch/plans.bats tests/launch/seats.bats tests/launch/streams.bats \
	tests/launch/surroundings.bats tests/launch/foreign.bats tests/launch/languages.bats \
	tests/launch/programs.bats
TEST_TOOLS = tests/programs/cuda_device tests/programs/host tests/programs/option_table \
	tests/programs/locality tests/programs/refuse
MPI_PROBES = tests/programs/probe tests/programs/probe.so tests/programs/team
TEST_PRELOADS = tests/programs/early.so tests/programs/large_kernel.so tests/programs/nvml.so \
	tests/programs/profiler.so

if CAN_TEST
TESTS = $(UNIT_TESTS) $(LAUNCH_TESTS)
check_PROGRAMS = $(UNIT_TESTS) $(TEST_TOOLS)
check_LIBRARIES = libplanning.a
check_DATA = $(MPI_PROBES) $(TEST_PRELOADS)
else
check-local:
	@echo "the tests need: apt-get install$(missing_for_tests), and then configure again" >&2; exit 1
endif

libplanning_a_SOURCES = tests/planning.c tests/planning.h
AM_CPPFLAGS += -DTEST_TOPOLOGIES='"$(abs_srcdir)/tests/topologies"'
LDADD = libplanning.a $(LAUNCHER_LIBS) $(CMOCKA_LIBS)
tests_programs_cuda_device_LDADD =
tests_programs_host_LDADD =
tests_programs_locality_LDADD = librankseat.la
tests_programs_locality_LDFLAGS = -no-install
tests_programs_refuse_LDADD =

tests/programs/probe: tests/programs/probe.c
	$(MPI_BUILD) -pthread $(NUMA_LIBS)
tests/programs/team: tests/programs/team.c
	$(MPI_BUILD) -fopenmp
tests/programs/probe.so: tests/programs/probe.c
	$(MPI_BUILD) -pthread $(NUMA_LIBS) -shared -fPIC
$(TEST_PRELOADS): %.so: %.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE $(AM_CFLAGS) -shared -fPIC -o $@ $<

TEST_EXTENSIONS = .bats
BATS_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_COMPILER = $(BATS) --tap --print-output-on-failure
AM_TESTS_ENVIRONMENT = export BUILD='$(abs_builddir)';

# These need a kernel with two NUMA nodes, and change its cgroups and mounts: see docs/testing.md.
GUEST_TESTS = tests/guest/cgroups.bats tests/guest/numa.bats

# The README leads the installed manual, whose pages lie beside it.
doc_DATA = manual/README.md $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg)
dist_doc_DATA = ARCHITECTURE.md CONTRIBUTING.md
nobase_dist_doc_DATA = examples/fortran/seat.f90 examples/mpi/gpu-node.erf examples/mpi/hello.c \
	examples/mpi/laptop.erf examples/mpi/split.c examples/mpi/where.c examples/pmix/seats.c \
	examples/python/seat.py
manual/README.md: README.md
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's|](docs/|](|g' $< >$@

# The site file is the site's once it differs from the example.
exampledir = $(docdir)/examples
dist_example_DATA = etc/rankseat.conf
SITE_FILE = "$(DESTDIR)$(sysconfdir)/rankseat.conf"
INSTALL_HOOKS += install-site-file
UNINSTALL_HOOKS += uninstall-site-file
install-site-file:
	$(MKDIR_P) "$(DESTDIR)$(sysconfdir)"
	test -e $(SITE_FILE) || test -L $(SITE_FILE) || $(INSTALL_DATA) $(srcdir)/etc/rankseat.conf $(SITE_FILE)
uninstall-site-file:
	if cmp -s $(srcdir)/etc/rankseat.conf $(SITE_FILE); then rm -f $(SITE_FILE); fi

# These name the installation's folders, which change when configure is given another prefix.
NAMING_FOLDERS = launcher/site.o launcher/job/programs.o launcher/moab/store/store.o \
	shim/adoption.lo $(REFERENCE)
LAUNCH_TESTS += tests/install/targets.bats
installcheck-local:
	PREFIX='$(prefix)' $(BATS) $(srcdir)/tests/install/installation.bats

CLEANFILES = $(MPI_EXAMPLES) $(MPI_PROBES) $(TEST_PRELOADS) manual/README.md
EXTRA_DIST = quickstart LICENSE README.md docs debian bench/startup tests/install tests/applications \
	$(LAUNCH_TESTS) $(GUEST_TESTS) tests/helpers.bash tests/guest/guest.bash tests/topologies \
	tests/languages tests/programs/team.c \
	tests/programs/probe.c $(TEST_PRELOADS:.so=.c) tests/programs/nvidia-cuda-mps-control
.PHONY: bench

include launcher/launcher.mk
include placement/placement.mk
include placement/mpirun/mpirun.mk
include pmix-server/server.mk
include launcher/ledger/ledger.mk
include launcher/moab/moab.mk

$(NAMING_FOLDERS): Makefile
