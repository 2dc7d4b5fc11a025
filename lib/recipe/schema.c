#include "recipe/schema.h"

#include "recipe/keys.h"

#include <string.h>

static json_t *map_schema (VcKeyPlace places);

static json_t *
either (json_t *first, json_t *second)
{
  return json_pack ("{s[oo]}", "anyOf", first, second);
}

/* An editor reads `2.10` as a number and `yes` as a boolean, and sees `${...}` unfilled. */
static json_t *
text_definition (VcTextForm form)
{
  const char *pattern = vc_text_rules[form].pattern;
  g_autofree char *or_filled = pattern != NULL ? g_strconcat (pattern, "|\\$\\{", NULL) : NULL;
  json_t *schema = json_pack ("{s[ssss] ss*}", "type", "string", "number", "boolean", "null",
                              "pattern", or_filled);
  if (form == VC_TEXT_NUMBER || form == VC_TEXT_COUNT)
    json_object_update_new (schema, json_pack ("{s[sss] si}", "type", "integer", "string", "null",
                                               "minimum", form == VC_TEXT_COUNT));
  return schema;
}

static json_t *
reference (const char *name)
{
  return json_pack ("{ss+}", "$ref", "#/definitions/", name);
}

static json_t *
text_schema (VcTextForm form)
{
  return reference (vc_text_rules[form].name);
}

static json_t *
holder (const char *type, json_t *item)
{
  return json_pack ("{s[ss] so}", "type", type, "null",
                    strcmp (type, "array") == 0 ? "items" : "additionalProperties", item);
}

static json_t *
texts_schema (VcTextForm form)
{
  return either (text_schema (form), holder ("array", text_schema (form)));
}

static json_t *
value_schema (const VcKey *key)
{
  switch (key->shape)
    {
    case VC_SHAPE_TEXT:
      return strcmp (key->name, "format") == 0 ? json_pack ("{s[is]}", "enum", 1, "1")
                                               : text_schema (key->form);
    case VC_SHAPE_TEXTS:
      return texts_schema (key->form);
    case VC_SHAPE_TEXT_BY_NAME:
      return holder ("object", text_schema (key->form));
    case VC_SHAPE_TEXTS_BY_NAME:
      return holder ("object", texts_schema (key->form));
    case VC_SHAPE_MAP:
      return map_schema (key->inner);
    case VC_SHAPE_TEXT_OR_MAP:
      return either (text_schema (key->form), map_schema (key->inner));
    case VC_SHAPE_MAPS:
      return holder ("array", reference ("step"));
    case VC_SHAPE_MAP_BY_NAME:
      return holder ("object", map_schema (key->inner));
    default:
      return json_object ();
    }
}

static json_t *
map_schema (VcKeyPlace places)
{
  json_t *schema = json_pack ("{s[ss] sb s{}}", "type", "object", "null", "additionalProperties",
                              FALSE, "properties");
  json_t *required = json_array ();
  for (const VcKey *key = vc_keys; key->name != NULL; key++)
    if (vc_key_find (places, key->name) == key)
      {
        json_t *value = json_pack ("{ss}", "description", key->help);
        json_object_update_new (value, value_schema (key));
        json_object_set_new (json_object_get (schema, "properties"), key->name, value);
        if ((key->flags & (VC_KEY_REQUIRED | VC_KEY_HASH)) == VC_KEY_REQUIRED)
          json_array_append_new (required, json_string (key->name));
      }
  /* A source may inherit what it needs. */
  if (places != VC_IN_SOURCE && json_array_size (required) > 0)
    json_object_set (schema, "required", required);
  json_decref (required);
  return schema;
}

/* The kinds of source or step, each as @make gives it. */
static json_t *
kinds_schema (VcKeyPlace places, json_t *(*make) (VcKeyPlace place))
{
  json_t *kinds = json_array ();
  for (const VcKey *key = vc_keys; key->name != NULL; key++)
    if ((key->places & places) != 0 && (key->flags & VC_KEY_KIND) != 0)
      json_array_append_new (kinds, make (key->places));
  return json_pack ("{so}", "oneOf", kinds);
}

/* A source has its kind's key, and a hash or a commit unless its `versions` have those. */
static json_t *
pin_schema (VcKeyPlace place)
{
  json_t *schema = json_pack ("{s[] s[{s[s]}]}", "required", "anyOf", "required", "versions");
  for (const VcKey *key = vc_keys; key->name != NULL; key++)
    {
      if ((key->places & place) == 0)
        continue;
      if ((key->flags & VC_KEY_KIND) != 0)
        json_array_append_new (json_object_get (schema, "required"), json_string (key->name));
      else if ((key->flags & (VC_KEY_HASH | VC_KEY_REQUIRED)) != 0)
        json_array_append_new (json_object_get (schema, "anyOf"),
                               json_pack ("{s[s]}", "required", key->name));
    }
  return schema;
}

json_t *
vc_recipe_schema (void)
{
  json_t *schema = json_pack ("{ss ss}", "$schema", "http://json-schema.org/draft-07/schema#",
                              "title", "vendorctl recipe");
  json_object_update_new (schema, map_schema (VC_IN_RECIPE));
  json_object_update_new (schema,
                          json_pack ("{s{s[s]} s{s{s{so}}} s{so}}", "if", "required", "extends",
                                     "else", "properties", "sources", "additionalProperties",
                                     kinds_schema (VC_IN_SOURCE, pin_schema), "definitions", "step",
                                     kinds_schema (VC_IN_STEP, map_schema)));
  for (VcTextForm form = 0; form < VC_TEXT_FORMS; form++)
    json_object_set_new (json_object_get (schema, "definitions"), vc_text_rules[form].name,
                         text_definition (form));
  return schema;
}
