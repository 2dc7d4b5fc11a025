#include "jobs/export/bill.h"

#include "base/error.h"
#include "base/integrity.h"
#include "base/parallel.h"
#include "package/dependencies.h"
#include "package/prefetch.h"

static char *
hash_patch (const VcRecipeStep *step, GError **error)
{
  if (step->sha256 != NULL)
    return g_strconcat ("sha256:", step->sha256, NULL);
  g_autofree char *integrity = step->pinned ? g_strdup (step->integrity)
                                            : vc_integrity_of_file ("sha256", step->subject, error);
  if (integrity == NULL)
    return NULL;
  const char *kind;
  g_autofree char *hex = vc_integrity_to_hex (integrity, &kind);
  return g_strconcat (kind, ":", hex, NULL);
}

static gboolean
hash_patches (VcBill *bill, const GPtrArray *steps, GError **error)
{
  for (guint i = 0; i < steps->len; i++)
    {
      VcRecipeStep *step = steps->pdata[i];
      if (step->kind != VC_STEP_PATCH)
        continue;
      char *hash = hash_patch (step, error);
      if (hash == NULL)
        return FALSE;
      g_hash_table_insert (bill->digests, step, hash);
    }
  return TRUE;
}

/* What the source's build files declare after its steps, `pin` and `drop_patches`. The full result
 * would not do, since a vendored download is no longer declared there. */
static VcDeps *
find_declared (VcPackage *package, gboolean recursive, GError **error)
{
  vc_deps_want (package->pin->tree);
  g_auto (VcSeries) series = { .package = package };
  if (!vc_series_run (&series, error))
    return NULL;

  g_autoptr (VcDependencies) dependencies = NULL;
  const GPtrArray *entries = package->source->dependencies;
  for (guint i = 0; i < entries->len; i++)
    {
      const VcDependency *entry = entries->pdata[i];
      if (!vc_dependency_repins (entry))
        continue;
      if (dependencies == NULL
          && (dependencies = vc_dependencies_new (&series, series.result, error)) == NULL)
        return NULL;
      g_autoptr (GPtrArray) repinned = vc_dependencies_locate (dependencies, entry->name, error);
      if (repinned == NULL)
        return NULL;
    }
  return vc_declared_find (package->context, vc_overlay_tree (series.result), recursive, error);
}

static gboolean
match_entries (VcBill *bill, const VcBillSource *part, GError **error)
{
  for (guint i = 0; i < part->source->dependencies->len; i++)
    {
      VcDependency *entry = part->source->dependencies->pdata[i];
      for (guint j = 0; j <= (entry->also != NULL ? g_strv_length (entry->also) : 0); j++)
        {
          /* What is skipped may be declared further down than the bill looks. */
          g_autoptr (GPtrArray) named = vc_deps_named (
              part->deps, j == 0 ? entry->name : entry->also[j - 1], entry->skip ? NULL : error);
          if (named == NULL && !entry->skip)
            return FALSE;
          for (guint k = 0; named != NULL && k < named->len; k++)
            g_hash_table_insert (bill->entries, named->pdata[k], entry);
        }
    }
  return TRUE;
}

static void
notice_incomplete (const VcContext *context, const char *name, const VcDeps *deps)
{
  if (deps != NULL && deps->unresolved->len > 0)
    vc_say (context->progress, VC_SAY_NOTICE,
            "%s: the bill is marked incomplete; `vendorctl deps` shows what is unresolved (%u)",
            name, deps->unresolved->len);
}

static gboolean
add_source (VcBill *bill, VcPackage *package, VcBillDepth depth, GError **error)
{
  const VcContext *context = package->context;
  const VcSource *source = package->source;
  g_autoptr (GPtrArray) steps = vc_source_all_steps (source);
  if (!hash_patches (bill, steps, error))
    return FALSE;
  VcBillSource part = { source, NULL };
  if (depth != VC_BILL_SOURCES
      && (part.deps = find_declared (package, depth == VC_BILL_RECURSIVE, error)) == NULL)
    return FALSE;
  g_array_append_val (bill->sources, part);
  if (package->pin->stand_in != NULL)
    vc_say (context->progress, VC_SAY_NOTICE,
            "%s: the bill gives the recipe's pin, and the dependencies that --source declares",
            source->name);
  notice_incomplete (context, source->name, part.deps);
  return part.deps == NULL || match_entries (bill, &part, error);
}

static gboolean
add_recipe (VcBill *bill, const VcContext *context, const VcRecipe *recipe, VcBillDepth depth,
            GError **error)
{
  g_autoptr (GPtrArray) packages = vc_packages_of_sources (context, recipe->sources);
  if (depth != VC_BILL_SOURCES
      && !vc_prefetch (context, packages, packages, VC_FETCH_CALLER_VERIFIES, error))
    return FALSE;
  while (packages->len > 0)
    {
      g_autoptr (VcPackage) package = g_ptr_array_steal_index (packages, 0);
      if (!add_source (bill, package, depth, error))
        return FALSE;
    }
  return TRUE;
}

/* A scanner knows C and C++ libraries by their commits. A tag is looked up in its repository. */
static gboolean
find_commit (gsize index, gpointer pins, G_GNUC_UNUSED GError **error)
{
  VcPin *pin = ((GPtrArray *) pins)->pdata[index];
  VcCommitId commit;
  if (pin->commit == NULL && pin->upstream_ref != NULL && vc_pin_commit (pin, &commit, NULL))
    pin->commit = g_strdup (commit.text);
  return TRUE;
}

static void
add_declaration (VcBill *bill, const VcBuildFiles *files, VcDeclaration *declaration)
{
  g_auto (VcPin) values = vc_declared_pin (declaration);
  if (declaration->module_version != NULL && values.version == NULL)
    values.version = g_strdup (declaration->module_version);
  g_hash_table_insert (bill->pins, declaration,
                       vc_pin_open (files->context, declaration->name, &values));
  for (guint i = 0; declaration->via == NULL && i < declaration->patches->len; i++)
    {
      VcCarriedPatch *patch = declaration->patches->pdata[i];
      g_autoptr (GBytes) text
          = patch->path != NULL ? vc_carried_read (files->context, patch, files->tree, NULL) : NULL;
      if (text == NULL)
        continue;
      VcDigest digest = vc_digest_of_bytes (text);
      g_hash_table_insert (bill->digests, patch,
                           g_strconcat ("sha256:", vc_digest_hex (&digest).text, NULL));
    }
}

static gboolean
add_checkout (VcBill *bill, const VcBuildFiles *files, VcBillDepth depth, GError **error)
{
  const VcContext *context = files->context;
  if (depth == VC_BILL_SOURCES)
    return vc_fail (error, VC_ERROR_INVALID, "--sources-only is for a recipe");
  VcBillSource part
      = { NULL, vc_declared_find (context, files->tree, depth == VC_BILL_RECURSIVE, error) };
  if (part.deps == NULL)
    return FALSE;
  g_array_append_val (bill->sources, part);
  g_autoptr (GPtrArray) pins = g_ptr_array_new ();
  for (guint i = 0; i < part.deps->declarations->len; i++)
    {
      add_declaration (bill, files, part.deps->declarations->pdata[i]);
      g_ptr_array_add (pins, g_hash_table_lookup (bill->pins, part.deps->declarations->pdata[i]));
    }
  vc_parallel (pins->len, vc_fetcher_jobs (context->fetcher), find_commit, pins, NULL);

  guint unknown = 0;
  for (guint i = 0; i < pins->len; i++)
    unknown += ((const VcPin *) pins->pdata[i])->commit == NULL;
  if (unknown > 0)
    vc_say (context->progress, VC_SAY_NOTICE, "the commit of %u of the %u download%s is not known",
            unknown, pins->len, pins->len == 1 ? "" : "s");
  notice_incomplete (context, bill->name, part.deps);
  return TRUE;
}

VcBill *
vc_bill_new (const VcContext *context, const VcOperand *operand, VcBillDepth depth, GError **error)
{
  const VcRecipe *recipe = vc_operand_recipe (operand);
  g_autoptr (VcBill) bill = g_new (VcBill, 1);
  *bill = (VcBill){
    .name = recipe != NULL ? g_strdup (recipe->name) : g_path_get_basename (operand->files->root),
    .description = recipe != NULL ? recipe->description : NULL,
    .sources = g_array_new (FALSE, FALSE, sizeof (VcBillSource)),
    .digests = g_hash_table_new_full (NULL, NULL, NULL, g_free),
    .entries = g_hash_table_new (NULL, NULL),
    .pins = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) vc_pin_unref),
  };
  gboolean is_whole = recipe != NULL ? add_recipe (bill, context, recipe, depth, error)
                                     : add_checkout (bill, operand->files, depth, error);
  return is_whole ? g_steal_pointer (&bill) : NULL;
}

void
vc_bill_free (VcBill *bill)
{
  for (guint i = 0; i < bill->sources->len; i++)
    g_clear_pointer (&g_array_index (bill->sources, VcBillSource, i).deps, vc_deps_unref);
  g_array_unref (bill->sources);
  g_hash_table_unref (bill->digests);
  g_hash_table_unref (bill->entries);
  g_hash_table_unref (bill->pins);
  g_free (bill->name);
  g_free (bill);
}
