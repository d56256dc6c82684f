# The site file. Once it differs from the example it is the site's, and is never replaced or removed.
exampledir = $(docdir)/examples
dist_example_DATA = etc/rankseat.conf
SITE_FILE = "$(DESTDIR)$(sysconfdir)/rankseat.conf"

INSTALL_HOOKS += install-site-file
install-site-file:
	$(MKDIR_P) "$(DESTDIR)$(sysconfdir)"
	test -e $(SITE_FILE) || test -L $(SITE_FILE) || \
	    $(INSTALL_DATA) $(srcdir)/etc/rankseat.conf $(SITE_FILE)

UNINSTALL_HOOKS += uninstall-site-file
uninstall-site-file:
	if cmp -s $(srcdir)/etc/rankseat.conf $(SITE_FILE); then rm -f $(SITE_FILE); fi
