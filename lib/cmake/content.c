/* Where downloads are unpacked, and the code that a project borrows from them. */
#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

gboolean
vc_cmake_is_borrowed (const char *path)
{
  return *path == '<' && strstr (path, ">/") != NULL;
}

char *
vc_cmake_source_folder (const char *name)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);
  return g_strconcat (VC_CMAKE_BUILD "/_deps/", lower, "-src", NULL);
}

static char *
loan_folder (const char *name)
{
  return g_strconcat ("<", name, ">", NULL);
}

GPtrArray *
vc_cmake_list_paths (VcTree *tree, const VcCmakeSetup *setup, GError **error)
{
  g_autoptr (GPtrArray) paths = vc_cmake_list_own_paths (tree, error);
  if (paths == NULL || setup->loans == NULL)
    return g_steal_pointer (&paths);
  for (guint i = 0; i < setup->loans->len; i++)
    {
      const VcCmakeLoan *loan = setup->loans->pdata[i];
      g_autofree char *folder = loan_folder (loan->name);
      g_autoptr (GPtrArray) inner = vc_tree_list (loan->tree, "", error);
      if (inner == NULL)
        return NULL;
      for (guint p = 0; p < inner->len; p++)
        g_ptr_array_add (paths, vc_path_join (folder, inner->pdata[p]));
    }
  g_ptr_array_sort (paths, vc_path_compare);
  return g_steal_pointer (&paths);
}

void
vc_machine_read_file (VcMachine *m, const char *path, VcFile **file)
{
  for (guint i = 0; *path == '<' && m->setup->loans != NULL && i < m->setup->loans->len; i++)
    {
      const VcCmakeLoan *loan = m->setup->loans->pdata[i];
      g_autofree char *folder = loan_folder (loan->name);
      if (vc_path_below (path, folder) != NULL)
        {
          vc_tree_read (loan->tree, vc_path_below (path, folder), file, &m->error);
          return;
        }
    }
  vc_tree_read (m->tree, path, file, &m->error);
}

VcCmakeSource *
vc_machine_borrowed_file (VcMachine *m, const char *path)
{
  if (m->setup->loans == NULL || strpbrk (vc_path_name (path), "*?[") != NULL)
    return NULL;
  g_autofree char *folder = loan_folder (vc_path_name (path));
  g_autofree char *pattern = vc_path_join (folder, "*");
  g_autoptr (GPtrArray) files = vc_machine_find_paths (m, pattern, FALSE);
  return files != NULL && files->len == 1 ? vc_machine_load (m, files->pdata[0], TRUE) : NULL;
}

void
vc_machine_populate (VcMachine *m, const char *name, gboolean add)
{
  if (vc_cmake_gap (name) != VC_GAP_NONE)
    return;
  g_autofree char *lower = g_ascii_strdown (name, -1);
  g_autofree char *loan = loan_folder (lower);
  gboolean borrowed = vc_machine_has_folder (m, loan);
  g_autofree char *folder
      = borrowed ? vc_path_join (VC_CMAKE_TREE, loan) : vc_cmake_source_folder (name);

  /* FetchContent has the name in lower case, and CPM as it is given. */
  for (const char *const *form = VC_WORDS (lower, name); *form != NULL; form++)
    {
      g_autofree char *variable = g_strconcat (*form, "_SOURCE_DIR", NULL);
      vc_machine_set_text (m, variable, folder);
    }
  g_autofree char *mark = g_strconcat ("populated ", lower, NULL);
  vc_machine_set_in (m, m->place.cache, mark, vc_cmake_value_new (folder));
  if (borrowed && add)
    vc_machine_add_folder (m, folder);
}

gboolean
vc_machine_is_repeat (VcMachine *m, const VcCmakeCall *call, const GPtrArray *arguments)
{
  if (strcmp (call->name, "fetchcontent_declare") != 0 || vc_cmake_gap (TEXT (0)) != VC_GAP_NONE)
    return FALSE;
  g_autofree char *lower = g_ascii_strdown (TEXT (0), -1);
  g_autofree char *mark = g_strdup_printf ("declared %s %p", lower,
                                           m->setup->settings == NULL ? (void *) call : NULL);
  g_autoptr (VcCmakeValue) seen = vc_machine_get_in (m, m->place.cache, mark);
  if (seen == NULL)
    vc_machine_set_in (m, m->place.cache, mark, vc_cmake_value_new ("1"));
  return seen != NULL && vc_cmake_gap (seen->text) == VC_GAP_NONE;
}

static void
run_make_available (VcMachine *m, GPtrArray *arguments)
{
  for (guint i = 0; i < arguments->len; i++)
    vc_machine_populate (m, TEXT (i), TRUE);
}

static void
run_populate (VcMachine *m, GPtrArray *arguments)
{
  vc_machine_populate (m, TEXT (0), FALSE);
}

static void
run_get_properties (VcMachine *m, GPtrArray *arguments)
{
  g_autofree char *lower = g_ascii_strdown (TEXT (0), -1);
  g_autofree char *mark = g_strconcat ("populated ", lower, NULL);
  g_autofree char *usual = g_strconcat (lower, "_SOURCE_DIR", NULL);
  guint named = vc_cmake_list_find (arguments, 1, "SOURCE_DIR") + 1;
  VcCmakeValue *folder = vc_machine_get_in (m, m->place.cache, mark);
  if (folder != NULL)
    vc_machine_set (m, named < arguments->len ? TEXT (named) : usual, folder);
}

static void
run_cpm (VcMachine *m, GPtrArray *arguments)
{
  g_autofree char *name = m->watcher->name (arguments);
  guint only = vc_cmake_list_find (arguments, 0, "DOWNLOAD_ONLY") + 1;
  vc_machine_populate (m, name, vc_cmake_constant (TEXT (only)) == 0);
}

/* Some projects have a copy of CMake's module ExternalData. This function of it looks at the data
 * files of each test, which is much work and downloads nothing. */
static void
run_expand_data (VcMachine *m, GPtrArray *arguments)
{
  vc_machine_forget (m, vc_cmake_list_text (arguments, 1));
}

const VcCommandRow vc_cmake_content_commands[] = {
  { "cpmaddpackage", run_cpm, 1 },
  { "cpmfindpackage", run_cpm, 1 },
  { "externaldata_expand_arguments", run_expand_data, 2 },
  { "fetchcontent_getproperties", run_get_properties, 1 },
  { "fetchcontent_makeavailable", run_make_available, 1 },
  { "fetchcontent_populate", run_populate, 1 },
  { 0 },
};
