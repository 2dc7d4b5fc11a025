/* The tree that a source's pin stands for, before any step. */
#pragma once

#include "pin/context.h"
#include "recipe/recipe.h"
#include "tree/tree.h"

/* The download of an archive or file source; NULL for a git source, and under --source. */
VcDownload *vc_origin_download (const VcContext *context, const VcSource *source);

/* Honours --source, `strip_prefix`, `include` and `exclude`. Fetches when it is first used. */
VcTree *vc_origin_open (const VcContext *context, const VcSource *source);

/* The same for any archive that @download names. It takes over @download. */
VcTree *vc_origin_open_archive (const VcContext *context, VcDownload *download,
                                const char *strip_prefix);

/* A folder or an archive at @path, standing in for @source's pin, with its filters. */
VcTree *vc_origin_open_path (const VcContext *context, const VcSource *source, const char *path,
                             GError **error);

/* Fetches the commit of a git source, with its submodules. */
gboolean vc_origin_fetch_commit (const VcContext *context, const VcSource *source,
                                 VcFetchFlags flags, GError **error);

/* What is probably the content of @path, if that can be had much faster than by reading the origin;
 * else NULL. It is not verified. */
GBytes *vc_origin_peek (const VcContext *context, const VcSource *source, const char *path,
                        guint64 size);
