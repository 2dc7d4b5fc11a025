#include "package/prefetch.h"

#include "base/error.h"
#include "base/parallel.h"
#include "pin/files.h"

typedef struct
{
  const VcContext *context;
  VcFetchFlags flags;
  GPtrArray *downloads;
  GHashTable *listed; /* what tells downloads apart */
  GPtrArray *commits; /* git VcPins */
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

static gboolean
fetch_part (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Prefetch *prefetch = data;
  if (index == 0)
    vc_fetch_all (prefetch->context->fetcher, (VcDownload *const *) prefetch->downloads->pdata,
                  prefetch->downloads->len, prefetch->flags, &prefetch->errors[0]);
  else
    vc_pin_fetch_commit (prefetch->commits->pdata[index - 1], prefetch->flags,
                         &prefetch->errors[index]);
  return TRUE;
}

static void
add_pin (Prefetch *prefetch, VcPin *pin)
{
  add_download (prefetch, vc_pin_download (pin, pin->name));
  if (pin->kind == VC_PIN_GIT && pin->stand_in == NULL
      && g_hash_table_add (prefetch->listed, g_strconcat (pin->commit, pin->git, NULL)))
    g_ptr_array_add (prefetch->commits, pin);
}

/* After a failed download: names the missing backports too, and tries no download again. */
static void
name_missing_backports (const VcPackage *package, GError **error)
{
  for (guint i = 0; i < package->written->len; i++)
    {
      const VcRecipeStep *written = package->written->pdata[i];
      GError *failure = NULL;
      VcStep *step = written->kind == VC_STEP_BACKPORT
                         ? vc_step_load (written, package->pin, &failure)
                         : NULL;
      g_clear_pointer (&step, vc_step_free);
      vc_error_collect (error, failure);
    }
}

gboolean
vc_prefetch (const VcContext *context, const GPtrArray *packages, const GPtrArray *pinned,
             VcFetchFlags flags, GError **error)
{
  g_autoptr (GPtrArray) downloads
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_download_free);
  g_autoptr (GHashTable) listed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) commits = g_ptr_array_new ();
  g_autofree GError **errors = g_new0 (GError *, pinned->len + 1);
  Prefetch prefetch = { context, flags, downloads, listed, commits, errors };
  for (guint i = 0; i < pinned->len; i++)
    add_pin (&prefetch, ((const VcPackage *) pinned->pdata[i])->pin);
  for (guint i = 0; i < packages->len; i++)
    {
      g_autoptr (GPtrArray) steps
          = vc_source_all_steps (((const VcPackage *) packages->pdata[i])->source);
      for (guint j = 0; j < steps->len; j++)
        add_download (&prefetch, vc_recipe_step_download (steps->pdata[j]));
    }
  vc_parallel (commits->len + 1, MAX (context->jobs, 4), fetch_part, &prefetch, NULL);

  GError *failures = NULL;
  for (guint i = 0; i <= commits->len; i++)
    vc_error_collect (&failures, errors[i]);
  gboolean fetched = failures == NULL;
  for (guint i = 0; i < packages->len; i++)
    if (fetched)
      vc_package_load (packages->pdata[i], &failures);
    else
      name_missing_backports (packages->pdata[i], &failures);
  vc_error_collect (error, failures);
  return failures == NULL;
}

/* What else backports and dependencies need shows only as they run. */
static gboolean
needs_running (const VcPackage *package)
{
  for (guint i = 0; i < package->steps->len; i++)
    if (((const VcStep *) package->steps->pdata[i])->backport != NULL)
      return TRUE;
  return package->source->dependencies->len > 0;
}

gboolean
vc_fetch_recipes (const VcContext *context, const GPtrArray *recipes, GError **error)
{
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  for (guint i = 0; i < recipes->len; i++)
    g_ptr_array_extend (sources, ((const VcRecipe *) recipes->pdata[i])->sources, NULL, NULL);
  g_autoptr (GPtrArray) packages = vc_packages_of_sources (context, sources);
  if (!vc_prefetch (context, packages, packages, VC_FETCH_KEEP | VC_FETCH_ASK_TAGS, error))
    return FALSE;

  GError *failures = NULL;
  while (packages->len > 0)
    {
      g_autoptr (VcPackage) package = g_ptr_array_steal_index (packages, 0);
      GError *failure = NULL;
      VcTree *result = needs_running (package) ? vc_package_build (package, &failure) : NULL;
      g_clear_pointer (&result, vc_tree_unref);
      vc_error_collect (&failures, failure);
    }
  vc_error_collect (error, failures);
  return failures == NULL;
}
