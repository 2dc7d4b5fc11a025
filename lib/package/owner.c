#include "package/owner-files.h"
#include "package/owner-parts.h"

#include "archive/uncompress.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "patch/diff.h"
#include "patch/series-file.h"

#include <string.h>

enum
{
  LONGEST_NAME = 200,
  SHORT_COMMIT = 12,
};

VcOwner *
vc_owner_new (const VcOperand *operand, const char *copy, GError **error)
{
  const VcRecipe *recipe = vc_operand_recipe (operand);
  VcRecipeEdit *edit = recipe != NULL ? vc_recipe_edit_new (recipe, copy, error) : NULL;
  VcFileEdits *file_edits = recipe == NULL ? vc_file_edits_new (operand->files, error) : NULL;
  if (edit == NULL && file_edits == NULL)
    return NULL;
  VcOwner *owner = g_new (VcOwner, 1);
  *owner = (VcOwner){
    .recipe = recipe,
    .files = operand->files,
    .path = g_strdup (copy != NULL ? copy : vc_operand_path (operand)),
    .edit = edit,
    .file_edits = file_edits,
    .loaded
    = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref),
    .placed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .unlisted
    = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_hash_table_unref),
    .listed
    = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref),
    .new_versions = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .dropping = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };
  return owner;
}

void
vc_owner_free (VcOwner *owner)
{
  g_free (owner->path);
  g_clear_pointer (&owner->edit, vc_recipe_edit_free);
  g_clear_pointer (&owner->file_edits, vc_file_edits_free);
  g_clear_pointer (&owner->users, vc_users_free);
  g_hash_table_unref (owner->loaded);
  g_hash_table_unref (owner->placed);
  g_hash_table_unref (owner->unlisted);
  g_hash_table_unref (owner->listed);
  g_hash_table_unref (owner->dropping);
  g_hash_table_unref (owner->new_versions);
  g_free (owner);
}

static const VcUsers *
users_of (VcOwner *owner)
{
  if (owner->users == NULL)
    owner->users = vc_users_find (owner->recipe);
  return owner->users;
}

/* Is the recipe itself being changed, and not a copy? Only then can other recipes be affected. */
static gboolean
changes_recipe (const VcOwner *owner)
{
  return owner->recipe != NULL && strcmp (owner->path, owner->recipe->path) == 0;
}

/* The same, unless the changes to @source are for one of its `versions` alone. */
static gboolean
reaches_heirs (const VcOwner *owner, const char *source)
{
  return changes_recipe (owner) && !vc_recipe_edit_keeps_to_version (owner->edit, source);
}

/* Is @path, which @step reads, the outermost recipe's, and of use to no other step or recipe? */
static gboolean
owns_file (VcOwner *owner, const VcRecipeStep *step, const char *path)
{
  return changes_recipe (owner) && !vc_recipe_edit_spares_step (owner->edit, step)
         && strcmp (step->node->file, owner->recipe->path) == 0
         && vc_users_file_has_one (users_of (owner), path);
}

gboolean
vc_owner_keep_to_version (VcOwner *owner, const VcSource *source, GError **error)
{
  if (source == NULL || vc_node_count (vc_node_get (source->node, "versions")) < 2
      || vc_recipe_edit_keeps_to_version (owner->edit, source->name))
    return TRUE;
  return vc_recipe_edit_keep_to_version (owner->edit, source, source->pin.version, error);
}

gboolean
vc_owner_owns_series (VcOwner *owner, const VcNode *node, const char *path)
{
  if (!reaches_heirs (owner, NULL) || strcmp (node->file, owner->recipe->path) != 0)
    return FALSE;
  if (g_ptr_array_find_with_equal_func (owner->recipe->empty_series, path, g_str_equal, NULL))
    return vc_users_file_has_none (users_of (owner), path);
  return vc_users_file_has_one (users_of (owner), path);
}

static gboolean
refuse_for_heir (const char *heir, const char *package, const char *what, GError **error)
{
  vc_error_set (error, VC_ERROR_REFUSED,
                "%s would have to change, but %s builds on it and has its own pin of %s", what,
                heir, package);
  vc_error_hint (error, "have that recipe extend a copy of this one; or leave this one as it is, "
                        "with `rebase --as NEW.yaml`");
  return FALSE;
}

gboolean
vc_owner_check_heirs (VcOwner *owner, const char *source, const char *dependency,
                      const VcRecipeStep *step, GError **error)
{
  const char *heir = !reaches_heirs (owner, source)
                         ? NULL
                         : vc_users_heir_with_own_pin (users_of (owner), source, dependency, step);
  return heir == NULL
         || refuse_for_heir (heir, dependency != NULL ? dependency : source,
                             step != NULL ? step->name : "`drop_patches`", error);
}

/* The same for a step that is to go or get another file. An heir that drops or replaces it does not
 * run it, but needs its name. */
static gboolean
check_name_can_go (VcOwner *owner, const char *source, const char *dependency,
                   const VcRecipeStep *step, GError **error)
{
  const char *heir = !reaches_heirs (owner, source)
                         ? NULL
                         : vc_users_heir_that_names (users_of (owner), source, dependency, step);
  if (heir != NULL)
    return refuse_for_heir (heir, dependency != NULL ? dependency : source, step->name, error);
  return vc_owner_check_heirs (owner, source, dependency, step, error);
}

const GPtrArray *
vc_owner_heirs (VcOwner *owner)
{
  return vc_users_heirs (users_of (owner));
}

void
vc_owner_name_heirs (VcOwner *owner, VcProgress *progress)
{
  const GPtrArray *heirs = !changes_recipe (owner) ? NULL : vc_owner_heirs (owner);
  for (guint i = 0; heirs != NULL && i < heirs->len; i++)
    vc_say (progress, VC_SAY_NOTICE,
            "%s extends this recipe, and inherits what has changed; `vendorctl check` tries it",
            (const char *) heirs->pdata[i]);
}

const char *
vc_owner_option_of (const VcOwner *owner, const VcRecipeStep *step)
{
  if (step == NULL)
    return NULL;
  GHashTableIter options;
  g_hash_table_iter_init (&options, owner->recipe->options);
  for (gpointer name; g_hash_table_iter_next (&options, &name, NULL);)
    if (vc_recipe_step_uses (step, name)
        && !(strcmp (name, "version") == 0 && step->kind == VC_STEP_PATCH
             && vc_recipe_edit_keeps_to_version (owner->edit, NULL)))
      return name;
  return NULL;
}

static gboolean
check_uses_no_option (const VcOwner *owner, const VcRecipeStep *step, const char *aim,
                      GError **error)
{
  const char *option = vc_owner_option_of (owner, step);
  if (option == NULL)
    return TRUE;
  vc_error_set_at (
      error, VC_ERROR_CONFLICT, step->node->file, step->node->line,
      "%s would have to be %s, but it uses ${%s}, whose other values may still need it", step->name,
      aim, option);
  vc_error_hint (
      error,
      "change the step by hand, or make it one step for each value, each with its own `when`");
  return FALSE;
}

/* A file that is named for a version stays with that version, once there is a new one. */
static gboolean
may_write_over (VcOwner *owner, const VcRecipeStep *step)
{
  return vc_recipe_step_is_whole_file (step)
         && !(g_hash_table_size (owner->new_versions) > 0 && vc_recipe_step_uses (step, "version"))
         && owns_file (owner, step, step->subject);
}

static char *
preamble_of (const VcStep *step)
{
  return step->backport != NULL ? vc_backport_preamble (step->backport)
                                : g_strdup (vc_node_text (step->node, "why"));
}

/* What `loaded` knows the patch @step by. */
static const char *
patch_key (const VcStep *step)
{
  if (step->carried == NULL)
    return step->subject;
  return step->carried->path != NULL ? step->carried->path : step->carried->label;
}

VcStep *
vc_owner_rewrite (VcOwner *owner, const VcStep *step, VcRefresh refresh, GError **error)
{
  guint emptied = 0;
  VcPatchOptions options = { .strip = 1 };
  g_autoptr (GBytes) text = NULL;
  if (step->patch != NULL)
    {
      options = step->options;
      /* Only a series file can say that a patch is reversed. */
      options.reverse = options.reverse && may_write_over (owner, step->written);
      g_hash_table_insert (owner->loaded, g_strdup (patch_key (step)),
                           g_bytes_ref (step->patch->text));
      refresh.patch = step->patch;
      refresh.options = &step->options;
      text = refresh.preamble != NULL
                 ? vc_diff_write (refresh.changes, refresh.preamble, &options, error)
                 : vc_mails_refresh (&refresh, &options, &emptied, error);
    }
  else
    {
      g_autofree char *preamble
          = refresh.preamble != NULL ? g_strdup (refresh.preamble) : preamble_of (step);
      text = vc_diff_write (refresh.changes, preamble, &options, error);
    }
  if (text != NULL && emptied > 0)
    vc_say (step->context->progress, VC_SAY_NOTICE,
            "%s loses %u of its mails, since upstream has their changes or they were undone",
            step->name, emptied);
  return text != NULL ? vc_step_rewrite (step, text, &options, error) : NULL;
}

char *
vc_plain_name (const char *text, gsize length)
{
  return g_strcanon (g_strndup (text, length), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._+-", '_');
}

/* The name of the file for a patch that takes the place of @step. */
static char *
file_name_for (const VcRecipeStep *step)
{
  gboolean is_named = vc_node_get (step->node, "name") != NULL;
  if (step->kind == VC_STEP_PATCH && !is_named)
    {
      const char *name = vc_path_name (step->name);
      return g_strndup (name, strlen (name) - vc_compressed_ending (name));
    }
  gboolean is_commit = step->kind == VC_STEP_BACKPORT && !is_named;
  g_autofree char *stem
      = vc_plain_name (vc_path_name (step->name), is_commit ? SHORT_COMMIT : LONGEST_NAME);
  return g_strconcat (stem, g_str_has_suffix (stem, ".patch") ? "" : ".patch", NULL);
}

/* The @number'th place, from 1, that is tried for a new patch called @name. */
static char *
candidate_path (const VcOwner *owner, const char *name, const char *version, guint number)
{
  const char *patch_dir = vc_recipe_edit_patch_dir (owner->edit);
  g_autofree char *suffix = number > 1 ? g_strdup_printf ("-%u", number) : g_strdup ("");
  if (version != NULL)
    {
      /* A folder with just the name of the tag would be taken for the TARGET of later commands. */
      g_autofree char *plain = vc_owner_name_target (owner, version, LONGEST_NAME);
      return g_strdup_printf ("%s/for-%s%s/%s", patch_dir, plain, suffix, name);
    }
  const char *ending = strrchr (name, '.') != NULL ? strrchr (name, '.') : name + strlen (name);
  return g_strdup_printf ("%s/%.*s%s%s", patch_dir, (int) (ending - name), name, suffix, ending);
}

gboolean
vc_owner_claim (VcOwner *owner, const char *path, GBytes *text)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GBytes) there = vc_read_file (path, NULL);
  gboolean is_free
      = there != NULL ? g_bytes_equal (there, text) : !g_file_test (path, G_FILE_TEST_EXISTS);
  if (!is_free || g_file_test (folder, G_FILE_TEST_IS_REGULAR)
      || !g_hash_table_add (owner->placed, g_strdup (path)))
    return FALSE;
  vc_batch_put (owner->batch, path, text);
  return TRUE;
}

static gboolean
write_over (const VcOwner *owner, const char *path, GBytes *text, GError **error)
{
  vc_batch_put (owner->batch, path, text);
  g_autoptr (GBytes) file = vc_read_file (path, NULL);
  g_autoptr (GBytes) now
      = file != NULL ? vc_uncompress (file, VC_MAX_PATCH_BYTES, path, NULL) : NULL;
  return (now != NULL && g_bytes_equal (now, g_hash_table_lookup (owner->loaded, path)))
         || vc_batch_refuse_edited (path, error);
}

char *
vc_owner_replace_step (VcOwner *owner, const char *source, const char *dependency,
                       const VcStep *rewritten, const char *version, GError **error)
{
  if (owner->files != NULL)
    return vc_file_edits_replace (owner->file_edits, rewritten,
                                  g_hash_table_lookup (owner->loaded, patch_key (rewritten)),
                                  error);
  const VcRecipeStep *step = rewritten->written;
  GBytes *text = rewritten->patch->text;
  if (!vc_owner_check_heirs (owner, source, dependency, step, error))
    return NULL;
  if (may_write_over (owner, step))
    return write_over (owner, step->subject, text, error) ? g_strdup (step->subject) : NULL;
  if (!check_name_can_go (owner, source, dependency, step, error)
      || !check_uses_no_option (owner, step, "written to a new file", error))
    return NULL;
  if (g_file_test (vc_recipe_edit_patch_dir (owner->edit), G_FILE_TEST_IS_REGULAR))
    return vc_fail_null (error, VC_ERROR_INVALID, "the `patch_dir` %s is a file",
                         vc_recipe_edit_patch_dir (owner->edit));

  g_autofree char *name = file_name_for (step);
  for (guint number = 1;; number++)
    {
      g_autofree char *path = candidate_path (owner, name, version, number);
      if (!vc_owner_claim (owner, path, text))
        continue;
      if (!vc_recipe_edit_repoint_step (owner->edit, source, dependency, step, path,
                                        rewritten->options.strip, error))
        return NULL;
      return g_steal_pointer (&path);
    }
}

char *
vc_owner_add_patch (VcOwner *owner, const char *source, const char *dependency, const char *name,
                    const char *why, const VcNode *when, const GPtrArray *changes, GError **error)
{
  if (owner->files != NULL)
    return vc_file_edits_add (owner->file_edits, dependency, name, why, changes, error);
  /* A line of a series file can hold neither a condition nor such a name. */
  const VcNode *node = NULL;
  gboolean fits_line = when == NULL && strpbrk (name, " \t\r\n") == NULL && *name != '#';
  g_autofree char *series
      = fits_line ? vc_owner_last_series (owner, source, dependency, &node) : NULL;
  const VcPatchOptions options
      = series != NULL ? vc_series_step_options (node) : (VcPatchOptions){ .strip = 1 };
  g_autoptr (GBytes) text = vc_diff_write (changes, why, &options, error);
  if (text == NULL)
    return NULL;
  g_autofree char *folder = series != NULL ? g_path_get_dirname (series)
                                           : g_strdup (vc_recipe_edit_patch_dir (owner->edit));
  g_autofree char *path = g_build_filename (folder, name, NULL);
  if (!vc_owner_claim (owner, path, text))
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s already exists", path);
      vc_error_hint (error, "choose another name");
      return NULL;
    }
  if (series != NULL)
    {
      vc_owner_list_patch (owner, series, path);
      return g_steal_pointer (&path);
    }
  g_autoptr (VcNode) step = vc_node_new_map ("patch", name, "why", why, NULL);
  if (when != NULL)
    vc_node_set (step, "when", vc_node_copy (when));
  return vc_recipe_edit_append_step (owner->edit, source, dependency, step, error)
             ? g_steal_pointer (&path)
             : NULL;
}

gboolean
vc_owner_add_step (VcOwner *owner, const char *source, const char *dependency, const VcNode *node,
                   GError **error)
{
  return vc_recipe_edit_append_step (owner->edit, source, dependency, node, error);
}

gboolean
vc_owner_follow_rename (VcOwner *owner, const char *source, const char *dependency,
                        const VcRecipeStep *step, const char *path, GError **error)
{
  return vc_owner_check_heirs (owner, source, dependency, step, error)
         && vc_recipe_edit_retarget_step (owner->edit, source, dependency, step, path, error);
}

VcRecipe *
vc_owner_load_changed (const VcOwner *owner, const VcSource *source, GError **error)
{
  return vc_recipe_edit_load_with (owner->edit, source->options, error);
}

gboolean
vc_owner_drop_step (VcOwner *owner, const char *source, const char *dependency,
                    const VcRecipeStep *step, gboolean for_all_values, GError **error)
{
  if (!check_name_can_go (owner, source, dependency, step, error))
    return FALSE;
  /* With `paths`, the series still needs the line for what the step leaves out. */
  if (step->series == NULL || vc_node_get (step->node, "paths") != NULL
      || !owns_file (owner, step, step->series))
    return (for_all_values || check_uses_no_option (owner, step, "taken out", error))
           && vc_recipe_edit_remove_step (owner->edit, source, dependency, step, error);
  if (!g_hash_table_contains (owner->unlisted, step->series))
    g_hash_table_insert (owner->unlisted, g_strdup (step->series),
                         g_hash_table_new_full (NULL, NULL, NULL, g_free));
  g_hash_table_insert (g_hash_table_lookup (owner->unlisted, step->series),
                       GUINT_TO_POINTER (step->series_line), g_strdup (step->subject));
  return TRUE;
}

gboolean
vc_owner_drop_patch (VcOwner *owner, const VcCarriedPatch *patch, GError **error)
{
  return vc_file_edits_drop (owner->file_edits, patch, error);
}

gboolean
vc_owner_shares_patch (const VcOwner *owner, const VcCarriedPatch *patch)
{
  return vc_file_edits_other_user (owner->file_edits, patch) != NULL;
}

gboolean
vc_owner_drop_carried (VcOwner *owner, const VcPackage *package, const VcStep *step, GError **error)
{
  const char *source = package->source->name;
  const char *name = package->name;
  if (!vc_owner_check_heirs (owner, source, name, NULL, error))
    return FALSE;
  const VcNode *listed
      = package->entry != NULL ? vc_node_get (package->entry->node, "drop_patches") : NULL;

  /* A list of our own replaces an inherited one, so it starts as a copy of that. */
  gboolean is_first = g_hash_table_add (owner->dropping, g_strdup (name));
  if (is_first && listed != NULL && strcmp (listed->file, owner->recipe->path) != 0
      && !vc_recipe_edit_set (owner->edit,
                              VC_KEYS ("sources", source, "dependencies", name, "drop_patches"),
                              listed, error))
    return FALSE;
  return vc_recipe_edit_set_text (
      owner->edit, VC_KEYS ("sources", source, "dependencies", name, "drop_patches", VC_KEY_END),
      step->name, error);
}

/* Takes @lines, as `unlisted` has them, out of the @text of the series file at @path. */
static GBytes *
shorten_series (GBytes *text, const char *path, GHashTable *lines, GError **error)
{
  g_autoptr (GPtrArray) entries = vc_series_file_parse (text, path, error);
  if (entries == NULL)
    return NULL;
  g_autoptr (VcEdits) edits = vc_edits_new ();
  g_autofree char *folder = g_path_get_dirname (path);
  guint found = 0;
  for (guint i = 0; i < entries->len; i++)
    {
      const VcSeriesLine *entry = entries->pdata[i];
      g_autofree char *patch = g_canonicalize_filename (entry->name, folder);
      if (g_strcmp0 (g_hash_table_lookup (lines, GUINT_TO_POINTER (entry->line)), patch) != 0)
        continue;
      vc_edits_replace (edits, entry->span, "");
      found++;
    }
  if (found == g_hash_table_size (lines))
    return vc_edits_apply (edits, text, error);
  vc_batch_refuse_edited (path, error);
  return NULL;
}

static gboolean
write_series (const VcOwner *owner, const char *path, GError **error)
{
  GHashTable *lines = g_hash_table_lookup (owner->unlisted, path);
  const GPtrArray *patches = g_hash_table_lookup (owner->listed, path);
  g_autoptr (GBytes) text = vc_read_file (path, error);
  if (text == NULL)
    return FALSE;
  g_autoptr (GBytes) shorter
      = lines != NULL ? shorten_series (text, path, lines, error) : g_bytes_ref (text);
  if (shorter == NULL)
    return FALSE;
  g_autoptr (GBytes) arranged = patches != NULL
                                    ? vc_series_file_arrange (shorter, path, patches, error)
                                    : g_bytes_ref (shorter);
  if (arranged != NULL && !g_bytes_equal (arranged, text))
    vc_batch_put (owner->batch, path, arranged);
  return arranged != NULL;
}

gboolean
vc_owner_commit (VcOwner *owner, GError **error)
{
  if (owner->files != NULL)
    return vc_file_edits_commit (owner->file_edits, owner->batch, error);
  GHashTableIter series;
  gpointer path;
  g_hash_table_iter_init (&series, owner->unlisted);
  while (g_hash_table_iter_next (&series, &path, NULL))
    if (!g_hash_table_contains (owner->listed, path) && !write_series (owner, path, error))
      return FALSE;
  g_hash_table_iter_init (&series, owner->listed);
  while (g_hash_table_iter_next (&series, &path, NULL))
    if (!write_series (owner, path, error))
      return FALSE;
  return vc_recipe_edit_commit (owner->edit, owner->batch, error);
}
