/* The ledger's files, among them what no launch would have written. */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sets.h"
#include "launcher/ledger/record.h"
#include "tests/planning.h"

#define NAME "held.0.0.42.1"

static struct folder open_ledger(const char *path)
{
    struct folder ledger;
    struct error error;
    setenv("RANKSEAT_RUNTIME_DIR", path, 1);
    assert_int_equal(folder_open_ledger(&ledger, &error), 0);
    return ledger;
}

static char *sample_text(const char *program)
{
    const struct plan *plan = try_plan("run" TOPOLOGY("gpus") "-n 1 --gpus=2");
    struct record record = {.program = (char *)program,
                            .queue = "",
                            .allocation = "",
                            .lineage = "",
                            .mps_group = "",
                            .ranks = 1,
                            .claim = claim_of_plan(plan)};
    char *text = record_text(&record);
    claim_clear(&record.claim);
    return text;
}

static bool parses(const char *name, const char *text)
{
    struct records records = {0};
    struct record *record = record_parse(name, text);
    if (record)
        records_add(&records, record);
    bool parsed = record != NULL;
    records_destroy(&records);
    return parsed;
}

TEST(a_record_is_read_as_it_was_written_but_for_what_a_terminal_would_act_on)
{
    char *text = sample_text("\"né\"\033[2J\xc2\x9b\n");
    struct records records = {0};
    records_add(&records, record_parse(NAME, text));
    const struct record *record = records.list[0];
    assert_non_null(record);
    assert_string_equal(record->program, "\"né\"?[2J???");
    assert_int_equal(record->place.pid, 42);
    assert_string_equal(set_brief(record->claim.hosts[0].cpus).text, "4");
    assert_string_equal(set_brief(record->claim.hosts[0].spare).text, "5-7");
    assert_string_equal(record->claim.hosts[0].gpus[1].identity, "0000:42:00.0");
    records_destroy(&records);
    free(text);
}

TEST(a_damaged_record_is_passed_over)
{
    char *text = sample_text("app");
    size_t length = strlen(text);
    unsigned seed = 1;
    int rejected = 0;
    for (int round = 0; round < 3000; round++) {
        char *copy = alloc_string(text);
        copy[rand_r(&seed) % length] = "9-,\"[]{}\x80 e"[rand_r(&seed) % 11];
        rejected += !parses(NAME, copy);
        copy[rand_r(&seed) % length] = '\0';
        assert_false(parses(NAME, copy));
        free(copy);
    }
    assert_true(rejected > 2000);

    static const char *const names[] = {"held",           "held.0.0.42",  "held.-1.0.42.1",
                                        "held.0.0.42.1x", "hold.0.0.4.1", "wait.99999999999.0.4.1"};
    for (int i = 0; i < LENGTH(names); i++)
        assert_false(parses(names[i], text));
    free(text);
}

TEST(the_queue_goes_by_priority_and_then_by_age)
{
    struct place urgent = {true, 9, 500, 3}, old = {true, 0, 100, 8}, twin = {true, 0, 100, 9};
    assert_true(place_compare(&urgent, &old) < 0);
    assert_true(place_compare(&old, &twin) < 0);
    assert_true(place_compare(&(struct place){true, 0, 101, 1}, &twin) > 0);
}

TEST(an_entry_counts_until_its_files_are_closed_and_then_its_fifo_wakes_others)
{
    struct folder ledger = open_ledger("lives");
    struct entry entry;
    struct author author;
    struct error error;
    assert_int_equal(entry_post(&entry, &ledger, NAME, "text", &error), 0);
    char *text = entry_read(&ledger, NAME, &author);
    assert_string_equal(text, "text");
    assert_int_equal(author.uid, geteuid());
    free(text);

    struct pollfd wakeup = {.fd = entry_open_wakeup(&ledger, NAME)};
    assert_int_equal(poll(&wakeup, 1, 0), 0);
    entry_close(&entry);
    assert_int_equal(poll(&wakeup, 1, 0), 1);
    close(wakeup.fd);
    assert_null(entry_read(&ledger, NAME, &author));
    folder_close(&ledger);
    assert_int_equal(rmdir("lives"), 0);
}

TEST(links_fifos_and_folders_are_neither_followed_nor_waited_for)
{
    struct folder ledger = open_ledger("odd");
    struct entry entry;
    struct author author;
    struct error error;
    write_file("precious", "kept");
    assert_int_equal(symlink("../precious", "odd/link") | symlink("../precious", "odd/b.bell") |
                         mkfifo("odd/fifo", 0600) | mkdir("odd/folder", 0700),
                     0);
    static const char *const names[] = {"link", "fifo", "folder", "b"};
    for (int i = 0; i < LENGTH(names); i++) {
        assert_null(entry_read(&ledger, names[i], &author));
        assert_int_equal(entry_open_wakeup(&ledger, names[i]), -1);
        assert_int_equal(entry_post(&entry, &ledger, names[i], "overwritten", &error), -1);
    }
    struct stat status;
    assert_int_equal(stat("precious", &status), 0);
    assert_int_equal(status.st_size, strlen("kept"));
    folder_close(&ledger);
}

TEST(a_huge_entry_is_not_read)
{
    struct folder ledger = open_ledger("huge");
    struct entry entry;
    struct author author;
    struct error error;
    assert_int_equal(entry_post(&entry, &ledger, NAME, "", &error), 0);
    assert_int_equal(ftruncate(entry.fd, 1LL << 40), 0);
    assert_null(entry_read(&ledger, NAME, &author));
    entry_withdraw(&entry, &ledger);
    folder_close(&ledger);
}

TEST(a_private_folder_that_others_may_write_to_is_refused)
{
    struct folder ledger = open_ledger("private"), topic;
    struct error error;
    assert_int_equal(mkdir("private/topic", 0700) | chmod("private/topic", 0777), 0);
    assert_int_equal(folder_open_private(&topic, "topic", &error), -1);
    assert_non_null(strstr(error.text, "others may write"));
    assert_int_equal(symlink(".", "private/link"), 0);
    assert_int_equal(folder_open_private(&topic, "link", &error), -1);
    folder_close(&ledger);
}

TEST(a_private_folder_goes_when_it_is_empty_and_comes_back_for_those_who_had_it_open)
{
    struct folder ledger = open_ledger("passing"), first, second;
    struct entry entry;
    struct error error;
    assert_int_equal(folder_open_private(&first, "topic", &error), 0);
    assert_int_equal(folder_open_private(&second, "topic", &error), 0);
    folder_close(&first);
    assert_int_equal(access("passing/topic", F_OK), -1);

    assert_int_equal(folder_lock(&second, IMPATIENT, &error), 0);
    assert_int_equal(entry_post(&entry, &second, NAME, "", &error), 0);
    folder_unlock(&second);
    assert_int_equal(access("passing/topic/" NAME, F_OK), 0);
    entry_withdraw(&entry, &second);
    folder_close(&second);
    folder_close(&ledger);
    assert_int_equal(rmdir("passing"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_is_read_as_it_was_written_but_for_what_a_terminal_would_act_on),
        cmocka_unit_test(a_damaged_record_is_passed_over),
        cmocka_unit_test(the_queue_goes_by_priority_and_then_by_age),
        cmocka_unit_test(an_entry_counts_until_its_files_are_closed_and_then_its_fifo_wakes_others),
        cmocka_unit_test(links_fifos_and_folders_are_neither_followed_nor_waited_for),
        cmocka_unit_test(a_huge_entry_is_not_read),
        cmocka_unit_test(a_private_folder_that_others_may_write_to_is_refused),
        cmocka_unit_test(
            a_private_folder_goes_when_it_is_empty_and_comes_back_for_those_who_had_it_open),
    };
    return RUN_TESTS(tests);
}
