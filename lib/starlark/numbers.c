/* Integers of up to 64 bits, and floats: their arithmetic, and how they are read and written. */
#include "starlark/interpreter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The least float that is past every integer. */
#define PAST_INTEGERS 0x1p63

static VcValue *
too_large (VcEval *eval)
{
  return vc_value_unknown (eval, "integers past 64 bits are not computed");
}

VcValue *
vc_value_float (VcEval *eval, double real)
{
  VcValue *value = vc_value_new (eval, VC_VALUE_FLOAT);
  value->real = real;
  return value;
}

static double
real_of (const VcValue *number)
{
  return number->kind == VC_VALUE_FLOAT ? number->real : (double) number->number;
}

gboolean
vc_float_truncate (double real, gint64 *number)
{
  if (!(real >= -PAST_INTEGERS && real < PAST_INTEGERS))
    return FALSE;
  *number = (gint64) real;
  return TRUE;
}

int
vc_number_order (const VcValue *a, const VcValue *b)
{
  double x = real_of (a), y = real_of (b);
  /* In Starlark NaN equals itself, and comes after all else. */
  if (isnan (x) || isnan (y))
    return (isnan (x) != 0) - (isnan (y) != 0);
  if (x != y || (a->kind == VC_VALUE_FLOAT && b->kind == VC_VALUE_FLOAT))
    return (x > y) - (x < y);
  /* A large integer was rounded, so compare them as integers. */
  gint64 i = a->number, j = b->number;
  if (a->kind == VC_VALUE_FLOAT && !vc_float_truncate (x, &i))
    return 1;
  if (b->kind == VC_VALUE_FLOAT && !vc_float_truncate (y, &j))
    return -1;
  return (i > j) - (i < j);
}

/* NULL if floats do not have this operator. */
static VcValue *
calculate_floats (VcEval *eval, VcOp op, double a, double b)
{
  if (b == 0 && (op == VC_OP_SLASH || op == VC_OP_SLASHES || op == VC_OP_PERCENT))
    return vc_eval_mistake (eval, "division by zero");
  switch (op)
    {
    case VC_OP_PLUS:
      return vc_value_float (eval, a + b);
    case VC_OP_MINUS:
      return vc_value_float (eval, a - b);
    case VC_OP_STAR:
      return vc_value_float (eval, a * b);
    case VC_OP_SLASH:
      return vc_value_float (eval, a / b);
    case VC_OP_SLASHES:
      return vc_value_float (eval, floor (a / b));
    case VC_OP_PERCENT:
      {
        double rest = fmod (a, b);
        return vc_value_float (eval, rest != 0 && (a < 0) != (b < 0) ? rest + b : rest);
      }
    default:
      return NULL;
    }
}

/* `//` and `%`, which round down. */
static VcValue *
divide (VcEval *eval, VcOp op, gint64 a, gint64 b)
{
  if (b == 0)
    return vc_eval_mistake (eval, "division by zero");
  if (a == G_MININT64 && b == -1)
    return op == VC_OP_SLASHES ? too_large (eval) : vc_value_int (eval, 0);
  gboolean below = a % b != 0 && (a < 0) != (b < 0);
  if (op == VC_OP_SLASHES)
    return vc_value_int (eval, a / b - below);
  return vc_value_int (eval, below ? a % b + b : a % b);
}

static VcValue *
calculate_integers (VcEval *eval, VcOp op, gint64 a, gint64 b)
{
  gint64 result = 0;
  gboolean overflow = FALSE;
  if ((op == VC_OP_SHIFT_LEFT || op == VC_OP_SHIFT_RIGHT) && b < 0)
    return vc_eval_mistake (eval, "a shift cannot be negative");
  switch (op)
    {
    case VC_OP_PLUS:
      overflow = __builtin_add_overflow (a, b, &result);
      break;
    case VC_OP_MINUS:
      overflow = __builtin_sub_overflow (a, b, &result);
      break;
    case VC_OP_STAR:
      overflow = __builtin_mul_overflow (a, b, &result);
      break;
    case VC_OP_SHIFT_LEFT:
      overflow = b > 63 || __builtin_mul_overflow (a, G_GUINT64_CONSTANT (1) << b, &result);
      break;
    case VC_OP_SHIFT_RIGHT:
      result = a >> MIN (b, 63);
      break;
    case VC_OP_PIPE:
      result = a | b;
      break;
    case VC_OP_CARET:
      result = a ^ b;
      break;
    case VC_OP_AMPERSAND:
      result = a & b;
      break;
    default:
      return divide (eval, op, a, b);
    }
  return overflow ? too_large (eval) : vc_value_int (eval, result);
}

VcValue *
vc_number_operate (VcEval *eval, VcOp op, const VcValue *a, const VcValue *b)
{
  if (a->kind == VC_VALUE_INT && b->kind == VC_VALUE_INT && op != VC_OP_SLASH)
    return calculate_integers (eval, op, a->number, b->number);
  return calculate_floats (eval, op, real_of (a), real_of (b));
}

/* The base that a prefix such as 0x at the start of @text stands for, or 0. */
static int
prefix_base (const char *text)
{
  switch (text[0] == '0' ? g_ascii_tolower (text[1]) : '\0')
    {
    case 'b':
      return 2;
    case 'o':
      return 8;
    case 'x':
      return 16;
    default:
      return 0;
    }
}

/* With a @base of 0, @text is read as a literal. */
static VcValue *
read_integer (VcEval *eval, const char *text, gint64 base)
{
  gboolean negative = *text == '-';
  const char *digits = text + (negative || *text == '+');
  int prefix = prefix_base (digits);
  if (prefix != 0 && (base == 0 || base == prefix))
    {
      base = prefix;
      digits += 2;
    }
  else if (base == 0 && (digits[0] != '0' || digits[1] == '\0'))
    base = 10;

  g_autoptr (GError) error = NULL;
  guint64 size, most = (guint64) G_MAXINT64 + (guint64) negative;
  if (base >= 2 && base <= 36 && g_ascii_isalnum (*digits)
      && !(base == 16 && prefix_base (digits) == 16)
      && g_ascii_string_to_unsigned (digits, (guint) base, 0, most, &size, &error))
    return vc_value_int (eval, (gint64) (negative ? -size : size));
  if (g_error_matches (error, G_NUMBER_PARSER_ERROR, G_NUMBER_PARSER_ERROR_OUT_OF_BOUNDS))
    return too_large (eval);
  return vc_eval_mistake (eval, "int cannot read \"%.80s\"", text);
}

static VcValue *
truncated (VcEval *eval, double real)
{
  gint64 number;
  if (!isfinite (real))
    return vc_eval_mistake (eval, "an integer must be finite");
  return vc_float_truncate (real, &number) ? vc_value_int (eval, number) : too_large (eval);
}

VcValue *
vc_builtin_int (VcEval *eval, const VcInvocation *call)
{
  VcValue *value = call->arguments[0], *base = call->arguments[1];
  if (value->kind == VC_VALUE_STRING && vc_eval_spend (eval, value->length / 4, 0))
    return read_integer (eval, vc_value_text (eval, value), base != NULL ? base->number : 10);
  if (base != NULL || (!vc_is_number (value) && value->kind != VC_VALUE_BOOL))
    return vc_eval_mistake (eval, "int cannot read this %s", vc_value_type (value));
  return value->kind == VC_VALUE_FLOAT ? truncated (eval, value->real)
                                       : vc_value_int (eval, value->number);
}

static VcValue *
read_float (VcEval *eval, const char *text)
{
  char *end;
  double real = g_ascii_strtod (text, &end);
  gboolean named = g_ascii_isalpha (text[*text == '+' || *text == '-']);
  if (end == text || *end != '\0' || g_ascii_isspace (*text) || (isinf (real) && !named))
    return vc_eval_mistake (eval, "float cannot read \"%.80s\"", text);
  return vc_value_float (eval, real);
}

VcValue *
vc_builtin_float (VcEval *eval, const VcInvocation *call)
{
  VcValue *value = call->arguments[0];
  if (value == NULL)
    return vc_value_float (eval, 0);
  if (value->kind == VC_VALUE_STRING && vc_eval_spend (eval, value->length / 4, 0))
    return read_float (eval, vc_value_text (eval, value));
  if (!vc_is_number (value) && value->kind != VC_VALUE_BOOL)
    return vc_eval_mistake (eval, "float cannot read this %s", vc_value_type (value));
  return vc_value_float (eval, real_of (value));
}

VcValue *
vc_float_literal (VcEval *eval, const VcExpr *node)
{
  gsize size, length = node->span.end - node->span.start;
  const char *file = vc_text_of (eval->here.script->syntax->text, &size);
  const char *text = vc_heap_text (&eval->heap, file + node->span.start, length);
  vc_eval_spend (eval, length / 4, 0);
  /* The parser takes an integer past 64 bits for a float too. */
  gboolean whole = prefix_base (text) != 0 || strpbrk (text, ".eE") == NULL;
  return whole ? too_large (eval) : read_float (eval, text);
}

static char *
print_real (char text[G_ASCII_DTOSTR_BUF_SIZE], int precision, char conversion, double real)
{
  char format[16];
  g_snprintf (format, sizeof format, "%%.%d%c", precision, conversion);
  return g_ascii_formatd (text, G_ASCII_DTOSTR_BUF_SIZE, format, real);
}

/* The fewest digits that are read as @real again, always with a point or an exponent. */
static void
print_shortest (char text[G_ASCII_DTOSTR_BUF_SIZE], double real)
{
  int places = 0;
  while (places < 16 && g_ascii_strtod (print_real (text, places, 'e', real), NULL) != real)
    places++;
  long exponent = strtol (strchr (print_real (text, places, 'e', real), 'e') + 1, NULL, 10);
  if (exponent >= -4 && exponent < 17)
    print_real (text, (int) MAX (places - exponent, 1), 'f', real);
}

static void
add_float (VcBuilder *builder, double real, char conversion)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE], below[sizeof text], above[sizeof text];
  char style = g_ascii_tolower (conversion);
  vc_eval_spend (builder->eval, 20, 0);
  if (isnan (real))
    g_strlcpy (text, "nan", sizeof text);
  else if (isinf (real))
    g_strlcpy (text, real > 0 ? "+inf" : "-inf", sizeof text);
  else if (style == 'g')
    print_shortest (text, real);
  /* Java rounds the shortest digits, and C the exact value. They can differ only where the floats
   * on both sides are printed differently. */
  else if (real == 0
           || strcmp (print_real (below, 6, style, nextafter (real, -INFINITY)),
                      print_real (above, 6, style, nextafter (real, INFINITY)))
                  == 0)
    print_real (text, 6, style, real);
  else
    {
      builder->unknown = vc_value_unknown (builder->eval, "how %g is rounded is up to Bazel", real);
      return;
    }
  if (conversion != style)
    g_strdelimit (text, "e", 'E');
  vc_builder_add_words (builder, text);
}

static void
add_integer (VcBuilder *builder, gint64 number, char conversion)
{
  char digits[32];
  if (number < 0 && conversion != 'd')
    {
      builder->unknown = vc_value_unknown (builder->eval,
                                           "%%%c of a negative number is up to Bazel", conversion);
      return;
    }
  if (conversion == 'x')
    g_snprintf (digits, sizeof digits, "%" G_GINT64_MODIFIER "x", (guint64) number);
  else if (conversion == 'X')
    g_snprintf (digits, sizeof digits, "%" G_GINT64_MODIFIER "X", (guint64) number);
  else if (conversion == 'o')
    g_snprintf (digits, sizeof digits, "%" G_GINT64_MODIFIER "o", (guint64) number);
  else
    g_snprintf (digits, sizeof digits, "%" G_GINT64_FORMAT, number);
  vc_builder_add_words (builder, digits);
}

void
vc_builder_add_number (VcBuilder *builder, const VcValue *number, char conversion)
{
  if (strchr ("doxX", conversion) == NULL)
    {
      add_float (builder, real_of (number), conversion);
      return;
    }
  VcValue *whole = number->kind == VC_VALUE_FLOAT ? truncated (builder->eval, number->real) : NULL;
  if (vc_is_unknown (whole))
    builder->unknown = whole;
  else
    add_integer (builder, (whole != NULL ? whole : number)->number, conversion);
}
