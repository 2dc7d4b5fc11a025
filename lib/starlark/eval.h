/* Runs Starlark as far as it can be known. Nothing is thrown: a mistake is told to the host and
 * gives an unknown value. Code under a condition that is unknown runs "in doubt": every branch is
 * taken, and what it assigns or changes is unknown afterwards.
 *
 * Values, tables, scopes and frames are in a heap that is collected between statements. What C code
 * makes or is given lives until the running statement ends; outside any statement, as long as the
 * VcEval. To keep it longer, store it in the VcEval's arena, in the host's struct or in a value
 * that is kept. A pointer in memory from malloc, such as a GHashTable, keeps nothing alive. */
#pragma once

#include "starlark/heap.h"
#include "starlark/value.h"

/* The fuzzer gets to these two sooner. */
#define VC_MAX_STARLARK_STEPS (VC_FUZZING ? 100000 : 30000000)
#define VC_MAX_STARLARK_BYTES ((VC_FUZZING ? 16 : 512) << 20)
/* Of expressions, calls, loads and values together. */
#define VC_MAX_STARLARK_NESTING 1000

#define VC_MAX_BUILTIN_PARAMETERS 10

/* A call that was written in a file. A frame can be kept after its call. */
typedef struct VcFrame VcFrame;
struct VcFrame
{
  VcWhere place;
  const VcFrame *caller;
  VcValue *values[]; /* beside the children of the node */
};

struct VcInvocation
{
  VcValue *self;
  VcValue *const *positional;
  gsize count;
  VcTable keywords;
  /* For a builtin: */
  int variant;
  VcValue *arguments[VC_MAX_BUILTIN_PARAMETERS];
};

typedef struct
{
  /* The globals of the file that @label names, as an object; or an unknown value. */
  VcValue *(*load) (VcEval *eval, const char *label);
  /* Bazel would stop here. Not called in doubt. */
  void (*mistake) (VcEval *eval, const char *text);
  /* A call was not made, because the function or a spread argument is @unknown. */
  void (*skipped_call) (VcEval *eval, VcValue *unknown, const VcInvocation *call);
  gsize size; /* of the host's struct, which starts with the VcEval */
} VcHost;

typedef struct
{
  VcValue *cause; /* NULL if there is no doubt */
  guint32 age;
  guint trail;
} VcDoubt;

struct VcEval
{
  const VcHost *host;
  VcArena arena; /* the host's records, which are never freed */
  VcHeap heap;
  VcScope universe;
  VcValue *none, *truths[2];
  VcValue *stopped; /* the value of everything after an error */
  GError *error;    /* a limit was passed */

  VcWhere here;
  const VcFrame *frame;
  VcDoubt doubt;
  guint32 doubts;
  GArray *trail; /* the variables that were assigned in doubt */
  gsize steps, max_steps;
  guint nesting;
};

void vc_eval_init (VcEval *eval, const VcHost *host);
void vc_eval_clear (VcEval *eval);

VcScope *vc_eval_scope (VcEval *eval, VcScope *parent);
VcValue *vc_scope_lookup (const VcScope *scope, const char *name);
/* Defines each of @builtins, up to one with no name. */
void vc_scope_define (VcEval *eval, VcScope *scope, const VcBuiltin *builtins);

void vc_eval_script (VcEval *eval, const VcScript *script);
VcValue *vc_eval_call (VcEval *eval, VcValue *function, VcInvocation *call);
/* NULL if @value has no such member. */
VcValue *vc_eval_member (VcEval *eval, VcValue *value, const char *name);
/* Do strings, lists, dicts or depsets have a method called @name? */
gboolean vc_is_method_name (const char *name);

/* The innermost place that is in a user's file. Its node is NULL if there is none. */
VcWhere vc_eval_user_place (const VcEval *eval);

/* Tells the host, and gives an unknown value. */
VcValue *vc_eval_mistake (VcEval *eval, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Leaves all doubts, for code that runs the same whoever needs it first. Afterwards put the result
 * back into @doubt. */
VcDoubt vc_doubt_suspend (VcEval *eval);

/* Counts @steps, and checks that @bytes more may be allocated. FALSE once a limit is passed. */
gboolean vc_eval_spend (VcEval *eval, gsize steps, gsize bytes);
/* One step and one level deeper. If it gives TRUE, decrement @nesting afterwards. */
gboolean vc_eval_enter (VcEval *eval);

extern const VcClass vc_struct_class;
