/* What the `backport` step and `check` ask of an upstream's history. */
#pragma once

#include "fetch/git-history.h"
#include "patch/merge.h"
#include "steps/step.h"

/* The search for what a backport needs looks at this many earlier commits, and tries this many
 * merges. */
#define VC_MAX_NEEDS_COMMITS 400
#define VC_MAX_NEEDS_MERGES 20000

/* The upstream of @scope: --upstream, else the recipe's. Without either, VC_ERROR_INVALID. */
VcGitRepo *vc_upstream_open (const VcStepScope *scope, GError **error);

/* Does @target have a change: did it land, and was it not reverted since? The change is @commit of
 * @repo, or @changes (VcChanges), or both; either may be NULL. It is found by ancestry, and in
 * @since..@target by patch id or a "cherry picked from" line. @since may be NULL with a @commit. */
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
} VcBackport;

VcBackport *vc_backport_open (const VcStepScope *scope, const VcStep *step, GError **error);
void vc_backport_free (VcBackport *backport);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBackport, vc_backport_free)

/* The smallest set of VcCommits in @pin..commit^, oldest first, after which @backport merges into
 * @tree. Empty if the search finds none. */
GPtrArray *vc_backport_needs (const VcBackport *backport, const VcCommitId *pin, VcTree *tree,
                              GError **error);
