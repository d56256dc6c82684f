#include "moab/run/sweep.h"

#include <stdlib.h>

#include "moab/links.h"
#include "moab/run/orders.h"

void sweep_nodes(const struct moab *moab, const struct batch_job *job, const struct words *nodes)
{
    const struct moab_settings *settings = &moab->site.moab;
    long long deadline = monotonic_ms() + 1000LL * (settings->node_timeout + settings->grace);
    struct links *links = links_open(moab, nodes);
    for (int node = 0; node < nodes->count; node++) {
        links_send(links, node, order_to_adopt(moab, job, nodes->list[node]));
        links_send(links, node, message_create("end"));
        links_send(links, node, message_create("ping"));
    }
    for (int awaited = nodes->count; awaited > 0;) {
        struct link_news news = links_hear(links, deadline, -1);
        if (news.kind == LINK_SILENCE)
            break;
        if (news.kind == LINK_CLOSED || message_is(&news.message, "alive")) {
            links_drop(links, news.node);
            awaited--;
        }
        words_clear(&news.message);
    }
    links_close(links);
}

int sweep_main(struct moab *moab, char **arguments)
{
    struct words nodes = {0};
    words_add_copies(&nodes, arguments + 2);
    sweep_nodes(moab, &(struct batch_job){.cookie = arguments[0], .user = arguments[1]}, &nodes);
    words_clear(&nodes);
    return 0;
}
