#include "base/json.h"

json_t *
vc_json_text (const char *text)
{
  if (text == NULL)
    return json_null ();
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  return json_string (valid);
}

json_t *
vc_json_texts (char *const *texts, gssize count)
{
  json_t *array = json_array ();
  for (gssize i = 0; texts != NULL && (count < 0 ? texts[i] != NULL : i < count); i++)
    json_array_append_new (array, vc_json_text (texts[i]));
  return array;
}

const char *
vc_json_get_text (const json_t *object, const char *key)
{
  return json_string_value (json_object_get (object, key));
}

char *
vc_json_dump (const json_t *json)
{
  g_autofree char *text = json_dumps (json, JSON_INDENT (2) | JSON_ENCODE_ANY);
  return g_strconcat (text, "\n", NULL);
}
