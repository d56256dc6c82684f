liblauncher_a_SOURCES += \
	launcher/ledger/booking.c launcher/ledger/booking.h \
	launcher/ledger/ps.c launcher/ledger/ps.h \
	launcher/ledger/sharing.h \
	launcher/options/sharing.c
