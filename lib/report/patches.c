#include "report/patches.h"

#include "base/json.h"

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
    [VC_PATCH_CLEAN] = { "clean", "applied", "applies" },
    [VC_PATCH_MOVED] = { "moved", "applied at other lines", "applies at other lines" },
    [VC_PATCH_ALREADY] = { "already", "already applied", "already applied" },
  };
  g_autoptr (GString) text = g_string_new (NULL);
  json_t *patches = json_array ();
  for (guint i = 0; i < patched->patches->len; i++)
    {
      const char *name = ((const VcPatch *) patched->patches->pdata[i])->name;
      VcPatchFit fit = patched->fits[i];
      g_string_append_printf (text, "%s: %s\n", name,
                              dry_run ? words[fit].planned : words[fit].done);
      json_array_append_new (
          patches, json_pack ("{s:o, s:s}", "patch", vc_json_text (name), "fit", words[fit].key));
    }
  g_autoptr (json_t) root
      = json_pack ("{s:o, s:o}", "patches", patches, "files", changes_json (patched->changes));
  return json ? vc_json_dump (root) : g_string_free (g_steal_pointer (&text), FALSE);
}
