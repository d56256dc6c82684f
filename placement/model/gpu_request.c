#include "placement/model/gpu_request.h"

#include <stdlib.h>

void gpu_request_clear(struct gpu_request *request)
{
    for (int i = 0; i < request->choice_count; i++) {
        for (int term = 0; term < request->choices[i].count; term++)
            free(request->choices[i].terms[term].selection);
        free(request->choices[i].terms);
    }
    free(request->choices);
    for (int i = 0; i < request->setting_count; i++) {
        free(request->settings[i].value);
        free(request->settings[i].origin);
    }
    free(request->settings);
    id_map_clear(&request->bind_map);
    id_map_clear(&request->bind_tiles);
    *request = (struct gpu_request){0};
}
