/* The methods of strings. As in Bazel, a string is bytes, and only ASCII has letter case. */
#include "starlark/interpreter.h"

#include <string.h>

#define NOWHERE G_MAXSIZE

/* Variants. */
enum
{
  LEFT = 1 << 0,
  RIGHT = 1 << 1,
  MUST_FIND = 1 << 2,
};

typedef enum
{
  CASE_LOWER,
  CASE_UPPER,
  CASE_TITLE,
  CASE_CAPITAL,
} Case;

/* Where @part first or last lies in @string between @start and @end. */
static gsize
search (VcEval *eval, const VcValue *string, const VcValue *part, gsize start, gsize end, int side)
{
  if (start > end || part->length > end - start)
    return NOWHERE;
  if (side & LEFT)
    {
      const char *found = memmem (string->text + start, end - start, part->text, part->length);
      gsize at = found != NULL ? (gsize) (found - string->text) : NOWHERE;
      return vc_eval_spend (eval, 1 + (MIN (at, end) - start + part->length) / VC_BYTES_PER_STEP, 0)
                 ? at
                 : NOWHERE;
    }
  for (gsize at = end - part->length + 1;
       at-- > start && vc_eval_spend (eval, (at % 8 == 0) + part->length / VC_BYTES_PER_STEP, 0);)
    if (memcmp (string->text + at, part->text, part->length) == 0)
      return at;
  return NOWHERE;
}

/* The part of the string that the second and third arguments pick. */
static VcSpan
window (const VcInvocation *call)
{
  gsize length = call->self->length;
  return (VcSpan){ vc_clamp_index (call->arguments[1], length, 0),
                   vc_clamp_index (call->arguments[2], length, length) };
}

static VcValue *
string_find (VcEval *eval, const VcInvocation *call)
{
  VcSpan span = window (call);
  gsize at = search (eval, call->self, call->arguments[0], span.start, span.end, call->variant);
  if (at == NOWHERE && (call->variant & MUST_FIND))
    return vc_eval_mistake (eval, "the string does not hold \"%.80s\"", call->arguments[0]->text);
  return vc_value_int (eval, at == NOWHERE ? -1 : (gint64) at);
}

static VcValue *
string_count (VcEval *eval, const VcInvocation *call)
{
  const VcValue *part = call->arguments[0];
  VcSpan span = window (call);
  gint64 count = 0;
  for (gsize at = span.start; (at = search (eval, call->self, part, at, span.end, LEFT)) != NOWHERE;
       at += MAX (part->length, 1))
    count++;
  return vc_value_int (eval, count);
}

static gboolean
has_affix (VcEval *eval, const VcValue *string, VcSpan span, const VcValue *affix, int side)
{
  gsize at = side == LEFT ? span.start : span.end - affix->length;
  return span.start + affix->length <= span.end
         && search (eval, string, affix, at, at + affix->length, LEFT) != NOWHERE;
}

static VcValue *
string_startswith (VcEval *eval, const VcInvocation *call)
{
  VcValue *given = call->arguments[0];
  gboolean several = given->kind == VC_VALUE_TUPLE;
  for (gsize i = 0; i < (several ? given->length : 1) && vc_eval_spend (eval, 1, 0); i++)
    {
      VcValue *affix = several ? given->items[i] : given;
      if (affix->kind != VC_VALUE_STRING)
        return vc_is_unknown (affix) ? affix : vc_eval_mistake (eval, "a string is needed here");
      if (has_affix (eval, call->self, window (call), affix, call->variant))
        return eval->truths[TRUE];
    }
  return eval->truths[FALSE];
}

static VcValue *
string_removeprefix (VcEval *eval, const VcInvocation *call)
{
  VcValue *string = call->self;
  gsize length = call->arguments[0]->length;
  if (!has_affix (eval, string, window (call), call->arguments[0], call->variant))
    return string;
  return call->variant == LEFT ? vc_value_substring (eval, string, length, string->length)
                               : vc_value_substring (eval, string, 0, string->length - length);
}

static VcValue *
string_strip (VcEval *eval, const VcInvocation *call)
{
  const char *cut = call->arguments[0] != NULL ? call->arguments[0]->text : " \t\n\v\f\r";
  gboolean cuts[256] = { FALSE };
  for (; *cut != '\0' && vc_eval_spend (eval, 1, 0); cut++)
    cuts[(guchar) *cut] = TRUE;
  const guchar *text = (const guchar *) call->self->text;
  gsize start = 0, end = call->self->length;
  vc_eval_spend (eval, end / 16, 0);
  while ((call->variant & LEFT) && start < end && cuts[text[start]])
    start++;
  while ((call->variant & RIGHT) && start < end && cuts[text[end - 1]])
    end--;
  return vc_value_substring (eval, call->self, start, end);
}

static VcValue *
string_case (VcEval *eval, const VcInvocation *call)
{
  VcValue *result = vc_value_substring (eval, call->self, 0, call->self->length);
  if (vc_is_unknown (result) || !vc_eval_spend (eval, result->length / 16, 0))
    return eval->stopped;
  char *text = (char *) result->text;
  result->piece_count = 0;
  for (gsize i = 0; i < result->length; i++)
    {
      gboolean upper = call->variant == CASE_UPPER || (call->variant != CASE_LOWER && i == 0)
                       || (call->variant == CASE_TITLE && !g_ascii_isalpha (text[i - 1]));
      text[i] = upper ? g_ascii_toupper (text[i]) : g_ascii_tolower (text[i]);
    }
  return result;
}

/* Has it a letter, and would it stay as it is in this case? */
static VcValue *
string_has_case (VcEval *eval, const VcInvocation *call)
{
  VcValue *same = vc_value_equal (eval, call->self, string_case (eval, call));
  for (gsize i = 0; i < call->self->length; i++)
    if (g_ascii_isalpha (call->self->text[i]))
      return same;
  return eval->truths[FALSE];
}

/* The variant is a GAsciiType. */
static VcValue *
string_has_type (VcEval *eval, const VcInvocation *call)
{
  gsize at = 0;
  while (at < call->self->length && (g_ascii_table[(guchar) call->self->text[at]] & call->variant))
    at++;
  vc_eval_spend (eval, at / 16, 0);
  return vc_value_bool (eval, at > 0 && at == call->self->length);
}

static VcValue *
string_elems (VcEval *eval, const VcInvocation *call)
{
  VcValue *list = vc_value_new (eval, VC_VALUE_LIST);
  for (gsize i = 0; i < call->self->length && eval->error == NULL; i++)
    vc_list_append (eval, list, vc_value_substring (eval, call->self, i, i + 1));
  return list;
}

static VcValue *
string_join (VcEval *eval, const VcInvocation *call)
{
  const VcValue *list = call->arguments[0];
  VcBuilder builder = { .eval = eval };
  for (gsize i = 0; i < list->length && builder.unknown == NULL; i++)
    {
      VcValue *item = list->items[i];
      if (item->kind != VC_VALUE_STRING && !vc_is_unknown (item))
        item = vc_eval_mistake (eval, "join takes strings, not %s", vc_value_type (item));
      vc_builder_add_text (&builder, call->self->text, i > 0 ? call->self->length : 0);
      vc_builder_add (&builder, item, FALSE);
    }
  return vc_builder_finish (&builder);
}

static VcValue *
string_partition (VcEval *eval, const VcInvocation *call)
{
  VcValue *string = call->self;
  if (call->arguments[0]->length == 0)
    return vc_eval_mistake (eval, "the separator is empty");
  gsize start = search (eval, string, call->arguments[0], 0, string->length, call->variant);
  gsize end = start + call->arguments[0]->length;
  if (start == NOWHERE)
    start = end = call->variant == LEFT ? string->length : 0;
  VcValue *parts[] = { vc_value_substring (eval, string, 0, start),
                       vc_value_substring (eval, string, start, end),
                       vc_value_substring (eval, string, end, string->length) };
  return vc_value_sequence (eval, VC_VALUE_TUPLE, parts, 3);
}

static guint64
most_times (const VcValue *count)
{
  return count != NULL && count->number >= 0 ? (guint64) count->number : G_MAXUINT64;
}

static VcValue *
string_replace (VcEval *eval, const VcInvocation *call)
{
  VcValue *string = call->self, *old = call->arguments[0];
  VcBuilder builder = { .eval = eval };
  gsize done = 0, at = 0;
  for (guint64 left = most_times (call->arguments[2]);
       left > 0 && (at = search (eval, string, old, at, string->length, LEFT)) != NOWHERE; left--)
    {
      vc_builder_add_part (&builder, string, done, at);
      vc_builder_add (&builder, call->arguments[1], FALSE);
      done = at + old->length;
      at += MAX (old->length, 1);
    }
  vc_builder_add_part (&builder, string, done, string->length);
  return vc_builder_finish (&builder);
}

static VcValue *
string_split (VcEval *eval, const VcInvocation *call)
{
  VcValue *string = call->self, *separator = call->arguments[0];
  if (separator->length == 0)
    return vc_eval_mistake (eval, "the separator is empty");
  VcValue *list = vc_value_new (eval, VC_VALUE_LIST);
  gboolean forwards = call->variant == LEFT;
  gsize start = 0, end = string->length, at;
  for (guint64 left = most_times (call->arguments[1]);
       left > 0 && (at = search (eval, string, separator, start, end, call->variant)) != NOWHERE;
       left--)
    {
      gsize after = at + separator->length;
      vc_list_append (
          eval, list,
          vc_value_substring (eval, string, forwards ? start : after, forwards ? at : end));
      *(forwards ? &start : &end) = forwards ? after : at;
    }
  vc_list_append (eval, list, vc_value_substring (eval, string, start, end));
  VcValue *bounds[] = { eval->none, eval->none, vc_value_int (eval, -1) };
  return forwards ? list : vc_value_slice (eval, list, bounds);
}

static VcValue *
string_splitlines (VcEval *eval, const VcInvocation *call)
{
  if (call->arguments[0] != NULL && call->arguments[0]->kind != VC_VALUE_BOOL)
    return vc_eval_mistake (eval, "splitlines wants True or False");
  VcValue *string = call->self, *list = vc_value_new (eval, VC_VALUE_LIST);
  const char *text = vc_value_text (eval, string);
  for (gsize start = 0, next; start < string->length && eval->error == NULL; start = next)
    {
      gsize end = start + strcspn (text + start, "\r\n");
      next = MIN (string->length, end + 1 + (text[end] == '\r' && text[end + 1] == '\n'));
      vc_list_append (eval, list,
                      vc_value_substring (eval, string, start,
                                          vc_value_truth (call->arguments[0]) ? next : end));
    }
  return list;
}

const VcBuiltin vc_string_methods[] = {
  { "capitalize", "", string_case, CASE_CAPITAL, FALSE },
  { "count", "s:sub i:start? i:end?", string_count, 0, FALSE },
  { "elems", "", string_elems, 0, FALSE },
  { "endswith", "v:sub i:start? i:end?", string_startswith, RIGHT, FALSE },
  { "find", "s:sub i:start? i:end?", string_find, LEFT, FALSE },
  { "format", "* **", vc_string_format, 0, FALSE },
  { "index", "s:sub i:start? i:end?", string_find, LEFT | MUST_FIND, FALSE },
  { "isalnum", "", string_has_type, G_ASCII_ALNUM, FALSE },
  { "isalpha", "", string_has_type, G_ASCII_ALPHA, FALSE },
  { "isdigit", "", string_has_type, G_ASCII_DIGIT, FALSE },
  { "islower", "", string_has_case, CASE_LOWER, FALSE },
  { "isspace", "", string_has_type, G_ASCII_SPACE, FALSE },
  { "istitle", "", string_has_case, CASE_TITLE, FALSE },
  { "isupper", "", string_has_case, CASE_UPPER, FALSE },
  { "join", "l:elements", string_join, 0, FALSE },
  { "lower", "", string_case, CASE_LOWER, FALSE },
  { "lstrip", "s:chars?", string_strip, LEFT, FALSE },
  { "partition", "s:sep", string_partition, LEFT, FALSE },
  { "removeprefix", "s:prefix", string_removeprefix, LEFT, FALSE },
  { "removesuffix", "s:suffix", string_removeprefix, RIGHT, FALSE },
  { "replace", "s:old s:new i:count?", string_replace, 0, FALSE },
  { "rfind", "s:sub i:start? i:end?", string_find, RIGHT, FALSE },
  { "rindex", "s:sub i:start? i:end?", string_find, RIGHT | MUST_FIND, FALSE },
  { "rpartition", "s:sep", string_partition, RIGHT, FALSE },
  { "rsplit", "s:sep i:maxsplit?", string_split, RIGHT, FALSE },
  { "rstrip", "s:chars?", string_strip, RIGHT, FALSE },
  { "split", "s:sep i:maxsplit?", string_split, LEFT, FALSE },
  { "splitlines", "v:keepends?", string_splitlines, 0, FALSE },
  { "startswith", "v:sub i:start? i:end?", string_startswith, LEFT, FALSE },
  { "strip", "s:chars?", string_strip, LEFT | RIGHT, FALSE },
  { "title", "", string_case, CASE_TITLE, FALSE },
  { "upper", "", string_case, CASE_UPPER, FALSE },
  { 0 },
};
