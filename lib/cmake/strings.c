/* string() and math(). */
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

/* Each gives its result, or NULL if that cannot be told. */
typedef VcCmakeValue *(*Operation) (VcMachine *m, const GPtrArray *arguments);

static VcCmakeValue *
concatenate (VcMachine *m G_GNUC_UNUSED, const GPtrArray *arguments)
{
  return vc_cmake_list_join (arguments, 2, G_MAXUINT, "");
}

static VcCmakeValue *
join (VcMachine *m G_GNUC_UNUSED, const GPtrArray *arguments)
{
  return vc_cmake_list_join (arguments, 3, G_MAXUINT, TEXT (1));
}

static VcCmakeValue *
prepend (VcMachine *m, const GPtrArray *arguments)
{
  VcCmakeValue *result = concatenate (m, arguments);
  g_autoptr (VcCmakeValue) old = vc_machine_get (m, TEXT (1));
  if (old != NULL)
    vc_cmake_value_add (result, old);
  return result;
}

static VcCmakeValue *
replace (VcMachine *m, const GPtrArray *arguments)
{
  g_autoptr (VcCmakeValue) input = vc_cmake_list_join (arguments, 4, G_MAXUINT, "");
  const char *old = TEXT (1);
  if (vc_cmake_gap (old) != VC_GAP_NONE)
    return NULL;
  VcCmakeValue *result = vc_cmake_value_new ("");
  gsize done = 0;
  for (const char *at; *old != '\0' && (at = strstr (input->text + done, old)) != NULL; m->budget--)
    {
      vc_cmake_value_add_slice (result, input, done, at - input->text);
      vc_cmake_value_add (result, arguments->pdata[2]);
      done = at - input->text + strlen (old);
    }
  vc_cmake_value_add_slice (result, input, done, input->length);
  return result;
}

static VcCmakeValue *
convert (VcMachine *m G_GNUC_UNUSED, const GPtrArray *arguments)
{
  VcCmakeValue *result = vc_cmake_list_join (arguments, 1, 2, "");
  char kind = TEXT (0)[2]; /* of TOLOWER, TOUPPER or MAKE_C_IDENTIFIER */
  if (kind == 'K' && g_ascii_isdigit (*result->text))
    g_clear_pointer (&result, vc_cmake_value_unref);
  for (gsize i = 0; result != NULL && i < result->length; i++)
    {
      char c = result->text[i];
      result->text[i] = kind == 'L'                               ? g_ascii_tolower (c)
                        : kind == 'U'                             ? g_ascii_toupper (c)
                        : g_ascii_isalnum (c) || (guchar) c < ' ' ? c
                                                                  : '_';
      result->origins[i] = result->text[i] == c ? result->origins[i] : 0;
    }
  return result;
}

static VcCmakeValue *
strip (VcMachine *m G_GNUC_UNUSED, const GPtrArray *arguments)
{
  const VcCmakeValue *input = arguments->pdata[1];
  gsize start = strspn (input->text, " \t\r\n"), end = input->length;
  while (end > start && g_ascii_isspace (input->text[end - 1]))
    end--;
  return vc_cmake_value_slice (input, start, end);
}

static VcCmakeValue *
substring (VcMachine *m G_GNUC_UNUSED, const GPtrArray *arguments)
{
  const VcCmakeValue *input = arguments->pdata[1];
  gint64 start, length;
  if (!g_ascii_string_to_signed (TEXT (2), 10, 0, (gint64) input->length, &start, NULL)
      || !g_ascii_string_to_signed (TEXT (3), 10, -1, G_MAXINT, &length, NULL))
    return NULL;
  return vc_cmake_value_slice (
      input, start, length < 0 ? input->length : MIN (input->length, (gsize) (start + length)));
}

static VcCmakeValue *
measure (VcMachine *m G_GNUC_UNUSED, const GPtrArray *arguments)
{
  return vc_cmake_value_new_number ((gint64) strlen (TEXT (1)));
}

static VcCmakeValue *
find (VcMachine *m, const GPtrArray *arguments)
{
  gboolean reverse = arguments->len > 4;
  m->budget -= reverse ? strlen (TEXT (1)) * strlen (TEXT (2)) / 64 : 0;
  if (m->budget < 0)
    return NULL;
  const char *at = reverse ? g_strrstr (TEXT (1), TEXT (2)) : strstr (TEXT (1), TEXT (2));
  return vc_cmake_value_new_number (at != NULL ? at - TEXT (1) : -1);
}

static VcCmakeValue *
regex (VcMachine *m, const GPtrArray *arguments)
{
  return vc_machine_regex (m, arguments);
}

static VcCmakeValue *
configure (VcMachine *m, const GPtrArray *arguments)
{
  if (vc_cmake_list_find (arguments, 3, "ESCAPE_QUOTES") < arguments->len)
    return NULL;
  return vc_machine_configure (m, arguments->pdata[1],
                               vc_cmake_list_find (arguments, 3, "@ONLY") < arguments->len);
}

static void
run_string (VcMachine *m, GPtrArray *arguments)
{
  static const struct
  {
    const char *name;
    Operation run;
    guint result;   /* the argument that names it */
    gboolean exact; /* it needs to know all of its input */
  } operations[] = {
    { "CONCAT", concatenate, 1, FALSE },  { "FIND", find, 3, TRUE },
    { "JOIN", join, 2, FALSE },           { "LENGTH", measure, 2, TRUE },
    { "PREPEND", prepend, 1, FALSE },     { "MAKE_C_IDENTIFIER", convert, 2, FALSE },
    { "REGEX", regex, 3, FALSE },         { "REPLACE", replace, 3, FALSE },
    { "STRIP", strip, 2, FALSE },         { "SUBSTRING", substring, 4, TRUE },
    { "TOLOWER", convert, 2, FALSE },     { "TOUPPER", convert, 2, FALSE },
    { "CONFIGURE", configure, 2, FALSE },
  };
  if (strcmp (TEXT (0), "JSON") == 0)
    {
      vc_machine_json (m, arguments);
      return;
    }
  if (strcmp (TEXT (0), "APPEND") == 0)
    {
      vc_machine_append (m, TEXT (1), "", concatenate (m, arguments));
      return;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (operations); i++)
    if (strcmp (TEXT (0), operations[i].name) == 0 && operations[i].result < arguments->len)
      {
        guint result = operations[i].result
                       + (operations[i].run == regex && strcmp (TEXT (1), "REPLACE") == 0);
        gboolean known
            = vc_cmake_gap (TEXT (1)) == VC_GAP_NONE && vc_cmake_gap (TEXT (2)) == VC_GAP_NONE;
        vc_machine_set_result (m, TEXT (result),
                               known || !operations[i].exact ? operations[i].run (m, arguments)
                                                             : NULL);
        return;
      }
  vc_machine_forget_all (m, arguments, 1);
}

/* Sums and products of whole numbers, which is what counting through lists takes. */
static gboolean
calculate (const char **at, gint64 *result, guint depth)
{
  gint64 sum = 0, term = 0;
  for (char sign = '+';; sign = *(*at)++)
    {
      gint64 operand;
      char *end;
      *at += strspn (*at, " ");
      if (**at == '(' && depth < VC_MAX_CMAKE_DEPTH)
        {
          ++*at;
          if (!calculate (at, &operand, depth + 1) || *(*at)++ != ')')
            return FALSE;
        }
      else if (operand = g_ascii_strtoll (*at, &end, 10), end > *at)
        *at = end;
      else
        return FALSE;
      if (operand > G_MAXINT || operand < -G_MAXINT
          || (operand == 0 && (sign == '/' || sign == '%')))
        return FALSE;

      sum += strchr ("+-", sign) != NULL ? term : 0;
      term = sign == '*'   ? term * operand
             : sign == '/' ? term / operand
             : sign == '%' ? term % operand
             : sign == '-' ? -operand
                           : operand;
      *result = sum + term;
      *at += strspn (*at, " ");
      if (ABS (term) > G_MAXINT || **at == '\0' || strchr ("+-*/%", **at) == NULL)
        return ABS (term) <= G_MAXINT;
    }
}

static void
run_math (VcMachine *m, GPtrArray *arguments)
{
  const char *at = TEXT (2);
  gint64 result;
  gboolean known = arguments->len == 3 && calculate (&at, &result, 0) && *at == '\0';
  vc_machine_set_result (m, TEXT (1), known ? vc_cmake_value_new_number (result) : NULL);
}

const VcCommandRow vc_cmake_text_commands[] = {
  { "math", run_math, 3 },
  { "string", run_string, 2 },
  { 0 },
};
