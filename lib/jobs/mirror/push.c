/* Readers see a sound mirror at every moment, since each file goes up before whatever lists it. */
#include "jobs/mirror/mirror.h"

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/url.h"
#include "git/mirror-index.h"
#include "git/mirror.h"
#include "jobs/mirror/folder.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GIT_INDEX VC_GIT_MIRROR_FOLDER "/" VC_GIT_MIRROR_INDEX
#define GIT_INCOMING VC_GIT_MIRROR_FOLDER "/incoming"

typedef enum
{
  ROUND_CONTENT, /* named by its hash, so it never changes */
  ROUND_LISTS,
  ROUND_GIT_INDEX,
  ROUND_INDEX,
} Round;

typedef struct
{
  const char *path;
  Round round;
  const VcDigest *sha256; /* or NULL */
  const char *source;     /* NULL for the mirror's own file */
  guint64 size;
  gboolean lacking;
} Object;

typedef struct
{
  VcHttp *http;
  const char *folder, *target;
  VcPushFlags flags;
  GArray *objects;
  Round round;
} Push;

/* Sets *@theirs to NULL if the bucket has no such object. */
static gboolean
download (const Push *push, const char *path, GBytes **theirs, GError **error)
{
  g_autofree char *url = vc_mirror_locate (push->target, path);
  g_auto (VcHttpAnswer) answer = { 0 };
  *theirs = vc_http_read (push->http, &(VcHttpRequest){ .url = url }, VC_MAX_MIRROR_INDEX_BYTES,
                          &answer, error);
  if (answer.absent)
    g_clear_error (error);
  return *theirs != NULL || answer.absent;
}

static gboolean
find_lack (const Push *push, Object *object, const char *url, const char *source, GError **error)
{
  if (object->round != ROUND_CONTENT)
    {
      g_autoptr (GBytes) ours = vc_read_file (source, error);
      g_autoptr (GBytes) theirs = NULL;
      if (ours == NULL || !download (push, object->path, &theirs, error))
        return FALSE;
      object->lacking = theirs == NULL || !g_bytes_equal (ours, theirs);
      return TRUE;
    }
  g_auto (VcHttpAnswer) answer = { 0 };
  gboolean there = vc_http_send (push->http, &(VcHttpRequest){ .url = url, .head = TRUE }, NULL,
                                 &answer, error);
  if (answer.absent)
    g_clear_error (error);
  object->lacking = !there || answer.length != object->size;
  return there || answer.absent;
}

static gboolean
push_object (gsize index, gpointer data, GError **error)
{
  const Push *push = data;
  Object *object = &g_array_index (push->objects, Object, index);
  if (object->round != push->round)
    return TRUE;
  g_autofree char *url = vc_mirror_locate (push->target, object->path);
  g_autofree char *own = vc_mirror_locate (push->folder, object->path);
  const char *source = object->source != NULL ? object->source : own;
  struct stat status;
  gboolean sound = stat (source, &status) == 0;
  object->size = sound ? (guint64) status.st_size : 0;
  if (object->size > VC_MAX_UPLOAD_BYTES)
    return vc_fail (error, VC_ERROR_REFUSED, "%s is larger than S3's limit of 5 GiB", source);
  if (sound && !find_lack (push, object, url, source, error))
    return FALSE;

  VcDigest found;
  if (sound && object->lacking && object->sha256 != NULL)
    sound = vc_digest_of_file (source, &found, NULL) && vc_digest_equal (&found, object->sha256);
  if (!sound)
    {
      vc_error_set (error, VC_ERROR_MISMATCH, "%s is damaged", source);
      vc_error_hint (error, "`vendorctl mirror add` repairs a mirror");
      return FALSE;
    }
  return !object->lacking || (push->flags & VC_PUSH_DRY_RUN) != 0
         || vc_http_send (push->http,
                          &(VcHttpRequest){ .url = url, .put = source, .label = object->path },
                          NULL, NULL, error);
}

/* Repositories cannot be merged in a bucket, so the mirror must hold all that the bucket lists. */
static gboolean
check_commits_are_kept (VcFetcher *fetcher, const Push *push, GError **error)
{
  g_autoptr (VcGitMirrorIndex) ours = vc_git_mirror_index_read (fetcher, push->folder, error);
  if (ours == NULL || ours->list->len == 0 || (push->flags & VC_PUSH_FORCE) != 0)
    return ours != NULL;
  g_autoptr (VcGitMirrorIndex) theirs = vc_git_mirror_index_read (fetcher, push->target, error);
  for (guint i = 0; theirs != NULL && i < theirs->list->len; i++)
    {
      const VcGitMirrorEntry *pin = theirs->list->pdata[i];
      if (vc_git_mirror_index_resolve (ours, pin->location, pin->revision) == NULL)
        {
          vc_error_set (error, VC_ERROR_REFUSED,
                        "%s holds %s at %s, which this mirror lacks and would displace",
                        push->target, pin->location, pin->revision);
          vc_error_hint (error, "add its recipe to this mirror, or use --force");
          return FALSE;
        }
    }
  return theirs != NULL;
}

/* Writes the bucket's index with this mirror's entries added. Gives its path. */
static char *
merge_index (const VcContext *context, const Push *push, const VcMirrorIndex *ours, GError **error)
{
  g_autoptr (VcMirrorIndex) merged = NULL;
  if ((push->flags & VC_PUSH_FORCE) == 0
      && !vc_mirror_read_index (context->fetcher, push->target, &merged, error))
    return NULL;
  if (merged == NULL)
    merged = vc_mirror_index_new ();
  for (guint i = 0; i < ours->files->len; i++)
    vc_mirror_index_add (merged, ours->files->pdata[i]);
  vc_mirror_merge_registries (merged->registries, ours->registries);
  for (guint i = 0; i < ours->recordings->len; i++)
    vc_mirror_index_copy_recording (merged, ours->recordings->pdata[i]);
  if (ours->clonable->len > 0)
    {
      g_ptr_array_unref (merged->clonable);
      merged->clonable = g_ptr_array_ref (ours->clonable);
    }
  g_autoptr (GBytes) text = vc_mirror_index_print (merged);
  g_autofree char *path = vc_cache_scratch (context->cache, error);
  return path != NULL
                 && vc_write_file (path, g_bytes_get_data (text, NULL), g_bytes_get_size (text),
                                   error)
             ? g_steal_pointer (&path)
             : NULL;
}

static void
list_objects (GArray *objects, const GPtrArray *places, const GPtrArray *git_files)
{
  for (guint i = 0; i < places->len; i++)
    {
      const VcMirrorPlace *place = places->pdata[i];
      Object object = { place->path,
                        vc_path_below (place->path, VC_MIRROR_FILES) ? ROUND_CONTENT : ROUND_LISTS,
                        .sha256 = &place->file->sha256 };
      g_array_append_val (objects, object);
    }
  for (guint i = 0; i < git_files->len; i++)
    {
      const char *path = git_files->pdata[i];
      Object object = { .path = path,
                        .round = g_str_has_suffix (path, ".pack") ? ROUND_CONTENT
                                 : strcmp (path, GIT_INDEX) == 0  ? ROUND_GIT_INDEX
                                                                  : ROUND_LISTS };
      if (!g_str_has_prefix (path, GIT_INDEX ".") && !vc_path_below (path, GIT_INCOMING))
        g_array_append_val (objects, object);
    }
}

gboolean
vc_mirror_push (const VcContext *context, const char *mirror, const char *target, VcPushFlags flags,
                VcMirrorReport *report, GError **error)
{
  if (!g_str_has_prefix (target, "s3://") || strchr ("/", target[strlen ("s3://")]) != NULL
      || strpbrk (target, "@?#") != NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "`mirror push` uploads to s3://BUCKET/PREFIX");
      vc_error_hint (error, "for other places, copy the folder with `rsync -a` or tar");
      return FALSE;
    }
  g_autofree char *folder = vc_mirror_resolve (context->fetcher, mirror);
  if (vc_url_has_scheme (folder))
    return vc_fail (error, VC_ERROR_INVALID, "`mirror push` uploads a mirror that is a folder");
  g_autoptr (VcLock) lock = NULL;
  g_autoptr (VcMirrorIndex) index = NULL;
  if ((access (folder, W_OK) == 0 && !(lock = vc_mirror_lock (folder, context->progress, error)))
      || (index = vc_mirror_require_index (context->fetcher, folder, error)) == NULL)
    return FALSE;

  g_autoptr (GPtrArray) places = vc_mirror_index_places (index);
  g_autoptr (GPtrArray) git_files = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) objects = g_array_new (FALSE, FALSE, sizeof (Object));
  vc_mirror_list (folder, VC_GIT_MIRROR_FOLDER, git_files);
  list_objects (objects, places, git_files);
  Push push = { vc_fetcher_http (context->fetcher), folder, target, flags, objects, ROUND_CONTENT };
  guint jobs = vc_fetcher_jobs (context->fetcher);
  if (!check_commits_are_kept (context->fetcher, &push, error))
    return FALSE;
  for (; push.round < ROUND_INDEX; push.round++)
    if (!vc_parallel (objects->len, jobs, push_object, &push, error))
      return FALSE;
  g_autofree char *merged = merge_index (context, &push, index, error);
  g_array_append_vals (objects, &(Object){ VC_MIRROR_INDEX, ROUND_INDEX, .source = merged }, 1);
  if (merged == NULL || !push_object (objects->len - 1, &push, error))
    return FALSE;

  VcItemState sent = (flags & VC_PUSH_DRY_RUN) != 0 ? VC_ITEM_WANTED : VC_ITEM_UPLOADED;
  for (guint i = 0; i < objects->len; i++)
    {
      const Object *object = &g_array_index (objects, Object, i);
      vc_mirror_report_add (report, object->lacking ? sent : VC_ITEM_PRESENT,
                            (VcMirrorItem){ .name = (char *) object->path, .size = object->size });
    }
  return TRUE;
}
