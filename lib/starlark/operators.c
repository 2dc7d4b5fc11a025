#include "starlark/interpreter.h"

#include <string.h>

static VcValue *
repeat (VcEval *eval, VcValue *value, gint64 times)
{
  gsize count = value->length > 0 ? CLAMP (times, 0, VC_MAX_STARLARK_BYTES) : 0;
  if (!vc_eval_spend (eval, 0, count * value->length))
    return eval->stopped;
  VcValue *result = value->kind == VC_VALUE_STRING ? vc_value_string (eval, "")
                                                   : vc_value_new (eval, value->kind);
  for (; count > 0 && eval->error == NULL; count /= 2)
    {
      if (count % 2 == 1)
        result = vc_value_concat (eval, result, value);
      if (count > 1 && eval->error == NULL)
        value = vc_value_concat (eval, value, value);
    }
  return result;
}

static gboolean
range_contains (const VcValue *range, gint64 number)
{
  gint64 start = range->range.start, step = range->range.step;
  guint64 distance
      = step > 0 ? (guint64) number - (guint64) start : (guint64) start - (guint64) number;
  guint64 stride = step > 0 ? (guint64) step : -(guint64) step;
  return (step > 0 ? number >= start : number <= start) && distance % stride == 0
         && distance / stride < (guint64) range->range.count;
}

static VcValue *
contains (VcEval *eval, VcValue *container, VcValue *item)
{
  if (container->kind == VC_VALUE_STRING && item->kind == VC_VALUE_STRING)
    return vc_value_bool (
        eval, vc_eval_spend (eval, container->length / VC_BYTES_PER_STEP, 0)
                  && memmem (container->text, container->length, item->text, item->length) != NULL);
  if (container->kind == VC_VALUE_RANGE)
    return vc_value_bool (eval,
                          item->kind == VC_VALUE_INT && range_contains (container, item->number));
  if (container->kind == VC_VALUE_DICT || container->kind == VC_VALUE_SET)
    {
      /* A lookup cannot tell a key that is unknown from such a value. */
      VcValue *unknown
          = item->kind > VC_VALUE_STRING ? vc_table_lookup (eval, &(VcTable){ 0 }, item) : NULL;
      return unknown != NULL
                 ? unknown
                 : vc_value_bool (eval, vc_table_lookup (eval, &container->table, item) != NULL);
    }
  VcValue *items = vc_value_items (eval, container);
  VcValue *found = vc_is_unknown (items) ? items : eval->truths[FALSE];
  for (gsize i = 0; !vc_is_unknown (items) && i < items->length; i++)
    {
      if (i % 8 == 7 && !vc_eval_spend (eval, 1, 0))
        return eval->stopped;
      VcValue *equal = vc_value_equal (eval, items->items[i], item);
      if (vc_value_truth (equal))
        return equal;
      found = vc_is_unknown (equal) ? equal : found;
    }
  return found;
}

static VcValue *
compare (VcEval *eval, VcOp op, VcValue *a, VcValue *b)
{
  if (op == VC_OP_EQUAL || op == VC_OP_UNEQUAL || op == VC_OP_IN || op == VC_OP_NOT_IN)
    {
      VcValue *answer = op >= VC_OP_IN ? contains (eval, b, a) : vc_value_equal (eval, a, b);
      return op == VC_OP_EQUAL || op == VC_OP_IN ? answer
                                                 : vc_operate_unary (eval, VC_OP_NOT, answer);
    }
  VcValue *unknown = NULL;
  int order = vc_value_order (eval, a, b, &unknown);
  if (unknown != NULL)
    return unknown;
  if (order == 0)
    return vc_value_bool (eval, op == VC_OP_AT_MOST || op == VC_OP_AT_LEAST);
  return vc_value_bool (eval, order < 0 ? op <= VC_OP_AT_MOST : op >= VC_OP_MORE);
}

static gboolean
has_length (const VcValue *value)
{
  return value->kind == VC_VALUE_STRING || vc_is_sequence (value);
}

VcValue *
vc_operate (VcEval *eval, VcOp op, VcValue *a, VcValue *b)
{
  if (vc_is_unknown (a) || vc_is_unknown (b))
    return vc_is_unknown (a) ? a : b;
  if (op <= VC_OP_NOT_IN)
    return compare (eval, op, a, b);
  VcValue *result = NULL;
  if (vc_is_number (a) && vc_is_number (b))
    result = vc_number_operate (eval, op, a, b);
  else if (a->kind == VC_VALUE_SET && b->kind == VC_VALUE_SET)
    result = vc_set_operate (eval, op, a, b);
  if (result != NULL)
    return result;
  if (op == VC_OP_PLUS && a->kind == b->kind && has_length (a))
    return vc_value_concat (eval, a, b);
  if (op == VC_OP_PERCENT && a->kind == VC_VALUE_STRING)
    return vc_string_percent (eval, a, b);
  if (op == VC_OP_STAR && has_length (a) && b->kind == VC_VALUE_INT)
    return repeat (eval, a, b->number);
  if (op == VC_OP_STAR && has_length (b) && a->kind == VC_VALUE_INT)
    return repeat (eval, b, a->number);
  if ((op == VC_OP_PIPE || op == VC_OP_PLUS) && a->kind == VC_VALUE_DICT && b->kind == a->kind)
    {
      VcValue *both = vc_value_new (eval, VC_VALUE_DICT);
      vc_table_update (eval, &both->table, &a->table);
      vc_table_update (eval, &both->table, &b->table);
      return both;
    }
  return vc_eval_mistake (eval, "this operator does not take %s and %s", vc_value_type (a),
                          vc_value_type (b));
}

VcValue *
vc_operate_unary (VcEval *eval, VcOp op, VcValue *value)
{
  if (vc_is_unknown (value))
    return value;
  if (op == VC_OP_NOT)
    return vc_value_bool (eval, !vc_value_truth (value));
  if (value->kind == VC_VALUE_FLOAT && op != VC_OP_TILDE)
    return vc_value_float (eval, op == VC_OP_MINUS ? -value->real : value->real);
  if (value->kind != VC_VALUE_INT)
    return vc_eval_mistake (eval, "this operator does not take %s", vc_value_type (value));
  return op == VC_OP_TILDE ? vc_value_int (eval, ~value->number)
                           : vc_number_operate (eval, op, vc_value_int (eval, 0), value);
}

/* Gives an unknown value if @index is not a place in @value. */
static VcValue *
locate (VcEval *eval, const VcValue *value, const VcValue *index, gsize *at)
{
  if (index->kind != VC_VALUE_INT || (!has_length (value) && value->kind != VC_VALUE_RANGE))
    return vc_eval_mistake (eval, "cannot index %s with %s", vc_value_type (value),
                            vc_value_type (index));
  gint64 length = has_length (value) ? (gint64) value->length : value->range.count;
  if (index->number < -length || index->number >= length)
    return vc_eval_mistake (eval, "index %" G_GINT64_FORMAT " is out of range", index->number);
  *at = (gsize) (index->number + (index->number < 0 ? length : 0));
  return NULL;
}

VcValue *
vc_value_index (VcEval *eval, VcValue *value, VcValue *index)
{
  if (vc_is_unknown (value) || vc_is_unknown (index))
    return vc_is_unknown (value) ? value : index;
  if (value->kind == VC_VALUE_DICT)
    {
      VcValue *found = vc_table_lookup (eval, &value->table, index);
      const char *text = vc_value_text (eval, index);
      return found != NULL ? found
                           : vc_eval_mistake (eval, "the dict has no key %.80s",
                                              text != NULL ? text : "like this");
    }
  gsize at = 0;
  VcValue *unknown = locate (eval, value, index, &at);
  if (unknown != NULL)
    return unknown;
  return value->kind == VC_VALUE_STRING ? vc_value_substring (eval, value, at, at + 1)
                                        : vc_eval_nth (eval, value, at);
}

void
vc_value_set_index (VcEval *eval, VcValue *container, VcValue *index, VcValue *value)
{
  if (vc_is_unknown (container))
    return;
  if (container->kind != VC_VALUE_DICT && container->kind != VC_VALUE_LIST)
    {
      vc_eval_mistake (eval, "a %s cannot be changed", vc_value_type (container));
      return;
    }
  if (!vc_value_may_change (eval, container))
    return;
  gsize at = 0;
  VcValue *unknown = index;
  if (container->kind == VC_VALUE_DICT)
    unknown = vc_table_insert (eval, &container->table, index, value);
  else if (!vc_is_unknown (index))
    unknown = locate (eval, container, index, &at);
  if (unknown != NULL)
    vc_value_forget (container, unknown);
  else if (container->kind == VC_VALUE_LIST)
    vc_list_splice (eval, container, at, 1, value);
}

gsize
vc_clamp_index (const VcValue *index, gsize length, gsize otherwise)
{
  if (index == NULL || index->kind != VC_VALUE_INT)
    return otherwise;
  gint64 at = index->number + (index->number < 0 ? (gint64) length : 0);
  return (gsize) CLAMP (at, 0, (gint64) length);
}

/* A bound of a slice that runs backwards: from -1 to the last index. */
static gint64
clamp_backwards (const VcValue *index, gint64 length, gint64 otherwise)
{
  if (index->kind != VC_VALUE_INT)
    return otherwise;
  gint64 at = index->number + (index->number < 0 ? length : 0);
  return CLAMP (at, -1, length - 1);
}

/* The items of @range at every @step-th index from @at up to @end. */
static VcValue *
slice_range (VcEval *eval, VcValue *range, gint64 at, gint64 end, gint64 step)
{
  VcValue *slice = vc_value_new (eval, VC_VALUE_RANGE);
  gint64 distance = step > 0 ? end - at : at - end;
  slice->range.count = distance > 0 ? (distance - 1) / ABS (step) + 1 : 0;
  slice->range.start
      = (gint64) ((guint64) range->range.start + (guint64) at * (guint64) range->range.step);
  if (__builtin_mul_overflow (range->range.step, step, &slice->range.step))
    return vc_eval_mistake (eval, "the step of this range is too large");
  return slice;
}

VcValue *
vc_value_slice (VcEval *eval, VcValue *value, VcValue *const bounds[3])
{
  for (int i = 0; i < 3; i++)
    if (vc_is_unknown (bounds[i]))
      return bounds[i];
    else if (bounds[i]->kind != VC_VALUE_INT && bounds[i]->kind != VC_VALUE_NONE)
      return vc_eval_mistake (eval, "the bounds of a slice must be integers");
  gboolean string = value->kind == VC_VALUE_STRING;
  if (vc_is_unknown (value))
    return value;
  if (!has_length (value) && value->kind != VC_VALUE_RANGE)
    return vc_eval_mistake (eval, "a value of type %s has no slices", vc_value_type (value));
  gint64 step = bounds[2]->kind == VC_VALUE_INT ? CLAMP (bounds[2]->number, G_MININT, G_MAXINT) : 1;
  if (step == 0)
    return vc_eval_mistake (eval, "the step of a slice cannot be zero");
  gint64 length = has_length (value) ? (gint64) value->length : value->range.count;
  gint64 at = step > 0 ? (gint64) vc_clamp_index (bounds[0], (gsize) length, 0)
                       : clamp_backwards (bounds[0], length, length - 1);
  gint64 end = step > 0 ? (gint64) vc_clamp_index (bounds[1], (gsize) length, (gsize) length)
                        : clamp_backwards (bounds[1], length, -1);
  if (value->kind == VC_VALUE_RANGE)
    return slice_range (eval, value, at, end, step);
  if (string && step == 1)
    return vc_value_substring (eval, value, (gsize) at, (gsize) end);

  VcBuilder builder = { .eval = eval };
  VcValue *slice = string ? NULL : vc_value_new (eval, value->kind);
  for (; (step > 0 ? at < end : at > end) && eval->error == NULL; at += step)
    if (string)
      vc_builder_add_text (&builder, value->text + at, 1);
    else
      vc_list_append (eval, slice, value->items[at]);
  return string ? vc_builder_finish (&builder) : slice;
}
