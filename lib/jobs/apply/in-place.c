#include "jobs/apply/in-place.h"

#include "base/error.h"
#include "package/steps/patch.h"
#include "patch/apply.h"

/* The files on disk, with those that are still as we made them put back to @earlier's. */
static VcManifest *
less_our_changes (const VcWork *work, const VcManifest *earlier)
{
  VcManifest *files = vc_manifest_new ();
  for (VcJoin join = { .of = { work->disk.files, work->made, earlier } }; vc_join_next (&join);)
    {
      gboolean ours = earlier != NULL && vc_entry_equal (join.entry[0], join.entry[1]);
      const VcEntry *entry = join.entry[ours ? 2 : 0];
      if (entry != NULL && entry->mode != VC_MODE_OTHER)
        vc_manifest_add (files, entry);
    }
  return files;
}

/* The steps, less the first patches if another tool has applied them. One by one, they could not be
 * recognised under the later ones. */
static GPtrArray *
steps_to_run (const VcWork *work)
{
  const GPtrArray *steps = work->source->steps;
  g_autoptr (GPtrArray) patches = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_patch_free);
  g_autofree VcPatchOptions *options = g_new (VcPatchOptions, steps->len + 1);
  g_autofree VcPatchFit *fits = g_new (VcPatchFit, steps->len + 1);
  gboolean known = TRUE;
  for (guint i = 0; known && i < steps->len; i++)
    {
      const VcStep *step = steps->pdata[i];
      if (step->kind != VC_STEP_PATCH)
        continue;
      VcPatch *patch = vc_step_patch (work->context, step, &options[patches->len], NULL);
      known = patch != NULL;
      if (known)
        g_ptr_array_add (patches, patch);
    }
  g_autoptr (VcOverlay) trial = vc_overlay_new (work->origin);
  known = known && patches->len > 1 && vc_patches_apply (patches, options, trial, fits, NULL);

  GPtrArray *rest = g_ptr_array_new ();
  for (guint i = 0, patch = 0; i < steps->len; i++)
    {
      VcStep *step = steps->pdata[i];
      if (known && step->kind == VC_STEP_PATCH && fits[patch++] == VC_PATCH_ALREADY)
        vc_say (work->context->progress, VC_SAY_NOTICE,
                "%s was skipped: its change is already in %s", step->name, work->place->root);
      else
        g_ptr_array_add (rest, step);
    }
  return rest;
}

static gboolean
build (VcWork *work, GError **error)
{
  if (vc_work_origin (work, error) == NULL)
    return FALSE;
  const VcSource *source = work->source;
  VcSource rest = *source;
  g_autoptr (GPtrArray) steps = steps_to_run (work);
  rest.steps = steps;
  work->source = &rest;
  gboolean built = vc_work_build (work, error);
  work->source = source;
  return built;
}

gboolean
vc_in_place_plan (VcWork *work, gboolean force, VcPlan *plan, GError **error)
{
  const VcStamp *stamp = force ? NULL : work->place->stamp;
  VcCache *cache = work->context->cache;
  if (!vc_work_scan (work, TRUE, error))
    return FALSE;
  g_autoptr (VcManifest) earlier
      = stamp != NULL && work->made != NULL ? vc_origin_files_load (cache, stamp) : NULL;
  if (stamp != NULL && earlier == NULL && !vc_digest_equal (&stamp->steps, &work->wanted->steps))
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "other steps have run on %s, and the cache has forgotten how to undo them",
                    work->place->root);
      vc_error_hint (error, "unpack it afresh, or use --force to run the steps on it as it is");
      return FALSE;
    }

  g_clear_pointer (&work->pinned, vc_tree_unref);
  g_clear_pointer (&work->origin_files, vc_manifest_unref);
  work->origin_files = less_our_changes (work, earlier);
  work->wanted->from = VC_MADE_IN_PLACE;
  work->wanted->stand_in = vc_manifest_digest (work->origin_files, NULL);
  vc_origin_files_save (cache, work->wanted, work->origin_files);

  /* The steps have started from every file as it is, so nothing here counts as an edit. */
  g_clear_pointer (&work->made, vc_manifest_unref);
  work->made = less_our_changes (work, NULL);
  return build (work, error) && vc_plan (work, FALSE, plan, error);
}
