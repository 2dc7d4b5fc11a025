#include "pin/files.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "git/tree.h"
#include "tree/folder.h"
#include "tree/overlay.h"
#include "tree/writer.h"

#include <pthread.h>
#include <string.h>

/* A tree that is fetched and opened when it is first used. */
typedef struct
{
  VcTree tree;
  const VcContext *context;
  const VcSource *source; /* NULL for a bare archive */
  VcDownload *download;
  char *strip_prefix;

  pthread_mutex_t lock;
  GPtrArray *wanted;
  VcTree *opened;
  gboolean verified; /* by the fetcher, so that fetching again would not help */
} Origin;

static const char *
override_of (const VcContext *context, const VcSource *source)
{
  return g_hash_table_lookup (context->sources, source->name);
}

VcDownload *
vc_origin_download (const VcContext *context, const VcSource *source)
{
  if (source->kind == VC_SOURCE_GIT || override_of (context, source) != NULL)
    return NULL;
  VcDownload *download = vc_download_new (source->name, source->urls, &source->sha256);
  download->upstream_git = source->upstream_git;
  download->upstream_ref = source->upstream_ref;
  return download;
}

/* A tree of the one file of a `file` source. It takes over @data. */
static VcTree *
single_file (const VcSource *source, GBytes *data, GError **error)
{
  if (data == NULL)
    return NULL;
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_autoptr (VcOverlay) overlay = vc_overlay_new (empty);
  g_autofree char *name = vc_url_file_name (source->urls[0]);
  return vc_overlay_write (overlay, name, data, error) ? vc_tree_ref (vc_overlay_tree (overlay))
                                                       : NULL;
}

static VcTree *
open_path (const VcContext *context, const VcSource *source, const char *path, GError **error)
{
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return vc_folder_tree_new (path, error);
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return vc_fail_null (error, VC_ERROR_INVALID, "there is no folder or archive at %s", path);
  if (source->kind == VC_SOURCE_FILE)
    return single_file (source, vc_read_file (path, error), error);
  return vc_archive_tree_new_like (path, source->strip_prefix, context->jobs);
}

VcTree *
vc_origin_open_path (const VcContext *context, const VcSource *source, const char *path,
                     GError **error)
{
  g_autoptr (VcTree) tree = open_path (context, source, path, error);
  return tree != NULL ? vc_narrow_tree_new (tree, NULL, source->include, source->exclude) : NULL;
}

static VcTree *
open_commit_at (const VcContext *context, const VcSource *source, const char *location,
                const VcFetchFlags *flags, GError **error)
{
  VcCommitId commit;
  g_autoptr (VcGitRepo) repo = vc_git_open (context->fetcher, location, error);
  if (repo == NULL || !vc_git_resolve (repo, source->commit, &commit, error))
    return NULL;
  VcTree *tree = vc_git_tree_new (repo, &commit, source->submodules, error);
  if (tree != NULL && flags != NULL && source->ref != NULL)
    vc_git_notice_moved_tag (repo, source->ref, &commit, (*flags & VC_FETCH_ASK_TAGS) != 0);
  return tree;
}

/* A commit is checked by its id, so --upstream can give it as well as the source's own URL. With
 * @flags this is the run's first fetch of it, which looks at its tag too. */
static VcTree *
open_commit (const VcContext *context, const VcSource *source, const VcFetchFlags *flags,
             GError **error)
{
  const char *upstream = g_hash_table_lookup (context->upstreams, source->name);
  VcTree *tree = upstream != NULL ? open_commit_at (context, source, upstream, flags, NULL) : NULL;
  return tree != NULL ? tree : open_commit_at (context, source, source->urls[0], flags, error);
}

gboolean
vc_origin_fetch_commit (const VcContext *context, const VcSource *source, VcFetchFlags flags,
                        GError **error)
{
  g_autoptr (VcTree) tree = open_commit (context, source, &flags, error);
  return tree != NULL;
}

static VcTree *
open_download (Origin *origin, GError **error)
{
  const VcContext *context = origin->context;
  VcDownload *download = origin->download;
  if (origin->source != NULL && origin->source->kind == VC_SOURCE_FILE)
    return single_file (origin->source, vc_fetch_bytes (context->fetcher, download, error), error);
  origin->verified = origin->verified || !download->pinned;
  if (!vc_fetch_all (context->fetcher, &download, 1,
                     origin->verified ? VC_FETCH_DEFAULT : VC_FETCH_CALLER_VERIFIES, error))
    return NULL;
  VcTree *tree = vc_archive_tree_new (download->path, &download->sha256, origin->strip_prefix,
                                      context->jobs);
  vc_archive_tree_use_cache (tree, context->cache);
  return tree;
}

static VcTree *
open_pin (Origin *origin, GError **error)
{
  if (origin->download != NULL)
    return open_download (origin, error);
  const char *override = override_of (origin->context, origin->source);
  if (override != NULL)
    return open_path (origin->context, origin->source, override, error);
  return open_commit (origin->context, origin->source, NULL, error);
}

/* The real tree. @damaged is one that failed its hash, to be fetched again; else NULL. */
static VcTree *
opened (Origin *origin, const VcTree *damaged, GError **error)
{
  pthread_mutex_lock (&origin->lock);
  if (damaged != NULL && damaged == origin->opened && !origin->verified)
    {
      g_clear_pointer (&origin->opened, vc_tree_unref);
      origin->verified = TRUE;
    }
  if (origin->opened == NULL && (origin->opened = open_pin (origin, error)) != NULL)
    for (guint i = 0; i < origin->wanted->len; i++)
      vc_tree_want (origin->opened, origin->wanted->pdata[i]);
  VcTree *tree = origin->opened != NULL ? vc_tree_ref (origin->opened) : NULL;
  pthread_mutex_unlock (&origin->lock);
  return tree;
}

/* One use of a tree: a read if there is a @file, else a listing if there are @paths. */
typedef struct
{
  const char *path;
  VcFile **file;
  GPtrArray *paths;
  VcWriter *writer;
} Use;

static gboolean
use_tree (VcTree *tree, const Use *use, GError **error)
{
  if (use->file != NULL)
    return vc_tree_read (tree, use->path, use->file, error);
  if (use->paths != NULL)
    return tree->class->list (tree, use->path, use->paths, error);
  return vc_tree_write_out (tree, use->writer, error);
}

/* An archive is hashed only once, as it is read. If that fails, the fetcher gets a second turn, in
 * which it repairs a damaged cache entry, goes on to the next place, or explains. */
static gboolean
use_origin (VcTree *tree, const Use *use, GError **error)
{
  Origin *origin = (Origin *) tree;
  g_autoptr (VcTree) first = opened (origin, NULL, error);
  g_autoptr (GError) failure = NULL;
  if (first == NULL || use_tree (first, use, &failure))
    return first != NULL;
  if (origin->download == NULL || !g_error_matches (failure, VC_ERROR, VC_ERROR_MISMATCH))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  g_autoptr (VcTree) second = opened (origin, first, error);
  return second != NULL && (use->writer == NULL || vc_writer_reset (use->writer, error))
         && use_tree (second, use, error);
}

static gboolean
origin_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  return use_origin (tree, &(Use){ .path = path, .file = file }, error);
}

static gboolean
origin_list (VcTree *tree, const char *folder, GPtrArray *paths, GError **error)
{
  return use_origin (tree, &(Use){ .path = folder, .paths = paths }, error);
}

static gboolean
origin_write_out (VcTree *tree, VcWriter *writer, GError **error)
{
  return use_origin (tree, &(Use){ .writer = writer }, error);
}

static void
origin_want (VcTree *tree, const char *pattern)
{
  Origin *origin = (Origin *) tree;
  pthread_mutex_lock (&origin->lock);
  g_ptr_array_add (origin->wanted, g_strdup (pattern));
  if (origin->opened != NULL)
    vc_tree_want (origin->opened, pattern);
  pthread_mutex_unlock (&origin->lock);
}

static void
origin_clear (VcTree *tree)
{
  Origin *origin = (Origin *) tree;
  g_clear_pointer (&origin->download, vc_download_free);
  g_free (origin->strip_prefix);
  pthread_mutex_destroy (&origin->lock);
  g_ptr_array_unref (origin->wanted);
  g_clear_pointer (&origin->opened, vc_tree_unref);
}

VcTree *
vc_origin_open_archive (const VcContext *context, VcDownload *download, const char *strip_prefix)
{
  static const VcTreeClass class = { origin_read, origin_list, origin_want, origin_write_out,
                                     origin_clear };
  Origin *origin = vc_tree_alloc (&class, sizeof (Origin));
  origin->context = context;
  origin->download = download;
  origin->strip_prefix = g_strdup (strip_prefix);
  pthread_mutex_init (&origin->lock, NULL);
  origin->wanted = g_ptr_array_new_with_free_func (g_free);
  return &origin->tree;
}

VcTree *
vc_origin_open (const VcContext *context, const VcSource *source)
{
  g_autoptr (VcTree) tree = vc_origin_open_archive (context, vc_origin_download (context, source),
                                                    source->strip_prefix);
  ((Origin *) tree)->source = source;
  return vc_narrow_tree_new (tree, NULL, source->include, source->exclude);
}

GBytes *
vc_origin_peek (const VcContext *context, const VcSource *source, const char *path, guint64 size)
{
  VcDownload *download
      = source->kind == VC_SOURCE_ARCHIVE ? vc_origin_download (context, source) : NULL;
  if (download == NULL)
    return NULL;
  g_autoptr (VcTree) origin = vc_origin_open_archive (context, download, source->strip_prefix);
  g_autoptr (VcTree) archive = opened ((Origin *) origin, NULL, NULL);
  return archive != NULL ? vc_archive_tree_peek (archive, path, size) : NULL;
}
