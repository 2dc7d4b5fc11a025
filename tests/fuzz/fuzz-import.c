/* Other systems' packages. The input is read as each kind of file that describes one. */
#include "fuzz.h"

#include "base/file.h"
#include "jobs/import/import.h"

#include <string.h>

static void
put (const char *folder, const char *name, const void *data, gsize size)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_assert_true (vc_write_file (path, data, size, NULL));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const char *const names[]
      = { "e.eb", "e.dsc", "port/portfile.cmake", "modules/e/1.0/source.json" };
  static const char manifest[] = "{\"name\": \"e\", \"version\": \"1.0\"}";
  /* A git_config has its repository opened, which needs the network's part of the context. */
  if (memmem (data, size, "git_", strlen ("git_")) != NULL)
    return 0;
  g_autofree char *folder = g_dir_make_tmp ("fuzz-import-XXXXXX", NULL);
  g_autofree char *recipe = g_build_filename (folder, "vendor.yaml", NULL);
  put (folder, "port/vcpkg.json", manifest, strlen (manifest));
  put (folder, "modules/e/1.0/MODULE.bazel", "", 0);
  put (folder, "e.patch", data, size);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      put (folder, names[i], data, size);
      g_autofree char *path = g_build_filename (folder, names[i], NULL);
      g_autoptr (GError) error = NULL;
      g_autoptr (VcImport) import
          = vc_import_read (&(VcContext){ .jobs = 1 }, path, recipe, &error);
      g_assert_true ((import == NULL) == (error != NULL));
      g_autoptr (VcNode) root = import != NULL ? vc_node_parse (import->text, "", NULL) : NULL;
      g_assert_true (import == NULL || vc_node_count (vc_node_get (root, "sources")) > 0);
    }
  vc_remove_all (folder, NULL);
  return 0;
}
