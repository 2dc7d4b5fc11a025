#include "report/releases.h"

#include "base/path.h"
#include "base/text.h"
#include "report/verdicts.h"

#include <string.h>

static json_t *
outdated_json (const GPtrArray *sources)
{
  json_t *json = json_pack ("{s[] s[]}", "sources", "results");
  for (guint i = 0; i < sources->len; i++)
    {
      const VcOutdated *outdated = sources->pdata[i];
      json_array_append_new (
          json_object_get (json, "sources"),
          json_pack (
              "{so so so so so so}", "source", vc_json_text (outdated->source), "dependency",
              vc_json_text (outdated->dependency), "current", vc_json_text (outdated->current),
              "newer", vc_json_texts ((char **) outdated->releases->pdata, outdated->releases->len),
              "unknown", vc_json_text (outdated->unknown), "past", vc_json_text (outdated->past)));
      g_autoptr (json_t) results = vc_results_json (outdated->results);
      json_array_extend (json_object_get (json, "results"), results);
    }
  return json;
}

/* A step of another source is checked against that source's pin, with the release added. */
static gboolean
is_against (const VcRow *result, const VcOutdated *outdated, const char *tag)
{
  g_autofree char *added = g_strconcat (
      ", ", outdated->dependency != NULL ? outdated->dependency : outdated->source, "=", tag, NULL);
  return strcmp (result->against, tag) == 0 || g_str_has_suffix (result->against, added)
         || outdated->releases->len == 1;
}

/* The VcRows of @outdated for its release @tag, borrowed. */
static GPtrArray *
results_on (const VcOutdated *outdated, const char *tag)
{
  GPtrArray *results = g_ptr_array_new ();
  for (guint i = 0; i < outdated->results->len; i++)
    if (outdated->source == NULL || is_against (outdated->results->pdata[i], outdated, tag))
      g_ptr_array_add (results, outdated->results->pdata[i]);
  return results;
}

static void
append_release (GString *out, const VcOutdated *outdated, const char *tag, int width)
{
  g_autoptr (GPtrArray) results = results_on (outdated, tag);
  g_autoptr (GString) failing = g_string_new (NULL);
  for (guint i = 0; i < results->len; i++)
    {
      const VcRow *result = results->pdata[i];
      if (vc_verdict_in (result->outcome->verdict, VC_VERDICTS_FAILING))
        g_string_append_printf (failing, "%s%s",
                                failing->len > 0 ? ", " : "; failing: ", result->step);
    }
  g_autofree char *summary = vc_results_summary (results);
  g_string_append_printf (out, "  %-*s  %s%s\n", width, tag, summary, failing->str);
  for (guint i = 0; i < results->len; i++)
    {
      const VcRow *result = results->pdata[i];
      g_autofree char *indent = g_strdup_printf ("  %*s    %s (%s): ", width, "", result->step,
                                                 vc_verdict_name (result->outcome->verdict));
      g_autofree char *doubts = vc_result_doubts (result, indent);
      if (vc_verdict_proposes (result->outcome->verdict))
        g_string_append (out, doubts);
    }
}

static char *
recipe_text (const GPtrArray *sources)
{
  g_autoptr (GString) out = g_string_new (NULL);
  for (guint i = 0; i < sources->len; i++)
    {
      const VcOutdated *outdated = sources->pdata[i];
      const GPtrArray *releases = outdated->releases;
      g_autofree char *owner = vc_path_join (
          outdated->source, outdated->dependency != NULL ? outdated->dependency : "");
      g_string_append_printf (out, "%s%s%s: ", owner, outdated->current != NULL ? " " : "",
                              outdated->current != NULL ? outdated->current : "");
      if (outdated->unknown != NULL)
        g_string_append_printf (out, "not known, because %s\n", outdated->unknown);
      else if (outdated->past != NULL)
        g_string_append_printf (out, "past the newest release, %s\n", outdated->past);
      else if (releases->len == 0)
        g_string_append (out, "up to date\n");
      else
        g_string_append_printf (out, "%u newer release%s\n", releases->len,
                                releases->len > 1 ? "s" : "");
      gsize width = 0;
      for (guint j = 0; j < releases->len; j++)
        width = MAX (width, strlen (releases->pdata[j]));
      for (guint j = 0; j < releases->len; j++)
        append_release (out, outdated, releases->pdata[j], (int) width);
    }
  return vc_printable (out->str, "\n");
}

char *
vc_shown_pin (const char *current)
{
  if (current == NULL)
    return g_strdup ("-");
  return vc_text_is_hex (current, 40) ? g_strndup (current, 12) : g_strdup (current);
}

static char *
patches_cell (const VcOutdated *outdated)
{
  if (!outdated->has_steps || outdated->releases->len == 0)
    return g_strdup ("");
  return outdated->unknown != NULL ? g_strdup ("not known")
                                   : vc_results_summary (outdated->results);
}

static void
append_failing (GString *out, const VcOutdated *outdated)
{
  for (guint i = 0; i < outdated->results->len; i++)
    {
      const VcRow *row = outdated->results->pdata[i];
      if (!row->outcome->complete)
        g_string_append_printf (out, "  %s: %s on %s (%s)\n", outdated->dependency, row->step,
                                row->against, vc_verdict_name (row->outcome->verdict));
    }
}

static void
append_section (GString *out, const char *heading, const char *lines)
{
  g_autofree char *text = vc_printable (lines, "\n");
  if (*lines != '\0')
    g_string_append_printf (out, "\n%s:\n%s", heading, text);
}

GStrv
vc_unknown_reasons (const GPtrArray *all, gboolean verbose)
{
  enum
  {
    MOST_SHOWN = 10
  };
  GPtrArray *lines = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  guint count = 0;
  for (guint i = 0; i < all->len; i++)
    {
      const VcOutdated *outdated = all->pdata[i];
      if (outdated->unknown != NULL && (count++ < MOST_SHOWN || verbose))
        g_ptr_array_add (lines,
                         g_strjoin (": ", vc_outdated_name (outdated), outdated->unknown, NULL));
    }
  if (count > lines->len)
    g_ptr_array_add (lines,
                     g_strdup_printf ("and %u more, which --verbose shows", count - lines->len));
  return (GStrv) g_ptr_array_free (lines, FALSE);
}

static char *
checkout_text (const GPtrArray *all, gboolean color, gboolean verbose)
{
  g_autoptr (GPtrArray) rows
      = vc_grid_new ((const char *[]){ "DEPENDENCY", "PIN", "NEWEST", "PATCHES", NULL });
  g_autoptr (GString) failing = g_string_new (NULL);
  guint behind = 0, not_known = 0;
  for (guint i = 0; i < all->len; i++)
    {
      const VcOutdated *outdated = all->pdata[i];
      const GPtrArray *releases = outdated->releases;
      const char *newest = outdated->unknown != NULL ? "not known" : "up to date";
      g_autofree char *past
          = outdated->past != NULL ? g_strconcat ("past ", outdated->past, NULL) : NULL;
      if (past != NULL)
        newest = past;
      if (releases->len > 0)
        newest = releases->pdata[releases->len - 1];
      behind += releases->len > 0;
      not_known += releases->len == 0 && outdated->unknown != NULL;
      g_autofree char *pin = vc_shown_pin (outdated->current), *patches = patches_cell (outdated);
      vc_grid_add (rows, (const char *[]){ outdated->dependency, pin, newest, patches, NULL });
      append_failing (failing, outdated);
    }
  GString *out = g_string_new (NULL);
  vc_append_text_table (out, rows, color);
  append_section (out, "Patches that need a person", failing->str);
  g_auto (GStrv) reasons = vc_unknown_reasons (all, verbose);
  g_autoptr (GString) unknown = g_string_new (NULL);
  for (char **reason = reasons; *reason != NULL; reason++)
    g_string_append_printf (unknown, "  %s\n", *reason);
  append_section (out, "Not known", unknown->str);
  g_string_append_printf (out, "\n%u outdated, %u up to date, %u not known%s\n", behind,
                          all->len - behind - not_known, not_known,
                          behind > 0 ? "; `vendorctl update` moves those that can move" : "");
  return g_string_free (out, FALSE);
}

/* How a pin stands, from best to worst. */
typedef enum
{
  UP_TO_DATE,
  NOT_KNOWN,
  BEHIND,
  HELD_BACK, /* a step fails on the newest release */
  FAILED,
} Standing;

/* Adds what there is to say about @outdated to @details. */
static Standing
sum_up_one (const VcOutdated *outdated, GString *details)
{
  const GPtrArray *releases = outdated->releases;
  if (outdated->unknown == NULL && releases->len == 0)
    return UP_TO_DATE;
  g_string_append_printf (details, "%s%s", details->len > 0 ? "; " : "",
                          vc_outdated_name (outdated));
  if (outdated->unknown != NULL)
    {
      g_string_append_printf (details, ": %s", outdated->unknown);
      return outdated->failure != NULL ? FAILED : NOT_KNOWN;
    }
  const char *newest = releases->pdata[releases->len - 1];
  g_autoptr (GPtrArray) results = results_on (outdated, newest);
  g_autofree char *pin = vc_shown_pin (outdated->current), *summary = vc_results_summary (results);
  g_string_append_printf (details, " %s to %s", pin, newest);
  if (results->len > 0)
    g_string_append_printf (details, " (%s)", summary);
  return vc_rows_count (results, VC_VERDICTS_FAILING) > 0 ? HELD_BACK : BEHIND;
}

void
vc_sum_up_outdated (VcFinding *finding)
{
  static const char *const words[] = { [UP_TO_DATE] = "up to date",
                                       [NOT_KNOWN] = "not known",
                                       [BEHIND] = "outdated",
                                       [HELD_BACK] = "held back",
                                       [FAILED] = "error" };
  GString *details = g_string_new (NULL);
  for (guint i = 0; i < finding->results->len; i++)
    {
      Standing standing = sum_up_one (finding->results->pdata[i], details);
      finding->rank = MAX (finding->rank, standing);
    }
  finding->word = words[finding->rank];
  finding->details = g_string_free (details, FALSE);
}

static char *
text_of (const VcFinding *finding, gboolean color, gboolean verbose)
{
  return finding->is_checkout ? checkout_text (finding->results, color, verbose)
                              : recipe_text (finding->results);
}

char *
vc_report_outdated (const GPtrArray *findings, gboolean json, gboolean color, gboolean verbose)
{
  const VcFinding *first = findings->pdata[0];
  if (findings->len == 1 && !json)
    return text_of (first, color, verbose);
  if (findings->len == 1)
    {
      g_autoptr (json_t) report = outdated_json (first->results);
      return vc_json_dump (report);
    }
  if (json)
    return vc_overview_join_json (findings, outdated_json);
  GString *out = g_string_new (NULL);
  for (guint i = 0; verbose && i < findings->len; i++)
    {
      const VcFinding *finding = findings->pdata[i];
      if (finding->results == NULL)
        continue;
      g_autofree char *name = vc_printable (finding->operand, "");
      g_autofree char *text = text_of (finding, color, verbose);
      g_string_append_printf (out, "%s:\n%s\n", name, text);
    }
  vc_overview_append_text (out, findings, color);
  return g_string_free (out, FALSE);
}
