#include "jobs/rebase/rebase-question.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "jobs/check/resolutions.h"
#include "jobs/rebase/rebase-folder.h"
#include "package/owner.h"
#include "patch/diff.h"
#include "tree/folder.h"

#include <string.h>

/* These follow the name of a question's folder. */
#define OLD_PATCH ".old.patch"
#define PROPOSED_PATCH ".proposed.patch"

/* Where a merge can set no markers, they go around a note at the top. */
static VcFile *
with_note (const VcFile *file, const char *note)
{
  gsize size = 0;
  const char *data = file != NULL ? vc_text_of (file->data, &size) : "";
  gboolean is_text = file == NULL || (file->mode != VC_MODE_LINK && memchr (data, 0, size) == NULL);
  GString *text = g_string_new (NULL);
  g_string_printf (
      text, VC_MARKER_UPSTREAM "\n=======\n%s\n%s, or delete the file.\n" VC_MARKER_STEP "\n", note,
      is_text ? "Make the rest of this file what it should be and remove this note"
              : "Put the right file in place of this note");
  g_string_append_len (text, data, is_text ? (gssize) size : 0);
  return vc_file_new (is_text && file != NULL ? file->mode : VC_MODE_FILE,
                      g_string_free_to_bytes (text));
}

/* Adds a file for a person to resolve. Its @note, which is NULL if it has markers, is not hashed,
 * because it may name lines of a recipe that the person edits. */
static void
add_task (GPtrArray *tasks, VcHasher *hasher, const char *path, VcFile *file, const char *note)
{
  VcDigest digest = file != NULL ? vc_digest_of_bytes (file->data) : (VcDigest){ { 0 } };
  vc_hasher_add_text (hasher, path);
  vc_hasher_add (hasher, &digest, sizeof digest);
  g_autoptr (VcFile) marked = note != NULL ? with_note (file, note) : vc_file_ref (file);
  g_ptr_array_add (tasks, vc_change_new (path, NULL, marked));
}

static void
add_conflict (GPtrArray *tasks, VcHasher *hasher, const VcMergedFile *conflict)
{
  VcFile *upstream = conflict->versions[VC_MERGE_UPSTREAM];
  if (vc_merged_file_line (conflict) > 0)
    {
      g_autoptr (VcFile) marked
          = vc_merged_file_with (conflict, vc_regions_join (conflict->versions, conflict->regions));
      add_task (tasks, hasher, conflict->path, marked, NULL);
      return;
    }
  gboolean is_gone = upstream == NULL && conflict->versions[VC_MERGE_BASE] != NULL;
  g_autofree char *note = g_strconcat (
      conflict->path, " ", conflict->problem,
      is_gone ? ". If this file stays here, the step will create it. If upstream has moved it, "
                "delete this one, and put the changed file at its new path in this folder."
              : "",
      NULL);
  VcFile *ours = conflict->versions[VC_MERGE_STEP];
  add_task (tasks, hasher, conflict->path, ours != NULL ? ours : upstream, note);
}

/* The files of the merge that conflict. With none, the outcome's files as they are in @tree. */
static gboolean
list_tasks (const VcStep *step, const VcOutcome *outcome, VcTree *tree, GPtrArray *tasks,
            VcHasher *hasher, GError **error)
{
  for (guint i = 0; outcome->merge != NULL && i < outcome->merge->conflicts->len; i++)
    add_conflict (tasks, hasher, outcome->merge->conflicts->pdata[i]);
  if (tasks->len > 0)
    return TRUE;
  for (guint i = 0; i < outcome->files->len; i++)
    {
      const char *path = outcome->files->pdata[i];
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (tree, path, &file, error))
        return FALSE;
      add_task (tasks, hasher, path, file,
                outcome->message != NULL ? outcome->message : step->name);
    }
  return TRUE;
}

/* The first line of @file that has a conflict marker; 0 if there is none. */
static guint
find_marker (const VcFile *file)
{
  static const char *const markers[] = { VC_MARKER_UPSTREAM, VC_MARKER_BASE, VC_MARKER_STEP };
  if (file == NULL)
    return 0;
  gsize size;
  const char *data = vc_text_of (file->data, &size), *first = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (markers); i++)
    {
      const char *found = memmem (data, size, markers[i], strlen (markers[i]));
      if (found != NULL && (first == NULL || found < first))
        first = found;
    }
  return first != NULL ? vc_text_line_at (file->data, (gsize) (first - data)) : 0;
}

static gboolean
is_editor_litter (const char *path)
{
  return g_regex_match_simple ("(~|\\.orig|\\.bak|\\.sw[a-p]|\\.DS_Store|#)$", path, 0, 0);
}

/* A `delete` step takes all that its patterns match, which a merge knows nothing of. */
static gboolean
delete_matches (const VcStep *step, VcOverlay *overlay, GError **error)
{
  g_autoptr (GPtrArray) paths = vc_tree_list (vc_overlay_tree (overlay), "", error);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    if (vc_step_touches (step, paths->pdata[i])
        && !vc_overlay_set (overlay, paths->pdata[i], NULL, error))
      return FALSE;
  return paths != NULL;
}

static const VcChange *
find_file (const GPtrArray *files, const char *path)
{
  for (guint i = 0; i < files->len; i++)
    if (strcmp (((const VcChange *) files->pdata[i])->path, path) == 0)
      return files->pdata[i];
  return NULL;
}

static void
hash_file (VcHasher *hasher, const VcFile *file)
{
  VcDigest digest = file != NULL ? vc_digest_of_bytes (file->data) : (VcDigest){ { 0 } };
  guint32 mode = file != NULL ? file->mode : 0;
  vc_hasher_add (hasher, &digest, sizeof digest);
  vc_hasher_add (hasher, &mode, sizeof mode);
}

static void
offer (VcQuestion *question, VcHasher *hasher, const char *path, const VcFile *before,
       VcFile *after)
{
  vc_hasher_add_text (hasher, path);
  hash_file (hasher, before);
  hash_file (hasher, after);
  if (after != NULL && find_file (question->marked, path) == NULL)
    g_ptr_array_add (question->offered, vc_change_new (path, NULL, after));
}

/* Offers the files that @changes give. To drop a step changes none, so then its files are offered
 * as they are. */
static gboolean
list_offered (VcQuestion *question, const VcOutcome *outcome, const GPtrArray *changes,
              VcHasher *hasher, GError **error)
{
  const GPtrArray *doubts = vc_outcome_doubts (outcome);
  vc_hasher_add_text (hasher, vc_verdict_name (outcome->verdict));
  for (guint i = 0; i < doubts->len; i++)
    vc_hasher_add_text (hasher, ((const VcDoubt *) doubts->pdata[i])->rule);
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      offer (question, hasher, change->path, change->before, change->after);
    }
  for (guint i = 0; outcome->verdict == VC_VERDICT_PROBABLY && i < outcome->files->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (vc_overlay_tree (question->result), outcome->files->pdata[i], &file,
                         error))
        return FALSE;
      if (find_file (question->offered, outcome->files->pdata[i]) == NULL)
        offer (question, hasher, outcome->files->pdata[i], file, file);
    }
  return TRUE;
}

VcQuestion *
vc_question_new (const char *folder, const VcSeries *series, const VcStep *step,
                 const VcOutcome *outcome, GError **error)
{
  gboolean is_whole = vc_verdict_proposes (outcome->verdict);
  g_autoptr (VcQuestion) question = g_new (VcQuestion, 1);
  *question = (VcQuestion){
    .progress = series->package->context->progress,
    .proposes = is_whole || vc_outcome_doubts (outcome)->len > 0,
    .marked = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free),
    .offered = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free),
    .result = vc_overlay_new (vc_overlay_tree (series->result)),
  };
  if (is_whole || outcome->merge != NULL)
    vc_overlay_take (question->result, is_whole ? outcome->changes : outcome->merge->changes);
  if (step->kind == VC_STEP_DELETE && !delete_matches (step, question->result, error))
    return NULL;

  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  g_autoptr (GPtrArray) changes = vc_overlay_changes (question->result);
  vc_hasher_add_text (hasher, series->package->name);
  if ((!is_whole
       && !list_tasks (step, outcome, vc_overlay_tree (question->result), question->marked, hasher,
                       error))
      || (question->proposes && !list_offered (question, outcome, changes, hasher, error))
      || !vc_step_hash (step, hasher, error))
    return NULL;
  VcDigest digest = vc_hasher_finish (hasher);
  g_autofree char *name = vc_plain_name (step->name, 80);
  question->path = g_strdup_printf ("%s/%s-%.8s", folder, name, vc_digest_hex (&digest).text);
  return g_steal_pointer (&question);
}

void
vc_question_free (VcQuestion *question)
{
  g_free (question->path);
  g_ptr_array_unref (question->marked);
  g_ptr_array_unref (question->offered);
  vc_overlay_unref (question->result);
  g_free (question);
}

gboolean
vc_question_is_begun (const VcQuestion *question)
{
  g_autoptr (VcTree) answer = g_file_test (question->path, G_FILE_TEST_IS_DIR)
                                  ? vc_folder_tree_new (question->path, NULL)
                                  : NULL;
  for (guint i = 0; answer != NULL && i < question->marked->len; i++)
    {
      const VcChange *task = question->marked->pdata[i];
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (answer, task->path, &file, NULL) || !vc_file_equal (file, task->after))
        return TRUE;
    }
  return FALSE;
}

/* A file that the person @added was not handed out with its mode, so it keeps upstream's. */
static gboolean
take_file (VcQuestion *question, const char *path, VcFile *file, gboolean added, GError **error)
{
  g_autoptr (VcFile) old = NULL;
  if (added && !vc_tree_read (vc_overlay_tree (question->result), path, &old, error))
    return FALSE;
  if (old != NULL && old->mode == VC_MODE_EXEC && file != NULL && file->mode == VC_MODE_FILE)
    return vc_overlay_write (question->result, path, g_bytes_ref (file->data), error);
  return vc_overlay_set (question->result, path, file, error);
}

/* Takes the @written files from the folder, and any others that the person put there. */
static gboolean
take_answer (VcQuestion *question, const GPtrArray *written, GPtrArray *open, GError **error)
{
  g_autoptr (VcTree) answer = vc_folder_tree_new (question->path, error);
  g_autoptr (GPtrArray) found = answer != NULL ? vc_tree_list (answer, "", error) : NULL;
  if (found == NULL)
    return FALSE;
  for (guint i = 0; i < written->len + found->len; i++)
    {
      const VcChange *task = i < written->len ? written->pdata[i] : NULL;
      const char *name = task != NULL ? task->path : found->pdata[i - written->len];
      g_autoptr (VcFile) file = NULL;
      if (task == NULL && is_editor_litter (name))
        continue;
      if (!vc_tree_read (answer, name, &file, error))
        return FALSE;
      if (task != NULL && i >= question->marked->len && vc_file_equal (file, task->after))
        continue;
      guint marker = find_marker (file);
      if (marker == 0 && !take_file (question, name, file, task == NULL, error))
        return FALSE;
      if (marker == 0 || task == NULL)
        continue;
      char *path = g_build_filename (question->path, name, NULL);
      g_ptr_array_add (open, path);
      if (!vc_file_equal (file, task->after))
        vc_say (question->progress, VC_SAY_NOTICE,
                "%s:%u: your edits are kept, but this conflict marker is still there", path,
                marker);
    }
  return TRUE;
}

/* A person who edits a shown patch takes it for the answer, so the rebase must not go on. */
static gboolean
check_unedited (const VcQuestion *question, const char *ending, GError **error)
{
  g_autofree char *path = g_strconcat (question->path, ending, NULL);
  if (!g_file_test (path, G_FILE_TEST_EXISTS) || !vc_rebase_file_is_edited (path))
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED, "%s was edited, but it is only there to be read", path);
  vc_error_hint (error, "make your changes to the files in %s, and remove this one",
                 question->path);
  return FALSE;
}

gboolean
vc_question_ask (VcQuestion *question, const char *folder, GPtrArray *open, GError **error)
{
  if (!check_unedited (question, OLD_PATCH, error)
      || !check_unedited (question, PROPOSED_PATCH, error))
    return FALSE;
  g_autoptr (GPtrArray) written = g_ptr_array_new ();
  g_ptr_array_extend (written, question->marked, NULL, NULL);
  g_ptr_array_extend (written, question->offered, NULL, NULL);
  return (g_file_test (question->path, G_FILE_TEST_EXISTS)
          || vc_rebase_folder_add (folder, question->path, written, error))
         && take_answer (question, written, open, error);
}

/* What has merged of @file, with upstream's lines where it clashes. */
static VcFile *
without_clashes (const VcMergedFile *file)
{
  g_autoptr (VcLines) upstream = vc_lines_new (file->versions[VC_MERGE_UPSTREAM]);
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (VcRegion));
  for (guint i = 0; i < file->regions->len; i++)
    {
      VcRegion region = g_array_index (file->regions, VcRegion, i);
      if (region.text == NULL)
        {
          region.text = vc_lines_slice (upstream, region.lines[VC_MERGE_UPSTREAM]);
          g_ptr_array_add (texts, region.text);
        }
      g_array_append_val (regions, region);
    }
  return vc_merged_file_with (file, vc_regions_join (file->versions, regions));
}

/* The VcChanges that rules have made, whatever a person has done to the files since. */
static GPtrArray *
proposed_changes (const VcSeries *series, const VcOutcome *outcome, GError **error)
{
  if (vc_verdict_proposes (outcome->verdict))
    return g_ptr_array_ref (outcome->changes);
  g_autoptr (VcOverlay) part = vc_overlay_new (vc_overlay_tree (series->result));
  vc_overlay_take (part, outcome->merge->changes);
  for (guint i = 0; i < outcome->merge->conflicts->len; i++)
    {
      const VcMergedFile *conflict = outcome->merge->conflicts->pdata[i];
      g_autoptr (VcFile) file
          = vc_merged_file_line (conflict) > 0 ? without_clashes (conflict) : NULL;
      if (file != NULL && !vc_overlay_set (part, conflict->path, file, error))
        return NULL;
    }
  return vc_overlay_changes (part);
}

/* The step as a patch, even if it is of another kind. */
static GBytes *
old_patch (const VcSeries *series, const VcStep *step, GError **error)
{
  if (step->patch != NULL)
    return g_bytes_ref (step->patch->text);
  const GPtrArray *changes = step->backport != NULL ? step->backport->changes : series->effect;
  return changes != NULL ? vc_diff_write (changes, NULL, &(VcPatchOptions){ .strip = 1 }, error)
                         : g_bytes_new (NULL, 0);
}

/* Takes over @text, which is NULL after an error. */
static gboolean
write_patch (VcShownPatch *patch, const char *stem, const char *ending, GBytes *text,
             GError **error)
{
  *patch = (VcShownPatch){ g_strconcat (stem, ending, NULL), text };
  return text != NULL && vc_rebase_folder_show (patch->path, text, error);
}

VcProposal *
vc_question_show (const VcQuestion *question, const VcSeries *series, const VcStep *step,
                  const VcOutcome *outcome, GError **error)
{
  g_autoptr (VcProposal) proposal = g_new (VcProposal, 1);
  *proposal
      = (VcProposal){ g_strdup (question->path), .files = g_ptr_array_new_with_free_func (g_free) };
  for (guint i = 0; i < question->offered->len; i++)
    {
      const VcChange *file = question->offered->pdata[i];
      g_ptr_array_add (proposal->files, g_build_filename (question->path, file->path, NULL));
    }
  g_autoptr (GPtrArray) changes = proposed_changes (series, outcome, error);
  if (changes == NULL
      || !write_patch (&proposal->old, question->path, OLD_PATCH, old_patch (series, step, error),
                       error)
      || !write_patch (&proposal->proposed, question->path, PROPOSED_PATCH,
                       vc_diff_write (changes, NULL, &(VcPatchOptions){ .strip = 1 }, error),
                       error))
    return NULL;
  return g_steal_pointer (&proposal);
}
