/* Which rank gets which network card. tests/topologies/README.md describes the machine. */
#include <stdlib.h>

#include "base/text.h"
#include "tests/placement/fixture.h"

static void assert_cards(const struct plan *plan, const char *expected)
{
    assert_non_null(plan);
    struct text names;
    FILE *out = text_open(&names);
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const struct network_card *card = plan_seat(plan, rank)->binding->card;
        fprintf(out, "%s%s", rank ? " " : "", card ? card->name : "-");
    }
    char *list = text_close(&names);
    assert_string_equal(list, expected);
    free(list);
}

TEST(a_rank_gets_the_card_under_its_gpus_switch_or_else_that_of_its_cpus)
{
    assert_cards(RUN(TOPOLOGY("network"), .gpus.need.per_rank = 1), "mlx5_1 mlx5_0 mlx5_2");
}

TEST(the_gpu_outranks_the_cpus)
{
    assert_cards(
        RUN(TOPOLOGY("network"), .step.ranks = 1, .cpu_bind = "map_cpu:2", .gpu_bind = "map_gpu:0"),
        "mlx5_1");
}

TEST(ranks_take_turns_at_equally_near_cards_on_every_host)
{
    assert_cards(RUN(TOPOLOGY("network"), .hosts = "a,b", .step.ranks = 4, .step.ranks_per_host = 2,
                     .cpu_bind = "map_cpu:0,1"),
                 "mlx5_0 mlx5_1 mlx5_0 mlx5_1");
}

TEST(a_rank_with_a_choice_leaves_the_card_that_another_must_have)
{
    assert_cards(RUN(TOPOLOGY("network"), .step.ranks = 3, .cpu_bind = "map_cpu:4,0,2"),
                 "mlx5_1 mlx5_0 mlx5_2");
}

TEST(nic_bind_names_a_near_card_to_ucx_and_libfabric)
{
    struct card_variables variables = plan_card_variables(
        RUN(TOPOLOGY("network"), .step.ranks = 1, .cpu_bind = "map_cpu:2", .nic_bind = true), 0);
    assert_string_equal(variables.list[0].name, "UCX_NET_DEVICES");
    assert_string_equal(variables.list[0].value, "mlx5_2:1");
    assert_string_equal(variables.list[1].name, "FI_VERBS_DEVICE_NAME");
    assert_string_equal(variables.list[1].value, "mlx5_2");
    assert_string_equal(last_messages(), "");
    assert_null(plan_card_variables(RUN(TOPOLOGY("network")), 0).list[0].name);
}

TEST(nic_bind_sets_nothing_when_no_card_is_near)
{
    const struct plan *plan =
        RUN(TOPOLOGY("network"), .step.ranks = 1, .cpu_bind = "map_cpu:6", .nic_bind = true);
    assert_cards(plan, "mlx5_0");
    assert_null(plan_card_variables(plan, 0).list[0].name);
    assert_mentions("no network card is near");
    assert_cards(RUN(TWO_BY_FOUR, .step.ranks = 1, .nic_bind = true), "-");
    assert_mentions("no network card is near");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_gets_the_card_under_its_gpus_switch_or_else_that_of_its_cpus),
        cmocka_unit_test(the_gpu_outranks_the_cpus),
        cmocka_unit_test(ranks_take_turns_at_equally_near_cards_on_every_host),
        cmocka_unit_test(a_rank_with_a_choice_leaves_the_card_that_another_must_have),
        cmocka_unit_test(nic_bind_names_a_near_card_to_ucx_and_libfabric),
        cmocka_unit_test(nic_bind_sets_nothing_when_no_card_is_near),
    };
    return RUN_TESTS(tests);
}
