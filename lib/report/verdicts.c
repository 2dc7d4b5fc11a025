#include "report/verdicts.h"

#include "base/error.h"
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
vc_result_owner (const VcRow *result)
{
  g_autofree char *owner
      = vc_path_join (result->source, result->dependency != NULL ? result->dependency : "");
  if (result->operand == NULL)
    return g_steal_pointer (&owner);
  return g_strconcat (result->operand, *owner != '\0' ? ":" : "", owner, NULL);
}

char *
vc_result_title (const VcRow *result)
{
  g_autofree char *owner = vc_result_owner (result);
  gboolean set = result->options != NULL;
  /* The row of a dependency that has no steps is named after it. */
  g_autofree char *subject = g_strcmp0 (result->step, result->dependency) == 0
                                 ? g_strconcat (owner, " against", NULL)
                                 : g_strconcat (result->step, " against ", owner, NULL);
  g_autofree char *title
      = g_strdup_printf ("%s: %s %s%s%s", vc_verdict_name (result->outcome->verdict), subject,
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
      guint count = vc_rows_count (results, 1U << verdict);
      if (count > 0)
        g_string_append_printf (out, "%s%u %s", out->len > 0 ? ", " : "", count,
                                vc_verdict_name (verdict));
    }
  return g_string_free (out, FALSE);
}

void
vc_sum_up_verdicts (VcFinding *finding)
{
  const GPtrArray *rows = finding->results;
  const VcRow *worst = NULL;
  for (guint i = 0; i < rows->len; i++)
    {
      const VcRow *row = rows->pdata[i];
      if (worst == NULL || row->outcome->verdict > worst->outcome->verdict)
        worst = row;
    }
  g_autofree char *summary = vc_results_summary (rows);
  if (worst == NULL)
    {
      finding->word = "no steps";
      finding->details = g_strdup ("");
      return;
    }
  finding->rank = worst->outcome->verdict + 1;
  finding->word = vc_verdict_name (worst->outcome->verdict);
  if (worst->failure != NULL)
    finding->details = g_strdup (vc_error_summary (worst->failure));
  else if (vc_verdict_fails (worst->outcome->verdict))
    finding->details = g_strdup_printf ("%s; %s against %s", summary, worst->step, worst->against);
  else
    finding->details = g_strdup_printf ("%s against %s", summary, worst->against);
}

static gboolean
same_owner (const VcRow *a, const VcRow *b)
{
  return a->operand == b->operand && g_strcmp0 (a->source, b->source) == 0
         && g_strcmp0 (a->dependency, b->dependency) == 0;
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
  VcRow *const *all = (VcRow *const *) results->pdata;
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
      row[column] = g_strdup (vc_verdict_name (all[i]->outcome->verdict));
    }
  return rows;
}

static json_t *
history_json (const GPtrArray *history)
{
  json_t *array = json_array ();
  for (guint i = 0; i < history->len; i++)
    {
      const VcTurningPoint *point = history->pdata[i];
      json_array_append_new (array, json_pack ("{ss so ss}", "commit", point->commit.text,
                                               "subject", vc_json_text (point->subject), "verdict",
                                               vc_verdict_name (point->verdict)));
    }
  return array;
}

static json_t *
needs_json (const GPtrArray *needs)
{
  json_t *array = json_array ();
  for (guint i = 0; i < needs->len; i++)
    json_array_append_new (array, json_string (((const VcCommit *) needs->pdata[i])->id.text));
  return array;
}

static void
clash_clear (gpointer data)
{
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    g_ptr_array_unref (((VcClash *) data)->sides[side]);
}

static void
add_clashes (GArray *clashes, const VcMergedFile *file, GHashTable *causes)
{
  VcLines *lines[VC_MERGE_SIDES];
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    lines[side] = vc_lines_new (file->versions[side]);
  for (guint i = 0; i < file->regions->len; i++)
    {
      const VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      if (region->rule != NULL)
        continue;
      VcClash clash = { .path = file->path,
                        .line = (guint) region->lines[VC_MERGE_UPSTREAM].start + 1,
                        .cause = g_hash_table_lookup (causes, region) };
      for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
        clash.sides[side] = vc_lines_texts (lines[side], region->lines[side]);
      g_array_append_val (clashes, clash);
    }
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    vc_lines_free (lines[side]);
}

GArray *
vc_clashes (const VcRow *result)
{
  const GPtrArray *conflicts = vc_outcome_conflicts (result->outcome);
  GArray *clashes = g_array_new (FALSE, FALSE, sizeof (VcClash));
  g_array_set_clear_func (clashes, clash_clear);
  for (guint i = 0; i < conflicts->len; i++)
    if (vc_merged_file_line (conflicts->pdata[i]) > 0)
      add_clashes (clashes, conflicts->pdata[i], result->causes);
  return clashes;
}

static json_t *
texts_json (const GPtrArray *texts)
{
  return vc_json_texts ((char **) texts->pdata, texts->len);
}

static json_t *
cause_json (const VcCommit *cause)
{
  if (cause == NULL)
    return json_null ();
  return json_pack ("{ss so}", "commit", cause->id.text, "subject", vc_json_text (cause->subject));
}

static json_t *
doubts_json (const GPtrArray *doubts)
{
  json_t *array = json_array ();
  for (guint i = 0; i < doubts->len; i++)
    {
      const VcDoubt *doubt = doubts->pdata[i];
      json_array_append_new (array,
                             json_pack ("{so si so so}", "file", vc_json_text (doubt->path), "line",
                                        doubt->line, "rule", vc_json_text (doubt->rule), "why",
                                        vc_json_text (doubt->why)));
    }
  return array;
}

static json_t *
clashes_json (const VcRow *result)
{
  g_autoptr (GArray) clashes = vc_clashes (result);
  json_t *array = json_array ();
  for (guint i = 0; i < clashes->len; i++)
    {
      const VcClash *clash = &g_array_index (clashes, VcClash, i);
      json_array_append_new (
          array, json_pack ("{so si so so so so}", "file", vc_json_text (clash->path), "line",
                            clash->line, "base", texts_json (clash->sides[VC_MERGE_BASE]), "step",
                            texts_json (clash->sides[VC_MERGE_STEP]), "upstream",
                            texts_json (clash->sides[VC_MERGE_UPSTREAM]), "cause",
                            cause_json (clash->cause)));
    }
  return array;
}

json_t *
vc_results_json (const GPtrArray *results)
{
  json_t *array = json_array ();
  for (guint i = 0; i < results->len; i++)
    {
      const VcRow *result = results->pdata[i];
      g_autofree char *path = vc_shown_path (result->file);
      json_t *json = json_object ();
      if (result->operand != NULL)
        json_object_set_new (json, "operand", vc_json_text (result->operand));
      json_object_set_new (json, "source", vc_json_text (result->source));
      json_object_set_new (json, "dependency", vc_json_text (result->dependency));
      json_object_set_new (json, "against", vc_json_text (result->against));
      json_object_set_new (json, "step", vc_json_text (result->step));
      json_object_set_new (json, "verdict",
                           json_string (vc_verdict_name (result->outcome->verdict)));
      json_object_set_new (json, "files", texts_json (result->outcome->files));
      json_object_set_new (json, "history", history_json (result->history));
      json_object_set_new (json, "needs", needs_json (result->outcome->needs));
      json_object_set_new (json, "file", vc_json_text (path));
      json_object_set_new (json, "line", json_integer (result->line));
      json_object_set_new (json, "options", vc_json_text (result->options));
      json_object_set_new (json, "message", vc_json_text (result->outcome->message));
      json_object_set_new (json, "conflicts", clashes_json (result));
      json_object_set_new (json, "proposals", doubts_json (result->doubts));
      json_array_append_new (array, json);
    }
  return array;
}

void
vc_verdicts_as_json (const VcVerdictReport *report, GString *out)
{
  g_autoptr (json_t) json = json_pack ("{so}", "results", vc_results_json (report->results));
  if (report->findings != NULL)
    json_object_set_new (json, "packages", vc_overview_json (report->findings));
  g_autofree char *text = vc_json_dump (json);
  g_string_append (out, text);
}
