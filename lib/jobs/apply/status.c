#include "jobs/apply/status.h"

#include "base/error.h"
#include "base/parallel.h"
#include "package/worktree/work-private.h"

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
  g_free (status->root);
  g_ptr_array_unref (status->edited);
  g_ptr_array_unref (status->added);
  g_ptr_array_unref (status->missing);
  g_free (status->unnamed);
  g_free (status);
}

static VcTreeStatus *
new_status (const VcSource *source)
{
  VcTreeStatus *status = g_new0 (VcTreeStatus, 1);
  status->name = g_strdup (source->name);
  status->edited = g_ptr_array_new_with_free_func (g_free);
  status->added = g_ptr_array_new_with_free_func (g_free);
  status->missing = g_ptr_array_new_with_free_func (g_free);
  return status;
}

static gboolean
list_drift (const VcWork *work, const VcManifest *wanted, VcTreeStatus *status)
{
  GPtrArray *const lists[] = { [VC_DRIFT_EDITED] = status->edited,
                               [VC_DRIFT_ADDED] = status->added,
                               [VC_DRIFT_MISSING] = status->missing };
  for (VcJoin join = { .of = { wanted, work->disk.files } }; vc_join_next (&join);)
    {
      GPtrArray *list = lists[vc_work_drift (work, join.path, join.entry[0], join.entry[1])];
      if (list != NULL)
        g_ptr_array_add (list, g_strdup (join.path));
    }
  return status->edited->len + status->added->len + status->missing->len > 0;
}

/* Sets *@differs, and names the files if the index or the source allows. */
static gboolean
compare (VcWork *work, VcTreeStatus *status, gboolean *differs, GError **error)
{
  const VcStamp *stamp = work->place->stamp;
  if (stamp != NULL && !vc_work_scan (work, FALSE, error))
    return FALSE;
  g_autoptr (GError) cause = NULL;
  if (work->made == NULL && vc_work_build (work, &cause) && !vc_work_scan (work, FALSE, error))
    return FALSE;

  const VcManifest *wanted = stamp != NULL ? work->made : work->result_files;
  *differs = wanted == NULL || list_drift (work, wanted, status);
  if (wanted == NULL)
    status->unnamed = cause != NULL
                          ? g_strdup (vc_error_summary (cause))
                          : g_strdup ("the recipe has changed too, and there is no index");
  return TRUE;
}

static gboolean
look_at_one (gsize index, gpointer data, GError **error)
{
  const Look *look = data;
  const VcSource *source = look->sources->pdata[index];
  VcTreeStatus *status = look->statuses->pdata[index];
  VcDestination *place = vc_destination_find (source, look->output, look->in_place, error);
  g_autoptr (VcWork) work
      = place != NULL ? vc_work_new (look->context, source, place, TRUE, error) : NULL;
  if (work == NULL)
    return FALSE;

  const VcStamp *stamp = place->stamp;
  status->root = g_strdup (place->root);
  status->overridden = stamp != NULL && stamp->from == VC_MADE_FROM_OVERRIDE;
  gboolean differs;
  if (!place->exists)
    status->state = VC_TREE_ABSENT;
  else if (stamp != NULL && stamp->leaving != NULL)
    status->state = VC_TREE_UNFINISHED;
  else if (!compare (work, status, &differs, error))
    return FALSE;
  else if (stamp == NULL)
    status->state = VC_TREE_UNSTAMPED;
  else if (!vc_stamp_same_inputs (stamp, work->wanted))
    status->state = VC_TREE_STALE;
  else
    status->state = differs ? VC_TREE_EDITED : VC_TREE_CURRENT;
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
      = vc_work_sources (context, recipe, output, in_place, sources, error);
  if (recipes == NULL)
    return NULL;

  g_autoptr (GPtrArray) statuses = g_ptr_array_new_with_free_func (free_status);
  for (guint i = 0; i < sources->len; i++)
    g_ptr_array_add (statuses, new_status (sources->pdata[i]));
  Look look = { context, output, in_place, sources, statuses };
  if (!vc_parallel (sources->len, context->jobs, look_at_one, &look, error))
    return NULL;
  return g_steal_pointer (&statuses);
}
