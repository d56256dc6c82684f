# What every other part uses.
noinst_LIBRARIES += libbase.a
libbase_a_SOURCES = \
	base/alloc.c base/alloc.h \
	base/bounds.h \
	base/complain.c base/complain.h \
	base/descendants.c base/descendants.h \
	base/environment.c base/environment.h \
	base/error.c base/error.h \
	base/hash_table.c base/hash_table.h \
	base/installation.c base/installation.h \
	base/numbers.c base/numbers.h \
	base/pasted.c base/pasted.h \
	base/process.c base/process.h \
	base/sets.c base/sets.h \
	base/source.c base/source.h \
	base/system.c base/system.h \
	base/text.c base/text.h \
	base/words.c base/words.h
