/* How people have resolved clashes before. Each is a file in the project's folder
 * `.vendorctl-resolutions`, named for the three texts of the clash, and comes back as a proposal.
 * Where the clashes alone cannot tell what a person did, the whole patch is kept for that step. */
#pragma once

#include "package/build-files.h"
#include "package/series.h"
#include "store/batch.h"

typedef struct VcResolutions VcResolutions;

/* Those that @operand can use; a checkout keeps them in its home. Nothing is read until there is a
 * conflict. */
VcResolutions *vc_resolutions_new (const VcOperand *operand);
void vc_resolutions_free (VcResolutions *resolutions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcResolutions, vc_resolutions_free)

/* Settles the clashes of @outcome that were resolved before, each with a doubt. If none is left, it
 * is a proposal. @resolutions may be NULL. */
gboolean vc_resolutions_recall (VcResolutions *resolutions, const VcSeries *series,
                                const VcStep *step, VcOutcome *outcome, GError **error);

/* Notes what a person has made of the clashes of @merge, now that @step is to make @changes. */
void vc_resolutions_note (VcResolutions *resolutions, const VcSeries *series, const VcStep *step,
                          const VcMerge *merge, const GPtrArray *changes);

/* Hands what was noted to @batch. */
void vc_resolutions_save (const VcResolutions *resolutions, VcBatch *batch, VcProgress *progress);

/* The file that @merged gives with @text as its content. It takes over @text. */
VcFile *vc_merged_file_with (const VcMergedFile *merged, GBytes *text);
