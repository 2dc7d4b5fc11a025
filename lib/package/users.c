#include "package/users.h"

#include "base/file.h"
#include "base/path.h"
#include "base/project.h"
#include "base/text.h"
#include "base/url.h"
#include "tree/walk.h"

#include <string.h>

struct VcUsers
{
  const VcRecipe *recipe;
  /* Maps the real path of a file to the key of the step that reads it, or to "" if there are
   * several readers. */
  GHashTable *readers;
  /* Maps a key to the path of an heir that has its own pin. The key is that of a package, of a
   * step that the heir inherits, or of a name that it drops or replaces. */
  GHashTable *kept;
  GPtrArray *patterns;   /* of the patches that other recipes could choose by an option */
  GPtrArray *own;        /* the recipe's variants; the first has the default options */
  GPtrArray *heirs;      /* paths */
  GPtrArray *unreadable; /* the GBytes of files that look like recipes, but do not load */
};

/* A key for @step, made from its package and the place where it is written. With @step NULL, a key
 * for the package. */
static char *
step_key (const char *source, const char *dependency, const VcRecipeStep *step)
{
  const char *child = dependency != NULL ? dependency : "";
  if (step == NULL)
    return g_strjoin ("\n", source, child, NULL);
  g_autofree char *file = vc_real_path (step->node->file);
  return g_strdup_printf ("%s\n%s\n%s\n%zu", source, child, file, step->node->span.start);
}

static char *
line_key (const char *source, const char *dependency, const VcRecipeStep *step)
{
  g_autofree char *key = step_key (source, dependency, step);
  return g_strdup_printf ("%s\n%u", key, step != NULL ? step->series_line : 0);
}

static void
note_reader (const VcUsers *users, const char *location, const char *reader)
{
  g_autofree char *path = vc_url_local_path (location);
  if (path == NULL)
    return;
  char *real = vc_real_path (path);
  const char *known = g_hash_table_lookup (users->readers, real);
  gboolean is_alone = known == NULL || strcmp (known, reader) == 0;
  g_hash_table_insert (users->readers, real, g_strdup (is_alone ? reader : ""));
}

/* For a patch such as ${flavor}.patch in another recipe: any value of the option may be in use. */
static void
note_choice (const VcUsers *users, const VcRecipeStep *step)
{
  const VcNode *patch = vc_node_get (step->node, "patch");
  if (patch == NULL || patch->raw == NULL || strcmp (step->node->file, users->recipe->path) == 0
      || vc_recipe_step_uses (step, "os") || vc_recipe_step_uses (step, "arch")
      || vc_recipe_step_uses (step, "version"))
    return;
  g_autoptr (GRegex) option = g_regex_new ("\\$\\{[^}]*\\}", G_REGEX_RAW, 0, NULL);
  g_autofree char *any = g_regex_replace_literal (option, patch->raw, -1, 0, "*", 0, NULL);
  g_ptr_array_add (users->patterns, g_strconcat ("**/", vc_path_name (any), NULL));
}

/* @keeper is the path of the recipe that has @steps, if that is an heir with a pin of its own. */
static void
note_steps (const VcUsers *users, const char *source, const char *dependency,
            const GPtrArray *steps, const char *keeper)
{
  if (keeper != NULL)
    g_hash_table_insert (users->kept, line_key (source, dependency, NULL), g_strdup (keeper));
  for (guint i = 0; i < steps->len; i++)
    {
      const VcRecipeStep *step = steps->pdata[i];
      g_autofree char *key = step_key (source, dependency, step);
      g_autofree char *line = line_key (source, dependency, step);
      if (step->kind == VC_STEP_PATCH || step->kind == VC_STEP_COPY)
        note_reader (users, step->subject, line);
      note_choice (users, step);
      if (step->series != NULL)
        note_reader (users, step->series, key);
      if (keeper != NULL)
        g_hash_table_insert (users->kept, g_steal_pointer (&line), g_strdup (keeper));
    }
}

static gboolean
is_in_outer_file (const VcRecipe *recipe, guint count, const VcNode *node)
{
  for (guint i = 0; node != NULL && i < count; i++)
    if (strcmp (node->file, recipe->files->pdata[i]) == 0)
      return TRUE;
  return FALSE;
}

/* `drop` and `replaces` may name a step by its file, with or without the folders. So the key has
 * none. */
static char *
name_key (const char *source, const char *dependency, const char *name)
{
  g_autofree char *package = step_key (source, dependency, NULL);
  return g_strjoin ("\t", package, vc_path_name (name), NULL);
}

/* Notes the names that the first @count files of @recipe drop or replace in the package at @map. */
static void
note_names (const VcUsers *users, const VcRecipe *recipe, guint count, const char *source,
            const char *dependency, const VcNode *map)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  const VcNode *const drops[] = { vc_node_get (map, "drop"), recipe->drop };
  for (gsize list = 0; list < G_N_ELEMENTS (drops); list++)
    for (guint i = 0; i < vc_node_count (drops[list]); i++)
      g_ptr_array_add (names, (gpointer) vc_node_item (drops[list], i));
  const VcNode *steps = vc_node_get (map, "steps");
  for (guint i = 0; i < vc_node_count (steps); i++)
    g_ptr_array_add (names, (gpointer) vc_node_get (vc_node_item (steps, i), "replaces"));
  for (guint i = 0; i < names->len; i++)
    {
      const VcNode *name = names->pdata[i];
      if (is_in_outer_file (recipe, count, name))
        g_hash_table_insert (users->kept, name_key (source, dependency, name->text),
                             g_strdup (recipe->path));
    }
}

/* Does one of the first @count files of @recipe set a part of the pin in @map? */
static gboolean
pins_in_outer_file (const VcRecipe *recipe, guint count, const VcNode *map)
{
  static const char *const keys[]
      = { "archive", "file", "git", "version", "commit", "sha256", "sha512", "integrity", "pin" };
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    if (is_in_outer_file (recipe, count, vc_node_get (map, keys[i])))
      return TRUE;
  return FALSE;
}

/* How many files of the `extends` chain of @recipe come before our recipe; 0 if it does not extend
 * ours. */
static guint
count_outer_files (const VcUsers *users, const VcRecipe *recipe)
{
  g_autofree char *ours = vc_real_path (users->recipe->path);
  for (guint i = 1; i < recipe->files->len; i++)
    {
      g_autofree char *real = vc_real_path (recipe->files->pdata[i]);
      if (strcmp (real, ours) == 0)
        return i;
    }
  return 0;
}

/* An heir can also get another pin by changing the options that make ours. */
static gboolean
has_other_pin (const VcUsers *users, const VcSource *source)
{
  for (guint i = 0; users->own != NULL && i < users->own->len; i++)
    {
      const VcSource *ours = vc_recipe_source (users->own->pdata[i], source->name, NULL);
      if (ours == NULL || vc_pin_equal (&ours->pin, &source->pin))
        return FALSE;
    }
  return TRUE;
}

/* Notes the series files that @recipe reads. One counts as used even if `drop` and `replaces` have
 * removed all of its steps, since those keys name its lines. */
static void
note_series (const VcUsers *users, const VcRecipe *recipe, gboolean is_ours)
{
  for (guint i = 1; i < recipe->files->len; i++)
    {
      guint first;
      g_ptr_array_find_with_equal_func (recipe->files, recipe->files->pdata[i], g_str_equal,
                                        &first);
      if (!is_ours || first < i)
        note_reader (users, recipe->files->pdata[i], "");
    }
}

static void
note_variant (const VcUsers *users, const VcRecipe *recipe)
{
  guint outer = count_outer_files (users, recipe);
  if (outer > 0
      && !g_ptr_array_find_with_equal_func (users->heirs, recipe->path, g_str_equal, NULL))
    g_ptr_array_add (users->heirs, g_strdup (recipe->path));

  note_series (users, recipe, outer > 0 || strcmp (recipe->path, users->recipe->path) == 0);
  for (guint i = 0; i < recipe->all_sources->len; i++)
    {
      const VcSource *source = recipe->all_sources->pdata[i];
      gboolean pins = pins_in_outer_file (recipe, outer, source->node)
                      || (outer > 0 && has_other_pin (users, source));
      for (char **url = source->pin.urls; url != NULL && *url != NULL; url++)
        note_reader (users, *url, "");
      note_steps (users, source->name, NULL, source->steps, pins ? recipe->path : NULL);
      if (pins)
        note_names (users, recipe, outer, source->name, NULL, source->node);
      for (guint j = 0; j < source->dependencies->len; j++)
        {
          const VcDependency *entry = source->dependencies->pdata[j];
          gboolean keeps = pins || pins_in_outer_file (recipe, outer, entry->node);
          note_steps (users, source->name, entry->name, entry->steps, keeps ? recipe->path : NULL);
          if (keeps)
            note_names (users, recipe, outer, source->name, entry->name, entry->node);
        }
    }
}

/* Notes the recipe at @path, and returns its variants that load. Every variant counts, since a step
 * that --set leaves out still needs its file. */
static GPtrArray *
note_recipe (const VcUsers *users, const char *path, GBytes *text)
{
  GPtrArray *variants = vc_recipe_load_variants (path, NULL, NULL);
  if (variants == NULL)
    {
      g_ptr_array_add (users->unreadable, g_bytes_ref (text));
      variants = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_recipe_free);
      VcRecipe *plain = vc_recipe_load (path, NULL, NULL);
      if (plain != NULL)
        g_ptr_array_add (variants, plain);
    }
  for (guint i = 0; i < variants->len; i++)
    note_variant (users, variants->pdata[i]);
  return variants;
}

static void
note_if_recipe (const VcUsers *users, const char *path)
{
  struct stat status;
  if (strcmp (path, users->recipe->path) == 0 || stat (path, &status) != 0
      || !S_ISREG (status.st_mode) || status.st_size > VC_MAX_YAML_BYTES)
    return;
  g_autoptr (GBytes) text = vc_read_file (path, NULL);
  if (text != NULL && (vc_text_contains (text, "sources") || vc_text_contains (text, "extends")))
    g_ptr_array_unref (note_recipe (users, path, text));
}

static gboolean
visit (const char *folder, const GPtrArray *children, gpointer data)
{
  const VcUsers *users = data;
  if (g_str_has_suffix (folder, ".rebase") && vc_children_have_file (children, "request.json"))
    return FALSE;
  for (guint i = 0; i < children->len; i++)
    {
      const char *name = ((const VcChild *) children->pdata[i])->name;
      g_autofree char *stem = vc_recipe_name (name);
      g_autofree char *path
          = strcmp (stem, name) != 0 ? g_build_filename (folder, name, NULL) : NULL;
      if (path != NULL)
        note_if_recipe (users, path);
    }
  /* An applied tree is upstream's, unless the recipe itself lies in it. */
  return !vc_children_have_file (children, VC_STAMP_NAME)
         || vc_path_below (users->recipe->path, folder) != NULL;
}

static gboolean
visit_outside (const char *folder, const GPtrArray *children, gpointer data)
{
  return strcmp (folder, ((const VcUsers *) data)->recipe->project) != 0
         && visit (folder, children, data);
}

VcUsers *
vc_users_find (const VcRecipe *recipe)
{
  VcUsers *users = g_new (VcUsers, 1);
  *users = (VcUsers){
    .recipe = recipe,

    .readers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .kept = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .patterns = g_ptr_array_new_null_terminated (1, g_free, TRUE),
    .heirs = g_ptr_array_new_with_free_func (g_free),
    .unreadable = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref),
  };
  users->own = note_recipe (users, recipe->path, recipe->text);
  vc_walk (recipe->project, G_MAXUINT, visit, users);
  g_autofree char *surroundings = vc_project_surroundings (recipe->project);
  vc_walk (surroundings, VC_MAX_SEARCHED_FOLDERS, visit_outside, users);
  return users;
}

void
vc_users_free (VcUsers *users)
{
  g_hash_table_unref (users->readers);
  g_hash_table_unref (users->kept);
  g_ptr_array_unref (users->patterns);
  g_ptr_array_unref (users->own);
  g_ptr_array_unref (users->heirs);
  g_ptr_array_unref (users->unreadable);
  g_free (users);
}

/* Are the steps that have these keys written for one package, in one file? */
static gboolean
are_neighbours (const char *key, const char *other)
{
  g_auto (GStrv) left = g_strsplit (key, "\n", 4), right = g_strsplit (other, "\n", 4);
  return g_strv_length (left) == 4 && g_strv_length (right) == 4 && strcmp (left[0], right[0]) == 0
         && strcmp (left[1], right[1]) == 0 && strcmp (left[2], right[2]) == 0;
}

gboolean
vc_users_file_has_one (const VcUsers *users, const char *path)
{
  g_autofree char *real = vc_real_path (path);
  const char *reader = g_hash_table_lookup (users->readers, real);
  if (reader == NULL || *reader == '\0' || !vc_folder_holds (users->recipe->project, real))
    return FALSE;
  if (vc_globs_match ((char **) users->patterns->pdata, real + 1))
    return FALSE;
  /* A step may copy a whole folder. Where a package copies its own patches, as a Debian package
   * does, the copy is meant to follow them. */
  for (char *slash; (slash = strrchr (real, '/')) != NULL;)
    {
      *slash = '\0';
      const char *copier = g_hash_table_lookup (users->readers, real);
      if (copier != NULL && !are_neighbours (copier, reader))
        return FALSE;
    }
  for (guint i = 0; i < users->unreadable->len; i++)
    if (vc_text_contains (users->unreadable->pdata[i], vc_path_name (path)))
      return FALSE;
  return TRUE;
}

gboolean
vc_users_file_has_none (const VcUsers *users, const char *path)
{
  g_autofree char *real = vc_real_path (path);
  return !g_hash_table_contains (users->readers, real)
         && vc_folder_holds (users->recipe->project, real);
}

const char *
vc_users_heir_with_own_pin (const VcUsers *users, const char *source, const char *dependency,
                            const VcRecipeStep *step)
{
  g_autofree char *key = line_key (source, dependency, step);
  return g_hash_table_lookup (users->kept, key);
}

const char *
vc_users_heir_that_names (const VcUsers *users, const char *source, const char *dependency,
                          const VcRecipeStep *step)
{
  g_autofree char *by_name = name_key (source, dependency, step->name);
  const char *heir = g_hash_table_lookup (users->kept, by_name);
  if (heir != NULL || step->subject == NULL)
    return heir;
  g_autofree char *by_file = name_key (source, dependency, step->subject);
  return g_hash_table_lookup (users->kept, by_file);
}

const GPtrArray *
vc_users_heirs (const VcUsers *users)
{
  return users->heirs;
}
