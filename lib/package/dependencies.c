#include "package/dependencies.h"

#include "base/error.h"
#include "package/dependency-parts.h"

#include <string.h>

/* `skip` alone concerns mirrors only. */
static gboolean
changes_tree (const VcDependency *entry)
{
  return entry->steps->len > 0 || vc_entry_moves_pin (entry) || entry->drop_patches != NULL
         || entry->vendor != NULL;
}

/* Nothing is read from it, so only an upstream that denies the commit is a failure. */
static gboolean
check_commit (const VcEntryJob *job, const VcDeclaration *declaration, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (VcTree) origin = vc_entry_origin (job, declaration, &failure);
  if (g_error_matches (failure, VC_ERROR, VC_ERROR_INVALID))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (origin == NULL)
    vc_entry_say (job, declaration, VC_SAY_NOTICE, "the new commit was not checked: %s",
                  vc_error_summary (failure));
  return TRUE;
}

static gboolean
patch_one (const VcEntryJob *job, guint index, VcTree **first_origin, GError **error)
{
  const VcDeclaration *first = vc_entry_declaration (job, 0);
  const VcDeclaration *declaration = vc_entry_declaration (job, index);
  if (job->entry->steps->len == 0 && declaration->patches->len == 0)
    return declaration->kind != VC_DECLARED_GIT || !vc_entry_moves_pin (job->entry)
           || (index > 0 && vc_declared_same_files (first, declaration))
           || check_commit (job, declaration, error);
  /* A forge's archive spares a clone of the same commit, and the reverse. */
  gboolean shared = *first_origin != NULL && vc_declared_same_files (first, declaration);
  g_autoptr (VcTree) origin
      = shared ? vc_tree_ref (*first_origin) : vc_entry_origin (job, declaration, error);
  if (origin == NULL)
    return FALSE;
  if (index == 0)
    *first_origin = vc_tree_ref (origin);

  g_autoptr (VcTree) patched = NULL;
  g_autoptr (VcOverlay) result = vc_entry_run_steps (job, declaration, origin, &patched, error);
  if (result == NULL)
    return FALSE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (result);
  if (changes->len > 0 && vc_declared_looseness (declaration) != NULL)
    vc_entry_say (job, declaration, VC_SAY_NOTICE,
                  "has %s, so the patch may stop fitting; a `pin` prevents that",
                  vc_declared_looseness (declaration));
  return changes->len == 0 || vc_entry_add_patch (job, index, patched, changes, error);
}

/* `skip` may name what only another download declares, so just a likely misspelling counts. */
static gboolean
check_skipped (const VcEntryJob *job, GError **error)
{
  const VcDeps *deps = job->rewiring->deps;
  const char *name = job->entry->name;
  g_autofree char *near = vc_deps_names_near (deps, name);
  gboolean sure = deps->unresolved->len == 0;
  if (*near == '\0' || strpbrk (name, "*?[") != NULL)
    return TRUE;
  g_autoptr (GPtrArray) named = vc_deps_named (deps, name, sure ? error : NULL);
  if (named == NULL && !sure)
    vc_say (job->context->progress, VC_SAY_NOTICE,
            "the tree itself declares no %s to skip; the nearest names are: %s", name, near);
  return named != NULL || !sure;
}

static gboolean
apply_entry (const VcEntryJob *job, GError **error)
{
  if (!changes_tree (job->entry))
    return check_skipped (job, error);
  if (!vc_rewiring_choose (job->rewiring, job->entry->name, job->entry->also, error)
      || !vc_entry_repin (job, error))
    return FALSE;
  if (job->entry->vendor != NULL)
    return vc_entry_vendor (job, error);
  g_autoptr (VcTree) first_origin = NULL;
  for (guint i = 0; i < job->rewiring->chosen->len; i++)
    if (!patch_one (job, i, &first_origin, error))
      {
        const VcDeclaration *failed = vc_entry_declaration (job, i);
        if (i > 0 && failed != NULL)
          vc_error_within (error, "for %s:%s", vc_system_name (failed->system), failed->name);
        return FALSE;
      }
  return TRUE;
}

/* The pinned download that @entry is sure to need, or NULL. */
static VcDownload *
main_download (const VcDeps *deps, const VcDependency *entry)
{
  g_autoptr (GPtrArray) named = vc_deps_named (deps, entry->name, NULL);
  const VcDeclaration *first = named != NULL ? named->pdata[0] : NULL;
  if (first == NULL || first->kind == VC_DECLARED_GIT)
    return NULL;
  if (vc_entry_moves_pin (entry))
    return entry->pin_urls != NULL && entry->pin_hashed
               ? vc_download_new (entry->name, entry->pin_urls, &entry->pin_sha256)
               : NULL;
  return (entry->steps->len > 0 || entry->vendor != NULL) && first->sha256 != NULL
             ? vc_declared_download (first)
             : NULL;
}

/* Gets the archives side by side. Offline, there is no waiting to share. */
static gboolean
fetch_ahead (const VcContext *context, const VcSource *source, const VcDeps *deps, GError **error)
{
  g_autoptr (GPtrArray) downloads
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_download_free);
  for (guint i = 0; i < source->dependencies->len; i++)
    {
      VcDownload *download = main_download (deps, source->dependencies->pdata[i]);
      if (download != NULL)
        g_ptr_array_add (downloads, download);
    }
  return downloads->len < 2 || vc_fetcher_settings (context->fetcher)->offline
         || vc_fetch_all (context->fetcher, (VcDownload **) downloads->pdata, downloads->len,
                          VC_FETCH_CALLER_VERIFIES, error);
}

gboolean
vc_dependencies_apply (const VcContext *context, const VcSource *source, VcOverlay *overlay,
                       GError **error)
{
  const GPtrArray *entries = source->dependencies;
  if (entries->len == 0)
    return TRUE;
  VcDepsOptions options = vc_declared_options (context, FALSE);
  options.fetcher = NULL; /* a mere `skip` is no reason to ask a registry */
  for (guint i = 0; i < entries->len; i++)
    if (changes_tree (entries->pdata[i]))
      options.fetcher = context->fetcher;
  g_autoptr (VcRewiring) rewiring = vc_rewiring_new (overlay, &options, error);
  if (rewiring == NULL || !fetch_ahead (context, source, rewiring->deps, error))
    return FALSE;

  /* It goes on past what is missing, so that one run names it all. */
  g_autoptr (GError) all = NULL;
  g_autoptr (GPtrArray) changed = g_ptr_array_new_with_free_func (g_free);
  gboolean go_on = TRUE;
  for (guint i = 0; go_on && i < entries->len; i++)
    {
      const VcDependency *entry = entries->pdata[i];
      GError *failure = NULL;
      if (apply_entry (&(VcEntryJob){ context, entry, rewiring, changed }, &failure))
        continue;
      go_on = g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING);
      vc_error_within (&failure, "dependency %s", entry->name);
      if (strstr (vc_error_text (failure), entry->node->file) == NULL)
        vc_error_locate (&failure, entry->node->file, entry->node->line);
      vc_error_collect (&all, failure);
    }
  if (all != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&all));
      return FALSE;
    }
  for (guint i = 0; i < changed->len; i++)
    vc_say (context->progress, VC_SAY_STATUS, "%s", (char *) changed->pdata[i]);
  return TRUE;
}
