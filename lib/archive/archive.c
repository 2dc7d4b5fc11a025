/* A compressed archive has no random access. So reading a file takes a pass, which also keeps the
 * files that were announced and, after a miss, those that are likely to be asked for next. */
#include "archive/archive.h"

#include "archive/extract.h"
#include "archive/landmarks.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/url.h"

#include <pthread.h>
#include <string.h>

/* What passes may keep beyond the files that are wanted. */
enum
{
  SMALL_ARCHIVE_BYTES = 4 * 1024 * 1024,
  SPARE_BYTES = 256 * 1024 * 1024,
  SPARE_FILE_BYTES = 1024 * 1024,
};

typedef struct
{
  VcTree tree;
  VcSink sink;
  VcArchiveFile file;
  VcCache *cache; /* for landmarks and the extract, or NULL */
  VcProgress *progress;
  char *shown;               /* what notices call it */
  pthread_mutex_t lock;      /* guards the rest, and is held through a pass */
  pthread_mutex_t kept_lock; /* within a pass */
  GHashTable *kept;          /* path to VcFile */
  GHashTable *paths;         /* wanted files and folders */
  GPtrArray *globs;
  GString *unwanted_folder; /* the last one in this pass, with its slash */
  char *spare;              /* a glob of files to keep while there is room */
  guint64 spare_bytes;
  guint misses;

  VcExtract *extract;   /* NULL if there is none, or if the archive has failed its hash */
  GHashTable *asked;    /* path to VcFile: those that were read, for the next extract */
  gboolean has_looked;  /* for the extract */
  gboolean is_hashed;   /* so the extract can speak for it */
  gboolean needed_pass; /* to read or list, and not to write it out */
} Archive;

static Archive *
archive_of (VcSink *sink)
{
  return (Archive *) (void *) ((char *) sink - offsetof (Archive, sink));
}

static gboolean
is_wanted (Archive *archive, const char *path)
{
  /* Neighbouring members share their folder, so one that is not wanted is only looked up once. */
  gsize folder = (gsize) (vc_path_name (path) - path);
  GString *last = archive->unwanted_folder;
  if (last->len != folder || memcmp (last->str, path, folder) != 0)
    {
      g_autofree char *above = g_strdup (path);
      for (char *end; (end = strrchr (above, '/')) != NULL;)
        {
          *end = '\0';
          if (g_hash_table_contains (archive->paths, above))
            return TRUE;
        }
      g_string_append_len (g_string_truncate (last, 0), path, (gssize) folder);
    }
  return g_hash_table_contains (archive->paths, path)
         || vc_globs_match ((char *const *) archive->globs->pdata, path);
}

static gboolean
keep_wants (VcSink *sink, const VcMember *member)
{
  Archive *archive = archive_of (sink);
  if (g_hash_table_contains (archive->kept, member->path) || member->size > VC_MAX_READ_BYTES)
    return FALSE;
  if (is_wanted (archive, member->path))
    return TRUE;
  if (archive->spare == NULL || member->size > SPARE_FILE_BYTES
      || archive->spare_bytes > SPARE_BYTES || !vc_glob_match (archive->spare, member->path))
    return FALSE;
  archive->spare_bytes += member->size;
  return TRUE;
}

static gboolean
keep_take (VcSink *sink, const VcIncoming *incoming, GError **error)
{
  Archive *archive = archive_of (sink);
  GBytes *data = vc_incoming_bytes (incoming, error);
  if (data == NULL)
    return FALSE;
  VcFile *file = vc_file_new (incoming->mode, data);
  pthread_mutex_lock (&archive->kept_lock);
  g_hash_table_insert (archive->kept, g_strdup (incoming->path), file);
  pthread_mutex_unlock (&archive->kept_lock);
  return TRUE;
}

static gboolean
keep_drop (VcSink *sink, const char *path, G_GNUC_UNUSED GError **error)
{
  if (path != NULL)
    g_hash_table_remove (archive_of (sink)->kept, path);
  else
    g_hash_table_remove_all (archive_of (sink)->kept);
  return TRUE;
}

static gboolean
run_pass (Archive *archive, VcSink *sink, GError **error)
{
  gboolean is_first = archive->file.members == NULL;
  if (!vc_archive_pass (&archive->file, sink, error))
    return FALSE;
  if (is_first && archive->file.doubt != NULL)
    vc_say (archive->progress, VC_SAY_NOTICE, "%s: %s", archive->shown, archive->file.doubt);
  if (is_first && archive->file.replaced != NULL)
    vc_say (archive->progress, VC_SAY_NOTICE,
            "%s: entries of one name differ (%s), and the last is taken", archive->shown,
            archive->file.replaced);
  return TRUE;
}

static gboolean
keep_pass (Archive *archive, GError **error)
{
  struct stat status;
  /* A small archive is kept whole, unless globs say what is needed. */
  if (archive->globs->len == 0 && stat (archive->file.path, &status) == 0
      && status.st_size <= SMALL_ARCHIVE_BYTES)
    {
      g_free (archive->spare);
      archive->spare = g_strdup ("**");
    }
  g_string_truncate (archive->unwanted_folder, 0);
  archive->needed_pass = TRUE;
  if (run_pass (archive, &archive->sink, error))
    return TRUE;
  g_hash_table_remove_all (archive->kept);
  return FALSE;
}

static gboolean
have_listing (Archive *archive, GError **error)
{
  return archive->file.members != NULL || keep_pass (archive, error);
}

/* The extract, if it knows the file at @path, or with NULL the listing. */
static const VcExtract *
extract_for (Archive *archive, const char *path)
{
  gboolean had_pass = archive->file.members != NULL;
  if (archive->cache != NULL && !archive->has_looked && !had_pass)
    archive->extract = vc_extract_load (archive->cache, &archive->file);
  archive->has_looked = TRUE;
  const VcExtract *extract = archive->extract;
  if (extract == NULL
      || (path != NULL && !g_hash_table_contains (extract->files, path)
          && vc_manifest_find (extract->listing, path) != NULL))
    return NULL;
  /* A damaged archive must fail here as it would in `apply`; the pass then says why. */
  if (!archive->is_hashed && !had_pass && !vc_archive_has_its_hash (&archive->file))
    g_clear_pointer (&archive->extract, vc_extract_free);
  archive->is_hashed = TRUE;
  return archive->extract;
}

static gboolean
read_locked (Archive *archive, const char *path, VcFile **file, GError **error)
{
  const VcExtract *extract = extract_for (archive, path);
  if (extract != NULL)
    {
      *file = vc_file_ref (g_hash_table_lookup (extract->files, path));
      return TRUE;
    }
  if (archive->file.members == NULL)
    g_hash_table_add (archive->paths, g_strdup (path));
  if (!have_listing (archive, error))
    return FALSE;
  const VcMember *member = vc_members_find (archive->file.members, path);
  if (member != NULL && !g_hash_table_contains (archive->kept, path))
    {
      const char *ending = strrchr (vc_path_name (path), '.');
      g_free (archive->spare);
      archive->spare
          = ++archive->misses > 2
                ? g_strdup ("**")
                : g_strconcat ("**/*", ending != NULL ? ending : vc_path_name (path), NULL);
      g_hash_table_add (archive->paths, g_strdup (path));
      if (!vc_check_read_size (path, member->size, error) || !keep_pass (archive, error))
        return FALSE;
    }
  *file = vc_file_ref (g_hash_table_lookup (archive->kept, path));
  if (*file != NULL && archive->cache != NULL)
    g_hash_table_insert (archive->asked, g_strdup (path), vc_file_ref (*file));
  return TRUE;
}

static gboolean
archive_tree_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  Archive *archive = (Archive *) tree;
  pthread_mutex_lock (&archive->lock);
  gboolean fine = read_locked (archive, path, file, error);
  pthread_mutex_unlock (&archive->lock);
  return fine;
}

static gboolean
archive_tree_list (VcTree *tree, const char *folder, GPtrArray *paths, GError **error)
{
  Archive *archive = (Archive *) tree;
  pthread_mutex_lock (&archive->lock);
  const VcExtract *extract = extract_for (archive, NULL);
  gboolean fine = extract != NULL || have_listing (archive, error);
  if (extract != NULL)
    vc_manifest_list (extract->listing, folder, paths);
  else if (fine)
    vc_members_list (archive->file.members, folder, paths);
  pthread_mutex_unlock (&archive->lock);
  return fine;
}

static gboolean
archive_tree_list_hollows (VcTree *tree, VcHollow kind, GPtrArray *paths, GError **error)
{
  Archive *archive = (Archive *) tree;
  pthread_mutex_lock (&archive->lock);
  const VcExtract *extract = extract_for (archive, NULL);
  gboolean fine = extract != NULL || have_listing (archive, error);
  if (extract != NULL)
    vc_extract_list_hollows (extract, kind, paths);
  else if (fine)
    vc_members_list_hollows (archive->file.members, kind, paths);
  pthread_mutex_unlock (&archive->lock);
  return fine;
}

static void
archive_tree_want (VcTree *tree, const char *pattern)
{
  Archive *archive = (Archive *) tree;
  pthread_mutex_lock (&archive->lock);
  if (g_hash_table_add (archive->paths, g_strdup (pattern)) && strpbrk (pattern, "*?[") != NULL)
    g_ptr_array_add (archive->globs, g_strdup (pattern));
  pthread_mutex_unlock (&archive->lock);
}

/* Every pass keeps this file, so that asking about submodules takes no pass of its own. */
#define ALWAYS_KEPT ".gitmodules"

typedef struct
{
  VcSink sink;
  VcWriter *writer;
  Archive *archive;
} WriterSink;

static gboolean
write_wants (VcSink *sink, const VcMember *member)
{
  return vc_writer_wants (((WriterSink *) sink)->writer, member->path)
         || strcmp (member->path, ALWAYS_KEPT) == 0;
}

static gboolean
write_take (VcSink *sink, const VcIncoming *incoming, GError **error)
{
  const WriterSink *self = (WriterSink *) sink;
  if (strcmp (incoming->path, ALWAYS_KEPT) != 0)
    return vc_writer_add (self->writer, incoming, error);
  return keep_take (&self->archive->sink, incoming, error);
}

static gboolean
write_drop (VcSink *sink, const char *path, GError **error)
{
  const WriterSink *self = (WriterSink *) sink;
  keep_drop (&self->archive->sink, path, error);
  if (path == NULL)
    return vc_writer_reset (self->writer, error);
  return strcmp (path, ALWAYS_KEPT) == 0 || vc_writer_drop (self->writer, path, error);
}

static gboolean
write_always_kept (VcTree *tree, VcWriter *writer, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  if (vc_members_find (((Archive *) tree)->file.members, ALWAYS_KEPT) != NULL)
    g_ptr_array_add (paths, (char *) ALWAYS_KEPT);
  return vc_writer_copy (writer, tree, paths, error);
}

static gboolean
archive_tree_write_out (VcTree *tree, VcWriter *writer, GError **error)
{
  Archive *archive = (Archive *) tree;
  WriterSink sink = { { write_wants, write_take, write_drop }, writer, archive };
  pthread_mutex_lock (&archive->lock);
  if (archive->cache != NULL)
    archive->file.marks = g_byte_array_new ();
  gboolean fine = run_pass (archive, &sink.sink, error);
  if (!fine)
    g_hash_table_remove_all (archive->kept);
  if (fine && archive->cache != NULL)
    vc_landmarks_save (archive->cache, &archive->file);
  g_clear_pointer (&archive->file.marks, g_byte_array_unref);
  pthread_mutex_unlock (&archive->lock);
  return fine && write_always_kept (tree, writer, error);
}

static void
add_asked (gpointer path, gpointer file, gpointer asked)
{
  g_hash_table_insert (asked, g_strdup (path), vc_file_ref (file));
}

/* An archive that gives notices has no extract, so that every run gives them. */
static void
save_extract (Archive *archive)
{
  const VcArchiveFile *file = &archive->file;
  if (archive->cache == NULL || !archive->needed_pass || file->members == NULL
      || file->doubt != NULL || file->replaced != NULL)
    return;
  if (archive->extract != NULL)
    g_hash_table_foreach (archive->extract->files, add_asked, archive->asked);
  vc_extract_save (archive->cache, file, archive->asked);
}

static void
archive_tree_clear (VcTree *tree)
{
  Archive *archive = (Archive *) tree;
  save_extract (archive);
  g_clear_pointer (&archive->extract, vc_extract_free);
  g_hash_table_unref (archive->asked);
  g_free (archive->shown);
  g_free (archive->file.name);
  g_free (archive->file.replaced);
  g_free (archive->file.path);
  g_free (archive->file.strip_prefix);
  g_free (archive->file.likely_top);
  g_clear_pointer (&archive->file.members, vc_members_free);
  pthread_mutex_destroy (&archive->lock);
  pthread_mutex_destroy (&archive->kept_lock);
  g_hash_table_unref (archive->kept);
  g_hash_table_unref (archive->paths);
  g_ptr_array_unref (archive->globs);
  g_string_free (archive->unwanted_folder, TRUE);
  g_free (archive->spare);
}

VcTree *
vc_archive_tree_new (const char *path, const VcDigest *sha256, const char *strip_prefix, guint jobs)
{
  static const VcTreeClass class = { archive_tree_read,  archive_tree_list,
                                     archive_tree_want,  archive_tree_write_out,
                                     archive_tree_clear, archive_tree_list_hollows };
  Archive *archive = vc_tree_alloc (&class, sizeof (Archive));
  archive->sink = (VcSink){ keep_wants, keep_take, keep_drop };
  archive->file = (VcArchiveFile){ .path = g_strdup (path),
                                   .pinned = sha256 != NULL,
                                   .strip_prefix = g_strdup (strip_prefix),
                                   .jobs = MAX (jobs, 1) };
  if (sha256 != NULL)
    archive->file.sha256 = *sha256;
  pthread_mutex_init (&archive->lock, NULL);
  pthread_mutex_init (&archive->kept_lock, NULL);
  archive->kept
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) vc_file_unref);
  archive->asked
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) vc_file_unref);
  archive->paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add (archive->paths, g_strdup (ALWAYS_KEPT));
  archive->globs = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  archive->unwanted_folder = g_string_new (NULL);
  return &archive->tree;
}

void
vc_archive_tree_set_origin (VcTree *tree, const char *location, VcProgress *progress)
{
  Archive *archive = (Archive *) tree;
  archive->file.name = vc_url_file_name (location);
  archive->shown = vc_url_redact (location);
  archive->progress = progress;
}

VcTree *
vc_archive_tree_new_like (const char *path, const char *location, const char *strip_prefix,
                          VcProgress *progress, guint jobs)
{
  gboolean has_top = strip_prefix != NULL && *strip_prefix != '\0';
  g_autoptr (VcTree) tree = vc_archive_tree_new (path, NULL, has_top ? NULL : strip_prefix, jobs);
  Archive *archive = (Archive *) tree;
  archive->file.name = vc_url_file_name (location);
  archive->shown = g_strdup (path);
  archive->progress = progress;
  if (!has_top)
    return g_steal_pointer (&tree);
  gsize length = strcspn (strip_prefix, "/");
  archive->file.likely_top = g_strndup (strip_prefix, length);
  return vc_narrow_tree_new (tree, strip_prefix + length + (strip_prefix[length] == '/'), NULL,
                             NULL);
}

char *
vc_archive_tree_kind (VcTree *tree, GError **error)
{
  if (vc_archive_tree_prefix (tree, error) == NULL)
    return NULL;
  const VcArchiveFile *file = &((Archive *) tree)->file;
  if (file->format->id == VC_FORMAT_NONE)
    return g_strdup (file->compression);
  return g_strjoin (".", file->format->name, file->compression, NULL);
}

const char *
vc_archive_tree_prefix (VcTree *tree, GError **error)
{
  Archive *archive = (Archive *) tree;
  pthread_mutex_lock (&archive->lock);
  gboolean fine = have_listing (archive, error);
  pthread_mutex_unlock (&archive->lock);
  return fine ? vc_members_prefix (archive->file.members) : NULL;
}

gboolean
vc_archive_tree_has_litter (VcTree *tree)
{
  return vc_members_have_litter (((Archive *) tree)->file.members);
}

void
vc_archive_tree_use_cache (VcTree *tree, VcCache *cache)
{
  ((Archive *) tree)->cache = cache;
}

GBytes *
vc_archive_tree_peek (VcTree *tree, const char *path, guint64 size)
{
  const Archive *archive = (Archive *) tree;
  return vc_landmarks_peek (archive->cache, &archive->file, path, size);
}
