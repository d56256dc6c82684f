/* How signals cross an engine. Slurm delivers any signal to all processes of a step. PRRTE acts on
 * some itself, so those travel as others, which reach the agents alone and are turned back there.
 */
#ifndef ENGINE_SIGNALS_H
#define ENGINE_SIGNALS_H

#include <signal.h>

#include "base/alloc.h"

#define SIGNAL_CARRIERS "SIGURG,SIGVTALRM,SIGXFSZ,SIGSYS,SIGPWR,SIGXCPU,SIGUSR1,SIGUSR2,SIGCONT"

/* Under Slurm, asks each agent to say that it is there. A process ignores it by default. */
enum { SIGNAL_ROLL_CALL = SIGURG };

static const struct {
    int signal, carrier;
} carried_signals[] = {{SIGTERM, SIGURG},  {SIGINT, SIGVTALRM}, {SIGHUP, SIGXFSZ},
                       {SIGQUIT, SIGSYS},  {SIGTSTP, SIGPWR},   {SIGKILL, SIGXCPU},
                       {SIGUSR1, SIGUSR1}, {SIGUSR2, SIGUSR2},  {SIGCONT, SIGCONT}};

/* Each returns 0 for none. */
static inline int signal_to_carrier(int signal)
{
    for (int i = 0; i < LENGTH(carried_signals); i++)
        if (carried_signals[i].signal == signal)
            return carried_signals[i].carrier;
    return 0;
}

static inline int signal_from_carrier(int carrier)
{
    for (int i = 0; i < LENGTH(carried_signals); i++)
        if (carried_signals[i].carrier == carrier)
            return carried_signals[i].signal;
    return 0;
}

#endif
