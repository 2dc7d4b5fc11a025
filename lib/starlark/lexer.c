#include "starlark/lexer.h"

#include "base/error.h"

#include <string.h>

typedef struct
{
  char text[9];
  int kind;
  VcOp op;
} Spelling;

static const Spelling keywords[] = {
  { "and", VC_TOKEN_OPERATOR, VC_OP_AND },
  { "break", VC_TOKEN_BREAK, 0 },
  { "continue", VC_TOKEN_CONTINUE, 0 },
  { "def", VC_TOKEN_DEF, 0 },
  { "elif", VC_TOKEN_ELIF, 0 },
  { "else", VC_TOKEN_ELSE, 0 },
  { "for", VC_TOKEN_FOR, 0 },
  { "if", VC_TOKEN_IF, 0 },
  { "in", VC_TOKEN_OPERATOR, VC_OP_IN },
  { "lambda", VC_TOKEN_LAMBDA, 0 },
  { "load", VC_TOKEN_LOAD, 0 },
  { "not", VC_TOKEN_OPERATOR, VC_OP_NOT },
  { "or", VC_TOKEN_OPERATOR, VC_OP_OR },
  { "pass", VC_TOKEN_PASS, 0 },
  { "return", VC_TOKEN_RETURN, 0 },
};

/* Longer ones come before their prefixes. */
static const Spelling signs[] = {
  { "==", VC_TOKEN_OPERATOR, VC_OP_EQUAL },       { "=", '=', 0 },
  { "!=", VC_TOKEN_OPERATOR, VC_OP_UNEQUAL },     { "<<", VC_TOKEN_OPERATOR, VC_OP_SHIFT_LEFT },
  { "<=", VC_TOKEN_OPERATOR, VC_OP_AT_MOST },     { "<", VC_TOKEN_OPERATOR, VC_OP_LESS },
  { ">>", VC_TOKEN_OPERATOR, VC_OP_SHIFT_RIGHT }, { ">=", VC_TOKEN_OPERATOR, VC_OP_AT_LEAST },
  { ">", VC_TOKEN_OPERATOR, VC_OP_MORE },         { "->", VC_TOKEN_ARROW, 0 },
  { "-", VC_TOKEN_OPERATOR, VC_OP_MINUS },        { "+", VC_TOKEN_OPERATOR, VC_OP_PLUS },
  { "**", VC_TOKEN_OPERATOR, VC_OP_STARS },       { "*", VC_TOKEN_OPERATOR, VC_OP_STAR },
  { "//", VC_TOKEN_OPERATOR, VC_OP_SLASHES },     { "/", VC_TOKEN_OPERATOR, VC_OP_SLASH },
  { "%", VC_TOKEN_OPERATOR, VC_OP_PERCENT },      { "|", VC_TOKEN_OPERATOR, VC_OP_PIPE },
  { "^", VC_TOKEN_OPERATOR, VC_OP_CARET },        { "&", VC_TOKEN_OPERATOR, VC_OP_AMPERSAND },
  { "~", VC_TOKEN_OPERATOR, VC_OP_TILDE },
};

void
vc_lexer_fail (VcLexer *lexer, const char *format, ...)
{
  lexer->token.kind = VC_TOKEN_END;
  if (lexer->error != NULL)
    return;
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *what = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  vc_error_set_at (&lexer->error, VC_ERROR_INVALID, lexer->syntax->name, lexer->token.line, "%s",
                   what);
}

void
vc_lexer_too_deep (VcLexer *lexer)
{
  if (lexer->error != NULL)
    return;
  vc_lexer_fail (lexer, "nested deeper than the limit of %d", VC_MAX_STARLARK_DEPTH);
  lexer->error->code = VC_ERROR_REFUSED;
}

static char
peek (const VcLexer *lexer, gsize ahead)
{
  return lexer->at + ahead < lexer->size ? lexer->text[lexer->at + ahead] : '\0';
}

/* Steps over a line end that is @ahead bytes on, if there is one. */
static gboolean
take_line_end (VcLexer *lexer, gsize ahead)
{
  ahead += peek (lexer, ahead) == '\r';
  if (peek (lexer, ahead) != '\n')
    return FALSE;
  lexer->at += ahead + 1;
  lexer->line++;
  return TRUE;
}

static gboolean
is_name_part (char c)
{
  return g_ascii_isalnum (c) || c == '_';
}

static const Spelling *
find_keyword (const char *text, gsize length)
{
  for (gsize i = 0; length < sizeof keywords->text && i < G_N_ELEMENTS (keywords); i++)
    if (keywords[i].text[0] == text[0] && keywords[i].text[length] == '\0'
        && memcmp (keywords[i].text, text, length) == 0)
      return &keywords[i];
  return NULL;
}

gboolean
vc_starlark_is_name (const char *text)
{
  gsize length = 0;
  while (is_name_part (text[length]))
    length++;
  return length > 0 && text[length] == '\0' && !g_ascii_isdigit (text[0])
         && find_keyword (text, length) == NULL;
}

static const char escape_letters[] = "\\\"nrt'abfv";
static const char escape_values[] = "\\\"\n\r\t'\a\b\f\v";

char *
vc_starlark_quote (const char *text)
{
  GString *quoted = g_string_new ("\"");
  for (; *text != '\0'; text++)
    {
      /* Every Bazel knows the first five. */
      const char *escape = memchr (escape_values, *text, 5);
      if (escape != NULL)
        g_string_append_printf (quoted, "\\%c", escape_letters[escape - escape_values]);
      else if (g_ascii_iscntrl (*text))
        g_string_append_printf (quoted, "\\%03o", (guint) *text);
      else
        g_string_append_c (quoted, *text);
    }
  return g_string_free (g_string_append_c (quoted, '"'), FALSE);
}

/* Reads what follows a backslash. An unknown escape stays as written, as in older Bazels. */
static char
read_escape (VcLexer *lexer)
{
  const char *letter = memchr (escape_letters, peek (lexer, 0), sizeof escape_letters - 1);
  if (letter != NULL)
    {
      lexer->at++;
      return escape_values[letter - escape_letters];
    }
  guint value = 0, digits = 0;
  for (; digits < 3 && peek (lexer, 0) >= '0' && peek (lexer, 0) <= '7'; digits++)
    value = value * 8 + (guint) (lexer->text[lexer->at++] - '0');
  return digits > 0 ? (char) value : '\\';
}

/* Where the closing quotes start, or 0. */
static gsize
find_string_end (const VcLexer *lexer, char quote, gsize quotes)
{
  const char *text = lexer->text;
  for (gsize at = lexer->at; at + quotes <= lexer->size; at++)
    if (text[at] == quote && (quotes == 1 || (text[at + 1] == quote && text[at + 2] == quote)))
      return at;
    else if (text[at] == '\\')
      at += at + 2 < lexer->size && text[at + 1] == '\r' && text[at + 2] == '\n' ? 2 : 1;
    else if (text[at] == '\n' && quotes == 1)
      break;
  return 0;
}

static void
read_string (VcLexer *lexer, gboolean raw)
{
  char quote = peek (lexer, 0);
  gsize quotes = peek (lexer, 1) == quote && peek (lexer, 2) == quote ? 3 : 1;
  lexer->at += quotes;
  gsize end = find_string_end (lexer, quote, quotes), length = 0;
  if (end == 0)
    {
      vc_lexer_fail (lexer, "this string is never closed");
      return;
    }
  char *value = vc_arena_alloc (&lexer->syntax->arena, end - lexer->at + 1);
  while (lexer->at < end)
    {
      char c = lexer->text[lexer->at];
      if ((c == '\n' || c == '\r') && take_line_end (lexer, 0))
        value[length++] = '\n';
      else if (c != '\\' || raw || !take_line_end (lexer, 1))
        {
          lexer->at++;
          value[length++] = c == '\\' && !raw ? read_escape (lexer) : c;
        }
    }
  lexer->at = end + quotes;
  lexer->token.kind = VC_TOKEN_STRING;
  lexer->token.text = value;
  lexer->token.length = length;
}

static void
read_name (VcLexer *lexer)
{
  VcToken *token = &lexer->token;
  const char *start = lexer->text + lexer->at;
  for (; is_name_part (peek (lexer, 0)); lexer->at++)
    token->length++;
  const Spelling *keyword = find_keyword (start, token->length);
  token->kind = keyword != NULL ? keyword->kind : VC_TOKEN_NAME;
  if (keyword != NULL)
    token->op = keyword->op;
  else
    token->text = vc_arena_copy (&lexer->syntax->arena, start, token->length);
}

/* Gives FALSE if the number does not fit. */
static gboolean
read_digits (VcLexer *lexer, int base, gint64 *number)
{
  gboolean fits = TRUE;
  for (int digit; (digit = g_ascii_xdigit_value (peek (lexer, 0))) >= 0 && digit < base;
       lexer->at++)
    if (__builtin_mul_overflow (*number, base, number)
        || __builtin_add_overflow (*number, digit, number))
      fits = FALSE;
  return fits;
}

static void
read_number (VcLexer *lexer)
{
  char mark = peek (lexer, 0) == '0' ? g_ascii_tolower (peek (lexer, 1)) : '\0';
  int base = mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : 10;
  lexer->at += base == 10 ? 0 : 2;
  gboolean whole = read_digits (lexer, g_ascii_isdigit (mark) ? 8 : base, &lexer->token.number);
  if (base == 10 && peek (lexer, 0) == '.')
    {
      whole = FALSE;
      lexer->at++;
      read_digits (lexer, 10, &lexer->token.number);
    }
  gsize sign = peek (lexer, 1) == '+' || peek (lexer, 1) == '-';
  if (g_ascii_tolower (peek (lexer, 0)) == 'e' && g_ascii_isdigit (peek (lexer, 1 + sign)))
    {
      whole = FALSE;
      lexer->at += 1 + sign;
      read_digits (lexer, 10, &lexer->token.number);
    }
  lexer->token.kind = whole ? VC_TOKEN_INT : VC_TOKEN_FLOAT;
}

static void
read_sign (VcLexer *lexer)
{
  char c = peek (lexer, 0);
  if (c != '\0' && strchr (",()[]{}:.;", c) != NULL)
    {
      if (c == '(' || c == '[' || c == '{')
        lexer->brackets++;
      else if ((c == ')' || c == ']' || c == '}') && lexer->brackets > 0)
        lexer->brackets--;
      lexer->token.kind = (guchar) c;
      lexer->at++;
      return;
    }
  for (const Spelling *sign = signs; sign < signs + G_N_ELEMENTS (signs); sign++)
    if (sign->text[0] == c && (sign->text[1] == '\0' || sign->text[1] == peek (lexer, 1)))
      {
        lexer->at += strlen (sign->text);
        gboolean update
            = sign->op >= VC_OP_PIPE && sign->op <= VC_OP_PERCENT && peek (lexer, 0) == '=';
        lexer->at += (gsize) update;
        lexer->token.kind = update ? VC_TOKEN_UPDATE : sign->kind;
        lexer->token.op = sign->op;
        return;
      }
  if (g_ascii_isprint (c))
    vc_lexer_fail (lexer, "unexpected character `%c`", c);
  else if (lexer->error == NULL)
    {
      vc_lexer_fail (lexer, "unexpected byte 0x%02x", (guchar) c);
      vc_error_hint (&lexer->error, "only strings and comments may hold more than plain ASCII; "
                                    "look for a curly quote or a no-break space");
    }
  lexer->token.kind = VC_TOKEN_END;
}

/* Skips blanks, comments and the line ends that end no statement. Gives the width skipped on the
 * last line. */
static guint
skip_blanks (VcLexer *lexer)
{
  for (guint width = 0;;)
    {
      char c = peek (lexer, 0);
      if (c == ' ' || c == '\t' || c == '\r' || c == '\f')
        {
          width += c == '\t' ? 8 - width % 8 : c == ' ';
          lexer->at++;
        }
      else if (c == '#')
        {
          const char *end = memchr (lexer->text + lexer->at, '\n', lexer->size - lexer->at);
          lexer->at = end != NULL ? (gsize) (end - lexer->text) : lexer->size;
        }
      else if (c == '\n' && (lexer->brackets > 0 || !lexer->in_line) && take_line_end (lexer, 0))
        width = 0;
      else if (c != '\\' || !take_line_end (lexer, 1))
        return lexer->at < lexer->size ? width : 0;
    }
}

/* Gives TRUE if a line that is indented by @width starts with a token for that. */
static gboolean
read_indentation (VcLexer *lexer, guint width)
{
  if (width > lexer->indents[lexer->levels])
    {
      lexer->token.kind = VC_TOKEN_INDENT;
      if (lexer->levels + 1 < G_N_ELEMENTS (lexer->indents))
        lexer->indents[++lexer->levels] = width;
      else
        vc_lexer_too_deep (lexer);
      return TRUE;
    }
  for (; width < lexer->indents[lexer->levels]; lexer->levels--)
    lexer->outdents++;
  if (width != lexer->indents[lexer->levels])
    vc_lexer_fail (lexer, "the indentation matches no outer line");
  return lexer->error != NULL;
}

static void
read_token (VcLexer *lexer)
{
  char c = peek (lexer, 0), next = peek (lexer, 1);
  gboolean raw = c == 'r' && (next == '"' || next == '\'');
  lexer->at += (gsize) raw;
  if (raw || c == '"' || c == '\'')
    read_string (lexer, raw);
  else if (g_ascii_isdigit (c) || (c == '.' && g_ascii_isdigit (next)))
    read_number (lexer);
  else if (is_name_part (c))
    read_name (lexer);
  else
    read_sign (lexer);
}

void
vc_lexer_next (VcLexer *lexer)
{
  if (lexer->error != NULL)
    return;
  if (lexer->token.span.end > lexer->token.span.start)
    lexer->last_end = lexer->token.span.end;
  guint width = skip_blanks (lexer);
  VcToken *token = &lexer->token;
  *token = (VcToken){ .kind = VC_TOKEN_END, .span = { lexer->at, lexer->at }, .line = lexer->line };

  gboolean ended = lexer->at >= lexer->size;
  if (!lexer->in_line)
    {
      lexer->in_line = !ended;
      if (read_indentation (lexer, width))
        return;
    }
  if (lexer->outdents > 0)
    {
      lexer->outdents--;
      token->kind = VC_TOKEN_OUTDENT;
    }
  else if (lexer->in_line && lexer->brackets == 0 && (ended || take_line_end (lexer, 0)))
    {
      lexer->in_line = FALSE;
      token->kind = VC_TOKEN_NEWLINE;
    }
  else if (!ended)
    {
      read_token (lexer);
      token->span.end = lexer->at;
    }
}

void
vc_lexer_start (VcLexer *lexer, VcSyntax *syntax, gsize start)
{
  *lexer = (VcLexer){ .syntax = syntax, .at = start, .line = 1 };
  lexer->text = vc_text_of (syntax->text, &lexer->size);
  vc_lexer_next (lexer);
}
