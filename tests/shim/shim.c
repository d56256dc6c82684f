#include <stdlib.h>
#include <string.h>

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

static void assert_restored(const char *name, const char *planned, const char *found,
                            const char *expected)
{
    struct observation observation = {0};
    char *text = alloc_printf("%s=%s", name, planned);
    setenv(name, found, 1);
    gpu_visibility_restore(text, &observation);
    assert_string_equal(getenv(name), expected);
    assert_int_equal(observation.verdict,
                     strcmp(found, expected) == 0 ? VERDICT_OK : VERDICT_CORRECTED);
    observation_clear(&observation);
    free(text);
}

TEST(a_planned_gpu_is_known_by_any_of_its_names)
{
    assert_restored("VISIBLE", "GPU-aaaa|0,GPU-bbbb|1", "1", "1");
    assert_restored("VISIBLE", "0|GPU-aaaa,1|GPU-bbbb", "GPU-bb", "GPU-bb");
    assert_restored("VISIBLE", "0|GPU-aaaa,1|GPU-bbbb", "GPU-cccc", "0");
}

TEST(a_list_is_never_widened)
{
    assert_restored("VISIBLE", "1,2,3", "0", "3");
    assert_restored("VISIBLE", "4,5", "1", "5");
    assert_restored("VISIBLE", "4", "0,1,4", "4");
    assert_restored("VISIBLE", "4,5", "-1", "-1");
    assert_restored("VISIBLE", "4,5", "", "");
}

TEST(a_mig_instance_or_a_uuid_that_cannot_be_checked_stands)
{
    assert_restored("VISIBLE", "0|GPU-aaaa", "MIG-1234", "MIG-1234");
    assert_restored("VISIBLE", "0,1", "GPU-cccc", "GPU-cccc");
    assert_restored("VISIBLE", "", "MIG-1234", "");
}

TEST(intels_mask_is_read_in_the_hierarchy_that_is_in_force)
{
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);
    assert_restored("ZE_AFFINITY_MASK", "0,1/0,1,2,3", "0.1", "0.1");
    assert_restored("ZE_AFFINITY_MASK", "1/2,3", "0.1", "1.1");
    assert_restored("ZE_AFFINITY_MASK", "1/2,3", "", "1");
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "FLAT", 1);
    assert_restored("ZE_AFFINITY_MASK", "1/2,3", "3", "3");
    assert_restored("ZE_AFFINITY_MASK", "1/2,3", "1", "3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_read_and_write_lists_across_words),
        cmocka_unit_test(a_choice_among_the_planned_gpus_stands),
        cmocka_unit_test(other_gpus_are_hidden_again),
        cmocka_unit_test(a_verdict_only_gets_worse),
        cmocka_unit_test(a_malformed_observation_is_dropped),
        cmocka_unit_test(a_planned_gpu_is_known_by_any_of_its_names),
        cmocka_unit_test(a_list_is_never_widened),
        cmocka_unit_test(a_mig_instance_or_a_uuid_that_cannot_be_checked_stands),
        cmocka_unit_test(intels_mask_is_read_in_the_hierarchy_that_is_in_force),
    };
    return RUN_TESTS(tests);
}
