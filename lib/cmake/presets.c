#include "cmake/presets.h"

#include "base/error.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "cmake/includes.h"
#include "cmake/value.h"

#include <string.h>
#include <sys/utsname.h>

#define PRESETS "CMakePresets.json"
#define USER_PRESETS "CMakeUserPresets.json"
#define MAX_EXPANSIONS 1000 /* of macros in one value */

typedef struct
{
  VcTree *tree;
  const char *name;  /* of the preset that is wanted */
  GHashTable *read;  /* the paths of the files that have been read */
  json_t *presets;   /* by name, each with the folder of its file as "fileDir" */
  json_t *variables; /* the wanted preset's, with the inherited ones */
  json_t *environment;
  json_t *fields; /* its other fields */
  guint expansions;
} Presets;

static void expand (Presets *presets, const char *text, const char *folder, GString *result);

static void
add_unknown (GString *result, const char *name)
{
  g_autoptr (VcCmakeValue) gap = vc_cmake_value_new_gap (VC_GAP_UNKNOWN, name);
  g_string_append (result, gap->text);
}

/* The process's own environment is not read, so that the answer is the same for everyone. */
static void
expand_macro (Presets *presets, const char *macro, const char *folder, GString *result)
{
  struct utsname host;
  g_autofree char *name = g_strndup (strchr (macro, '{') + 1, strlen (strchr (macro, '{')) - 2);
  const char *set = vc_json_get_text (presets->environment, name);
  const char *generator = vc_json_get_text (presets->fields, "generator");
  if (g_str_has_prefix (macro, "$env{") && set != NULL && ++presets->expansions < MAX_EXPANSIONS)
    expand (presets, set, folder, result);
  else if (strcmp (macro, "${sourceDir}") == 0)
    g_string_append (result, VC_CMAKE_TREE);
  else if (strcmp (macro, "${fileDir}") == 0)
    g_string_append_printf (result, VC_CMAKE_TREE "%s%s", *folder != '\0' ? "/" : "", folder);
  else if (strcmp (macro, "${presetName}") == 0)
    g_string_append (result, presets->name);
  else if (strcmp (macro, "${generator}") == 0 && generator != NULL)
    g_string_append (result, generator);
  else if (strcmp (macro, "${hostSystemName}") == 0 && uname (&host) == 0)
    g_string_append (result, host.sysname);
  else if (strcmp (macro, "${dollar}") == 0)
    g_string_append_c (result, '$');
  else if (strcmp (macro, "${pathListSep}") == 0)
    g_string_append_c (result, ':');
  else
    add_unknown (result, name);
}

static void
expand (Presets *presets, const char *text, const char *folder, GString *result)
{
  for (const char *at = text; *at != '\0'; at++)
    {
      const char *open = *at == '$' ? at + 1 + strspn (at + 1, G_CSET_a_2_z) : at;
      const char *close = *at == '$' && *open == '{' ? strchr (open, '}') : NULL;
      if (close == NULL)
        {
          g_string_append_c (result, *at);
          continue;
        }
      g_autofree char *macro = g_strndup (at, close + 1 - at);
      expand_macro (presets, macro, folder, result);
      at = close;
    }
}

static char *
expanded (Presets *presets, const char *text, const char *folder)
{
  GString *result = g_string_new (NULL);
  presets->expansions = 0;
  expand (presets, text, folder, result);
  return g_string_free (result, FALSE);
}

static json_t *
parse (GBytes *bytes, const char *path, GError **error)
{
  gsize size, start;
  const char *text = vc_text_of (bytes, &size);
  if (!vc_text_start (bytes, path, &start, error))
    return NULL;
  json_error_t failure;
  g_autoptr (json_t) root = json_loadb (text + start, size - start, 0, &failure);
  if (root == NULL)
    vc_error_set_at (error, VC_ERROR_INVALID, path, (guint) MAX (failure.line, 1),
                     "this is not JSON: %s", failure.text);
  else if (!json_is_object (root))
    vc_error_set_at (error, VC_ERROR_INVALID, path, 1, "a file of presets is one JSON object");
  return json_is_object (root) ? g_steal_pointer (&root) : NULL;
}

static gboolean
read_file (Presets *presets, const char *path, gboolean optional, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (!g_hash_table_add (presets->read, g_strdup (path)))
    return TRUE;
  if (!vc_tree_read (presets->tree, path, &file, error))
    return FALSE;
  if (file == NULL)
    return optional
           || vc_fail (error, VC_ERROR_INVALID, "the presets include %s, which is not there", path);
  g_autoptr (json_t) root = parse (file->data, path, error);
  if (root == NULL)
    return FALSE;

  g_autofree char *folder = vc_path_parent (path);
  gsize index;
  json_t *item;
  json_array_foreach (json_object_get (root, "configurePresets"), index, item)
    {
      const char *name = vc_json_get_text (item, "name");
      if (name == NULL || json_object_get (presets->presets, name) != NULL)
        return vc_fail (error, VC_ERROR_INVALID, "%s: preset %zu needs a name of its own", path,
                        index + 1);
      json_object_set_new (item, "fileDir", vc_json_text (folder));
      json_object_set (presets->presets, name, item);
    }
  json_array_foreach (json_object_get (root, "include"), index, item)
    {
      g_autofree char *written
          = expanded (presets, json_is_string (item) ? json_string_value (item) : "", folder);
      g_autofree char *absolute = *written == '/'
                                      ? g_strdup (written)
                                      : g_strjoin ("/", VC_CMAKE_TREE, folder, written, NULL);
      g_autofree char *inner = vc_cmake_tree_path (absolute);
      if (inner == NULL || *inner == '\0')
        return vc_fail (error, VC_ERROR_INVALID, "%s: include %zu is no file of the tree", path,
                        index + 1);
      if (!read_file (presets, inner, FALSE, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
refuse_name (const Presets *presets, const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  const char *other;
  json_t *preset;
  json_object_foreach (presets->presets, other, preset)
    if (!json_is_true (json_object_get (preset, "hidden")))
      g_ptr_array_add (names, (char *) other);
  g_autofree char *list = g_strjoinv (", ", (char **) names->pdata);
  vc_error_set (error, VC_ERROR_INVALID, "there is no configure preset called %s", name);
  if (names->len > 0)
    vc_error_hint (error, "choose from %s", list);
  else
    vc_error_hint (error, "presets are read from " PRESETS " at the root of the tree");
  return FALSE;
}

/* Adds what the preset @name has, and the wanted one lacks so far. @done has those already added.
 */
static gboolean
inherit (Presets *presets, const char *name, GHashTable *done, GError **error)
{
  json_t *preset = json_object_get (presets->presets, name);
  if (preset == NULL)
    return refuse_name (presets, name, error);
  if (!g_hash_table_add (done, preset))
    return TRUE;
  if (g_hash_table_size (done) > VC_MAX_PATH_DEPTH)
    return vc_fail (error, VC_ERROR_INVALID, "the preset %s has too many parents", presets->name);
  json_object_update_missing (presets->variables, json_object_get (preset, "cacheVariables"));
  json_object_update_missing (presets->environment, json_object_get (preset, "environment"));
  json_object_update_missing (presets->fields, preset);

  json_t *parents = json_object_get (preset, "inherits");
  if (json_is_string (parents))
    return inherit (presets, json_string_value (parents), done, error);
  gsize index;
  json_t *parent;
  json_array_foreach (parents, index, parent)
    if (!inherit (presets, json_is_string (parent) ? json_string_value (parent) : "", done, error))
      return FALSE;
  return TRUE;
}

char *
vc_cmake_untyped_mark (const char *name)
{
  return g_strconcat ("untyped ", name, NULL);
}

static void
note_type (GHashTable *settings, const char *name, gboolean typed)
{
  g_autofree char *mark = vc_cmake_untyped_mark (name);
  if (typed)
    g_hash_table_remove (settings, mark);
  else
    g_hash_table_insert (settings, g_steal_pointer (&mark), g_strdup ("1"));
}

/* A value is a string, a boolean, an object with one of those as its `value`, or null. */
static gboolean
add_setting (Presets *presets, GHashTable *settings, const char *name, const json_t *value,
             GError **error)
{
  gboolean typed = json_is_boolean (value) || json_object_get (value, "type") != NULL;
  if (json_is_object (value))
    value = json_object_get (value, "value");
  else if (value == NULL || json_is_null (value))
    return TRUE;
  if (!json_is_string (value) && !json_is_boolean (value))
    return vc_fail (error, VC_ERROR_INVALID, "the preset %s must give %s a string or a boolean",
                    presets->name, name);
  const char *text = json_is_true (value) ? "TRUE" : "FALSE";
  if (json_is_string (value))
    text = json_string_value (value);
  note_type (settings, name, typed);
  g_hash_table_insert (settings, g_strdup (name),
                       expanded (presets, text, vc_json_get_text (presets->fields, "fileDir")));
  return TRUE;
}

static gboolean
add_settings (Presets *presets, GHashTable *settings, GError **error)
{
  static const char *const fields[][2] = { { "generator", "CMAKE_GENERATOR" },
                                           { "toolchainFile", "CMAKE_TOOLCHAIN_FILE" },
                                           { "installDir", "CMAKE_INSTALL_PREFIX" } };
  const char *name;
  json_t *value;
  json_object_foreach (presets->variables, name, value)
    if (!add_setting (presets, settings, name, value, error))
      return FALSE;
  json_object_foreach (presets->environment, name, value)
    {
      g_autofree char *reference = g_strconcat ("ENV{", name, "}", NULL);
      if (!add_setting (presets, settings, reference, value, error))
        return FALSE;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    if (!add_setting (presets, settings, fields[i][1],
                      json_object_get (presets->fields, fields[i][0]), error))
      return FALSE;
  return TRUE;
}

static gboolean
add_preset (VcTree *tree, const char *name, GHashTable *settings, GError **error)
{
  g_autoptr (GHashTable) read = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) done = g_hash_table_new (NULL, NULL);
  g_autoptr (json_t) all = json_object ();
  g_autoptr (json_t) variables = json_object ();
  g_autoptr (json_t) environment = json_object ();
  g_autoptr (json_t) fields = json_object ();
  Presets presets = { tree, name, read, all, variables, environment, fields, 0 };
  if (!read_file (&presets, PRESETS, TRUE, error)
      || !read_file (&presets, USER_PRESETS, TRUE, error))
    return FALSE;
  if (json_is_true (json_object_get (json_object_get (all, name), "hidden")))
    return refuse_name (&presets, name, error);
  return inherit (&presets, name, done, error) && add_settings (&presets, settings, error);
}

/* A user may give a file of @tree by its absolute path. That is the file of the tree that has the
 * same last parts and the same content. Any other @path stays as it is. */
static char *
path_in_tree (VcTree *tree, const char *path)
{
  for (const char *slash = *path == '/' ? path : NULL; slash != NULL;
       slash = strchr (slash + 1, '/'))
    {
      g_autofree char *inside = vc_path_clean (slash + 1, NULL);
      g_autoptr (VcFile) file = NULL;
      g_autofree char *text = NULL;
      gsize size;
      if (inside == NULL || *inside == '\0' || !vc_tree_read (tree, inside, &file, NULL)
          || file == NULL || !g_file_test (path, G_FILE_TEST_IS_REGULAR)
          || !g_file_get_contents (path, &text, &size, NULL))
        continue;
      g_autoptr (GBytes) given = g_bytes_new_static (text, size);
      if (g_bytes_equal (given, file->data))
        return vc_path_join (VC_CMAKE_TREE, inside);
    }
  return g_strdup (path);
}

static void
add_definition (VcTree *tree, GHashTable *settings, const char *definition)
{
  char *name = g_strndup (definition, strcspn (definition, ":="));
  g_auto (GStrv) items = g_strsplit (strchr (definition, '=') + 1, ";", -1);
  for (char **item = items; vc_cmake_is_hook (name) && *item != NULL; item++)
    {
      g_autofree char *given = *item;
      *item = path_in_tree (tree, given);
    }
  note_type (settings, name, definition[strlen (name)] == ':');
  g_hash_table_insert (settings, name, g_strjoinv (";", items));
}

GHashTable *
vc_cmake_settings (VcTree *tree, const char *preset, char *const *definitions, GError **error)
{
  g_autoptr (GHashTable) settings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (preset != NULL && !add_preset (tree, preset, settings, error))
    return NULL;
  for (; definitions != NULL && *definitions != NULL; definitions++)
    add_definition (tree, settings, *definitions);
  const char *toolchain = g_hash_table_lookup (settings, "ENV{CMAKE_TOOLCHAIN_FILE}");
  if (toolchain != NULL && !g_hash_table_contains (settings, "CMAKE_TOOLCHAIN_FILE"))
    g_hash_table_insert (settings, g_strdup ("CMAKE_TOOLCHAIN_FILE"), g_strdup (toolchain));
  return g_steal_pointer (&settings);
}
