/* Starlark (BUILD, .bzl, WORKSPACE, MODULE.bazel) as a tree of nodes with byte spans. Comments and
 * blanks are not nodes: they are the text between spans. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

/* No tree is deeper, so a walk may recurse. */
#define VC_MAX_STARLARK_DEPTH 200
#define VC_MAX_STARLARK_FILE_BYTES (32 << 20)

/* With each kind, its children. Those in [brackets] are NULL when left out. */
typedef enum
{
  VC_EXPR_NAME,          /* @text; True, False and None too */
  VC_EXPR_STRING,        /* @text is the value; the span has the quotes */
  VC_EXPR_INT,           /* @number */
  VC_EXPR_FLOAT,         /* also integers past 64 bits */
  VC_EXPR_LIST,          /* item... */
  VC_EXPR_TUPLE,         /* item...; without its parentheses, but for () */
  VC_EXPR_PARENS,        /* expression */
  VC_EXPR_DICT,          /* ENTRY... */
  VC_EXPR_ENTRY,         /* key, value */
  VC_EXPR_COMPREHENSION, /* item or ENTRY, then CLAUSE... */
  VC_EXPR_CLAUSE,        /* `for`: target, sequence; `if`: condition */
  VC_EXPR_CALL,          /* function, then expression, KEYWORD or SPREAD... */
  VC_EXPR_KEYWORD,       /* value; @text is the name */
  VC_EXPR_SPREAD,        /* [value]; @op is STAR or STARS */
  VC_EXPR_DOT,           /* object; @text is the member */
  VC_EXPR_INDEX,         /* object, index */
  VC_EXPR_SLICE,         /* object, [start], [end], [step] */
  VC_EXPR_UNARY,         /* operand; @op */
  VC_EXPR_BINARY,        /* two or more operands of one @op: a + b + c is one node */
  VC_EXPR_CONDITIONAL,   /* value, condition, other value */
  VC_EXPR_FUNCTION,      /* body, then NAME, KEYWORD or SPREAD...; a def has @text and a BLOCK */

  /* Statements. An expression or a def is one too. */
  VC_EXPR_BLOCK,  /* statement... */
  VC_EXPR_ASSIGN, /* target, value; @op is NONE, or PLUS for += and so on */
  VC_EXPR_IF,     /* pairs of condition and BLOCK, then a BLOCK if there is an else */
  VC_EXPR_FOR,    /* target, sequence, BLOCK */
  VC_EXPR_LOAD,   /* STRING, then STRING or KEYWORD with a STRING... */
  VC_EXPR_RETURN, /* [value] */
  VC_EXPR_BREAK,
  VC_EXPR_CONTINUE,
  VC_EXPR_PASS,
} VcExprKind;

typedef enum
{
  VC_OP_NONE,
  VC_OP_OR,
  VC_OP_AND,
  VC_OP_NOT,
  VC_OP_EQUAL,
  VC_OP_UNEQUAL,
  VC_OP_LESS,
  VC_OP_AT_MOST,
  VC_OP_MORE,
  VC_OP_AT_LEAST,
  VC_OP_IN,
  VC_OP_NOT_IN,
  VC_OP_PIPE,
  VC_OP_CARET,
  VC_OP_AMPERSAND,
  VC_OP_SHIFT_LEFT,
  VC_OP_SHIFT_RIGHT,
  VC_OP_PLUS,
  VC_OP_MINUS,
  VC_OP_STAR,
  VC_OP_SLASH,
  VC_OP_SLASHES,
  VC_OP_PERCENT,
  VC_OP_TILDE,
  VC_OP_STARS,
} VcOp;

typedef struct VcExpr VcExpr;
struct VcExpr
{
  VcExprKind kind;
  VcOp op;
  VcSpan span; /* from its first token to its last; a LIST, DICT or CALL ends with its bracket */
  gsize comma; /* of an item, entry or argument: the offset of the comma after it, or 0 */
  gsize open;  /* of a LIST, DICT, PARENS, CALL or LOAD: the offset of the opening bracket */
  guint line;
  guint16 height;
  const char *text;
  union
  {
    gsize length; /* of @text */
    gint64 number;
  };
  guint count;
  const VcExpr *children[];
};

typedef struct
{
  char *name;
  GBytes *text;
  const VcExpr *root; /* a BLOCK */
  VcArena arena;
} VcSyntax;

/* Fails with VC_ERROR_INVALID and "@name:line: ...", or VC_ERROR_REFUSED past a limit. Spans count
 * from the start of @text, a byte order mark included. */
VcSyntax *vc_syntax_parse (GBytes *text, const char *name, GError **error);
void vc_syntax_free (VcSyntax *syntax);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcSyntax, vc_syntax_free)

/* The KEYWORD node called @name among the arguments of @call, or NULL. */
const VcExpr *vc_expr_keyword (const VcExpr *call, const char *name);

/* @text as a string literal in double quotes. */
char *vc_starlark_quote (const char *text);

/* Can @text be the name of a variable or a keyword argument? */
gboolean vc_starlark_is_name (const char *text);
