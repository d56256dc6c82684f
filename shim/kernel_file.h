/* The small files of /proc and /sys. */
#ifndef SHIM_KERNEL_FILE_H
#define SHIM_KERNEL_FILE_H

/* The first line, without its end, for the caller to free. NULL when the file cannot be read. */
char *kernel_file_line(const char *path_format, ...) __attribute__((format(printf, 1, 2)));

#endif
