/* rankseat topo: one node as the planner sees it. */
#include "launcher/commands/commands.h"
#include "placement/output/node_view.h"
#include "placement/output/picture.h"

int topo_command(struct command *command, char **argv)
{
    const struct invocation *invocation = &command->invocation;
    int status = command_parse(command, &topo_dialect, argv);
    if (status != PARSED)
        return status;
    /* This machine can be shown without knowing the others. */
    command->invocation.hosts.list_is_final = scheduler_is_flux();
    if (command_discover(command, MACHINE_WITH_GPUS) < 0)
        return -1;

    const struct cluster *cluster = allocation_cluster(command->allocation);
    if (invocation->hosts.list.count > 0 && cluster_compute_count(cluster) > 1)
        return error_set(&command->error, "topo shows one host; name only that one");
    /* Of an allocation, this machine or else the first. */
    int host = cluster_launch_host(cluster) < cluster_compute_count(cluster)
                   ? cluster_launch_host(cluster)
                   : 0;
    const struct node *node = cluster_node(cluster, host);
    const char *name = cluster_name(cluster, host);
    if (invocation->format == FORMAT_JSON)
        node_write_json(node, name, stdout);
    else if (invocation->format == FORMAT_SVG)
        node_write_svg(node, name, stdout);
    else
        node_write_table(node, name, stdout);
    return command_finish_output(command);
}
