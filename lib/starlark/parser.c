/* A recursive-descent parser. After an error the lexer gives only END, so every function winds up
 * by itself and none needs to check. */
#include "starlark/lexer.h"

#include <string.h>

typedef struct
{
  VcLexer lexer;
  GPtrArray *stack; /* the children of the nodes that are being read */
  guint depth;
} Parser;

/* Where a node starts, in the text and on the stack. */
typedef struct
{
  gsize start;
  guint line, base;
} Mark;

typedef VcExpr *(*Rule) (Parser *parser);

static VcExpr *parse_test (Parser *parser);
static VcExpr *parse_binary (Parser *parser, int least);
static VcExpr *parse_primary (Parser *parser);
static void parse_statement (Parser *parser);

static Mark
mark_here (const Parser *parser)
{
  return (Mark){ parser->lexer.token.span.start, parser->lexer.token.line, parser->stack->len };
}

static VcExpr *
push (Parser *parser, VcExpr *node)
{
  g_ptr_array_add (parser->stack, node);
  return node;
}

/* Makes a node of what was read and pushed since @mark. */
static VcExpr *
finish (Parser *parser, Mark mark, VcExprKind kind)
{
  guint count = parser->stack->len - mark.base;
  VcExpr *node
      = vc_arena_alloc (&parser->lexer.syntax->arena, sizeof *node + count * sizeof (VcExpr *));
  node->kind = kind;
  node->span = (VcSpan){ mark.start, MAX (mark.start, parser->lexer.last_end) };
  node->line = mark.line;
  node->count = count;
  for (guint i = 0; i < count; i++)
    if ((node->children[i] = parser->stack->pdata[mark.base + i]) != NULL)
      node->height = MAX (node->height, node->children[i]->height + 1);
  parser->stack->len = mark.base;
  if (node->height >= VC_MAX_STARLARK_DEPTH)
    vc_lexer_too_deep (&parser->lexer);
  return node;
}

static VcExpr *
with_op (VcExpr *node, VcOp op)
{
  node->op = op;
  return node;
}

static VcExpr *
with_text (VcExpr *node, const char *text)
{
  node->text = text != NULL ? text : "";
  node->length = strlen (node->text);
  return node;
}

static VcExpr *
with_bracket (VcExpr *node, gsize open)
{
  node->open = open;
  return node;
}

static gboolean
at (const Parser *parser, int kind)
{
  return parser->lexer.token.kind == kind;
}

static gboolean
take (Parser *parser, int kind)
{
  if (!at (parser, kind))
    return FALSE;
  vc_lexer_next (&parser->lexer);
  return TRUE;
}

static VcOp
operator_here (const Parser *parser)
{
  return at (parser, VC_TOKEN_OPERATOR) ? parser->lexer.token.op : VC_OP_NONE;
}

static void
unexpected (Parser *parser, const char *wanted)
{
  VcLexer *lexer = &parser->lexer;
  VcSpan span = lexer->token.span;
  if (at (parser, VC_TOKEN_INDENT))
    vc_lexer_fail (lexer, "unexpected indentation");
  else if (span.start == span.end)
    vc_lexer_fail (lexer, "expected %s before the end of the %s", wanted,
                   lexer->at < lexer->size ? "line" : "file");
  else if (at (parser, VC_TOKEN_STRING))
    vc_lexer_fail (lexer, "expected %s, found a string", wanted);
  else
    vc_lexer_fail (lexer, "expected %s, found `%.*s`", wanted,
                   (int) MIN (span.end - span.start, 40), lexer->text + span.start);
}

static void
expect (Parser *parser, char sign)
{
  if (!take (parser, sign))
    unexpected (parser, (const char[]){ '`', sign, '`', '\0' });
}

static const char *
expect_name (Parser *parser)
{
  const char *name = parser->lexer.token.text;
  if (!take (parser, VC_TOKEN_NAME))
    unexpected (parser, "a name");
  return name;
}

static gboolean
take_comma (Parser *parser, VcExpr *item)
{
  if (at (parser, ','))
    item->comma = parser->lexer.token.span.start;
  return take (parser, ',');
}

/* Pushes items, each but the last with a comma after it, and takes the @close after them. */
static void
parse_items (Parser *parser, Rule item, char close)
{
  while (!at (parser, close) && take_comma (parser, push (parser, item (parser))))
    continue;
  expect (parser, close);
}

/* One @item, or a tuple of them without parentheses. */
static VcExpr *
parse_tuple (Parser *parser, Rule item)
{
  Mark mark = mark_here (parser);
  VcExpr *node = item (parser);
  if (!at (parser, ','))
    return node;
  push (parser, node);
  while (take_comma (parser, node) && !at (parser, ')') && !at (parser, ']') && !at (parser, '=')
         && !at (parser, ':') && !at (parser, VC_TOKEN_NEWLINE)
         && operator_here (parser) != VC_OP_IN)
    node = push (parser, item (parser));
  return finish (parser, mark, VC_EXPR_TUPLE);
}

static VcExpr *
parse_expression (Parser *parser)
{
  return parse_tuple (parser, parse_test);
}

static void
parse_loop_target (Parser *parser)
{
  push (parser, parse_tuple (parser, parse_primary));
  if (operator_here (parser) != VC_OP_IN)
    unexpected (parser, "`in`");
  take (parser, VC_TOKEN_OPERATOR);
}

static VcExpr *
parse_entry (Parser *parser)
{
  Mark mark = mark_here (parser);
  push (parser, parse_test (parser));
  expect (parser, ':');
  push (parser, parse_test (parser));
  return finish (parser, mark, VC_EXPR_ENTRY);
}

/* A list, a dict, or a comprehension of either, after its bracket. */
static VcExpr *
parse_collection (Parser *parser, Mark mark, VcExprKind kind, Rule item, char close)
{
  if (at (parser, close) || take_comma (parser, push (parser, item (parser))))
    parse_items (parser, item, close);
  else
    {
      if (at (parser, VC_TOKEN_FOR))
        kind = VC_EXPR_COMPREHENSION;
      while (kind == VC_EXPR_COMPREHENSION
             && (at (parser, VC_TOKEN_FOR) || at (parser, VC_TOKEN_IF)))
        {
          Mark clause = mark_here (parser);
          if (!take (parser, VC_TOKEN_IF) && take (parser, VC_TOKEN_FOR))
            parse_loop_target (parser);
          push (parser, parse_binary (parser, 1));
          push (parser, finish (parser, clause, VC_EXPR_CLAUSE));
        }
      expect (parser, close);
    }
  return with_bracket (finish (parser, mark, kind), mark.start);
}

static VcExpr *
parse_operand (Parser *parser)
{
  Mark mark = mark_here (parser);
  VcToken token = parser->lexer.token;
  if (take (parser, VC_TOKEN_NAME) || take (parser, VC_TOKEN_STRING))
    {
      VcExpr *node
          = finish (parser, mark, token.kind == VC_TOKEN_NAME ? VC_EXPR_NAME : VC_EXPR_STRING);
      node->text = token.text;
      node->length = token.length;
      return node;
    }
  if (take (parser, '['))
    return parse_collection (parser, mark, VC_EXPR_LIST, parse_test, ']');
  if (take (parser, '{'))
    return parse_collection (parser, mark, VC_EXPR_DICT, parse_entry, '}');
  if (take (parser, '('))
    {
      gboolean empty = at (parser, ')');
      if (!empty)
        push (parser, parse_expression (parser));
      expect (parser, ')');
      return with_bracket (finish (parser, mark, empty ? VC_EXPR_TUPLE : VC_EXPR_PARENS),
                           mark.start);
    }
  if (!take (parser, VC_TOKEN_INT) && !take (parser, VC_TOKEN_FLOAT))
    unexpected (parser, "a value");
  VcExpr *node = finish (parser, mark, token.kind == VC_TOKEN_INT ? VC_EXPR_INT : VC_EXPR_FLOAT);
  node->number = token.number;
  return node;
}

/* Gives NULL if there is no * or ** here. */
static VcExpr *
parse_spread (Parser *parser, Rule value)
{
  Mark mark = mark_here (parser);
  VcOp op = operator_here (parser);
  if (op != VC_OP_STAR && op != VC_OP_STARS)
    return NULL;
  take (parser, VC_TOKEN_OPERATOR);
  push (parser,
        op == VC_OP_STAR && at (parser, ',') && value != parse_test ? NULL : value (parser));
  return with_op (finish (parser, mark, VC_EXPR_SPREAD), op);
}

/* What @head reads, as the keyword of a value if that is a name and `=` follows. */
static VcExpr *
parse_keyword (Parser *parser, Rule head)
{
  Mark mark = mark_here (parser);
  VcExpr *node = parse_spread (parser, head);
  if (node != NULL)
    return node;
  node = head (parser);
  if (node->kind != VC_EXPR_NAME || !take (parser, '='))
    return node;
  push (parser, parse_test (parser));
  return with_text (finish (parser, mark, VC_EXPR_KEYWORD), node->text);
}

static VcExpr *
parse_argument (Parser *parser)
{
  return parse_keyword (parser, parse_test);
}

static VcExpr *
parse_name (Parser *parser)
{
  Mark mark = mark_here (parser);
  const char *name = expect_name (parser);
  return with_text (finish (parser, mark, VC_EXPR_NAME), name);
}

static VcExpr *
parse_typed_name (Parser *parser)
{
  VcExpr *name = parse_name (parser);
  if (take (parser, ':'))
    parse_test (parser);
  return name;
}

static VcExpr *
parse_def_parameter (Parser *parser)
{
  return parse_keyword (parser, parse_typed_name);
}

static VcExpr *
parse_lambda_parameter (Parser *parser)
{
  return parse_keyword (parser, parse_name);
}

static VcExprKind
parse_subscript (Parser *parser)
{
  push (parser, at (parser, ':') ? NULL : parse_expression (parser));
  gboolean slice = at (parser, ':');
  for (int i = 0; slice && i < 2; i++)
    push (parser, take (parser, ':') && !at (parser, ':') && !at (parser, ']') ? parse_test (parser)
                                                                               : NULL);
  expect (parser, ']');
  return slice ? VC_EXPR_SLICE : VC_EXPR_INDEX;
}

static void
descend (Parser *parser)
{
  if (++parser->depth > 2 * VC_MAX_STARLARK_DEPTH)
    vc_lexer_too_deep (&parser->lexer);
}

static VcExpr *
parse_primary (Parser *parser)
{
  Mark mark = mark_here (parser);
  descend (parser);
  VcExpr *node = parse_operand (parser);
  while (at (parser, '.') || at (parser, '(') || at (parser, '['))
    {
      gsize open = parser->lexer.token.span.start;
      push (parser, node);
      if (take (parser, '.'))
        {
          const char *name = expect_name (parser);
          node = with_text (finish (parser, mark, VC_EXPR_DOT), name);
        }
      else if (take (parser, '('))
        {
          parse_items (parser, parse_argument, ')');
          node = with_bracket (finish (parser, mark, VC_EXPR_CALL), open);
        }
      else if (take (parser, '['))
        node = finish (parser, mark, parse_subscript (parser));
    }
  parser->depth--;
  return node;
}

/* How tightly a binary operator binds; 0 for the others. NOT can only start `not in` here. */
static int
precedence (VcOp op)
{
  static const guint8 levels[VC_OP_STARS + 1] = {
    [VC_OP_OR] = 1,          [VC_OP_AND] = 2,   [VC_OP_NOT] = 4,     [VC_OP_EQUAL] = 4,
    [VC_OP_UNEQUAL] = 4,     [VC_OP_LESS] = 4,  [VC_OP_AT_MOST] = 4, [VC_OP_MORE] = 4,
    [VC_OP_AT_LEAST] = 4,    [VC_OP_IN] = 4,    [VC_OP_PIPE] = 5,    [VC_OP_CARET] = 6,
    [VC_OP_AMPERSAND] = 7,   [VC_OP_PLUS] = 9,  [VC_OP_MINUS] = 9,   [VC_OP_SHIFT_LEFT] = 8,
    [VC_OP_SHIFT_RIGHT] = 8, [VC_OP_STAR] = 10, [VC_OP_SLASH] = 10,  [VC_OP_SLASHES] = 10,
    [VC_OP_PERCENT] = 10,
  };
  return levels[op];
}

static VcExpr *
parse_unary (Parser *parser)
{
  Mark mark = mark_here (parser);
  VcOp op = operator_here (parser);
  if (op != VC_OP_NOT && op != VC_OP_PLUS && op != VC_OP_MINUS && op != VC_OP_TILDE)
    return parse_primary (parser);
  take (parser, VC_TOKEN_OPERATOR);
  descend (parser);
  push (parser, op == VC_OP_NOT ? parse_binary (parser, precedence (op)) : parse_unary (parser));
  parser->depth--;
  return with_op (finish (parser, mark, VC_EXPR_UNARY), op);
}

static VcExpr *
parse_binary (Parser *parser, int least)
{
  Mark mark = mark_here (parser);
  VcExpr *node = parse_unary (parser);
  for (VcOp op; precedence (op = operator_here (parser)) >= least;)
    {
      push (parser, node);
      while (operator_here (parser) == op && take (parser, VC_TOKEN_OPERATOR))
        {
          if (op == VC_OP_NOT
              && (operator_here (parser) != VC_OP_IN || !take (parser, VC_TOKEN_OPERATOR)))
            unexpected (parser, "`in`");
          push (parser, parse_binary (parser, precedence (op) + 1));
        }
      node = with_op (finish (parser, mark, VC_EXPR_BINARY), op == VC_OP_NOT ? VC_OP_NOT_IN : op);
    }
  return node;
}

static VcExpr *
parse_test (Parser *parser)
{
  Mark mark = mark_here (parser);
  VcExpr *node;
  descend (parser);
  if (take (parser, VC_TOKEN_LAMBDA))
    {
      push (parser, NULL);
      parse_items (parser, parse_lambda_parameter, ':');
      node = parse_test (parser);
      parser->stack->pdata[mark.base] = node;
      node = finish (parser, mark, VC_EXPR_FUNCTION);
    }
  else if ((node = parse_binary (parser, 1), take (parser, VC_TOKEN_IF)))
    {
      push (parser, node);
      push (parser, parse_binary (parser, 1));
      if (!take (parser, VC_TOKEN_ELSE))
        unexpected (parser, "`else`");
      push (parser, parse_test (parser));
      node = finish (parser, mark, VC_EXPR_CONDITIONAL);
    }
  parser->depth--;
  return node;
}

static VcExpr *
parse_load_argument (Parser *parser)
{
  VcExpr *node = parse_argument (parser);
  if ((node->kind == VC_EXPR_KEYWORD ? node->children[0] : node)->kind != VC_EXPR_STRING)
    vc_lexer_fail (&parser->lexer, "load takes only strings");
  return node;
}

static VcExpr *
parse_load (Parser *parser, Mark mark)
{
  gsize open = parser->lexer.token.span.start;
  expect (parser, '(');
  if (!at (parser, VC_TOKEN_STRING))
    unexpected (parser, "the label of a file");
  parse_items (parser, parse_load_argument, ')');
  return with_bracket (finish (parser, mark, VC_EXPR_LOAD), open);
}

static VcExpr *
parse_small_statement (Parser *parser)
{
  Mark mark = mark_here (parser);
  if (take (parser, VC_TOKEN_PASS))
    return finish (parser, mark, VC_EXPR_PASS);
  if (take (parser, VC_TOKEN_BREAK))
    return finish (parser, mark, VC_EXPR_BREAK);
  if (take (parser, VC_TOKEN_CONTINUE))
    return finish (parser, mark, VC_EXPR_CONTINUE);
  if (take (parser, VC_TOKEN_LOAD))
    return parse_load (parser, mark);
  if (take (parser, VC_TOKEN_RETURN))
    {
      gboolean bare = at (parser, VC_TOKEN_NEWLINE) || at (parser, ';');
      push (parser, bare ? NULL : parse_expression (parser));
      return finish (parser, mark, VC_EXPR_RETURN);
    }
  VcExpr *node = parse_expression (parser);
  if (node->kind == VC_EXPR_NAME && take (parser, ':'))
    parse_test (parser); /* a type */
  VcOp op = parser->lexer.token.op;
  if (!take (parser, '=') && !take (parser, VC_TOKEN_UPDATE))
    return node;
  push (parser, node);
  push (parser, parse_expression (parser));
  return with_op (finish (parser, mark, VC_EXPR_ASSIGN), op);
}

static void
parse_line (Parser *parser)
{
  do
    push (parser, parse_small_statement (parser));
  while (take (parser, ';') && !at (parser, VC_TOKEN_NEWLINE));
  if (!take (parser, VC_TOKEN_NEWLINE))
    unexpected (parser, "the end of the line");
}

static VcExpr *
parse_suite (Parser *parser)
{
  expect (parser, ':');
  gboolean below = take (parser, VC_TOKEN_NEWLINE);
  if (below && !take (parser, VC_TOKEN_INDENT))
    unexpected (parser, "an indented line");
  Mark mark = mark_here (parser);
  if (!below)
    parse_line (parser);
  while (below && !take (parser, VC_TOKEN_OUTDENT) && !at (parser, VC_TOKEN_END))
    parse_statement (parser);
  return finish (parser, mark, VC_EXPR_BLOCK);
}

static VcExpr *
parse_def (Parser *parser, Mark mark)
{
  const char *name = expect_name (parser);
  push (parser, NULL);
  expect (parser, '(');
  parse_items (parser, parse_def_parameter, ')');
  if (take (parser, VC_TOKEN_ARROW))
    parse_test (parser);
  VcExpr *body = parse_suite (parser);
  parser->stack->pdata[mark.base] = body;
  return with_text (finish (parser, mark, VC_EXPR_FUNCTION), name);
}

static void
parse_statement (Parser *parser)
{
  Mark mark = mark_here (parser);
  if (take (parser, VC_TOKEN_DEF))
    push (parser, parse_def (parser, mark));
  else if (take (parser, VC_TOKEN_IF))
    {
      do
        {
          push (parser, parse_test (parser));
          push (parser, parse_suite (parser));
        }
      while (take (parser, VC_TOKEN_ELIF));
      if (take (parser, VC_TOKEN_ELSE))
        push (parser, parse_suite (parser));
      push (parser, finish (parser, mark, VC_EXPR_IF));
    }
  else if (take (parser, VC_TOKEN_FOR))
    {
      parse_loop_target (parser);
      push (parser, parse_expression (parser));
      push (parser, parse_suite (parser));
      push (parser, finish (parser, mark, VC_EXPR_FOR));
    }
  else
    parse_line (parser);
}

const VcExpr *
vc_parse_from (VcSyntax *syntax, gsize start, GError **error)
{
  g_autoptr (GPtrArray) stack = g_ptr_array_new ();
  Parser parser = { .stack = stack };
  vc_lexer_start (&parser.lexer, syntax, start);
  Mark mark = mark_here (&parser);
  while (!at (&parser, VC_TOKEN_END))
    parse_statement (&parser);
  const VcExpr *root = finish (&parser, mark, VC_EXPR_BLOCK);
  if (parser.lexer.error == NULL)
    return root;
  g_propagate_error (error, parser.lexer.error);
  return NULL;
}
