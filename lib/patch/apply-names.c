/* Which file a diff is for. */
#include "base/error.h"
#include "base/path.h"
#include "patch/run.h"

#include <string.h>

gboolean
vc_run_paths (VcPatchRun *run, const VcFileDiff *diff, char **source, char **target)
{
  char **old = run->from == VC_OLD ? source : target;
  char **new = run->from == VC_OLD ? target : source;
  g_autoptr (GError) unsafe = NULL;
  *new = vc_file_diff_path (diff, VC_NEW, run->options, &unsafe);
  /* One name in a plain diff may be the author's other copy of the file, wherever that was. That is
   * harmless, but nothing may be written through "..". */
  gboolean escapes = unsafe != NULL && *diff->name[VC_NEW] != '/';
  *old = vc_file_diff_path (diff, VC_OLD, run->options, unsafe == NULL ? &unsafe : NULL);
  if (diff->kind != VC_DIFF_RENAME && diff->kind != VC_DIFF_COPY && !escapes)
    {
      if (*old == NULL)
        *old = g_strdup (*new);
      if (*new == NULL)
        *new = g_strdup (*old);
    }
  if (*old != NULL && *new != NULL)
    return TRUE;

  const char *name = diff->name[diff->name[VC_NEW] != NULL ? VC_NEW : VC_OLD];
  run->unsafe |= unsafe != NULL;
  if (unsafe != NULL)
    vc_run_fail (run, diff, NULL, name, "%s", vc_error_text (unsafe));
  else if (name == NULL)
    vc_run_fail (run, diff, NULL, "", "the diff names no file");
  else
    {
      vc_run_fail (run, diff, NULL, name, "strip level %u leaves nothing of the name %s",
                   run->options->strip, name);
      run->missing++;
    }
  return FALSE;
}

/* GNU patch's order among names that both exist: it puts `x.c` before `x.c.orig`. */
static gint64
rank (const char *path)
{
  gint64 depth = 0;
  for (const char *at = path; (at = strchr (at, '/')) != NULL; at++)
    depth++;
  return depth << 40 | (gint64) strlen (vc_path_name (path)) << 20 | (gint64) strlen (path);
}

gboolean
vc_run_choose (VcPatchRun *run, const VcFileDiff *diff, char **source, char **target,
               GError **error)
{
  char **old = run->from == VC_OLD ? source : target;
  char **new = run->from == VC_OLD ? target : source;
  g_autoptr (VcFile) old_file = NULL;
  g_autoptr (VcFile) new_file = NULL;
  VcTree *tree = vc_overlay_tree (run->overlay);
  if (!vc_tree_read (tree, *old, &old_file, error) || !vc_tree_read (tree, *new, &new_file, error))
    return FALSE;

  gboolean take_old = old_file != NULL;
  if (diff->kind != VC_DIFF_CHANGE)
    take_old = diff->kind == VC_DIFF_DELETE;
  else if (old_file != NULL && new_file != NULL && run->options->applier != VC_APPLIER_BAZEL
           && run->options->applier != VC_APPLIER_FUZZY_BAZEL)
    {
      take_old = rank (*old) <= rank (*new);
      if (rank (*old) == rank (*new) && run->rules->careful)
        vc_run_fail (run, diff, NULL, *new,
                     "the diff is ambiguous: it names %s and %s, and both exist", *old, *new);
    }
  char **loser = take_old ? new : old;
  g_free (*loser);
  *loser = g_strdup (take_old ? *old : *new);
  return TRUE;
}
