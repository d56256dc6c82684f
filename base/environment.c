#include "base/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"

struct environment environment_copy(char *const *list)
{
    struct environment environment = {0};
    words_add_copies(&environment.variables, list);
    return environment;
}

void environment_clear(struct environment *environment)
{
    words_clear(&environment->variables);
}

/* name may go on with "=VALUE". */
static char **find(const struct environment *environment, const char *name)
{
    size_t length = strcspn(name, "=");
    for (char **entry = environment->variables.list; entry && *entry; entry++)
        if (**entry == *name && strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return NULL;
}

const char *environment_get(const struct environment *environment, const char *name)
{
    char **entry = find(environment, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

/* Takes over variable, which is NULL for none. */
static void replace(struct environment *environment, const char *name, char *variable)
{
    struct words *all = &environment->variables;
    for (char **entry; (entry = find(environment, name)); all->count--) {
        free(*entry);
        memmove(entry, entry + 1, (all->list + all->count - entry) * sizeof *entry);
    }
    if (variable)
        words_add(all, variable);
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    replace(environment, name, value ? alloc_printf("%s=%s", name, value) : NULL);
}

void environment_set_number(struct environment *environment, const char *name, long long value)
{
    replace(environment, name, alloc_printf("%s=%lld", name, value));
}

void environment_merge(struct environment *environment, char *const *list)
{
    for (; list && *list; list++)
        replace(environment, *list, strchr(*list, '=') ? alloc_string(*list) : NULL);
}

void environment_set_for_seat(struct environment *environment, const char *name, const char *value)
{
    char *mark = alloc_printf(SEAT_MARK "%s", name);
    environment_set(environment, name, value);
    environment_set(environment, mark, value);
    free(mark);
}

void environment_forget_outer_seat(void)
{
    struct words marks = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, SEAT_MARK, strlen(SEAT_MARK)) == 0)
            words_add(&marks, alloc_string(*variable));
    for (int i = 0; i < marks.count; i++) {
        char *given = marks.list[i];
        const char *mark = strsep(&given, "="), *name = mark + strlen(SEAT_MARK),
                   *value = getenv(name);
        if (given && value && strcmp(value, given) == 0)
            unsetenv(name);
        unsetenv(mark);
    }
    words_clear(&marks);
}

bool environment_names(const char *const *names, const char *variable)
{
    for (; *names; names++) {
        size_t length = strcspn(*names, "*");
        if (strncmp(variable, *names, length) == 0 && ((*names)[length] || variable[length] == '='))
            return true;
    }
    return false;
}
