/* Finds the MPI library's symbols and files, wherever the program has loaded it. */
#ifndef SHIM_SYMBOLS_H
#define SHIM_SYMBOLS_H

/* The next after the shim's own; NULL for none. */
void *symbol_find(const char *name);
/* The same, but aborts the program rather than return NULL. */
void *symbol_require(const char *name);
/* The same for a call that a library makes while it is being loaded, from the address `caller`. */
void *symbol_require_for(const char *name, const void *caller);

/* Where the first loaded library lies whose name starts so, for the caller to free; or NULL. */
char *library_folder(const char *name);

#endif
