/* Members and calls. */
#include "starlark/interpreter.h"

#include <string.h>

static const VcBuiltin *
find_method (const VcBuiltin *methods, const char *name)
{
  for (; methods != NULL && methods->name != NULL; methods++)
    if (methods->name[0] == name[0] && strcmp (methods->name, name) == 0)
      return methods;
  return NULL;
}

gboolean
vc_is_method_name (const char *name)
{
  return find_method (vc_string_methods, name) != NULL
         || find_method (vc_list_methods, name) != NULL
         || find_method (vc_dict_methods, name) != NULL
         || find_method (vc_depset_class.methods, name) != NULL;
}

const VcBuiltin *
vc_value_methods (const VcValue *value)
{
  static const VcBuiltin *const methods[VC_VALUE_BUILTIN + 1] = {
    [VC_VALUE_STRING] = vc_string_methods,
    [VC_VALUE_LIST] = vc_list_methods,
    [VC_VALUE_DICT] = vc_dict_methods,
    [VC_VALUE_SET] = vc_set_methods,
  };
  return value->kind == VC_VALUE_OBJECT ? value->class->methods : methods[value->kind];
}

VcValue *
vc_value_fields (VcEval *eval, VcValue *value)
{
  if (value->kind != VC_VALUE_OBJECT || value->class->fields == NULL)
    return NULL;
  return vc_list_sorted (eval, vc_value_items (eval, value->class->fields (eval, value)));
}

VcValue *
vc_eval_member (VcEval *eval, VcValue *value, const char *name)
{
  gboolean object = value->kind == VC_VALUE_OBJECT;
  VcValue *member = object ? vc_table_get (&value->table, name) : NULL;
  if (member != NULL || vc_is_unknown (value))
    return member != NULL ? member : value;
  const VcBuiltin *method = find_method (vc_value_methods (value), name);
  if (method == NULL)
    return object && value->class->member != NULL ? value->class->member (eval, value, name) : NULL;
  member = vc_value_new (eval, VC_VALUE_BUILTIN);
  member->builtin = method;
  member->self = value;
  return member;
}

/* Makes *@value suit @type (see VcBuiltin), or gives an unknown value. */
static VcValue *
convert_argument (VcEval *eval, const char *function, char type, VcValue **value)
{
  if (type == 'l')
    *value = vc_value_items (eval, *value);
  if (type != 'a' && vc_is_unknown (*value))
    return *value;
  if (type == 's' && (*value)->kind == VC_VALUE_STRING)
    vc_value_text (eval, *value);
  else if (type == 's' || (type == 'i' && (*value)->kind != VC_VALUE_INT))
    return vc_eval_mistake (eval, "%s wants %s, not %s", function,
                            type == 's' ? "a string" : "an integer", vc_value_type (*value));
  return NULL;
}

/* Fills in the call's @arguments, or gives an unknown value. */
static VcValue *
bind_builtin (VcEval *eval, const VcBuiltin *builtin, VcInvocation *call)
{
  const char *at = builtin->parameters;
  gsize index = 0, named = 0;
  for (; *at != '\0' && *at != '*'; index++, at += strspn (at, "? "))
    {
      char type = at[0], name[32] = "";
      gsize length = strcspn (at + 2, "? ");
      memcpy (name, at + 2, length);
      at += 2 + length;
      VcValue *value
          = index < call->count ? call->positional[index] : vc_table_get (&call->keywords, name);
      named += index >= call->count && value != NULL;
      if (value == eval->none && *at == '?' && type != 'v' && type != 'a')
        value = NULL;
      if (value == NULL && *at != '?')
        return vc_eval_mistake (eval, "%s needs `%s`", builtin->name, name);
      VcValue *unknown
          = value != NULL ? convert_argument (eval, builtin->name, type, &value) : NULL;
      if (unknown != NULL)
        return unknown;
      call->arguments[index] = value;
    }
  if ((call->count > index && !(at[0] == '*' && at[1] != '*'))
      || (call->keywords.count > named && strstr (at, "**") == NULL))
    return vc_eval_mistake (eval, "%s does not take these arguments", builtin->name);
  return NULL;
}

/* Is it a part of the language, which the host need not hear of? */
static gboolean
is_standard (const VcValue *function)
{
  const VcValue *self = function->self;
  if (self == NULL)
    return find_method (vc_universe, function->builtin->name) == function->builtin;
  return self->kind != VC_VALUE_OBJECT || self->class == &vc_json_class;
}

static VcValue *
call_builtin (VcEval *eval, const VcValue *function, VcInvocation *call)
{
  const VcBuiltin *builtin = function->builtin;
  VcValue *self = call->self = function->self;
  call->variant = builtin->variant;
  if (vc_is_unknown (self) || (builtin->mutates && !vc_value_may_change (eval, self)))
    return self;
  VcValue *unknown = bind_builtin (eval, builtin, call);
  if (eval->error != NULL)
    return eval->stopped;
  if (unknown == NULL)
    return builtin->run (eval, call);
  if (builtin->mutates)
    vc_value_forget (self, unknown);
  else if (!is_standard (function))
    eval->host->skipped_call (eval, unknown, call);
  return unknown;
}

/* Gives the keywords that are no parameter's to **, or fails. */
static VcValue *
bind_other_keywords (VcEval *eval, const VcInvocation *call, const char *function, VcScope *scope,
                     const VcExpr *rest)
{
  VcValue *others = rest != NULL ? vc_value_new (eval, VC_VALUE_DICT) : NULL;
  for (VcBinding *entry = NULL; (entry = vc_table_next (&call->keywords, entry)) != NULL;)
    if (vc_table_get (&scope->names, entry->text) != NULL)
      continue;
    else if (others != NULL)
      vc_table_set (eval, &others->table, entry->text, entry->value);
    else
      return vc_eval_mistake (eval, "%.80s has no parameter `%.80s`", function, entry->text);
  if (rest != NULL)
    vc_table_set (eval, &scope->names, rest->text, others);
  return NULL;
}

/* Defines the parameters in @scope, or gives an unknown value. */
static VcValue *
bind_parameters (VcEval *eval, const VcValue *function, const VcInvocation *call, VcScope *scope)
{
  const VcExpr *node = function->origin.node, *stars = NULL, *star = NULL;
  const char *name = node->text != NULL ? node->text : "the lambda";
  gsize used = 0;
  gboolean by_position = TRUE;
  for (guint i = 1; i < node->count && vc_eval_spend (eval, 1, 0); i++)
    {
      const VcExpr *parameter = node->children[i];
      if (parameter->kind == VC_EXPR_SPREAD)
        {
          *(parameter->op == VC_OP_STARS ? &stars : &star) = parameter->children[0];
          by_position = FALSE;
          continue;
        }
      VcValue *value = vc_table_get (&call->keywords, parameter->text);
      if (by_position && used < call->count && value != NULL)
        return vc_eval_mistake (eval, "%.80s is given `%.80s` twice", name, parameter->text);
      if (by_position && used < call->count)
        value = call->positional[used++];
      if (value == NULL && (value = function->function.defaults[i]) == NULL)
        return vc_eval_mistake (eval, "%.80s needs `%.80s`", name, parameter->text);
      vc_table_set (eval, &scope->names, parameter->text, value);
    }
  if (star == NULL && used < call->count)
    return vc_eval_mistake (eval, "%.80s is given too many arguments", name);
  VcValue *unknown = bind_other_keywords (eval, call, name, scope, stars);
  if (star != NULL)
    vc_table_set (eval, &scope->names, star->text,
                  vc_value_sequence (eval, VC_VALUE_TUPLE,
                                     used < call->count ? call->positional + used : NULL,
                                     call->count - used));
  return unknown;
}

static VcValue *
call_function (VcEval *eval, VcValue *function, const VcInvocation *call)
{
  /* Our own functions, such as `maybe`, may be on the way to any of the user's. */
  if (function->function.running && function->origin.script->home != NULL)
    return vc_eval_mistake (eval, "Starlark allows no recursion");
  VcScope *scope = vc_eval_scope (eval, function->function.scope);
  VcValue *result = bind_parameters (eval, function, call, scope);
  if (result != NULL)
    {
      if (eval->doubt.cause != NULL)
        eval->host->skipped_call (eval, result, call);
      return result;
    }
  VcWhere caller = eval->here;
  const VcExpr *body = function->origin.node->children[0];
  eval->here = function->origin;
  function->function.running = TRUE;
  result = body->kind == VC_EXPR_BLOCK ? vc_eval_body (eval, scope, body)
                                       : vc_eval_expression (eval, scope, body);
  function->function.running = FALSE;
  eval->here = caller;
  return result;
}

VcValue *
vc_eval_call (VcEval *eval, VcValue *function, VcInvocation *call)
{
  if (!vc_eval_enter (eval))
    return eval->stopped;
  gsize held = eval->heap.held_count;
  VcValue *result = function;
  call->self = function;
  if (function->kind == VC_VALUE_FUNCTION)
    {
      result = call_function (eval, function, call);
      vc_heap_release (&eval->heap, held);
      vc_heap_hold (&eval->heap, result);
    }
  else if (function->kind == VC_VALUE_BUILTIN)
    result = call_builtin (eval, function, call);
  else if (function->kind == VC_VALUE_OBJECT && function->class->call != NULL)
    result = function->class->call (eval, call);
  else if (vc_is_unknown (function))
    eval->host->skipped_call (eval, function, call);
  else
    result
        = vc_eval_mistake (eval, "a value of type %s cannot be called", vc_value_type (function));
  eval->nesting--;
  return result;
}

static VcValue *
add_keyword (VcEval *eval, VcTable *keywords, const char *name, VcValue *value)
{
  if (name == NULL)
    return vc_eval_mistake (eval, "the keys after ** must be strings");
  guint count = keywords->count;
  vc_eval_spend (eval, 1 + strlen (name) / 16, 0);
  vc_table_set (eval, keywords, name, value);
  return keywords->count > count ? NULL : vc_eval_mistake (eval, "`%.80s` is given twice", name);
}

/* Gives an unknown value if the arguments that @value stands for are not known. */
static VcValue *
spread (VcEval *eval, VcOp op, VcValue *value, VcValue *positional, VcTable *keywords)
{
  if (op == VC_OP_STAR)
    value = vc_value_items (eval, value);
  if (vc_is_unknown (value))
    return value;
  if (op == VC_OP_STAR)
    vc_list_extend (eval, positional, value->items, value->length);
  else if (value->kind != VC_VALUE_DICT)
    return vc_eval_mistake (eval, "** needs a dict, not %s", vc_value_type (value));
  VcValue *unknown = NULL;
  for (VcBinding *entry = NULL; op == VC_OP_STARS && unknown == NULL
                                && (entry = vc_table_next (&value->table, entry)) != NULL;)
    unknown = add_keyword (eval, keywords, entry->text, entry->value);
  return unknown;
}

/* What to call in the place of @function if its arguments are @unknown. NULL if that needs no call.
 */
static VcValue *
without_arguments (VcValue *function, VcValue *unknown)
{
  if (vc_is_unknown (function))
    return function;
  if (function->kind != VC_VALUE_BUILTIN || !is_standard (function))
    return unknown;
  if (function->builtin->mutates)
    vc_value_forget (function->self, unknown);
  return NULL;
}

VcValue *
vc_eval_call_node (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  VcFrame *frame = vc_heap_alloc (&eval->heap, sizeof *frame + node->count * sizeof (VcValue *),
                                  VC_HEAP_POINTERS);
  frame->place = eval->here;
  frame->caller = eval->frame;
  VcValue *function = vc_eval_expression (eval, scope, node->children[0]);
  VcValue positional = { .kind = VC_VALUE_LIST };
  VcInvocation call = { 0 };
  VcValue *missing = NULL;
  for (guint i = 1; i < node->count; i++)
    {
      const VcExpr *argument = node->children[i];
      gboolean plain = argument->kind != VC_EXPR_KEYWORD && argument->kind != VC_EXPR_SPREAD;
      VcValue *value = vc_eval_expression (eval, scope, plain ? argument : argument->children[0]);
      VcValue *unknown = NULL;
      frame->values[i] = value;
      if (plain)
        vc_list_append (eval, &positional, value);
      else if (argument->kind == VC_EXPR_KEYWORD)
        unknown = add_keyword (eval, &call.keywords, argument->text, value);
      else
        unknown = spread (eval, argument->op, value, &positional, &call.keywords);
      if (unknown != NULL)
        missing = unknown;
    }
  if (missing != NULL && (function = without_arguments (function, missing)) == NULL)
    return missing;
  call.positional = positional.items;
  call.count = positional.length;
  frame->values[0] = function;
  eval->frame = frame;
  VcValue *result = vc_eval_call (eval, function, &call);
  eval->frame = frame->caller;
  return result;
}
