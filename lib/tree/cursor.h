/* Reaches folders below a root one part at a time, so that no symlink is ever followed and no path
 * is too long. It keeps the way to the last folder open. One thread uses a cursor. */
#pragma once

#include "tree/manifest.h"

typedef struct
{
  int root;        /* borrowed */
  GString *folder; /* the last one, with a slash after each part */
  GArray *fds;     /* one for each part */
} VcCursor;

#define VC_CURSOR(root) ((VcCursor){ (root), NULL, NULL })

void vc_cursor_clear (VcCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcCursor, vc_cursor_clear)

/* A descriptor of @folder that lasts until the next call, or -1 with errno set. */
int vc_cursor_enter (VcCursor *cursor, const char *folder);

/* The same for the folder that holds @path. With @create, missing folders are made. */
int vc_cursor_parent (VcCursor *cursor, const char *path, gboolean create);

/* Removes the folders above @path that are empty. */
void vc_cursor_prune (VcCursor *cursor, const char *path);

/* Does errno only say that nothing is at a path, or that a file or symlink is in the way? */
gboolean vc_errno_is_absent (void);

/* Opens the folder at a path of the user's, or gives -1. */
int vc_open_root (const char *path, GError **error);

typedef struct
{
  mode_t type; /* S_IFREG, S_IFDIR, S_IFLNK or another */
  char name[];
} VcChild;

/* The VcChildren of the folder @fd, or NULL with errno set. */
GPtrArray *vc_read_children (int fd);

/* VC_MODE_OTHER for what is neither a file nor a symlink. */
VcMode vc_mode_of (const struct stat *status);

/* For the symlink or file at @path, which @parent holds: its target, or a descriptor or -1. */
GBytes *vc_read_link (int parent, const char *path, GError **error);
int vc_open_file (int parent, const char *path, GError **error);
