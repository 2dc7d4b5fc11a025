/* What a person has said about the steps of a rebase, in this run and in those before it: resolved
 * files, proposals that were shown, and steps to skip or to keep. */
#pragma once

#include "base/json.h"
#include "jobs/rebase/rebase.h"
#include "package/series.h"
#include "store/batch.h"

typedef struct VcAnswers VcAnswers;

/* @request goes into the work folder if one has to be made. @earlier is the one that is there, or
 * NULL. Both are borrowed. Fails if @options answer a stop that there has not been. */
VcAnswers *vc_answers_new (const VcOperand *operand, json_t *request, const json_t *earlier,
                           const VcRebaseOptions *options, GError **error);
void vc_answers_free (VcAnswers *answers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcAnswers, vc_answers_free)

/* An id for @step that lasts while other steps are edited. Call it once for each step, in order. */
char *vc_answers_name_step (VcAnswers *answers, const VcSeries *series, const VcStep *step,
                            GError **error);

/* Will a person read a stop, and go on from it? */
gboolean vc_answers_have_person (const VcAnswers *answers);

/* Was --skip, or --keep, given for the step with that @id? */
gboolean vc_answers_skips (const VcAnswers *answers, const char *id);
gboolean vc_answers_keeps (const VcAnswers *answers, const char *id);

/* Decides which outcome the person is asked about. If they have begun to resolve a conflict, or
 * gave --keep, it is that conflict. Otherwise remembered resolutions are applied to @outcome. */
gboolean vc_answers_prepare (VcAnswers *answers, const char *id, const VcSeries *series,
                             const VcStep *step, VcOutcome *outcome, GError **error);

/* For an @outcome that is not complete: makes the answer its changes. If there is none yet, it
 * writes the question out, tells @rebase of it, and gives FALSE with no error. */
gboolean vc_answers_take (VcAnswers *answers, const char *id, const VcSeries *series,
                          const VcStep *step, VcOutcome *outcome, VcRebase *rebase, GError **error);

/* For a stop that the user has now been shown: lets the next run answer it. */
gboolean vc_answers_save (const VcAnswers *answers, GError **error);

/* For a run that has failed: if it got past the last stop, --skip no longer means that step. */
void vc_answers_forget_stop (const VcAnswers *answers);

/* For a rebase that finishes: hands its resolutions to @batch. */
void vc_answers_remember (const VcAnswers *answers, VcBatch *batch, VcProgress *progress);

/* For a rebase that finishes: sets aside what a person has edited for questions that are no longer
 * asked. */
gboolean vc_answers_rescue (const VcAnswers *answers, VcProgress *progress, GError **error);
