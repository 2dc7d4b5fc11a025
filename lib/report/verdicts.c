#include "report/verdicts.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>

#define NAME(name) #name,
const char *const vc_verdict_formats[] = { VC_VERDICT_FORMATS (NAME) NULL };

#define FUNCTION(name) vc_verdicts_as_##name,
static void (*const renderers[]) (const VcVerdictReport *, GString *)
    = { VC_VERDICT_FORMATS (FUNCTION) };

char *
vc_report_verdicts (const VcVerdictReport *report, const char *format)
{
  GString *out = g_string_new (NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (renderers); i++)
    if (strcmp (format, vc_verdict_formats[i]) == 0)
      renderers[i](report, out);
  return g_string_free (out, FALSE);
}

char *
vc_printable (const char *text, const char *keep)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  return vc_text_printable (valid, keep);
}

char *
vc_result_owner (const VcStepResult *result)
{
  return vc_path_join (result->source, result->dependency != NULL ? result->dependency : "");
}

char *
vc_result_title (const VcStepResult *result)
{
  g_autofree char *owner = vc_result_owner (result);
  gboolean set = result->options != NULL;
  g_autofree char *title = g_strdup_printf (
      "%s: %s against %s %s%s%s", vc_verdict_name (result->verdict), result->step, owner,
      result->against, set ? " with " : "", set ? result->options : "");
  return vc_printable (title, "");
}

char *
vc_shown_path (const char *path)
{
  g_autofree char *here = g_get_current_dir ();
  const char *below = vc_path_below (path, here);
  return g_strdup (below != NULL ? below : path);
}

char *
vc_results_summary (const GPtrArray *results)
{
  GString *out = g_string_new (results->len == 0 ? "no steps to check" : "");
  for (guint verdict = 0; verdict < VC_VERDICT_COUNT; verdict++)
    {
      guint count = vc_results_count (results, 1U << verdict);
      if (count > 0)
        g_string_append_printf (out, "%s%u %s", out->len > 0 ? ", " : "", count,
                                vc_verdict_name (verdict));
    }
  return g_string_free (out, FALSE);
}

static gboolean
same_owner (const VcStepResult *a, const VcStepResult *b)
{
  return g_strcmp0 (a->source, b->source) == 0 && g_strcmp0 (a->dependency, b->dependency) == 0;
}

static GStrv
add_row (GPtrArray *rows, const char *name, guint columns)
{
  GStrv row = g_new0 (char *, columns + 2);
  row[0] = vc_printable (name, "");
  for (guint i = 1; i <= columns; i++)
    row[i] = g_strdup ("");
  g_ptr_array_add (rows, row);
  return row;
}

GPtrArray *
vc_results_table (const GPtrArray *results, guint *next)
{
  VcStepResult *const *all = (VcStepResult *const *) results->pdata;
  guint first = *next;
  g_autoptr (GHashTable) columns = g_hash_table_new (g_str_hash, g_str_equal);
  for (; *next < results->len && same_owner (all[first], all[*next]); ++*next)
    if (!g_hash_table_contains (columns, all[*next]->against))
      g_hash_table_insert (columns, all[*next]->against,
                           GUINT_TO_POINTER (g_hash_table_size (columns) + 1));

  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autofree char *owner = vc_result_owner (all[first]);
  GStrv heads = add_row (rows, owner, g_hash_table_size (columns)), row = NULL;
  for (guint i = first; i < *next; i++)
    {
      guint column = GPOINTER_TO_UINT (g_hash_table_lookup (columns, all[i]->against));
      if (row == NULL || *row[column] != '\0' || strcmp (all[i - 1]->step, all[i]->step) != 0)
        row = add_row (rows, all[i]->step, g_hash_table_size (columns));
      g_free (heads[column]);
      heads[column] = vc_printable (all[i]->against, "");
      g_free (row[column]);
      row[column] = g_strdup (vc_verdict_name (all[i]->verdict));
    }
  return rows;
}

static json_t *
citations_json (const GPtrArray *citations, gboolean whole)
{
  json_t *array = json_array ();
  for (guint i = 0; i < citations->len; i++)
    {
      const VcCitation *citation = citations->pdata[i];
      json_array_append_new (array, whole
                                        ? json_pack ("{ss so ss}", "commit", citation->commit,
                                                     "subject", vc_json_text (citation->subject),
                                                     "verdict", vc_verdict_name (citation->verdict))
                                        : json_string (citation->commit));
    }
  return array;
}

static json_t *
clashes_json (const GPtrArray *clashes)
{
  json_t *array = json_array ();
  for (guint i = 0; i < clashes->len; i++)
    {
      const VcClash *clash = clashes->pdata[i];
      json_array_append_new (array, json_pack ("{so si so so so}", "file",
                                               vc_json_text (clash->path), "line", clash->line,
                                               "base", vc_json_texts (clash->base, -1), "step",
                                               vc_json_texts (clash->step, -1), "upstream",
                                               vc_json_texts (clash->upstream, -1)));
    }
  return array;
}

json_t *
vc_results_json (const GPtrArray *results)
{
  json_t *array = json_array ();
  for (guint i = 0; i < results->len; i++)
    {
      const VcStepResult *result = results->pdata[i];
      g_autofree char *path = vc_shown_path (result->file);
      json_t *json = json_object ();
      json_object_set_new (json, "source", vc_json_text (result->source));
      json_object_set_new (json, "dependency", vc_json_text (result->dependency));
      json_object_set_new (json, "against", vc_json_text (result->against));
      json_object_set_new (json, "step", vc_json_text (result->step));
      json_object_set_new (json, "verdict", json_string (vc_verdict_name (result->verdict)));
      json_object_set_new (json, "files",
                           vc_json_texts ((char **) result->files->pdata, result->files->len));
      json_object_set_new (json, "history", citations_json (result->history, TRUE));
      json_object_set_new (json, "needs", citations_json (result->needs, FALSE));
      json_object_set_new (json, "file", vc_json_text (path));
      json_object_set_new (json, "line", json_integer (result->line));
      json_object_set_new (json, "options", vc_json_text (result->options));
      json_object_set_new (json, "message", vc_json_text (result->message));
      json_object_set_new (json, "conflicts", clashes_json (result->clashes));
      json_array_append_new (array, json);
    }
  return array;
}

void
vc_verdicts_as_json (const VcVerdictReport *report, GString *out)
{
  g_autoptr (json_t) json = json_pack ("{so}", "results", vc_results_json (report->results));
  g_autofree char *text = vc_json_dump (json);
  g_string_append (out, text);
}
