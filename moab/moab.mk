# Moab's native resource manager.
noinst_LIBRARIES += libmoab.a
libmoab_a_SOURCES = \
	moab/account.c moab/account.h \
	moab/directives.c moab/directives.h \
	moab/inventory.c moab/inventory.h \
	moab/links.c moab/links.h \
	moab/message.c moab/message.h \
	moab/moab.c moab/moab.h \
	moab/node/agent.c moab/node/agent.h \
	moab/node/environment.c moab/node/environment.h \
	moab/node/facts.c moab/node/facts.h \
	moab/node/node_job.c moab/node/node_job.h \
	moab/node/output.c moab/node/output.h \
	moab/node/processes.c moab/node/processes.h \
	moab/node/script.c moab/node/script.h \
	moab/run/rpcs.c moab/run/rpcs.h \
	moab/run/supervisor.c moab/run/supervisor.h \
	moab/run/task_list.c moab/run/task_list.h \
	moab/store/jobs.c moab/store/jobs.h \
	moab/store/nodes.c moab/store/nodes.h \
	moab/store/schema.h \
	moab/store/store.c moab/store/store.h \
	moab/store/wakeup.c moab/store/wakeup.h \
	moab/verbs/changes.c moab/verbs/changes.h \
	moab/verbs/cluster_query.c \
	moab/verbs/control.c \
	moab/verbs/modify.c \
	moab/verbs/node_changes.c \
	moab/verbs/start.c \
	moab/verbs/submit.c \
	moab/verbs/verbs.h \
	moab/verbs/workload_query.c \
	moab/wiki.c moab/wiki.h
MOAB_LIBS = libmoab.a liblauncher.a libserver.a $(PLACEMENT_LIBS) \
	$(EVENT_LIBS) $(SQLITE_LIBS)

pkglibexec_PROGRAMS += rankseat-moab
rankseat_moab_SOURCES = moab/main.c
rankseat_moab_LDADD = $(MOAB_LIBS)

# One link for each verb, in a folder beside the program, in the build folder as when installed.
MOAB_VERBS = cluster-query workload-query job-submit job-start job-cancel job-modify job-suspend \
	job-resume job-requeue resource-create system-modify
MOAB_LINKS = $(MOAB_VERBS:%=moab/%)
noinst_SCRIPTS = $(MOAB_LINKS)
CLEANFILES += $(MOAB_LINKS)
$(MOAB_LINKS): | rankseat-moab
	$(AM_V_at)$(MKDIR_P) moab && ln -sf ../rankseat-moab $@
INSTALL_HOOKS += install-moab-verbs
UNINSTALL_HOOKS += uninstall-moab-verbs
install-moab-verbs:
	$(MKDIR_P) "$(DESTDIR)$(pkglibexecdir)/moab"
	for link in $(MOAB_LINKS); do \
	    ln -sf ../rankseat-moab "$(DESTDIR)$(pkglibexecdir)/$$link" || exit; done
uninstall-moab-verbs:
	for link in $(MOAB_LINKS); do rm -f "$(DESTDIR)$(pkglibexecdir)/$$link"; done
