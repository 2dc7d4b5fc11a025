/* Superbuilds, which keep each download in a file of its own and work out which files to include.
 * Where that cannot be told, each file that could be meant is read with the includer's variables.
 */
#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

/* @path as a pattern for the tree, with a star for each unknown part of its name; or NULL. */
static char *
pattern_of (VcMachine *m, const char *path)
{
  g_autofree char *absolute = vc_machine_absolute (m, path);
  g_autoptr (GString) pattern = g_string_new (NULL);
  for (const char *at = absolute; *at != '\0'; at++)
    {
      const char *end
          = *at == VC_GAP_UNKNOWN || *at == VC_GAP_GIVEN ? strchr (at, VC_GAP_END) : NULL;
      g_string_append_c (pattern, end != NULL ? '*' : *at);
      at = end != NULL ? end : at;
    }
  return g_str_has_suffix (pattern->str, ".cmake") ? vc_cmake_tree_path (pattern->str) : NULL;
}

/* Nothing that the file sets is kept, since it is not known that CMake reads it. */
static void
include_apart (VcMachine *m, VcCmakeSource *source)
{
  VcCmakeScope *outer = m->place.scope;
  g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (outer);
  scope->sealed = TRUE;
  scope->entered = m->when;
  m->place.scope = scope;
  vc_machine_include (m, source);
  m->place.scope = outer;
}

gboolean
vc_machine_include_like (VcMachine *m, const char *path)
{
  g_autofree char *pattern = vc_cmake_gap (path) != VC_GAP_NONE ? pattern_of (m, path) : NULL;
  g_autoptr (GPtrArray) paths = pattern != NULL ? vc_machine_find_paths (m, pattern, FALSE) : NULL;
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      VcCmakeSource *source = vc_machine_load (m, paths->pdata[i], TRUE);
      if (source != NULL && source->leading && !source->reached)
        include_apart (m, source);
    }
  return paths != NULL && paths->len > 0;
}

static char *
setting (VcMachine *m, const char *name, const char *otherwise)
{
  g_autoptr (VcCmakeValue) value = vc_machine_get (m, name);
  return g_strdup (value != NULL && vc_cmake_gap (value->text) == VC_GAP_NONE ? value->text
                                                                              : otherwise);
}

/* The macro of the Artichoke module, which Slicer and its relatives use. It includes
 * External_NAME.cmake for each NAME of a list, in two passes that are too much to follow. */
static void
run_include_dependencies (VcMachine *m, GPtrArray *arguments)
{
  g_autoptr (VcCmakeValue) inside = vc_machine_get_in (m, m->place.scope, "in a superbuild");
  if (m->setup->settings == NULL && (inside != NULL || m->adrift))
    return;
  g_autofree char *root = setting (m, "CMAKE_SOURCE_DIR", VC_CMAKE_TREE);
  g_autofree char *usual = vc_path_join (root, "SuperBuild");
  g_autofree char *folder = setting (m, "EXTERNAL_PROJECT_DIR", usual);
  g_autofree char *prefix = setting (m, "EXTERNAL_PROJECT_FILE_PREFIX", "External_");

  g_autoptr (GPtrArray) names = NULL;
  if (m->setup->settings != NULL)
    {
      guint given = vc_cmake_list_find (arguments, 1, "DEPENDS_VAR") + 1;
      g_autofree char *list = given < arguments->len ? g_strdup (TEXT (given))
                                                     : g_strconcat (TEXT (0), "_DEPENDS", NULL);
      names = vc_machine_get_list (m, list);
    }
  else
    g_ptr_array_add (names = vc_cmake_list_new (), vc_cmake_value_new_gap (VC_GAP_UNKNOWN, "NAME"));

  vc_machine_set_text (m, "in a superbuild", "1");
  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *path
          = g_strconcat (folder, "/", prefix, vc_cmake_list_text (names, i), ".cmake", NULL);
      g_autofree char *mark = g_strconcat ("included ", path, NULL);
      g_autoptr (VcCmakeValue) seen = vc_machine_get_in (m, m->place.cache, mark);
      VcCmakeSource *source = vc_machine_open (m, path, TRUE);
      vc_machine_set_in (m, m->place.cache, mark, vc_cmake_value_new ("1"));
      if (source == NULL)
        vc_machine_include_like (m, path);
      else if (seen == NULL)
        include_apart (m, source);
    }
  vc_machine_set (m, "in a superbuild", g_steal_pointer (&inside));
}

const VcCommandRow vc_cmake_superbuild_commands[] = {
  { "externalproject_include_dependencies", run_include_dependencies, 1 },
  { 0 },
};
