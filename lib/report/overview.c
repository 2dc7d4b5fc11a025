#include "report/overview.h"

#include "base/error.h"
#include "report/verdicts.h"

#include <string.h>

void
vc_finding_free (VcFinding *finding)
{
  g_clear_pointer (&finding->results, g_ptr_array_unref);
  g_clear_error (&finding->failure);
  g_free (finding->scratch);
  g_free (finding->details);
  g_free (finding);
}

static int
worst_first (gconstpointer a, gconstpointer b)
{
  guint left = (*(VcFinding *const *) a)->rank, right = (*(VcFinding *const *) b)->rank;
  return (left < right) - (left > right);
}

static void
note_left_out (VcFinding *finding)
{
  if (finding->left_out == 0)
    return;
  g_autofree char *details = finding->details;
  finding->details = g_strdup_printf ("%s%s%u left out", details, *details != '\0' ? "; " : "",
                                      finding->left_out);
}

void
vc_overview_prepare (GPtrArray *findings, VcSumUp sum_up)
{
  for (guint i = 0; i < findings->len; i++)
    {
      VcFinding *finding = findings->pdata[i];
      if (finding->failure == NULL)
        {
          sum_up (finding);
          note_left_out (finding);
          continue;
        }
      finding->rank = G_MAXUINT;
      finding->word = vc_verdict_name (VC_VERDICT_ERROR);
      GString *summary = g_string_new (vc_error_summary (finding->failure));
      if (finding->scratch != NULL)
        g_string_replace (summary, finding->scratch, "", 0);
      finding->details = g_string_free (summary, FALSE);
    }
  g_ptr_array_sort (findings, worst_first);
}

GPtrArray *
vc_overview_table (const GPtrArray *findings)
{
  GPtrArray *rows = vc_grid_new ((const char *[]){ "PACKAGE", "RESULT", "DETAILS", NULL });
  for (guint i = 0; i < findings->len; i++)
    {
      const VcFinding *finding = findings->pdata[i];
      vc_grid_add (rows,
                   (const char *[]){ finding->operand, finding->word, finding->details, NULL });
    }
  return rows;
}

void
vc_overview_append_text (GString *out, const GPtrArray *findings, gboolean color)
{
  g_autoptr (GPtrArray) rows = vc_overview_table (findings);
  vc_append_wide_table (out, rows, color);
  g_string_append_printf (out, "\n%u packages:", findings->len);
  VcFinding *const *all = (VcFinding *const *) findings->pdata;
  for (guint first = 0, end = 0; first < findings->len; first = end)
    {
      while (end < findings->len && strcmp (all[end]->word, all[first]->word) == 0)
        end++;
      g_string_append_printf (out, " %u %s%c", end - first, all[first]->word,
                              end < findings->len ? ',' : '\n');
    }
}

json_t *
vc_overview_json (const GPtrArray *findings)
{
  json_t *array = json_array ();
  for (guint i = 0; i < findings->len; i++)
    {
      const VcFinding *finding = findings->pdata[i];
      json_array_append_new (
          array, json_pack ("{so ss so}", "operand", vc_json_text (finding->operand), "result",
                            finding->word, "details", vc_json_text (finding->details)));
    }
  return array;
}

static void
add_items (json_t *list, const json_t *items, const char *operand)
{
  for (gsize i = 0; i < json_array_size (items); i++)
    {
      json_object_set_new (json_array_get (items, i), "operand", vc_json_text (operand));
      json_array_append (list, json_array_get (items, i));
    }
}

char *
vc_overview_join_json (const GPtrArray *findings, json_t *(*report_of) (const GPtrArray *results))
{
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  g_autoptr (json_t) report = report_of (none);
  for (guint i = 0; i < findings->len; i++)
    {
      const VcFinding *finding = findings->pdata[i];
      g_autoptr (json_t) own = finding->results != NULL ? report_of (finding->results) : NULL;
      const char *name;
      json_t *items;
      json_object_foreach (own, name, items)
        add_items (json_object_get (report, name), items, finding->operand);
    }
  json_object_set_new (report, "packages", vc_overview_json (findings));
  return vc_json_dump (report);
}
