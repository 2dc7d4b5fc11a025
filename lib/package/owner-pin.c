/* Moving a pin in a recipe: its version, URLs, hash, top folder, commit and ref. */
#include "package/owner-files.h"
#include "package/owner-parts.h"

#include "base/between.h"
#include "base/error.h"
#include "base/url.h"
#include "pin/move.h"
#include "recipe/hashes.h"

#include <string.h>

typedef struct
{
  VcOwner *owner;
  VcRecipeEdit *edit; /* the owner's */
  const VcPackage *package;
  VcPin *version; /* to move to */
} Move;

/* Sets the package's @key, or the key @inner below that. */
static gboolean
set (const Move *move, const char *key, const char *inner, const VcNode *value, GError **error)
{
  const VcPackage *package = move->package;
  const char *source = package->source->name;
  if (package->parent == NULL)
    return vc_recipe_edit_set (move->edit, VC_KEYS ("sources", source, key, inner), value, error);
  return vc_recipe_edit_set (move->edit,
                             VC_KEYS ("sources", source, "dependencies", package->name, key, inner),
                             value, error);
}

/* Changes a key that @node has, unless it says @text already, as it may through ${version}. With
 * @text NULL, the key goes. */
static gboolean
update (const Move *move, const VcNode *node, const char *key, const char *inner, const char *text,
        GError **error)
{
  const char *now
      = inner != NULL ? vc_node_text (vc_node_get (node, key), inner) : vc_node_text (node, key);
  if (now == NULL || g_strcmp0 (now, text) == 0)
    return TRUE;
  g_autoptr (VcNode) value = text != NULL ? vc_node_new_text (text) : NULL;
  return set (move, key, inner, value, error);
}

/* Downloads the new version, and sets *@moved to its pin. @filled are the old URLs with the new
 * ${version}, or NULL. */
static gboolean
download (const Move *move, char *const *filled, VcPin *moved, GError **error)
{
  const VcPin *pin = move->package->pin;
  moved->urls = vc_pin_urls_for (pin, move->version, filled, error);
  return moved->urls != NULL && vc_pin_complete (pin, moved, error);
}

/* The target that reads the download of @moved, and has the history of the new version. */
static VcPin *
open_download (const Move *move, const VcPin *moved)
{
  VcPin *target = vc_target_open_path (move->package->pin, moved->stand_in);
  g_free (target->label);
  target->label = g_strdup (move->version->label);
  target->by_ref = move->version->by_ref;
  target->version = g_strdup (move->version->version);
  /* A ref that is only worked out from a file's name may not be there. */
  if (target->by_ref)
    target->upstream_ref = g_strdup (move->version->commit);
  return target;
}

/* @url as @recipe should hold it: with no secret, and a path relative unless @like is absolute. */
static VcNode *
url_node (const char *url, const VcNode *like, const VcRecipe *recipe)
{
  g_autofree char *folder = g_path_get_dirname (recipe->path);
  gboolean relative
      = g_path_is_absolute (url) && (like == NULL || !g_path_is_absolute (like->text));
  g_autofree char *text = relative ? vc_path_between (folder, url) : vc_url_redact (url);
  return vc_node_new_text (text);
}

static VcNode *
urls_node (char *const *urls, const VcNode *like, const VcRecipe *recipe)
{
  if (urls[1] == NULL)
    return url_node (*urls, like, recipe);
  VcNode *list = vc_node_new (VC_NODE_LIST);
  for (; *urls != NULL; urls++)
    g_ptr_array_add (list->items, url_node (*urls, like, recipe));
  return list;
}

/* Does the source, with its new ${version}, name the new @urls and no old one? */
static gboolean
has_urls (const Move *move, const VcSource *source, char *const *urls)
{
  const char *const *now = (const char *const *) source->pin.urls;
  if (urls[1] != NULL)
    return g_strv_equal (now, (const char *const *) urls);
  return g_strv_contains (now, *urls)
         && (now[1] == NULL
             || !g_strv_contains ((const char *const *) move->package->pin->urls, *urls));
}

static gboolean
set_urls (const Move *move, const VcRecipe *recipe, const VcSource *source, char *const *urls,
          GError **error)
{
  const char *key = vc_pin_kind_name (source->pin.kind);
  const VcNode *written = vc_node_get (source->node, key);
  if (has_urls (move, source, urls))
    return TRUE;
  if (written->kind != VC_NODE_LIST || vc_recipe_edit_keeps_to_version (move->edit, source->name)
      || strcmp (written->file, recipe->path) != 0
      || g_strv_length ((char **) urls) != vc_node_count (written))
    {
      g_autoptr (VcNode) all = urls_node (urls, vc_node_item (written, 0), recipe);
      return set (move, key, NULL, all, error);
    }
  for (guint i = 0; urls[i] != NULL; i++)
    {
      g_autofree char *position = g_strdup_printf ("%u", i);
      g_autoptr (VcNode) item = url_node (urls[i], vc_node_item (written, i), recipe);
      if (strcmp (urls[i], source->pin.urls[i]) != 0 && !set (move, key, position, item, error))
        return FALSE;
    }
  return TRUE;
}

/* A step that only the new version has was never run on the old one, so it cannot be merged. */
static gboolean
check_gains_no_step (const VcSource *source, const char *version, GError **error)
{
  const VcNode *step = vc_source_step_gained (source, version);
  if (step == NULL)
    return TRUE;
  vc_error_set_at (error, VC_ERROR_CONFLICT, step->file, step->line,
                   "by this range, %s has a step that %s lacks, and that cannot be rebased",
                   version, source->pin.version);
  vc_error_hint (error, "start from a version that has it, with `--set version=`; or change the "
                        "pin by hand, and `vendorctl check` then tries the step");
  return FALSE;
}

static gboolean
add_version (const Move *move, const char *version, GError **error)
{
  const VcSource *source = move->package->source;
  if (source->pin.version == NULL)
    return vc_node_fail (source->node, error,
                         "give %s a `version`, so that the one that it has now keeps a name",
                         source->name);
  if (version == NULL)
    return vc_fail (error, VC_ERROR_INVALID, "the name of %s shows no version to add",
                    move->version->label);
  return vc_recipe_edit_keep_to_version (move->edit, source, version, error);
}

/* A recipe that takes one of its parent's `versions` may name another only with its own pin. */
static gboolean
write_inherited_pin (const Move *move, GError **error)
{
  const VcSource *source = move->package->source;
  for (guint i = 0; i < vc_node_count (source->node); i++)
    {
      const char *key = vc_node_key (source->node, i)->text;
      const VcNode *value = vc_node_item (source->node, i);
      if (g_strv_contains (VC_KEYS ("sha256", "sha512", "integrity", "commit"), key)
          && strcmp (value->file, source->recipe->path) != 0
          && !set (move, key, NULL, value, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
update_version (const Move *move, GError **error)
{
  const VcPackage *package = move->package;
  const VcPin *version = move->version;
  /* A commit has no version, and the old one would be untrue. */
  g_autofree char *text = version->version != NULL ? g_strdup (version->version)
                                                   : g_strndup (version->upstream_ref, 12);
  if (text != NULL && package->pin->version != NULL && strcmp (text, package->pin->version) != 0)
    g_hash_table_add (move->owner->new_versions, g_strdup (package->name));
  if (!check_gains_no_step (package->source, text, error)
      || (text != NULL && !vc_owner_check_version_users (move->owner, package, text, error))
      || (text != NULL
          && !vc_recipe_edit_take_steps_along (move->edit, package->source, text, error)))
    return FALSE;
  if (move->owner->adds_version || package->source->version_option != NULL)
    return add_version (move, text, error);
  if (text != NULL)
    return update (move, package->source->node, "version", NULL, text, error)
           && write_inherited_pin (move, error);
  if (package->pin->version != NULL)
    vc_say (package->context->progress, VC_SAY_NOTICE,
            "the name of %s shows no version, so `version: %s` stays", version->label,
            package->pin->version);
  return TRUE;
}

/* Gives each hash that @source has the value for the file at @path. */
static gboolean
update_hashes (const Move *move, const VcSource *source, const char *path, GError **error)
{
  g_autoptr (VcNode) hashes = vc_hashes_of_file (source->node, path, error);
  for (guint i = 0; i < vc_node_count (hashes); i++)
    if (!update (move, source->node, vc_node_key (hashes, i)->text, NULL,
                 vc_node_item (hashes, i)->text, error))
      return FALSE;
  return hashes != NULL;
}

/* A recipe that had taken one of its parent's `versions` loses that entry with its new pin, and so
 * what the entry had left out. */
static gboolean
check_no_step_returns (const VcSource *before, const VcSource *after, GError **error)
{
  g_autoptr (GPtrArray) old = vc_source_all_steps (before), new = vc_source_all_steps (after);
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < old->len; i++)
    g_hash_table_add (names, ((VcRecipeStep *) old->pdata[i])->name);
  for (guint i = 0; i < new->len; i++)
    {
      const VcRecipeStep *step = new->pdata[i];
      const VcNode *name = vc_node_get (step->node, "name");
      if (g_hash_table_contains (names, step->name) || vc_recipe_step_uses (step, "version")
          || (name != NULL && name->raw != NULL))
        continue;
      vc_error_set_at (error, VC_ERROR_CONFLICT, step->node->file, step->node->line,
                       "%s would get the step %s, which %s lacks, and that cannot be rebased",
                       after->pin.version, step->name, before->pin.version);
      vc_error_hint (error, "add the version in the recipe that has the `versions`");
      return FALSE;
    }
  return TRUE;
}

static VcPin *
move_source (const Move *move, GError **error)
{
  VcPin *version = move->version;
  if (move->package->pin->kind == VC_PIN_GIT && !version->by_ref)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s cannot be pinned to %s", move->package->name,
                    version->label);
      vc_error_hint (error, "give --to a ref or a commit");
      return NULL;
    }

  /* The new version comes first, since other keys may follow it through ${version}. */
  g_autoptr (VcRecipe) recipe
      = update_version (move, error) ? vc_recipe_edit_load (move->edit, error) : NULL;
  const VcSource *source
      = recipe != NULL ? vc_recipe_source (recipe, move->package->name, error) : NULL;
  if (source == NULL || !check_no_step_returns (move->package->source, source, error)
      || !update (move, source->node, "upstream", "ref", version->upstream_ref, error))
    return NULL;
  if (source->pin.kind == VC_PIN_GIT)
    {
      gboolean updated = update (move, source->node, "commit", NULL, version->commit, error)
                         && update (move, source->node, "ref", NULL, version->label, error);
      return updated ? vc_pin_ref (version) : NULL;
    }

  g_auto (VcPin) moved = { 0 };
  if (!download (move, source->pin.urls, &moved, error)
      || !set_urls (move, recipe, source, moved.urls, error)
      || !update_hashes (move, source, moved.stand_in, error))
    return NULL;
  if (g_strcmp0 (source->pin.strip_prefix, moved.strip_prefix) != 0
      && !update (move, source->node, "strip_prefix", NULL, moved.strip_prefix, error))
    return NULL;
  return open_download (move, &moved);
}

static VcPin *
move_dependency (const Move *move, GError **error)
{
  const VcDependency *entry = move->package->entry;
  const VcSource *source = move->package->source;
  VcPin *version = move->version;
  /* Only this version of the source is tried, so the others keep their pin of the dependency. */
  if (source->version_option != NULL && !vc_recipe_edit_keeps_to_version (move->edit, source->name)
      && !vc_recipe_edit_keep_to_version (move->edit, source, source->pin.version, error))
    return NULL;
  if (entry != NULL && !update (move, entry->node, "upstream", "ref", version->upstream_ref, error))
    return NULL;
  if (version->by_ref && move->package->pin->kind == VC_PIN_GIT)
    {
      g_autoptr (VcNode) pin = vc_node_new_map ("commit", version->commit, NULL);
      return set (move, "pin", NULL, pin, error) ? vc_pin_ref (version) : NULL;
    }

  g_autoptr (VcRecipe) recipe = vc_recipe_edit_load (move->edit, error);
  g_auto (VcPin) moved = { 0 };
  if (recipe == NULL || !download (move, NULL, &moved, error))
    return NULL;
  const VcNode *old = entry != NULL ? vc_node_get (entry->node, "pin") : NULL;
  g_autoptr (VcNode) hashes = vc_hashes_of_file (old, moved.stand_in, error);
  if (hashes == NULL)
    return NULL;
  g_autoptr (VcNode) pin = vc_node_new (VC_NODE_MAP);
  vc_node_set (pin, "archive", urls_node (moved.urls, NULL, recipe));
  for (guint i = 0; i < vc_node_count (hashes); i++)
    vc_node_set (pin, vc_node_key (hashes, i)->text, vc_node_copy (vc_node_item (hashes, i)));
  return set (move, "pin", NULL, pin, error) ? open_download (move, &moved) : NULL;
}

VcPin *
vc_owner_move_pin (VcOwner *owner, const VcPackage *package, VcPin *version, GError **error)
{
  if (owner->files != NULL)
    return vc_file_edits_move (owner->file_edits, package, version, owner->keeps_commits, error);
  const Move move = { owner, owner->edit, package, version };
  return package->parent == NULL ? move_source (&move, error) : move_dependency (&move, error);
}
