#include "jobs/import/draft.h"

#include "archive/uncompress.h"
#include "base/between.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/url.h"
#include "jobs/add/versioned.h"

#include <string.h>

VcDraft *
vc_draft_new (const VcContext *context, const char *recipe_path, const VcRecipeEdit *edit)
{
  VcDraft *draft = g_new (VcDraft, 1);
  *draft = (VcDraft){ .context = context,
                      .folder = g_path_get_dirname (recipe_path),
                      .step_folder = g_strdup (vc_recipe_edit_patch_dir (edit)),
                      .sources = vc_node_new (VC_NODE_MAP),
                      .options = vc_node_new (VC_NODE_MAP),
                      .left_out = g_ptr_array_new_with_free_func (g_free) };
  return draft;
}

void
vc_draft_free (VcDraft *draft)
{
  if (draft->unpacked != NULL)
    vc_remove_all (draft->unpacked, NULL);
  g_free (draft->unpacked);
  g_free (draft->root);
  g_ptr_array_unref (draft->left_out);
  vc_node_free (draft->options);
  vc_node_free (draft->sources);
  g_free (draft->step_folder);
  g_free (draft->folder);
  g_free (draft);
}

VcNode *
vc_draft_add_source (VcDraft *draft, const char *name, const char *version)
{
  g_autofree char *stem
      = g_strcanon (g_strdup (name), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-._", '-');
  g_autofree char *unique = g_strdup (stem);
  for (guint number = 2; vc_node_get (draft->sources, unique) != NULL; number++)
    {
      g_free (unique);
      unique = g_strdup_printf ("%s-%u", stem, number);
    }
  VcNode *source = vc_node_new_map ("version", version, NULL);
  vc_node_set (draft->sources, unique, source);
  return source;
}

/* A path counts from @folder, and a URL loses its credentials. */
static char *
written_location (const char *folder, const char *location)
{
  return *location == '/' ? vc_path_between (folder, location) : vc_url_redact (location);
}

static VcNode *
location_node (const VcDraft *draft, const char *location, const char *version)
{
  g_autofree char *written = written_location (draft->folder, location);
  return vc_versioned_location (written, version);
}

void
vc_draft_set_location (const VcDraft *draft, VcNode *source, const char *key, const char *location)
{
  const char *version = strcmp (key, "git") != 0 ? vc_node_text (source, "version") : NULL;
  vc_node_set (source, key, location_node (draft, location, version));
}

void
vc_draft_set_locations (const VcDraft *draft, VcNode *source, const char *key,
                        const GPtrArray *locations)
{
  if (locations->len == 1)
    {
      vc_draft_set_location (draft, source, key, locations->pdata[0]);
      return;
    }
  VcNode *list = vc_node_new (VC_NODE_LIST);
  for (guint i = 0; i < locations->len; i++)
    g_ptr_array_add (list->items,
                     location_node (draft, locations->pdata[i], vc_node_text (source, "version")));
  vc_node_set (source, key, list);
}

void
vc_draft_set (VcNode *map, const char *key, const char *text)
{
  if (text != NULL)
    vc_node_set (map, key, vc_node_new_text (text));
}

void
vc_draft_set_versioned (VcNode *source, const char *key, const char *text)
{
  if (text != NULL)
    vc_node_set (source, key, vc_versioned_text (text, text, vc_node_text (source, "version")));
}

static void
set_number (VcNode *map, const char *key, guint number)
{
  g_autofree char *text = g_strdup_printf ("%u", number);
  vc_node_set (map, key, vc_node_new_plain (text));
}

VcNode *
vc_draft_patch (const VcDraft *draft, const char *kind, const char *location, guint strip,
                guint fuzz)
{
  g_autofree char *written = written_location (draft->step_folder, location);
  VcNode *step = vc_node_new_map (kind, written, NULL);
  if (strip != 1)
    set_number (step, "strip", strip);
  if (fuzz != 0)
    set_number (step, "fuzz", fuzz);
  return step;
}

VcNode *
vc_draft_copy (const VcDraft *draft, const char *location, const char *to)
{
  g_autofree char *written = written_location (draft->step_folder, location);
  return vc_node_new_map ("copy", written, "to", to, NULL);
}

VcNode *
vc_draft_add_step (VcNode *source, VcNode *step)
{
  if (vc_node_get (source, "steps") == NULL)
    vc_node_set (source, "steps", vc_node_new (VC_NODE_LIST));
  g_ptr_array_add (vc_node_get (source, "steps")->items, step);
  return step;
}

void
vc_draft_leave_out (VcDraft *draft, const char *file, guint line, const char *format, ...)
{
  g_autoptr (GString) text = g_string_new (vc_path_name (file));
  if (line > 0)
    g_string_append_printf (text, ":%u", line);
  g_string_append (text, ": ");
  va_list arguments;
  va_start (arguments, format);
  g_string_append_vprintf (text, format, arguments);
  va_end (arguments);

  /* It becomes a comment, so it must be one line to YAML. */
  g_autofree char *valid = g_utf8_make_valid (text->str, -1);
  g_string_truncate (text, 0);
  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);
      g_string_append_unichar (text, g_unichar_isgraph (c) && !g_unichar_isspace (c) ? c : ' ');
    }
  if (!g_ptr_array_find_with_equal_func (draft->left_out, text->str, g_str_equal, NULL))
    g_ptr_array_add (draft->left_out, g_strdup (text->str));
}

static gboolean
set_each (VcRecipeEdit *edit, const char *key, const VcNode *map, GError **error)
{
  for (guint i = 0; i < vc_node_count (map); i++)
    if (!vc_recipe_edit_set (edit, VC_KEYS (key, vc_node_key (map, i)->text), vc_node_item (map, i),
                             error))
      return FALSE;
  return TRUE;
}

GBytes *
vc_draft_finish (const VcDraft *draft, VcRecipeEdit *edit, GError **error)
{
  if (!set_each (edit, "sources", draft->sources, error)
      || !set_each (edit, "options", draft->options, error))
    return NULL;
  GBytes *edited = vc_recipe_edit_text (edit);
  gsize size;
  const char *start = vc_text_of (edited, &size);
  GString *text = g_string_new_len (start, (gssize) size);
  gboolean is_json = text->str[strspn (text->str, " \t\r\n\xef\xbb\xbf")] == '{';
  if (draft->left_out->len == 0 || is_json)
    return g_string_free_to_bytes (text);

  const char *eol = vc_text_line_end (edited);
  g_string_append_printf (text, "%s# Left out of the import of %s:%s", eol,
                          vc_node_key (draft->sources, 0)->text, eol);
  for (guint i = 0; i < draft->left_out->len; i++)
    g_string_append_printf (text, "# - %s%s", (char *) draft->left_out->pdata[i], eol);
  return g_string_free_to_bytes (text);
}

char *
vc_import_read_text (const char *path, GError **error)
{
  g_autoptr (GBytes) bytes = vc_read_file (path, error);
  gsize start = 0, size;
  if (bytes == NULL || !vc_text_start (bytes, path, &start, error))
    return NULL;
  const char *text = vc_text_of (bytes, &size);
  if (memchr (text, '\0', size) != NULL)
    return vc_fail_at_null (error, VC_ERROR_INVALID, path, 0, "it is not a text file");
  return g_strndup (text + start, size - start);
}

json_t *
vc_import_read_json (const char *path, GError **error)
{
  g_autofree char *text = vc_import_read_text (path, error);
  if (text == NULL)
    return NULL;
  json_error_t problem;
  g_autoptr (json_t) json = json_loads (text, 0, &problem);
  if (json == NULL)
    return vc_fail_at_null (error, VC_ERROR_INVALID, path, MAX (problem.line, 0),
                            "it is not JSON: %s", problem.text);
  if (!json_is_object (json))
    return vc_fail_at_null (error, VC_ERROR_INVALID, path, 0, "it is not a JSON object");
  return g_steal_pointer (&json);
}

VcPatch *
vc_import_read_patch (const char *path, GError **error)
{
  g_autoptr (GBytes) stored = vc_read_file (path, error);
  g_autoptr (GBytes) text
      = stored != NULL ? vc_uncompress (stored, VC_MAX_PATCH_BYTES, path, error) : NULL;
  return text != NULL ? vc_patch_parse (text, path, error) : NULL;
}

gboolean
vc_import_has (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  return g_file_test (path, G_FILE_TEST_EXISTS);
}
