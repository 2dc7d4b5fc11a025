#include "store/recording.h"

#include "base/path.h"

static GHashTable *
new_table (GDestroyNotify free_value)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_value);
}

VcRecording *
vc_recording_new (const char *name)
{
  VcRecording *recording = g_new (VcRecording, 1);
  *recording = (VcRecording){ g_strdup (name), new_table (g_free),
                              new_table ((GDestroyNotify) g_hash_table_unref), new_table (g_free) };
  return recording;
}

void
vc_recording_free (VcRecording *recording)
{
  g_hash_table_unref (recording->files);
  g_hash_table_unref (recording->clones);
  g_hash_table_unref (recording->gaps);
  g_free (recording->name);
  g_free (recording);
}

GHashTable *
vc_recording_revisions (VcRecording *recording, const char *location)
{
  if (!g_hash_table_contains (recording->clones, location))
    g_hash_table_insert (recording->clones, g_strdup (location), new_table (NULL));
  return g_hash_table_lookup (recording->clones, location);
}

void
vc_recording_add_all (VcRecording *recording, const VcRecording *more)
{
  GHashTableIter each, revisions;
  g_hash_table_iter_init (&each, more->files);
  for (gpointer url, hash; g_hash_table_iter_next (&each, &url, &hash);)
    if (!g_hash_table_contains (recording->files, url))
      g_hash_table_insert (recording->files, g_strdup (url), g_strdup (hash));
  g_hash_table_iter_init (&each, more->clones);
  for (gpointer location, set; g_hash_table_iter_next (&each, &location, &set);)
    {
      g_hash_table_iter_init (&revisions, set);
      for (gpointer revision; g_hash_table_iter_next (&revisions, &revision, NULL);)
        g_hash_table_add (vc_recording_revisions (recording, location), g_strdup (revision));
    }
}

GPtrArray *
vc_recording_keys (GHashTable *table)
{
  GPtrArray *keys = g_ptr_array_new ();
  GHashTableIter each;
  g_hash_table_iter_init (&each, table);
  for (gpointer key; g_hash_table_iter_next (&each, &key, NULL);)
    g_ptr_array_add (keys, key);
  g_ptr_array_sort (keys, vc_path_compare);
  return keys;
}

static gboolean
parse_texts (json_t *object, GHashTable *table)
{
  const char *key;
  json_t *value;
  json_object_foreach (object, key, value)
    {
      if (!json_is_string (value))
        return FALSE;
      g_hash_table_insert (table, g_strdup (key), g_strdup (json_string_value (value)));
    }
  return json_is_object (object);
}

VcRecording *
vc_recording_parse (json_t *json)
{
  const char *name = vc_json_get_text (json, "name"), *location;
  g_autoptr (VcRecording) recording = vc_recording_new (name);
  json_t *clones = json_object_get (json, "clones"), *revisions;
  if (name == NULL || !json_is_object (clones)
      || !parse_texts (json_object_get (json, "files"), recording->files)
      || !parse_texts (json_object_get (json, "gaps"), recording->gaps))
    return NULL;
  json_object_foreach (clones, location, revisions)
    for (gsize i = 0; i < json_array_size (revisions); i++)
      {
        const char *revision = json_string_value (json_array_get (revisions, i));
        if (revision == NULL)
          return NULL;
        g_hash_table_add (vc_recording_revisions (recording, location), g_strdup (revision));
      }
  return g_steal_pointer (&recording);
}

static json_t *
print_text (gpointer text)
{
  return vc_json_text (text);
}

static json_t *
print_set (gpointer set)
{
  g_autoptr (GPtrArray) keys = vc_recording_keys (set);
  return vc_json_texts ((char **) keys->pdata, keys->len);
}

static json_t *
print_table (GHashTable *table, json_t *(*print_value) (gpointer value))
{
  json_t *object = json_object ();
  g_autoptr (GPtrArray) keys = vc_recording_keys (table);
  for (guint i = 0; i < keys->len; i++)
    {
      g_autofree char *key = g_utf8_make_valid (keys->pdata[i], -1);
      json_object_set_new (object, key, print_value (g_hash_table_lookup (table, keys->pdata[i])));
    }
  return object;
}

json_t *
vc_recording_print (const VcRecording *recording)
{
  return json_pack ("{so so so so}", "name", vc_json_text (recording->name), "gaps",
                    print_table (recording->gaps, print_text), "files",
                    print_table (recording->files, print_text), "clones",
                    print_table (recording->clones, print_set));
}
