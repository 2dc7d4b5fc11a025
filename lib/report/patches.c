#include "report/patches.h"

#include "base/json.h"
#include "base/text.h"
#include "patch/diff.h"
#include "report/verdicts.h"

#include <string.h>

static json_t *
changes_json (const GPtrArray *changes)
{
  json_t *list = json_array ();
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      const char *kind = change->before == NULL  ? "added"
                         : change->after == NULL ? "deleted"
                                                 : "edited";
      json_array_append_new (
          list, json_pack ("{s:o, s:s}", "path", vc_json_text (change->path), "change", kind));
    }
  return list;
}

char *
vc_report_patched (const VcPatched *patched, gboolean dry_run, gboolean json)
{
  static const struct
  {
    const char *key, *done, *planned;
  } words[] = {
    [VC_VERDICT_CLEAN] = { "clean", "applied", "applies" },
    [VC_VERDICT_MOVED] = { "moved", "applied at other lines", "applies at other lines" },
    [VC_VERDICT_UPSTREAMED] = { "already", "already applied", "already applied" },
  };
  g_autoptr (GString) text = g_string_new (NULL);
  json_t *patches = json_array ();
  for (guint i = 0; i < patched->patches->len; i++)
    {
      const char *name = ((const VcPatch *) patched->patches->pdata[i])->name;
      VcVerdict fit = patched->fits[i];
      g_string_append_printf (text, "%s: %s\n", name,
                              dry_run ? words[fit].planned : words[fit].done);
      json_array_append_new (
          patches, json_pack ("{s:o, s:s}", "patch", vc_json_text (name), "fit", words[fit].key));
    }
  g_autoptr (json_t) root
      = json_pack ("{s:o, s:o}", "patches", patches, "files", changes_json (patched->changes));
  return json ? vc_json_dump (root) : g_string_free (g_steal_pointer (&text), FALSE);
}

char *
vc_report_export (const GPtrArray *files, const char *to, gboolean json)
{
  g_autoptr (GString) text = g_string_new (NULL);
  json_t *paths = json_array ();
  for (guint i = 0; i < files->len; i++)
    {
      const char *path = ((const VcChange *) files->pdata[i])->path;
      g_autofree char *full = g_build_filename (to, path, NULL);
      g_string_append_printf (text, "%s\n", full);
      json_array_append_new (paths, vc_json_text (path));
    }
  g_autoptr (json_t) root = json_pack ("{s:o, s:o}", "folder", vc_json_text (to), "files", paths);
  return json ? vc_json_dump (root) : g_string_free (g_steal_pointer (&text), FALSE);
}

static void
append_colored (GString *out, const char *patch)
{
  gboolean in_hunk = FALSE;
  for (const char *line = patch; *line != '\0';)
    {
      int size = (int) strcspn (line, "\n");
      in_hunk = *line == '@' || (in_hunk && *line != 'd');
      const char *style = !in_hunk       ? "1"
                          : *line == '@' ? "36"
                          : *line == '+' ? "32"
                          : *line == '-' ? "31"
                                         : "0";
      g_string_append_printf (out, "\033[%sm%.*s\033[0m\n", style, size, line);
      line += size + 1;
    }
}

char *
vc_report_diff (const GPtrArray *edited, gboolean json, gboolean color, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (json_t) root = json_pack ("{s:[]}", "trees");
  for (guint i = 0; i < edited->len; i++)
    {
      const VcEdited *tree = edited->pdata[i];
      g_autofree char *title
          = edited->len > 1 && !json ? g_strconcat ("# ", tree->worktree->root, NULL) : NULL;
      g_autoptr (GBytes) bytes
          = vc_diff_write (tree->changes, title, &(VcPatchOptions){ .strip = 1 }, error);
      if (bytes == NULL)
        return NULL;
      gsize size;
      const char *data = vc_text_of (bytes, &size);
      g_autofree char *patch = g_strndup (data, size);
      if (json)
        json_array_append_new (
            json_object_get (root, "trees"),
            json_pack ("{s:o, s:o, s:o, s:o, s:o}", "source",
                       vc_json_text (tree->source != NULL ? tree->source->name : NULL),
                       "dependency", vc_json_text (vc_edited_dependency (tree)), "folder",
                       vc_json_text (tree->worktree->root), "files", changes_json (tree->changes),
                       "patch", vc_json_text (patch)));
      else if (color)
        append_colored (text, patch);
      else
        g_string_append (text, patch);
    }
  return json ? vc_json_dump (root) : g_string_free (g_steal_pointer (&text), FALSE);
}

char *
vc_report_saved (const VcSaved *saved, gboolean json)
{
  const GPtrArray *patches = saved->patches;
  if (json)
    {
      g_autoptr (json_t) root
          = json_pack ("{s:o, s:o, s:o, s:o}", "source", vc_json_text (saved->source), "dependency",
                       vc_json_text (saved->dependency), "patches",
                       vc_json_texts ((char **) patches->pdata, patches->len), "files",
                       changes_json (saved->changes));
      return vc_json_dump (root);
    }
  GString *text = g_string_new (NULL);
  g_string_printf (text, "%s: saved the edits to %u file%s\n",
                   saved->dependency != NULL ? saved->dependency : saved->source,
                   saved->changes->len, saved->changes->len == 1 ? "" : "s");
  if (saved->changes->len == 0)
    g_string_assign (text, "all edits are saved already\n");
  for (guint i = 0; i < patches->len; i++)
    {
      g_autofree char *path = vc_shown_path (patches->pdata[i]);
      g_string_append_printf (text, "  wrote %s\n", path);
    }
  return g_string_free (text, FALSE);
}

char *
vc_report_checkout (const char *dependency, const char *folder, gboolean json)
{
  g_autoptr (json_t) root = json_pack ("{s:o, s:o}", "dependency", vc_json_text (dependency),
                                       "folder", vc_json_text (folder));
  return json ? vc_json_dump (root) : g_strconcat (folder, "\n", NULL);
}
