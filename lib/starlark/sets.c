/* Sets, and Bazel's depsets. A set is a table whose values are None. */
#include "starlark/interpreter.h"

#include <string.h>

/* A new set of what a loop over @value meets, or an unknown value. */
static VcValue *
set_of (VcEval *eval, VcValue *value)
{
  VcValue *items = vc_value_items (eval, value), *set = vc_value_new (eval, VC_VALUE_SET);
  if (vc_is_unknown (items))
    return items;
  for (gsize i = 0; i < items->length; i++)
    {
      VcValue *unknown = vc_table_insert (eval, &set->table, items->items[i], eval->none);
      if (unknown != NULL)
        return unknown;
    }
  return set;
}

VcValue *
vc_builtin_set (VcEval *eval, const VcInvocation *call)
{
  return call->arguments[0] != NULL ? set_of (eval, call->arguments[0])
                                    : vc_value_new (eval, VC_VALUE_SET);
}

/* Adds the elements of @from that are in @other if @inside, or else those that are not. */
static void
add_filtered (VcEval *eval, VcValue *set, const VcValue *from, const VcValue *other,
              gboolean inside)
{
  for (VcBinding *entry = NULL; (entry = vc_table_next (&from->table, entry)) != NULL;)
    if ((vc_table_lookup (eval, &other->table, entry->key) != NULL) == inside)
      vc_table_insert (eval, &set->table, entry->key, eval->none);
}

VcValue *
vc_set_operate (VcEval *eval, VcOp op, const VcValue *a, const VcValue *b)
{
  if (op != VC_OP_PIPE && op != VC_OP_AMPERSAND && op != VC_OP_MINUS && op != VC_OP_CARET)
    return NULL;
  VcValue *result = vc_value_new (eval, VC_VALUE_SET);
  if (op == VC_OP_PIPE)
    vc_table_update (eval, &result->table, &a->table);
  else
    add_filtered (eval, result, a, b, op == VC_OP_AMPERSAND);
  if (op == VC_OP_PIPE || op == VC_OP_CARET)
    add_filtered (eval, result, b, a, FALSE);
  return result;
}

/* The variant is the operator. */
static VcValue *
set_combine (VcEval *eval, const VcInvocation *call)
{
  VcValue *result = set_of (eval, call->self);
  for (gsize i = 0; i < call->count; i++)
    result = vc_operate (eval, call->variant, result, set_of (eval, call->positional[i]));
  return result;
}

/* The same in place. */
static VcValue *
set_change (VcEval *eval, const VcInvocation *call)
{
  VcValue *result = set_combine (eval, call);
  if (vc_is_unknown (result))
    vc_value_forget (call->self, result);
  else
    call->self->table = result->table;
  return eval->none;
}

/* Unlike the other changes this copies nothing, so that a loop which fills a set is linear. */
static VcValue *
set_update (VcEval *eval, const VcInvocation *call)
{
  for (gsize i = 0; i < call->count && !vc_is_unknown (call->self); i++)
    {
      VcValue *more = set_of (eval, call->positional[i]);
      if (vc_is_unknown (more))
        vc_value_forget (call->self, more);
      else
        vc_table_update (eval, &call->self->table, &more->table);
    }
  return eval->none;
}

enum
{
  DISJOINT,
  SUBSET,
  SUPERSET,
};

static VcValue *
set_relate (VcEval *eval, const VcInvocation *call)
{
  VcValue *other = set_of (eval, call->arguments[0]);
  VcOp op = call->variant == DISJOINT ? VC_OP_AMPERSAND : VC_OP_MINUS;
  VcValue *rest = call->variant == SUPERSET ? vc_operate (eval, op, other, call->self)
                                            : vc_operate (eval, op, call->self, other);
  return vc_operate_unary (eval, VC_OP_NOT, rest);
}

enum
{
  ADD,
  DISCARD,
  REMOVE,
};

static VcValue *
set_put (VcEval *eval, const VcInvocation *call)
{
  VcTable *table = &call->self->table;
  guint32 count = table->count;
  VcValue *unknown
      = vc_table_insert (eval, table, call->arguments[0], call->variant == ADD ? eval->none : NULL);
  if (unknown != NULL)
    vc_value_forget (call->self, unknown);
  else if (call->variant == REMOVE && table->count == count)
    return vc_eval_mistake (eval, "the set does not hold this element");
  return eval->none;
}

static VcValue *
set_pop (VcEval *eval, const VcInvocation *call)
{
  const VcBinding *first = vc_table_next (&call->self->table, NULL);
  if (first == NULL)
    return vc_eval_mistake (eval, "the set is empty");
  VcValue *element = first->key;
  vc_table_insert (eval, &call->self->table, element, NULL);
  return element;
}

const VcBuiltin vc_set_methods[] = {
  { "add", "v:element", set_put, ADD, TRUE },
  { "clear", "", vc_dict_clear, 0, TRUE },
  { "difference", "*", set_combine, VC_OP_MINUS, FALSE },
  { "difference_update", "*", set_change, VC_OP_MINUS, TRUE },
  { "discard", "v:element", set_put, DISCARD, TRUE },
  { "intersection", "*", set_combine, VC_OP_AMPERSAND, FALSE },
  { "intersection_update", "*", set_change, VC_OP_AMPERSAND, TRUE },
  { "isdisjoint", "v:other", set_relate, DISJOINT, FALSE },
  { "issubset", "v:other", set_relate, SUBSET, FALSE },
  { "issuperset", "v:other", set_relate, SUPERSET, FALSE },
  { "pop", "", set_pop, 0, TRUE },
  { "remove", "v:element", set_put, REMOVE, TRUE },
  { "symmetric_difference", "v:other", set_combine, VC_OP_CARET, FALSE },
  { "symmetric_difference_update", "v:other", set_change, VC_OP_CARET, TRUE },
  { "union", "*", set_combine, VC_OP_PIPE, FALSE },
  { "update", "*", set_update, 0, TRUE },
  { 0 },
};

static VcValue *
depset_to_list (VcEval *eval, const VcInvocation *call)
{
  const VcDepset *depset = call->self->data;
  return vc_value_sequence (eval, VC_VALUE_LIST, depset->list->items, depset->list->length);
}

static const VcBuiltin depset_methods[] = {
  { "to_list", "", depset_to_list, 0, FALSE },
  { 0 },
};

const VcClass vc_depset_class = { .name = "depset", .methods = depset_methods };

/* The lists of the depsets in @transitive, which may be NULL; or an unknown value. */
static VcValue *
member_lists (VcEval *eval, const VcValue *transitive, const char *order)
{
  VcValue *lists = vc_value_new (eval, VC_VALUE_LIST);
  for (gsize i = 0; transitive != NULL && i < transitive->length; i++)
    {
      VcValue *member = transitive->items[i];
      if (vc_is_unknown (member))
        return member;
      if (!vc_is_object (member, &vc_depset_class))
        return vc_eval_mistake (eval, "`transitive` takes depsets, not %s", vc_value_type (member));
      const VcDepset *depset = member->data;
      if ((strcmp (order, "topological") == 0) != (strcmp (depset->order, "topological") == 0)
          && depset->list->length > 1)
        return vc_value_unknown (eval, "how two orders of depsets mix is up to Bazel");
      vc_list_append (eval, lists, depset->list);
    }
  return lists;
}

VcValue *
vc_builtin_depset (VcEval *eval, const VcInvocation *call)
{
  static const char *const orders[] = { "default", "postorder", "preorder", "topological", NULL };
  const char *order = call->arguments[1] != NULL ? call->arguments[1]->text : "default";
  if (!g_strv_contains (orders, order))
    return vc_eval_mistake (eval, "a depset has no order \"%.80s\"", order);
  VcValue *direct = vc_value_items (eval, vc_builtin_set (eval, call));
  VcValue *lists = member_lists (eval, call->arguments[2], order);
  if (vc_is_unknown (direct) || vc_is_unknown (lists))
    return vc_is_unknown (direct) ? direct : lists;

  /* An element keeps its first place, or in topological order its last. */
  gboolean backwards = strcmp (order, "topological") == 0;
  gboolean direct_first = backwards || strcmp (order, "preorder") == 0;
  vc_list_splice (eval, lists, direct_first ? 0 : lists->length, 0, direct);
  VcValue *all = vc_value_new (eval, VC_VALUE_LIST);
  for (gsize i = 0; i < lists->length; i++)
    vc_list_extend (eval, all, lists->items[i]->items, lists->items[i]->length);
  if (backwards)
    all = vc_list_reversed (eval, all);
  all = vc_value_items (eval, set_of (eval, all));
  if (vc_is_unknown (all))
    return all;

  VcDepset *depset = vc_heap_new (&eval->heap, VcDepset, 1);
  *depset = (VcDepset){ backwards ? vc_list_reversed (eval, all) : all, order };
  return vc_value_object (eval, &vc_depset_class, depset);
}
