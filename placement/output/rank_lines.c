#include "placement/output/rank_lines.h"

#include <stdlib.h>
#include <string.h>

struct description {
    const void *key[3];
    struct words words;
};

static bool has_key(const void *description, const void *key)
{
    const struct description *known = description;
    return memcmp(known->key, key, sizeof known->key) == 0;
}

char *const *rank_lines_describe(struct rank_lines *lines, int rank)
{
    const struct plan *plan = lines->plan;
    const struct seat *seat = plan_seat(plan, rank);
    struct description wanted = {
        {seat->binding, plan_node(plan, rank), plan_gpus_on(plan, seat->host)}};
    uint64_t hash = hash_pointers(wanted.key, LENGTH(wanted.key));
    struct description *known =
        hash_table_find(&lines->descriptions, (struct hash_key){hash, wanted.key, has_key});
    if (!known) {
        known = NEW(struct description, 1);
        *known = wanted;
        lines->describe(plan, rank, &known->words);
        hash_table_add(&lines->descriptions, hash, known);
    }
    return known->words.list;
}

void rank_lines_flush(struct rank_lines *lines)
{
    fwrite(lines->buffer, 1, lines->length, lines->out);
    lines->length = 0;
}

static int add_bytes(struct rank_lines *lines, const char *bytes, size_t length)
{
    if (lines->length + length > sizeof lines->buffer) {
        rank_lines_flush(lines);
        fwrite(bytes, 1, length, lines->out);
    } else {
        memcpy(lines->buffer + lines->length, bytes, length);
        lines->length += length;
    }
    return (int)length;
}

int rank_lines_add(struct rank_lines *lines, const char *text)
{
    return add_bytes(lines, text, strlen(text));
}

int rank_lines_add_number(struct rank_lines *lines, int number)
{
    char digits[12], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return add_bytes(lines, first, end - first);
}

static void free_description(void *description)
{
    words_clear(&((struct description *)description)->words);
    free(description);
}

void rank_lines_close(struct rank_lines *lines)
{
    rank_lines_flush(lines);
    hash_table_clear(&lines->descriptions, free_description);
}
