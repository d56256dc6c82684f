#include "base/complain.h"

#include <errno.h>
#include <string.h>

void complain(FILE *out, const struct error *error)
{
    fprintf(out, "%s%s\n", error->located ? "" : "rankseat: ", error->text);
    fflush(out);
}

void complain_of_warnings(struct warnings *warnings)
{
    for (int i = 0; i < warnings->count; i++) {
        error_prefix(&warnings->list[i], "warning");
        complain(stderr, &warnings->list[i]);
    }
    warnings_clear(warnings);
}

int close_written(FILE *file, const char *name, struct error *error)
{
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return error_set(error, "cannot write %s: %s", name, strerror(errno));
    return 0;
}
