/* A journal beside the anchor lists the files. Each gets a draft beside it, or a mark that it is to
 * go. Changing the journal's first byte is the moment at which the batch takes effect. A journal
 * can touch only a file that has such a neighbour, so one that a stranger committed is harmless.
 *
 * A power cut may keep any writes and lose the others. So each of these is on disk before the next
 * begins: the drafts, the journal's first byte, the renames, and the journal's removal. */
#include "store/batch.h"

#include "base/between.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOURNAL ".vendorctl-batch"
#define LOCK ".vendorctl-lock"
#define DRAFT ".vendorctl-new"
#define MARK ".vendorctl-gone"
#define UNUSED ".vendorctl-unused"

/* The journal is this, then paths relative to it; each ends with a NUL. Before a path may come a
 * slash and the digest that its file had, if there was one. */
#define OPEN_HEADER "- batch 1"
#define DONE_HEADER "+ batch 1"

struct VcBatch
{
  char *folder;
  char *journal;
  VcLock *lock;
  GHashTable *files; /* path to GBytes, or to NULL */
  GHashTable *found; /* path to what vc_batch_put found there, as `describe` gives it */
  VcBatchGuard guard;
  gpointer guard_data;
};

static gboolean
exists (const char *path)
{
  struct stat status;
  return lstat (path, &status) == 0;
}

static gboolean
remove_file (const char *path)
{
  return unlink (path) == 0 || errno == ENOENT || errno == ENOTDIR;
}

/* Has the names in the @folders (a set of paths) written to disk. */
static gboolean
sync_folders (GHashTable *folders, GError **error)
{
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, folders);
  for (gpointer folder; g_hash_table_iter_next (&iter, &folder, NULL);)
    {
      VC_AUTO_FD int fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
      /* Some file systems cannot sync a folder. */
      if (fd >= 0 && fsync (fd) != 0 && errno != EINVAL)
        return vc_fail_errno (error, "cannot write %s", (const char *) folder);
    }
  return TRUE;
}

/* A set for sync_folders that holds the journal's folder. */
static GHashTable *
new_folder_set (const VcBatch *batch)
{
  GHashTable *folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add (folders, g_strdup (batch->folder));
  return folders;
}

/* Adds the folder of @path and, as long as they are not there yet, those above it. */
static void
add_folders (GHashTable *folders, const char *path)
{
  char *folder = g_path_get_dirname (path);
  if (!exists (folder))
    add_folders (folders, folder);
  g_hash_table_add (folders, folder);
}

static char *
describe (const char *path)
{
  VcDigest digest;
  return g_strconcat (
      "/", vc_digest_of_file (path, &digest, NULL) ? vc_digest_hex (&digest).text : "", NULL);
}

/* Has the file at @path changed since it was as @found says? @found may be NULL. */
static gboolean
was_edited (const char *path, const char *found)
{
  g_autofree char *now = found != NULL && exists (path) ? describe (path) : NULL;
  return now != NULL && strcmp (now, found) != 0;
}

/* A file that was edited too late to stop the batch stays, and its draft is kept beside it. That is
 * collected in @edited. */
static gboolean
settle_file (const char *path, const char *found, gboolean done, GError **edited, GError **error)
{
  g_autofree char *draft = g_strconcat (path, DRAFT, NULL);
  g_autofree char *mark = g_strconcat (path, MARK, NULL);
  gboolean moved = TRUE;
  if (done && exists (draft) && was_edited (path, found))
    {
      g_autofree char *kept = g_strconcat (path, UNUSED, NULL);
      moved = rename (draft, kept) == 0;
      GError *failure = NULL;
      vc_error_set (&failure, VC_ERROR_REFUSED,
                    "%s was edited before vendorctl had finished changing it, so it was left alone",
                    path);
      vc_error_hint (&failure, "its other files have changed; %s is what this one was to become",
                     kept);
      vc_error_collect (edited, failure);
    }
  else if (done && exists (mark))
    moved = remove_file (path);
  else if (done)
    moved = rename (draft, path) == 0 || errno == ENOENT;
  return (moved && remove_file (draft) && remove_file (mark))
         || vc_fail_errno (error, "cannot finish changing %s", path);
}

/* Carries out the journal if it took effect, and else clears its drafts away. */
static gboolean
settle (const VcBatch *batch, GError **error)
{
  if (!exists (batch->journal))
    return TRUE;
  g_autoptr (GBytes) journal = vc_read_file (batch->journal, error);
  if (journal == NULL)
    return FALSE;
  gsize size;
  const char *text = vc_text_of (journal, &size);
  gboolean done = strcmp (text, DONE_HEADER) == 0;
  g_autoptr (GHashTable) folders = new_folder_set (batch);
  g_autoptr (GError) edited = NULL;
  const char *found = NULL;
  for (gsize at = strlen (text) + 1; at < size; at += strlen (text + at) + 1)
    {
      if (text[at] == '/')
        {
          found = text + at;
          continue;
        }
      g_autofree char *path = g_build_filename (batch->folder, text + at, NULL);
      if (!settle_file (path, g_steal_pointer (&found), done, &edited, error))
        return FALSE;
      g_hash_table_add (folders, g_path_get_dirname (path));
    }
  if (!sync_folders (folders, error))
    return FALSE;
  g_autoptr (GHashTable) own = new_folder_set (batch);
  if (!remove_file (batch->journal))
    return vc_fail_errno (error, "cannot remove %s", batch->journal);
  if (!sync_folders (own, error))
    return FALSE;
  gboolean is_whole = edited == NULL;
  vc_error_collect (error, g_steal_pointer (&edited));
  return is_whole;
}

static void
unref_bytes (gpointer bytes)
{
  g_clear_pointer (&bytes, g_bytes_unref);
}

VcBatch *
vc_batch_begin (const char *anchor, VcProgress *progress, GError **error)
{
  g_autoptr (VcBatch) batch = g_new0 (VcBatch, 1);
  g_autofree char *folder = g_path_get_dirname (anchor);
  g_autofree char *lock = g_strconcat (anchor, LOCK, NULL);
  batch->journal = g_strconcat (anchor, JOURNAL, NULL);
  batch->files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, unref_bytes);
  batch->found = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (!vc_make_folders (folder, error)
      || (batch->lock = vc_lock_take (lock, progress, error)) == NULL)
    return NULL;
  batch->folder = vc_real_path (folder);
  return settle (batch, error) ? g_steal_pointer (&batch) : NULL;
}

void
vc_batch_free (VcBatch *batch)
{
  g_clear_pointer (&batch->lock, vc_lock_release);
  g_hash_table_unref (batch->files);
  g_hash_table_unref (batch->found);
  g_free (batch->journal);
  g_free (batch->folder);
  g_free (batch);
}

void
vc_batch_put (VcBatch *batch, const char *path, GBytes *data)
{
  /* Deleting a symlink must leave what it points to. */
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *real_folder = vc_real_path (folder);
  char *real = data != NULL ? vc_real_path (path) : g_build_filename (real_folder, name, NULL);
  g_hash_table_insert (batch->found, g_strdup (real), describe (real));
  g_hash_table_insert (batch->files, real, data != NULL ? g_bytes_ref (data) : NULL);
}

/* Gives the open file, or -1. Some file systems report a full disk only when asked to flush. */
static int
create (const char *path, const void *data, gsize size)
{
  int fd = remove_file (path) ? open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
  if (fd >= 0 && (!vc_write_all (fd, data, size) || fsync (fd) != 0))
    vc_close (&fd);
  return fd;
}

static gboolean
write_draft (const char *path, GBytes *data, GError **error)
{
  struct stat old;
  gboolean there = lstat (path, &old) == 0;
  if (there && S_ISDIR (old.st_mode))
    return vc_fail (error, VC_ERROR_INVALID, "cannot write %s: it is a folder", path);
  g_autofree char *folder = g_path_get_dirname (path);
  if (data == NULL ? !there : !vc_make_folders (folder, error))
    return data == NULL;

  gsize size = 0;
  const char *text = data != NULL ? vc_text_of (data, &size) : "";
  g_autofree char *draft = g_strconcat (path, data != NULL ? DRAFT : MARK, NULL);
  VC_AUTO_FD int fd = create (draft, text, size);
  return (fd >= 0 && (!there || !S_ISREG (old.st_mode) || fchmod (fd, old.st_mode & 0777) == 0))
         || vc_fail_errno (error, "cannot write %s", path);
}

gboolean
vc_batch_refuse_edited (const char *path, GError **error)
{
  vc_error_set (error, VC_ERROR_REFUSED, "%s has changed since it was read", path);
  vc_error_hint (error, "run the command again");
  return FALSE;
}

static gboolean
prepare (const VcBatch *batch, GError **error)
{
  g_autoptr (GString) journal = g_string_new_len (OPEN_HEADER, sizeof OPEN_HEADER);
  g_autofree gpointer *paths = g_hash_table_get_keys_as_array (batch->files, NULL);
  for (gpointer *path = paths; *path != NULL; path++)
    {
      g_autofree char *relative = vc_path_between (batch->folder, *path);
      const char *found = g_hash_table_lookup (batch->found, *path);
      g_string_append_len (journal, found, (gssize) strlen (found) + 1);
      g_string_append_len (journal, relative, (gssize) strlen (relative) + 1);
    }
  VC_AUTO_FD int fd = create (batch->journal, journal->str, journal->len);
  if (fd < 0)
    return vc_fail_errno (error, "cannot write %s", batch->journal);
  g_autoptr (GHashTable) folders = new_folder_set (batch);
  for (gpointer *path = paths; *path != NULL; path++)
    {
      add_folders (folders, *path);
      if (!write_draft (*path, g_hash_table_lookup (batch->files, *path), error))
        return FALSE;
    }
  if (!sync_folders (folders, error))
    return FALSE;
  for (gpointer *path = paths; *path != NULL; path++)
    if (was_edited (*path, g_hash_table_lookup (batch->found, *path)))
      return vc_batch_refuse_edited (*path, error);
  if (pwrite (fd, DONE_HEADER, 1, 0) == 1 && fsync (fd) == 0)
    return TRUE;
  vc_error_set_errno (error, "cannot write %s", batch->journal);
  /* The failure is reported, so the batch must not take effect. */
  G_GNUC_UNUSED gssize reopened = pwrite (fd, OPEN_HEADER, 1, 0);
  return FALSE;
}

void
vc_batch_set_guard (VcBatch *batch, VcBatchGuard guard, gpointer data)
{
  batch->guard = guard;
  batch->guard_data = data;
}

static gboolean
ask_guard (const VcBatch *batch, GError **error)
{
  if (batch->guard == NULL)
    return TRUE;
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  GHashTableIter files;
  g_hash_table_iter_init (&files, batch->files);
  for (gpointer path; g_hash_table_iter_next (&files, &path, NULL);)
    g_ptr_array_add (paths, path);
  g_ptr_array_sort (paths, vc_path_compare);
  return batch->guard (paths, batch->guard_data, error);
}

gboolean
vc_batch_commit (VcBatch *batch, GError **error)
{
  gboolean prepared = ask_guard (batch, error) && prepare (batch, error);
  g_hash_table_remove_all (batch->files);
  return settle (batch, prepared ? error : NULL) && prepared;
}

gboolean
vc_batch_recover (const char *anchor, GError **error)
{
  g_autofree char *journal = g_strconcat (anchor, JOURNAL, NULL);
  g_autofree char *lock = g_strconcat (anchor, LOCK, NULL);
  gboolean needed = exists (journal);
  if (!needed && (!exists (lock) || vc_lock_is_held (lock)))
    return TRUE;
  g_autoptr (VcBatch) batch = vc_batch_begin (anchor, NULL, needed ? error : NULL);
  return batch != NULL || !needed;
}
