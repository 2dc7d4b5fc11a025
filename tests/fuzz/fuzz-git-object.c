/* Whatever a repository or a mirror holds: a commit, a folder, .gitmodules, or the list of pins. */
#include "fuzz.h"

#include "git/bare.h"
#include "git/object.h"
#include "git/submodule.h"

#include <string.h>

static void
read_pins (GBytes *text)
{
  g_autoptr (VcGitMirrorIndex) pins = vc_git_mirror_index_new ("mirror");
  if (!vc_git_mirror_index_parse (pins, text, NULL))
    return;
  g_autoptr (GHashTable) files = vc_git_bare_files (pins, NULL);
  GHashTableIter each;
  g_hash_table_iter_init (&each, files);
  for (gpointer path; g_hash_table_iter_next (&each, &path, NULL);)
    g_assert_null (strstr (path, "/../"));
  g_free (vc_git_mirror_index_print (pins));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes
      = g_string_free_to_bytes (g_string_new_len ((const char *) data, (gssize) size));
  g_free (vc_git_node_parse (bytes));
  g_autoptr (VcGitFolder) folder = vc_git_folder_parse (bytes);
  for (guint i = 0; folder != NULL && folder->unsafe == NULL && i < folder->count; i++)
    g_assert_true (vc_git_folder_find (folder, folder->entries[i].name) == &folder->entries[i]);
  g_hash_table_unref (vc_gitmodules_parse (g_bytes_get_data (bytes, NULL)));
  read_pins (bytes);
  return 0;
}
