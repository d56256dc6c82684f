/* A PMIx client that uses one service, and prints what came of it.
 *
 *     client get KEY...
 *     client table | sets | names | group | unserved | oversubscribed | topology | folder */
#include <hwloc.h>
#include <pmix.h>
#include <stdio.h>
#include <unistd.h>

static pmix_proc_t self, job;
static unsigned size;

static void print_value(const pmix_value_t *value)
{
    pmix_status_t status;
    long number = 0;
    if (value->type == PMIX_STRING) {
        printf("%s", value->data.string ? value->data.string : "");
    } else if (value->type == PMIX_DATA_ARRAY && value->data.darray->type == PMIX_DEVICE_DIST) {
        const pmix_device_distance_t *devices = value->data.darray->array;
        for (size_t i = 0; i < value->data.darray->size; i++)
            printf("%s@%u,", devices[i].osname, devices[i].mindist);
    } else {
        PMIX_VALUE_GET_NUMBER(status, value, number, long);
        printf("%ld", status == PMIX_SUCCESS ? number : -1);
    }
}

/* The last rank prints each key of every rank, under the key's last word. */
static void get(char **keys)
{
    for (pmix_proc_t other = {0}; self.rank == size - 1 && other.rank < size; other.rank++) {
        memcpy(other.nspace, self.nspace, sizeof other.nspace);
        printf("rank=%u", other.rank);
        for (char **key = keys; *key; key++) {
            pmix_value_t *value;
            pmix_status_t status = PMIx_Get(&other, *key, NULL, 0, &value);
            printf(" %s=", strrchr(*key, '.') + 1);
            if (status == PMIX_SUCCESS)
                print_value(value);
            else
                printf("missing");
        }
        putchar('\n');
    }
}

static pmix_info_t item(const char *key, const void *value, pmix_data_type_t type)
{
    pmix_info_t info = {0};
    PMIx_Info_load(&info, key, value, type);
    return info;
}

static pmix_status_t query(char *key, pmix_info_t qualifier, pmix_value_t *answer)
{
    pmix_info_t *results;
    size_t count;
    pmix_status_t status =
        PMIx_Query_info(&(pmix_query_t){(char *[]){key, NULL}, &qualifier, 1}, 1, &results, &count);
    if (status == PMIX_SUCCESS)
        *answer = results[0].value;
    return status;
}

static pmix_value_t ask(char *key, pmix_info_t qualifier)
{
    pmix_value_t answer;
    pmix_status_t status = query(key, qualifier, &answer);
    if (status != PMIX_SUCCESS) {
        printf("%s: %s\n", key, PMIx_Error_string(status));
        exit(1);
    }
    return answer;
}

static pmix_info_t this_job(void)
{
    return item(PMIX_NSPACE, self.nspace, PMIX_STRING);
}

static void table(void)
{
    const pmix_data_array_t *rows = ask(PMIX_QUERY_PROC_TABLE, this_job()).data.darray;
    const pmix_proc_info_t *own = (pmix_proc_info_t *)rows->array + self.rank;
    printf("rank=%u rows=%zu own_pid=%s host=%s program=%s\n", own->proc.rank, rows->size,
           own->pid == getpid() ? "yes" : "no", own->hostname, own->executable_name);
}

static void sets(void)
{
    pmix_value_t *own;
    if (PMIx_Get(&self, PMIX_PSET_NAMES, NULL, 0, &own) != PMIX_SUCCESS)
        exit(1);
    const pmix_data_array_t *members =
        ask(PMIX_QUERY_PSET_MEMBERSHIP,
            item(PMIX_PSET_NAME, *(char **)own->data.darray->array, PMIX_STRING))
            .data.darray;
    printf("rank=%u count=%zu names=%s members=", self.rank,
           ask(PMIX_QUERY_NUM_PSETS, this_job()).data.size,
           ask(PMIX_QUERY_PSET_NAMES, this_job()).data.string);
    for (size_t i = 0; i < members->size; i++)
        printf("%u", ((pmix_proc_t *)members->array)[i].rank);
    putchar('\n');
}

static const char *word(pmix_status_t status)
{
    switch (status) {
    case PMIX_SUCCESS:
        return "done";
    case PMIX_ERR_NOT_FOUND:
        return "missing";
    case PMIX_ERR_TIMEOUT:
        return "late";
    case PMIX_ERR_DUPLICATE_KEY:
        return "taken";
    case PMIX_ERR_NOT_SUPPORTED:
        return "unsupported";
    default:
        return PMIx_Error_string(status);
    }
}

static const char *look_up(const char *key, bool wait, int seconds)
{
    pmix_pdata_t found = {0};
    snprintf(found.key, sizeof found.key, "%s", key);
    pmix_info_t directives[] = {item(PMIX_WAIT, &(int){0}, PMIX_INT),
                                item(PMIX_TIMEOUT, &seconds, PMIX_INT)};
    pmix_status_t status = PMIx_Lookup(&found, 1, wait ? directives : NULL, wait ? 2 : 0);
    return status == PMIX_SUCCESS ? found.value.data.string : word(status);
}

/* Rank 1 waits for what rank 0 publishes, which is read once. */
static void names(void)
{
    if (self.rank == 0) {
        pmix_persistence_t once = PMIX_PERSIST_FIRST_READ;
        pmix_info_t kept = item("kept", "oak", PMIX_STRING);
        printf("never=%s", look_up("never", true, 1));
        PMIx_Publish(&kept, 1);
        printf(" again=%s\n", word(PMIx_Publish(&kept, 1)));
        PMIx_Publish((pmix_info_t[]){item("brief", "elm", PMIX_STRING),
                                     item(PMIX_PERSISTENCE, &once, PMIX_PERSIST)},
                     2);
    } else {
        printf("first=%s", look_up("brief", true, 0));
        printf(" second=%s", look_up("brief", false, 0));
        printf(" theft=%s", word(PMIx_Unpublish((char *[]){"kept", NULL}, NULL, 0)));
        printf(" kept=%s\n", look_up("kept", false, 0));
    }
}

/* The even ranks make one group, and the odd ones another. */
static void group(void)
{
    pmix_proc_t members[] = {self, self};
    members[0].rank = self.rank % 2;
    members[1].rank = self.rank % 2 + 2;
    const char *name = self.rank % 2 ? "odd" : "even";
    pmix_info_t numbered = item(PMIX_GROUP_ASSIGN_CONTEXT_ID, NULL, PMIX_BOOL), *results;
    size_t count = 0, number = 0;
    pmix_status_t made = PMIx_Group_construct(name, members, 2, &numbered, 1, &results, &count);
    for (size_t i = 0; i < count; i++)
        if (PMIX_CHECK_KEY(&results[i], PMIX_GROUP_CONTEXT_ID))
            number = results[i].value.data.size;
    printf("rank=%u made=%s number=%zu ended=%s\n", self.rank, word(made), number,
           word(PMIx_Group_destruct(name, NULL, 0)));
}

/* A program that is no PMIx client, and that says where it runs. */
static void spawn(void)
{
    pmix_nspace_t child = "";
    char *argv[] = {"sh", "-c", "echo $RANKSEAT_SPAWN.$RANKSEAT_RANK $GIVEN $(eval $MY_CPUS)",
                    NULL};
    pmix_app_t app = {
        .cmd = "sh", .argv = argv, .env = (char *[]){"GIVEN=yes", NULL}, .maxprocs = 1};
    const char *outcome = word(PMIx_Spawn(NULL, 0, &app, 1, child));
    printf("spawn=%s suffix=%s\n", outcome, strchrnul(child, '@'));
}

static void unserved(void)
{
    pmix_info_t any = item(PMIX_ALLOC_NUM_NODES, &(uint64_t){1}, PMIX_UINT64), *results;
    pmix_info_t stop = item(PMIX_JOB_CTRL_PAUSE, NULL, PMIX_BOOL);
    pmix_value_t answer, *value;
    size_t count;
    printf("allocate=%s", word(PMIx_Allocation_request(PMIX_ALLOC_NEW, &any, 1, &results, &count)));
    printf(" control=%s", word(PMIx_Job_control(&job, 1, &stop, 1, &results, &count)));
    printf(" query=%s", word(query(PMIX_QUERY_QUEUE_LIST, this_job(), &answer)));
    pmix_proc_t both[] = {self, {"another-job", 0}};
    printf(" connect=%s", word(PMIx_Connect(both, 2, NULL, 0)));
    printf(" get=%s\n", word(PMIx_Get(&both[1], "anything", NULL, 0, &value)));
}

static void oversubscribed(void)
{
    pmix_value_t *value;
    puts(word(PMIx_Get(&job, PMIX_NODE_OVERSUBSCRIBED, NULL, 0, &value)));
}

static void folder(void)
{
    pmix_value_t *app, *value;
    if (PMIx_Get(&self, PMIX_APPNUM, NULL, 0, &app) != PMIX_SUCCESS)
        exit(1);
    pmix_info_t of_app[] = {item(PMIX_APP_INFO, NULL, PMIX_BOOL),
                            item(PMIX_APPNUM, &app->data.uint32, PMIX_UINT32)};
    pmix_status_t status = PMIx_Get(&job, PMIX_WDIR, of_app, 2, &value);
    printf("rank=%u folder=%s\n", self.rank,
           status == PMIX_SUCCESS ? value->data.string : word(status));
}

/* hwloc is told of another machine, so only a topology from the server has this one's CPUs. */
static void topology(void)
{
    pmix_topology_t shared = {0};
    if (PMIx_Load_topology(&shared) == PMIX_SUCCESS)
        printf("cpus=%d\n", hwloc_get_nbobjs_by_type(shared.topology, HWLOC_OBJ_PU));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*use)(void);
    } services[] = {
        {"table", table},       {"sets", sets},         {"names", names},
        {"group", group},       {"unserved", unserved}, {"spawn", spawn},
        {"topology", topology}, {"folder", folder},     {"oversubscribed", oversubscribed}};
    pmix_value_t *value;
    if (argc < 2 || PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS)
        return 2;
    job = self;
    job.rank = PMIX_RANK_WILDCARD;
    if (PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &value) != PMIX_SUCCESS)
        return 2;
    size = value->data.uint32;

    if (strcmp(argv[1], "get") == 0)
        get(argv + 2);
    for (size_t i = 0; i < sizeof services / sizeof *services; i++)
        if (strcmp(argv[1], services[i].name) == 0)
            services[i].use();
    fflush(stdout);
    return PMIx_Fence(&job, 1, NULL, 0) != PMIX_SUCCESS || PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
