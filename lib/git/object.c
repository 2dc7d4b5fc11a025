#include "git/object.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "git/repo.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum
{
  KEPT_FOLDER_BYTES = 32 << 20,
};

struct VcGitMemory
{
  pthread_mutex_t mutex;
  GHashTable *nodes, *folders; /* by id */
  gsize folder_bytes;
  GHashTable *results;
};

VcGitMemory *
vc_git_memory_new (void)
{
  VcGitMemory *memory = g_new0 (VcGitMemory, 1);
  pthread_mutex_init (&memory->mutex, NULL);
  memory->nodes = g_hash_table_new_full (vc_oid_hash, vc_oid_equal, NULL, g_free);
  memory->folders = g_hash_table_new_full (vc_oid_hash, vc_oid_equal, g_free,
                                           (GDestroyNotify) vc_git_folder_unref);
  memory->results
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, g_free);
  return memory;
}

void
vc_git_memory_free (VcGitMemory *memory)
{
  g_hash_table_unref (memory->nodes);
  g_hash_table_unref (memory->folders);
  g_hash_table_unref (memory->results);
  pthread_mutex_destroy (&memory->mutex);
  g_free (memory);
}

static gpointer
look_up (VcGitMemory *memory, GHashTable *table, gconstpointer key)
{
  pthread_mutex_lock (&memory->mutex);
  gpointer value = g_hash_table_lookup (table, key);
  if (value != NULL && table == memory->folders)
    g_atomic_rc_box_acquire (value);
  pthread_mutex_unlock (&memory->mutex);
  return value;
}

gconstpointer
vc_git_recall (VcGitRepo *repo, const void *key, gsize key_size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (key, key_size);
  return look_up (repo->memory, repo->memory->results, bytes);
}

gconstpointer
vc_git_remember (VcGitRepo *repo, const void *key, gsize key_size, gpointer value)
{
  g_autoptr (GBytes) bytes = g_bytes_new (key, key_size);
  pthread_mutex_lock (&repo->memory->mutex);
  gpointer kept = g_hash_table_lookup (repo->memory->results, bytes);
  if (kept == NULL)
    g_hash_table_insert (repo->memory->results, g_bytes_ref (bytes), kept = value);
  else
    g_free (value);
  pthread_mutex_unlock (&repo->memory->mutex);
  return kept;
}

static void
fail_absent (VcGitRepo *repo, const git_oid *id, git_object_t type, const char *what,
             GError **error)
{
  g_autofree char *object = g_strdup_printf (
      "%s (%s)", what != NULL ? what : git_object_type2string (type), vc_oid_text (id).text);
  if (repo->remote != NULL && repo->settings->offline)
    {
      vc_git_fail_offline (repo, object, error);
      return;
    }
  vc_error_set (error, VC_ERROR_MISSING, "%s lacks %s", repo->name, object);
  vc_error_hint (error, type == GIT_OBJECT_COMMIT
                            ? "its history is cut short; `git fetch --unshallow` completes a clone"
                            : "it may be a partial clone; use a full one, or its URL");
}

GBytes *
vc_git_read (VcGitRepo *repo, const git_oid *id, git_object_t type, const char *what,
             GError **error)
{
  git_object_t actual;
  g_autoptr (GBytes) data = NULL;
  if (!vc_git_store_read (repo->store, id, &actual, &data, error))
    vc_error_within (error, "%s", repo->name);
  else if (data == NULL)
    fail_absent (repo, id, type, what, error);
  else if (actual != type)
    vc_error_set (error, VC_ERROR_INVALID, "%s: %s is a %s, not a %s", repo->name,
                  vc_oid_text (id).text, git_object_type2string (actual),
                  git_object_type2string (type));
  else
    return g_steal_pointer (&data);
  return NULL;
}

static gpointer
fail_malformed (VcGitRepo *repo, const git_oid *id, GError **error)
{
  return vc_fail_null (error, VC_ERROR_REFUSED, "%s: object %s is malformed", repo->name,
                       vc_oid_text (id).text);
}

/* Reads a line "@key ID" at *@text, and moves past it. */
static gboolean
take_id (const char **text, const char *key, git_oid *id)
{
  if (!g_str_has_prefix (*text, key))
    return FALSE;
  const char *hex = strchr (*text, ' ') + 1;
  if (strspn (hex, "0123456789abcdef") != GIT_OID_HEXSZ || hex[GIT_OID_HEXSZ] != '\n')
    return FALSE;
  *text = hex + GIT_OID_HEXSZ + 1;
  return git_oid_fromstr (id, hex) == 0;
}

static gint64
commit_time (const char *headers, const char *end)
{
  const char *line = g_strstr_len (headers, end - headers, "\ncommitter ");
  const char *address = line ? g_strrstr_len (line, (gssize) strcspn (line + 1, "\n"), ">") : NULL;
  return address != NULL ? g_ascii_strtoll (address + 1, NULL, 10) : 0;
}

VcGitNode *
vc_git_node_parse (GBytes *data)
{
  const char *text = g_bytes_get_size (data) > 0 ? g_bytes_get_data (data, NULL) : "";
  git_oid tree, parent;
  if (!take_id (&text, "tree ", &tree))
    return NULL;
  const char *parents = text;
  guint count = 0;
  while (take_id (&text, "parent ", &parent))
    count++;
  const char *gap = strstr (text, "\n\n");
  const char *message = gap != NULL ? gap + 2 : text + strlen (text);

  gsize size = sizeof (VcGitNode) + count * sizeof (git_oid);
  VcGitNode *node = g_malloc0 (size + strlen (message) + 1);
  node->tree = tree;
  node->time = commit_time (text, message);
  node->message = memcpy ((char *) node + size, message, strlen (message) + 1);
  while (node->parent_count < count)
    take_id (&parents, "parent ", &node->parents[node->parent_count++]);
  return node;
}

gboolean
vc_git_follow_tag (VcGitRepo *repo, git_oid *id)
{
  g_autoptr (GBytes) data = vc_git_read (repo, id, GIT_OBJECT_TAG, NULL, NULL);
  if (data == NULL)
    return FALSE;
  gsize size;
  const char *text = vc_text_of (data, &size);
  return take_id (&text, "object ", id);
}

const VcGitNode *
vc_git_node (VcGitRepo *repo, const git_oid *id, GError **error)
{
  VcGitMemory *memory = repo->memory;
  VcGitNode *known = look_up (memory, memory->nodes, id);
  if (known != NULL)
    return known;
  g_autoptr (GBytes) data = vc_git_read (repo, id, GIT_OBJECT_COMMIT, NULL, error);
  if (data == NULL)
    return NULL;
  g_autofree VcGitNode *node = vc_git_node_parse (data);
  if (node == NULL)
    return fail_malformed (repo, id, error);

  pthread_mutex_lock (&memory->mutex);
  if ((known = g_hash_table_lookup (memory->nodes, id)) == NULL)
    {
      known = g_steal_pointer (&node);
      known->id = *id;
      known->number = g_hash_table_size (memory->nodes);
      g_hash_table_insert (memory->nodes, &known->id, known);
    }
  pthread_mutex_unlock (&memory->mutex);
  return known;
}

const VcGitNode *
vc_git_tagged_node (VcGitRepo *repo, const git_oid *id, GError **error)
{
  const VcGitNode *node = vc_git_node (repo, id, NULL);
  git_oid target = *id;
  while (node == NULL && vc_git_follow_tag (repo, &target))
    continue;
  return node != NULL ? node : vc_git_node (repo, &target, error);
}

const VcGitNode *
vc_git_fetch_node (VcGitRepo *repo, const VcCommitId *commit, VcGitDepth depth, GError **error)
{
  git_oid id = vc_oid_of (commit);
  return vc_git_fetch (repo, commit, depth, error) ? vc_git_tagged_node (repo, &id, error) : NULL;
}

const VcGitNode *
vc_git_base_node (VcGitRepo *repo)
{
  VcCommitId base;
  if (!vc_git_find_base (repo, &base))
    return NULL;
  git_oid id = vc_oid_of (&base);
  return vc_git_tagged_node (repo, &id, NULL);
}

/* Old versions of git stored other permissions too. */
static git_filemode_t
parse_mode (const char *digits, const char *end)
{
  guint mode = 0;
  for (; digits < end && *digits >= '0' && *digits <= '7' && mode <= S_IFMT; digits++)
    mode = mode * 8 + (guint) (*digits - '0');
  guint kind = digits == end ? mode & ~07777U : 0;
  if (kind == S_IFREG)
    return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
  return kind == GIT_FILEMODE_TREE || kind == GIT_FILEMODE_LINK || kind == GIT_FILEMODE_COMMIT
             ? kind
             : GIT_FILEMODE_UNREADABLE;
}

static int
compare_entries (const void *a, const void *b)
{
  return strcmp (((const VcGitEntry *) a)->name, ((const VcGitEntry *) b)->name);
}

/* A name that comes twice could be a symlink first and then a folder to write through it. */
static const char *
find_unsafe (const VcGitFolder *folder)
{
  for (guint i = 0; i < folder->count; i++)
    {
      const char *name = folder->entries[i].name;
      if (*name == '\0' || strchr (name, '/') != NULL
          || (*name == '.'
              && (strcmp (name, ".") == 0 || strcmp (name, "..") == 0 || vc_path_has_git (name)))
          || (i > 0 && strcmp (name, folder->entries[i - 1].name) == 0))
        return name;
    }
  return NULL;
}

/* Each entry is "MODE NAME", a NUL and a raw id. */
VcGitFolder *
vc_git_folder_parse (GBytes *data)
{
  gsize size;
  const char *text = g_bytes_get_data (data, &size);
  guint count = 0;
  gsize at = 0;
  for (; at < size; count++)
    at += strlen (text + at) + 1 + GIT_OID_RAWSZ;
  if (at != size)
    return NULL;

  g_autoptr (VcGitFolder) folder
      = g_atomic_rc_box_alloc (sizeof (VcGitFolder) + count * sizeof (VcGitEntry));
  folder->data = g_bytes_ref (data);
  folder->count = count;
  gboolean sorted = TRUE;
  for (VcGitEntry *entry = folder->entries; entry < folder->entries + count; entry++)
    {
      const char *space = strchr (text, ' ');
      if (space == NULL || (entry->mode = parse_mode (text, space)) == GIT_FILEMODE_UNREADABLE)
        return NULL;
      entry->name = space + 1;
      text = space + strlen (space) + 1 + GIT_OID_RAWSZ;
      memcpy (entry->id.id, text - GIT_OID_RAWSZ, GIT_OID_RAWSZ);
      sorted = sorted && (entry == folder->entries || compare_entries (entry - 1, entry) <= 0);
    }
  if (!sorted)
    qsort (folder->entries, count, sizeof (VcGitEntry), compare_entries);
  folder->unsafe = find_unsafe (folder);
  return g_steal_pointer (&folder);
}

static void
clear_folder (gpointer folder)
{
  g_bytes_unref (((VcGitFolder *) folder)->data);
}

void
vc_git_folder_unref (VcGitFolder *folder)
{
  g_atomic_rc_box_release_full (folder, clear_folder);
}

VcGitFolder *
vc_git_folder (VcGitRepo *repo, const git_oid *id, GError **error)
{
  VcGitMemory *memory = repo->memory;
  VcGitFolder *folder = look_up (memory, memory->folders, id);
  if (folder != NULL)
    return folder;
  g_autoptr (GBytes) data = vc_git_read (repo, id, GIT_OBJECT_TREE, NULL, error);
  if (data == NULL)
    return NULL;
  if ((folder = vc_git_folder_parse (data)) == NULL)
    return fail_malformed (repo, id, error);

  pthread_mutex_lock (&memory->mutex);
  /* A huge folder is not counted in full, or it would push out those above it at every read. */
  memory->folder_bytes += MIN (2 * g_bytes_get_size (data), KEPT_FOLDER_BYTES / 8);
  if (memory->folder_bytes > KEPT_FOLDER_BYTES)
    {
      g_hash_table_remove_all (memory->folders);
      memory->folder_bytes = 0;
    }
  g_hash_table_replace (memory->folders, g_memdup2 (id, sizeof *id),
                        g_atomic_rc_box_acquire (folder));
  pthread_mutex_unlock (&memory->mutex);
  return folder;
}

VcGitFolder *
vc_git_safe_folder (VcGitRepo *repo, const git_oid *id, const char *path, GError **error)
{
  g_autoptr (VcGitFolder) folder = vc_git_folder (repo, id, error);
  if (folder == NULL || folder->unsafe == NULL)
    return g_steal_pointer (&folder);
  g_autofree char *name = g_strescape (folder->unsafe, NULL);
  return vc_fail_null (error, VC_ERROR_REFUSED,
                       "%s: the folder \"%s\" has an entry \"%s\", which is unsafe to write",
                       repo->name, *path != '\0' ? path : ".", name);
}

const VcGitEntry *
vc_git_folder_find (const VcGitFolder *folder, const char *name)
{
  return bsearch (&(VcGitEntry){ .name = name }, folder->entries, folder->count,
                  sizeof (VcGitEntry), compare_entries);
}
