#include "launcher/ledger/commons.h"

#include <string.h>

int commons_enter(struct folder *commons, const char *topic, struct error *error)
{
    *commons = (struct folder){0};
    if (folder_open_private(commons, topic, error) == 0 &&
        folder_lock(commons, PATIENT, error) == 0)
        return 0;
    folder_close(commons);
    return -1;
}

void commons_leave(struct folder *commons)
{
    if (commons->path)
        folder_unlock(commons);
    folder_close(commons);
}

void commons_read(const struct folder *commons, const char *prefix, struct words *texts)
{
    struct words names = {0};
    entry_list(commons, &names);
    for (int i = 0; i < names.count; i++) {
        struct author author;
        char *text = strncmp(names.list[i], prefix, strlen(prefix)) == 0
                         ? entry_read(commons, names.list[i], &author)
                         : NULL;
        if (text)
            words_add(texts, text);
    }
    words_clear(&names);
}
