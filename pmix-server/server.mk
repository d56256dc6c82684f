liblauncher_a_SOURCES += \
	pmix-server/export.c pmix-server/export.h \
	pmix-server/info_list.c pmix-server/info_list.h \
	pmix-server/job_data.c pmix-server/job_data.h \
	pmix-server/leftovers.c pmix-server/leftovers.h \
	pmix-server/loopback.c pmix-server/loopback.h \
	pmix-server/mpich.c pmix-server/mpich.h \
	pmix-server/open_mpi.c pmix-server/open_mpi.h \
	pmix-server/pmi1/line.c pmix-server/pmi1/line.h \
	pmix-server/pmi1/pmi1.c pmix-server/pmi1/pmi1.h \
	pmix-server/pmi1/requests.c pmix-server/pmi1/requests.h \
	pmix-server/pmi1/store.c pmix-server/pmi1/store.h \
	pmix-server/roll.c pmix-server/roll.h \
	pmix-server/server.c pmix-server/server.h

LAUNCH_TESTS += tests/launch/pmi1.bats
EXTRA_DIST += tests/pmix-server/features.c tests/pmix-server/libraries.bash
