/* The steps of one pin, and what each does to that pin, which is the base of every merge. */
#pragma once

#include "jobs/check/attempt.h"
#include "jobs/check/target.h"

/* Candidates run one after another on a tree, as far as anyone has asked. */
typedef struct
{
  VcOverlay *overlay; /* NULL until it is first needed */
  GPtrArray *changes; /* for each candidate so far its VcChanges, or NULL if it did not apply */
  GError *absent;     /* why its tree is not to be had */
  VcTree *start;
} VcChain;

typedef enum
{
  VC_BASE_PINNED, /* the pin's own tree */
  VC_BASE_COMMIT, /* its commit in the upstream */
  VC_BASE_COUNT,
} VcBase;

/* Candidates that share files, directly or through others, form a group. These are the indexes of
 * a candidate's neighbours in its group, or -1. */
typedef struct
{
  int before, after;
} VcLink;

typedef struct
{
  VcPin *pin;
  /* VcCandidates that come first on the pin and are not judged; or NULL. */
  const GPtrArray *prelude;
  const GPtrArray *candidates;
  VcLink *links; /* for each candidate */
  VcChain chains[VC_BASE_COUNT];
  GPtrArray *fixes; /* for each candidate, the VcBackport of its `fixed_by` once it was opened */
} VcTrial;

/* All is borrowed. */
VcTrial *vc_trial_new (VcPin *pin, const GPtrArray *prelude, const GPtrArray *candidates);
void vc_trial_free (VcTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcTrial, vc_trial_free)

/* Tells @tree which files the candidates will read. */
void vc_trial_want (const VcTrial *trial, VcTree *tree);

/* @tree, a commit's, with the files of the patches and backports read on all cores. */
VcTree *vc_trial_preload (const VcTrial *trial, VcTree *tree);

/* @tree with as much of the prelude as applies to it. */
VcTree *vc_trial_start (const VcTrial *trial, VcTree *tree, GError **error);

/* What a candidate does to the pin. Both are borrowed, and NULL if it does not apply there. */
typedef struct
{
  const GPtrArray *changes; /* VcChanges */
  VcTree *start;            /* the tree that the first candidate got */
} VcEffect;

/* It is looked for on the base @first, then on the other. Fails if neither is to be had. */
gboolean vc_trial_effect (VcTrial *trial, guint index, VcBase first, VcEffect *effect,
                          GError **error);

/* The pin with all the candidates that apply to it. Borrowed. */
VcTree *vc_trial_result (VcTrial *trial, GError **error);

/* The `fixed_by` commit of the candidate at @index, from @pin's upstream. Borrowed. */
const VcBackport *vc_trial_fix (VcTrial *trial, guint index, const VcPin *pin, GError **error);
