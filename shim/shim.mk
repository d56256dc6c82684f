# What runs inside other people's programs. Each library exports its interface and nothing else.
lib_LTLIBRARIES = librankseat-shim.la librankseat.la

# Applying a seat, reading one back, and the tuning rules: a part of both libraries, and of the launcher.
noinst_LTLIBRARIES = libseat.la
libseat_la_SOURCES = \
	shim/seat_map.c shim/seat_map.h \
	shim/gpu_visibility.c shim/gpu_visibility.h \
	shim/kernel_file.c shim/kernel_file.h \
	shim/launchers.c shim/launchers.h \
	shim/masks.c shim/masks.h \
	shim/network.c shim/network.h \
	shim/network_cards.c shim/network_cards.h \
	shim/observation.c shim/observation.h \
	shim/pages.c shim/pages.h \
	shim/seat.c shim/seat.h \
	shim/threads.c shim/threads.h \
	shim/tuning/cards.c shim/tuning/cards.h \
	shim/tuning/parameters.c shim/tuning/parameters.h \
	shim/tuning/tuning.c shim/tuning/tuning.h

# The preload. Nothing links it, so it has no version.
librankseat_shim_la_SOURCES = \
	shim/checks.c shim/checks.h \
	shim/hooks.c \
	shim/loading.c \
	shim/own_tuning.c shim/own_tuning.h \
	shim/spawn_checks.c shim/spawn_checks.h \
	shim/symbols.c shim/symbols.h
librankseat_shim_la_LIBADD = libseat.la
librankseat_shim_la_LDFLAGS = -avoid-version -export-symbols-regex '^(P?MPI_|__asan_default|ucs_config_)'

librankseat_la_SOURCES = shim/locality.c
librankseat_la_LIBADD = libseat.la
librankseat_la_LDFLAGS = -version-info 0:0:0 -export-symbols-regex '^rankseat_'
include_HEADERS = shim/rankseat.h shim/rankseat.f90
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = rankseat.pc
