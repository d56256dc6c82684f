/* Finding the files that the ranks run. */
#ifndef RANK_PROGRAMS_H
#define RANK_PROGRAMS_H

#include "launcher/rank/options.h"
#include "placement/model/plan.h"
#include "placement/model/request.h"

#define DEFAULT_SEARCH_PATH "/usr/local/bin:/usr/bin:/bin"

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

/* Adds each app's path, as its ranks will find it: on their PATH or else in their folder, to which
 * it may be relative. Returns 0, or the exit status that goes with the error. */
int programs_find_all(const struct plan *plan, const struct rank_options *options,
                      struct words *paths, struct error *error);
/* The same for one app. first_path, unless NULL, is searched before its PATH. */
int programs_find_app(const char *name, const struct app_setting *setting,
                      const struct rank_options *options, const char *first_path, char **path,
                      struct error *error);
/* Returns 0 or an errno. folder and search_path may be NULL; *path is for the caller to free. */
int programs_search(const char *folder, const char *name, const char *search_path, char **path);
/* The same from the working folder. Returns 0, or the exit status that goes with the error. */
int programs_find_one(const char *name, const char *search_path, char **path, struct error *error);
/* Fails unless every rank has a command. */
int programs_check_named(const struct plan *plan, struct error *error);

/* A part of rankseat, in the build tree or an installation, moved or not. For the caller to free.
 */
char *programs_find_own(const char *name, struct error *error);
char *programs_find_shim(struct error *error);
/* Whether an entry of LD_PRELOAD is a shim, of this installation or another. */
bool programs_is_shim(const char *path);

/* Moves a descriptor above those that scripts choose for themselves, to last through exec. */
int descriptor_keep(int fd);

#endif
