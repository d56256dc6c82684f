/* Sets variables of the calling process, for the ranks that will inherit them. */
#ifndef PMIX_SERVER_EXPORT_H
#define PMIX_SERVER_EXPORT_H

/* NULL removes the variable. */
void export_text(const char *name, const char *value);
/* Takes over value. */
void export_owned(const char *name, char *value);
void export_number(const char *name, long long value);
/* Leaves a value that the user has set. */
void export_default(const char *name, const char *value);

/* Marks a variable as describing this launch's seat, so that a launch inside the rank does not take
 * it for the user's wish. That launch calls export_forget_outer_seat. */
void export_mark_as_seat(const char *name);
void export_forget_outer_seat(void);

#endif
