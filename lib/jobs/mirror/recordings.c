/* What a mirror's recordings need, for `verify` and `prune`. */
#include "jobs/mirror/folder.h"

#include "base/error.h"
#include "deps/deps.h"

#include <string.h>

static void
add_finding (const VcRecording *recording, VcItemState state, const char *name, const char *reason,
             VcMirrorReport *report)
{
  g_autofree char *shown = g_strconcat (recording->name, ": ", name, NULL);
  vc_mirror_report_add (report, state, (VcMirrorItem){ .name = shown, .reason = (char *) reason });
}

void
vc_recording_report_gaps (const VcRecording *recording, char *const *skip, VcMirrorReport *report)
{
  g_autoptr (GPtrArray) names = vc_recording_keys (recording->gaps);
  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *reason = g_strconcat (
          "the recording is incomplete: ",
          (const char *) g_hash_table_lookup (recording->gaps, names->pdata[i]), NULL);
      gboolean is_skipped = vc_deps_skips (&(VcDepsOptions){ .skip = skip }, names->pdata[i]);
      add_finding (recording, is_skipped ? VC_ITEM_SKIPPED : VC_ITEM_UNRESOLVED, names->pdata[i],
                   reason, report);
    }
}

/* Gives what is wrong, or NULL. */
static const char *
find_file (const VcMirrorIndex *index, const char *url, const char *hash, GHashTable *used)
{
  vc_mirror_index_collect_recorded (index, url, used);
  const VcMirrorFile *file = vc_mirror_index_latest (index, url);
  if (file == NULL)
    return "it is not in the mirror";
  if (*hash != '\0' && strcmp (hash, vc_digest_hex (&file->sha256).text) != 0)
    return "a later recording got other content from it; record this build again";
  return NULL;
}

void
vc_recording_find (VcFetcher *fetcher, const char *mirror, const VcMirrorIndex *index,
                   const VcRecording *recording, GHashTable *used, VcGitTally *tally,
                   VcMirrorReport *report)
{
  g_autoptr (GPtrArray) urls = vc_recording_keys (recording->files);
  for (guint i = 0; i < urls->len; i++)
    {
      const char *url = urls->pdata[i];
      const char *fault = find_file (index, url, g_hash_table_lookup (recording->files, url), used);
      if (fault != NULL)
        add_finding (recording, VC_ITEM_MISSING, url, fault, report);
    }
  g_autoptr (GPtrArray) locations = vc_recording_keys (recording->clones);
  for (guint i = 0; i < locations->len; i++)
    {
      const char *location = locations->pdata[i];
      g_autoptr (GError) fault = NULL;
      if (!vc_git_mirror_find_recorded (fetcher, mirror, location,
                                        g_hash_table_lookup (recording->clones, location), tally,
                                        &fault))
        add_finding (recording, VC_ITEM_MISSING, location, fault->message, report);
    }
}

gboolean
vc_recordings_check (const VcMirrorIndex *index, char *const *names, GError **error)
{
  for (; names != NULL && *names != NULL; names++)
    {
      if (vc_mirror_index_recording (index, *names) != NULL)
        continue;
      vc_error_set (error, VC_ERROR_INVALID, "the mirror has no recording called %s", *names);
      for (guint i = 0; i < index->recordings->len; i++)
        vc_error_hint (error, "it has %s",
                       ((const VcRecording *) index->recordings->pdata[i])->name);
      return FALSE;
    }
  return TRUE;
}
