/* Rows that "exec" has in common with the commands that launch. */
#ifndef LAUNCHER_SEAT_ROWS_H
#define LAUNCHER_SEAT_ROWS_H

#include "launcher/options/values.h"

int take_report(const struct use *use);
int take_visibility(const struct use *use);
int take_resources(const struct use *use);

/* clang-format off */
#define SEAT_OPTIONS \
    {0, "report", "[=FILE]", "the plan beside what the kernel reports: a table on stderr, or JSON in FILE", \
     take_report, FIELD(job.report_path)}, \
    {0, "strict", NULL, "end the job when a rank is not where the plan says", \
     take_flag, FIELD(job.strict)}, \
    {0, "omp", NULL, "set OMP_NUM_THREADS, OMP_PLACES and OMP_PROC_BIND to match the seat, unless they are set", \
     take_flag, FIELD(job.omp)}, \
    {0, "gpu-visibility", "assigned|reordered", "whether a rank sees only its own GPUs, or the job's with its own first", \
     take_visibility}, \
    {0, "no-shim", NULL, "bind before exec only", take_flag, FIELD(job.no_shim)}

#define LAYOUT_OPTIONS \
    {0, "erf", "FILE", "take the layout from a jsrun explicit resource file", \
     take_text, FIELD(erf_input), .alias = "erf_input"}, \
    {0, "gpu", "STRING", "an LSF request for GPUs, such as num=2:gmodel=H100, or - for the site's", \
     take_text, FIELD(lsf.gpu), .shapes_layout = true}, \
    {'R', "res-req", "STRING", "an LSF resource requirement, such as rusage[ngpus_physical=2]", \
     take_resources, .shapes_layout = true}, \
    {0, "queue", "NAME", "take GPU_REQ and RES_REQ from this queue of the site file", \
     take_text, FIELD(lsf.queue), .shapes_layout = true}, \
    {0, "app-profile", "NAME", "the same from an application, which outranks the queue", \
     take_text, FIELD(lsf.application), .shapes_layout = true}

#define HELP_OPTIONS \
    {'h', "help", NULL, "print this help", take_flag, FIELD(help)}, \
    {'V', "version", NULL, "print the version", take_flag, FIELD(version)}
/* clang-format on */

#endif
