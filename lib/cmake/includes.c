/* Which file an include() or a project() reads, and what is said if that cannot be told. */
#include "cmake/includes.h"

#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

/* Is @name, by how it starts, that of a module that comes with CMake? */
static gboolean
is_standard_module (const char *name)
{
  static const char *const starts[] = {
    "AddFileDependencies",
    "AndroidTestUtilities",
    "BundleUtilities",
    "CMake",
    "CPack",
    "CSharp",
    "CTest",
    "Check",
    "Dart",
    "DeployQt4",
    "Documentation",
    "ExternalData",
    "ExternalProject",
    "FeatureSummary",
    "FetchContent",
    "Find",
    "FortranCInterface",
    "GNUInstallDirs",
    "GenerateExportHeader",
    "GetPrerequisites",
    "GoogleTest",
    "InstallRequiredSystemLibraries",
    "MacroAddFileDependencies",
    "ProcessorCount",
    "SelectLibraryConfigurations",
    "Test",
    "Use",
    "Write",
  };
  if (g_str_has_prefix (name, "Platform/") || g_str_has_prefix (name, "Compiler/")
      || strstr (name, "CMAKE_ROOT") != NULL)
    return TRUE;
  for (gsize i = 0; strpbrk (name, "./$") == NULL && i < G_N_ELEMENTS (starts); i++)
    if (g_str_has_prefix (name, starts[i]))
      return TRUE;
  return FALSE;
}

gboolean
vc_cmake_includes_other_code (const VcCmakeFile *file, const VcCmakeCall *call, GHashTable *known)
{
  if (strcmp (call->name, "include") != 0 || call->count == 0)
    return FALSE;
  g_autofree char *path = vc_cmake_argument_text (file, call->arguments);
  g_autofree char *name
      = g_strconcat (vc_path_name (path), g_str_has_suffix (path, ".cmake") ? "" : ".cmake", NULL);
  return !is_standard_module (path)
         && (!g_hash_table_contains (known, name) || strstr (path, "BINARY_DIR") != NULL);
}

gboolean
vc_cmake_is_hook (const char *variable)
{
  return strcmp (variable, "CMAKE_TOOLCHAIN_FILE") == 0
         || (g_str_has_prefix (variable, "CMAKE_PROJECT_")
             && strstr (variable, "_INCLUDE") != NULL);
}

static VcCmakeSource *
open_code (VcMachine *m, const char *path)
{
  g_autofree char *absolute = vc_machine_absolute (m, path);
  VcCmakeSource *written = vc_machine_written_code (m, absolute);
  return written != NULL ? written : vc_machine_open (m, absolute, TRUE);
}

static VcCmakeSource *
find_module (VcMachine *m, const char *prefix, const char *name)
{
  g_autofree char *file = g_strconcat (prefix, name, ".cmake", NULL);
  /* If the tree has one such file, the search path does not matter, and may not be known. */
  gpointer only = NULL;
  if (!g_hash_table_lookup_extended (m->by_name, vc_path_name (file), NULL, &only) || only != NULL)
    return only;
  g_autoptr (GPtrArray) folders = vc_machine_get_list (m, "CMAKE_MODULE_PATH");
  for (guint i = 0; i < folders->len; i++)
    {
      g_autofree char *path = vc_path_join (vc_cmake_list_text (folders, i), file);
      VcCmakeSource *source = vc_machine_open (m, path, TRUE);
      if (source != NULL)
        return source;
    }
  return NULL;
}

VcCmakeSource *
vc_machine_find_include (VcMachine *m, const char *name)
{
  VcCmakeSource *source = strchr (name, '/') == NULL ? find_module (m, "", name) : NULL;
  if (source == NULL)
    source = open_code (m, name);
  if (source == NULL && strchr (name, '/') != NULL)
    source = find_module (m, "", name);
  return source != NULL ? source : vc_machine_borrowed_file (m, name);
}

/* Is @name in a download? Then it is told with that download, or is CPM, whose code is known. */
static gboolean
is_downloaded (VcMachine *m, const char *name)
{
  const char *file = vc_path_name (name);
  const VcCmakeFrame *frame = &g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1);
  g_autofree char *written
      = frame->call->count > 0
            ? vc_cmake_argument_text (frame->source->file, frame->call->arguments)
            : g_strdup ("");
  g_autofree char *mark = g_strconcat ("downloaded ", vc_path_name (written), NULL);
  if (vc_machine_has_own (m, m->place.cache, mark) || g_ascii_strncasecmp (file, "cpm", 3) == 0
      || strcasestr (file, "_cpm") != NULL)
    return TRUE;
  if (strpbrk (name, "/.") != NULL)
    return strstr (name, VC_CMAKE_BUILD "/_deps/") != NULL
           && strstr (written, "_SOURCE_DIR}") != NULL;
  g_autoptr (VcCmakeValue) folders = vc_machine_get (m, "CMAKE_MODULE_PATH");
  return folders != NULL && strstr (folders->text, VC_CMAKE_BUILD "/_deps/") != NULL;
}

/* Is the current call in a branch for when some file exists? */
static gboolean
is_guarded (const VcMachine *m)
{
  if (m->frames->len < 2)
    return FALSE;
  const VcCmakeFrame *block = &g_array_index (m->frames, VcCmakeFrame, m->frames->len - 2);
  return strcmp (block->call->name, "if") == 0
         && vc_cmake_is_written (block->source->file, block->call, 0, VC_WORDS ("EXISTS"));
}

/* Where all configurations are read, so is each file of the tree that @name may mean. */
static gboolean
is_read_anyway (const VcMachine *m, const char *name)
{
  g_autofree char *file
      = g_strconcat (vc_path_name (name), strpbrk (name, "/.") == NULL ? ".cmake" : "", NULL);
  return m->setup->settings == NULL && strstr (name, VC_CMAKE_BUILD) == NULL
         && g_hash_table_contains (m->by_name, file);
}

/* The `kind` of the problem with @name: the variable that it needs, else its folder's name. */
static const char *
kind_of (VcMachine *m, const char *name)
{
  const char *gap = vc_cmake_gap (name) != VC_GAP_NONE ? strchr (name, vc_cmake_gap (name)) : NULL;
  g_autofree char *folder = vc_path_parent (name);
  g_autofree char *kind = NULL;
  if (gap != NULL)
    kind = g_strndup (gap, strcspn (gap, (char[]){ ' ', VC_GAP_END, '\0' }));
  else
    kind = g_strdup (strpbrk (name, "/.") != NULL ? vc_path_name (folder) : "a module");
  return g_string_chunk_insert_const (m->trace->strings, kind);
}

/* May the project get downloads from @name, which cannot be read? */
static gboolean
is_loss (VcMachine *m, const char *name, gboolean optional)
{
  if (m->setup->settings != NULL && strchr (name, VC_GAP_UNKNOWN) != NULL)
    return !is_standard_module (name);
  /* Away from its project, a file lacks the variables that its paths are made of. */
  if (m->adrift || m->place.aside || m->place.source->library || m->place.source->borrowed
      || vc_cmake_is_blank (name) || strchr (name, VC_GAP_GIVEN) != NULL
      || is_standard_module (name) || vc_machine_is_doomed (m, m->when))
    return FALSE;
  gboolean may_be_made
      = strstr (name, VC_CMAKE_BUILD) != NULL || strchr (name, VC_GAP_UNKNOWN) != NULL;
  if ((optional || is_guarded (m)) && !may_be_made)
    return FALSE;
  return !is_read_anyway (m, name) && !is_downloaded (m, name);
}

void
vc_machine_include_named (VcMachine *m, const char *name, gboolean optional)
{
  VcCmakeSource *source = vc_machine_find_include (m, name);
  if (source != NULL && source->file != NULL)
    {
      vc_machine_include (m, source);
      return;
    }
  gboolean guessed = source == NULL && m->script == NULL && vc_machine_include_like (m, name);
  if ((guessed && m->setup->settings == NULL) || !is_loss (m, name, optional && source == NULL))
    return;

  const char *why = "is not in the tree";
  if (source != NULL)
    why = "cannot be read as CMake code";
  else if (vc_cmake_gap (name) == VC_GAP_UNSET)
    why = "needs a variable that nothing sets";
  else if (vc_cmake_gap (name) != VC_GAP_NONE || strstr (name, VC_CMAKE_BUILD) != NULL)
    why = "is known only when CMake runs";
  g_autofree char *shown = vc_cmake_show (name);
  g_autofree char *reason = g_strdup_printf ("the included file %.200s %s", shown, why);
  GPtrArray *problems = m->trace->problems;
  guint known = problems->len;
  vc_machine_problem (m, reason);
  if (problems->len > known)
    ((VcCmakeProblem *) problems->pdata[known])->kind = kind_of (m, name);
}

void
vc_machine_include_hook (VcMachine *m, const char *variable)
{
  if (!m->hooked)
    return;
  /* This is what CMake's own variables are taken for where nothing sets them. */
  g_autoptr (VcCmakeValue) unset = vc_cmake_value_new_gap (VC_GAP_UNKNOWN, variable);
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    {
      g_autoptr (GPtrArray) names = vc_machine_get_list (m, variable);
      for (guint i = 0; i < names->len; i++)
        if (strcmp (vc_cmake_list_text (names, i), unset->text) != 0)
          vc_machine_include_named (m, vc_cmake_list_text (names, i), FALSE);
    }
}

static void
run_include (VcMachine *m, GPtrArray *arguments)
{
  m->last_policies = (VcPolicies){ 0 };
  vc_machine_include_named (m, TEXT (0),
                            vc_cmake_list_find (arguments, 1, "OPTIONAL") < arguments->len);
  if (vc_cmake_list_find (arguments, 1, "NO_POLICY_SCOPE") < arguments->len)
    vc_machine_keep_policies (m, &m->last_policies);
}

static void
run_find_package (VcMachine *m, GPtrArray *arguments)
{
  if (vc_cmake_list_find (arguments, 1, "CONFIG") == arguments->len
      && vc_cmake_list_find (arguments, 1, "NO_MODULE") == arguments->len)
    vc_machine_include (m, find_module (m, "Find", TEXT (0)));
}

static void
run_include_guard (VcMachine *m, GPtrArray *arguments)
{
  g_autofree char *name = g_strdup_printf ("included %u", m->place.source->origin);
  VcCmakeScope *scope = strcmp (TEXT (0), "GLOBAL") == 0 ? m->place.cache : m->place.scope;
  g_autoptr (VcCmakeValue) seen = vc_machine_get_in (m, scope, name);
  if (seen != NULL)
    m->returned = vc_when_or (m->logic, m->returned, m->when);
  else
    vc_machine_set_in (m, scope, name, vc_cmake_value_new ("1"));
}

const VcCommandRow vc_cmake_include_commands[] = {
  { "find_package", run_find_package, 1 },
  { "include", run_include, 1 },
  { "include_guard", run_include_guard, 0 },
  { 0 },
};
