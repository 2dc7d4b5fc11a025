/* Settings that can have only a few values. After `if(NOT X MATCHES "^(a|b)$")` with a fatal error,
 * X is a or b, and a URL that holds it can be worked out for each. */
#include "cmake/machine.h"

#include <string.h>

/* How far after a `set` a comparison of its variable is looked for. */
#define MAX_LOOKAHEAD 40

typedef struct
{
  const char *text;
  VcWhen when;
  gboolean exact; /* the setting is this text, and does not merely hold it */
} Choice;

/* Other unknown values are named after a variable that may change, so they have no identity. */
static gboolean
is_setting (const char *text)
{
  return vc_cmake_is_all_unknown (text)
         && (*text == VC_GAP_GIVEN
             || (g_str_has_prefix (text + 1, "CMAKE_") && strchr (text, ' ') == NULL
                 && !g_str_has_prefix (text + 1, "CMAKE_MATCH")));
}

VcWhen
vc_machine_choice (VcMachine *m, const char *subject, const char *text, gboolean exact)
{
  VcWhen when = vc_when_is (m->logic, subject, text);
  if (!is_setting (subject) || m->script != NULL)
    return when;
  GArray *choices = g_hash_table_lookup (m->choices, subject);
  if (choices == NULL)
    g_hash_table_insert (m->choices, g_strdup (subject),
                         choices = g_array_new (FALSE, FALSE, sizeof (Choice)));
  for (guint i = 0; i < choices->len; i++)
    if (g_array_index (choices, Choice, i).when == when)
      {
        g_array_index (choices, Choice, i).exact &= exact;
        return when;
      }
  Choice choice = { g_string_chunk_insert_const (m->trace->strings, text), when, exact };
  g_array_append_val (choices, choice);
  return when;
}

GStrv
vc_cmake_alternatives (const char *pattern)
{
  if (!g_str_has_prefix (pattern, "^(") || !g_str_has_suffix (pattern, ")$"))
    return NULL;
  g_autofree char *inside = g_strndup (pattern + 2, strlen (pattern) - 4);
  gboolean plain = inside[strspn (inside, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-|")] == '\0';
  return plain ? g_strsplit (inside, "|", -1) : NULL;
}

/* Narrows @m->when to one value of @subject, and gives that. NULL if CMake would also go on with a
 * value that no condition names. */
static const char *
choose (VcMachine *m, const char *subject)
{
  const GArray *choices = g_hash_table_lookup (m->choices, subject);
  if (choices == NULL || m->blurred)
    return NULL;
  VcWhen others = m->when;
  for (guint i = 0; i < choices->len; i++)
    if (g_array_index (choices, Choice, i).exact)
      others = vc_when_without (m->logic, others, g_array_index (choices, Choice, i).when);
  if (others != VC_NEVER && !vc_machine_is_doomed (m, others))
    return NULL;

  for (guint i = 0; i < choices->len; i++)
    {
      const Choice *choice = &g_array_index (choices, Choice, i);
      VcWhen part = choice->exact ? vc_when_and (m->logic, m->when, choice->when) : VC_NEVER;
      if (part != VC_NEVER)
        {
          m->when = part;
          return choice->text;
        }
    }
  return NULL;
}

VcCmakeValue *
vc_machine_refine (VcMachine *m, VcCmakeValue *value)
{
  if (g_hash_table_size (m->choices) == 0 || vc_cmake_gap (value->text) == VC_GAP_NONE)
    return vc_cmake_value_ref (value);
  VcCmakeValue *refined = vc_cmake_value_new ("");
  for (gsize at = 0, end; at < value->length; at = end)
    {
      const char *close = value->text[at] < VC_GAP_END && value->text[at] > 0
                              ? strchr (value->text + at, VC_GAP_END)
                              : NULL;
      end = close != NULL ? (gsize) (close + 1 - value->text) : at + 1;
      g_autofree char *subject = close != NULL ? g_strndup (value->text + at, end - at) : NULL;
      const char *text = subject != NULL ? choose (m, subject) : NULL;
      if (text != NULL)
        vc_cmake_value_add_text (refined, text, strlen (text), 0);
      else
        vc_cmake_value_add_slice (refined, value, at, end);
    }
  return refined;
}

void
vc_machine_refine_words (VcMachine *m, GPtrArray *words, guint first)
{
  for (guint i = first; i < words->len; i++)
    {
      VcCmakeValue *word = words->pdata[i];
      if (*word->text == '-' || vc_cmake_is_all_unknown (word->text))
        continue;
      words->pdata[i] = vc_machine_refine (m, word);
      vc_cmake_value_unref (word);
    }
}

gboolean
vc_cmake_copies_choice (const VcCmakeFile *file, const VcCmakeCall *call)
{
  if (call->count != 2 || strcmp (call->name, "set") != 0
      || file->text[call->arguments[1].inside.start] != '$')
    return FALSE;
  g_autofree char *name = vc_cmake_argument_text (file, &call->arguments[0]);
  const VcCmakeCall *end = file->calls + MIN (file->count, call - file->calls + MAX_LOOKAHEAD);
  for (; call < end; call++)
    if (strcmp (call->name, "elseif") == 0 && vc_cmake_is_written (file, call, 0, VC_WORDS (name))
        && vc_cmake_is_written (file, call, 1, VC_WORDS ("STREQUAL")))
      return TRUE;
  return FALSE;
}
