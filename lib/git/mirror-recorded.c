#include "git/mirror-recorded.h"

#include "base/text.h"
#include "git/mirror.h"
#include "git/pack-file.h"
#include "git/refs.h"

#include <string.h>

/* The sorted ids of a pack's objects. */
typedef struct
{
  const git_oid *ids;
  gsize count;
} Ids;

/* The .idx file of @entry's pack; empty if it cannot be read. It is read once. Borrowed. */
static GBytes *
pack_index_of (const VcGitMirrorEntry *entry)
{
  VcGitMirrorIndex *index = entry->index;
  pthread_mutex_lock (&index->mutex);
  GBytes *bytes = g_hash_table_lookup (index->pack_indexes, entry->pack.name);
  if (bytes == NULL)
    {
      g_autofree char *repository = vc_git_mirror_path (entry->location);
      g_autofree char *folder = g_strconcat (repository, "/objects/pack", NULL);
      g_autofree char *path = vc_git_pack_path (&entry->pack, folder, VC_PACK_INDEX);
      vc_git_mirror_index_get (index, index->fetcher, path, &bytes, NULL);
      if (bytes == NULL)
        bytes = g_bytes_new (NULL, 0);
      g_hash_table_insert (index->pack_indexes, g_strdup (entry->pack.name), bytes);
    }
  pthread_mutex_unlock (&index->mutex);
  return bytes;
}

/* The pack itself is not opened, since it may be on a server. */
static Ids
ids_of (const VcGitMirrorEntry *entry)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (pack_index_of (entry), &size);
  guint count;
  const git_oid *ids = vc_pack_index_ids (data, size, &count);
  return (Ids){ ids, count };
}

/* Those of @all that start with @digits, which are in lower case. */
static Ids
starting_with (Ids all, const char *digits)
{
  gsize first = 0, end = all.count;
  while (first < end)
    {
      gsize middle = first + (end - first) / 2;
      if (strcmp (vc_oid_text (&all.ids[middle]).text, digits) < 0)
        first = middle + 1;
      else
        end = middle;
    }
  while (end < all.count && g_str_has_prefix (vc_oid_text (&all.ids[end]).text, digits))
    end++;
  return end > first ? (Ids){ all.ids + first, end - first } : (Ids){ 0 };
}

gboolean
vc_git_recorded_has (const VcGitMirrorEntry *entry, const VcCommitId *id)
{
  return starting_with (ids_of (entry), id->text).count > 0;
}

/* Gives FALSE unless exactly one id in the packs of @entries starts with @revision. */
static gboolean
complete_id (const GPtrArray *entries, const char *revision, VcCommitId *commit)
{
  gsize length = strlen (revision);
  if (length < VC_GIT_USUAL_ID || !vc_text_is_hex (revision, length))
    return FALSE;
  g_autofree char *digits = g_ascii_strdown (revision, -1);
  const git_oid *found = NULL;
  for (guint i = 0; i < entries->len; i++)
    {
      Ids fitting = starting_with (ids_of (entries->pdata[i]), digits);
      if (fitting.count == 0)
        continue;
      if (fitting.count > 1 || (found != NULL && !vc_oid_equal (found, fitting.ids)))
        return FALSE;
      found = fitting.ids;
    }
  if (found != NULL)
    *commit = vc_oid_text (found);
  return found != NULL;
}

const char *
vc_git_recorded_resolve (const VcGitMirrorIndex *index, const char *location, const char *revision,
                         VcCommitId *commit)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();
  for (guint i = 0; i < index->list->len; i++)
    {
      VcGitMirrorEntry *entry = index->list->pdata[i];
      if (entry->is_recorded && vc_git_mirror_entry_is_from (entry, location))
        g_ptr_array_add (entries, entry);
    }
  g_autoptr (GPtrArray) names = vc_git_ref_meanings (revision);
  for (guint i = 0; i < names->len; i++)
    for (guint k = 0; k < entries->len; k++)
      {
        const VcGitMirrorEntry *entry = entries->pdata[k];
        if (strcmp (entry->revision, names->pdata[i]) != 0)
          continue;
        *commit = entry->commit;
        return entry->ref;
      }
  return complete_id (entries, revision, commit) ? "" : NULL;
}
