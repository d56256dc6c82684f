# Tells MPI libraries about the plan, through PMIx and PMI-1.
noinst_LIBRARIES += libserver.a
libserver_a_SOURCES = \
	pmix-server/devices.c pmix-server/devices.h \
	pmix-server/export.c pmix-server/export.h \
	pmix-server/leftovers.c pmix-server/leftovers.h \
	pmix-server/loopback.c pmix-server/loopback.h \
	pmix-server/mpich.c pmix-server/mpich.h \
	pmix-server/open_mpi.c pmix-server/open_mpi.h \
	pmix-server/pids.c pmix-server/pids.h \
	pmix-server/pmi1/line.c pmix-server/pmi1/line.h \
	pmix-server/pmi1/pmi1.c pmix-server/pmi1/pmi1.h \
	pmix-server/pmi1/requests.c pmix-server/pmi1/requests.h \
	pmix-server/pmi1/store.c pmix-server/pmi1/store.h \
	pmix-server/pmix/doorway.c pmix-server/pmix/doorway.h \
	pmix-server/pmix/info_list.c pmix-server/pmix/info_list.h \
	pmix-server/pmix/interpreter.c pmix-server/pmix/interpreter.h \
	pmix-server/pmix/job_data.c pmix-server/pmix/job_data.h \
	pmix-server/pmix/names.c pmix-server/pmix/names.h \
	pmix-server/pmix/queries.c pmix-server/pmix/queries.h \
	pmix-server/pmix/service.c pmix-server/pmix/service.h \
	pmix-server/pmix/upcalls.c pmix-server/pmix/upcalls.h \
	pmix-server/roll.c pmix-server/roll.h \
	pmix-server/server.c pmix-server/server.h \
	pmix-server/tuning/cards.c pmix-server/tuning/cards.h \
	pmix-server/tuning/linked.c pmix-server/tuning/linked.h \
	pmix-server/tuning/parameters.c pmix-server/tuning/parameters.h \
	pmix-server/tuning/tuning.c pmix-server/tuning/tuning.h
