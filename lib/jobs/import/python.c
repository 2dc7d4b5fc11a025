#include "jobs/import/python.h"

#include <string.h>

/* Where the quote of the string that starts at @at is, or NULL if none starts there. */
static const char *
opening_quote (const char *at)
{
  gsize prefix = 0;
  while (prefix < 2 && at[prefix] != '\0' && strchr ("fFrRuU", at[prefix]) != NULL)
    prefix++;
  return at[prefix] == '"' || at[prefix] == '\'' ? at + prefix : NULL;
}

/* What follows the string whose quote is at @quote. */
static const char *
string_end (const char *quote)
{
  gsize width = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
  const char *at = quote + width;
  while (*at != '\0' && strncmp (at, quote, width) != 0)
    at += *at == '\\' && at[1] != '\0' ? 2 : 1;
  return *at != '\0' ? at + width : at;
}

/* The brace that closes the field of an f-string at @open, or @end. */
static const char *
field_end (const char *open, const char *end)
{
  int depth = 0;
  for (const char *at = open; at < end; at++)
    {
      depth += (*at == '{') - (*at == '}');
      if (depth == 0)
        return at;
    }
  return end;
}

/* f"a{b}" becomes "a{}".format(b). A field with options, such as {b:>4}, is then a syntax error. */
static void
add_formatted (GString *out, const char *quote, const char *end)
{
  g_autoptr (GString) fields = g_string_new (NULL);
  for (const char *at = quote; at < end; at++)
    {
      g_string_append_c (out, *at);
      if (*at == '{' && at[1] == '{')
        g_string_append_c (out, *++at);
      else if (*at == '{')
        {
          const char *close = field_end (at, end);
          g_string_append_len (fields, at + 1, close - at - 1);
          g_string_append_c (fields, ',');
          at = close - 1;
        }
    }
  g_string_append_printf (out, ".format(%s)", fields->str);
}

static const char *
add_string (GString *out, const char *start)
{
  const char *quote = opening_quote (start);
  const char *end = string_end (quote);
  g_autofree char *prefix = g_ascii_strdown (start, quote - start);
  if (strchr (prefix, 'r') != NULL)
    g_string_append_c (out, 'r');
  if (strchr (prefix, 'f') != NULL)
    add_formatted (out, quote, end);
  else
    g_string_append_len (out, quote, end - quote);
  return end;
}

/* Moves past blanks and continued lines; inside brackets, past line ends and comments too. */
static const char *
skip_blanks (const char *at, gboolean in_brackets)
{
  for (;;)
    if (*at == ' ' || *at == '\t' || (in_brackets && (*at == '\r' || *at == '\n')))
      at++;
    else if (g_str_has_prefix (at, "\\\n") || g_str_has_prefix (at, "\\\r\n"))
      at = strchr (at, '\n') + 1;
    else if (in_brackets && *at == '#')
      at += strcspn (at, "\n");
    else
      return at;
}

/* Strings that stand side by side become a sum in parentheses. */
static const char *
add_strings (GString *out, const char *at, gboolean in_brackets)
{
  gboolean is_sum
      = opening_quote (skip_blanks (string_end (opening_quote (at)), in_brackets)) != NULL;
  if (!is_sum)
    return add_string (out, at);
  g_string_append_c (out, '(');
  for (;;)
    {
      const char *end = add_string (out, at);
      at = skip_blanks (end, in_brackets);
      if (opening_quote (at) == NULL)
        {
          g_string_append_c (out, ')');
          return end;
        }
      g_string_append_c (out, '+');
      g_string_append_len (out, end, at - end);
    }
}

GBytes *
vc_python_to_starlark (const char *python)
{
  GString *out = g_string_new (NULL);
  int depth = 0;
  for (const char *at = python; *at != '\0';)
    {
      if (opening_quote (at) != NULL)
        {
          at = add_strings (out, at, depth > 0);
          continue;
        }
      gsize length = *at == '#' ? strcspn (at, "\n")
                                : strspn (at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
      length = MAX (length, 1);
      depth += (strchr ("([{", *at) != NULL) - (strchr (")]}", *at) != NULL);
      g_string_append_len (out, at, (gssize) length);
      at += length;
    }
  return g_string_free_to_bytes (out);
}
