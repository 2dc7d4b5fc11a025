/* Checks values against the table of keys. */
#include "recipe/keys.h"

#include "base/error.h"
#include "base/integrity.h"
#include "base/path.h"
#include "base/url.h"
#include "recipe/hashes.h"

#include <string.h>

static gboolean
is_word (const char *text)
{
  return *text != '\0';
}

static gboolean
is_folder (const char *text)
{
  g_autofree char *clean = vc_path_clean (text, NULL);
  return clean != NULL && !vc_path_has_git (clean);
}

static gboolean
is_inside (const char *text)
{
  g_autofree char *clean = vc_path_clean (text, NULL);
  return is_folder (text) && *clean != '\0';
}

static gboolean
is_sha256 (const char *text)
{
  return vc_text_is_hex (text, 64);
}

static gboolean
is_sha512 (const char *text)
{
  return vc_text_is_hex (text, 128);
}

#define INTEGRITY_PATTERN "^(md5|sha1|sha256|sha384|sha512)-[A-Za-z0-9+/]+=*$"

static gboolean
is_integrity (const char *text)
{
  return g_regex_match_simple (INTEGRITY_PATTERN, text, 0, 0) && vc_integrity_is_valid (text);
}

static gboolean
is_commit (const char *text)
{
  return vc_text_is_hex (text, 40);
}

static gboolean
is_short_commit (const char *text)
{
  return vc_text_is_hex (text, CLAMP (strlen (text), 7, 40));
}

static gboolean
is_number (const char *text)
{
  return g_ascii_string_to_unsigned (text, 10, 0, 999999999, NULL, NULL);
}

static gboolean
is_count (const char *text)
{
  return strcmp (text, "all") == 0 || (is_number (text) && *text != '0');
}

gboolean
vc_text_is_true (const char *text)
{
  return text != NULL
         && (g_ascii_strcasecmp (text, "true") == 0 || g_ascii_strcasecmp (text, "yes") == 0);
}

static gboolean
is_boolean (const char *text)
{
  return vc_text_is_true (text) || g_ascii_strcasecmp (text, "false") == 0
         || g_ascii_strcasecmp (text, "no") == 0;
}

const VcTextRule vc_text_rules[] = {
  [VC_TEXT_ANY] = { "any", NULL, "a text", NULL },
  [VC_TEXT_NOTE] = { "note", NULL, "a text", NULL },
  [VC_TEXT_WORD] = { "word", ".", "a text that is not empty", is_word },
  [VC_TEXT_LOCATION] = { "location", ".", "a URL or a path", is_word },
  [VC_TEXT_INSIDE]
  = { "inside", "^(?!/|\\.$|(.*/)?\\.(\\.|git)(/|$)).",
      "a relative path, not \".\", that stays inside the output, with no \"..\" or \".git\"",
      is_inside },
  [VC_TEXT_FOLDER]
  = { "folder", "^(?!/|(.*/)?\\.(\\.|git)(/|$))",
      "a relative path that stays inside the tree, with no \"..\" or \".git\"", is_folder },
  [VC_TEXT_SHA256] = { "sha256", "^[0-9a-fA-F]{64}$", "64 hex digits", is_sha256 },
  [VC_TEXT_SHA512] = { "sha512", "^[0-9a-fA-F]{128}$", "128 hex digits", is_sha512 },
  [VC_TEXT_INTEGRITY]
  = { "integrity", INTEGRITY_PATTERN, "sha256-, sha384- or sha512- and then that hash in base64",
      is_integrity },
  [VC_TEXT_COMMIT]
  = { "commit", "^[0-9a-fA-F]{40}$", "a full commit id of 40 hex digits", is_commit },
  [VC_TEXT_SHORT_COMMIT]
  = { "short-commit", "^[0-9a-fA-F]{7,40}$", "a commit id", is_short_commit },
  [VC_TEXT_NUMBER] = { "number", "^[0-9]{1,9}$", "a whole number", is_number },
  [VC_TEXT_COUNT] = { "count", "^(all|[1-9][0-9]{0,8})$", "a number above 0, or `all`", is_count },
  [VC_TEXT_BOOLEAN]
  = { "boolean", "^([Tt]rue|[Ff]alse|[Yy]es|[Nn]o)$", "true or false", is_boolean },
};

static gboolean
refuse_value (const char *name, const VcNode *value, const char *wanted, GError **error)
{
  if (value->kind != VC_NODE_TEXT)
    return vc_node_fail (value, error, "`%s` takes %s, not a %s", name, wanted,
                         value->kind == VC_NODE_LIST ? "list" : "map");
  g_autofree char *shown = vc_url_redact (value->text);
  return vc_node_fail (value, error, "`%s` takes %s, not \"%.200s\"", name, wanted, shown);
}

static gboolean
check_texts (const VcKey *key, const VcNode *value, gboolean several, GError **error)
{
  const VcTextRule *rule = &vc_text_rules[key->form];
  if (value->kind == VC_NODE_MAP || (value->kind == VC_NODE_LIST && !several))
    return refuse_value (key->name, value, rule->what, error);
  if (vc_node_count (value) == 0 && (key->flags & VC_KEY_REQUIRED) != 0)
    return vc_node_fail (value, error, "`%s` is an empty list", key->name);
  for (guint i = 0; i < vc_node_count (value); i++)
    {
      const VcNode *item = vc_node_item (value, i);
      if (item->kind != VC_NODE_TEXT || (rule->accepts != NULL && !rule->accepts (item->text)))
        return refuse_value (key->name, item, rule->what, error);
    }
  return TRUE;
}

static gboolean
check_map (const VcKey *key, VcNode *value, GError **error)
{
  if (value->kind != VC_NODE_MAP)
    return refuse_value (key->name, value, "keys with values", error);
  return key->inner == VC_IN_SOURCE || vc_keys_check (key->inner, value, error);
}

/* Takes out the items of @map that are @unwanted, in one pass. */
static void
prune (VcNode *map, VcKeyPlace places,
       gboolean (*unwanted) (VcKeyPlace, const char *, const VcNode *))
{
  guint kept = 0;
  for (guint i = 0; i < map->keys->len; i++)
    {
      VcNode *key = g_steal_pointer (&map->keys->pdata[i]);
      VcNode *item = g_steal_pointer (&map->items->pdata[i]);
      if (unwanted (places, key->text, item))
        {
          vc_node_free (key);
          vc_node_free (item);
          continue;
        }
      map->keys->pdata[kept] = key;
      map->items->pdata[kept++] = item;
    }
  g_ptr_array_set_size (map->keys, (int) kept);
  g_ptr_array_set_size (map->items, (int) kept);
}

static gboolean
is_removed (G_GNUC_UNUSED VcKeyPlace places, G_GNUC_UNUSED const char *name, const VcNode *value)
{
  return vc_node_is_null (value);
}

static gboolean
has_no_value (VcKeyPlace places, const char *name, const VcNode *value)
{
  const VcKey *key = vc_key_find (places, name);
  if (key == NULL || key->shape == VC_SHAPE_FREE)
    return key != NULL && vc_node_is_blank (value);
  if (key->shape == VC_SHAPE_TEXT)
    return key->form != VC_TEXT_ANY && vc_node_is_null (value);
  return vc_node_is_null (value) || (vc_node_is_blank (value) && (key->flags & VC_KEY_KIND) == 0);
}

static gboolean
check_value (const VcKey *key, VcNode *value, GError **error)
{
  switch (key->shape)
    {
    case VC_SHAPE_FREE:
      return TRUE;
    case VC_SHAPE_TEXT:
    case VC_SHAPE_TEXTS:
      return check_texts (key, value, key->shape == VC_SHAPE_TEXTS, error);
    case VC_SHAPE_TEXT_OR_MAP:
      return value->kind == VC_NODE_MAP ? check_map (key, value, error)
                                        : check_texts (key, value, FALSE, error);
    case VC_SHAPE_MAP:
      return check_map (key, value, error);
    case VC_SHAPE_MAPS:
      if (value->kind != VC_NODE_LIST)
        return refuse_value (key->name, value, "a list, with \"- \" before each item", error);
      break;
    default:
      if (value->kind != VC_NODE_MAP)
        return refuse_value (key->name, value, "a map from names to values", error);
    }
  if (key->shape == VC_SHAPE_MAP_BY_NAME)
    prune (value, 0, is_removed);
  for (guint i = 0; i < value->items->len; i++)
    if (!(key->inner != 0 ? check_map (key, value->items->pdata[i], error)
                          : check_texts (key, value->items->pdata[i],
                                         key->shape == VC_SHAPE_TEXTS_BY_NAME, error)))
      return FALSE;
  return TRUE;
}

/* The names of the keys in @places that have all of @flags. Free only the list. */
static const char **
names_in (VcKeyPlace places, VcKeyFlags flags)
{
  GPtrArray *names = g_ptr_array_new ();
  for (const VcKey *key = vc_keys; key->name != NULL; key++)
    if ((key->flags & flags) == flags && vc_key_find (places, key->name) == key)
      g_ptr_array_add (names, (char *) key->name);
  g_ptr_array_add (names, NULL);
  return (const char **) g_ptr_array_free (names, FALSE);
}

static gboolean
refuse_key (const VcNode *name, VcKeyPlace places, const VcKey *kind, GError **error)
{
  if (kind != NULL && vc_key_find (places, name->text) != NULL)
    {
      vc_node_fail (name, error, "`%s` does not go with `%s`", name->text, kind->name);
      if (places == VC_IN_STEP)
        vc_error_hint (error, "start each step with its own \"- \"");
      vc_error_hint (error, "`man vendorctl-%s` lists each kind's keys",
                     places == VC_IN_STEP ? "steps" : "recipe");
      return FALSE;
    }
  g_autofree const char **names = names_in (kind != NULL ? kind->places : places, 0);
  vc_node_fail (name, error, "unknown key \"%s\"", name->text);
  vc_hint_nearest (error, name->text, names);
  return FALSE;
}

gboolean
vc_keys_check (VcKeyPlace places, VcNode *map, GError **error)
{
  prune (map, places, has_no_value);
  const VcKey *kind = vc_key_kind (places, map);
  VcKeyPlace place = kind != NULL ? kind->places : places;
  for (guint i = 0; i < map->keys->len; i++)
    if (vc_key_find (place, vc_node_key (map, i)->text) == NULL)
      return refuse_key (vc_node_key (map, i), places, kind, error);

  if (kind == NULL && (places == VC_IN_SOURCE || places == VC_IN_STEP))
    {
      g_autofree const char **names = names_in (places, VC_KEY_KIND);
      g_autofree char *list = g_strjoinv (", ", (char **) names);
      return vc_node_fail (map, error, "a %s needs one of the keys %s",
                           places == VC_IN_STEP ? "step" : "source", list);
    }
  for (const VcKey *key = vc_keys; key->name != NULL; key++)
    {
      if ((key->places & place) == 0)
        continue;
      VcNode *value = (VcNode *) vc_node_get (map, key->name);
      gboolean has_stand_in = (key->flags & VC_KEY_HASH) != 0 && vc_hashes_are_given (map);
      if (value == NULL && (key->flags & VC_KEY_REQUIRED) != 0 && !has_stand_in)
        {
          vc_node_fail (map, error, "the key `%s` is missing", key->name);
          if (places == VC_IN_SOURCE)
            vc_error_hint (error, "`vendorctl add URL` pins a source for you");
          return FALSE;
        }
      if (value != NULL && !check_value (key, value, error))
        return FALSE;
    }
  return TRUE;
}
