/* CMake's regular expressions, on top of GRegex. */
#include "cmake/machine.h"

#include <string.h>

#define GROUPS 10

/* To CMake a backslash only takes the meaning from a character, and between brackets not even that;
 * braces are plain. */
static GRegex *
compile (const char *pattern)
{
  g_autoptr (GString) pcre = g_string_new ("(*LIMIT_MATCH=100000)");
  const char *set = NULL; /* the first character between brackets */
  for (const char *c = pattern; *c != '\0'; c++)
    {
      gboolean plain;
      if (set != NULL)
        {
          plain = *c == '\\' || *c == '[';
          set = *c == ']' && c > set ? NULL : set;
        }
      else if (*c == '\\' && c[1] != '\0')
        plain = !g_ascii_isalnum (*++c);
      else
        {
          plain = *c == '{';
          set = *c == '[' ? c + 1 + (c[1] == '^') : NULL;
        }
      if (plain)
        g_string_append_c (pcre, '\\');
      g_string_append_c (pcre, *c);
    }
  return g_regex_new (pcre->str, G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
}

static void
set_group (VcMachine *m, int group, VcCmakeValue *value)
{
  char name[] = "CMAKE_MATCH_0";
  name[sizeof name - 2] = (char) ('0' + group);
  vc_machine_set (m, name, value);
}

/* As vc_machine_match, where ^ matches at @base of @text. */
static int
match_from (VcMachine *m, const char *pattern, const VcCmakeValue *text, gsize base, VcSpan *span)
{
  gboolean known
      = vc_cmake_gap (pattern) == VC_GAP_NONE && vc_cmake_gap (text->text) == VC_GAP_NONE;
  GRegex *regex = known ? g_hash_table_lookup (m->regexes, pattern) : NULL;
  if (known && regex == NULL && (regex = compile (pattern)) != NULL)
    {
      m->budget -= 100 + strlen (pattern);
      g_hash_table_insert (m->regexes, g_strdup (pattern), regex);
    }

  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GError) failure = NULL;
  gboolean found = regex != NULL
                   && g_regex_match_full (regex, text->text + base, (gssize) (text->length - base),
                                          (int) (span->end - base), 0, &match, &failure);
  m->budget -= failure != NULL ? 100000 : 10 + (found ? 0 : text->length / 4);
  gboolean absent = !found && regex != NULL && failure == NULL;
  if (absent && span->end > 0)
    return 0;

  /* Each search clears the groups of the one before. */
  gboolean grouped = strchr (pattern, '(') != NULL || vc_cmake_gap (pattern) != VC_GAP_NONE;
  int groups = grouped ? GROUPS : 1;
  if (regex != NULL)
    groups = MIN (g_regex_get_capture_count (regex) + 1, GROUPS);
  for (int group = MAX (groups, m->groups) - 1, start, end; group >= 0; group--)
    if (!found && !absent && group < groups)
      set_group (m, group, vc_cmake_value_new_gap (VC_GAP_UNKNOWN, "CMAKE_MATCH"));
    else if (found && g_match_info_fetch_pos (match, group, &start, &end) && start >= 0)
      {
        *span = (VcSpan){ base + start, base + end };
        set_group (m, group, vc_cmake_value_slice (text, span->start, span->end));
      }
    else
      set_group (m, group, vc_cmake_value_new (""));
  m->groups = MAX (groups, m->groups);
  if (absent)
    return 0;
  return found ? 1 : -1;
}

int
vc_machine_match (VcMachine *m, const char *pattern, const VcCmakeValue *text, VcSpan *span)
{
  return match_from (m, pattern, text, 0, span);
}

static void
add_replacement (VcMachine *m, VcCmakeValue *result, const VcCmakeValue *replacement)
{
  for (gsize at = 0; at < replacement->length; at++)
    {
      gboolean escaped = replacement->text[at] == '\\' && at + 1 < replacement->length;
      char c = replacement->text[at += escaped];
      if (escaped && g_ascii_isdigit (c))
        {
          g_autofree char *name = g_strdup_printf ("CMAKE_MATCH_%c", c);
          g_autoptr (VcCmakeValue) group = vc_machine_get (m, name);
          if (group != NULL)
            vc_cmake_value_add (result, group);
        }
      else if (escaped && c == 'n')
        vc_cmake_value_add_text (result, "\n", 1, 0);
      else
        vc_cmake_value_add_slice (result, replacement, at, at + 1);
    }
}

/* With @again, ^ matches at the start of each search, and not only of the input. */
static VcCmakeValue *
search_all (VcMachine *m, const GPtrArray *arguments, gboolean again)
{
  const char *mode = vc_cmake_list_text (arguments, 1);
  gboolean replacing = strcmp (mode, "REPLACE") == 0;
  if (arguments->len < 5u + replacing)
    return NULL;
  g_autoptr (VcCmakeValue) input = vc_cmake_list_join (arguments, 4 + replacing, G_MAXUINT, "");
  g_autoptr (VcCmakeValue) result = vc_cmake_value_new ("");
  VcSpan span = { 0, 0 };
  for (gsize done = 0; m->budget >= 0; done = span.end)
    {
      int found
          = done > 0 && (done == input->length || strcmp (mode, "MATCH") == 0)
                ? 0
                : match_from (m, vc_cmake_list_text (arguments, 2), input, again ? done : 0, &span);
      if (found < 0 || (found && span.start == span.end && input->length > 0))
        break;
      if (replacing)
        vc_cmake_value_add_slice (result, input, done, found ? span.start : input->length);
      if (!found || input->length == 0)
        return g_steal_pointer (&result);

      if (replacing)
        add_replacement (m, result, arguments->pdata[3]);
      else
        {
          vc_cmake_value_add_text (result, ";", done > 0, 0);
          vc_cmake_value_add_slice (result, input, span.start, span.end);
        }
    }
  return NULL;
}

VcCmakeValue *
vc_machine_regex (VcMachine *m, const GPtrArray *arguments)
{
  g_autoptr (VcCmakeValue) old = search_all (m, arguments, TRUE);
  if (strchr (vc_cmake_list_text (arguments, 2), '^') == NULL)
    return g_steal_pointer (&old);
  g_autoptr (VcCmakeValue) new = search_all (m, arguments, FALSE);
  if (new == NULL || (old != NULL && strcmp (old->text, new->text) == 0))
    return g_steal_pointer (&new);

  VcWhen is_new = vc_machine_policy (m, VC_POLICY_CARET_MATCHES_ONCE);
  VcWhen is_old = vc_when_without (m->logic, m->when, is_new);
  if (is_old == VC_NEVER)
    return g_steal_pointer (&new);
  m->when = is_old;
  return search_all (m, arguments, TRUE);
}
