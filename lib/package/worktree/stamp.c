#include "package/worktree/stamp.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "tree/cursor.h"

#include <fcntl.h>
#include <string.h>

enum
{
  STAMP_FORMAT = 2
};

/* Where the lists begin, as we write them. */
#define LISTS_START "\n  \"files\": ["

/* What a checkout had in place of a stamp before format 2. Its tree's digest follows. */
#define CHECKOUT_MARK "checkout 1 "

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

VcStamp *
vc_stamp_new (void)
{
  VcStamp *stamp = g_new0 (VcStamp, 1);
  stamp->format = STAMP_FORMAT;
  stamp->options = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return stamp;
}

static void
set_text (json_t *object, const char *key, const char *text)
{
  if (text != NULL)
    json_object_set_new (object, key, vc_json_text (text));
}

static void
set_texts (json_t *object, const char *key, char *const *texts)
{
  if (texts != NULL && *texts != NULL)
    json_object_set_new (object, key, vc_json_texts (texts, -1));
}

static GStrv
escape_paths (char *const *paths)
{
  GStrv escaped = g_strdupv ((char **) paths);
  for (gsize i = 0; escaped != NULL && escaped[i] != NULL; i++)
    {
      g_free (escaped[i]);
      escaped[i] = g_uri_escape_string (paths[i], VC_STAMP_PLAIN, FALSE);
    }
  return escaped;
}

/* What the tree was made from, in the keys that format 1 has too. */
static void
set_inputs (json_t *json, const VcStamp *stamp)
{
  set_digest (json, "pin", &stamp->pin);
  if (stamp->from != VC_MADE_FROM_PIN)
    set_digest (json, stand_in_keys[stamp->from], &stamp->stand_in);
  set_digest (json, "steps", &stamp->steps);
  json_object_set_new (json, "options", options_to_json (stamp->options));
  json_object_set_new (json, "ignore", vc_json_texts (stamp->ignore, -1));
  set_digest (json, "tree", &stamp->tree);
  if (stamp->unverified)
    json_object_set_new (json, "unverified", json_true ());
  if (stamp->leaving != NULL)
    json_object_set_new (json, "unfinished", json_true ());
}

/* The flags that chose those inputs: --set and --source. */
static void
set_flags (json_t *json, const VcStamp *stamp)
{
  set_texts (json, "set", stamp->chosen);
  set_text (json, "source_path", stamp->stand_in_path);
}

GBytes *
vc_stamp_format (const VcStamp *stamp)
{
  g_autoptr (json_t) json = json_pack ("{si}", "format", STAMP_FORMAT);
  set_text (json, "recipe", stamp->recipe);
  set_text (json, "into", stamp->into);
  set_inputs (json, stamp);
  set_flags (json, stamp);
  g_auto (GStrv) folders = escape_paths (stamp->folders);
  set_texts (json, "folders", folders);

  g_autofree char *head = vc_json_dump (json);
  GString *text = g_string_new_len (head, (gssize) (strlen (head) - strlen ("\n}\n")));
  vc_stamp_write_lists (stamp, text);
  g_string_append (text, "\n}\n");
  GByteArray *bytes = g_bytes_unref_to_array (g_string_free_to_bytes (text));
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

static GStrv
get_texts (const json_t *object, const char *key)
{
  gsize index;
  json_t *value;
  g_autoptr (GStrvBuilder) texts = g_strv_builder_new ();
  json_array_foreach (json_object_get (object, key), index, value)
    if (json_is_string (value))
      g_strv_builder_add (texts, json_string_value (value));
  return g_strv_builder_end (texts);
}

/* Those of the list under @key that are paths in a tree. */
static GStrv
get_paths (const json_t *object, const char *key)
{
  g_auto (GStrv) texts = get_texts (object, key);
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  for (char **text = texts; *text != NULL; text++)
    {
      g_autofree char *path = g_uri_unescape_string (*text, NULL);
      if (path != NULL && vc_path_is_valid (path))
        g_strv_builder_add (paths, path);
    }
  return g_strv_builder_end (paths);
}

/* Gives NULL if @json is not a stamp's. */
static VcStamp *
read_fields (json_t *json)
{
  g_autoptr (VcStamp) stamp = vc_stamp_new ();
  json_int_t format = json_integer_value (json_object_get (json, "format"));
  if (format < 1 || format > STAMP_FORMAT || !get_digest (json, "pin", &stamp->pin)
      || !get_digest (json, "steps", &stamp->steps) || !get_digest (json, "tree", &stamp->tree))
    return NULL;
  stamp->format = (guint) format;

  const char *name;
  json_t *value;
  json_object_foreach (json_object_get (json, "options"), name, value)
    if (json_is_string (value))
      g_hash_table_insert (stamp->options, g_strdup (name), g_strdup (json_string_value (value)));
  for (VcMadeFrom from = VC_MADE_FROM_OVERRIDE; from <= VC_MADE_IN_PLACE; from++)
    if (get_digest (json, stand_in_keys[from], &stamp->stand_in))
      stamp->from = from;
  stamp->recipe = g_strdup (vc_json_get_text (json, "recipe"));
  stamp->into = g_strdup (vc_json_get_text (json, "into"));
  stamp->stand_in_path = g_strdup (vc_json_get_text (json, "source_path"));
  stamp->chosen = format > 1 ? get_texts (json, "set") : NULL;
  stamp->ignore = get_texts (json, "ignore");
  stamp->folders = get_paths (json, "folders");
  stamp->unverified = json_is_true (json_object_get (json, "unverified"));
  return g_steal_pointer (&stamp);
}

/* Most runs need only what comes before the lists, so that much is tried first. */
static json_t *
parse_head (const char *text, gsize size)
{
  const char *lists = memmem (text, size, LISTS_START, strlen (LISTS_START));
  if (lists != NULL)
    {
      g_autofree char *head = g_strdup_printf ("%.*s\"files\": []}", (int) (lists - text), text);
      g_autoptr (json_t) json = json_loads (head, 0, NULL);
      if (json_object_get (json, "format") != NULL && json_object_get (json, "tree") != NULL)
        return g_steal_pointer (&json);
    }
  return json_loadb (text, size, 0, NULL);
}

static VcStamp *
parse_checkout_mark (const char *text, gsize size)
{
  g_autofree char *line = g_strchomp (g_strndup (text, MIN (size, 100)));
  g_autoptr (VcStamp) stamp = vc_stamp_new ();
  if (!g_str_has_prefix (line, CHECKOUT_MARK)
      || !vc_digest_parse (line + strlen (CHECKOUT_MARK), &stamp->tree))
    return NULL;
  stamp->format = 1;
  stamp->steps = stamp->tree;
  return g_steal_pointer (&stamp);
}

VcStamp *
vc_stamp_parse (GBytes *bytes, GError **error)
{
  gsize size, start = 0;
  const char *data = vc_text_of (bytes, &size);
  gsize length = strnlen (data, size);
  g_autoptr (json_t) json
      = vc_text_start (bytes, "", &start, NULL) ? parse_head (data + start, length - start) : NULL;
  if (json_integer_value (json_object_get (json, "format")) > STAMP_FORMAT)
    {
      vc_error_set (error, VC_ERROR_INVALID, "the stamp is of a later format");
      vc_error_hint (error, "use a newer vendorctl");
      return NULL;
    }

  g_autoptr (VcStamp) stamp
      = json != NULL ? read_fields (json) : parse_checkout_mark (data, length);
  gsize offset = length + 1;
  if (stamp == NULL
      || (json_is_true (json_object_get (json, "unfinished"))
          && ((stamp->leaving = vc_manifest_parse (bytes, &offset)) == NULL
              || (stamp->coming = vc_manifest_parse (bytes, &offset)) == NULL)))
    return vc_fail_null (error, VC_ERROR_REFUSED, "the stamp is damaged");
  if (stamp->format > 1)
    stamp->unread = g_bytes_new_from_bytes (bytes, start, length - start);
  return g_steal_pointer (&stamp);
}

gboolean
vc_stamp_read (const char *root, VcStamp **stamp, GError **error)
{
  *stamp = NULL;
  g_autofree char *path = g_build_filename (root, VC_STAMP_NAME, NULL);
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0)
    return vc_errno_is_absent () || vc_fail_errno (error, "cannot read %s", path);
  g_autoptr (GBytes) bytes = vc_read_fd (fd, path, error);
  if (bytes == NULL)
    return FALSE;

  g_autoptr (GError) fault = NULL;
  *stamp = vc_stamp_parse (bytes, &fault);
  if (fault == NULL || fault->code == VC_ERROR_REFUSED)
    return TRUE;
  vc_error_locate (&fault, path, 0);
  g_propagate_error (error, g_steal_pointer (&fault));
  return FALSE;
}

void
vc_stamp_free (VcStamp *stamp)
{
  g_free (stamp->recipe);
  g_free (stamp->into);
  g_free (stamp->stand_in_path);
  g_hash_table_unref (stamp->options);
  g_strfreev (stamp->chosen);
  g_strfreev (stamp->ignore);
  g_strfreev (stamp->folders);
  g_clear_pointer (&stamp->files, vc_manifest_unref);
  g_clear_pointer (&stamp->origin, vc_manifest_unref);
  g_clear_pointer (&stamp->contents, g_hash_table_unref);
  g_bytes_unref (stamp->unread);
  g_clear_pointer (&stamp->leaving, vc_manifest_unref);
  g_clear_pointer (&stamp->coming, vc_manifest_unref);
  g_free (stamp);
}

gboolean
vc_stamp_describes (const VcStamp *stamp, const VcManifest *files)
{
  VcDigest digest = vc_manifest_digest (files, stamp->ignore);
  return vc_digest_equal (&digest, &stamp->tree);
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
vc_stamp_will_do (const VcStamp *stamp, const VcStamp *wanted)
{
  g_autoptr (json_t) has = json_object ();
  g_autoptr (json_t) needs = json_object ();
  set_inputs (has, stamp);
  set_inputs (needs, wanted);
  if (stamp->format > 1)
    {
      set_flags (has, stamp);
      set_flags (needs, wanted);
    }
  return json_equal (has, needs);
}
