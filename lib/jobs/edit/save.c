#include "jobs/edit/save.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "jobs/apply/apply.h"
#include "jobs/edit/amend.h"
#include "patch/diff.h"
#include "recipe/edit.h"

#include <string.h>

typedef struct
{
  const VcContext *context;
  const VcRecipe *recipe;
  const VcSaveOptions *options;
  const char *name; /* or NULL */
  VcEdited *edited;
  VcRecipeEdit *edit;
  VcBatch *batch;
  VcSaved *saved;
} Save;

void
vc_saved_free (VcSaved *saved)
{
  g_free (saved->source);
  g_free (saved->dependency);
  g_ptr_array_unref (saved->patches);
  g_clear_pointer (&saved->changes, g_ptr_array_unref);
  g_free (saved);
}

static const GPtrArray *
steps_of (const VcEdited *edited)
{
  return edited->checkout != NULL ? edited->checkout->steps : edited->source->steps;
}

/* The position of the last step with the name, or with none of the last patch. -1 if not there. */
static int
find_step (const Save *save, const VcEdited *edited)
{
  const GPtrArray *steps = steps_of (edited);
  const char *name = save->name;
  g_autofree char *ending = g_strconcat ("/", name, NULL);
  for (guint i = steps->len; i-- > 0;)
    {
      const VcStep *step = steps->pdata[i];
      if ((step->kind == VC_STEP_PATCH
           && (name == NULL || g_str_has_suffix (step->subject, ending)))
          || (name != NULL
              && (strcmp (step->name, name) == 0 || strcmp (step->name, save->options->name) == 0)))
        return (int) i;
    }
  return -1;
}

/* The one folder with edits. With none, the one that has the step: an earlier run saved them. */
static VcEdited *
choose_folder (const Save *save, const GPtrArray *all, GError **error)
{
  VcEdited *best = NULL;
  const VcEdited *rival = NULL;
  int best_claim = 0;
  for (guint i = 0; i < all->len; i++)
    {
      VcEdited *edited = all->pdata[i];
      gboolean named = save->name != NULL && find_step (save, edited) >= 0;
      gboolean has_edits = edited->changes->len > 0;
      int claim = has_edits ? 2 + (named && save->options->amend) : named;
      if (claim > best_claim)
        {
          best = edited;
          best_claim = claim;
          rival = NULL;
        }
      else if (claim == best_claim && has_edits)
        rival = edited;
    }
  if (best == NULL)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "there are no edits to save");
      vc_error_hint (error, "`vendorctl diff` shows what counts as one");
      return NULL;
    }
  if (rival != NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "both %s and %s have edits, and a patch is for one tree", best->folder,
                    rival->folder);
      vc_error_hint (error, "choose with --only SOURCE, --dependency NAME or --path FOLDER");
      return NULL;
    }
  return best;
}

static gboolean
check_step (const Save *save, int index, GError **error)
{
  const GPtrArray *steps = steps_of (save->edited);
  const VcStep *step = index >= 0 ? steps->pdata[index] : NULL;
  if (!save->options->amend)
    {
      if (step == NULL)
        return TRUE;
      vc_node_fail (step->node, error, "there is a step called %s already", step->name);
      vc_error_hint (error, "choose another name, or fold the edits into it with --amend");
      return FALSE;
    }
  if (step != NULL)
    {
      if (step->kind == VC_STEP_PATCH)
        return TRUE;
      vc_node_fail (step->node, error, "%s is not a patch", step->name);
      vc_error_hint (error, "save a new one");
      return FALSE;
    }

  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (guint i = 0; i < steps->len; i++)
    if (((const VcStep *) steps->pdata[i])->kind == VC_STEP_PATCH)
      g_ptr_array_add (names, ((const VcStep *) steps->pdata[i])->name);
  vc_error_set (error, VC_ERROR_INVALID, "%s has no patch %s", save->edited->folder,
                save->name != NULL ? save->name : "to amend");
  if (names->len > 0)
    vc_hint_nearest (error, save->name, (const char *const *) names->pdata);
  else
    vc_error_hint (error, "leave --amend out to make one");
  return FALSE;
}

static guint
count_readers (const GPtrArray *steps, const char *path)
{
  guint count = 0;
  for (guint i = 0; i < steps->len; i++)
    count += g_strcmp0 (((const VcStep *) steps->pdata[i])->subject, path) == 0;
  return count;
}

/* Is the step's file the outermost recipe's to change, and of use to no other step? */
static gboolean
owns_file (const VcRecipe *recipe, const VcStep *step)
{
  guint readers = 0;
  for (guint i = 0; i < recipe->all_sources->len; i++)
    {
      const VcSource *source = recipe->all_sources->pdata[i];
      readers += count_readers (source->steps, step->subject);
      for (guint k = 0; k < source->dependencies->len; k++)
        readers += count_readers (((const VcDependency *) source->dependencies->pdata[k])->steps,
                                  step->subject);
    }
  g_autofree char *outermost = g_canonicalize_filename (recipe->path, NULL);
  return readers == 1 && !step->pinned && strcmp (step->node->file, outermost) == 0;
}

/* Where the recipe's own copy of another's patch goes. */
static char *
copy_path (const Save *save, const VcStep *step)
{
  const char *folder = vc_recipe_edit_patch_dir (save->edit);
  const char *name = vc_path_name (step->subject);
  char *path = g_build_filename (folder, name, NULL);
  for (guint number = 2;
       g_file_test (path, G_FILE_TEST_EXISTS)
       || g_ptr_array_find_with_equal_func (save->saved->patches, path, g_str_equal, NULL);
       number++)
    {
      const char *dot = strrchr (name, '.');
      g_free (path);
      path = g_strdup_printf ("%s/%.*s-%u.patch", folder,
                              (int) (dot != NULL ? (gsize) (dot - name) : strlen (name)), name,
                              number);
    }
  return path;
}

/* Takes over @path. */
static void
put_patch (const Save *save, char *path, GBytes *text)
{
  vc_batch_put (save->batch, path, text);
  g_ptr_array_add (save->saved->patches, path);
}

static gboolean
add_patch (const Save *save, GBytes *text, GError **error)
{
  g_autofree char *path
      = g_build_filename (vc_recipe_edit_patch_dir (save->edit), save->name, NULL);
  g_autoptr (GBytes) there = vc_read_file (path, NULL);
  if (there != NULL ? !g_bytes_equal (there, text) : g_file_test (path, G_FILE_TEST_EXISTS))
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s already exists", path);
      vc_error_hint (error, "choose another name");
      return FALSE;
    }
  g_autofree char *tree = vc_recipe_absolute (save->edited->folder);
  const char *inside = vc_path_below (path, tree);
  if (inside != NULL && !vc_globs_match (save->edited->source->ignore, inside))
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "%s would lie in the tree that it patches, as one more edit", path);
      vc_error_hint (error, "keep patches outside %s, or list their folder under `ignore`",
                     save->edited->folder);
      return FALSE;
    }
  put_patch (save, g_steal_pointer (&path), text);
  g_autoptr (VcNode) step = vc_node_new_map ("patch", save->name, "why", save->options->why, NULL);
  return vc_recipe_edit_append_step (save->edit, save->saved->source, save->saved->dependency, step,
                                     error);
}

static gboolean
rewrite_patch (const Save *save, const VcStep *step, GBytes *text, GError **error)
{
  const VcSaved *saved = save->saved;
  if (g_bytes_get_size (text) == 0)
    {
      vc_say (save->context->progress, VC_SAY_NOTICE,
              "the edits undo all of %s, so its step is taken out; its file stays", step->name);
      return vc_recipe_edit_remove_step (save->edit, saved->source, saved->dependency, step, error);
    }
  if (owns_file (save->recipe, step))
    {
      put_patch (save, g_strdup (step->subject), text);
      return TRUE;
    }
  if (step->reverse)
    {
      vc_node_fail (step->node, error, "%s is reversed, and not this recipe's to change",
                    step->name);
      vc_error_hint (error, "save the edits as a new patch");
      return FALSE;
    }
  char *path = copy_path (save, step);
  put_patch (save, path, text);
  return vc_recipe_edit_repoint_step (save->edit, saved->source, saved->dependency, step, path,
                                      step->strip, error);
}

/* A step that Bazel could not apply would leave a recipe that no longer does. */
static gboolean
check_for_build (const VcEdited *edited, GError **error)
{
  const VcDependencyBase *base = edited->checkout->base;
  const GPtrArray *carried = base->declaration->patches;
  VcPatchOptions options = { .strip = 1, .applier = VC_APPLIER_BAZEL };
  if (base->declaration->system != VC_SYSTEM_BAZEL || (base->entry && base->entry->vendor != NULL))
    return TRUE;
  if (carried->len > 0)
    options.applier = ((const VcCarriedPatch *) carried->pdata[0])->applier;
  g_autoptr (GBytes) text = vc_diff_write (edited->changes, NULL, &options, error);
  if (text == NULL)
    vc_error_hint (error, "leave that file out with --exclude, or `vendor` the dependency");
  return text != NULL;
}

static gboolean
record (const Save *save, guint index, GError **error)
{
  const VcEdited *edited = save->edited;
  const VcCheckout *checkout = edited->checkout;
  const VcStepScope scope = vc_step_scope (save->context, edited->source);
  VcAmendment amendment = {
    .steps = steps_of (edited), .index = index, .name = save->name, .preamble = save->options->why
  };
  amendment.scope = checkout != NULL ? &checkout->base->scope : &scope;
  amendment.base = checkout != NULL ? checkout->base->tree : vc_work_origin (edited->work, error);
  if (checkout == NULL && edited->source->dependencies->len > 0)
    amendment.source = edited->source;
  if (amendment.base == NULL || (checkout != NULL && !check_for_build (edited, error)))
    return FALSE;

  g_autoptr (GPtrArray) rewrites = vc_amend (&amendment, edited->changes, error);
  for (guint i = 0; rewrites != NULL && i < rewrites->len; i++)
    {
      const VcRewrite *rewrite = rewrites->pdata[i];
      if (rewrite->step != NULL ? !rewrite_patch (save, rewrite->step, rewrite->text, error)
                                : !add_patch (save, rewrite->text, error))
        return FALSE;
    }
  if (checkout != NULL)
    vc_checkout_mark (checkout, edited->changes, save->batch);
  return rewrites != NULL && vc_recipe_edit_commit (save->edit, save->batch, error);
}

/* The tree of a dependency's source holds the patch that the build applies. */
static gboolean
update_parent (const Save *save, VcRecipe *recipe, const VcSource *source, GError **error)
{
  const VcApplyOptions options = { .output = save->options->pick.output };
  g_autofree char *folder = g_build_filename (options.output, source->into, NULL);
  if (!g_file_test (folder, G_FILE_TEST_EXISTS))
    return TRUE;
  vc_recipe_narrow (recipe, (char *[]){ source->name, NULL });
  g_autoptr (GError) problem = NULL;
  g_autoptr (GPtrArray) applied = vc_apply (save->context, recipe, &options, &problem);
  if (g_error_matches (problem, VC_ERROR, VC_ERROR_REFUSED))
    vc_say (save->context->progress, VC_SAY_NOTICE,
            "%s does not have the step yet, as `vendorctl apply` says: %s", source->into,
            vc_error_text (problem));
  else if (problem != NULL)
    g_propagate_error (error, g_steal_pointer (&problem));
  return applied != NULL || problem != NULL;
}

/* Makes the source's tree agree with the saved recipe. A later run can do this alone. Takes over
 * @folders, whose locks `apply` would wait for. */
static gboolean
finish (const Save *save, GPtrArray *folders, GError **error)
{
  const VcEdited *edited = save->edited;
  g_autoptr (VcRecipe) recipe = vc_recipe_load (save->recipe->path, edited->source->options, error);
  g_autoptr (GPtrArray) held = folders;
  const VcSource *source = recipe ? vc_recipe_source (recipe, save->saved->source, error) : NULL;
  if (edited->unpicked > 0)
    vc_say (save->context->progress, VC_SAY_NOTICE,
            "%s still has edits to %u other file%s; `ignore:` in the recipe hides build output",
            edited->folder, edited->unpicked, edited->unpicked == 1 ? "" : "s");
  VcWork *work = edited->work;
  if (work == NULL)
    g_clear_pointer (&held, g_ptr_array_unref);
  if (source != NULL
      && (work != NULL ? vc_work_restamp (work, source, error)
                       : update_parent (save, recipe, source, error)))
    return TRUE;
  vc_error_hint (error, "the edits are saved; the same command again brings the tree up to date");
  return FALSE;
}

static char *
patch_name (const char *given, GError **error)
{
  g_autofree char *name = vc_path_clean (given, NULL);
  if (name == NULL || *name == '\0' || vc_path_has_git (name))
    {
      vc_error_set (error, VC_ERROR_INVALID, "\"%s\" cannot be a patch's name", given);
      vc_error_hint (error, "give a file name; it goes in the recipe's `patch_dir`");
      return NULL;
    }
  return g_strconcat (name, strchr (vc_path_name (name), '.') != NULL ? "" : ".patch", NULL);
}

VcSaved *
vc_save (const VcContext *context, const VcRecipe *recipe, const VcSaveOptions *options,
         GError **error)
{
  g_autofree char *name = options->name != NULL ? patch_name (options->name, error) : NULL;
  if (options->name != NULL && name == NULL)
    return NULL;
  g_autoptr (VcRecipeEdit) edit = vc_recipe_edit_new (recipe, NULL, error);
  g_autoptr (VcBatch) batch = edit ? vc_batch_begin (recipe->path, context->progress, error) : NULL;
  g_autoptr (GPtrArray) all
      = batch != NULL ? vc_edited_find (context, recipe, &options->pick, TRUE, error) : NULL;
  g_autoptr (VcSaved) saved = g_new0 (VcSaved, 1);
  saved->patches = g_ptr_array_new_with_free_func (g_free);
  Save save = { context, recipe, options, name, NULL, edit, batch, saved };
  if (all == NULL || (save.edited = choose_folder (&save, all, error)) == NULL
      || !vc_edited_lock (context, save.edited, &options->pick, error))
    return NULL;

  saved->source = g_strdup (save.edited->source->name);
  saved->dependency = g_strdup (vc_edited_dependency (save.edited));
  saved->changes = g_ptr_array_ref (save.edited->changes);
  int index = find_step (&save, save.edited);
  if (saved->changes->len > 0
      && (!check_step (&save, index, error)
          || !record (&save, index >= 0 ? (guint) index : steps_of (save.edited)->len, error)))
    return NULL;
  return finish (&save, g_steal_pointer (&all), error) ? g_steal_pointer (&saved) : NULL;
}
