# The seat ledger, through which launches share hosts.
liblauncher_a_SOURCES += \
	launcher/ledger/booking.c launcher/ledger/booking.h \
	launcher/ledger/claim.c launcher/ledger/claim.h \
	launcher/ledger/commons.c launcher/ledger/commons.h \
	launcher/ledger/contest.c launcher/ledger/contest.h \
	launcher/ledger/detour.c launcher/ledger/detour.h \
	launcher/ledger/entry.c launcher/ledger/entry.h \
	launcher/ledger/folder.c launcher/ledger/folder.h \
	launcher/ledger/lineage.c launcher/ledger/lineage.h \
	launcher/ledger/occupancy.c launcher/ledger/occupancy.h \
	launcher/ledger/preemption.c launcher/ledger/preemption.h \
	launcher/ledger/ps.c launcher/ledger/ps.h \
	launcher/ledger/record.c launcher/ledger/record.h \
	launcher/ledger/rerun.c launcher/ledger/rerun.h \
	launcher/ledger/sharing.h \
	launcher/ledger/turn.c launcher/ledger/turn.h \
	launcher/ledger/vigil.c launcher/ledger/vigil.h
