/* What a diff does to its file as a whole: making, changing, moving or deleting it. */
#include "base/error.h"
#include "patch/binary.h"
#include "patch/run.h"

#include <string.h>

/* A diff, turned the way that it is being applied. */
typedef struct
{
  const VcFileDiff *diff;
  VcDiffKind kind;
  char *source, *target; /* the same path, except in a rename or copy */
  VcFile *before;        /* at @source */
  VcFile *after;         /* for @target; NULL for nothing */
  gboolean vacates;      /* @source is to be deleted */
  char *original;        /* of a copy that is removed, */
  GBytes *copied;        /* and what that must hold */
} Job;

/* The diffs of one git commit all read the tree as it was before it, so that files can swap names.
 * Their results wait here. */
typedef struct
{
  VcPatchRun *run;
  GPtrArray *jobs;
  GHashTable *sources, *targets;
  gboolean flushed;
} Group;

static void
job_free (Job *job)
{
  g_free (job->source);
  g_free (job->target);
  vc_file_unref (job->before);
  vc_file_unref (job->after);
  g_free (job->original);
  g_clear_pointer (&job->copied, g_bytes_unref);
  g_free (job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Job, job_free)

static gboolean
read_file (const VcPatchRun *run, const char *path, VcFile **file, GError **error)
{
  return vc_tree_read (vc_overlay_tree (run->overlay), path, file, error);
}

static void
count (VcPatchRun *run, const Job *job, VcVerdict fit)
{
  vc_run_note (run, job->diff, NULL, job->target, fit);
  run->tally[fit]++;
}

#define FAIL(run, job, ...) vc_run_fail (run, (job)->diff, NULL, (job)->target, __VA_ARGS__)

static gboolean
set_file (VcPatchRun *run, const Job *job, const char *path, VcFile *file, GError **error)
{
  g_autoptr (GError) problem = NULL;
  if (vc_overlay_set (run->overlay, path, file, &problem))
    return TRUE;
  gboolean unsafe = g_error_matches (problem, VC_ERROR, VC_ERROR_REFUSED);
  if (!unsafe && !g_error_matches (problem, VC_ERROR, VC_ERROR_CONFLICT))
    {
      g_propagate_error (error, g_steal_pointer (&problem));
      return FALSE;
    }
  run->unsafe |= unsafe;
  FAIL (run, job, "%s", vc_error_text (problem));
  return TRUE;
}

/* Writes a file that its diff takes to be new. */
static gboolean
put_new_file (VcPatchRun *run, const Job *job, GError **error)
{
  g_autoptr (VcFile) there = NULL;
  if (!read_file (run, job->target, &there, error))
    return FALSE;
  gboolean same = there != NULL && job->kind != VC_DIFF_RENAME
                  && (there->mode == VC_MODE_LINK) == (job->after->mode == VC_MODE_LINK)
                  && g_bytes_equal (there->data, job->after->data);
  gboolean blank = there != NULL && job->kind == VC_DIFF_CREATE && there->mode != VC_MODE_LINK
                   && g_bytes_get_size (there->data) == 0 && !run->undo;
  if (there != NULL && !same && !blank)
    {
      FAIL (run, job, "%s already exists, with other content", job->target);
      return TRUE;
    }
  count (run, job, same ? VC_VERDICT_UPSTREAMED : VC_VERDICT_CLEAN);
  return same || set_file (run, job, job->target, job->after, error);
}

static gboolean
check_copy (VcPatchRun *run, const Job *job, GError **error)
{
  g_autoptr (VcFile) original = NULL;
  if (!read_file (run, job->original, &original, error))
    return FALSE;
  if (original == NULL || !g_bytes_equal (original->data, job->copied))
    FAIL (run, job, "%s is not a copy of %s", job->source, job->original);
  return TRUE;
}

static gboolean
flush (Group *group, GError **error)
{
  VcPatchRun *run = group->run;
  run->layered |= group->flushed && group->jobs->len > 0;
  group->flushed |= group->jobs->len > 0;
  for (guint i = 0; i < group->jobs->len; i++)
    {
      const Job *job = group->jobs->pdata[i];
      if (job->vacates && !set_file (run, job, job->source, NULL, error))
        return FALSE;
    }
  for (guint i = 0; i < group->jobs->len; i++)
    {
      const Job *job = group->jobs->pdata[i];
      if (job->after != NULL
          && !(job->kind == VC_DIFF_CHANGE ? set_file (run, job, job->target, job->after, error)
                                           : put_new_file (run, job, error)))
        return FALSE;
    }
  for (guint i = 0; i < group->jobs->len; i++)
    {
      const Job *job = group->jobs->pdata[i];
      if (job->copied != NULL && !check_copy (run, job, error))
        return FALSE;
    }
  g_hash_table_remove_all (group->sources);
  g_hash_table_remove_all (group->targets);
  g_ptr_array_set_size (group->jobs, 0);
  return TRUE;
}

/* Names a symlink that is in the way. */
static void
fail_missing (VcPatchRun *run, const Job *job)
{
  g_autoptr (GString) why = g_string_new (NULL);
  for (const char *slash = job->source; !run->undo && (slash = strchr (slash, '/')); slash++)
    {
      g_autofree char *above = g_strndup (job->source, (gsize) (slash - job->source));
      g_autoptr (VcFile) file = NULL;
      if (read_file (run, above, &file, NULL) && file != NULL && file->mode == VC_MODE_LINK)
        g_string_printf (why, "\n  %s is a symlink, and symlinks are never followed", above);
    }
  vc_run_fail (run, job->diff, NULL, job->source, "there is no file %s%s", job->source, why->str);
  run->missing++;
}

static GBytes *
new_binary_content (VcPatchRun *run, const Job *job, GBytes *data)
{
  const VcFileDiff *diff = job->diff;
  VcSide to = VC_OTHER_SIDE (run->from);
  gboolean is_old = job->kind == VC_DIFF_CREATE || vc_blob_is (data, diff->blob[run->from]);
  if (!is_old && vc_blob_is (data, diff->blob[to]))
    {
      count (run, job, VC_VERDICT_UPSTREAMED);
      return g_bytes_ref (data);
    }
  if (is_old && job->kind == VC_DIFF_DELETE)
    return g_bytes_new (NULL, 0);

  g_autoptr (GBytes) result = NULL;
  if (diff->binary[to].data == NULL)
    FAIL (run, job,
          "the patch lacks the content of the binary file %s\n  `git diff --binary` and `svn diff "
          "--git` include it",
          job->target);
  else if (!is_old || (result = vc_binary_apply (&diff->binary[to], data)) == NULL
           || !vc_blob_is (result, diff->blob[to]))
    FAIL (run, job, "the binary file %s differs from the one that the patch was made for",
          job->target);
  else
    {
      if (job->kind != VC_DIFF_CREATE)
        count (run, job, VC_VERDICT_CLEAN);
      return g_steal_pointer (&result);
    }
  return NULL;
}

/* NULL if that fails. */
static GBytes *
new_content (VcPatchRun *run, const Job *job, GBytes *data)
{
  if ((job->diff->forms & VC_FORM_BINARY) != 0)
    return new_binary_content (run, job, data);
  if (job->kind != VC_DIFF_CREATE && job->kind != VC_DIFF_DELETE)
    return vc_run_hunks (run, job->diff, job->target, data);

  /* A new or deleted file counts as one part, so its hunks are tried in a separate run. */
  g_autoptr (GPtrArray) unheard = vc_placements_new ();
  VcPatchRun aside
      = { run->patch, run->options, run->rules, .from = run->from, .placements = unheard };
  return vc_run_hunks (&aside, job->diff, job->target, data);
}

/* The mode that @diff gives its file, or 0. Other programs do not read Subversion's properties. */
static VcMode
new_mode (const VcPatchRun *run, const VcFileDiff *diff)
{
  if ((diff->forms & VC_FORM_SVN_MODE) != 0 && run->options->applier != VC_APPLIER_OWN)
    return 0;
  return diff->mode[VC_OTHER_SIDE (run->from)];
}

static void
create_file (VcPatchRun *run, Job *job)
{
  g_autoptr (GBytes) empty = g_bytes_new (NULL, 0);
  GBytes *data = new_content (run, job, empty);
  VcMode mode = new_mode (run, job->diff);
  if (data != NULL && job->diff->hunks->len > 0 && g_bytes_get_size (data) == 0)
    FAIL (run, job, "the hunks of the new file %s do not start at its first line", job->target);
  if (mode == 0 || (mode == VC_MODE_LINK && run->rules->normalises))
    mode = VC_MODE_FILE;
  if (data != NULL)
    job->after = vc_file_new (mode, data);
}

static void
delete_file (VcPatchRun *run, Job *job)
{
  if (job->before == NULL)
    {
      count (run, job, VC_VERDICT_UPSTREAMED);
      run->missing++;
      return;
    }
  const VcFileDiff *diff = job->diff;
  g_autoptr (GBytes) rest = new_content (run, job, job->before->data);
  if (rest == NULL)
    return;
  if (diff->hunks->len > 0)
    job->vacates = g_bytes_get_size (rest) == 0 && g_bytes_get_size (job->before->data) > 0;
  else
    job->vacates
        = g_bytes_get_size (rest) == 0 || vc_blob_is (job->before->data, diff->blob[run->from]);
  if (job->vacates)
    count (run, job, VC_VERDICT_CLEAN);
  else
    FAIL (run, job, "%s differs from the file that the patch deletes", job->source);
}

static void
change_file (VcPatchRun *run, Job *job)
{
  const VcMode *modes = job->diff->mode;
  VcMode mode = new_mode (run, job->diff);
  GBytes *data = new_content (run, job, job->before->data);
  if (data == NULL)
    return;
  if (mode == 0 || mode == modes[run->from])
    mode = job->before->mode;
  else if (mode != job->before->mode)
    count (run, job, VC_VERDICT_CLEAN);
  else if (run->undo && job->diff->hunks->len == 0)
    count (run, job, VC_VERDICT_UPSTREAMED);
  /* The file may have the new mode already, as it often does in an archive. That is no sign that
   * the patch is partly applied. */
  else
    vc_run_note (run, job->diff, NULL, job->target, VC_VERDICT_UPSTREAMED);
  job->after = vc_file_new (mode, data);
  job->vacates = job->kind == VC_DIFF_RENAME;
}

/* In reverse, the copy is deleted. Whether it really was a copy can only be checked once its
 * original has been restored too. */
static void
remove_copy (VcPatchRun *run, Job *job)
{
  job->original = g_steal_pointer (&job->target);
  job->target = g_strdup (job->source);
  job->copied = job->before != NULL ? new_content (run, job, job->before->data) : NULL;
  job->vacates = job->before != NULL;
  count (run, job, job->before != NULL ? VC_VERDICT_CLEAN : VC_VERDICT_UPSTREAMED);
}

static gboolean
move_file (VcPatchRun *run, Job *job, GError **error)
{
  g_autoptr (VcFile) there = NULL;
  if (!read_file (run, job->target, &there, error))
    return FALSE;
  if (job->before != NULL)
    {
      /* Files that only trade names look the same before and after. */
      gboolean trades = there != NULL && job->diff->hunks->len == 0;
      run->doubtful += (guint) trades;
      run->traded += trades && job->kind == VC_DIFF_RENAME;
      change_file (run, job);
    }
  else if (there != NULL && job->kind == VC_DIFF_RENAME)
    {
      count (run, job, VC_VERDICT_UPSTREAMED);
      /* Its hunks only have to be counted. */
      g_bytes_unref (new_content (run, job, there->data));
    }
  else
    fail_missing (run, job);
  return TRUE;
}

/* `@@ -0,0` under two ordinary names: a new file, or lines for the top of one. */
static gboolean
starts_from_nothing (const VcFileDiff *diff, VcSide side)
{
  const VcHunk *hunk = diff->hunks->len == 1 ? diff->hunks->pdata[0] : NULL;
  return diff->kind == VC_DIFF_CHANGE && hunk != NULL && hunk->count[side] == 0
         && hunk->start[side] == 0;
}

static VcDiffKind
kind_of (const VcPatchRun *run, const Job *job)
{
  const VcFileDiff *diff = job->diff;
  gboolean open = (diff->forms & VC_FORM_GIT) == 0 && run->rules->careful;
  if (starts_from_nothing (diff, VC_OLD) && (job->before == NULL || open))
    return run->from == VC_OLD ? VC_DIFF_CREATE : VC_DIFF_DELETE;
  return job->kind;
}

static gboolean
do_job (VcPatchRun *run, Job *job, GError **error)
{
  const VcFileDiff *diff = job->diff;
  /* Bazel makes a new symlink a file that holds its target, and projects live with that. */
  guint tolerated = job->kind == VC_DIFF_CREATE ? VC_FORM_SYMLINK : 0;
  const char *form = vc_applier_unknown_form (run->rules, diff->forms & ~tolerated);
  gboolean edits = diff->hunks->len > 0 || diff->mode[VC_OLD] != diff->mode[VC_NEW];
  job->kind = kind_of (run, job);
  if (form != NULL)
    FAIL (run, job, "%s cannot apply the diff of %s: it has %s", run->rules->name, job->target,
          form);
  else if (job->kind == VC_DIFF_CREATE)
    create_file (run, job);
  else if (job->before != NULL && edits
           && (job->before->mode == VC_MODE_LINK) != (diff->mode[run->from] == VC_MODE_LINK))
    FAIL (run, job, "%s is %s", job->source,
          job->before->mode == VC_MODE_LINK ? "a symlink, and symlinks are never followed"
                                            : "a file, where the patch expects a symlink");
  else if (job->kind == VC_DIFF_DELETE)
    delete_file (run, job);
  else if (job->kind == VC_DIFF_COPY && run->from == VC_NEW)
    remove_copy (run, job);
  else if (job->kind != VC_DIFF_CHANGE)
    return move_file (run, job, error);
  else if (job->before == NULL)
    fail_missing (run, job);
  else
    change_file (run, job);
  return TRUE;
}

/* One commit changes each path only once. So a second diff for a path must build on the earlier
 * ones. */
static gboolean
builds_on (const Group *group, const Job *job)
{
  if (job->kind != VC_DIFF_COPY && job->kind != VC_DIFF_CREATE
      && g_hash_table_contains (group->sources, job->source))
    return TRUE;
  return g_hash_table_contains (group->targets, job->target)
         || (job->before == NULL && g_hash_table_contains (group->targets, job->source));
}

static gboolean
try_diff (Group *group, const VcFileDiff *diff, GError **error)
{
  VcPatchRun *run = group->run;
  g_autoptr (Job) job = g_new0 (Job, 1);
  job->diff = diff;
  job->kind = diff->kind;
  if (run->from == VC_NEW && (diff->kind == VC_DIFF_CREATE || diff->kind == VC_DIFF_DELETE))
    job->kind = diff->kind == VC_DIFF_CREATE ? VC_DIFF_DELETE : VC_DIFF_CREATE;
  if (!vc_run_paths (run, diff, &job->source, &job->target))
    return TRUE;
  if (job->kind != VC_DIFF_RENAME && job->kind != VC_DIFF_COPY
      && strcmp (job->source, job->target) != 0
      && (!flush (group, error) || !vc_run_choose (run, diff, &job->source, &job->target, error)))
    return FALSE;
  if (!read_file (run, job->source, &job->before, error))
    return FALSE;
  if (builds_on (group, job))
    {
      g_clear_pointer (&job->before, vc_file_unref);
      if (!flush (group, error) || !read_file (run, job->source, &job->before, error))
        return FALSE;
    }
  if (!do_job (run, job, error))
    return FALSE;

  if (job->vacates || job->kind == VC_DIFF_CHANGE)
    g_hash_table_add (group->sources, job->source);
  if (job->after != NULL)
    g_hash_table_add (group->targets, job->target);
  g_ptr_array_add (group->jobs, g_steal_pointer (&job));
  return TRUE;
}

gboolean
vc_run_files (VcPatchRun *run, GError **error)
{
  g_autoptr (GPtrArray) jobs = g_ptr_array_new_with_free_func ((GDestroyNotify) job_free);
  g_autoptr (GHashTable) sources = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) targets = g_hash_table_new (g_str_hash, g_str_equal);
  Group group = { run, jobs, sources, targets, FALSE };
  const GPtrArray *files = run->patch->files;
  const VcFileDiff *last = NULL;
  for (guint i = 0; i < files->len && !vc_run_is_over (run); i++)
    {
      const VcFileDiff *diff = files->pdata[run->from == VC_OLD ? i : files->len - 1 - i];
      if ((last != NULL && last->commit != diff->commit && !flush (&group, error))
          || !try_diff (&group, diff, error))
        return FALSE;
      last = diff;
    }
  return flush (&group, error);
}
