#include "jobs/check/matrix.h"

#include "base/error.h"
#include "base/text.h"
#include "base/url.h"
#include "pin/target.h"

#include <string.h>

const char *
vc_column_name (const VcColumn *column)
{
  return column->dependency != NULL ? column->dependency : column->source->name;
}

/* Each of a source's `versions` is a column of its own. */
static guint
place_in_table (const VcColumn *column)
{
  guint version = column->source != NULL ? column->source->source->version_index : 0;
  return column->number * VC_MAX_RECIPE_VARIANTS + version;
}

char *
vc_column_key_of_written (const VcColumn *column, const VcRecipeStep *step)
{
  return g_strdup_printf ("%08x 2 %08x %08x %s %08x", column->position, step->order,
                          step->series_line, step->name, place_in_table (column));
}

char *
vc_column_key (const VcColumn *column, const VcStep *step)
{
  if (step == NULL)
    return g_strdup_printf ("%08x 0 %08x", column->position, place_in_table (column));
  if (step->written != NULL)
    return vc_column_key_of_written (column, step->written);
  return g_strdup_printf ("%08x 1 %08x %s %08x", column->position, step->position, step->name,
                          place_in_table (column));
}

static int
compare_keys (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  return strcmp (a, b);
}

GTree *
vc_column_tree_new (GDestroyNotify free_value)
{
  return g_tree_new_full (compare_keys, NULL, g_free, free_value);
}

/* The line of its patch file that @outcome is about: the first hunk that fails, or the first diff.
 */
static guint
line_in_patch (const VcStep *step, const VcOutcome *outcome)
{
  guint line = 0;
  if (vc_error_is_misfit (outcome->problem) && vc_error_place (outcome->problem, &line) != NULL
      && line > 0)
    return line;
  return step->patch->files->len > 0 ? ((const VcFileDiff *) step->patch->files->pdata[0])->line
                                     : 1;
}

/* Points @row at the step's patch if that is a file of the user's, and else at where it is named.
 */
static void
set_place (VcRow *row, const VcColumn *column, const VcStep *step)
{
  if (column->unread != NULL)
    {
      row->file = g_build_filename (column->folder, column->unread->file, NULL);
      row->line = MAX (column->unread->line, 1);
      return;
    }
  if (column->source == NULL)
    {
      g_assert (step != NULL); /* there are no entries without a recipe */
      const char *path = step->carried->path;
      row->file
          = g_build_filename (column->folder, path != NULL ? path : step->declaration->file, NULL);
      row->line
          = path != NULL ? line_in_patch (step, row->outcome) : MAX (step->declaration->line, 1);
      return;
    }
  const VcRecipeStep *written = step != NULL ? step->written : NULL;
  if (written != NULL && written->kind == VC_STEP_PATCH && !written->pinned)
    {
      row->file = g_strdup (written->subject);
      row->line = line_in_patch (step, row->outcome);
      return;
    }
  const VcNode *node = column->source->source->node;
  if (written != NULL)
    node = written->node;
  else if (column->entry != NULL)
    node = column->entry->node;
  row->file = g_strdup (node->file);
  row->line = MAX (node->line, 1);
}

VcRow *
vc_column_row (const VcColumn *column, const VcStep *step, VcOutcome *outcome)
{
  VcRow *row = vc_row_new (outcome);
  row->source = g_strdup (column->source != NULL ? column->source->name : NULL);
  row->dependency = g_strdup (column->dependency);
  row->against = g_strdup (column->label);
  row->step = g_strdup (step != NULL ? step->name : column->dependency);
  if (row->step == NULL)
    row->step = g_strdup ("patterns");
  row->options = g_strdup (column->options);
  set_place (row, column, step);
  return row;
}

static gboolean
refuse_target (const char *name, const char *text, const GPtrArray *names, GError **error)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  g_ptr_array_extend (words, (GPtrArray *) names, NULL, NULL);
  g_autofree char *shown = vc_url_redact (text);
  if (name == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "it is not clear what %s is a version of", shown);
      vc_error_hint (error, "name it, as in %s=%s",
                     names->len > 0 ? (char *) names->pdata[0] : "NAME", shown);
    }
  else
    {
      vc_error_set (error, VC_ERROR_INVALID, "there is no source or dependency called %s", name);
      if (words->len > 0)
        vc_hint_nearest (error, name, (const char *const *) words->pdata);
    }
  return FALSE;
}

static void
add_target (GHashTable *targets, const char *name, const char *text)
{
  if (!g_hash_table_contains (targets, name))
    g_hash_table_insert (targets, g_strdup (name), g_ptr_array_new ());
  GPtrArray *texts = g_hash_table_lookup (targets, name);
  if (!g_ptr_array_find_with_equal_func (texts, text, g_str_equal, NULL))
    g_ptr_array_add (texts, (char *) text);
}

GHashTable *
vc_matrix_targets (const VcMatrix *matrix, const GPtrArray *names, const GPtrArray *changed,
                   GError **error)
{
  g_autoptr (GHashTable) targets
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  for (char *const *pair = matrix->against; pair != NULL && *pair != NULL; pair++)
    {
      g_autofree char *given = NULL;
      const char *text = vc_target_split (*pair, &given);
      if (given == NULL && matrix->lose != NULL && strcmp (text, "latest") == 0)
        {
          for (guint i = 0; i < changed->len; i++)
            add_target (targets, changed->pdata[i], text);
          continue;
        }
      const char *name = given == NULL && changed->len == 1 ? changed->pdata[0] : given;
      if (name == NULL
          || !g_ptr_array_find_with_equal_func ((GPtrArray *) names, name, g_str_equal, NULL))
        {
          refuse_target (name, text, names, error);
          return NULL;
        }
      add_target (targets, name, text);
    }
  return g_steal_pointer (&targets);
}

gboolean
vc_matrix_lose (const VcMatrix *matrix, const VcColumn *column, GError *failure, GError **error)
{
  if (matrix->lose == NULL || failure == NULL)
    {
      vc_error_collect (error, failure);
      return FALSE;
    }
  matrix->lose (column, failure, matrix->data);
  return TRUE;
}
