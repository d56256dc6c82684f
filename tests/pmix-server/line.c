#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "pmix-server/pmi1/line.h"

static void fields_are_found_by_key(void **state)
{
    (void)state;
    char text[] = " cmd=init  pmi_version=1 empty= pmi_subversion=-2 ";
    struct pmi1_line line;
    int number;
    assert_true(pmi1_line_parse(text, &line));
    assert_string_equal(pmi1_line_text(&line, "cmd"), "init");
    assert_string_equal(pmi1_line_text(&line, "empty"), "");
    assert_null(pmi1_line_text(&line, "pmi"));
    assert_true(pmi1_line_number(&line, "pmi_subversion", &number));
    assert_int_equal(number, -2);
}

static void values_keep_their_spaces_and_signs(void **state)
{
    (void)state;
    char text[] = "cmd=put service=my ocean model port=a=b value=segments=2 key=x";
    struct pmi1_line line;
    assert_true(pmi1_line_parse(text, &line));
    assert_string_equal(pmi1_line_text(&line, "service"), "my ocean model");
    assert_string_equal(pmi1_line_text(&line, "port"), "a=b");
    assert_string_equal(pmi1_line_text(&line, "value"), "segments=2 key=x");
}

static void a_line_needs_one_field_and_at_most_eight(void **state)
{
    (void)state;
    char texts[][48] = {"",   "  ",       "endcmd",
                        "=1", "word a=1", "a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 i=9"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_false(pmi1_line_parse(texts[i], &(struct pmi1_line){0}));
}

static void a_number_is_a_whole_int(void **state)
{
    (void)state;
    char text[] = "a=2147483648 b=1x c= d=99999999999999999999999";
    struct pmi1_line line;
    assert_true(pmi1_line_parse(text, &line));
    for (char key[] = "a"; *key <= 'e'; ++*key)
        assert_false(pmi1_line_number(&line, key, &(int){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found_by_key),
        cmocka_unit_test(values_keep_their_spaces_and_signs),
        cmocka_unit_test(a_line_needs_one_field_and_at_most_eight),
        cmocka_unit_test(a_number_is_a_whole_int),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
