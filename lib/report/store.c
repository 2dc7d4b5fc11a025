#include "report/store.h"

#include "base/json.h"
#include "base/size.h"

#include <string.h>

static const struct
{
  const char *word;
  gboolean listed; /* in text; the others are only counted */
} states[] = {
  [VC_ITEM_STORED] = { "stored", FALSE },       [VC_ITEM_UPLOADED] = { "uploaded", FALSE },
  [VC_ITEM_PRESENT] = { "present", FALSE },     [VC_ITEM_WANTED] = { "wanted", TRUE },
  [VC_ITEM_UNNEEDED] = { "unneeded", TRUE },    [VC_ITEM_SKIPPED] = { "skipped", FALSE },
  [VC_ITEM_UNAVAILABLE] = { "optional", TRUE }, [VC_ITEM_DAMAGED] = { "damaged", TRUE },
  [VC_ITEM_MISSING] = { "missing", TRUE },      [VC_ITEM_UNRESOLVED] = { "unresolved", TRUE },
};

/* Names come from other people's files, which must not be able to steer the terminal. */
static void
append_line (GString *text, const char *indent, const char *line)
{
  g_string_append (text, indent);
  for (; *line != '\0'; line++)
    if (*line == '\n')
      g_string_append (text, "\n  ");
    else
      g_string_append_c (text, g_ascii_iscntrl (*line) ? ' ' : *line);
  g_string_append_c (text, '\n');
}

static void
append_item (GString *text, const char *word, const VcMirrorItem *item)
{
  g_string_append (text, word);
  /* A fetch's error starts with the name, and goes on to each URL. */
  gboolean told = item->reason != NULL && g_str_has_prefix (item->reason, item->name);
  append_line (text, ": ", told ? item->reason : item->name);
  if (item->reason != NULL && !told)
    append_line (text, "    ", item->reason);
  for (char **url = item->urls; url != NULL && *url != NULL; url++)
    if (strstr (item->name, *url) == NULL && (!told || strstr (item->reason, *url) == NULL))
      append_line (text, "    ", *url);
}

static char *
mirror_text (const VcMirrorReport *report)
{
  GString *text = g_string_new (NULL);
  g_autoptr (GString) summary = g_string_new (NULL);
  for (VcItemState state = 0; state < VC_ITEM_STATES; state++)
    {
      const GPtrArray *items = report->items[state];
      guint64 bytes = 0;
      for (guint i = 0; i < items->len; i++)
        {
          bytes += ((const VcMirrorItem *) items->pdata[i])->size;
          if (states[state].listed)
            append_item (text, states[state].word, items->pdata[i]);
        }
      if (items->len > 0)
        g_string_append_printf (summary, "%s%u %s", summary->len > 0 ? ", " : "", items->len,
                                states[state].word);
      g_autofree char *size = vc_size_text (bytes);
      if (bytes > 0 && state < VC_ITEM_SKIPPED)
        g_string_append_printf (summary, " (%s)", size);
    }
  g_string_append_printf (text, "%s\n", summary->len > 0 ? summary->str : "nothing to do");
  return g_string_free (text, FALSE);
}

char *
vc_report_mirror (const VcMirrorReport *report, gboolean json)
{
  if (!json)
    return mirror_text (report);
  g_autoptr (json_t) root = json_object ();
  for (VcItemState state = 0; state < VC_ITEM_STATES; state++)
    {
      json_t *list = json_array ();
      for (guint i = 0; i < report->items[state]->len; i++)
        {
          const VcMirrorItem *item = report->items[state]->pdata[i];
          json_array_append_new (
              list, json_pack ("{so so sI so}", "name", vc_json_text (item->name), "urls",
                               vc_json_texts (item->urls, -1), "size", (json_int_t) item->size,
                               "reason", vc_json_text (item->reason)));
        }
      json_object_set_new (root, states[state].word, list);
    }
  return vc_json_dump (root);
}

char *
vc_report_cache (const char *path, const VcCacheUsage *usage, gboolean cleaned, gboolean dry_run,
                 gboolean json)
{
  const VcCacheSize total
      = { usage->downloads.entries + usage->repositories.entries + usage->records.entries,
          usage->downloads.bytes + usage->repositories.bytes + usage->records.bytes };
  const struct
  {
    const char *key, *title;
    VcCacheSize size;
    gboolean shown;
  } rows[] = {
    { "removed", dry_run ? "would remove" : "removed", usage->removed, cleaned },
    { "in_use", "spared, in use", usage->in_use, usage->in_use.entries > 0 },
    { "downloads", "downloads", usage->downloads, TRUE },
    { "git", "git", usage->repositories, TRUE },
    { "records", "records", usage->records, TRUE },
    { "total", "total", total, TRUE },
  };
  g_autoptr (json_t) root = json_pack ("{so}", "path", vc_json_text (path));
  g_autoptr (GString) text = g_string_new (NULL);
  append_line (text, "", path);
  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    {
      json_object_set_new (root, rows[i].key,
                           json_pack ("{sI sI}", "entries", (json_int_t) rows[i].size.entries,
                                      "bytes", (json_int_t) rows[i].size.bytes));
      g_autofree char *size = vc_size_text (rows[i].size.bytes);
      if (rows[i].shown)
        g_string_append_printf (text, "  %-14s %10s in %" G_GUINT64_FORMAT " %s\n", rows[i].title,
                                size, rows[i].size.entries,
                                rows[i].size.entries == 1 ? "entry" : "entries");
    }
  return json ? vc_json_dump (root) : g_strdup (text->str);
}
