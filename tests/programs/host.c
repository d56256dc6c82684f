/* Runs the main function of a shared object that it opens privately, as Python opens mpi4py. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL) : NULL;
    int (*entry)(int, char **) = library ? (int (*)(int, char **))dlsym(library, "main") : NULL;
    if (entry)
        return entry(argc - 1, argv + 1);
    fprintf(stderr, "host: %s\n", dlerror());
    return 2;
}
