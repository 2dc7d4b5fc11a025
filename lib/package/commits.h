/* A package's steps as commits: each is a change with its author and its message. `export` writes
 * them as mails, and `apply --git` puts them in a repository. */
#pragma once

#include "package/series.h"
#include "patch/mail-message.h"

typedef struct
{
  VcMessage *message; /* complete */
  GPtrArray *changes; /* VcChanges; never empty for a step */
  VcStep *step;       /* NULL if no step of the package makes it */
  char *name;         /* of that step, or else words that say what it is */
} VcStepCommit;

/* Takes over @message and completes it, and takes a reference to @changes. */
VcStepCommit *vc_step_commit_new (const char *name, VcMessage *message, GPtrArray *changes);
void vc_step_commit_free (VcStepCommit *commit);

typedef enum
{
  VC_COMMITS_PLAIN,
  /* Each step of a dependency is a commit, and a step's `why` is added even to a mail's message. */
  VC_COMMITS_FOR_EXPORT,
} VcCommitsForm;

/* Runs @series, which has no handler yet. Gives a VcStepCommit for each step that changes
 * something, or for each mail of it; and then what a source's `dependencies:` changes. */
GPtrArray *vc_series_commits (VcSeries *series, VcCommitsForm form, GError **error);
