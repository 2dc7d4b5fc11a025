/* What a CMake process starts with, and which variables may be set out of the reading's sight. */
#include "cmake/includes.h"
#include "cmake/machine.h"

#include <string.h>
#include <sys/utsname.h>

static void
set_where (VcMachine *m, const char *name, VcWhen holds)
{
  VcWhen whole = m->when;
  vc_machine_set (m, name, NULL);
  m->when = vc_when_and (m->logic, whole, holds);
  if (m->when != VC_NEVER)
    vc_machine_set_text (m, name, "1");
  m->when = whole;
}

/* Sets WIN32 and its like, each after @prefix, for the system called @system. */
static void
set_system (VcMachine *m, const char *prefix, const char *system)
{
  gboolean windows = g_str_has_prefix (system, "Windows");
  const struct
  {
    const char *name;
    gboolean holds;
  } traits[] = {
    { "WIN32", windows },
    { "UNIX", !windows && strcmp (system, "Generic") != 0 },
    { "APPLE",
      g_strv_contains (VC_WORDS ("Darwin", "iOS", "tvOS", "watchOS", "visionOS"), system) },
    { "LINUX", strcmp (system, "Linux") == 0 },
    { "ANDROID", strcmp (system, "Android") == 0 },
    { "IOS", strcmp (system, "iOS") == 0 },
    { "EMSCRIPTEN", strcmp (system, "Emscripten") == 0 },
    { "CYGWIN", strcmp (system, "CYGWIN") == 0 },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (traits); i++)
    {
      g_autofree char *name = g_strconcat (prefix, traits[i].name, NULL);
      set_where (m, name, traits[i].holds ? VC_ALWAYS : VC_NEVER);
    }
  /* On Windows these depend on the compiler, which is not known. */
  for (const char *const *name = VC_WORDS ("MSVC", "MSVC_VERSION", "MINGW", "MSYS");
       !windows && *prefix == '\0' && *name != NULL; name++)
    vc_machine_set (m, *name, NULL);
  g_autofree char *name = g_strconcat (*prefix != '\0' ? prefix : "CMAKE_", "SYSTEM_NAME", NULL);
  vc_machine_set_text (m, name, system);
}

/* The system is this machine's, unless the settings name another or leave it to a toolchain. */
static void
set_configuration (VcMachine *m, GHashTable *settings)
{
  const char *system = g_hash_table_lookup (settings, "CMAKE_SYSTEM_NAME");
  const char *generator = g_hash_table_lookup (settings, "CMAKE_GENERATOR");
  const char *host_system = g_hash_table_lookup (settings, "CMAKE_HOST_SYSTEM_NAME");
  if (host_system == NULL && generator != NULL && g_str_has_prefix (generator, "Visual Studio"))
    host_system = "Windows";
  else if (host_system == NULL && g_strcmp0 (generator, "Xcode") == 0)
    host_system = "Darwin";

  struct utsname host;
  if (uname (&host) != 0)
    return;
  gboolean here = host_system == NULL || strcmp (host_system, host.sysname) == 0;
  gboolean native = system == NULL && !g_hash_table_contains (settings, "CMAKE_TOOLCHAIN_FILE");
  if (here)
    host_system = host.sysname;
  set_system (m, "CMAKE_HOST_", host_system);
  if (native || system != NULL)
    set_system (m, "", native ? host_system : system);
  if (here)
    vc_machine_set_text (m, "CMAKE_HOST_SYSTEM_PROCESSOR", host.machine);
  if (here && native)
    vc_machine_set_text (m, "CMAKE_SYSTEM_PROCESSOR", host.machine);
  if (native)
    vc_machine_set_text (m, "CMAKE_CROSSCOMPILING", "FALSE");

  /* A child process has a cache of its own. */
  if (m->frames->len > 0)
    return;
  vc_machine_set_in (m, m->place.cache, "CMAKE_BUILD_TYPE", NULL);
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, settings);
  for (gpointer name, value; g_hash_table_iter_next (&iter, &name, &value);)
    {
      if (vc_machine_has_own (m, m->place.scope, name))
        vc_machine_set_text (m, name, value);
      vc_machine_set_in (m, m->place.cache, name, vc_cmake_value_new (value));
    }
}

void
vc_machine_start_process (VcMachine *m)
{
  vc_machine_reset_policies (m);
  VcWhen windows = vc_when_is (m->logic, "platform", "WIN32");
  set_where (m, "WIN32", windows);
  set_where (m, "APPLE", vc_when_is (m->logic, "platform", "APPLE"));
  set_where (m, "LINUX", vc_when_is (m->logic, "platform", "LINUX"));
  set_where (m, "UNIX", vc_when_without (m->logic, VC_ALWAYS, windows));
  vc_machine_set_text (m, "CMAKE_BINARY_DIR", VC_CMAKE_BUILD);
  vc_machine_set_text (m, "CMAKE_CURRENT_BINARY_DIR", VC_CMAKE_BUILD);
  vc_machine_set_text (m, "CMAKE_MODULE_PATH", "");
  if (m->setup->settings != NULL)
    set_configuration (m, m->setup->settings);
}

static gboolean
spells_patch_step (const VcCmakeFile *file, const VcCmakeCall *call, guint first)
{
  for (guint i = first; i < call->count; i++)
    {
      VcSpan span = call->arguments[i].inside;
      const char *end = file->text + span.end;
      if (vc_cmake_is_written (file, call, i, VC_WORDS ("PATCH_COMMAND", "apply", "-p0", "-p1"))
          || (span.end - span.start > 6
              && (memcmp (end - 6, ".patch", 6) == 0 || memcmp (end - 5, ".diff", 5) == 0)))
        return TRUE;
    }
  return FALSE;
}

void
vc_machine_index_variables (VcMachine *m, const VcCmakeSource *source, const VcCmakeCall *call)
{
  const VcCmakeFile *file = source->file;
  guint variable = g_strv_contains (VC_WORDS ("list", "file"), call->name) ? 1 : 0;
  gboolean finds_tool = strcmp (call->name, "find_program") == 0
                        && (vc_cmake_is_written (file, call, 1, VC_WORDS ("git", "patch"))
                            || vc_cmake_is_written (file, call, 2, VC_WORDS ("git", "patch")));
  if (finds_tool
      || (g_strv_contains (VC_WORDS ("set", "list", "file"), call->name)
          && spells_patch_step (file, call, variable + 1)))
    g_hash_table_insert (m->patching, vc_cmake_argument_text (file, &call->arguments[variable]),
                         (gpointer) source);
  if (strcmp (call->name, "set") == 0 && call->count > 1 && !m->hooked)
    {
      g_autofree char *name = vc_cmake_argument_text (file, &call->arguments[0]);
      m->hooked = vc_cmake_is_hook (name);
    }
  if (m->setup->settings == NULL || call->count == 0)
    return;

  /* Examples and tests find the project itself as a package, but its variables are its own. */
  if (strcmp (call->name, "project") == 0)
    {
      g_autofree char *name = vc_cmake_argument_text (file, &call->arguments[0]);
      g_hash_table_insert (m->foreign, g_ascii_strdown (name, -1), NULL);
    }

  /* A package's variables start with its name, and a check's result may be any argument. */
  gboolean package = strcmp (call->name, "find_package") == 0
                     || g_str_has_prefix (call->name, "pkg_")
                     || g_str_has_prefix (call->name, "fetchcontent_");
  gboolean check = strstr (call->name, "check_") != NULL || g_str_has_prefix (call->name, "test_")
                   || strcmp (call->name, "processorcount") == 0;
  for (guint i = 0; i < call->count && (check || (package && i == 0)); i++)
    {
      g_autofree char *word = vc_cmake_argument_text (file, &call->arguments[i]);
      g_autofree char *lower = g_ascii_strdown (word, -1);
      if (!g_hash_table_contains (m->foreign, lower))
        g_hash_table_add (m->foreign, g_steal_pointer (&lower));
    }
}

/* Is it a variable that CMake or one of its modules may set? */
static gboolean
is_cmakes (const char *name)
{
  static const char *const names[]
      = { "MSVC",        "MSVC_VERSION", "MINGW", "MSYS", "CYGWIN",     "ANDROID",
          "ANDROID_ABI", "IOS",          "XCODE", "BSD",  "EMSCRIPTEN", NULL };
  if (g_str_has_prefix (name, "CMAKE_"))
    return !g_str_has_prefix (name, "CMAKE_MATCH_");
  return g_str_has_suffix (name, "_FOUND") || g_str_has_suffix (name, "_POPULATED")
         || g_str_has_suffix (name, "_EXECUTABLE") || g_strv_contains (names, name);
}

VcCmakeValue *
vc_machine_outside_value (VcMachine *m, const char *name)
{
  if (strcmp (name, "FETCHCONTENT_BASE_DIR") == 0 && !m->testing)
    return vc_cmake_value_new (VC_CMAKE_BUILD "/_deps");
  if (is_cmakes (name))
    return vc_cmake_value_new_gap (VC_GAP_UNKNOWN, name);

  /* The file that includes this one may set its patch step, which must not pass for none. */
  const VcCmakeSource *setter = m->adrift ? g_hash_table_lookup (m->patching, name) : NULL;
  if (setter == NULL || setter == m->place.source || m->script != NULL)
    return NULL;
  g_autofree char *label = g_strconcat (name, ", a patch step that another file sets", NULL);
  return vc_cmake_value_new_gap (VC_GAP_UNKNOWN, label);
}

gboolean
vc_machine_is_open (const VcMachine *m, const char *name)
{
  if (g_str_has_prefix (name, "ARGV") || g_str_has_prefix (name, "CMAKE_MATCH_")
      || g_strv_contains (VC_WORDS ("ARGC", "ARGN"), name))
    return FALSE;
  if (m->script != NULL)
    return g_str_has_prefix (name, "ENV{");
  if (m->setup->settings == NULL)
    return TRUE;
  g_autofree char *lower = g_ascii_strdown (name, -1);
  if (vc_machine_has_own (m, m->place.cache, name))
    return FALSE;
  if (g_str_has_suffix (lower, "_added") || g_str_has_prefix (lower, "cmake_"))
    return TRUE;
  for (char *end = lower + strlen (lower); end != NULL; end = strrchr (lower, '_'))
    {
      *end = '\0';
      if (g_hash_table_lookup (m->foreign, lower) != NULL)
        return TRUE;
    }
  return FALSE;
}
