#include "shim/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct search {
    int skip;
    char *path;
};

static int find_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (search->skip-- > 0)
        return 0;
    search->path = strdup(object->dlpi_name);
    return 1;
}

static bool in_shim(void *function)
{
    Dl_info theirs, ours;
    return dladdr(function, &theirs) && dladdr((void *)in_shim, &ours) &&
           theirs.dli_fbase == ours.dli_fbase;
}

/* RTLD_NEXT does not see a library that was opened with RTLD_LOCAL, as Python opens them. */
static void *find_in_private_libraries(const char *name)
{
    void *function = NULL;
    for (int index = 1; !function; index++) {
        struct search search = {.skip = index};
        if (!dl_iterate_phdr(find_object, &search) || !search.path)
            break;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        free(search.path);
        if (!library)
            continue;
        function = dlsym(library, name);
        if (function && in_shim(function))
            function = NULL;
        dlclose(library);
    }
    return function;
}

void *symbol_find(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol)
        symbol = find_in_private_libraries(name);
    dlerror();
    return symbol;
}

void *symbol_require(const char *name)
{
    void *function = symbol_find(name);
    if (!function) {
        fprintf(stderr,
                "rankseat: the program calls %s, which no library that it has loaded has; if it "
                "only probes for one, run it with --no-shim\n",
                name);
        abort();
    }
    return function;
}

/* A search of all private libraries would run their constructors before their turn. */
void *symbol_require_for(const char *name, const void *caller)
{
    void *function = dlsym(RTLD_NEXT, name), *library;
    Dl_info origin;
    if (!function && dladdr(caller, &origin) &&
        (library = dlopen(origin.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) {
        function = dlsym(library, name);
        dlclose(library);
    }
    dlerror();
    return function && !in_shim(function) ? function : symbol_require(name);
}

struct named {
    const char *name;
    char *path;
};

static int find_named(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct named *named = data;
    if (strncmp(basename(object->dlpi_name), named->name, strlen(named->name)) == 0)
        named->path = realpath(object->dlpi_name, NULL);
    return named->path != NULL;
}

char *library_folder(const char *name)
{
    struct named named = {name};
    if (dl_iterate_phdr(find_named, &named))
        *strrchr(named.path, '/') = '\0';
    return named.path;
}
