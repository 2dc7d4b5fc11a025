#include "pin/ahead.h"

#include "base/parallel.h"
#include "net/forge.h"
#include "pin/move.h"
#include "pin/upstream.h"

static gboolean
resolve_tag (const VcLikelyMove *move, VcCommitId *commit)
{
  g_autofree char *ref = g_strconcat (VC_TAG_PREFIX, move->tag, NULL);
  return vc_git_resolve (move->pin->repo, ref, commit, NULL);
}

static void
fetch_new_commit (const VcLikelyMove *move)
{
  VcCommitId commit;
  if (move->has_steps && move->pin->kind == VC_PIN_GIT)
    vc_git_set_base (move->pin->repo, move->pin->upstream_ref);
  if (resolve_tag (move, &commit))
    vc_git_fetch (move->pin->repo, &commit, VC_GIT_NAMES, NULL);
}

static void
fetch_archive (const VcPin *pin, const char *label, VcFetchFlags flags, VcFetcher *fetcher)
{
  g_autoptr (VcDownload) download = vc_pin_download (pin, label);
  if (download != NULL)
    vc_fetch_all (fetcher, &download, 1, flags, NULL);
}

static void
fetch_new_archive (const VcLikelyMove *move)
{
  const VcPin *pin = move->pin;
  VcPin release
      = { .upstream_ref = (char *) move->tag, .version = (char *) vc_forge_version (move->tag) };
  VcCommitId commit;
  if (move->keeps_commit && vc_pin_is_commit_archive (pin))
    release.upstream_ref = resolve_tag (move, &commit) ? commit.text : NULL;
  g_auto (GStrv) urls = vc_pin_moved_urls (pin, &release, NULL);
  if (urls != NULL)
    fetch_archive (&(VcPin){ .urls = urls }, pin->name, VC_FETCH_AHEAD, pin->context->fetcher);
}

/* It is the base of the merges. */
static void
fetch_old_archive (const VcLikelyMove *move)
{
  const VcPin *pin = move->pin;
  if (move->has_steps && vc_pin_has_hash (pin))
    fetch_archive (pin, pin->name, VC_FETCH_CALLER_VERIFIES, pin->context->fetcher);
}

static void (*const parts[]) (const VcLikelyMove *)
    = { fetch_new_commit, fetch_new_archive, fetch_old_archive };

static gboolean
fetch_part (gsize index, gpointer moves, G_GNUC_UNUSED GError **error)
{
  parts[index % G_N_ELEMENTS (parts)](
      &g_array_index ((GArray *) moves, VcLikelyMove, index / G_N_ELEMENTS (parts)));
  return TRUE;
}

void
vc_fetch_ahead (const VcContext *context, const GArray *moves)
{
  if (!vc_fetcher_settings (context->fetcher)->offline)
    vc_parallel (moves->len * G_N_ELEMENTS (parts), vc_fetcher_jobs (context->fetcher), fetch_part,
                 (gpointer) moves, NULL);
}
