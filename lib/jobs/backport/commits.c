#include "jobs/backport/commits.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

enum
{
  MOST_COMMITS = 250,
};

static gboolean
add_range (const VcHistory *history, const VcCommitId *since, const VcCommitId *until,
           const char *text, GArray *commits, GError **error)
{
  g_autoptr (GPtrArray) found
      = vc_history_search (history, since, until, VC_WALK_NO_MERGES, NULL, NULL, error);
  if (found == NULL)
    return FALSE;
  if (found->len == 0)
    return vc_fail (error, VC_ERROR_INVALID, "%s has no commit that changes a file", text);
  if (found->len > MOST_COMMITS)
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s has %u commits, and the limit is %d", text,
                    found->len, MOST_COMMITS);
      vc_error_hint (error, "`vendorctl rebase --to` moves the pin instead");
      return FALSE;
    }
  for (guint i = 0; i < found->len; i++)
    g_array_append_val (commits, ((const VcCommit *) found->pdata[i])->id);
  return TRUE;
}

/* Sets *@fork to the commit at which the branch at @tip left the default branch. If the branch has
 * been merged since, it is compared with the default branch from just before that merge. */
static gboolean
find_fork (VcGitRepo *repo, const VcCommitId *tip, VcCommitId *fork, GError **error)
{
  VcCommitId line;
  if (!vc_git_resolve (repo, "HEAD", &line, error)
      || !vc_git_merge_base (repo, &line, tip, fork, error))
    return FALSE;
  if (strcmp (fork->text, tip->text) != 0)
    return TRUE;
  g_autoptr (GPtrArray) since
      = vc_git_search (repo, tip, &line, VC_WALK_FIRST_PARENTS, NULL, NULL, error);
  /* The commits that contain the branch come last, so a binary search finds the first of them. */
  guint low = 0, high = since != NULL ? since->len : 0;
  while (low < high)
    {
      guint middle = low + (high - low) / 2;
      gboolean has_branch;
      if (!vc_git_is_ancestor (repo, tip, &((const VcCommit *) since->pdata[middle])->id,
                               &has_branch, error))
        return FALSE;
      if (has_branch)
        high = middle;
      else
        low = middle + 1;
    }
  if (since == NULL || low == since->len)
    return since != NULL;
  return vc_git_merge_base (repo, ((const VcCommit *) since->pdata[low])->parents, tip, fork,
                            error);
}

static gboolean
is_tag (VcGitRepo *repo, const char *text)
{
  VcCommitId commit;
  g_autofree char *ref = g_strconcat (VC_TAG_PREFIX, text, NULL);
  return g_str_has_prefix (text, VC_TAG_PREFIX) || vc_git_resolve (repo, ref, &commit, NULL);
}

gboolean
vc_commits_named (VcPin *pin, const char *text, GArray *commits, GError **error)
{
  VcHistory history;
  VcCommitId since, until;
  if (!vc_pin_history (pin, &history, error))
    return FALSE;
  const char *dots = strstr (text, "..");
  if (dots != NULL)
    {
      g_autofree char *first = g_strndup (text, (gsize) (dots - text));
      if (*first == '\0' || dots[2] == '\0' || dots[2] == '.')
        return vc_fail (error, VC_ERROR_INVALID, "%s is no range; write A..B", text);
      return vc_git_resolve (history.repo, first, &since, error)
             && vc_git_resolve (history.repo, dots + 2, &until, error)
             && add_range (&history, &since, &until, text, commits, error);
    }

  if (!vc_git_resolve (history.repo, text, &until, error))
    return FALSE;
  gboolean is_one = vc_text_is_hex (text, strlen (text)) || is_tag (history.repo, text);
  if (!is_one && !find_fork (history.repo, &until, &since, error))
    return FALSE;
  if (!is_one && strcmp (since.text, until.text) != 0)
    return add_range (&history, &since, &until, text, commits, error);
  g_array_append_val (commits, until);
  return TRUE;
}
