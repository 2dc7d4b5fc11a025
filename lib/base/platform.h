/* The calls that only Linux has. A port to another system starts here. */
#pragma once

#include <glib.h>

/* The path of the running program, or NULL if it is not known. */
char *vc_program_path (void);

/* Swaps two files in one step. Each is a name in the folder whose descriptor comes before it.
 * Gives FALSE if that fails, as it does on some file systems. */
gboolean vc_swap_files (int folder, const char *name, int other_folder, const char *other_name);

/* Renames a file, but fails with EEXIST if the new name is taken. */
gboolean vc_rename_to_new (int folder, const char *name, int new_folder, const char *new_name);

/* Releases the memory of a file that is mapped read-only. Its pages are read again when needed. */
void vc_release_pages (const void *data, gsize size);

/* A name for this boot and process namespace. Two processes can compare their ids only if it is the
 * same for both. It ends with a space. NULL if it is not known. */
char *vc_machine_name (void);

/* When the process @pid started, which tells it from an earlier one with the same id. NULL if it
 * has ended. */
char *vc_process_start_time (gint64 pid);
