#include "patch/prove.h"

#include "base/error.h"
#include "patch/appliers.h"
#include "patch/apply.h"
#include "patch/lines.h"
#include "tree/changes.h"

static gboolean
is_unique (VcLines *lines, VcLineRange range)
{
  g_autoptr (GBytes) run = vc_lines_slice (lines, range);
  return vc_lines_occurrences (lines, run, 2) < 2;
}

guint
vc_context_needed (const VcFile *before, const VcFile *after)
{
  if (before == NULL || after == NULL)
    return VC_USUAL_CONTEXT;
  g_autoptr (VcLines) old = vc_lines_new (before);
  g_autoptr (VcLines) new = vc_lines_new (after);
  /* At the latest it ends with one hunk that holds the whole file. */
  for (guint context = VC_USUAL_CONTEXT;; context *= 2)
    {
      g_autoptr (GArray) hunks = vc_lines_compare (before, after, context);
      gboolean enough = TRUE;
      for (guint i = 0; enough && i < hunks->len; i++)
        enough = is_unique (old, g_array_index (hunks, VcLineChange, i).before)
                 && is_unique (new, g_array_index (hunks, VcLineChange, i).after);
      if (enough)
        return context;
    }
}

gboolean
vc_changes_have_look_alikes (const GPtrArray *changes)
{
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      if (vc_context_needed (change->before, change->after) > VC_USUAL_CONTEXT)
        return TRUE;
    }
  return FALSE;
}

gboolean
vc_refuse_git_diff (const char *what, GError **error)
{
  vc_error_set (error, VC_ERROR_REFUSED, "%s needs a `diff --git` line. " VC_GIT_SKIPS, what);
  vc_error_hint (error, VC_GIT_SKIPS_REMEDY);
  return FALSE;
}

gboolean
vc_patch_prove (GBytes *text, const GPtrArray *changes, const VcPatchOptions *options,
                GError **error)
{
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_autoptr (VcOverlay) old_files = vc_overlay_new (empty);
  g_autoptr (VcOverlay) patched = vc_overlay_new (vc_overlay_tree (old_files));
  if (!vc_changes_replay (changes, TRUE, old_files, error))
    return FALSE;

  VcPatchOptions exact = *options;
  exact.fuzz = 0;
  VcVerdict verdict;
  g_autoptr (GError) failure = NULL;
  g_autoptr (VcPatch) patch = vc_patch_parse (text, "the new patch", &failure);
  if (patch != NULL && options->plain && vc_patch_has_git_diff (patch))
    return vc_refuse_git_diff ("the new patch", error);
  if (patch != NULL && vc_patch_apply (patch, &exact, patched, &verdict, NULL, &failure))
    {
      g_autoptr (GPtrArray) made = vc_overlay_changes (patched);
      if (vc_changes_equal (changes, made))
        return TRUE;
    }
  vc_error_set (error, VC_ERROR_REFUSED, "%s would not get these changes back from a patch%s%s",
                vc_applier_rules (options->applier)->name, failure != NULL ? ": " : "",
                failure != NULL ? failure->message : "");
  return FALSE;
}
