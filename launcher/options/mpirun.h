/* Between mpirun's tables and the code that reads its apps. */
#ifndef LAUNCHER_MPIRUN_H
#define LAUNCHER_MPIRUN_H

#include "launcher/options/dialect.h"

/* The options that follow belong to a new app. */
void mpirun_begin_app(struct request *request);
int mpirun_take_app_file(const struct use *use);
int mpirun_read_apps(struct parse *parse, char **words);
int mpirun_finish(struct parse *parse, char **words);

#endif
