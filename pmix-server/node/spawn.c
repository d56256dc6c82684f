#include "pmix-server/node/spawn.h"

#include <stdlib.h>
#include <sys/eventfd.h>

void spawn_request_destroy(struct spawn_request *request)
{
    if (!request)
        return;
    for (int i = 0; i < request->app_count; i++) {
        words_clear(&request->apps[i].argv);
        words_clear(&request->apps[i].variables);
        words_clear(&request->apps[i].info);
    }
    words_clear(&request->preput);
    free(request->apps);
    free(request->nspace);
    free(request);
}

void spawn_request_finish(struct spawn_request *request, const char *nspace)
{
    if (request && request->answer)
        request->answer(request->client, nspace);
    spawn_request_destroy(request);
}

void spawn_queue_init(struct spawn_queue *queue, int wakeup_fd)
{
    pthread_mutex_init(&queue->lock, NULL);
    STAILQ_INIT(&queue->requests);
    queue->wakeup_fd = wakeup_fd;
}

void spawn_queue_add(struct spawn_queue *queue, struct spawn_request *request)
{
    pthread_mutex_lock(&queue->lock);
    STAILQ_INSERT_TAIL(&queue->requests, request, link);
    pthread_mutex_unlock(&queue->lock);
    eventfd_write(queue->wakeup_fd, 1);
}

struct spawn_request *spawn_queue_take(struct spawn_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct spawn_request *request = STAILQ_FIRST(&queue->requests);
    if (request)
        STAILQ_REMOVE_HEAD(&queue->requests, link);
    pthread_mutex_unlock(&queue->lock);
    return request;
}
