# The mpirun dialect and its mapper.
DIALECTS += mpirun mpiexec
libplacement_a_SOURCES += \
	placement/mpirun/dealer.c placement/mpirun/dealer.h \
	placement/mpirun/mapper.c placement/mpirun/mapping.h \
	placement/mpirun/numbering.c placement/mpirun/numbering.h \
	placement/mpirun/policy.c placement/mpirun/policy.h \
	placement/mpirun/rank_file.c placement/mpirun/rank_file.h \
	placement/mpirun/shape.c placement/mpirun/shape.h \
	placement/mpirun/slot_list.c placement/mpirun/slot_list.h \
	placement/mpirun/syntax.c
liblauncher_a_SOURCES += \
	launcher/options/mpirun.c launcher/options/mpirun.h launcher/options/mpirun_apps.c \
	launcher/options/mpirun_settings.c launcher/options/spelling.c launcher/options/spelling.h

UNIT_TESTS += tests/placement/mpirun tests/placement/mpirun_recorded
EXTRA_DIST += tests/recorded
LAUNCH_TESTS += tests/launch/mpirun.bats
GUEST_TESTS += tests/guest/mpirun.bats

include man/man.mk
