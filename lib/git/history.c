#include "git/history.h"

#include "base/error.h"
#include "base/text.h"
#include "git/diff.h"

#include <string.h>

static VcCommit *
new_commit (const VcGitNode *node)
{
  VcCommit *commit = g_new (VcCommit, 1);
  char *message = g_utf8_make_valid (node->message + strspn (node->message, "\n"), -1);
  *commit = (VcCommit){ .id = vc_oid_text (&node->id),
                        .parents = g_new (VcCommitId, node->parent_count),
                        .parent_count = node->parent_count,
                        .time = node->time,
                        .message = message };
  for (guint i = 0; i < node->parent_count; i++)
    commit->parents[i] = vc_oid_text (&node->parents[i]);

  /* As in git, the subject is the first paragraph on one line. */
  const char *gap = strstr (message, "\n\n");
  commit->subject = gap != NULL ? g_strndup (message, (gsize) (gap - message)) : g_strdup (message);
  for (char *c = commit->subject; *c != '\0'; c++)
    if (g_ascii_iscntrl (*c))
      *c = ' ';
  g_strstrip (commit->subject);
  return commit;
}

VcCommit *
vc_git_commit (VcGitRepo *repo, const VcCommitId *id, GError **error)
{
  const VcGitNode *node = vc_git_fetch_node (repo, id, VC_GIT_NAMES, error);
  return node != NULL ? new_commit (node) : NULL;
}

void
vc_commit_free (VcCommit *commit)
{
  g_free (commit->parents);
  g_free (commit->subject);
  g_free (commit->message);
  g_free (commit);
}

char *
vc_git_author (VcGitRepo *repo, const VcCommit *commit)
{
  git_oid id = vc_oid_of (&commit->id);
  g_autoptr (GBytes) data = vc_git_read (repo, &id, GIT_OBJECT_COMMIT, NULL, NULL);
  const char *line = data != NULL ? strstr (vc_text_of (data, NULL), "\nauthor ") : NULL;
  if (line == NULL)
    return NULL;
  line += strlen ("\nauthor ");
  return g_strndup (line, strcspn (line, "\n"));
}

enum
{
  FROM_BASE = 1 << 0,
  FROM_TIP = 1 << 1,
  COMMON = FROM_BASE | FROM_TIP,
  BELOW_COMMON = 1 << 2,
  INHERITED = COMMON | BELOW_COMMON,
  QUEUED = 1 << 3,
  LISTED = 1 << 4,
  CUT = 1 << 5, /* a parent is not to be had */
};

/* Clocks disagree, so a walk goes on for this long past the point where times say it may stop. */
enum
{
  CLOCK_SLACK_SECONDS = 3 * 24 * 3600,
};

/* The commits down to where two histories meet, marked by which of them they belong to. */
typedef struct
{
  VcGitRepo *repo;
  const VcGitNode *base, *tip; /* @base may be NULL */
  GByteArray *marks;           /* by the nodes' numbers */
  GPtrArray *seen;
  GSequence *queue; /* newest first */
  guint open;       /* how many in the queue are not yet known to be below a common commit */
  GError *cut;      /* why a parent was not to be had */
} Graph;

static void
graph_clear (Graph *graph)
{
  g_clear_pointer (&graph->marks, g_byte_array_unref);
  g_clear_pointer (&graph->seen, g_ptr_array_unref);
  g_clear_pointer (&graph->queue, g_sequence_free);
  g_clear_error (&graph->cut);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Graph, graph_clear)

static guint8 *
marks_of (Graph *graph, const VcGitNode *node)
{
  while (graph->marks->len <= node->number)
    g_byte_array_append (graph->marks, (const guint8[256]){ 0 }, 256);
  return &graph->marks->data[node->number];
}

static int
newest_first (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  const VcGitNode *left = a;
  const VcGitNode *right = b;
  return (left->time < right->time) - (left->time > right->time);
}

static gboolean
is_open (guint8 marks)
{
  return (marks & (QUEUED | BELOW_COMMON)) == QUEUED;
}

static void
mark (Graph *graph, const VcGitNode *node, guint8 more)
{
  guint8 *marks = marks_of (graph, node);
  if ((*marks & more) == more)
    return;
  if (*marks == 0)
    g_ptr_array_add (graph->seen, (gpointer) node);
  if (!(*marks & QUEUED))
    g_sequence_insert_sorted (graph->queue, (gpointer) node, newest_first, NULL);
  graph->open -= is_open (*marks);
  *marks |= more | QUEUED;
  graph->open += is_open (*marks);
}

static gboolean
mark_parents (Graph *graph, const VcGitNode *node, GError **error)
{
  guint8 more = *marks_of (graph, node) & INHERITED;
  more |= more == COMMON ? BELOW_COMMON : 0;
  for (guint i = 0; i < node->parent_count; i++)
    {
      g_autoptr (GError) fault = NULL;
      const VcGitNode *parent = vc_git_node (graph->repo, &node->parents[i], &fault);
      if (parent != NULL)
        mark (graph, parent, more);
      else if (fault->code != VC_ERROR_MISSING)
        {
          g_propagate_error (error, g_steal_pointer (&fault));
          return FALSE;
        }
      else
        {
          *marks_of (graph, node) |= CUT;
          g_clear_error (&graph->cut);
          graph->cut = g_steal_pointer (&fault);
        }
    }
  return TRUE;
}

static gboolean
graph_load (Graph *graph, VcGitRepo *repo, const VcCommitId *base, const VcCommitId *tip,
            GError **error)
{
  *graph = (Graph){ .repo = repo,
                    .marks = g_byte_array_new (),
                    .seen = g_ptr_array_new (),
                    .queue = g_sequence_new (NULL) };
  if ((graph->tip = vc_git_fetch_node (repo, tip, VC_GIT_HISTORY, error)) == NULL
      || (base && (graph->base = vc_git_fetch_node (repo, base, VC_GIT_HISTORY, error)) == NULL))
    return FALSE;
  mark (graph, graph->tip, FROM_TIP);
  if (base != NULL)
    mark (graph, graph->base, FROM_BASE);

  gint64 oldest = G_MAXINT64; /* of the commits that were open when they were taken */
  while (!g_sequence_is_empty (graph->queue))
    {
      GSequenceIter *first = g_sequence_get_begin_iter (graph->queue);
      const VcGitNode *node = g_sequence_get (first);
      if (graph->open == 0 && node->time < MAX (oldest, 0) - CLOCK_SLACK_SECONDS)
        break;
      g_sequence_remove (first);
      if (is_open (*marks_of (graph, node)))
        {
          graph->open--;
          oldest = MIN (oldest, node->time);
        }
      *marks_of (graph, node) &= ~QUEUED;
      if (!mark_parents (graph, node, error))
        return FALSE;
    }
  return TRUE;
}

/* Fails if history is cut off at a commit that belongs to @side alone. */
static gboolean
check_whole (Graph *graph, guint8 side, GError **error)
{
  for (guint i = 0; graph->cut != NULL && i < graph->seen->len; i++)
    if ((*marks_of (graph, graph->seen->pdata[i]) & (COMMON | CUT)) == (side | CUT))
      {
        g_propagate_error (error, g_steal_pointer (&graph->cut));
        return FALSE;
      }
  return TRUE;
}

gboolean
vc_git_is_ancestor (VcGitRepo *repo, const VcCommitId *ancestor, const VcCommitId *commit,
                    gboolean *answer, GError **error)
{
  g_auto (Graph) graph = { 0 };
  if (!graph_load (&graph, repo, ancestor, commit, error))
    return FALSE;
  *answer = (*marks_of (&graph, graph.base) & FROM_TIP) != 0;
  return *answer || check_whole (&graph, FROM_TIP, error);
}

gboolean
vc_git_merge_base (VcGitRepo *repo, const VcCommitId *a, const VcCommitId *b, VcCommitId *base,
                   GError **error)
{
  g_auto (Graph) graph = { 0 };
  if (!graph_load (&graph, repo, a, b, error))
    return FALSE;
  const VcGitNode *best = NULL;
  for (guint i = 0; i < graph.seen->len; i++)
    {
      const VcGitNode *node = graph.seen->pdata[i];
      if ((*marks_of (&graph, node) & INHERITED) == COMMON && (!best || node->time > best->time))
        best = node;
    }
  if (best != graph.base && best != graph.tip
      && !(check_whole (&graph, FROM_BASE, error) && check_whole (&graph, FROM_TIP, error)))
    return FALSE;
  if (best == NULL)
    return vc_fail (error, VC_ERROR_INVALID, "%s: commits %s and %s have no history in common",
                    vc_git_name (repo), a->text, b->text);
  *base = vc_oid_text (&best->id);
  return TRUE;
}

/* The nodes that only the tip has, parents first. All their parents are at hand. */
static GPtrArray *
list_range (Graph *graph, VcGitWalk walk)
{
  GPtrArray *range = g_ptr_array_new ();
  g_autoptr (GPtrArray) stack = g_ptr_array_new ();
  if ((*marks_of (graph, graph->tip) & FROM_BASE) == 0)
    g_ptr_array_add (stack, (gpointer) graph->tip);
  while (stack->len > 0)
    {
      const VcGitNode *node = stack->pdata[stack->len - 1];
      const VcGitNode *next = NULL;
      guint count = MIN (node->parent_count, walk == VC_WALK_FIRST_PARENTS ? 1 : G_MAXUINT);
      for (guint i = 0; next == NULL && i < count; i++)
        {
          const VcGitNode *parent = vc_git_node (graph->repo, &node->parents[i], NULL);
          next = *marks_of (graph, parent) & (FROM_BASE | LISTED) ? NULL : parent;
        }
      if (next != NULL)
        {
          *marks_of (graph, next) |= LISTED;
          g_ptr_array_add (stack, (gpointer) next);
        }
      else
        g_ptr_array_add (range, g_ptr_array_steal_index (stack, stack->len - 1));
    }
  return range;
}

typedef struct
{
  gboolean touched;
  GArray *blobs;
} Touches;

static gboolean
note_touch (const char *path, const VcGitEntry *before, const VcGitEntry *after, gpointer data,
            GError **error)
{
  Touches *touches = data;
  touches->touched = TRUE;
  return vc_git_collect_blobs (path, before, after, touches->blobs, error);
}

static gboolean
mentions (const VcGitNode *node, const char *const *phrases)
{
  for (; phrases != NULL && *phrases != NULL; phrases++)
    if (strstr (node->message, *phrases) != NULL)
      return TRUE;
  return FALSE;
}

GPtrArray *
vc_git_search (VcGitRepo *repo, const VcCommitId *since, const VcCommitId *until, VcGitWalk walk,
               const GPtrArray *paths, const char *const *phrases, GError **error)
{
  g_auto (Graph) graph = { 0 };
  if (!graph_load (&graph, repo, since, until, error) || !check_whole (&graph, FROM_TIP, error))
    return NULL;
  g_autofree char **patterns = paths != NULL ? g_new0 (char *, paths->len + 1) : NULL;
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    patterns[i] = paths->pdata[i];

  g_autoptr (GPtrArray) range = list_range (&graph, walk);
  g_autoptr (GPtrArray) commits = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_commit_free);
  g_autoptr (GArray) blobs = g_array_new (FALSE, FALSE, sizeof (git_oid));
  for (guint i = 0; i < range->len; i++)
    {
      const VcGitNode *node = range->pdata[i];
      Touches touches = { paths == NULL, blobs };
      if (walk == VC_WALK_NO_MERGES && node->parent_count > 1)
        continue;
      if (paths != NULL
          && !vc_git_diff_commit (&(VcGitDiff){ repo, patterns, note_touch, &touches }, node,
                                  error))
        return NULL;
      if (touches.touched || mentions (node, phrases))
        g_ptr_array_add (commits, new_commit (node));
    }
  return vc_git_fetch_blobs (repo, blobs, NULL, VC_GIT_LOOSE, error) ? g_steal_pointer (&commits)
                                                                     : NULL;
}
