#include "tree/rename.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>

enum
{
  LEAST_SCORE = 5000,
  FULL_SCORE = 10000,
  LONGEST_CHUNK = 64,
};

/* Files are compared as bags of chunks: lines, with long ones cut up. */
typedef struct
{
  guint32 hash, size;
} Chunk;

typedef struct
{
  const VcChange *change;
  const VcFile *file;
  GArray *chunks; /* sorted; NULL until they are needed */
  gboolean paired;
} Side;

typedef struct
{
  Side *from, *to;
  guint score;
  guint same_parts; /* at the end of the two paths; 1 if only the file's name is the same */
} Match;

static int
compare_chunks (gconstpointer a, gconstpointer b)
{
  return (((const Chunk *) a)->hash > ((const Chunk *) b)->hash)
         - (((const Chunk *) a)->hash < ((const Chunk *) b)->hash);
}

static const GArray *
chunks_of (Side *side)
{
  if (side->chunks != NULL)
    return side->chunks;
  side->chunks = g_array_new (FALSE, FALSE, sizeof (Chunk));
  gsize size;
  const char *text = vc_text_of (side->file->data, &size);
  Chunk chunk = { 0 };
  for (gsize i = 0; i < size; i++)
    {
      if (text[i] == '\r' && i + 1 < size && text[i + 1] == '\n')
        continue;
      chunk.hash = (chunk.hash ^ (guchar) text[i]) * 16777619U;
      if (++chunk.size == LONGEST_CHUNK || text[i] == '\n' || i + 1 == size)
        {
          g_array_append_val (side->chunks, chunk);
          chunk = (Chunk){ 0 };
        }
    }
  g_array_sort (side->chunks, compare_chunks);
  return side->chunks;
}

static guint
score (Side *from, Side *to)
{
  gsize sizes[] = { g_bytes_get_size (from->file->data), g_bytes_get_size (to->file->data) };
  gsize larger = MAX (sizes[0], sizes[1]);
  if ((from->file->mode == VC_MODE_LINK) != (to->file->mode == VC_MODE_LINK)
      || 2 * MIN (sizes[0], sizes[1]) < larger)
    return 0;
  if (g_bytes_equal (from->file->data, to->file->data))
    return FULL_SCORE;
  if (from->file->mode == VC_MODE_LINK)
    return 0;

  const GArray *old = chunks_of (from);
  const GArray *new = chunks_of (to);
  guint64 shared = 0;
  for (guint i = 0, k = 0; i < old->len && k < new->len;)
    {
      int order = compare_chunks (&g_array_index (old, Chunk, i), &g_array_index (new, Chunk, k));
      shared += order == 0 ? g_array_index (old, Chunk, i).size : 0;
      i += order <= 0;
      k += order >= 0;
    }
  return (guint) MIN (shared * FULL_SCORE / larger, FULL_SCORE - 1);
}

static guint
count_same_parts (const char *a, const char *b)
{
  const char *left = a + strlen (a), *right = b + strlen (b);
  guint count = 0;
  while (left > a && right > b && *--left == *--right)
    count += (left == a || left[-1] == '/') && (right == b || right[-1] == '/');
  return count;
}

static void
consider (GArray *matches, Side *from, Side *to)
{
  Match match
      = { from, to, score (from, to), count_same_parts (from->change->path, to->change->path) };
  if (match.score >= LEAST_SCORE)
    g_array_append_val (matches, match);
}

static int
best_first (gconstpointer a, gconstpointer b)
{
  const Match *left = a;
  const Match *right = b;
  return left->score != right->score ? (int) right->score - (int) left->score
                                     : (int) right->same_parts - (int) left->same_parts;
}

/* Where two places are equally good for a file, taking either would be a guess. */
static void
take_best (GArray *matches, GHashTable *renames)
{
  g_array_sort (matches, best_first);
  const Match *end = &g_array_index (matches, Match, matches->len);
  for (const Match *match = (Match *) matches->data; match < end; match++)
    {
      if (match->from->paired || match->to->paired)
        continue;
      match->from->paired = TRUE;
      const Match *rival = match + 1;
      while (rival < end && rival->from == match->from && rival->to->paired)
        rival++;
      if (rival < end && rival->from == match->from && best_first (match, rival) == 0)
        continue;
      match->to->paired = TRUE;
      g_hash_table_insert (renames, match->from->change->path, (gpointer) match->to->change);
    }
  g_array_set_size (matches, 0);
}

static gconstpointer
content_of (const Side *side)
{
  return side->file->data;
}

static gconstpointer
name_of (const Side *side)
{
  return vc_path_name (side->change->path);
}

/* Compares the open sides that have the same @key, or with no @key all of them. */
static void
pair_up (GArray *gone, GArray *come, gconstpointer (*key) (const Side *side), GHashTable *renames)
{
  gboolean by_content = key == content_of;
  g_autoptr (GHashTable) groups = g_hash_table_new_full (by_content ? g_bytes_hash : g_str_hash,
                                                         by_content ? g_bytes_equal : g_str_equal,
                                                         NULL, (GDestroyNotify) g_ptr_array_unref);
  for (Side *to = (Side *) come->data; to < (Side *) come->data + come->len; to++)
    {
      gconstpointer name = key != NULL ? key (to) : "";
      if (!g_hash_table_contains (groups, name))
        g_hash_table_insert (groups, (gpointer) name, g_ptr_array_new ());
      if (!to->paired)
        g_ptr_array_add (g_hash_table_lookup (groups, name), to);
    }
  g_autoptr (GArray) matches = g_array_new (FALSE, FALSE, sizeof (Match));
  for (Side *from = (Side *) gone->data; from < (Side *) gone->data + gone->len; from++)
    {
      const GPtrArray *group = g_hash_table_lookup (groups, key != NULL ? key (from) : "");
      if (from->paired || group == NULL || (guint64) group->len * gone->len > VC_MAX_RENAME_PAIRS)
        continue;
      for (guint i = 0; i < group->len; i++)
        consider (matches, from, group->pdata[i]);
    }
  if (matches->len > 0)
    take_best (matches, renames);
}

static void
clear_side (gpointer side)
{
  g_clear_pointer (&((Side *) side)->chunks, g_array_unref);
}

static GArray *
sides_of (const GPtrArray *changes, gboolean added)
{
  GArray *sides = g_array_new (FALSE, FALSE, sizeof (Side));
  g_array_set_clear_func (sides, clear_side);
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      Side side = { .change = change, .file = added ? change->after : change->before };
      /* Empty files are all alike, which says nothing about where one went. */
      if ((added ? change->before : change->after) == NULL && side.file != NULL
          && g_bytes_get_size (side.file->data) > 0)
        g_array_append_val (sides, side);
    }
  return sides;
}

GHashTable *
vc_renames_among (const GPtrArray *changes)
{
  GHashTable *renames = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GArray) gone = sides_of (changes, FALSE);
  g_autoptr (GArray) come = sides_of (changes, TRUE);
  if (gone->len > 0 && come->len > 0)
    {
      pair_up (gone, come, content_of, renames);
      pair_up (gone, come, (guint64) gone->len * come->len > VC_MAX_RENAME_PAIRS ? name_of : NULL,
               renames);
    }
  return renames;
}

/* The paths that only one of two trees has. */
typedef struct
{
  GPtrArray *before, *after; /* all paths */
  GPtrArray *gone, *come;    /* borrowed from those */
} Names;

static void
names_clear (Names *names)
{
  g_clear_pointer (&names->before, g_ptr_array_unref);
  g_clear_pointer (&names->after, g_ptr_array_unref);
  g_clear_pointer (&names->gone, g_ptr_array_unref);
  g_clear_pointer (&names->come, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Names, names_clear)

static gboolean
names_compare (Names *names, VcTree *before, VcTree *after, GError **error)
{
  if ((names->before = vc_tree_list (before, "", error)) == NULL
      || (names->after = vc_tree_list (after, "", error)) == NULL)
    return FALSE;
  names->gone = g_ptr_array_new ();
  names->come = g_ptr_array_new ();
  for (guint i = 0, k = 0; i < names->before->len || k < names->after->len;)
    {
      int order = i == names->before->len ? 1
                  : k == names->after->len
                      ? -1
                      : strcmp (names->before->pdata[i], names->after->pdata[k]);
      if (order < 0)
        g_ptr_array_add (names->gone, names->before->pdata[i]);
      if (order > 0)
        g_ptr_array_add (names->come, names->after->pdata[k]);
      i += order <= 0;
      k += order >= 0;
    }
  return TRUE;
}

/* Files that are gone but not asked about are not read, because they may not be at hand. So one of
 * them claims a new file by having its name. */
static void
drop_claimed (Names *names, const GPtrArray *paths)
{
  g_autoptr (GHashTable) claimed = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < names->gone->len; i++)
    g_hash_table_add (claimed, (gpointer) vc_path_name (names->gone->pdata[i]));
  for (guint i = 0; i < paths->len; i++)
    g_hash_table_remove (claimed, vc_path_name (paths->pdata[i]));
  for (guint i = names->come->len; i-- > 0;)
    if (g_hash_table_contains (claimed, vc_path_name (names->come->pdata[i])))
      g_ptr_array_remove_index_fast (names->come, i);
}

/* Adds a VcChange for each of @paths that @tree has. A file that cannot be given out, such as an
 * LFS pointer, is no candidate. */
static gboolean
read_all (VcTree *tree, const GPtrArray *paths, gboolean added, GPtrArray *changes, GError **error)
{
  for (guint i = 0; i < paths->len; i++)
    vc_tree_want (tree, paths->pdata[i]);
  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      g_autoptr (GError) fault = NULL;
      if (!vc_tree_read (tree, paths->pdata[i], &file, &fault) && fault->code != VC_ERROR_REFUSED)
        {
          g_propagate_error (error, g_steal_pointer (&fault));
          return FALSE;
        }
      if (file != NULL)
        g_ptr_array_add (changes,
                         vc_change_new (paths->pdata[i], added ? NULL : file, added ? file : NULL));
    }
  return TRUE;
}

GHashTable *
vc_renames_between (VcTree *before, VcTree *after, const GPtrArray *paths, GError **error)
{
  g_auto (Names) names = { 0 };
  g_autoptr (GPtrArray) changes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  if (!read_all (before, paths, FALSE, changes, error))
    return NULL;
  if (changes->len > 0)
    {
      if (!names_compare (&names, before, after, error))
        return NULL;
      drop_claimed (&names, paths);
      if (!read_all (after, names.come, TRUE, changes, error))
        return NULL;
    }
  g_autoptr (GHashTable) pairs = vc_renames_among (changes);
  GHashTable *renames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  GHashTableIter each;
  g_hash_table_iter_init (&each, pairs);
  for (gpointer old, addition; g_hash_table_iter_next (&each, &old, &addition);)
    g_hash_table_insert (renames, g_strdup (old), g_strdup (((VcChange *) addition)->path));
  return renames;
}

/* The files by which @folder is known again, as paths below it: those that lay right in it, or
 * with none, those in its folders. */
static GHashTable *
files_held (const Names *names, const char *folder)
{
  g_autoptr (GHashTable) own = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) deeper = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < names->gone->len; i++)
    {
      const char *below = vc_path_below (names->gone->pdata[i], folder);
      if (below != NULL)
        g_hash_table_add (strchr (below, '/') == NULL ? own : deeper, (gpointer) below);
    }
  return g_hash_table_ref (g_hash_table_size (own) > 0 ? own : deeper);
}

/* The folder below which @path is one of @held, or NULL. */
static char *
holder_of (const char *path, GHashTable *held)
{
  const char *rest = path;
  while (!g_hash_table_contains (held, rest))
    {
      const char *slash = strchr (rest, '/');
      if (slash == NULL)
        return NULL;
      rest = slash + 1;
    }
  return g_strndup (path, rest > path ? (gsize) (rest - path) - 1 : 0);
}

static char *
find_folder (const Names *names, const char *folder)
{
  g_autoptr (GHashTable) held = files_held (names, folder);
  g_autoptr (GHashTable) votes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < names->come->len; i++)
    {
      char *place = holder_of (names->come->pdata[i], held);
      if (place == NULL)
        continue;
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (votes, place)) + 1;
      if (2 * count > g_hash_table_size (held))
        return place;
      g_hash_table_insert (votes, place, GUINT_TO_POINTER (count));
    }
  return NULL;
}

GHashTable *
vc_folder_renames_between (VcTree *before, VcTree *after, const GPtrArray *folders, GError **error)
{
  g_auto (Names) names = { 0 };
  if (!names_compare (&names, before, after, error))
    return NULL;
  GHashTable *renames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < folders->len; i++)
    {
      char *place = find_folder (&names, folders->pdata[i]);
      if (place != NULL)
        g_hash_table_insert (renames, g_strdup (folders->pdata[i]), place);
    }
  return renames;
}

static const char *
type_of (const char *path)
{
  const char *name = vc_path_name (path), *dot = strrchr (name, '.');
  return dot != NULL ? dot : "";
}

GPtrArray *
vc_files_related (VcTree *before, VcTree *after, const char *path, gboolean same_type,
                  GError **error)
{
  g_auto (Names) names = { 0 };
  if (!names_compare (&names, before, after, error))
    return NULL;
  g_autofree char *folder = vc_path_parent (path);
  GPtrArray *related = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0, next_new = 0; i < names.after->len; i++)
    {
      const char *other = names.after->pdata[i], *below = vc_path_below (other, folder);
      gboolean is_new = next_new < names.come->len && names.come->pdata[next_new] == other;
      gboolean is_beside = below != NULL && strchr (below, '/') == NULL;
      next_new += is_new;
      if (strcmp (other, path) == 0 || !(is_new || is_beside)
          || (same_type && strcmp (type_of (other), type_of (path)) != 0))
        continue;
      vc_tree_want (before, other);
      vc_tree_want (after, other);
      g_ptr_array_add (related, g_strdup (other));
    }
  return related;
}
