# Man pages and completions: templates that man/reference fills from the option tables.
COMMAND_PAGES = man/rankseat.1 man/rankseat-exec.1 man/rankseat-jsrun.1 man/rankseat-moab.1 \
	man/rankseat-mpirun.1 man/rankseat-plan.1 man/rankseat-ps.1 man/rankseat-run.1 \
	man/rankseat-srun.1 man/rankseat-topo.1 man/rankseat-tune.1 man/rankseat-doctor.1
REFERENCE = $(COMMAND_PAGES) man/rankseat.conf.5 completions/rankseat completions/_rankseat

nodist_man_MANS = $(COMMAND_PAGES) man/rankseat.conf.5
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
nodist_bashcompletion_DATA = completions/rankseat
nodist_zshcompletion_DATA = completions/_rankseat

EXTRA_PROGRAMS += man/reference
man_reference_LDADD = $(LAUNCHER_LIBS)

$(REFERENCE): %: %.in man/reference$(EXEEXT) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@VERSION[@]|$(VERSION)|g' \
	    -e 's|@sysconfdir[@]|$(sysconfdir)|g' -e 's|@dialectdir[@]|$(dialectdir)|g' \
	    -e 's|@docdir[@]|$(docdir)|g' $< | man/reference$(EXEEXT) >$@.new && mv $@.new $@

CLEANFILES += $(REFERENCE) man/reference$(EXEEXT)
EXTRA_DIST += $(REFERENCE:=.in)
