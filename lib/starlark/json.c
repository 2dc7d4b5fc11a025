/* Bazel's `json` module. */
#include "starlark/interpreter.h"

#include "base/json.h"

#include <math.h>
#include <string.h>

static VcValue *
convert (VcEval *eval, json_t *json)
{
  if (json_is_string (json))
    {
      VcValue *string = vc_value_new (eval, VC_VALUE_STRING);
      string->length = json_string_length (json);
      string->text = vc_heap_text (&eval->heap, json_string_value (json), string->length);
      return string;
    }
  if (json_is_integer (json))
    return vc_value_int (eval, json_integer_value (json));
  if (json_is_real (json))
    return vc_value_float (eval, json_real_value (json));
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

/* Sets *@wrong if Bazel cannot read the text either. */
static VcValue *
decode (VcEval *eval, const char *text, gsize length, gboolean *wrong)
{
  /* Jansson takes up to this many bytes for each bracket, comma or colon. */
  gsize bytes = 2 * length;
  for (gsize i = 0; i < length; i++)
    bytes += text[i] == '{' || text[i] == '[' || text[i] == ',' || text[i] == ':' ? 250 : 0;
  if (!vc_eval_spend (eval, length / 4, bytes))
    return eval->stopped;
  json_error_t problem;
  g_autoptr (json_t) json = json_loadb (text, length, JSON_DECODE_ANY, &problem);
  if (json != NULL)
    return convert (eval, json);
  /* Jansson also refuses large numbers, NUL, half a surrogate pair and bytes that are not UTF-8. */
  enum json_error_code code = json_error_code (&problem);
  *wrong = (code == json_error_invalid_syntax || code == json_error_premature_end_of_input
            || code == json_error_end_of_input_expected)
           && g_strstr_len (text, (gssize) length, "\\u") == NULL;
  return vc_value_unknown (eval, "line %d of the JSON is wrong: %s", problem.line, problem.text);
}

VcValue *
vc_value_from_json (VcEval *eval, const char *text, gsize length)
{
  gboolean wrong;
  return decode (eval, text, length, &wrong);
}

static VcValue *
module_decode (VcEval *eval, const VcInvocation *call)
{
  gboolean wrong = FALSE;
  VcValue *value = decode (eval, call->arguments[0]->text, call->arguments[0]->length, &wrong);
  if (!wrong)
    return value;
  return call->arguments[1] != NULL ? call->arguments[1] : vc_eval_mistake (eval, "%s", value->why);
}

static void
encode_string (VcBuilder *builder, VcValue *string)
{
  static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
  gsize done = 0;
  vc_builder_add_words (builder, "\"");
  vc_eval_spend (builder->eval, string->length / 16, 0);
  for (gsize i = 0; i < string->length; i++)
    {
      char c = string->text[i], escape[8];
      if ((guchar) c >= ' ' && c != '"' && c != '\\')
        continue;
      const char *known = memchr (escaped, c, sizeof escaped - 1);
      if (known != NULL)
        g_snprintf (escape, sizeof escape, "\\%c", letters[known - escaped]);
      else
        g_snprintf (escape, sizeof escape, "\\u%04x", (guint) c);
      vc_builder_add_part (builder, string, done, i);
      vc_builder_add_words (builder, escape);
      done = i + 1;
    }
  vc_builder_add_part (builder, string, done, string->length);
  vc_builder_add_words (builder, "\"");
}

static void encode (VcBuilder *builder, VcValue *value);

/* Writes the @keys of a dict or struct with their values. */
static void
encode_object (VcBuilder *builder, VcValue *object, VcValue *keys)
{
  VcEval *eval = builder->eval;
  if (vc_is_unknown (keys))
    builder->unknown = keys;
  vc_builder_add_words (builder, "{");
  for (gsize i = 0; builder->unknown == NULL && i < keys->length; i++)
    {
      VcValue *key = keys->items[i];
      if (key->kind != VC_VALUE_STRING)
        {
          builder->unknown = vc_eval_mistake (eval, "a key in JSON must be a string");
          return;
        }
      vc_builder_add_words (builder, i > 0 ? "," : "");
      encode_string (builder, key);
      vc_builder_add_words (builder, ":");
      encode (builder, object->kind == VC_VALUE_DICT
                           ? vc_value_index (eval, object, key)
                           : vc_eval_member (eval, object, vc_value_text (eval, key)));
    }
  vc_builder_add_words (builder, "}");
}

static void
encode_array (VcBuilder *builder, const VcValue *items)
{
  vc_builder_add_words (builder, "[");
  for (gsize i = 0; builder->unknown == NULL && i < items->length; i++)
    {
      vc_builder_add_words (builder, i > 0 ? "," : "");
      encode (builder, items->items[i]);
    }
  vc_builder_add_words (builder, "]");
}

static void
encode (VcBuilder *builder, VcValue *value)
{
  VcEval *eval = builder->eval;
  if (builder->unknown != NULL || !vc_eval_enter (eval))
    return;
  VcValue *fields = vc_value_fields (eval, value);
  if (value->kind == VC_VALUE_NONE)
    vc_builder_add_words (builder, "null");
  else if (value->kind == VC_VALUE_BOOL)
    vc_builder_add_words (builder, value->number ? "true" : "false");
  else if (vc_is_unknown (value) || value->kind == VC_VALUE_INT
           || (value->kind == VC_VALUE_FLOAT && isfinite (value->real)))
    vc_builder_add (builder, value, FALSE);
  else if (value->kind == VC_VALUE_STRING)
    encode_string (builder, value);
  else if (value->kind == VC_VALUE_DICT)
    encode_object (builder, value, vc_list_sorted (eval, vc_value_items (eval, value)));
  else if (fields != NULL)
    encode_object (builder, value, fields);
  else if (vc_is_sequence (value) || value->kind == VC_VALUE_RANGE || value->kind == VC_VALUE_SET)
    encode_array (builder, vc_value_items (eval, value));
  else if (value->kind == VC_VALUE_OBJECT)
    builder->unknown
        = vc_value_unknown (eval, "how a %s is put in JSON is up to Bazel", vc_value_type (value));
  else
    builder->unknown = vc_eval_mistake (eval, "this %s cannot be JSON", vc_value_type (value));
  eval->nesting--;
}

static VcValue *
module_encode (VcEval *eval, const VcInvocation *call)
{
  VcBuilder builder = { .eval = eval };
  encode (&builder, call->arguments[0]);
  return vc_builder_finish (&builder);
}

#define BLANKS " \t\r\n"

/* The length of the string, word or sign that @text starts with. An empty [] or {} is one token,
 * and a string that is never closed has the length 0. */
static gsize
token_length (const char *text)
{
  gsize length = 1;
  if (*text == '[' || *text == '{')
    {
      length += strspn (text + 1, BLANKS);
      return text[length] == (*text == '[' ? ']' : '}') ? length + 1 : 1;
    }
  if (*text != '"')
    return MAX (strcspn (text, "[]{},:\"" BLANKS), 1);
  while (text[length] != '"' && text[length] != '\0')
    length += text[length] == '\\' && text[length + 1] != '\0' ? 2 : 1;
  return text[length] == '"' ? length + 1 : 0;
}

/* The arguments after the first are the prefix and the indent. */
static void
start_line (VcBuilder *builder, const VcInvocation *call, gsize depth)
{
  vc_builder_add_words (builder, "\n");
  vc_builder_add_words (builder, call->arguments[1] != NULL ? call->arguments[1]->text : "");
  for (gsize i = 0; i < depth && builder->unknown == NULL; i++)
    vc_builder_add_words (builder, call->arguments[2] != NULL ? call->arguments[2]->text : "\t");
}

/* Like Bazel, this looks only at brackets and quotes. The variant is TRUE to encode first. */
static VcValue *
module_indent (VcEval *eval, const VcInvocation *call)
{
  VcValue *json = call->variant ? module_encode (eval, call) : call->arguments[0];
  if (vc_is_unknown (json) || !vc_eval_spend (eval, json->length / 16, 0))
    return vc_is_unknown (json) ? json : eval->stopped;
  VcBuilder builder = { .eval = eval };
  const char *at = json->text;
  gsize depth = 0;
  for (gsize length; *(at += strspn (at, BLANKS)) != '\0'; at += length)
    {
      gboolean opens = *at == '[' || *at == '{', closes = *at == ']' || *at == '}';
      if ((length = token_length (at)) == 0 || (closes && depth == 0))
        break;
      if (closes)
        start_line (&builder, call, --depth);
      vc_builder_add_text (&builder, at, opens ? 1 : length);
      if (opens && length > 1)
        vc_builder_add_text (&builder, at + length - 1, 1);
      else if (opens || *at == ',')
        start_line (&builder, call, depth += (gsize) opens);
      else if (*at == ':')
        vc_builder_add_words (&builder, " ");
    }
  VcValue *indented = vc_builder_finish (&builder);
  return *at == '\0' && depth == 0 ? indented : vc_eval_mistake (eval, "this is not JSON");
}

static const VcBuiltin json_methods[] = {
  { "decode", "s:x a:default?", module_decode, 0, FALSE },
  { "encode", "v:x", module_encode, 0, FALSE },
  { "encode_indent", "v:x s:prefix? s:indent?", module_indent, TRUE, FALSE },
  { "indent", "s:s s:prefix? s:indent?", module_indent, FALSE, FALSE },
  { 0 },
};

const VcClass vc_json_class = { .name = "json", .methods = json_methods };
