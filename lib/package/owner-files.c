/* The edits are made to an overlay on the checkout, and each is verified there by reading the build
 * files again. Only owner-files-commit.c writes to the disk. */
#include "package/owner-files-parts.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "deps/edit.h"
#include "deps/new-patch.h"
#include "deps/verify.h"
#include "package/declared.h"
#include "package/dependencies.h"
#include "patch/prove.h"
#include "pin/move.h"

#include <string.h>

static void
chosen_clear (gpointer data)
{
  Chosen *chosen = data;
  if (chosen->pin != NULL)
    vc_pin_clear (chosen->pin);
  g_free (chosen->pin);
  g_free (chosen->version);
}

VcFileEdits *
vc_file_edits_new (const VcBuildFiles *files, GError **error)
{
  g_autoptr (VcOverlay) overlay = vc_overlay_new (files->tree);
  const VcDepsOptions options = vc_declared_options (files->context, FALSE);
  VcRewiring *rewiring = vc_rewiring_new (overlay, &options, error);
  if (rewiring == NULL)
    return NULL;
  VcFileEdits *edits = g_new (VcFileEdits, 1);
  *edits = (VcFileEdits){ files,
                          g_steal_pointer (&overlay),
                          rewiring,
                          g_array_new (FALSE, FALSE, sizeof (Chosen)),
                          g_ptr_array_new (),
                          g_ptr_array_new (),
                          FALSE };
  g_array_set_clear_func (edits->chosen, chosen_clear);
  return edits;
}

void
vc_file_edits_free (VcFileEdits *edits)
{
  vc_rewiring_free (edits->rewiring);
  vc_overlay_unref (edits->overlay);
  g_array_unref (edits->chosen);
  g_ptr_array_unref (edits->renewed);
  g_ptr_array_unref (edits->dropped);
  g_free (edits);
}

/* Lets the edits change @originals, which are VcDeclarations of the checkout. */
static gboolean
choose (VcFileEdits *edits, const GPtrArray *originals, GError **error)
{
  g_autoptr (GHashTable) pairs = vc_declarations_pair (edits->files->deps->declarations,
                                                       edits->rewiring->deps->declarations, NULL);
  for (guint i = 0, index; i < originals->len; i++)
    {
      const VcDeclaration *original = originals->pdata[i];
      VcDeclaration *now = g_hash_table_lookup (pairs, original);
      if (find_chosen (edits, original, &index))
        continue;
      if (now == NULL || !vc_pin_equal (&original->pin, &now->pin)
          || !vc_declarations_same_patches (original, now, G_MAXUINT))
        return vc_batch_refuse_edited (original->file, error);
      g_array_append_val (edits->chosen, ((Chosen){ .original = original }));
      g_ptr_array_add (edits->rewiring->chosen, now);
    }
  return TRUE;
}

static gboolean
check_movable (const VcFileEdits *edits, const VcDeclaration *declaration, GError **error)
{
  if (declaration->indirect || declaration->via != NULL || declaration->derived)
    {
      vc_error_set_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                       "the project does not pin %s itself", declaration->name);
      vc_error_hint (error, "%s",
                     declaration->indirect ? "move the module that asks for it, or give it a "
                                             "`bazel_dep` of its own"
                                           : "move the dependency that declares it");
      return FALSE;
    }
  if (!vc_declared_check_understood (declaration, error))
    return FALSE;
  if (declaration->opaque != NULL)
    vc_say (edits->files->context->progress, VC_SAY_NOTICE,
            "%s:%u: the build also changes %s with %s, which was not tried on the new version",
            declaration->file, declaration->line, declaration->name, declaration->opaque);
  return TRUE;
}

/* Sets *@moved to what the declaration of @package must say for @version. */
static gboolean
find_new_pin (const VcPackage *package, const VcPin *version, gboolean keeps_commit, VcPin *moved,
              GError **error)
{
  if (version->by_ref && strcmp (version->upstream_ref, version->commit) != 0)
    moved->ref = g_strdup (version->upstream_ref);
  if (version->by_ref && package->pin->kind == VC_PIN_GIT)
    {
      moved->kind = VC_PIN_GIT;
      moved->commit = g_strdup (version->commit);
      return TRUE;
    }
  VcPin named = *version;
  if (keeps_commit && version->by_ref && vc_pin_is_commit_archive (package->pin))
    named.upstream_ref = version->commit;
  moved->urls = vc_pin_urls_for (package->pin, &named, NULL, error);
  return moved->urls != NULL
         && vc_declared_complete (package->pin, vc_package_declaration (package), moved, error);
}

/* The target that reads just what the build will download for the declaration at @index. */
static VcPin *
open_declared (const VcFileEdits *edits, guint index, const VcPackage *package,
               const VcPin *version)
{
  g_auto (VcPin) values = vc_declared_pin (declaration_at (edits, index));
  g_free (values.upstream_git);
  g_free (values.upstream_ref);
  values.upstream_git = g_strdup (package->pin->upstream_git);
  /* A ref that is only worked out from a file's name may not be there. */
  values.upstream_ref = version->by_ref ? g_strdup (version->commit) : NULL;
  VcPin *target = vc_target_new (package->pin, &values, version->label);
  target->by_ref = version->by_ref;
  return target;
}

VcPin *
vc_file_edits_move (VcFileEdits *edits, const VcPackage *package, VcPin *version,
                    gboolean keeps_commit, GError **error)
{
  const VcDeclaration *original = vc_package_declaration (package);
  guint index;
  gboolean is_chosen = find_chosen (edits, original, &index);
  g_assert (is_chosen);
  if (!check_movable (edits, original, error)
      || !vc_package_check_strays (package, edits->rewiring, error))
    return NULL;
  Chosen *chosen = chosen_at (edits, index);
  if (chosen->pin != NULL || chosen->version != NULL)
    return vc_fail_null (error, VC_ERROR_INVALID, "%s moves with another name under --to already",
                         package->name);
  /* A patch may change the module's MODULE.bazel, so its version is set after those are written. */
  if (version->is_from_registry)
    {
      chosen->version = g_strdup (version->version);
      return vc_pin_ref (version);
    }

  chosen->pin = g_new0 (VcPin, 1);
  if (!find_new_pin (package, version, keeps_commit, chosen->pin, error)
      || (!vc_declaration_has_pin (declaration_at (edits, index), chosen->pin)
          && !vc_rewire_repin (edits->rewiring, index, chosen->pin, error)))
    return NULL;
  return chosen->pin->kind == VC_PIN_GIT ? vc_pin_ref (version)
                                         : open_declared (edits, index, package, version);
}

const VcDeclaration *
vc_file_edits_other_user (const VcFileEdits *edits, const VcCarriedPatch *patch)
{
  const VcDeps *deps = edits->files->deps;
  g_autofree char *path = patch->path != NULL ? absolute (edits, patch->path) : NULL;
  g_autofree char *real = path != NULL ? vc_real_path (path) : NULL;
  for (guint i = 0, index; real != NULL && i < deps->declarations->len; i++)
    {
      const VcDeclaration *other = deps->declarations->pdata[i];
      for (guint j = 0; j < other->patches->len && !find_chosen (edits, other, &index); j++)
        {
          const char *its = ((const VcCarriedPatch *) other->patches->pdata[j])->path;
          g_autofree char *its_path = its != NULL ? absolute (edits, its) : NULL;
          g_autofree char *its_real = its != NULL ? vc_real_path (its_path) : NULL;
          if (g_strcmp0 (its_real, real) == 0)
            return other;
        }
    }
  return NULL;
}

/* A patch is never changed under a download that stays as it is. */
static gboolean
check_not_shared (const VcFileEdits *edits, const VcCarriedPatch *patch, GError **error)
{
  const VcDeclaration *other = vc_file_edits_other_user (edits, patch);
  if (other == NULL)
    return TRUE;
  g_autofree char *name = vc_deps_own_name (edits->files->deps, other);
  vc_error_set_at (error, VC_ERROR_CONFLICT, other->file, other->line,
                   "%s would have to change, but %s has it too", patch->path, name);
  vc_error_hint (error, "give one of the two a copy of its own");
  return FALSE;
}

/* The path in the checkout of the file that @path is, or that its symlinks lead to. */
static char *
find_real_file (const VcFileEdits *edits, const char *path, GError **error)
{
  g_autofree char *written = absolute (edits, path);
  g_autofree char *real = vc_real_path (written), *root = vc_real_path (edits->files->root);
  const char *inside = vc_path_below (real, root);
  return inside != NULL ? g_strdup (inside)
                        : vc_fail_null (error, VC_ERROR_REFUSED,
                                        "%s is a symlink to a file outside the project", path);
}

char *
vc_file_edits_replace (VcFileEdits *edits, const VcStep *rewritten, GBytes *loaded, GError **error)
{
  const VcCarriedPatch *patch = rewritten->carried;
  if (patch->path == NULL || patch->from_registry)
    {
      vc_error_set_at (
          error, VC_ERROR_CONFLICT, rewritten->declaration->file, rewritten->declaration->line,
          "%s would have to change, but it is not a file of the project", rewritten->name);
      vc_error_hint (error, "copy it into the project, and have the declaration name that copy");
      return NULL;
    }
  g_autofree char *path
      = check_not_shared (edits, patch, error) ? find_real_file (edits, patch->path, error) : NULL;
  g_autoptr (VcFile) now = NULL;
  if (path == NULL || !vc_tree_read (vc_overlay_tree (edits->overlay), path, &now, error)
      || ((now == NULL || !g_bytes_equal (now->data, loaded))
          && !vc_batch_refuse_edited (path, error))
      || !vc_overlay_write (edits->overlay, path, g_bytes_ref (rewritten->patch->text), error))
    return NULL;
  g_ptr_array_add (edits->renewed, (gpointer) patch);
  return absolute (edits, patch->path);
}

gboolean
vc_file_edits_drop (VcFileEdits *edits, const VcCarriedPatch *patch, GError **error)
{
  for (guint i = 0, position; i < edits->chosen->len; i++)
    if (carries (declaration_at (edits, i), patch, &position)
        && !vc_rewire_drop_patch (edits->rewiring, i, position, error))
      return FALSE;
  g_ptr_array_add (edits->dropped, (gpointer) patch);
  return TRUE;
}

gboolean
vc_file_edits_move_last (VcFileEdits *edits, const VcCarriedPatch *patch, GError **error)
{
  for (guint i = 0, position; i < edits->chosen->len; i++)
    {
      if (!carries (declaration_at (edits, i), patch, &position)
          || position + 1 == declaration_at (edits, i)->patches->len)
        continue;
      if (patch->path != NULL
          && (!vc_rewire_drop_patch (edits->rewiring, i, position, error)
              || !vc_rewire_add_patch (edits->rewiring, i, patch->path, error)))
        return FALSE;
      const VcDeclaration *now = declaration_at (edits, i);
      const VcPatchOptions old = vc_carried_options (patch);
      const VcPatchOptions new = vc_carried_options (now->patches->pdata[now->patches->len - 1]);
      if (patch->path == NULL || old.strip != new.strip || old.applier != new.applier
          || old.reverse != new.reverse || g_strcmp0 (old.dir, new.dir) != 0)
        return vc_fail_at (error, VC_ERROR_REFUSED, now->file, now->line,
                           "%s cannot be moved here and still be applied in the same way",
                           patch->path != NULL ? patch->path : patch->label);
    }
  return TRUE;
}

gboolean
vc_file_edits_has_name (const VcFileEdits *edits, const char *name)
{
  g_autofree char *path
      = vc_new_patch_path (edits->rewiring->deps, declaration_at (edits, 0), name);
  g_autoptr (VcFile) there = NULL;
  return vc_tree_read (vc_overlay_tree (edits->overlay), path, &there, NULL) && there != NULL;
}

static int
compare_cmake_first (gconstpointer a, gconstpointer b)
{
  return (int) (*(const VcDeclaration *const *) b)->system
         - (int) (*(const VcDeclaration *const *) a)->system;
}

gboolean
vc_owner_choose (VcOwner *owner, const char *dependency, gboolean moves, GError **error)
{
  if (owner->files == NULL)
    return TRUE;
  g_autoptr (GPtrArray) named = moves ? vc_build_files_group (owner->files, dependency, error)
                                      : vc_build_files_named (owner->files, dependency, error);
  owner->file_edits->keeps_pins = !moves;
  /* A new patch is written for the first, and only Bazel's strip level can be made to fit. */
  if (named != NULL && !moves)
    g_ptr_array_sort (named, compare_cmake_first);
  return named != NULL && choose (owner->file_edits, named, error);
}

static gboolean
check_is_free (const VcFileEdits *edits, const char *path, GError **error)
{
  g_autoptr (VcFile) there = NULL;
  if (!vc_tree_read (vc_overlay_tree (edits->overlay), path, &there, error))
    return FALSE;
  if (there == NULL)
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED, "%s already exists", path);
  guint position;
  if (carries (declaration_at (edits, 0), &(VcCarriedPatch){ .path = (char *) path }, &position))
    vc_error_hint (error, "choose another name, or fold the edits into it with --amend");
  else
    vc_error_hint (error, "choose another name; that file is no patch of %s",
                   declaration_at (edits, 0)->name);
  return FALSE;
}

/* Another declaration of the name gets the patch at @path too, unless it shares the first one's
 * list. */
static gboolean
add_to_namesake (VcFileEdits *edits, guint index, const char *path, const GPtrArray *changes,
                 GError **error)
{
  const VcCarriedPatch wanted = { .path = (char *) path };
  const VcDeclaration *other = declaration_at (edits, index);
  guint position;
  if (!carries (other, &wanted, &position)
      && !vc_rewire_add_patch (edits->rewiring, index, path, error))
    return FALSE;
  other = declaration_at (edits, index);
  if (other->system != declaration_at (edits, 0)->system && position == 0
      && !vc_rewire_strip_one (edits->rewiring, index, error))
    return FALSE;
  const VcPatchOptions options
      = vc_carried_options (declaration_at (edits, index)->patches->pdata[position]);
  g_autoptr (VcFile) file = NULL;
  return vc_tree_read (vc_overlay_tree (edits->overlay), path, &file, error)
         && vc_patch_prove (file->data, changes, &options, error);
}

static void
say_what_it_misses (const VcFileEdits *edits, const char *dependency)
{
  VcProgress *progress = edits->files->context->progress;
  g_autoptr (GPtrArray) group = vc_build_files_group (edits->files, dependency, NULL);
  for (guint i = 0, index; group != NULL && i < group->len; i++)
    {
      const VcDeclaration *other = group->pdata[i];
      if (find_chosen (edits, other, &index))
        vc_declared_notice_patched (progress, other);
      else
        vc_say (progress, VC_SAY_NOTICE, "%s:%u: %s has the same pin, and does not get the patch",
                other->file, other->line, other->name);
    }
}

char *
vc_file_edits_add (VcFileEdits *edits, const char *dependency, const char *name, const char *why,
                   const GPtrArray *changes, GError **error)
{
  const VcDeclaration *first = declaration_at (edits, 0);
  gboolean is_first_patch = first->patches->len == chosen_at (edits, 0)->original->patches->len;
  g_autofree char *path = vc_new_patch_path (edits->rewiring->deps, first, name);
  if (!check_is_free (edits, path, error)
      || !vc_rewire_new_patch (edits->rewiring, 0, path, changes, why, error))
    return NULL;
  for (guint i = 1; i < edits->chosen->len; i++)
    if (!add_to_namesake (edits, i, path, changes, error))
      {
        g_autofree char *own
            = vc_deps_own_name (edits->files->deps, chosen_at (edits, i)->original);
        vc_error_within (error, "for %s", own);
        vc_error_hint (error, "edit each declaration of %s by its own name", dependency);
        return NULL;
      }
  if (is_first_patch)
    say_what_it_misses (edits, dependency);
  return absolute (edits, path);
}
