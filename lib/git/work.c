#include "git/work.h"

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "git/store.h"

#include <string.h>
#include <sys/stat.h>

#define COMMITTER "vendorctl <vendorctl@localhost>"
#define LOG_ENTRY "vendorctl: the steps as commits"

/* These outrank upstream's .gitattributes and the user's settings. */
#define ATTRIBUTES "* -text -eol -ident -filter -working-tree-encoding\n"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_status_list, git_status_list_free)

struct VcGitWork
{
  char *root;
  git_repository *repository;
  git_odb *objects;
  git_index *files; /* of the last commit of the new history; in memory only */
  git_oid first, last;
};

void
vc_git_work_free (VcGitWork *work)
{
  git_index_free (work->files);
  git_odb_free (work->objects);
  git_repository_free (work->repository);
  g_free (work->root);
  g_free (work);
}

static gboolean
fail (const VcGitWork *work, GError **error)
{
  return vc_libgit2_fail (error, "the git repository in %s", work->root);
}

static gboolean
create_repository (VcGitWork *work, GError **error)
{
  git_repository_init_options options
      = { .version = GIT_REPOSITORY_INIT_OPTIONS_VERSION, .initial_head = "main" };
  g_autofree char *path = g_build_filename (work->root, ".git", "info", "attributes", NULL);
  return vc_write_file (path, ATTRIBUTES, strlen (ATTRIBUTES), error)
         && (git_repository_init_ext (&work->repository, work->root, &options) == 0
             || fail (work, error));
}

VcGitWork *
vc_git_work_open (const char *root, gboolean create, GError **error)
{
  vc_libgit2_init ();
  git_libgit2_opts (GIT_OPT_SET_OWNER_VALIDATION, 0);
  /* Each object that a tree names has just been written, and need not be read again. */
  git_libgit2_opts (GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
  g_autoptr (VcGitWork) work = g_new0 (VcGitWork, 1);
  work->root = g_strdup (root);
  int result
      = git_repository_open_ext (&work->repository, root, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);
  gboolean is_open = result == 0;
  if (result == GIT_ENOTFOUND && create)
    is_open = create_repository (work, error);
  else if (!is_open)
    fail (work, error);
  if (!is_open
      || (git_repository_odb (&work->objects, work->repository) != 0 && !fail (work, error)))
    return NULL;
  return g_steal_pointer (&work);
}

gboolean
vc_git_work_head (VcGitWork *work, VcCommitId *head)
{
  git_oid id;
  if (git_reference_name_to_id (&id, work->repository, "HEAD") != 0)
    return FALSE;
  *head = vc_oid_text (&id);
  return TRUE;
}

gboolean
vc_git_work_check_idle (VcGitWork *work, GError **error)
{
  if (git_repository_state (work->repository) == GIT_REPOSITORY_STATE_NONE)
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED, "%s is in the middle of a git rebase, a merge or the like",
                work->root);
  vc_error_hint (error, "`git status` there says how to finish or abort it");
  return FALSE;
}

gboolean
vc_git_work_check_committed (VcGitWork *work, GError **error)
{
  const git_status_options options = { .version = GIT_STATUS_OPTIONS_VERSION };
  g_autoptr (git_status_list) list = NULL;
  if (git_status_list_new (&list, work->repository, &options) != 0)
    return fail (work, error);
  for (gsize i = 0; git_status_byindex (list, i) != NULL; i++)
    {
      const git_status_entry *entry = git_status_byindex (list, i);
      const git_diff_delta *delta
          = entry->head_to_index != NULL ? entry->head_to_index : entry->index_to_workdir;
      /* `git add --force` takes the stamp, which is no part of any tree. */
      if (vc_path_is_reserved (delta->new_file.path))
        continue;
      vc_error_set (error, VC_ERROR_REFUSED, "%s has edits that are not committed, such as to %s",
                    work->root, delta->new_file.path);
      vc_error_hint (error, "commit or stash them");
      return FALSE;
    }
  return TRUE;
}

static gboolean
write_blob (git_odb *objects, const char *path, const VcFile *file, git_index_entry *entry)
{
  gsize size;
  const char *data = vc_text_of (file->data, &size);
  *entry = (git_index_entry){ .path = path, .mode = file->mode };
  return git_odb_write (&entry->id, objects, data, size, GIT_OBJECT_BLOB) == 0;
}

typedef struct
{
  const VcGitWork *work;
  VcTree *tree;
  const GPtrArray *paths;
  git_index_entry *entries; /* one for each path */
  guint shares;
} Blobs;

/* A git_odb writes one object at a time, so each thread opens its own. */
static gboolean
write_share (gsize share, gpointer data, GError **error)
{
  const Blobs *blobs = data;
  g_autofree char *folder = g_build_filename (blobs->work->root, ".git", "objects", NULL);
  g_autoptr (git_odb) objects = NULL;
  if (git_odb_open (&objects, folder) != 0)
    return fail (blobs->work, error);
  for (gsize i = share; i < blobs->paths->len; i += blobs->shares)
    {
      const char *path = blobs->paths->pdata[i];
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (blobs->tree, path, &file, error))
        return FALSE;
      if (file == NULL)
        return vc_fail (error, VC_ERROR_SYSTEM, "%s has gone during the run", path);
      if (!write_blob (objects, path, file, &blobs->entries[i]))
        return fail (blobs->work, error);
    }
  return TRUE;
}

/* The committer has the author's date, so that the same steps always give the same ids. */
static gboolean
write_commit (VcGitWork *work, const git_oid *parent, VcGitWords words, git_oid *tree)
{
  if (git_index_write_tree_to (tree, work->files, work->repository) != 0)
    return FALSE;
  g_autoptr (GString) text = g_string_new (NULL);
  g_string_append_printf (text, "tree %s\n", vc_oid_text (tree).text);
  if (parent != NULL)
    g_string_append_printf (text, "parent %s\n", vc_oid_text (parent).text);
  g_string_append_printf (text, "author %s %s\ncommitter " COMMITTER " %s\n\n%s", words.author,
                          words.date, words.date, words.text);
  return git_odb_write (&work->last, work->objects, text->str, text->len, GIT_OBJECT_COMMIT) == 0;
}

gboolean
vc_git_work_begin (VcGitWork *work, VcTree *files, VcGitWords words, guint jobs, VcCommitId *tree,
                   GError **error)
{
  g_autoptr (GPtrArray) paths = vc_tree_list (files, "", error);
  if (paths == NULL)
    return FALSE;
  g_autofree git_index_entry *entries = g_new (git_index_entry, paths->len);
  Blobs blobs = { work, files, paths, entries, MAX (jobs, 1) };
  if (!vc_parallel (blobs.shares, jobs, write_share, &blobs, error))
    return FALSE;
  gboolean fine = git_index_new (&work->files) == 0;
  for (guint i = 0; fine && i < paths->len; i++)
    fine = git_index_add (work->files, &entries[i]) == 0;
  git_oid id;
  if (!fine || !write_commit (work, NULL, words, &id))
    return fail (work, error);
  work->first = work->last;
  *tree = vc_oid_text (&id);
  return TRUE;
}

gboolean
vc_git_work_commit (VcGitWork *work, const GPtrArray *changes, VcGitWords words, GError **error)
{
  /* All go first, since a file may take the place of a folder. */
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      if (change->before != NULL && git_index_remove (work->files, change->path, 0) != 0)
        return fail (work, error);
    }
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      git_index_entry entry;
      if (change->after != NULL
          && (!write_blob (work->objects, change->path, change->after, &entry)
              || git_index_add (work->files, &entry) != 0))
        return fail (work, error);
    }
  git_oid tree;
  return write_commit (work, &work->last, words, &tree) || fail (work, error);
}

/* With this, git need not read the file to see that it is unedited. */
static void
note_status (const VcGitWork *work, git_index_entry *entry)
{
  g_autofree char *path = g_build_filename (work->root, entry->path, NULL);
  struct stat status;
  if (lstat (path, &status) != 0)
    return;
  entry->ctime
      = (git_index_time){ (gint32) status.st_ctim.tv_sec, (guint32) status.st_ctim.tv_nsec };
  entry->mtime
      = (git_index_time){ (gint32) status.st_mtim.tv_sec, (guint32) status.st_mtim.tv_nsec };
  entry->dev = (guint32) status.st_dev;
  entry->ino = (guint32) status.st_ino;
  entry->uid = status.st_uid;
  entry->gid = status.st_gid;
  entry->file_size = (guint32) status.st_size;
}

static gboolean
write_index (const VcGitWork *work, GHashTable *unedited)
{
  g_autofree char *path = g_build_filename (work->root, ".git", "index", NULL);
  g_autoptr (git_index) index = NULL;
  gboolean fine = git_index_open (&index, path) == 0 && git_index_clear (index) == 0;
  for (gsize i = 0; fine && i < git_index_entrycount (work->files); i++)
    {
      git_index_entry entry = *git_index_get_byindex (work->files, i);
      if (g_hash_table_contains (unedited, entry.path))
        note_status (work, &entry);
      fine = git_index_add (index, &entry) == 0;
    }
  return fine && git_index_write (index) == 0;
}

gboolean
vc_git_work_publish (VcGitWork *work, const char *tag, GHashTable *unedited, VcCommitId *head,
                     GError **error)
{
  git_repository *repository = work->repository;
  g_autoptr (git_reference) current = NULL, moved = NULL, tagged = NULL;
  if (git_reference_lookup (&current, repository, "HEAD") != 0)
    return fail (work, error);
  const char *branch = git_reference_symbolic_target (current);
  g_autofree char *tag_ref = g_strconcat ("refs/tags/", tag, NULL);
  if (!write_index (work, unedited)
      || git_reference_create (&tagged, repository, tag_ref, &work->first, TRUE, LOG_ENTRY) != 0
      || git_reference_create (&moved, repository, branch != NULL ? branch : "HEAD", &work->last,
                               TRUE, LOG_ENTRY)
             != 0)
    return fail (work, error);
  *head = vc_oid_text (&work->last);
  return TRUE;
}

char *
vc_git_work_keep_head (VcGitWork *work, const char *prefix, GError **error)
{
  git_oid head;
  int result = git_reference_name_to_id (&head, work->repository, "HEAD");
  for (guint number = 1; result == 0 || result == GIT_EEXISTS; number++)
    {
      g_autofree char *name = g_strdup_printf ("refs/heads/%s%u", prefix, number);
      g_autoptr (git_reference) branch = NULL;
      result = git_reference_create (&branch, work->repository, name, &head, FALSE, LOG_ENTRY);
      if (result == 0)
        return g_strdup (name + strlen ("refs/heads/"));
    }
  fail (work, error);
  return NULL;
}
