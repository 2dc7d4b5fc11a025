/* Commands that set variables and properties, and those that leave a block. */
#include "base/path.h"
#include "cmake/machine.h"
#include "cmake/presets.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

typedef enum
{
  ENTRY_MISSING,
  ENTRY_UNTYPED, /* from -DNAME=VALUE, and not yet declared by the project */
  ENTRY_DECLARED,
} EntryState;

/* Gives the cache entry @name a type, and tells what it was before. Narrows @m->when. */
static EntryState
declare_entry (VcMachine *m, const char *name)
{
  g_autoptr (VcCmakeValue) old = vc_machine_get_in (m, m->place.cache, name);
  if (m->setup->settings == NULL)
    return old == NULL ? ENTRY_MISSING : ENTRY_DECLARED;
  g_autofree char *mark = vc_cmake_untyped_mark (name);
  g_autoptr (VcCmakeValue) untyped = vc_machine_get_in (m, m->place.cache, mark);
  if (untyped != NULL)
    vc_machine_set_in (m, m->place.cache, mark, NULL);
  if (old == NULL)
    return ENTRY_MISSING;
  return untyped != NULL ? ENTRY_UNTYPED : ENTRY_DECLARED;
}

/* Removes the normal variable that hides the cache entry @name, except where @policy is NEW. */
static void
uncover_entry (VcMachine *m, const char *name, VcPolicy policy)
{
  VcWhen whole = m->when;
  m->when = vc_when_without (m->logic, whole, vc_machine_policy (m, policy));
  m->when = vc_machine_where_defined (m, name);
  if (m->when != VC_NEVER)
    vc_machine_set (m, name, NULL);
  m->when = whole;
}

static void
set_cached (VcMachine *m, const char *name, VcCmakeValue *value, const char *type, gboolean forced)
{
  gboolean internal = strcmp (type, "INTERNAL") == 0;
  EntryState before = declare_entry (m, name);
  /* The manual says that INTERNAL implies FORCE, but an entry with no type keeps its value. */
  if (forced || (internal && before != ENTRY_UNTYPED))
    vc_machine_set_in (m, m->place.cache, name, vc_cmake_value_ref (value));
  else if (before == ENTRY_MISSING)
    vc_machine_set_default (m, name, vc_cmake_value_ref (value), strcmp (type, "BOOL") == 0);
  if (forced || internal || before != ENTRY_DECLARED)
    uncover_entry (m, name, VC_POLICY_CACHE_KEEPS_VARIABLE);
}

static void
run_set (VcMachine *m, GPtrArray *arguments)
{
  const char *name = TEXT (0);
  guint count = arguments->len;
  gboolean forced = count > 4 && strcmp (TEXT (count - 1), "FORCE") == 0;
  guint cache = count - 3 - forced;
  /* It may be an option, whose other value is not followed in one configuration. */
  if (m->setup->settings != NULL && m->script == NULL && vc_cmake_is_all_unknown (name))
    vc_machine_problem (m, "it is known only when CMake runs which variable is set here");
  if (count > 3 && strcmp (TEXT (cache), "CACHE") == 0)
    {
      g_autoptr (VcCmakeValue) value = vc_cmake_list_join (arguments, 1, cache, ";");
      set_cached (m, name, value, TEXT (cache + 1), forced);
    }
  else if (count > 1 && strcmp (TEXT (count - 1), "PARENT_SCOPE") == 0)
    vc_machine_set_parent (m, name,
                           count > 2 ? vc_cmake_list_join (arguments, 1, count - 1, ";") : NULL);
  else
    vc_machine_set_in (m, g_str_has_prefix (name, "ENV{") ? m->place.cache : m->place.scope, name,
                       count > 1 ? vc_cmake_list_join (arguments, 1, count, ";") : NULL);
}

static void
run_unset (VcMachine *m, GPtrArray *arguments)
{
  if (strcmp (TEXT (1), "CACHE") == 0)
    vc_machine_set_in (m, m->place.cache, TEXT (0), NULL);
  else
    run_set (m, arguments);
}

static VcCmakeValue *
option_default (const VcMachine *m, const GPtrArray *arguments)
{
  gboolean off = vc_cmake_constant (TEXT (2)) == 0 || vc_cmake_is_blank (TEXT (2));
  if (!off && m->setup->settings != NULL && vc_cmake_gap (TEXT (2)) != VC_GAP_NONE)
    return vc_cmake_value_new_gap (VC_GAP_UNKNOWN, TEXT (0));
  return vc_cmake_value_new (off ? "OFF" : "ON");
}

static void
run_option (VcMachine *m, GPtrArray *arguments)
{
  VcWhen whole = m->when;
  m->when = vc_machine_policy (m, VC_POLICY_OPTION_KEEPS_VARIABLE);
  VcWhen ignored = vc_machine_where_defined (m, TEXT (0));
  m->when = vc_when_without (m->logic, whole, ignored);
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    {
      EntryState before = declare_entry (m, TEXT (0));
      if (before == ENTRY_MISSING)
        vc_machine_set_default (m, TEXT (0), option_default (m, arguments), TRUE);
      if (before != ENTRY_DECLARED)
        uncover_entry (m, TEXT (0), VC_POLICY_OPTION_KEEPS_VARIABLE);
    }
  m->when = whole;
}

/* Its conditions matter only in one configuration. Otherwise it is followed both ways anyway. */
static void
run_dependent_option (VcMachine *m, GPtrArray *arguments)
{
  run_option (m, arguments);
  if (m->setup->settings == NULL || arguments->len != 5)
    return;
  g_auto (GStrv) conditions = g_strsplit (TEXT (3), ";", -1);
  g_autofree char *all = g_strjoinv (") AND (", conditions);
  g_autofree char *text
      = g_strdup_printf ("if(NOT ((%s)))\nset(%s \"%s\")\nendif()", all, TEXT (0), TEXT (4));
  g_autoptr (VcCmakeValue) code = vc_cmake_value_new (text);
  vc_machine_run_code (m, code, FALSE);
}

static void
run_find_program (VcMachine *m, GPtrArray *arguments)
{
  g_autoptr (VcCmakeValue) old = vc_machine_get_in (m, m->place.cache, TEXT (0));
  if (old != NULL && vc_cmake_gap (old->text) == VC_GAP_NONE && vc_cmake_constant (old->text) != 0)
    return;
  const char *program = TEXT (g_strv_contains (VC_WORDS ("NAMES", "NAME"), TEXT (1)) ? 2 : 1);
  g_autofree char *label = g_strconcat (VC_GAP_PROGRAM, vc_path_name (program), NULL);
  g_autoptr (VcCmakeValue) normal = vc_machine_get_in (m, m->place.scope, TEXT (0));
  if (normal != NULL && g_str_has_suffix (normal->text, "NOTFOUND"))
    vc_machine_set (m, TEXT (0), NULL);
  vc_machine_set_in (m, m->place.cache, TEXT (0), vc_cmake_value_new_gap (VC_GAP_UNKNOWN, label));
}

static void
run_separate_arguments (VcMachine *m, GPtrArray *arguments)
{
  g_autoptr (VcCmakeValue) line = NULL;
  if (arguments->len == 1)
    line = vc_machine_get (m, TEXT (0));
  else if (arguments->len == 3)
    line = vc_cmake_value_ref (arguments->pdata[2]);
  VcCmakeValue *words = NULL;
  if (line != NULL && strpbrk (line->text, "\"'\\") == NULL)
    {
      words = vc_cmake_value_slice (line, 0, line->length);
      vc_cmake_value_shield (words, 0);
      g_strdelimit (words->text, arguments->len == 1 ? " " : " \t\n", ';');
    }
  vc_machine_set_result (m, TEXT (0), words);
}

static void
set_project_variable (VcMachine *m, const char *project, const char *ending, VcCmakeValue *value)
{
  g_autofree char *general = g_strconcat ("PROJECT_", ending, NULL);
  g_autofree char *named = g_strconcat (project, "_", ending, NULL);
  vc_machine_set (m, general, value != NULL ? vc_cmake_value_ref (value) : NULL);
  /* Versions are normal variables, and replace any that were set before. */
  if (g_str_has_prefix (ending, "VERSION"))
    vc_machine_set (m, named, value);
  else
    vc_machine_set_in (m, m->place.cache, named, value);
}

static void
set_project_version (VcMachine *m, const char *project, VcCmakeValue *version)
{
  static const char *const parts[] = { "VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH" };
  set_project_variable (m, project, "VERSION", vc_cmake_value_ref (version));
  for (gsize i = 0, start = 0; i < G_N_ELEMENTS (parts) && start < version->length; i++)
    {
      gsize end = start + strcspn (version->text + start, ".");
      set_project_variable (m, project, parts[i], vc_cmake_value_slice (version, start, end));
      start = end + 1;
    }
}

/* Includes what CMAKE_PROJECT_INCLUDE names, then the same for @project alone. */
static void
include_hooks (VcMachine *m, const char *project, const char *ending)
{
  g_autofree char *general = g_strconcat ("CMAKE_PROJECT_INCLUDE", ending, NULL);
  g_autofree char *named = g_strconcat ("CMAKE_PROJECT_", project, "_INCLUDE", ending, NULL);
  vc_machine_include_hook (m, general);
  vc_machine_include_hook (m, named);
}

static void
run_project (VcMachine *m, GPtrArray *arguments)
{
  include_hooks (m, TEXT (0), "_BEFORE");
  VcCmakeValue *source = vc_machine_get (m, "CMAKE_CURRENT_SOURCE_DIR");
  VcCmakeValue *binary = vc_machine_get (m, "CMAKE_CURRENT_BINARY_DIR");
  set_project_variable (m, TEXT (0), "SOURCE_DIR", source);
  set_project_variable (m, TEXT (0), "BINARY_DIR", binary);
  vc_machine_set (m, "PROJECT_NAME", vc_cmake_value_ref (arguments->pdata[0]));
  g_autoptr (VcCmakeValue) top = vc_machine_get_in (m, m->place.cache, "CMAKE_PROJECT_NAME");
  if (top == NULL && !m->adrift)
    vc_machine_set_in (m, m->place.cache, "CMAKE_PROJECT_NAME",
                       vc_cmake_value_ref (arguments->pdata[0]));
  if (m->setup->settings != NULL)
    vc_machine_set_text (m, "PROJECT_IS_TOP_LEVEL", m->place.scope->parent == NULL ? "ON" : "OFF");
  guint at = vc_cmake_list_find (arguments, 1, "VERSION") + 1;
  if (at < arguments->len)
    set_project_version (m, TEXT (0), arguments->pdata[at]);

  if (top == NULL)
    {
      vc_machine_include_hook (m, "CMAKE_TOOLCHAIN_FILE");
      vc_machine_include_hook (m, "CMAKE_PROJECT_TOP_LEVEL_INCLUDES");
    }
  include_hooks (m, TEXT (0), "");
}

/* The cache's name for a global property, or for the value of a cache entry. NULL for others. */
static char *
property_name (const GPtrArray *arguments, guint scope)
{
  const char *name = TEXT (vc_cmake_list_find (arguments, scope, "PROPERTY") + 1);
  if (strcmp (TEXT (scope), "CACHE") == 0 && strcmp (name, "VALUE") == 0)
    return g_strdup (TEXT (scope + 1));
  return strcmp (TEXT (scope), "GLOBAL") == 0 ? g_strconcat ("property ", name, NULL) : NULL;
}

static void
run_set_property (VcMachine *m, GPtrArray *arguments)
{
  /* An entry that offers a list of values is the user's to choose, even if it was forced. */
  gboolean offers = strcmp (TEXT (0), "CACHE") == 0 && strcmp (TEXT (3), "STRINGS") == 0;
  VcCmakeValue *usual = offers ? vc_machine_get_in (m, m->place.cache, TEXT (1)) : NULL;
  if (usual != NULL)
    vc_machine_set_default (m, TEXT (1), usual, FALSE);

  g_autofree char *name = property_name (arguments, 0);
  if (name == NULL)
    return;
  guint keyword = vc_cmake_list_find (arguments, 0, "PROPERTY");
  gboolean as_list = vc_cmake_list_find (arguments, 0, "APPEND") < keyword;
  g_autoptr (VcCmakeValue) old
      = as_list || vc_cmake_list_find (arguments, 0, "APPEND_STRING") < keyword
            ? vc_machine_get_in (m, m->place.cache, name)
            : NULL;
  g_autoptr (VcCmakeValue) more = vc_cmake_list_join (arguments, keyword + 2, G_MAXUINT, ";");
  VcCmakeValue *value = old ? vc_cmake_value_slice (old, 0, old->length) : vc_cmake_value_new ("");
  vc_cmake_value_add_text (value, ";", as_list && value->length > 0, 0);
  vc_cmake_value_add (value, more);
  vc_machine_set_in (m, m->place.cache, name, value);
}

static void
run_get_property (VcMachine *m, GPtrArray *arguments)
{
  g_autofree char *name = property_name (arguments, 1);
  g_autoptr (VcCmakeValue) value = name ? vc_machine_get_in (m, m->place.cache, name) : NULL;
  const char *query = TEXT (vc_cmake_list_find (arguments, 1, "PROPERTY") + 2);
  if (name != NULL && strcmp (query, "SET") == 0)
    vc_machine_set_text (m, TEXT (0), value != NULL ? "1" : "0");
  else if (name != NULL && *query == '\0' && strcmp (TEXT (1), "GLOBAL") == 0)
    vc_machine_set (m, TEXT (0), g_steal_pointer (&value));
  else
    vc_machine_forget (m, TEXT (0));
}

static void
run_query (VcMachine *m, GPtrArray *arguments)
{
  vc_machine_forget (m, TEXT (0));
}

static void
run_probe (VcMachine *m, GPtrArray *arguments)
{
  vc_machine_forget_all (m, arguments, 0);
}

typedef enum
{
  KEYWORD_OPTION = 1,
  KEYWORD_ONE,
  KEYWORD_MANY,
} KeywordKind;

typedef struct
{
  KeywordKind kind;
  VcCmakeValue *value; /* NULL if it was not given */
} Keyword;

static void
add_to_keyword (Keyword *keyword, const VcCmakeValue *word, gboolean escape)
{
  if (keyword->value == NULL || keyword->kind == KEYWORD_ONE)
    {
      vc_cmake_value_unref (keyword->value);
      keyword->value = vc_cmake_value_new ("");
    }
  else
    vc_cmake_value_add_text (keyword->value, ";", 1, 0);
  (escape && keyword->kind == KEYWORD_MANY ? vc_cmake_value_add_element
                                           : vc_cmake_value_add) (keyword->value, word);
}

static GPtrArray *
words_to_parse (VcMachine *m, const GPtrArray *arguments, gboolean by_position)
{
  GPtrArray *words = vc_cmake_list_new ();
  for (guint i = 4; !by_position && i < arguments->len; i++)
    vc_cmake_list_split (words, arguments->pdata[i], FALSE);

  g_autoptr (VcCmakeValue) count = by_position ? vc_machine_get (m, "ARGC") : NULL;
  guint64 end = count != NULL ? g_ascii_strtoull (count->text, NULL, 10) : 0;
  for (guint64 i = g_ascii_strtoull (TEXT (1), NULL, 10); i < end && --m->budget >= 0; i++)
    {
      g_autofree char *name = g_strdup_printf ("ARGV%" G_GUINT64_FORMAT, i);
      VcCmakeValue *word = vc_machine_get (m, name);
      if (word == NULL)
        break;
      g_ptr_array_add (words, word);
    }
  return words;
}

static void
run_parse_arguments (VcMachine *m, GPtrArray *arguments)
{
  gboolean by_position = strcmp (TEXT (0), "PARSE_ARGV") == 0;
  guint prefix = by_position ? 2 : 0;
  g_autoptr (GPtrArray) names = vc_cmake_list_new ();
  g_autoptr (GHashTable) keywords = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  for (KeywordKind kind = KEYWORD_OPTION; kind <= KEYWORD_MANY && prefix + kind < arguments->len;
       kind++)
    {
      guint first = names->len;
      vc_cmake_list_split (names, arguments->pdata[prefix + kind], FALSE);
      for (guint i = first; i < names->len; i++)
        g_hash_table_insert (keywords, (char *) vc_cmake_list_text (names, i),
                             g_memdup2 (&(Keyword){ kind, NULL }, sizeof (Keyword)));
    }

  g_autoptr (GPtrArray) words = words_to_parse (m, arguments, by_position);
  Keyword rest = { KEYWORD_MANY, NULL }, *current = &rest;
  for (guint i = 0; i < words->len; i++)
    {
      Keyword *keyword = g_hash_table_lookup (keywords, vc_cmake_list_text (words, i));
      if (keyword == NULL)
        add_to_keyword (current, words->pdata[i], by_position);
      else if (keyword->kind == KEYWORD_OPTION && keyword->value == NULL)
        keyword->value = vc_cmake_value_new ("TRUE");
      if (keyword != NULL || current->kind == KEYWORD_ONE)
        current = keyword != NULL && keyword->kind != KEYWORD_OPTION ? keyword : &rest;
    }

  g_autofree char *unparsed = g_strconcat (TEXT (prefix), "_UNPARSED_ARGUMENTS", NULL);
  vc_machine_set (m, unparsed, rest.value);
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, keywords);
  for (gpointer word, data; g_hash_table_iter_next (&iter, &word, &data); m->budget--)
    {
      Keyword *keyword = data;
      g_autofree char *name = g_strconcat (TEXT (prefix), "_", word, NULL);
      if (keyword->kind == KEYWORD_OPTION && keyword->value == NULL)
        keyword->value = vc_cmake_value_new ("FALSE");
      vc_machine_set (m, name, keyword->value);
    }
}

static void
run_return (VcMachine *m, GPtrArray *arguments)
{
  for (guint i = 1; i < arguments->len; i++)
    vc_machine_propagate (m, TEXT (i));
  m->returned = vc_when_or (m->logic, m->returned, m->when);
}

static void
run_break (VcMachine *m, GPtrArray *arguments G_GNUC_UNUSED)
{
  m->broken = vc_when_or (m->logic, m->broken, m->when);
}

static void
run_continue (VcMachine *m, GPtrArray *arguments G_GNUC_UNUSED)
{
  m->continued = vc_when_or (m->logic, m->continued, m->when);
}

const VcCommandRow vc_cmake_variable_commands[] = {
  { "break", run_break, 0 },
  { "cmake_dependent_option", run_dependent_option, 1 },
  { "cmake_host_system_information", run_probe, 1 },
  { "cmake_parse_arguments", run_parse_arguments, 4 },
  { "continue", run_continue, 0 },
  { "find_file", run_query, 1 },
  { "find_library", run_query, 1 },
  { "find_path", run_query, 1 },
  { "find_program", run_find_program, 1 },
  { "get_cmake_property", run_query, 1 },
  { "get_directory_property", run_query, 1 },
  { "get_property", run_get_property, 2 },
  { "get_source_file_property", run_query, 1 },
  { "get_target_property", run_query, 1 },
  { "option", run_option, 1 },
  { "project", run_project, 1 },
  { "return", run_return, 0 },
  { "separate_arguments", run_separate_arguments, 1 },
  { "set", run_set, 1 },
  { "set_property", run_set_property, 1 },
  { "site_name", run_query, 1 },
  { "try_compile", run_query, 1 },
  { "try_run", run_query, 1 },
  { "unset", run_unset, 1 },
  { 0 },
};
