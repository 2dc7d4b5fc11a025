/* Adders gather small files into batches. Worker threads write the batches, and an adder that finds
 * the queue full writes its own, so memory stays bounded and no core idles. */
#include "tree/writer.h"

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/path.h"
#include "tree/output.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum
{
  BATCH_BYTES = 4 * 1024 * 1024,
  BATCH_FILES = 384,
  QUEUED_PER_WORKER = 2,
  COPY_RUN = 64, /* neighbouring files that one thread copies */
};

typedef struct
{
  VcManifest *files;
  gsize used;
  char data[BATCH_BYTES];
} Batch;

struct VcWriter
{
  int folder;
  gint64 time;
  guint jobs;
  VcPathFilter filter;
  gconstpointer filter_data;
  GPtrArray *empty_folders;
  atomic_bool saw_gitattributes;

  pthread_mutex_t lock; /* guards the rest */
  pthread_cond_t changed;
  GQueue filling, full, spare; /* Batches */
  guint writing;
  GArray *workers; /* pthread_ts */
  gboolean stopping;
  VcManifest *written;
  GHashTable *dropped; /* path to how many entries there were when it was dropped */
  GError *error;
};

VcWriter *
vc_writer_new (int folder, gint64 time, guint jobs)
{
  VcWriter *writer = g_new0 (VcWriter, 1);
  writer->folder = folder;
  writer->time = time;
  writer->jobs = jobs;
  writer->empty_folders = g_ptr_array_new_with_free_func (g_free);
  pthread_mutex_init (&writer->lock, NULL);
  pthread_cond_init (&writer->changed, NULL);
  writer->workers = g_array_new (FALSE, FALSE, sizeof (pthread_t));
  writer->written = vc_manifest_new ();
  writer->dropped = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return writer;
}

static void
free_batch (gpointer batch)
{
  vc_manifest_unref (((Batch *) batch)->files);
  g_free (batch);
}

void
vc_writer_free (VcWriter *writer)
{
  pthread_mutex_lock (&writer->lock);
  writer->stopping = TRUE;
  pthread_cond_broadcast (&writer->changed);
  pthread_mutex_unlock (&writer->lock);
  for (guint i = 0; i < writer->workers->len; i++)
    pthread_join (g_array_index (writer->workers, pthread_t, i), NULL);

  g_queue_clear_full (&writer->filling, free_batch);
  g_queue_clear_full (&writer->full, free_batch);
  g_queue_clear_full (&writer->spare, free_batch);
  g_array_unref (writer->workers);
  g_ptr_array_unref (writer->empty_folders);
  vc_manifest_unref (writer->written);
  g_hash_table_unref (writer->dropped);
  g_clear_error (&writer->error);
  pthread_cond_destroy (&writer->changed);
  pthread_mutex_destroy (&writer->lock);
  g_free (writer);
}

void
vc_writer_filter (VcWriter *writer, VcPathFilter filter, gconstpointer data)
{
  writer->filter = filter;
  writer->filter_data = data;
}

gboolean
vc_writer_wants (const VcWriter *writer, const char *path)
{
  return writer->filter == NULL || writer->filter (path, writer->filter_data);
}

static void
record (VcWriter *writer, const VcEntry *entry)
{
  pthread_mutex_lock (&writer->lock);
  vc_manifest_add (writer->written, entry);
  pthread_mutex_unlock (&writer->lock);
}

/* In a tree with a .gitattributes, a look at the data now saves reading most files again to see
 * whether git would alter them. Other trees do not pay for that. */
static void
look_for_cr (VcWriter *writer, VcEntry *entry, const void *data)
{
  if (writer->saw_gitattributes)
    entry->lacks_cr = entry->size == 0 || memchr (data, '\r', entry->size) == NULL;
  else if (strcmp (entry->path, ".gitattributes") == 0)
    writer->saw_gitattributes = TRUE;
}

/* Called with the lock held, which it lets go of meanwhile. */
static void
write_batch (VcWriter *writer, Batch *batch)
{
  g_autoptr (GError) error = NULL;
  VcOutput output = { VC_CURSOR (writer->folder), writer->time };
  const char *data = batch->data;
  GArray *entries = batch->files->entries;

  writer->writing++;
  pthread_mutex_unlock (&writer->lock);
  for (guint i = 0; i < entries->len && error == NULL; i++)
    {
      vc_output_write (&output, vc_manifest_at (batch->files, i), data, &error);
      data += vc_manifest_at (batch->files, i)->size;
    }
  vc_cursor_clear (&output.cursor);
  pthread_mutex_lock (&writer->lock);
  writer->writing--;

  for (guint i = 0; i < entries->len; i++)
    vc_manifest_add (writer->written, vc_manifest_at (batch->files, i));
  if (writer->error == NULL)
    writer->error = g_steal_pointer (&error);
  g_array_set_size (entries, 0);
  g_string_chunk_clear (batch->files->paths);
  batch->used = 0;
  g_queue_push_head (&writer->spare, batch);
  pthread_cond_broadcast (&writer->changed);
}

static void *
run_worker (void *data)
{
  VcWriter *writer = data;
  pthread_mutex_lock (&writer->lock);
  while (!writer->stopping)
    if (writer->full.length > 0)
      write_batch (writer, g_queue_pop_head (&writer->full));
    else
      pthread_cond_wait (&writer->changed, &writer->lock);
  pthread_mutex_unlock (&writer->lock);
  return NULL;
}

/* Called with the lock held. */
static void
submit (VcWriter *writer, Batch *batch)
{
  pthread_t worker;
  if (writer->workers->len + 1 < writer->jobs
      && writer->workers->len <= writer->writing + writer->full.length
      && pthread_create (&worker, NULL, run_worker, writer) == 0)
    g_array_append_val (writer->workers, worker);

  if (writer->full.length >= QUEUED_PER_WORKER * MIN (writer->workers->len, 4))
    write_batch (writer, batch);
  else
    {
      g_queue_push_tail (&writer->full, batch);
      pthread_cond_broadcast (&writer->changed);
    }
}

/* Called with the lock held. */
static gboolean
check_failure (const VcWriter *writer, GError **error)
{
  if (writer->error != NULL)
    g_propagate_error (error, g_error_copy (writer->error));
  return writer->error == NULL;
}

/* A batch with room for @size bytes, for the caller alone. */
static Batch *
take_batch (VcWriter *writer, gsize size, GError **error)
{
  pthread_mutex_lock (&writer->lock);
  Batch *batch = g_queue_pop_head (&writer->filling);
  if (batch != NULL
      && (batch->used + size > BATCH_BYTES || batch->files->entries->len == BATCH_FILES))
    submit (writer, g_steal_pointer (&batch));
  if (batch == NULL && (batch = g_queue_pop_head (&writer->spare)) == NULL)
    {
      batch = g_new (Batch, 1);
      batch->files = vc_manifest_new ();
      batch->used = 0;
    }
  if (!check_failure (writer, error))
    g_clear_pointer (&batch, free_batch);
  pthread_mutex_unlock (&writer->lock);
  return batch;
}

gboolean
vc_writer_add (VcWriter *writer, const VcIncoming *incoming, GError **error)
{
  VcEntry entry = { .path = incoming->path, .mode = incoming->mode, .size = incoming->size };
  if (incoming->size > BATCH_BYTES)
    {
      VcOutput output = { VC_CURSOR (writer->folder), writer->time };
      gboolean written = vc_output_stream (&output, &entry, incoming, error);
      vc_cursor_clear (&output.cursor);
      record (writer, &entry);
      return written;
    }

  Batch *batch = take_batch (writer, incoming->size, error);
  if (batch == NULL)
    return FALSE;
  gboolean read = vc_incoming_read (incoming, batch->data + batch->used, error);
  if (read)
    {
      look_for_cr (writer, &entry, batch->data + batch->used);
      batch->used += incoming->size;
      vc_manifest_add (batch->files, &entry);
    }
  pthread_mutex_lock (&writer->lock);
  g_queue_push_head (&writer->filling, batch);
  pthread_mutex_unlock (&writer->lock);
  return read;
}

typedef struct
{
  VcWriter *writer;
  VcTree *tree;
  const GPtrArray *paths;
} Copy;

static gboolean
copy_file (const Copy *copy, VcOutput *output, const char *path, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (!vc_tree_read (copy->tree, path, &file, error))
    return FALSE;
  if (file == NULL)
    return vc_fail (error, VC_ERROR_SYSTEM, "%s went away while it was being copied", path);
  VcEntry entry = { .path = path, .mode = file->mode, .size = g_bytes_get_size (file->data) };
  if (!vc_output_write (output, &entry, g_bytes_get_data (file->data, NULL), error))
    return FALSE;
  look_for_cr (copy->writer, &entry, g_bytes_get_data (file->data, NULL));
  record (copy->writer, &entry);
  return TRUE;
}

static gboolean
copy_run (gsize run, gpointer data, GError **error)
{
  const Copy *copy = data;
  VcOutput output = { VC_CURSOR (copy->writer->folder), copy->writer->time };
  gboolean fine = TRUE;
  for (gsize i = run * COPY_RUN; fine && i < MIN ((run + 1) * COPY_RUN, copy->paths->len); i++)
    if (vc_writer_wants (copy->writer, copy->paths->pdata[i]))
      fine = copy_file (copy, &output, copy->paths->pdata[i], error);
  vc_cursor_clear (&output.cursor);
  return fine;
}

gboolean
vc_writer_copy (VcWriter *writer, VcTree *tree, const GPtrArray *paths, GError **error)
{
  g_autoptr (GPtrArray) all = NULL;
  if (paths == NULL && (paths = all = vc_tree_list (tree, "", error)) == NULL)
    return FALSE;
  Copy copy = { writer, tree, paths };
  return vc_parallel ((paths->len + COPY_RUN - 1) / COPY_RUN, writer->jobs, copy_run, &copy, error);
}

static gboolean
drain (VcWriter *writer, GError **error)
{
  pthread_mutex_lock (&writer->lock);
  while (writer->filling.length + writer->full.length + writer->writing > 0)
    if (writer->filling.length + writer->full.length > 0)
      write_batch (
          writer, g_queue_pop_head (writer->filling.length > 0 ? &writer->filling : &writer->full));
    else
      pthread_cond_wait (&writer->changed, &writer->lock);
  gboolean fine = check_failure (writer, error);
  pthread_mutex_unlock (&writer->lock);
  return fine;
}

gboolean
vc_writer_drop (VcWriter *writer, const char *path, GError **error)
{
  if (!drain (writer, error))
    return FALSE;
  g_hash_table_insert (writer->dropped, g_strdup (path),
                       GUINT_TO_POINTER (writer->written->entries->len));
  g_auto (VcCursor) cursor = VC_CURSOR (writer->folder);
  if (writer->folder >= 0
      && unlinkat (vc_cursor_parent (&cursor, path, FALSE), vc_path_name (path), 0) != 0)
    return vc_fail_errno (error, "cannot replace %s", path);
  return TRUE;
}

gboolean
vc_writer_reset (VcWriter *writer, GError **error)
{
  if (!drain (writer, error))
    return FALSE;
  g_array_set_size (writer->written->entries, 0);
  g_hash_table_remove_all (writer->dropped);
  g_ptr_array_set_size (writer->empty_folders, 0);
  return writer->folder < 0 || vc_empty_folder (writer->folder)
         || vc_fail_errno (error, "cannot empty the staging folder");
}

void
vc_writer_add_folder (VcWriter *writer, const char *path)
{
  g_ptr_array_add (writer->empty_folders, g_strdup (path));
}

const GPtrArray *
vc_writer_empty_folders (const VcWriter *writer)
{
  return writer->empty_folders;
}

/* Is one of @files in @folder, at its path, or at that of a folder above it? */
static gboolean
meets_a_file (const VcManifest *files, const char *folder)
{
  guint first;
  g_autofree char *path = g_strdup (folder);
  for (char *end = path + strlen (path); end != NULL; end = strrchr (path, '/'))
    {
      *end = '\0';
      if (vc_manifest_find (files, path) != NULL)
        return TRUE;
    }
  return vc_manifest_below (files, folder, &first) > 0;
}

static gboolean
make_empty_folders (VcWriter *writer, GError **error)
{
  g_autoptr (GPtrArray) added = writer->empty_folders;
  writer->empty_folders = g_ptr_array_new_with_free_func (g_free);
  g_auto (VcCursor) cursor = VC_CURSOR (writer->folder);
  for (guint i = 0; i < added->len; i++)
    {
      const char *folder = added->pdata[i];
      if (meets_a_file (writer->written, folder))
        continue;
      g_autofree char *inside = g_strconcat (folder, "/", NULL);
      if (writer->folder >= 0 && vc_cursor_parent (&cursor, inside, TRUE) < 0)
        return vc_fail_errno (error, "cannot make the folder %s", folder);
      g_ptr_array_add (writer->empty_folders, g_strdup (folder));
    }
  return TRUE;
}

VcManifest *
vc_writer_finish (VcWriter *writer, GError **error)
{
  if (!drain (writer, error))
    return NULL;
  VcManifest *written = writer->written;
  if (g_hash_table_size (writer->dropped) > 0)
    {
      guint kept = 0;
      for (guint i = 0; i < written->entries->len; i++)
        if (i >= GPOINTER_TO_UINT (
                g_hash_table_lookup (writer->dropped, vc_manifest_at (written, i)->path)))
          *vc_manifest_at (written, kept++) = *vc_manifest_at (written, i);
      g_array_set_size (written->entries, kept);
    }
  vc_manifest_sort (written);
  return make_empty_folders (writer, error) ? vc_manifest_ref (written) : NULL;
}
