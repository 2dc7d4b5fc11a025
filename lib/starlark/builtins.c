/* The functions that every Starlark file has. */
#include "starlark/interpreter.h"

#include <math.h>
#include <string.h>

static VcValue *
builtin_abs (VcEval *eval, const VcInvocation *call)
{
  VcValue *number = call->arguments[0];
  if (number->kind == VC_VALUE_FLOAT)
    return vc_value_float (eval, fabs (number->real));
  if (number->kind != VC_VALUE_INT)
    return vc_eval_mistake (eval, "abs wants a number, not %s", vc_value_type (number));
  return number->number < 0 ? vc_operate_unary (eval, VC_OP_MINUS, number) : number;
}

/* The variant is the truth that settles the answer. */
static VcValue *
builtin_any (VcEval *eval, const VcInvocation *call)
{
  const VcValue *list = call->arguments[0];
  VcValue *answer = vc_value_bool (eval, !call->variant);
  for (gsize i = 0; i < list->length && vc_eval_spend (eval, 1, 0); i++)
    if (vc_is_unknown (list->items[i]))
      answer = list->items[i];
    else if (vc_value_truth (list->items[i]) == call->variant)
      return vc_value_bool (eval, call->variant);
  return answer;
}

static VcValue *
builtin_bool (VcEval *eval, const VcInvocation *call)
{
  return vc_value_bool (eval, vc_value_truth (call->arguments[0]));
}

static VcValue *
builtin_dict (VcEval *eval, const VcInvocation *call)
{
  VcInvocation update = *call;
  update.self = vc_value_new (eval, VC_VALUE_DICT);
  vc_dict_update (eval, &update);
  return update.self;
}

static VcValue *
builtin_dir (VcEval *eval, const VcInvocation *call)
{
  VcValue *value = call->arguments[0];
  VcValue *names = vc_value_fields (eval, value);
  if (names != NULL)
    return names;
  if (value->kind == VC_VALUE_OBJECT && value->class != &vc_json_class
      && value->class != &vc_depset_class)
    return vc_value_unknown (eval, "the members of a %s are up to Bazel", vc_value_type (value));
  names = vc_value_new (eval, VC_VALUE_LIST);
  for (const VcBuiltin *method = vc_value_methods (value); method != NULL && method->name != NULL;
       method++)
    vc_list_append (eval, names, vc_value_string (eval, method->name));
  return names;
}

static VcValue *
builtin_enumerate (VcEval *eval, const VcInvocation *call)
{
  const VcValue *list = call->arguments[0];
  VcValue *start = call->arguments[1] != NULL ? call->arguments[1] : vc_value_int (eval, 0);
  VcValue *result = vc_value_new (eval, VC_VALUE_LIST);
  for (gsize i = 0; i < list->length && eval->error == NULL; i++)
    {
      VcValue *pair[] = { vc_operate (eval, VC_OP_PLUS, start, vc_value_int (eval, (gint64) i)),
                          list->items[i] };
      vc_list_append (eval, result, vc_value_sequence (eval, VC_VALUE_TUPLE, pair, 2));
    }
  return result;
}

static VcValue *
builtin_fail (VcEval *eval, const VcInvocation *call)
{
  VcValue *message = call->arguments[0] != NULL ? call->arguments[0] : eval->none;
  const char *text = vc_value_text (eval, message);
  return vc_eval_mistake (eval, "Bazel would fail here: %.*s",
                          text != NULL ? (int) MIN (strcspn (text, "\n"), 200) : 6,
                          text != NULL ? text : "fail()");
}

/* The variant is TRUE for hasattr. */
static VcValue *
builtin_getattr (VcEval *eval, const VcInvocation *call)
{
  VcValue *object = call->arguments[0];
  const char *name = call->arguments[1]->text;
  VcValue *member = vc_eval_member (eval, object, name);
  /* An unknown member that is no field only says that the object is not known in full. */
  gboolean open = vc_is_unknown (member) && vc_table_get (&object->table, name) == NULL;
  if (call->variant && !open)
    return vc_value_bool (eval, member != NULL);
  if (member == NULL)
    member = call->arguments[2];
  return member != NULL ? member
                        : vc_eval_mistake (eval, "a value of type %s has no `%.80s`",
                                           vc_value_type (object), name);
}

/* Java's String.hashCode, as the language requires. */
static VcValue *
builtin_hash (VcEval *eval, const VcInvocation *call)
{
  const VcValue *string = call->arguments[0];
  guint32 hash = 0;
  vc_eval_spend (eval, string->length / 16, 0);
  for (gsize i = 0; i < string->length; i++)
    hash = hash * 31 + (guchar) string->text[i];
  return vc_value_int (eval, (gint32) hash);
}

static VcValue *
builtin_len (VcEval *eval, const VcInvocation *call)
{
  VcValue *value = call->arguments[0];
  if (value->kind < VC_VALUE_STRING || value->kind > VC_VALUE_SET)
    return vc_eval_mistake (eval, "a value of type %s has no length", vc_value_type (value));
  if (value->kind == VC_VALUE_RANGE)
    return vc_value_int (eval, value->range.count);
  return vc_value_int (eval,
                       value->kind >= VC_VALUE_DICT ? value->table.count : (gint64) value->length);
}

/* The variant is the kind. */
static VcValue *
builtin_list (VcEval *eval, const VcInvocation *call)
{
  const VcValue *list = call->arguments[0];
  return vc_value_sequence (eval, call->variant, list != NULL ? list->items : NULL,
                            list != NULL ? list->length : 0);
}

static VcValue *
builtin_none (VcEval *eval, const VcInvocation *call G_GNUC_UNUSED)
{
  return eval->none;
}

static VcValue *
builtin_range (VcEval *eval, const VcInvocation *call)
{
  VcValue *const *bounds = call->arguments;
  gint64 start = bounds[1] != NULL ? bounds[0]->number : 0;
  gint64 end = bounds[bounds[1] != NULL]->number;
  gint64 step = bounds[2] != NULL ? bounds[2]->number : 1;
  if (step == 0)
    return vc_eval_mistake (eval, "the step of a range cannot be zero");
  guint64 distance = step > 0 ? (guint64) end - (guint64) start : (guint64) start - (guint64) end;
  guint64 stride = step > 0 ? (guint64) step : -(guint64) step;
  VcValue *range = vc_value_new (eval, VC_VALUE_RANGE);
  range->range.start = start;
  range->range.step = step;
  if (step > 0 ? start < end : start > end)
    range->range.count = (gint64) MIN ((distance - 1) / stride + 1, G_MAXINT64);
  return range;
}

static VcValue *
builtin_reversed (VcEval *eval, const VcInvocation *call)
{
  return vc_list_reversed (eval, call->arguments[0]);
}

typedef struct
{
  VcEval *eval;
  int direction;
  VcValue *unknown;
} Sort;

static int
compare_keys (gconstpointer a, gconstpointer b, gpointer data)
{
  Sort *sort = data;
  int order
      = vc_value_order (sort->eval, *(VcValue *const *) a, *(VcValue *const *) b, &sort->unknown);
  return sort->direction * ((order > 0) - (order < 0));
}

static VcValue *
sort_items (VcEval *eval, VcValue *list, VcValue *key, gboolean reverse)
{
  if (vc_is_unknown (list))
    return list;
  Sort sort = { eval, reverse ? -1 : 1, NULL };
  VcValue *pairs = vc_value_new (eval, VC_VALUE_LIST), *item;
  for (gsize i = 0; eval->error == NULL && (item = vc_eval_nth (eval, list, i)) != NULL; i++)
    {
      VcInvocation call = { .positional = &item, .count = 1 };
      vc_heap_hold (&eval->heap, item);
      VcValue *pair[] = { vc_value_truth (key) ? vc_eval_call (eval, key, &call) : item, item };
      vc_list_extend (eval, pairs, pair, 2);
    }
  if (pairs->length > 0)
    g_qsort_with_data (pairs->items, (int) (pairs->length / 2), 2 * sizeof item, compare_keys,
                       &sort);
  VcValue *result = vc_value_new (eval, VC_VALUE_LIST);
  for (gsize i = 1; i < pairs->length; i += 2)
    vc_list_append (eval, result, pairs->items[i]);
  return sort.unknown != NULL ? sort.unknown : result;
}

VcValue *
vc_list_sorted (VcEval *eval, VcValue *list)
{
  return sort_items (eval, list, NULL, FALSE);
}

static VcValue *
builtin_sorted (VcEval *eval, const VcInvocation *call)
{
  return sort_items (eval, call->arguments[0], call->arguments[1],
                     vc_value_truth (call->arguments[2]));
}

/* The variant is TRUE for max. */
static VcValue *
builtin_min (VcEval *eval, const VcInvocation *call)
{
  VcValue *list = call->count == 1
                      ? vc_value_items (eval, call->positional[0])
                      : vc_value_sequence (eval, VC_VALUE_LIST, call->positional, call->count);
  VcValue *key = vc_table_get (&call->keywords, "key");
  return vc_is_unknown (key) ? key
                             : vc_value_index (eval, sort_items (eval, list, key, call->variant),
                                               vc_value_int (eval, 0));
}

/* The variant is TRUE for repr. */
static VcValue *
builtin_str (VcEval *eval, const VcInvocation *call)
{
  if (call->arguments[0]->kind == VC_VALUE_STRING && !call->variant)
    return call->arguments[0];
  VcBuilder builder = { .eval = eval };
  vc_builder_add (&builder, call->arguments[0], call->variant);
  return vc_builder_finish (&builder);
}

static VcValue *
builtin_struct (VcEval *eval, const VcInvocation *call)
{
  VcValue *value = vc_value_object (eval, &vc_struct_class, NULL);
  value->table = call->keywords;
  return value;
}

static VcValue *
builtin_type (VcEval *eval, const VcInvocation *call)
{
  return vc_value_string (eval, vc_value_type (call->arguments[0]));
}

static VcValue *
builtin_zip (VcEval *eval, const VcInvocation *call)
{
  VcValue *lists = vc_value_new (eval, VC_VALUE_LIST), *result = vc_value_new (eval, VC_VALUE_LIST);
  for (gsize i = 0; i < call->count; i++)
    {
      VcValue *list = vc_eval_iterable (eval, call->positional[i]);
      if (vc_is_unknown (list))
        return list;
      vc_list_append (eval, lists, list);
    }
  for (gsize row = 0; lists->length > 0 && eval->error == NULL; row++)
    {
      VcValue *tuple = vc_value_new (eval, VC_VALUE_TUPLE);
      for (gsize i = 0; i < lists->length; i++)
        {
          VcValue *item = vc_eval_nth (eval, lists->items[i], row);
          if (item == NULL)
            return result;
          vc_list_append (eval, tuple, item);
        }
      vc_list_append (eval, result, tuple);
    }
  return result;
}

const VcBuiltin vc_universe[] = {
  { "abs", "v:x", builtin_abs, 0, FALSE },
  { "all", "l:x", builtin_any, FALSE, FALSE },
  { "any", "l:x", builtin_any, TRUE, FALSE },
  { "bool", "v:x?", builtin_bool, 0, FALSE },
  { "depset", "l:direct? s:order? l:transitive?", vc_builtin_depset, 0, FALSE },
  { "dict", "* **", builtin_dict, 0, FALSE },
  { "dir", "v:x", builtin_dir, 0, FALSE },
  { "enumerate", "l:list i:start?", builtin_enumerate, 0, FALSE },
  { "fail", "a:msg? * **", builtin_fail, 0, FALSE },
  { "float", "v:x?", vc_builtin_float, 0, FALSE },
  { "getattr", "v:x s:name a:default?", builtin_getattr, FALSE, FALSE },
  { "hasattr", "v:x s:name", builtin_getattr, TRUE, FALSE },
  { "hash", "s:value", builtin_hash, 0, FALSE },
  { "int", "v:x i:base?", vc_builtin_int, 0, FALSE },
  { "len", "v:x", builtin_len, 0, FALSE },
  { "list", "l:x?", builtin_list, VC_VALUE_LIST, FALSE },
  { "max", "* **", builtin_min, TRUE, FALSE },
  { "min", "* **", builtin_min, FALSE, FALSE },
  { "print", "* **", builtin_none, 0, FALSE },
  { "range", "i:start i:stop? i:step?", builtin_range, 0, FALSE },
  { "repr", "v:x", builtin_str, TRUE, FALSE },
  { "reversed", "l:sequence", builtin_reversed, 0, FALSE },
  { "set", "l:elements?", vc_builtin_set, 0, FALSE },
  { "sorted", "l:iterable v:key? v:reverse?", builtin_sorted, 0, FALSE },
  { "str", "v:x", builtin_str, FALSE, FALSE },
  { "struct", "**", builtin_struct, 0, FALSE },
  { "tuple", "l:x?", builtin_list, VC_VALUE_TUPLE, FALSE },
  { "type", "v:x", builtin_type, 0, FALSE },
  { "zip", "*", builtin_zip, 0, FALSE },
  { 0 },
};
