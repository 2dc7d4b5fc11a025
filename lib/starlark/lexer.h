/* Starlark's tokens, and the parser that reads them. */
#pragma once

#include "starlark/syntax.h"

/* Brackets and `,:;.=` stand for themselves. */
enum
{
  VC_TOKEN_END = 256, /* of the text, and for ever after an error */
  VC_TOKEN_NEWLINE,
  VC_TOKEN_INDENT,
  VC_TOKEN_OUTDENT,
  VC_TOKEN_NAME,
  VC_TOKEN_STRING,
  VC_TOKEN_INT,
  VC_TOKEN_FLOAT,
  VC_TOKEN_OPERATOR,
  VC_TOKEN_UPDATE, /* += and its like */
  VC_TOKEN_ARROW,
  VC_TOKEN_BREAK,
  VC_TOKEN_CONTINUE,
  VC_TOKEN_DEF,
  VC_TOKEN_ELIF,
  VC_TOKEN_ELSE,
  VC_TOKEN_FOR,
  VC_TOKEN_IF,
  VC_TOKEN_LAMBDA,
  VC_TOKEN_LOAD,
  VC_TOKEN_PASS,
  VC_TOKEN_RETURN,
};

typedef struct
{
  int kind;
  VcOp op;
  VcSpan span;
  guint line;
  const char *text; /* of a name or string, in the syntax's arena */
  gsize length;
  gint64 number;
} VcToken;

typedef struct
{
  VcSyntax *syntax;
  VcToken token;
  gsize last_end; /* of the last token before this one that has text */
  GError *error;

  const char *text;
  gsize size, at;
  guint line, brackets;
  gboolean in_line; /* has the line had a token? */
  guint indents[VC_MAX_STARLARK_DEPTH], levels, outdents;
} VcLexer;

/* Reads the first token, which is at or after @start. */
void vc_lexer_start (VcLexer *lexer, VcSyntax *syntax, gsize start);
void vc_lexer_next (VcLexer *lexer);

/* Keeps the first error, at the line of the token. */
void vc_lexer_fail (VcLexer *lexer, const char *format, ...) G_GNUC_PRINTF (2, 3);
void vc_lexer_too_deep (VcLexer *lexer);

/* The statements of @syntax's text from @start on, as a BLOCK. */
const VcExpr *vc_parse_from (VcSyntax *syntax, gsize start, GError **error);
