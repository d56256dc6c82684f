# One after another, for they would disturb each other. bench/engines needs a cluster of its own.
BENCHMARKS = startup planning sizes ledger moab tune usage
.PHONY: bench
bench: all
	@failed=; for name in $(BENCHMARKS); do \
	    echo "== bench/$$name"; $(srcdir)/bench/$$name . || failed="$$failed $$name"; done; \
	test -z "$$failed" || { echo "failed:$$failed" >&2; exit 1; }

EXTRA_DIST += bench/engines bench/ledger bench/moab bench/planning bench/programs/loop.c \
	bench/sizes \
	bench/programs/hello.py bench/programs/work.c bench/startup bench/tune bench/tune-gromacs bench/usage
