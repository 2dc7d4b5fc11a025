/* The digests of a source's inputs. They are committed with stamps, so they must be the same on
 * every machine and in every later release. */
#include "package/worktree/stamp.h"

#include "base/error.h"
#include "base/path.h"
#include "base/url.h"
#include "tree/scan.h"

#include <stdlib.h>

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

VcDigest
vc_stamp_digest_of_pin (const VcPin *pin)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  const guint8 flags[] = { (guint8) pin->kind, pin->submodules != FALSE };
  vc_hasher_add (hasher, flags, sizeof flags);
  if (pin->kind == VC_PIN_GIT)
    vc_hasher_add_text (hasher, pin->commit);
  else
    {
      VcDigest sha256 = { { 0 } };
      vc_pin_digest (pin, &sha256);
      /* With the URLs in it, a version that was raised without its hash is noticed. */
      hash_texts (hasher, pin->urls, vc_hash_location);
      vc_hasher_add (hasher, &sha256, sizeof sha256);
      if (pin->integrity != NULL)
        vc_hasher_add_text (hasher, pin->integrity);
    }
  hash_optional (hasher, pin->strip_prefix);
  hash_texts (hasher, pin->include, vc_hasher_add_text);
  hash_texts (hasher, pin->exclude, vc_hasher_add_text);
  return vc_hasher_finish (hasher);
}

static gboolean
stand_in_digest (const VcContext *context, const char *name, VcDigest *digest, GError **error)
{
  const char *path = vc_context_stand_in (context, name);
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
    if (!vc_recipe_step_hash (steps->pdata[i], hasher, error))
      return FALSE;
  vc_hasher_add_text (hasher, "\n");
  return TRUE;
}

static gboolean
hash_dependency (const VcDependency *dependency, VcHasher *hasher, GError **error)
{
  if (!vc_dependency_changes_tree (dependency))
    return TRUE;
  vc_hasher_add_text (hasher, dependency->name);
  hash_texts (hasher, dependency->also, vc_hasher_add_text);
  hash_texts (hasher, dependency->pin.urls, vc_hash_location);
  hash_optional (hasher, dependency->pin.sha256);
  if (dependency->pin.integrity != NULL)
    vc_hasher_add_text (hasher, dependency->pin.integrity);
  hash_optional (hasher, dependency->pin.commit);
  hash_optional (hasher, dependency->pin.strip_prefix);
  hash_texts (hasher, dependency->drop_patches, vc_hasher_add_text);
  hash_optional (hasher, dependency->vendor);
  return hash_steps (hasher, dependency->steps, error);
}

static GStrv
sorted_names (GHashTable *table)
{
  guint count;
  g_autofree char **names = (char **) g_hash_table_get_keys_as_array (table, &count);
  qsort (names, count, sizeof *names, vc_path_compare);
  return g_strdupv (names);
}

VcStamp *
vc_stamp_for (const VcContext *context, const VcSource *source, GError **error)
{
  g_autoptr (VcStamp) stamp = vc_stamp_new ();
  stamp->recipe = g_strdup (source->recipe->place);
  stamp->into = g_strdup (source->into);
  g_hash_table_unref (stamp->options);
  stamp->options = g_hash_table_ref (source->options);
  stamp->chosen = sorted_names (source->chosen);
  stamp->ignore = g_strdupv (source->ignore);
  stamp->pin = vc_stamp_digest_of_pin (&source->pin);
  if (vc_context_stand_in (context, source->name) != NULL)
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
