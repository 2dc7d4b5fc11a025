/* Judges a patch, or a stack of them, as a whole. */
#include "patch/apply.h"

#include "base/error.h"
#include "patch/run.h"
#include "tree/read-once.h"

#include <string.h>

#define MOST_SHOWN 10
#define MOST_STRIP_TRIED 4

static void
placement_free (gpointer data)
{
  VcPlacement *placement = data;
  g_free (placement->path);
  g_free (placement->problem);
  g_free (placement);
}

GPtrArray *
vc_placements_new (void)
{
  return g_ptr_array_new_with_free_func (placement_free);
}

VcPlacement *
vc_run_note (VcPatchRun *run, const VcFileDiff *file, const VcHunk *hunk, const char *path,
             VcVerdict fit)
{
  VcPlacement *placement = g_new (VcPlacement, 1);
  *placement = (VcPlacement){ fit, file, hunk, g_strdup (path),
                              .patch_line = hunk != NULL ? hunk->line : file->line };
  g_ptr_array_add (run->placements, placement);
  return placement;
}

VcPlacement *
vc_run_fail (VcPatchRun *run, const VcFileDiff *file, const VcHunk *hunk, const char *path,
             const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  VcPlacement *placement = vc_run_note (run, file, hunk, path, VC_VERDICT_CONFLICT);
  placement->problem = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  run->tally[VC_VERDICT_CONFLICT]++;
  return placement;
}

gboolean
vc_run_is_over (const VcPatchRun *run)
{
  return run->undo && run->tally[VC_VERDICT_UPSTREAMED] + run->tally[VC_VERDICT_CONFLICT] > 0;
}

static void
run_clear (VcPatchRun *run)
{
  g_clear_pointer (&run->overlay, vc_overlay_unref);
  g_clear_pointer (&run->placements, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcPatchRun, run_clear)

static gboolean
run_on (VcPatchRun *run, const VcPatch *patch, const VcPatchOptions *options, gboolean undo,
        VcOverlay *base, GError **error)
{
  *run = (VcPatchRun){ patch,
                       options,
                       vc_applier_rules (options->applier),
                       undo,
                       !options->reverse == !undo ? VC_OLD : VC_NEW,
                       vc_overlay_new (vc_overlay_tree (base)),
                       .placements = vc_placements_new () };
  return vc_run_files (run, error);
}

static guint
applied (const VcPatchRun *run)
{
  return run->tally[VC_VERDICT_CLEAN] + run->tally[VC_VERDICT_MOVED];
}

static VcVerdict
fit_of (const VcPatchRun *run)
{
  if (run->tally[VC_VERDICT_CONFLICT] > 0
      || (applied (run) > 0 && run->tally[VC_VERDICT_UPSTREAMED] > 0))
    return VC_VERDICT_CONFLICT;
  if (applied (run) == 0)
    return VC_VERDICT_UPSTREAMED;
  return run->tally[VC_VERDICT_MOVED] > 0 ? VC_VERDICT_MOVED : VC_VERDICT_CLEAN;
}

/* Another strip level at which the patch applies, or -1. */
static int
better_strip (const VcPatchRun *failed, VcOverlay *base)
{
  VcPatchOptions options = *failed->options;
  for (options.strip = 0; options.strip <= MOST_STRIP_TRIED; options.strip++)
    {
      g_auto (VcPatchRun) run = { 0 };
      if (options.strip != failed->options->strip
          && run_on (&run, failed->patch, &options, FALSE, base, NULL)
          && fit_of (&run) <= VC_VERDICT_MOVED)
        return (int) options.strip;
    }
  return -1;
}

/* Fails a try that succeeded for no good reason. One case is files that look deleted already only
 * because the strip level is wrong. The other is hunks that may have matched similar lines, left by
 * an earlier run. Returns TRUE in the first case. */
static gboolean
reject_guesses (VcPatchRun *run, VcOverlay *base)
{
  if (run->tally[VC_VERDICT_CONFLICT] > 0 || run->placements->len == 0 || !run->rules->careful)
    return FALSE;
  const VcPlacement *first = run->placements->pdata[0];
  if (run->missing == run->patch->files->len && better_strip (run, base) >= 0)
    {
      vc_run_fail (run, first->file, NULL, first->path, "there is no file %s", first->path);
      run->tally[VC_VERDICT_UPSTREAMED] = 0;
      return TRUE;
    }
  if (run->guessed > 0 && run->guessed == applied (run))
    vc_run_fail (run, first->file, first->hunk, first->path,
                 "the lines to remove from %s are not where the patch says, and it has no context "
                 "to tell them from look-alikes",
                 first->path);
  return FALSE;
}

/* Fails a try that only swaps the names of files, which a second run would swap back. */
static void
reject_swap (VcPatchRun *run)
{
  if (run->traded == 0 || run->traded != applied (run) || run->tally[VC_VERDICT_CONFLICT] > 0)
    return;
  const VcPlacement *first = run->placements->pdata[0];
  vc_run_fail (run, first->file, NULL, first->path,
               "the patch only swaps the names of files, so nothing shows whether it is applied"
               "\n  make it with `git diff --no-renames`, or use it as a step of a recipe");
}

static void
add_failure (const VcPatchRun *run, const VcPlacement *placement, const char *problem,
             GError **error)
{
  GError *failure = NULL;
  vc_error_set_at (&failure, VC_ERROR_CONFLICT, run->patch->name, placement->patch_line, "%s",
                   problem);
  vc_error_collect (error, failure);
}

/* Sets *@error, with a failure for each part that did not fit. */
static void
describe_failure (const VcPatchRun *run, VcOverlay *base, GError **error)
{
  const VcPlacement *there = NULL;
  guint failures = 0;
  for (guint i = 0; i < run->placements->len; i++)
    {
      const VcPlacement *placement = run->placements->pdata[i];
      if (placement->fit == VC_VERDICT_UPSTREAMED && there == NULL)
        there = placement;
      if (placement->fit != VC_VERDICT_CONFLICT || ++failures > MOST_SHOWN)
        continue;
      g_autofree char *problem = g_strdup (placement->problem);
      if (failures == MOST_SHOWN && run->tally[VC_VERDICT_CONFLICT] > MOST_SHOWN)
        {
          g_free (problem);
          problem = g_strdup_printf ("%s\n  and %u more", placement->problem,
                                     run->tally[VC_VERDICT_CONFLICT] - MOST_SHOWN);
        }
      add_failure (run, placement, problem, error);
    }

  gboolean partly = there != NULL && run->tally[VC_VERDICT_UPSTREAMED] > 0 && !run->unsafe;
  if (partly)
    {
      g_autofree char *problem = g_strdup_printf (
          "the patch is partly applied: this change to %s is already there, and others are not",
          there->path);
      add_failure (run, there, problem, error);
      (*error)->code = VC_ERROR_PARTLY;
    }
  else if (run->unsafe && *error != NULL)
    (*error)->code = VC_ERROR_REFUSED;

  int strip = run->missing > 0 && applied (run) == 0 ? better_strip (run, base) : -1;
  if (strip >= 0)
    vc_error_hint (error, "it applies with strip level %d (-p%d, or `strip: %d` in a recipe)",
                   strip, strip, strip);
  else if (partly)
    vc_error_hint (error, "take the changes that are there out of the patch");
}

static void
add_failed_paths (const VcPatchRun *run, GPtrArray *paths)
{
  for (guint i = 0; i < run->placements->len; i++)
    {
      const VcPlacement *placement = run->placements->pdata[i];
      if (placement->fit == VC_VERDICT_CONFLICT
          && (paths->len == 0 || strcmp (paths->pdata[paths->len - 1], placement->path) != 0))
        g_ptr_array_add (paths, g_strdup (placement->path));
    }
}

typedef struct
{
  const VcPatch *const *patches;
  const VcPatchOptions *options; /* one for each */
  guint count;
  VcVerdict *fits;
  GPtrArray *failed_paths; /* or NULL */
  gboolean may_be_there;   /* an earlier run may have applied them */
} Stack;

/* Applies the patches from @first on. Sets *@sure if all fit so well that they cannot have been
 * applied before. If a patch does not fit, @misfit is set, and the function still succeeds. */
static gboolean
push (const Stack *stack, guint first, VcOverlay *overlay, gboolean *sure, GError **misfit,
      GError **error)
{
  *sure = TRUE;
  for (guint i = first; i < stack->count && *misfit == NULL; i++)
    {
      g_auto (VcPatchRun) run = { 0 };
      if (!run_on (&run, stack->patches[i], &stack->options[i], FALSE, overlay, error))
        return FALSE;
      gboolean misplaced = reject_guesses (&run, overlay);
      /* A later patch would show whether this one is there. */
      if (stack->may_be_there && i + 1 == stack->count)
        reject_swap (&run);
      stack->fits[i] = fit_of (&run);
      gboolean alone = stack->count == 1 && !run.layered;
      *sure &= misplaced
               || (run.doubtful == 0
                   && (stack->fits[i] == VC_VERDICT_CLEAN
                       || (alone && stack->fits[i] != VC_VERDICT_CONFLICT)));
      if (stack->fits[i] == VC_VERDICT_CONFLICT)
        describe_failure (&run, overlay, misfit);
      else if (stack->fits[i] != VC_VERDICT_UPSTREAMED)
        vc_overlay_fold (run.overlay, overlay);
      if (stack->fits[i] == VC_VERDICT_CONFLICT && stack->failed_paths != NULL)
        add_failed_paths (&run, stack->failed_paths);
    }
  return TRUE;
}

/* Counts how many of the first patches are applied already. A later patch may hide an earlier one's
 * lines, so they are undone from the last to the first. If one cannot be undone, the count starts
 * again with the patch before it. */
static gboolean
count_present (const Stack *stack, VcTree *base, guint *present, GError **error)
{
  g_autoptr (VcOverlay) undone = NULL;
  *present = 0;
  for (guint i = stack->count; i > 0;)
    {
      if (*present == 0)
        {
          g_clear_pointer (&undone, vc_overlay_unref);
          undone = vc_overlay_new (base);
        }
      g_auto (VcPatchRun) run = { 0 };
      if (!run_on (&run, stack->patches[i - 1], &stack->options[i - 1], TRUE, undone, error))
        return FALSE;
      if (!vc_run_is_over (&run) && (*present > 0 || applied (&run) > run.doubtful))
        {
          vc_overlay_fold (run.overlay, undone);
          *present = MAX (*present, i);
        }
      else if (*present > 0)
        {
          *present = 0;
          continue;
        }
      i--;
    }
  return TRUE;
}

static gboolean
apply_stack (const Stack *stack, VcOverlay *overlay, GError **error)
{
  g_autoptr (VcTree) base = vc_read_once_tree_new (vc_overlay_tree (overlay));
  g_autoptr (VcOverlay) result = vc_overlay_new (base);
  g_autoptr (GError) misfit = NULL;
  guint present = 0;
  gboolean sure;
  if (!push (stack, 0, result, &sure, &misfit, error))
    return FALSE;
  gboolean careful = stack->count > 0 && vc_applier_rules (stack->options->applier)->careful;
  if (!sure && (careful || misfit != NULL) && !count_present (stack, base, &present, error))
    return FALSE;

  if (present > 0)
    {
      for (guint i = 0; i < present; i++)
        stack->fits[i] = VC_VERDICT_UPSTREAMED;
      g_clear_error (&misfit);
      vc_overlay_unref (result);
      result = vc_overlay_new (base);
      if (!push (stack, present, result, &sure, &misfit, error))
        return FALSE;
    }
  if (misfit != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&misfit));
      return FALSE;
    }
  vc_overlay_fold (result, overlay);
  return TRUE;
}

gboolean
vc_patch_apply (const VcPatch *patch, const VcPatchOptions *options, VcOverlay *overlay,
                VcVerdict *verdict, GPtrArray *failed_paths, GError **error)
{
  return apply_stack (&(Stack){ &patch, options, 1, verdict, failed_paths, FALSE }, overlay, error);
}

gboolean
vc_patches_apply (const GPtrArray *patches, const VcPatchOptions *options, VcOverlay *overlay,
                  VcVerdict *fits, GError **error)
{
  Stack stack
      = { (const VcPatch *const *) patches->pdata, options, patches->len, fits, NULL, TRUE };
  return apply_stack (&stack, overlay, error);
}

static gboolean
has_hint (const GError *error)
{
  const GError *failure;
  for (guint i = 0; (failure = vc_error_failure (error, i)) != NULL; i++)
    if (*vc_error_hints (failure) != NULL)
      return TRUE;
  return FALSE;
}

void
vc_patch_hint (GError **error, const char *advice)
{
  if (error != NULL && g_error_matches (*error, VC_ERROR, VC_ERROR_CONFLICT) && !has_hint (*error))
    vc_error_hint (error, "%s", advice);
}
