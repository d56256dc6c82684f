/* Under another launcher, the shim hands a rank to "rankseat exec", which seats it and starts the
 * program afresh. Binding it here would be too late: OpenMP's runtime has already sized its team.
 */
#ifndef SHIM_ADOPTION_H
#define SHIM_ADOPTION_H

/* Returns only in a process that is no rank, or has been dealt with. */
void adopt_rank(void);

#endif
