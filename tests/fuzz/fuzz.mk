# Built by tests/fuzz/run alone, which configures a folder for it with clang.
EXTRA_PROGRAMS += tests/fuzz/fuzz
tests_fuzz_fuzz_SOURCES = tests/fuzz/command.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/mutate.c tests/fuzz/protocols.c tests/fuzz/settings.c
tests_fuzz_fuzz_LDFLAGS = -Wc,-fsanitize=fuzzer -Wl,--wrap=source_read,--wrap=glob
tests_fuzz_fuzz_LDADD = libmoab.a $(LAUNCHER_LIBS) $(SQLITE_LIBS)
EXTRA_DIST += tests/fuzz/run tests/fuzz/seeds
