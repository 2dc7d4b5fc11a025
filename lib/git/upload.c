#include "git/upload.h"

#include "base/error.h"
#include "base/text.h"
#include "git/bare.h"
#include "git/pack-write.h"

#include <string.h>

enum
{
  MOST_BAND_BYTES = 65515,
};

static gboolean
take_line (VcGitAsk *ask, const char *line)
{
  const char *value = line + strcspn (line, " ") + (strchr (line, ' ') != NULL);
  VcCommitId id;
  if (g_str_has_prefix (line, "want "))
    return vc_commit_id_parse (value, &id) && g_array_append_val (ask->wants, id) != NULL;
  if (g_str_has_prefix (line, "ref-prefix "))
    g_ptr_array_add (ask->prefixes, g_strdup (value));
  ask->is_for_refs |= strcmp (line, "command=ls-refs") == 0;
  ask->deepens |= g_str_has_prefix (line, "deepen");
  ask->is_done |= strcmp (line, "done") == 0;
  return TRUE;
}

gboolean
vc_git_ask_parse (GBytes *request, VcGitAsk *ask, GError **error)
{
  ask->prefixes = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  ask->wants = g_array_new (FALSE, FALSE, sizeof (VcCommitId));
  gsize size, at = 0;
  const char *text = vc_text_of (request, &size);
  while (size - at >= VC_GIT_HEADER_SIZE)
    {
      int length = vc_git_packet_length ((const guint8 *) text + at);
      gsize whole = (gsize) MAX (length, VC_GIT_HEADER_SIZE);
      if (length < 0 || whole > size - at)
        break;
      g_autofree char *line
          = g_strndup (text + at + VC_GIT_HEADER_SIZE, whole - VC_GIT_HEADER_SIZE);
      if (!take_line (ask, g_strchomp (line)))
        break;
      at += whole;
    }
  return (at == size && (ask->is_for_refs || ask->wants->len > 0))
         || vc_fail (error, VC_ERROR_INVALID,
                     "the request is not one of git's protocol, version 2");
}

void
vc_git_ask_clear (VcGitAsk *ask)
{
  g_clear_pointer (&ask->prefixes, g_ptr_array_unref);
  g_clear_pointer (&ask->wants, g_array_unref);
}

static gboolean
send_text (const GString *text, const VcHttpSink *sink, GError **error)
{
  return sink->write (text->str, text->len, sink->data, error);
}

gboolean
vc_git_upload_offer (const VcHttpSink *sink, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);
  vc_git_put_line (out, "version 2");
  vc_git_put_line (out, "ls-refs");
  vc_git_put_line (out, "fetch=shallow");
  vc_git_put_mark (out, VC_GIT_FLUSH);
  return send_text (out, sink, error);
}

gboolean
vc_git_upload_refs (const VcGitOffer *offer, const VcGitAsk *ask, const VcHttpSink *sink,
                    GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);
  g_autoptr (GPtrArray) names = vc_git_offer_names (offer, (const char **) ask->prefixes->pdata);
  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];
      const VcGitRef *ref = g_hash_table_lookup (offer->refs, name);
      if (strcmp (name, "HEAD") == 0 && offer->head != NULL)
        vc_git_put_line (out, "%s HEAD symref-target:%s", ref->id.text, offer->head);
      else if (strcmp (ref->id.text, ref->commit.text) != 0)
        vc_git_put_line (out, "%s %s peeled:%s", ref->id.text, name, ref->commit.text);
      else
        vc_git_put_line (out, "%s %s", ref->id.text, name);
    }
  vc_git_put_mark (out, VC_GIT_FLUSH);
  return send_text (out, sink, error);
}

static gboolean
send_in_band (const void *bytes, gsize size, gpointer data, GError **error)
{
  const VcHttpSink *sink = data;
  for (gsize done = 0; done < size; done += MOST_BAND_BYTES)
    {
      gsize part = MIN (size - done, MOST_BAND_BYTES);
      char header[VC_GIT_HEADER_SIZE + 2];
      g_snprintf (header, sizeof header, "%04zx\001", VC_GIT_HEADER_SIZE + 1 + part);
      if (!sink->write (header, strlen (header), sink->data, error)
          || !sink->write ((const char *) bytes + done, part, sink->data, error))
        return FALSE;
    }
  return TRUE;
}

/* The packs that are sent, and the commits in them whose parents they lack. */
typedef struct
{
  VcGitStore *store;
  GHashTable *names;
  GString *cuts;
} Choice;

static char *
index_path (const VcGitMirrorIndex *index, const VcGitMirrorEntry *entry)
{
  g_autofree char *folder = vc_git_mirror_entry_folder (entry, index->mirror);
  return vc_git_pack_path (&entry->pack, folder, VC_PACK_INDEX);
}

static void
choose (Choice *choice, const VcGitMirrorIndex *index, const VcGitMirrorEntry *entry)
{
  if (!g_hash_table_add (choice->names, (gpointer) entry->pack.name))
    return;
  g_autofree char *path = index_path (index, entry);
  vc_git_store_add (choice->store, path);
  for (char **commit = entry->shallow; commit != NULL && *commit != NULL; commit++)
    vc_git_put_line (choice->cuts, "shallow %s", *commit);
}

/* The latest of @entries whose pack has @id; or NULL. */
static const VcGitMirrorEntry *
find_holder (const VcGitMirrorIndex *index, const GPtrArray *entries, const git_oid *id)
{
  g_autoptr (GHashTable) tried = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = entries->len; i-- > 0;)
    {
      const VcGitMirrorEntry *entry = entries->pdata[i];
      if (!g_hash_table_add (tried, (gpointer) entry->pack.name))
        continue;
      g_autofree char *path = index_path (index, entry);
      g_autoptr (VcGitStore) store = vc_git_store_new ();
      vc_git_store_add (store, path);
      if (vc_git_store_has (store, id))
        return entry;
    }
  return NULL;
}

gboolean
vc_git_upload_pack (const VcGitMirrorIndex *index, const char *repository, const VcGitAsk *ask,
                    const VcHttpSink *sink, GError **error)
{
  g_autoptr (GPtrArray) entries = vc_git_bare_entries (index, repository);
  g_autoptr (VcGitStore) store = vc_git_store_new ();
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GString) cuts = g_string_new (NULL);
  for (guint i = 0; i < ask->wants->len; i++)
    {
      const VcCommitId *want = &g_array_index (ask->wants, VcCommitId, i);
      git_oid id = vc_oid_of (want);
      if (vc_git_store_has (store, &id))
        continue;
      const VcGitMirrorEntry *entry = find_holder (index, entries, &id);
      if (entry == NULL)
        return vc_fail (error, VC_ERROR_MISSING, "the mirror has no commit %s", want->text);
      choose (&(Choice){ store, names, cuts }, index, entry);
    }

  g_autoptr (GString) out = g_string_new (NULL);
  if (!ask->is_done)
    {
      vc_git_put_line (out, "acknowledgments");
      vc_git_put_line (out, "ready");
      vc_git_put_mark (out, VC_GIT_DELIMITER);
    }
  if (ask->deepens || cuts->len > 0)
    {
      vc_git_put_line (out, "shallow-info");
      vc_git_put_mark (g_string_append (out, cuts->str), VC_GIT_DELIMITER);
    }
  vc_git_put_line (out, "packfile");
  if (!send_text (out, sink, error)
      || !vc_git_pack_write (store, NULL, &(VcHttpSink){ NULL, send_in_band, (gpointer) sink },
                             error))
    return FALSE;
  vc_git_put_mark (g_string_truncate (out, 0), VC_GIT_FLUSH);
  return send_text (out, sink, error);
}

void
vc_git_upload_refusal (const char *text, const VcHttpSink *sink)
{
  g_autoptr (GString) out = g_string_new (NULL);
  vc_git_put_line (out, "ERR %.2000s", text);
  send_text (out, sink, NULL);
}
