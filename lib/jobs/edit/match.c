#include "jobs/edit/match.h"

#include "merge/patch-id.h"

#include <string.h>

/* What two commits may have in common. */
typedef enum
{
  SAME_CHANGE = 1 << 0,
  SAME_SUBJECT = 1 << 1,
  SAME_SIGNATURE = 1 << 2, /* author and date, which git keeps when a commit is amended */
  SAME_PATHS = 1 << 3,
} Likeness;

/* The best evidence comes first. */
static const guint rounds[] = {
  SAME_CHANGE | SAME_SUBJECT | SAME_SIGNATURE,
  SAME_SUBJECT | SAME_SIGNATURE | SAME_PATHS,
  SAME_SUBJECT | SAME_SIGNATURE,
  SAME_CHANGE,
  SAME_SIGNATURE | SAME_PATHS,
  SAME_SUBJECT,
};

typedef struct
{
  const VcStepCommit *commit;
  VcDigest id;
  gboolean is_matched;
} Candidate;

static Candidate *
candidates_of (const GPtrArray *commits)
{
  Candidate *candidates = g_new (Candidate, commits->len);
  for (guint i = 0; i < commits->len; i++)
    {
      const VcStepCommit *commit = commits->pdata[i];
      candidates[i] = (Candidate){ commit, vc_changes_id (commit->changes, FALSE), FALSE };
    }
  return candidates;
}

static gboolean
have_same_paths (const GPtrArray *a, const GPtrArray *b)
{
  for (guint i = 0; a->len == b->len && i < a->len; i++)
    if (strcmp (((const VcChange *) a->pdata[i])->path, ((const VcChange *) b->pdata[i])->path)
        != 0)
      return FALSE;
  return a->len == b->len;
}

static guint
likeness (const Candidate *a, const Candidate *b)
{
  const VcMessage *one = a->commit->message, *other = b->commit->message;
  guint found = 0;
  if (vc_digest_equal (&a->id, &b->id))
    found |= SAME_CHANGE;
  if (strncmp (one->text, other->text, strcspn (one->text, "\n") + 1) == 0)
    found |= SAME_SUBJECT;
  if (strcmp (one->author, other->author) == 0 && strcmp (one->date, other->date) == 0)
    found |= SAME_SIGNATURE;
  if (have_same_paths (a->commit->changes, b->commit->changes))
    found |= SAME_PATHS;
  return found;
}

GPtrArray *
vc_commits_match (const GPtrArray *commits, const GPtrArray *expected)
{
  g_autofree Candidate *new = candidates_of (commits);
  g_autofree Candidate *old = candidates_of (expected);
  GPtrArray *matches = g_ptr_array_new ();
  g_ptr_array_set_size (matches, (int) commits->len);
  for (gsize round = 0; round < G_N_ELEMENTS (rounds); round++)
    for (guint i = 0; i < commits->len; i++)
      for (guint j = 0; j < expected->len && !new[i].is_matched; j++)
        if (!old[j].is_matched && (likeness (&new[i], &old[j]) & rounds[round]) == rounds[round])
          {
            new[i].is_matched = old[j].is_matched = TRUE;
            matches->pdata[i] = expected->pdata[j];
          }
  return matches;
}
