#include "jobs/export/export.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "package/commits.h"
#include "patch/diff.h"
#include "tree/folder.h"

#include <string.h>

#define LONGEST_TITLE 60
#define RECORD_NAME ".vendorctl-export"
#define RECORD_AREA "exports"
#define DIGITS ((int) sizeof (VcHex) - 1)

typedef struct
{
  const VcPackage *package;
  VcApplier applier;
  GPtrArray *patches;
} Export;

static void
patch_free (gpointer data)
{
  VcExportPatch *patch = data;
  g_free (patch->name);
  g_bytes_unref (patch->text);
  g_free (patch);
}

/* All numbers of a source have one width, so that the names sort in their order. */
static char *
numbered_name (const Export *export, const char *title)
{
  /* A title that is a path is cut to its file name. One with words, such as "delete docs/old",
   * stays whole. */
  g_autofree char *stem
      = g_str_to_ascii (strchr (title, ' ') != NULL ? title : vc_path_name (title), "C");
  stem[strlen (stem) - vc_compressed_ending (stem)] = '\0';
  if (g_str_has_suffix (stem, ".patch") || g_str_has_suffix (stem, ".diff"))
    *strrchr (stem, '.') = '\0';
  const char *start = stem + (strspn (stem, "0123456789") == 4 && stem[4] == '-' ? 5 : 0);

  GString *name = g_string_new (NULL);
  g_string_printf (name, "%0*u-", export->package->steps->len < 9990 ? 4 : 7,
                   export->patches->len + 1);
  for (const char *at = start; *at != '\0' && at - start < LONGEST_TITLE; at++)
    if (g_ascii_isalnum (*at) || *at == '_' || *at == '.')
      g_string_append_c (name, *at);
    else if (name->str[name->len - 1] != '-')
      g_string_append_c (name, '-');
  while (name->str[name->len - 1] == '-' || name->str[name->len - 1] == '.')
    g_string_truncate (name, name->len - 1);
  return g_string_free (g_string_append (name, ".patch"), FALSE);
}

static gboolean
add_patch (const Export *export, const char *title, const VcMessage *message,
           const GPtrArray *changes, GError **error)
{
  if (changes->len == 0)
    return TRUE;
  VcPatchOptions options = { .strip = 1, .applier = export->applier };
  g_autofree char *preamble = vc_message_mail (message);
  GBytes *text = vc_diff_write (changes, preamble, &options, error);
  if (text == NULL)
    {
      vc_error_within (error, "%s: %s", export->package->name, title);
      return FALSE;
    }
  VcExportPatch *patch = g_new (VcExportPatch, 1);
  *patch = (VcExportPatch){ numbered_name (export, title), text };
  g_ptr_array_add (export->patches, patch);
  return TRUE;
}

/* Other tools unpack everything, so a patch deletes what `include` and `exclude` leave out. */
static gboolean
add_filter (const Export *export, GError **error)
{
  const VcPin *pin = export->package->pin;
  if (pin->include == NULL && pin->exclude == NULL)
    return TRUE;
  VcTree *whole = vc_tree_unfiltered (pin->tree);
  g_autoptr (GPtrArray) all = vc_tree_list (whole, "", error);
  g_autoptr (GPtrArray) kept = all != NULL ? vc_tree_list (pin->tree, "", error) : NULL;
  if (kept == NULL)
    return FALSE;

  g_autoptr (GPtrArray) gone = g_ptr_array_new ();
  for (guint i = 0, k = 0; i < all->len; i++)
    if (k < kept->len && strcmp (all->pdata[i], kept->pdata[k]) == 0)
      k++;
    else
      {
        vc_tree_want (whole, all->pdata[i]);
        g_ptr_array_add (gone, all->pdata[i]);
      }
  g_autoptr (VcOverlay) overlay = vc_overlay_new (whole);
  for (guint i = 0; i < gone->len; i++)
    if (!vc_overlay_set (overlay, gone->pdata[i], NULL, error))
      return FALSE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (overlay);
  g_autoptr (VcMessage) message = vc_message_new (NULL, NULL);
  vc_message_complete (message, "Delete the files that the recipe leaves out.");
  return add_patch (export, "excluded files", message, changes, error);
}

GPtrArray *
vc_export_patches (VcPackage *package, VcApplier applier, GError **error)
{
  g_autoptr (GPtrArray) patches = g_ptr_array_new_with_free_func (patch_free);
  const Export export = { package, applier, patches };
  g_auto (VcSeries) series = { .package = package };
  if (!vc_package_load (package, error) || !add_filter (&export, error))
    return NULL;
  g_autoptr (GPtrArray) commits = vc_series_commits (&series, VC_COMMITS_FOR_EXPORT, error);
  for (guint i = 0; commits != NULL && i < commits->len; i++)
    {
      const VcStepCommit *commit = commits->pdata[i];
      if (!add_patch (&export, commit->name, commit->message, commit->changes, error))
        return NULL;
    }
  return commits != NULL ? g_steal_pointer (&patches) : NULL;
}

gboolean
vc_export_check_alone (const VcSource *source, GError **error)
{
  for (guint i = 0; i < source->inner->len; i++)
    {
      const VcSource *inner = source->inner->pdata[i];
      if (!g_ptr_array_find (source->recipe->sources, inner, NULL))
        continue;
      vc_error_set_at (error, VC_ERROR_REFUSED, inner->node->file, inner->node->line,
                       "%s goes into %s, inside %s, but the build would fetch it beside that",
                       inner->name, inner->into, source->name);
      vc_error_hint (error, "give it an `into` outside %s, or export one of them with --only",
                     source->into);
      return FALSE;
    }
  return TRUE;
}

/* Packagers' tools call GNU patch, so that is tried first. */
static GPtrArray *
series_patches (const VcContext *context, const VcSource *source, GError **error)
{
  g_autoptr (VcPackage) package = vc_package_of_source (context, source);
  g_autoptr (GError) problem = NULL;
  GPtrArray *patches = vc_export_patches (package, VC_APPLIER_GNU, &problem);
  if (patches != NULL)
    return patches;
  if (!g_error_matches (problem, VC_ERROR, VC_ERROR_REFUSED))
    g_propagate_error (error, g_steal_pointer (&problem));
  else if ((patches = vc_export_patches (package, VC_APPLIER_GIT, error)) != NULL)
    vc_say (context->progress, VC_SAY_NOTICE, "%s; apply this series with `git apply`",
            vc_error_text (problem));
  return patches;
}

gboolean
vc_export_series (const VcContext *context, const VcRecipe *recipe, VcOverlay *files,
                  GError **error)
{
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      const char *folder = recipe->sources->len > 1 ? source->name : "";
      g_autoptr (GPtrArray) patches = series_patches (context, source, error);
      if (patches == NULL)
        return FALSE;
      g_autoptr (GString) series = g_string_new (NULL);
      for (guint k = 0; k < patches->len; k++)
        {
          const VcExportPatch *patch = patches->pdata[k];
          g_autofree char *path = vc_path_join (folder, patch->name);
          g_string_append_printf (series, "%s\n", patch->name);
          if (!vc_overlay_write (files, path, g_bytes_ref (patch->text), error))
            return FALSE;
        }
      g_autofree char *path = vc_path_join (folder, "series");
      if (!vc_overlay_write (files, path, g_string_free_to_bytes (g_steal_pointer (&series)),
                             error))
        return FALSE;
    }
  return TRUE;
}

/* The record of an export has a line for each file, as sha256sum writes it. */
static void
add_to_record (GString *record, const VcChange *made)
{
  VcDigest digest = vc_digest_of_bytes (made->after->data);
  g_string_append_printf (record, "%s  %s\n", vc_digest_hex (&digest).text, made->path);
}

/* An export folder with no record file may have its record in the cache. That form has a digest, a
 * path and a NUL for each file. */
static char *
record_from_cache (const VcContext *context, const char *to)
{
  g_autofree char *absolute = g_canonicalize_filename (to, NULL);
  VcDigest key = vc_digest_of (absolute, strlen (absolute));
  g_autoptr (GBytes) kept = vc_cache_get_record (context->cache, RECORD_AREA, &key);
  gsize size = 0;
  const char *text = kept != NULL ? vc_text_of (kept, &size) : "";
  GString *record = g_string_new (NULL);
  for (gsize at = 0; at + DIGITS < size && text[size - 1] == '\0'; at += strlen (text + at) + 1)
    g_string_append_printf (record, "%.*s  %s\n", DIGITS, text + at, text + at + DIGITS);
  return g_string_free (record, FALSE);
}

static char *
read_record (const VcContext *context, VcTree *folder, const char *to, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (!vc_tree_read (folder, RECORD_NAME, &file, error))
    return NULL;
  if (file == NULL)
    return record_from_cache (context, to);
  gsize size;
  const char *text = vc_text_of (file->data, &size);
  return g_strndup (text, size);
}

/* Files that are still as the last export left them may go; all others are somebody's work. */
static gboolean
remove_earlier (const char *record, VcOverlay *folder, GError **error)
{
  g_auto (GStrv) lines = g_strsplit_set (record, "\r\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      const char *path = strlen (*line) > DIGITS + 2 ? *line + DIGITS + 2 : "";
      g_autoptr (VcFile) file = NULL;
      if (vc_path_is_valid (path) && !vc_tree_read (vc_overlay_tree (folder), path, &file, error))
        return FALSE;
      if (file == NULL)
        continue;
      VcDigest digest = vc_digest_of_bytes (file->data);
      if (g_str_has_prefix (*line, vc_digest_hex (&digest).text)
          && !vc_overlay_set (folder, path, NULL, error))
        return FALSE;
    }
  return TRUE;
}

/* Keeps @file, which is at @path, under the first free name of the form PATH.~N~. */
static gboolean
set_aside (const VcContext *context, VcOverlay *folder, const char *to, const char *path,
           VcFile *file, GError **error)
{
  for (guint number = 1;; number++)
    {
      g_autofree char *backup = g_strdup_printf ("%s.~%u~", path, number);
      g_autoptr (VcFile) there = NULL;
      if (!vc_tree_read (vc_overlay_tree (folder), backup, &there, error))
        return FALSE;
      if (there != NULL)
        continue;
      vc_say (context->progress, VC_SAY_NOTICE, "%s/%s is set aside as %s", to, path, backup);
      return vc_overlay_set (folder, backup, file, error);
    }
}

static gboolean
place_file (const VcContext *context, const VcChange *made, VcOverlay *folder, const char *to,
            gboolean force, GError **error)
{
  g_autoptr (VcFile) there = NULL;
  if (!vc_tree_read (vc_overlay_tree (folder), made->path, &there, error))
    return FALSE;
  gboolean is_in_the_way = there != NULL && !vc_file_equal (there, made->after);
  if (is_in_the_way && !force)
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "%s/%s exists, and is not known as an earlier export's", to, made->path);
      vc_error_hint (error, "choose another folder, or replace it with --force");
      return FALSE;
    }
  return (!is_in_the_way || set_aside (context, folder, to, made->path, there, error))
         && vc_overlay_set (folder, made->path, made->after, error);
}

gboolean
vc_export_write (const VcContext *context, const GPtrArray *files, const char *to, gboolean force,
                 GError **error)
{
  g_autoptr (VcTree) tree = vc_make_folders (to, error) ? vc_folder_tree_new (to, error) : NULL;
  g_autofree char *earlier = tree != NULL ? read_record (context, tree, to, error) : NULL;
  if (earlier == NULL)
    return FALSE;
  g_autoptr (VcOverlay) folder = vc_overlay_new (tree);
  if (!remove_earlier (earlier, folder, error))
    return FALSE;

  g_autoptr (GString) record = g_string_new (NULL);
  for (guint i = 0; i < files->len; i++)
    {
      add_to_record (record, files->pdata[i]);
      if (!place_file (context, files->pdata[i], folder, to, force, error))
        return FALSE;
    }
  if (!vc_overlay_write (folder, RECORD_NAME, g_bytes_new (record->str, record->len), error))
    return FALSE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (folder);
  return vc_folder_change (to, changes, error);
}
