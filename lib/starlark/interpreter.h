/* What the parts of the evaluator share. */
#pragma once

#include "starlark/eval.h"

#define VC_BYTES_PER_STEP 64

extern const VcBuiltin vc_universe[], vc_string_methods[], vc_list_methods[], vc_dict_methods[],
    vc_set_methods[];
extern const VcClass vc_json_class, vc_depset_class;

/* The data of a depset. */
typedef struct
{
  VcValue *list;
  const char *order;
} VcDepset;

static inline gboolean
vc_is_number (const VcValue *value)
{
  return value->kind == VC_VALUE_INT || value->kind == VC_VALUE_FLOAT;
}

/* NULL if it has none. */
const VcBuiltin *vc_value_methods (const VcValue *value);
/* The sorted names of the fields of a struct or its like, or an unknown value. Else NULL. */
VcValue *vc_value_fields (VcEval *eval, VcValue *value);
VcValue *vc_list_sorted (VcEval *eval, VcValue *list);
VcValue *vc_list_reversed (VcEval *eval, const VcValue *list);

VcValue *vc_eval_expression (VcEval *eval, VcScope *scope, const VcExpr *node);
VcValue *vc_eval_call_node (VcEval *eval, VcScope *scope, const VcExpr *node);
/* Runs the body of a def, and gives what it returns. */
VcValue *vc_eval_body (VcEval *eval, VcScope *scope, const VcExpr *block);
void vc_eval_assign (VcEval *eval, VcScope *scope, const VcExpr *target, VcValue *value);

/* The item at @index of a range, list or tuple; NULL past the end. */
VcValue *vc_eval_nth (VcEval *eval, VcValue *sequence, gsize index);
/* As vc_value_items, but a range stays one. */
VcValue *vc_eval_iterable (VcEval *eval, VcValue *value);

/* Collects the heap if that is due. All that the callers still need must be held. */
void vc_eval_tidy (VcEval *eval);

void vc_scope_assign (VcEval *eval, VcScope *scope, const char *name, VcValue *value);

/* The first two give the present state. The last ends all doubts that began after it. */
VcDoubt vc_doubt_now (const VcEval *eval);
VcDoubt vc_doubt_begin (VcEval *eval, VcValue *cause);
void vc_doubt_end (VcEval *eval, VcDoubt outer);

/* Call before changing a list, dict or set. In doubt it may become unknown, and this gives FALSE.
 */
gboolean vc_value_may_change (VcEval *eval, VcValue *value);
void vc_value_forget (VcValue *value, const VcValue *unknown);

VcValue *vc_operate (VcEval *eval, VcOp op, VcValue *a, VcValue *b);
/* These two give NULL for an operator that the operands do not have. */
VcValue *vc_number_operate (VcEval *eval, VcOp op, const VcValue *a, const VcValue *b);
VcValue *vc_set_operate (VcEval *eval, VcOp op, const VcValue *a, const VcValue *b);
VcValue *vc_operate_unary (VcEval *eval, VcOp op, VcValue *value);
VcValue *vc_value_index (VcEval *eval, VcValue *value, VcValue *index);
void vc_value_set_index (VcEval *eval, VcValue *container, VcValue *index, VcValue *value);
/* @bounds are start, end and step, each an integer or None. */
VcValue *vc_value_slice (VcEval *eval, VcValue *value, VcValue *const bounds[3]);
/* An index that may count from the end, held within 0 and @length. NULL gives @otherwise. */
gsize vc_clamp_index (const VcValue *index, gsize length, gsize otherwise);

int vc_number_order (const VcValue *a, const VcValue *b);
/* FALSE if it does not fit. */
gboolean vc_float_truncate (double real, gint64 *number);
VcValue *vc_float_literal (VcEval *eval, const VcExpr *node);
/* @conversion is one of "doxXeEfFgG", as after a `%`. */
void vc_builder_add_number (VcBuilder *builder, const VcValue *number, char conversion);

VcValue *vc_builtin_int (VcEval *eval, const VcInvocation *call);
VcValue *vc_builtin_float (VcEval *eval, const VcInvocation *call);
VcValue *vc_builtin_set (VcEval *eval, const VcInvocation *call);
VcValue *vc_builtin_depset (VcEval *eval, const VcInvocation *call);
VcValue *vc_string_percent (VcEval *eval, VcValue *format, VcValue *arguments);
VcValue *vc_string_format (VcEval *eval, const VcInvocation *call);
/* dict.clear and dict.update, on the call's @self. */
VcValue *vc_dict_clear (VcEval *eval, const VcInvocation *call);
VcValue *vc_dict_update (VcEval *eval, const VcInvocation *call);
