#include "git/pack.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/url.h"
#include "git/pack-index.h"
#include "git/pack-write.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* git takes a pack to be there once its index is, so the index comes last. */
static const char *const endings[] = { VC_PACK_DATA, VC_PACK_INDEX };

char *
vc_git_pack_path (const VcGitPack *pack, const char *folder, const char *ending)
{
  return g_strdup_printf ("%s/pack-%s.%s", folder, pack->name, ending);
}

gboolean
vc_git_pack_parse (const char *name, const char *digest, VcGitPack *pack)
{
  return name != NULL && digest != NULL && vc_text_is_hex (name, GIT_OID_HEXSZ)
         && g_strlcpy (pack->name, name, sizeof pack->name) > 0
         && vc_digest_parse (digest, &pack->digest);
}

static gboolean
measure (const VcGitPack *pack, const char *folder, VcDigest *digest, GError **error)
{
  VcDigest parts[G_N_ELEMENTS (endings)];
  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    {
      g_autofree char *path = vc_git_pack_path (pack, folder, endings[i]);
      if (!vc_digest_of_file (path, &parts[i], error))
        return FALSE;
    }
  *digest = vc_digest_of (parts, sizeof parts);
  return TRUE;
}

static gboolean
verify_as (const VcGitPack *pack, const char *folder, const char *shown_folder, GError **error)
{
  VcDigest digest;
  gboolean readable = measure (pack, folder, &digest, NULL);
  if (readable && vc_digest_equal (&digest, &pack->digest))
    return TRUE;
  g_autofree char *shown = vc_url_redact (shown_folder);
  return vc_fail (error, VC_ERROR_MISMATCH, "%s/pack-%s is %s", shown, pack->name,
                  readable ? "damaged" : "missing");
}

gboolean
vc_git_pack_verify (const VcGitPack *pack, const char *folder, GError **error)
{
  return verify_as (pack, folder, folder, error);
}

static gboolean
write_to_fd (const void *bytes, gsize size, gpointer fd, GError **error)
{
  return vc_write_all (*(int *) fd, bytes, size) || vc_fail_errno (error, "cannot store a pack");
}

static gboolean
empty_fd (gpointer fd, GError **error)
{
  return ftruncate (*(int *) fd, 0) == 0 || vc_fail_errno (error, "cannot store a pack");
}

gboolean
vc_git_pack_sink (const char *path, int *fd, VcHttpSink *sink, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  *sink = (VcHttpSink){ empty_fd, write_to_fd, fd };
  return vc_make_folders (folder, error)
         && ((*fd = open (path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)) >= 0
             || vc_fail_errno (error, "cannot write %s", path));
}

static gboolean
copy_file (VcFetcher *fetcher, const char *from, const char *to, GError **error)
{
  VC_AUTO_FD int out = -1;
  VcHttpSink sink;
  if (!vc_git_pack_sink (to, &out, &sink, error))
    return FALSE;
  if (vc_url_has_scheme (from))
    {
      g_auto (VcHttpAnswer) answer = { 0 };
      VcHttpRequest request = { .url = from, .to_mirror = TRUE, .resume = TRUE };
      gboolean came = vc_http_send (vc_fetcher_http (fetcher), &request, &sink, &answer, error);
      if (answer.absent && error != NULL)
        (*error)->code = VC_ERROR_MISMATCH;
      return came;
    }

  VC_AUTO_FD int in = open (from, O_RDONLY | O_CLOEXEC);
  char buffer[1 << 16];
  gssize got = -1;
  while (in >= 0 && (got = vc_read_some (in, buffer, sizeof buffer)) > 0)
    if (!write_to_fd (buffer, (gsize) got, &out, error))
      return FALSE;
  return got == 0 || vc_fail_errno (error, "cannot read %s", from);
}

gboolean
vc_git_pack_copy (const VcGitPack *pack, VcFetcher *fetcher, const char *from, const char *to,
                  GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    {
      g_autofree char *source = vc_git_pack_path (pack, from, endings[i]);
      g_autofree char *target = vc_git_pack_path (pack, to, endings[i]);
      if (!copy_file (fetcher, source, target, error))
        return FALSE;
    }
  return verify_as (pack, to, from, error);
}

gboolean
vc_git_pack_move (const VcGitPack *pack, const char *from, const char *to, GError **error)
{
  if (!vc_make_folders (to, error))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    {
      g_autofree char *source = vc_git_pack_path (pack, from, endings[i]);
      g_autofree char *target = vc_git_pack_path (pack, to, endings[i]);
      if (rename (source, target) != 0)
        return vc_fail_errno (error, "cannot write %s", target);
    }
  return TRUE;
}

gboolean
vc_git_pack_build (VcGitStore *store, GHashTable *ids, const char *folder, VcGitPack *pack,
                   GError **error)
{
  g_autofree char *path = g_build_filename (folder, "incoming", NULL);
  VC_AUTO_FD int fd = -1;
  VcHttpSink sink;
  return vc_git_pack_sink (path, &fd, &sink, error) && vc_git_pack_write (store, ids, &sink, error)
         && vc_git_pack_adopt (path, 0, pack, error);
}

guint64
vc_git_pack_size (const VcGitPack *pack, const char *folder)
{
  guint64 size = 0;
  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    {
      g_autofree char *path = vc_git_pack_path (pack, folder, endings[i]);
      struct stat status;
      if (stat (path, &status) == 0)
        size += (guint64) status.st_size;
    }
  return size;
}

gboolean
vc_git_pack_adopt (const char *path, guint jobs, VcGitPack *pack, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  if (file == NULL)
    return vc_fail_errno (error, "cannot read %s", path);
  g_autoptr (GBytes) data = g_mapped_file_get_bytes (file);
  git_oid checksum;
  g_autoptr (GBytes) index
      = vc_git_index (data, TRUE, jobs > 0 ? jobs : g_get_num_processors (), &checksum, error);
  if (index == NULL)
    return FALSE;
  git_oid_tostr (pack->name, sizeof pack->name, &checksum);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *data_path = vc_git_pack_path (pack, folder, VC_PACK_DATA);
  g_autofree char *index_path = vc_git_pack_path (pack, folder, VC_PACK_INDEX);
  return (rename (path, data_path) == 0 || vc_fail_errno (error, "cannot write %s", data_path))
         && vc_write_file (index_path, g_bytes_get_data (index, NULL), g_bytes_get_size (index),
                           error)
         && measure (pack, folder, &pack->digest, error);
}
