#include "placement/output/picture.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "placement/model/hostlist.h"
#include "placement/output/diagram.h"
#include "placement/output/node_view.h"

enum {
    MARGIN = 18,
    ROOM = 960, /* between the margins */
    NARROWEST = 480,
    TITLE_HEIGHT = 22,
    NOTE_HEIGHT = 18,
    MOST_KINDS = 16,
    MOST_APPS = 8,
};

struct page {
    struct canvas canvas;
    struct text drawing;
    int y, width; /* so far */
};

static void page_open(struct page *page, const struct plan *plan)
{
    *page = (struct page){.y = MARGIN - 4, .width = NARROWEST};
    page->canvas = (struct canvas){text_open(&page->drawing), plan};
}

static void advance(struct page *page, int width, int height)
{
    page->width = MAX(page->width, width);
    page->y += height;
}

/* Takes over text. */
static void add_line(struct page *page, enum svg_font font, char *text)
{
    struct box line = {MARGIN, page->y, ROOM, font == FONT_TITLE ? TITLE_HEIGHT : NOTE_HEIGHT};
    advance(page, svg_text(page->canvas.out, line, font, "%s", text), line.height);
    fputc('\n', page->canvas.out);
    free(text);
}

static void add_diagram(struct page *page, const struct node *node, const int *ranks, int count)
{
    struct diagram diagram = diagram_create(node);
    diagram_add_ranks(&diagram, page->canvas.plan, ranks, count);
    struct box taken =
        diagram_draw(&page->canvas, &diagram, (struct box){MARGIN, page->y + 8, ROOM});
    advance(page, taken.width, 8 + taken.height + 14);
    diagram_clear(&diagram);
}

/* Takes over title. */
static void page_write(struct page *page, char *title, FILE *out)
{
    struct box key = diagram_draw_key(&page->canvas, (struct box){MARGIN, page->y, page->width});
    char *drawing = text_close(&page->drawing);
    svg_write_page(out, page->width + 2 * MARGIN, page->y + key.height + MARGIN - 4, title,
                   drawing);
    free(drawing);
    free(title);
}

void node_write_svg(const struct node *node, const char *host, FILE *out)
{
    struct page page;
    page_open(&page, NULL);
    add_line(&page, FONT_TITLE, alloc_string(host));
    add_line(&page, FONT_NOTE, node_summary(node));
    add_diagram(&page, node, NULL, 0);
    page_write(&page, alloc_printf("The cores, NUMA nodes, GPUs and network cards of %s", host),
               out);
}

/* Hosts that differ only in the numbers of their ranks. */
struct kind {
    int host; /* the first, which stands for all */
    const int *ranks;
    int rank_count;
    struct words names;
    int stride; /* from each host's ranks to the next one's, or 0 when there is no such rule */
};

static bool is_of_kind(const struct plan *plan, int host, const int *ranks, const struct kind *kind)
{
    if (plan_ranks_on(plan, host) != kind->rank_count ||
        cluster_node(plan_cluster(plan), host) != cluster_node(plan_cluster(plan), kind->host))
        return false;
    for (int i = 0; i < kind->rank_count; i++) {
        const struct seat *seat = plan_seat(plan, ranks[i]),
                          *model = plan_seat(plan, kind->ranks[i]);
        if (seat->binding != model->binding || seat->app != model->app)
            return false;
    }
    return true;
}

static void join_kind(struct kind *kind, const char *name, const int *ranks)
{
    if (kind->names.count == 1)
        kind->stride = MAX(ranks[0] - kind->ranks[0], 0);
    for (int i = 0; i < kind->rank_count && kind->stride; i++)
        if (ranks[i] - kind->ranks[i] != (long long)kind->stride * kind->names.count)
            kind->stride = 0;
    words_add(&kind->names, alloc_string(name));
}

/* Groups the hosts into at most MOST_KINDS kinds. Returns how many hosts are left over. */
static int sort_hosts(const struct plan *plan, const int *ranks, struct kind *kinds, int *count)
{
    const struct cluster *cluster = plan_cluster(plan);
    int left_out = 0;
    for (int host = 0; host < cluster_host_count(cluster); ranks += plan_ranks_on(plan, host++)) {
        if (plan_ranks_on(plan, host) == 0)
            continue;
        int i = 0;
        while (i < *count && !is_of_kind(plan, host, ranks, &kinds[i]))
            i++;
        if (i == *count && i < MOST_KINDS)
            kinds[(*count)++] = (struct kind){host, ranks, plan_ranks_on(plan, host)};
        if (i < *count)
            join_kind(&kinds[i], cluster_name(cluster, host), ranks);
        else
            left_out++;
    }
    return left_out;
}

static char *describe_kind(const struct kind *kind)
{
    const char *first = kind->names.list[0];
    int ranks = kind->rank_count;
    if (kind->names.count == 1)
        return alloc_printf("%d rank%s", ranks, plural(ranks));
    if (kind->stride)
        return alloc_printf(
            "%d like hosts with %d rank%s each. This is %s; add %d to its ranks for "
            "each next host.",
            kind->names.count, ranks, plural(ranks), first, kind->stride);
    return alloc_printf("%d like hosts with %d rank%s each. This is %s.", kind->names.count, ranks,
                        plural(ranks), first);
}

/* Says who runs what, where the job has more than one program. */
static void add_apps(struct page *page, const struct kind *kind)
{
    const struct plan *plan = page->canvas.plan;
    struct owners *app_ranks = NEW(struct owners, plan_app_count(plan));
    for (int i = 0; i < kind->rank_count && plan_app_count(plan) > 1; i++)
        owners_add(&app_ranks[plan_seat(plan, kind->ranks[i])->app], kind->ranks[i]);
    int apps = 0;
    for (int app = 0; app < plan_app_count(plan); app++) {
        if (app_ranks[app].count == 0 || ++apps > MOST_APPS)
            continue;
        char *command = words_join(plan_app(plan, app));
        add_line(page, FONT_NOTE,
                 alloc_printf("app %d, %s%s%s", app, owners_phrase(&app_ranks[app]).text,
                              *command ? ": " : "", command));
        free(command);
    }
    if (apps > MOST_APPS)
        add_line(page, FONT_NOTE,
                 alloc_printf("and %d more app%s", apps - MOST_APPS, plural(apps - MOST_APPS)));
    free(app_ranks);
}

void plan_write_svg(const struct plan *plan, FILE *out)
{
    struct kind kinds[MOST_KINDS];
    int count = 0, *ranks = plan_ranks_by_host(plan),
        left_out = sort_hosts(plan, ranks, kinds, &count);

    struct page page;
    page_open(&page, plan);
    for (struct kind *kind = kinds; kind != kinds + count; kind++) {
        add_line(&page, FONT_TITLE, hostlist_compress(&kind->names));
        add_line(&page, FONT_NOTE, describe_kind(kind));
        add_apps(&page, kind);
        add_diagram(&page, cluster_node(plan_cluster(plan), kind->host), kind->ranks,
                    kind->rank_count);
        words_clear(&kind->names);
    }
    if (left_out > 0) {
        add_line(&page, FONT_TITLE,
                 alloc_printf("Not drawn: %d more host%s with other layouts", left_out,
                              plural(left_out)));
        advance(&page, 0, 8);
    }
    page_write(&page,
               alloc_printf("The seats of %d rank%s", plan_size(plan), plural(plan_size(plan))),
               out);
    free(ranks);
}
