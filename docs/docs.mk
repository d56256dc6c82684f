# The manual is installed as it is, in the one folder that the man pages name. The README leads it.
doc_DATA = manual/README.md $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg)
dist_doc_DATA = ARCHITECTURE.md CONTRIBUTING.md
manual/README.md: README.md
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's|](docs/|](|g' $< >$@

CLEANFILES += manual/README.md
EXTRA_DIST += README.md docs
