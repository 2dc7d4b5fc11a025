#include "git/protocol.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

enum
{
  BAND_PACK = 1,
  BAND_PROGRESS = 2,
  BAND_ERROR = 3,
};

VcGitOffer
vc_git_offer_new (void)
{
  return (VcGitOffer){ .refs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };
}

void
vc_git_offer_clear (VcGitOffer *offer)
{
  g_clear_pointer (&offer->refs, g_hash_table_unref);
  g_free (offer->head);
  *offer = (VcGitOffer){ 0 };
}

void
vc_git_offer_add (VcGitOffer *offer, const char *name, VcGitRef ref)
{
  g_hash_table_replace (offer->refs, g_strdup (name), g_memdup2 (&ref, sizeof ref));
}

GPtrArray *
vc_git_offer_names (const VcGitOffer *offer, const char *const *prefixes)
{
  GPtrArray *names = g_ptr_array_new ();
  GHashTableIter each;
  g_hash_table_iter_init (&each, offer->refs);
  for (gpointer name; g_hash_table_iter_next (&each, &name, NULL);)
    {
      gboolean is_wanted = prefixes == NULL || *prefixes == NULL;
      for (gsize i = 0; !is_wanted && prefixes[i] != NULL; i++)
        is_wanted = g_str_has_prefix (name, prefixes[i]);
      if (is_wanted)
        g_ptr_array_add (names, name);
    }
  g_ptr_array_sort (names, vc_path_compare);
  return names;
}

void
vc_git_put_line (GString *out, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_string_append_printf (out, "%04zx%s\n", VC_GIT_HEADER_SIZE + strlen (line) + 1, line);
}

void
vc_git_put_mark (GString *out, guint mark)
{
  g_string_append_printf (out, "%04x", mark);
}

static GString *
start_command (const char *name)
{
  GString *out = g_string_new (NULL);
  vc_git_put_line (out, "command=%s", name);
  vc_git_put_mark (out, VC_GIT_DELIMITER);
  return out;
}

GBytes *
vc_git_ask_refs (const char *const *prefixes)
{
  GString *out = start_command ("ls-refs");
  vc_git_put_line (out, "peel");
  vc_git_put_line (out, "symrefs");
  for (; prefixes != NULL && *prefixes != NULL; prefixes++)
    vc_git_put_line (out, "ref-prefix %s", *prefixes);
  vc_git_put_mark (out, VC_GIT_FLUSH);
  return g_string_free_to_bytes (out);
}

GBytes *
vc_git_ask_pack (const VcGitOffer *offer, const VcGitRequest *request)
{
  GString *out = offer->version_2 ? start_command ("fetch") : g_string_new (NULL);
  /* Azure DevOps refuses a request that does not name multi_ack. */
  g_autofree char *features = g_strconcat (" side-band-64k", offer->offsets ? " ofs-delta" : "",
                                           request->deepen > 0 ? " shallow" : "",
                                           offer->acks != NULL ? " " : "", offer->acks, NULL);
  if (offer->version_2)
    {
      vc_git_put_line (out, "ofs-delta");
      vc_git_put_line (out, "no-progress");
    }
  for (guint i = 0; i < request->wants->len; i++)
    vc_git_put_line (out, "want %s%s", g_array_index (request->wants, VcCommitId, i).text,
                     i == 0 && !offer->version_2 ? features : "");
  if (request->deepen > 0)
    vc_git_put_line (out, "deepen %u", request->deepen);
  if (request->no_blobs)
    vc_git_put_line (out, "filter blob:none");
  if (!offer->version_2)
    vc_git_put_mark (out, VC_GIT_FLUSH);
  for (guint i = 0; request->haves != NULL && i < request->haves->len; i++)
    vc_git_put_line (out, "have %s", g_array_index (request->haves, VcCommitId, i).text);
  vc_git_put_line (out, "done");
  if (offer->version_2)
    vc_git_put_mark (out, VC_GIT_FLUSH);
  return g_string_free_to_bytes (out);
}

static gboolean
fail_nonsense (GError **error)
{
  return vc_fail (error, VC_ERROR_MISSING, "the answer is not that of a git server");
}

static gboolean
fail_refused (const char *text, gsize size, GError **error)
{
  g_autofree char *shown = g_strndup (text, MIN (size, 400));
  for (char *c = shown; *c != '\0'; c++)
    if (!g_ascii_isprint (*c))
      *c = ' ';
  return vc_fail (error, VC_ERROR_REFUSED, "the server says: %s", g_strstrip (shown));
}

static gboolean
has_word (const char *words, const char *word)
{
  g_auto (GStrv) list = g_strsplit (words, " ", -1);
  return g_strv_contains ((const char *const *) list, word);
}

static gboolean
check_format (const char *features, GError **error)
{
  return !has_word (features, "object-format=sha256")
         || vc_fail (error, VC_ERROR_INVALID, "repositories with SHA-256 ids are not supported");
}

static gboolean
is_ref_name (const char *name)
{
  for (const char *c = name; *c != '\0'; c++)
    if (g_ascii_iscntrl (*c))
      return FALSE;
  return TRUE;
}

static void
take_head (VcGitOffer *offer, const char *line, const char *mark)
{
  const char *branch = strstr (line, mark);
  if (branch == NULL || !is_ref_name (line))
    return;
  branch += strlen (mark);
  g_free (offer->head);
  offer->head = g_strndup (branch, strcspn (branch, " "));
}

/* "ID NAME", then in version 2 perhaps "peeled:ID". Before that, a line for "NAME^{}" says so. */
static gboolean
take_ref (VcGitOffer *offer, const char *line, GError **error)
{
  g_auto (GStrv) words = g_strsplit (line, " ", -1);
  VcGitRef ref;
  if (g_strv_length (words) < 2 || !vc_commit_id_parse (words[0], &ref.id)
      || !is_ref_name (words[1]))
    return fail_nonsense (error);
  ref.commit = ref.id;
  for (char **word = words + 2; *word != NULL; word++)
    if (g_str_has_prefix (*word, "peeled:") && !vc_commit_id_parse (*word + 7, &ref.commit))
      return fail_nonsense (error);

  char *name = words[1];
  if (strcmp (name, "HEAD") == 0)
    take_head (offer, line, " symref-target:");
  if (g_str_has_suffix (name, "^{}"))
    {
      name[strlen (name) - 3] = '\0';
      VcGitRef *tag = g_hash_table_lookup (offer->refs, name);
      if (tag != NULL)
        tag->commit = ref.id;
      return TRUE;
    }
  vc_git_offer_add (offer, name, ref);
  return g_hash_table_size (offer->refs) <= VC_MAX_GIT_REFS
         || vc_fail (error, VC_ERROR_INVALID, "the server lists more than %d refs",
                     VC_MAX_GIT_REFS);
}

/* @features follows a NUL in the first line of a version before 2. */
static gboolean
take_offer (VcGitReply *reply, const char *line, const char *features, GError **error)
{
  VcGitOffer *offer = reply->offer;
  if (reply->line_count == 1 && g_str_has_prefix (line, "# service="))
    return reply->in_preamble = TRUE;
  if (reply->line_count == 1 && g_str_has_prefix (line, "version "))
    {
      offer->version_2 = offer->side_band = strcmp (line, "version 2") == 0;
      return TRUE;
    }
  if (offer->version_2)
    {
      if (g_str_has_prefix (line, "fetch="))
        {
          offer->shallow = has_word (line + 6, "shallow");
          offer->filter = has_word (line + 6, "filter");
        }
      return check_format (line, error);
    }
  if (*features != '\0')
    {
      /* No filter, because such a server may not give the files that were left out. */
      offer->shallow = has_word (features, "shallow");
      offer->side_band = has_word (features, "side-band-64k");
      offer->offsets = has_word (features, "ofs-delta");
      if (has_word (features, "multi_ack_detailed"))
        offer->acks = "multi_ack_detailed";
      else if (has_word (features, "multi_ack"))
        offer->acks = "multi_ack";
      take_head (offer, features, "symref=HEAD:");
    }
  return check_format (features, error)
         && (g_str_has_prefix (line, "shallow ") || take_ref (offer, line, error));
}

/* The lines before a pack answer our haves and name the oldest commits. Neither matters here. */
static gboolean
take_band (VcGitReply *reply, const char *data, gsize size, GError **error)
{
  if (size == 0 || *data == BAND_PROGRESS)
    return TRUE;
  if (*data == BAND_ERROR)
    return fail_refused (data + 1, size - 1, error);
  reply->in_preamble = *data != BAND_PACK;
  return reply->in_preamble || reply->pack->write (data + 1, size - 1, reply->pack->data, error);
}

static gboolean
take_packet (VcGitReply *reply, const char *data, gsize size, GError **error)
{
  if (size >= 4 && memcmp (data, "ERR ", 4) == 0)
    return fail_refused (data + 4, size - 4, error);
  reply->line_count++;
  if (reply->kind == VC_GIT_REPLY_PACK)
    return take_band (reply, data, size, error);

  size -= size > 0 && data[size - 1] == '\n';
  g_autoptr (GString) line = g_string_new_len (data, (gssize) size);
  if (reply->kind == VC_GIT_REPLY_REFS)
    return take_ref (reply->offer, line->str, error);
  return take_offer (reply, line->str, line->str + MIN (strlen (line->str) + 1, size), error);
}

static void
take_flush (VcGitReply *reply)
{
  reply->ended = !reply->in_preamble && (reply->kind != VC_GIT_REPLY_PACK || reply->line_count > 0);
  reply->in_preamble = FALSE;
  reply->line_count = 0;
}

int
vc_git_packet_length (const guint8 *header)
{
  int length = 0;
  for (int i = 0; i < VC_GIT_HEADER_SIZE; i++)
    {
      if (!g_ascii_isxdigit (header[i]))
        return -1;
      length = length * 16 + g_ascii_xdigit_value ((char) header[i]);
    }
  return length > VC_GIT_DELIMITER && length < VC_GIT_HEADER_SIZE ? -1 : length;
}

gboolean
vc_git_reply_feed (VcGitReply *reply, const void *bytes, gsize size, GError **error)
{
  if (reply->pending == NULL)
    reply->pending = g_byte_array_new ();
  if (reply->kind != VC_GIT_REPLY_PACK && reply->offer->refs == NULL)
    *reply->offer = vc_git_offer_new ();
  GByteArray *pending = g_byte_array_append (reply->pending, bytes, (guint) size);
  guint at = 0;
  while (!reply->ended && pending->len - at >= VC_GIT_HEADER_SIZE)
    {
      int length = vc_git_packet_length (pending->data + at);
      if (length < 0)
        return fail_nonsense (error);
      if ((guint) length > pending->len - at)
        break;
      if (length == VC_GIT_FLUSH)
        take_flush (reply);
      else if (length != VC_GIT_DELIMITER
               && !take_packet (reply, (const char *) pending->data + at + VC_GIT_HEADER_SIZE,
                                (gsize) length - VC_GIT_HEADER_SIZE, error))
        return FALSE;
      at += (guint) MAX (length, VC_GIT_HEADER_SIZE);
    }
  g_byte_array_remove_range (pending, 0, reply->ended ? pending->len : at);
  return TRUE;
}

void
vc_git_reply_clear (VcGitReply *reply)
{
  g_clear_pointer (&reply->pending, g_byte_array_unref);
  *reply = (VcGitReply){ .kind = reply->kind, .offer = reply->offer, .pack = reply->pack };
}
