#include <stdlib.h>
#include <unistd.h>

#include "launcher/io/streams.h"
#include "launcher/options/dialect.h"
#include "tests/planning.h"

static long long time_limit(const char *text)
{
    assert_non_null(try_plan("srun -t %s" TWO_BY_FOUR, text));
    return last_invocation()->job.time_limit_ms / 1000;
}

TEST(options_end_at_the_program)
{
    const struct plan *plan = try_plan("run -np 2" TWO_BY_FOUR "app -n 3 -np");
    assert_int_equal(plan_size(plan), 2);
    assert_int_equal(plan_app(plan, 0)->count, 4);
    assert_string_equal(plan_app(plan, 0)->list[3], "-np");
}

TEST(colons_part_the_programs_of_one_job)
{
    const struct plan *plan = try_plan("run -n 1" TWO_BY_FOUR "a : -np 2 b x : -n1 c");
    assert_string_equal(apps_of(plan), "0 1 1 2");
    assert_string_equal(plan_app(plan, 1)->list[1], "x");
    assert_refused(try_plan("run a : -n 1 b"), "each needs a count");
    assert_refused(try_plan("run -n 1 a : -n 1 -c 2 b"), "before the first program");
    assert_refused(try_plan("run -n 1 a :"), "expected -n N");
    assert_refused(try_plan("srun -n 1 a : -n 1 b"), "heterogeneous");
}

TEST(a_bad_option_is_named)
{
    assert_refused(try_plan("run --nonsense"), "unknown option --nonsense");
    assert_refused(try_plan("run -n"), "needs a value");
    assert_refused(try_plan("run --strict=1"), "takes no value");
    assert_refused(try_plan("run -n 0"), "--ntasks: expected a whole number from 1");
    assert_refused(try_plan("run -n 99999999999999999999"), "limit of 16777216");
    assert_refused(try_plan("run -m plane=2:block"), "plane=4");
    assert_refused(try_plan("run --cpu-bind=cores,threads"), "two bindings");
    assert_refused(try_plan("run --cpu-bind=mask_cpu:0"), "non-zero");
    assert_refused(try_plan("run --grace=nan"), "expected seconds");
    assert_refused(try_plan("srun --pty -o out"), "--pty cannot be combined with");
    assert_refused(try_plan("srun --mpi="), "--mpi=list");
    assert_refused(try_plan("jsrun -E UNSET"), "UNSET is not set");
}

TEST(a_mistyped_option_gets_the_nearest_right_one)
{
    static const char *const cases[][2] = {
        {"run --cpu-bnid=cores", "unknown option --cpu-bnid\n  did you mean --cpu-bind?"},
        {"run --DRY_RUN", "did you mean --dry-run?"},
        {"run -report", "did you mean --report?"},
        {"run --ntasks-per", "--ntasks-per-node, --ntasks-per-socket, --ntasks-per-core or"},
        {"run --map-by core", "--map-by is an option of \"rankseat mpirun\""},
        {"run -lz", "unknown option -z in -lz"},
        {"srun -ntasks 4", "did you mean --ntasks?"},
        {"srun --partiton=debug", "did you mean --partition?"},
        {"jsrun --cpu-per-rs 2", "did you mean --cpu_per_rs?"},
        {"mpirun -hostfle h", "unknown option -hostfle\n  did you mean --hostfile?"},
        {"mpirun --gnev A 1", "did you mean -genv?"},
        {"mpirun --oversubcribe", "did you mean --oversubscribe?"},
        {"mpirun \u2013np 2 app", "\u2013np starts with a typographic dash"},
        {"run --tres-bind=x", "unknown option --tres-bind\n  --tres-bind is an option of"},
        {"run --zzzzzz", "unknown option --zzzzzz\n  \"rankseat run --help\""}};
    for (int i = 0; i < LENGTH(cases); i++)
        assert_refused(try_plan("%s", cases[i][0]), cases[i][1]);
}

TEST(letters_cluster_and_values_attach)
{
    assert_int_equal(plan_size(try_plan("run -lOn3" TWO_BY_FOUR)), 3);
    assert_true(last_invocation()->job.streams.label && last_invocation()->request.oversubscribe);
    assert_int_equal(plan_size(try_plan("run -ln 2 --ntasks-per-n=2" TWO_BY_FOUR)), 2);
    assert_string_equal(plan_app(try_plan("run" TWO_BY_FOUR "-- -app"), 0)->list[0], "-app");
    static const char *const counts[] = {"-n 3", "-n3", "-np 3", "--np=3", "--n 3", "-c 3", "-N3"};
    for (int i = 0; i < LENGTH(counts); i++)
        assert_int_equal(plan_size(try_plan("mpirun %s" TWO_BY_FOUR, counts[i])), 3);
}

TEST(no_two_options_of_a_dialect_are_spelled_alike)
{
    for (const struct dialect *const *dialect = dialects; *dialect; dialect++) {
        struct words seen = {0};
        FOR_EACH_OPTION (row, *dialect) {
            struct words spellings = option_spellings(row);
            words_add_copies(&seen, spellings.list);
            words_clear(&spellings);
        }
        for (int i = 0; i < seen.count; i++)
            for (int j = 0; j < i; j++)
                assert_string_not_equal(seen.list[i], seen.list[j]);
        words_clear(&seen);
    }
}

TEST(an_erf_leaves_no_room_for_other_layout_options)
{
    write_file("job.erf", "2 : {host: 1; cpu: 0}");
    assert_refused(try_plan("run --erf job.erf -c 2"),
                   "--cpus-per-task cannot be combined with an ERF");
    assert_refused(try_plan("run --erf job.erf -O -n 3" TWO_BY_FOUR), "job.erf seats 2");
    assert_string_equal(cpus_of(try_plan("run --erf job.erf -O -n 2" TWO_BY_FOUR)), "0 0");
}

TEST(scheduler_options_get_one_note)
{
    assert_non_null(try_plan("srun -p debug -A a -J j -p other" TWO_BY_FOUR));
    assert_string_equal(last_messages(), "only a scheduler can honour these, so they have no "
                                         "effect: --partition --account --job-name\n");
}

TEST(srun_reads_a_batch_scripts_variables_where_the_line_is_silent)
{
    setenv("SLURM_NTASKS", "3", 1);
    setenv("SRUN_CPUS_PER_TASK", "2", 1);
    setenv("SLURM_DISTRIBUTION", "plane", 1);
    setenv("SLURM_DIST_PLANESIZE", "2", 1);
    assert_string_equal(hosts_of(try_plan("srun --hosts a,b" TWO_BY_FOUR)), "a a b");
    assert_string_equal(cpus_of(try_plan("srun -n 2 -m block" TWO_BY_FOUR)), "0-1 4-5");
    assert_string_equal(cpus_of(try_plan("run -n 1" TWO_BY_FOUR)), "0-7");
    setenv("SLURM_NTASKS", "many", 1);
    assert_refused(try_plan("srun"), "the variable SLURM_NTASKS");
    clearenv();
}

TEST(an_inherited_hint_gives_way_to_a_binding_alone)
{
    setenv("SLURM_HINT", "nomultithread", 1);
    assert_string_equal(cpus_of(try_plan("srun -n2 -c2 --cpu-bind=verbose" TWO_BY_FOUR_SMT)),
                        "0,2 8,10");
    assert_string_equal(cpus_of(try_plan("srun -n2 -c2 --cpu-bind=cores" TWO_BY_FOUR_SMT)),
                        "0-1 8-9");
    assert_string_equal(last_messages(), "");
    clearenv();
}

TEST(slurm_hostfile_lists_each_ranks_host)
{
    write_file("order", "b\na\nb\n");
    setenv("SLURM_HOSTFILE", "order", 1);
    assert_string_equal(hosts_of(try_plan("srun --hosts a,b" TWO_BY_FOUR)), "b a b");
    assert_string_equal(hosts_of(try_plan("srun -n 2 --hosts a,b" TWO_BY_FOUR)), "b a");
    clearenv();
}

TEST(srun_times_have_slurms_six_forms)
{
    assert_int_equal(time_limit("2"), 120);
    assert_int_equal(time_limit("2:03"), 123);
    assert_int_equal(time_limit("1:00:05"), 3605);
    assert_int_equal(time_limit("1-2"), 93600);
    assert_int_equal(time_limit("1-0:30"), 88200);
    assert_int_equal(time_limit("0-0:0:7"), 7);
    assert_refused(try_plan("srun -t 1:2:3:4"), "expected MINUTES");
}

TEST(file_patterns_take_the_ranks_fields)
{
    setenv("SLURM_JOB_ID", "41", 1);
    struct stream_terms terms = {.plan = try_plan("srun -n 3" TWO_BY_FOUR "bin/app"),
                                 .ranks = &last_invocation()->job.rank};
    terms.environment = environment_copy(environ);
    static const char *const patterns[][2] = {
        {"%x.%j.%3t.%N.%n", "app.41.002.n1.0"}, {"%J-%%t-%q%", "41.0-%t-%q%"}, {"\\%t", "%t"}};
    for (int i = 0; i < LENGTH(patterns); i++) {
        char *path = file_pattern_expand(patterns[i][0], &terms, 2);
        assert_string_equal(path, patterns[i][1]);
        free(path);
    }
    environment_clear(&terms.environment);
    clearenv();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_end_at_the_program),
        cmocka_unit_test(colons_part_the_programs_of_one_job),
        cmocka_unit_test(a_bad_option_is_named),
        cmocka_unit_test(a_mistyped_option_gets_the_nearest_right_one),
        cmocka_unit_test(letters_cluster_and_values_attach),
        cmocka_unit_test(no_two_options_of_a_dialect_are_spelled_alike),
        cmocka_unit_test(an_erf_leaves_no_room_for_other_layout_options),
        cmocka_unit_test(scheduler_options_get_one_note),
        cmocka_unit_test(srun_reads_a_batch_scripts_variables_where_the_line_is_silent),
        cmocka_unit_test(an_inherited_hint_gives_way_to_a_binding_alone),
        cmocka_unit_test(slurm_hostfile_lists_each_ranks_host),
        cmocka_unit_test(srun_times_have_slurms_six_forms),
        cmocka_unit_test(file_patterns_take_the_ranks_fields),
    };
    return RUN_TESTS(tests);
}
