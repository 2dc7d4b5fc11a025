#include "jobs/rebase/rebase-folder.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "package/declared.h"
#include "tree/folder.h"

#include <stdio.h>
#include <string.h>

#define FORMAT 1
#define REQUEST "request.json"
/* Beside a question's folder or a shown patch: the digest that it had when it was written. */
#define UNEDITED ".unedited"

char *
vc_rebase_folder_path (const VcOperand *operand)
{
  const VcRecipe *recipe = vc_operand_recipe (operand);
  if (recipe == NULL)
    return g_build_filename (operand->files->home, "vendorctl-rebase", NULL);
  g_autofree char *path
      = g_strconcat (recipe->shipped ? vc_path_name (recipe->path) : recipe->path, ".rebase", NULL);
  return g_canonicalize_filename (path, NULL);
}

char *
vc_rebase_request_path (const char *folder)
{
  return g_build_filename (folder, REQUEST, NULL);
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
vc_rebase_step_digest (const VcStep *step, VcHex *digest, GError **error)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  if (!vc_step_hash (step, hasher, error))
    return FALSE;
  VcDigest bytes = vc_hasher_finish (hasher);
  *digest = vc_digest_hex (&bytes);
  return TRUE;
}

/* The same digests for the patches that are files of a checkout. */
static json_t *
list_patches (const VcBuildFiles *files)
{
  json_t *digests = json_object ();
  for (guint i = 0; i < files->deps->declarations->len; i++)
    {
      const GPtrArray *patches
          = ((const VcDeclaration *) files->deps->declarations->pdata[i])->patches;
      for (guint j = 0; j < patches->len; j++)
        {
          const VcCarriedPatch *patch = patches->pdata[j];
          g_autoptr (GBytes) text = patch->path != NULL
                                        ? vc_carried_read (files->context, patch, files->tree, NULL)
                                        : NULL;
          if (text == NULL)
            continue;
          VcDigest digest = vc_digest_of_bytes (text);
          json_object_set_new (digests, vc_digest_hex (&digest).text, json_true ());
        }
    }
  return digests;
}

json_t *
vc_rebase_list_steps (const VcOperand *operand, GError **error)
{
  if (operand->files != NULL)
    return list_patches (operand->files);
  const GPtrArray *variants = operand->variants;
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
              if (!vc_rebase_step_digest (&(VcStep){ .written = steps->pdata[k] }, &digest, error))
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

static gboolean
digest_files (const char *path, VcHex *hex, GError **error)
{
  if (!g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      g_autoptr (GBytes) text = vc_read_file (path, error);
      VcDigest content = text != NULL ? vc_digest_of_bytes (text) : (VcDigest){ { 0 } };
      *hex = vc_digest_hex (&content);
      return text != NULL;
    }
  g_autoptr (VcTree) tree = vc_folder_tree_new (path, error);
  g_autoptr (GPtrArray) paths = tree != NULL ? vc_tree_list (tree, "", error) : NULL;
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (tree, paths->pdata[i], &file, error))
        return FALSE;
      VcDigest content = file != NULL ? vc_digest_of_bytes (file->data) : (VcDigest){ { 0 } };
      vc_hasher_add_text (hasher, paths->pdata[i]);
      vc_hasher_add (hasher, &content, sizeof content);
    }
  VcDigest digest = vc_hasher_finish (hasher);
  *hex = vc_digest_hex (&digest);
  return paths != NULL;
}

static gboolean
note_digest (const char *path, VcHex hex, GError **error)
{
  g_autofree char *note = g_strconcat (path, UNEDITED, NULL);
  return vc_write_file (note, hex.text, strlen (hex.text), error);
}

/* Records the files in @draft as those of the question at @path. */
static gboolean
note_unedited (const char *draft, const char *path, GError **error)
{
  VcHex hex;
  return digest_files (draft, &hex, error) && note_digest (path, hex, error);
}

gboolean
vc_rebase_folder_add (const char *folder, const char *path, const GPtrArray *files, GError **error)
{
  g_autofree char *draft = draft_path (folder);
  if (vc_remove_all (draft, error) && vc_make_folders (draft, error)
      && vc_folder_change (draft, files, error)
      && (strcmp (path, folder) == 0 || note_unedited (draft, path, error))
      && (rename (draft, path) == 0 || vc_fail_errno (error, "cannot make the folder %s", path)))
    return TRUE;
  vc_remove_all (draft, NULL);
  return FALSE;
}

gboolean
vc_rebase_folder_show (const char *path, GBytes *text, GError **error)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  VcDigest digest = vc_digest_of_bytes (text);
  return note_digest (path, vc_digest_hex (&digest), error)
         && vc_write_file (path, data, size, error);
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

gboolean
vc_rebase_file_is_edited (const char *path)
{
  g_autofree char *note = g_strconcat (path, UNEDITED, NULL);
  g_autofree char *noted = NULL;
  VcHex hex;
  return !g_file_get_contents (note, &noted, NULL, NULL) || !digest_files (path, &hex, NULL)
         || strcmp (noted, hex.text) != 0;
}

static gboolean
set_aside (const char *folder, const char *path, VcProgress *progress, GError **error)
{
  g_autofree char *beside = g_path_get_dirname (folder);
  g_autofree char *ignore = g_build_filename (beside, VC_DISCARDED_NAME, ".gitignore", NULL);
  g_autofree char *place
      = g_strdup_printf ("%s/" VC_DISCARDED_NAME "/%s-XXXXXX", beside, vc_path_name (path));
  if (!vc_write_file (ignore, "*\n", 2, error))
    return FALSE;
  if (g_mkdtemp_full (place, 0777) == NULL)
    return vc_fail_errno (error, "cannot set %s aside", path);
  gboolean is_folder
      = g_file_test (path, G_FILE_TEST_IS_DIR) && !g_file_test (path, G_FILE_TEST_IS_SYMLINK);
  g_autofree char *target = g_build_filename (place, is_folder ? NULL : vc_path_name (path), NULL);
  if (rename (path, target) != 0)
    return vc_fail_errno (error, "cannot set %s aside", path);
  vc_say (progress, VC_SAY_NOTICE,
          "your edits at an earlier stop were not used, and are set aside in %s", place);
  return TRUE;
}

static gboolean
is_bookkeeping (const char *name)
{
  return strcmp (name, ".gitignore") == 0 || strcmp (name, REQUEST) == 0
         || g_str_has_suffix (name, UNEDITED) || vc_path_is_reserved (name)
         || g_pattern_match_simple ("*.vendorctl-??????", name); /* a write that was cut off */
}

gboolean
vc_rebase_folder_rescue (const char *folder, GHashTable *taken, VcProgress *progress,
                         GError **error)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      if (!is_bookkeeping (name) && !g_hash_table_contains (taken, path)
          && vc_rebase_file_is_edited (path) && !set_aside (folder, path, progress, error))
        return FALSE;
    }
  return TRUE;
}
