# One non-recursive build. This file has the flags and the command; each folder's .mk has the rest.
ACLOCAL_AMFLAGS = -I build-aux/m4
ARFLAGS = cr

WARNINGS = -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-missing-field-initializers
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(FOLDERS) \
	$(HWLOC_CFLAGS) $(PMIX_CFLAGS) $(EVENT_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)

# What names the installation's folders is built again when configure is given another prefix.
FOLDERS = -DSITE_FILE='"$(sysconfdir)/rankseat.conf"' -DSTATE_FOLDER='"$(localstatedir)"' \
	-DPROGRAM_FOLDER='"$(bindir)"' -DHELPER_FOLDER='"$(pkglibexecdir)"' -DLIBRARY_FOLDER='"$(libdir)"'
NAMING_FOLDERS = launcher/rank/programs.o moab/store/store.o launcher/hosts/site.o \
	base/installation.o shim/loading.lo $(lib_LTLIBRARIES)
$(NAMING_FOLDERS): Makefile

# The fragments add to these.
noinst_LIBRARIES = liblauncher.a
EXTRA_PROGRAMS =
EXTRA_DIST = LICENSE debian packaging quickstart
CLEANFILES =
INSTALL_HOOKS = install-dialects
UNINSTALL_HOOKS = uninstall-dialects
install-exec-hook: $(INSTALL_HOOKS)
uninstall-hook: $(UNINSTALL_HOOKS)

bin_PROGRAMS = rankseat
rankseat_SOURCES = launcher/main.c
rankseat_LDADD = $(LAUNCHER_LIBS)
LAUNCHER_LIBS = liblauncher.a libserver.a $(PLACEMENT_LIBS) \
	$(PMIX_LIBS) $(EVENT_LIBS) -lresolv

# The links stay off the PATH until a user wants them in front of the real tools.
dialectdir = $(pkglibexecdir)
DIALECTS = srun jsrun mpirun mpiexec
install-dialects:
	$(MKDIR_P) "$(DESTDIR)$(dialectdir)"
	for name in $(DIALECTS); do \
	    ln -sfr "$(DESTDIR)$(bindir)/rankseat" "$(DESTDIR)$(dialectdir)/$$name" || exit; done
uninstall-dialects:
	for name in $(DIALECTS); do rm -f "$(DESTDIR)$(dialectdir)/$$name"; done

include tests/tests.mk
include bench/bench.mk

include base/base.mk
include placement/placement.mk
include pmix-server/server.mk
include shim/shim.mk
include launcher/launcher.mk
include moab/moab.mk

include docs/docs.mk
include etc/etc.mk
include examples/examples.mk
include man/man.mk
