#include <stdlib.h>

#include "shim/gpu_visibility.h"
#include "shim/masks.h"
#include "tests/planning.h"

/* The verdict when a rank that was given GPUs 1 and 12 is found with another list. */
static enum verdict restore_gpus(const char *found)
{
    struct observation observation = {0};
    if (found)
        setenv("VISIBLE", found, 1);
    else
        unsetenv("VISIBLE");
    gpu_visibility_restore("VISIBLE=1,12", &observation);
    enum verdict verdict = observation.verdict;
    observation_clear(&observation);
    return verdict;
}

TEST(masks_read_and_write_lists_across_words)
{
    struct mask *mask = mask_for_nodes();
    assert_true(mask_add_list(mask, "0-2,63-65,1023"));
    assert_int_equal(mask_weight(mask), 7);
    char *list = mask_list(mask);
    assert_string_equal(list, "0-2,63-65,1023");
    free(list);
    assert_false(mask_add_list(mask, "1024"));
    assert_false(mask_add_list(mask, "3-1"));
    assert_false(mask_add_list(mask, "all"));
    free(mask);
}

TEST(a_choice_among_the_planned_gpus_stands)
{
    assert_int_equal(restore_gpus("12"), VERDICT_OK);
    assert_string_equal(getenv("VISIBLE"), "12");
}

TEST(other_gpus_are_hidden_again)
{
    assert_int_equal(restore_gpus("1,2"), VERDICT_CORRECTED);
    assert_string_equal(getenv("VISIBLE"), "1,12");
    assert_int_equal(restore_gpus(NULL), VERDICT_CORRECTED);
    assert_string_equal(getenv("VISIBLE"), "1,12");
}

TEST(a_verdict_only_gets_worse)
{
    struct observation observation = {0};
    observation_note(&observation, VERDICT_CORRECTED, "first");
    observation_note(&observation, VERDICT_CORRECTED, "second");
    observation_note(&observation, VERDICT_OK, "third");
    assert_int_equal(observation.verdict, VERDICT_CORRECTED);
    assert_string_equal(observation.remark, "first");
    observation_clear(&observation);
}

TEST(a_malformed_observation_is_dropped)
{
    static const char *const messages[] = {"",
                                           "x",
                                           "-1\t0\t1\t0\t1\t0\t0\t0\t0\t0\t",
                                           "0\t0\t0\t0\t1\t0\t0\t0\t0\t0\t",
                                           "0\t0\t1\t3\t1\t0\t0\t0\t0\t0\t",
                                           "0\t0\t1\t0"};
    for (int i = 0; i < LENGTH(messages); i++) {
        struct observation observation;
        char *message = alloc_string(messages[i]);
        assert_int_equal(observation_parse(&observation, message), -1);
        free(message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_read_and_write_lists_across_words),
        cmocka_unit_test(a_choice_among_the_planned_gpus_stands),
        cmocka_unit_test(other_gpus_are_hidden_again),
        cmocka_unit_test(a_verdict_only_gets_worse),
        cmocka_unit_test(a_malformed_observation_is_dropped),
    };
    return RUN_TESTS(tests);
}
