#include "jobs/rebase/rebase.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/url.h"
#include "jobs/rebase/rebase-folder.h"
#include "jobs/rebase/rebase-steps.h"
#include "package/versions.h"
#include "package/worktree/unsaved.h"
#include "pin/move.h"

#include <string.h>
#include <unistd.h>

typedef struct
{
  VcOwner *owner;
  VcRebaser *rebaser;
  const VcRebaseOptions *options;
  VcRebase *rebase;
  json_t *targets; /* of the request: each name's TARGET, in a form that lasts */
} Job;

const char *
vc_rebase_action_name (VcRebaseAction action)
{
  static const char *const names[] = {
    [VC_REBASE_KEPT] = "kept",         [VC_REBASE_REFRESHED] = "refreshed",
    [VC_REBASE_FOLLOWED] = "followed", [VC_REBASE_DROPPED] = "dropped",
    [VC_REBASE_SKIPPED] = "skipped",   [VC_REBASE_STOPPED] = "stopped",
  };
  return names[action];
}

static void
step_free (gpointer data)
{
  VcRebasedStep *step = data;
  g_clear_pointer (&step->row, vc_row_free);
  g_free (step->patch);
  g_free (step);
}

void
vc_proposal_free (VcProposal *proposal)
{
  g_free (proposal->folder);
  g_ptr_array_unref (proposal->files);
  g_free (proposal->old.path);
  g_bytes_unref (proposal->old.text);
  g_free (proposal->proposed.path);
  g_bytes_unref (proposal->proposed.text);
  g_free (proposal);
}

static void
moved_pin_free (gpointer data)
{
  VcMovedPin *pin = data;
  g_free (pin->name);
  g_free (pin->from);
  g_free (pin->to);
  g_free (pin);
}

static void
rebase_clear (gpointer data)
{
  VcRebase *rebase = data;
  g_free (rebase->recipe);
  g_ptr_array_unref (rebase->steps);
  g_ptr_array_unref (rebase->unresolved);
  g_ptr_array_unref (rebase->files);
  g_ptr_array_unref (rebase->pins);
  g_clear_pointer (&rebase->proposal, vc_proposal_free);
}

VcRebase *
vc_rebase_ref (VcRebase *rebase)
{
  return g_rc_box_acquire (rebase);
}

void
vc_rebase_unref (VcRebase *rebase)
{
  g_rc_box_release_full (rebase, rebase_clear);
}

/* A TARGET for @version, which the user wrote as @text, that means the same later and from any
 * folder. */
static char *
lasting_name (const VcPin *version, const char *text)
{
  if (version->is_from_registry)
    return g_strdup (version->version);
  if (version->urls != NULL)
    return vc_url_redact (*version->urls);
  if (!version->by_ref)
    return g_strdup (text);
  gboolean is_tag = strcmp (version->upstream_ref, version->commit) != 0;
  return g_strconcat (is_tag ? VC_TAG_PREFIX : "", version->upstream_ref, NULL);
}

/* With --as, edits can still be saved with the old recipe. */
static gboolean
check_no_edit_is_stranded (const Job *job, const VcPackage *package, const VcPin *target,
                           GError **error)
{
  VcOwner *owner = job->owner;
  const char *output = job->options->output;
  if (owner->files != NULL
          ? vc_check_declared_saved (owner->files, vc_package_declaration (package), output, error)
          : strcmp (owner->path, owner->recipe->path) != 0
                || vc_check_all_saved (package->context, package->source,
                                       package->parent == NULL ? target->tree : NULL,
                                       vc_owner_heirs (owner), output, error))
    return TRUE;
  vc_error_hint (error,
                 "`vendorctl save --name FILE.patch` first, and the rebase takes them along; "
                 "`vendorctl %s --force` sets them aside",
                 owner->files != NULL ? "edit" : "apply");
  return FALSE;
}

static VcPin *
move_pin (const VcColumn *column, VcPackage *package, const char *text, gpointer data,
          GError **error)
{
  const Job *job = data;
  if (column->number > 0)
    return vc_fail_null (error, VC_ERROR_INVALID, "--to gives %s more than one target",
                         package->name);
  if (column->dependency == NULL && json_object_get (job->targets, package->name) != NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "the pin of %s changes with %s, so there is no one pin to move", package->name,
                    column->options);
      vc_error_hint (error, "edit it by hand; `vendorctl check` then shows what fails");
      return NULL;
    }

  g_autoptr (VcPin) version = vc_package_takes_from_registry (package, text)
                                  ? vc_package_open_module (package, text, error)
                                  : vc_pin_find_version (package->pin, text, error);
  if (version == NULL)
    return NULL;
  g_autofree char *again = lasting_name (version, text);
  if (!column->follows)
    {
      json_object_set_new (job->targets, vc_column_name (column), vc_json_text (again));
      VcMovedPin moved
          = { g_strdup (package->name), vc_package_current (package), g_strdup (version->label) };
      g_ptr_array_add (job->rebase->pins, g_memdup2 (&moved, sizeof moved));
    }
  vc_rebaser_name_target (job->rebaser, package->name, version->upstream_ref);
  g_autoptr (VcPin) target = vc_owner_move_pin (job->owner, package, version, error);
  return target != NULL && check_no_edit_is_stranded (job, package, target, error)
             ? g_steal_pointer (&target)
             : NULL;
}

static gboolean
run_column (const VcColumn *column, VcSeries *series, gpointer data, GError **error)
{
  return vc_rebaser_run (((const Job *) data)->rebaser, column, series, error);
}

static json_t *
save_locations (GHashTable *locations)
{
  json_t *saved = json_object ();
  GHashTableIter pairs;
  gpointer name, location;
  g_hash_table_iter_init (&pairs, locations);
  while (g_hash_table_iter_next (&pairs, &name, &location))
    {
      g_autofree char *shown = vc_url_redact (location);
      json_object_set_new (saved, name, vc_json_text (shown));
    }
  return saved;
}

static json_t *
save_typed (char *const *to)
{
  json_t *saved = json_array ();
  for (; to != NULL && *to != NULL; to++)
    {
      g_autofree char *name = NULL, *shown = vc_url_redact (vc_target_split (*to, &name));
      json_array_append_new (saved, json_pack ("[oo]", vc_json_text (name), vc_json_text (shown)));
    }
  return saved;
}

/* The option of each source with `versions`, to the one that the rebase starts from. */
static json_t *
save_versions (const VcRecipe *recipe)
{
  json_t *saved = json_object ();
  for (guint i = 0; recipe != NULL && i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      if (source->version_option != NULL)
        json_object_set_new (saved, source->version_option, vc_json_text (source->pin.version));
    }
  return saved;
}

static gboolean
check_same_versions (const json_t *first_request, const json_t *request, GError **error)
{
  const char *option;
  json_t *version;
  json_object_foreach (json_object_get (first_request, "versions"), option, version)
    if (json_is_string (version)
        && !json_equal (version, json_object_get (json_object_get (request, "versions"), option)))
      {
        vc_error_set (error, VC_ERROR_INVALID, "this rebase began from the version %s",
                      json_string_value (version));
        vc_error_hint (error, "give `--set %s=%s` again", option, json_string_value (version));
        return FALSE;
      }
  return TRUE;
}

static void
restore_locations (json_t *saved, GHashTable *locations)
{
  const char *name;
  json_t *location;
  json_object_foreach (saved, name, location)
    if (json_is_string (location) && !g_hash_table_contains (locations, name))
      g_hash_table_insert (locations, g_strdup (name), g_strdup (json_string_value (location)));
}

static GStrv
restore_request (const VcContext *context, const json_t *request)
{
  restore_locations (json_object_get (request, "sources"), context->sources);
  restore_locations (json_object_get (request, "upstreams"), context->upstreams);
  g_autoptr (GStrvBuilder) to = g_strv_builder_new ();
  const char *name;
  json_t *target;
  json_object_foreach (json_object_get (request, "to"), name, target)
    {
      g_autofree char *pair = g_strconcat (name, "=", json_string_value (target), NULL);
      g_strv_builder_add (to, pair);
    }
  return g_strv_builder_end (to);
}

/* Do @to and @as, where they are given, say what started @request? */
static gboolean
repeats (const json_t *request, char *const *to, const char *as)
{
  g_autoptr (json_t) typed = save_typed (to);
  return (to == NULL || json_equal (typed, json_object_get (request, "typed")))
         && (as == NULL || g_strcmp0 (as, vc_json_get_text (request, "as")) == 0);
}

static gboolean
fail_idle (const VcOperand *operand, GError **error)
{
  vc_error_set (error, VC_ERROR_INVALID, "no rebase of %s is under way", vc_operand_path (operand));
  vc_error_hint (error, "`vendorctl rebase --to TARGET` starts one");
  return FALSE;
}

/* Locks the file that the rebase in @folder writes, or else @path, which settles a commit that was
 * cut short. Then reads the request, or clears away a folder that has none. */
static VcBatch *
begin (const VcContext *context, const char *folder, const char *path, json_t **request,
       GError **error)
{
  g_autoptr (json_t) before = NULL;
  if (!vc_rebase_request_read (folder, &before, error))
    return NULL;
  const char *as = vc_json_get_text (before, "as");
  g_autoptr (VcBatch) batch = vc_batch_begin (as != NULL ? as : path, context->progress, error);
  return batch != NULL && vc_rebase_request_read (folder, request, error)
                 && (*request != NULL || vc_rebase_folder_remove (folder, error))
             ? g_steal_pointer (&batch)
             : NULL;
}

/* Notes the files that are about to change, but for the rebase's own. */
static gboolean
guard (const GPtrArray *paths, gpointer data, GError **error)
{
  const Job *job = data;
  const VcBuildFiles *files = job->owner->files;
  g_autofree char *home = files != NULL ? vc_real_path (files->home) : NULL;
  for (guint i = 0; i < paths->len; i++)
    if (!g_str_has_suffix (paths->pdata[i], ".rebase/request.json")
        && (home == NULL || vc_path_below (paths->pdata[i], home) == NULL))
      g_ptr_array_add (job->rebase->files, g_strdup (paths->pdata[i]));
  const VcRebaseOptions *options = job->options;
  if (options->guard != NULL && !options->guard (job->rebase->files, options->data, error))
    return FALSE;
  job->rebase->finished = options->dry_run;
  return !options->dry_run;
}

static gboolean
remove_folder (const VcOperand *operand, const char *folder, GError **error)
{
  gboolean is_removed = vc_rebase_folder_remove (folder, error);
  /* Outside git, the home lies among the project's files, so it goes once it is empty. */
  if (operand->files != NULL && !operand->files->is_in_git)
    rmdir (operand->files->home);
  return is_removed;
}

static gboolean
finish (Job *job, const VcOperand *operand, VcAnswers *answers, VcProgress *progress,
        GError **error)
{
  VcOwner *owner = job->owner;
  VcRebase *rebase = job->rebase;
  /* The request goes in the same stroke, so a rebase is never both finished and under way. */
  g_autofree char *folder = vc_rebase_folder_path (operand);
  g_autofree char *request_path = vc_rebase_request_path (folder);
  if (g_file_test (request_path, G_FILE_TEST_EXISTS))
    vc_batch_put (owner->batch, request_path, NULL);
  if (!vc_rebaser_finish (job->rebaser, error) || !vc_answers_rescue (answers, progress, error))
    return FALSE;
  vc_answers_remember (answers, owner->batch, progress);
  vc_owner_name_heirs (owner, progress);
  vc_batch_set_guard (owner->batch, guard, job);
  if (vc_owner_commit (owner, error))
    rebase->finished = remove_folder (operand, folder, error);
  rebase->stale_lock = vc_owner_stale_lock (owner, &rebase->lock_command);
  return rebase->finished;
}

/* A checkout's names are moved in turn. Those that are yet to come may share a variable with the
 * one at hand, and a stop must not forget them; so they go into @targets now. */
static gboolean
choose_all (VcOwner *owner, char *const *to, json_t *targets, GError **error)
{
  for (; *to != NULL; to++)
    {
      g_autofree char *name = NULL, *text = vc_url_redact (vc_target_split (*to, &name));
      if (name == NULL)
        continue;
      json_object_set_new (targets, name, vc_json_text (text));
      if (!vc_owner_choose (owner, name, TRUE, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
run (const VcContext *context, const VcOperand *operand, const VcRebaseOptions *options,
     const json_t *first_request, VcBatch *batch, VcRebase *rebase, GError **error)
{
  char *const *to = options->to;
  const char *as = options->as;
  const VcRecipe *recipe = vc_operand_recipe (operand);
  if (as != NULL && g_file_test (as, G_FILE_TEST_EXISTS))
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s is there already", as);
      vc_error_hint (error, "give --as a new name");
      return FALSE;
    }
  g_autoptr (VcOwner) owner = vc_owner_new (operand, as, error);
  if (owner == NULL)
    {
      if (recipe != NULL && recipe->shipped && as == NULL)
        vc_error_hint (error, "or have `rebase --as NEW.yaml` write one");
      return FALSE;
    }
  g_autoptr (json_t) request = json_pack (
      "{s{} so so so so}", "to", "typed", save_typed (to), "as", vc_json_text (as), "sources",
      save_locations (context->sources), "upstreams", save_locations (context->upstreams));
  owner->adds_version
      = options->adds_version || json_is_true (json_object_get (first_request, "adds_version"));
  json_object_set_new (request, "adds_version", json_boolean (owner->adds_version));
  json_object_set_new (request, "versions", save_versions (recipe));
  if (!check_same_versions (first_request, request, error))
    return FALSE;
  json_t *steps = vc_rebase_list_steps (operand, error);
  if (steps == NULL)
    return FALSE;
  json_object_set_new (request, "steps", steps);
  const json_t *first_steps = json_object_get (first_request, "steps");

  owner->batch = batch;
  g_autoptr (VcAnswers) answers = vc_answers_new (operand, request, first_request, options, error);
  if (answers == NULL)
    return FALSE;
  g_autoptr (VcRebaser) rebaser = vc_rebaser_new (
      rebase, owner, answers, json_equal (first_steps, steps) ? NULL : first_steps);
  owner->keeps_commits = options->keeps_commits;
  if (operand->files != NULL && !choose_all (owner, to, json_object_get (request, "to"), error))
    return FALSE;
  Job job = { owner, rebaser, options, rebase, json_object_get (request, "to") };
  const VcMatrix matrix
      = { context, to, .affected_only = TRUE, .run = run_column, .open = move_pin, .data = &job };
  g_autoptr (GError) failure = NULL;
  if (!vc_matrix_of_moves (&matrix, operand, &failure))
    {
      if (failure == NULL)
        return options->show (rebase, options->data, error) && vc_answers_save (answers, error);
      vc_answers_forget_stop (answers);
      vc_error_collect (error, g_steal_pointer (&failure));
      return FALSE;
    }

  if (json_object_size (job.targets) < g_strv_length ((char **) to))
    return vc_fail (error, VC_ERROR_INVALID,
                    "--to names something twice, or something that --only leaves out");
  return finish (&job, operand, answers, context->progress, error)
         && options->show (rebase, options->data, error);
}

static gboolean
fail_busy (const VcOperand *operand, const char *folder, const char *which, GError **error)
{
  vc_error_set (error, VC_ERROR_INVALID, "%s rebase of %s is under way in %s", which,
                vc_operand_path (operand), folder);
  vc_error_hint (error, "end it with `vendorctl rebase --continue` or `--abort`");
  return FALSE;
}

gboolean
vc_rebase_check_idle (const VcOperand *operand, GError **error)
{
  g_autofree char *folder = vc_rebase_folder_path (operand);
  g_autofree char *request_path = vc_rebase_request_path (folder);
  return !g_file_test (request_path, G_FILE_TEST_EXISTS) || fail_busy (operand, folder, "a", error);
}

/* A shipped recipe cannot be written, so its rebase is anchored on the work @folder. */
static const char *
anchor_of (const VcOperand *operand, const char *folder)
{
  const VcRecipe *recipe = vc_operand_recipe (operand);
  return recipe != NULL && recipe->shipped ? folder : vc_operand_anchor (operand);
}

gboolean
vc_rebase (const VcContext *context, const VcOperand *operand, const VcRebaseOptions *options,
           GError **error)
{
  const char *as = options->as;
  gboolean continues = options->resume != VC_RESUME_NONE;
  if (as != NULL && operand->files != NULL)
    return vc_fail (error, VC_ERROR_INVALID, "--as is for a recipe; a checkout changes in place");
  if (options->adds_version && operand->files != NULL)
    return vc_fail (error, VC_ERROR_INVALID, "--add-version is for a recipe");
  g_autofree char *folder = vc_rebase_folder_path (operand);
  g_autofree char *copy = as != NULL ? g_canonicalize_filename (as, NULL) : NULL;
  g_autoptr (json_t) request = NULL;
  g_autoptr (VcBatch) batch
      = begin (context, folder, copy != NULL ? copy : anchor_of (operand, folder), &request, error);
  if (batch == NULL || (continues && request == NULL && !fail_idle (operand, error)))
    return FALSE;
  if (request != NULL && !(continues && repeats (request, options->to, copy)))
    return fail_busy (operand, folder, continues ? "another" : "a", error);
  g_auto (GStrv) restored = request != NULL ? restore_request (context, request) : NULL;
  as = request != NULL ? vc_json_get_text (request, "as") : copy;

  g_autoptr (VcRebase) rebase = g_rc_box_new (VcRebase);
  *rebase = (VcRebase){ .pins = g_ptr_array_new_with_free_func (moved_pin_free),
                        .steps = g_ptr_array_new_with_free_func (step_free),
                        .unresolved = g_ptr_array_new_with_free_func (g_free),
                        .files = g_ptr_array_new_with_free_func (g_free) };
  if (operand->files == NULL)
    rebase->recipe = g_strdup (as != NULL ? as : vc_operand_path (operand));
  VcRebaseOptions whole = *options;
  whole.to = restored != NULL ? restored : options->to;
  whole.as = as;
  return run (context, operand, &whole, request, batch, rebase, error) && rebase->finished;
}

gboolean
vc_rebase_abort (const VcContext *context, const VcOperand *operand, GError **error)
{
  g_autofree char *folder = vc_rebase_folder_path (operand);
  g_autofree char *request_path = vc_rebase_request_path (folder);
  /* A request that cannot be read is all the more reason to go on. */
  g_autoptr (json_t) request = NULL;
  G_GNUC_UNUSED g_autoptr (VcBatch) lock
      = begin (context, folder, anchor_of (operand, folder), &request, NULL);
  gboolean under_way = g_file_test (request_path, G_FILE_TEST_EXISTS);
  return remove_folder (operand, folder, error) && (under_way || fail_idle (operand, error));
}
