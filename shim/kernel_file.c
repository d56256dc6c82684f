#include "shim/kernel_file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *kernel_file_line(const char *path_format, ...)
{
    char path[PATH_MAX], *line = NULL;
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    size_t room = 0;
    if (getline(&line, &room, file) < 0 && line)
        *line = '\0';
    fclose(file);
    if (line)
        *strchrnul(line, '\n') = '\0';
    return line;
}
