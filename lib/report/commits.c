#include "report/commits.h"

#include "base/json.h"
#include "report/verdicts.h"

char *
vc_report_saved_commits (const VcSaved *saved, gboolean json)
{
  const GPtrArray *patches = saved->patches, *dropped = saved->dropped;
  if (json)
    {
      g_autoptr (json_t) root = json_pack (
          "{s:o, s:o, s:i, s:o, s:o, s:b}", "source", vc_json_text (saved->source), "dependency",
          vc_json_text (saved->dependency), "commits", (int) saved->commits, "patches",
          vc_json_texts ((char **) patches->pdata, patches->len), "dropped",
          vc_json_texts ((char **) dropped->pdata, dropped->len), "reordered", saved->reordered);
      return vc_json_dump (root);
    }
  gboolean has_changed = patches->len > 0 || dropped->len > 0 || saved->reordered;
  GString *text = g_string_new (saved->dependency != NULL ? saved->dependency : saved->source);
  g_string_append_printf (text, ": the steps match %u commit%s %s\n", saved->commits,
                          saved->commits == 1 ? "" : "s", has_changed ? "now" : "already");
  for (guint i = 0; i < patches->len; i++)
    {
      g_autofree char *path = vc_shown_path (patches->pdata[i]);
      g_string_append_printf (text, "  wrote %s\n", path);
    }
  for (guint i = 0; i < dropped->len; i++)
    g_string_append_printf (text, "  took out %s\n", (const char *) dropped->pdata[i]);
  if (saved->reordered)
    g_string_append (text, "  changed their order\n");
  return g_string_free (text, FALSE);
}
