/* How people have resolved clashes before. A clash is one conflicting region of a merge. Each
 * resolution is a file in the project's folder `.vendorctl-resolutions`, named by a digest of the
 * clash's three texts. When the same clash comes up again, the resolution is proposed.
 *
 * If a person's edits cannot be divided among the clashes, the step's whole new patch is kept. */
#pragma once

#include "package/build-files.h"
#include "package/series.h"
#include "store/batch.h"

typedef struct VcResolutions VcResolutions;

/* The resolutions that @operand can use. A checkout keeps them in its home. Nothing is read until
 * there is a conflict. */
VcResolutions *vc_resolutions_new (const VcOperand *operand);
void vc_resolutions_free (VcResolutions *resolutions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcResolutions, vc_resolutions_free)

/* Settles each clash of @outcome that was resolved before, and adds a doubt for it. If no clash is
 * left, the verdict becomes `review`. @resolutions may be NULL. */
gboolean vc_resolutions_recall (VcResolutions *resolutions, const VcSeries *series,
                                const VcStep *step, VcOutcome *outcome, GError **error);

/* Notes how a person has resolved the clashes of @merge. @changes are what @step does now. */
void vc_resolutions_note (VcResolutions *resolutions, const VcSeries *series, const VcStep *step,
                          const VcMerge *merge, const GPtrArray *changes);

/* Hands what was noted to @batch. */
void vc_resolutions_save (const VcResolutions *resolutions, VcBatch *batch, VcProgress *progress);

/* The file that @merged gives with @text as its content. It takes over @text. */
VcFile *vc_merged_file_with (const VcMergedFile *merged, GBytes *text);
