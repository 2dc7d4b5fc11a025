#include "tree/walk.h"

#include "base/file.h"
#include "base/path.h"

#include <fcntl.h>
#include <string.h>

static int
compare_children (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(const VcChild *const *) a)->name, (*(const VcChild *const *) b)->name);
}

void
vc_walk (const char *root, guint limit, VcFolderVisitor visit, gpointer data)
{
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (folders, g_strdup (root));
  for (guint i = 0; i < folders->len; i++)
    {
      const char *folder = folders->pdata[i];
      VC_AUTO_FD int fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
      g_autoptr (GPtrArray) children = fd >= 0 ? vc_read_children (fd) : NULL;
      if (children == NULL || !visit (folder, children, data) || folders->len >= limit)
        continue;
      g_ptr_array_sort (children, compare_children);
      for (guint j = 0; j < children->len && folders->len < limit; j++)
        {
          const VcChild *child = children->pdata[j];
          if (child->type == S_IFDIR && !vc_path_has_git (child->name)
              && !g_str_has_prefix (child->name, VC_STAMP_NAME))
            g_ptr_array_add (folders, g_build_filename (folder, child->name, NULL));
        }
    }
}

gboolean
vc_children_have_file (const GPtrArray *children, const char *name)
{
  for (guint i = 0; i < children->len; i++)
    {
      const VcChild *child = children->pdata[i];
      if (child->type == S_IFREG && strcmp (child->name, name) == 0)
        return TRUE;
    }
  return FALSE;
}
