#include "package/worktree/sources.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "tree/walk.h"

#include <string.h>

/* The settings of the call, with those that made the tree below them. A stamp of format 1 does not
 * say which were set, so there it is those that differ from @recipe's. */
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
  for (g_hash_table_iter_init (&iter, recipe->chosen);
       g_hash_table_iter_next (&iter, &name, &value);)
    g_hash_table_insert (settings, name, value);
  return settings;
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

/* @first with @settings: itself, one of @loaded, or a new one that is added to @loaded. */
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

/* An `into` may use an option, so the recipe is asked with the options that made the tree. */
static gboolean
is_abandoned (const VcRecipe *recipe, const char *root, const char *into)
{
  g_autoptr (VcStamp) stamp = NULL;
  if (!vc_stamp_read (root, &stamp, NULL) || stamp == NULL || stamp->from == VC_MADE_IN_PLACE
      || g_strcmp0 (stamp->recipe, recipe->place) != 0 || g_strcmp0 (stamp->into, into) != 0)
    return FALSE;
  g_autoptr (VcRecipe) as_applied = vc_recipe_load (recipe->path, stamp->options, NULL);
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

GPtrArray *
vc_abandoned_trees (const VcRecipe *recipe, const char *output)
{
  g_autoptr (GHashTable) named = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < recipe->all_sources->len; i++)
    g_hash_table_add (named, ((VcSource *) recipe->all_sources->pdata[i])->into);
  Abandoned search = { recipe, output, named, g_ptr_array_new_with_free_func (g_free) };
  if (recipe->sources->len == recipe->all_sources->len)
    vc_walk (output, VC_MAX_SEARCHED_FOLDERS, note_if_abandoned, &search);
  g_ptr_array_sort (search.roots, vc_path_compare);
  return search.roots;
}

typedef struct
{
  const VcContext *context;
  const VcSource *source;
  GError *failure;
} Unsaved;

/* Fails if the folder @root was made for the source's recipe, and has edits. */
static gboolean
check_saved (const Unsaved *search, const char *root, GError **error)
{
  g_autoptr (VcWorktree) worktree = vc_worktree_at (search->context, root, NULL);
  const VcStamp *stamp = worktree != NULL ? worktree->stamp : NULL;
  /* The edits in an in-place tree do not depend on the pin. */
  if (stamp == NULL || stamp->from == VC_MADE_IN_PLACE
      || (stamp->recipe != NULL && strcmp (stamp->recipe, search->source->recipe->place) != 0))
    return TRUE;
  if (!vc_worktree_scan (worktree, FALSE, error))
    return FALSE;
  if (worktree->made == NULL)
    vc_say (search->context->progress, VC_SAY_NOTICE,
            "%s has added or edited files, and its stamp is too old to say which", root);
  const char *edit = worktree->made != NULL ? vc_worktree_first_edit (worktree, FALSE) : NULL;
  return edit == NULL
         || vc_fail (error, VC_ERROR_REFUSED, "%s has unsaved edits, such as to %s", root, edit);
}

static gboolean
has_ending (const char *folder, const char *ending)
{
  g_autofree char *parts = g_strconcat ("/", ending, NULL);
  return g_str_has_suffix (folder, parts);
}

static gboolean
check_if_ours (const char *folder, const GPtrArray *children, gpointer data)
{
  Unsaved *search = data;
  const VcSource *source = search->source;
  if (search->failure != NULL || !vc_children_have_file (children, VC_STAMP_NAME))
    return search->failure == NULL;
  g_autofree char *parent = g_path_get_dirname (folder);
  g_autofree char *checkouts = g_build_filename (VC_CHECKOUTS_NAME, source->name, NULL);
  if (has_ending (folder, source->into) || has_ending (parent, checkouts))
    check_saved (search, folder, &search->failure);
  /* A tree may hold the source's tree, or be the project itself, changed in place. */
  return (has_ending (folder, source->outermost) && source->outermost != source->into)
         || vc_path_below (source->recipe->path, folder) != NULL;
}

gboolean
vc_check_all_saved (const VcContext *context, const VcSource *source, const char *output,
                    GError **error)
{
  Unsaved search = { context, source, NULL };
  const char *project = source->recipe->project;
  if (!source->recipe->shipped)
    vc_walk (project, G_MAXUINT, check_if_ours, &search);
  const char *const others[] = { ".", output };
  for (gsize i = 0; i < G_N_ELEMENTS (others) && others[i] != NULL; i++)
    {
      g_autofree char *folder = vc_real_path (others[i]);
      if (vc_path_below (folder, project) == NULL)
        vc_walk (folder, VC_MAX_SEARCHED_FOLDERS, check_if_ours, &search);
    }
  vc_error_collect (error, search.failure);
  return search.failure == NULL;
}
