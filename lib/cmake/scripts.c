/* The scripts that a patch step runs with `cmake -P`. Each is followed in full, and what it does to
 * the outside is noted. */
#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

/* A script with more effects is taken to do something that is not known. */
#define MAX_EFFECTS 1000

static void
free_effect (gpointer data)
{
  VcCmakeEffect *effect = data;
  g_ptr_array_unref (effect->arguments);
  g_free (effect);
}

/* Does a script's call leave all files as they are? Functions and includes are followed. */
static gboolean
is_harmless (VcMachine *m, const char *command, const GPtrArray *arguments)
{
  if (strcmp (command, "file") == 0)
    return g_strv_contains (VC_WORDS ("READ", "STRINGS", "GLOB", "GLOB_RECURSE", "TO_CMAKE_PATH",
                                      "TO_NATIVE_PATH", "REAL_PATH", "RELATIVE_PATH", "SHA256",
                                      "MD5", "SIZE", "TIMESTAMP"),
                            TEXT (0));
  if (strcmp (command, "include") == 0)
    return vc_machine_find_include (m, TEXT (0)) != NULL
           || g_strv_contains (VC_WORDS ("CMakeParseArguments", "FindGit", "FindPatch"), TEXT (0));
  if (g_strv_contains (VC_WORDS ("execute_process", "configure_file"), command)
      || m->watcher->call (NULL, &(VcCmakeCall){ .name = command }) == VC_WATCH_YES)
    return FALSE;
  return g_hash_table_contains (m->commands, command)
         || g_hash_table_contains (m->definitions, command)
         || g_strv_contains (VC_WORDS ("message", "mark_as_advanced"), command);
}

static void
add_effect (VcMachine *m, const char *command, GPtrArray *arguments, VcWhen when)
{
  VcCmakeEffect effect = { g_string_chunk_insert_const (m->trace->strings, command),
                           vc_cmake_pool_share (m->pool, arguments), FALSE, when };
  g_ptr_array_add (m->script, g_memdup2 (&effect, sizeof effect));
}

gboolean
vc_machine_note_effect (VcMachine *m, const char *command, GPtrArray *arguments)
{
  if (is_harmless (m, command, arguments))
    return FALSE;
  if (m->script->len <= MAX_EFFECTS)
    add_effect (m, m->script->len < MAX_EFFECTS ? command : "", arguments, m->when);
  for (guint i = 0; i + 1 < arguments->len; i++)
    if (g_str_has_suffix (TEXT (i), "_VARIABLE"))
      vc_machine_forget (m, TEXT (i + 1));
  return TRUE;
}

/* The position of the first of the -D words that come before the -P at @option. */
static guint
first_definition (const GPtrArray *arguments, guint option)
{
  guint first = option;
  while (first > 0
         && (g_str_has_prefix (TEXT (first - 1), "-D")
             || (first > 1 && strcmp (TEXT (first - 2), "-D") == 0)))
    first--;
  return first;
}

char *
vc_cmake_script_key (const GPtrArray *words, guint option)
{
  g_autoptr (VcCmakeValue) key
      = vc_cmake_list_join (words, first_definition (words, option), option + 2, "\n");
  return g_strdup (key->text);
}

void
vc_machine_set_definitions (VcMachine *m, const GPtrArray *arguments, guint first, guint end)
{
  for (guint i = first; i < end; i++)
    {
      const VcCmakeValue *word = arguments->pdata[i];
      gsize start = g_str_has_prefix (word->text, "-D") ? 2 : 0;
      const char *equals = strchr (word->text, '=');
      if (equals == NULL || (start == 0 && strcmp (TEXT (i - 1), "-D") != 0))
        continue;
      g_autofree char *name = g_strndup (word->text + start, strcspn (word->text + start, ":="));
      vc_machine_set (m, name, vc_cmake_value_slice (word, equals + 1 - word->text, word->length));
    }
}

/* The script at @path: a file of the tree, or one that configure_file() has made. */
static const VcCmakeSource *
open_script (VcMachine *m, const char *path)
{
  g_autoptr (VcCmakeValue) code = vc_machine_written (m, path);
  if (code != NULL)
    return vc_machine_written_code (m, path);
  const VcCmakeSource *source = *path == '/' ? vc_machine_open (m, path, TRUE) : NULL;
  return source != NULL && source->file != NULL ? source : NULL;
}

/* Narrows @m->when until each of @effects either happens or does not, as far as the questions up to
 * @known tell, and drops those that do not. */
static void
settle_effects (VcMachine *m, GPtrArray *effects, guint known)
{
  for (guint i = 0; i < effects->len;)
    {
      VcCmakeEffect *effect = effects->pdata[i];
      VcWhen part = vc_when_and (m->logic, m->when, vc_when_as_of (m->logic, effect->when, known));
      if (part == VC_NEVER)
        {
          g_ptr_array_remove_index (effects, i);
          continue;
        }
      m->when = part;
      for (guint before = 0; before < i && !effect->instead; before++)
        effect->instead
            = vc_when_and (m->logic, effect->when, ((VcCmakeEffect *) effects->pdata[before])->when)
              == VC_NEVER;
      i++;
    }
}

/* The effects of the script after the -P at @option, or NULL if it cannot be read. */
static GPtrArray *
follow_script (VcMachine *m, const GPtrArray *arguments, guint option)
{
  const VcCmakeSource *source = open_script (m, TEXT (option + 1));
  if (source == NULL)
    return NULL;
  VcCmakePlace outer = m->place;
  g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (NULL);
  g_autoptr (VcCmakeScope) cache = vc_cmake_scope_new (NULL);
  m->place = (VcCmakePlace){ .source = outer.source, .scope = scope, .cache = cache };
  g_autoptr (GHashTable) definitions
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  GHashTable *outer_definitions = m->definitions;
  m->definitions = definitions;
  GPtrArray *effects = m->script = g_ptr_array_new_with_free_func (free_effect);
  guint errors = m->fatal->len, problems = m->trace->problems->len;

  vc_machine_start_process (m);
  for (const char *const *name = VC_WORDS ("CMAKE_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR",
                                           "CMAKE_BINARY_DIR", "CMAKE_CURRENT_BINARY_DIR");
       *name != NULL; name++)
    vc_machine_set_text (m, *name, "<SOURCE_DIR>");
  vc_machine_set_definitions (m, arguments, first_definition (arguments, option), option);
  guint known = vc_logic_begin_aside (m->logic);
  vc_machine_run_file (m, source);
  vc_logic_end_aside (m->logic);

  g_array_set_size (m->fatal, errors);
  m->script = NULL;
  m->definitions = outer_definitions;
  m->place = outer;
  settle_effects (m, effects, known);
  if (m->trace->problems->len > problems)
    g_clear_pointer (&effects, g_ptr_array_unref);
  return effects;
}

GHashTable *
vc_machine_follow_scripts (VcMachine *m, const char *command, const GPtrArray *given)
{
  g_autoptr (GPtrArray) arguments = vc_cmake_list_new ();
  for (guint i = 0; i < given->len; i++)
    vc_cmake_list_split (arguments, given->pdata[i], FALSE);

  GHashTable *scripts = NULL;
  gboolean patching = m->watcher->is_step (command);
  for (guint i = 0; i + 1 < arguments->len; i++)
    {
      if (g_str_has_suffix (TEXT (i), "_COMMAND")
          && vc_cmake_is_capitals (TEXT (i), strlen (TEXT (i))))
        patching = g_strv_contains (VC_WORDS ("PATCH_COMMAND", "UPDATE_COMMAND"), TEXT (i));
      if (!patching || strcmp (TEXT (i), "-P") != 0
          || strcmp (vc_path_name (TEXT (i + 1)), m->watcher->known_script) == 0)
        continue;
      GPtrArray *effects = follow_script (m, arguments, i);
      if (effects != NULL && scripts == NULL)
        scripts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify) g_ptr_array_unref);
      if (effects != NULL)
        g_hash_table_insert (scripts, vc_cmake_script_key (arguments, i), effects);
    }
  return scripts;
}
