#include "git/store.h"

#include "base/error.h"
#include "base/text.h"
#include "git/pack-file.h"
#include "git/sha1.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

gboolean
vc_commit_id_parse (const char *hex, VcCommitId *commit)
{
  if (!vc_text_is_hex (hex, GIT_OID_HEXSZ))
    return FALSE;
  for (gsize i = 0; i < sizeof commit->text; i++)
    commit->text[i] = g_ascii_tolower (hex[i]);
  return TRUE;
}

git_oid
vc_oid_of (const VcCommitId *commit)
{
  git_oid id = { 0 };
  git_oid_fromstr (&id, commit->text);
  return id;
}

VcCommitId
vc_oid_text (const git_oid *id)
{
  VcCommitId commit;
  git_oid_tostr (commit.text, sizeof commit.text, id);
  return commit;
}

guint
vc_oid_hash (gconstpointer id)
{
  guint hash;
  memcpy (&hash, ((const git_oid *) id)->id, sizeof hash);
  return hash;
}

gboolean
vc_oid_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, GIT_OID_RAWSZ) == 0;
}

/* libgit2 lets one thread at a time into a git_odb, so each reader borrows its own. */
typedef struct
{
  git_odb *odb;
  guint path_count; /* how many of the store's paths it knows */
} Handle;

struct VcGitStore
{
  pthread_mutex_t mutex;
  GPtrArray *paths;
  GArray *idle;     /* Handles */
  GPtrArray *packs; /* a VcPackFile for each .idx among the first @paths_mapped of @paths */
  guint paths_mapped;
};

VcGitStore *
vc_git_store_new (void)
{
  VcGitStore *store = g_new0 (VcGitStore, 1);
  pthread_mutex_init (&store->mutex, NULL);
  store->paths = g_ptr_array_new_with_free_func (g_free);
  store->packs = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_pack_file_free);
  store->idle = g_array_new (FALSE, FALSE, sizeof (Handle));
  return store;
}

void
vc_git_store_free (VcGitStore *store)
{
  for (guint i = 0; i < store->idle->len; i++)
    git_odb_free (g_array_index (store->idle, Handle, i).odb);
  g_array_unref (store->idle);
  g_ptr_array_unref (store->packs);
  g_ptr_array_unref (store->paths);
  pthread_mutex_destroy (&store->mutex);
  g_free (store);
}

void
vc_git_store_add (VcGitStore *store, const char *path)
{
  pthread_mutex_lock (&store->mutex);
  g_ptr_array_add (store->paths, g_strdup (path));
  pthread_mutex_unlock (&store->mutex);
}

/* What cannot be opened shows as absent objects, which every caller deals with. */
static void
attach (git_odb *odb, const char *path)
{
  git_odb_backend *pack;
  if (!g_str_has_suffix (path, ".idx"))
    git_odb_add_disk_alternate (odb, path);
  else if (git_odb_backend_one_pack (&pack, path) == 0)
    git_odb_add_backend (odb, pack, 1);
}

static Handle
borrow (VcGitStore *store)
{
  Handle handle = { 0 };
  vc_libgit2_init ();
  pthread_mutex_lock (&store->mutex);
  if (store->idle->len > 0)
    {
      handle = g_array_index (store->idle, Handle, store->idle->len - 1);
      g_array_set_size (store->idle, store->idle->len - 1);
    }
  else if (git_odb_new (&handle.odb) != 0)
    g_error ("out of memory");
  while (handle.path_count < store->paths->len)
    attach (handle.odb, store->paths->pdata[handle.path_count++]);
  pthread_mutex_unlock (&store->mutex);
  return handle;
}

static void
give_back (VcGitStore *store, Handle handle)
{
  pthread_mutex_lock (&store->mutex);
  g_array_append_val (store->idle, handle);
  pthread_mutex_unlock (&store->mutex);
}

/* The `objects` folders from which @objects borrows, as after `git clone --shared`. */
static GPtrArray *
read_alternates (const char *objects)
{
  GPtrArray *folders = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *path = g_build_filename (objects, "info", "alternates", NULL);
  g_autofree char *text = NULL;
  if (!g_file_get_contents (path, &text, NULL, NULL))
    return folders;
  g_auto (GStrv) lines = g_strsplit_set (text, "\r\n", -1);
  for (char **line = lines; *line != NULL; line++)
    if (**line != '\0' && **line != '#')
      g_ptr_array_add (folders, g_canonicalize_filename (*line, objects));
  return folders;
}

/* Alternates may have alternates, even in a circle, so the set @visited has the folders so far. */
static void
add_packs_below (GPtrArray *packs, const char *given, GHashTable *visited)
{
  g_autofree char *objects = realpath (given, NULL);
  if (objects == NULL || !g_hash_table_add (visited, g_strdup (objects)))
    return;
  g_autofree char *folder = g_build_filename (objects, "pack", NULL);
  g_autoptr (GDir) names = g_dir_open (folder, 0, NULL);
  for (const char *name; names != NULL && (name = g_dir_read_name (names)) != NULL;)
    if (g_str_has_suffix (name, ".idx"))
      g_ptr_array_add (packs, g_build_filename (folder, name, NULL));
  g_autoptr (GPtrArray) alternates = read_alternates (objects);
  for (guint i = 0; i < alternates->len; i++)
    add_packs_below (packs, alternates->pdata[i], visited);
}

GPtrArray *
vc_git_store_packs (VcGitStore *store)
{
  GPtrArray *packs = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) visited = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  pthread_mutex_lock (&store->mutex);
  for (guint i = 0; i < store->paths->len; i++)
    if (g_str_has_suffix (store->paths->pdata[i], ".idx"))
      g_ptr_array_add (packs, g_strdup (store->paths->pdata[i]));
    else
      add_packs_below (packs, store->paths->pdata[i], visited);
  pthread_mutex_unlock (&store->mutex);
  return packs;
}

gboolean
vc_git_store_has (VcGitStore *store, const git_oid *id)
{
  Handle handle = borrow (store);
  gboolean there = git_odb_exists (handle.odb, id) == 1;
  give_back (store, handle);
  return there;
}

gboolean
vc_git_store_complete (VcGitStore *store, const char *prefix, git_oid *id)
{
  Handle handle = borrow (store);
  git_oid start;
  gboolean there = git_oid_fromstrp (&start, prefix) == 0
                   && git_odb_exists_prefix (id, handle.odb, &start, strlen (prefix)) == 0;
  give_back (store, handle);
  return there;
}

static gboolean
has_id (git_object_t type, GBytes *content, const git_oid *id)
{
  gsize size;
  const void *data = g_bytes_get_data (content, &size);
  char header[64];
  int length = g_snprintf (header, sizeof header, "%s %zu", git_object_type2string (type), size);
  VcSha1 *sha1 = vc_sha1_new ();
  vc_sha1_add (sha1, header, (gsize) length + 1);
  vc_sha1_add (sha1, data, size);
  git_oid actual;
  vc_sha1_finish (sha1, actual.id);
  return vc_oid_equal (&actual, id);
}

/* NULL after the last one. */
static VcPackFile *
pack_at (VcGitStore *store, guint index)
{
  pthread_mutex_lock (&store->mutex);
  while (store->paths_mapped < store->paths->len)
    {
      const char *path = store->paths->pdata[store->paths_mapped++];
      VcPackFile *pack = g_str_has_suffix (path, ".idx") ? vc_pack_file_open (path) : NULL;
      if (pack != NULL)
        g_ptr_array_add (store->packs, pack);
    }
  VcPackFile *pack = index < store->packs->len ? store->packs->pdata[index] : NULL;
  pthread_mutex_unlock (&store->mutex);
  return pack;
}

/* Most objects of a fetched commit are no deltas, and our inflater is faster than the
 * one in libgit2. Gives NULL for any other object, and for a damaged one. */
static GBytes *
read_whole (VcGitStore *store, const git_oid *id, git_object_t *type)
{
  vc_libgit2_init ();
  VcPackFile *pack;
  for (guint i = 0; (pack = pack_at (store, i)) != NULL; i++)
    {
      g_autoptr (GBytes) data = vc_pack_file_read_whole (pack, id, type);
      if (data != NULL && has_id (*type, data, id))
        return g_steal_pointer (&data);
    }
  return NULL;
}

gboolean
vc_git_store_read (VcGitStore *store, const git_oid *id, git_object_t *type, GBytes **data,
                   GError **error)
{
  if ((*data = read_whole (store, id, type)) != NULL)
    return TRUE;
  Handle handle = borrow (store);
  git_odb_object *object;
  int status = git_odb_read (&object, handle.odb, id);
  give_back (store, handle);
  if (status == GIT_ENOTFOUND)
    return TRUE;
  if (status != 0)
    {
      const git_error *cause = git_error_last ();
      return vc_fail (error, VC_ERROR_MISMATCH, "object %s is damaged: %s", vc_oid_text (id).text,
                      cause != NULL ? cause->message : "it cannot be read");
    }
  *type = git_odb_object_type (object);
  *data = g_bytes_new_with_free_func (git_odb_object_data (object), git_odb_object_size (object),
                                      (GDestroyNotify) git_odb_object_free, object);
  if (has_id (*type, *data, id))
    return TRUE;
  g_clear_pointer (data, g_bytes_unref);
  return vc_fail (error, VC_ERROR_MISMATCH, "object %s is damaged: its content has another id",
                  vc_oid_text (id).text);
}
