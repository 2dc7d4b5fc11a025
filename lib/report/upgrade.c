#include "report/upgrade.h"

#include "base/path.h"
#include "report/verdicts.h"

#include <string.h>

static const char *const action_names[] = {
  [VC_REBASE_KEPT] = "kept",         [VC_REBASE_REFRESHED] = "refreshed",
  [VC_REBASE_FOLLOWED] = "followed", [VC_REBASE_DROPPED] = "dropped",
  [VC_REBASE_STOPPED] = "stopped",
};

static char *
outdated_json (const GPtrArray *sources)
{
  g_autoptr (json_t) json = json_pack ("{s[] s[]}", "sources", "results");
  for (guint i = 0; i < sources->len; i++)
    {
      const VcOutdated *outdated = sources->pdata[i];
      json_array_append_new (
          json_object_get (json, "sources"),
          json_pack ("{so so so so so}", "source", vc_json_text (outdated->source), "dependency",
                     vc_json_text (outdated->dependency), "current",
                     vc_json_text (outdated->current), "newer",
                     vc_json_texts ((char **) outdated->releases->pdata, outdated->releases->len),
                     "unknown", vc_json_text (outdated->unknown)));
      g_autoptr (json_t) results = vc_results_json (outdated->results);
      json_array_extend (json_object_get (json, "results"), results);
    }
  return vc_json_dump (json);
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

static void
append_release (GString *out, const VcOutdated *outdated, const char *tag, int width)
{
  g_autoptr (GPtrArray) results = g_ptr_array_new ();
  g_autoptr (GString) failing = g_string_new (NULL);
  for (guint i = 0; i < outdated->results->len; i++)
    {
      VcRow *result = outdated->results->pdata[i];
      if (!is_against (result, outdated, tag))
        continue;
      g_ptr_array_add (results, result);
      if (vc_verdict_in (result->outcome->verdict, VC_VERDICTS_FAILING))
        g_string_append_printf (failing, "%s%s",
                                failing->len > 0 ? ", " : "; failing: ", result->step);
    }
  g_autofree char *summary = vc_results_summary (results);
  g_string_append_printf (out, "  %-*s  %s%s\n", width, tag, summary, failing->str);
}

char *
vc_report_outdated (const GPtrArray *sources, gboolean json)
{
  if (json)
    return outdated_json (sources);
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

static char *
rebase_json (const VcRebase *rebase)
{
  g_autoptr (GPtrArray) results = g_ptr_array_new ();
  for (guint i = 0; i < rebase->steps->len; i++)
    g_ptr_array_add (results, ((const VcRebasedStep *) rebase->steps->pdata[i])->row);
  json_t *array = vc_results_json (results);
  for (guint i = 0; i < rebase->steps->len; i++)
    {
      const VcRebasedStep *step = rebase->steps->pdata[i];
      json_t *result = json_array_get (array, i);
      json_object_set_new (result, "action", json_string (action_names[step->action]));
      json_object_set_new (result, "patch", vc_json_text (step->patch));
    }
  g_autoptr (json_t) json
      = json_pack ("{sb so so so}", "finished", rebase->unresolved->len == 0, "recipe",
                   vc_json_text (rebase->recipe), "unresolved",
                   vc_json_texts ((char **) rebase->unresolved->pdata, rebase->unresolved->len),
                   "results", array);
  return vc_json_dump (json);
}

char *
vc_report_rebase (const VcRebase *rebase, gboolean json, gboolean color, gboolean verbose)
{
  if (json)
    return rebase_json (rebase);
  gboolean finished = rebase->unresolved->len == 0;
  g_autoptr (GString) out = g_string_new (NULL);
  for (guint i = 0; finished && i < rebase->steps->len; i++)
    {
      const VcRebasedStep *step = rebase->steps->pdata[i];
      g_autofree char *owner = vc_result_owner (step->row);
      g_autofree char *patch = step->patch != NULL ? vc_shown_path (step->patch) : NULL;
      g_string_append_printf (out, "%-9s  %s: %s (%s)\n", action_names[step->action], owner,
                              patch != NULL ? patch : step->row->step,
                              vc_verdict_name (step->row->outcome->verdict));
      if (vc_verdict_proposes (step->row->outcome->verdict))
        {
          g_autofree char *details = vc_result_details (step->row, FALSE, verbose);
          for (const char *line = details, *end; (end = strchr (line, '\n')) != NULL;
               line = end + 1)
            g_string_append_printf (out, "    %.*s\n", (int) (end - line), line);
        }
    }
  g_autofree char *recipe = vc_shown_path (rebase->recipe);
  if (finished)
    g_string_append_printf (out, "wrote %s; `vendorctl apply` brings the trees up to date\n",
                            recipe);
  else
    g_string_append (out, "Nothing has changed yet. Resolve the conflicts in\n");
  for (guint i = 0; i < rebase->unresolved->len; i++)
    {
      g_autofree char *path = vc_shown_path (rebase->unresolved->pdata[i]);
      g_string_append_printf (out, "  %s\n", path);
    }
  if (finished)
    return vc_printable (out->str, "\n");

  g_string_append (out, "or change the step. Then run the command again with --continue, "
                        "or give up with --abort.\n");
  g_autofree char *rest = vc_printable (out->str, "\n");
  const VcRebasedStep *last = rebase->steps->pdata[rebase->steps->len - 1];
  g_autofree char *problem = vc_result_paragraph (last->row, color, verbose);
  return g_strconcat (problem, rest, NULL);
}
