#include "pin/files.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/url.h"
#include "git/tree.h"
#include "tree/folder.h"
#include "tree/overlay.h"
#include "tree/writer.h"

#include <pthread.h>
#include <string.h>

typedef struct
{
  VcTree tree;
  VcPin pin;            /* a copy, with no tree of its own */
  VcDownload *download; /* NULL for a commit and for a stand-in */

  pthread_mutex_t lock;
  GPtrArray *wanted;
  VcTree *files;     /* NULL until it is first used */
  GError *failure;   /* why there are none, so that no second use waits for the network again */
  gboolean verified; /* by the fetcher, so that fetching again would not help */
} PinTree;

/* A tree of the one file of @pin. It takes over @data, which is NULL after an error. */
static VcTree *
single_file (const VcPin *pin, GBytes *data, GError **error)
{
  if (data == NULL)
    return NULL;
  g_autoptr (VcFile) file = vc_file_new (pin->executable ? VC_MODE_EXEC : VC_MODE_FILE, data);
  g_autofree char *name
      = pin->file_name != NULL ? g_strdup (pin->file_name) : vc_url_file_name (pin->urls[0]);
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_autoptr (VcOverlay) overlay = vc_overlay_new (empty);
  if (!vc_overlay_set (overlay, name, file, error))
    return NULL;
  return vc_tree_ref (vc_overlay_tree (overlay));
}

/* What stands in for one folder of a commit may be that folder, or the whole repository. */
static VcTree *
open_stand_in_for_folder (const VcPin *pin, GError **error)
{
  const char *path = pin->stand_in;
  if (!g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      g_autofree char *prefix = vc_path_join ("top", pin->strip_prefix);
      return vc_archive_tree_new_like (path, path, prefix, pin->context->progress,
                                       pin->context->jobs);
    }
  g_autofree char *inner = g_build_filename (path, pin->strip_prefix, NULL);
  g_autofree char *git = g_build_filename (path, ".git", NULL);
  g_autofree char *ending = g_strconcat ("/", pin->strip_prefix, NULL);
  gboolean is_whole
      = g_file_test (git, G_FILE_TEST_EXISTS)
        || (!g_str_has_suffix (path, ending) && g_file_test (inner, G_FILE_TEST_IS_DIR));
  return vc_folder_tree_new (is_whole ? inner : path, error);
}

static gboolean
is_folder_of_commit (const VcPin *pin)
{
  return pin->kind == VC_PIN_GIT && pin->strip_prefix != NULL && *pin->strip_prefix != '\0';
}

/* Takes over @tree, the files of @pin below its `strip_prefix`, and fails if there are none. */
static VcTree *
require_files (const VcPin *pin, VcTree *tree, GError **error)
{
  g_autoptr (VcTree) files = tree;
  g_autoptr (GPtrArray) paths = files != NULL ? vc_tree_list (files, "", error) : NULL;
  if (paths == NULL)
    return NULL;
  if (paths->len > 0)
    return g_steal_pointer (&files);
  vc_error_set (error, VC_ERROR_INVALID, "%s has no files below the strip_prefix \"%s\"",
                pin->stand_in != NULL ? pin->stand_in : "the commit", pin->strip_prefix);
  vc_error_within (error, "%s", pin->name);
  vc_error_hint (error, "it counts from the root of the repository%s",
                 pin->submodules ? "" : "; a submodule's files need `submodules: true`");
  return NULL;
}

static VcTree *
open_stand_in (const VcPin *pin, GError **error)
{
  const char *path = pin->stand_in;
  if (is_folder_of_commit (pin) && g_file_test (path, G_FILE_TEST_EXISTS))
    return require_files (pin, open_stand_in_for_folder (pin, error), error);
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return vc_folder_tree_new (path, error);
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return vc_fail_null (error, VC_ERROR_INVALID, "there is no folder or archive at %s", path);
  if (pin->kind == VC_PIN_FILE)
    return single_file (pin, vc_read_file (path, error), error);
  const char *location = pin->urls != NULL && pin->urls[0] != NULL ? pin->urls[0] : path;
  return vc_archive_tree_new_like (path, location, pin->strip_prefix, pin->context->progress,
                                   pin->context->jobs);
}

static VcTree *
open_commit_at (const VcPin *pin, const char *location, const VcFetchFlags *flags, GError **error)
{
  /* CMake takes a branch by the name that it has in a clone. */
  const char *revision = vc_pin_revision (pin) != NULL ? vc_pin_revision (pin) : "HEAD";
  if (g_str_has_prefix (revision, "origin/"))
    revision += strlen ("origin/");

  VcCommitId commit;
  g_autoptr (VcGitRepo) repo = vc_git_open (pin->context->fetcher, location, error);
  if (repo == NULL || !vc_git_resolve (repo, revision, &commit, error))
    return NULL;
  g_autoptr (VcTree) tree
      = pin->sparse ? vc_git_tree_new_sparse (repo, &commit, vc_pin_submodules (pin), error)
                    : vc_git_tree_new (repo, &commit, vc_pin_submodules (pin), error);
  if (tree == NULL)
    return NULL;
  if (flags != NULL && pin->ref != NULL)
    vc_git_notice_moved_tag (repo, pin->ref, &commit, (*flags & VC_FETCH_ASK_TAGS) != 0);
  return vc_narrow_tree_new (tree, pin->strip_prefix, NULL, NULL);
}

/* A commit is checked by its id, so --upstream can give it as well as the pin's own URL. With
 * @flags this is the run's first fetch of it, which looks at its tag too. */
static VcTree *
open_commit (const VcPin *pin, const VcFetchFlags *flags, GError **error)
{
  VcTree *tree = pin->has_clone ? open_commit_at (pin, pin->upstream_git, flags, NULL) : NULL;
  return tree != NULL ? tree : open_commit_at (pin, pin->git, flags, error);
}

gboolean
vc_pin_fetch_commit (const VcPin *pin, VcFetchFlags flags, GError **error)
{
  g_autoptr (VcTree) tree = open_commit (pin, &flags, error);
  return tree != NULL;
}

static VcTree *
open_archive (const VcPin *pin, VcDownload *download, VcFetchFlags flags, GError **error)
{
  const VcContext *context = pin->context;
  if (!vc_fetch_all (context->fetcher, &download, 1, flags, error))
    return NULL;
  VcTree *tree
      = vc_archive_tree_new (download->path, &download->sha256, pin->strip_prefix, context->jobs);
  vc_archive_tree_set_origin (tree, pin->urls[0], context->progress);
  vc_archive_tree_use_cache (tree, context->cache);
  return tree;
}

static VcTree *
open_location (PinTree *self, GError **error)
{
  const VcPin *pin = &self->pin;
  if (pin->stand_in != NULL)
    return open_stand_in (pin, error);
  /* A sparse pin is another commit of upstream's history, which may well lack the folder. */
  if (is_folder_of_commit (pin) && !pin->sparse)
    return require_files (pin, open_commit (pin, NULL, error), error);
  if (pin->kind == VC_PIN_GIT)
    return open_commit (pin, NULL, error);

  if (pin->kind == VC_PIN_FILE)
    return single_file (pin, vc_fetch_bytes (pin->context->fetcher, self->download, error), error);
  gboolean has_hash = vc_download_has_hash (self->download);
  self->verified = self->verified || !has_hash;
  return open_archive (pin, self->download,
                       self->verified ? VC_FETCH_DEFAULT : VC_FETCH_CALLER_VERIFIES, error);
}

static VcTree *
open_files (PinTree *self, GError **error)
{
  g_autoptr (VcTree) files = open_location (self, error);
  if (files == NULL)
    return NULL;
  if (self->pin.add_prefix != NULL)
    {
      g_autoptr (VcTree) empty = vc_empty_tree_new ();
      g_autoptr (VcOverlay) moved = vc_overlay_new (empty);
      if (!vc_overlay_copy (moved, self->pin.add_prefix, files, error))
        return NULL;
      return vc_tree_ref (vc_overlay_tree (moved));
    }
  for (guint i = 0; i < self->wanted->len; i++)
    vc_tree_want (files, self->wanted->pdata[i]);
  return g_steal_pointer (&files);
}

/* The real tree. @damaged is one that failed its hash, to be fetched again; else NULL. */
static VcTree *
files_of (PinTree *self, const VcTree *damaged, GError **error)
{
  pthread_mutex_lock (&self->lock);
  if (damaged != NULL && damaged == self->files && !self->verified)
    {
      g_clear_pointer (&self->files, vc_tree_unref);
      self->verified = TRUE;
    }
  if (self->files == NULL && self->failure == NULL)
    self->files = open_files (self, &self->failure);
  VcTree *files = self->files != NULL ? vc_tree_ref (self->files) : NULL;
  if (files == NULL)
    g_propagate_error (error, g_error_copy (self->failure));
  pthread_mutex_unlock (&self->lock);
  return files;
}

/* One use of a tree: a read if there is a @file, else a listing if there are @paths or @hollows. */
typedef struct
{
  const char *path;
  VcFile **file;
  GPtrArray *paths;
  VcHollow kind;
  GPtrArray *hollows;
  VcWriter *writer;
} Use;

static gboolean
use_tree (VcTree *tree, const Use *use, GError **error)
{
  if (use->file != NULL)
    return vc_tree_read (tree, use->path, use->file, error);
  if (use->paths != NULL)
    return tree->class->list (tree, use->path, use->paths, error);
  if (use->hollows != NULL)
    return vc_tree_add_hollows (tree, use->kind, use->hollows, error);
  return vc_tree_write_files (tree, use->writer, error);
}

/* An archive is hashed only once, as it is read. If that fails, the fetcher gets a second turn, in
 * which it repairs a damaged cache entry, goes on to the next place, or explains. */
static gboolean
use_pin (VcTree *tree, const Use *use, GError **error)
{
  PinTree *self = (PinTree *) tree;
  g_autoptr (VcTree) first = files_of (self, NULL, error);
  g_autoptr (GError) failure = NULL;
  if (first == NULL || use_tree (first, use, &failure))
    return first != NULL;
  if (self->download == NULL || !g_error_matches (failure, VC_ERROR, VC_ERROR_MISMATCH))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  g_autoptr (VcTree) second = files_of (self, first, error);
  return second != NULL && (use->writer == NULL || vc_writer_reset (use->writer, error))
         && use_tree (second, use, error);
}

static gboolean
pin_tree_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  return use_pin (tree, &(Use){ .path = path, .file = file }, error);
}

static gboolean
pin_tree_list (VcTree *tree, const char *folder, GPtrArray *paths, GError **error)
{
  return use_pin (tree, &(Use){ .path = folder, .paths = paths }, error);
}

static gboolean
pin_tree_list_hollows (VcTree *tree, VcHollow kind, GPtrArray *paths, GError **error)
{
  return use_pin (tree, &(Use){ .kind = kind, .hollows = paths }, error);
}

static gboolean
pin_tree_write_out (VcTree *tree, VcWriter *writer, GError **error)
{
  return use_pin (tree, &(Use){ .writer = writer }, error);
}

static void
pin_tree_want (VcTree *tree, const char *pattern)
{
  PinTree *self = (PinTree *) tree;
  pthread_mutex_lock (&self->lock);
  g_ptr_array_add (self->wanted, g_strdup (pattern));
  if (self->files != NULL)
    vc_tree_want (self->files, pattern);
  pthread_mutex_unlock (&self->lock);
}

static void
pin_tree_clear (VcTree *tree)
{
  PinTree *self = (PinTree *) tree;
  vc_pin_clear (&self->pin);
  g_clear_pointer (&self->download, vc_download_free);
  pthread_mutex_destroy (&self->lock);
  g_ptr_array_unref (self->wanted);
  g_clear_pointer (&self->files, vc_tree_unref);
  g_clear_error (&self->failure);
}

VcTree *
vc_pin_tree_new (const VcPin *pin)
{
  static const VcTreeClass class = { pin_tree_read,      pin_tree_list,  pin_tree_want,
                                     pin_tree_write_out, pin_tree_clear, pin_tree_list_hollows };
  g_autoptr (VcTree) tree = vc_tree_alloc (&class, sizeof (PinTree));
  PinTree *self = (PinTree *) tree;
  self->pin = vc_pin_copy (pin);
  self->pin.context = pin->context;
  self->pin.name = g_strdup (pin->name);
  self->pin.has_clone = pin->has_clone;
  self->download = vc_pin_download (pin, pin->name);
  /* An archive that is moved below a prefix is read whole at once, with no second try. */
  self->verified = pin->add_prefix != NULL;
  pthread_mutex_init (&self->lock, NULL);
  self->wanted = g_ptr_array_new_with_free_func (g_free);
  return vc_narrow_tree_new (tree, NULL, pin->include, pin->exclude);
}

GBytes *
vc_pin_peek (const VcPin *pin, const char *path, guint64 size)
{
  g_autoptr (VcDownload) download = vc_pin_download (pin, pin->name);
  if (download == NULL || pin->kind != VC_PIN_ARCHIVE)
    return NULL;
  g_autoptr (VcTree) archive = open_archive (pin, download, VC_FETCH_CALLER_VERIFIES, NULL);
  return archive != NULL ? vc_archive_tree_peek (archive, path, size) : NULL;
}
