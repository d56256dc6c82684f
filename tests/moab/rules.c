/* The parts of Moab's side that need no process: directives, seats, messages and replies. */
#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "base/text.h"
#include "moab/directives.h"
#include "moab/inventory.h"
#include "moab/wiki.h"
#include "tests/planning.h"

static struct error error;

static int read_script(const char *text, struct words *said)
{
    struct source script;
    assert_int_equal(source_from_text(&script, "job", text, &error), 0);
    int status = directives_read(said, &script, &error);
    source_clear(&script);
    return status;
}

TEST(directives_end_at_the_first_command_and_the_first_value_counts)
{
    struct words said = {0};
    assert_int_equal(
        read_script("#!/bin/sh\n#PBS -Nfirst -l walltime=1:02:03,mem=1gb # why\n\n"
                    "##PBS -o off\n# PBS -o off\n#pbs is a batch system\n"
                    "  #pbs -l NODES=2:ppn=3+big:ppn=4:fast -m abe\n"
                    "#PBS -N second -l nodes=9 -e 'a b' -v \"A='x,y',B=z\"\ntrue\n#PBS -o late\n",
                    &said),
        0);
    assert_string_equal(message_text(&said, "name"), "first");
    assert_string_equal(message_text(&said, "errors"), "a b");
    assert_string_equal(message_text(&said, "variable"), "A=x,y");
    assert_null(message_text(&said, "output"));
    assert_int_equal(message_number(&said, "walltime", 0), 3723);
    assert_int_equal(message_number(&said, "tasks", 0), 10);
    words_clear(&said);
}

TEST(a_wrong_directive_is_refused_at_its_line)
{
    static const char *const mistakes[][2] = {
        {"\n#PBS -I", "job:2:6: #PBS -I is not supported"},
        {"#PBS -t 1-9", "-t is not supported"},
        {"#PBS -o", "-o needs a value"},
        {"#PBS l nodes=1", "expected an option"},
        {"#PBS \xE2\x80\x93l nodes=1", "expected an option"},
        {"#pbs \u2013l nodes=1", "a typographic dash"},
        {"#PBS -N \u201Cmy job\u201D", "job:1:9: a curly quote"},
        {"#PBS -v \"A=\u2018x\u2019\"", "a curly quote"},
        {"\u200B#PBS -l walltime=5", "an invisible character"},
        {"\u200B#!/bin/sh\n#PBS -l walltime=5", "an invisible character"},
        {"#PBS -l \u200Bwalltime=5", "an invisible character"},
        {"#PBS -l mem=1gb,\u2018walltime=5\u2019", "a curly quote"},
        {"#PBS -N a\u202F-l\u202Fwalltime=5", "a no-break space"},
        {"#PBS\u2009-l walltime=5", "a typographic space"},
        {"\u2003#PBS -l walltime=5", "a typographic space"},
        {"#PBS -N 'a", "never closed"},
        {"#PBS -j yes", "expected oe, eo or n"},
        {"#PBS -l walltime=1:2:3:4:5", "expected seconds"},
        {"#PBS -l walltime=99999:0:0:0", "past the limit"},
        {"#PBS -l nodes=0", "from 1 up"},
        {"#PBS -l nodes=", "tasks in all"},
        {"#PBS -l nodes=16000000:ppn=60000", "tasks in all"},
        {"#PBS -l select=2:ncpus=4", "write nodes="},
        {"#PBS -v 'A B'", "expected NAME=VALUE"},
        {"#PBS -W umask=9", "octal"},
    };
    for (int i = 0; i < LENGTH(mistakes); i++) {
        struct words said = {0};
        assert_int_equal(read_script(mistakes[i][0], &said), -1);
        if (!strstr(error.text, mistakes[i][1]))
            fail_msg("%s gave: %s", mistakes[i][0], error.text);
        words_clear(&said);
    }
}

TEST(directives_below_a_byte_order_mark_count)
{
    struct words said = {0};
    assert_int_equal(
        read_script("#PBS -q a\n\uFEFF#!/bin/sh\r\n#PBS\u00A0-l walltime=5\r\n", &said), 0);
    assert_int_equal(message_number(&said, "walltime", 0), 5);
    words_clear(&said);
}

TEST(variables_have_a_limit)
{
    for (int count = 4000; count <= 5000; count += 1000) {
        struct text script;
        text_open(&script);
        for (int i = 0; i < count; i++)
            fprintf(script.out, "#PBS -v A%d=1\n", i);
        char *text = text_close(&script);
        struct words said = {0};
        assert_int_equal(read_script(text, &said), count == 4000 ? 0 : -1);
        words_clear(&said);
        free(text);
    }
    assert_non_null(strstr(error.text, "limit of 4096 settings"));
}

TEST(gpus_follow_the_tasks_to_their_nodes)
{
    static const struct {
        const char *script;
        int tasks[2], gpus[2];
    } cases[] = {
        {"#PBS -l nodes=2:ppn=3:gpus=1", {3, 3}, {1, 1}},
        {"#PBS -l nodes=3:ppn=2:gpus=2", {4, 2}, {4, 2}},
        {"#PBS -l nodes=1:ppn=1+1:ppn=4:gpus=3", {1, 4}, {0, 3}},
        {"#PBS -l nodes=2,gpus=2", {1, 1}, {2, 2}},
        {"#PBS -l procs=5,gres=gpus", {3, 2}, {3, 2}},
        {"#PBS -l nodes=2,gres=gpus_licence:4", {1, 1}, {0, 0}},
        {"#PBS -l nodes=2,gres=matlab+3%gpus+2", {1, 2}, {2, 4}},
        {"#PBS -l nodes=2,gres=gpus:1%matlab:3", {1, 2}, {1, 2}},
        {"#PBS -W \"x=QOS:high;GRES:tape%gpus+2\"", {1, 2}, {2, 4}},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        struct words said = {0};
        int gpus[2];
        assert_int_equal(read_script(cases[i].script, &said), 0);
        directives_gpus(&said, cases[i].tasks, gpus, 2);
        assert_memory_equal(gpus, cases[i].gpus, sizeof gpus);
        words_clear(&said);
    }
}

/* On two NUMA nodes of four cores, each with two GPUs. */
static void assert_seats(const char *held_cpus, const char *lent, const char *held_gpus,
                         int processors, int gpus, const char *expected)
{
    write_file("site.conf", "GPU0-1=vendor=nvidia cpus=0-3\nGPU2-3=vendor=nvidia cpus=4-7\n");
    char *line = inventory_encode(plan_node(try_plan("run -n 1" TWO_BY_FOUR), 0), false), got[200];
    struct inventory inventory = inventory_decode(line);
    struct usage held = usage_create(), chosen = usage_create();
    hwloc_bitmap_list_sscanf(held.cpus, held_cpus);
    hwloc_bitmap_list_sscanf(held.lent, lent);
    hwloc_bitmap_list_sscanf(held.gpus, held_gpus);
    if (inventory_choose(&inventory, &held, processors, gpus, &chosen, &error) == 0)
        snprintf(got, sizeof got, "%s %s", set_brief(chosen.cpus).text,
                 set_brief(chosen.gpus).text);
    else
        strcpy(got, "refused");
    assert_string_equal(got, expected);
    usage_clear(&held);
    usage_clear(&chosen);
    inventory_clear(&inventory);
    free(line);
}

TEST(a_job_gets_the_fullest_numa_node_that_it_fits)
{
    assert_seats("", "", "", 3, 0, "0-2 none");
    assert_seats("0-1", "", "", 3, 0, "4-6 none");
    assert_seats("4-5", "", "", 2, 0, "6-7 none");
    assert_seats("0", "", "", 5, 0, "1,4-7 none");
    assert_seats("0", "", "", 8, 0, "refused");
}

TEST(a_suspended_jobs_processors_are_taken_last)
{
    assert_seats("", "0-3", "", 2, 0, "4-5 none");
    assert_seats("4-6", "0-3", "", 2, 0, "0,7 none");
}

TEST(processors_and_gpus_are_taken_beside_each_other)
{
    assert_seats("", "", "0-1", 2, 1, "4-5 2");
    assert_seats("0-2", "", "", 2, 2, "4-5 2-3");
    assert_seats("", "", "0,2", 4, 2, "0-1,4-5 1,3");
    assert_seats("", "", "0-2", 1, 2, "refused");
}

TEST(a_message_carries_any_bytes_past_a_remote_shells_own_lines)
{
    char every_byte[256] = "", *remark = NULL;
    for (int i = 0; i < 255; i++)
        every_byte[i] = (char)(i + 1);
    struct words sent = message_create("run"), got;
    message_add(&sent, "text", every_byte);
    message_add(&sent, "text", "%41");

    struct evbuffer *stream = evbuffer_new();
    evbuffer_add_printf(stream, "Welcome\r\n\nno newline");
    assert_false(message_take(stream, &got, &remark));
    message_put(stream, &sent);
    assert_true(message_take(stream, &got, &remark));
    assert_true(words_equal(&got, &sent));
    assert_string_equal(remark, "Welcome");
    evbuffer_free(stream);
    words_clear(&sent);
    words_clear(&got);
    free(remark);
}

TEST(a_reply_escapes_what_the_format_allows_and_replaces_the_rest)
{
    struct text text;
    wiki_text(text_open(&text), "A", "a#b;c:d");
    wiki_text(text.out, "B", "x \"y\"\n\\\x7f");
    wiki_text(text.out, "C", "");
    wiki_list(text.out, "D", "gpus:4");
    char *reply = text_close(&text);
    assert_string_equal(reply, " A=a\\#b\\;c\\:d B=\"x ?y????\" C=\"\" D=gpus:4");
    free(reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(directives_end_at_the_first_command_and_the_first_value_counts),
        cmocka_unit_test(a_wrong_directive_is_refused_at_its_line),
        cmocka_unit_test(directives_below_a_byte_order_mark_count),
        cmocka_unit_test(variables_have_a_limit),
        cmocka_unit_test(gpus_follow_the_tasks_to_their_nodes),
        cmocka_unit_test(a_job_gets_the_fullest_numa_node_that_it_fits),
        cmocka_unit_test(a_suspended_jobs_processors_are_taken_last),
        cmocka_unit_test(processors_and_gpus_are_taken_beside_each_other),
        cmocka_unit_test(a_message_carries_any_bytes_past_a_remote_shells_own_lines),
        cmocka_unit_test(a_reply_escapes_what_the_format_allows_and_replaces_the_rest),
    };
    return RUN_TESTS(tests);
}
