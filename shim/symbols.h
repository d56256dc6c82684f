/* Finds the MPI library's symbols, wherever the program has loaded it. */
#ifndef SHIM_SYMBOLS_H
#define SHIM_SYMBOLS_H

/* The next after the shim's own; NULL for none. */
void *symbol_find(const char *name);
/* The same, but aborts the program rather than return NULL. */
void *symbol_require(const char *name);

#endif
