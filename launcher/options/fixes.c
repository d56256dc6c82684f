#include "launcher/options/fixes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "placement/mappers/mappers.h"

enum {
    SHARED = 1 << FAULT_SHARED_CORE,
    IDLE = 1 << FAULT_IDLE_CORES,
    NUMA = 1 << FAULT_ACROSS_NUMA,
    CACHES = 1 << FAULT_ACROSS_CACHES,
    THREADS = 1 << FAULT_THREADS,
    QUOTA = 1 << FAULT_CPU_QUOTA,
    FAR = 1 << FAULT_FAR_GPU,
    IDLE_GPUS = 1 << FAULT_IDLE_GPUS,
    GPUS = FAR | IDLE_GPUS | 1 << FAULT_UNEVEN_GPUS,
};

/* A row that counts ranks is for a job on one host, or on several. */
enum counting { KEEPS_COUNT, COUNTS_JOB, COUNTS_HOST };

/* A table of these ends with a zeroed one. A row is passed over if a {figure} of it is 0. */
struct fix_row {
    unsigned kinds;
    const char *words, *rivals;
    enum counting counting;
};

#define SET_THREADS THREADS_VARIABLE "="
#define STEP_BINDING "cpu-bind distribution ntasks-per-socket ntasks-per-core extra-node-info"
#define STEP_LAYOUT STEP_BINDING " cpus-per-task hint threads-per-core exact"
#define STEP_COUNTS "ntasks ntasks-per-socket ntasks-per-core"
#define MAPPING                                                                                    \
    "map-by bind-to rankfile cpu-set npernode npersocket pernode bynode byslot bycore "            \
    "cpus-per-proc bind-to-core bind-to-socket depth cpu-bind"

/* clang-format off */
static const struct fix_row default_layout[] = {
    {SHARED | IDLE | NUMA | CACHES | FAR, "", STEP_LAYOUT},
    {0},
};

static const struct fix_row step_widths[] = {
    {THREADS, "-c {threads}", STEP_BINDING},
    {SHARED | IDLE | NUMA, "-c {share_cpus}", STEP_BINDING},
    {SHARED | IDLE | NUMA, "-c {share}", STEP_BINDING},
    {CACHES, "-c {wider_cpus}", STEP_BINDING},
    {CACHES, "-c {wider}", STEP_BINDING},
    {CACHES, "-c {narrower_cpus}", STEP_BINDING},
    {CACHES, "-c {narrower}", STEP_BINDING},
    {SHARED | NUMA, "--cpu-bind=cores", STEP_BINDING},
    {NUMA, "--cpu-bind=ldoms", STEP_BINDING},
    {GPUS, "--gpu-bind=closest"},
    {GPUS, "-c {share_cpus} --gpu-bind=closest", STEP_BINDING},
    {GPUS, "-c {share} --gpu-bind=closest", STEP_BINDING},
    {0},
};

static const struct fix_row gpu_bindings[] = {
    {GPUS, "", "gpu-bind"},
    {GPUS, "--gpu-bind=single:{ranks_per_gpu}"},
    {GPUS, "--gpu-bind=per_task:{gpus_per_rank}"},
    {GPUS, "--gpu-bind={gpu_map}"},
    {IDLE_GPUS, "--gpus-per-node={used_gpus}", "gpus gres gpu-bind"},
    {FAR, "--gpus-per-node={host_gpus} --gpu-bind=closest", "gpus gres gpus-per-task gpus-per-proc"},
    {0},
};

static const struct fix_row fewer_threads[] = {
    {THREADS, SET_THREADS "{fitting_threads}"},
    {QUOTA, SET_THREADS "{quota_threads}"},
    {0},
};

static const struct fix_row step_counts[] = {
    {SHARED | IDLE, "-n {cores}", STEP_LAYOUT, COUNTS_JOB},
    {SHARED | IDLE, "--ntasks-per-node={cores}", STEP_LAYOUT " ntasks", COUNTS_HOST},
    {FAR, "-n {gpus}", STEP_LAYOUT, COUNTS_JOB},
    {FAR, "--ntasks-per-node={gpus}", STEP_LAYOUT " ntasks", COUNTS_HOST},
    {QUOTA, "-n {quota_ranks}", "ntasks-per-node", COUNTS_JOB},
    {QUOTA, "--ntasks-per-node={quota_ranks}", STEP_COUNTS, COUNTS_HOST},
    {QUOTA, "-n {quota} " SET_THREADS "1", "ntasks-per-node", COUNTS_JOB},
    {QUOTA, "--ntasks-per-node={quota} " SET_THREADS "1", STEP_COUNTS, COUNTS_HOST},
    {0},
};

/* Long names, since to the user of mpirun -c counts ranks. */
static const struct fix_row over_another_launcher[] = {
    {THREADS, "--cpus-per-task={threads}"},
    {SHARED | IDLE | NUMA | CACHES, "--ntasks-per-node={ranks}"},
    {CACHES, "--cpus-per-task={narrower_cpus}"},
    {NUMA, "--cpu-bind=ldoms"},
    {FAR, "--gpus-per-task=1"},
    {GPUS, "--gpus-per-node={gpus}"},
    {0},
};

static const struct fix_row jsrun_widths[] = {
    {THREADS | SHARED | IDLE, "-b packed:{set_share}"},
    {THREADS, "-c {set_threads} -b packed:{threads}"},
    {THREADS, "-c {set_thread_cores} -b packed:{thread_cores}"},
    {SHARED, "-c {set_ranks} -b packed:1"},
    {FAR, "-l gpu-cpu"},
    {IDLE | NUMA, "-c {set_of_shares} -b packed:{share}"},
    {IDLE | NUMA | FAR, "-c {set_of_shares} -b packed:{share} -l gpu-cpu"},
    {CACHES, "-c {set_of_wider} -b packed:{wider}"},
    {CACHES, "-c {set_of_narrower} -b packed:{narrower}"},
    {0},
};

static const struct fix_row jsrun_counts[] = {
    {SHARED, "-a 1", "np"},
    {QUOTA, "-n {quota_ranks} -a 1", "np rs_per_host rs_per_socket", COUNTS_JOB},
    {QUOTA, "-r {quota_ranks} -a 1", "np nrs rs_per_socket", COUNTS_HOST},
    {QUOTA, "-n {quota} -a 1 " SET_THREADS "1", "np rs_per_host rs_per_socket", COUNTS_JOB},
    {0},
};

static const struct fix_row open_mpi_widths[] = {
    {THREADS, "--map-by {slots}:PE={threads}", MAPPING " ppn"},
    {THREADS, "--map-by {slots}:PE={thread_cores}", MAPPING " ppn"},
    {SHARED | IDLE | NUMA | GPUS, "--map-by {slots}:PE={share}", MAPPING " ppn"},
    {SHARED | IDLE | NUMA | GPUS, "--map-by numa:PE={share}", MAPPING " ppn"},
    {CACHES, "--map-by l3cache:PE={seat}", MAPPING " ppn"},
    {CACHES, "--map-by {slots}:PE={wider}", MAPPING " ppn"},
    {SHARED | NUMA, "--bind-to core", MAPPING},
    {NUMA, "--bind-to numa", MAPPING},
    {0},
};

static const struct fix_row hydra_widths[] = {
    {THREADS, "-bind-to core:{threads}", MAPPING},
    {THREADS, "-bind-to core:{thread_cores}", MAPPING},
    {SHARED | IDLE | NUMA | GPUS, "-bind-to core:{share}", MAPPING},
    {CACHES, "-bind-to core:{wider}", MAPPING},
    {CACHES, "-bind-to core:{narrower}", MAPPING},
    {NUMA, "-bind-to numa", MAPPING},
    {0},
};

static const struct fix_row intel_widths[] = {
    {THREADS, "-genv I_MPI_PIN_DOMAIN={threads}", MAPPING},
    {SHARED | IDLE | NUMA | CACHES | GPUS, "-genv I_MPI_PIN_DOMAIN=auto", MAPPING},
    {CACHES, "-genv I_MPI_PIN_DOMAIN=cache3", MAPPING},
    {NUMA, "-genv I_MPI_PIN_DOMAIN=numa", MAPPING},
    {0},
};

static const struct fix_row pals_widths[] = {
    {THREADS, "--cpu-bind depth -d {threads}", MAPPING},
    {SHARED | IDLE | NUMA | GPUS, "--cpu-bind depth -d {share}", MAPPING},
    {CACHES, "--cpu-bind depth -d {wider}", MAPPING},
    {CACHES, "--cpu-bind depth -d {narrower}", MAPPING},
    {NUMA, "--cpu-bind numa", MAPPING},
    {0},
};

static const struct fix_row open_mpi_counts[] = {
    {SHARED | IDLE, "-n {cores} --bind-to core", MAPPING, COUNTS_JOB},
    {SHARED | IDLE, "-N {cores} --bind-to core", MAPPING " np", COUNTS_HOST},
    {QUOTA, "-n {quota_ranks}", NULL, COUNTS_JOB},
    {QUOTA, "-N {quota_ranks}", MAPPING " np", COUNTS_HOST},
    {QUOTA, "-n {quota} " SET_THREADS "1", NULL, COUNTS_JOB},
    {0},
};

static const struct fix_row hydra_counts[] = {
    {SHARED | IDLE, "-n {cores} -bind-to core", MAPPING, COUNTS_JOB},
    {QUOTA, "-n {quota_ranks}", NULL, COUNTS_JOB},
    {QUOTA, "-ppn {quota_ranks}", "np", COUNTS_HOST},
    {QUOTA, "-n {quota} " SET_THREADS "1", NULL, COUNTS_JOB},
    {0},
};
/* clang-format on */

/* In the order to try them, and then NULL. */
struct fix_tables {
    const struct fix_row *list[6];
};

static struct fix_tables tables_for(const struct fix_terms *terms)
{
    static const struct fix_tables of_mpirun[] = {
        [MPIRUN_OPEN_MPI] = {{open_mpi_widths, gpu_bindings, fewer_threads, open_mpi_counts}},
        [MPIRUN_HYDRA] = {{hydra_widths, gpu_bindings, fewer_threads, hydra_counts}},
        [MPIRUN_INTEL] = {{intel_widths, gpu_bindings, fewer_threads, hydra_counts}},
        [MPIRUN_PALS] = {{pals_widths, gpu_bindings, fewer_threads, hydra_counts}}};
    const struct request *request = &terms->invocation->request;
    if (terms->observed)
        return (struct fix_tables){{over_another_launcher, fewer_threads}};
    if (request->mapper == &mapping_mapper)
        return of_mpirun[terms->invocation->mpirun.kind];
    if (request->mapper == &resource_sets_mapper)
        return (struct fix_tables){{jsrun_widths, fewer_threads, jsrun_counts}};
    if (request->mapper != &step_mapper)
        return (struct fix_tables){{fewer_threads}};
    if (request->step.defaults == DEFAULTS_SRUN)
        return (struct fix_tables){{step_widths, gpu_bindings, fewer_threads, step_counts}};
    return (struct fix_tables){
        {default_layout, step_widths, gpu_bindings, fewer_threads, step_counts}};
}

/* The next width, up or down from that of the seats, that divides a cache or fills several. */
static int width_for_caches(const struct fault_figures *figures, int step)
{
    int cache = MAX(figures->cache_cores, 1), width = figures->seat_cores;
    while (width > 0 && cache % width != 0 && width % cache != 0)
        width += step;
    return width;
}

/* Widths are in cores, unless their names say CPUs. */
static long long figure_named(const char *name, const struct fix_terms *terms,
                              const struct fault_figures *host)
{
    const struct request *request = &terms->invocation->request;
    bool in_sets = request->mapper == &resource_sets_mapper;
    long long set_ranks = in_sets ? MAX(request->sets.tasks_per_set, 1) : 1;
    int smt = howmany(host->cpus, host->cores), share = host->cores / host->ranks;
    int wider = width_for_caches(host, 1), narrower = width_for_caches(host, -1);
    int thread_cores = howmany((long long)host->threads, smt);
    int each = MAX(host->threads ? host->threads : host->rank_width, 1);
    const struct {
        const char *name;
        long long value;
    } figures[] = {
        {"ranks", host->ranks},
        {"cores", host->cores},
        {"seat", host->seat_cores},
        {"share", share},
        {"share_cpus", (long long)share * smt},
        {"wider", wider},
        {"wider_cpus", (long long)wider * smt},
        {"narrower", narrower},
        {"narrower_cpus", (long long)narrower * smt},
        {"threads", host->threads},
        {"thread_cores", thread_cores},
        {"fitting_threads", host->fitting_threads},
        {"quota", MAX(host->quota, 1)},
        {"quota_ranks", MAX(host->quota, 1) / each},
        {"quota_threads", MAX(host->quota, 1) / host->ranks},
        {"gpus", host->gpus},
        {"used_gpus", host->used_gpus},
        {"host_gpus", host->host_gpus},
        {"ranks_per_gpu", host->gpus ? howmany(host->ranks, host->gpus) : 0},
        {"gpus_per_rank", host->gpus / host->ranks},
        {"set_ranks", set_ranks},
        {"set_share", in_sets ? request->sets.cores / set_ranks : 0},
        {"set_threads", set_ranks * host->threads},
        {"set_thread_cores", set_ranks * thread_cores},
        {"set_of_shares", set_ranks * share},
        {"set_of_wider", set_ranks * wider},
        {"set_of_narrower", set_ranks * narrower},
    };
    for (int i = 0; i < LENGTH(figures); i++)
        if (strcmp(figures[i].name, name) == 0)
            return figures[i].value;
    abort();
}

static bool write_figure(const char *name, const struct fix_terms *terms, const struct fault *fault,
                         FILE *out)
{
    if (strcmp(name, "gpu_map") == 0)
        return fault->gpu_map && fputs(fault->gpu_map, out) >= 0;
    /* On several hosts, the pattern keeps each host's ranks where they are. */
    if (strcmp(name, "slots") == 0)
        return terms->several_hosts ? fprintf(out, "ppr:%d:node", fault->figures.ranks)
                                    : fprintf(out, "slot");
    long long value = figure_named(name, terms, &fault->figures);
    return value > 0 && fprintf(out, "%lld", value);
}

/* NULL when a figure is missing. */
static char *fill_in(const char *at, const struct fix_terms *terms, const struct fault *fault)
{
    struct text text;
    FILE *out = text_open(&text);
    bool filled = true;
    for (; *at && filled; at++) {
        if (*at != '{') {
            fputc(*at, out);
            continue;
        }
        char *name = alloc_checked(strndup(at + 1, strcspn(at + 1, "}")));
        filled = write_figure(name, terms, fault, out);
        at += strlen(name) + 1;
        free(name);
    }
    char *line = text_close(&text);
    if (filled)
        return line;
    free(line);
    return NULL;
}

static struct fix fix_of(const struct fix_row *row, char *line)
{
    struct fix fix = {.rivals = row->rivals, .changes_counts = row->counting != KEEPS_COUNT};
    char *variable = strstr(line, SET_THREADS);
    if (variable) {
        fix.threads = (int)strtol(variable + strlen(SET_THREADS), NULL, 10);
        *variable = '\0';
    }
    if (*words_trim(line))
        words_split(&fix.added, line, ' ');
    return fix;
}

struct fix *fixes_propose(const struct fix_terms *terms, enum fault_kind kind,
                          const struct fault *fault, int *count)
{
    struct fix *fixes = NULL;
    struct words proposed = {0};
    *count = 0;
    struct fix_tables tables = tables_for(terms);
    for (const struct fix_row *const *table = tables.list, *row = *table; row;
         row = row[1].words ? row + 1 : *++table) {
        bool suits = row->kinds & 1U << kind &&
                     row->counting != (terms->several_hosts ? COUNTS_JOB : COUNTS_HOST);
        char *line = suits ? fill_in(row->words, terms, fault) : NULL;
        if (line && (!*line || !words_contain(&proposed, line))) {
            words_add(&proposed, alloc_string(line));
            APPEND(fixes, *count, fix_of(row, line));
        }
        free(line);
    }
    words_clear(&proposed);
    return fixes;
}

void fixes_free(struct fix *fixes, int count)
{
    for (int i = 0; i < count; i++)
        words_clear(&fixes[i].added);
    free(fixes);
}

char *fix_spelling(const struct fix *fix, const struct words *left_out)
{
    struct text text;
    FILE *out = text_open(&text);
    for (int i = 0; i < fix->added.count; i++)
        fprintf(out, "%s%s", i ? " " : "", fix->added.list[i]);
    if (fix->threads)
        fprintf(out, "%s" SET_THREADS "%d", fix->added.count ? " with " : "", fix->threads);
    const char *opening = fix->added.count || fix->threads ? " in place of your " : "leaving out ";
    for (int i = 0; i < left_out->count; i++)
        fprintf(out, "%s%s",
                i == 0                    ? opening
                : i + 1 < left_out->count ? ", "
                                          : " and ",
                left_out->list[i]);
    return text_close(&text);
}

const char *fix_effect(enum fault_kind kind)
{
    static const char *const effects[] = {[FAULT_SHARED_CORE] = "gives each rank cores of its own",
                                          [FAULT_IDLE_CORES] = "gives those cores to the ranks",
                                          [FAULT_ACROSS_NUMA] =
                                              "keeps each rank within a NUMA node",
                                          [FAULT_FAR_GPU] = "brings ranks and their GPUs together",
                                          [FAULT_THREADS] = "gives each thread a CPU",
                                          [FAULT_IDLE_GPUS] = "leaves no GPU idle",
                                          [FAULT_UNEVEN_GPUS] = "loads the GPUs evenly",
                                          [FAULT_ACROSS_CACHES] = "fits the seats to the caches",
                                          [FAULT_CPU_QUOTA] = "stays within the quota"};
    return effects[kind];
}
