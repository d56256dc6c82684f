#include "pmix-server/pmix/info_list.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/installation.h"

struct info_list info_list_start(void)
{
    return (struct info_list){alloc_checked(PMIx_Info_list_start()), PMIX_SUCCESS};
}

pmix_status_t info_list_finish(struct info_list *list, pmix_data_array_t *array)
{
    *array = (pmix_data_array_t){0};
    if (list->status == PMIX_SUCCESS)
        list->status = PMIx_Info_list_convert(list->list, array);
    if (list->status == PMIX_ERR_EMPTY)
        list->status = PMIX_SUCCESS;
    PMIx_Info_list_release(list->list);
    return list->status;
}

void info_add(struct info_list *list, const char *key, const void *value, pmix_data_type_t type)
{
    if (list->status == PMIX_SUCCESS)
        list->status = PMIx_Info_list_add(list->list, key, value, type);
}

void info_add_string(struct info_list *list, const char *key, const char *value)
{
    info_add(list, key, value, PMIX_STRING);
}

void info_add_flag(struct info_list *list, const char *key, bool value)
{
    info_add(list, key, &value, PMIX_BOOL);
}

void info_add_u16(struct info_list *list, const char *key, uint16_t value)
{
    info_add(list, key, &value, PMIX_UINT16);
}

void info_add_u32(struct info_list *list, const char *key, uint32_t value)
{
    info_add(list, key, &value, PMIX_UINT32);
}

void info_add_rank(struct info_list *list, const char *key, pmix_rank_t value)
{
    info_add(list, key, &value, PMIX_PROC_RANK);
}

void info_take_string(struct info_list *list, const char *key, char *value)
{
    info_add_string(list, key, value);
    free(value);
}

void info_add_bundled_prefix(struct info_list *list)
{
    char *prefix = installation_find("lib/rankseat/pmix");
    if (prefix)
        info_take_string(list, PMIX_PREFIX, prefix);
}

void info_take_list(struct info_list *list, const char *key, struct info_list *value)
{
    pmix_data_array_t array;
    if (info_list_finish(value, &array) == PMIX_SUCCESS)
        info_add(list, key, &array, PMIX_DATA_ARRAY);
    else if (list->status == PMIX_SUCCESS)
        list->status = value->status;
    PMIx_Data_array_destruct(&array);
}

void info_add_copy(struct info_list *list, const pmix_info_t *item)
{
    if (list->status == PMIX_SUCCESS)
        list->status = PMIx_Info_list_xfer(list->list, item);
}

const pmix_info_t *info_find(const pmix_info_t items[], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (PMIX_CHECK_KEY(&items[i], key))
            return &items[i];
    return NULL;
}

int info_number(const pmix_info_t *item)
{
    int number = 0;
    pmix_status_t status = PMIX_ERR_NOT_FOUND;
    if (item)
        PMIX_VALUE_GET_NUMBER(status, &item->value, number, int);
    return status == PMIX_SUCCESS ? number : 0;
}

pmix_proc_t process_name(const char *job, int rank)
{
    pmix_proc_t process = {.rank = rank};
    snprintf(process.nspace, sizeof process.nspace, "%s", job);
    return process;
}
