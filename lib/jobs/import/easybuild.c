/* An EasyBuild easyconfig: its own sources, its components, and the extensions that it patches. */
#include "jobs/import/readers.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/url.h"
#include "jobs/import/easyconfig.h"
#include "jobs/import/strip-level.h"
#include "pin/file-name.h"
#include "tree/folder.h"

#include <string.h>

gboolean
vc_easybuild_knows (const char *path)
{
  return g_str_has_suffix (path, ".eb");
}

#define leave_out(part, value, ...)                                                                \
  vc_draft_leave_out ((part)->file->draft, (part)->file->path, vc_easy_line (value), __VA_ARGS__)

/* A parameter that is a list may be given as its only item. */
static gsize
count_of (const VcValue *list)
{
  if (list == NULL)
    return 0;
  return vc_is_sequence (list) ? list->length : 1;
}

static VcValue *
item_of (VcValue *list, gsize index)
{
  return vc_is_sequence (list) ? list->items[index] : list;
}

/* Sets *@text to the item @key of the dict @entry, or to NULL if it has none. */
static gboolean
optional_text (const VcEasyPart *part, const VcValue *entry, const char *key, const char **text,
               GError **error)
{
  VcValue *value = vc_easy_item (entry, key);
  *text = value != NULL ? vc_easy_text (part, value, key, error) : NULL;
  return value == NULL || *text != NULL;
}

/* Where EasyBuild looks for the file @name: beside the easyconfig, or in the folder of the
 * software @other, if that is not NULL. */
static char *
local_path (const VcEasyPart *part, const char *name, const char *other)
{
  g_autofree char *folder = g_path_get_dirname (part->file->path);
  g_autofree char *beside = g_canonicalize_filename (name, folder);
  if (other == NULL || g_file_test (beside, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&beside);
  g_autofree char *relative = g_strdup_printf (
      "../../%c/%s/%s", g_ascii_isalpha (*other) ? g_ascii_tolower (*other) : '0', other, name);
  return g_canonicalize_filename (relative, folder);
}

/* The easyblocks for Python have the package index as their default. */
static VcValue *
default_urls (const VcEasyPart *part)
{
  VcEasyconfig *file = part->file;
  const VcTable *globals = &file->script.globals->names;
  VcValue *easyblock = vc_easy_get (part, "easyblock");
  if (easyblock == NULL && part->is_extension)
    easyblock = vc_table_get (globals, "exts_defaultclass");
  if (easyblock == NULL)
    easyblock = vc_table_get (globals, "easyblock");
  const char *name = vc_value_text (&file->eval, easyblock);
  if (name == NULL || !g_strv_contains (VC_KEYS ("PythonPackage", "PythonBundle"), name))
    return NULL;
  return vc_table_get (&file->eval.universe.names, "PYPI_SOURCE");
}

/* The URLs of the file @name. @entry is its dict or its name. */
static GPtrArray *
urls_of (const VcEasyPart *part, const VcValue *entry, const char *name)
{
  GPtrArray *urls = g_ptr_array_new_with_free_func (g_free);
  if (vc_url_has_scheme (name))
    {
      g_ptr_array_add (urls, g_strdup (name));
      return urls;
    }
  VcValue *lists[] = { vc_easy_item (entry, "source_urls"), vc_easy_get (part, "source_urls") };
  if (lists[0] == NULL && lists[1] == NULL)
    lists[1] = default_urls (part);
  for (gsize l = 0; l < G_N_ELEMENTS (lists); l++)
    for (gsize i = 0; i < count_of (lists[l]); i++)
      {
        /* A pair is a start and an ending, between which the name goes. */
        VcValue *base = item_of (lists[l], i);
        gboolean is_pair = vc_is_sequence (base) && base->length == 2;
        g_autoptr (GError) failure = NULL;
        const char *start = vc_easy_text (part, is_pair ? base->items[0] : base, "it", &failure);
        const char *ending = is_pair ? vc_easy_text (part, base->items[1], "it", NULL) : NULL;
        if (start != NULL && vc_url_has_scheme (start))
          g_ptr_array_add (urls, g_build_path ("/", start, name, ending, NULL));
        else
          leave_out (part, entry, "a URL of %s: %s", name,
                     vc_is_unknown (base) ? base->why
                     : failure != NULL    ? failure->message
                                          : "it has no scheme");
      }
  return urls;
}

static gboolean
is_archive (const char *name)
{
  return g_regex_match_simple (VC_ARCHIVE_ENDING "|\\.(tb2|gtgz|crate)$", name,
                               G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The commit that @revision names in the repository at @url. */
static gboolean
resolve (const VcEasyPart *part, const char *url, const char *revision, VcCommitId *commit,
         GError **error)
{
  if (vc_commit_id_parse (revision, commit))
    return TRUE;
  g_autoptr (VcGitRepo) repo = vc_git_open (part->file->draft->context->fetcher, url, error);
  if (repo != NULL && vc_git_resolve (repo, revision, commit, error))
    return TRUE;
  vc_error_within (error, "git_config gives %s, which is not a full commit id", revision);
  return FALSE;
}

static VcNode *
add_repository (const VcEasyPart *part, const VcValue *config, const char *name,
                const char *version, GError **error)
{
  const char *key = vc_easy_item (config, "commit") != NULL ? "commit" : "tag";
  const char *host = vc_easy_text (part, vc_easy_item (config, "url"), "git_config's url", error);
  const char *project = host != NULL ? vc_easy_text (part, vc_easy_item (config, "repo_name"),
                                                     "git_config's repo_name", error)
                                     : NULL;
  const char *revision
      = project != NULL ? vc_easy_text (part, vc_easy_item (config, key), "git_config's tag", error)
                        : NULL;
  if (revision == NULL)
    return NULL;
  g_autofree char *folder = g_build_path ("/", host, project, NULL);
  g_autofree char *url = g_strconcat (folder, ".git", NULL);
  VcCommitId commit;
  if (!resolve (part, url, revision, &commit, error))
    return NULL;

  VcNode *source = vc_draft_add_source (part->file->draft, name, version);
  vc_draft_set_location (part->file->draft, source, "git", url);
  vc_draft_set_versioned (source, "ref", strcmp (key, "tag") == 0 ? revision : NULL);
  vc_draft_set (source, "commit", commit.text);
  gboolean recursive = vc_value_truth (vc_easy_item (config, "recursive"));
  vc_node_set (source, "submodules", vc_node_new_plain (recursive ? "true" : "false"));
  for (const char *const *other
       = VC_KEYS ("keep_git_dir", "recurse_submodules", "extra_config_params");
       *other != NULL; other++)
    if (vc_value_truth (vc_easy_item (config, *other)))
      leave_out (part, config, "`%s` of %s", *other, name);
  return source;
}

/* Adds the source that @entry describes, which is at @index in its list. */
static VcNode *
add_source (const VcEasyPart *part, VcValue *entry, gsize index, GError **error)
{
  VcValue *named = entry->kind == VC_VALUE_DICT ? vc_easy_item (entry, "filename") : entry;
  const char *file = vc_easy_text (part, named, "the name of a source", error);
  const char *download, *other;
  if (file == NULL || !optional_text (part, entry, "download_filename", &download, error)
      || !optional_text (part, entry, "alt_location", &other, error))
    return NULL;
  g_autofree char *project = index > 0 ? vc_file_name_project (vc_path_name (file)) : NULL;
  const char *name = project != NULL ? project : part->name;
  const char *version = index == 0 ? part->version : NULL;
  const VcValue *command = vc_easy_item (entry, "extract_cmd");
  if (command != NULL)
    leave_out (part, command, "the command that unpacks %s", file);
  if (vc_easy_item (entry, "git_config") != NULL)
    return add_repository (part, vc_easy_item (entry, "git_config"), name, version, error);

  const char *sha256 = vc_easy_sha256 (part, vc_path_name (file), index);
  if (sha256 == NULL)
    return vc_fail_at_null (error, VC_ERROR_INVALID, part->file->path, vc_easy_line (entry),
                            "there is no SHA-256 for %s", file);
  g_autoptr (GPtrArray) urls = urls_of (part, entry, download != NULL ? download : file);
  g_autofree char *local = local_path (part, file, other);
  if (urls->len == 0 && !g_file_test (local, G_FILE_TEST_EXISTS))
    leave_out (part, entry, "where %s comes from: the recipe looks for it beside the easyconfig",
               file);
  if (urls->len == 0)
    g_ptr_array_add (urls, g_steal_pointer (&local));
  else if (download != NULL && !is_archive (file) && strcmp (vc_path_name (download), file) != 0)
    leave_out (part, entry, "the name %s: the file keeps that of its download", file);
  VcNode *source = vc_draft_add_source (part->file->draft, name, version);
  vc_draft_set_locations (part->file->draft, source, is_archive (file) ? "archive" : "file", urls);
  vc_draft_set (source, "sha256", sha256);
  return source;
}

/* One entry of `patches`. */
typedef struct
{
  const char *name;
  const char *dir;   /* its sourcepath, or NULL */
  const char *copy;  /* where a plain file goes; NULL for a patch */
  const char *other; /* its alt_location, or NULL */
  const VcValue *level;
} Entry;

static gboolean
read_entry (const VcEasyPart *part, VcValue *value, Entry *entry, GError **error)
{
  *entry = (Entry){ .level = vc_easy_item (value, "level") };
  gboolean is_pair = vc_is_sequence (value) && value->length == 2;
  VcValue *name = value->kind == VC_VALUE_DICT ? vc_easy_item (value, "name") : value;
  entry->name = vc_easy_text (part, is_pair ? value->items[0] : name, "the name of a patch", error);
  if (entry->name == NULL || !optional_text (part, value, "sourcepath", &entry->dir, error)
      || !optional_text (part, value, "copy", &entry->copy, error)
      || !optional_text (part, value, "alt_location", &entry->other, error))
    return FALSE;
  if (vc_easy_item (value, "opts") != NULL)
    leave_out (part, value, "the options of %s", entry->name);

  if (is_pair && value->items[1]->kind == VC_VALUE_INT)
    entry->level = value->items[1];
  else if (is_pair)
    {
      const char **place = g_str_has_suffix (entry->name, ".patch") ? &entry->dir : &entry->copy;
      if ((*place = vc_easy_text (part, value->items[1], "the folder of a patch", error)) == NULL)
        return FALSE;
    }
  const VcValue *level = entry->level;
  return level == NULL
         || (level->kind == VC_VALUE_INT && level->number >= 0
             && level->number <= VC_MAX_PATH_DEPTH)
         || vc_easy_fail (part->file, level, "the level of a patch", error);
}

/* The tree that --source gives for @part, or NULL. */
static VcTree *
open_stand_in (const VcEasyPart *part)
{
  const VcContext *context = part->file->draft->context;
  const char *path = context->sources != NULL ? vc_context_stand_in (context, part->name) : NULL;
  if (path == NULL)
    return NULL;
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return vc_folder_tree_new (path, NULL);
  return vc_archive_tree_new (path, NULL, NULL, context->jobs);
}

static guint
strip_level (const VcEasyPart *part, const VcValue *value, const char *location, const char *dir)
{
  g_autoptr (VcPatch) patch = *location == '/' ? vc_import_read_patch (location, NULL) : NULL;
  g_autoptr (VcTree) tree = patch != NULL ? open_stand_in (part) : NULL;
  int found = tree != NULL ? vc_strip_level_in (patch, tree, dir) : -1;
  if (found >= 0)
    return (guint) found;
  gboolean is_sure = FALSE;
  guint level
      = patch != NULL ? vc_strip_level_guess (patch, part->name, part->version, &is_sure) : 1;
  if (!is_sure)
    leave_out (part, value,
               "the strip level of %s, which EasyBuild finds in the source: %u is a guess",
               vc_path_name (location), level);
  return level;
}

/* EasyBuild copies into a folder that is there, and otherwise gives the file that name. */
static char *
copy_target (const VcEasyPart *part, const VcValue *value, const Entry *entry, const char *place)
{
  const char *name = vc_path_name (entry->name);
  if (*place == '\0' || g_str_has_suffix (entry->copy, "/"))
    return vc_path_join (place, name);
  if (strcmp (vc_path_name (place), name) == 0)
    return g_strdup (place);
  gboolean is_file = strchr (vc_path_name (place), '.') != NULL;
  leave_out (part, value, "whether %s is a folder of the source: it is taken for a %s", place,
             is_file ? "file" : "folder");
  return is_file ? g_strdup (place) : vc_path_join (place, name);
}

/* Adds the step for an entry of `patches`, whose checksum is at @index. */
static gboolean
add_patch (const VcEasyPart *part, VcNode *source, VcValue *value, gsize index, GError **error)
{
  VcDraft *draft = part->file->draft;
  Entry entry;
  if (!read_entry (part, value, &entry, error))
    return FALSE;
  const char *written = entry.copy != NULL ? entry.copy : entry.dir;
  g_autofree char *place = vc_path_clean (written != NULL ? written : "", NULL);
  if (place == NULL)
    {
      leave_out (part, value, "%s, which goes to %s, outside the source", entry.name, written);
      return TRUE;
    }

  g_autofree char *location
      = local_path (part, entry.name, entry.other != NULL ? entry.other : part->name);
  const char *sha256 = NULL;
  if (!g_file_test (location, G_FILE_TEST_IS_REGULAR))
    {
      g_autoptr (GPtrArray) urls = urls_of (part, value, entry.name);
      sha256 = vc_easy_sha256 (part, vc_path_name (entry.name), index);
      if (urls->len == 0 || sha256 == NULL)
        return vc_fail_at (error, VC_ERROR_INVALID, part->file->path, vc_easy_line (value),
                           "there is no file %s, nor a URL with a SHA-256 for it", entry.name);
      g_free (location);
      location = g_ptr_array_steal_index (urls, 0);
      leave_out (part, value, "%s is not beside the easyconfig, so it is looked for at a URL",
                 entry.name);
    }

  VcNode *step;
  if (entry.copy != NULL)
    {
      g_autofree char *to = copy_target (part, value, &entry, place);
      step = vc_draft_copy (draft, location, to);
    }
  else
    {
      guint level = entry.level != NULL ? (guint) entry.level->number
                                        : strip_level (part, value, location, place);
      step = vc_draft_patch (draft, "patch", location, level, VC_GNU_FUZZ);
      vc_draft_set (step, "dir", *place != '\0' ? place : NULL);
    }
  vc_draft_set (vc_draft_add_step (source, step), "sha256", sha256);
  return TRUE;
}

static VcValue *
sources_of (const VcEasyPart *part)
{
  VcValue *sources = vc_easy_get (part, "sources");
  if (sources != NULL || !part->is_extension || vc_value_truth (vc_easy_get (part, "nosource")))
    return sources;
  VcValue *name = vc_easy_get (part, "source_tmpl");
  return name != NULL ? name : vc_value_string (&part->file->eval, "%(name)s-%(version)s.tar.gz");
}

static void
note_parameters (const VcEasyPart *part)
{
  for (const char *const *key
       = VC_KEYS ("unpack_options", "postinstallpatches", "crates", "data_sources");
       *key != NULL; key++)
    {
      const VcValue *value = vc_easy_get (part, *key);
      if (vc_value_truth (value) || vc_is_unknown (value))
        leave_out (part, value, "`%s` of %s", *key, part->name);
    }
}

/* Patches go to the first source, as in EasyBuild. A failure adds nothing to the draft. */
static gboolean
add_part (const VcEasyPart *part, GError **error)
{
  VcValue *sources = sources_of (part), *patches = vc_easy_get (part, "patches");
  note_parameters (part);
  if (count_of (sources) == 0)
    return count_of (patches) == 0
           || vc_fail_at (error, VC_ERROR_INVALID, part->file->path, vc_easy_line (patches),
                          "%s has patches but no sources: only its easyblock's code knows where "
                          "they go",
                          part->name);
  VcNode *all = part->file->draft->sources;
  VcNode *first = add_source (part, item_of (sources, 0), 0, error);
  if (first == NULL)
    return FALSE;
  for (gsize i = 0; i < count_of (patches); i++)
    if (!add_patch (part, first, item_of (patches, i), count_of (sources) + i, error))
      {
        g_autofree char *name = g_strdup (vc_node_key (all, vc_node_count (all) - 1)->text);
        vc_node_set (all, name, NULL);
        return FALSE;
      }
  for (gsize i = 1; i < count_of (sources); i++)
    {
      g_autoptr (GError) failure = NULL;
      if (add_source (part, item_of (sources, i), i, &failure) == NULL)
        leave_out (part, item_of (sources, i), "a further source: %s", failure->message);
    }
  if (count_of (sources) > 1)
    leave_out (part, sources, "how the sources of %s lie together: each has its own folder here",
               part->name);
  return TRUE;
}

/* Fills in @part from an item of `exts_list` or `components`. */
static gboolean
read_inner (const VcEasyPart *outer, VcValue *item, VcEasyPart *part, GError **error)
{
  gsize count = count_of (item);
  part->name = vc_easy_text (outer, count > 0 ? item_of (item, 0) : item, "its name", error);
  if (part->name == NULL || count < 2)
    return part->name != NULL;
  part->version = vc_easy_text (outer, item->items[1], "its version", error);
  if (part->version == NULL || count < 3)
    return part->version != NULL;
  if (item->items[2]->kind != VC_VALUE_DICT)
    return vc_easy_fail (outer->file, item->items[2], "its dict of options", error);
  part->own = &item->items[2]->table;
  return TRUE;
}

/* The patches of a component count from its start_dir, which is usually its top folder. */
static void
note_start_dir (const VcEasyPart *part)
{
  VcValue *value = vc_easy_get (part, "start_dir");
  if (value == NULL || count_of (vc_easy_get (part, "patches")) == 0)
    return;
  const char *folder = vc_easy_text (part, value, "start_dir", NULL);
  g_autofree char *clean = folder != NULL ? vc_path_clean (folder, NULL) : NULL;
  if (clean == NULL || strchr (clean, '/') != NULL)
    leave_out (part, value, "`start_dir` of %s, from which its patches may count", part->name);
}

/* Adds the components, or the extensions that have patches. One that fails is left out, and its
 * error is collected in @failures. */
static void
add_inner_parts (const VcEasyPart *outer, gboolean extensions, GError **failures)
{
  const char *kind = extensions ? "extension" : "component";
  VcValue *list = vc_easy_get (outer, extensions ? "exts_list" : "components");
  VcValue *defaults
      = vc_easy_get (outer, extensions ? "exts_default_options" : "default_component_specs");
  if (defaults != NULL && defaults->kind != VC_VALUE_DICT)
    {
      leave_out (outer, defaults, "the default options of each %s", kind);
      defaults = NULL;
    }
  g_autoptr (GPtrArray) plain = g_ptr_array_new ();
  for (gsize i = 0; i < count_of (list); i++)
    {
      VcEasyPart part = { .file = outer->file,
                          .defaults = defaults != NULL ? &defaults->table : NULL,
                          .is_extension = extensions };
      GError *failure = NULL;
      gboolean is_read = read_inner (outer, item_of (list, i), &part, &failure);
      if (is_read && !extensions)
        note_start_dir (&part);
      if (is_read && extensions && count_of (vc_easy_get (&part, "patches")) == 0)
        g_ptr_array_add (plain, (char *) part.name);
      else if (!is_read || !add_part (&part, &failure))
        leave_out (outer, item_of (list, i), "the %s %s: %s", kind,
                   part.name != NULL ? part.name : "here", failure->message);
      vc_error_collect (failures, failure);
    }
  g_autofree char *names = plain->len > 0 ? vc_paths_summary (plain) : NULL;
  if (names != NULL)
    leave_out (outer, list, "the extensions that have no patches: %s", names);
}

/* Patches may lie in the folder of other software, two levels up in a tree of easyconfigs. */
static char *
collection_root (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *letter = g_path_get_dirname (folder);
  char initial = g_ascii_tolower (*vc_path_name (folder));
  if (strcmp (vc_path_name (letter), (char[]){ g_ascii_isalpha (initial) ? initial : '0', '\0' })
      == 0)
    return g_path_get_dirname (letter);
  return g_steal_pointer (&folder);
}

gboolean
vc_easybuild_read (VcDraft *draft, const char *path, GError **error)
{
  g_autoptr (VcEasyconfig) file = vc_easyconfig_read (draft, path, error);
  if (file == NULL)
    return FALSE;
  draft->root = collection_root (path);
  VcEasyPart part = { .file = file, .own = &file->script.globals->names };
  if ((part.name = vc_easy_text (&part, vc_easy_get (&part, "name"), "`name`", error)) == NULL)
    return FALSE;
  part.version = vc_easy_text (&part, vc_easy_get (&part, "version"), "`version`", error);
  if (part.version == NULL || !add_part (&part, error))
    return FALSE;

  g_autoptr (GError) failures = NULL;
  add_inner_parts (&part, FALSE, &failures);
  add_inner_parts (&part, TRUE, &failures);
  if (vc_node_count (draft->sources) > 0)
    return TRUE;
  if (failures == NULL)
    return vc_fail_at (error, VC_ERROR_INVALID, path, 0,
                       "it has no sources, and no extension with patches");
  g_propagate_error (error, g_steal_pointer (&failures));
  return FALSE;
}
