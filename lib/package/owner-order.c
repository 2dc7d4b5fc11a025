/* Where steps stand: in the recipe's own list, in a series file, or in a declaration. */
#include "package/owner-files.h"
#include "package/owner-parts.h"

#include "base/error.h"
#include "base/path.h"
#include "patch/diff.h"

#include <stdlib.h>
#include <string.h>

VcPatchOptions
vc_series_step_options (const VcNode *node)
{
  const char *strip = vc_node_text (node, "strip");
  return (VcPatchOptions){ .strip = strip != NULL ? (guint) strtoul (strip, NULL, 10) : 1 };
}

/* Would a new patch in the series of @node mean just what it does as a step of its own? */
static gboolean
takes_any_patch (const VcNode *node)
{
  static const char *const limits[] = { "when", "dir", "paths", "fixed_by" };
  for (gsize i = 0; i < G_N_ELEMENTS (limits); i++)
    if (vc_node_get (node, limits[i]) != NULL)
      return FALSE;
  return vc_node_get (node, "series")->raw == NULL;
}

char *
vc_owner_last_series (VcOwner *owner, const char *source, const char *dependency,
                      const VcNode **node)
{
  const VcSource *written = vc_recipe_source (owner->recipe, source, NULL);
  const VcDependency *entry
      = dependency != NULL ? vc_source_dependency (written, dependency) : NULL;
  if (dependency != NULL && entry == NULL)
    return NULL;
  const VcNode *steps = vc_node_get (entry != NULL ? entry->node : written->node, "steps");
  /* A step with `replaces` stands in an earlier one's place. */
  guint count = vc_node_count (steps);
  while (count > 0 && vc_node_get (vc_node_item (steps, count - 1), "replaces") != NULL)
    count--;
  *node = count > 0 ? vc_node_item (steps, count - 1) : NULL;
  if (vc_node_text (*node, "series") == NULL || !takes_any_patch (*node))
    return NULL;
  g_autofree char *path
      = g_canonicalize_filename (vc_node_text (*node, "series"), owner->recipe->patch_dir);
  return vc_owner_owns_series (owner, *node, path) ? g_steal_pointer (&path) : NULL;
}

void
vc_owner_list_patch (VcOwner *owner, const char *series, const char *path)
{
  if (!g_hash_table_contains (owner->listed, series))
    g_hash_table_insert (owner->listed, g_strdup (series), g_ptr_array_new_with_free_func (g_free));
  g_ptr_array_add (g_hash_table_lookup (owner->listed, series), g_strdup (path));
}

typedef struct
{
  VcOwner *owner;
  const VcPackage *package;
  const char *source, *dependency;
  GPtrArray *order;

  GHashTable *leaving; /* the VcPlacedSteps that go from a series file to the recipe's own list */
  GArray *positions;   /* in the recipe's own list, of the steps so far */
  /* The expected order, as one name for each step. The patches of a series file that is being
   * rearranged count as one. */
  GPtrArray *tokens;
} Arrangement;

static VcPlacedStep *
placed_at (const Arrangement *all, guint index)
{
  return all->order->pdata[index];
}

/* The written step of @placed if it stays a line of a series file that may be changed. */
static const VcRecipeStep *
line_of_series (const Arrangement *all, const VcPlacedStep *placed)
{
  const VcRecipeStep *step = placed->step != NULL ? placed->step->written : NULL;
  if (step == NULL || step->series == NULL || g_hash_table_contains (all->leaving, placed)
      || (placed->path != NULL && strcmp (placed->path, step->subject) != 0))
    return NULL;
  return vc_owner_owns_series (all->owner, step->node, step->series) ? step : NULL;
}

/* Does @placed part the patches of the series that the step @node names? */
static gboolean
parts_series (const VcPlacedStep *placed, const VcNode *node)
{
  const VcRecipeStep *step = placed->step != NULL ? placed->step->written : NULL;
  return step != NULL && step->node != node && vc_node_get (step->node, "replaces") == NULL;
}

/* Where the longest run of the patches of the series @node starts, or the first such run. */
static guint
longest_run (const Arrangement *all, const VcNode *node)
{
  guint best = 0, best_length = 0, start = 0, length = 0;
  for (guint i = 0; i < all->order->len; i++)
    {
      const VcPlacedStep *placed = placed_at (all, i);
      if (parts_series (placed, node))
        {
          start = i + 1;
          length = 0;
        }
      else if (placed->step != NULL && placed->step->node == node && ++length > best_length)
        {
          best = start;
          best_length = length;
        }
    }
  return best;
}

/* A series file is one step of the recipe, so no other step can stand among its patches. The
 * longest run of them stays in the file, and the others become steps of their own. */
static void
find_leaving (const Arrangement *all)
{
  for (guint i = 0; i < all->order->len; i++)
    {
      const VcRecipeStep *step = line_of_series (all, placed_at (all, i));
      if (step == NULL || step->reverse || vc_node_get (step->node, "paths") != NULL
          || vc_node_get (step->node, "series")->raw != NULL)
        continue;
      guint start = longest_run (all, step->node);
      gboolean stays = start <= i;
      for (guint j = start; stays && j < i; j++)
        stays = !parts_series (placed_at (all, j), step->node);
      if (!stays)
        g_hash_table_add (all->leaving, placed_at (all, i));
    }
}

/* A step of the series file that the new patch at @index joins: that of a neighbour, or NULL. */
static const VcRecipeStep *
series_to_join (const Arrangement *all, guint index)
{
  const VcRecipeStep *before = NULL, *after = NULL;
  for (guint i = 0; i < index; i++)
    if (placed_at (all, i)->step != NULL)
      before = line_of_series (all, placed_at (all, i));
  for (guint i = all->order->len; i-- > index;)
    if (placed_at (all, i)->step != NULL)
      after = line_of_series (all, placed_at (all, i));
  gboolean is_inside = before != NULL && after != NULL && before->node == after->node;
  if (before != NULL && vc_node_get (before->node, "paths") == NULL
      && (is_inside || takes_any_patch (before->node)))
    return before;
  return after != NULL && takes_any_patch (after->node) ? after : NULL;
}

static gboolean
is_name_taken (const Arrangement *all, const char *name)
{
  for (guint i = 0; i < all->package->steps->len; i++)
    if (strcmp (((const VcStep *) all->package->steps->pdata[i])->name, name) == 0)
      return TRUE;
  return FALSE;
}

/* Writes the new patch @placed into @folder, under the first name that is free. */
static gboolean
write_patch (const Arrangement *all, VcPlacedStep *placed, const char *folder,
             const VcPatchOptions *options, GError **error)
{
  if (g_file_test (folder, G_FILE_TEST_IS_REGULAR))
    return vc_fail (error, VC_ERROR_INVALID, "the `patch_dir` %s is a file", folder);
  g_autoptr (GBytes) text = vc_diff_write (placed->changes, placed->preamble, options, error);
  for (guint number = 1; text != NULL && placed->path == NULL; number++)
    {
      g_autofree char *name = number > 1 ? g_strdup_printf ("%s-%u.patch", placed->name, number)
                                         : g_strdup_printf ("%s.patch", placed->name);
      g_autofree char *path = g_build_filename (folder, name, NULL);
      if (!is_name_taken (all, name) && vc_owner_claim (all->owner, path, text))
        placed->path = g_steal_pointer (&path);
    }
  return text != NULL;
}

static void
add_token (GPtrArray *tokens, const char *token, gboolean is_series)
{
  if (!is_series || tokens->len == 0 || strcmp (tokens->pdata[tokens->len - 1], token) != 0)
    g_ptr_array_add (tokens, (char *) token);
}

static const char *
token_of (const VcRecipeStep *step)
{
  return step->kind == VC_STEP_PATCH ? step->subject : step->name;
}

static void
add_position (const Arrangement *all, int position)
{
  for (guint i = 0; i < all->positions->len; i++)
    if ((int) g_array_index (all->positions, guint, i) == position)
      return;
  if (position >= 0)
    g_array_append_val (all->positions, position);
}

static gboolean
place_new (const Arrangement *all, guint index, GError **error)
{
  VcOwner *owner = all->owner;
  VcPlacedStep *placed = placed_at (all, index);
  const VcRecipeStep *neighbour = series_to_join (all, index);
  if (neighbour != NULL)
    {
      VcPatchOptions options = vc_series_step_options (neighbour->node);
      options.dir = neighbour->dir;
      g_autofree char *folder = g_path_get_dirname (neighbour->series);
      if (!write_patch (all, placed, folder, &options, error))
        return FALSE;
      vc_owner_list_patch (owner, neighbour->series, placed->path);
      add_token (all->tokens, neighbour->series, TRUE);
      return TRUE;
    }
  if (!write_patch (all, placed, vc_recipe_edit_patch_dir (owner->edit),
                    &(VcPatchOptions){ .strip = 1 }, error))
    return FALSE;
  g_autoptr (VcNode) step = vc_node_new_map ("patch", vc_path_name (placed->path), NULL);
  add_position (all, (int) vc_recipe_edit_count_steps (owner->edit, all->source, all->dependency));
  add_token (all->tokens, placed->path, FALSE);
  return vc_recipe_edit_append_step (owner->edit, all->source, all->dependency, step, error);
}

static gboolean
place_leaving (const Arrangement *all, const VcRecipeStep *step, GError **error)
{
  VcRecipeEdit *edit = all->owner->edit;
  add_position (all, (int) vc_recipe_edit_count_steps (edit, all->source, all->dependency));
  add_token (all->tokens, step->subject, FALSE);
  return vc_owner_drop_step (all->owner, all->source, all->dependency, step, FALSE, error)
         && vc_recipe_edit_append_line (edit, all->source, all->dependency, step, error);
}

static void
place_old (const Arrangement *all, const VcPlacedStep *placed)
{
  const VcRecipeStep *step = placed->step->written;
  if (vc_node_get (step->node, "replaces") == NULL)
    add_position (all,
                  vc_recipe_edit_position (all->owner->edit, all->source, all->dependency, step));
  if (line_of_series (all, placed) != NULL)
    {
      vc_owner_list_patch (all->owner, step->series, step->subject);
      add_token (all->tokens, step->series, TRUE);
    }
  else
    add_token (all->tokens, placed->path != NULL ? placed->path : token_of (step), FALSE);
}

static gboolean
refuse_order (const char *token, GError **error)
{
  vc_error_set (error, VC_ERROR_REFUSED, "the recipe cannot give %s that place among its steps",
                *token == '/' ? vc_path_name (token) : token);
  vc_error_hint (
      error, "inherited steps come first and keep their order, and so do the patches of "
             "a series file that other recipes or versions use, or that `replaces` reaches into");
  return FALSE;
}

/* `replaces` may put other steps into a series. Its lines then keep their order, since the recipe
 * is read before the series file is written, and so could not show where those steps go. */
static gboolean
check_broken_series (const Arrangement *all, GError **error)
{
  for (guint i = 0, first; i < all->tokens->len; i++)
    {
      const char *series = all->tokens->pdata[i];
      const GPtrArray *paths = g_hash_table_lookup (all->owner->listed, series);
      g_ptr_array_find_with_equal_func (all->tokens, series, g_str_equal, &first);
      if (paths == NULL || first == i)
        continue;
      guint found = 0;
      for (guint j = 0; j < all->package->written->len && found < paths->len; j++)
        found += strcmp (token_of (all->package->written->pdata[j]), paths->pdata[found]) == 0;
      if (found < paths->len)
        return refuse_order (paths->pdata[found], error);
    }
  return TRUE;
}

/* Reads the edited recipe, to see that it has the steps in the order that was asked for. */
static gboolean
check_order (const Arrangement *all, GError **error)
{
  const VcOwner *owner = all->owner;
  g_autoptr (VcRecipe) recipe = vc_recipe_load_text (owner->path, vc_recipe_edit_text (owner->edit),
                                                     all->package->source->recipe->chosen, error);
  const VcSource *source = recipe != NULL ? vc_recipe_source (recipe, all->source, error) : NULL;
  if (source == NULL)
    return FALSE;
  const GPtrArray *steps = source->steps;
  if (all->dependency != NULL)
    {
      const VcDependency *entry = vc_source_dependency (source, all->dependency);
      steps = entry != NULL ? entry->steps : NULL;
    }
  g_autoptr (GPtrArray) tokens = g_ptr_array_new ();
  for (guint i = 0; steps != NULL && i < steps->len; i++)
    {
      const VcRecipeStep *step = steps->pdata[i];
      const char *series = step->series != NULL ? step->series : "";
      GHashTable *gone = g_hash_table_lookup (owner->unlisted, series);
      gboolean is_arranged = g_hash_table_contains (owner->listed, series);
      if (gone == NULL || !g_hash_table_contains (gone, GUINT_TO_POINTER (step->series_line)))
        add_token (tokens, is_arranged ? series : token_of (step), is_arranged);
    }
  for (guint i = 0; i < all->tokens->len; i++)
    if (i == tokens->len || strcmp (tokens->pdata[i], all->tokens->pdata[i]) != 0)
      return refuse_order (all->tokens->pdata[i], error);
  return tokens->len == all->tokens->len || refuse_order (tokens->pdata[all->tokens->len], error);
}

static gboolean
add_to_build_files (VcFileEdits *edits, const char *dependency, VcPlacedStep *placed,
                    GError **error)
{
  g_autofree char *name = g_strdup (placed->name);
  for (guint number = 2; vc_file_edits_has_name (edits, name); number++)
    {
      g_free (name);
      name = g_strdup_printf ("%s-%u", placed->name, number);
    }
  placed->path
      = vc_file_edits_add (edits, dependency, name, placed->preamble, placed->changes, error);
  return placed->path != NULL;
}

/* A declaration can only be given a last patch. So those at the start that are in order stay, and
 * each of the others is put at the end in turn. */
static gboolean
arrange_build_files (VcFileEdits *edits, const char *dependency, const GPtrArray *order,
                     GError **error)
{
  gboolean is_in_order = TRUE;
  guint latest = 0;
  for (guint i = 0; i < order->len; i++)
    {
      VcPlacedStep *placed = order->pdata[i];
      is_in_order = is_in_order && placed->step != NULL && placed->step->position >= latest;
      if (is_in_order)
        latest = placed->step->position;
      else if (placed->step != NULL ? !vc_file_edits_move_last (edits, placed->step->carried, error)
                                    : !add_to_build_files (edits, dependency, placed, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_owner_arrange (VcOwner *owner, const VcPackage *package, GPtrArray *order, GError **error)
{
  if (owner->files != NULL)
    return arrange_build_files (owner->file_edits, package->name, order, error);
  g_autoptr (GArray) positions = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GPtrArray) tokens = g_ptr_array_new ();
  g_autoptr (GHashTable) leaving = g_hash_table_new (NULL, NULL);
  const char *dependency = package->parent != NULL ? package->name : NULL;
  const Arrangement all
      = { owner, package, package->source->name, dependency, order, leaving, positions, tokens };
  find_leaving (&all);
  guint latest = 0;
  for (guint i = 0; i < order->len; i++)
    {
      const VcStep *step = placed_at (&all, i)->step;
      if (step == NULL && !place_new (&all, i, error))
        return FALSE;
      if (step == NULL || step->written == NULL)
        continue;
      if (step->position < latest
          && !vc_owner_check_heirs (owner, all.source, dependency, step->written, error))
        return FALSE;
      latest = MAX (latest, step->position);
      if (!g_hash_table_contains (leaving, placed_at (&all, i)))
        place_old (&all, placed_at (&all, i));
      else if (!place_leaving (&all, step->written, error))
        return FALSE;
    }
  return vc_recipe_edit_order_steps (owner->edit, all.source, dependency, positions, error)
         && check_broken_series (&all, error) && check_order (&all, error);
}
