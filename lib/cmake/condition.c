/* The conditions of `if` and `while`. */
#include "cmake/machine.h"

#include <string.h>

typedef struct
{
  VcMachine *m;
  const VcCmakeCall *call;
  GPtrArray *words;   /* VcCmakeValues */
  GPtrArray *written; /* the VcCmakeArgument of each */
  guint at, depth;
} Condition;

/* Gives where the test that starts at word @at holds, for the current pass. */
typedef VcWhen (*Test) (const Condition *c, guint at);

static gboolean
is_bare (const Condition *c, guint at)
{
  return at < c->words->len
         && ((const VcCmakeArgument *) c->written->pdata[at])->quoting == VC_CMAKE_UNQUOTED;
}

static gboolean
is_word (const Condition *c, guint at, const char *word)
{
  return is_bare (c, at) && strcmp (vc_cmake_list_text (c->words, at), word) == 0;
}

/* The variable that a word names, or NULL. Of those that nothing sets, only one whose name is
 * written out is taken for something that the user might set. */
static VcCmakeValue *
variable_at (const Condition *c, guint at, gboolean may_be_given)
{
  const VcCmakeArgument *argument = c->written->pdata[at];
  const char *name = vc_cmake_list_text (c->words, at);
  if (!is_bare (c, at) || vc_cmake_gap (name) != VC_GAP_NONE)
    return NULL;
  c->m->testing = may_be_given && !g_ascii_isdigit (*name);
  c->m->indirect = c->m->place.source->file->text[argument->span.end - 1] == '}';
  g_autoptr (VcCmakeValue) value = vc_machine_get (c->m, name);
  c->m->testing = c->m->indirect = FALSE;
  return value != NULL ? vc_cmake_value_settle (value) : NULL;
}

static VcCmakeValue *
operand_at (const Condition *c, guint at, gboolean may_be_given)
{
  VcCmakeValue *value = variable_at (c, at, may_be_given);
  return value != NULL ? value : vc_cmake_value_settle (c->words->pdata[at]);
}

/* Is nothing at all known of @text, not even that it is there? */
static gboolean
may_be_empty (const char *text)
{
  return *text != VC_GAP_GIVEN && vc_cmake_is_all_unknown (text);
}

static VcWhen
ask (const Condition *c, const char *subject, const char *test, const char *object)
{
  g_autofree char *question = g_strjoin ("\n", subject, test, object, NULL);
  return vc_when_is (c->m->logic, question, "yes");
}

/* Where the unknown @text is true. By default, the tools that apply patches are there. */
static VcWhen
ask_truth (const Condition *c, const char *text)
{
  g_autofree char *program = vc_cmake_program (text);
  gboolean tool = program != NULL && g_strv_contains (VC_WORDS ("git", "patch", "gpatch"), program);
  if (tool)
    return vc_when_without (c->m->logic, VC_ALWAYS, ask (c, program, "is missing", ""));
  return ask (c, text, "", "");
}

static VcWhen
test_truth (const Condition *c, guint at)
{
  g_autoptr (VcCmakeValue) word = vc_cmake_value_settle (c->words->pdata[at]);
  char *end;
  double number = g_ascii_strtod (word->text, &end);
  if (vc_cmake_constant (word->text) >= 0)
    return vc_cmake_constant (word->text);
  if (*end == '\0')
    return number != 0;
  if (vc_cmake_gap (word->text) != VC_GAP_NONE)
    return ask_truth (c, word->text);

  g_autoptr (VcCmakeValue) value = variable_at (c, at, TRUE);
  if (value != NULL && may_be_empty (value->text))
    return ask_truth (c, value->text);
  return value != NULL && vc_cmake_constant (value->text) != 0;
}

/* Does the condition look for a copy of a download that the user may have put somewhere? That is
 * an archive, or a path that a loop takes as soon as it exists. */
static gboolean
seeks_local_copy (const Condition *c, guint at, const char *path)
{
  for (const char *const *ending
       = VC_WORDS (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z", ".nupkg");
       *ending != NULL; ending++)
    if (g_str_has_suffix (path, *ending))
      return TRUE;

  const VcCmakeFile *file = c->m->place.source->file;
  g_autofree char *tested = vc_cmake_argument_text (file, c->written->pdata[at]);
  for (const VcCmakeCall *call = c->call + 1;
       c->m->place.looping && call < file->calls + c->call->partner; call++)
    if (strcmp (call->name, "set") == 0 && call->count > 1)
      {
        g_autofree char *taken = vc_cmake_argument_text (file, &call->arguments[1]);
        if (strcmp (taken, tested) == 0)
          return TRUE;
      }
  return FALSE;
}

/* EXISTS and IS_DIRECTORY. What the tree lacks may be a submodule, or be made on the way. */
static VcWhen
test_path (const Condition *c, guint at)
{
  const char *test = vc_cmake_list_text (c->words, at);
  gboolean any = strcmp (test, "EXISTS") == 0;
  g_autoptr (VcCmakeValue) word = vc_cmake_value_settle (c->words->pdata[at + 1]);
  g_autofree char *path = vc_cmake_tree_path (word->text);
  if (word->length == 0)
    return VC_NEVER;
  vc_machine_note_look (c->m, c->call, word->text);
  if (path != NULL && vc_machine_has_folder (c->m, path))
    return VC_ALWAYS;
  if (path != NULL && vc_machine_has_file (c->m, path)
      && (any || vc_machine_load (c->m, path, FALSE) != NULL))
    return any ? VC_ALWAYS : VC_NEVER;
  if (any && seeks_local_copy (c, at + 1, word->text))
    return VC_NEVER;
  return ask (c, vc_cmake_list_text (c->words, at + 1), test, "");
}

static VcWhen
test_unary (const Condition *c, guint at)
{
  const char *test = vc_cmake_list_text (c->words, at);
  const char *word = vc_cmake_list_text (c->words, at + 1);
  gboolean known = vc_cmake_gap (word) == VC_GAP_NONE;
  if (known && is_word (c, at, "DEFINED") && !g_str_has_prefix (word, "CACHE{"))
    {
      g_autoptr (VcCmakeValue) value = variable_at (c, at + 1, TRUE);
      if (value == NULL ? is_bare (c, at + 1) : !may_be_empty (value->text))
        return value != NULL;
    }
  if (known && is_word (c, at, "IS_ABSOLUTE"))
    return *word == '/';
  if (is_word (c, at, "POLICY")
      || (is_word (c, at, "COMMAND") && g_hash_table_contains (c->m->definitions, word)))
    return VC_ALWAYS;

  if (is_word (c, at, "EXISTS") || is_word (c, at, "IS_DIRECTORY"))
    return test_path (c, at);
  return ask (c, word, test, "");
}

static int
compare_versions (const char *a, const char *b)
{
  while (g_ascii_isdigit (*a) || g_ascii_isdigit (*b))
    {
      char *a_end, *b_end;
      guint64 left = g_ascii_strtoull (a, &a_end, 10);
      guint64 right = g_ascii_strtoull (b, &b_end, 10);
      if (left != right)
        return left < right ? -1 : 1;
      a = a_end + (*a_end == '.');
      b = b_end + (*b_end == '.');
    }
  return 0;
}

/* @test is such as LESS, STREQUAL or VERSION_GREATER_EQUAL. */
static gboolean
compare (const char *left, const char *test, const char *right)
{
  int order;
  if (g_str_has_prefix (test, "VERSION_"))
    order = compare_versions (left, right);
  else if (g_str_has_prefix (test, "STR") || g_str_has_prefix (test, "PATH_"))
    order = strcmp (left, right);
  else
    {
      char *left_end, *right_end;
      double a = g_ascii_strtod (left, &left_end), b = g_ascii_strtod (right, &right_end);
      if (left_end == left || right_end == right)
        return FALSE;
      order = (a > b) - (a < b);
    }
  return strstr (test, order < 0 ? "LESS" : order > 0 ? "GREATER" : "EQUAL") != NULL;
}

/* Where the unknown @subject is one of @words. */
static VcWhen
is_one_of (const Condition *c, const char *subject, char *const *words)
{
  VcWhen holds = VC_NEVER;
  for (; *words != NULL; words++)
    holds = vc_when_or (c->m->logic, holds, vc_machine_choice (c->m, subject, *words, TRUE));
  return holds;
}

static VcWhen
test_in_list (const Condition *c, const char *item, const char *name)
{
  g_autoptr (GPtrArray) list = vc_machine_get_list (c->m, name);
  g_autofree char **words = g_new0 (char *, list->len + 1);
  gboolean known = TRUE;
  for (guint i = 0; i < list->len; i++)
    {
      words[i] = (char *) vc_cmake_list_text (list, i);
      known &= vc_cmake_gap (words[i]) == VC_GAP_NONE;
    }
  if (vc_cmake_list_find (list, 0, item) < list->len)
    return VC_ALWAYS;
  if (known && vc_cmake_gap (item) == VC_GAP_NONE)
    return VC_NEVER;
  if (known && list->len <= VC_MAX_CMAKE_CASES / 2)
    return is_one_of (c, item, words);
  return ask (c, item, "IN_LIST", name);
}

static VcWhen
test_binary (const Condition *c, guint at)
{
  const char *test = vc_cmake_list_text (c->words, at + 1);
  const char *word = vc_cmake_list_text (c->words, at + 2);
  g_autoptr (VcCmakeValue) left = operand_at (c, at, TRUE);
  if (strcmp (test, "IN_LIST") == 0)
    return test_in_list (c, left->text, word);
  if (strcmp (test, "MATCHES") == 0)
    {
      g_autoptr (VcCmakeValue) subject = vc_cmake_is_all_unknown (left->text)
                                             ? vc_cmake_value_ref (left)
                                             : vc_machine_refine (c->m, left);
      int found = vc_machine_match (c->m, word, subject, &(VcSpan){ 0, 0 });
      if (found >= 0)
        return (VcWhen) found;
      g_auto (GStrv) alternatives = vc_cmake_alternatives (word);
      if (alternatives != NULL)
        return is_one_of (c, left->text, alternatives);
      /* Plain words are taken for names, of which a platform has one. */
      return strpbrk (word, "|[*+?.") == NULL ? vc_machine_choice (c->m, left->text, word, FALSE)
                                              : ask (c, left->text, test, word);
    }

  g_autoptr (VcCmakeValue) right = operand_at (c, at + 2, FALSE);
  gboolean right_known = vc_cmake_gap (right->text) == VC_GAP_NONE;
  if (right_known && vc_cmake_gap (left->text) == VC_GAP_NONE
      && strcmp (test, "IS_NEWER_THAN") != 0)
    return compare (left->text, test, right->text);
  if (!right_known || (strcmp (test, "STREQUAL") != 0 && strcmp (test, "EQUAL") != 0))
    return ask (c, left->text, test, right->text);
  if (right->length == 0 && !may_be_empty (left->text))
    return VC_NEVER;
  return vc_machine_choice (c->m, left->text, right->text, TRUE);
}

static gboolean
is_unary (const Condition *c, guint at)
{
  static const char *const tests[]
      = { "DEFINED", "EXISTS", "COMMAND", "POLICY", "TARGET", "TEST", NULL };
  const char *word = vc_cmake_list_text (c->words, at);
  return is_bare (c, at) && at + 1 < c->words->len
         && (g_strv_contains (tests, word) || g_str_has_prefix (word, "IS_"))
         && !is_word (c, at + 1, "AND") && !is_word (c, at + 1, "OR") && !is_word (c, at + 1, ")");
}

static gboolean
is_binary (const Condition *c, guint at)
{
  static const char *const endings[]
      = { "EQUAL", "LESS", "GREATER", "MATCHES", "IN_LIST", "IS_NEWER_THAN" };
  for (gsize i = 0; is_bare (c, at) && i < G_N_ELEMENTS (endings); i++)
    if (g_str_has_suffix (vc_cmake_list_text (c->words, at), endings[i]))
      return at + 1 < c->words->len;
  return FALSE;
}

static VcWhen read_all (Condition *c);

static VcWhen
read_term (Condition *c)
{
  VcMachine *m = c->m;
  gboolean negated = FALSE;
  for (; is_word (c, c->at, "NOT"); c->at++)
    negated = !negated;

  VcWhen holds = VC_NEVER;
  if (is_word (c, c->at, "(") && c->depth < VC_MAX_CMAKE_DEPTH)
    {
      c->at++;
      c->depth++;
      holds = read_all (c);
      c->depth--;
      c->at += is_word (c, c->at, ")");
    }
  else if (c->at < c->words->len)
    {
      guint length = is_binary (c, c->at + 1) ? 3 : is_unary (c, c->at) ? 2 : 1;
      Test test = length == 3 ? test_binary : length == 2 ? test_unary : test_truth;
      for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
        {
          VcWhen result = test (c, c->at);
          m->asked |= result > VC_ALWAYS;
          holds = vc_when_or (m->logic, holds, vc_when_and (m->logic, m->when, result));
        }
      c->at += length;
    }
  return negated ? vc_when_without (m->logic, m->when, holds) : holds;
}

/* AND and OR bind alike, from the left. */
static VcWhen
read_all (Condition *c)
{
  VcWhen holds = read_term (c);
  while (is_word (c, c->at, "AND") || is_word (c, c->at, "OR"))
    {
      gboolean both = is_word (c, c->at++, "AND");
      holds = (both ? vc_when_and : vc_when_or) (c->m->logic, holds, read_term (c));
    }
  return holds;
}

VcWhen
vc_machine_test (VcMachine *m, const VcCmakeCall *call)
{
  VcWhen holds = VC_NEVER;
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    {
      g_autoptr (GPtrArray) written = g_ptr_array_new ();
      m->testing = TRUE;
      g_autoptr (GPtrArray) words = vc_machine_expand (m, call, written);
      m->testing = FALSE;
      Condition c = { m, call, words, written, 0, 0 };
      VcWhen result = read_all (&c);
      if (c.at < words->len)
        {
          g_autoptr (VcCmakeValue) whole = vc_cmake_list_join (words, 0, words->len, " ");
          result = vc_when_and (m->logic, m->when, ask (&c, whole->text, "", ""));
        }
      holds = vc_when_or (m->logic, holds, result);
    }
  if (holds == m->when || !vc_machine_is_intricate (m, m->place.scope, holds))
    return holds;
  g_autofree char *place = g_strdup_printf ("%s:%u", m->place.source->path, call->line);
  return vc_when_and (m->logic, m->when, vc_when_is (m->logic, place, "yes"));
}
