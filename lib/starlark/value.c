#include "starlark/interpreter.h"

#include <string.h>

/* Shorter strings are copied when they are added to. */
#define LONG_STRING 256

/* The free room after some data. Whichever value ends at @end may grow into it. */
struct VcSlack
{
  char *end, *limit;
};

VcValue *
vc_value_new (VcEval *eval, VcValueKind kind)
{
  gsize size = offsetof (VcValue, class);
  if (kind <= VC_VALUE_FLOAT)
    size = offsetof (VcValue, length);
  else if (kind >= VC_VALUE_DICT && kind <= VC_VALUE_OBJECT)
    size = sizeof (VcValue);
  VcValue *value = vc_heap_alloc (&eval->heap, size, VC_HEAP_POINTERS);
  value->kind = kind;
  value->age = eval->doubts;
  value->origin = eval->here;
  return value;
}

VcValue *
vc_value_unknown (VcEval *eval, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *why = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  VcValue *value = vc_value_new (eval, VC_VALUE_UNKNOWN);
  value->why = vc_heap_text (&eval->heap, why, strlen (why));
  return value;
}

VcValue *
vc_value_bool (VcEval *eval, gboolean truth)
{
  return eval->truths[truth != FALSE];
}

VcValue *
vc_value_int (VcEval *eval, gint64 number)
{
  VcValue *value = vc_value_new (eval, VC_VALUE_INT);
  value->number = number;
  return value;
}

VcValue *
vc_value_string (VcEval *eval, const char *text)
{
  VcValue *value = vc_value_new (eval, VC_VALUE_STRING);
  value->length = strlen (text);
  value->text = vc_heap_text (&eval->heap, text, value->length);
  return value;
}

VcValue *
vc_value_object (VcEval *eval, const VcClass *class, gpointer data)
{
  VcValue *value = vc_value_new (eval, VC_VALUE_OBJECT);
  value->class = class;
  value->data = data;
  return value;
}

VcValue *
vc_value_sequence (VcEval *eval, VcValueKind kind, VcValue *const *items, gsize count)
{
  VcValue *value = vc_value_new (eval, kind);
  vc_list_extend (eval, value, items, count);
  return value;
}

const char *
vc_value_type (const VcValue *value)
{
  static const char *const names[] = {
    "unknown", "NoneType", "bool", "int", "float", "string",   "list",
    "tuple",   "range",    "dict", "set", NULL,    "function", "builtin_function_or_method",
  };
  return value->kind == VC_VALUE_OBJECT ? value->class->name : names[value->kind];
}

gboolean
vc_value_truth (const VcValue *value)
{
  switch (value != NULL ? value->kind : VC_VALUE_NONE)
    {
    case VC_VALUE_UNKNOWN:
    case VC_VALUE_NONE:
      return FALSE;
    case VC_VALUE_BOOL:
    case VC_VALUE_INT:
      return value->number != 0;
    case VC_VALUE_FLOAT:
      return value->real != 0;
    case VC_VALUE_STRING:
    case VC_VALUE_LIST:
    case VC_VALUE_TUPLE:
      return value->length > 0;
    case VC_VALUE_RANGE:
      return value->range.count > 0;
    case VC_VALUE_DICT:
    case VC_VALUE_SET:
      return value->table.count > 0;
    case VC_VALUE_OBJECT:
      return value->class != &vc_depset_class || ((VcDepset *) value->data)->list->length > 0;
    default:
      return TRUE;
    }
}

const char *
vc_value_text (VcEval *eval, VcValue *value)
{
  if (value != NULL && value->kind == VC_VALUE_OBJECT)
    value = value->string;
  if (value == NULL || value->kind != VC_VALUE_STRING)
    return NULL;
  if (value->slack != NULL)
    {
      if (!vc_eval_spend (eval, value->length / VC_BYTES_PER_STEP, value->length))
        value->length = 0;
      value->text = vc_heap_text (&eval->heap, value->text, value->length);
      value->slack = NULL;
    }
  return value->text;
}

static VcValue *
equal_tables (VcEval *eval, const VcTable *a, const VcTable *b)
{
  VcValue *equal = vc_value_bool (eval, a->count == b->count);
  for (VcBinding *entry = NULL;
       vc_value_truth (equal) && (entry = vc_table_next (a, entry)) != NULL;)
    {
      VcValue *other = vc_table_lookup (eval, b, vc_binding_key (eval, entry));
      equal = other != NULL ? vc_value_equal (eval, entry->value, other) : eval->truths[FALSE];
    }
  return equal;
}

static VcValue *
equal_containers (VcEval *eval, VcValue *a, VcValue *b)
{
  if (a->kind == VC_VALUE_OBJECT && a->string != NULL && b->string != NULL)
    return vc_value_equal (eval, a->string, b->string);
  if (a->kind == VC_VALUE_DICT || a->kind == VC_VALUE_SET
      || (a->kind == VC_VALUE_OBJECT && a->class == &vc_struct_class && b->class == a->class))
    return equal_tables (eval, &a->table, &b->table);
  if (a->kind == VC_VALUE_RANGE)
    return vc_value_bool (eval, a->range.count == b->range.count
                                    && (a->range.count < 1 || a->range.start == b->range.start)
                                    && (a->range.count < 2 || a->range.step == b->range.step));
  if (a->kind == VC_VALUE_OBJECT && a->class == b->class && a->class->fields != NULL)
    return vc_value_unknown (eval, "whether these two are equal is up to Bazel");

  VcValue *equal = vc_value_bool (eval, vc_is_sequence (a) && a->length == b->length);
  for (gsize i = 0; vc_value_truth (equal) && i < a->length; i++)
    equal = vc_eval_spend (eval, 1, 0) ? vc_value_equal (eval, a->items[i], b->items[i])
                                       : eval->stopped;
  return equal;
}

VcValue *
vc_value_equal (VcEval *eval, VcValue *a, VcValue *b)
{
  if (vc_is_unknown (a) || vc_is_unknown (b))
    return vc_is_unknown (a) ? a : b;
  if (a->kind == VC_VALUE_FLOAT || b->kind == VC_VALUE_FLOAT)
    return vc_value_bool (eval,
                          vc_is_number (a) && vc_is_number (b) && vc_number_order (a, b) == 0);
  if (a == b || a->kind != b->kind)
    return vc_value_bool (eval, a == b);
  if (a->kind <= VC_VALUE_INT)
    return vc_value_bool (eval, a->number == b->number);
  if (a->kind == VC_VALUE_STRING)
    return vc_value_bool (eval, a->length == b->length
                                    && vc_eval_spend (eval, a->length / VC_BYTES_PER_STEP, 0)
                                    && memcmp (a->text, b->text, a->length) == 0);
  if (!vc_eval_enter (eval))
    return eval->stopped;
  VcValue *equal = equal_containers (eval, a, b);
  eval->nesting--;
  return equal;
}

/* Items that are equal need not have an order. */
static int
order_sequences (VcEval *eval, const VcValue *a, const VcValue *b, VcValue **unknown)
{
  for (gsize i = 0; i < MIN (a->length, b->length) && vc_eval_spend (eval, 1, 0); i++)
    if (!vc_value_truth (vc_value_equal (eval, a->items[i], b->items[i])))
      return vc_value_order (eval, a->items[i], b->items[i], unknown);
  return (a->length > b->length) - (a->length < b->length);
}

static int
order_strings (VcEval *eval, const VcValue *a, const VcValue *b)
{
  gsize common = MIN (a->length, b->length);
  int order
      = vc_eval_spend (eval, common / VC_BYTES_PER_STEP, 0) ? memcmp (a->text, b->text, common) : 0;
  return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

int
vc_value_order (VcEval *eval, VcValue *a, VcValue *b, VcValue **unknown)
{
  if (*unknown != NULL || !vc_eval_enter (eval))
    {
      *unknown = *unknown != NULL ? *unknown : eval->stopped;
      return 0;
    }
  int order = 0;
  gboolean alike = a->kind == b->kind;
  if (vc_is_unknown (a) || vc_is_unknown (b))
    *unknown = vc_is_unknown (a) ? a : b;
  else if ((vc_is_number (a) && vc_is_number (b)) || (alike && a->kind == VC_VALUE_BOOL))
    order = vc_number_order (a, b);
  else if (alike && a->kind == VC_VALUE_STRING)
    order = order_strings (eval, a, b);
  else if (alike && vc_is_sequence (a))
    order = order_sequences (eval, a, b, unknown);
  else if (alike && a->kind == VC_VALUE_OBJECT && a->string != NULL && b->string != NULL)
    *unknown = vc_value_unknown (eval, "the order of two %ss is up to Bazel", vc_value_type (a));
  else
    *unknown
        = vc_eval_mistake (eval, "cannot compare %s with %s", vc_value_type (a), vc_value_type (b));
  eval->nesting--;
  return order;
}

VcValue *
vc_eval_nth (VcEval *eval, VcValue *sequence, gsize index)
{
  if (sequence->kind == VC_VALUE_RANGE && index < (gsize) sequence->range.count)
    return vc_value_int (
        eval, (gint64) ((guint64) sequence->range.start + index * (guint64) sequence->range.step));
  return vc_is_sequence (sequence) && index < sequence->length ? sequence->items[index] : NULL;
}

VcValue *
vc_eval_iterable (VcEval *eval, VcValue *value)
{
  return value->kind == VC_VALUE_RANGE ? value : vc_value_items (eval, value);
}

VcValue *
vc_value_items (VcEval *eval, VcValue *value)
{
  if (vc_is_unknown (value) || vc_is_sequence (value))
    return value;
  VcValue *list = vc_value_new (eval, VC_VALUE_LIST);
  if (value->kind == VC_VALUE_DICT || value->kind == VC_VALUE_SET)
    for (VcBinding *entry = NULL; (entry = vc_table_next (&value->table, entry)) != NULL;)
      vc_list_append (eval, list, vc_binding_key (eval, entry));
  else if (value->kind != VC_VALUE_RANGE)
    return vc_eval_mistake (eval, "cannot loop over a value of type %s", vc_value_type (value));
  else if (vc_eval_spend (eval, (gsize) value->range.count, 0))
    for (gsize i = 0; i < (gsize) value->range.count && eval->error == NULL; i++)
      vc_list_append (eval, list, vc_eval_nth (eval, value, i));
  return list;
}

/* Adds @count units of @unit bytes to a string or sequence. */
static void
grow (VcEval *eval, VcValue *value, const void *more, gsize count, gsize unit)
{
  gsize size = value->length * unit, added = count * unit;
  VcSlack *slack = value->slack;
  if (added == 0 || !vc_eval_spend (eval, 1 + added / VC_BYTES_PER_STEP, 0))
    return;
  if (slack == NULL || slack->end != value->text + size
      || added > (gsize) (slack->limit - slack->end))
    {
      gsize room = 2 * size + added;
      if (!vc_eval_spend (eval, size / VC_BYTES_PER_STEP, room))
        return;
      slack = value->slack = vc_heap_alloc (&eval->heap, sizeof *slack + room,
                                            unit == 1 ? VC_HEAP_TEXT : VC_HEAP_POINTERS);
      char *data = (char *) (slack + 1);
      value->text = size > 0 ? memcpy (data, value->text, size) : data;
      *slack = (VcSlack){ data + size, data + room };
    }
  memcpy (slack->end, more, added);
  slack->end += added;
  value->length += count;
}

void
vc_list_extend (VcEval *eval, VcValue *list, VcValue *const *items, gsize count)
{
  grow (eval, list, items, count, sizeof *items);
}

void
vc_list_append (VcEval *eval, VcValue *list, VcValue *item)
{
  vc_list_extend (eval, list, &item, 1);
}

VcValue *
vc_list_reversed (VcEval *eval, const VcValue *list)
{
  VcValue *result = vc_value_new (eval, VC_VALUE_LIST);
  for (gsize i = list->length; i > 0; i--)
    vc_list_append (eval, result, list->items[i - 1]);
  return result;
}

void
vc_list_splice (VcEval *eval, VcValue *list, gsize index, gsize removed, VcValue *item)
{
  gsize after = list->length - index - removed;
  if (item == NULL && index == 0)
    {
      list->items++;
      list->length--;
      return;
    }
  if (list->shared)
    {
      gsize length = list->length;
      list->shared = FALSE;
      list->slack = NULL;
      list->length = 0;
      vc_list_extend (eval, list, list->items, length);
    }
  if (removed == 0)
    vc_list_append (eval, list, item);
  gsize moved = removed == (item != NULL) ? 0 : after * sizeof item;
  if (!vc_eval_spend (eval, moved / VC_BYTES_PER_STEP, 0))
    return;
  memmove (list->items + index + (item != NULL), list->items + index + removed, moved);
  if (item != NULL)
    list->items[index] = item;
  else if (list->slack != NULL) /* any list with items has one */
    list->slack->end = (char *) (list->items + --list->length);
}

VcValue *
vc_value_concat (VcEval *eval, VcValue *a, VcValue *b)
{
  if (a->kind == VC_VALUE_STRING && a->length < LONG_STRING)
    {
      VcBuilder builder = { .eval = eval };
      vc_builder_add (&builder, a, FALSE);
      vc_builder_add (&builder, b, FALSE);
      return vc_builder_finish (&builder);
    }
  VcValue *sum = vc_value_new (eval, a->kind);
  sum->text = a->text;
  sum->length = a->length;
  sum->slack = a->slack;
  sum->shared = a->shared = TRUE;
  grow (eval, sum, b->text, b->length, a->kind == VC_VALUE_STRING ? 1 : sizeof (VcValue *));
  return sum;
}

void
vc_value_forget (VcValue *value, const VcValue *unknown)
{
  value->kind = VC_VALUE_UNKNOWN;
  value->why = unknown->why;
}

gboolean
vc_value_may_change (VcEval *eval, VcValue *value)
{
  if (value->kind == VC_VALUE_DICT && value->shared)
    vc_value_forget (value, vc_eval_mistake (eval, "this dict cannot be changed"));
  else if (value->looped)
    vc_value_forget (value, vc_eval_mistake (eval, "a %s cannot be changed in a loop over it",
                                             vc_value_type (value)));
  else if (value->age < eval->doubt.age)
    vc_value_forget (value, eval->doubt.cause);
  return !vc_is_unknown (value);
}
