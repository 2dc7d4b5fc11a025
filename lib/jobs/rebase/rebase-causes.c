/* The lines that a step changes are found in the pin's commit. The cause of their clash is the last
 * commit that has changed them and whose parent had not. */
#include "jobs/rebase/rebase-causes.h"

#include "base/path.h"
#include "base/url.h"
#include "pin/upstream.h"

#define PATIENCE (10 * G_TIME_SPAN_SECOND)

/* The way of one file from the pin to the target. */
typedef struct
{
  VcHistory history;
  VcCommitId pinned, target;
  gint64 deadline;

  GPtrArray *paths;  /* its new name, and its old one */
  VcFile *original;  /* at @pinned */
  gboolean loosely;  /* its line ends have changed on the way */
  GHashTable *diffs; /* a commit's id to the VcLineChanges from @original, or to NULL */

  /* The lines of @original that are asked about, and whether a change next to them counts. */
  VcLineRange lines;
  gboolean touching;
} Search;

typedef enum
{
  UNKNOWN,
  INTACT,
  CHANGED,
} State;

static gboolean
read_at (const Search *search, const VcCommitId *commit, VcFile **file)
{
  g_autoptr (VcTree) tree = vc_history_tree (&search->history, commit, NULL);
  for (guint i = 0; tree != NULL && *file == NULL && i < search->paths->len; i++)
    if (!vc_tree_read (tree, search->paths->pdata[i], file, NULL))
      return FALSE;
  return tree != NULL && vc_file_has_lines (*file);
}

static const GArray *
diff_at (const Search *search, const VcCommitId *commit)
{
  gpointer diff = NULL;
  if (g_hash_table_lookup_extended (search->diffs, commit->text, NULL, &diff)
      || g_get_monotonic_time () > search->deadline)
    return diff;
  g_autoptr (VcFile) file = NULL;
  /* A file that is not there may have had a third name. */
  if (read_at (search, commit, &file) && (file != NULL || search->original == NULL))
    diff = search->loosely ? vc_lines_compare_loosely (search->original, file)
                           : vc_lines_compare (search->original, file, 0);
  g_hash_table_insert (search->diffs, g_strdup (commit->text), diff);
  return diff;
}

static void
diff_free (gpointer diff)
{
  g_clear_pointer (&diff, g_array_unref);
}

static gboolean
meets (VcLineRange a, VcLineRange b, gboolean touching)
{
  if (touching || (vc_range_length (a) == 0 && vc_range_length (b) == 0))
    return a.start <= b.end && b.start <= a.end;
  return a.start < b.end && b.start < a.end;
}

static State
state_at (const Search *search, const VcCommitId *commit)
{
  const GArray *diff = diff_at (search, commit);
  for (guint i = 0; diff != NULL && i < diff->len; i++)
    if (meets (g_array_index (diff, VcLineChange, i).before, search->lines, search->touching))
      return CHANGED;
  return diff != NULL ? INTACT : UNKNOWN;
}

/* The cause among @commits, at the last of which the lines are changed; or NULL. */
static VcCommit *
find_among (const Search *search, const GPtrArray *commits)
{
  for (guint i = commits != NULL ? commits->len : 0; i-- > 0;)
    {
      const VcCommit *commit = commits->pdata[i];
      State before = commit->parent_count > 0 ? state_at (search, commit->parents) : UNKNOWN;
      if (before == CHANGED)
        continue;
      if (before == UNKNOWN || state_at (search, &commit->id) != CHANGED)
        return NULL;
      /* A merge only stands in for the commit of its branch, if that cannot be told. */
      g_autoptr (GPtrArray) branch = NULL;
      if (commit->parent_count > 1 && state_at (search, &commit->parents[1]) == CHANGED)
        branch = vc_history_search (&search->history, &commit->parents[0], &commit->parents[1],
                                    VC_WALK_FIRST_PARENTS, search->paths, NULL, NULL);
      VcCommit *inner = find_among (search, branch);
      return inner != NULL ? inner : vc_git_commit (search->history.repo, &commit->id, NULL);
    }
  return NULL;
}

/* The part of the base's lines in @region that the VcLineChanges @ours change. */
static VcLineRange
our_lines (const GArray *ours, const VcRegion *region)
{
  VcLineRange all = region->lines[VC_MERGE_BASE], part = { all.end, all.start };
  for (guint i = 0; i < ours->len; i++)
    {
      VcLineRange lines = g_array_index (ours, VcLineChange, i).before;
      if (lines.start >= all.start && lines.end <= all.end)
        part = (VcLineRange){ MIN (part.start, lines.start), MAX (part.end, lines.end) };
    }
  return part.start <= part.end ? part : all;
}

/* Where @lines are after the VcLineChanges @diff. They grow by the changes that they meet. */
static VcLineRange
carry_over (const GArray *diff, VcLineRange lines)
{
  VcLineRange moved = lines;
  for (guint i = 0; i < diff->len; i++)
    {
      const VcLineChange *change = &g_array_index (diff, VcLineChange, i);
      if (change->before.end <= lines.start)
        moved.start = change->after.end + (lines.start - change->before.end);
      else if (change->before.start <= lines.start)
        moved.start = change->after.start;
      if (change->before.end <= lines.start || change->before.start < lines.end)
        moved.end = change->after.end + (lines.end - MIN (lines.end, change->before.end));
    }
  return (VcLineRange){ moved.start, MAX (moved.start, moved.end) };
}

/* An archive that is only named like a tag need not have that tag's lines. */
static gboolean
has_upstreams_lines (const VcFile *last, const VcMergedFile *file, const VcRegion *region)
{
  g_autoptr (GArray) diff = vc_lines_compare (file->versions[VC_MERGE_UPSTREAM], last, 0);
  for (guint i = 0; i < diff->len; i++)
    if (meets (g_array_index (diff, VcLineChange, i).before, region->lines[VC_MERGE_UPSTREAM],
               FALSE))
      return FALSE;
  return TRUE;
}

static void
search_file (Search search, const VcPin *target, const VcMergedFile *file, VcRow *row)
{
  g_autoptr (GPtrArray) paths = search.paths = g_ptr_array_new ();
  const char *const names[] = { file->path, file->source };
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      const char *path = vc_path_below (names[i], target->add_prefix ? target->add_prefix : "");
      if (path != NULL)
        g_ptr_array_add (paths, (char *) path);
    }
  const VcFile *base = file->versions[VC_MERGE_BASE];
  g_autoptr (VcFile) original = NULL, last = NULL;
  if (!read_at (&search, &search.pinned, &original) || !read_at (&search, &search.target, &last)
      || last == NULL || (original == NULL) != (base == NULL))
    return;
  g_autoptr (GHashTable) diffs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, diff_free);
  search.diffs = diffs;
  search.original = original;
  search.loosely
      = original != NULL && g_strcmp0 (vc_file_line_end (original), vc_file_line_end (last)) != 0;

  g_autoptr (GPtrArray) commits = vc_history_search (
      &search.history, &search.pinned, &search.target, VC_WALK_FIRST_PARENTS, paths, NULL, NULL);
  g_autoptr (GArray) ours = vc_lines_compare (base, file->versions[VC_MERGE_STEP], 0);
  g_autoptr (GArray) without_earlier_steps = vc_lines_compare_loosely (base, original);
  for (guint i = 0; i < file->regions->len; i++)
    {
      const VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      if (region->text != NULL || (!target->by_ref && !has_upstreams_lines (last, file, region)))
        continue;
      search.lines = carry_over (without_earlier_steps, our_lines (ours, region));
      search.touching = FALSE;
      search.touching = state_at (&search, &search.target) != CHANGED;
      VcCommit *cause
          = state_at (&search, &search.target) == CHANGED ? find_among (&search, commits) : NULL;
      if (cause != NULL)
        g_hash_table_insert (row->causes, (gpointer) region, cause);
    }
}

/* A target that is an archive is no reason to go to a server. */
static gboolean
find_target (VcPin *target, const char *ref, VcCommitId *commit)
{
  if (target->by_ref)
    return vc_pin_commit (target, commit, NULL);
  g_autofree char *local
      = target->upstream_git != NULL ? vc_url_local_path (target->upstream_git) : NULL;
  VcGitRepo *repo = local != NULL && ref != NULL ? vc_pin_repo (target, NULL) : NULL;
  return repo != NULL && vc_git_resolve (repo, ref, commit, NULL);
}

void
vc_rebase_find_causes (const VcSeries *series, const char *ref, VcRow *row)
{
  const GPtrArray *conflicts = vc_outcome_conflicts (row->outcome);
  VcPin *target = series->target;
  Search search = { .deadline = g_get_monotonic_time () + PATIENCE };
  if (conflicts->len == 0 || !vc_pin_is_target (target)
      || !find_target (target, ref, &search.target)
      || !vc_pin_commit (series->package->pin, &search.pinned, NULL)
      || !vc_pin_history (target, &search.history, NULL))
    return;
  for (guint i = 0; i < conflicts->len && g_get_monotonic_time () < search.deadline; i++)
    if (vc_merged_file_line (conflicts->pdata[i]) > 0)
      search_file (search, target, conflicts->pdata[i], row);
}
