# Tells MPI libraries about the plan, through PMIx and PMI-1.
noinst_LIBRARIES += libserver.a
libserver_a_SOURCES = \
	pmix-server/node/devices.c pmix-server/node/devices.h \
	pmix-server/node/leftovers.c pmix-server/node/leftovers.h \
	pmix-server/node/loopback.c pmix-server/node/loopback.h \
	pmix-server/node/nspace.c pmix-server/node/nspace.h \
	pmix-server/node/spawn.c pmix-server/node/spawn.h \
	pmix-server/pmi1/line.c pmix-server/pmi1/line.h \
	pmix-server/pmi1/pmi1.c pmix-server/pmi1/pmi1.h \
	pmix-server/pmi1/requests.c pmix-server/pmi1/requests.h \
	pmix-server/pmi1/spawn_lines.c pmix-server/pmi1/spawn_lines.h \
	pmix-server/pmix/compat/connect_leak.c pmix-server/pmix/compat/connect_leak.h \
	pmix-server/pmix/compat/proxy.c pmix-server/pmix/compat/proxy.h \
	pmix-server/pmix/compat/restart.c pmix-server/pmix/compat/restart.h \
	pmix-server/pmix/compat/version.c pmix-server/pmix/compat/version.h \
	pmix-server/pmix/compat/wire.c pmix-server/pmix/compat/wire.h \
	pmix-server/pmix/info_list.c pmix-server/pmix/info_list.h \
	pmix-server/pmix/job_data.c pmix-server/pmix/job_data.h \
	pmix-server/pmix/library.c pmix-server/pmix/library.h \
	pmix-server/pmix/names.c pmix-server/pmix/names.h \
	pmix-server/pmix/queries.c pmix-server/pmix/queries.h \
	pmix-server/pmix/spawn_call.c pmix-server/pmix/spawn_call.h \
	pmix-server/pmix/upcalls.c pmix-server/pmix/upcalls.h \
	pmix-server/prepare.c \
	pmix-server/server.c pmix-server/server.h \
	pmix-server/tuning/linked.c pmix-server/tuning/linked.h
