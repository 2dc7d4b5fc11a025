/* The end of a change to build files: the last edits, a check of the whole, and the writing. */
#include "package/owner-files-parts.h"

#include "base/error.h"
#include "base/file.h"
#include "deps/compare.h"
#include "package/owner-notices.h"

#define MODULE_LOCK "MODULE.bazel.lock"

static gboolean
is_listed (const GPtrArray *patches, const VcCarriedPatch *patch)
{
  for (guint i = 0; i < patches->len; i++)
    if (vc_carried_is_same_file (patches->pdata[i], patch))
      return TRUE;
  return FALSE;
}

/* Declarations may share their text, so an edit to one can undo that to another. */
static gboolean
check_result (const VcFileEdits *edits, guint index, GError **error)
{
  const Chosen *chosen = chosen_at (edits, index);
  const VcDeclaration *now = declaration_at (edits, index);
  gboolean is_right = chosen->pin == NULL || vc_declaration_has_pin (now, chosen->pin);
  for (guint i = 0, position; is_right && i < chosen->original->patches->len; i++)
    {
      const VcCarriedPatch *patch = chosen->original->patches->pdata[i];
      is_right = patch->from_registry
                 || carries (now, patch, &position) != is_listed (edits->dropped, patch);
    }
  return is_right
         || vc_fail_at (error, VC_ERROR_CONFLICT, now->file, now->line,
                        "%s shares its text with another declaration, and the two cannot both be "
                        "changed as they must",
                        now->name);
}

/* When a module moves, Bazel may select another version of a second one. If the project patches
 * that, its patches must still apply. */
static gboolean
check_other_modules (const VcFileEdits *edits, GError **error)
{
  const GPtrArray *before = edits->files->deps->declarations;
  g_autoptr (GHashTable) pairs
      = vc_declarations_pair (before, edits->rewiring->deps->declarations, NULL);
  VcTree *tree = vc_overlay_tree (edits->overlay);
  for (guint i = 0, index; i < before->len; i++)
    {
      const VcDeclaration *old = before->pdata[i], *now = g_hash_table_lookup (pairs, old);
      if (now == NULL || g_strcmp0 (old->module_version, now->module_version) == 0
          || !vc_declaration_has_own_patch (now) || find_chosen (edits, old, &index))
        continue;
      if (vc_declared_check_patches (edits->files->context, now, tree, error))
        continue;
      vc_error_within (error, "Bazel would also move %s to %s", now->name, now->module_version);
      vc_error_hint (error, "add --to %s=%s", now->name, now->module_version);
      return FALSE;
    }
  return TRUE;
}

/* The patches were written for one declaration's files. Those that the build adds may differ. */
static gboolean
check_added_files (const VcFileEdits *edits, guint index, GError **error)
{
  const Chosen *chosen = chosen_at (edits, index);
  const VcDeclaration *now = declaration_at (edits, index);
  gboolean has_files = now->added->len > 0 || edits->chosen->len > 1;
  return !has_files || !edits->keeps_pins
         || (vc_declared_check_module_file (chosen->original, now, error)
             && vc_declared_check_patches (edits->files->context, now,
                                           vc_overlay_tree (edits->overlay), error));
}

static gboolean
finish_edits (VcFileEdits *edits, GError **error)
{
  for (guint i = 0; i < edits->chosen->len; i++)
    {
      const char *version = chosen_at (edits, i)->version;
      if (version != NULL && !vc_rewire_set_version (edits->rewiring, i, version, error))
        return FALSE;
      for (guint j = 0, position; j < edits->renewed->len; j++)
        if (carries (declaration_at (edits, i), edits->renewed->pdata[j], &position)
            && !vc_rewire_renew_patch (edits->rewiring, i, position, error))
          return FALSE;
    }
  for (guint i = 0; i < edits->chosen->len; i++)
    if (!check_result (edits, i, error) || !check_added_files (edits, i, error))
      return FALSE;
  return check_other_modules (edits, error);
}

static gboolean
has_renewed_patch (const VcFileEdits *edits, const VcDeclaration *declaration)
{
  for (guint i = 0; i < declaration->patches->len; i++)
    if (is_listed (edits->renewed, declaration->patches->pdata[i]))
      return TRUE;
  return FALSE;
}

/* Has CMake's build folders take up the changes, or says how to make them. */
static gboolean
reach_builds (VcFileEdits *edits, GError **error)
{
  VcProgress *progress = edits->files->context->progress;
  g_autoptr (GPtrArray) notices = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < edits->chosen->len; i++)
    {
      const VcDeclaration *old = chosen_at (edits, i)->original, *now = declaration_at (edits, i);
      if (now->system != VC_SYSTEM_CMAKE)
        continue;
      if (chosen_at (edits, i)->pin != NULL)
        vc_notice_cached_version (progress, now);
      VcEditKind kind = VC_EDIT_ADDS_PATCH;
      if (!vc_pin_equal (&old->pin, &now->pin))
        kind = VC_EDIT_MOVES_PIN;
      else if (has_renewed_patch (edits, now) || edits->dropped->len > 0)
        kind = VC_EDIT_CHANGES_PATCHES;
      else if (vc_declarations_same_patches (old, now, G_MAXUINT))
        continue;
      if (!vc_rewire_reach_builds (edits->rewiring, i, kind, notices, error))
        return FALSE;
    }
  for (guint i = 0; i < notices->len; i++)
    vc_say (progress, VC_SAY_NOTICE, "%s", (const char *) notices->pdata[i]);
  return TRUE;
}

gboolean
vc_file_edits_commit (VcFileEdits *edits, VcBatch *batch, GError **error)
{
  if (!finish_edits (edits, error) || !reach_builds (edits, error))
    return FALSE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (edits->overlay);
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      g_autofree char *path = absolute (edits, change->path);
      vc_notice_if_generated (edits->files->context->progress, change);
      /* From here on, the batch notices an edit by itself. */
      vc_batch_put (batch, path, change->after != NULL ? change->after->data : NULL);
      g_autoptr (GBytes) now = vc_read_file (path, NULL);
      if (change->before == NULL ? now != NULL
                                 : now == NULL || !g_bytes_equal (now, change->before->data))
        return vc_batch_refuse_edited (path, error);
    }
  return vc_batch_commit (batch, error);
}

const char *
vc_owner_stale_lock (const VcOwner *owner, const char **command)
{
  const VcFileEdits *edits = owner->file_edits;
  g_autoptr (GPtrArray) changes = edits != NULL ? vc_overlay_changes (edits->overlay) : NULL;
  g_autoptr (VcFile) lock = NULL;
  if (changes == NULL || changes->len == 0
      || !vc_tree_read (edits->files->tree, MODULE_LOCK, &lock, NULL) || lock == NULL)
    return NULL;
  *command = "bazel mod deps --lockfile_mode=update";
  for (guint i = 0; i < edits->chosen->len; i++)
    if (chosen_at (edits, i)->original->system == VC_SYSTEM_BAZEL)
      return MODULE_LOCK;
  return NULL;
}
