#include "starlark/eval.h"

#include "base/json.h"

static VcValue *
convert (VcEval *eval, json_t *json)
{
  if (json_is_string (json))
    return vc_value_string (eval, json_string_value (json));
  if (json_is_integer (json))
    return vc_value_int (eval, json_integer_value (json));
  if (json_is_real (json))
    return vc_value_unknown (eval, "fractions are not computed");
  if (json_is_null (json) || json_is_boolean (json))
    return json_is_null (json) ? eval->none : vc_value_bool (eval, json_is_true (json));
  if (!vc_eval_enter (eval))
    return eval->stopped;

  VcValue *value = vc_value_new (eval, json_is_array (json) ? VC_VALUE_LIST : VC_VALUE_DICT);
  const char *key;
  json_t *member;
  for (gsize i = 0; i < json_array_size (json); i++)
    vc_list_append (eval, value, convert (eval, json_array_get (json, i)));
  json_object_foreach (json, key, member)
    vc_table_insert (eval, &value->table, vc_value_string (eval, key), convert (eval, member));
  eval->nesting--;
  return value;
}

VcValue *
vc_value_from_json (VcEval *eval, const char *text, gsize length)
{
  /* Jansson takes up to this many bytes for one of text. */
  if (!vc_eval_spend (eval, length / 4, 100 * length))
    return eval->stopped;
  json_error_t problem;
  g_autoptr (json_t) json = json_loadb (text, length, JSON_DECODE_ANY, &problem);
  return json != NULL ? convert (eval, json)
                      : vc_value_unknown (eval, "line %d of the JSON is wrong: %s", problem.line,
                                          problem.text);
}
