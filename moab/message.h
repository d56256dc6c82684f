/* A message is a kind, and then KEY=VALUE words in which a key may repeat. It travels to a node,
 * or into the store, as one line that holds any bytes and that no shell ever reads. */
#ifndef MOAB_MESSAGE_H
#define MOAB_MESSAGE_H

#include <event2/buffer.h>

#include "base/words.h"

struct words message_create(const char *kind);
bool message_is(const struct words *message, const char *kind);

/* Adds nothing for a value of NULL. */
void message_add(struct words *message, const char *key, const char *value);
void message_printf(struct words *message, const char *key, const char *format, ...) PRINTF_LIKE(3);

/* The key's first value, or NULL. */
const char *message_text(const struct words *message, const char *key);
long long message_number(const struct words *message, const char *key, long long otherwise);

/* The key's next value from the word *index on. */
const char *message_next(const struct words *message, const char *key, int *index);

/* For the caller to free. */
char *message_encode(const struct words *message);
struct words message_decode(const char *line);

/* On a stream a message is marked, since a remote shell may print lines of its own. The last such
 * line replaces *remark. */
void message_put(struct evbuffer *stream, const struct words *message);
bool message_take(struct evbuffer *stream, struct words *message, char **remark);

#endif
