/* What mpirun's tables use from the files beside them. */
#ifndef LAUNCHER_MPIRUN_H
#define LAUNCHER_MPIRUN_H

#include "launcher/options/dialect.h"

/* The options that follow belong to a new app. */
void mpirun_begin_app(struct request *request);
int mpirun_take_app_file(const struct use *use);
int mpirun_read_apps(struct parse *parse, char **words);
int mpirun_finish(struct parse *parse, char **words);

int mpirun_take_folder(const struct use *use);
int mpirun_take_path(const struct use *use);
int mpirun_take_job_variable(const struct use *use);
int mpirun_take_app_variable(const struct use *use);
int mpirun_take_exported(const struct use *use);
int mpirun_take_error_handler(const struct use *use);
int mpirun_take_mca(const struct use *use);
int mpirun_take_prte_mca(const struct use *use);
int mpirun_take_pmix_mca(const struct use *use);
/* Those of the parameter mca_base_env_list, such as "A=1;B". */
int mpirun_pass_listed_variables(struct invocation *invocation, struct error *error);

#endif
