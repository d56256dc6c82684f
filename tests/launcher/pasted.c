/* Text as it comes from a web page, a word processor or the wrong file. */
#include <stdlib.h>
#include <string.h>

#include "tests/planning.h"

#define OPEN "\u201C"
#define CLOSE "\u201D"
#define NO_BREAK "\u00A0"
#define MARK "\uFEFF"

TEST(a_curly_quote_in_an_option_is_named)
{
    assert_refused(try_plan("run -x '" OPEN "A=1" CLOSE "'"), "starts with a curly quote");
    assert_refused(try_plan("srun '--export=\u2018A=1\u2019'"), "starts with a curly quote");
    assert_refused(try_plan("run '" OPEN "--cpu-bind=cores" CLOSE "'"), "a curly quote");
    assert_non_null(try_plan("run -x 'A=" OPEN "1" CLOSE "'"));
    assert_mentions("a curly quote, which is kept");
    assert_non_null(try_plan("mpirun -genv A '" OPEN "1" CLOSE "'"));
    assert_mentions("a curly quote, which is kept");

    const struct plan *plan = try_plan("run -x 'A=it\u2019s' ./a '" OPEN "b" CLOSE "'");
    assert_string_equal(last_messages(), "");
    assert_string_equal(plan_app(plan, 0)->list[1], OPEN "b" CLOSE);
}

TEST(a_no_break_space_in_an_option_is_named)
{
    static const char *const refused[] = {"-n" NO_BREAK "2", "--ntasks" NO_BREAK "2",
                                          "--ntasks=2" NO_BREAK "./a", NO_BREAK "-n"};
    for (int i = 0; i < LENGTH(refused); i++)
        assert_refused(try_plan("run '%s'", refused[i]), "a no-break space");
    assert_non_null(try_plan("run -x 'A=1" NO_BREAK "./a'"));
    assert_mentions("a no-break space");
    assert_refused(try_plan("run --cpu-bind=map_cpu:0\u20133"), "a typographic dash");
}

TEST(a_curly_quote_in_a_file_of_commands_is_refused_unless_it_is_quoted)
{
    static const char *const cases[][2] = {
        {"run --erf file", "app 0: ./a %s\n1 : {host: 1; cpu: *} : app 0\n"},
        {"srun -n 1 --multi-prog file", "0 ./a %s\n"},
        {"mpirun --app file", "-n 1 ./a %s\n"}};
    static const char *const arguments[] = {OPEN "run 7.dat" CLOSE, "-i=\u2018a b\u2019",
                                            "-f\u2018a b\u2019",
                                            "'" OPEN "a b" CLOSE "' it\u2019s"};
    for (int i = 0; i < LENGTH(cases) * LENGTH(arguments); i++) {
        const char *const *file = cases[i / LENGTH(arguments)], *gap = strstr(file[1], "%s");
        const char *argument = arguments[i % LENGTH(arguments)];
        char *text = alloc_printf("%.*s%s%s", (int)(gap - file[1]), file[1], argument, gap + 2);
        write_file("file", text);
        free(text);
        const struct plan *plan = try_plan("%s", file[0]);
        if (*argument != '\'') {
            assert_refused(plan, "a curly quote quotes nothing");
            continue;
        }
        assert_non_null(plan);
        assert_string_equal(plan_app(plan, 0)->list[1], OPEN "a b" CLOSE);
        assert_string_equal(plan_app(plan, 0)->list[2], "it\u2019s");
    }
}

/* Each kind of file, as two parts that were saved on Windows and then joined. */
TEST(joined_files_read_as_their_clean_form)
{
    static const char *const cases[][4] = {
        {"run --erf file", "1 : {host: 1; cpu: {2}}", "1 :" NO_BREAK "{host: 1; cpu: {5}}", "2 5"},
        {"run -c 1 --hostfile file", "n1 slots=1", "n2" NO_BREAK "slots=2", "0 0 4"},
        {"mpirun --rankfile file", "rank 0=n1 slot=3", "rank" NO_BREAK "1=n1 slot=1", "3 1"},
        {"mpirun --app file", "-n 1 a", "-n" NO_BREAK "1 b", "0 1"},
        {"run -n 2 --rank-order file:file", "1", NO_BREAK "0", "4-7 0-3"},
        {"run -n 1 --config file", "# site", "CpuSpecList=" NO_BREAK "0-1" NO_BREAK "# why",
         "2-7"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        char *text = alloc_printf(MARK "%s\r\n" MARK "%s\r\n", cases[i][1], cases[i][2]);
        write_file("file", text);
        free(text);
        assert_string_equal(cpus_of(try_plan("%s" TWO_BY_FOUR, cases[i][0])), cases[i][3]);
    }
}

TEST(an_unseen_character_in_a_word_is_refused_unless_it_is_quoted)
{
    static const char *const cases[][2] = {{"x\u202Fy", "a no-break space"},
                                           {"x\u2009y", "a typographic space"},
                                           {"\u200Bx", "an invisible character"},
                                           {"\u5B9F\u3000\u7D50"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        char *bare = alloc_printf("0 ./a %s\n", cases[i][0]),
             *quoted = alloc_printf("0 ./a '%s'\n", cases[i][0]);
        write_file("file", bare);
        if (cases[i][1]) {
            assert_refused(try_plan("srun -n 1 --multi-prog file"), cases[i][1]);
            write_file("file", quoted);
        }
        assert_string_equal(plan_app(try_plan("srun -n 1 --multi-prog file"), 0)->list[1],
                            cases[i][0]);
        free(bare);
        free(quoted);
    }
}

TEST(a_look_alike_on_a_refused_line_is_named)
{
    static const char *const cases[][3] = {
        {"run --erf file", "1 : {host: 1; cpu: {0\u20133}}", "a typographic dash"},
        {"run --hostfile file", "n[1\u20134]", "a typographic dash"},
        {"run --hostfile file", "n1\u200B", "an invisible character"},
        {"mpirun --rankfile file", "rank 0=n1 slot=0\u20131", "a typographic dash"},
        {"run --config file", "CpuSpecList=0\u20131", "a typographic dash"},
        {"run --config file", "LSB_GPU_REQ=" OPEN "num=1" CLOSE, "a curly quote"},
        {"run --config file", "[queue " OPEN "a" CLOSE "]", "a curly quote"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        write_file("file", cases[i][1]);
        assert_refused(try_plan("%s", cases[i][0]), cases[i][2]);
    }
}

TEST(a_plan_in_another_format_is_no_erf)
{
    write_file("plan.json", "{\"format\": \"rankseat-plan\", \"version\": 1}\n");
    assert_refused(try_plan("run --erf plan.json"), "as JSON; save it with --format erf");
}

TEST(a_range_without_brackets_that_matches_no_host_is_warned_of)
{
    write_file("file", "[node gpu01-16]\nCoreSpecCount=1\n[node other]\nCoreSpecCount=1\n");
    assert_non_null(try_plan("run --config file --hosts gpu03" TWO_BY_FOUR));
    assert_mentions("[node gpu01-16] matches no host; for a range, write gpu[01-16]");
    assert_non_null(try_plan("run --config file --hosts gpu02-07" TWO_BY_FOUR));
    assert_string_equal(last_messages(), "");

    write_file("file", "[node r1-2]\n[node gpu01-16.site.org]\n");
    assert_non_null(try_plan("run --config file --hosts r1-1,gpu03.site.org" TWO_BY_FOUR));
    assert_mentions("for a range, write gpu[01-16].site.org");
    write_file("file", "[node r1-[1-4],r1-2ib]\n[node compute-0-1.local]\n");
    assert_non_null(try_plan("run --config file --hosts login1" TWO_BY_FOUR));
    assert_string_equal(last_messages(), "");

    assert_non_null(try_plan("run --hosts gpu[01-16] --exclude gpu01-08" TWO_BY_FOUR));
    assert_mentions("gpu01-08 matches no host; for a range, write gpu[01-08]");
    assert_non_null(try_plan("run --hosts n1 --exclude r1-[1-4]" TWO_BY_FOUR));
    assert_string_equal(last_messages(), "");
}

TEST(an_arbitrary_list_needs_as_many_hosts_as_were_asked_for)
{
    assert_refused(try_plan("srun --hosts n[1-3] -m arbitrary -w n1,n2,n1 -N 3" TWO_BY_FOUR),
                   "lists 2 hosts, but -N asks for 3");
    assert_non_null(try_plan("srun --hosts n[1-3] -m arbitrary -w n1,n2,n1 -N 2" TWO_BY_FOUR));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curly_quote_in_an_option_is_named),
        cmocka_unit_test(a_no_break_space_in_an_option_is_named),
        cmocka_unit_test(a_curly_quote_in_a_file_of_commands_is_refused_unless_it_is_quoted),
        cmocka_unit_test(joined_files_read_as_their_clean_form),
        cmocka_unit_test(an_unseen_character_in_a_word_is_refused_unless_it_is_quoted),
        cmocka_unit_test(a_look_alike_on_a_refused_line_is_named),
        cmocka_unit_test(a_plan_in_another_format_is_no_erf),
        cmocka_unit_test(a_range_without_brackets_that_matches_no_host_is_warned_of),
        cmocka_unit_test(an_arbitrary_list_needs_as_many_hosts_as_were_asked_for),
    };
    return RUN_TESTS(tests);
}
