#include "pmix-server/pmi1/spawn_lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"

bool spawn_lines_start_with(const char *line)
{
    return strcmp(line, "mcmd=spawn") == 0;
}

/* The value in a line "KEY=VALUE", where digits may follow KEY; NULL for any other line. */
static const char *value_of(const char *line, const char *key)
{
    if (strncmp(line, key, strlen(key)) != 0)
        return NULL;
    line += strlen(key);
    line += strspn(line, "0123456789");
    return *line == '=' ? line + 1 : NULL;
}

/* 0 for what is no count. */
static int count_in(const char *text)
{
    int count;
    return number_parse(text, 1, MAX_RANKS, &count, &(struct error){0}) < 0 ? 0 : count;
}

/* Keys and values alternate, so that one out of turn is dropped. */
static bool add_to_pairs(struct words *pairs, const char *line, const char *key, const char *value)
{
    const char *text = value_of(line, pairs->count % 2 == 0 ? key : value);
    if (text)
        words_add(pairs, alloc_string(text));
    return text;
}

static void replace_word(struct words *words, int index, char *word)
{
    free(words->list[index]);
    words->list[index] = word;
}

/* False for a line that is no field. */
static bool read_field(struct spawn_lines *lines, struct spawn_app *app, const char *line)
{
    static const char *const implied[] = {"spawnssofar", "argcnt", "preput_num", "info_num"};
    const char *value;
    if ((value = value_of(line, "arg")))
        words_add(&app->argv, alloc_string(value));
    else if ((value = value_of(line, "execname")))
        replace_word(&app->argv, 0, alloc_string(value));
    else if ((value = value_of(line, "nprocs")))
        app->count = count_in(value);
    else if ((value = value_of(line, "totspawns")))
        lines->programs = count_in(value);
    for (int i = 0; i < LENGTH(implied) && !value; i++)
        value = value_of(line, implied[i]);
    return value || add_to_pairs(&app->info, line, "info_key_", "info_val_") ||
           add_to_pairs(&lines->request->preput, line, "preput_key_", "preput_val_");
}

bool spawn_lines_add(struct spawn_lines *lines, const char *line)
{
    if (!lines->request)
        *lines = (struct spawn_lines){.request = NEW(struct spawn_request, 1)};
    struct spawn_request *request = lines->request;
    if (spawn_lines_start_with(line)) {
        APPEND(request->apps, request->app_count, (struct spawn_app){0});
        words_add(&request->apps[request->app_count - 1].argv, alloc_string(""));
        lines->in_argument = false;
        return false;
    }
    struct spawn_app *app = &request->apps[request->app_count - 1];
    if (strcmp(line, "endcmd") == 0) {
        for (app = request->apps; app != request->apps + request->app_count; app++)
            words_truncate(&app->info, app->info.count / 2 * 2);
        words_truncate(&request->preput, request->preput.count / 2 * 2);
        request->expects_mpi = request->preput.count > 0;
        return request->app_count >= lines->programs;
    }
    int last = app->argv.count - 1;
    if (read_field(lines, app, line))
        lines->in_argument = app->argv.count - 1 > last;
    else if (lines->in_argument)
        replace_word(&app->argv, last, alloc_printf("%s\n%s", app->argv.list[last], line));
    return false;
}
