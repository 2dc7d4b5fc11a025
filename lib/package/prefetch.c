#include "package/prefetch.h"

#include "base/error.h"
#include "base/parallel.h"
#include "package/result.h"
#include "pin/files.h"

typedef struct
{
  const VcContext *context;
  VcFetchFlags flags;
  GPtrArray *downloads;
  GHashTable *listed; /* what tells downloads apart */
  GPtrArray *commits; /* git VcSources */
  GError **errors;    /* of the downloads, then of each commit */
} Prefetch;

static void
add_download (Prefetch *prefetch, VcDownload *download)
{
  if (download == NULL)
    return;
  if (g_hash_table_add (prefetch->listed, vc_download_key (download)))
    g_ptr_array_add (prefetch->downloads, download);
  else
    vc_download_free (download);
}

static void
add_steps (Prefetch *prefetch, const GPtrArray *steps)
{
  for (guint i = 0; i < steps->len; i++)
    add_download (prefetch, vc_step_download (steps->pdata[i]));
}

static gboolean
fetch_part (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Prefetch *prefetch = data;
  if (index == 0)
    vc_fetch_all (prefetch->context->fetcher, (VcDownload *const *) prefetch->downloads->pdata,
                  prefetch->downloads->len, prefetch->flags, &prefetch->errors[0]);
  else
    vc_origin_fetch_commit (prefetch->context, prefetch->commits->pdata[index - 1], prefetch->flags,
                            &prefetch->errors[index]);
  return TRUE;
}

static GPtrArray *
backports_of (const VcSource *source)
{
  GPtrArray *backports = g_ptr_array_new ();
  for (guint i = 0; i < source->steps->len; i++)
    if (((const VcStep *) source->steps->pdata[i])->kind == VC_STEP_BACKPORT)
      g_ptr_array_add (backports, source->steps->pdata[i]);
  return backports;
}

static gboolean
fetch_backports (const VcContext *context, const VcSource *source, GError **error)
{
  const VcStepScope scope = vc_step_scope (context, source);
  g_autoptr (GPtrArray) backports = backports_of (source);
  g_autoptr (VcTree) nothing = vc_empty_tree_new ();
  return vc_steps_want (&scope, backports, nothing, error);
}

gboolean
vc_prefetch (const VcContext *context, const GPtrArray *sources, const GPtrArray *pins,
             VcFetchFlags flags, GError **error)
{
  g_autoptr (GPtrArray) downloads
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_download_free);
  g_autoptr (GHashTable) listed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) commits = g_ptr_array_new ();
  g_autofree GError **errors = g_new0 (GError *, pins->len + 1);
  Prefetch prefetch = { context, flags, downloads, listed, commits, errors };

  for (guint i = 0; i < pins->len; i++)
    {
      VcSource *source = pins->pdata[i];
      add_download (&prefetch, vc_origin_download (context, source));
      if (source->kind == VC_SOURCE_GIT && !g_hash_table_contains (context->sources, source->name)
          && g_hash_table_add (listed, g_strconcat (source->commit, source->urls[0], NULL)))
        g_ptr_array_add (commits, source);
    }
  for (guint i = 0; i < sources->len; i++)
    {
      const VcSource *source = sources->pdata[i];
      add_steps (&prefetch, source->steps);
      for (guint j = 0; j < source->dependencies->len; j++)
        add_steps (&prefetch, ((const VcDependency *) source->dependencies->pdata[j])->steps);
    }

  vc_parallel (commits->len + 1, MAX (context->jobs, 4), fetch_part, &prefetch, NULL);
  gboolean fine = TRUE;
  for (guint i = 0; i <= commits->len; i++)
    {
      fine = fine && errors[i] == NULL;
      vc_error_collect (error, errors[i]);
    }
  for (guint i = 0; i < sources->len; i++)
    fine = fetch_backports (context, sources->pdata[i], error) && fine;
  return fine;
}

/* What else backports and dependencies need shows only as they run. */
static gboolean
fetch_rest (const VcContext *context, const VcSource *source, GError **error)
{
  g_autoptr (GPtrArray) backports = backports_of (source);
  if (backports->len + source->dependencies->len == 0)
    return TRUE;
  g_autoptr (VcTree) origin = vc_origin_open (context, source);
  g_autoptr (VcOverlay) result = vc_result_build (context, source, origin, error);
  return result != NULL;
}

gboolean
vc_fetch_recipes (const VcContext *context, const GPtrArray *recipes, GError **error)
{
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  for (guint i = 0; i < recipes->len; i++)
    g_ptr_array_extend (sources, ((const VcRecipe *) recipes->pdata[i])->sources, NULL, NULL);
  if (!vc_prefetch (context, sources, sources, VC_FETCH_KEEP | VC_FETCH_ASK_TAGS, error))
    return FALSE;

  gboolean fine = TRUE;
  for (guint i = 0; i < sources->len; i++)
    {
      GError *failure = NULL;
      fine = fetch_rest (context, sources->pdata[i], &failure) && fine;
      vc_error_collect (error, failure);
    }
  return fine;
}
