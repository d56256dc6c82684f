#include "launcher/io/streams.h"
#include "launcher/options/dialect.h"
#include "launcher/rank/variables.h"

const struct personality plain_personality = {.write_file_field = file_pattern_jsrun_field};

const struct personality jsrun_personality = {.rank_variables = jsrun_variables_of_rank,
                                              .write_file_field = file_pattern_jsrun_field};

const struct personality srun_personality = {.job_variables = slurm_variables_of_job,
                                             .host_variables = slurm_variables_of_host,
                                             .rank_variables = slurm_variables_of_rank,
                                             .write_file_field = file_pattern_srun_field,
                                             .backslash_disables_fields = true,
                                             .output_may_name_ranks = true,
                                             .error_follows_output = true};

const struct personality open_mpi_personality = {.write_file_field = file_pattern_mpirun_field};

const struct personality hydra_personality = {.rank_variables = hydra_variables_of_rank,
                                              .write_file_field = file_pattern_mpirun_field};

const struct personality pals_personality = {.host_variables = pals_variables_of_host,
                                             .rank_variables = pals_variables_of_rank,
                                             .write_file_field = file_pattern_mpirun_field};
