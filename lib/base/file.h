/* Files that the user names, and our own. Paths inside a tree go through tree/ instead. */
#pragma once

#include <glib.h>

/* Closes *@fd if it is open, and sets it to -1. errno is kept. */
void vc_close (int *fd);
#define VC_AUTO_FD __attribute__ ((cleanup (vc_close)))

/* Like read(2) and write(2), but they try again after a signal. On failure, errno has the cause. */
gssize vc_read_some (int fd, void *buffer, gsize size);
gboolean vc_write_all (int fd, const void *data, gsize size);
/* The same for a socket. If the other end has closed it, this fails and raises no SIGPIPE. */
gboolean vc_send_all (int socket, const void *data, gsize size);

/* Limits on a file that is read into memory, such as one that a step changes. The second is for
 * input whose size is not known beforehand. */
#define VC_MAX_READ_BYTES (G_GUINT64_CONSTANT (2) << 30)
#define VC_MAX_STREAM_BYTES (256 << 20)

/* Fails with VC_ERROR_REFUSED if @size is above VC_MAX_READ_BYTES. */
gboolean vc_check_read_size (const char *path, guint64 size, GError **error);

/* Reads to the end, within those limits. A NUL follows the data. @name is for the message. */
GBytes *vc_read_fd (int fd, const char *name, GError **error);

/* The same by path. A file that is not there, or is a folder, gives VC_ERROR_INVALID. */
GBytes *vc_read_file (const char *path, GError **error);

/* Writes under a temporary name and renames, making folders as needed. An existing file keeps its
 * permissions. If @path is a symlink, the file that it points to is written. */
gboolean vc_write_file (const char *path, const void *data, gsize size, GError **error);

gboolean vc_make_folders (const char *path, GError **error);

/* Removes a file or a whole folder, never following symlinks. What is not there is no failure. */
gboolean vc_remove_all (const char *path, GError **error);

/* The same for all that is in the folder @fd. Leaves the cause of a failure in errno. */
gboolean vc_empty_folder (int fd);

/* The absolute form of @path, with symlinks resolved as far as it exists. */
char *vc_real_path (const char *path);
