/* What the files of mpirun's dialect use from each other. */
#ifndef LAUNCHER_MPIRUN_H
#define LAUNCHER_MPIRUN_H

#include "launcher/options/dialect.h"

/* mpirun.c: whether the line has an option from that launcher's table. */
bool mpirun_has_option_of(const struct parse *parse, enum mpirun_kind kind);

/* mpirun_apps.c. The options that follow mpirun_begin_app belong to a new app. */
void mpirun_begin_app(struct request *request);
int mpirun_take_app_file(const struct use *use);
int mpirun_read_apps(struct parse *parse, char **words);
/* Takes the options of a file, but for those that the line has already. */
int mpirun_read_default_options(struct parse *parse, const char *path);
int mpirun_finish(struct parse *parse, char **words);

/* mpirun_personality.c */
void mpirun_imply(struct invocation *invocation, enum mpirun_kind kind);
/* Once the programs are known. Reads the chosen launcher's variables and files. */
int mpirun_choose_personality(struct parse *parse);
int mpirun_write_version(FILE *out, struct error *error);

/* mpirun_defaults.c. `libraries` is the folder of the launcher's MPI library, or NULL. */
int mpirun_gather_defaults(struct parse *parse, const char *libraries);
/* The option that stands for a parameter of Open MPI's launcher, or NULL. */
const struct option_row *mpirun_option_for_parameter(const char *name);
bool mpirun_is_launchers_parameter(const char *name);
/* The value as the option reads it: Open MPI has more ways to write yes and no. */
const char *mpirun_parameter_value(const struct option_row *row, const char *value);

/* mpirun_layout.c */
int mpirun_take_map_by(const struct use *use);
int mpirun_take_bind_to(const struct use *use);
int mpirun_take_rank_by(const struct use *use);
int mpirun_take_mem_bind(const struct use *use);
int mpirun_take_gpu_bind(const struct use *use);
int mpirun_take_membind(const struct use *use);
/* Chooses whose rules bind the ranks. */
int mpirun_settle_layout(struct parse *parse);

/* mpirun_output.c */
int mpirun_take_tag(const struct use *use);
int mpirun_take_timestamp(const struct use *use);
int mpirun_take_output(const struct use *use);
int mpirun_take_output_folder(const struct use *use);
int mpirun_take_pattern(const struct use *use);
int mpirun_take_stdin(const struct use *use);
int mpirun_settle_output(struct invocation *invocation, struct error *error);

/* mpirun_settings.c */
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
/* As the ranks of an app will have it, for the caller to clear. */
struct environment mpirun_environment(const struct invocation *invocation, int app);

#endif
