/* Strings made from other values: str, repr, `%` and format. */
#include "starlark/interpreter.h"

#include <string.h>

void
vc_builder_add_text (VcBuilder *builder, const char *text, gsize length)
{
  if (builder->text == NULL)
    builder->text = g_string_sized_new (128);
  /* The text is held twice here while it doubles, and once more when it is finished. */
  if (vc_eval_spend (builder->eval, 1 + length / VC_BYTES_PER_STEP,
                     3 * (builder->text->len + length)))
    g_string_append_len (builder->text, text, (gssize) length);
  else
    builder->unknown = builder->eval->stopped;
}

void
vc_builder_add_words (VcBuilder *builder, const char *text)
{
  vc_builder_add_text (builder, text, strlen (text));
}

void
vc_builder_add_part (VcBuilder *builder, VcValue *string, gsize start, gsize end)
{
  gboolean literal = string->origin.node != NULL && string->origin.node->kind == VC_EXPR_STRING;
  const VcPiece *pieces = literal ? &(VcPiece){ 0, string } : string->pieces;
  gsize base = builder->text != NULL ? builder->text->len : 0;
  for (guint i = 0; i < (literal ? 1 : string->piece_count) && builder->count < VC_MAX_PIECES; i++)
    if (pieces[i].start >= start && pieces[i].start + pieces[i].literal->length <= end)
      builder->pieces[builder->count++]
          = (VcPiece){ base + pieces[i].start - start, pieces[i].literal };
  vc_builder_add_text (builder, string->text + start, end - start);
}

static void
add_dict (VcBuilder *builder, const VcTable *table)
{
  vc_builder_add_words (builder, "{");
  guint count = 0;
  for (VcBinding *entry = NULL;
       builder->unknown == NULL && (entry = vc_table_next (table, entry)) != NULL;)
    {
      vc_builder_add_words (builder, count++ > 0 ? ", " : "");
      vc_builder_add (builder, vc_binding_key (builder->eval, entry), TRUE);
      vc_builder_add_words (builder, ": ");
      vc_builder_add (builder, entry->value, TRUE);
    }
  vc_builder_add_words (builder, "}");
}

static void
add_items (VcBuilder *builder, const char *open, const VcValue *list, const char *close)
{
  vc_builder_add_words (builder, open);
  for (gsize i = 0; i < list->length && builder->unknown == NULL; i++)
    {
      vc_builder_add_words (builder, i > 0 ? ", " : "");
      vc_builder_add (builder, list->items[i], TRUE);
    }
  vc_builder_add_words (builder, close);
}

static void
add_struct (VcBuilder *builder, VcValue *value)
{
  VcValue *names = vc_value_fields (builder->eval, value);
  vc_builder_add_words (builder, "struct(");
  for (gsize i = 0; builder->unknown == NULL && i < names->length; i++)
    {
      vc_builder_add_words (builder, i > 0 ? ", " : "");
      vc_builder_add (builder, names->items[i], FALSE);
      vc_builder_add_words (builder, " = ");
      vc_builder_add (builder, vc_table_lookup (builder->eval, &value->table, names->items[i]),
                      TRUE);
    }
  vc_builder_add_words (builder, ")");
}

static void
add_depset (VcBuilder *builder, const VcDepset *depset)
{
  add_items (builder, "depset([", depset->list, "]");
  if (strcmp (depset->order, "default") != 0)
    {
      vc_builder_add_words (builder, ", order = ");
      vc_builder_add (builder, vc_value_string (builder->eval, depset->order), TRUE);
    }
  vc_builder_add_words (builder, ")");
}

static void
add_quoted (VcBuilder *builder, VcValue *string)
{
  gboolean fits = vc_eval_spend (builder->eval, string->length, 8 * string->length);
  g_autofree char *literal = vc_starlark_quote (fits ? vc_value_text (builder->eval, string) : "");
  vc_builder_add_words (builder, literal);
}

void
vc_builder_add (VcBuilder *builder, VcValue *value, gboolean quoted)
{
  VcEval *eval = builder->eval;
  if (builder->unknown != NULL || !vc_eval_enter (eval))
    return;
  if (vc_is_unknown (value))
    builder->unknown = value;
  else if (value->kind == VC_VALUE_STRING && !quoted)
    vc_builder_add_part (builder, value, 0, value->length);
  else if (value->kind == VC_VALUE_STRING)
    add_quoted (builder, value);
  else if (value->kind == VC_VALUE_NONE)
    vc_builder_add_words (builder, "None");
  else if (value->kind == VC_VALUE_BOOL)
    vc_builder_add_words (builder, value->number ? "True" : "False");
  else if (vc_is_number (value))
    vc_builder_add_number (builder, value, value->kind == VC_VALUE_INT ? 'd' : 'g');
  else if (value->kind == VC_VALUE_LIST)
    add_items (builder, "[", value, "]");
  else if (value->kind == VC_VALUE_TUPLE)
    add_items (builder, "(", value, value->length == 1 ? ",)" : ")");
  else if (value->kind == VC_VALUE_DICT)
    add_dict (builder, &value->table);
  else if (value->kind == VC_VALUE_SET && value->table.count == 0)
    vc_builder_add_words (builder, "set()");
  else if (value->kind == VC_VALUE_SET)
    add_items (builder, "set([", vc_value_items (eval, value), "])");
  else if (vc_is_object (value, &vc_struct_class))
    add_struct (builder, value);
  else if (vc_is_object (value, &vc_depset_class))
    add_depset (builder, value->data);
  else if (value->kind == VC_VALUE_OBJECT && value->string != NULL && !quoted)
    vc_builder_add (builder, value->string, FALSE);
  else
    builder->unknown
        = vc_value_unknown (eval, "how a %s is printed is up to Bazel", vc_value_type (value));
  eval->nesting--;
}

VcValue *
vc_builder_finish (VcBuilder *builder)
{
  VcEval *eval = builder->eval;
  vc_builder_add_text (builder, "", 0);
  g_autoptr (GString) text = builder->text;
  if (builder->unknown != NULL)
    return builder->unknown;
  VcValue *value = vc_value_new (eval, VC_VALUE_STRING);
  value->text = vc_heap_text (&eval->heap, text->str, text->len);
  value->length = text->len;
  value->piece_count = builder->count;
  if (builder->count > 0)
    value->pieces = memcpy (vc_heap_new (&eval->heap, VcPiece, builder->count), builder->pieces,
                            builder->count * sizeof (VcPiece));
  return value;
}

VcValue *
vc_value_substring (VcEval *eval, VcValue *string, gsize start, gsize end)
{
  VcBuilder builder = { .eval = eval };
  vc_builder_add_part (&builder, string, start, MAX (start, end));
  return vc_builder_finish (&builder);
}

static void
refuse (VcBuilder *builder, const char *why)
{
  if (builder->unknown == NULL)
    builder->unknown = vc_eval_mistake (builder->eval, "%s", why);
}

VcValue *
vc_string_percent (VcEval *eval, VcValue *format, VcValue *arguments)
{
  gboolean several = arguments->kind == VC_VALUE_TUPLE;
  gsize count = several ? arguments->length : 1, used = 0;
  VcValue *const *values = several ? arguments->items : &arguments;
  const char *text = vc_value_text (eval, format);
  VcBuilder builder = { .eval = eval };
  for (gsize at = 0; at < format->length && builder.unknown == NULL;)
    {
      gsize mark = at + strcspn (text + at, "%");
      vc_builder_add_part (&builder, format, at, mark);
      if (mark == format->length)
        break;
      char conversion = text[mark + 1];
      at = mark + 2;
      VcValue *value = conversion != '%' && used < count ? values[used++] : NULL;
      if (conversion == '%')
        vc_builder_add_words (&builder, "%");
      else if (value == NULL)
        refuse (&builder, "too few values for the format string");
      else if (conversion == 's' || conversion == 'r' || vc_is_unknown (value))
        vc_builder_add (&builder, value, conversion == 'r');
      else if (vc_is_number (value) && conversion != '\0' && strchr ("doxXeEfFgG", conversion))
        vc_builder_add_number (&builder, value, conversion);
      else
        refuse (&builder, "a conversion in the format string does not suit its value");
    }
  if (used < count)
    refuse (&builder, "too many values for the format string");
  return vc_builder_finish (&builder);
}

/* How the fields of a format string have taken positional values so far. */
typedef struct
{
  gsize next;        /* for {} */
  gboolean numbered; /* was there one like {0}? */
} Numbering;

static void
add_field (VcBuilder *builder, const VcInvocation *call, char *name, Numbering *numbering)
{
  gboolean quoted = g_str_has_suffix (name, "!r");
  if (quoted || g_str_has_suffix (name, "!s"))
    name[strlen (name) - 2] = '\0';
  guint64 index = *name == '\0' ? numbering->next++ : G_MAXUINT64;
  if (g_ascii_isdigit (*name))
    numbering->numbered |= g_ascii_string_to_unsigned (name, 10, 0, G_MAXUINT, &index, NULL);
  VcValue *value
      = index < call->count ? call->positional[index] : vc_table_get (&call->keywords, name);
  if (numbering->numbered && numbering->next > 0)
    refuse (builder, "a format string cannot have both {} and {0}");
  else if (value != NULL)
    vc_builder_add (builder, value, quoted);
  else
    builder->unknown = vc_eval_mistake (builder->eval, "format has no value for {%.80s}", name);
}

VcValue *
vc_string_format (VcEval *eval, const VcInvocation *call)
{
  VcValue *format = call->self;
  const char *text = vc_value_text (eval, format);
  VcBuilder builder = { .eval = eval };
  Numbering numbering = { 0 };
  for (gsize at = 0; at < format->length && builder.unknown == NULL;)
    {
      gsize mark = at + strcspn (text + at, "{}");
      gboolean doubled = mark < format->length && text[mark + 1] == text[mark];
      vc_builder_add_part (&builder, format, at, mark + (gsize) doubled);
      at = mark + 2;
      if (doubled || mark == format->length)
        continue;
      const char *close = text[mark] == '{' ? strchr (text + mark, '}') : NULL;
      if (close == NULL)
        refuse (&builder, "a brace in the format string has no partner");
      else
        {
          at = (gsize) (close - text) + 1;
          g_autofree char *name = g_strndup (text + mark + 1, at - mark - 2);
          vc_eval_spend (eval, (at - mark) / 16, 0);
          add_field (&builder, call, name, &numbering);
        }
    }
  return vc_builder_finish (&builder);
}
