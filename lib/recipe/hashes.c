#include "recipe/hashes.h"

#include "base/error.h"
#include "base/integrity.h"

#include <string.h>

/* The strongest comes first. The key of a hash in hex is the name of its kind. */
static const char *const keys[] = { "sha512", "integrity", "sha256" };

static gboolean
is_hex_key (const char *key)
{
  return strcmp (key, "integrity") != 0;
}

gboolean
vc_hashes_are_given (const VcNode *map)
{
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      const VcNode *value = vc_node_get (map, keys[i]);
      if (value != NULL && !vc_node_is_null (value))
        return TRUE;
    }
  return FALSE;
}

/* Fails if the `integrity` of @map is of the kind of @key, and says something else. */
static gboolean
check_agreement (const VcNode *map, const char *key, GError **error)
{
  const char *hex = vc_node_text (map, key), *integrity = vc_node_text (map, "integrity");
  if (hex == NULL || !g_str_has_prefix (integrity, key))
    return TRUE;
  g_autofree char *other = vc_integrity_to_hex (integrity, NULL);
  if (g_ascii_strcasecmp (hex, other) == 0)
    return TRUE;
  vc_node_fail (vc_node_get (map, key), error, "`%s` and `integrity` name different content", key);
  vc_error_hint (error, "correct the one that is out of date, or take it out");
  return FALSE;
}

static gboolean
check_integrity (const VcNode *map, GError **error)
{
  const char *integrity = vc_node_text (map, "integrity");
  if (integrity == NULL)
    return TRUE;
  if (vc_node_text (map, "sha256") != NULL || vc_node_text (map, "sha512") != NULL)
    return check_agreement (map, "sha256", error) && check_agreement (map, "sha512", error);
  if (!g_str_has_prefix (integrity, "md5-") && !g_str_has_prefix (integrity, "sha1-"))
    return TRUE;
  vc_node_fail (vc_node_get (map, "integrity"), error, "%.*s is too weak to be the only hash",
                (int) strcspn (integrity, "-"), integrity);
  vc_error_hint (error, "add `sha256` or `sha512`");
  return FALSE;
}

gboolean
vc_hashes_read (const VcNode *map, char **sha256, char **integrity, GError **error)
{
  if (!check_integrity (map, error))
    return FALSE;
  g_autoptr (GString) others = g_string_new (NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      const char *text = vc_node_text (map, keys[i]);
      if (text == NULL)
        continue;
      g_autofree char *hash
          = is_hex_key (keys[i]) ? vc_integrity_from_hex (keys[i], text) : g_strdup (text);
      if (g_str_has_prefix (hash, "sha256-") && *sha256 == NULL)
        *sha256 = vc_integrity_to_hex (hash, NULL);
      else if (!g_str_has_prefix (hash, "sha256-") && strcmp (others->str, hash) != 0)
        g_string_append_printf (others, "%s%s", others->len > 0 ? " " : "", hash);
    }
  *integrity = others->len > 0 ? g_strdup (others->str) : NULL;
  return TRUE;
}

VcNode *
vc_hashes_of_file (const VcNode *like, const char *path, GError **error)
{
  g_autoptr (VcNode) hashes = vc_node_new (VC_NODE_MAP);
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      const char *key = keys[i], *old = vc_node_text (like, key);
      gboolean is_default = strcmp (key, "sha256") == 0 && !vc_hashes_are_given (like);
      if (old == NULL && !is_default)
        continue;
      g_autofree char *hash = vc_integrity_of_file (is_hex_key (key) ? key : old, path, error);
      if (hash == NULL)
        return NULL;
      g_autofree char *text = is_hex_key (key) ? vc_integrity_to_hex (hash, NULL) : g_strdup (hash);
      vc_node_set (hashes, key, vc_node_new_text (text));
    }
  return g_steal_pointer (&hashes);
}
