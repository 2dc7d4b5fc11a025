#include "jobs/check/trial.h"

#include "base/error.h"
#include "tree/preload.h"

static void
drop_changes (gpointer changes)
{
  if (changes != NULL)
    g_ptr_array_unref (changes);
}

static void
drop_fix (gpointer fix)
{
  if (fix != NULL)
    vc_backport_free (fix);
}

static guint
root_of (guint *parents, guint index)
{
  while (parents[index] != index)
    {
      parents[index] = parents[parents[index]];
      index = parents[index];
    }
  return index;
}

static void
join (guint *parents, guint a, guint b)
{
  a = root_of (parents, a);
  parents[a] = root_of (parents, b);
}

static VcLink *
link_groups (const GPtrArray *candidates)
{
  g_autofree guint *parents = g_new (guint, candidates->len);
  g_autoptr (GHashTable) users = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < candidates->len; i++)
    parents[i] = i;
  for (guint i = 0; i < candidates->len; i++)
    {
      const VcCandidate *candidate = candidates->pdata[i];
      for (guint j = 0; j < candidate->paths->len; j++)
        {
          const guint *user = g_hash_table_lookup (users, candidate->paths->pdata[j]);
          if (user != NULL)
            join (parents, i, *user);
          g_hash_table_insert (users, candidate->paths->pdata[j], &parents[i]);
        }
      /* Patterns cannot be looked up. */
      gboolean deletes = candidate->step != NULL && candidate->step->kind == VC_STEP_DELETE;
      for (guint j = 0; deletes && j < candidates->len; j++)
        if (vc_candidates_overlap (candidate, candidates->pdata[j]))
          join (parents, i, j);
    }

  VcLink *links = g_new (VcLink, candidates->len);
  g_autofree int *lasts = g_new0 (int, candidates->len); /* each group's last index, plus 1 */
  for (guint i = 0; i < candidates->len; i++)
    {
      int *last = &lasts[root_of (parents, i)];
      links[i] = (VcLink){ *last - 1, -1 };
      if (*last > 0)
        links[*last - 1].after = (int) i;
      *last = (int) i + 1;
    }
  return links;
}

VcTrial *
vc_trial_new (VcPin *pin, const GPtrArray *prelude, const GPtrArray *candidates)
{
  VcTrial *trial = g_new0 (VcTrial, 1);
  *trial = (VcTrial){ pin, prelude, candidates, link_groups (candidates),
                      .fixes = g_ptr_array_new_with_free_func (drop_fix) };
  g_ptr_array_set_size (trial->fixes, (int) candidates->len);
  for (guint i = 0; i < VC_BASE_COUNT; i++)
    trial->chains[i].changes = g_ptr_array_new_with_free_func (drop_changes);
  vc_trial_want (trial, pin->tree);
  return trial;
}

void
vc_trial_free (VcTrial *trial)
{
  for (VcChain *chain = trial->chains; chain < trial->chains + VC_BASE_COUNT; chain++)
    {
      g_clear_pointer (&chain->overlay, vc_overlay_unref);
      g_clear_pointer (&chain->start, vc_tree_unref);
      g_ptr_array_unref (chain->changes);
      g_clear_error (&chain->absent);
    }
  g_ptr_array_unref (trial->fixes);
  g_free (trial->links);
  g_free (trial);
}

static void
want (const GPtrArray *candidates, VcTree *tree)
{
  for (guint i = 0; candidates != NULL && i < candidates->len; i++)
    {
      const GPtrArray *paths = ((const VcCandidate *) candidates->pdata[i])->paths;
      for (guint j = 0; j < paths->len; j++)
        vc_tree_want (tree, paths->pdata[j]);
    }
}

void
vc_trial_want (const VcTrial *trial, VcTree *tree)
{
  want (trial->prelude, tree);
  want (trial->candidates, tree);
}

VcTree *
vc_trial_preload (const VcTrial *trial, VcTree *tree)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  for (guint i = 0; i < trial->candidates->len; i++)
    {
      const VcCandidate *candidate = trial->candidates->pdata[i];
      if (!vc_candidate_is_edit (candidate))
        g_ptr_array_extend (paths, candidate->paths, NULL, NULL);
    }
  return vc_preloaded_tree_new (tree, paths, trial->pin->scope.context->jobs);
}

/* Runs @candidates on @overlay until @changes has an entry for each of the first @count. */
static gboolean
advance (const GPtrArray *candidates, guint count, VcOverlay *overlay, GPtrArray *changes,
         GError **error)
{
  while (changes->len < count)
    {
      g_autoptr (VcAttempt) attempt
          = vc_candidate_try (candidates->pdata[changes->len], vc_overlay_tree (overlay), error);
      if (attempt == NULL)
        return FALSE;
      gboolean fits = vc_attempt_fits (attempt);
      g_ptr_array_add (changes, fits ? vc_overlay_changes (attempt->overlay) : NULL);
      if (fits)
        vc_overlay_fold (attempt->overlay, overlay);
    }
  return TRUE;
}

VcTree *
vc_trial_start (const VcTrial *trial, VcTree *tree, GError **error)
{
  if (trial->prelude == NULL)
    return vc_tree_ref (tree);
  g_autoptr (VcOverlay) start = vc_overlay_new (tree);
  g_autoptr (GPtrArray) changes = g_ptr_array_new_with_free_func (drop_changes);
  return advance (trial->prelude, trial->prelude->len, start, changes, error)
             ? vc_tree_ref (vc_overlay_tree (start))
             : NULL;
}

static VcTree *
open_base (const VcTrial *trial, VcBase base, GError **error)
{
  VcPin *pin = trial->pin;
  if (base == VC_BASE_PINNED)
    return vc_tree_ref (pin->tree);
  VcCommitId commit;
  g_autoptr (VcTarget) target
      = vc_pin_commit (pin, &commit, error) ? vc_target_at (pin, &commit, NULL, error) : NULL;
  if (target == NULL)
    return NULL;
  vc_trial_want (trial, target->tree);
  return vc_trial_preload (trial, target->tree);
}

static gboolean
run_chain (VcTrial *trial, VcBase base, guint count, GError **error)
{
  VcChain *chain = &trial->chains[base];
  if (chain->overlay == NULL)
    {
      g_autoptr (VcTree) tree = open_base (trial, base, error);
      if (tree == NULL || (chain->start = vc_trial_start (trial, tree, error)) == NULL)
        return FALSE;
      chain->overlay = vc_overlay_new (chain->start);
    }
  return advance (trial->candidates, count, chain->overlay, chain->changes, error);
}

/* Takes the chain of @base past @count candidates. One that is not to be had is marked `absent`. */
static gboolean
reach (VcTrial *trial, VcBase base, guint count, GError **error)
{
  VcChain *chain = &trial->chains[base];
  g_autoptr (GError) failure = NULL;
  if (chain->absent != NULL || run_chain (trial, base, count, &failure))
    return TRUE;
  gboolean absent = g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING)
                    || (base == VC_BASE_COMMIT && chain->overlay == NULL);
  g_propagate_error (absent ? &chain->absent : error, g_steal_pointer (&failure));
  return absent;
}

static gboolean
fail_absent (const VcTrial *trial, GError **error)
{
  g_autoptr (GError) failure = g_error_copy (trial->chains[VC_BASE_PINNED].absent);
  vc_error_within (&failure, "a three-way merge needs %s as it is pinned", trial->pin->scope.name);
  if (vc_pin_has_upstream (trial->pin))
    vc_error_collect (&failure, g_error_copy (trial->chains[VC_BASE_COMMIT].absent));
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
vc_trial_effect (VcTrial *trial, guint index, VcBase first, VcEffect *effect, GError **error)
{
  *effect = (VcEffect){ 0 };
  const VcChain *pinned = &trial->chains[VC_BASE_PINNED];
  for (guint turn = 0; turn < VC_BASE_COUNT && effect->changes == NULL; turn++)
    {
      VcBase base = (first + turn) % VC_BASE_COUNT;
      const VcChain *chain = &trial->chains[base];
      /* The commit only stands in for the pinned tree, and may be far away. */
      if (turn > 0 && base == VC_BASE_COMMIT && pinned->absent == NULL)
        break;
      if (!reach (trial, base, index + 1, error))
        return FALSE;
      if (chain->absent == NULL && chain->changes->pdata[index] != NULL)
        *effect = (VcEffect){ chain->changes->pdata[index], chain->start };
    }
  return pinned->absent == NULL || trial->chains[VC_BASE_COMMIT].absent == NULL
         || fail_absent (trial, error);
}

VcTree *
vc_trial_result (VcTrial *trial, GError **error)
{
  for (VcBase base = 0; base < VC_BASE_COUNT; base++)
    {
      if (!reach (trial, base, trial->candidates->len, error))
        return NULL;
      if (trial->chains[base].absent == NULL)
        return vc_overlay_tree (trial->chains[base].overlay);
    }
  fail_absent (trial, error);
  return NULL;
}

const VcBackport *
vc_trial_fix (VcTrial *trial, guint index, const VcPin *pin, GError **error)
{
  const VcStep *step = ((const VcCandidate *) trial->candidates->pdata[index])->step;
  VcStep fix = { .kind = VC_STEP_BACKPORT, .name = step->fixed_by, .subject = step->fixed_by };
  if (trial->fixes->pdata[index] == NULL
      && (trial->fixes->pdata[index] = vc_backport_open (&pin->scope, &fix, error)) == NULL)
    vc_error_within (error, "%s:%u: fixed_by", step->node->file, step->node->line);
  return trial->fixes->pdata[index];
}
