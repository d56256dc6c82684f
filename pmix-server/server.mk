liblauncher_a_SOURCES += \
	pmix-server/export.c pmix-server/export.h \
	pmix-server/info_list.c pmix-server/info_list.h \
	pmix-server/job_data.c pmix-server/job_data.h \
	pmix-server/open_mpi.c pmix-server/open_mpi.h \
	pmix-server/server.c pmix-server/server.h
