#include "report/upgrade.h"

#include "base/path.h"
#include "base/text.h"
#include "report/verdicts.h"

#include <string.h>

static const char *const action_names[] = {
  [VC_REBASE_KEPT] = "kept",         [VC_REBASE_REFRESHED] = "refreshed",
  [VC_REBASE_FOLLOWED] = "followed", [VC_REBASE_DROPPED] = "dropped",
  [VC_REBASE_SKIPPED] = "skipped",   [VC_REBASE_STOPPED] = "stopped",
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

static json_t *
paths_json (const GPtrArray *paths)
{
  return vc_json_texts ((char **) paths->pdata, paths->len);
}

static json_t *
patch_json (const VcShownPatch *patch)
{
  gsize size;
  const char *data = vc_text_of (patch->text, &size);
  g_autofree char *text = g_utf8_make_valid (data, (gssize) size);
  return json_pack ("{so ss}", "file", vc_json_text (patch->path), "text", text);
}

static json_t *
proposal_json (const VcProposal *proposal)
{
  if (proposal == NULL)
    return json_null ();
  return json_pack ("{so so so so}", "folder", vc_json_text (proposal->folder), "files",
                    paths_json (proposal->files), "old", patch_json (&proposal->old), "proposed",
                    patch_json (&proposal->proposed));
}

/* The files that wait for a person: those with markers, or else those of the proposal. */
static const GPtrArray *
waiting_files (const VcRebase *rebase)
{
  return rebase->unresolved->len == 0 && rebase->proposal != NULL ? rebase->proposal->files
                                                                  : rebase->unresolved;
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
      = json_pack ("{sb so so so so}", "finished", rebase->finished, "recipe",
                   vc_json_text (rebase->recipe), "unresolved", paths_json (waiting_files (rebase)),
                   "proposal", proposal_json (rebase->proposal), "results", array);
  return vc_json_dump (json);
}

static char *
finished_text (const VcRebase *rebase)
{
  g_autoptr (GString) out = g_string_new (NULL);
  for (guint i = 0; i < rebase->steps->len; i++)
    {
      const VcRebasedStep *step = rebase->steps->pdata[i];
      g_autofree char *owner = vc_result_owner (step->row);
      g_autofree char *patch = step->patch != NULL ? vc_shown_path (step->patch) : NULL;
      g_autofree char *doubts = vc_result_doubts (step->row, "    proposed for ");
      g_string_append_printf (out, "%-9s  %s: %s (%s)\n%s", action_names[step->action], owner,
                              patch != NULL ? patch : step->row->step,
                              vc_verdict_name (step->row->outcome->verdict),
                              step->action != VC_REBASE_SKIPPED ? doubts : "");
    }
  g_autofree char *recipe = vc_shown_path (rebase->recipe);
  g_string_append_printf (out, "wrote %s; `vendorctl apply` brings the trees up to date\n", recipe);
  return vc_printable (out->str, "\n");
}

static void
append_patch (GString *out, const char *what, const VcShownPatch *patch, gboolean color)
{
  g_autofree char *path = vc_shown_path (patch->path);
  g_autofree char *title = g_strdup_printf ("%s, in %s", what, path);
  g_autofree char *text = vc_patch_paragraph (title, patch->text, color);
  g_string_append (out, text);
}

static void
append_paths (GString *out, const char *lead, const GPtrArray *paths)
{
  if (paths->len > 0)
    g_string_append_printf (out, "%s\n", lead);
  for (guint i = 0; i < paths->len; i++)
    {
      g_autofree char *path = vc_shown_path (paths->pdata[i]), *shown = vc_printable (path, "");
      g_string_append_printf (out, "  %s\n", shown);
    }
}

static char *
stop_text (const VcRebase *rebase, gboolean color, gboolean verbose)
{
  const VcRow *row = ((const VcRebasedStep *) rebase->steps->pdata[rebase->steps->len - 1])->row;
  const VcProposal *proposal = rebase->proposal;
  gboolean drops = row->outcome->verdict == VC_VERDICT_PROBABLY;
  gboolean is_whole = vc_verdict_proposes (row->outcome->verdict);
  g_autofree char *problem = vc_result_stop (row, color, verbose);
  GString *out = g_string_new (problem);
  if (proposal != NULL)
    append_patch (out, "The old patch", &proposal->old, color);
  if (drops)
    g_string_append (out, "The proposal is to drop the step.\n");
  else if (proposal != NULL)
    append_patch (out, is_whole ? "The proposed patch" : "The proposed patch, less the conflicts",
                  &proposal->proposed, color);

  g_string_append (out, "Nothing has changed yet.\n");
  append_paths (out, "Resolve the conflicts, or change the step:", rebase->unresolved);
  if (proposal != NULL)
    append_paths (out,
                  drops ? "Upstream's files, where an edit of yours becomes the step:"
                        : "The proposed files, which you may edit:",
                  proposal->files);
  g_string_append_printf (out, "Then run the command again with one of\n  --continue  to %s\n",
                          drops ? "drop the step, unless you have edited those files"
                                : "take the files as they then are");
  if (proposal != NULL)
    g_string_append (out, "  --keep      to keep the step without the proposal, and merge it as "
                          "git would\n");
  g_string_append (out, "  --skip      to leave the step out\n"
                        "  --abort     to give up\n");
  return g_string_free (out, FALSE);
}

char *
vc_report_rebase (const VcRebase *rebase, gboolean json, gboolean color, gboolean verbose)
{
  if (json)
    return rebase_json (rebase);
  return rebase->finished ? finished_text (rebase) : stop_text (rebase, color, verbose);
}
