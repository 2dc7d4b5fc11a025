/* A build's own git. It is shown the origin's refs, and what it then wants is stored before it is
 * sent. */
#include "jobs/mirror/recorder.h"

#include "base/error.h"
#include "base/url.h"
#include "git/mirror.h"
#include "jobs/mirror/serve.h"

#include <string.h>

typedef struct
{
  VcRecorder *recorder;
  const char *location;
} Clone;

static void
copy_refs (const VcGitOffer *from, VcGitOffer *to)
{
  GHashTableIter refs;
  g_hash_table_iter_init (&refs, from->refs);
  for (gpointer name, ref; g_hash_table_iter_next (&refs, &name, &ref);)
    vc_git_offer_add (to, name, *(const VcGitRef *) ref);
  if (to->head == NULL)
    to->head = g_strdup (from->head);
}

/* The caller holds the mutex. */
static VcGitOffer *
shown_offer (const Clone *clone)
{
  GHashTable *offers = clone->recorder->offers;
  if (!g_hash_table_contains (offers, clone->location))
    {
      const VcGitOffer none = vc_git_offer_new ();
      g_hash_table_insert (offers, g_strdup (clone->location), g_memdup2 (&none, sizeof none));
    }
  return g_hash_table_lookup (offers, clone->location);
}

static gboolean
list (const VcGitAsk *ask, VcGitOffer *offer, gpointer data, GError **error)
{
  const Clone *clone = data;
  VcRecorder *recorder = clone->recorder;
  g_autoptr (VcGitRepo) repo = vc_git_open (recorder->kept, clone->location, error);
  if (repo == NULL)
    return FALSE;
  g_autofree char *repository = vc_git_mirror_path (clone->location);
  gboolean has_origin = vc_git_is_local (repo) || !vc_fetcher_settings (recorder->kept)->offline;
  if (has_origin)
    *offer = vc_git_offer_new ();
  if (has_origin ? !vc_git_list_refs (repo, (const char **) ask->prefixes->pdata, offer, error)
                 : !vc_serve_list_refs (recorder->folder->path, repository, offer, error))
    return FALSE;
  pthread_mutex_lock (&recorder->mutex);
  copy_refs (offer, shown_offer (clone));
  pthread_mutex_unlock (&recorder->mutex);
  return TRUE;
}

static gboolean
store (const Clone *clone, const GArray *wants, GError **error)
{
  VcRecorder *recorder = clone->recorder;
  const char *mirror = recorder->folder->path;
  g_auto (VcGitOffer) offer = vc_git_offer_new ();
  pthread_mutex_lock (&recorder->mutex);
  copy_refs (shown_offer (clone), &offer);
  pthread_mutex_unlock (&recorder->mutex);

  g_autofree char *shown = vc_url_redact (clone->location);
  g_autoptr (VcRecording) part = vc_recording_new (shown);
  GHashTable *revisions = vc_recording_revisions (part, shown);
  gboolean stored = FALSE;
  if (!vc_git_mirror_record (recorder->kept, mirror, clone->location, &offer, wants, revisions,
                             &stored, error))
    return FALSE;
  pthread_mutex_lock (&recorder->mutex);
  if (stored)
    g_hash_table_add (recorder->grown, g_strdup (shown));
  vc_recording_add_all (recorder->recording, part);
  pthread_mutex_unlock (&recorder->mutex);
  return TRUE;
}

static gboolean
fill (const VcGitAsk *ask, gpointer clone, GError **error)
{
  return store (clone, ask->wants, error);
}

/* Git LFS has a protocol of its own, so it is sent to the origin. */
static void
answer_other (VcRecorder *recorder, VcServerCall *call, const char *asked)
{
  const char *lfs = strstr (asked, "/info/lfs/");
  if (lfs == NULL || !g_str_has_prefix (asked, "http"))
    {
      vc_server_say (call, 403, NULL, "vendorctl records only what git fetches\n");
      return;
    }
  g_autofree char *location = g_strndup (asked, (gsize) (lfs - asked));
  g_autofree char *shown = vc_url_redact (location);
  vc_recorder_note_gap (recorder, shown, "a mirror does not hold its files in Git LFS");
  g_autofree char *header = g_strconcat ("Location: ", asked, NULL);
  vc_server_say (call, 307, header, "");
}

void
vc_record_git (VcRecorder *recorder, VcServerCall *call, const char *asked)
{
  g_autofree char *location = vc_serve_find_repository (asked);
  if (location == NULL)
    {
      answer_other (recorder, call, asked);
      return;
    }
  g_autofree char *repository = vc_git_mirror_path (location);
  Clone clone = { recorder, location };
  g_autoptr (GError) error = NULL;
  if (!vc_serve_git (call, &(VcGitSupply){ recorder->folder->path, repository, list, fill, &clone },
                     &error))
    vc_say (recorder->context->progress, VC_SAY_NOTICE, "%s", vc_error_text (error));
}

/* A build that has only looked at the refs, or had a clone that was up to date, needs them too. */
static void
store_unfetched (VcRecorder *recorder)
{
  g_autoptr (GPtrArray) locations = vc_recording_keys (recorder->offers);
  for (guint i = 0; i < locations->len; i++)
    {
      const Clone clone = { recorder, locations->pdata[i] };
      g_autofree char *shown = vc_url_redact (clone.location);
      if (g_hash_table_contains (recorder->recording->clones, shown))
        continue;
      const VcGitOffer *offer = shown_offer (&clone);
      g_autoptr (GPtrArray) names = vc_git_offer_names (offer, vc_git_cloned_refs);
      g_autoptr (GArray) wants = g_array_new (FALSE, FALSE, sizeof (VcCommitId));
      for (guint k = 0; k < names->len; k++)
        g_array_append_val (
            wants, ((const VcGitRef *) g_hash_table_lookup (offer->refs, names->pdata[k]))->id);
      g_autoptr (GError) error = NULL;
      if (wants->len > 0 && !store (&clone, wants, &error))
        vc_recorder_note_gap (recorder, shown, vc_error_summary (error));
    }
}

/* One item for each repository, however often it was fetched from. */
static void
report_clones (VcRecorder *recorder)
{
  GHashTable *clones = recorder->recording->clones;
  g_autoptr (GPtrArray) locations = vc_recording_keys (clones);
  g_auto (VcGitTally) tally = vc_git_tally_new ();
  for (guint i = 0; i < locations->len; i++)
    {
      char *location = locations->pdata[i];
      vc_git_mirror_find_recorded (NULL, recorder->folder->path, location,
                                   g_hash_table_lookup (clones, location), &tally, NULL);
      gboolean has_grown = g_hash_table_contains (recorder->grown, location);
      vc_mirror_report_add (
          recorder->report, has_grown ? VC_ITEM_STORED : VC_ITEM_PRESENT,
          (VcMirrorItem){ location, (char *[]){ location, NULL }, NULL, tally.bytes });
    }
}

void
vc_record_git_finish (VcRecorder *recorder)
{
  store_unfetched (recorder);
  report_clones (recorder);
}
