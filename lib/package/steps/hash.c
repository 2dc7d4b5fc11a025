/* The digest of a recipe's step. It goes into stamps, so it must be the same on every machine and
 * in every later release. */
#include "package/steps/kinds.h"

#include "base/file.h"
#include "base/url.h"
#include "tree/manifest.h"

/* For each kind, the keys that decide its result, besides those that VcRecipeStep has fields for.
 */
static const char *const keys[VC_STEP_APPEND + 1][7] = {
  [VC_STEP_BACKPORT] = { "paths" },
  [VC_STEP_BAZEL] = { "target", "variable", "add", "remove", "set", "branch" },
  [VC_STEP_CMAKE] = { "call", "add", "remove", "set" },
  [VC_STEP_DELETE] = { "delete" },
  [VC_STEP_REPLACE] = { "old", "new" },
  [VC_STEP_APPEND] = { "text" },
};

static void
hash_node (const VcNode *node, gboolean quotes_count, VcHasher *hasher)
{
  if (node == NULL || node->kind == VC_NODE_TEXT)
    {
      const char *form = quotes_count && node != NULL && node->plain ? "plain" : "text";
      vc_hasher_add_text (hasher, node != NULL ? form : "-");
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
hash_copy (const VcRecipeStep *step, VcHasher *hasher, GError **error)
{
  g_autoptr (GPtrArray) files = vc_copy_files (NULL, step, error);
  if (files == NULL)
    return FALSE;
  g_autoptr (VcManifest) none = vc_manifest_new ();
  g_autoptr (VcManifest) manifest = vc_manifest_change (none, files);
  VcDigest digest = vc_manifest_digest (manifest, NULL);
  vc_hasher_add (hasher, &digest, sizeof digest);
  return TRUE;
}

static gboolean
hash_subject (const VcRecipeStep *step, VcHasher *hasher, GError **error)
{
  if (step->kind != VC_STEP_PATCH && step->kind != VC_STEP_COPY)
    vc_hasher_add_text (hasher, step->subject);
  else if (step->pinned)
    {
      VcDigest sha256 = { { 0 } };
      if (step->sha256 != NULL)
        vc_digest_parse (step->sha256, &sha256);
      vc_hash_location (hasher, step->subject);
      vc_hasher_add (hasher, &sha256, sizeof sha256);
      if (step->integrity != NULL)
        vc_hasher_add_text (hasher, step->integrity);
    }
  else if (step->kind == VC_STEP_COPY)
    return hash_copy (step, hasher, error);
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
vc_recipe_step_hash (const VcRecipeStep *step, VcHasher *hasher, GError **error)
{
  g_autofree char *numbers = g_strdup_printf ("%d %u %u %u %d", step->kind, step->strip, step->fuzz,
                                              step->count, step->reverse != FALSE);
  vc_hasher_add_text (hasher, numbers);
  vc_hasher_add_text (hasher, step->dir);
  vc_hasher_add_text (hasher, step->to);
  for (const char *const *key = keys[step->kind]; *key != NULL; key++)
    hash_node (vc_node_get (step->node, *key), step->kind == VC_STEP_BAZEL, hasher);
  if (step->kind == VC_STEP_PATCH && vc_node_get (step->node, "paths") != NULL)
    hash_node (vc_node_get (step->node, "paths"), FALSE, hasher);
  if (hash_subject (step, hasher, error))
    return TRUE;
  vc_recipe_step_blame (step, error);
  return FALSE;
}
