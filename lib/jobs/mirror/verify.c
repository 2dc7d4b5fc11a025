#include "jobs/mirror/mirror.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/url.h"
#include "jobs/mirror/folder.h"
#include "jobs/mirror/needs.h"

typedef struct
{
  VcFetcher *fetcher;
  const char *location;
  GPtrArray *places;
  char **faults;
} Check;

static gboolean
forget (gpointer hasher, G_GNUC_UNUSED GError **error)
{
  vc_hasher_finish (hasher);
  return TRUE;
}

static gboolean
absorb (const void *bytes, gsize size, gpointer hasher, G_GNUC_UNUSED GError **error)
{
  vc_hasher_add (hasher, bytes, size);
  return TRUE;
}

/* A server that cannot be asked fails the job; that says nothing about the mirror. */
static gboolean
check_place (gsize index, gpointer data, GError **error)
{
  const Check *check = data;
  const VcMirrorPlace *place = check->places->pdata[index];
  g_autofree char *where = vc_mirror_locate (check->location, place->path);
  g_autoptr (GError) failure = NULL;
  VcDigest found;
  if (vc_url_has_scheme (where))
    {
      g_autoptr (VcHasher) hasher = vc_hasher_new ();
      g_auto (VcHttpAnswer) answer = { 0 };
      if (!vc_http_send (vc_fetcher_http (check->fetcher),
                         &(VcHttpRequest){ .url = where, .to_mirror = TRUE, .label = place->path },
                         &(VcHttpSink){ forget, absorb, hasher }, &answer, &failure)
          && !answer.absent)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      found = vc_hasher_finish (hasher);
    }
  else
    vc_digest_of_file (where, &found, &failure);

  if (failure != NULL)
    check->faults[index] = g_strdup (vc_error_text (failure));
  else if (!vc_digest_equal (&found, &place->file->sha256))
    check->faults[index]
        = g_strdup_printf ("%s has the SHA-256 %s", place->path, vc_digest_hex (&found).text);
  return TRUE;
}

/* The largest go first, so that no thread is left with one at the end. */
static int
compare_sizes (gconstpointer a, gconstpointer b)
{
  guint64 left = (*(VcMirrorPlace *const *) a)->file->size;
  guint64 right = (*(VcMirrorPlace *const *) b)->file->size;
  return (left < right) - (left > right);
}

/* One item for each URL and content, as `record` counts them, in however many places it lies.
 * @damaged is the set of the paths that have been reported as that. */
static void
report_sound_files (const VcMirrorIndex *index, GHashTable *damaged, VcMirrorReport *report)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      g_autofree char *in_registry = vc_mirror_registry_file_path (file);
      if (g_hash_table_contains (damaged, file->path)
          || (in_registry != NULL && g_hash_table_contains (damaged, in_registry)))
        continue;
      if (g_hash_table_add (seen, g_strjoin ("\n", file->path, file->urls[0], NULL)))
        vc_mirror_report_add (report, VC_ITEM_PRESENT,
                              (VcMirrorItem){ file->name, file->urls, NULL, file->size });
    }
}

static gboolean
check_files (const VcContext *context, const char *location, const VcMirrorIndex *index,
             VcMirrorReport *report, GError **error)
{
  g_autoptr (GPtrArray) places = vc_mirror_index_places (index);
  g_ptr_array_sort (places, compare_sizes);
  g_autofree char **faults = g_new0 (char *, places->len);
  guint jobs = vc_url_has_scheme (location) ? vc_fetcher_jobs (context->fetcher) : context->jobs;
  gboolean fine = vc_parallel (places->len, jobs, check_place,
                               &(Check){ context->fetcher, location, places, faults }, error);
  g_autoptr (GHashTable) damaged = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < places->len; i++)
    {
      const VcMirrorPlace *place = places->pdata[i];
      const VcMirrorFile *file = place->file;
      g_autofree char *fault = faults[i];
      if (fault == NULL)
        continue;
      g_hash_table_add (damaged, place->path);
      vc_mirror_report_add (report, VC_ITEM_DAMAGED,
                            (VcMirrorItem){ file->name, file->urls, fault, file->size });
    }
  report_sound_files (index, damaged, report);
  return fine;
}

static gboolean
check_repositories (const VcContext *context, const char *location, VcMirrorReport *report,
                    GError **error)
{
  g_autoptr (GPtrArray) faults = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) sizes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (!vc_git_mirror_verify (context->fetcher, location, faults, sizes, error))
    return FALSE;
  for (guint i = 0; i < faults->len; i++)
    vc_mirror_report_add (
        report, VC_ITEM_DAMAGED,
        (VcMirrorItem){ .name = VC_GIT_MIRROR_FOLDER, .reason = faults->pdata[i] });
  g_autoptr (GPtrArray) origins = vc_recording_keys (sizes);
  for (guint i = 0; faults->len == 0 && i < origins->len; i++)
    {
      char *origin = origins->pdata[i];
      const guint64 *size = g_hash_table_lookup (sizes, origin);
      vc_mirror_report_add (report, VC_ITEM_PRESENT,
                            (VcMirrorItem){ origin, (char *[]){ origin, NULL }, NULL, *size });
    }
  return TRUE;
}

/* The cache and local paths may help to find out what is needed, but only the mirror counts. */
static void
check_needs (const VcContext *context, const char *location, const VcMirrorIndex *index,
             const VcMirrorInputs *inputs, VcMirrorReport *report)
{
  g_autoptr (VcNeeds) needs = vc_needs_new (context, location, inputs, TRUE, NULL, NULL, report);
  vc_needs_find (needs, inputs);
  for (guint i = 0; i < needs->files->len; i++)
    if (!vc_need_is_listed (needs->files->pdata[i], index, NULL))
      vc_need_report (needs->files->pdata[i], VC_ITEM_MISSING, NULL, report);
  g_auto (VcGitTally) tally = vc_git_tally_new ();
  for (guint i = 0; i < needs->commits->len; i++)
    {
      const VcCommitNeed *need = &g_array_index (needs->commits, VcCommitNeed, i);
      g_autoptr (GError) failure = NULL;
      if (!vc_git_mirror_find (needs->context.fetcher, location, &need->git, &tally, &failure))
        vc_commit_need_report (need, VC_ITEM_MISSING, vc_error_text (failure), 0, report);
      vc_commit_need_report_lfs (need, &tally, report);
    }
}

static void
check_recordings (const VcContext *context, const char *location, const VcMirrorIndex *index,
                  const VcMirrorInputs *inputs, VcMirrorReport *report)
{
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);
  g_auto (VcGitTally) tally = vc_git_tally_new ();
  for (guint i = 0; i < index->recordings->len; i++)
    {
      const VcRecording *recording = index->recordings->pdata[i];
      if (inputs->recordings != NULL
              ? !g_strv_contains ((const char *const *) inputs->recordings, recording->name)
              : inputs->recipes->len + inputs->trees->len > 0)
        continue;
      vc_say (context->progress, VC_SAY_STATUS, "Checking the recording %s", recording->name);
      vc_recording_find (context->fetcher, location, index, recording, used, &tally, report);
      vc_recording_report_gaps (recording, inputs->skip, report);
    }
}

gboolean
vc_mirror_verify (const VcContext *context, const char *mirror, const VcMirrorInputs *inputs,
                  VcMirrorReport *report, GError **error)
{
  g_autofree char *location = vc_mirror_resolve (context->fetcher, mirror);
  g_autoptr (VcMirrorIndex) index = vc_mirror_require_index (context->fetcher, location, error);
  if (index == NULL || !vc_recordings_check (index, inputs->recordings, error)
      || !check_files (context, location, index, report, error)
      || !check_repositories (context, location, report, error))
    return FALSE;
  check_needs (context, location, index, inputs, report);
  check_recordings (context, location, index, inputs, report);
  return TRUE;
}
