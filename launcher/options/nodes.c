/* The options that say which nodes there are, and how to show them. */
#include "launcher/options/values.h"

static int take_format(const struct use *use)
{
    static const char *const formats[] = {[FORMAT_TABLE] = "table",
                                          [FORMAT_JSON] = "json",
                                          [FORMAT_ERF] = "erf",
                                          [FORMAT_SVG] = "svg",
                                          NULL};
    int format = choose(use, formats);
    use->invocation->format = format < 0 ? FORMAT_TABLE : format;
    return format < 0 ? -1 : 0;
}

/* clang-format off */
const struct option_row node_options[] = {
    {0, "format", "table|json|erf|svg", "how to print the plan; a real launch prints it on stderr", take_format},
    {0, "topology", "X", "an hwloc XML file or synthetic string, for every host",
     take_text, FIELD(topology)},
    {0, "hosts", "LIST",
     "the compute hosts in order, such as n[1-4],gpu07, or n1:4,n2:4 with slots; by default the "
     "allocation, else this machine", take_slot_list, FIELD(hosts)},
    {0, "hostfile", "FILE", "the same from a file, in Open MPI's or Hydra's spelling", take_slot_file, FIELD(hosts)},
    {0, "config", "FILE", "site settings, in place of the installed rankseat.conf",
     take_text, FIELD(config)},
    {0},
};
/* clang-format on */
