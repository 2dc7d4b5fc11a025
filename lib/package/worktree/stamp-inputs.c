/* The digests of a source's inputs. They are committed with stamps, so they must be the same on
 * every machine and in every later release. */
#include "package/worktree/stamp.h"

#include "base/error.h"
#include "base/url.h"
#include "tree/scan.h"

static void
hash_texts (VcHasher *hasher, char *const *texts, void (*add) (VcHasher *, const char *))
{
  for (; texts != NULL && *texts != NULL; texts++)
    add (hasher, *texts);
  vc_hasher_add_text (hasher, "\n");
}

static void
hash_optional (VcHasher *hasher, const char *text)
{
  hash_texts (hasher, (char *const[]){ (char *) text, NULL }, vc_hasher_add_text);
}

static VcDigest
pin_digest (const VcSource *source)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  const guint8 flags[] = { (guint8) source->kind, source->submodules != FALSE };
  vc_hasher_add (hasher, flags, sizeof flags);
  if (source->kind == VC_SOURCE_GIT)
    vc_hasher_add_text (hasher, source->commit);
  else
    {
      /* With the URLs in it, a version that was raised without its hash is noticed. */
      hash_texts (hasher, source->urls, vc_hash_location);
      vc_hasher_add (hasher, &source->sha256, sizeof source->sha256);
    }
  hash_optional (hasher, source->strip_prefix);
  hash_texts (hasher, source->include, vc_hasher_add_text);
  hash_texts (hasher, source->exclude, vc_hasher_add_text);
  return vc_hasher_finish (hasher);
}

static gboolean
stand_in_digest (const VcContext *context, const char *name, VcDigest *digest, GError **error)
{
  const char *path = g_hash_table_lookup (context->sources, name);
  if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return vc_digest_of_file (path, digest, error);
  if (!g_file_test (path, G_FILE_TEST_IS_DIR))
    return vc_fail (error, VC_ERROR_INVALID, "--source %s: there is no folder or archive at %s",
                    name, path);
  g_autoptr (VcManifest) none = vc_manifest_new ();
  g_auto (VcScan) scan = { 0 };
  if (!vc_scan (path, &(VcScanOptions){ .known = none, .hash_others = TRUE, .jobs = context->jobs },
                &scan, error))
    return FALSE;
  *digest = vc_manifest_digest (scan.files, NULL);
  return TRUE;
}

static gboolean
hash_steps (VcHasher *hasher, const GPtrArray *steps, GError **error)
{
  for (guint i = 0; i < steps->len; i++)
    if (!vc_step_hash (steps->pdata[i], hasher, error))
      return FALSE;
  vc_hasher_add_text (hasher, "\n");
  return TRUE;
}

static gboolean
hash_dependency (const VcDependency *dependency, VcHasher *hasher, GError **error)
{
  if (dependency->steps->len == 0 && dependency->pin_urls == NULL && dependency->pin_commit == NULL
      && dependency->drop_patches == NULL && dependency->vendor == NULL)
    return TRUE;
  vc_hasher_add_text (hasher, dependency->name);
  hash_texts (hasher, dependency->also, vc_hasher_add_text);
  hash_texts (hasher, dependency->pin_urls, vc_hash_location);
  hash_optional (hasher,
                 dependency->pin_hashed ? vc_digest_hex (&dependency->pin_sha256).text : NULL);
  hash_optional (hasher, dependency->pin_commit);
  hash_optional (hasher, dependency->pin_strip_prefix);
  hash_texts (hasher, dependency->drop_patches, vc_hasher_add_text);
  hash_optional (hasher, dependency->vendor);
  return hash_steps (hasher, dependency->steps, error);
}

VcStamp *
vc_stamp_for (const VcContext *context, const VcSource *source, GError **error)
{
  g_autoptr (VcStamp) stamp = g_new0 (VcStamp, 1);
  stamp->options = g_hash_table_ref (source->options);
  stamp->ignore = g_strdupv (source->ignore);
  stamp->pin = pin_digest (source);
  if (g_hash_table_contains (context->sources, source->name))
    {
      stamp->from = VC_MADE_FROM_OVERRIDE;
      if (!stand_in_digest (context, source->name, &stamp->stand_in, error))
        return NULL;
    }

  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  if (!hash_steps (hasher, source->steps, error))
    return NULL;
  for (guint i = 0; i < source->dependencies->len; i++)
    if (!hash_dependency (source->dependencies->pdata[i], hasher, error))
      return NULL;
  stamp->steps = vc_hasher_finish (hasher);
  return g_steal_pointer (&stamp);
}
