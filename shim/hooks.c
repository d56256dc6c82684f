/* The calls that librankseat-shim.so puts itself in front of. Each of MPI's has a PMPI_ twin, which
 * Open MPI's Fortran bindings call directly. One build serves every MPI library, since a handle,
 * whether an int or a pointer, travels in one register. */
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>

#include "shim/checks.h"
#include "shim/own_tuning.h"
#include "shim/spawn_checks.h"
#include "shim/symbols.h"

typedef uintptr_t handle;

/* One hook may lead to another: a profiler's MPI_Init calls PMPI_Init. */
static _Thread_local int depth;
/* Counts MPI_Init and the open sessions. The first to open and the last to close are checked. */
static atomic_int openings;

static struct checks before_init(void)
{
    struct checks checks = {0};
    if (depth++ == 0 && openings++ == 0) {
        own_tuning_before_mpi();
        checks_before_init(&checks);
    }
    return checks;
}

static int after_init(struct checks *checks, bool world, int result)
{
    int saved_errno = errno;
    checks_after_init(checks, world && result == 0);
    depth--;
    errno = saved_errno;
    return result;
}

static int init(const char *name, int *argc, char ***argv)
{
    int (*next)(int *, char ***) = symbol_require(name);
    struct checks checks = before_init();
    return after_init(&checks, true, next(argc, argv));
}

static int init_thread(const char *name, int *argc, char ***argv, int required, int *provided)
{
    int (*next)(int *, char ***, int, int *) = symbol_require(name);
    struct checks checks = before_init();
    return after_init(&checks, true, next(argc, argv, required, provided));
}

static int session_init(const char *name, handle info, handle error_handler, void *session)
{
    int (*next)(handle, handle, void *) = symbol_require(name);
    struct checks checks = before_init();
    return after_init(&checks, false, next(info, error_handler, session));
}

/* MPI_Finalize has no session. */
static int finalize(const char *name, bool world, void *session)
{
    void *next = symbol_require(name);
    if (depth++ == 0 && --openings == 0)
        checks_before_finalize();
    int result = world ? ((int (*)(void))next)() : ((int (*)(void *))next)(session);
    depth--;
    return result;
}

static int abort_job(const char *name, handle communicator, int code)
{
    int (*next)(handle, int) = symbol_require(name);
    checks_before_abort(code);
    return next(communicator, code);
}

static void before_spawn(int root, handle communicator)
{
    if (depth++ == 0)
        spawn_checks_before(root, communicator);
}

static int after_spawn(int result, int root, handle communicator)
{
    if (--depth == 0)
        spawn_checks_after(result, root, communicator);
    return result;
}

static int spawn(const char *name, void *command, void *argv, int count, handle info, int root,
                 handle communicator, void *children, int *codes)
{
    int (*next)(void *, void *, int, handle, int, handle, void *, int *) = symbol_require(name);
    before_spawn(root, communicator);
    return after_spawn(next(command, argv, count, info, root, communicator, children, codes), root,
                       communicator);
}

static int spawn_multiple(const char *name, int apps, void *commands, void *argvs, int *counts,
                          void *infos, int root, handle communicator, void *children, int *codes)
{
    int (*next)(int, void *, void *, int *, void *, int, handle, void *, int *) =
        symbol_require(name);
    before_spawn(root, communicator);
    return after_spawn(
        next(apps, commands, argvs, counts, infos, root, communicator, children, codes), root,
        communicator);
}

/* UCX acts on its settings as it is loaded, long before MPI_Init. It calls this first. */
void ucs_config_parse_config_files(void);
void ucs_config_parse_config_files(void)
{
    void (*next)(void) = symbol_require_for(__func__, __builtin_return_address(0));
    own_tuning_before_ucx();
    next();
}

#define DEFINE(name, parameters, body)                                                             \
    int name parameters;                                                                           \
    int name parameters                                                                            \
    {                                                                                              \
        return body;                                                                               \
    }
#define HOOK(name, parameters, body)                                                               \
    DEFINE(MPI_##name, parameters, body)                                                           \
    DEFINE(PMPI_##name, parameters, body)

/* clang-format off */
HOOK(Init, (int *argc, char ***argv), init(__func__, argc, argv))
HOOK(Init_thread, (int *argc, char ***argv, int required, int *provided),
     init_thread(__func__, argc, argv, required, provided))
HOOK(Session_init, (handle info, handle error_handler, void *session),
     session_init(__func__, info, error_handler, session))
HOOK(Finalize, (void), finalize(__func__, true, NULL))
HOOK(Session_finalize, (void *session), finalize(__func__, false, session))
HOOK(Abort, (handle communicator, int code), abort_job(__func__, communicator, code))
HOOK(Comm_spawn, (void *command, void *argv, int count, handle info, int root, handle communicator,
                  void *children, int *codes),
     spawn(__func__, command, argv, count, info, root, communicator, children, codes))
HOOK(Comm_spawn_multiple, (int apps, void *commands, void *argvs, int *counts, void *infos, int root,
                           handle communicator, void *children, int *codes),
     spawn_multiple(__func__, apps, commands, argvs, counts, infos, root, communicator, children, codes))
/* clang-format on */
