/* What the `backport` step and `check` ask of an upstream's history. */
#pragma once

#include "git/history.h"
#include "merge/merge.h"
#include "package/steps/step.h"

/* The search for what a backport needs merges or compares at most this many files. */
#define VC_MAX_NEEDS_WORK 8000

/* The upstream of @scope: --upstream, else the recipe's. Without either, VC_ERROR_INVALID. */
VcGitRepo *vc_upstream_open (const VcStepScope *scope, GError **error);

/* Does @target have a change: did it land, and was it not reverted since? The change is @commit of
 * @repo, or @changes (VcChanges), or both; either may be NULL. It is found by ancestry, by patch
 * id, or by a "cherry picked from" line. If @repo lacks the commit, or there is none, the search
 * covers @since..@target, or with @since NULL all history. */
gboolean vc_upstream_has (VcGitRepo *repo, const VcCommitId *commit, const GPtrArray *changes,
                          const VcCommitId *since, const VcCommitId *target, gboolean *answer,
                          GError **error);

/* A backport step's commit, fetched. */
typedef struct
{
  VcGitRepo *repo; /* the fork, or the upstream */
  VcCommit *commit;
  GStrv paths;        /* the step's patterns, or NULL */
  VcTree *base;       /* the commit's first parent */
  GPtrArray *changes; /* VcChanges to @base */
  char *submodule;    /* one that the commit changes too, which no merge can follow; or NULL */
} VcBackport;

VcBackport *vc_backport_open (const VcStepScope *scope, const VcStep *step, GError **error);
void vc_backport_free (VcBackport *backport);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBackport, vc_backport_free)

/* For a @backport that merges with changes: would that add its lines a second time, because
 * @revision of @upstream has the commit and has since moved them? History is fetched only once
 * times and content suggest so. Where none is to be had, the answer is no, with a notice. */
gboolean vc_backport_is_in (const VcBackport *backport, VcGitRepo *upstream, const char *revision,
                            VcProgress *progress);

/* The smallest set of VcCommits in @pin..commit^, oldest first, after which @backport merges into
 * @tree. Empty if the search finds none. Past its limit, the set works but may not be the smallest.
 */
GPtrArray *vc_backport_needs (const VcBackport *backport, const VcCommitId *pin, VcTree *tree,
                              GError **error);
