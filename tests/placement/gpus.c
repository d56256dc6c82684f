/* In gpus.xml, GPUs 0-1 are beside CPUs 4-7 and GPUs 2-3 beside CPUs 0-3. */
#include "tests/placement/fixture.h"

static void assert_seats(const struct plan *plan, const char *gpus, const char *cpus)
{
    assert_string_equal(gpus_of(plan), gpus);
    assert_string_equal(cpus_of(plan), cpus);
}

TEST(rank_i_gets_gpu_i_and_sits_beside_it)
{
    assert_seats(RUN(TOPOLOGY("gpus"), .gpus.need.per_rank = 1), "0 1 2 3", "4-5 6-7 0-1 2-3");
    assert_seats(
        RUN(TOPOLOGY("gpus"), .step.ranks = 3, .step.cpus_per_rank = 1, .gpus.need.per_rank = 1),
        "0 1 2", "4 5 0");
    assert_seats(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .gpus.need.per_rank = 2), "0-1 2-3",
                 "4-7 0-3");
    assert_string_equal(last_messages(), "");
}

TEST(consecutive_ranks_share_a_gpu_and_loads_are_even)
{
    assert_seats(RUN(TOPOLOGY("gpus"), .step.ranks = 6, .gres = "gpu:4"), "0 0 1 1 2 3",
                 "4 5 6 7 0-1 2-3");
    assert_seats(RUN(TOPOLOGY("gpus"), .gpus.need.per_job = 3, .gpus.ranks_per_gpu = 2),
                 "0 0 1 1 2 2", "4 5 6 7 0-1 2-3");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 3, .gpus.need.per_host = 4)),
                        "0-1 2 3");
}

TEST(ranks_that_do_not_fit_beside_their_gpu_spill)
{
    assert_seats(
        RUN(TOPOLOGY("gpus"), .step.ranks = 2, .step.cpus_per_rank = 3, .gpus.need.per_host = 1),
        "0 0", "0-1,4 5-7");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 6, .gpus.need.per_host = 1)),
                        "0 0 0 0 0 0");
}

TEST(gpus_with_room_beside_them_come_before_lower_numbers)
{
    assert_seats(
        RUN(TOPOLOGY("gpus"), .step.ranks = 2, .step.cpus_per_rank = 3, .gpus.need.per_rank = 1),
        "0 2", "4-6 0-2");
}

TEST(ranks_without_gpus_still_share_out_the_cores)
{
    assert_seats(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .gres = "none"), "none none", "0-3 4-7");
}

TEST(ranks_that_share_a_gpu_stay_on_one_host)
{
    assert_string_equal(hosts_of(RUN(TOPOLOGY("gpus"), .hosts = "a,b", .gpus.need.per_job = 3,
                                     .gpus.ranks_per_gpu = 2)),
                        "a a a a b b");
    assert_refused(RUN(TOPOLOGY("gpus"), .step.ranks = 6, .gres = "gpu:2", .gpus.ranks_per_gpu = 2),
                   "-n 4 would fit");
}

TEST(slurms_words_go_with_a_resource_string_that_names_no_gpu)
{
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .gpus.need.per_rank = 1,
                                    .resources = {"span[ptile=2]"})),
                        "0 1");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .gpu_bind = "closest",
                                    .resources = {"span[ptile=2]"})),
                        "0-1 2-3");
}

TEST(an_explicit_cpu_layout_stands_and_gets_the_nearest_gpus)
{
    assert_seats(RUN(TOPOLOGY("gpus"), .step.ranks = 3, .cpu_bind = "map_cpu:0,4,1",
                     .gpus.need.per_rank = 1),
                 "2 0 3", "0 4 1");
    assert_seats(
        RUN(TOPOLOGY("gpus"), .step.ranks = 2, .cpu_bind = "map_cpu:0,4", .gpu_bind = "closest"),
        "2-3 0-1", "0 4");
    assert_seats(RUN(TOPOLOGY("gpus"), .step.ranks = 4, .cpu_bind = "map_cpu:0,4",
                     .gpus.need.per_job = 4, .gpu_bind = "single:2"),
                 "2 0 2 0", "0 4 0 4");
}

TEST(gpu_bind_chooses_among_the_gpus_that_the_job_holds)
{
    assert_seats(RUN(TOPOLOGY("gpus"), .step.ranks = 3, .gpu_bind = "map_gpu:3*2,0"), "3 3 0",
                 "0-1 2-3 4-7");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .gpu_bind = "mask_gpu:0x5,2")), "0,2 1");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 3, .gpu_bind = "per_task:2")),
                        "0-1 2-3 0-1");
    assert_seats(
        RUN(TOPOLOGY("gpus"), .step.ranks = 2, .gpus.need.per_rank = 1, .gpu_bind = "none"),
        "0-1 0-1", "4-5 6-7");
    assert_refused(RUN(TOPOLOGY("gpus"), .gpus.need.per_host = 2, .gpu_bind = "map_gpu:2"),
                   "the job holds 2");
}

TEST(srun_keeps_slurms_defaults)
{
    assert_seats(SRUN(TOPOLOGY("gpus"), .step.ranks = 2, .gres = "gpu:4"), "0-3 0-3", "0-3 4-7");
    assert_string_equal(
        gpus_of(SRUN(TOPOLOGY("gpus"), .gpus.need.per_job = 4, .gpus.need.per_rank = 2)),
        "2-3 0-1");
    assert_string_equal(gpus_of(SRUN(TOPOLOGY("gpus"), .gres = "none")), "none");
    assert_string_equal(gpus_of(SRUN(TOPOLOGY("gpus"))), "-");
}

TEST(a_refusal_lists_what_there_is)
{
    assert_refused(
        RUN(TOPOLOGY("gpus"), .step.ranks = 1, .gres = "gpu:a10:1",
            .described_gpus = {{"0-1", "model='NVIDIA A100-SXM4-40GB' memory=40G link=1"}}),
        "n1 cannot give 1 GPU of the model a10\n  n1 has 4 GPUs:\n"
        "    0-1: NVIDIA, NVIDIA A100-SXM4-40GB, 40960 MiB, socket 1, link group 1\n"
        "    2-3: NVIDIA, model unknown, size unknown, socket 0, no known link");
    assert_refused(RUN(TOPOLOGY("gpus"), .step.ranks = 5, .gpus.need.per_rank = 1),
                   "-n 4 would fit");
}

TEST(a_site_describes_gpus_that_the_topology_lacks)
{
    assert_seats(
        RUN(TWO_BY_FOUR, .gpus.need.per_rank = 1,
            .described_gpus = {{"0-1", "vendor=AMD cpus=6-7"}, {"2", "vendor=amd cpus=0-1"}}),
        "0 1 2", "6 7 0-1");
    assert_refused(RUN(TOPOLOGY("gpus"), .described_gpus = {{"4", "model=x"}}), "give its vendor");
    assert_refused(RUN(TOPOLOGY("gpus"), .described_gpus = {{"0", "cpus=8"}}), "the node has 0-7");
}

TEST(reordered_keeps_the_peers_gpus_after_the_ranks_own)
{
    assert_string_equal(variables_of(RUN(TOPOLOGY("gpus"), .step.ranks = 3, .gpus.need.per_rank = 1,
                                         .gpus.reordered = true),
                                     1),
                        "CUDA_VISIBLE_DEVICES=1,0,2 CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

TEST(by_local_rank_lists_each_ranks_first_gpu_and_then_the_rest)
{
    const struct plan *plan =
        RUN(TOPOLOGY("gpus"), .step.ranks = 2, .gpus.need.per_rank = 2, .gpus.by_local_rank = true);
    for (int rank = 0; rank < 2; rank++)
        assert_string_equal(variables_of(plan, rank),
                            "CUDA_VISIBLE_DEVICES=0,2,1,3 CUDA_DEVICE_ORDER=PCI_BUS_ID");
    assert_refused(
        RUN(TOPOLOGY("gpus"), .step.ranks = 2, .gpus.need.per_host = 1, .gpus.by_local_rank = true),
        "shares its GPU");
}

TEST(under_mps_a_rank_counts_among_its_daemons_gpus)
{
    assert_string_equal(
        variables_of(RUN(TOPOLOGY("gpus"), .step.ranks = 4, .lsf_gpu = "num=4:mps=per_socket"), 3),
        "CUDA_VISIBLE_DEVICES=1 CUDA_DEVICE_ORDER=PCI_BUS_ID");
    assert_string_equal(
        variables_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "mps=yes,nocvd"), 0),
        "-CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER=PCI_BUS_ID");
    assert_refused(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "num=2:mps=per_gpu"),
                   "several MPS daemons");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rank_i_gets_gpu_i_and_sits_beside_it),
        cmocka_unit_test(consecutive_ranks_share_a_gpu_and_loads_are_even),
        cmocka_unit_test(ranks_that_do_not_fit_beside_their_gpu_spill),
        cmocka_unit_test(gpus_with_room_beside_them_come_before_lower_numbers),
        cmocka_unit_test(ranks_without_gpus_still_share_out_the_cores),
        cmocka_unit_test(ranks_that_share_a_gpu_stay_on_one_host),
        cmocka_unit_test(slurms_words_go_with_a_resource_string_that_names_no_gpu),
        cmocka_unit_test(an_explicit_cpu_layout_stands_and_gets_the_nearest_gpus),
        cmocka_unit_test(gpu_bind_chooses_among_the_gpus_that_the_job_holds),
        cmocka_unit_test(srun_keeps_slurms_defaults),
        cmocka_unit_test(a_refusal_lists_what_there_is),
        cmocka_unit_test(a_site_describes_gpus_that_the_topology_lacks),
        cmocka_unit_test(reordered_keeps_the_peers_gpus_after_the_ranks_own),
        cmocka_unit_test(by_local_rank_lists_each_ranks_first_gpu_and_then_the_rest),
        cmocka_unit_test(under_mps_a_rank_counts_among_its_daemons_gpus),
    };
    return RUN_TESTS(tests);
}
