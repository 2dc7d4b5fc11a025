/* The methods of lists and dicts. */
#include "starlark/interpreter.h"

static VcValue *
list_append (VcEval *eval, const VcInvocation *call)
{
  vc_list_append (eval, call->self, call->arguments[0]);
  return eval->none;
}

static VcValue *
list_clear (VcEval *eval, const VcInvocation *call)
{
  call->self->length = 0;
  return eval->none;
}

static VcValue *
list_extend (VcEval *eval, const VcInvocation *call)
{
  vc_list_extend (eval, call->self, call->arguments[0]->items, call->arguments[0]->length);
  return eval->none;
}

static VcValue *
list_index (VcEval *eval, const VcInvocation *call)
{
  const VcValue *list = call->self;
  gsize end = vc_clamp_index (call->arguments[2], list->length, list->length);
  for (gsize i = vc_clamp_index (call->arguments[1], list->length, 0);
       i < end && vc_eval_spend (eval, 1, 0); i++)
    {
      VcValue *equal = vc_value_equal (eval, list->items[i], call->arguments[0]);
      if (equal != eval->truths[FALSE])
        return vc_is_unknown (equal) ? equal : vc_value_int (eval, (gint64) i);
    }
  return vc_eval_mistake (eval, "the list does not hold this item");
}

static VcValue *
list_insert (VcEval *eval, const VcInvocation *call)
{
  vc_list_splice (eval, call->self, vc_clamp_index (call->arguments[0], call->self->length, 0), 0,
                  call->arguments[1]);
  return eval->none;
}

static VcValue *
list_pop (VcEval *eval, const VcInvocation *call)
{
  VcValue *list = call->self;
  VcValue *index = call->arguments[0] != NULL ? call->arguments[0] : vc_value_int (eval, -1);
  VcValue *item = vc_value_index (eval, list, index);
  if (index->number >= -(gint64) list->length && index->number < (gint64) list->length)
    vc_list_splice (eval, list, vc_clamp_index (index, list->length, 0), 1, NULL);
  return item;
}

static VcValue *
list_remove (VcEval *eval, const VcInvocation *call)
{
  VcValue *index = list_index (eval, call);
  if (vc_is_unknown (index))
    vc_value_forget (call->self, index);
  else
    vc_list_splice (eval, call->self, (gsize) index->number, 1, NULL);
  return eval->none;
}

const VcBuiltin vc_list_methods[] = {
  { "append", "a:item", list_append, 0, TRUE },
  { "clear", "", list_clear, 0, TRUE },
  { "extend", "l:items", list_extend, 0, TRUE },
  { "index", "v:x i:start? i:end?", list_index, 0, FALSE },
  { "insert", "i:index a:item", list_insert, 0, TRUE },
  { "pop", "i:i?", list_pop, 0, TRUE },
  { "remove", "v:x", list_remove, 0, TRUE },
  { 0 },
};

enum
{
  KEYS,
  VALUES,
  ITEMS,
};

VcValue *
vc_dict_clear (VcEval *eval, const VcInvocation *call)
{
  call->self->table = (VcTable){ 0 };
  return eval->none;
}

static VcValue *
dict_get (VcEval *eval, const VcInvocation *call)
{
  VcValue *value = vc_table_lookup (eval, &call->self->table, call->arguments[0]);
  if (value == NULL)
    value = call->arguments[1];
  return value != NULL ? value : eval->none;
}

static VcValue *
pair_of (VcEval *eval, VcBinding *entry)
{
  VcValue *pair[] = { vc_binding_key (eval, entry), entry->value };
  return vc_value_sequence (eval, VC_VALUE_TUPLE, pair, 2);
}

static VcValue *
dict_list (VcEval *eval, const VcInvocation *call)
{
  VcValue *list = vc_value_new (eval, VC_VALUE_LIST);
  for (VcBinding *entry = NULL;
       eval->error == NULL && (entry = vc_table_next (&call->self->table, entry)) != NULL;)
    if (call->variant == ITEMS)
      vc_list_append (eval, list, pair_of (eval, entry));
    else
      vc_list_append (eval, list,
                      call->variant == KEYS ? vc_binding_key (eval, entry) : entry->value);
  return list;
}

static VcValue *
dict_pop (VcEval *eval, const VcInvocation *call)
{
  VcValue *value = call->arguments[1] != NULL
                       ? dict_get (eval, call)
                       : vc_value_index (eval, call->self, call->arguments[0]);
  vc_value_set_index (eval, call->self, call->arguments[0], NULL);
  return value;
}

static VcValue *
dict_popitem (VcEval *eval, const VcInvocation *call)
{
  VcBinding *first = vc_table_next (&call->self->table, NULL);
  if (first == NULL)
    return vc_eval_mistake (eval, "the dict is empty");
  VcValue *pair = pair_of (eval, first);
  vc_value_set_index (eval, call->self, first->key, NULL);
  return pair;
}

static VcValue *
dict_setdefault (VcEval *eval, const VcInvocation *call)
{
  VcValue *value = dict_get (eval, call);
  vc_value_set_index (eval, call->self, call->arguments[0], value);
  return value;
}

VcValue *
vc_dict_update (VcEval *eval, const VcInvocation *call)
{
  VcValue *dict = call->self, *more = call->count > 0 ? call->positional[0] : NULL;
  if (call->count > 1)
    more = vc_eval_mistake (eval, "a dict is made from one argument at most");
  if (more != NULL && more->kind == VC_VALUE_DICT)
    vc_table_update (eval, &dict->table, &more->table);
  else if (more != NULL)
    more = vc_value_items (eval, more);
  for (gsize i = 0; vc_is_sequence (more) && i < more->length && eval->error == NULL; i++)
    {
      VcValue *pair = vc_value_items (eval, more->items[i]);
      if (vc_is_unknown (pair) || pair->length != 2)
        more = vc_is_unknown (pair) ? pair : vc_eval_mistake (eval, "a dict is made of pairs");
      else
        vc_value_set_index (eval, dict, pair->items[0], pair->items[1]);
    }
  if (vc_is_unknown (more))
    vc_value_forget (dict, more);
  if (!vc_is_unknown (dict))
    vc_table_update (eval, &dict->table, &call->keywords);
  return eval->none;
}

const VcBuiltin vc_dict_methods[] = {
  { "clear", "", vc_dict_clear, 0, TRUE },
  { "get", "v:key a:default?", dict_get, 0, FALSE },
  { "items", "", dict_list, ITEMS, FALSE },
  { "keys", "", dict_list, KEYS, FALSE },
  { "pop", "v:key a:default?", dict_pop, 0, TRUE },
  { "popitem", "", dict_popitem, 0, TRUE },
  { "setdefault", "v:key a:default?", dict_setdefault, 0, TRUE },
  { "update", "* **", vc_dict_update, 0, TRUE },
  { "values", "", dict_list, VALUES, FALSE },
  { 0 },
};
