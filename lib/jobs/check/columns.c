#include "jobs/check/columns.h"

#include "base/path.h"
#include "base/text.h"
#include "pin/target.h"

#include <string.h>

GPtrArray *
vc_changed_sources (const GPtrArray *variants)
{
  GPtrArray *names = g_ptr_array_new ();
  g_autoptr (GHashTable) listed = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < variants->len; i++)
    {
      const GPtrArray *sources = ((const VcRecipe *) variants->pdata[i])->sources;
      for (guint j = 0; j < sources->len; j++)
        {
          const VcSource *source = sources->pdata[j];
          if ((sources->len == 1 || source->steps->len + source->dependencies->len > 0)
              && g_hash_table_add (listed, source->name))
            g_ptr_array_add (names, source->name);
        }
    }
  return names;
}

const char *
vc_sole_source (const GPtrArray *variants)
{
  g_autoptr (GPtrArray) names = vc_changed_sources (variants);
  return names->len == 1 ? names->pdata[0] : NULL;
}

GPtrArray *
vc_variants_in_play (const VcMatrix *matrix, const GPtrArray *variants)
{
  const GPtrArray *first = ((const VcRecipe *) variants->pdata[0])->all_sources;
  gboolean has_targets = matrix->against != NULL && *matrix->against != NULL;
  GPtrArray *in_play = g_ptr_array_new ();
  for (guint i = 0; i < variants->len; i++)
    {
      const GPtrArray *sources = ((const VcRecipe *) variants->pdata[i])->all_sources;
      gboolean plays = TRUE;
      for (guint j = 0; j < sources->len; j++)
        {
          const VcSource *source = sources->pdata[j];
          if (has_targets || vc_context_stand_in (matrix->context, source->name) != NULL)
            plays &= source->version_index == ((const VcSource *) first->pdata[j])->version_index;
        }
      if (plays)
        g_ptr_array_add (in_play, variants->pdata[i]);
    }
  return in_play;
}

/* "KEY=VALUE" for each option that @source uses and that is not at its default; or NULL. */
static char *
describe_options (const VcSource *source, const VcRecipe *defaults)
{
  g_autoptr (GPtrArray) pairs = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  GHashTableIter options;
  gpointer key, value;
  g_hash_table_iter_init (&options, source->options);
  while (g_hash_table_iter_next (&options, &key, &value))
    if (g_strcmp0 (value, g_hash_table_lookup (defaults->options, key)) != 0)
      g_ptr_array_add (pairs, g_strconcat (key, "=", value, NULL));
  g_ptr_array_sort (pairs, vc_path_compare);
  return pairs->len > 0 ? g_strjoinv (", ", (char **) pairs->pdata) : NULL;
}

static void
column_free (gpointer data)
{
  VcColumn *column = data;
  vc_package_unref (column->source);
  g_free ((char *) column->dependency);
  g_free ((char *) column->options);
  g_free (column);
}

static void
add_column (GPtrArray *columns, VcPackage *source, const char *dependency,
            const VcDependency *entry, const char *options)
{
  VcColumn *column = g_new (VcColumn, 1);
  *column = (VcColumn){ .source = vc_package_ref (source),
                        .dependency = g_strdup (dependency),
                        .entry = entry,
                        .options = g_strdup (options),
                        .position = columns->len };
  g_ptr_array_add (columns, column);
}

GPtrArray *
vc_columns_names (const GPtrArray *columns)
{
  GPtrArray *names = g_ptr_array_new_null_terminated (columns->len + 1, NULL, TRUE);
  for (guint i = 0; i < columns->len; i++)
    g_ptr_array_add (names, (char *) vc_column_name (columns->pdata[i]));
  return names;
}

/* The names in @against that @recipe does not have. One that looks like a typo of a known name is
 * left out, so that it gets an error with a hint. */
static GPtrArray *
unlisted_names (const VcRecipe *recipe, char *const *against)
{
  g_autoptr (GHashTable) known = vc_recipe_names (recipe, TRUE);
  g_autofree const char **listed = (const char **) g_hash_table_get_keys_as_array (known, NULL);
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  for (; against != NULL && *against != NULL; against++)
    {
      g_autofree char *name = NULL;
      vc_target_split (*against, &name);
      if (name != NULL && !g_hash_table_contains (known, name)
          && vc_text_nearest (name, listed) == NULL
          && !g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
        g_ptr_array_add (names, g_steal_pointer (&name));
    }
  return names;
}

/* Lets @pin share its files with an equal one among @pins, which are from earlier variants. If
 * there is none, adds it there. */
static void
share_files (VcPin *pin, GPtrArray *pins)
{
  for (guint i = 0; i < pins->len; i++)
    {
      const VcPin *other = pins->pdata[i];
      if (strcmp (pin->name, other->name) == 0 && vc_pin_equal (pin, other))
        {
          vc_pin_share_files (pin, other);
          return;
        }
    }
  g_ptr_array_add (pins, pin);
}

GPtrArray *
vc_columns_list (const VcMatrix *matrix, const GPtrArray *variants)
{
  const VcRecipe *defaults = variants->pdata[0];
  const char *sole = vc_sole_source (variants);
  g_autoptr (GPtrArray) unlisted = unlisted_names (defaults, matrix->against);
  g_autoptr (GPtrArray) pins = g_ptr_array_new ();
  GPtrArray *lists = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  for (guint i = 0; i < variants->len; i++)
    {
      const GPtrArray *sources = ((const VcRecipe *) variants->pdata[i])->all_sources;
      GPtrArray *columns = g_ptr_array_new_with_free_func (column_free);
      g_ptr_array_add (lists, columns);
      for (guint j = 0; j < sources->len; j++)
        {
          const VcSource *source = sources->pdata[j];
          g_autoptr (VcPackage) package = vc_package_of_source (matrix->context, source);
          g_autofree char *options = describe_options (source, defaults);
          share_files (package->pin, pins);
          add_column (columns, package, NULL, NULL, options);
          for (guint k = 0; k < source->dependencies->len; k++)
            {
              const VcDependency *entry = source->dependencies->pdata[k];
              add_column (columns, package, entry->name, entry, options);
            }
          for (guint k = 0; g_strcmp0 (source->name, sole) == 0 && k < unlisted->len; k++)
            add_column (columns, package, unlisted->pdata[k], NULL, options);
        }
    }
  return lists;
}
