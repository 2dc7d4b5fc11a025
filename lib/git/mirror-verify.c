#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "git/bare.h"
#include "git/mirror-find.h"

/* Notes @fault, which it takes over, if it is one of the mirror's; else passes it on. */
static gboolean
note_fault (const char *what, GError *fault, GPtrArray *faults, GError **error)
{
  if (fault->code != VC_ERROR_MISMATCH)
    {
      g_propagate_error (error, fault);
      return FALSE;
    }
  g_ptr_array_add (faults, g_strconcat (what, ": ", vc_error_text (fault), NULL));
  g_error_free (fault);
  return TRUE;
}

static gboolean
verify_anywhere (VcFetcher *fetcher, const VcGitMirrorIndex *index, const VcGitMirrorEntry *entry,
                 GError **error)
{
  if (!vc_url_has_scheme (index->mirror))
    return vc_git_mirror_entry_verify (entry, index->mirror, error);
  g_autofree char *folder = vc_git_mirror_entry_folder (entry, index->mirror);
  g_autofree char *scratch = vc_cache_scratch (vc_fetcher_settings (fetcher)->cache, error);
  return scratch != NULL && vc_git_pack_copy (&entry->pack, fetcher, folder, scratch, error)
         && vc_remove_all (scratch, error);
}

gboolean
vc_git_mirror_verify (VcFetcher *fetcher, const char *mirror, GPtrArray *faults, GHashTable *sizes,
                      GError **error)
{
  GError *fault = NULL;
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (fetcher, mirror, &fault);
  if (index == NULL)
    return note_fault ("the list of commits", fault, faults, error);
  g_auto (VcGitTally) tally = vc_git_tally_new ();
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      g_autofree char *what = vc_git_describe (entry->location, entry->revision, entry->depth);
      tally.bytes = 0;
      if (vc_git_tally_add (&tally, index, entry)
          && !verify_anywhere (fetcher, index, entry, &fault)
          && !note_fault (what, g_steal_pointer (&fault), faults, error))
        return FALSE;
      if (!g_hash_table_contains (sizes, entry->location))
        g_hash_table_insert (sizes, g_strdup (entry->location), g_new0 (guint64, 1));
      *(guint64 *) g_hash_table_lookup (sizes, entry->location) += tally.bytes;
    }
  g_autoptr (GHashTable) files = vc_git_bare_files (index, NULL);
  GHashTableIter each;
  g_hash_table_iter_init (&each, files);
  for (gpointer path, text; g_hash_table_iter_next (&each, &path, &text);)
    {
      g_autoptr (GBytes) held = NULL;
      if (!vc_git_mirror_index_get (index, fetcher, path, &held, error))
        return FALSE;
      if (held == NULL || !vc_git_bare_file_serves (held, text))
        g_ptr_array_add (faults, g_strconcat (path, held ? " is damaged" : " is missing", NULL));
    }
  return TRUE;
}
