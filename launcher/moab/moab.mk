# Moab's native resource manager.
noinst_LIBRARIES += libmoab.a
libmoab_a_SOURCES = \
	launcher/moab/account.c launcher/moab/account.h \
	launcher/moab/directives.c launcher/moab/directives.h \
	launcher/moab/links.c launcher/moab/links.h \
	launcher/moab/message.c launcher/moab/message.h \
	launcher/moab/moab.c launcher/moab/moab.h \
	launcher/moab/node/agent.c launcher/moab/node/agent.h \
	launcher/moab/node/environment.c launcher/moab/node/environment.h \
	launcher/moab/node/facts.c launcher/moab/node/facts.h \
	launcher/moab/node/output.c launcher/moab/node/output.h \
	launcher/moab/node/processes.c launcher/moab/node/processes.h \
	launcher/moab/node/script.c launcher/moab/node/script.h \
	launcher/moab/node/tenant.c launcher/moab/node/tenant.h \
	launcher/moab/run/orders.c launcher/moab/run/orders.h \
	launcher/moab/run/supervisor.c launcher/moab/run/supervisor.h \
	launcher/moab/run/sweep.c launcher/moab/run/sweep.h \
	launcher/moab/run/task_list.c launcher/moab/run/task_list.h \
	launcher/moab/seating.c launcher/moab/seating.h \
	launcher/moab/store/bell.c launcher/moab/store/bell.h \
	launcher/moab/store/jobs.c launcher/moab/store/jobs.h \
	launcher/moab/store/nodes.c launcher/moab/store/nodes.h \
	launcher/moab/store/schema.h \
	launcher/moab/store/store.c launcher/moab/store/store.h \
	launcher/moab/verbs/changes.c launcher/moab/verbs/changes.h \
	launcher/moab/verbs/cluster_query.c \
	launcher/moab/verbs/control.c \
	launcher/moab/verbs/modify.c \
	launcher/moab/verbs/node_changes.c \
	launcher/moab/verbs/spool.c launcher/moab/verbs/spool.h \
	launcher/moab/verbs/start.c \
	launcher/moab/verbs/submit.c \
	launcher/moab/verbs/verbs.h \
	launcher/moab/verbs/workload_query.c \
	launcher/moab/wiki.c launcher/moab/wiki.h
MOAB_LIBS = libmoab.a liblauncher.a libserver.a libseat.la $(PLACEMENT_LIBS) \
	$(EVENT_LIBS) $(SQLITE_LIBS)

pkglibexec_PROGRAMS = rankseat-moab
rankseat_moab_SOURCES = launcher/moab/main.c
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
