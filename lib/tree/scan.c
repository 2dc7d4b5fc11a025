#include "tree/scan.h"

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/path.h"
#include "tree/cursor.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum
{
  FOLDERS_PER_TASK = 32,
};

#define NO_FILE G_MAXUINT

/* A folder above a known path. */
typedef struct
{
  char *path;
  guint first; /* of its known files, which Scanner.next links */
  VcSeen seen;
} Folder;

typedef struct
{
  const VcScanOptions *options;
  int root;
  gint64 now;
  GPtrArray *folders;
  GHashTable *folder_at; /* path to Folder */
  guint *next;
  VcManifest *found; /* beside the known entries; a NULL path where there is nothing */
  pthread_mutex_t lock;
  VcManifest *others;
  atomic_bool learned;
} Scanner;

static void
free_folder (gpointer folder)
{
  g_free (((Folder *) folder)->path);
  g_free (folder);
}

/* The Folder that holds @path. */
static Folder *
folder_above (Scanner *scanner, const char *path)
{
  g_autofree char *parent = vc_path_parent (path);
  Folder *folder = g_hash_table_lookup (scanner->folder_at, parent);
  if (folder != NULL)
    return folder;
  if (*parent != '\0')
    folder_above (scanner, parent);
  folder = g_new (Folder, 1);
  *folder = (Folder){ g_steal_pointer (&parent), NO_FILE, { 0 } };
  g_hash_table_insert (scanner->folder_at, folder->path, folder);
  g_ptr_array_add (scanner->folders, folder);
  return folder;
}

static void
group_by_folder (Scanner *scanner)
{
  const VcManifest *known = scanner->options->known;
  Folder *folder = folder_above (scanner, "");
  for (guint i = 0; i < known->entries->len; i++)
    {
      const char *path = vc_manifest_at (known, i)->path;
      if (vc_path_below (path, folder->path) != vc_path_name (path))
        folder = folder_above (scanner, path);
      scanner->next[i] = folder->first;
      folder->first = i;
    }
}

static gboolean
same_sight (VcSeen a, VcSeen b)
{
  return a.inode == b.inode && a.ctime == b.ctime && a.ctime != 0;
}

static gboolean
hash_content (int parent, VcEntry *entry, GError **error)
{
  if (entry->mode == VC_MODE_LINK)
    {
      g_autoptr (GBytes) target = vc_read_link (parent, entry->path, error);
      if (target != NULL)
        entry->digest = vc_digest_of_bytes (target);
      return target != NULL;
    }
  VC_AUTO_FD int fd = vc_open_file (parent, entry->path, error);
  return fd >= 0 && vc_digest_of_fd (fd, entry->path, &entry->digest, error);
}

/* Describes what is at @path. @known may be NULL. */
static gboolean
look_at (Scanner *scanner, int parent, const char *path, const VcEntry *known, VcEntry *entry,
         GError **error)
{
  struct stat status;
  if (fstatat (parent, vc_path_name (path), &status, AT_SYMLINK_NOFOLLOW) != 0)
    return vc_errno_is_absent () || vc_fail_errno (error, "cannot look at %s", path);
  if (S_ISDIR (status.st_mode))
    return TRUE;

  *entry
      = (VcEntry){ .path = path, .mode = vc_mode_of (&status), .size = (guint64) status.st_size };
  if (entry->mode == VC_MODE_OTHER || (known == NULL && !scanner->options->hash_others))
    return TRUE;
  entry->seen = vc_seen_of (&status);
  if (known != NULL && same_sight (entry->seen, known->seen) && entry->size == known->size)
    {
      entry->digest = known->digest;
      return TRUE;
    }
  vc_seen_settle (&entry->seen, scanner->now);
  if (!hash_content (parent, entry, error))
    return FALSE;
  if (entry->seen.ctime != 0 && vc_entry_equal (entry, known))
    scanner->learned = TRUE;
  return TRUE;
}

gboolean
vc_entry_is_at (const VcEntry *entry, int parent, const struct stat *status)
{
  VcEntry now = { .path = entry->path, .mode = vc_mode_of (status) };
  if (now.mode != entry->mode || now.mode == VC_MODE_OTHER
      || (guint64) status->st_size != entry->size)
    return FALSE;
  return same_sight (vc_seen_of (status), entry->seen)
         || (hash_content (parent, &now, NULL) && vc_entry_equal (&now, entry));
}

static gboolean list_others (Scanner *scanner, int fd, const char *folder, gboolean *any,
                             GError **error);

static gboolean
add_other (Scanner *scanner, int parent, const char *path, gboolean is_folder, GError **error)
{
  VcEntry entry = { 0 };
  if (vc_path_has_git (path) || vc_globs_match (scanner->options->ignore, path)
      || !vc_path_is_valid (path))
    entry = (VcEntry){ .path = path, .mode = VC_MODE_OTHER };
  else if (is_folder)
    {
      gboolean any;
      VC_AUTO_FD int fd
          = openat (parent, vc_path_name (path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
      if (fd < 0 || faccessat (fd, VC_STAMP_NAME, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
        return list_others (scanner, fd, path, &any, error);
      entry = (VcEntry){ .path = path, .mode = VC_MODE_OTHER };
    }
  else if (!look_at (scanner, parent, path, NULL, &entry, error))
    return FALSE;

  pthread_mutex_lock (&scanner->lock);
  if (entry.path != NULL)
    vc_manifest_add (scanner->others, &entry);
  pthread_mutex_unlock (&scanner->lock);
  return TRUE;
}

static gboolean
list_others (Scanner *scanner, int fd, const char *folder, gboolean *any, GError **error)
{
  g_autoptr (GPtrArray) children = fd >= 0 ? vc_read_children (fd) : NULL;
  if (children == NULL)
    return vc_errno_is_absent () || vc_fail_errno (error, "cannot list %s", folder);
  for (guint i = 0; i < children->len; i++)
    {
      const VcChild *child = children->pdata[i];
      g_autofree char *path = vc_path_join (folder, child->name);
      gboolean is_folder = child->type == S_IFDIR;
      if (is_folder ? g_hash_table_contains (scanner->folder_at, path)
                    : vc_manifest_find (scanner->options->known, path) != NULL)
        continue;
      if (vc_path_is_reserved (path) && !vc_path_has_git (path))
        continue;
      *any = TRUE;
      if (!add_other (scanner, fd, path, is_folder, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
scan_folder (Scanner *scanner, VcCursor *cursor, Folder *folder, GError **error)
{
  const VcScanOptions *options = scanner->options;
  for (guint i = folder->first; i != NO_FILE; i = scanner->next[i])
    vc_manifest_at (scanner->found, i)->path = NULL;
  struct stat status;
  int fd = vc_cursor_enter (cursor, folder->path);
  if (fd < 0 || fstat (fd, &status) != 0)
    return vc_errno_is_absent () || vc_fail_errno (error, "cannot list %s", folder->path);

  /* A folder's ctime moves whenever a name is added to it. */
  const VcEntry *before
      = options->folders != NULL ? vc_manifest_find (options->folders, folder->path) : NULL;
  folder->seen = vc_seen_of (&status);
  if (before == NULL || !same_sight (before->seen, folder->seen))
    {
      gboolean has_others = *folder->path == '\0';
      if (!list_others (scanner, fd, folder->path, &has_others, error))
        return FALSE;
      vc_seen_settle (&folder->seen, has_others ? 0 : scanner->now);
      if (folder->seen.ctime != 0)
        scanner->learned = TRUE;
    }

  for (guint i = folder->first; i != NO_FILE; i = scanner->next[i])
    {
      const VcEntry *known = vc_manifest_at (options->known, i);
      if (!look_at (scanner, fd, known->path, known, vc_manifest_at (scanner->found, i), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
scan_folders (gsize task, gpointer data, GError **error)
{
  Scanner *scanner = data;
  g_auto (VcCursor) cursor = VC_CURSOR (scanner->root);
  gsize end = MIN ((task + 1) * FOLDERS_PER_TASK, scanner->folders->len);
  for (gsize i = task * FOLDERS_PER_TASK; i < end; i++)
    if (!scan_folder (scanner, &cursor, scanner->folders->pdata[i], error))
      return FALSE;
  return TRUE;
}

static void
gather (Scanner *scanner, VcScan *scan)
{
  *scan = (VcScan){ vc_manifest_ref (scanner->found), vc_manifest_new (), scanner->learned };
  guint present = 0;
  for (guint i = 0; i < scan->files->entries->len; i++)
    if (vc_manifest_at (scan->files, i)->path != NULL)
      *vc_manifest_at (scan->files, present++) = *vc_manifest_at (scan->files, i);
  g_array_set_size (scan->files->entries, present);
  for (guint i = 0; i < scanner->others->entries->len; i++)
    vc_manifest_add (scan->files, vc_manifest_at (scanner->others, i));
  if (scanner->others->entries->len > 0)
    vc_manifest_sort (scan->files);

  for (guint i = 0; i < scanner->folders->len; i++)
    {
      const Folder *folder = scanner->folders->pdata[i];
      if (folder->seen.ctime != 0)
        vc_manifest_add (scan->folders, &(VcEntry){ .path = folder->path, .seen = folder->seen });
    }
  vc_manifest_sort (scan->folders);
}

gboolean
vc_scan (const char *root, const VcScanOptions *options, VcScan *scan, GError **error)
{
  VC_AUTO_FD int fd = vc_open_root (root, error);
  if (fd < 0)
    return FALSE;
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (free_folder);
  g_autoptr (GHashTable) folder_at = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree guint *next = g_new (guint, options->known->entries->len + 1);
  g_autoptr (VcManifest) found = vc_manifest_new_like (options->known);
  g_array_set_size (found->entries, options->known->entries->len);
  g_autoptr (VcManifest) others = vc_manifest_new ();
  Scanner scanner = { options, fd,    g_get_real_time (),        folders, folder_at,
                      next,    found, PTHREAD_MUTEX_INITIALIZER, others,  FALSE };

  group_by_folder (&scanner);
  if (!vc_parallel ((folders->len + FOLDERS_PER_TASK - 1) / FOLDERS_PER_TASK, options->jobs,
                    scan_folders, &scanner, error))
    {
      vc_error_within (error, "%s", root);
      return FALSE;
    }
  gather (&scanner, scan);
  return TRUE;
}

void
vc_scan_clear (VcScan *scan)
{
  g_clear_pointer (&scan->files, vc_manifest_unref);
  g_clear_pointer (&scan->folders, vc_manifest_unref);
}
