/* An applied tree as its owner has left it, beside what the recipe gives. */
#pragma once

#include "package/series.h"

typedef struct VcWork VcWork;

/* The recipe's sources as they were applied under @output: loaded again with the options in their
 * stamps, where --set does not say otherwise. With @in_place, @output is the one source's tree. The
 * VcSources are added to @sources, and borrow from @recipe and from the recipes that it gives. */
GPtrArray *vc_work_sources (const VcContext *context, const VcRecipe *recipe, const char *output,
                            gboolean in_place, GPtrArray *sources, GError **error);

/* Looks at @source's folder under @output, with or without a stamp. With @lock, other runs on that
 * folder wait until it is freed. */
VcWork *vc_work_open (const VcContext *context, const VcSource *source, const char *output,
                      gboolean lock, GError **error);
void vc_work_free (VcWork *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcWork, vc_work_free)

/* The source's origin, read from the folder and the cache where they can vouch for a file, which
 * is much faster than the archive. Borrowed. */
VcTree *vc_work_origin (VcWork *work, GError **error);

/* Sets up @series to run the source's steps on that origin. */
gboolean vc_work_series (VcWork *work, VcSeries *series, GError **error);

/* VcChanges from what the recipe gives to what is in the folder, less added files that are
 * ignored. Fails if the folder was made from other inputs and has edits that cannot be told from
 * that difference. */
GPtrArray *vc_work_edits (VcWork *work, GError **error);

/* Stamps the folder as made from @source, which is the same pin with other steps, and writes no
 * other file. What still differs from its result stays an edit. A folder that has yet to get other
 * changes of the recipe keeps its stamp, with a notice. */
gboolean vc_work_restamp (VcWork *work, const VcSource *source, GError **error);
