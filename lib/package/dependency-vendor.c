/* `vendor`: a download's files in the tree, and its declarations pointed at them. */
#include "package/dependency-parts.h"

#include "base/error.h"

static gboolean
check_vendorable (const VcEntryJob *job, const VcDeclaration *declaration, GError **error)
{
  if (declaration->opaque != NULL)
    {
      vc_error_set_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                       "the build changes %s with %s, which a recipe cannot run", declaration->name,
                       declaration->opaque);
      vc_error_hint (error,
                     "take that out with a step of the source, and make the change in `steps`");
      return FALSE;
    }
  if (declaration->kind != VC_DECLARED_GIT && vc_declared_looseness (declaration) != NULL)
    {
      vc_error_set_at (error, VC_ERROR_REFUSED, declaration->file, declaration->line,
                       "%s has no hash, so its files cannot be verified", declaration->name);
      vc_error_hint (error, "give it `pin: {archive: URL, sha256: HASH}`");
      return FALSE;
    }
  if (vc_declared_looseness (declaration) != NULL)
    vc_entry_say (job, declaration, VC_SAY_NOTICE,
                  "its ref can move; `pin: {commit: ID}` keeps the files the same");
  return TRUE;
}

static gboolean
same_files (VcTree *a, VcTree *b, gboolean *same, GError **error)
{
  vc_tree_want (b, "**");
  g_autoptr (GPtrArray) paths = vc_tree_list (a, "", error);
  g_autoptr (GPtrArray) others = paths != NULL ? vc_tree_list (b, "", error) : NULL;
  if (others == NULL)
    return FALSE;
  *same = paths->len == others->len;
  for (guint i = 0; *same && i < paths->len; i++)
    {
      g_autoptr (VcFile) left = NULL;
      g_autoptr (VcFile) right = NULL;
      if (!vc_tree_read (a, paths->pdata[i], &left, error)
          || !vc_tree_read (b, paths->pdata[i], &right, error))
        return FALSE;
      *same = vc_file_equal (left, right);
    }
  return TRUE;
}

/* One folder serves all, so they must download the same files. */
static gboolean
check_alike (const VcEntryJob *job, const VcDeclaration *other, VcTree *origin, GError **error)
{
  const VcDeclaration *first = vc_entry_declaration (job, 0);
  gboolean same = vc_declared_same_files (first, other);
  g_autoptr (VcTree) files = same ? NULL : vc_entry_origin (job, other, error);
  if (!same && (files == NULL || !same_files (origin, files, &same, error)))
    return FALSE;
  if (same)
    return TRUE;
  vc_error_set (error, VC_ERROR_CONFLICT,
                "%s (%s:%u) and %s (%s:%u) have different files, so one folder cannot serve both",
                first->name, first->file, first->line, other->name, other->file, other->line);
  vc_error_hint (error, "`pin` them to one version, or name just one, as in %s:%s",
                 vc_system_name (first->system), first->name);
  return FALSE;
}

/* The first declaration, with the patches and added files of all. It borrows them. */
static VcDeclaration
merged (const VcEntryJob *job, GPtrArray *patches, GPtrArray *added)
{
  VcDeclaration all = *vc_entry_declaration (job, 0);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < job->rewiring->chosen->len; i++)
    {
      const VcDeclaration *declaration = vc_entry_declaration (job, i);
      for (guint j = 0; j < declaration->patches->len; j++)
        {
          VcCarriedPatch *patch = declaration->patches->pdata[j];
          if (g_hash_table_add (seen, patch->path != NULL ? patch->path : patch->label) || i == 0)
            g_ptr_array_add (patches, patch);
        }
      g_ptr_array_extend (added, declaration->added, NULL, NULL);
    }
  all.patches = patches;
  all.added = added;
  return all;
}

static VcOverlay *
vendored_files (const VcEntryJob *job, GError **error)
{
  for (guint i = 0; i < job->rewiring->chosen->len; i++)
    if (!check_vendorable (job, vc_entry_declaration (job, i), error))
      return NULL;
  g_autoptr (GPtrArray) patches = g_ptr_array_new ();
  g_autoptr (GPtrArray) added = g_ptr_array_new ();
  const VcDeclaration all = merged (job, patches, added);
  g_autoptr (VcTree) origin = vc_entry_origin (job, &all, error);
  if (origin == NULL)
    return NULL;
  vc_tree_want (origin, "**");
  for (guint i = 1; i < job->rewiring->chosen->len; i++)
    if (!check_alike (job, vc_entry_declaration (job, i), origin, error))
      return NULL;
  g_autoptr (VcOverlay) files = vc_entry_run_steps (job, &all, origin, NULL, error);
  if (files == NULL
      || !vc_declared_add_files (job->context, &all, vc_entry_parent (job), FALSE, files, error))
    return NULL;
  return g_steal_pointer (&files);
}

gboolean
vc_entry_vendor (const VcEntryJob *job, GError **error)
{
  const char *folder = job->entry->vendor;
  g_autoptr (GPtrArray) there = vc_tree_list (vc_entry_parent (job), folder, error);
  if (there == NULL)
    return FALSE;
  if (there->len > 0)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "cannot vendor into %s, which already holds %s",
                    folder, (char *) there->pdata[0]);
      vc_error_hint (error, "choose a new folder, or clear this one with a `delete` step");
      return FALSE;
    }
  g_autoptr (VcOverlay) files = vendored_files (job, error);
  if (files == NULL
      || !vc_declared_copy (vc_overlay_tree (files), folder, job->rewiring->overlay, error))
    return FALSE;

  for (guint i = 0; i < job->rewiring->chosen->len; i++)
    {
      const VcDeclaration *declaration = vc_entry_declaration (job, i);
      if (declaration == NULL) /* it shared its text with an earlier one */
        continue;
      vc_entry_say (job, declaration, VC_SAY_STATUS, "vendored in %s", folder);
      if (!vc_rewire_vendor (job->rewiring, i, folder, error))
        return FALSE;
    }
  return TRUE;
}
