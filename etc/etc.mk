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

# Two modules: rankseat, and rankseat-links, which also puts the links on the PATH.
moduledir = $(datadir)/modulefiles
MODULES = "$(DESTDIR)$(moduledir)"
from_module = $$(realpath -ms --relative-to="$(moduledir)/rankseat" "$(1)")
EXTRA_DIST += etc/modulefile.in

INSTALL_HOOKS += install-modules
install-modules:
	$(MKDIR_P) $(MODULES)/rankseat $(MODULES)/rankseat-links
	sed -e 's|@VERSION[@]|$(VERSION)|' -e "s|@bindir[@]|$(call from_module,$(bindir))|" \
	    -e "s|@mandir[@]|$(call from_module,$(mandir))|" \
	    -e "s|@pkgconfigdir[@]|$(call from_module,$(pkgconfigdir))|" \
	    $(srcdir)/etc/modulefile.in >$(MODULES)/rankseat/$(VERSION)
	{ cat $(MODULES)/rankseat/$(VERSION) && \
	    echo "prepend-path PATH [file normalize \$$here/$(call from_module,$(dialectdir))]"; \
	} >$(MODULES)/rankseat-links/$(VERSION)
	chmod 644 $(MODULES)/rankseat/$(VERSION) $(MODULES)/rankseat-links/$(VERSION)

UNINSTALL_HOOKS += uninstall-modules
uninstall-modules:
	rm -f $(MODULES)/rankseat/$(VERSION) $(MODULES)/rankseat-links/$(VERSION)
