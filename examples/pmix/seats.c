/* A plain PMIx client: rank 0 prints where every rank sits, with no MPI and no communication.
 *
 *     cc seats.c -o seats $(pkg-config --cflags --libs pmix)
 *     rankseat run -n 4 ./seats */
#include <pmix.h>
#include <stdio.h>

static void print_text(const pmix_proc_t *process, const char *label, const char *key)
{
    pmix_value_t *value;
    if (PMIx_Get(process, key, NULL, 0, &value) != PMIX_SUCCESS)
        return;
    if (value->data.string && *value->data.string)
        printf(", %s %s", label, value->data.string);
    PMIX_VALUE_RELEASE(value);
}

static void print_nearest_device(const pmix_proc_t *process)
{
    pmix_value_t *value;
    if (PMIx_Get(process, PMIX_DEVICE_DISTANCES, NULL, 0, &value) != PMIX_SUCCESS)
        return;
    const pmix_device_distance_t *devices = value->data.darray->array, *nearest = devices;
    for (size_t i = 1; i < value->data.darray->size; i++)
        if (devices[i].mindist < nearest->mindist)
            nearest = &devices[i];
    printf(", nearest device %s", nearest->osname);
    PMIX_VALUE_RELEASE(value);
}

int main(void)
{
    pmix_proc_t self;
    pmix_value_t *size;
    pmix_status_t status = PMIx_Init(&self, NULL, 0);
    pmix_proc_t other = self;
    other.rank = PMIX_RANK_WILDCARD;
    if (status == PMIX_SUCCESS)
        status = PMIx_Get(&other, PMIX_JOB_SIZE, NULL, 0, &size);
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "no PMIx server (%s): start this with rankseat run\n",
                PMIx_Error_string(status));
        return 1;
    }

    for (other.rank = 0; self.rank == 0 && other.rank < size->data.uint32; other.rank++) {
        printf("rank %u", other.rank);
        print_text(&other, "host", PMIX_HOSTNAME);
        print_text(&other, "CPUs", "rankseat.cpus");
        print_text(&other, "NUMA nodes", "rankseat.numa_nodes");
        print_text(&other, "GPUs", "rankseat.gpus");
        print_text(&other, "locality", PMIX_LOCALITY_STRING);
        print_nearest_device(&other);
        putchar('\n');
    }
    PMIX_VALUE_RELEASE(size);
    return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
