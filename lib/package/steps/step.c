#include "package/steps/step.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/project.h"
#include "base/text.h"
#include "base/url.h"
#include "package/steps/kinds.h"
#include "patch/appliers.h"
#include "patch/diff.h"
#include "patch/prove.h"
#include "patch/select.h"

#include <string.h>

static const VcStepClass *const kinds[] = {
  [VC_STEP_PATCH] = &vc_patch_step,     [VC_STEP_BACKPORT] = &vc_backport_step,
  [VC_STEP_BAZEL] = &vc_bazel_step,     [VC_STEP_CMAKE] = &vc_cmake_step,
  [VC_STEP_COPY] = &vc_copy_step,       [VC_STEP_DELETE] = &vc_delete_step,
  [VC_STEP_REPLACE] = &vc_replace_step, [VC_STEP_APPEND] = &vc_append_step,
};

void
vc_recipe_step_blame (const VcRecipeStep *step, GError **error)
{
  if (step->series != NULL)
    vc_error_locate (error, step->series, step->series_line);
  else
    vc_error_locate (error, step->node->file, step->node->line);
}

VcDownload *
vc_recipe_step_download (const VcRecipeStep *step)
{
  if ((step->kind != VC_STEP_PATCH && step->kind != VC_STEP_COPY) || !step->pinned)
    return NULL;
  const VcPin pin = { .kind = VC_PIN_FILE,
                      .urls = (char *[]){ step->subject, NULL },
                      .sha256 = step->sha256,
                      .integrity = step->integrity };
  return vc_pin_download (&pin, step->name);
}

GBytes *
vc_recipe_step_read (const VcContext *context, const VcRecipeStep *step, GError **error)
{
  g_autoptr (VcDownload) download = vc_recipe_step_download (step);
  if (download != NULL)
    return vc_fetch_bytes (context->fetcher, download, error);
  return vc_read_file (step->subject, error);
}

gboolean
vc_step_read_patterns (const VcStep *step, GStrv *patterns, GError **error)
{
  *patterns = vc_node_texts (vc_node_get (step->node, "paths"));
  for (char **pattern = *patterns; pattern != NULL && *pattern != NULL; pattern++)
    {
      char *clean = vc_path_clean (*pattern, error);
      if (clean == NULL)
        return FALSE;
      g_free (*pattern);
      *pattern = clean;
    }
  return TRUE;
}

/* Takes over @name. */
static VcStep *
step_new (const VcContext *context, VcStepKind kind, char *name)
{
  VcStep *step = g_new (VcStep, 1);
  *step = (VcStep){ .kind = kind,
                    .name = name,
                    .context = context,
                    .paths = g_ptr_array_new_with_free_func (g_free),
                    .named = g_hash_table_new (g_str_hash, g_str_equal) };
  return step;
}

static void
index_paths (VcStep *step)
{
  for (guint i = 0; i < step->paths->len; i++)
    g_hash_table_add (step->named, step->paths->pdata[i]);
}

VcStep *
vc_step_load (const VcRecipeStep *written, VcPin *pin, GError **error)
{
  g_autoptr (VcStep) step = step_new (pin->context, written->kind, g_strdup (written->name));
  step->written = written;
  step->node = written->node;
  step->subject = written->subject;
  /* A `copy` may name another file once a job has filled in a new ${version}. */
  gboolean may_read = step->kind != VC_STEP_COPY
                      || vc_check_readable (pin->context->readable, step->subject, error);
  if (kinds[step->kind]->load == NULL)
    g_ptr_array_add (step->paths, g_strdup (step->subject));
  else if (!may_read || !kinds[step->kind]->load (step, pin, error))
    {
      vc_recipe_step_blame (written, error);
      return NULL;
    }
  index_paths (step);
  return g_steal_pointer (&step);
}

VcStep *
vc_step_of_commit (VcPin *pin, const VcCommitId *commit, GError **error)
{
  g_autoptr (VcStep) step = step_new (pin->context, VC_STEP_BACKPORT, g_strdup (commit->text));
  step->subject = step->name;
  if (!kinds[step->kind]->load (step, pin, error))
    return NULL;
  index_paths (step);
  return g_steal_pointer (&step);
}

/* Projects keep empty patches as placeholders, some with a line of prose, and Bazel takes them. */
static VcPatch *
parse_carried (GBytes *text, const char *name, GError **error)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  static const char *const marks[] = { "@@", "diff -", "+++", "***" };
  for (gsize i = 0; i < G_N_ELEMENTS (marks); i++)
    if (memmem (data, size, marks[i], strlen (marks[i])) != NULL || memchr (data, '\0', size))
      return vc_patch_parse (text, name, error);
  g_autoptr (GBytes) blank = g_bytes_new_static ("", 0);
  return vc_patch_parse (blank, name, error);
}

VcStep *
vc_step_load_carried (const VcContext *context, const VcDeclaration *declaration,
                      const VcCarriedPatch *carried, GBytes *text, GError **error)
{
  const char *path = carried->path != NULL ? carried->path : carried->elsewhere.path;
  g_autofree char *location = vc_url_redact (path != NULL ? path : carried->label);
  g_autoptr (VcStep) step = step_new (context, VC_STEP_PATCH, vc_url_file_name (location));
  step->declaration = declaration;
  step->carried = carried;
  step->options = (VcPatchOptions){ .strip = carried->strip,
                                    .fuzz = vc_applier_rules (carried->applier)->usual_fuzz,
                                    .applier = carried->applier };
  if ((step->patch = parse_carried (text, location, error)) == NULL)
    return NULL;
  /* A rewrite must not add the `diff --git` line that would make git skip the patch. */
  step->options.plain = carried->git_may_skip && !vc_patch_has_git_diff (step->patch);
  if (carried->git_may_skip && !step->options.plain)
    vc_say (context->progress, VC_SAY_NOTICE,
            "%s:%u: %s has a `diff --git` line. " VC_GIT_SKIPS "; " VC_GIT_SKIPS_REMEDY,
            declaration->file, declaration->line, step->name);
  if (carried->overwritten != NULL)
    vc_patch_leave_out (step->patch, &step->options, carried->overwritten);
  vc_patch_paths (step->patch, &step->options, step->paths);
  index_paths (step);
  return g_steal_pointer (&step);
}

VcStep *
vc_step_rewrite (const VcStep *step, GBytes *text, const VcPatchOptions *options, GError **error)
{
  g_autoptr (VcStep) rewritten = step_new (step->context, VC_STEP_PATCH, g_strdup (step->name));
  rewritten->written = step->written;
  rewritten->node = step->node;
  rewritten->carried = step->carried;
  rewritten->declaration = step->declaration;
  rewritten->is_owned = step->is_owned;
  rewritten->options = *options;
  if ((rewritten->patch = vc_patch_parse (text, step->name, error)) == NULL)
    return NULL;
  vc_patch_paths (rewritten->patch, options, rewritten->paths);
  index_paths (rewritten);
  return g_steal_pointer (&rewritten);
}

VcStep *
vc_step_of_changes (const VcContext *context, const char *name, const GPtrArray *changes,
                    const char *preamble, GError **error)
{
  const VcPatchOptions options = { .strip = 1 };
  g_autoptr (GBytes) text = vc_diff_write (changes, preamble, &options, error);
  if (text == NULL)
    return NULL;
  const VcStep blank = { .name = (char *) name, .context = context };
  return vc_step_rewrite (&blank, text, &options, error);
}

void
vc_step_free (VcStep *step)
{
  g_free (step->name);
  g_hash_table_unref (step->named);
  g_ptr_array_unref (step->paths);
  g_clear_pointer (&step->patch, vc_patch_free);
  g_clear_pointer (&step->backport, vc_backport_free);
  g_clear_pointer (&step->copied, g_ptr_array_unref);
  g_clear_pointer (&step->fix, vc_backport_free);
  g_clear_pointer (&step->fix_in_folder, vc_backport_free);
  g_free (step);
}

void
vc_step_fail (const VcStep *step, GError **error, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  vc_error_set (error, VC_ERROR_CONFLICT, "%s", text);
  if (step->node != NULL)
    vc_error_locate (error, step->node->file, step->node->line);
  else if (step->declaration != NULL)
    vc_error_locate (error, step->declaration->file, step->declaration->line);
}

gboolean
vc_step_hash (const VcStep *step, VcHasher *hasher, GError **error)
{
  if (step->written != NULL)
    return vc_recipe_step_hash (step->written, hasher, error);
  gsize size;
  const char *text = vc_text_of (step->patch->text, &size);
  vc_hasher_add (hasher, text, size);
  return TRUE;
}

gboolean
vc_step_is_edit (const VcStep *step)
{
  return step->kind != VC_STEP_PATCH && step->kind != VC_STEP_BACKPORT;
}

gboolean
vc_step_is_empty (const VcStep *step)
{
  return step->patch != NULL && step->patch->files->len == 0;
}

gboolean
vc_step_touches (const VcStep *step, const char *path)
{
  for (guint i = 0; step->kind == VC_STEP_DELETE && i < step->paths->len; i++)
    if (vc_glob_match (step->paths->pdata[i], path))
      return TRUE;
  return g_hash_table_contains (step->named, path);
}

static gboolean
touches_any (const VcStep *step, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    if (vc_step_touches (step, paths->pdata[i]))
      return TRUE;
  return FALSE;
}

gboolean
vc_steps_overlap (const VcStep *a, const VcStep *b)
{
  return touches_any (a, b->paths) || (b->kind == VC_STEP_DELETE && touches_any (b, a->paths));
}

static gboolean
can_read (VcTree *tree, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (tree, paths->pdata[i], &file, NULL))
        return FALSE;
    }
  return TRUE;
}

/* Does @failure mean that @step does not fit, rather than that @tree cannot be read? Two codes can
 * mean either: REFUSED for a path through a symlink, and INVALID for a build file that cannot be
 * parsed. Reading the step's files tells which it is. */
static gboolean
is_about_fit (const GError *failure, const VcStep *step, VcTree *tree)
{
  gboolean may_be
      = g_error_matches (failure, VC_ERROR, VC_ERROR_REFUSED)
        || (g_error_matches (failure, VC_ERROR, VC_ERROR_INVALID) && vc_step_is_edit (step));
  return vc_error_is_misfit (failure) || (may_be && can_read (tree, step->paths));
}

/* The files that the step changed, or else those that it names. */
static void
list_files (const VcStep *step, VcOutcome *outcome)
{
  g_autoptr (GHashTable) listed = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < outcome->changes->len; i++)
    g_ptr_array_add (outcome->files,
                     g_strdup (((const VcChange *) outcome->changes->pdata[i])->path));
  for (guint i = 0; outcome->changes->len == 0 && i < step->paths->len; i++)
    if (g_hash_table_add (listed, step->paths->pdata[i]))
      g_ptr_array_add (outcome->files, g_strdup (step->paths->pdata[i]));
}

VcOutcome *
vc_step_try (const VcStep *step, VcTree *tree, GError **error)
{
  g_autoptr (VcOutcome) outcome = vc_outcome_new ();
  g_autoptr (VcOverlay) overlay = vc_overlay_new (tree);
  GError **problem = &outcome->problem;
  gboolean fits = kinds[step->kind]->run (step, overlay, outcome, problem);
  gboolean failed_to_run = !fits && !is_about_fit (*problem, step, tree);
  /* A hunk's failure has its own file and line. */
  if (!fits && step->written != NULL
      && (step->kind != VC_STEP_PATCH || !vc_error_is_misfit (*problem)))
    vc_recipe_step_blame (step->written, problem);
  if (failed_to_run)
    {
      g_propagate_error (error, g_steal_pointer (problem));
      return NULL;
    }

  if (outcome->merge != NULL)
    vc_outcome_follow_merge (outcome);
  else if (!fits)
    {
      /* A patch names the files in which a hunk fits neither forwards nor backwards. */
      gboolean clashes = (*problem)->code != VC_ERROR_PARTLY || outcome->files->len > 0;
      vc_outcome_set (outcome, clashes ? VC_VERDICT_CONFLICT : VC_VERDICT_PARTLY,
                      vc_error_all_texts (*problem));
    }
  else
    {
      g_autoptr (GPtrArray) changes = vc_overlay_changes (overlay);
      /* Builds carry empty patches as placeholders. */
      gboolean was_there = changes->len == 0 && step->paths->len > 0;
      vc_outcome_set_changes (outcome, changes);
      vc_outcome_set (outcome, was_there ? VC_VERDICT_UPSTREAMED : outcome->verdict, NULL);
    }
  if (outcome->files->len == 0)
    list_files (step, outcome);
  return g_steal_pointer (&outcome);
}

void
vc_step_set_taken (const VcStep *step, VcOutcome *outcome, char *how)
{
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  vc_outcome_set (outcome, VC_VERDICT_UPSTREAMED, how);
  vc_outcome_set_changes (outcome, none);
  g_ptr_array_set_size (outcome->files, 0);
  list_files (step, outcome);
}

gboolean
vc_step_follow_rename (const VcStep *step, const VcMerge *merge, VcTree *tree, VcOutcome *outcome,
                       GError **error)
{
  const VcMergedFile *file = merge->files->pdata[0];
  if (kinds[step->kind]->find_doubt == NULL || strcmp (file->path, step->subject) == 0)
    return TRUE;

  VcStep followed = *step;
  followed.subject = file->path;
  g_autoptr (VcOutcome) again = vc_step_try (&followed, tree, error);
  if (again == NULL)
    return FALSE;
  again->merge = g_steal_pointer (&outcome->merge);
  vc_outcome_swap (outcome, again);
  g_ptr_array_set_size (outcome->files, 0);
  g_ptr_array_add (outcome->files, g_strdup (file->path));
  if (vc_verdict_applies (outcome->verdict))
    {
      outcome->renamed = g_strdup (file->path);
      vc_outcome_set (outcome, VC_VERDICT_MERGES,
                      g_strdup_printf ("%s is now %s", step->subject, file->path));
    }
  return TRUE;
}

gboolean
vc_step_reconcile (const VcStep *step, VcTree *tree, VcOutcome *outcome, GError **error)
{
  const VcStepClass *class = kinds[step->kind];
  if (class->find_doubt == NULL)
    return class->reconcile (step, tree, outcome, error);
  if (!vc_step_follow_rename (step, outcome->merge, tree, outcome, error))
    return FALSE;
  char *doubt
      = vc_verdict_applies (outcome->verdict)
            ? class->find_doubt (step, outcome->merge->files->pdata[0], outcome->changes->pdata[0])
            : NULL;
  if (doubt != NULL)
    vc_outcome_set (outcome, VC_VERDICT_CONFLICT, doubt);
  return TRUE;
}

gboolean
vc_step_leaves_no_trace (const VcStep *step, const VcMergedFile *file)
{
  const VcStepClass *class = kinds[step->kind];
  return class->leaves_no_trace == NULL || class->leaves_no_trace (step, file);
}
