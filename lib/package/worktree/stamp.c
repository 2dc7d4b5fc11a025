#include "package/worktree/stamp.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

#include <string.h>

enum
{
  STAMP_FORMAT = 1
};

/* The key under which a stand-in's digest is stored. */
static const char *const stand_in_keys[]
    = { [VC_MADE_FROM_OVERRIDE] = "source_override", [VC_MADE_IN_PLACE] = "in_place" };

static json_t *
options_to_json (GHashTable *options)
{
  json_t *object = json_object ();
  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (options), (GCompareFunc) strcmp);
  for (const GList *name = names; name != NULL; name = name->next)
    json_object_set_new (object, name->data,
                         vc_json_text (g_hash_table_lookup (options, name->data)));
  return object;
}

static void
set_digest (json_t *object, const char *key, const VcDigest *digest)
{
  json_object_set_new (object, key, json_string (vc_digest_hex (digest).text));
}

GBytes *
vc_stamp_format (const VcStamp *stamp)
{
  g_autoptr (json_t) json = json_pack ("{si}", "format", STAMP_FORMAT);
  set_digest (json, "pin", &stamp->pin);
  if (stamp->from != VC_MADE_FROM_PIN)
    set_digest (json, stand_in_keys[stamp->from], &stamp->stand_in);
  set_digest (json, "steps", &stamp->steps);
  json_object_set_new (json, "options", options_to_json (stamp->options));
  json_object_set_new (json, "ignore", vc_json_texts (stamp->ignore, -1));
  set_digest (json, "tree", &stamp->tree);
  if (stamp->leaving != NULL)
    json_object_set_new (json, "unfinished", json_true ());

  char *text = vc_json_dump (json);
  GByteArray *bytes = g_byte_array_new_take ((guint8 *) text, strlen (text));
  if (stamp->leaving != NULL)
    {
      g_byte_array_append (bytes, (const guint8 *) "", 1);
      vc_manifest_write (stamp->leaving, bytes);
      vc_manifest_write (stamp->coming, bytes);
    }
  return g_byte_array_free_to_bytes (bytes);
}

static gboolean
get_digest (const json_t *object, const char *key, VcDigest *digest)
{
  const char *hex = vc_json_get_text (object, key);
  return hex != NULL && vc_digest_parse (hex, digest);
}

static gboolean
read_fields (json_t *json, VcStamp *stamp)
{
  const char *name;
  json_t *value;
  json_object_foreach (json_object_get (json, "options"), name, value)
    if (json_is_string (value))
      g_hash_table_insert (stamp->options, g_strdup (name), g_strdup (json_string_value (value)));

  gsize index;
  g_autoptr (GStrvBuilder) ignore = g_strv_builder_new ();
  json_array_foreach (json_object_get (json, "ignore"), index, value)
    if (json_is_string (value))
      g_strv_builder_add (ignore, json_string_value (value));
  stamp->ignore = g_strv_builder_end (ignore);

  for (VcMadeFrom from = VC_MADE_FROM_OVERRIDE; from <= VC_MADE_IN_PLACE; from++)
    if (get_digest (json, stand_in_keys[from], &stamp->stand_in))
      stamp->from = from;
  return get_digest (json, "pin", &stamp->pin) && get_digest (json, "steps", &stamp->steps)
         && get_digest (json, "tree", &stamp->tree);
}

VcStamp *
vc_stamp_parse (GBytes *bytes, GError **error)
{
  gsize size, start = 0;
  const char *data = vc_text_of (bytes, &size);
  gsize length = strnlen (data, size);
  g_autoptr (json_t) json = vc_text_start (bytes, "", &start, NULL)
                                ? json_loadb (data + start, length - start, 0, NULL)
                                : NULL;
  json_int_t format = json_integer_value (json_object_get (json, "format"));
  if (format > STAMP_FORMAT)
    {
      vc_error_set (error, VC_ERROR_INVALID, "the stamp is of a later format");
      vc_error_hint (error, "use a newer vendorctl");
      return NULL;
    }

  g_autoptr (VcStamp) stamp = g_new0 (VcStamp, 1);
  stamp->options = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  gsize offset = length + 1;
  if (format != STAMP_FORMAT || !read_fields (json, stamp)
      || (json_is_true (json_object_get (json, "unfinished"))
          && ((stamp->leaving = vc_manifest_parse (bytes, &offset)) == NULL
              || (stamp->coming = vc_manifest_parse (bytes, &offset)) == NULL)))
    return vc_fail_null (error, VC_ERROR_REFUSED, "the stamp is damaged");
  return g_steal_pointer (&stamp);
}

void
vc_stamp_free (VcStamp *stamp)
{
  g_hash_table_unref (stamp->options);
  g_strfreev (stamp->ignore);
  g_clear_pointer (&stamp->leaving, vc_manifest_unref);
  g_clear_pointer (&stamp->coming, vc_manifest_unref);
  g_free (stamp);
}

VcDigest
vc_stamp_origin (const VcStamp *stamp)
{
  const VcDigest parts[] = { stamp->pin, stamp->stand_in };
  return vc_digest_of (parts, sizeof parts);
}

gboolean
vc_stamp_same_origin (const VcStamp *a, const VcStamp *b)
{
  return a->from == b->from && vc_digest_equal (&a->pin, &b->pin)
         && vc_digest_equal (&a->stand_in, &b->stand_in);
}

gboolean
vc_stamp_same_inputs (const VcStamp *a, const VcStamp *b)
{
  return vc_stamp_same_origin (a, b) && vc_digest_equal (&a->steps, &b->steps);
}

gboolean
vc_stamp_equal (const VcStamp *a, const VcStamp *b)
{
  g_autoptr (GBytes) left = vc_stamp_format (a);
  g_autoptr (GBytes) right = vc_stamp_format (b);
  return g_bytes_equal (left, right);
}
