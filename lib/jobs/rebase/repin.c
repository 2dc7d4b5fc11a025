#include "jobs/rebase/repin.h"

#include "archive/archive.h"
#include "base/between.h"
#include "base/error.h"
#include "base/path.h"
#include "base/url.h"
#include "net/forge.h"
#include "pin/file-name.h"

#include <string.h>

/* What a pin is called. Either may be NULL. */
typedef struct
{
  char *ref, *version;
} Names;

static void
names_clear (Names *names)
{
  g_free (names->ref);
  g_free (names->version);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Names, names_clear)

typedef struct
{
  VcRecipeEdit *edit;
  const VcRound *round;
  VcTarget *target;
  char *const *urls; /* the old ones */
  const Names *old;
  Names *new;
} Move;

static gboolean
set (const Move *move, const char *key, const char *inner, const VcNode *value, GError **error)
{
  const char *source = move->round->source->name;
  const VcDependency *entry = move->round->entry;
  return vc_recipe_edit_set (
      move->edit,
      entry == NULL ? VC_KEYS ("sources", source, key, inner)
                    : VC_KEYS ("sources", source, "dependencies", entry->name, key, inner),
      value, error);
}

static gboolean
set_text (const Move *move, const char *key, const char *inner, const char *text, GError **error)
{
  g_autoptr (VcNode) value = text != NULL ? vc_node_new_text (text) : NULL;
  return set (move, key, inner, value, error);
}

/* Changes a key that @node has, unless it says @text already, as it may through ${version}. */
static gboolean
update (const Move *move, const VcNode *node, const char *key, const char *inner, const char *text,
        GError **error)
{
  const char *now
      = inner != NULL ? vc_node_text (vc_node_get (node, key), inner) : vc_node_text (node, key);
  return now == NULL || g_strcmp0 (now, text) == 0 || set_text (move, key, inner, text, error);
}

/* The version in the tag or file @name: where @old_name has @old_version, or else by its look. */
static char *
version_in (const char *name, const char *old_name, const char *old_version)
{
  const char *at
      = old_name != NULL && old_version != NULL ? g_strrstr (old_name, old_version) : NULL;
  if (at != NULL && vc_forge_version (name) != NULL)
    {
      gsize head = (gsize) (at - old_name), tail = strlen (at + strlen (old_version));
      if (strlen (name) > head + tail && strncmp (name, old_name, head) == 0
          && g_str_has_suffix (name, at + strlen (old_version))
          && g_ascii_isdigit (name[head]) == g_ascii_isdigit (*old_version))
        return g_strndup (name + head, strlen (name) - head - tail);
    }
  char *version = vc_file_name_version (name);
  if (version != NULL && old_version != NULL && strchr (old_version, '_') == NULL)
    g_strdelimit (version, "_", '.');
  return version;
}

/* @url with @new wherever the end of its path has @old as a whole word; NULL if it has none. */
static char *
swap (const char *url, const char *old, const char *new)
{
  if (old == NULL || new == NULL)
    return NULL;
  const char *start = vc_url_has_scheme (url) ? strchr (strstr (url, "://") + 3, '/') : url;
  for (const char *slash = start; slash != NULL && (slash = strchr (slash + 1, '/')) != NULL;)
    if (!vc_url_has_scheme (url) && strchr (slash + 1, '/') != NULL)
      start = slash;
  g_autofree char *escaped = g_regex_escape_string (old, -1);
  g_autofree char *pattern = g_strdup_printf ("(?<![0-9])(?<![0-9]\\.)%s(?!\\.?[0-9])", escaped);
  g_auto (GStrv) parts = g_regex_split_simple (pattern, start != NULL ? start : "", 0, 0);
  if (g_strv_length (parts) < 2)
    return NULL;
  g_autofree char *path = g_strjoinv (new, parts);
  return g_strdup_printf ("%.*s%s", (int) (start - url), url, path);
}

/* Where the new version is. @filled are the old URLs with the new ${version}, or NULL. */
static GStrv
find_urls (const Move *move, char *const *filled, GError **error)
{
  g_autoptr (GStrvBuilder) found = g_strv_builder_new ();
  const Names *old = move->old, *new = move->new;
  if (move->target->location != NULL)
    g_strv_builder_add (found, move->target->location);
  for (guint i = 0; move->target->location == NULL && move->urls[i] != NULL; i++)
    {
      const char *url = move->urls[i];
      g_autofree char *moved = new->ref != NULL ? vc_forge_url_at (url, new->ref) : NULL;
      if (moved == NULL && filled != NULL && new->version != NULL &&strcmp (filled[i], url) != 0)
        moved = g_strdup (filled[i]);
      if (moved == NULL && (moved = swap (url, old->version, new->version)) == NULL)
        moved = swap (url, old->ref, new->ref);
      if (moved != NULL)
        g_strv_builder_add (found, moved);
    }
  g_auto (GStrv) urls = g_strv_builder_end (found);
  if (*urls == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "the URL of %s does not show where to get %s",
                    move->target->pin->scope.name, move->target->label);
      vc_error_hint (error, "give --to the URL or the path of the new archive");
      return NULL;
    }
  return g_steal_pointer (&urls);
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

static gboolean
set_urls (const Move *move, const VcRecipe *recipe, const VcSource *source, char *const *urls,
          GError **error)
{
  const char *key = source->kind == VC_SOURCE_FILE ? "file" : "archive";
  const VcNode *written = vc_node_get (source->node, key);
  if (urls[1] == NULL
          ? g_strv_contains ((const char *const *) source->urls, *urls)
                && (source->urls[1] == NULL
                    || !g_strv_contains ((const char *const *) move->urls, *urls))
          : g_strv_equal ((const char *const *) source->urls, (const char *const *) urls))
    return TRUE;
  if (written->kind != VC_NODE_LIST || strcmp (written->file, recipe->path) != 0
      || g_strv_length ((char **) urls) != vc_node_count (written))
    {
      g_autoptr (VcNode) all = urls_node (urls, vc_node_item (written, 0), recipe);
      return set (move, key, NULL, all, error);
    }
  for (guint i = 0; urls[i] != NULL; i++)
    {
      g_autofree char *position = g_strdup_printf ("%u", i);
      g_autoptr (VcNode) item = url_node (urls[i], vc_node_item (written, i), recipe);
      if (strcmp (urls[i], source->urls[i]) != 0 && !set (move, key, position, item, error))
        return FALSE;
    }
  return TRUE;
}

/* Fetches the new archive, which becomes the target's tree. */
static VcDownload *
download (const Move *move, char *const *urls, GError **error)
{
  VcTarget *target = move->target;
  g_autoptr (VcDownload) archive = vc_download_new (target->pin->scope.name, urls, NULL);
  if (!vc_fetch_all (target->pin->scope.context->fetcher, &archive, 1, VC_FETCH_DEFAULT, error))
    return NULL;
  VcTree *tree = vc_pin_open_path (target->pin, archive->path, error);
  if (tree == NULL)
    return NULL;
  vc_tree_unref (target->tree);
  target->tree = tree;
  target->is_commit = FALSE;
  return g_steal_pointer (&archive);
}

static gboolean
update_prefix (const Move *move, const VcSource *source, const char *path, GError **error)
{
  if (source->strip_prefix == NULL || *source->strip_prefix == '\0')
    return TRUE;
  const VcPin *pin = move->target->pin;
  g_autoptr (VcTree) archive = vc_archive_tree_new (path, NULL, NULL, pin->scope.context->jobs);
  const char *top = vc_archive_tree_prefix (archive, error);
  g_autofree char *prefix = top != NULL ? vc_path_join (top, pin->folder) : NULL;
  return prefix != NULL
         && (strcmp (prefix, source->strip_prefix) == 0
             || set_text (move, "strip_prefix", NULL, prefix, error));
}

static gboolean
move_source (const Move *move, GError **error)
{
  const VcSource *old = move->round->source;
  const Names *new = move->new;
  /* A commit has no version, and the old one would be untrue. */
  g_autofree char *version
      = new->version != NULL ? g_strdup (new->version) : g_strndup (new->ref, 12);
  if (version == NULL && old->version != NULL)
    vc_say (move->target->pin->scope.context->progress, VC_SAY_NOTICE,
            "the name of %s shows no version, so `version: %s` stays", move->target->label,
            old->version);
  if (version != NULL && !update (move, old->node, "version", NULL, version, error))
    return FALSE;
  g_autoptr (VcRecipe) recipe = vc_recipe_edit_load (move->edit, error);
  const VcSource *source = recipe != NULL ? vc_recipe_source (recipe, old->name, error) : NULL;
  if (source == NULL || !update (move, source->node, "upstream", "ref", new->ref, error))
    return FALSE;
  if (source->kind == VC_SOURCE_GIT)
    return update (move, source->node, "commit", NULL, move->target->ref, error)
           && update (move, source->node, "ref", NULL, move->target->label, error);

  g_auto (GStrv) urls = find_urls (move, source->urls, error);
  g_autoptr (VcDownload) archive = urls != NULL ? download (move, urls, error) : NULL;
  return archive != NULL && set_urls (move, recipe, source, urls, error)
         && update (move, source->node, "sha256", NULL, vc_digest_hex (&archive->sha256).text,
                    error)
         && update_prefix (move, source, archive->path, error);
}

static gboolean
move_dependency (const Move *move, GError **error)
{
  const VcDependency *entry = move->round->entry;
  const VcTarget *target = move->target;
  if (!update (move, entry->node, "upstream", "ref", move->new->ref, error))
    return FALSE;
  g_autoptr (VcNode) pin = NULL;
  if (target->kind == VC_TARGET_REF && target->pin->declaration->kind == VC_DECLARED_GIT)
    pin = vc_node_new_map ("commit", target->ref, NULL);
  else
    {
      g_autoptr (VcRecipe) recipe = vc_recipe_edit_load (move->edit, error);
      g_auto (GStrv) urls = recipe != NULL ? find_urls (move, NULL, error) : NULL;
      g_autoptr (VcDownload) archive = urls != NULL ? download (move, urls, error) : NULL;
      if (archive == NULL)
        return FALSE;
      pin = vc_node_new (VC_NODE_MAP);
      vc_node_set (pin, "archive", urls_node (urls, NULL, recipe));
      vc_node_set (pin, "sha256", vc_node_new_text (vc_digest_hex (&archive->sha256).text));
    }
  return set (move, "pin", NULL, pin, error);
}

static Names
old_names (const VcPin *pin, char *const *urls)
{
  const VcSource *source = pin->source;
  Names names
      = { g_strdup (source != NULL && source->ref != NULL ? source->ref : pin->scope.upstream_ref),
          g_strdup (source != NULL ? source->version : NULL) };
  g_autofree char *file = *urls != NULL ? vc_url_file_name (*urls) : g_strdup ("");
  if (names.version == NULL)
    names.version = version_in (names.ref != NULL ? names.ref : file, NULL, NULL);
  return names;
}

/* Besides a TARGET, @text may be a version: "2.5.0" for the tag v2.5.0, or with no upstream. */
static VcTarget *
open_target (VcPin *pin, const char *text, const Names *old, GError **error)
{
  /* A folder cannot be pinned, so one does not hide a ref of its name. */
  if (*text == '\0'
      || (vc_target_is_location (text)
          && (strchr (text, '/') != NULL || !g_file_test (text, G_FILE_TEST_IS_DIR))))
    return vc_target_open (pin, text, error);
  if (!vc_pin_has_upstream (pin) && vc_forge_version (text) != NULL)
    {
      VcTarget *target = vc_target_of_pin (pin, pin, text);
      target->kind = VC_TARGET_ARCHIVE;
      return target;
    }
  g_autoptr (GError) failure = NULL;
  VcTarget *target = vc_target_open_ref (pin, text, &failure);
  g_autofree char *tag = old->ref != NULL ? swap (old->ref, old->version, text) : NULL;
  if (target == NULL && tag != NULL && g_ascii_isdigit (*text))
    target = vc_target_open_ref (pin, tag, NULL);
  if (target == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return target;
}

/* The version in the top folder of a local archive, or NULL. */
static char *
version_inside (const VcTarget *target)
{
  if (target->location == NULL || !g_path_is_absolute (target->location))
    return NULL;
  g_autoptr (VcTree) archive
      = vc_archive_tree_new (target->location, NULL, NULL, target->pin->scope.context->jobs);
  const char *top = vc_archive_tree_prefix (archive, NULL);
  return top != NULL ? vc_file_name_version (top) : NULL;
}

static gboolean
name_target (const Move *move, GError **error)
{
  const VcTarget *target = move->target;
  const Names *old = move->old;
  Names *new = move->new;
  if (target->kind == VC_TARGET_REF)
    {
      /* A branch moves on, so it is pinned by its commit. */
      g_auto (GStrv) tags = vc_git_tags (target->pin->repo, error);
      if (tags == NULL)
        return FALSE;
      gboolean tagged = g_strv_contains ((const char *const *) tags, target->label);
      new->ref = g_strdup (tagged ? target->label : target->ref);
      new->version = tagged ? version_in (new->ref, old->ref, old->version) : NULL;
      return TRUE;
    }
  g_autofree char *file
      = vc_url_file_name (target->location != NULL ? target->location : target->label);
  g_autofree char *old_file = vc_url_file_name (*move->urls != NULL ? *move->urls : "");
  new->version = target->ref != NULL ? version_in (target->ref, old->ref, old->version)
                                     : version_in (file, old_file, old->version);
  if (new->version == NULL && target->ref == NULL)
    new->version = version_inside (target);
  new->ref = target->ref != NULL || old->ref == NULL ? g_strdup (target->ref)
                                                     : swap (old->ref, old->version, new->version);
  return TRUE;
}

VcTarget *
vc_repin (VcRecipeEdit *edit, const VcRound *round, VcPin *pin, const char *text, char **again,
          GError **error)
{
  static char *const none[] = { NULL };
  char *const *urls = pin->source != NULL ? pin->source->urls : pin->declaration->urls;
  urls = urls != NULL ? urls : none;
  g_auto (Names) old = old_names (pin, urls), new = { 0 };
  g_autoptr (VcTarget) target = open_target (pin, text, &old, error);
  if (target == NULL)
    return NULL;
  gboolean is_git = pin->source != NULL && pin->source->kind == VC_SOURCE_GIT;
  if (target->kind == VC_TARGET_FOLDER || (is_git && target->kind != VC_TARGET_REF))
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s cannot be pinned to %s", pin->scope.name,
                    target->label);
      vc_error_hint (error, "give --to a ref or a commit%s", is_git ? "" : ", or an archive");
      return NULL;
    }

  Move move = { edit, round, target, urls, &old, &new };
  if (!name_target (&move, error)
      || !(round->entry != NULL ? move_dependency : move_source) (&move, error))
    return NULL;
  *again = target->location != NULL             ? vc_url_redact (target->location)
           : target->kind != VC_TARGET_REF      ? g_strdup (text)
           : strcmp (new.ref, target->ref) == 0 ? g_strdup (new.ref)
                                                : g_strconcat (VC_TAG_PREFIX, new.ref, NULL);
  return g_steal_pointer (&target);
}
