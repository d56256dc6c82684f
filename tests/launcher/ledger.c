/* Books seats as launches do, but starts nothing, so that any cluster can be tried.
 * In gpus.xml, GPUs 0-1 are beside CPUs 4-7 and GPUs 2-3 beside CPUs 0-3. */
#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "launcher/ledger/reservation.h"
#include "tests/planning.h"

#define GPUS TOPOLOGY("gpus")
#define THREE_HOSTS " --hosts 'n[1-3]' "

static struct reservation *reservations[64];
static int reservation_count;
static struct warnings warnings, of_plan;
static struct error error;

/* Returns NULL when the seats are busy. */
static const struct plan *book(const char *line)
{
    const struct plan *ideal = try_plan("%s true", line);
    if (!ideal)
        fail_msg("%s: %s", line, last_messages());
    struct invocation *invocation = (struct invocation *)last_invocation();
    if (invocation->sharing.when_busy == BUSY_WAIT)
        invocation->sharing.when_busy = BUSY_FAIL;
    setenv("RANKSEAT_RUNTIME_DIR", "ledger", 1);
    unsetenv("RANKSEAT_BOOKING");
    warnings_clear(&warnings);
    assert_true(reservation_count < LENGTH(reservations));
    struct reservation_terms terms = {ideal, &invocation->job, invocation->sharing,
                                      invocation->lsf.queue};
    if (reservation_acquire(&reservations[reservation_count], &terms, &warnings, &error) == 0)
        return reservation_plan(reservations[reservation_count++], &of_plan);
    assert_non_null(strstr(error.text, "are taken"));
    return NULL;
}

static void end(int index)
{
    reservation_release(reservations[index]);
    reservations[index] = reservations[--reservation_count];
}

static int end_all(void **state)
{
    (void)state;
    while (reservation_count > 0)
        end(0);
    warnings_clear(&warnings);
    warnings_clear(&of_plan);
    write_file("site.conf", "");
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("SLURM_JOB_ID");
    unsetenv("SLURM_JOB_NODELIST");
    unsetenv("SLURM_JOB_CPUS_PER_NODE");
    return 0;
}

static bool warned_of_sharing(void)
{
    return warnings.count > 0 && strstr(warnings.list[0].text, "shares seats");
}

TEST(a_launch_takes_the_cpus_that_others_have_left)
{
    assert_string_equal(cpus_of(book("jsrun" TWO_BY_FOUR "-n 3")), "0 1 2");
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR "-n 1 -c 1")), "3");
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR "-n 2")), "4-5 6-7");
    assert_int_equal(warnings.count, 0);
    end(0);
    assert_string_equal(cpus_of(book("srun" TWO_BY_FOUR "--exact -n 1 -c 2")), "0-1");
}

TEST(two_mpiruns_do_not_both_take_core_0)
{
    assert_string_equal(cpus_of(book("mpirun" TWO_BY_FOUR "-np 2")), "0 1");
    assert_string_equal(cpus_of(book("mpirun" TWO_BY_FOUR "-np 2")), "2 3");
    assert_null(book("mpirun" TWO_BY_FOUR "--when-busy fail -np 5"));
    assert_string_equal(cpus_of(book("mpirun" TWO_BY_FOUR "-np 4 --bind-to core")), "4 5 6 7");
    assert_false(warned_of_sharing());
}

TEST(idle_cores_come_before_the_other_threads_of_busy_ones)
{
    static const char *const expected[] = {"0", "2", "1", "3"};
    for (int i = 0; i < LENGTH(expected); i++)
        assert_string_equal(
            cpus_of(book("run --topology 'core:2 pu:2' --when-busy fail -n 1 -c 1")), expected[i]);
    assert_null(book("run --topology 'core:2 pu:2' --when-busy fail -n 1 -c 1"));
    end(0);
    assert_null(book("jsrun --topology 'core:2 pu:2' -n 1"));
}

TEST(a_busy_node_never_shrinks_a_job)
{
    book("jsrun" TWO_BY_FOUR_SMT "-n 5");
    assert_null(book("run" TWO_BY_FOUR_SMT "--when-busy fail"));
    assert_null(book("run" TWO_BY_FOUR_SMT "--when-busy fail -n 4"));
    assert_null(book("run" TWO_BY_FOUR_SMT "--when-busy fail -n 4 -O"));
    assert_null(book("jsrun" TWO_BY_FOUR_SMT));
    assert_null(book("jsrun" TWO_BY_FOUR_SMT "-n 1 -c ALL_CPUS"));
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR_SMT "--when-busy fail -n 3")),
                        "10-11 12-13 14-15");
}

TEST(an_explicit_layout_stays_where_it_is)
{
    write_file("job.erf", "rank: 0: { host: 1; cpu: {0} }\n");
    book("jsrun" TWO_BY_FOUR "-n 1");
    assert_null(book("jsrun" TWO_BY_FOUR "--erf_input job.erf"));
    assert_null(book("run" TWO_BY_FOUR "--when-busy fail -n 1 --cpu-bind=map_cpu:0"));
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR "--erf job.erf")), "0");
    assert_true(warned_of_sharing());
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR "-n 1 --cpu-bind=map_cpu:5")), "5");
    assert_false(warned_of_sharing());
}

TEST(a_run_that_spread_lends_what_it_does_not_need)
{
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR "-n 2")), "0-3 4-7");
    assert_string_equal(cpus_of(book("jsrun" TWO_BY_FOUR "-n 5")), "1 2 3 5 6");
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR "--when-busy fail -n 1")), "7");
    assert_null(book("jsrun" TWO_BY_FOUR "-n 1"));
}

TEST(sharing_takes_the_least_crowded_cpus)
{
    book("jsrun" TWO_BY_FOUR);
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR "-n 1 -c 4")), "0-3");
    assert_true(warned_of_sharing());
    assert_string_equal(cpus_of(book("run" TWO_BY_FOUR "-n 1 -c 4")), "4-7");
}

TEST(a_step_that_overlaps_minds_nobody_and_holds_nothing)
{
    book("jsrun" TWO_BY_FOUR "-n 1");
    assert_string_equal(cpus_of(book("srun" TWO_BY_FOUR "--overlap --exact -n 1 -c 2")), "0-1");
    assert_false(warned_of_sharing());
    assert_non_null(book("jsrun" TWO_BY_FOUR "-n 7"));
}

TEST(a_moved_plan_still_counts_cpus_on_the_whole_node)
{
    book("jsrun" TWO_BY_FOUR "-n 3");
    const struct plan *plan = book("jsrun" TWO_BY_FOUR "-n 1");
    assert_int_equal(plan_node(plan, 0)->logical_cpus[3], 3);
    assert_int_equal(plan_request(plan)->hosts.excluded.count, 0);
}

TEST(an_ensemble_spreads_over_all_hosts_and_fills_them)
{
    static const char *const hosts[] = {"n1", "n2", "n3"};
    for (int i = 0; i < 24; i++) {
        const char *line = i % 2 ? "srun" TWO_BY_FOUR THREE_HOSTS "--exact -n 1"
                                 : "jsrun" TWO_BY_FOUR THREE_HOSTS "-n 1";
        const struct plan *plan = book(line);
        assert_string_equal(hosts_of(plan), hosts[i % 3]);
        assert_int_equal(hwloc_bitmap_first(plan_seat(plan, 0)->binding->cpus), i / 3);
    }
    assert_null(book("jsrun" TWO_BY_FOUR THREE_HOSTS "-n 1"));
}

TEST(a_launch_finds_the_hosts_with_room_but_keeps_to_those_it_names)
{
    book("srun" TWO_BY_FOUR THREE_HOSTS "--exact -w n1 -n 7");
    assert_null(book("srun" TWO_BY_FOUR THREE_HOSTS "--exact -w n1 -n 2"));
    assert_null(book("jsrun" TWO_BY_FOUR THREE_HOSTS "-r 2"));
    assert_string_equal(hosts_of(book("jsrun" TWO_BY_FOUR THREE_HOSTS "-n 4 -r 2")), "n2 n2 n3 n3");
    assert_string_equal(hosts_of(book("srun" TWO_BY_FOUR THREE_HOSTS "--exact -x n2 -N 1 -n 2")),
                        "n3 n3");
    assert_string_equal(hosts_of(book("srun" TWO_BY_FOUR THREE_HOSTS "--exact -r 2 -n 1")), "n3");
    assert_string_equal(hosts_of(book("srun" TWO_BY_FOUR THREE_HOSTS "--exact -w n1 -n 1")), "n1");
    assert_int_equal(plan_size(book("jsrun" TWO_BY_FOUR THREE_HOSTS "-n 9")), 9);
}

TEST(a_nearly_full_host_is_passed_over_where_the_others_will_do)
{
    book("jsrun" TWO_BY_FOUR_SMT THREE_HOSTS "-n 7");
    assert_string_equal(hosts_of(book("run" TWO_BY_FOUR_SMT THREE_HOSTS "--when-busy fail -n 6")),
                        "n2 n2 n2 n3 n3 n3");
}

TEST(the_steps_of_a_job_together_keep_within_its_cpus)
{
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_JOB_NODELIST", "n[1-2]", 1);
    setenv("SLURM_JOB_CPUS_PER_NODE", "3,1", 1);
    assert_string_equal(hosts_of(book("srun" TWO_BY_FOUR "--exact -N 1 -n 2")), "n1 n1");
    assert_null(book("srun" TWO_BY_FOUR "--exact -N 1 -n 2"));
    assert_string_equal(hosts_of(book("jsrun" TWO_BY_FOUR "-n 2")), "n1 n2");
    assert_null(book("jsrun" TWO_BY_FOUR "-n 1"));
    setenv("SLURM_JOB_ID", "8", 1);
    assert_non_null(book("jsrun" TWO_BY_FOUR "-n 1"));
}

TEST(gpus_in_slurms_and_jsruns_words_are_not_shared)
{
    assert_string_equal(gpus_of(book("jsrun" GPUS "-n 1 -g 1")), "0");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 --gpus=1")), "1");
    const struct plan *plan = book("jsrun" GPUS "-n 1 -g 1");
    assert_string_equal(gpus_of(plan), "2");
    assert_string_equal(cpus_of(plan), "0");
    assert_null(book("run" GPUS "--when-busy fail -n 1 --gpu num=2"));
    assert_null(book("run" GPUS "--when-busy fail --gpus-per-task=1"));
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 --cpu-bind=map_cpu:7 --gpus=1")), "3");
}

TEST(shared_gpus_go_by_least_load)
{
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu num=2")), "0-1");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu num=1")), "2");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu num=2")), "0,3");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu num=1")), "1");
    assert_false(warned_of_sharing());
}

TEST(gpack_takes_the_busiest_host_and_gpu)
{
    book("run" GPUS THREE_HOSTS "-w n2 -n 1 -c 1 --gpu num=1:j_exclusive=yes");
    book("run" GPUS THREE_HOSTS "-w n2 -n 1 -c 1 --gpu num=1");
    const struct plan *plan = book("run" GPUS THREE_HOSTS "-n 1 -c 1 --gpu num=1:gpack=yes");
    assert_string_equal(hosts_of(plan), "n2");
    assert_string_equal(gpus_of(plan), "1");
    assert_string_equal(hosts_of(book("run" GPUS THREE_HOSTS "-n 1 -c 1 --gpu num=1")), "n1");
}

TEST(an_exclusive_job_and_any_other_keep_off_each_others_gpus)
{
    book("run" GPUS "-n 1 -c 1 --gpu num=1");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu num=1:j_exclusive=yes")), "1");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu num=2:mode=exclusive_process")),
                        "2-3");
    assert_null(book("run" GPUS "--when-busy fail -n 1 --gpu j_exclusive=yes"));
    assert_null(book("run" GPUS "--when-busy fail -n 1 --gpu num=2"));
    assert_string_equal(gpus_of(book("run" GPUS "--when-busy fail -n 1 -c 1 --gpu num=1")), "0");
    assert_non_null(book("run" GPUS "-n 1 -c 1 --gpu num=2"));
    assert_true(warned_of_sharing());
}

TEST(gmem_is_reserved)
{
    write_file("site.conf", "GPU0-1=memory=40G\n");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu gmem=30G:gpack=yes")), "0");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu gmem=30G:gpack=yes")), "1");
    assert_null(book("run" GPUS "--when-busy fail -n 1 -c 1 --gpu gmem=11G"));
    assert_string_equal(gpus_of(book("run" GPUS "--when-busy fail -n 1 -c 1 --gpu gmem=10G")), "0");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu gmem=20G")), "1");
    assert_true(warned_of_sharing());
}

TEST(a_pattern_of_gpus_is_found_among_the_open_ones)
{
    write_file("site.conf", "GPU0,2=link=1\nGPU1,3=link=2\n");
    book("jsrun" GPUS "-n 1 -g 1");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu num=2:glink=yes")), "1,3");
    assert_string_equal(gpus_of(book("run" GPUS "-n 1 -c 1 --gpu num=2:gtile=1")), "1-2");
}

TEST(a_later_alternative_serves_when_the_first_is_busy)
{
    write_file("site.conf", "GPU0=model=K80\nGPU1=model=K40\n");
    const char *line = "run" GPUS "--when-busy fail -n 1 -c 1 --gpu j_exclusive=yes -R "
                       "'{rusage[ngpus_physical=1:gmodel=K40]} || {rusage[ngpus_physical=2]}'";
    assert_string_equal(gpus_of(book(line)), "1");
    assert_string_equal(gpus_of(book(line)), "2-3");
    assert_null(book(line));
}

TEST(jobs_that_share_an_mps_daemon_share_its_exclusive_gpus)
{
    const char *line = "run" GPUS "--when-busy fail -n 1 -c 1 --gpu num=4:mode=exclusive_process:"
                       "mps=yes,shared";
    assert_non_null(book(line));
    assert_non_null(book(line));
    assert_null(
        book("run" GPUS "--when-busy fail -n 1 --gpu mode=exclusive_process:mps=yes,shared"));
}

static int draw(unsigned *seed, int count)
{
    return rand_r(seed) % count;
}

/* Against a model that knows only which launch has each core and GPU. */
TEST(launches_that_come_and_go_never_overlap_and_start_whenever_they_fit)
{
    enum { HOSTS = 3, CORES = 8, GPU_COUNT = 4, SEATS = CORES + GPU_COUNT };
    const struct reservation *owners[HOSTS][SEATS] = {0};
    unsigned seed = 7;
    int started = 0, refused = 0;
    for (int round = 0; round < 300; round++) {
        int leaver =
            reservation_count > 0 && draw(&seed, 5) < 2 ? draw(&seed, reservation_count) : -1;
        int cores = 1 + draw(&seed, 3), gpus = draw(&seed, 2), sets = 1 + draw(&seed, 4), room = 0;
        for (int host = 0; host < HOSTS; host++) {
            int idle[2] = {0};
            for (int seat = 0; seat < SEATS; seat++) {
                if (leaver >= 0 && owners[host][seat] == reservations[leaver])
                    owners[host][seat] = NULL;
                idle[seat >= CORES] += !owners[host][seat];
            }
            room += gpus && idle[1] < idle[0] / cores ? idle[1] : idle[0] / cores;
        }
        if (leaver >= 0)
            end(leaver);

        char *line =
            alloc_printf("jsrun" GPUS THREE_HOSTS "-b rs -n %d -c %d -g %d", sets, cores, gpus);
        const struct plan *plan = book(line);
        free(line);
        assert_int_equal(plan != NULL, sets <= room);
        *(plan ? &started : &refused) += 1;
        for (int rank = 0; plan && rank < sets; rank++) {
            const struct seat *seat = plan_seat(plan, rank);
            hwloc_bitmap_t seats = set_copy(seat->binding->cpus);
            FOR_EACH_ID (gpu, seat->binding->gpus)
                hwloc_bitmap_set(seats, CORES + gpu);
            assert_int_equal(hwloc_bitmap_weight(seats), cores + gpus);
            FOR_EACH_ID (taken, seats) {
                assert_null(owners[seat->host][taken]);
                owners[seat->host][taken] = reservations[reservation_count - 1];
            }
            hwloc_bitmap_free(seats);
        }
    }
    assert_true(started > 50 && refused > 50);
}

#define CASE(name) cmocka_unit_test_teardown(name, end_all)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_launch_takes_the_cpus_that_others_have_left),
        CASE(two_mpiruns_do_not_both_take_core_0),
        CASE(idle_cores_come_before_the_other_threads_of_busy_ones),
        CASE(a_busy_node_never_shrinks_a_job),
        CASE(an_explicit_layout_stays_where_it_is),
        CASE(a_run_that_spread_lends_what_it_does_not_need),
        CASE(sharing_takes_the_least_crowded_cpus),
        CASE(a_step_that_overlaps_minds_nobody_and_holds_nothing),
        CASE(a_moved_plan_still_counts_cpus_on_the_whole_node),
        CASE(an_ensemble_spreads_over_all_hosts_and_fills_them),
        CASE(a_launch_finds_the_hosts_with_room_but_keeps_to_those_it_names),
        CASE(a_nearly_full_host_is_passed_over_where_the_others_will_do),
        CASE(the_steps_of_a_job_together_keep_within_its_cpus),
        CASE(gpus_in_slurms_and_jsruns_words_are_not_shared),
        CASE(shared_gpus_go_by_least_load),
        CASE(gpack_takes_the_busiest_host_and_gpu),
        CASE(an_exclusive_job_and_any_other_keep_off_each_others_gpus),
        CASE(gmem_is_reserved),
        CASE(a_pattern_of_gpus_is_found_among_the_open_ones),
        CASE(a_later_alternative_serves_when_the_first_is_busy),
        CASE(jobs_that_share_an_mps_daemon_share_its_exclusive_gpus),
        CASE(launches_that_come_and_go_never_overlap_and_start_whenever_they_fit),
    };
    return RUN_TESTS(tests);
}
