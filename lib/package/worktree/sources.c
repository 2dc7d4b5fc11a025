#include "package/worktree/sources.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "tree/walk.h"

#include <string.h>

/* The options that --set gave when the tree was made. A stamp of format 1 does not say which those
 * were, so every option that differs from @recipe's counts. */
static GHashTable *
stamped_settings (const VcRecipe *recipe, const VcStamp *stamp)
{
  GHashTable *settings = g_hash_table_new (g_str_hash, g_str_equal);
  GHashTableIter iter;
  gpointer name, value;
  for (g_hash_table_iter_init (&iter, stamp->options);
       g_hash_table_iter_next (&iter, &name, &value);)
    {
      gboolean was_set = stamp->chosen != NULL
                             ? g_strv_contains ((const char *const *) stamp->chosen, name)
                             : g_strcmp0 (g_hash_table_lookup (recipe->options, name), value) != 0;
      if (was_set)
        g_hash_table_insert (settings, name, value);
    }
  return settings;
}

static void
add_setting (gpointer name, gpointer value, gpointer settings)
{
  g_hash_table_insert (settings, name, value);
}

static gboolean
was_loaded_with (const VcRecipe *recipe, GHashTable *settings)
{
  GHashTableIter iter;
  gpointer name;
  for (g_hash_table_iter_init (&iter, recipe->options);
       g_hash_table_iter_next (&iter, &name, NULL);)
    if (g_strcmp0 (g_hash_table_lookup (recipe->chosen, name), g_hash_table_lookup (settings, name))
        != 0)
      return FALSE;
  return TRUE;
}

/* The recipe @first, loaded with @settings. It reuses @first or one of @loaded if it can, and adds
 * any new one to @loaded. */
static const VcRecipe *
reload (const VcRecipe *first, GHashTable *settings, GPtrArray *loaded, GError **error)
{
  if (was_loaded_with (first, settings))
    return first;
  for (guint i = 0; i < loaded->len; i++)
    if (was_loaded_with (loaded->pdata[i], settings))
      return loaded->pdata[i];
  VcRecipe *recipe = vc_recipe_load (first->path, settings, error);
  if (recipe != NULL)
    g_ptr_array_add (loaded, recipe);
  return recipe;
}

GPtrArray *
vc_applied_sources (const VcContext *context, const VcRecipe *recipe, const char *output,
                    gboolean in_place, GPtrArray *sources, GError **error)
{
  g_autoptr (GPtrArray) loaded = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_recipe_free);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      VcSource *source = recipe->sources->pdata[i];
      g_autofree char *root = in_place ? g_strdup (output) : vc_source_folder (source, output);
      g_autoptr (VcStamp) stamp = NULL;
      if (g_hash_table_size (source->options) > 0 && !vc_stamp_read (root, &stamp, error))
        return NULL;
      g_autoptr (GHashTable) settings = stamp != NULL ? stamped_settings (recipe, stamp) : NULL;
      if (settings != NULL)
        g_hash_table_foreach (recipe->chosen, add_setting, settings);
      const VcRecipe *as_applied
          = stamp != NULL ? reload (recipe, settings, loaded, error) : recipe;
      if (as_applied == NULL
          || (source = vc_recipe_source (as_applied, source->name, error)) == NULL)
        return NULL;
      g_ptr_array_add (sources, source);
    }
  for (guint i = 0; i < loaded->len; i++)
    if (!vc_recipe_check_reads (loaded->pdata[i], context->readable, error))
      return NULL;
  return g_steal_pointer (&loaded);
}

static gboolean
names_folder (const VcRecipe *recipe, const char *into)
{
  for (guint i = 0; i < recipe->all_sources->len; i++)
    if (strcmp (((const VcSource *) recipe->all_sources->pdata[i])->into, into) == 0)
      return TRUE;
  return FALSE;
}

typedef struct
{
  const VcRecipe *recipe;
  const char *output;
  GHashTable *named; /* each `into` of the recipe */
  GPtrArray *roots;
} Abandoned;

/* Has @recipe made the tree at @root, and does it no longer name it? An `into` may use an option,
 * so the recipe is loaded with the options that made the tree. */
static gboolean
is_abandoned (const VcRecipe *recipe, const char *root, const char *into)
{
  g_autoptr (VcStamp) stamp = NULL;
  if (!vc_stamp_read (root, &stamp, NULL) || stamp == NULL || stamp->from == VC_MADE_IN_PLACE
      || g_strcmp0 (stamp->recipe, recipe->place) != 0 || g_strcmp0 (stamp->into, into) != 0)
    return FALSE;
  g_autoptr (GHashTable) settings = stamped_settings (recipe, stamp);
  /* It may have been made on another machine. */
  static const char *const machine[] = { "os", "arch" };
  for (gsize i = 0; i < G_N_ELEMENTS (machine); i++)
    if (g_hash_table_contains (stamp->options, machine[i]))
      g_hash_table_insert (settings, (char *) machine[i],
                           g_hash_table_lookup (stamp->options, machine[i]));
  g_autoptr (VcRecipe) as_applied = vc_recipe_load (recipe->path, settings, NULL);
  return as_applied == NULL || !names_folder (as_applied, into);
}

static gboolean
note_if_abandoned (const char *folder, const GPtrArray *children, gpointer data)
{
  const Abandoned *search = data;
  const char *into = folder + strlen (search->output);
  into += *into == '/';
  if (*into == '\0' || !vc_children_have_file (children, VC_STAMP_NAME))
    return !g_hash_table_contains (search->named, into);
  if (!g_hash_table_contains (search->named, into) && is_abandoned (search->recipe, folder, into))
    g_ptr_array_add (search->roots, g_strdup (strcmp (search->output, ".") == 0 ? into : folder));
  return FALSE;
}

void
vc_worktree_list_inner (const VcWorktree *worktree, GPtrArray *roots)
{
  for (VcJoin join = { .of = { worktree->disk.files } }; vc_join_next (&join);)
    {
      if (join.entry[0]->mode != VC_MODE_OTHER)
        continue;
      g_autofree char *root = g_build_filename (worktree->root, join.path, NULL);
      g_autofree char *stamp = g_build_filename (root, VC_STAMP_NAME, NULL);
      if (g_file_test (stamp, G_FILE_TEST_EXISTS))
        g_ptr_array_add (roots, g_steal_pointer (&root));
    }
}

GPtrArray *
vc_abandoned_trees (const VcRecipe *recipe, const char *output, const GPtrArray *inner)
{
  g_autoptr (GHashTable) named = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < recipe->all_sources->len; i++)
    g_hash_table_add (named, ((VcSource *) recipe->all_sources->pdata[i])->into);
  Abandoned search = { recipe, output, named, g_ptr_array_new_with_free_func (g_free) };
  if (recipe->sources->len < recipe->all_sources->len)
    return search.roots;
  vc_walk (output, VC_MAX_SEARCHED_FOLDERS, note_if_abandoned, &search);
  for (guint i = 0; i < inner->len; i++)
    {
      g_autofree char *folder
          = g_build_filename (strcmp (output, ".") == 0 ? "." : "", inner->pdata[i], NULL);
      vc_walk (folder, 1, note_if_abandoned, &search);
    }
  g_ptr_array_sort (search.roots, vc_path_compare);
  return search.roots;
}

static gboolean
note_if_checkout (const char *folder, const GPtrArray *children, gpointer data)
{
  const Abandoned *search = data;
  const char *below = vc_path_below (folder, search->output);
  if (!vc_children_have_file (children, VC_STAMP_NAME))
    return *below == '\0' || vc_recipe_source (search->recipe, below, NULL) == NULL;
  g_autoptr (VcStamp) stamp = NULL;
  if (vc_stamp_read (folder, &stamp, NULL) && stamp != NULL
      && g_strcmp0 (stamp->recipe, search->recipe->place) == 0)
    g_ptr_array_add (search->roots, g_strdup (folder));
  return FALSE;
}

GPtrArray *
vc_abandoned_checkouts (const VcRecipe *recipe, const char *output)
{
  g_autofree char *folder
      = g_build_filename (strcmp (output, ".") == 0 ? "" : output, VC_CHECKOUTS_NAME, NULL);
  Abandoned search = { recipe, folder, NULL, g_ptr_array_new_with_free_func (g_free) };
  vc_walk (folder, VC_MAX_SEARCHED_FOLDERS, note_if_checkout, &search);
  return search.roots;
}
