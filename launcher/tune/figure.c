#include "launcher/tune/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* The C library would read \d as the letter. */
static char *spell_out_digits(const char *text)
{
    struct text spelled;
    FILE *out = text_open(&spelled);
    bool in_brackets = false;
    for (const char *at = text; *at; at++) {
        if (at[0] == '\\' && at[1] == 'd') {
            fputs(in_brackets ? "0-9" : "[0-9]", out);
            at++;
            continue;
        }
        if (*at == '\\' && at[1] && !in_brackets)
            fputc(*at++, out);
        else if (*at == '[' || *at == ']')
            in_brackets = *at == '[' || (at > text && at[-1] == ':' && in_brackets);
        fputc(*at, out);
    }
    return text_close(&spelled);
}

int figure_compile(regex_t *expression, const char *text, struct error *error)
{
    char *spelled = spell_out_digits(text), reason[128];
    int failure = regcomp(expression, spelled, REG_EXTENDED);
    free(spelled);
    if (failure) {
        regerror(failure, expression, reason, sizeof reason);
        return error_set(error, "--figure: \"%s\" is not an extended regular expression: %s", text,
                         reason);
    }
    if (expression->re_nsub > 0)
        return 0;
    regfree(expression);
    return error_set(error,
                     "--figure: \"%s\" has no group; put the number in parentheses, as in "
                     "'([0-9.]+) ns/day'",
                     text);
}

int figure_find(const regex_t *expression, FILE *output, double *figure, struct error *error)
{
    char *line = NULL, *found = NULL;
    size_t room = 0;
    while (getline(&line, &room, output) > 0) {
        /* A progress line is written over and over, after carriage returns. */
        for (char *rest = line, *part; (part = strsep(&rest, "\r\n"));) {
            regmatch_t groups[2];
            if (!*part || regexec(expression, part, LENGTH(groups), groups, 0) != 0 ||
                groups[1].rm_so < 0)
                continue;
            free(found);
            found =
                alloc_checked(strndup(part + groups[1].rm_so, groups[1].rm_eo - groups[1].rm_so));
        }
    }
    free(line);
    if (!found)
        return error_set(error, "--figure matches nothing in the output");

    char *end;
    *figure = strtod(found, &end);
    bool good = !end[strspn(end, " \t")] && isnormal(*figure) && *figure > 0;
    if (!good)
        error_set(error, "--figure matches \"%.40s\", which is not a number above 0", found);
    free(found);
    return good ? 0 : -1;
}
