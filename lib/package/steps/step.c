#include "package/steps/step.h"

#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "package/steps/copy.h"
#include "package/steps/kinds.h"

typedef struct
{
  const VcStepClass *class;
  /* The keys of the step's node that decide its result, besides those that VcStep has fields for.
   */
  const char *keys[7];
} Kind;

static const Kind kinds[] = {
  [VC_STEP_PATCH] = { &vc_patch_step, { NULL } },
  [VC_STEP_BACKPORT] = { &vc_backport_step, { "paths" } },
  [VC_STEP_BAZEL] = { &vc_bazel_step, { "target", "variable", "add", "remove", "set", "branch" } },
  [VC_STEP_CMAKE] = { &vc_cmake_step, { "call", "add", "remove", "set" } },
  [VC_STEP_COPY] = { &vc_copy_step, { NULL } },
  [VC_STEP_DELETE] = { &vc_delete_step, { "delete" } },
  [VC_STEP_REPLACE] = { &vc_replace_step, { "old", "new" } },
  [VC_STEP_APPEND] = { &vc_append_step, { "text" } },
};

VcStepScope
vc_step_scope (const VcContext *context, const VcSource *source)
{
  return (VcStepScope){ .context = context,
                        .name = source->name,
                        .upstream_git = source->upstream_git,
                        .upstream_ref = source->upstream_ref };
}

static gboolean
blame (const VcStep *step, GError **error)
{
  /* A hunk's failure has its own file and line. */
  if (error != NULL
      && (step->kind != VC_STEP_PATCH
          || ((*error)->code != VC_ERROR_CONFLICT && (*error)->code != VC_ERROR_PARTLY)))
    vc_error_locate (error, step->series != NULL ? step->series : step->node->file,
                     step->series != NULL ? step->series_line : step->node->line);
  return FALSE;
}

gboolean
vc_step_run (const VcStepScope *scope, const VcStep *step, VcOverlay *overlay, VcFit *fit,
             GError **error)
{
  g_autoptr (VcOverlay) own = vc_overlay_new (vc_overlay_tree (overlay));
  *fit = VC_FIT_CLEAN;
  if (!kinds[step->kind].class->run (scope, step, own, fit, error))
    return blame (step, error);
  g_autoptr (GPtrArray) changes = vc_overlay_changes (own);
  if (changes->len == 0)
    *fit = VC_FIT_ALREADY;
  vc_overlay_fold (own, overlay);
  return TRUE;
}

gboolean
vc_step_paths (const VcStepScope *scope, const VcStep *step, GPtrArray *paths, GError **error)
{
  const VcStepClass *class = kinds[step->kind].class;
  if (class->paths != NULL)
    return class->paths (scope, step, paths, error) || blame (step, error);
  g_ptr_array_add (paths, g_strdup (step->subject));
  return TRUE;
}

static gboolean
has_input (const VcStep *step)
{
  return step->kind == VC_STEP_PATCH || step->kind == VC_STEP_COPY;
}

VcDownload *
vc_step_download (const VcStep *step)
{
  if (!has_input (step) || !step->pinned)
    return NULL;
  return vc_download_new (step->name, (char *[]){ step->subject, NULL }, &step->sha256);
}

GBytes *
vc_step_input (const VcContext *context, const VcStep *step, GError **error)
{
  g_autoptr (VcDownload) download = vc_step_download (step);
  if (download != NULL)
    return vc_fetch_bytes (context->fetcher, download, error);
  return vc_read_file (step->subject, error);
}

GBytes *
vc_step_read_subject (const VcStep *step, VcOverlay *overlay, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (!vc_tree_read (vc_overlay_tree (overlay), step->subject, &file, error))
    return NULL;
  if (file == NULL)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "there is no file %s", step->subject);
      vc_error_hint (error, "the path starts at the root of the source's tree");
      return NULL;
    }
  if (file->mode == VC_MODE_LINK)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "%s is a symlink", step->subject);
      vc_error_hint (error, "name the file that it points to");
      return NULL;
    }
  return g_bytes_ref (file->data);
}

static void
hash_node (const VcNode *node, gboolean quotes_count, VcHasher *hasher)
{
  if (node == NULL || node->kind == VC_NODE_TEXT)
    {
      vc_hasher_add_text (hasher, node == NULL                  ? "-"
                                  : quotes_count && node->plain ? "plain"
                                                                : "text");
      vc_hasher_add_text (hasher, node != NULL ? node->text : NULL);
      return;
    }
  vc_hasher_add_text (hasher, node->kind == VC_NODE_MAP ? "{" : "[");
  for (guint i = 0; i < node->items->len; i++)
    {
      if (node->kind == VC_NODE_MAP)
        hash_node (node->keys->pdata[i], FALSE, hasher);
      hash_node (node->items->pdata[i], quotes_count, hasher);
    }
  vc_hasher_add_text (hasher, "end");
}

static gboolean
hash_subject (const VcStep *step, VcHasher *hasher, GError **error)
{
  if (!has_input (step))
    vc_hasher_add_text (hasher, step->subject);
  else if (step->pinned)
    {
      vc_hash_location (hasher, step->subject);
      vc_hasher_add (hasher, &step->sha256, sizeof step->sha256);
    }
  else if (step->kind == VC_STEP_COPY)
    return vc_copy_hash (step, hasher, error);
  else
    {
      g_autoptr (GBytes) text = vc_read_file (step->subject, error);
      if (text == NULL)
        return FALSE;
      VcDigest digest = vc_digest_of_bytes (text);
      vc_hasher_add (hasher, &digest, sizeof digest);
    }
  return TRUE;
}

gboolean
vc_step_hash (const VcStep *step, VcHasher *hasher, GError **error)
{
  g_autofree char *numbers = g_strdup_printf ("%d %u %u %u %d", step->kind, step->strip, step->fuzz,
                                              step->count, step->reverse != FALSE);
  vc_hasher_add_text (hasher, numbers);
  vc_hasher_add_text (hasher, step->dir);
  vc_hasher_add_text (hasher, step->to);
  for (const char *const *key = kinds[step->kind].keys; *key != NULL; key++)
    hash_node (vc_node_get (step->node, *key), step->kind == VC_STEP_BAZEL, hasher);
  return hash_subject (step, hasher, error) || blame (step, error);
}

gboolean
vc_steps_want (const VcStepScope *scope, const GPtrArray *steps, VcTree *tree, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  gboolean fine = TRUE;
  for (guint i = 0; i < steps->len; i++)
    {
      GError *failure = NULL;
      fine = vc_step_paths (scope, steps->pdata[i], paths, &failure) && fine;
      vc_error_collect (error, failure);
    }
  for (guint i = 0; i < paths->len; i++)
    vc_tree_want (tree, paths->pdata[i]);
  return fine;
}

/* A step that was written on macOS or Windows may spell a path in another letter case. */
static gboolean
hint_letter_case (const VcStepScope *scope, const VcStep *step, VcTree *tree, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  if (error == NULL || (*error)->code != VC_ERROR_CONFLICT || step->kind == VC_STEP_BACKPORT
      || !vc_step_paths (scope, step, paths, NULL))
    return FALSE;
  g_autoptr (GPtrArray) files = vc_tree_list (tree, "", NULL);
  g_autoptr (GHashTable) wanted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (vc_tree_read (tree, paths->pdata[i], &file, NULL) && file == NULL)
        g_hash_table_insert (wanted, g_ascii_strdown (paths->pdata[i], -1), paths->pdata[i]);
    }
  for (guint i = 0; files != NULL && i < files->len; i++)
    {
      g_autofree char *lower = g_ascii_strdown (files->pdata[i], -1);
      const char *path = g_hash_table_lookup (wanted, lower);
      if (path != NULL)
        vc_error_hint (error, "%s is there as %s, in another letter case", path,
                       (char *) files->pdata[i]);
    }
  return FALSE;
}

gboolean
vc_steps_run (const VcStepScope *scope, const GPtrArray *steps, VcOverlay *overlay, GError **error)
{
  VcProgress *progress = scope->context->progress;
  for (guint i = 0; i < steps->len; i++)
    {
      const VcStep *step = steps->pdata[i];
      VcFit fit;
      if (!vc_step_run (scope, step, overlay, &fit, error))
        return hint_letter_case (scope, step, vc_overlay_tree (overlay), error);
      if (fit == VC_FIT_ALREADY)
        vc_say (progress, VC_SAY_NOTICE,
                "%s:%u: %s was skipped: its change is already in %s, so the step can go",
                step->node->file, step->node->line, step->name, scope->name);
      else
        vc_say (progress, VC_SAY_DETAIL, "%s: applied %s", scope->name, step->name);
    }
  return TRUE;
}
