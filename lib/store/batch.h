/* Rewrites several of the user's files, such as a recipe and its patches, all or not at all. After
 * a kill, whoever next opens the anchor file finishes the change or clears it away. */
#pragma once

#include "base/progress.h"

typedef struct VcBatch VcBatch;

/* Other batches on @anchor (the recipe, which need not exist yet) wait until this one is freed. */
VcBatch *vc_batch_begin (const char *anchor, VcProgress *progress, GError **error);
void vc_batch_free (VcBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBatch, vc_batch_free)

/* Notes that @path is to hold @data, or to go if that is NULL. The last word on a path counts. A
 * file that is there keeps its permissions, and a symlink is written through. If the file is edited
 * from now on, the batch leaves it alone and fails. */
void vc_batch_put (VcBatch *batch, const char *path, GBytes *data);

/* Sets the error for a file that has changed since the job read it, and gives FALSE. */
gboolean vc_batch_refuse_edited (const char *path, GError **error);

/* Is given the paths that a commit is about to change, in byte order. FALSE stops it. */
typedef gboolean (*VcBatchGuard) (const GPtrArray *paths, gpointer data, GError **error);
void vc_batch_set_guard (VcBatch *batch, VcBatchGuard guard, gpointer data);

/* A failure, such as a full disk, changes nothing. */
gboolean vc_batch_commit (VcBatch *batch, GError **error);

/* Settles a batch on @anchor that was cut short. Costs next to nothing if there is none. */
gboolean vc_batch_recover (const char *anchor, GError **error);
