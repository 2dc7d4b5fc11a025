/* Rewrites several of the user's files, such as a recipe and its patches, all or not at all. Each
 * batch is tied to one file, its anchor. If a run is killed, the next one that opens the anchor
 * finishes the batch or discards it. */
#pragma once

#include "base/progress.h"

typedef struct VcBatch VcBatch;

/* Starts a batch, and locks it: other batches on @anchor wait until this one is freed. @anchor is
 * usually the recipe, and need not exist yet. */
VcBatch *vc_batch_begin (const char *anchor, VcProgress *progress, GError **error);
void vc_batch_free (VcBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBatch, vc_batch_free)

/* Notes that @path is to hold @data, or to be deleted if that is NULL. If a path is given twice,
 * the last call counts. An existing file keeps its permissions, and a symlink is followed. If
 * someone edits the file from now on, the batch leaves it alone and fails. */
void vc_batch_put (VcBatch *batch, const char *path, GBytes *data);

/* Sets the error for a file that has changed since the job read it, and gives FALSE. */
gboolean vc_batch_refuse_edited (const char *path, GError **error);

/* A guard is called with the paths that a commit is about to change, in byte order. Returning FALSE
 * stops the commit. */
typedef gboolean (*VcBatchGuard) (const GPtrArray *paths, gpointer data, GError **error);
void vc_batch_set_guard (VcBatch *batch, VcBatchGuard guard, gpointer data);

/* Writes all the files. If that fails, for example on a full disk, no file has changed. */
gboolean vc_batch_commit (VcBatch *batch, GError **error);

/* Finishes or discards a batch on @anchor that was cut short. It is very cheap if there is none. */
gboolean vc_batch_recover (const char *anchor, GError **error);
