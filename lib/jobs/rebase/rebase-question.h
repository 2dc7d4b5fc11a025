/* What a step asks of a person: files with conflicts to resolve, proposed files to look at, or
 * both. Each question has a folder in the work folder. Its name has a digest of all that is asked,
 * which keeps an answer from being used for another question. */
#pragma once

#include "jobs/rebase/rebase.h"
#include "package/series.h"

typedef struct
{
  char *path;         /* of its folder, which may not be there yet */
  gboolean proposes;  /* a rule has made some of the result, and is not sure of it */
  GPtrArray *marked;  /* VcChanges: the files with markers */
  GPtrArray *offered; /* VcChanges: the files of the proposal */
  VcOverlay *result;  /* the tree after the step, as far as that is known */
  VcProgress *progress;
} VcQuestion;

/* For a @step of @series whose @outcome is not complete. Nothing is written yet. */
VcQuestion *vc_question_new (const char *folder, const VcSeries *series, const VcStep *step,
                             const VcOutcome *outcome, GError **error);
void vc_question_free (VcQuestion *question);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcQuestion, vc_question_free)

/* Has a person changed one of its files with markers? */
gboolean vc_question_is_begun (const VcQuestion *question);

/* Writes its folder into the work @folder, unless it is there. Then takes the files from there into
 * its result, and adds the paths of those that still have markers to @open. */
gboolean vc_question_ask (VcQuestion *question, const char *folder, GPtrArray *open,
                          GError **error);

/* Writes the old and the proposed patch beside its folder, and gives all that is to be shown. */
VcProposal *vc_question_show (const VcQuestion *question, const VcSeries *series,
                              const VcStep *step, const VcOutcome *outcome, GError **error);
