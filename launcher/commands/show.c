#include "launcher/commands/show.h"

#include <errno.h>
#include <string.h>

#include "base/complain.h"
#include "placement/mappers/slurm/multi_prog.h"
#include "placement/output/erf_writer.h"
#include "placement/output/json.h"
#include "placement/output/picture.h"
#include "placement/output/table.h"

static void write_erf(const struct invocation *invocation, const struct plan *plan,
                      enum erf_numbering numbering, FILE *out, struct warnings *warnings)
{
    erf_write(plan, numbering, out, warnings);
    if (invocation->request.multi_prog && multi_prog_has_fields(&invocation->request))
        error_set(warnings_add(warnings),
                  "an ERF cannot fill in the %%t and %%o of --multi-prog; they stay as written");
}

void show_plan(const struct invocation *invocation, const struct plan *plan,
               const struct faults *faults, FILE *out, struct warnings *warnings)
{
    if (invocation->format == FORMAT_JSON)
        plan_write_json(plan, faults, NULL, out);
    else if (invocation->format == FORMAT_ERF)
        write_erf(invocation, plan, ERF_LOGICAL, out, warnings);
    else if (invocation->format == FORMAT_SVG)
        plan_write_svg(plan, out);
    else
        plan_write_table(plan, out);

    bool report_follows = !invocation->dry_run && invocation->job.report.table;
    if (invocation->format == FORMAT_TABLE && !invocation->job.quiet && !report_follows) {
        fflush(out);
        faults_write_notes(faults, stderr);
    }
}

static int save_erf(const struct invocation *invocation, const struct plan *plan,
                    enum erf_numbering numbering, struct warnings *warnings, struct error *error)
{
    const char *path =
        numbering == ERF_LOGICAL ? invocation->erf_output : invocation->erf_output_physical;
    if (!path)
        return 0;
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    write_erf(invocation, plan, numbering, file, warnings);
    return close_written(file, path, error);
}

int show_save_plan(const struct invocation *invocation, const struct plan *plan,
                   struct warnings *warnings, struct error *error)
{
    if (save_erf(invocation, plan, ERF_LOGICAL, warnings, error) < 0)
        return -1;
    return save_erf(invocation, plan, ERF_PHYSICAL, warnings, error);
}
