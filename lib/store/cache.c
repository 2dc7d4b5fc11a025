/* Under the cache's folder:
 *
 *   v1/AREA/KEY        an entry; its time says when it was last used
 *   runs/ID            a lock that a running job holds; ID starts with the time it began
 *   runs/ID.N          that job's scratch
 *   runs/KEY.lock      held while an entry is written
 *   runs/vendorctl-clean.lock   held during a clean-up
 *
 * The folder may hold the user's own files too, so nothing is removed unless it has the name and
 * the form of one of these.
 *
 * A clean-up spares what was used since the oldest running job began. A job marks an entry as used
 * and then looks for the clean-up's lock, so either the clean-up sees the mark or the job waits. */
#include "store/cache.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRIES "v1"
#define RUNS "runs"
#define LOCK_SUFFIX ".lock"
#define CLEAN_LOCK RUNS "/vendorctl-clean.lock"

#define RUN_PATTERN "^[0-9]{10}-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
#define ENTRY_LOCK_PATTERN "^[0-9a-f]{64}\\.lock~*$"

enum
{
  RECORD_TOUCH_SECONDS = 3600,
  LONGEST_LOCK_BYTES = 256,
};

struct VcCache
{
  char *path;
  pthread_mutex_t mutex;
  VcLock *run;
  char *run_path;
  atomic_uint scratches;
};

VcCache *
vc_cache_new (const char *path)
{
  VcCache *cache = g_new0 (VcCache, 1);
  cache->path = path != NULL ? g_canonicalize_filename (path, NULL)
                             : g_build_filename (g_get_user_cache_dir (), "vendorctl", NULL);
  pthread_mutex_init (&cache->mutex, NULL);
  return cache;
}

const char *
vc_cache_path (const VcCache *cache)
{
  return cache->path;
}

/* Gives @path the permissions that other users have in the cache's folder, if they may write there.
 * The umask would otherwise lock them out. */
static void
share (const VcCache *cache, const char *path, gboolean writable)
{
  struct stat folder, own;
  if (stat (cache->path, &folder) != 0 || (folder.st_mode & (S_IWGRP | S_IWOTH)) == 0
      || lstat (path, &own) != 0 || own.st_uid != geteuid () || S_ISLNK (own.st_mode))
    return;
  mode_t granted = S_IRGRP | S_IROTH;
  if (S_ISDIR (own.st_mode))
    granted = S_IRWXG | S_IRWXO | S_ISGID | S_ISVTX;
  else if (writable && (folder.st_mode & S_ISVTX) == 0)
    granted |= S_IWGRP | S_IWOTH;
  if (own.st_gid != folder.st_gid && chown (path, (uid_t) -1, folder.st_gid) != 0)
    granted &= ~(mode_t) S_IRWXG;
  chmod (path, (own.st_mode & 07777) | (folder.st_mode & granted));
}

void
vc_cache_share (const VcCache *cache, const char *path)
{
  share (cache, path, TRUE);
}

/* Makes the cache's folder @name, and gives its path. */
static char *
make_folder (const VcCache *cache, const char *name, GError **error)
{
  g_autofree char *path = g_build_filename (cache->path, name, NULL);
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return g_steal_pointer (&path);
  if (!vc_make_folders (path, error))
    return NULL;
  vc_cache_share (cache, path);
  return g_steal_pointer (&path);
}

static gboolean
is_lock_file (const char *path)
{
  struct stat status;
  return lstat (path, &status) == 0 && S_ISREG (status.st_mode)
         && status.st_size <= LONGEST_LOCK_BYTES;
}

static gboolean
matches (const char *pattern, const char *name)
{
  return g_regex_match_simple (pattern, name, G_REGEX_RAW, 0);
}

/* Removes what ended jobs left. Gives the time at which the oldest running one began. */
static gint64
sweep_runs (const VcCache *cache)
{
  gint64 oldest = G_MAXINT64;
  g_autofree char *runs = g_build_filename (cache->path, RUNS, NULL);
  g_autoptr (GDir) folder = g_dir_open (runs, 0, NULL);
  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      g_autofree char *run = g_strdup_printf ("%s/%.*s", runs, (int) strcspn (name, "."), name);
      g_autofree char *path = g_build_filename (runs, name, NULL);
      gboolean is_of_run = matches (RUN_PATTERN "\\.[0-9]+$", name)
                           || (matches (RUN_PATTERN "$", name) && is_lock_file (path));
      if (is_of_run && vc_lock_is_held (run))
        oldest = MIN (oldest, g_ascii_strtoll (name, NULL, 10));
      else if (is_of_run)
        vc_remove_all (path, NULL);
      else if (matches (ENTRY_LOCK_PATTERN, name) && is_lock_file (path))
        vc_lock_clear (path);
    }
  return oldest;
}

void
vc_cache_free (VcCache *cache)
{
  g_clear_pointer (&cache->run, vc_lock_release);
  if (cache->scratches > 0)
    sweep_runs (cache);
  pthread_mutex_destroy (&cache->mutex);
  g_free (cache->run_path);
  g_free (cache->path);
  g_free (cache);
}

/* A path that no other run has. File times lag behind the clock by a tick, so its time is early. */
static char *
new_run_path (const VcCache *cache)
{
  g_autofree char *id = g_uuid_string_random ();
  gint64 began = g_get_real_time () / G_USEC_PER_SEC - 1;
  return g_strdup_printf ("%s/" RUNS "/%010" G_GINT64_FORMAT "-%s", cache->path, began, id);
}

static gboolean
begin_run (VcCache *cache, GError **error)
{
  g_autofree char *path = new_run_path (cache);
  sweep_runs (cache);
  g_autofree char *runs = make_folder (cache, RUNS, error);
  if (runs == NULL || (cache->run = vc_lock_take (path, NULL, error)) == NULL)
    {
      vc_error_hint (error, "--cache DIR puts the cache in another place");
      return FALSE;
    }
  cache->run_path = g_steal_pointer (&path);
  return TRUE;
}

static gboolean
join (VcCache *cache, GError **error)
{
  pthread_mutex_lock (&cache->mutex);
  gboolean joined = cache->run != NULL || begin_run (cache, error);
  pthread_mutex_unlock (&cache->mutex);
  return joined;
}

static char *
entry_path (const VcCache *cache, const char *area, const VcDigest *key)
{
  return g_build_filename (cache->path, ENTRIES, area, vc_digest_hex (key).text, NULL);
}

static VcLock *
lock_for_cleaning (const VcCache *cache, VcProgress *progress, GError **error)
{
  g_autofree char *runs = make_folder (cache, RUNS, error);
  g_autofree char *path = g_build_filename (cache->path, CLEAN_LOCK, NULL);
  return runs != NULL ? vc_lock_take (path, progress, error) : NULL;
}

static void
wait_for_cleaning (const VcCache *cache)
{
  g_autofree char *path = g_build_filename (cache->path, CLEAN_LOCK, NULL);
  VcLock *turn = access (path, F_OK) == 0 ? lock_for_cleaning (cache, NULL, NULL) : NULL;
  g_clear_pointer (&turn, vc_lock_release);
}

static void
mark_used (VcCache *cache, const char *path)
{
  if (access (path, F_OK) != 0 || !join (cache, NULL))
    return;
  utimensat (AT_FDCWD, path, NULL, 0);
  wait_for_cleaning (cache);
}

char *
vc_cache_entry (VcCache *cache, const char *area, const VcDigest *key)
{
  char *path = entry_path (cache, area, key);
  mark_used (cache, path);
  return path;
}

static char *
make_area (VcCache *cache, const char *area, GError **error)
{
  g_autofree char *entries = join (cache, error) ? make_folder (cache, ENTRIES, error) : NULL;
  g_autofree char *name = g_build_filename (ENTRIES, area, NULL);
  char *folder = entries != NULL ? make_folder (cache, name, error) : NULL;
  if (folder != NULL)
    wait_for_cleaning (cache);
  return folder;
}

VcLock *
vc_cache_lock (VcCache *cache, const char *area, const VcDigest *key, VcProgress *progress,
               GError **error)
{
  g_autofree char *folder = make_area (cache, area, error);
  if (folder == NULL)
    return NULL;
  g_autofree char *path
      = g_strconcat (cache->path, "/" RUNS "/", vc_digest_hex (key).text, LOCK_SUFFIX, NULL);
  return vc_lock_take (path, progress, error);
}

char *
vc_cache_scratch (VcCache *cache, GError **error)
{
  if (!join (cache, error))
    return NULL;
  return g_strdup_printf ("%s.%u", cache->run_path, atomic_fetch_add (&cache->scratches, 1));
}

gboolean
vc_cache_is_scratch (VcCache *cache, const char *path)
{
  pthread_mutex_lock (&cache->mutex);
  gboolean is_scratch = cache->run_path != NULL && g_str_has_prefix (path, cache->run_path);
  pthread_mutex_unlock (&cache->mutex);
  return is_scratch;
}

static char *
move_in (VcCache *cache, const char *draft, const char *area, const VcDigest *key, GError **error)
{
  g_autofree char *path = entry_path (cache, area, key);
  if (rename (draft, path) != 0)
    {
      g_autofree char *folder = make_area (cache, area, error);
      if (folder == NULL)
        return NULL;
      if (rename (draft, path) != 0)
        return vc_fail_errno_null (error, "cannot write %s", path);
    }
  mark_used (cache, path);
  return g_steal_pointer (&path);
}

char *
vc_cache_publish (VcCache *cache, const char *draft, const char *area, const VcDigest *key,
                  GError **error)
{
  vc_cache_share (cache, draft);
  g_autofree char *path = entry_path (cache, area, key);
  struct stat there, folder;
  /* In a folder with the sticky bit, another user's entry cannot be replaced. */
  if (lstat (path, &there) == 0 && there.st_uid != geteuid () && stat (cache->path, &folder) == 0
      && (folder.st_mode & S_ISVTX) != 0)
    {
      g_autofree char *kept = vc_cache_scratch (cache, error);
      if (kept != NULL && rename (draft, kept) != 0)
        return vc_fail_errno_null (error, "cannot write %s", kept);
      return g_steal_pointer (&kept);
    }
  return move_in (cache, draft, area, key, error);
}

/* A record ends with the digest of its data. Gives the data, or NULL if the file is no record. */
static GBytes *
read_record (int fd)
{
  g_autoptr (GBytes) record = fd >= 0 ? vc_read_fd (fd, "", NULL) : NULL;
  if (record == NULL || g_bytes_get_size (record) < sizeof (VcDigest))
    return NULL;
  gsize size = g_bytes_get_size (record) - sizeof (VcDigest);
  const char *data = g_bytes_get_data (record, NULL);
  VcDigest digest = vc_digest_of (data, size);
  if (memcmp (digest.bytes, data + size, sizeof digest) != 0)
    return NULL;
  return g_bytes_new_from_bytes (record, 0, size);
}

static GBytes *
get_record (VcCache *cache, const char *area, const VcDigest *key, gboolean own_only)
{
  g_autofree char *path = entry_path (cache, area, key);
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_CLOEXEC);
  struct stat status;
  if (fd < 0 || fstat (fd, &status) != 0 || (own_only && status.st_uid != geteuid ()))
    return NULL;
  if (g_get_real_time () / G_USEC_PER_SEC - status.st_mtime > RECORD_TOUCH_SECONDS)
    futimens (fd, NULL);
  return read_record (fd);
}

GBytes *
vc_cache_get_record (VcCache *cache, const char *area, const VcDigest *key)
{
  return get_record (cache, area, key, FALSE);
}

GBytes *
vc_cache_get_own_record (VcCache *cache, const char *area, const VcDigest *key)
{
  return get_record (cache, area, key, TRUE);
}

void
vc_cache_put_record (VcCache *cache, const char *area, const VcDigest *key, GBytes *data)
{
  g_autofree char *draft = vc_cache_scratch (cache, NULL);
  int fd = draft != NULL ? open (draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
  if (fd < 0)
    return;
  VcDigest digest = vc_digest_of_bytes (data);
  gboolean written = vc_write_all (fd, g_bytes_get_data (data, NULL), g_bytes_get_size (data))
                     && vc_write_all (fd, digest.bytes, sizeof digest);
  share (cache, draft, FALSE);
  g_autofree char *path
      = close (fd) == 0 && written ? move_in (cache, draft, area, key, NULL) : NULL;
  if (path == NULL)
    unlink (draft);
}

typedef struct
{
  char *path;
  gint64 used;
  guint64 bytes;
  VcCacheSize *kind;
} Entry;

static void
clear_entry (gpointer entry)
{
  g_free (((Entry *) entry)->path);
}

static int
compare_use (gconstpointer a, gconstpointer b)
{
  gint64 left = ((const Entry *) a)->used, right = ((const Entry *) b)->used;
  return (left > right) - (left < right);
}

static void
measure (const char *path, Entry *entry)
{
  struct stat status;
  if (lstat (path, &status) != 0)
    return;
  entry->used = MAX (entry->used, status.st_mtime);
  entry->bytes += S_ISREG (status.st_mode) ? (guint64) status.st_size : 0;
  g_autoptr (GDir) folder = S_ISDIR (status.st_mode) ? g_dir_open (path, 0, NULL) : NULL;
  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      g_autofree char *child = g_build_filename (path, name, NULL);
      measure (child, entry);
    }
}

/* Is @path, in @area, something that vendorctl wrote? Only the two kinds of large entries are told
 * by their place and name alone. */
static gboolean
is_entry (const char *area, const char *path)
{
  VcDigest key;
  struct stat status;
  if (!vc_digest_parse (vc_path_name (path), &key) || lstat (path, &status) != 0)
    return FALSE;
  if (strcmp (area, VC_CACHE_GIT) == 0)
    return S_ISDIR (status.st_mode);
  if (!S_ISREG (status.st_mode) || strcmp (area, VC_CACHE_DOWNLOADS) == 0)
    return S_ISREG (status.st_mode);
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
  g_autoptr (GBytes) record = read_record (fd);
  return record != NULL;
}

static void
list_area (const char *root, const char *area, VcCacheUsage *usage, GArray *entries)
{
  g_autofree char *path = g_build_filename (root, area, NULL);
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  VcCacheSize *kind = strcmp (area, VC_CACHE_DOWNLOADS) == 0 ? &usage->downloads
                      : strcmp (area, VC_CACHE_GIT) == 0     ? &usage->repositories
                                                             : &usage->records;
  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      g_autofree char *child = g_build_filename (path, name, NULL);
      if (!is_entry (area, child))
        continue;
      Entry entry = { .path = g_steal_pointer (&child), .kind = kind };
      measure (entry.path, &entry);
      kind->entries++;
      kind->bytes += entry.bytes;
      g_array_append_val (entries, entry);
    }
}

/* A folder is renamed first, so that a kill never leaves half of it as an entry. */
static gboolean
discard (const VcCache *cache, const char *path, GError **error)
{
  g_autofree char *run = new_run_path (cache);
  g_autofree char *bin = g_strconcat (run, ".0", NULL);
  return vc_remove_all (rename (path, bin) == 0 ? bin : path, error);
}

gboolean
vc_cache_survey (VcCache *cache, const VcCacheLimits *limits, gboolean dry_run,
                 VcProgress *progress, VcCacheUsage *usage, GError **error)
{
  *usage = (VcCacheUsage){ 0 };
  g_autofree char *root = g_build_filename (cache->path, ENTRIES, NULL);
  g_autoptr (GDir) areas = g_dir_open (root, 0, NULL);
  g_autoptr (VcLock) lock = NULL;
  if (areas != NULL && limits != NULL && !dry_run
      && (lock = lock_for_cleaning (cache, progress, error)) == NULL)
    return FALSE;

  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_array_set_clear_func (entries, clear_entry);
  for (const char *area; areas != NULL && (area = g_dir_read_name (areas)) != NULL;)
    list_area (root, area, usage, entries);
  if (limits == NULL || areas == NULL)
    return TRUE;

  g_array_sort (entries, compare_use);
  gint64 spare_since = sweep_runs (cache), now = g_get_real_time () / G_USEC_PER_SEC;
  guint64 total = usage->downloads.bytes + usage->repositories.bytes + usage->records.bytes;
  for (guint i = 0; i < entries->len; i++)
    {
      const Entry *entry = &g_array_index (entries, Entry, i);
      if (total <= limits->max_bytes
          && (guint64) MAX (now - entry->used, 0) < limits->max_idle_seconds)
        break;
      VcCacheSize *fate = entry->used >= spare_since ? &usage->in_use : &usage->removed;
      fate->entries++;
      fate->bytes += entry->bytes;
      if (fate == &usage->in_use)
        continue;
      if (!dry_run && !discard (cache, entry->path, error))
        return FALSE;
      total -= entry->bytes;
      entry->kind->entries--;
      entry->kind->bytes -= entry->bytes;
    }
  return TRUE;
}
