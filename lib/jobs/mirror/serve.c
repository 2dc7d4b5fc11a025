#include "jobs/mirror/serve.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "git/bare.h"
#include "git/mirror.h"
#include "jobs/mirror/folder.h"
#include "jobs/mirror/mirror.h"

#include <string.h>

char *
vc_serve_find_repository (const char *target)
{
  static const char *const endings[] = { "/info/refs?service=git-upload-pack", "/git-upload-pack" };
  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    if (g_str_has_suffix (target, endings[i]))
      return g_strndup (target, strlen (target) - strlen (endings[i]));
  return NULL;
}

gboolean
vc_serve_is_read (const VcServerCall *call)
{
  return strcmp (call->method, "GET") == 0 || strcmp (call->method, "HEAD") == 0;
}

static gboolean
speaks_version_2 (const VcServerCall *call)
{
  return strstr (vc_server_header (call, "Git-Protocol"), "version=2") != NULL;
}

gboolean
vc_serve_list_refs (const char *mirror, const char *repository, VcGitOffer *offer, GError **error)
{
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (NULL, mirror, error);
  if (index == NULL)
    return FALSE;
  g_autoptr (GPtrArray) entries = vc_git_bare_entries (index, repository);
  *offer = vc_git_bare_offer (entries);
  return entries->len > 0
         || vc_fail (error, VC_ERROR_MISSING, "the mirror does not have this repository");
}

static gboolean
upload (const VcServerCall *call, const VcGitSupply *supply, const VcHttpSink *sink, GError **error)
{
  g_auto (VcGitAsk) ask = { 0 };
  if (!vc_git_ask_parse (call->body, &ask, error))
    return FALSE;
  if (ask.is_for_refs)
    {
      g_auto (VcGitOffer) offer = { 0 };
      return (supply->list != NULL
                  ? supply->list (&ask, &offer, supply->data, error)
                  : vc_serve_list_refs (supply->mirror, supply->repository, &offer, error))
             && vc_git_upload_refs (&offer, &ask, sink, error);
    }
  if (supply->fill != NULL && !supply->fill (&ask, supply->data, error))
    return FALSE;
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (NULL, supply->mirror, error);
  return index != NULL && vc_git_upload_pack (index, supply->repository, &ask, sink, error);
}

gboolean
vc_serve_git (VcServerCall *call, const VcGitSupply *supply, GError **error)
{
  if (!speaks_version_2 (call))
    {
      vc_server_say (call, 400, NULL, "this takes version 2 of git's protocol\n");
      return vc_fail (error, VC_ERROR_REFUSED, "git has not asked by version 2 of its protocol");
    }
  if (vc_serve_is_read (call))
    {
      const VcHttpSink sink
          = vc_server_stream (call, "application/x-git-upload-pack-advertisement");
      return vc_git_upload_offer (&sink, error);
    }
  const VcHttpSink sink = vc_server_stream (call, "application/x-git-upload-pack-result");
  g_autoptr (GError) failure = NULL;
  if (upload (call, supply, &sink, &failure))
    return TRUE;
  vc_git_upload_refusal (vc_error_summary (failure), &sink);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* The path in the mirror that @target names, or NULL if it is none that a mirror has. */
static char *
path_of (const char *target)
{
  static const char *const tops[]
      = { VC_MIRROR_INDEX, VC_MIRROR_FILES, VC_MIRROR_REGISTRIES, VC_GIT_MIRROR_FOLDER };
  g_autofree char *decoded = g_uri_unescape_segment (target + strspn (target, "/"),
                                                     target + strcspn (target, "?"), NULL);
  g_autofree char *path = decoded != NULL ? vc_path_clean (decoded, NULL) : NULL;
  for (gsize i = 0; path != NULL && i < G_N_ELEMENTS (tops); i++)
    if (vc_path_below (path, tops[i]) != NULL)
      return g_steal_pointer (&path);
  return NULL;
}

static void
answer (VcServerCall *call, gpointer data)
{
  const char *mirror = data;
  /* An older git gets the plain files, and clones from those. */
  g_autofree char *asked = speaks_version_2 (call) ? vc_serve_find_repository (call->target) : NULL;
  g_autofree char *path = path_of (asked != NULL ? asked : call->target);
  if (asked != NULL && path != NULL)
    {
      g_autofree char *repository
          = g_strconcat (path, g_str_has_suffix (path, ".git") ? "" : ".git", NULL);
      vc_serve_git (call, &(VcGitSupply){ .mirror = mirror, .repository = repository }, NULL);
    }
  else if (!vc_serve_is_read (call))
    vc_server_say (call, 405, "Allow: GET, HEAD", "");
  else if (path == NULL || !vc_mirror_send_file (call, mirror, path))
    vc_server_say (call, 404, NULL, "this is not in the mirror\n");
}

gboolean
vc_mirror_send_file (VcServerCall *call, const char *mirror, const char *path)
{
  /* A mirror that came from elsewhere may have a symlink that leads out of it. */
  g_autofree char *place = vc_mirror_locate (mirror, path);
  g_autofree char *real = vc_real_path (place), *root = vc_real_path (mirror);
  return vc_path_below (real, root) != NULL && vc_server_send_file (call, real);
}

gboolean
vc_mirror_serve (const VcContext *context, const char *mirror, const char *address,
                 void (*announce) (const char *url, gpointer data), gpointer data, GError **error)
{
  g_autofree char *folder = vc_mirror_resolve_folder (context->fetcher, mirror, error);
  g_autoptr (VcMirrorIndex) index
      = folder != NULL ? vc_mirror_require_index (context->fetcher, folder, error) : NULL;
  if (index == NULL)
    return FALSE;
  vc_process_hold_signals ();
  g_autoptr (VcServer) server = vc_server_start (address, answer, folder, error);
  if (server == NULL)
    return FALSE;
  announce (vc_server_url (server), data);
  vc_process_attend (0);
  return TRUE;
}
