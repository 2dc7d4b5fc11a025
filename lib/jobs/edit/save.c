#include "jobs/edit/save.h"

#include "base/error.h"
#include "base/path.h"
#include "jobs/apply/apply.h"
#include "jobs/edit/amend.h"
#include "jobs/edit/commits.h"
#include "jobs/edit/copied.h"
#include "jobs/edit/edit.h"
#include "jobs/edit/variants.h"
#include "package/worktree/repository.h"

#include <string.h>

typedef struct
{
  const VcContext *context;
  const VcOperand *operand;
  const VcSaveOptions *options;
  const char *name; /* or NULL */
  VcEdited *edited;
  VcOwner *owner;
  VcSaved *saved;
} Save;

void
vc_saved_free (VcSaved *saved)
{
  g_free (saved->source);
  g_free (saved->dependency);
  g_ptr_array_unref (saved->patches);
  g_ptr_array_unref (saved->dropped);
  g_clear_pointer (&saved->changes, g_ptr_array_unref);
  g_free (saved);
}

/* The steps that edits can go into: the VcRecipeSteps, or a checkout's VcCarriedPatches. */
static const GPtrArray *
steps_of (const VcEdited *edited)
{
  const VcPackage *package = edited->worktree->package;
  return package->is_owned ? vc_package_declaration (package)->patches : package->written;
}

/* The name and place of one such step. */
typedef struct
{
  const char *name;
  const char *patch; /* the path or URL of its file; NULL if it is no patch */
  const char *file;  /* where it is written */
  guint line;
} Known;

static Known
step_at (const VcEdited *edited, guint index)
{
  const VcPackage *package = edited->worktree->package;
  if (package->is_owned)
    {
      const VcCarriedPatch *patch = steps_of (edited)->pdata[index];
      const VcDeclaration *declaration = vc_package_declaration (package);
      const char *path = patch->path != NULL ? patch->path : patch->label;
      return (Known){ vc_path_name (path), patch->from_registry ? NULL : path, declaration->file,
                      declaration->line };
    }
  const VcRecipeStep *step = steps_of (edited)->pdata[index];
  return (Known){ step->name, step->kind == VC_STEP_PATCH ? step->subject : NULL, step->node->file,
                  step->node->line };
}

/* Is @step the patch that --name means? In a checkout, a bare name was given a prefix and an ending
 * when it was saved. */
static gboolean
is_named (const Save *save, Known step)
{
  const char *given = save->options->name;
  g_autofree char *ending = g_strconcat ("/", save->name, NULL);
  if (strcmp (step.name, save->name) == 0 || strcmp (step.name, given) == 0)
    return TRUE;
  if (step.patch == NULL)
    return FALSE;
  if (g_str_has_suffix (step.patch, ending) || strcmp (step.patch, save->name) == 0)
    return TRUE;
  g_autofree char *escaped = g_regex_escape_string (given, -1);
  g_autofree char *pattern = g_strdup_printf ("(^|[-_])%s\\.(patch|diff)$", escaped);
  return save->operand->files != NULL && save->options->amend
         && g_regex_match_simple (pattern, step.name, G_REGEX_RAW, 0);
}

/* The position of the last step that --name means or, with no --name, of the last patch. -1 if
 * there is none. */
static int
find_step (const Save *save, const VcEdited *edited)
{
  for (guint i = steps_of (edited)->len; i-- > 0;)
    {
      Known step = step_at (edited, i);
      if (save->name != NULL ? is_named (save, step) : step.patch != NULL)
        return (int) i;
    }
  return -1;
}

/* The one folder that has edits. If none has, it is the one that has the named step, since an
 * earlier run must have saved its edits. */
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
                    "both %s and %s have edits, and a patch is for one tree", best->worktree->root,
                    rival->worktree->root);
      vc_error_hint (error, "choose with --only SOURCE, --dependency NAME or --path FOLDER");
      return NULL;
    }
  return best;
}

static gboolean
check_step (const Save *save, int index, GError **error)
{
  if (index >= 0)
    {
      Known step = step_at (save->edited, (guint) index);
      gboolean amends = save->options->amend;
      if (amends && step.patch != NULL)
        return TRUE;
      vc_error_set_at (error, VC_ERROR_INVALID, step.file, step.line,
                       amends ? "%s is not a patch" : "there is a step called %s already",
                       step.name);
      vc_error_hint (error, amends ? "save a new one"
                                   : "choose another name, or fold the edits into it with --amend");
      return FALSE;
    }
  if (!save->options->amend)
    return TRUE;

  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (guint i = 0; i < steps_of (save->edited)->len; i++)
    if (step_at (save->edited, i).patch != NULL)
      g_ptr_array_add (names, (char *) step_at (save->edited, i).name);
  vc_error_set (error, VC_ERROR_INVALID, "%s has no patch %s", save->edited->worktree->root,
                save->name != NULL ? save->name : "to amend");
  if (names->len > 0)
    vc_hint_nearest (error, save->name, (const char *const *) names->pdata);
  else
    vc_error_hint (error, "leave --amend out to make one");
  return FALSE;
}

static gboolean
add_patch (const Save *save, const GPtrArray *changes, GError **error)
{
  const VcSaved *saved = save->saved;
  if (vc_compressed_ending (save->name) > 0)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s is a name for a compressed file", save->name);
      vc_error_hint (error, "a new patch is plain text; end its name in .patch");
      return FALSE;
    }
  gboolean has_recipe = save->operand->files == NULL;
  g_autoptr (VcNode) when = has_recipe ? vc_when_for_new_patch (save->edited, changes) : NULL;
  /* In a checkout, a bare name gets the prefix and ending that the project's other patches have. */
  g_autofree char *name
      = has_recipe ? g_strdup (save->name) : vc_path_clean (save->options->name, NULL);
  char *path = vc_owner_add_patch (save->owner, saved->source, saved->dependency, name,
                                   save->options->why, when, changes, error);
  if (path == NULL)
    return FALSE;
  if (when != NULL)
    vc_say (save->context->progress, VC_SAY_NOTICE,
            "%s does not fit with other values of the options, so its step has a `when`",
            save->name);
  g_ptr_array_add (saved->patches, path);

  g_autofree char *tree = vc_recipe_absolute (save->edited->worktree->root);
  const char *inside = vc_path_below (path, tree);
  if (inside == NULL || vc_globs_match (save->edited->worktree->ignore, inside))
    return TRUE;
  vc_error_set (error, VC_ERROR_INVALID,
                "%s would lie in the tree that it patches, as one more edit", path);
  vc_error_hint (error, "keep patches outside %s, or list their folder under `ignore`",
                 save->edited->worktree->root);
  return FALSE;
}

/* Writes the patch again, or drops it if the edits undo it. Adds the new step, or NULL, to @steps
 * under its `order`. */
static gboolean
rewrite_patch (const Save *save, const VcRewrite *rewrite, GHashTable *steps, GError **error)
{
  const VcSaved *saved = save->saved;
  const VcStep *step = rewrite->step;
  const GPtrArray *changes = rewrite->changes;
  gpointer order = GUINT_TO_POINTER (step->written != NULL ? step->written->order : step->position);
  if (changes->len == 0)
    {
      g_hash_table_insert (steps, order, NULL);
      vc_say (save->context->progress, VC_SAY_NOTICE,
              "the edits undo all of %s, so its step is taken out; its file stays", step->name);
      if (step->carried != NULL)
        return vc_owner_drop_patch (save->owner, step->carried, error);
      return vc_owner_drop_step (save->owner, saved->source, saved->dependency, step->written,
                                 FALSE, error);
    }
  VcTree *origin = vc_worktree_origin (save->edited->worktree, error);
  const VcRefresh refresh = { .base = origin, rewrite->effect, origin, changes, NULL };
  VcStep *rewritten = origin != NULL ? vc_owner_rewrite (save->owner, step, refresh, error) : NULL;
  if (rewritten == NULL)
    return FALSE;
  g_hash_table_insert (steps, order, rewritten);
  char *path = vc_owner_replace_step (save->owner, saved->source, saved->dependency, rewritten,
                                      NULL, error);
  if (path != NULL)
    g_ptr_array_add (saved->patches, path);
  return path != NULL;
}

static gboolean
check_for_build (const VcEdited *edited, GError **error)
{
  if (!vc_package_check_none_replaced (edited->worktree->package, edited->changes, error))
    {
      vc_error_hint (error, "your edits are still in %s; --exclude leaves that file out",
                     edited->worktree->root);
      return FALSE;
    }
  if (vc_package_check_patchable (edited->worktree->package, edited->changes, error))
    return TRUE;
  vc_error_hint (error, "leave that file out with --exclude, or `vendor` the dependency");
  return FALSE;
}

static void
free_step (gpointer step)
{
  g_clear_pointer (&step, vc_step_free);
}

static gboolean
record (const Save *save, guint index, GError **error)
{
  const VcEdited *edited = save->edited;
  VcSeries series;
  gboolean ready
      = vc_check_spares_copied_patches (edited->worktree->package, edited->changes, error)
        && vc_owner_choose (save->owner, save->saved->dependency, FALSE, error)
        && (vc_edited_dependency (edited) == NULL || check_for_build (edited, error))
        && vc_worktree_series (edited->worktree, &series, error);
  g_autoptr (GPtrArray) rewrites = ready ? vc_amend (&series, index, edited->changes, error) : NULL;
  gboolean amends = index < steps_of (edited)->len;
  if (rewrites == NULL
      || (amends && !vc_owner_keep_to_version (save->owner, edited->source, error)))
    return FALSE;
  g_autoptr (GHashTable) rewritten = g_hash_table_new_full (NULL, NULL, NULL, free_step);
  for (guint i = 0; i < rewrites->len; i++)
    {
      const VcRewrite *rewrite = rewrites->pdata[i];
      gboolean recorded = rewrite->step != NULL ? rewrite_patch (save, rewrite, rewritten, error)
                                                : add_patch (save, rewrite->changes, error);
      if (!recorded)
        return FALSE;
    }

  if (edited->source != NULL && amends
      && !vc_check_other_variants (edited, steps_of (edited)->pdata[index], rewritten, error))
    return FALSE;
  vc_owner_name_heirs (save->owner, save->context->progress);
  return vc_owner_commit (save->owner, error);
}

/* Applies @source again, because its tree includes what was just saved. That is the patch for a
 * dependency, or a copy of the source's own patches. */
static gboolean
apply_again (const Save *save, VcRecipe *recipe, const VcSource *source, GError **error)
{
  const VcApplyOptions options = { .output = save->options->pick.output };
  g_autofree char *folder = vc_source_folder (source, options.output);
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

/* Gives the folder the stamp of the saved recipe, whose source is now @source. */
static gboolean
restamp (const Save *save, const VcSource *source, gboolean *lags, GError **error)
{
  VcWorktree *worktree = save->edited->worktree;
  g_autoptr (VcPackage) package = vc_package_of_source (save->context, source);
  if (worktree->kind != VC_WORKTREE_CHECKOUT)
    return vc_worktree_restamp (worktree, package, lags, error);
  vc_pin_share_files (package->pin, worktree->parent->pin);
  g_autoptr (VcPackage) child = vc_find_dependency (package, save->saved->dependency, error);
  return child != NULL && vc_worktree_restamp (worktree, child, lags, error);
}

/* The same for a dependency of a checkout. */
static gboolean
restamp_declared (const Save *save, gboolean *lags, GError **error)
{
  g_autoptr (VcBuildFiles) files
      = vc_build_files_open (save->context, save->operand->files->root, error);
  g_autoptr (VcPackage) package
      = files != NULL ? vc_build_files_find (files, save->saved->dependency, error) : NULL;
  return package != NULL && vc_worktree_restamp (save->edited->worktree, package, lags, error);
}

/* Updates the folder's repository, if it has one, to match the new stamp. */
static gboolean
update_repository (const Save *save, gboolean lags, GError **error)
{
  VcWorktree *worktree = save->edited->worktree;
  if (!save->options->commits)
    {
      gboolean is_stamped
          = worktree->stamp != NULL && vc_stamp_same_inputs (worktree->stamp, worktree->wanted);
      return !is_stamped || !vc_repository_is_ours (worktree->root)
             || vc_repository_update (worktree, FALSE, error);
    }
  if (!vc_repository_mark_saved (worktree, lags, error)
      || !vc_worktree_scan (worktree, FALSE, error))
    return FALSE;
  const char *left
      = worktree->made != NULL && !lags ? vc_worktree_first_edit (worktree, TRUE) : NULL;
  if (left != NULL)
    vc_say (save->context->progress, VC_SAY_NOTICE,
            "%s has files that no commit has, such as %s; they are not saved", worktree->root,
            left);
  return TRUE;
}

/* Updates the folders to match the saved recipe. If this fails, running `save` again repeats just
 * this part. Takes over @folders, since `apply` would wait for their locks. */
static gboolean
finish (const Save *save, GPtrArray *folders, GError **error)
{
  const VcEdited *edited = save->edited;
  gboolean has_recipe = edited->source != NULL;
  g_autoptr (VcRecipe) recipe = has_recipe ? vc_recipe_load (vc_operand_path (save->operand),
                                                             edited->source->recipe->chosen, error)
                                           : NULL;
  g_autoptr (GPtrArray) held = folders;
  const VcSource *source = recipe ? vc_recipe_source (recipe, save->saved->source, error) : NULL;
  if (edited->unpicked > 0)
    vc_say (save->context->progress, VC_SAY_NOTICE, "%s still has edits to %u other file%s%s",
            edited->worktree->root, edited->unpicked, edited->unpicked == 1 ? "" : "s",
            has_recipe ? "; `ignore:` in the recipe hides build output" : "");
  gboolean lags = FALSE;
  gboolean done = has_recipe ? source != NULL && restamp (save, source, &lags, error)
                             : restamp_declared (save, &lags, error);
  done = done && update_repository (save, lags, error);
  gboolean has_stale_copy
      = lags && source != NULL && save->saved->dependency == NULL && vc_copies_own_patches (source);
  if (lags && !has_stale_copy)
    vc_say (save->context->progress, VC_SAY_NOTICE,
            "%s lacks other changes to %s; run `vendorctl %s`", edited->worktree->root,
            vc_worktree_maker (edited->worktree),
            edited->worktree->kind == VC_WORKTREE_CHECKOUT ? "edit" : "apply");
  g_clear_pointer (&held, g_ptr_array_unref);
  if (done
      && (source == NULL || (save->saved->dependency == NULL && !has_stale_copy)
          || apply_again (save, recipe, source, error)))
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
      vc_error_hint (error, "give a file name; it goes beside the other patches");
      return NULL;
    }
  return g_strconcat (name, strchr (vc_path_name (name), '.') != NULL ? "" : ".patch", NULL);
}

static gboolean
save_edits (const Save *save, GError **error)
{
  const VcEdited *edited = save->edited;
  if (edited->changes->len == 0)
    return TRUE;
  int index = find_step (save, edited);
  return vc_repository_check_saved (edited->worktree->root, FALSE, error)
         && check_step (save, index, error)
         && record (save, index >= 0 ? (guint) index : steps_of (edited)->len, error);
}

VcSaved *
vc_save (const VcContext *context, const VcOperand *operand, const VcSaveOptions *options,
         GError **error)
{
  g_autofree char *name = options->name != NULL ? patch_name (options->name, error) : NULL;
  if (options->name != NULL && name == NULL)
    return NULL;
  g_autoptr (VcOwner) owner = vc_owner_new (operand, NULL, error);
  g_autoptr (VcBatch) batch
      = owner != NULL ? vc_batch_begin (vc_operand_anchor (operand), context->progress, error)
                      : NULL;
  g_autoptr (GPtrArray) all
      = batch != NULL ? vc_edited_find (context, operand, &options->pick, TRUE, error) : NULL;
  g_autoptr (VcSaved) saved = g_new0 (VcSaved, 1);
  saved->patches = g_ptr_array_new_with_free_func (g_free);
  saved->dropped = g_ptr_array_new_with_free_func (g_free);
  Save save = { context, operand, options, name, NULL, owner, saved };
  if (all == NULL)
    return NULL;
  save.edited
      = options->commits ? vc_commits_choose (all, error) : choose_folder (&save, all, error);
  if (save.edited == NULL || !vc_edited_lock (save.edited, &options->pick, error))
    return NULL;

  owner->batch = batch;
  saved->source = save.edited->source != NULL ? g_strdup (save.edited->source->name) : NULL;
  saved->dependency = g_strdup (vc_edited_dependency (save.edited));
  saved->changes = g_ptr_array_ref (save.edited->changes);
  if (options->commits ? !vc_commits_record (save.edited, owner, saved, error)
                       : !save_edits (&save, error))
    return NULL;
  return finish (&save, g_steal_pointer (&all), error) ? g_steal_pointer (&saved) : NULL;
}
