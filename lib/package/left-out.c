#include "package/left-out.h"

#include "base/error.h"
#include "base/path.h"
#include "git/submodule.h"
#include "package/worktree/stamp.h"
#include "pin/subfolder.h"

#include <string.h>

#define PASSED_AREA "patterns-1"
#define WILDCARDS "*?[\\"

/* In an archive, only .gitmodules tells which folders were submodules. This reads the one at the
 * root of @repository, and adds the submodules that have no files to @paths. @whole is the tree,
 * which is the @folder of @repository. */
static gboolean
add_unfilled_submodules (VcTree *repository, const char *folder, VcTree *whole, GPtrArray *paths,
                         GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (!vc_tree_read (repository, ".gitmodules", &file, error))
    return FALSE;
  if (file == NULL)
    return TRUE;
  gsize size;
  const char *data = vc_text_of (file->data, &size);
  g_autofree char *text = g_strndup (data, size);
  g_autoptr (GHashTable) sections = vc_gitmodules_parse (text);
  GHashTableIter each;
  g_hash_table_iter_init (&each, sections);
  for (gpointer listed; g_hash_table_iter_next (&each, &listed, NULL);)
    {
      const char *path = vc_path_below (listed, folder);
      if (path == NULL || !vc_path_is_valid (path))
        continue;
      g_autoptr (VcFile) in_its_place = NULL;
      g_autoptr (GPtrArray) files = vc_tree_list (whole, path, error);
      if (files == NULL || (files->len == 0 && !vc_tree_read (whole, path, &in_its_place, error)))
        return FALSE;
      if (files->len == 0 && in_its_place == NULL)
        g_ptr_array_add (paths, g_strdup (path));
    }
  g_ptr_array_sort (paths, vc_path_compare);
  return TRUE;
}

/* The same for the .gitmodules files that an archive has above its `strip_prefix`. Reading them
 * takes another pass. So it is only done if there is an empty folder, which git leaves for each
 * submodule. */
static gboolean
add_submodules_from_above (const VcPin *pin, VcTree *whole, GPtrArray *paths, GError **error)
{
  if (pin->kind != VC_PIN_ARCHIVE || pin->stand_in != NULL || pin->strip_prefix == NULL
      || *pin->strip_prefix == '\0')
    return TRUE;
  g_autofree char *below_top = vc_pin_below_top (pin);
  if (*below_top == '\0')
    return TRUE;
  g_autoptr (GPtrArray) empty = vc_tree_hollows (whole, VC_HOLLOW_EMPTY, error);
  if (empty == NULL || empty->len == 0)
    return empty != NULL;

  VcPin values = *pin;
  values.strip_prefix = (char *) "";
  values.include = values.exclude = NULL;
  g_autoptr (VcPin) all = vc_pin_open (pin->context, pin->name, &values);
  vc_tree_want (all->tree, "**/.gitmodules");
  g_autofree char *prefix = vc_path_clean (pin->strip_prefix, error);
  if (prefix == NULL)
    return FALSE;
  for (g_autofree char *above = g_strdup (prefix); *above != '\0';)
    {
      char *slash = strrchr (above, '/');
      *(slash != NULL ? slash : above) = '\0';
      g_autoptr (VcTree) repository = vc_narrow_tree_new (all->tree, above, NULL, NULL);
      if (!add_unfilled_submodules (repository, vc_path_below (prefix, above), whole, paths, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_commit (const VcPin *pin)
{
  return pin->kind == VC_PIN_GIT && pin->stand_in == NULL;
}

/* The paths of the submodules whose files @pin lacks, whatever its patterns are. */
static GPtrArray *
missing_submodules (const VcPin *pin, GError **error)
{
  VcTree *whole = vc_tree_unfiltered (pin->tree);
  if (is_commit (pin))
    return vc_tree_hollows (whole, VC_HOLLOW_SUBMODULE, error);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  if (!add_unfilled_submodules (whole, "", whole, paths, error)
      || !add_submodules_from_above (pin, whole, paths, error))
    return NULL;
  return g_steal_pointer (&paths);
}

/* Could @pattern match something in @folder, whose content is not known? */
static gboolean
may_reach (const char *pattern, const char *folder)
{
  g_autofree char *inside = g_strconcat (folder, "/", NULL);
  gsize literal = strcspn (pattern, WILDCARDS);
  return vc_glob_match_folder (pattern, folder) || g_str_has_prefix (pattern, inside)
         || (strncmp (pattern, inside, literal) == 0 && strchr (pattern + literal, '/') != NULL);
}

static gboolean
is_wanted (const VcPin *pin, const char *folder)
{
  for (char **pattern = pin->exclude; pattern != NULL && *pattern != NULL; pattern++)
    if (vc_glob_match_folder (*pattern, folder))
      return FALSE;
  for (char **pattern = pin->include; pattern != NULL && *pattern != NULL; pattern++)
    if (may_reach (*pattern, folder))
      return TRUE;
  return pin->include == NULL;
}

/* Does another source go into @folder of @outer, or into a folder above or below that? */
static gboolean
is_filled (const VcSource *outer, const char *folder)
{
  for (guint i = 0; i < outer->inner->len; i++)
    {
      const char *place
          = vc_path_below (((const VcSource *) outer->inner->pdata[i])->into, outer->into);
      if (vc_path_below (folder, place) != NULL || vc_path_below (place, folder) != NULL)
        return TRUE;
    }
  return FALSE;
}

static gboolean
notice_submodules (const VcPackage *source, GError **error)
{
  const VcPin *pin = source->pin;
  if (!pin->submodules && vc_node_get (source->source->node, "submodules") != NULL)
    return TRUE;
  g_autoptr (GPtrArray) paths = missing_submodules (pin, error);
  if (paths == NULL)
    return FALSE;
  for (guint i = paths->len; i-- > 0;)
    if (!is_wanted (pin, paths->pdata[i]) || is_filled (source->source, paths->pdata[i]))
      g_ptr_array_remove_index (paths, i);
  if (paths->len == 0)
    return TRUE;

  const char *advice = "write `submodules: true`, or `submodules: false` if that is meant";
  if (!is_commit (pin))
    advice = "the download lacks them, so pin the commit with `submodules: true`, or `exclude` "
             "them";
  else if (pin->submodules)
    advice = ".gitmodules says `update = none`, so pin them as sources, or `exclude` them";
  g_autofree char *shown = vc_paths_summary (paths);
  vc_say (source->context->progress, VC_SAY_NOTICE, "%s: submodules are left out (%s); %s",
          source->name, shown, advice);
  return TRUE;
}

/* A `.git` at the root is upstream's own repository, and nobody misses it. One further down may be
 * data, for example for tests. */
static gboolean
notice_git_folders (const VcPackage *source, GError **error)
{
  g_autoptr (GPtrArray) paths = vc_tree_hollows (source->pin->tree, VC_HOLLOW_GIT, error);
  if (paths == NULL)
    return FALSE;
  for (guint i = paths->len; i-- > 0;)
    if (g_ascii_strcasecmp (paths->pdata[i], ".git") == 0)
      g_ptr_array_remove_index (paths, i);
  if (paths->len == 0)
    return TRUE;
  g_autofree char *shown = vc_paths_summary (paths);
  vc_say (source->context->progress, VC_SAY_NOTICE,
          "%s: .git folders are left out (%s), since git would obey their settings and hooks",
          source->name, shown);
  return TRUE;
}

gboolean
vc_package_notice_left_out (const VcPackage *source, GError **error)
{
  return notice_submodules (source, error) && notice_git_folders (source, error);
}

/* Is @target, the content of the symlink at @path, relative, and does it climb above the root? */
static gboolean
leads_out (const char *path, GBytes *target)
{
  gsize size;
  const char *text = vc_text_of (target, &size);
  g_autofree char *inside = vc_path_of_link_target (path, target);
  return inside == NULL && size > 0 && *text != '/';
}

void
vc_package_notice_cut_links (const VcPackage *source, const VcManifest *files, VcTree *tree)
{
  g_autofree char *folder = vc_pin_below_top (source->pin);
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  for (guint i = 0; *folder != '\0' && i < files->entries->len; i++)
    {
      const VcEntry *entry = vc_manifest_at (files, i);
      g_autoptr (VcFile) link = NULL;
      if (entry->mode == VC_MODE_LINK && vc_tree_read (tree, entry->path, &link, NULL)
          && link != NULL && leads_out (entry->path, link->data))
        g_ptr_array_add (paths, (char *) entry->path);
    }
  if (paths->len == 0)
    return;
  g_autofree char *shown = vc_paths_summary (paths);
  vc_say (source->context->progress, VC_SAY_NOTICE,
          "%s: symlinks lead out of its `strip_prefix` (%s), and so not to upstream's files; "
          "`exclude` them, or `copy` the files into their place",
          source->name, shown);
}

/* All that a pattern can match in one version of a source. */
typedef struct
{
  const VcPackage *source;
  const VcPin *version;
  GPtrArray *files, *empty_folders, *submodules;
} Names;

static void
names_clear (Names *names)
{
  g_clear_pointer (&names->files, g_ptr_array_unref);
  g_clear_pointer (&names->empty_folders, g_ptr_array_unref);
  g_clear_pointer (&names->submodules, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Names, names_clear)

static const char *
first_match (const GPtrArray *paths, gboolean (*match) (const char *, const char *),
             const char *pattern)
{
  for (guint i = 0; i < paths->len; i++)
    if (match (pattern, paths->pdata[i]))
      return paths->pdata[i];
  return NULL;
}

static gboolean
matches_anything (const Names *names, const char *pattern)
{
  return first_match (names->files, vc_glob_match, pattern) != NULL
         || first_match (names->empty_folders, vc_glob_match_folder, pattern) != NULL
         || first_match (names->submodules, vc_glob_match_folder, pattern) != NULL;
}

/* Guesses what @pattern should be, by correcting its first part that names no file or folder. NULL
 * if there is no good guess. */
static char *
respell (const Names *names, const char *pattern)
{
  g_auto (GStrv) parts = g_strsplit (pattern, "/", -1);
  g_autofree char *folder = g_strdup ("");
  for (char **part = parts; *part != NULL && strpbrk (*part, WILDCARDS) == NULL; part++)
    {
      g_autoptr (GPtrArray) children = g_ptr_array_new_null_terminated (0, g_free, TRUE);
      for (guint i = 0; i < names->files->len; i++)
        {
          const char *rest = vc_path_below (names->files->pdata[i], folder);
          if (rest != NULL
              && (children->len == 0
                  || vc_path_below (rest, children->pdata[children->len - 1]) == NULL))
            g_ptr_array_add (children, g_strndup (rest, strcspn (rest, "/")));
        }
      if (children->len == 0)
        return NULL;
      const char *const *words = (const char *const *) children->pdata;
      if (!g_strv_contains (words, *part))
        {
          const char *nearest = vc_text_nearest (*part, words);
          if (nearest == NULL)
            return NULL;
          g_free (*part);
          *part = g_strdup (nearest);
          return g_strjoinv ("/", parts);
        }
      g_autofree char *above = folder;
      folder = vc_path_join (above, *part);
    }
  return NULL;
}

static void
hint_at_fix (const Names *names, const char *pattern, GError **error)
{
  const char *slash = strchr (pattern, '/');
  g_autofree char *deeper = g_strconcat ("**/", pattern, NULL);
  g_autofree char *respelt = respell (names, pattern);
  const char *submodule = first_match (names->submodules, may_reach, pattern);
  if (matches_anything (names, deeper))
    vc_error_hint (error, "patterns start at the root of the tree; \"%s\" matches at any depth",
                   deeper);
  else if (respelt != NULL && matches_anything (names, respelt))
    vc_error_hint (error, "did you mean \"%s\"?", respelt);
  else if (slash != NULL && strcspn (pattern, WILDCARDS) > (gsize) (slash - pattern)
           && strspn (slash, "/*") < strlen (slash) && matches_anything (names, slash + 1))
    vc_error_hint (error, "patterns start below the top folder; did you mean \"%s\"?", slash + 1);
  else if (submodule != NULL)
    vc_error_hint (error, "the files of the submodule %s are not there to match", submodule);
  else
    vc_error_hint (error, "remove it if there is no such file any more");
}

/* Collects an error for each of the patterns under @key that matches nothing. */
static void
find_idle (const Names *names, const char *key, GError **failures)
{
  const VcNode *list = vc_node_get (names->source->source->node, key);
  gboolean excludes = strcmp (key, "exclude") == 0;
  VcError code = vc_pin_is_target (names->version) ? VC_ERROR_CONFLICT : VC_ERROR_INVALID;
  g_autofree char *version = vc_pin_is_target (names->version)
                                 ? g_strjoin (" ", names->source->name, names->version->label, NULL)
                                 : g_strdup (names->source->name);
  for (guint i = 0; i < vc_node_count (list); i++)
    {
      const VcNode *pattern = vc_node_item (list, i);
      /* No tree holds `.git`, so such a pattern gets what it asks for. */
      if (matches_anything (names, pattern->text) || (excludes && vc_path_has_git (pattern->text)))
        continue;
      GError *failure = NULL;
      if (!excludes && vc_node_count (list) == 1)
        vc_error_set_at (&failure, code, pattern->file, pattern->line,
                         "`include` leaves no file of %s: \"%s\" matches nothing", version,
                         pattern->text);
      else
        vc_error_set_at (&failure, code, pattern->file, pattern->line,
                         "the `%s` pattern \"%s\" matches nothing in %s", key, pattern->text,
                         version);
      hint_at_fix (names, pattern->text, &failure);
      vc_error_collect (failures, failure);
    }
}

/* Does @version have the very files that the recipe would get if it pinned that version? */
static gboolean
is_as_downloaded (const VcPin *version)
{
  if (!vc_pin_is_target (version))
    return version->stand_in == NULL;
  return version->kind == version->replaces->kind
         && (version->stand_in == NULL || !g_file_test (version->stand_in, G_FILE_TEST_IS_DIR));
}

gboolean
vc_package_check_patterns (const VcPackage *source, const VcPin *version, GError **error)
{
  if (version->include == NULL && (version->exclude == NULL || *version->exclude == NULL))
    return TRUE;
  VcCache *cache = source->context->cache;
  gboolean is_pinned = !vc_pin_is_target (version) && version->stand_in == NULL;
  VcDigest key = vc_stamp_digest_of_pin (source->pin);
  g_autoptr (GBytes) passed = is_pinned ? vc_cache_get_record (cache, PASSED_AREA, &key) : NULL;
  if (passed != NULL)
    return TRUE;

  VcTree *whole = vc_tree_unfiltered (version->tree);
  g_auto (Names) names = { .source = source, .version = version };
  if ((names.files = vc_tree_list (whole, "", error)) == NULL
      || (names.empty_folders = vc_tree_hollows (whole, VC_HOLLOW_EMPTY, error)) == NULL
      || (names.submodules = missing_submodules (version, error)) == NULL)
    return FALSE;
  g_autoptr (GError) failures = NULL;
  find_idle (&names, "include", &failures);
  find_idle (&names, "exclude", &failures);
  if (failures != NULL && is_as_downloaded (version))
    {
      vc_error_collect (error, g_steal_pointer (&failures));
      return FALSE;
    }
  for (guint i = 0; failures != NULL && vc_error_failure (failures, i) != NULL; i++)
    vc_say (source->context->progress, VC_SAY_NOTICE, "%s",
            vc_error_summary (vc_error_failure (failures, i)));
  if (is_pinned)
    {
      passed = g_bytes_new_static ("passed", strlen ("passed"));
      vc_cache_put_record (cache, PASSED_AREA, &key, passed);
    }
  return TRUE;
}
