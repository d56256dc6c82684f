/* What other programs send: the lines of MPICH's ranks, and Moab's arguments. */
#include <stdlib.h>
#include <string.h>

#include "pmix-server/pmi1/line.h"
#include "tests/fuzz/fuzz.h"

void fuzz_pmi1(const char *input)
{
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
