/* Where this rank sits, and where the others do.
 *
 * Every function is thread-safe, communicates with nobody, and may be called before MPI_Init.
 * Without a seat, or for a rank that is not known, each returns -1 or NULL. Strings last as long as
 * the process. CPUs and NUMA nodes have the kernel's numbers, in lists such as "0-3,8". */
#ifndef RANKSEAT_H
#define RANKSEAT_H

#ifdef __cplusplus
extern "C" {
#endif

/* What ranks can share. A seat that spans several counts as being in that of its first CPU or GPU.
 */
enum rankseat_scope { RANKSEAT_NODE, RANKSEAT_PACKAGE, RANKSEAT_NUMA, RANKSEAT_GPU };

int rankseat_rank(void);
int rankseat_size(void);
int rankseat_local_rank(void);

const char *rankseat_cpus(void);
/* Those of its memory policy; without one, those nearest to its CPUs. */
const char *rankseat_numa_nodes(void);
/* "0,1" and "0000:1b:00.0,0000:43:00.0"; empty when the plan gives it no GPU. */
const char *rankseat_gpus(void);
const char *rankseat_gpu_bus_ids(void);
/* Such as "mlx5_0" or "eth0"; NULL when the node has none. Ranks take turns at equally near ones.
 */
const char *rankseat_network_device(void);

/* Equal for the ranks that share the thing and for no others, ready for MPI_Comm_split. A rank
 * without a GPU gets -1 for RANKSEAT_GPU, which the caller turns into MPI_UNDEFINED. */
int rankseat_color(enum rankseat_scope scope);
/* Its place among those ranks, from 0, and their number. */
int rankseat_index(enum rankseat_scope scope);
int rankseat_count(enum rankseat_scope scope);

const char *rankseat_host_of(int rank);
int rankseat_local_rank_of(int rank);
const char *rankseat_cpus_of(int rank);
const char *rankseat_numa_nodes_of(int rank);
const char *rankseat_gpus_of(int rank);
int rankseat_color_of(int rank, enum rankseat_scope scope);

#ifdef __cplusplus
}
#endif

#endif
