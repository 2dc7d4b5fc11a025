/* Starlark's values. Each remembers the expression that made it, and a string also the literals
 * that it was built from. eval.h says how long they live. */
#pragma once

#include "starlark/syntax.h"

#include <stdbool.h>

typedef struct VcEval VcEval;
typedef struct VcValue VcValue;
typedef struct VcScope VcScope;
typedef struct VcInvocation VcInvocation;
typedef struct VcSlack VcSlack;

/* A file that is evaluated. */
typedef struct
{
  VcSyntax *syntax;
  VcScope *globals;
  gpointer home; /* the host's; NULL for Starlark that is part of this program */
} VcScript;

typedef struct
{
  const VcScript *script;
  const VcExpr *node;
} VcWhere;

typedef struct
{
  const char *text; /* of a string key, which has no @key if it was given as a name */
  VcValue *key;
  VcValue *value; /* NULL once removed */
  guint32 length, hash;
} VcBinding;

/* A hash table that keeps its order. Starts zeroed. */
typedef struct
{
  VcBinding *entries;
  guint32 *slots;
  guint32 first, end, size, count;
} VcTable;

struct VcScope
{
  VcTable names;
  VcScope *parent;
};

/* A function written in C. @parameters is a list such as "s:old s:new i:count?". Before the colon
 * stands the type: s for a string, i for an integer, l for a sequence (passed as a list or tuple),
 * v for any known value, a for any at all. An unknown value for one of the others makes the result
 * unknown. With `?` a parameter is NULL if it is left out, or is None and of the first three types.
 * "*" and "**" accept more arguments. */
typedef struct
{
  const char *name;
  const char *parameters;
  VcValue *(*run) (VcEval *eval, const VcInvocation *call);
  int variant;
  gboolean mutates; /* the value whose method it is */
} VcBuiltin;

/* What an object can do besides holding fields. */
typedef struct
{
  const char *name;
  const VcBuiltin *methods; /* up to one with no name; may be NULL */
  /* All optional. The first gives other members, or NULL. */
  VcValue *(*member) (VcEval *eval, VcValue *self, const char *name);
  VcValue *(*call) (VcEval *eval, const VcInvocation *call);
  /* If it is plain data like a struct: a dict whose keys are its fields, or an unknown value. */
  VcValue *(*fields) (VcEval *eval, VcValue *self);
} VcClass;

typedef enum
{
  VC_VALUE_UNKNOWN, /* cannot be worked out; so is whatever is computed from it */
  VC_VALUE_NONE,
  VC_VALUE_BOOL,
  VC_VALUE_INT,
  VC_VALUE_FLOAT,
  VC_VALUE_STRING,
  VC_VALUE_LIST,
  VC_VALUE_TUPLE,
  VC_VALUE_RANGE,
  VC_VALUE_DICT,
  VC_VALUE_SET,
  VC_VALUE_OBJECT,
  VC_VALUE_FUNCTION,
  VC_VALUE_BUILTIN,
} VcValueKind;

/* The whole of @literal is at @start of a string. */
typedef struct
{
  gsize start;
  VcValue *literal;
} VcPiece;

struct VcValue
{
  guint8 kind;
  guint8 piece_count;
  bool shared : 1;   /* its items or entries are another value's too */
  bool looped : 1;   /* a loop is going over it, so it must not change */
  bool harmless : 1; /* of an unknown value, for the host: calling it needs no report */
  guint32 age;       /* VcEval.doubts when it was made */
  VcWhere origin;
  union
  {
    const char *why; /* a clause, such as "x.bzl is not there" */
    gint64 number;
    double real;
    struct
    {
      union
      {
        const char *text; /* see vc_value_text */
        VcValue **items;
      };
      gsize length;
      VcSlack *slack;
      const VcPiece *pieces;
    };
    struct
    {
      gint64 start, step, count;
    } range;
    struct
    {
      VcTable table;
      const VcClass *class;
      gpointer data;
      VcValue *string; /* what str() gives for an object, and what it is compared by */
    };
    struct
    {
      VcScope *scope;
      VcValue **defaults; /* beside the children of its node, which is its origin */
      gboolean running;
    } function;
    struct
    {
      const VcBuiltin *builtin;
      VcValue *self;
    };
  };
};

VcValue *vc_value_new (VcEval *eval, VcValueKind kind);
VcValue *vc_value_unknown (VcEval *eval, const char *format, ...) G_GNUC_PRINTF (2, 3);
VcValue *vc_value_bool (VcEval *eval, gboolean truth);
VcValue *vc_value_int (VcEval *eval, gint64 number);
VcValue *vc_value_float (VcEval *eval, double real);
VcValue *vc_value_string (VcEval *eval, const char *text);
VcValue *vc_value_object (VcEval *eval, const VcClass *class, gpointer data);
VcValue *vc_value_sequence (VcEval *eval, VcValueKind kind, VcValue *const *items, gsize count);

static inline gboolean
vc_is_unknown (const VcValue *value)
{
  return value != NULL && value->kind == VC_VALUE_UNKNOWN;
}

static inline gboolean
vc_is_sequence (const VcValue *value)
{
  return value != NULL && (value->kind == VC_VALUE_LIST || value->kind == VC_VALUE_TUPLE);
}

static inline gboolean
vc_is_object (const VcValue *value, const VcClass *class)
{
  return value != NULL && value->kind == VC_VALUE_OBJECT && value->class == class;
}

VcValue *vc_value_from_json (VcEval *eval, const char *text, gsize length);

const char *vc_value_type (const VcValue *value);
/* FALSE for NULL and for an unknown value too. */
gboolean vc_value_truth (const VcValue *value);
/* The text of a string, or of an object that has one, with a NUL after it. Else NULL. */
const char *vc_value_text (VcEval *eval, VcValue *value);

/* Gives a bool, or the unknown value that is in the way. */
VcValue *vc_value_equal (VcEval *eval, VcValue *a, VcValue *b);
/* Sets *@unknown if they cannot be put in order. */
int vc_value_order (VcEval *eval, VcValue *a, VcValue *b, VcValue **unknown);

/* What a loop over @value meets, as a list or tuple; or an unknown value. */
VcValue *vc_value_items (VcEval *eval, VcValue *value);

/* a + b for two strings, lists or tuples. Adding to the result again and again is linear. */
VcValue *vc_value_concat (VcEval *eval, VcValue *a, VcValue *b);

void vc_list_extend (VcEval *eval, VcValue *list, VcValue *const *items, gsize count);
void vc_list_append (VcEval *eval, VcValue *list, VcValue *item);
/* Puts @item, if not NULL, in the place of the @removed (0 or 1) items at @index. */
void vc_list_splice (VcEval *eval, VcValue *list, gsize index, gsize removed, VcValue *item);

/* These give NULL for a key that is not there. A @name is not copied, and a NULL @value removes. */
VcValue *vc_table_get (const VcTable *table, const char *name);
void vc_table_set (VcEval *eval, VcTable *table, const char *name, VcValue *value);
/* These give an unknown value if @key is or holds one, or cannot be a key. */
VcValue *vc_table_lookup (VcEval *eval, const VcTable *table, VcValue *key);
VcValue *vc_table_insert (VcEval *eval, VcTable *table, VcValue *key, VcValue *value);
void vc_table_update (VcEval *eval, VcTable *table, const VcTable *more);
/* The entry after @entry, the first for NULL, and NULL at the end. */
VcBinding *vc_table_next (const VcTable *table, const VcBinding *entry);
VcValue *vc_binding_key (VcEval *eval, VcBinding *entry);

/* A string that is being put together. Start it as { .eval = eval }. */
#define VC_MAX_PIECES 16
typedef struct
{
  VcEval *eval;
  GString *text;
  VcValue *unknown; /* once set, it is the result */
  guint count;
  VcPiece pieces[VC_MAX_PIECES];
} VcBuilder;

void vc_builder_add_text (VcBuilder *builder, const char *text, gsize length);
void vc_builder_add_words (VcBuilder *builder, const char *text);
void vc_builder_add_part (VcBuilder *builder, VcValue *string, gsize start, gsize end);
/* Adds str(@value), or repr(@value) if @quoted. */
void vc_builder_add (VcBuilder *builder, VcValue *value, gboolean quoted);
VcValue *vc_builder_finish (VcBuilder *builder);
VcValue *vc_value_substring (VcEval *eval, VcValue *string, gsize start, gsize end);
