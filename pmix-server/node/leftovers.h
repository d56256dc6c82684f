/* MPICH and UCX keep their shared memory in /dev/shm itself, where a crash leaves it. Notes in the
 * job's folder let whoever removes the folder remove that too. */
#ifndef NODE_LEFTOVERS_H
#define NODE_LEFTOVERS_H

/* Some names are random, and a rank may die before it tells them. So files with such names are also
 * removed if they are this user's, have changed since a rank joined that never finalized, and no
 * process has them open. */
void leftovers_note_join(const char *folder, int rank);
void leftovers_note_finalize(const char *folder, int rank);

/* MPICH 5 derives the names from the job's, and from how often the process has started MPI. */
void leftovers_expect_of_job(const char *folder, const char *job_name, int starts);
/* MPICH 4 sends a name to the other ranks, in hexadecimal. Any other value is passed over. */
void leftovers_expect_of_value(const char *folder, const char *value);

/* Starts the name of a spawned job's folder, which lies in the launch's. */
#define SPAWN_FOLDER "spawn."

/* For any process, once the job has ended and before its folder is removed. */
void leftovers_remove(const char *folder);

#endif
