#include "package/worktree/repository.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "git/history.h"
#include "git/object.h"
#include "git/tree.h"
#include "git/work.h"

#include <string.h>

#define RECORD_NAME "vendorctl"
#define RECORD_FORMAT "1"
#define PIN_TAG "pin"
#define ASIDE_PREFIX "vendorctl-discarded-"
#define SHORT_ID 12

/* The record file has its format number, and then a line for each of these. They are zero until the
 * repository is complete. */
typedef struct
{
  VcCommitId head;
  VcCommitId pin_tree;
  VcDigest inputs;  /* of the stamp */
  VcDigest commits; /* of all that decides the commits */
} Record;

static char *
record_path (const char *root)
{
  return g_build_filename (root, ".git", RECORD_NAME, NULL);
}

static Record
read_record (const char *root)
{
  g_autofree char *path = record_path (root);
  g_autoptr (GBytes) text = vc_read_file (path, NULL);
  g_auto (GStrv) lines = g_strsplit (text != NULL ? vc_text_of (text, NULL) : "", "\n", -1);
  Record record;
  if (g_strv_length (lines) >= 5 && strcmp (lines[0], RECORD_FORMAT) == 0
      && vc_commit_id_parse (lines[1], &record.head)
      && vc_commit_id_parse (lines[2], &record.pin_tree)
      && vc_digest_parse (lines[3], &record.inputs) && vc_digest_parse (lines[4], &record.commits))
    return record;
  return (Record){ 0 };
}

static gboolean
write_record (const char *root, const Record *record, GError **error)
{
  g_autofree char *path = record_path (root);
  g_autofree char *text = g_strdup_printf (
      RECORD_FORMAT "\n%s\n%s\n%s\n%s\n", record->head.text, record->pin_tree.text,
      vc_digest_hex (&record->inputs).text, vc_digest_hex (&record->commits).text);
  return vc_write_file (path, text, strlen (text), error);
}

gboolean
vc_repository_is_ours (const char *root)
{
  g_autofree char *path = record_path (root);
  return g_file_test (path, G_FILE_TEST_IS_REGULAR);
}

static gboolean
has_moved (VcGitWork *work, const Record *record)
{
  VcCommitId head;
  return vc_git_work_head (work, &head) && strcmp (head.text, record->head.text) != 0;
}

/* NULL unless @root has a repository of ours. */
static VcGitWork *
open_ours (const char *root)
{
  return vc_repository_is_ours (root) ? vc_git_work_open (root, FALSE, NULL) : NULL;
}

gboolean
vc_repository_is_unsaved (const char *root)
{
  g_autoptr (VcGitWork) work = open_ours (root);
  const Record record = read_record (root);
  return work != NULL && has_moved (work, &record);
}

gboolean
vc_repository_check_saved (const char *root, gboolean force, GError **error)
{
  g_autoptr (VcGitWork) work = open_ours (root);
  if (work == NULL)
    return TRUE;
  if (!vc_git_work_check_idle (work, error))
    return FALSE;
  const Record record = read_record (root);
  if (force || !has_moved (work, &record))
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED, "%s has commits that are not saved", root);
  vc_error_hint (error, "`vendorctl save --commits` makes them steps; --force, with `apply` or "
                        "`edit`, sets them aside in a branch");
  return FALSE;
}

gboolean
vc_repository_check_room (const char *root, GError **error)
{
  g_autofree char *git = g_build_filename (root, ".git", NULL);
  if (!g_file_test (git, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)
      || vc_repository_is_ours (root))
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED, "%s is a repository that vendorctl did not make", git);
  vc_error_hint (error, "move it away, or name another output folder with -o");
  return FALSE;
}

/* A checkout's stamp has no digest of its pin, so the digest of its result is used. */
static VcDigest
origin_digest (const VcWorktree *worktree)
{
  return worktree->kind == VC_WORKTREE_CHECKOUT ? worktree->wanted->tree
                                                : vc_stamp_origin (worktree->wanted);
}

static VcDigest
inputs_digest (const VcWorktree *worktree)
{
  const VcDigest both[] = { origin_digest (worktree), worktree->wanted->steps };
  return vc_digest_of (both, sizeof both);
}

static VcDigest
commits_digest (const VcWorktree *worktree, const GPtrArray *commits)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  const VcDigest origin = origin_digest (worktree);
  vc_hasher_add (hasher, &origin, sizeof origin);
  for (guint i = 0; i < commits->len; i++)
    {
      const VcStepCommit *commit = commits->pdata[i];
      vc_hasher_add_text (hasher, commit->message->author);
      vc_hasher_add_text (hasher, commit->message->date);
      vc_hasher_add_text (hasher, commit->message->text);
      for (guint j = 0; j < commit->changes->len; j++)
        {
          const VcChange *change = commit->changes->pdata[j];
          VcEntry entry = { 0 };
          if (change->after != NULL)
            entry = vc_entry_of (change->path, change->after);
          vc_hasher_add_text (hasher, change->path);
          vc_hasher_add (hasher, &entry.mode, sizeof entry.mode);
          vc_hasher_add (hasher, &entry.digest, sizeof entry.digest);
        }
    }
  return vc_hasher_finish (hasher);
}

gboolean
vc_repository_fits_stamp (const VcWorktree *worktree)
{
  const Record record = read_record (worktree->root);
  const VcDigest inputs = inputs_digest (worktree);
  return vc_digest_equal (&record.inputs, &inputs);
}

gboolean
vc_repository_was_made_of (const VcWorktree *worktree, const GPtrArray *commits)
{
  const Record record = read_record (worktree->root);
  const VcDigest digest = commits_digest (worktree, commits);
  return vc_digest_equal (&record.commits, &digest);
}

static GPtrArray *
run_steps (VcWorktree *worktree, VcSeries *series, GError **error)
{
  if ((worktree->kind == VC_WORKTREE_CHECKOUT && !vc_worktree_build (worktree, error))
      || !vc_worktree_series (worktree, series, error))
    return NULL;
  series->quiet = TRUE;
  return vc_series_commits (series, VC_COMMITS_PLAIN, error);
}

GPtrArray *
vc_repository_expected (VcWorktree *worktree, GError **error)
{
  g_auto (VcSeries) series = { 0 };
  return run_steps (worktree, &series, error);
}

/* Keeps the stamp, the trees inside this one and what the recipe ignores out of `git status`. */
static gboolean
write_excludes (const VcWorktree *worktree, GError **error)
{
  g_autofree char *path = g_build_filename (worktree->root, ".git", "info", "exclude", NULL);
  g_autoptr (GBytes) old = vc_read_file (path, NULL);
  g_autoptr (GString) text = g_string_new (old != NULL ? vc_text_of (old, NULL) : "");
  g_autoptr (GPtrArray) patterns = g_ptr_array_new ();
  g_ptr_array_add (patterns, VC_STAMP_NAME);
  for (char **pattern = worktree->ignore; pattern != NULL && *pattern != NULL; pattern++)
    g_ptr_array_add (patterns, *pattern);
  if (!g_str_has_suffix (text->str, "\n"))
    g_string_append_c (text, '\n');
  for (guint i = 0; i < patterns->len; i++)
    {
      g_autofree char *line = g_strdup_printf ("\n/%s\n", (const char *) patterns->pdata[i]);
      if (strstr (text->str, line) == NULL)
        g_string_append (text, line + 1);
    }
  return vc_write_file (path, text->str, text->len, error);
}

/* The paths whose files are as they were made. They are borrowed from the worktree. */
static GHashTable *
unedited_paths (const VcWorktree *worktree)
{
  GHashTable *paths = g_hash_table_new (g_str_hash, g_str_equal);
  for (VcJoin join = { .of = { worktree->made, worktree->disk.files } }; vc_join_next (&join);)
    if (join.entry[0] != NULL && vc_entry_equal (join.entry[0], join.entry[1]))
      g_hash_table_add (paths, (char *) join.path);
  return paths;
}

static VcGitWords
words_of (const VcMessage *message)
{
  return (VcGitWords){ message->author, message->date, message->text };
}

static gboolean
write_history (VcWorktree *worktree, VcGitWork *work, VcTree *start, const GPtrArray *commits,
               Record *record, GError **error)
{
  g_autoptr (VcMessage) message = vc_message_new (NULL, NULL);
  g_autofree char *title = g_strdup_printf ("%s, as it is pinned", worktree->package->name);
  vc_message_complete (message, title);
  if (!write_excludes (worktree, error)
      || !vc_git_work_begin (work, start, words_of (message), worktree->context->jobs,
                             &record->pin_tree, error))
    return FALSE;
  for (guint i = 0; i < commits->len; i++)
    {
      const VcStepCommit *commit = commits->pdata[i];
      if (!vc_git_work_commit (work, commit->changes, words_of (commit->message), error))
        return FALSE;
    }
  if (!vc_worktree_scan (worktree, FALSE, error))
    return FALSE;
  g_autoptr (GHashTable) unedited = unedited_paths (worktree);
  return vc_git_work_publish (work, PIN_TAG, unedited, &record->head, error);
}

static gboolean
set_aside (const VcWorktree *worktree, VcGitWork *work, GError **error)
{
  g_autofree char *branch = vc_git_work_keep_head (work, ASIDE_PREFIX, error);
  if (branch != NULL)
    vc_say (worktree->context->progress, VC_SAY_NOTICE,
            "%s: the commits that were not saved are set aside in the branch %s", worktree->root,
            branch);
  return branch != NULL;
}

gboolean
vc_repository_update (VcWorktree *worktree, gboolean force, GError **error)
{
  const char *root = worktree->root;
  Record record = read_record (root);
  /* The record comes first, so that a kill leaves nothing that looks like the user's. */
  if (!vc_repository_check_room (root, error)
      || (!vc_repository_is_ours (root) && !write_record (root, &record, error)))
    return FALSE;
  g_autoptr (VcGitWork) work = vc_git_work_open (root, TRUE, error);
  if (work == NULL)
    return FALSE;
  gboolean is_unsaved = has_moved (work, &record);
  if (is_unsaved && !force)
    {
      vc_say (worktree->context->progress, VC_SAY_NOTICE,
              "%s keeps its commits; `vendorctl save --commits` makes the steps match them", root);
      return TRUE;
    }

  g_auto (VcSeries) series = { 0 };
  g_autoptr (GPtrArray) commits = run_steps (worktree, &series, error);
  if (commits == NULL)
    return FALSE;
  VcCommitId head;
  gboolean is_current = !is_unsaved && vc_git_work_head (work, &head)
                        && vc_repository_was_made_of (worktree, commits);
  /* --force has put the files back, so it puts the index back too. */
  if ((!is_current || (force && !vc_git_work_check_committed (work, NULL)))
      && (!vc_git_work_check_idle (work, error)
          || (is_unsaved && !set_aside (worktree, work, error))
          || !write_history (worktree, work, series.start, commits, &record, error)))
    return FALSE;
  record.inputs = inputs_digest (worktree);
  record.commits = commits_digest (worktree, commits);
  return write_record (root, &record, error);
}

gboolean
vc_repository_mark_saved (VcWorktree *worktree, gboolean lags, GError **error)
{
  Record record = read_record (worktree->root);
  g_autoptr (VcGitWork) work = vc_git_work_open (worktree->root, FALSE, error);
  g_autoptr (GPtrArray) commits = work != NULL ? vc_repository_expected (worktree, error) : NULL;
  if (commits == NULL)
    return FALSE;
  vc_git_work_head (work, &record.head);
  record.inputs = lags ? (VcDigest){ 0 } : inputs_digest (worktree);
  record.commits = lags ? (VcDigest){ 0 } : commits_digest (worktree, commits);
  return write_record (worktree->root, &record, error);
}

static gpointer
refuse_commit (const VcCommit *commit, const char *fault, const char *hint, GError **error)
{
  vc_error_set (error, VC_ERROR_REFUSED, "the commit %.*s \"%s\" %s", SHORT_ID, commit->id.text,
                commit->subject, fault);
  vc_error_hint (error, "%s", hint);
  return NULL;
}

static VcStepCommit *
read_commit (VcGitRepo *repo, const VcCommit *commit, GError **error)
{
  if (commit->parent_count > 1)
    return refuse_commit (commit, "is a merge, and steps have one order",
                          "`git rebase " PIN_TAG "` puts the commits in a line", error);
  g_autofree char *submodule = NULL;
  g_autoptr (GPtrArray) changes = vc_git_changes (repo, &commit->id, NULL, &submodule, error);
  if (changes == NULL)
    return NULL;
  if (submodule != NULL)
    return refuse_commit (commit, "changes a submodule, which no patch can",
                          "commit its files, or make it a source of its own", error);
  if (changes->len == 0)
    return refuse_commit (commit, "is empty, so it cannot be a step",
                          "`git rebase --no-keep-empty " PIN_TAG "` drops it", error);
  g_autofree char *author = vc_git_author (repo, commit);
  g_autofree char *name = g_strndup (commit->id.text, SHORT_ID);
  return vc_step_commit_new (name, vc_message_new (author, commit->message), changes);
}

static gboolean
check_is_pin (VcGitRepo *repo, const VcCommit *first, const Record *record, GError **error)
{
  const VcGitNode *node = vc_git_fetch_node (repo, &first->id, VC_GIT_NAMES, error);
  if (node == NULL)
    return FALSE;
  if (strcmp (vc_oid_text (&node->tree).text, record->pin_tree.text) == 0)
    return TRUE;
  refuse_commit (first, "is the first, and does not have the files of the pin",
                 "put your changes in commits after the tag `" PIN_TAG
                 "`; `vendorctl rebase` moves the pin",
                 error);
  return FALSE;
}

GPtrArray *
vc_repository_read (const VcWorktree *worktree, GError **error)
{
  g_autoptr (VcGitWork) work = vc_git_work_open (worktree->root, FALSE, error);
  if (work == NULL || !vc_git_work_check_idle (work, error)
      || !vc_git_work_check_committed (work, error))
    return NULL;
  VcCommitId id;
  if (!vc_git_work_head (work, &id))
    return vc_fail_null (error, VC_ERROR_REFUSED, "%s has no commit", worktree->root);

  const Record record = read_record (worktree->root);
  g_autofree char *path = vc_real_path (worktree->root);
  g_autoptr (VcGitRepo) repo = vc_git_open (worktree->context->fetcher, path, error);
  g_autoptr (GPtrArray) commits
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_step_commit_free);
  while (repo != NULL)
    {
      g_autoptr (VcCommit) commit = vc_git_commit (repo, &id, error);
      if (commit != NULL && commit->parent_count == 0)
        return check_is_pin (repo, commit, &record, error) ? g_steal_pointer (&commits) : NULL;
      VcStepCommit *read = commit != NULL ? read_commit (repo, commit, error) : NULL;
      if (read == NULL)
        break;
      g_ptr_array_insert (commits, 0, read);
      id = commit->parents[0];
    }
  return NULL;
}
