#include "jobs/rebase/rebase-folder.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "package/owner.h"
#include "tree/folder.h"

#include <stdio.h>
#include <string.h>

#define FORMAT 1

char *
vc_rebase_folder_path (const VcRecipe *recipe)
{
  g_autofree char *path
      = g_strconcat (recipe->shipped ? vc_path_name (recipe->path) : recipe->path, ".rebase", NULL);
  return g_canonicalize_filename (path, NULL);
}

char *
vc_rebase_request_path (const char *folder)
{
  return g_build_filename (folder, "request.json", NULL);
}

/* Folders are made and removed under this name, so that none is ever seen half done. */
static char *
draft_path (const char *folder)
{
  return g_strconcat (folder, ".vendorctl-draft", NULL);
}

gboolean
vc_rebase_request_read (const char *folder, json_t **request, GError **error)
{
  g_autofree char *path = vc_rebase_request_path (folder);
  *request = NULL;
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autoptr (GBytes) text = vc_read_file (path, error);
  if (text == NULL)
    return FALSE;
  *request = json_loadb (g_bytes_get_data (text, NULL), g_bytes_get_size (text), 0, NULL);
  if (json_integer_value (json_object_get (*request, "format")) == FORMAT)
    return TRUE;
  g_clear_pointer (request, json_decref);
  vc_error_set (error, VC_ERROR_INVALID, "%s is damaged, or from a later release", path);
  vc_error_hint (error, "`vendorctl rebase --abort` removes it, with the files that you resolved");
  return FALSE;
}

gboolean
vc_rebase_step_digest (const VcRecipeStep *step, VcHex *digest, GError **error)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  if (!vc_recipe_step_hash (step, hasher, error))
    return FALSE;
  VcDigest bytes = vc_hasher_finish (hasher);
  *digest = vc_digest_hex (&bytes);
  return TRUE;
}

json_t *
vc_rebase_list_steps (const GPtrArray *variants, GError **error)
{
  g_autoptr (json_t) digests = json_object ();
  for (guint i = 0; i < variants->len; i++)
    {
      const GPtrArray *sources = ((const VcRecipe *) variants->pdata[i])->sources;
      for (guint j = 0; j < sources->len; j++)
        {
          g_autoptr (GPtrArray) steps = vc_source_all_steps (sources->pdata[j]);
          for (guint k = 0; k < steps->len; k++)
            {
              VcHex digest;
              if (!vc_rebase_step_digest (steps->pdata[k], &digest, error))
                return NULL;
              json_object_set_new (digests, digest.text, json_true ());
            }
        }
    }
  return g_steal_pointer (&digests);
}

gboolean
vc_rebase_folder_remove (const char *folder, GError **error)
{
  g_autofree char *draft = draft_path (folder),
                  *mark = g_build_filename (folder, ".gitignore", NULL);
  if (!vc_remove_all (draft, error))
    return FALSE;
  if (!g_file_test (folder, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autoptr (GBytes) marked = vc_read_file (mark, NULL);
  if (marked == NULL || strcmp (g_bytes_get_data (marked, NULL), "*\n") != 0)
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s is in the way, and no rebase made it", folder);
      vc_error_hint (error, "move it somewhere else");
      return FALSE;
    }
  return (rename (folder, draft) == 0 || vc_fail_errno (error, "cannot remove %s", folder))
         && vc_remove_all (draft, error);
}

/* Makes the folder @path with @files (VcChanges), all at once. */
static gboolean
publish (const char *folder, const char *path, const GPtrArray *files, GError **error)
{
  g_autofree char *draft = draft_path (folder);
  if (vc_remove_all (draft, error) && vc_make_folders (draft, error)
      && vc_folder_change (draft, files, error)
      && (rename (draft, path) == 0 || vc_fail_errno (error, "cannot make the folder %s", path)))
    return TRUE;
  vc_remove_all (draft, NULL);
  return FALSE;
}

static void
add_text (GPtrArray *files, const char *path, const char *text)
{
  g_autoptr (VcFile) file = vc_file_new (VC_MODE_FILE, g_bytes_new (text, strlen (text)));
  g_ptr_array_add (files, vc_change_new (path, NULL, file));
}

static gboolean
make_folder (const char *folder, const json_t *request, GError **error)
{
  g_autoptr (json_t) whole = json_pack ("{si}", "format", FORMAT);
  json_object_update (whole, (json_t *) request);
  g_autofree char *text = vc_json_dump (whole), *path = vc_rebase_request_path (folder);
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  add_text (files, ".gitignore", "*\n");
  add_text (files, vc_path_name (path), text);
  return publish (folder, folder, files, error);
}

/* Where a merge can set no markers, they go around a note at the top. */
static VcFile *
with_note (const VcFile *file, const char *note)
{
  gsize size = 0;
  const char *data = file != NULL ? vc_text_of (file->data, &size) : "";
  gboolean is_text = file == NULL || (file->mode != VC_MODE_LINK && memchr (data, 0, size) == NULL);
  GString *text = g_string_new (NULL);
  g_string_printf (
      text, VC_MARKER_UPSTREAM "\n=======\n%s\n%s, or delete the file.\n" VC_MARKER_STEP "\n", note,
      is_text ? "Make the rest of this file what it should be and remove this note"
              : "Put the right file in place of this note");
  g_string_append_len (text, data, is_text ? (gssize) size : 0);
  return vc_file_new (is_text && file != NULL ? file->mode : VC_MODE_FILE,
                      g_string_free_to_bytes (text));
}

/* Adds a file for a person to resolve. Its @note, which is NULL if it has markers, is not hashed,
 * because it may name lines of a recipe that the person edits. */
static void
add_task (GPtrArray *tasks, VcHasher *hasher, const char *path, VcFile *file, const char *note)
{
  VcDigest digest = file != NULL ? vc_digest_of_bytes (file->data) : (VcDigest){ { 0 } };
  vc_hasher_add_text (hasher, path);
  vc_hasher_add (hasher, &digest, sizeof digest);
  g_autoptr (VcFile) marked = note != NULL ? with_note (file, note) : vc_file_ref (file);
  g_ptr_array_add (tasks, vc_change_new (path, NULL, marked));
}

static void
add_conflict (GPtrArray *tasks, VcHasher *hasher, const VcMergedFile *conflict)
{
  VcFile *upstream = conflict->versions[VC_MERGE_UPSTREAM];
  if (vc_merged_file_line (conflict) > 0)
    {
      VcMode mode = upstream != NULL ? upstream->mode : VC_MODE_FILE;
      const VcFile *base = conflict->versions[VC_MERGE_BASE];
      if (base != NULL && base->mode == mode)
        mode = conflict->versions[VC_MERGE_STEP]->mode;
      g_autoptr (VcFile) marked
          = vc_file_new (mode, vc_regions_join (conflict->versions, conflict->regions));
      add_task (tasks, hasher, conflict->path, marked, NULL);
      return;
    }
  g_autofree char *note = g_strconcat (conflict->path, " ", conflict->problem, NULL);
  VcFile *ours = conflict->versions[VC_MERGE_STEP];
  add_task (tasks, hasher, conflict->path, ours != NULL ? ours : upstream, note);
}

/* The files of the merge that conflict. With none, the outcome's files as they are in @tree. */
static gboolean
list_tasks (const VcStep *step, const VcOutcome *outcome, VcTree *tree, GPtrArray *tasks,
            VcHasher *hasher, GError **error)
{
  for (guint i = 0; outcome->merge != NULL && i < outcome->merge->conflicts->len; i++)
    add_conflict (tasks, hasher, outcome->merge->conflicts->pdata[i]);
  if (tasks->len > 0)
    return TRUE;
  for (guint i = 0; i < outcome->files->len; i++)
    {
      const char *path = outcome->files->pdata[i];
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (tree, path, &file, error))
        return FALSE;
      add_task (tasks, hasher, path, file,
                outcome->message != NULL ? outcome->message : step->name);
    }
  return TRUE;
}

static gboolean
has_markers (const VcFile *file)
{
  static const char *const markers[] = { VC_MARKER_UPSTREAM, VC_MARKER_BASE, VC_MARKER_STEP };
  gsize size = 0;
  const char *data = file != NULL ? vc_text_of (file->data, &size) : "";
  for (gsize i = 0; i < G_N_ELEMENTS (markers); i++)
    if (memmem (data, size, markers[i], strlen (markers[i])) != NULL)
      return TRUE;
  return FALSE;
}

static gboolean
is_editor_litter (const char *path)
{
  return g_regex_match_simple ("(~|\\.orig|\\.bak|\\.sw[a-p]|\\.DS_Store|#)$", path, 0, 0);
}

/* Takes the files of @tasks from the folder @path, and any others that the person put there. */
static gboolean
take_resolved (const char *path, const GPtrArray *tasks, VcOverlay *overlay, GPtrArray *open,
               GError **error)
{
  g_autoptr (VcTree) resolved = vc_folder_tree_new (path, error);
  g_autoptr (GPtrArray) found = resolved != NULL ? vc_tree_list (resolved, "", error) : NULL;
  if (found == NULL)
    return FALSE;
  for (guint i = 0; i < tasks->len + found->len; i++)
    {
      const char *name = i < tasks->len ? ((const VcChange *) tasks->pdata[i])->path
                                        : found->pdata[i - tasks->len];
      g_autoptr (VcFile) file = NULL;
      if (i >= tasks->len && is_editor_litter (name))
        continue;
      if (!vc_tree_read (resolved, name, &file, error))
        return FALSE;
      if (!has_markers (file) && !vc_overlay_set (overlay, name, file, error))
        return FALSE;
      if (has_markers (file) && i < tasks->len)
        g_ptr_array_add (open, g_build_filename (path, name, NULL));
    }
  return TRUE;
}

/* A `delete` step takes all that its patterns match, which a merge knows nothing of. */
static gboolean
delete_matches (const VcStep *step, VcOverlay *overlay, GError **error)
{
  g_autoptr (GPtrArray) paths = vc_tree_list (vc_overlay_tree (overlay), "", error);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    if (vc_step_touches (step, paths->pdata[i])
        && !vc_overlay_set (overlay, paths->pdata[i], NULL, error))
      return FALSE;
  return paths != NULL;
}

gboolean
vc_rebase_resolve (const char *folder, const json_t *request, const VcSeries *series,
                   const VcStep *step, VcOutcome *outcome, GPtrArray *open, GError **error)
{
  g_autoptr (VcOverlay) resolved = vc_overlay_new (vc_overlay_tree (series->result));
  if (outcome->merge != NULL)
    vc_overlay_take (resolved, outcome->merge->changes);
  if (step->kind == VC_STEP_DELETE && !delete_matches (step, resolved, error))
    return FALSE;
  g_autoptr (GPtrArray) tasks = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  vc_hasher_add_text (hasher, series->package->name);
  if (!list_tasks (step, outcome, vc_overlay_tree (resolved), tasks, hasher, error)
      || !vc_recipe_step_hash (step->written, hasher, error))
    return FALSE;

  /* The digest keeps an answer from being used for another question. */
  VcDigest digest = vc_hasher_finish (hasher);
  g_autofree char *name = vc_plain_name (step->name, 80);
  g_autofree char *path
      = g_strdup_printf ("%s/%s-%.8s", folder, name, vc_digest_hex (&digest).text);
  if ((!g_file_test (folder, G_FILE_TEST_EXISTS) && !make_folder (folder, request, error))
      || (!g_file_test (path, G_FILE_TEST_EXISTS) && !publish (folder, path, tasks, error))
      || !take_resolved (path, tasks, resolved, open, error))
    return FALSE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (resolved);
  vc_outcome_set_changes (outcome, changes);
  return TRUE;
}
