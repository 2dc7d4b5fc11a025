#include "jobs/rebase/rebase.h"

#include "base/error.h"
#include "base/url.h"
#include "jobs/rebase/rebase-folder.h"
#include "jobs/rebase/rebase-steps.h"
#include "package/worktree/unsaved.h"
#include "pin/move.h"

#include <string.h>

typedef struct
{
  VcOwner *owner;
  VcRebaser *rebaser;
  const char *output;
  json_t *targets; /* of the request: each name's TARGET, in a form that lasts */
} Job;

static void
step_free (gpointer data)
{
  VcRebasedStep *step = data;
  vc_row_free (step->row);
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
rebase_clear (VcRebase *rebase)
{
  g_free (rebase->recipe);
  g_ptr_array_unref (rebase->steps);
  g_ptr_array_unref (rebase->unresolved);
  g_clear_pointer (&rebase->proposal, vc_proposal_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcRebase, rebase_clear)

/* A TARGET for @version, which the user wrote as @text, that means the same later and from any
 * folder. */
static char *
lasting_name (const VcPin *version, const char *text)
{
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
  if (strcmp (job->owner->path, job->owner->recipe->path) != 0
      || vc_check_all_saved (package->context, package->source,
                             package->parent == NULL ? target->tree : NULL,
                             vc_owner_heirs (job->owner), job->output, error))
    return TRUE;
  vc_error_hint (error,
                 "`vendorctl save --name FILE.patch` first, and the rebase takes them along; "
                 "`vendorctl apply --force` sets them aside");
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

  g_autoptr (VcPin) version = vc_pin_find_version (package->pin, text, error);
  if (version == NULL)
    return NULL;
  g_autofree char *again = lasting_name (version, text);
  json_object_set_new (job->targets, vc_column_name (column), vc_json_text (again));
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
fail_idle (const VcRecipe *recipe, GError **error)
{
  vc_error_set (error, VC_ERROR_INVALID, "no rebase of %s is under way", recipe->path);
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

static gboolean
run (const VcContext *context, const GPtrArray *variants, const VcRebaseOptions *options,
     const json_t *first_request, VcBatch *batch, VcRebase *rebase, GError **error)
{
  char *const *to = options->to;
  const char *as = options->as;
  const VcRecipe *recipe = variants->pdata[0];
  if (as != NULL && g_file_test (as, G_FILE_TEST_EXISTS))
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s is there already", as);
      vc_error_hint (error, "give --as a new name");
      return FALSE;
    }
  g_autoptr (VcOwner) owner = vc_owner_new (recipe, as, error);
  if (owner == NULL)
    {
      if (recipe->shipped && as == NULL)
        vc_error_hint (error, "or have --as NEW.yaml write one");
      return FALSE;
    }
  g_autoptr (json_t) request = json_pack (
      "{s{} so so so so}", "to", "typed", save_typed (to), "as", vc_json_text (as), "sources",
      save_locations (context->sources), "upstreams", save_locations (context->upstreams));
  json_t *steps = vc_rebase_list_steps (variants, error);
  if (steps == NULL)
    return FALSE;
  json_object_set_new (request, "steps", steps);
  const json_t *first_steps = json_object_get (first_request, "steps");

  g_autofree char *folder = vc_rebase_folder_path (recipe);
  owner->batch = batch;
  g_autoptr (VcAnswers) answers = vc_answers_new (recipe, request, first_request, options, error);
  if (answers == NULL)
    return FALSE;
  g_autoptr (VcRebaser) rebaser = vc_rebaser_new (
      rebase, owner, answers, json_equal (first_steps, steps) ? NULL : first_steps);
  Job job = { owner, rebaser, options->output, json_object_get (request, "to") };
  const VcMatrix matrix
      = { context, to, .affected_only = TRUE, .run = run_column, .open = move_pin, .data = &job };
  g_autoptr (GError) failure = NULL;
  if (!vc_matrix_of_recipe (&matrix, variants, &failure))
    {
      if (failure == NULL)
        return options->show (rebase, options->data, error) && vc_answers_save (answers, error);
      vc_answers_forget_stop (answers);
      vc_error_collect (error, g_steal_pointer (&failure));
      return FALSE;
    }

  if (json_object_size (json_object_get (request, "to")) < g_strv_length ((char **) to))
    return vc_fail (error, VC_ERROR_INVALID,
                    "--to names something twice, or something that --only leaves out");

  /* The request goes in the same stroke, so a rebase is never both finished and under way. */
  g_autofree char *request_path = vc_rebase_request_path (folder);
  if (g_file_test (request_path, G_FILE_TEST_EXISTS))
    vc_batch_put (batch, request_path, NULL);
  if (!vc_rebaser_finish (rebaser, error) || !vc_answers_rescue (answers, context->progress, error))
    return FALSE;
  vc_answers_remember (answers, batch, context->progress);
  vc_owner_name_heirs (owner, context->progress);
  rebase->finished = vc_owner_commit (owner, error) && vc_rebase_folder_remove (folder, error);
  return rebase->finished && options->show (rebase, options->data, error);
}

gboolean
vc_rebase (const VcContext *context, const GPtrArray *variants, const VcRebaseOptions *options,
           GError **error)
{
  const char *as = options->as;
  gboolean continues = options->resume != VC_RESUME_NONE;
  const VcRecipe *recipe = variants->pdata[0];
  g_autofree char *folder = vc_rebase_folder_path (recipe);
  g_autofree char *copy = as != NULL ? g_canonicalize_filename (as, NULL) : NULL;
  g_autoptr (json_t) request = NULL;
  const char *anchor = recipe->shipped ? folder : recipe->path;
  g_autoptr (VcBatch) batch
      = begin (context, folder, copy != NULL ? copy : anchor, &request, error);
  if (batch == NULL || (continues && request == NULL && !fail_idle (recipe, error)))
    return FALSE;
  if (request != NULL && !(continues && repeats (request, options->to, copy)))
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s rebase of %s is under way in %s",
                    continues ? "another" : "a", recipe->path, folder);
      vc_error_hint (error, "end it with `vendorctl rebase --continue` or `--abort`");
      return FALSE;
    }
  g_auto (GStrv) restored = request != NULL ? restore_request (context, request) : NULL;
  as = request != NULL ? vc_json_get_text (request, "as") : copy;

  g_auto (VcRebase) rebase = { .recipe = g_strdup (as != NULL ? as : recipe->path),
                               .steps = g_ptr_array_new_with_free_func (step_free),
                               .unresolved = g_ptr_array_new_with_free_func (g_free) };
  VcRebaseOptions whole = *options;
  whole.to = restored != NULL ? restored : options->to;
  whole.as = as;
  return run (context, variants, &whole, request, batch, &rebase, error) && rebase.finished;
}

gboolean
vc_rebase_abort (const VcContext *context, const VcRecipe *recipe, GError **error)
{
  g_autofree char *folder = vc_rebase_folder_path (recipe);
  g_autofree char *request_path = vc_rebase_request_path (folder);
  /* A request that cannot be read is all the more reason to go on. */
  g_autoptr (json_t) request = NULL;
  G_GNUC_UNUSED g_autoptr (VcBatch) lock
      = begin (context, folder, recipe->shipped ? folder : recipe->path, &request, NULL);
  gboolean under_way = g_file_test (request_path, G_FILE_TEST_EXISTS);
  return vc_rebase_folder_remove (folder, error) && (under_way || fail_idle (recipe, error));
}
