/* An overlay holds changes to a tree in memory. It is a tree itself, so overlays stack: try a step
 * on a new overlay, then fold it into the one below or drop it. One thread writes at a time. */
#pragma once

#include "tree/tree.h"

typedef struct VcOverlay VcOverlay;

/* One path that differs from the base. @before or @after is NULL where there is no file. */
typedef struct
{
  char *path;
  VcFile *before;
  VcFile *after;
} VcChange;

VcChange *vc_change_new (const char *path, VcFile *before, VcFile *after);
void vc_change_free (VcChange *change);

VcOverlay *vc_overlay_new (VcTree *base);
void vc_overlay_unref (VcOverlay *overlay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcOverlay, vc_overlay_unref)

/* The base with the changes. Borrowed. */
VcTree *vc_overlay_tree (VcOverlay *overlay);

/* Puts @file at @path, or deletes what is there if @file is NULL. Fails with VC_ERROR_REFUSED if
 * the path is not clean, names `.git` or the stamp, or leads through a symlink; with
 * VC_ERROR_CONFLICT if it leads through a file or is a folder (so delete first, then create). */
gboolean vc_overlay_set (VcOverlay *overlay, const char *path, VcFile *file, GError **error);

/* The same for new content, which it takes over. A file that is there keeps its mode. */
gboolean vc_overlay_write (VcOverlay *overlay, const char *path, GBytes *data, GError **error);

/* Puts all files of @files into @folder. */
gboolean vc_overlay_copy (VcOverlay *overlay, const char *folder, VcTree *files, GError **error);

/* The VcChanges, in byte order of their paths. What was changed back is left out. */
GPtrArray *vc_overlay_changes (VcOverlay *overlay);

/* Makes the changes of @upper, whose base is @lower, in @lower too. */
void vc_overlay_fold (VcOverlay *upper, VcOverlay *lower);

/* The same for @changes, which came from an overlay on @overlay as it is now. */
void vc_overlay_take (VcOverlay *overlay, const GPtrArray *changes);
