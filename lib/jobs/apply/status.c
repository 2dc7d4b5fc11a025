#include "jobs/apply/status.h"

#include "base/error.h"
#include "base/parallel.h"
#include "package/worktree/sources.h"

#include <string.h>

typedef struct
{
  const VcContext *context;
  const char *output;
  gboolean in_place;
  GPtrArray *sources, *statuses;
} Look;

static void
free_status (gpointer data)
{
  VcTreeStatus *status = data;
  g_free (status->name);
  g_free (status->dependency);
  g_free (status->root);
  g_ptr_array_unref (status->edited);
  g_ptr_array_unref (status->added);
  g_ptr_array_unref (status->missing);
  g_ptr_array_unref (status->inner);
  g_free (status->unnamed);
  g_free (status);
}

static VcTreeStatus *
new_status (const char *name)
{
  VcTreeStatus *status = g_new0 (VcTreeStatus, 1);
  status->name = g_strdup (name);
  status->edited = g_ptr_array_new_with_free_func (g_free);
  status->added = g_ptr_array_new_with_free_func (g_free);
  status->inner = g_ptr_array_new_with_free_func (g_free);
  status->missing = g_ptr_array_new_with_free_func (g_free);
  return status;
}

static gboolean
list_drift (const VcWorktree *worktree, const VcManifest *wanted, VcTreeStatus *status)
{
  GPtrArray *const lists[] = { [VC_DRIFT_EDITED] = status->edited,
                               [VC_DRIFT_ADDED] = status->added,
                               [VC_DRIFT_MISSING] = status->missing };
  for (VcJoin join = { .of = { wanted, worktree->disk.files } }; vc_join_next (&join);)
    {
      GPtrArray *list
          = lists[vc_worktree_drift (worktree, join.path, join.entry[0], join.entry[1])];
      if (list != NULL)
        g_ptr_array_add (list, g_strdup (join.path));
    }
  return status->edited->len + status->added->len + status->missing->len > 0;
}

/* Sets *@differs, and names the files if the index or the source allows. */
static gboolean
compare (VcWorktree *worktree, VcTreeStatus *status, gboolean *differs, GError **error)
{
  const VcStamp *stamp = worktree->stamp;
  if (stamp != NULL && !vc_worktree_scan (worktree, FALSE, error))
    return FALSE;
  g_autoptr (GError) cause = NULL;
  if (worktree->made == NULL && worktree->package != NULL && vc_worktree_build (worktree, &cause)
      && !vc_worktree_scan (worktree, FALSE, error))
    return FALSE;

  const VcManifest *wanted = stamp != NULL ? worktree->made : worktree->result_files;
  *differs = wanted == NULL || list_drift (worktree, wanted, status);
  if (wanted == NULL)
    status->unnamed = g_strdup (cause != NULL ? vc_error_summary (cause) : "its stamp lists none");
  return TRUE;
}

static gboolean
look_at_one (gsize index, gpointer data, GError **error)
{
  const Look *look = data;
  const VcSource *source = look->sources->pdata[index];
  VcTreeStatus *status = look->statuses->pdata[index];
  g_autoptr (VcWorktree) worktree
      = vc_worktree_of_source (look->context, source, look->output, look->in_place, error);
  if (worktree == NULL)
    return FALSE;
  /* A plain `apply` would not take a tree that was changed in place for its own. */
  if (look->in_place || worktree->stamp == NULL || worktree->stamp->from != VC_MADE_IN_PLACE)
    vc_worktree_accept_origin (worktree);

  const VcStamp *stamp = worktree->stamp;
  status->root = g_strdup (worktree->root);
  status->overridden = stamp != NULL && stamp->from == VC_MADE_FROM_OVERRIDE;
  status->unverified = stamp != NULL && stamp->unverified;
  gboolean differs;
  if (!worktree->exists)
    status->state = VC_TREE_ABSENT;
  else if (stamp != NULL && stamp->leaving != NULL)
    status->state = VC_TREE_UNFINISHED;
  else if (!compare (worktree, status, &differs, error))
    return FALSE;
  else if (stamp == NULL)
    status->state = VC_TREE_UNSTAMPED;
  else if (!vc_stamp_same_inputs (stamp, worktree->wanted))
    status->state = VC_TREE_STALE;
  else
    status->state = differs ? VC_TREE_EDITED : VC_TREE_CURRENT;
  vc_worktree_list_inner (worktree, status->inner);
  return TRUE;
}

/* The status of a folder that is not a source's tree, by its stamp alone. */
static VcTreeStatus *
look_at_other (const VcContext *context, const char *root, GError **error)
{
  g_autoptr (VcWorktree) worktree = vc_worktree_at (context, root, error);
  VcTreeStatus *status = new_status (NULL);
  status->root = g_strdup (root);
  gboolean differs;
  if (worktree == NULL || !compare (worktree, status, &differs, error))
    {
      free_status (status);
      return NULL;
    }
  status->state = differs ? VC_TREE_EDITED : VC_TREE_CURRENT;
  return status;
}

static gboolean
add_checkouts (const Look *look, const VcSource *source, GError **error)
{
  g_auto (GStrv) names = vc_checkout_names (source, look->output);
  for (char **name = names; *name != NULL; name++)
    {
      g_autofree char *root = vc_checkout_folder (source, *name, look->output);
      VcTreeStatus *status = look_at_other (look->context, root, error);
      if (status == NULL)
        return FALSE;
      status->name = g_strdup (source->name);
      status->dependency = g_strdup (*name);
      if (status->state == VC_TREE_EDITED)
        g_ptr_array_add (look->statuses, status);
      else
        free_status (status);
    }
  return TRUE;
}

static gboolean
add_others (const Look *look, const VcRecipe *recipe, GError **error)
{
  for (guint i = 0; i < look->sources->len; i++)
    if (!add_checkouts (look, look->sources->pdata[i], error))
      return FALSE;
  g_autoptr (GPtrArray) inner = g_ptr_array_new ();
  for (guint i = 0; i < look->sources->len; i++)
    g_ptr_array_extend (inner, ((VcTreeStatus *) look->statuses->pdata[i])->inner, NULL, NULL);
  g_autoptr (GPtrArray) roots = vc_abandoned_trees (recipe, look->output, inner);
  g_ptr_array_extend_and_steal (roots, vc_abandoned_checkouts (recipe, look->output));
  for (guint i = 0; i < roots->len; i++)
    {
      VcTreeStatus *status = look_at_other (look->context, roots->pdata[i], error);
      if (status == NULL)
        return FALSE;
      status->state = VC_TREE_ABANDONED;
      g_ptr_array_add (look->statuses, status);
    }
  return TRUE;
}

gboolean
vc_check_in_place (const VcRecipe *recipe, GError **error)
{
  if (recipe->sources->len == 1)
    return TRUE;
  vc_error_set (error, VC_ERROR_INVALID, "--in-place takes one source, but %s has %u", recipe->path,
                recipe->sources->len);
  vc_error_hint (error, "pick one with --only NAME");
  return FALSE;
}

GPtrArray *
vc_status (const VcContext *context, const VcRecipe *recipe, const char *output, gboolean in_place,
           GError **error)
{
  if (in_place && !vc_check_in_place (recipe, error))
    return NULL;
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GPtrArray) recipes
      = vc_applied_sources (context, recipe, output, in_place, sources, error);
  if (recipes == NULL)
    return NULL;

  g_autoptr (GPtrArray) statuses = g_ptr_array_new_with_free_func (free_status);
  for (guint i = 0; i < sources->len; i++)
    g_ptr_array_add (statuses, new_status (((const VcSource *) sources->pdata[i])->name));
  Look look = { context, output, in_place, sources, statuses };
  if (!vc_parallel (sources->len, context->jobs, look_at_one, &look, error)
      || (!in_place && !add_others (&look, recipe, error)))
    return NULL;
  return g_steal_pointer (&statuses);
}
