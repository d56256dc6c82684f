/* PMIx's lists of keys and values, with a type for each key and one status at the end. */
#ifndef PMIX_SERVER_INFO_LIST_H
#define PMIX_SERVER_INFO_LIST_H

#include <pmix.h>

struct info_list {
    void *list;
    pmix_status_t status; /* of the first failure */
};

struct info_list info_list_start(void);
/* Releases the list. The array is for the caller to destruct, also after a failure. */
pmix_status_t info_list_finish(struct info_list *list, pmix_data_array_t *array);

void info_add(struct info_list *list, const char *key, const void *value, pmix_data_type_t type);
void info_add_string(struct info_list *list, const char *key, const char *value);
void info_add_flag(struct info_list *list, const char *key, bool value);
void info_add_u16(struct info_list *list, const char *key, uint16_t value);
void info_add_u32(struct info_list *list, const char *key, uint32_t value);
void info_add_rank(struct info_list *list, const char *key, pmix_rank_t value);
void info_add_copy(struct info_list *list, const pmix_info_t *item);
/* Tells a libpmix that came with this installation where its plugins and data are. A variable would
 * do so too, but would reach the ranks and mislead their own libpmix. */
void info_add_bundled_prefix(struct info_list *list);
/* Each takes over the value. */
void info_take_string(struct info_list *list, const char *key, char *value);
void info_take_list(struct info_list *list, const char *key, struct info_list *value);

/* NULL when no item has the key. */
const pmix_info_t *info_find(const pmix_info_t items[], size_t count, const char *key);
/* 0 for NULL, and for a value that is no number. */
int info_number(const pmix_info_t *item);

pmix_proc_t process_name(const char *job, int rank);

#endif
