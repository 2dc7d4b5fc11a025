/* The earlier commits that a backport needs.
 *
 * A set of commits is tried by merging them in order, and then the backport. If one of them
 * conflicts, the set needs an earlier commit that changed the same lines; such a commit is a
 * "suspect". So the search adds one suspect at a time. It goes breadth first, and so finds the
 * smallest set first. */
#include "package/steps/backport.h"

#include "tree/rename.h"

#include <string.h>

enum
{
  WEIGHED_CONFLICTS = 8,
};

/* A commit of the range, or the backport, which comes last. */
typedef struct
{
  const VcCommit *commit;
  VcTree *base;         /* these two are NULL until they are needed */
  GPtrArray *changes;   /* VcChanges */
  GHashTable *suspects; /* maps a path to the earlier Links that it may need for that file */
} Link;

typedef struct
{
  const VcBackport *backport;
  const VcCommitId *pin;
  VcTree *tree;
  Link *links; /* parents first */
  guint count;
  GHashTable *places; /* commit to its Link */
  guint work;
} Search;

/* A set is a GPtrArray of Links, in order. */
static int
compare_links (gconstpointer a, gconstpointer b)
{
  return (*(Link *const *) a > *(Link *const *) b) - (*(Link *const *) a < *(Link *const *) b);
}

static gboolean
load (Search *search, Link *link, GError **error)
{
  const VcHistory *history = &search->backport->history;
  return link->changes != NULL
         || ((link->base != NULL
              || (link->base = vc_history_parent_tree (history, &link->commit->id, error)) != NULL)
             && (link->changes
                 = vc_history_changes (history, &link->commit->id, NULL, NULL, error)));
}

static gboolean
touch (VcLineRange a, VcLineRange b)
{
  return a.start <= b.end && b.start <= a.end;
}

/* Where the lines of @range end up after the VcLineChanges in @drift. The range grows to cover any
 * change that it touches. */
static VcLineRange
carry (VcLineRange range, const GArray *drift)
{
  VcLineRange moved = range;
  for (guint i = 0; i < drift->len; i++)
    {
      const VcLineChange *change = &g_array_index (drift, VcLineChange, i);
      if (change->before.start > range.end)
        break;
      moved.end = change->after.end + (range.end - MIN (range.end, change->before.end));
      if (change->before.end < range.start)
        moved.start = change->after.end + (range.start - change->before.end);
      else if (change->before.start <= range.start)
        moved.start = change->after.start;
    }
  return moved;
}

/* Did @earlier change lines at or next to those that @conflict's change does? */
static gboolean
is_suspect (const VcChange *earlier, const VcMergedFile *conflict)
{
  const VcFile *files[] = { earlier->before, earlier->after, conflict->versions[VC_MERGE_BASE],
                            conflict->versions[VC_MERGE_STEP] };
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    if (files[i] == NULL || !vc_file_has_lines (files[i]))
      return TRUE;
  g_autoptr (GArray) made = vc_lines_compare (earlier->before, earlier->after, 0);
  g_autoptr (GArray) drift
      = vc_lines_compare (earlier->after, conflict->versions[VC_MERGE_BASE], 0);
  g_autoptr (GArray) wanted
      = vc_lines_compare (conflict->versions[VC_MERGE_BASE], conflict->versions[VC_MERGE_STEP], 0);
  for (guint i = 0; i < made->len; i++)
    {
      VcLineRange lines = carry (g_array_index (made, VcLineChange, i).after, drift);
      for (guint k = 0; k < wanted->len; k++)
        if (touch (lines, g_array_index (wanted, VcLineChange, k).before))
          return TRUE;
    }
  return FALSE;
}

/* If @link made @path by renaming a file, gives that file's path, borrowed. */
static const char *
former_path (const Link *link, const char *path)
{
  g_autoptr (GHashTable) renames = vc_renames_among (link->changes);
  GHashTableIter each;
  g_hash_table_iter_init (&each, renames);
  for (gpointer old, addition; g_hash_table_iter_next (&each, &old, &addition);)
    if (strcmp (((const VcChange *) addition)->path, path) == 0)
      return old;
  return NULL;
}

/* Adds the suspects among the commits before @later that change @path, newest first. */
static gboolean
add_suspects (Search *search, const Link *later, const char *path, const VcMergedFile *conflict,
              GPtrArray *suspects, GError **error)
{
  const VcHistory *history = &search->backport->history;
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  g_ptr_array_add (paths, (gpointer) path);
  g_autoptr (GPtrArray) log = later->commit->parent_count == 0
                                  ? g_ptr_array_new ()
                                  : vc_history_search (history, search->pin, later->commit->parents,
                                                       VC_WALK_NO_MERGES, paths, NULL, error);
  for (guint i = log != NULL ? log->len : 0; i-- > 0 && search->work++ < VC_MAX_NEEDS_WORK;)
    {
      const VcCommit *commit = log->pdata[i];
      Link *link = g_hash_table_lookup (search->places, commit->id.text);
      g_autoptr (GPtrArray) changes = vc_history_changes (
          history, &commit->id, (char *[]){ (char *) path, NULL }, NULL, error);
      if (changes == NULL)
        return FALSE;
      if (link == NULL || changes->len == 0 || !is_suspect (changes->pdata[0], conflict))
        continue;
      g_ptr_array_add (suspects, link);
      if (((const VcChange *) changes->pdata[0])->before != NULL)
        continue;
      if (!load (search, link, error))
        return FALSE;
      const char *former = former_path (link, path);
      if (former != NULL && !add_suspects (search, link, former, conflict, suspects, error))
        return FALSE;
    }
  return log != NULL;
}

static const GPtrArray *
suspects_of (Search *search, Link *link, const VcMergedFile *conflict, GError **error)
{
  if (link->suspects == NULL)
    link->suspects = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                            (GDestroyNotify) g_ptr_array_unref);
  GPtrArray *suspects = g_hash_table_lookup (link->suspects, conflict->source);
  if (suspects != NULL)
    return suspects;
  suspects = g_ptr_array_new ();
  g_hash_table_insert (link->suspects, g_strdup (conflict->source), suspects);
  return add_suspects (search, link, conflict->source, conflict, suspects, error) ? suspects : NULL;
}

/* The suspects that are not yet in @set, for one of @conflicts. Every conflict has to be cured, so
 * the one with the fewest suspects is chosen, which keeps the search narrow. */
static GPtrArray *
fewest_cures (Search *search, Link *link, const GPtrArray *conflicts, GPtrArray *set,
              GError **error)
{
  g_autoptr (GPtrArray) best = NULL;
  for (guint i = 0; i < MIN (conflicts->len, WEIGHED_CONFLICTS) && (!best || best->len > 0); i++)
    {
      const GPtrArray *suspects = suspects_of (search, link, conflicts->pdata[i], error);
      if (suspects == NULL)
        return NULL;
      g_autoptr (GPtrArray) cures = g_ptr_array_new ();
      for (guint k = 0; k < suspects->len; k++)
        if (!g_ptr_array_find (set, suspects->pdata[k], NULL))
          g_ptr_array_add (cures, suspects->pdata[k]);
      if (best == NULL || cures->len < best->len)
        {
          g_clear_pointer (&best, g_ptr_array_unref);
          best = g_steal_pointer (&cures);
        }
    }
  return g_steal_pointer (&best);
}

/* Tries @set. If it works, *@cures becomes NULL. Otherwise *@cures lists Links, and the set needs
 * at least one of them. */
static gboolean
try_set (Search *search, GPtrArray *set, GPtrArray **cures, GError **error)
{
  g_autoptr (VcOverlay) overlay = vc_overlay_new (search->tree);
  *cures = NULL;
  for (guint i = 0; i <= set->len; i++)
    {
      Link *link = i < set->len ? set->pdata[i] : &search->links[search->count - 1];
      if (!load (search, link, error))
        return FALSE;
      g_autoptr (VcMerge) merge
          = vc_merge (link->base, link->changes, vc_overlay_tree (overlay), VC_RULES_SAFE, error);
      if (merge == NULL)
        return FALSE;
      search->work += link->changes->len + 1;
      if (merge->verdict == VC_VERDICT_CONFLICT)
        return (*cures = fewest_cures (search, link, merge->conflicts, set, error)) != NULL;
      vc_overlay_take (overlay, merge->changes);
    }
  return TRUE;
}

static GPtrArray *
set_with (GPtrArray *set, Link *link)
{
  GPtrArray *larger = g_ptr_array_copy (set, NULL, NULL);
  g_ptr_array_add (larger, link);
  g_ptr_array_sort (larger, compare_links);
  return larger;
}

/* These two leave *@found NULL if they find no set. */
static gboolean
find_smallest (Search *search, GPtrArray **found, GError **error)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GHashTable) seen
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  g_ptr_array_add (sets, g_ptr_array_new ());
  for (guint i = 0; i < sets->len && search->work < VC_MAX_NEEDS_WORK / 2; i++)
    {
      g_autoptr (GPtrArray) cures = NULL;
      if (!try_set (search, sets->pdata[i], &cures, error))
        return FALSE;
      if (cures == NULL)
        {
          *found = g_ptr_array_ref (sets->pdata[i]);
          break;
        }
      for (guint k = 0; k < cures->len && sets->len < VC_MAX_NEEDS_WORK; k++)
        {
          g_autoptr (GPtrArray) set = set_with (sets->pdata[i], cures->pdata[k]);
          if (g_hash_table_add (seen, g_bytes_new (set->pdata, set->len * sizeof (Link *))))
            g_ptr_array_add (sets, g_steal_pointer (&set));
        }
    }
  return TRUE;
}

/* Takes every suspect until the set works, then drops those that it works without. */
static gboolean
find_any (Search *search, GPtrArray **found, GError **error)
{
  g_autoptr (GPtrArray) set = g_ptr_array_new ();
  for (gboolean works = FALSE; !works;)
    {
      g_autoptr (GPtrArray) cures = NULL;
      if (!try_set (search, set, &cures, error))
        return FALSE;
      works = cures == NULL;
      if (!works && (cures->len == 0 || search->work >= VC_MAX_NEEDS_WORK))
        return TRUE;
      if (!works)
        g_ptr_array_extend (set, cures, NULL, NULL);
      g_ptr_array_sort (set, compare_links);
    }
  for (guint i = set->len; i-- > 0 && search->work < VC_MAX_NEEDS_WORK;)
    {
      g_autoptr (GPtrArray) cures = NULL;
      Link *link = g_ptr_array_steal_index (set, i);
      if (!try_set (search, set, &cures, error))
        return FALSE;
      if (cures != NULL)
        g_ptr_array_insert (set, (int) i, link);
    }
  *found = g_steal_pointer (&set);
  return TRUE;
}

static void
search_clear (Search *search)
{
  for (Link *link = search->links; link < search->links + search->count; link++)
    {
      g_clear_pointer (&link->base, vc_tree_unref);
      g_clear_pointer (&link->changes, g_ptr_array_unref);
      g_clear_pointer (&link->suspects, g_hash_table_unref);
    }
  g_free (search->links);
  g_hash_table_unref (search->places);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Search, search_clear)

GPtrArray *
vc_backport_needs (const VcBackport *backport, const VcCommitId *pin, VcTree *tree, GError **error)
{
  g_autoptr (GPtrArray) range
      = backport->commit->parent_count == 0
            ? g_ptr_array_new ()
            : vc_history_search (&backport->history, pin, backport->commit->parents,
                                 VC_WALK_NO_MERGES, NULL, NULL, error);
  if (range == NULL)
    return NULL;
  g_auto (Search) search = { .backport = backport,
                             .pin = pin,
                             .tree = tree,
                             .links = g_new0 (Link, range->len + 1),
                             .count = range->len + 1,
                             .places = g_hash_table_new (g_str_hash, g_str_equal) };
  for (guint i = 0; i < range->len; i++)
    {
      search.links[i].commit = range->pdata[i];
      g_hash_table_insert (search.places, ((VcCommit *) range->pdata[i])->id.text,
                           &search.links[i]);
    }
  search.links[range->len] = (Link){ backport->commit, vc_tree_ref (backport->base),
                                     g_ptr_array_ref (backport->changes), NULL };

  g_autoptr (GPtrArray) set = NULL;
  if (!find_smallest (&search, &set, error)
      || (set == NULL && search.work >= VC_MAX_NEEDS_WORK / 2 && !find_any (&search, &set, error)))
    return NULL;
  GPtrArray *commits = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_commit_free);
  for (guint i = 0; set != NULL && i < set->len; i++)
    g_ptr_array_add (commits, vc_git_commit (backport->history.repo,
                                             &((Link *) set->pdata[i])->commit->id, NULL));
  return commits;
}
