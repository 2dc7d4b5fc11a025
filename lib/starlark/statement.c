#include "starlark/interpreter.h"

/* How a statement ends. */
typedef enum
{
  FLOW_NEXT,
  FLOW_CONTINUE,
  FLOW_BREAK,
  FLOW_RETURN,
} Flow;

/* One run of a function or a file. */
typedef struct
{
  VcEval *eval;
  VcScope *scope;
  VcValue *result;
  gboolean may_have_returned; /* so all that follows is in doubt */
} Run;

static Flow run_block (Run *run, const VcExpr *block);

static void
unpack (VcEval *eval, VcScope *scope, const VcExpr *targets, VcValue *value)
{
  value = vc_value_items (eval, value);
  if (!vc_is_unknown (value) && value->length != targets->count)
    value = vc_eval_mistake (eval, "%zu values do not fit %u names", value->length, targets->count);
  for (guint i = 0; i < targets->count; i++)
    {
      VcValue *item = vc_is_unknown (value) ? value : vc_eval_nth (eval, value, i);
      vc_eval_assign (eval, scope, targets->children[i], item != NULL ? item : eval->none);
    }
}

void
vc_eval_assign (VcEval *eval, VcScope *scope, const VcExpr *target, VcValue *value)
{
  if (!vc_eval_enter (eval))
    return;
  if (target->kind == VC_EXPR_NAME)
    {
      eval->steps += target->length / 16;
      vc_scope_assign (eval, scope, target->text, value);
    }
  else if (target->kind == VC_EXPR_PARENS)
    vc_eval_assign (eval, scope, target->children[0], value);
  else if (target->kind == VC_EXPR_LIST || target->kind == VC_EXPR_TUPLE)
    unpack (eval, scope, target, value);
  else if (target->kind == VC_EXPR_INDEX)
    {
      VcValue *container = vc_eval_expression (eval, scope, target->children[0]);
      vc_value_set_index (eval, container, vc_eval_expression (eval, scope, target->children[1]),
                          value);
    }
  else
    vc_eval_mistake (eval, "this cannot be assigned to");
  eval->nesting--;
}

/* The method by which `old op= more` changes @old in place, or NULL. */
static const char *
updating_method (VcOp op, const VcValue *old, const VcValue *more)
{
  static const char *const of_sets[VC_OP_STARS + 1] = {
    [VC_OP_PIPE] = "update",
    [VC_OP_AMPERSAND] = "intersection_update",
    [VC_OP_MINUS] = "difference_update",
    [VC_OP_CARET] = "symmetric_difference_update",
  };
  if (old->kind == VC_VALUE_LIST && op == VC_OP_PLUS)
    return "extend";
  if (more->kind != old->kind && !vc_is_unknown (more))
    return NULL;
  if (old->kind == VC_VALUE_DICT && op == VC_OP_PIPE)
    return "update";
  return old->kind == VC_VALUE_SET ? of_sets[op] : NULL;
}

static VcValue *
update (VcEval *eval, VcOp op, VcValue *old, VcValue *more)
{
  const char *method = updating_method (op, old, more);
  if (method == NULL)
    return vc_operate (eval, op, old, more);
  vc_eval_call (eval, vc_eval_member (eval, old, method),
                &(VcInvocation){ .positional = &more, .count = 1 });
  return old;
}

static void
run_assignment (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  const VcExpr *target = node->children[0], *source = node->children[1];
  if (node->op == VC_OP_NONE)
    {
      vc_eval_assign (eval, scope, target, vc_eval_expression (eval, scope, source));
      return;
    }
  gboolean indexed = target->kind == VC_EXPR_INDEX;
  VcValue *container = indexed ? vc_eval_expression (eval, scope, target->children[0]) : NULL;
  VcValue *index = indexed ? vc_eval_expression (eval, scope, target->children[1]) : NULL;
  VcValue *old = indexed ? vc_value_index (eval, container, index)
                         : vc_eval_expression (eval, scope, target);
  vc_heap_hold (&eval->heap, old);
  VcValue *value = update (eval, node->op, old, vc_eval_expression (eval, scope, source));
  if (indexed)
    vc_value_set_index (eval, container, index, value);
  else
    vc_eval_assign (eval, scope, target, value);
}

/* Gives TRUE if the block ended early. */
static gboolean
run_in_doubt (Run *run, const VcExpr *block, VcValue *cause)
{
  VcDoubt outer = vc_doubt_begin (run->eval, cause);
  guint32 age = run->eval->doubt.age;
  Flow flow = run_block (run, block);
  gboolean left = flow != FLOW_NEXT || run->eval->doubt.age != age;
  vc_doubt_end (run->eval, outer);
  run->may_have_returned |= flow == FLOW_RETURN;
  return left;
}

static Flow
run_if (Run *run, const VcExpr *node)
{
  VcEval *eval = run->eval;
  VcValue *unknown = NULL;
  gboolean left = FALSE;
  for (guint i = 0; i < node->count; i += 2)
    {
      gboolean last = i + 1 == node->count;
      const VcExpr *block = node->children[last ? i : i + 1];
      VcValue *condition
          = last ? eval->truths[TRUE] : vc_eval_expression (eval, run->scope, node->children[i]);
      gboolean holds = vc_value_truth (condition);
      if (vc_is_unknown (condition))
        unknown = condition;
      if (holds && unknown == NULL)
        return run_block (run, block);
      if (holds || vc_is_unknown (condition))
        left |= run_in_doubt (run, block, unknown);
      if (holds)
        break;
    }
  /* This doubt lasts to the end of the loop or function that a branch may have left. */
  if (left)
    vc_doubt_begin (eval, unknown);
  return FLOW_NEXT;
}

static Flow
run_for (Run *run, const VcExpr *node)
{
  VcEval *eval = run->eval;
  VcValue *source = vc_eval_expression (eval, run->scope, node->children[1]);
  VcValue *sequence = vc_eval_iterable (eval, source);
  bool looped = source->looped;
  source->looped = true;
  VcDoubt outer = vc_doubt_now (eval);
  Flow flow = FLOW_NEXT;
  VcValue *unknown = vc_is_unknown (sequence) ? sequence : NULL, *item;
  gsize held = eval->heap.held_count;
  for (gsize i = 0;
       unknown == NULL && flow < FLOW_BREAK && (item = vc_eval_nth (eval, sequence, i)) != NULL;
       i++)
    {
      vc_eval_assign (eval, run->scope, node->children[0], item);
      flow = run_block (run, node->children[2]);
      vc_heap_release (&eval->heap, held);
      /* A huge range with a `break` is Starlark's `while`. */
      if (eval->doubt.age != outer.age && sequence->kind == VC_VALUE_RANGE)
        unknown = eval->doubt.cause;
    }
  if (unknown != NULL && flow < FLOW_BREAK)
    {
      vc_doubt_begin (eval, unknown);
      vc_eval_assign (eval, run->scope, node->children[0], unknown);
      flow = run_block (run, node->children[2]);
    }
  source->looped = looped;

  VcValue *cause = eval->doubt.cause;
  if (eval->doubt.age == outer.age)
    return flow == FLOW_RETURN ? flow : FLOW_NEXT;
  vc_doubt_end (eval, outer);
  run->may_have_returned |= flow == FLOW_RETURN;
  if (run->may_have_returned)
    vc_doubt_begin (eval, cause);
  return FLOW_NEXT;
}

static void
run_load (VcEval *eval, VcScope *scope, const VcExpr *node)
{
  const char *label = node->children[0]->text;
  VcValue *file = eval->host->load (eval, label);
  for (guint i = 1; i < node->count; i++)
    {
      const VcExpr *local = node->children[i];
      const char *name = local->kind == VC_EXPR_KEYWORD ? local->children[0]->text : local->text;
      VcValue *value = vc_eval_member (eval, file, name);
      if (value == NULL)
        value = vc_eval_mistake (eval, "%.200s does not define `%.80s`", label, name);
      vc_scope_assign (eval, scope, local->text, value);
    }
}

static Flow
run_statement (Run *run, const VcExpr *node)
{
  VcEval *eval = run->eval;
  VcValue *value;
  eval->here.node = node;
  switch (node->kind)
    {
    case VC_EXPR_IF:
      return run_if (run, node);
    case VC_EXPR_FOR:
      return run_for (run, node);
    case VC_EXPR_BREAK:
      return FLOW_BREAK;
    case VC_EXPR_CONTINUE:
      return FLOW_CONTINUE;
    case VC_EXPR_RETURN:
      if (node->children[0] != NULL)
        run->result = vc_eval_expression (eval, run->scope, node->children[0]);
      return FLOW_RETURN;
    case VC_EXPR_ASSIGN:
      run_assignment (eval, run->scope, node);
      break;
    case VC_EXPR_LOAD:
      run_load (eval, run->scope, node);
      break;
    case VC_EXPR_PASS:
    case VC_EXPR_STRING:
      break;
    default:
      value = vc_eval_expression (eval, run->scope, node);
      if (node->kind == VC_EXPR_FUNCTION && node->text != NULL)
        vc_scope_assign (eval, run->scope, node->text, value);
    }
  return FLOW_NEXT;
}

static Flow
run_block (Run *run, const VcExpr *block)
{
  if (!vc_eval_enter (run->eval))
    return FLOW_RETURN;
  Flow flow = FLOW_NEXT;
  gsize held = run->eval->heap.held_count;
  for (guint i = 0; i < block->count && flow == FLOW_NEXT; i++)
    {
      /* An inner doubt will leave only a copy of this one, on the C stack. */
      vc_heap_hold (&run->eval->heap, run->eval->doubt.cause);
      vc_eval_tidy (run->eval);
      flow
          = vc_eval_spend (run->eval, 1, 0) ? run_statement (run, block->children[i]) : FLOW_RETURN;
      vc_heap_release (&run->eval->heap, held);
    }
  run->eval->nesting--;
  return flow;
}

VcValue *
vc_eval_body (VcEval *eval, VcScope *scope, const VcExpr *block)
{
  Run run = { eval, scope, eval->none, FALSE };
  VcDoubt outer = vc_doubt_now (eval);
  run_block (&run, block);
  if (eval->doubt.age != outer.age)
    run.result = eval->doubt.cause;
  vc_doubt_end (eval, outer);
  /* No statement has run since a `return` that counts, so its value is still there. */
  vc_heap_hold (&eval->heap, run.result);
  return run.result;
}

void
vc_eval_script (VcEval *eval, const VcScript *script)
{
  VcWhere here = eval->here;
  const VcFrame *frame = eval->frame;
  VcDoubt doubt = vc_doubt_suspend (eval);
  eval->here = (VcWhere){ script, script->syntax->root };
  eval->frame = NULL;
  vc_eval_body (eval, script->globals, script->syntax->root);
  eval->doubt = doubt;
  eval->here = here;
  eval->frame = frame;
}
