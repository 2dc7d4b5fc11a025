#include "report/trees.h"

#include "base/json.h"
#include "base/text.h"
#include "jobs/apply/apply.h"
#include "jobs/apply/status.h"

static const struct
{
  const char *name, *done, *planned;
} actions[] = {
  [VC_APPLIED_UNCHANGED] = { "unchanged", "up to date", "up to date" },
  [VC_APPLIED_CREATED] = { "created", "created", "would be created" },
  [VC_APPLIED_UPDATED] = { "updated", "updated", "would be updated" },
  [VC_APPLIED_ADOPTED] = { "adopted", "adopted as it is", "would be adopted as it is" },
};

static const struct
{
  const char *name, *text;
} states[] = {
  [VC_TREE_CURRENT] = { "current", "up to date" },
  [VC_TREE_EDITED] = { "edited", "differs from what the recipe gives" },
  [VC_TREE_STALE]
  = { "stale", "out of date: the recipe or an option has changed; run `vendorctl apply`" },
  [VC_TREE_UNFINISHED] = { "unfinished", "unfinished: a run was cut short; run `vendorctl apply`" },
  [VC_TREE_UNSTAMPED] = { "unstamped", "not made by vendorctl: it has no valid stamp" },
  [VC_TREE_ABSENT] = { "absent", "missing; run `vendorctl apply`" },
  [VC_TREE_ABANDONED] = { "abandoned", VC_ABANDONED_TEXT },
};

static json_t *
paths_json (const GPtrArray *paths)
{
  return vc_json_texts ((char *const *) paths->pdata, paths->len);
}

static char *
applied_json (const GPtrArray *applied, const GPtrArray *inputs, gboolean dry_run)
{
  json_t *sources = json_array ();
  for (guint i = 0; i < applied->len; i++)
    {
      const VcApplied *one = applied->pdata[i];
      json_array_append_new (sources,
                             json_pack ("{so so ss si si so}", "name", vc_json_text (one->name),
                                        "path", vc_json_text (one->root), "action",
                                        actions[one->as].name, "written", one->written, "removed",
                                        one->removed, "set_aside", vc_json_text (one->set_aside)));
    }
  g_autoptr (json_t) json = json_pack ("{so so sb}", "sources", sources, "inputs",
                                       paths_json (inputs), "dry_run", dry_run);
  return vc_json_dump (json);
}

char *
vc_report_applied (const GPtrArray *applied, const GPtrArray *inputs, gboolean dry_run,
                   gboolean json)
{
  if (json)
    return applied_json (applied, inputs, dry_run);
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < applied->len; i++)
    {
      const VcApplied *one = applied->pdata[i];
      g_string_append_printf (text, "%s: %s", one->root,
                              dry_run ? actions[one->as].planned : actions[one->as].done);
      if (one->written + one->removed > 0)
        g_string_append_printf (text, ", %u file%s", one->written, one->written == 1 ? "" : "s");
      if (one->as == VC_APPLIED_UPDATED)
        g_string_append_printf (text, " written, %u removed", one->removed);
      g_string_append_c (text, '\n');
    }
  return g_string_free (text, FALSE);
}

static json_t *
statuses_json (const GPtrArray *statuses)
{
  json_t *json = json_pack ("{s[] s[] s[]}", "sources", "checkouts", "abandoned");
  for (guint i = 0; i < statuses->len; i++)
    {
      const VcTreeStatus *one = statuses->pdata[i];
      json_t *item
          = json_pack ("{so so ss sb sb so so so so}", "name", vc_json_text (one->name), "path",
                       vc_json_text (one->root), "state", states[one->state].name, "overridden",
                       one->overridden, "unverified", one->unverified, "edited",
                       paths_json (one->edited), "added", paths_json (one->added), "missing",
                       paths_json (one->missing), "unnamed", vc_json_text (one->unnamed));
      const char *list = one->state == VC_TREE_ABANDONED ? "abandoned" : "sources";
      if (one->dependency != NULL)
        {
          list = "checkouts";
          json_object_set_new (item, "dependency", vc_json_text (one->dependency));
        }
      json_array_append_new (json_object_get (json, list), item);
    }
  return json;
}

static void
add_paths (GString *text, const char *word, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    {
      g_autofree char *shown = vc_text_printable (paths->pdata[i], "");
      g_string_append_printf (text, "  %-8s %s\n", word, shown);
    }
}

/* Without @all, only the trees that have more to say than their state. */
static void
add_statuses (GString *text, const GPtrArray *statuses, gboolean all)
{
  for (guint i = 0; i < statuses->len; i++)
    {
      const VcTreeStatus *one = statuses->pdata[i];
      if (!all && !one->overridden && !one->unverified && one->unnamed == NULL
          && one->edited->len + one->added->len + one->missing->len == 0)
        continue;
      g_string_append_printf (text, "%s: %s%s\n", one->root, states[one->state].text,
                              one->overridden ? " (made with --source, not from its pin)" : "");
      if (one->unverified)
        g_string_append (text,
                         "  a download was taken by its hash alone; `apply` online asks its URL\n");
      add_paths (text, "edited", one->edited);
      add_paths (text, "added", one->added);
      add_paths (text, "missing", one->missing);
      if (one->unnamed != NULL)
        g_string_append_printf (text, "  the files cannot be named: %s\n", one->unnamed);
    }
}

void
vc_sum_up_statuses (VcFinding *finding)
{
  /* What needs a person comes before what `apply` mends. */
  static const guint ranks[] = {
    [VC_TREE_CURRENT] = 0,   [VC_TREE_ABSENT] = 1, [VC_TREE_STALE] = 2,    [VC_TREE_UNFINISHED] = 3,
    [VC_TREE_ABANDONED] = 4, [VC_TREE_EDITED] = 5, [VC_TREE_UNSTAMPED] = 6
  };
  GString *details = g_string_new (NULL);
  finding->word = states[VC_TREE_CURRENT].name;
  for (guint i = 0; i < finding->results->len; i++)
    {
      const VcTreeStatus *one = finding->results->pdata[i];
      if (one->state != VC_TREE_CURRENT)
        g_string_append_printf (details, "%s%s: %s", details->len > 0 ? "; " : "", one->root,
                                states[one->state].text);
      if (ranks[one->state] > finding->rank)
        finding->word = states[one->state].name;
      finding->rank = MAX (finding->rank, ranks[one->state]);
    }
  finding->details = g_string_free (details, FALSE);
}

char *
vc_report_statuses (const GPtrArray *findings, gboolean json, gboolean color)
{
  if (json && findings->len > 1)
    return vc_overview_join_json (findings, statuses_json);
  if (json)
    {
      g_autoptr (json_t) report = statuses_json (((const VcFinding *) findings->pdata[0])->results);
      return vc_json_dump (report);
    }
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < findings->len; i++)
    {
      const VcFinding *finding = findings->pdata[i];
      if (finding->results != NULL)
        add_statuses (text, finding->results, findings->len == 1);
    }
  if (findings->len > 1)
    vc_overview_append_text (g_string_append (text, text->len > 0 ? "\n" : ""), findings, color);
  return g_string_free (text, FALSE);
}
