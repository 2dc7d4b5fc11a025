#include "report/upgrade.h"

#include "base/text.h"
#include "report/verdicts.h"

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

gboolean
vc_rebased_step_leaves_file (const VcRebasedStep *step)
{
  const VcRow *row = step->row;
  return (step->action == VC_REBASE_DROPPED || step->action == VC_REBASE_SKIPPED)
         && row->source == NULL && g_str_has_suffix (row->file, row->step)
         && g_file_test (row->file, G_FILE_TEST_EXISTS);
}

json_t *
vc_stale_locks_json (const VcRebase *rebase)
{
  if (rebase == NULL || rebase->stale_lock == NULL)
    return json_array ();
  return json_pack ("[{ss ss}]", "file", rebase->stale_lock, "command", rebase->lock_command);
}

void
vc_append_stale_lock (GString *out, const VcRebase *rebase)
{
  if (rebase != NULL && rebase->stale_lock != NULL)
    g_string_append_printf (out, "%s is now out of date; refresh it with `%s`\n",
                            rebase->stale_lock, rebase->lock_command);
}

json_t *
vc_rebased_steps_json (const VcRebase *rebase)
{
  g_autoptr (GPtrArray) results = g_ptr_array_new ();
  for (guint i = 0; i < rebase->steps->len; i++)
    g_ptr_array_add (results, ((const VcRebasedStep *) rebase->steps->pdata[i])->row);
  json_t *array = vc_results_json (results);
  for (guint i = 0; i < rebase->steps->len; i++)
    {
      const VcRebasedStep *step = rebase->steps->pdata[i];
      json_t *result = json_array_get (array, i);
      json_object_set_new (result, "action", json_string (vc_rebase_action_name (step->action)));
      json_object_set_new (result, "patch", vc_json_text (step->patch));
    }
  return array;
}

static json_t *
pins_json (const GPtrArray *pins)
{
  json_t *array = json_array ();
  for (guint i = 0; i < pins->len; i++)
    {
      const VcMovedPin *pin = pins->pdata[i];
      json_array_append_new (array,
                             json_pack ("{so so so}", "name", vc_json_text (pin->name), "from",
                                        vc_json_text (pin->from), "to", vc_json_text (pin->to)));
    }
  return array;
}

static char *
rebase_json (const VcRebase *rebase)
{
  g_autoptr (json_t) json
      = json_pack ("{sb so so so so so so so}", "finished", rebase->finished, "recipe",
                   vc_json_text (rebase->recipe), "unresolved", paths_json (waiting_files (rebase)),
                   "proposal", proposal_json (rebase->proposal), "results",
                   vc_rebased_steps_json (rebase), "files", paths_json (rebase->files), "pins",
                   pins_json (rebase->pins), "locks", vc_stale_locks_json (rebase));
  return vc_json_dump (json);
}

static void
append_checkout (GString *out, const VcRebase *rebase)
{
  for (guint i = 0; i < rebase->files->len; i++)
    {
      g_autofree char *path = vc_shown_path (rebase->files->pdata[i]);
      gboolean is_there = g_file_test (rebase->files->pdata[i], G_FILE_TEST_EXISTS);
      g_string_append_printf (out, "%s %s\n", is_there ? "wrote" : "deleted", path);
    }
  if (rebase->files->len == 0)
    g_string_append (out, "the pin is there already, so nothing has changed\n");
  for (guint i = 0; i < rebase->steps->len; i++)
    {
      const VcRebasedStep *step = rebase->steps->pdata[i];
      g_autofree char *path = vc_shown_path (step->row->file);
      if (step->is_shared)
        g_string_append_printf (out, "%s is still applied to another download\n", path);
      else if (vc_rebased_step_leaves_file (step))
        g_string_append_printf (out, "%s is no longer applied, and you can delete it\n", path);
    }
  vc_append_stale_lock (out, rebase);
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
      g_string_append_printf (out, "%-9s  %s: %s (%s)\n%s", vc_rebase_action_name (step->action),
                              owner, patch != NULL ? patch : step->row->step,
                              vc_verdict_name (step->row->outcome->verdict),
                              step->action != VC_REBASE_SKIPPED ? doubts : "");
    }
  for (guint i = 0; rebase->files->len > 0 && i < rebase->pins->len; i++)
    {
      const VcMovedPin *pin = rebase->pins->pdata[i];
      g_string_append_printf (out, "moved %s%s%s to %s\n", pin->name,
                              pin->from != NULL ? " from " : "", pin->from != NULL ? pin->from : "",
                              pin->to);
    }
  g_autofree char *recipe = rebase->recipe != NULL ? vc_shown_path (rebase->recipe) : NULL;
  if (recipe != NULL)
    g_string_append_printf (out, "wrote %s; `vendorctl apply` brings the trees up to date\n",
                            recipe);
  else
    append_checkout (out, rebase);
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
