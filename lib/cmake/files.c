/* Commands that lead into other files. */
#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

static const char *
folder_of (VcMachine *m, const VcCmakeSource *source)
{
  g_autofree char *folder = vc_path_parent (source->path);
  return g_string_chunk_insert_const (m->trace->strings, folder);
}

static void
set_path (VcMachine *m, const char *name, const char *root, const char *path)
{
  g_autofree char *absolute = vc_path_join (root, path);
  vc_machine_set_text (m, name, absolute);
}

void
vc_machine_set_folder (VcMachine *m, const char *name, const VcCmakeSource *source)
{
  set_path (m, name, VC_CMAKE_TREE, folder_of (m, source));
}

static void
set_list_file (VcMachine *m, const VcCmakeSource *source)
{
  vc_machine_set_folder (m, "CMAKE_CURRENT_LIST_DIR", source);
  set_path (m, "CMAKE_CURRENT_LIST_FILE", VC_CMAKE_TREE, source->path);
}

static gboolean
can_enter (const VcMachine *m, const VcCmakeSource *source)
{
  for (guint i = 0; i < m->frames->len; i++)
    if (g_array_index (m->frames, VcCmakeFrame, i).source == source)
      return FALSE;
  return source != NULL && source->file != NULL;
}

static void
run_source (VcMachine *m, const VcCmakeSource *source)
{
  VcCmakePlace outer = m->place;
  m->place.source = source;
  m->place.parameters = NULL;
  m->place.wrapped = FALSE;
  m->place.opened = m->when;
  vc_machine_start_policies (m, &outer.policies);
  vc_machine_run_body (m, 0, source->file->count);
  m->last_policies = m->place.policies;
  m->place = outer;
}

void
vc_machine_run_file (VcMachine *m, const VcCmakeSource *source)
{
  VcCmakePlace outer = m->place;
  g_autoptr (VcCmakeValue) folder = vc_machine_get (m, "CMAKE_CURRENT_LIST_DIR");
  g_autoptr (VcCmakeValue) file = vc_machine_get (m, "CMAKE_CURRENT_LIST_FILE");
  set_list_file (m, source);
  if (source->generated != NULL)
    {
      vc_machine_forget (m, "CMAKE_CURRENT_LIST_DIR");
      vc_machine_forget (m, "CMAKE_CURRENT_LIST_FILE");
    }
  m->place.list_folder = folder_of (m, source);
  m->place.template = NULL;
  run_source (m, source);
  m->place = outer;
  vc_machine_set (m, "CMAKE_CURRENT_LIST_DIR", g_steal_pointer (&folder));
  vc_machine_set (m, "CMAKE_CURRENT_LIST_FILE", g_steal_pointer (&file));
}

void
vc_machine_include (VcMachine *m, VcCmakeSource *source)
{
  m->last_policies = (VcPolicies){ 0 };
  if (source == NULL || !can_enter (m, source))
    return;
  source->reached |= m->script == NULL;
  if (m->script != NULL || source->needed == NULL || source->needed[source->file->count])
    vc_machine_run_file (m, source);
}

static void
enter_folder (VcMachine *m, const VcCmakeSource *source)
{
  vc_machine_set_folder (m, "CMAKE_CURRENT_SOURCE_DIR", source);
  set_path (m, "CMAKE_CURRENT_BINARY_DIR", VC_CMAKE_BUILD, folder_of (m, source));
}

void
vc_machine_run_top (VcMachine *m, const VcCmakeSource *source)
{
  vc_machine_start_process (m);
  if (strcmp (vc_path_name (source->path), "CMakeLists.txt") == 0)
    {
      vc_machine_set_folder (m, "CMAKE_SOURCE_DIR", source);
      enter_folder (m, source);
    }
  /* Where a template ends up is not known. */
  if (g_str_has_suffix (source->path, ".in"))
    run_source (m, source);
  else
    vc_machine_run_file (m, source);
  vc_machine_keep_policies (m, &m->last_policies);
  vc_machine_run_deferred (m, NULL);
}

/* Runs @source in a CMake process of its own, which starts with @variables (may be NULL). */
static void
run_child (VcMachine *m, VcCmakeSource *source, VcCmakeScope *variables, VcCmakeScope *template)
{
  if (!can_enter (m, source))
    return;
  VcCmakePlace outer = m->place;
  g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (variables);
  m->place.scope = scope;
  g_autoptr (VcCmakeScope) cache = vc_cmake_scope_new (outer.cache);
  m->place.cache = cache;
  scope->sealed = source->reached = TRUE;
  m->place.template = template;
  m->place.list_folder = template != NULL ? outer.list_folder : NULL;
  if (variables == NULL)
    vc_machine_start_process (m);
  run_source (m, source);
  m->place = outer;
}

void
vc_machine_run_code (VcMachine *m, VcCmakeValue *code, gboolean child)
{
  VcCmakeSource *source = vc_machine_generate (m, code);
  if (source == NULL && (m->script != NULL || m->watcher->text (code->text, code->length)))
    vc_machine_problem (m, "the code that is put together here cannot be read");
  else if (source != NULL && child)
    run_child (m, source, NULL, NULL);
  else if (source != NULL)
    {
      const VcCmakeSource *outer = m->place.source;
      m->place.source = source;
      vc_machine_run (m, 0, source->file->count);
      m->place.source = outer;
    }
}

/* In one configuration no file is read on its own, so one that cannot be found is a loss. */
static void
note_lost (VcMachine *m, const char *path)
{
  if (m->setup->settings == NULL || strchr (path, VC_GAP_UNKNOWN) == NULL)
    return;
  g_autofree char *shown = vc_cmake_show (path);
  g_autofree char *reason = g_strdup_printf ("%.200s is known only when CMake runs", shown);
  vc_machine_problem (m, reason);
}

void
vc_machine_add_folder (VcMachine *m, const char *folder)
{
  g_autofree char *path = vc_path_join (folder, "CMakeLists.txt");
  VcCmakeSource *source = vc_machine_open (m, path, TRUE);
  if (!can_enter (m, source))
    return;
  /* An example that takes in the project around it: that was read already, on its own terms. */
  const VcCmakeSource *top = g_array_index (m->frames, VcCmakeFrame, 0).source;
  if (vc_path_below (top->path, folder_of (m, source)) != NULL)
    return;
  g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (m->place.scope);
  scope->entered = m->when;
  m->place.scope = scope;
  enter_folder (m, source);
  vc_machine_include (m, source);
  VcPolicies outer = m->place.policies;
  vc_machine_keep_policies (m, &m->last_policies);
  if (!m->place.aside)
    vc_machine_run_deferred (m, folder_of (m, source));
  m->place.policies = outer;
  m->place.scope = scope->parent;
}

static void
run_add_subdirectory (VcMachine *m, GPtrArray *arguments)
{
  note_lost (m, TEXT (0));
  vc_machine_add_folder (m, TEXT (0));
}

static const VcCmakeCall *
current_call (const VcMachine *m)
{
  return g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1).call;
}

/* Keeps the text that configure_file() writes, to be included or run. Only CMake code is filled in.
 */
static void
keep_configured (VcMachine *m, const VcCmakeSource *source, const char *output, gboolean copied,
                 gboolean only_at)
{
  g_autofree char *input = vc_path_join (VC_CMAKE_TREE, source->path);
  g_autoptr (VcCmakeValue) text = vc_machine_read (m, input);
  g_autoptr (VcCmakeValue) folder = vc_machine_get (m, "CMAKE_CURRENT_BINARY_DIR");
  if (text == NULL || folder == NULL)
    return;
  gboolean is_absolute = *output == '/' || (*output > 0 && *output < VC_GAP_END);
  g_autofree char *path = vc_path_join (is_absolute ? NULL : folder->text, output);
  gboolean is_code = g_str_has_suffix (output, ".cmake")
                     || vc_machine_load (m, source->path, TRUE)->file != NULL;
  vc_machine_write (m, path,
                    copied || !is_code ? vc_cmake_value_ref (text)
                                       : vc_machine_configure (m, text, only_at));
}

/* Is all that is watched in @source a patch step? */
static gboolean
is_patch_script (const VcMachine *m, const VcCmakeSource *source)
{
  gsize size;
  const char *text = vc_text_of (source->bytes, &size);
  return vc_cmake_mentions_patch (m->place.source->file, current_call (m))
         && !m->watcher->text (text, size);
}

/* A template with a download in it is there for a child process to run. */
static void
run_configure_file (VcMachine *m, GPtrArray *arguments)
{
  gboolean is_listing = g_str_has_suffix (TEXT (1), "CMakeLists.txt");
  gboolean is_code = is_listing || g_str_has_suffix (TEXT (1), ".cmake");
  VcCmakeSource *source = vc_machine_open (m, TEXT (0), is_code);
  /* As for a module, the folder does not matter if the tree has one file of that name. */
  if (source == NULL && vc_cmake_gap (TEXT (0)) != VC_GAP_NONE
      && strstr (TEXT (0), ".cmake") != NULL)
    source = g_hash_table_lookup (m->by_name, vc_path_name (TEXT (0)));
  gboolean copied = vc_cmake_list_find (arguments, 2, "COPYONLY") < arguments->len;
  gboolean only_at = vc_cmake_list_find (arguments, 2, "@ONLY") < arguments->len;
  if (source != NULL && !is_listing)
    keep_configured (m, source, TEXT (1), copied, only_at);
  if (source != NULL && is_code && source->watched && !is_patch_script (m, source))
    run_child (m, source, copied || only_at ? NULL : m->place.scope,
               copied ? NULL : m->place.scope);
}

/* cmake -DNAME=VALUE -P SCRIPT */
static void
run_script (VcMachine *m, const GPtrArray *arguments, guint option)
{
  VcCmakeSource *source = vc_machine_open (m, TEXT (option + 1), TRUE);
  if (source == NULL || !source->watched)
    return;
  VcCmakePlace outer = m->place;
  g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (NULL);
  m->place.scope = scope;
  g_autoptr (VcCmakeScope) cache = vc_cmake_scope_new (NULL);
  m->place.cache = cache;
  vc_machine_start_process (m);
  vc_machine_set_definitions (m, arguments, 1, option);
  vc_machine_include (m, source);
  m->place = outer;
}

static void
run_process (VcMachine *m, GPtrArray *arguments)
{
  for (guint i = 0; i + 1 < arguments->len; i++)
    if (strcmp (TEXT (i), "-P") == 0)
      run_script (m, arguments, i);
    else if (g_str_has_suffix (TEXT (i), "_VARIABLE"))
      vc_machine_forget (m, TEXT (i + 1));
}

static void
run_cmake_language (VcMachine *m, GPtrArray *arguments)
{
  g_autoptr (GPtrArray) rest = vc_cmake_list_new ();
  for (guint i = 2; i < arguments->len; i++)
    g_ptr_array_add (rest, vc_cmake_value_ref (arguments->pdata[i]));
  if (strcmp (TEXT (0), "EVAL") == 0)
    {
      g_autoptr (VcCmakeValue) code = vc_cmake_list_join (rest, 0, rest->len, " ");
      vc_cmake_value_shield (code, 0);
      vc_machine_run_code (m, code, FALSE);
    }
  else if (strcmp (TEXT (0), "DEFER") == 0)
    vc_machine_defer (m, arguments);
  else if (strcmp (TEXT (0), "CALL") == 0)
    {
      g_autofree char *name = g_ascii_strdown (TEXT (1), -1);
      if (m->script != NULL && vc_machine_note_effect (m, name, rest))
        return;
      if (m->watcher->call (NULL, &(VcCmakeCall){ .name = name }) == VC_WATCH_YES)
        {
          vc_machine_refine_words (m, rest, 0);
          vc_machine_sight (m, name, rest);
        }
      else if (strcmp (name, "cmake_language") != 0)
        vc_machine_invoke (m, name, rest);
    }
}

const VcCommandRow vc_cmake_file_commands[] = {
  { "add_custom_command", run_process, 0 },
  { "add_custom_target", run_process, 0 },
  { "add_subdirectory", run_add_subdirectory, 1 },
  { "cmake_language", run_cmake_language, 2 },
  { "configure_file", run_configure_file, 2 },
  { "execute_process", run_process, 0 },
  { 0 },
};
