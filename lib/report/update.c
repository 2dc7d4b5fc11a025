/* What `update` and `backport` print. */
#include "report/releases.h"

#include "report/upgrade.h"
#include "report/verdicts.h"

#include <string.h>

const char *const vc_update_formats[] = { "text", "json", "markdown", NULL };

static const char *
newest_of (const VcMove *move)
{
  const GPtrArray *releases = move->outdated->releases;
  return releases->len > 0 ? releases->pdata[releases->len - 1] : NULL;
}

/* Why it has not reached `held_at`, or NULL. */
static char *
why_held (const VcMove *move)
{
  if (move->obstacle == NULL)
    return g_strdup (move->reason);
  return g_strdup_printf ("%s needs a person (%s)", move->obstacle->step,
                          vc_verdict_name (move->obstacle->outcome->verdict));
}

static const char *
state_of (const VcMove *move)
{
  if (move->to != NULL)
    return "updated";
  if (move->outdated->unknown != NULL)
    return "not-known";
  return move->held_at != NULL ? "held" : "up-to-date";
}

static json_t *
held_json (const VcMove *move)
{
  if (move->held_at == NULL)
    return json_null ();
  g_autofree char *why = why_held (move);
  const VcRow *row = move->obstacle;
  return json_pack ("{so so so so}", "release", vc_json_text (move->held_at), "reason",
                    vc_json_text (why), "step", vc_json_text (row != NULL ? row->step : NULL),
                    "verdict",
                    vc_json_text (row != NULL ? vc_verdict_name (row->outcome->verdict) : NULL));
}

static json_t *
move_json (const VcMove *move)
{
  const VcOutdated *outdated = move->outdated;
  const GPtrArray *files = move->rebase != NULL ? move->rebase->files : NULL;
  return json_pack (
      "{so so ss so so so so so so so so}", "source", vc_json_text (outdated->source), "dependency",
      vc_json_text (outdated->dependency), "state", state_of (move), "from",
      vc_json_text (outdated->current), "to", vc_json_text (move->to), "newest",
      vc_json_text (newest_of (move)), "held", held_json (move), "unknown",
      vc_json_text (outdated->unknown), "commit", vc_json_text (move->commit), "files",
      files != NULL ? vc_json_texts ((char **) files->pdata, files->len) : json_array (), "results",
      move->rebase != NULL ? vc_rebased_steps_json (move->rebase) : json_array ());
}

/* The first of the rebases that has left a lock file out of date, or NULL. */
static const VcRebase *
find_stale_lock (const VcMoves *updates)
{
  for (guint i = 0; i < updates->moves->len; i++)
    {
      const VcRebase *rebase = ((const VcMove *) updates->moves->pdata[i])->rebase;
      if (rebase != NULL && rebase->stale_lock != NULL)
        return rebase;
    }
  return NULL;
}

static char *
updates_json (const VcMoves *updates)
{
  json_t *moves = json_array ();
  for (guint i = 0; i < updates->moves->len; i++)
    json_array_append_new (moves, move_json (updates->moves->pdata[i]));
  g_autoptr (json_t) root = json_pack ("{sb so so}", "dry_run", updates->dry_run, "updates", moves,
                                       "locks", vc_stale_locks_json (find_stale_lock (updates)));
  return vc_json_dump (root);
}

/* Such as "1 refreshed, 2 dropped"; "" with no steps. */
static char *
count_actions (const VcRebase *rebase)
{
  GString *text = g_string_new (NULL);
  for (VcRebaseAction action = VC_REBASE_KEPT; action <= VC_REBASE_STOPPED; action++)
    {
      guint count = 0;
      for (guint i = 0; i < rebase->steps->len; i++)
        count += ((const VcRebasedStep *) rebase->steps->pdata[i])->action == action;
      if (count > 0)
        g_string_append_printf (text, "%s%u %s", text->len > 0 ? ", " : "", count,
                                vc_rebase_action_name (action));
    }
  return g_string_free (text, FALSE);
}

/* A part of the report: a heading, and then a table or a list. */
typedef struct
{
  GString *out;
  gboolean is_markdown, color;
} Page;

static void
put_heading (const Page *page, const char *text)
{
  g_string_append_printf (page->out, page->is_markdown ? "%s### %s\n\n" : "%s%s:\n",
                          page->out->len > 0 ? "\n" : "", text);
}

static void G_GNUC_PRINTF (2, 3) put_item (const Page *page, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *raw = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_autofree char *text = vc_printable (g_strdelimit (raw, "\n", ' '), "");
  g_string_append (page->out, page->is_markdown ? "- " : "  ");
  if (page->is_markdown)
    vc_append_markdown (page->out, text);
  else
    g_string_append (page->out, text);
  g_string_append_c (page->out, '\n');
}

static void
put_moved (const Page *page, const VcMoves *updates)
{
  g_autoptr (GPtrArray) rows
      = vc_grid_new ((const char *[]){ "DEPENDENCY", "FROM", "TO", "PATCHES", NULL });
  for (guint i = 0; i < updates->moves->len; i++)
    {
      const VcMove *move = updates->moves->pdata[i];
      if (move->to == NULL)
        continue;
      g_autofree char *from = vc_shown_pin (move->outdated->current);
      g_autofree char *actions = count_actions (move->rebase);
      vc_grid_add (rows, (const char *[]){ vc_outdated_name (move->outdated), from, move->to,
                                           actions, NULL });
    }
  if (rows->len > 1 && page->is_markdown)
    vc_append_markdown_table (page->out, rows);
  else if (rows->len > 1)
    vc_append_text_table (page->out, rows, page->color);
}

static void
put_step (const Page *page, const VcRebasedStep *step)
{
  const VcRow *row = step->row;
  g_autofree char *owner = vc_result_owner (row);
  gboolean is_left = vc_rebased_step_leaves_file (step);
  put_item (page, "%s: %s is %s (%s)%s", owner, row->step, vc_rebase_action_name (step->action),
            vc_verdict_name (row->outcome->verdict), is_left ? "; its file stays" : "");
  for (guint i = 0; i < row->doubts->len; i++)
    {
      const VcDoubt *doubt = row->doubts->pdata[i];
      put_item (page, "%s: check the proposal that was taken for %s, in %s: %s; %s", owner,
                row->step, doubt->path, doubt->rule, doubt->why);
    }
}

static void
put_steps (const Page *page, const VcMoves *updates)
{
  gboolean any = FALSE;
  for (guint i = 0; i < updates->moves->len; i++)
    {
      const VcRebase *rebase = ((const VcMove *) updates->moves->pdata[i])->rebase;
      for (guint j = 0; rebase != NULL && j < rebase->steps->len; j++)
        {
          const VcRebasedStep *step = rebase->steps->pdata[j];
          if (step->action == VC_REBASE_KEPT)
            continue;
          if (!any)
            put_heading (page, "Patches");
          any = TRUE;
          put_step (page, step);
        }
    }
}

/* The pins that have not reached their newest release: those that have moved part of the way if
 * @has_moved, else those that have stayed. */
static void
put_held (const Page *page, const VcMoves *updates, gboolean has_moved)
{
  gboolean any = FALSE;
  for (guint i = 0; i < updates->moves->len; i++)
    {
      const VcMove *move = updates->moves->pdata[i];
      if (move->held_at == NULL || (move->to != NULL) != has_moved)
        continue;
      if (!any)
        put_heading (page, has_moved ? "Not updated to the newest" : "Held back");
      any = TRUE;
      const char *name = vc_outdated_name (move->outdated), *newest = newest_of (move);
      g_autofree char *why = why_held (move);
      g_autofree char *more = newest != move->held_at
                                  ? g_strdup_printf (" (the newest is %s)", newest)
                                  : g_strdup ("");
      g_auto (GStrv) lines = g_strsplit (why, "\n", -1);
      put_item (page, "%s does not reach %s%s: %s", name, move->held_at, more,
                page->is_markdown ? why : lines[0]);
      for (guint j = 1; !page->is_markdown && lines[j] != NULL; j++)
        put_item (page, "%s", lines[j]);
      if (move->obstacle != NULL && !page->is_markdown)
        put_item (page, "  to resolve it: vendorctl rebase --to %s=%s", name, move->held_at);
    }
}

static void
put_unknown (const Page *page, const VcMoves *updates, gboolean verbose)
{
  g_auto (GStrv) reasons = vc_unknown_reasons (updates->outdated, verbose);
  if (*reasons != NULL)
    put_heading (page, "Not known");
  for (char **reason = reasons; *reason != NULL; reason++)
    put_item (page, "%s", *reason);
}

static guint
count_state (const VcMoves *updates, const char *state)
{
  guint count = 0;
  for (guint i = 0; i < updates->moves->len; i++)
    count += strcmp (state_of (updates->moves->pdata[i]), state) == 0;
  return count;
}

char *
vc_report_updates (const VcMoves *updates, const char *format, gboolean color, gboolean verbose)
{
  if (strcmp (format, "json") == 0)
    return updates_json (updates);
  const Page page = { g_string_new (NULL), strcmp (format, "markdown") == 0, color };
  put_moved (&page, updates);
  put_steps (&page, updates);
  put_held (&page, updates, TRUE);
  put_held (&page, updates, FALSE);
  put_unknown (&page, updates, verbose || page.is_markdown);
  g_string_append_printf (page.out, "%s%u %s, %u held back, %u up to date, %u not known\n",
                          page.out->len > 0 ? "\n" : "", count_state (updates, "updated"),
                          updates->dry_run ? "would be updated" : "updated",
                          count_state (updates, "held"), count_state (updates, "up-to-date"),
                          count_state (updates, "not-known"));
  const VcRebase *locked = find_stale_lock (updates);
  if (locked != NULL && page.is_markdown)
    g_string_append_c (page.out, '\n');
  vc_append_stale_lock (page.out, locked);
  return g_string_free (page.out, FALSE);
}

char *
vc_report_backports (const GPtrArray *commits, gboolean json)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (json_t) root = json_pack ("{s[]}", "commits");
  for (guint i = 0; i < commits->len; i++)
    {
      const VcBackported *commit = commits->pdata[i];
      json_array_append_new (json_object_get (root, "commits"),
                             json_pack ("{so ss so sb sb so}", "package",
                                        vc_json_text (commit->package), "commit", commit->id.text,
                                        "subject", vc_json_text (commit->subject), "added",
                                        !commit->is_there, "needed", commit->is_needed, "patch",
                                        vc_json_text (commit->patch)));
      g_string_append_printf (text, "%s: %s %.12s %s%s\n", commit->package,
                              commit->is_there ? "already has" : "added", commit->id.text,
                              commit->subject, commit->is_needed ? " (a later one needs it)" : "");
      g_autofree char *patch = commit->patch != NULL ? vc_shown_path (commit->patch) : NULL;
      if (patch != NULL)
        g_string_append_printf (text, "  wrote %s\n", patch);
    }
  return json ? vc_json_dump (root) : vc_printable (text->str, "\n");
}
