/* A package's steps as commits: each is a change with its author and its message. `export` writes
 * them as mails, and `apply --git` puts them in a repository. */
#pragma once

#include "package/series.h"
#include "patch/mail-message.h"

typedef struct
{
  VcMessage *message; /* with all of its fields filled in */
  GPtrArray *changes; /* VcChanges; never empty for a step */
  VcStep *step;       /* NULL if no step of the package makes it */
  char *name;         /* the name of that step; with no step, a few words on what the commit is */
} VcStepCommit;

/* Takes over @message and fills in what it lacks. Takes a reference to @changes. */
VcStepCommit *vc_step_commit_new (const char *name, VcMessage *message, GPtrArray *changes);
void vc_step_commit_free (VcStepCommit *commit);

typedef enum
{
  VC_COMMITS_PLAIN,
  /* Gives each step of a dependency its own commit. Adds a step's `why` to the message even if the
   * patch is a mail with a message of its own. */
  VC_COMMITS_FOR_EXPORT,
} VcCommitsForm;

/* Runs @series, which must have no handler yet. Returns a VcStepCommit for each step that changes
 * something; a patch of several mails gets one for each mail. For a source, the changes that its
 * `dependencies:` make come last. */
GPtrArray *vc_series_commits (VcSeries *series, VcCommitsForm form, GError **error);
