/* Draws one node: sockets around NUMA nodes around cores, GPUs and network cards. */
#include "placement/output/diagram.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"

enum {
    GAP = 2,     /* between cores */
    PADDING = 8, /* within and between larger parts */
    HEADING = 22,
    BAND = 17, /* over the cores, for their ranks */
    CPU_HEIGHT = 14,
    L3_HEIGHT = 12,
    NARROWEST_CORE = 24,
    WIDEST_CORE = 58,
    NARROWEST_DOMAIN = 132,
    NARROWEST_DEVICE = 132,
    DEVICE_HEIGHT = BAND + 6,
    MOST_STRIPES = 4,
};

/* Equal cells, in rows that are as even as the width allows. */
struct grid {
    int columns, cell_width, cell_height, x_gap, y_gap;
    int width, height;
};

static struct grid grid_for(int count, int cell_width, int cell_height, int x_gap, int y_gap,
                            int room)
{
    if (count == 0)
        return (struct grid){.columns = 1};
    int rows = howmany(count, MAX((room + x_gap) / (cell_width + x_gap), 1));
    int columns = howmany(count, rows);
    return (struct grid){columns,
                         cell_width,
                         cell_height,
                         x_gap,
                         y_gap,
                         columns * (cell_width + x_gap) - x_gap,
                         rows * (cell_height + y_gap) - y_gap};
}

static struct box grid_cell(const struct grid *grid, int x, int y, int index)
{
    return (struct box){x + index % grid->columns * (grid->cell_width + grid->x_gap),
                        y + index / grid->columns * (grid->cell_height + grid->y_gap),
                        grid->cell_width, grid->cell_height};
}

/* Parts of one kind have one size, that of the largest. */
struct drawing {
    struct canvas *canvas;
    FILE *out;
    const struct diagram *diagram;
    struct grid cores, domains, sockets;
};

static void mark(const struct drawing *drawing, enum mark mark)
{
    drawing->canvas->marks |= 1u << mark;
}

/* One stripe for each rank, or plain grey for more than MOST_STRIPES. */
static void paint(const struct drawing *drawing, struct box box, int radius,
                  const struct owners *owners, const char *variant)
{
    char style[32];
    int stripes = owners->count > MOST_STRIPES ? 1 : owners->count;
    for (int i = 0; i < stripes; i++) {
        int colour = plan_seat(drawing->canvas->plan, owners->lowest[i])->local_rank % SVG_COLOURS;
        int from = box.width * i / stripes, to = box.width * (i + 1) / stripes;
        if (owners->count > MOST_STRIPES)
            snprintf(style, sizeof style, "crowd%s", variant);
        else
            snprintf(style, sizeof style, "c%d%s", colour, variant);
        svg_bar(drawing->out, (struct box){box.x + from, box.y, to - from, box.height},
                i == 0 ? radius : 0, i + 1 == stripes ? radius : 0, style);
    }
}

static bool fits(const char *text, int width)
{
    return *text && svg_text_width(FONT_LABEL, text) <= width;
}

static void draw_band(const struct drawing *drawing, struct box box, const struct owners *owners)
{
    struct owners_text phrase = owners_phrase(owners), numbers = owners_numbers(owners);
    svg_open_tip(drawing->out, "%s", phrase.text);
    paint(drawing, box, 3, owners, "");
    bool has_room = box.width > WIDEST_CORE && fits(phrase.text, box.width - PADDING);
    if (has_room || fits(numbers.text, box.width))
        svg_text(drawing->out, box, FONT_LABEL, "%s", has_room ? phrase.text : numbers.text);
    else
        svg_text(drawing->out, box, FONT_LABEL, box.width > WIDEST_CORE ? "%d ranks" : "×%d",
                 owners->count);
    svg_close_tip(drawing->out);
}

static int corner_radius(bool efficiency)
{
    return efficiency ? CPU_HEIGHT / 2 : 2;
}

static void draw_cpu(const struct drawing *drawing, struct box box, const struct diagram_core *core,
                     const struct diagram_cpu *cpu)
{
    const struct node *node = drawing->diagram->node;
    int radius = corner_radius(core->efficiency);
    if (!hwloc_bitmap_isset(node->cpus, cpu->id)) {
        bool reserved = hwloc_bitmap_isset(node->reserved, cpu->id);
        svg_open_tip(drawing->out, "CPU %d %s", cpu->id, node_cpu_absence(node, cpu->id));
        svg_rect(drawing->out, box, radius, reserved ? "reserved" : "absent");
        mark(drawing, reserved ? MARK_RESERVED : MARK_ABSENT);
    } else if (cpu->owners.count > 0) {
        svg_open_tip(drawing->out, "CPU %d: %s", cpu->id, owners_phrase(&cpu->owners).text);
        paint(drawing, box, radius, &cpu->owners, " tint");
        if (cpu->owners.count > 1) {
            svg_rect(drawing->out, box, radius, "shared");
            mark(drawing, MARK_SHARED);
        }
    } else if (cpu->set_owners.count > 0) {
        int first = cpu->set_owners.lowest[0];
        svg_open_tip(drawing->out, "CPU %d: spare for %s", cpu->id,
                     owners_phrase(&cpu->set_owners).text);
        paint(drawing, box, radius, &(struct owners){1, first, {first}}, " spare");
        mark(drawing, MARK_SPARE);
    } else {
        svg_open_tip(drawing->out, "CPU %d", cpu->id);
        svg_rect(drawing->out, box, radius, "idle");
        mark(drawing, MARK_IDLE);
    }
    svg_text(drawing->out, box, FONT_CPU, "%d", cpu->id);
    svg_close_tip(drawing->out);
    if (core->efficiency)
        mark(drawing, MARK_EFFICIENCY);
}

static void draw_cores(const struct drawing *drawing, const struct diagram_domain *domain, int x,
                       int y)
{
    const struct grid *grid = &drawing->cores;
    for (int i = 0, run = 0; i < domain->core_count; i++) {
        const struct diagram_core *core = &domain->cores[i];
        struct box cell = grid_cell(grid, x, y, i), band = grid_cell(grid, x, y, run);
        band.width = cell.x + cell.width - band.x;
        band.height = BAND;
        bool run_ends = i + 1 == domain->core_count || (i + 1) % grid->columns == 0 ||
                        core->owners.count == 0 || !owners_equal(&core->owners, &core[1].owners);
        if (run_ends && core->owners.count > 0)
            draw_band(drawing, band, &core->owners);
        else if (!drawing->canvas->plan && core->index >= 0)
            svg_text(drawing->out, band, FONT_CORE, "%d", core->index);
        run = run_ends ? i + 1 : run;

        for (int cpu = 0; cpu < core->cpu_count; cpu++)
            draw_cpu(drawing,
                     (struct box){cell.x, cell.y + BAND + GAP + cpu * (CPU_HEIGHT + 1), cell.width,
                                  CPU_HEIGHT},
                     core, &core->cpus[cpu]);
    }
}

/* A bar below each run of cores that share one. */
static void draw_l3s(const struct drawing *drawing, const struct diagram_domain *domain, int x,
                     int y)
{
    const struct grid *grid = &drawing->cores;
    for (int i = 0, run = 0; i < domain->core_count; i++) {
        int l3 = domain->cores[i].l3;
        if (i + 1 < domain->core_count && (i + 1) % grid->columns && domain->cores[i + 1].l3 == l3)
            continue;
        struct box first = grid_cell(grid, x, y, run), last = grid_cell(grid, x, y, i);
        struct box bar = {first.x, first.y + first.height - L3_HEIGHT,
                          last.x + last.width - first.x, L3_HEIGHT};
        run = i + 1;
        if (l3 < 0)
            continue;
        svg_open_tip(drawing->out, "L3 cache %d", l3);
        svg_rect(drawing->out, bar, 2, "cache");
        svg_text(drawing->out, bar, FONT_CACHE, bar.width > 2 * NARROWEST_CORE ? "L3 #%d" : "#%d",
                 l3);
        svg_close_tip(drawing->out);
    }
}

/* A box with a name, a detail if there is room, and its ranks. Ends the tip that the caller has
 * opened. */
static void draw_device(const struct drawing *drawing, struct box box, const char *style,
                        const char *name, const char *detail, const struct owners *owners)
{
    struct box label = {box.x + PADDING, box.y, box.width - 2 * PADDING, box.height};
    int room = MAX(label.width - svg_text_width(FONT_NAME, name), NARROWEST_CORE);
    int band_width =
        MIN(svg_text_width(FONT_LABEL, owners_phrase(owners).text) + 2 * PADDING, room);
    label.width -= owners->count ? band_width - PADDING / 2 : 0;

    char *whole = alloc_printf("%s · %s", name, detail);
    svg_rect(drawing->out, box, 5, style);
    svg_text(drawing->out, label, FONT_NAME, "%s",
             svg_text_width(FONT_NAME, whole) <= label.width ? whole : name);
    svg_close_tip(drawing->out);
    free(whole);
    if (owners->count > 0)
        draw_band(drawing,
                  (struct box){box.x + box.width - band_width - 3, box.y + 3, band_width, BAND},
                  owners);
}

static void draw_gpu(const struct drawing *drawing, struct box box, int index)
{
    const struct gpu *gpu = &drawing->diagram->node->machine->gpus.list[index];
    const struct diagram_device *device = &drawing->diagram->devices[index];
    const char *model = *gpu->model ? gpu->model : gpu_vendor_name(gpu->vendor);
    bool far = device->far_owners.count > 0;
    char name[32];
    snprintf(name, sizeof name, far ? "GPU %d far" : "GPU %d", index);
    svg_open_tip(drawing->out, "GPU %d: %s %s%s%s", index, model, gpu->bus_id,
                 far ? ", far from " : "", far ? owners_phrase(&device->far_owners).text : "");
    draw_device(drawing, box, far ? "gpu far" : "gpu", name, model, &device->owners);
    if (far)
        mark(drawing, MARK_FAR);
}

static void draw_card(const struct drawing *drawing, struct box box, int index)
{
    const struct machine *machine = drawing->diagram->node->machine;
    const struct network_card *card = &machine->network.cards[index - machine->gpus.count];
    const char *kind = card_kind_name(card->kind);
    svg_open_tip(drawing->out, "%s: %s %s", card->name, kind, card->bus_id);
    draw_device(drawing, box, "card", card->name, kind, &drawing->diagram->devices[index].owners);
}

static bool is_at(const struct diagram_device *device, struct diagram_device place)
{
    return device->domain == place.domain && device->socket == place.socket;
}

/* The grid of a part's devices, stretched over its width. The part grows by the grid's height. */
static struct grid device_grid(const struct diagram *diagram, struct diagram_device place,
                               int width)
{
    int count = 0;
    for (int i = 0; i < diagram->device_count; i++)
        count += is_at(&diagram->devices[i], place);
    struct grid grid = grid_for(count, NARROWEST_DEVICE, DEVICE_HEIGHT, PADDING, PADDING, width);
    grid.cell_width = (width + PADDING) / grid.columns - PADDING;
    grid.height += count ? PADDING : 0;
    return grid;
}

static void draw_devices(const struct drawing *drawing, struct diagram_device place,
                         struct box above)
{
    const struct diagram *diagram = drawing->diagram;
    struct grid grid = device_grid(diagram, place, above.width);
    for (int i = 0, drawn = 0; i < diagram->device_count; i++) {
        if (!is_at(&diagram->devices[i], place))
            continue;
        struct box box = grid_cell(&grid, above.x, above.y + above.height + PADDING, drawn++);
        if (i < diagram->node->machine->gpus.count)
            draw_gpu(drawing, box, i);
        else
            draw_card(drawing, box, i);
    }
}

/* Returns the room inside it, below its heading. */
static struct box draw_frame(const struct drawing *drawing, struct box box, const char *style,
                             int radius, char *heading)
{
    struct box inside = {box.x + PADDING, box.y + HEADING, box.width - 2 * PADDING};
    svg_rect(drawing->out, box, radius, style);
    svg_text(drawing->out, (struct box){inside.x, box.y, inside.width, HEADING}, FONT_HEADING, "%s",
             heading);
    fputc('\n', drawing->out);
    free(heading);
    return inside;
}

/* Names the domain's memory, and any HBM that is local to the same CPUs. */
static char *domain_heading(const struct node *node, const struct diagram_domain *domain)
{
    struct text heading;
    FILE *out = text_open(&heading);
    fprintf(out, "NUMA %u", domain->home->os_index);
    const struct memory_node *own = memory_node(&node->memory, (int)domain->home->os_index);
    if (own && own->mib)
        fprintf(out, own->mib < 1024 ? " · %lld MiB" : " · %lld GiB",
                own->mib < 1024 ? own->mib : (own->mib + 512) / 1024);
    for (int i = 0; i < node->memory.count; i++)
        if (node->memory.nodes[i].kind == MEMORY_HIGH_BANDWIDTH &&
            hwloc_bitmap_isequal(node->memory.nodes[i].object->cpuset, domain->home->cpuset))
            fprintf(out, " + HBM %d", node->memory.nodes[i].id);
    return text_close(&heading);
}

static void draw_socket(const struct drawing *drawing, struct box box, int index)
{
    const struct diagram_socket *socket = &drawing->diagram->sockets[index];
    struct box inside = draw_frame(drawing, box, "socket", 8, alloc_printf("Socket %d", index));
    for (int i = 0; i < socket->domain_count; i++) {
        const struct diagram_domain *domain = &socket->domains[i];
        struct box cores = draw_frame(drawing, grid_cell(&drawing->domains, inside.x, inside.y, i),
                                      "numa", 6, domain_heading(drawing->diagram->node, domain));
        draw_cores(drawing, domain, cores.x, cores.y);
        draw_l3s(drawing, domain, cores.x, cores.y);
        cores.height = drawing->cores.height;
        draw_devices(drawing, (struct diagram_device){.domain = domain}, cores);
    }
    inside.height = drawing->domains.height;
    draw_devices(drawing, (struct diagram_device){.socket = socket}, inside);
}

/* Wide enough for a core's CPU numbers and, up to WIDEST_CORE, for its ranks' numbers. */
static int core_width(const struct diagram *diagram)
{
    int width = NARROWEST_CORE;
    for (int i = 0; i < diagram->core_count; i++) {
        const struct diagram_core *core = &diagram->cores[i];
        struct owners_text numbers = owners_numbers(&core->owners);
        if (!fits(numbers.text, WIDEST_CORE - 2 * GAP))
            sprintf(numbers.text, "×%d", core->owners.count);
        bool in_run = (i > 0 && owners_equal(&core->owners, &core[-1].owners)) ||
                      (i + 1 < diagram->core_count && owners_equal(&core->owners, &core[1].owners));
        if (core->owners.count == 1 || !in_run)
            width = MAX(width, svg_text_width(FONT_LABEL, numbers.text) + 2 * GAP);
    }
    for (int i = 0; i < diagram->cpu_count; i++)
        if (diagram->cpus[i].id > 999)
            return MAX(width, svg_text_width(FONT_CPU, "65535") + GAP);
    return width;
}

static void measure(struct drawing *drawing, int room)
{
    const struct diagram *diagram = drawing->diagram;
    int cpus = 0, cores = 0, domains = 0, device_height = 0;
    for (int i = 0; i < diagram->core_count; i++)
        cpus = MAX(cpus, diagram->cores[i].cpu_count);
    for (int i = 0; i < diagram->domain_count; i++)
        cores = MAX(cores, diagram->domains[i].core_count);
    for (int i = 0; i < diagram->socket_count; i++)
        domains = MAX(domains, diagram->sockets[i].domain_count);

    int l3_height = diagram->node->l3_count ? GAP + L3_HEIGHT : 0;
    drawing->cores =
        grid_for(cores, core_width(diagram), BAND + GAP + cpus * (CPU_HEIGHT + 1) - 1 + l3_height,
                 GAP, PADDING, room - 4 * PADDING);
    int width = MAX(drawing->cores.width, NARROWEST_DOMAIN);
    drawing->cores.cell_width = MIN((width + GAP) / drawing->cores.columns - GAP, WIDEST_CORE);
    for (int i = 0; i < diagram->domain_count; i++)
        device_height =
            MAX(device_height,
                device_grid(diagram, (struct diagram_device){.domain = &diagram->domains[i]}, width)
                    .height);
    drawing->domains = grid_for(domains, width + 2 * PADDING,
                                HEADING + drawing->cores.height + device_height + PADDING, PADDING,
                                PADDING, room - 2 * PADDING);

    width = drawing->domains.width;
    device_height = 0;
    for (int i = 0; i < diagram->socket_count; i++)
        device_height =
            MAX(device_height,
                device_grid(diagram, (struct diagram_device){.socket = &diagram->sockets[i]}, width)
                    .height);
    drawing->sockets = grid_for(diagram->socket_count, width + 2 * PADDING,
                                HEADING + drawing->domains.height + device_height + PADDING,
                                PADDING, PADDING, room);
}

struct box diagram_draw(struct canvas *canvas, const struct diagram *diagram, struct box room)
{
    struct drawing drawing = {canvas, canvas->out, diagram};
    measure(&drawing, room.width);
    for (int i = 0; i < diagram->socket_count; i++)
        draw_socket(&drawing, grid_cell(&drawing.sockets, room.x, room.y, i), i);

    struct box taken = {room.x, room.y, drawing.sockets.width, drawing.sockets.height};
    draw_devices(&drawing, (struct diagram_device){0}, taken);
    taken.height += device_grid(diagram, (struct diagram_device){0}, taken.width).height;
    return taken;
}

struct box diagram_draw_key(const struct canvas *canvas, struct box room)
{
    static const struct {
        const char *meaning, *style;
    } keys[] = {
        [MARK_IDLE] = {"no rank", "idle"},
        [MARK_SHARED] = {"shared by ranks", "shared"},
        [MARK_SPARE] = {"spare in a resource set", "c0 spare"},
        [MARK_RESERVED] = {"reserved for the system", "reserved"},
        [MARK_ABSENT] = {"not allowed", "absent"},
        [MARK_EFFICIENCY] = {"efficiency core", "idle"},
        [MARK_FAR] = {"GPU on another NUMA node than its rank", "gpu far"},
    };
    struct box at = {room.x, room.y, room.width, CPU_HEIGHT}, taken = at;
    taken.width = svg_text(canvas->out, at, FONT_HEADING,
                           canvas->plan ? "A column is a core with its CPUs."
                                        : "A column is a core: its number, then its CPUs.");
    at.x += taken.width + 2 * PADDING;
    for (int i = canvas->plan ? MARK_IDLE : MARK_SHARED; i < LENGTH(keys); i++) {
        if (!(canvas->marks & 1u << i))
            continue;
        int width = NARROWEST_CORE + PADDING / 2 + svg_text_width(FONT_HEADING, keys[i].meaning);
        if (at.x + width > room.x + room.width)
            at = (struct box){room.x, at.y + CPU_HEIGHT + PADDING, room.width, CPU_HEIGHT};
        svg_rect(canvas->out, (struct box){at.x, at.y, NARROWEST_CORE, at.height},
                 corner_radius(i == MARK_EFFICIENCY), keys[i].style);
        svg_text(canvas->out,
                 (struct box){at.x + NARROWEST_CORE + PADDING / 2, at.y, width, at.height},
                 FONT_HEADING, "%s", keys[i].meaning);
        taken.width = MAX(taken.width, at.x + width - room.x);
        at.x += width + 2 * PADDING;
    }
    fputc('\n', canvas->out);
    taken.height = at.y + at.height - room.y;
    return taken;
}
