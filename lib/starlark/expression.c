#include "starlark/interpreter.h"

#include <string.h>

static VcValue *
evaluate_in_doubt (VcEval *eval, VcScope *scope, const VcExpr *node, VcValue *cause)
{
  VcDoubt outer = vc_doubt_begin (eval, cause);
  vc_eval_expression (eval, scope, node);
  vc_doubt_end (eval, outer);
  return cause;
}

static VcValue *
evaluate_sequence (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  VcValue *list = vc_value_new (eval, node->kind == VC_EXPR_LIST ? VC_VALUE_LIST : VC_VALUE_TUPLE);
  for (guint i = 0; i < node->count; i++)
    vc_list_append (eval, list, vc_eval_expression (eval, scope, node->children[i]));
  return list;
}

/* Adds an ENTRY to a dict or another expression to a list, unless that has become unknown. */
static void
add_element (VcEval *eval, VcScope *scope, const VcExpr *node, VcValue *result)
{
  gboolean entry = node->kind == VC_EXPR_ENTRY;
  VcValue *key = entry ? vc_eval_expression (eval, scope, node->children[0]) : NULL;
  VcValue *value = vc_eval_expression (eval, scope, entry ? node->children[1] : node);
  if (entry)
    vc_value_set_index (eval, result, key, value);
  else if (!vc_is_unknown (result) && vc_value_may_change (eval, result))
    vc_list_append (eval, result, value);
}

static void
run_clauses (VcEval *eval, VcScope *scope, const VcExpr *node, guint index, VcValue *result)
{
  if (index == node->count)
    {
      add_element (eval, scope, node->children[0], result);
      return;
    }
  if (!vc_eval_enter (eval))
    return;
  const VcExpr *clause = node->children[index];
  const VcExpr *target = clause->count == 2 ? clause->children[0] : NULL;
  VcValue *value = vc_eval_expression (eval, scope, clause->children[clause->count - 1]);
  VcValue *source = value;
  bool looped = source->looped;
  if (target != NULL)
    {
      value = vc_eval_iterable (eval, source);
      source->looped = true;
    }

  if (vc_is_unknown (value))
    {
      VcDoubt outer = vc_doubt_begin (eval, value);
      if (target != NULL)
        vc_eval_assign (eval, scope, target, value);
      run_clauses (eval, scope, node, index + 1, result);
      vc_doubt_end (eval, outer);
    }
  else if (target == NULL && vc_value_truth (value))
    run_clauses (eval, scope, node, index + 1, result);
  VcValue *item;
  gsize held = eval->heap.held_count;
  for (gsize i = 0;
       target != NULL && eval->error == NULL && (item = vc_eval_nth (eval, value, i)) != NULL; i++)
    {
      vc_eval_assign (eval, scope, target, item);
      run_clauses (eval, scope, node, index + 1, result);
      vc_heap_release (&eval->heap, held);
      vc_eval_tidy (eval);
    }
  source->looped = looped;
  eval->nesting--;
}

static VcValue *
evaluate_logic (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  VcDoubt outer = vc_doubt_now (eval);
  VcValue *value = NULL, *unknown = NULL;
  for (guint i = 0; i < node->count; i++)
    {
      value = vc_eval_expression (eval, scope, node->children[i]);
      if (vc_is_unknown (value))
        vc_doubt_begin (eval, unknown = value);
      else if (vc_value_truth (value) == (node->op == VC_OP_OR))
        break;
    }
  vc_doubt_end (eval, outer);
  return unknown != NULL ? unknown : value;
}

/* `name in native.existing_rules().keys()` is common, and must not copy the keys each time. */
static VcValue *
evaluate_container (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  const VcExpr *dot = node->kind == VC_EXPR_CALL && node->count == 1 ? node->children[0] : NULL;
  if (dot == NULL || dot->kind != VC_EXPR_DOT || strcmp (dot->text, "keys") != 0)
    return vc_eval_expression (eval, scope, node);
  VcValue *value = vc_eval_expression (eval, scope, dot->children[0]);
  VcValue *keys = value->kind != VC_VALUE_DICT ? vc_eval_member (eval, value, "keys") : NULL;
  return keys != NULL ? vc_eval_call (eval, keys, &(VcInvocation){ 0 }) : value;
}

static VcValue *
evaluate_binary (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  if (node->op == VC_OP_AND || node->op == VC_OP_OR)
    return evaluate_logic (eval, scope, node);
  gboolean search = node->op == VC_OP_IN || node->op == VC_OP_NOT_IN;
  VcValue *value = vc_eval_expression (eval, scope, node->children[0]);
  for (guint i = 1; i < node->count; i++)
    value = vc_operate (eval, node->op, value,
                        search ? evaluate_container (eval, scope, node->children[i])
                               : vc_eval_expression (eval, scope, node->children[i]));
  return value;
}

static VcValue *
evaluate_conditional (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  VcValue *condition = vc_eval_expression (eval, scope, node->children[1]);
  if (!vc_is_unknown (condition))
    return vc_eval_expression (eval, scope, node->children[vc_value_truth (condition) ? 0 : 2]);
  evaluate_in_doubt (eval, scope, node->children[0], condition);
  return evaluate_in_doubt (eval, scope, node->children[2], condition);
}

static VcValue *
evaluate_function (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  VcValue *value = vc_value_new (eval, VC_VALUE_FUNCTION);
  value->function.scope = scope;
  value->function.defaults = vc_heap_new (&eval->heap, VcValue *, node->count);
  for (guint i = 1; i < node->count; i++)
    if (node->children[i]->kind == VC_EXPR_KEYWORD)
      value->function.defaults[i]
          = vc_eval_expression (eval, scope, node->children[i]->children[0]);
  return value;
}

/* The kinds that need nothing but the values of their children, of which they have at most four. */
static VcValue *
evaluate_plain (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  VcValue *values[4] = { eval->none, eval->none, eval->none, eval->none }, *member;
  for (guint i = 0; i < node->count; i++)
    if (node->children[i] != NULL)
      values[i] = vc_eval_expression (eval, scope, node->children[i]);
  switch (node->kind)
    {
    case VC_EXPR_DOT:
      member = vc_eval_member (eval, values[0], node->text);
      return member != NULL ? member
                            : vc_eval_mistake (eval, "a value of type %s has no `%.80s`",
                                               vc_value_type (values[0]), node->text);
    case VC_EXPR_INDEX:
      return vc_value_index (eval, values[0], values[1]);
    case VC_EXPR_SLICE:
      return vc_value_slice (eval, values[0], values + 1);
    case VC_EXPR_UNARY:
      return vc_operate_unary (eval, node->op, values[0]);
    case VC_EXPR_PARENS:
      return values[0];
    default:
      return vc_float_literal (eval, node);
    }
}

static VcValue *
evaluate (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  VcValue *value;
  switch (node->kind)
    {
    case VC_EXPR_NAME:
      value = vc_scope_lookup (scope, node->text);
      return value != NULL
                 ? value
                 : vc_value_unknown (eval, "`%.80s` is not defined, or is Bazel's own", node->text);
    case VC_EXPR_STRING:
      value = vc_value_new (eval, VC_VALUE_STRING);
      value->text = node->text;
      value->length = node->length;
      return value;
    case VC_EXPR_INT:
      return vc_value_int (eval, node->number);
    case VC_EXPR_LIST:
    case VC_EXPR_TUPLE:
      return evaluate_sequence (eval, scope, node);
    case VC_EXPR_DICT:
      value = vc_value_new (eval, VC_VALUE_DICT);
      for (guint i = 0; i < node->count; i++)
        add_element (eval, scope, node->children[i], value);
      if (!vc_is_unknown (value) && value->table.count < node->count)
        return vc_eval_mistake (eval, "this dict has a key twice");
      return value;
    case VC_EXPR_COMPREHENSION:
      value = vc_value_new (eval, node->children[0]->kind == VC_EXPR_ENTRY ? VC_VALUE_DICT
                                                                           : VC_VALUE_LIST);
      run_clauses (eval, vc_eval_scope (eval, scope), node, 1, value);
      return value;
    case VC_EXPR_CALL:
      return vc_eval_call_node (eval, scope, node);
    case VC_EXPR_BINARY:
      return evaluate_binary (eval, scope, node);
    case VC_EXPR_CONDITIONAL:
      return evaluate_conditional (eval, scope, node);
    case VC_EXPR_FUNCTION:
      return evaluate_function (eval, scope, node);
    default:
      return evaluate_plain (eval, scope, node);
    }
}

VcValue *
vc_eval_expression (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  if (!vc_eval_enter (eval))
    return eval->stopped;
  const VcExpr *outer = eval->here.node;
  eval->here.node = node;
  if (node->kind == VC_EXPR_NAME || node->kind == VC_EXPR_DOT)
    eval->steps += node->length / 16;
  VcValue *value = evaluate (eval, scope, node);
  vc_heap_hold (&eval->heap, value);
  eval->here.node = outer;
  eval->nesting--;
  return eval->error == NULL ? value : eval->stopped;
}
