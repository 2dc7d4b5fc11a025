#include "jobs/mirror/folder.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/url.h"
#include "net/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFTS ".drafts"

char *
vc_mirror_resolve_folder (VcFetcher *fetcher, const char *mirror, GError **error)
{
  g_autofree char *location = vc_mirror_resolve (fetcher, mirror);
  if (!vc_url_has_scheme (location))
    return g_steal_pointer (&location);
  vc_error_set (error, VC_ERROR_INVALID, "only a mirror in a folder can be changed or served");
  vc_error_hint (error, "fill a folder, then copy it or use `vendorctl mirror push`");
  return NULL;
}

GStrv
vc_mirror_put_first (const char *mirror, const VcFetchSettings *settings)
{
  g_autoptr (GStrvBuilder) mirrors = g_strv_builder_new ();
  if (mirror != NULL)
    g_strv_builder_add (mirrors, mirror);
  if (settings->mirrors != NULL)
    g_strv_builder_addv (mirrors, (const char **) settings->mirrors);
  return g_strv_builder_end (mirrors);
}

VcLock *
vc_mirror_lock (const char *path, VcProgress *progress, GError **error)
{
  g_autofree char *lock = vc_mirror_locate (path, ".lock");
  return vc_lock_take (lock, progress, error);
}

static gboolean
start_index (VcMirrorFolder *folder, VcFetcher *fetcher, GError **error)
{
  g_autoptr (GError) damage = NULL;
  if (vc_mirror_read_index (fetcher, folder->path, &folder->index, &damage))
    return TRUE;
  if (damage->code != VC_ERROR_MISMATCH)
    {
      g_propagate_error (error, g_steal_pointer (&damage));
      return FALSE;
    }
  g_autofree char *path = vc_mirror_locate (folder->path, VC_MIRROR_INDEX);
  g_autofree char *aside = g_strconcat (path, ".damaged", NULL);
  if (rename (path, aside) != 0)
    return vc_fail_errno (error, "cannot set %s aside", path);
  vc_say (vc_fetcher_settings (fetcher)->progress, VC_SAY_NOTICE,
          "%s\nIt is now %s. Add the mirror's other recipes again; their files are still there.",
          vc_error_text (damage), aside);
  return TRUE;
}

VcMirrorFolder *
vc_mirror_folder_open (VcFetcher *fetcher, const char *mirror, gboolean create, GError **error)
{
  g_autoptr (VcMirrorFolder) folder = g_new0 (VcMirrorFolder, 1);
  for (gsize i = 0; i < G_N_ELEMENTS (folder->turns); i++)
    pthread_mutex_init (&folder->turns[i], NULL);
  if ((folder->path = vc_mirror_resolve_folder (fetcher, mirror, error)) == NULL)
    return NULL;
  if (create ? !vc_make_folders (folder->path, error)
             : !g_file_test (folder->path, G_FILE_TEST_IS_DIR)
                   && !vc_fail (error, VC_ERROR_INVALID, "there is no mirror at %s", folder->path))
    return NULL;

  g_autofree char *drafts = vc_mirror_locate (folder->path, DRAFTS);
  folder->lock = vc_mirror_lock (folder->path, vc_fetcher_settings (fetcher)->progress, error);
  if (folder->lock == NULL || !vc_remove_all (drafts, error) || !vc_make_folders (drafts, error)
      || (create
              ? !start_index (folder, fetcher, error)
              : (folder->index = vc_mirror_require_index (fetcher, folder->path, error)) == NULL))
    return NULL;
  if (folder->index != NULL)
    folder->saved = vc_mirror_index_print (folder->index);
  else
    folder->index = vc_mirror_index_new ();
  return folder->saved != NULL || vc_mirror_folder_save (folder, error) ? g_steal_pointer (&folder)
                                                                        : NULL;
}

void
vc_mirror_folder_close (VcMirrorFolder *folder)
{
  g_autofree char *drafts = folder->lock != NULL ? vc_mirror_locate (folder->path, DRAFTS) : NULL;
  if (drafts != NULL)
    vc_remove_all (drafts, NULL);
  g_clear_pointer (&folder->lock, vc_lock_release);
  g_clear_pointer (&folder->index, vc_mirror_index_free);
  g_clear_pointer (&folder->saved, g_bytes_unref);
  for (gsize i = 0; i < G_N_ELEMENTS (folder->turns); i++)
    pthread_mutex_destroy (&folder->turns[i]);
  g_free (folder->path);
  g_free (folder);
}

gboolean
vc_mirror_folder_list_clonable (VcMirrorFolder *folder, GError **error)
{
  g_auto (GStrv) urls = vc_git_mirror_clonable (folder->path, error);
  if (urls == NULL)
    return FALSE;
  g_ptr_array_set_size (folder->index->clonable, 0);
  for (char **url = urls; *url != NULL; url++)
    g_ptr_array_add (folder->index->clonable, g_strdup (*url));
  return TRUE;
}

gboolean
vc_mirror_folder_save (VcMirrorFolder *folder, GError **error)
{
  g_autoptr (GBytes) text = vc_mirror_index_print (folder->index);
  if (folder->saved != NULL && g_bytes_equal (text, folder->saved))
    return TRUE;
  g_autofree char *draft = vc_mirror_locate (folder->path, DRAFTS "/" VC_MIRROR_INDEX);
  g_autofree char *path = vc_mirror_locate (folder->path, VC_MIRROR_INDEX);
  VC_AUTO_FD int fd = open (draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  /* Hashes that were first seen exist nowhere else, so they must outlast a power cut. */
  if (fd < 0 || !vc_write_all (fd, g_bytes_get_data (text, NULL), g_bytes_get_size (text))
      || (folder->saved != NULL && fsync (fd) != 0) || rename (draft, path) != 0)
    return vc_fail_errno (error, "cannot write %s", path);
  g_clear_pointer (&folder->saved, g_bytes_unref);
  folder->saved = g_steal_pointer (&text);
  return TRUE;
}

static gboolean
holds (const char *path, const char *source, const VcDigest *sha256)
{
  VcDigest found;
  return strcmp (path, source) == 0
         || (vc_digest_of_file (path, &found, NULL) && vc_digest_equal (&found, sha256));
}

/* The name of a sound regular file in @folder, or NULL. */
static char *
find_twin (const char *folder, const char *source, const VcDigest *sha256)
{
  g_autoptr (GDir) names = g_dir_open (folder, 0, NULL);
  for (const char *name; names != NULL && (name = g_dir_read_name (names)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      if (!g_file_test (path, G_FILE_TEST_IS_SYMLINK) && holds (path, source, sha256))
        return g_strdup (name);
    }
  return NULL;
}

/* A mirror that came from elsewhere may have a symlink where a folder belongs. */
static gboolean
make_parents (const VcMirrorFolder *folder, const char *path, GError **error)
{
  for (const char *slash = path; (slash = strchr (slash + 1, '/')) != NULL;)
    {
      g_autofree char *parent
          = g_strdup_printf ("%s/%.*s", folder->path, (int) (slash - path), path);
      struct stat status;
      if (lstat (parent, &status) == 0 && !S_ISDIR (status.st_mode))
        return vc_fail (error, VC_ERROR_REFUSED, "%s is in the way: it is no folder", parent);
      if (mkdir (parent, 0777) != 0 && errno != EEXIST)
        return vc_fail_errno (error, "cannot make the folder %s", parent);
    }
  return TRUE;
}

/* Makes @path a symlink to @link; or a copy, if @link is NULL or the file system has none. */
static gboolean
place (const VcMirrorFolder *folder, const char *path, const char *link, const char *source,
       const VcDigest *sha256, GError **error)
{
  g_autofree char *draft = g_strjoin ("/", folder->path, DRAFTS, vc_digest_hex (sha256).text, NULL);
  g_autofree char *target = vc_mirror_locate (folder->path, path);
  VcDigest copied = *sha256;
  if ((link == NULL || symlink (link, draft) != 0)
      && !vc_copy_hashed (source, draft, &copied, error))
    return FALSE;
  gboolean fine
      = (vc_digest_equal (&copied, sha256)
         || vc_fail (error, VC_ERROR_MISMATCH, "%s changed while it was read", source))
        && make_parents (folder, path, error)
        && (rename (draft, target) == 0 || vc_fail_errno (error, "cannot write %s", target));
  if (!fine)
    unlink (draft);
  return fine;
}

static gboolean
put (const VcMirrorFolder *folder, const VcMirrorFile *file, const char *source, gboolean *changed,
     GError **error)
{
  g_autofree char *path = vc_mirror_content_path (file);
  g_autofree char *target = vc_mirror_locate (folder->path, path);
  if (!holds (target, source, &file->sha256))
    {
      g_autofree char *parent = g_path_get_dirname (target);
      g_autofree char *twin = find_twin (parent, source, &file->sha256);
      *changed = TRUE;
      if (!place (folder, path, twin, source, &file->sha256, error))
        return FALSE;
    }

  g_autofree char *listed = vc_mirror_registry_file_path (file);
  g_autofree char *listed_target = listed != NULL ? vc_mirror_locate (folder->path, listed) : NULL;
  if (listed == NULL || holds (listed_target, source, &file->sha256))
    return TRUE;
  g_autoptr (GString) link = g_string_new (path);
  for (const char *at = listed; (at = strchr (at + 1, '/')) != NULL;)
    g_string_prepend (link, "../");
  *changed = TRUE;
  return place (folder, listed, link->str, source, &file->sha256, error);
}

gboolean
vc_mirror_folder_put (VcMirrorFolder *folder, const VcMirrorFile *file, const char *source,
                      gboolean *changed, GError **error)
{
  pthread_mutex_t *turn = &folder->turns[file->sha256.bytes[0] % G_N_ELEMENTS (folder->turns)];
  pthread_mutex_lock (turn);
  gboolean fine = put (folder, file, source, changed, error);
  pthread_mutex_unlock (turn);
  return fine;
}

void
vc_mirror_list (const char *root, const char *folder, GPtrArray *paths)
{
  g_autofree char *place = vc_mirror_locate (root, folder);
  struct stat status;
  if (lstat (place, &status) == 0 && !S_ISDIR (status.st_mode))
    {
      g_ptr_array_add (paths, g_strdup (folder));
      return;
    }
  g_autoptr (GDir) names = g_dir_open (place, 0, NULL);
  for (const char *name; names != NULL && (name = g_dir_read_name (names)) != NULL;)
    {
      g_autofree char *path = vc_path_join (folder, name);
      vc_mirror_list (root, path, paths);
    }
}
