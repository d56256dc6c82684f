AC_PREREQ([2.69])
AC_INIT([rankseat], [0.2.0])
AC_CONFIG_SRCDIR([launcher/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_AWK
AC_PROG_CC
: "${AR_FLAGS=cr}"
AM_PROG_AR
LT_INIT([disable-static])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: apt-get install pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: apt-get install pkg-config])])

dnl RANKSEAT_NEED(PREFIX, MODULE, DEBIAN PACKAGE): all that are missing are named at once.
AC_DEFUN([RANKSEAT_NEED], [PKG_CHECK_MODULES([$1], [$2], [], [
  missing_modules="$missing_modules${missing_modules:+, }$2"
  missing_packages="$missing_packages $3"])])
RANKSEAT_NEED([PMIX], [pmix >= 4.2], [libpmix-dev])
RANKSEAT_NEED([HWLOC], [hwloc >= 2.4], [libhwloc-dev])
RANKSEAT_NEED([EVENT], [libevent_core >= 2.1], [libevent-dev])
RANKSEAT_NEED([JANSSON], [jansson >= 2.11], [libjansson-dev])
RANKSEAT_NEED([SQLITE], [sqlite3], [libsqlite3-dev])
AS_IF([test -n "$missing_packages"], [AC_MSG_ERROR([these libraries are missing: $missing_modules
On Debian and Ubuntu: apt-get install$missing_packages])])

AC_SEARCH_LIBS([dlsym], [dl])
AC_SEARCH_LIBS([shm_unlink], [rt])

dnl The rest serves the examples and the tests alone.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [missing_for_tests=" libcmocka-dev"])
PKG_CHECK_MODULES([NUMA], [numa], [], [missing_for_tests="$missing_for_tests libnuma-dev"])
AC_ARG_VAR([MPICC], [Open MPI's compiler wrapper, for the examples and the tests])
AC_CHECK_PROGS([MPICC], [mpicc.openmpi mpicc])
AS_IF([test -z "$MPICC"], [missing_for_tests="$missing_for_tests libopenmpi-dev"])
AC_CHECK_PROG([BATS], [bats], [bats])
AS_IF([test -z "$BATS"], [missing_for_tests="$missing_for_tests bats"])
AC_CHECK_PROG([JQ], [jq], [jq])
AS_IF([test -z "$JQ"], [missing_for_tests="$missing_for_tests jq"])
AC_SUBST([missing_for_tests])
AM_CONDITIONAL([HAVE_MPI], [test -n "$MPICC"])
AM_CONDITIONAL([CAN_TEST], [test -z "$missing_for_tests"])

AC_CONFIG_FILES([Makefile rankseat.pc:shim/rankseat.pc.in])
AC_OUTPUT

AS_IF([test -n "$missing_for_tests"],
  [AC_MSG_WARN([rankseat will build, but its tests need: apt-get install$missing_for_tests])])
