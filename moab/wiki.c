#include "moab/wiki.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* The format has no escape for these. */
static char printable(char byte)
{
    if (iscntrl((unsigned char)byte) || byte == '"' || byte == '\\')
        return '?';
    return byte;
}

static void write_pair(FILE *out, const char *name, const char *value, bool is_list)
{
    const char *quote = !*value || strpbrk(value, " ='") ? "\"" : "";
    putc_unlocked(' ', out);
    fputs_unlocked(name, out);
    putc_unlocked('=', out);
    fputs_unlocked(quote, out);
    for (const char *at = value; *at; at++) {
        if (*at == '#' || *at == ';' || (*at == ':' && !is_list))
            putc_unlocked('\\', out);
        putc_unlocked(printable(*at), out);
    }
    fputs_unlocked(quote, out);
}

void wiki_text(FILE *out, const char *name, const char *value)
{
    write_pair(out, name, value, false);
}

void wiki_list(FILE *out, const char *name, const char *value)
{
    write_pair(out, name, value, true);
}

void wiki_reply(FILE *out, const char *records)
{
    /* Moab looks for this word in the first line, where a job's name could put it. */
    if (memmem(records, strcspn(records, "\n"), "ERROR", strlen("ERROR")))
        fputs("# records follow\n", out);
    fputs(records, out);
}
