#include "net/transfer.h"

#include "base/error.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct
{
  const char *path;
  int fd;
  VcHasher *hasher;
  const VcHttpSink *onlooker; /* or NULL */
} Output;

void
vc_draft_clear (VcDraft *draft)
{
  if (draft->path != NULL)
    unlink (draft->path);
  g_clear_pointer (&draft->path, g_free);
}

static gboolean
restart (gpointer data, GError **error)
{
  Output *output = data;
  vc_hasher_finish (output->hasher);
  if (output->onlooker != NULL && !output->onlooker->restart (output->onlooker->data, error))
    return FALSE;
  return ftruncate (output->fd, 0) == 0 || vc_fail_errno (error, "cannot write %s", output->path);
}

static gboolean
append (const void *bytes, gsize size, gpointer data, GError **error)
{
  Output *output = data;
  vc_hasher_add (output->hasher, bytes, size);
  if (output->onlooker != NULL
      && !output->onlooker->write (bytes, size, output->onlooker->data, error))
    return FALSE;
  return vc_write_all (output->fd, bytes, size)
         || vc_fail_errno (error, "cannot write %s", output->path);
}

/* Hashes the rest of @fd, and with @copy writes it to @output too. */
static gboolean
pour (int fd, const char *name, Output *output, gboolean copy, GError **error)
{
  char buffer[32 * 1024];
  gssize size = -1;
  while (fd >= 0 && (size = vc_read_some (fd, buffer, sizeof buffer)) > 0)
    if (!copy)
      vc_hasher_add (output->hasher, buffer, (gsize) size);
    else if (!append (buffer, (gsize) size, output, error))
      return FALSE;
  return size == 0 || vc_fail_errno (error, "cannot read %s", name);
}

/* NFS reports a full disk only when the file is closed. */
static gboolean
finish (Output *output, gboolean fine, GError **error)
{
  return (close (output->fd) == 0 || !fine
          || vc_fail_errno (error, "cannot write %s", output->path))
         && fine;
}

gboolean
vc_copy_hashed (const char *from, const char *to, VcDigest *sha256, GError **error)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  Output output = { to, open (to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), hasher, NULL };
  if (output.fd < 0)
    return vc_fail_errno (error, "cannot write %s", to);
  VC_AUTO_FD int fd = open (from, O_RDONLY | O_CLOEXEC);
  gboolean fine = finish (&output, pour (fd, from, &output, TRUE, error), error);
  *sha256 = vc_hasher_finish (hasher);
  if (!fine)
    unlink (to);
  return fine;
}

static gboolean
is_page (const VcHttpAnswer *answer, const Output *output)
{
  char first;
  return (answer->content_type != NULL && strstr (answer->content_type, "html") != NULL)
         || (pread (output->fd, &first, 1, 0) == 1 && first == '<');
}

static gboolean
receive (VcHttp *http, VcHttpRequest request, const VcDigest *expected, Output *output,
         VcDraft *draft, VcHttpAnswer *answer, GError **error)
{
  if (!pour (output->fd, output->path, output, FALSE, error))
    return FALSE;
  request.offset = (guint64) lseek (output->fd, 0, SEEK_CUR);
  request.resume = expected != NULL;
  for (;;)
    {
      if (!vc_http_send (http, &request, &(VcHttpSink){ restart, append, output }, answer, error))
        return FALSE;
      draft->sha256 = vc_hasher_finish (output->hasher);
      if (expected == NULL || vc_digest_equal (&draft->sha256, expected))
        return TRUE;

      /* A resumed download may have begun as something else, an unframed one may have been cut, and
       * a web page may be a proxy's passing notice. A Content-Encoding is mostly a mislabelled
       * .tar.gz, but can be meant. */
      gboolean again
          = request.resume && (answer->resumed || answer->unframed || is_page (answer, output));
      if (!again && (!answer->encoded || request.decode))
        return TRUE;
      request.decode = !again;
      request.offset = 0;
      request.resume = FALSE;
      if (!restart (output, error))
        return FALSE;
    }
}

gboolean
vc_draft_download (VcFetcher *fetcher, const VcHttpRequest *request, const VcDigest *expected,
                   const VcHttpSink *onlooker, VcDraft *draft, gboolean *absent, GError **error)
{
  VcCache *cache = vc_fetcher_settings (fetcher)->cache;
  if ((draft->path = vc_cache_scratch (cache, error)) == NULL)
    return FALSE;
  /* Taking the download's lock has made its folder. */
  g_autofree char *entry
      = expected != NULL ? vc_cache_entry (cache, VC_CACHE_DOWNLOADS, expected) : NULL;
  g_autofree char *path
      = entry != NULL ? g_strconcat (entry, ".part", NULL) : g_strdup (draft->path);
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  Output output
      = { path, open (path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666), hasher, onlooker };
  if (output.fd < 0)
    return vc_fail_errno (error, "cannot write %s", path);
  futimens (output.fd, NULL);

  g_auto (VcHttpAnswer) answer = { 0 };
  g_autoptr (GError) failure = NULL;
  gboolean fine
      = receive (vc_fetcher_http (fetcher), *request, expected, &output, draft, &answer, &failure);
  gboolean worth_keeping
      = g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING) && lseek (output.fd, 0, SEEK_END) > 0;
  *absent = answer.absent;
  if (finish (&output, fine, &failure)
      && (rename (path, draft->path) == 0 || vc_fail_errno (&failure, "cannot write %s", path)))
    return TRUE;
  if (!worth_keeping)
    unlink (path);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}
