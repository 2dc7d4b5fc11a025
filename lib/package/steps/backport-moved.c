/* A backport can merge cleanly into a pin that has it already, if upstream has moved its lines. */
#include "package/steps/backport.h"

#include "base/error.h"
#include "base/text.h"
#include "pin/landed.h"

#include <string.h>

/* Could the pin at @revision have @commit? Comparing their times and parents rules out most pins,
 * and needs no history. */
static gboolean
may_have (VcGitRepo *upstream, const char *revision, const VcCommit *commit, VcCommitId *id)
{
  g_autoptr (VcCommit) pin
      = vc_git_glance (upstream, revision, id) ? vc_git_commit (upstream, id, NULL) : NULL;
  return pin != NULL && pin->time >= commit->time
         && (commit->parent_count == 0 || strcmp (commit->parents->text, id->text) != 0);
}

/* For one line: how many more copies the files have after the commit, and in the pin, than before
 * the commit. */
typedef struct
{
  gint64 after, pinned;
} Gain;

static void
count_lines (GHashTable *gains, const VcFile *file, Gain each)
{
  gsize size = 0;
  const char *at = file != NULL && vc_file_has_lines (file) ? vc_text_of (file->data, &size) : "";
  for (const char *end = at + size, *stop; at < end; at = stop + (stop < end))
    {
      stop = memchr (at, '\n', (gsize) (end - at));
      stop = stop != NULL ? stop : end;
      g_autofree char *line = g_strstrip (g_strndup (at, (gsize) (stop - at)));
      if (*line == '\0')
        continue;
      Gain *gain = g_hash_table_lookup (gains, line);
      if (gain == NULL)
        g_hash_table_insert (gains, g_steal_pointer (&line), gain = g_new0 (Gain, 1));
      gain->after += each.after;
      gain->pinned += each.pinned;
    }
}

static gboolean
is_added (G_GNUC_UNUSED gpointer line, gpointer gain, G_GNUC_UNUSED gpointer data)
{
  return ((const Gain *) gain)->after > 0;
}

static gboolean
is_lost (gpointer line, gpointer gain, gpointer data)
{
  return is_added (line, gain, data) && ((const Gain *) gain)->pinned <= 0;
}

/* Does @tree have every line that @backport adds? Upstream may have undone the commit as a part of
 * other work, which history does not show. @touched are the changes from merging the backport into
 * @tree; their files may have new names. */
static gboolean
keeps_added_lines (const VcBackport *backport, VcTree *tree, const GPtrArray *touched,
                   GError **error)
{
  g_autoptr (GHashTable) gains = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GHashTable) counted = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < touched->len; i++)
    {
      const VcChange *change = touched->pdata[i];
      g_hash_table_add (counted, change->path);
      count_lines (gains, change->before, (Gain){ 0, 1 });
    }
  for (guint i = 0; i < backport->changes->len; i++)
    {
      const VcChange *change = backport->changes->pdata[i];
      g_autoptr (VcFile) pinned = NULL;
      if (!g_hash_table_contains (counted, change->path)
          && !vc_tree_read (tree, change->path, &pinned, error))
        return FALSE;
      count_lines (gains, pinned, (Gain){ 0, 1 });
      count_lines (gains, change->after, (Gain){ 1, 0 });
      count_lines (gains, change->before, (Gain){ -1, -1 });
    }
  return g_hash_table_find (gains, is_added, NULL) && !g_hash_table_find (gains, is_lost, NULL);
}

/* Would merging @backport into @commit add lines that are there already? This is asked of
 * upstream's own commit, since the tree that the step runs on may differ from that. */
static gboolean
would_repeat (const VcBackport *backport, const VcHistory *history, const VcCommitId *commit,
              GError **error)
{
  g_autoptr (VcTree) tree = vc_history_tree (history, commit, error);
  g_autoptr (VcMerge) merge
      = tree != NULL ? vc_merge (backport->base, backport->changes, tree, VC_RULES_SAFE, error)
                     : NULL;
  return merge != NULL && vc_verdict_applies (merge->verdict)
         && keeps_added_lines (backport, tree, merge->changes, error);
}

gboolean
vc_backport_is_moved_in (const VcBackport *backport, VcPin *pin)
{
  VcSoughtChange change = { .changes = backport->changes, .commit = &backport->commit->id };
  VcCommitId commit;
  if (pin->upstream_ref == NULL || !vc_pin_history (pin, &change.history, NULL)
      || !may_have (pin->repo, pin->upstream_ref, backport->commit, &commit))
    return FALSE;

  /* Comparing files is far cheaper than fetching history, so it comes first. If it fails, go on: a
   * mirror gives the pin's files only together with their history. */
  g_autoptr (GError) fault = NULL;
  if (!would_repeat (backport, &change.history, &commit, &fault) && fault == NULL)
    return FALSE;
  g_clear_error (&fault);

  gboolean landed = FALSE;
  if (vc_pin_commit (pin, &commit, &fault)
      && vc_change_landed (&change, NULL, &commit, &landed, &fault) && landed
      && would_repeat (backport, &change.history, &commit, &fault))
    return TRUE;
  if (fault != NULL)
    vc_say (pin->context->progress, VC_SAY_NOTICE,
            "it is not known whether %s has commit %.12s already: %s", pin->upstream_ref,
            backport->commit->id.text, vc_error_summary (fault));
  return FALSE;
}
