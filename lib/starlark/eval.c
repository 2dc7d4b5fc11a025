/* The evaluator's state, limits and doubts. */
#include "starlark/interpreter.h"

#include "base/error.h"

typedef struct
{
  VcScope *scope;
  const char *name;
} Variable;

static VcValue *
struct_fields (VcEval *eval, VcValue *self)
{
  VcValue *fields = vc_value_new (eval, VC_VALUE_DICT);
  fields->table = self->table;
  return fields;
}

const VcClass vc_struct_class = { .name = "struct", .fields = struct_fields };

void
vc_eval_init (VcEval *eval, const VcHost *host)
{
  *eval = (VcEval){ .host = host,
                    .trail = g_array_new (FALSE, FALSE, sizeof (Variable)),
                    .max_steps = VC_MAX_STARLARK_STEPS };
  vc_heap_init (&eval->heap);
  eval->stopped = vc_value_unknown (eval, "a limit was passed");
  eval->none = vc_value_new (eval, VC_VALUE_NONE);
  vc_table_set (eval, &eval->universe.names, "None", eval->none);
  for (int truth = FALSE; truth <= TRUE; truth++)
    {
      eval->truths[truth] = vc_value_new (eval, VC_VALUE_BOOL);
      eval->truths[truth]->number = truth;
      vc_table_set (eval, &eval->universe.names, truth ? "True" : "False", eval->truths[truth]);
    }
  vc_scope_define (eval, &eval->universe, vc_universe);
  vc_table_set (eval, &eval->universe.names, "json", vc_value_object (eval, &vc_json_class, NULL));
}

void
vc_eval_clear (VcEval *eval)
{
  g_clear_error (&eval->error);
  g_array_unref (eval->trail);
  vc_arena_clear (&eval->arena);
  vc_heap_clear (&eval->heap);
}

void
vc_eval_tidy (VcEval *eval)
{
  if (eval->heap.used < eval->heap.due)
    return;
  const VcRoot own[] = {
    { eval, MAX (eval->host->size, sizeof *eval) },
    { eval->trail->data, eval->trail->len * sizeof (Variable) },
  };
  g_autoptr (GArray) roots = g_array_new (FALSE, FALSE, sizeof (VcRoot));
  g_array_append_vals (roots, own, G_N_ELEMENTS (own));
  for (const VcArenaBlock *block = eval->arena.blocks; block != NULL; block = block->older)
    g_array_append_vals (roots, &(VcRoot){ block->data, block->size }, 1);
  vc_heap_collect (&eval->heap, roots);
}

VcScope *
vc_eval_scope (VcEval *eval, VcScope *parent)
{
  VcScope *scope = vc_heap_new (&eval->heap, VcScope, 1);
  scope->parent = parent;
  return scope;
}

void
vc_scope_define (VcEval *eval, VcScope *scope, const VcBuiltin *builtins)
{
  for (; builtins->name != NULL; builtins++)
    {
      VcValue *value = vc_value_new (eval, VC_VALUE_BUILTIN);
      value->builtin = builtins;
      vc_table_set (eval, &scope->names, builtins->name, value);
    }
}

void
vc_scope_assign (VcEval *eval, VcScope *scope, const char *name, VcValue *value)
{
  vc_table_set (eval, &scope->names, name, value);
  if (eval->doubt.cause != NULL && vc_eval_spend (eval, 4, 0))
    g_array_append_vals (eval->trail, &(Variable){ scope, name }, 1);
}

VcWhere
vc_eval_user_place (const VcEval *eval)
{
  VcWhere place = eval->here;
  for (const VcFrame *frame = eval->frame; place.script == NULL || place.script->home == NULL;
       frame = frame->caller)
    {
      if (frame == NULL)
        return (VcWhere){ 0 };
      place = frame->place;
    }
  return place;
}

VcValue *
vc_eval_mistake (VcEval *eval, const char *format, ...)
{
  if (!vc_eval_spend (eval, 50, 0))
    return eval->stopped;
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (eval->doubt.cause == NULL)
    eval->host->mistake (eval, text);
  return vc_value_unknown (eval, "%s", text);
}

static gboolean
stop (VcEval *eval, int limit, const char *unit)
{
  VcWhere place = vc_eval_user_place (eval);
  if (eval->error != NULL)
    return FALSE;
  vc_error_set_at (&eval->error, VC_ERROR_REFUSED,
                   place.node != NULL ? place.script->syntax->name : "Bazel",
                   place.node != NULL ? place.node->line : 0,
                   "the Starlark passes the limit of %d %s", limit, unit);
  vc_error_hint (&eval->error, "look here for a loop or a value that grows without end");
  return FALSE;
}

gboolean
vc_eval_spend (VcEval *eval, gsize steps, gsize bytes)
{
  if (eval->error != NULL)
    return FALSE;
  if (bytes > VC_MAX_STARLARK_BYTES
      || eval->arena.used + eval->heap.used + bytes > VC_MAX_STARLARK_BYTES)
    return stop (eval, VC_MAX_STARLARK_BYTES >> 20, "MiB of memory");
  eval->steps += MIN (steps, eval->max_steps);
  return eval->steps <= eval->max_steps || stop (eval, (int) eval->max_steps, "steps");
}

gboolean
vc_eval_enter (VcEval *eval)
{
  if (!vc_eval_spend (eval, 1, 0))
    return FALSE;
  if (eval->nesting >= VC_MAX_STARLARK_NESTING)
    return stop (eval, VC_MAX_STARLARK_NESTING, "levels of nesting");
  eval->nesting++;
  return TRUE;
}

VcDoubt
vc_doubt_begin (VcEval *eval, VcValue *cause)
{
  VcDoubt outer = vc_doubt_now (eval);
  eval->doubt = (VcDoubt){ .cause = cause, .age = ++eval->doubts };
  return outer;
}

VcDoubt
vc_doubt_suspend (VcEval *eval)
{
  VcDoubt outer = vc_doubt_now (eval);
  eval->doubt = (VcDoubt){ 0 };
  return outer;
}

VcDoubt
vc_doubt_now (const VcEval *eval)
{
  return (VcDoubt){ eval->doubt.cause, eval->doubt.age, eval->trail->len };
}

void
vc_doubt_end (VcEval *eval, VcDoubt outer)
{
  if (eval->doubt.age == outer.age)
    return;
  for (guint i = outer.trail; i < eval->trail->len; i++)
    {
      const Variable *variable = &g_array_index (eval->trail, Variable, i);
      vc_table_set (eval, &variable->scope->names, variable->name, eval->doubt.cause);
    }
  g_array_set_size (eval->trail, outer.trail);
  eval->doubt = outer;
}
