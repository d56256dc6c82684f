/* What travels between the launcher and the nodes. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "launcher/backends/engine/frames.h"
#include "launcher/hosts/description.h"
#include "launcher/rank/seat_map_writer.h"
#include "tests/planning.h"

static void note_frame(void *context, int rank, enum frame_kind kind, const char *bytes,
                       size_t size)
{
    FILE **logs = context;
    if (kind == FRAME_STDOUT)
        fwrite(bytes, 1, size, logs[1]);
    else
        fprintf(logs[0], "[%d %c %zu %.12s]", rank, kind ? kind : '-', size, bytes);
}

TEST(frames_carry_any_bytes_past_the_engines_own_words)
{
    char output[3000], remark[2000] = "";
    for (int i = 0; i < LENGTH(output); i++)
        output[i] = (char)i;
    memset(remark, 'r', sizeof remark - 1);
    int saved = dup(STDERR_FILENO), wire = open("wire", O_RDWR | O_CREAT | O_TRUNC, 0600);
    dup2(wire, STDERR_FILENO);
    dprintf(STDERR_FILENO, "srun: busy");
    frame_send(1, FRAME_STDOUT, output, sizeof output);
    frame_send_text(0, FRAME_REFUSED, remark);
    frame_send_text(2, FRAME_ENDED, "0");
    dprintf(STDERR_FILENO, "@rankseat:0 E.?\nlast words");
    dup2(saved, STDERR_FILENO);

    struct text news, passed;
    FILE *logs[] = {text_open(&news), text_open(&passed)};
    struct frame_reader *reader = frame_reader_create(2, note_frame, logs);
    lseek(wire, 0, SEEK_SET);
    while (frame_reader_read(reader, wire))
        ;
    assert_string_equal(text_close(&news),
                        "[-1 - 10 srun: busy][0 R 1999 rrrrrrrrrrrr][-1 - 18 @rankseat:2 ][-1 - 15 "
                        "@rankseat:0 ][-1 - 10 last words]");
    text_close(&passed);
    assert_int_equal(passed.length, sizeof output);
    assert_memory_equal(passed.bytes, output, sizeof output);
    frame_reader_destroy(reader);
    free(news.bytes);
    free(passed.bytes);
    close(wire);
    close(saved);
}

TEST(a_description_keeps_what_the_planner_reads)
{
    struct error error;
    struct machine *sent = machine_load(TEST_TOPOLOGIES "/gpus.xml", &error);
    hwloc_bitmap_clr(sent->allowed_cpus, 1);
    char *text = description_write(sent);
    struct machine *received = description_read(text, &error);
    assert_true(hwloc_bitmap_isequal(received->allowed_cpus, sent->allowed_cpus));
    assert_int_equal(received->gpus.count, sent->gpus.count);
    assert_true(received->gpus.sought && received->gpus.count > 1);
    for (int i = 0; i < sent->gpus.count; i++) {
        const struct gpu *before = &sent->gpus.list[i], *after = &received->gpus.list[i];
        assert_string_equal(after->device, before->device);
        assert_string_equal(after->model, before->model);
        assert_int_equal(after->fabric, before->fabric);
        for (int reach = 0; reach < REACH_COUNT; reach++)
            assert_true(hwloc_bitmap_isequal(after->reach[reach], before->reach[reach]));
    }
    assert_null(description_read("{}", &error));
    free(text);
    machine_destroy(sent);
    machine_destroy(received);
}

static struct seat_map *seat_map_of(int hosts)
{
    struct error error;
    const struct plan *plan =
        try_plan("run --hosts n[1-%d] -m cyclic --omp" TWO_BY_FOUR "true", hosts);
    return seat_map_create(&(struct seat_map_terms){&last_invocation()->job.rank, plan}, &error);
}

TEST(a_seat_map_grows_by_eight_bytes_a_rank_and_a_name_a_host)
{
    struct seat_map *small = seat_map_of(10), *large = seat_map_of(1010);
    assert_in_range(large->bytes - small->bytes, 1000 * 8 * 8, 1000 * (8 * 8 + 32));
    int last = 1010 * 8 - 1;
    assert_string_equal(seat_map_at(large, seat_map_host(large, last)->name), "n1010");
    assert_string_equal(seat_map_at(large, seat_map_place(large, last)->cpus), "7");
    assert_null(seat_map_place(large, last + 1));
    free(small);
    free(large);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_carry_any_bytes_past_the_engines_own_words),
        cmocka_unit_test(a_description_keeps_what_the_planner_reads),
        cmocka_unit_test(a_seat_map_grows_by_eight_bytes_a_rank_and_a_name_a_host),
    };
    return RUN_TESTS(tests);
}
