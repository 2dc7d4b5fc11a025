#include "jobs/rebase/rebase-folder.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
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

gboolean
vc_rebase_folder_add (const char *folder, const char *path, const GPtrArray *files, GError **error)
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

gboolean
vc_rebase_folder_make (const char *folder, const json_t *request, GError **error)
{
  if (g_file_test (folder, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autoptr (json_t) whole = json_pack ("{si}", "format", FORMAT);
  json_object_update (whole, (json_t *) request);
  g_autofree char *text = vc_json_dump (whole), *path = vc_rebase_request_path (folder);
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  add_text (files, ".gitignore", "*\n");
  add_text (files, vc_path_name (path), text);
  return vc_rebase_folder_add (folder, folder, files, error);
}

gboolean
vc_rebase_request_write (const char *folder, const json_t *request, GError **error)
{
  g_autofree char *text = vc_json_dump (request), *path = vc_rebase_request_path (folder);
  return vc_write_file (path, text, strlen (text), error);
}
