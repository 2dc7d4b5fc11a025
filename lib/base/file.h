/* Files that the user names, and our own. Paths inside a tree go through tree/ instead. */
#pragma once

#include <glib.h>

/* Closes *@fd if it is open, and sets it to -1. errno is kept. */
void vc_close (int *fd);
#define VC_AUTO_FD __attribute__ ((cleanup (vc_close)))

/* read(2) and write(2) past interruptions. Both leave the cause of a failure in errno. */
gssize vc_read_some (int fd, void *buffer, gsize size);
gboolean vc_write_all (int fd, const void *data, gsize size);
/* The same for a socket. If the other end has gone, that is a failure and no signal. */
gboolean vc_send_all (int socket, const void *data, gsize size);

/* For what is read into memory, as the files that steps touch are. The second is for input whose
 * size is not known beforehand. */
#define VC_MAX_READ_BYTES (G_GUINT64_CONSTANT (2) << 30)
#define VC_MAX_STREAM_BYTES (256 << 20)

/* Fails with VC_ERROR_REFUSED if @size is past the first. */
gboolean vc_check_read_size (const char *path, guint64 size, GError **error);

/* Reads to the end, within those limits. A NUL follows the data. @name is for the message. */
GBytes *vc_read_fd (int fd, const char *name, GError **error);

/* The same by path. A file that is not there, or is a folder, gives VC_ERROR_INVALID. */
GBytes *vc_read_file (const char *path, GError **error);

/* Writes under a temporary name and renames, making folders as needed. A file that is there keeps
 * its permissions, and a symlink is written through. */
gboolean vc_write_file (const char *path, const void *data, gsize size, GError **error);

gboolean vc_make_folders (const char *path, GError **error);

/* Removes a file or a whole folder, never following symlinks. What is not there is no failure. */
gboolean vc_remove_all (const char *path, GError **error);

/* The same for all that is in the folder @fd. Leaves the cause of a failure in errno. */
gboolean vc_empty_folder (int fd);

/* The absolute form of @path, with symlinks resolved as far as it exists. */
char *vc_real_path (const char *path);
