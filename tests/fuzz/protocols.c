/* What other programs send: the lines of MPICH's ranks, and Moab's arguments. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "moab/directives.h"
#include "moab/verbs/changes.h"
#include "moab/wiki.h"
#include "pmix-server/pmi1/line.h"
#include "pmix-server/pmi1/spawn_lines.h"
#include "tests/fuzz/fuzz.h"

static void check_spawn(const char *input)
{
    struct words texts = {0};
    words_add(&texts, alloc_string("mcmd=spawn"));
    words_split(&texts, input, '\n');
    struct spawn_lines lines = {0};
    bool whole = false;
    for (int i = 0; i < texts.count && !whole; i++)
        whole = spawn_lines_add(&lines, texts.list[i]);
    for (int i = 0; whole && i < lines.request->app_count; i++)
        assert(lines.request->apps[i].argv.count > 0 && lines.request->apps[i].info.count % 2 == 0);
    spawn_request_destroy(lines.request);
    words_clear(&texts);
}

void fuzz_pmi1(const char *input)
{
    check_spawn(input);
    char *text = alloc_checked(strndup(input, strcspn(input, "\n")));
    struct pmi1_line line;
    bool parsed = pmi1_line_parse(text, &line);
    for (int i = 0; parsed && i < line.count; i++) {
        int number;
        assert(strstr(input, line.fields[i].key) && strstr(input, line.fields[i].value));
        assert(pmi1_line_text(&line, line.fields[i].key));
        pmi1_line_number(&line, line.fields[i].key, &number);
    }
    free(text);
}

static void check_value(const char *value)
{
    int seconds;
    if (duration_parse(value, &seconds, &(struct error){0}) == 0)
        assert(seconds >= 0);

    struct text text;
    wiki_text(text_open(&text), "KEY", value);
    char *pair = text_close(&text);
    assert(!strchr(pair, '\n'));
    free(pair);
}

static void check_script(const char *text)
{
    struct source script;
    struct error error;
    struct words said = message_create("directives");
    source_from_text(&script, "script", text, &error);
    if (directives_read(&said, &script, &error) == 0) {
        int gpus[3];
        directives_gpus(&said, (const int[]){2, 1, 64}, gpus, LENGTH(gpus));
        assert(gpus[0] >= 0 && gpus[1] >= 0 && gpus[2] >= 0);
    }

    char *line = message_encode(&said);
    struct words again = message_decode(line);
    assert(!strchr(line, '\n') && words_equal(&said, &again));
    free(line);
    words_clear(&again);
    words_clear(&said);
    source_clear(&script);
}

/* A verb's arguments, and then a job's script. The verbs themselves would reach for nodes. */
void fuzz_moab(const char *input)
{
    struct words arguments = {0}, message = message_decode(input);
    struct changes changes = {0};
    if (fuzz_split(input, &arguments) && arguments.count > 0 &&
        changes_parse(&changes, arguments.list, &(struct error){0}) == 0)
        for (int i = 0; i < changes.count; i++)
            if (changes.list[i].value)
                check_value(changes.list[i].value);
    check_script(fuzz_file);
    changes_clear(&changes);
    words_clear(&arguments);
    words_clear(&message);
}
