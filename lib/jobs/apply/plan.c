#include "jobs/apply/plan.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

enum
{
  MAX_NAMED = 10
};

/* What stands in the way. */
typedef struct
{
  GString *lines;
  guint count;
  guint ignored; /* how many of them `save` would not take */
} Objections;

static void
object (Objections *objections, const char *what, const char *path)
{
  if (objections->lines == NULL)
    objections->lines = g_string_new (NULL);
  if (++objections->count <= MAX_NAMED)
    g_string_append_printf (objections->lines, "\n  %-10s %s", what, path);
}

/* Was the folder changed with --in-place? Its stamp then lists every file that was there, and so
 * does not prove that we made them. */
static gboolean
was_changed_in_place (const VcWorktree *worktree)
{
  return worktree->kind != VC_WORKTREE_IN_PLACE && worktree->stamp != NULL
         && worktree->stamp->from == VC_MADE_IN_PLACE;
}

static gboolean
refuse (const VcWorktree *worktree, Objections *objections, const char *reason, GError **error)
{
  g_autoptr (GString) lines = objections->lines;
  if (objections->count == 0)
    return TRUE;
  if (objections->count > MAX_NAMED)
    g_string_append_printf (lines, "\n  and %u more", objections->count - MAX_NAMED);
  vc_error_set (error, VC_ERROR_REFUSED, "%s %s:%s", worktree->root, reason, lines->str);
  if (was_changed_in_place (worktree))
    vc_error_hint (error,
                   "go on with `vendorctl apply --in-place`; --force sets those files aside");
  else if (objections->ignored == objections->count)
    vc_error_hint (error, "move that away; --force sets it aside");
  else
    vc_error_hint (error, "`vendorctl save --name FILE.patch` keeps that as a step; --force sets "
                          "it aside");
  return FALSE;
}

static const char *const drift_words[]
    = { [VC_DRIFT_EDITED] = "edited", [VC_DRIFT_ADDED] = "added", [VC_DRIFT_MISSING] = "missing" };

#define HAS_EDITS "has edits that would be lost"

/* The files on disk that are not ignored. */
static VcManifest *
visible_files (const VcWorktree *worktree)
{
  VcManifest *files = vc_manifest_new ();
  for (VcJoin join = { .of = { worktree->disk.files } }; vc_join_next (&join);)
    if (vc_worktree_drift (worktree, join.path, NULL, join.entry[0]) != VC_DRIFT_NONE)
      vc_manifest_add (files, join.entry[0]);
  return files;
}

/* A folder whose files cannot be accounted for is adopted if it equals the result. */
static gboolean
check_adoptable (const VcWorktree *worktree, GError **error)
{
  Objections objections = { 0 };
  for (VcJoin join = { .of = { worktree->result_files, worktree->disk.files } };
       vc_join_next (&join);)
    {
      VcDrift drift = vc_worktree_drift (worktree, join.path, join.entry[0], join.entry[1]);
      if (drift != VC_DRIFT_NONE)
        object (&objections, drift_words[drift], join.path);
    }
  if (worktree->stamp == NULL || was_changed_in_place (worktree))
    return refuse (worktree, &objections,
                   "was not made by vendorctl, and differs from what the recipe gives", error);
  if (objections.count == 0)
    return TRUE;
  g_string_free (objections.lines, TRUE);
  vc_error_set (error, VC_ERROR_REFUSED,
                "%s has added or edited files, and its stamp does not say which", worktree->root);
  vc_error_hint (error, "with the recipe that made it, `vendorctl status` names them; --force sets "
                        "aside all that differs from the new result");
  return FALSE;
}

static gboolean
holds_files (const VcWorktree *worktree)
{
  for (VcJoin join = { .of = { worktree->disk.files } }; vc_join_next (&join);)
    if (vc_worktree_drift (worktree, join.path, NULL, join.entry[0]) != VC_DRIFT_NONE)
      return TRUE;
  return FALSE;
}

typedef struct
{
  const VcWorktree *worktree;
  gboolean force;
  gboolean is_empty; /* so its files are not missed */
  VcPlan *plan;
  GHashTable *removed;
  Objections objections;
} Planner;

/* Takes away what is at @path, or objects if it is somebody's work. */
static void
clear_away (Planner *planner, const char *path, const char *objection)
{
  if (objection != NULL && !planner->force)
    object (&planner->objections, objection, path);
  g_hash_table_add (planner->removed, (char *) path);
}

static void
plan_path (Planner *planner, const char *path, const VcEntry *made, const VcEntry *disk,
           const VcEntry *wanted)
{
  if (vc_entry_equal (disk, wanted) || (made == NULL && wanted == NULL))
    return;
  gboolean ignored = vc_globs_match (planner->worktree->ignore, path);
  const char *objection = NULL;
  if (!vc_entry_equal (disk, made) && !(disk == NULL && (ignored || planner->is_empty)))
    {
      if (ignored && (wanted == NULL || vc_entry_equal (made, wanted)))
        return;
      objection = "in the way";
      planner->objections.ignored += ignored && !planner->force;
      if (made != NULL && !ignored)
        objection = drift_words[disk == NULL ? VC_DRIFT_MISSING : VC_DRIFT_EDITED];
    }

  if (wanted == NULL || (disk != NULL && disk->mode == VC_MODE_OTHER))
    clear_away (planner, path, objection);
  else if (objection != NULL && !planner->force)
    object (&planner->objections, objection, path);
  if (wanted != NULL)
    g_ptr_array_add (planner->plan->placed, (char *) path);
}

static void
clear_if_in_the_way (Planner *planner, const VcEntry *entry)
{
  if (entry != NULL && !g_hash_table_contains (planner->removed, entry->path))
    clear_away (planner, entry->path, "in the way");
}

/* A new file needs no file above it, and none below. */
static void
make_room (Planner *planner, const char *path)
{
  const VcManifest *disk = planner->worktree->disk.files;
  if (vc_manifest_find (disk, path) != NULL)
    return;
  g_autofree char *above = g_strdup (path);
  for (char *slash; (slash = strrchr (above, '/')) != NULL;)
    {
      *slash = '\0';
      clear_if_in_the_way (planner, vc_manifest_find (disk, above));
    }
  guint first;
  for (guint count = vc_manifest_below (disk, path, &first); count > 0; count--)
    clear_if_in_the_way (planner, vc_manifest_at (disk, first++));
}

static void
add_unchanged (const VcWorktree *worktree, VcPlan *plan)
{
  for (VcJoin join = { .of = { worktree->result_files, worktree->disk.files } };
       vc_join_next (&join);)
    if (vc_entry_equal (join.entry[0], join.entry[1]))
      g_ptr_array_add (plan->placed, (char *) join.path);
  g_ptr_array_sort (plan->placed, vc_path_compare);
}

gboolean
vc_plan (const VcWorktree *worktree, gboolean force, VcPlan *plan, GError **error)
{
  const VcStamp *stamp = worktree->stamp;
  gboolean is_empty = !holds_files (worktree);
  gboolean accounted = worktree->made != NULL && !was_changed_in_place (worktree);
  *plan = (VcPlan){ g_ptr_array_new (), g_ptr_array_new (),
                    .ours = accounted ? vc_manifest_ref (worktree->made) : vc_manifest_new () };
  if (!accounted && !is_empty && !force && !check_adoptable (worktree, error))
    return FALSE;

  /* Added files stay in a tree that is ours. Elsewhere, --force leaves just the result. */
  gboolean clears_all = !accounted || (force && worktree->kind == VC_WORKTREE_CHECKOUT);
  g_autoptr (VcManifest) before
      = clears_all ? visible_files (worktree) : vc_manifest_ref (worktree->made);
  g_autoptr (GHashTable) removed = g_hash_table_new (g_str_hash, g_str_equal);
  Planner planner = { worktree, force, is_empty, plan, removed, { 0 } };
  for (VcJoin join = { .of = { worktree->disk.files, worktree->result_files, before } };
       vc_join_next (&join);)
    plan_path (&planner, join.path, join.entry[2], join.entry[0], join.entry[1]);
  for (guint i = 0; i < plan->placed->len; i++)
    make_room (&planner, plan->placed->pdata[i]);
  if (!refuse (worktree, &planner.objections, HAS_EDITS, error))
    return FALSE;

  GHashTableIter iter;
  gpointer path;
  for (g_hash_table_iter_init (&iter, removed); g_hash_table_iter_next (&iter, &path, NULL);)
    g_ptr_array_add (plan->removed, path);
  g_ptr_array_sort (plan->removed, vc_path_compare);

  /* A renewal that was cut short is finished even if no content differs any more. */
  plan->renews = worktree->kind != VC_WORKTREE_IN_PLACE
                 && (stamp == NULL || !vc_stamp_same_origin (stamp, worktree->wanted))
                 && (plan->placed->len + plan->removed->len > 0
                     || (stamp != NULL && stamp->leaving != NULL));
  if (plan->renews)
    add_unchanged (worktree, plan);
  return TRUE;
}

void
vc_plan_clear (VcPlan *plan)
{
  g_clear_pointer (&plan->removed, g_ptr_array_unref);
  g_clear_pointer (&plan->placed, g_ptr_array_unref);
  g_clear_pointer (&plan->ours, vc_manifest_unref);
}

const VcEntry *
vc_plan_disposable (const VcPlan *plan, const VcWorktree *worktree, const char *path)
{
  const VcEntry *disk = vc_manifest_find (worktree->disk.files, path);
  gboolean is_ours = vc_entry_equal (disk, vc_manifest_find (plan->ours, path))
                     || vc_entry_equal (disk, vc_manifest_find (worktree->result_files, path));
  return is_ours ? disk : NULL;
}
