/* What rankseat's processes on the nodes tell the launcher: marked lines on the engine's stderr.
 * Each is short enough that an engine passes it on whole, and is plain ASCII whatever it carries.
 */
#ifndef ENGINE_FRAMES_H
#define ENGINE_FRAMES_H

#include <event2/buffer.h>
#include <stdbool.h>

enum frame_kind {
    FRAME_STARTED = 'S', /* the engine's name for the step, if it has one */
    FRAME_STDOUT = '1',  /* an empty one ends the stream */
    FRAME_STDERR = '2',
    FRAME_OBSERVATION = 'O',
    FRAME_ENDED = 'E',         /* waitpid's status */
    FRAME_CLEARED = 'C',       /* nothing is left of the rank; "held" if the agent stays */
    FRAME_REFUSED = 'R',       /* why the rank is not started */
    FRAME_MISMATCH = 'M',      /* the same, for a node that is not as it was planned */
    FRAME_ENGINE_ENDING = 'D', /* the engine is ending the job of its own accord */
    FRAME_ALIVE = 'P',         /* the answer to SIGNAL_PING */
    FRAME_NODE = 'N',          /* see description.h */
    FRAME_ENGINE_TEXT = 0,     /* a line of the engine's own */
};

/* Writes to stderr. False when nobody reads it. */
bool frame_send(int rank, enum frame_kind kind, const void *bytes, size_t size);
bool frame_send_text(int rank, enum frame_kind kind, const char *text);

/* Output comes in pieces, and everything else whole. The bytes are followed by a NUL. */
typedef void frame_handler(void *context, int rank, enum frame_kind kind, const char *bytes,
                           size_t size);

struct frame_reader;

struct frame_reader *frame_reader_create(int ranks, frame_handler *handler, void *context);
void frame_reader_destroy(struct frame_reader *reader);
/* Reads once. False at the end of the file. */
bool frame_reader_read(struct frame_reader *reader, int fd);

#endif
