/* Applies the tuning rules in a rank, to the libraries that it has really loaded. */
#ifndef SHIM_OWN_TUNING_H
#define SHIM_OWN_TUNING_H

/* Each is called just before that library reads its settings, and sets variables in this process.
 */
void own_tuning_before_mpi(void);
void own_tuning_before_ucx(void);

#endif
