/* Whatever a git server sends, read as each kind of reply. How it is cut up must not matter. */
#include "fuzz.h"

#include "git/protocol.h"

static gboolean
keep_pack (const void *bytes, gsize size, gpointer pack, G_GNUC_UNUSED GError **error)
{
  g_string_append_len (pack, bytes, (gssize) size);
  return TRUE;
}

/* Sums up what came of it. */
static GString *
read_in_pieces (VcGitReplyKind kind, const uint8_t *data, size_t size, size_t piece)
{
  GString *result = g_string_new (NULL);
  VcGitOffer offer = { 0 };
  VcHttpSink sink = { .write = keep_pack, .data = result };
  g_auto (VcGitReply) reply = { .kind = kind, .offer = &offer, .pack = &sink };
  g_autoptr (GError) error = NULL;
  for (size_t at = 0; at < size && error == NULL; at += piece)
    vc_git_reply_feed (&reply, data + at, MIN (piece, size - at), &error);
  g_string_append_printf (result, "%d %d %u %s", reply.ended, offer.version_2,
                          offer.refs != NULL ? g_hash_table_size (offer.refs) : 0,
                          error != NULL ? error->message : "");
  vc_git_offer_clear (&offer);
  return result;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  for (VcGitReplyKind kind = VC_GIT_REPLY_OFFER; kind <= VC_GIT_REPLY_PACK; kind++)
    {
      g_autoptr (GString) whole = read_in_pieces (kind, data, size, size);
      g_autoptr (GString) cut_up = read_in_pieces (kind, data, size, 3);
      g_assert_true (g_string_equal (whole, cut_up));
    }
  return 0;
}
