#include "tree/tree.h"

#include "base/path.h"
#include "tree/writer.h"

#include <string.h>

typedef struct
{
  VcTree tree;
  VcTree *base;
  char *folder;
  GStrv include, exclude;
} Narrow;

static gboolean
is_kept (const char *path, gconstpointer data)
{
  const Narrow *narrow = data;
  return (narrow->include == NULL || vc_globs_match (narrow->include, path))
         && !vc_globs_match (narrow->exclude, path) && !vc_path_is_reserved (path);
}

static gboolean
narrow_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  const Narrow *narrow = (Narrow *) tree;
  g_autofree char *full = vc_path_join (narrow->folder, path);
  return !is_kept (path, narrow) || vc_tree_read (narrow->base, full, file, error);
}

static gboolean
narrow_list (VcTree *tree, const char *folder, GPtrArray *paths, GError **error)
{
  const Narrow *narrow = (Narrow *) tree;
  g_autofree char *full = vc_path_join (narrow->folder, folder);
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (g_free);
  if (!narrow->base->class->list (narrow->base, full, all, error))
    return FALSE;
  for (guint i = 0; i < all->len; i++)
    {
      const char *path = vc_path_below (all->pdata[i], narrow->folder);
      if (is_kept (path, narrow))
        g_ptr_array_add (paths, g_strdup (path));
    }
  return TRUE;
}

static gboolean
any_matches_folder (char *const *patterns, const char *folder)
{
  for (; patterns != NULL && *patterns != NULL; patterns++)
    if (vc_glob_match_folder (*patterns, folder))
      return TRUE;
  return FALSE;
}

static gboolean
narrow_list_hollows (VcTree *tree, VcHollow kind, GPtrArray *paths, GError **error)
{
  const Narrow *narrow = (Narrow *) tree;
  g_autoptr (GPtrArray) all = vc_tree_hollows (narrow->base, kind, error);
  for (guint i = 0; all != NULL && i < all->len; i++)
    {
      const char *path = vc_path_below (all->pdata[i], narrow->folder);
      if (path != NULL && *path != '\0' && !any_matches_folder (narrow->exclude, path)
          && (narrow->include == NULL || any_matches_folder (narrow->include, path)))
        g_ptr_array_add (paths, g_strdup (path));
    }
  return all != NULL;
}

static void
narrow_want (VcTree *tree, const char *pattern)
{
  const Narrow *narrow = (Narrow *) tree;
  g_autofree char *full = vc_path_join (narrow->folder, pattern);
  vc_tree_want (narrow->base, full);
}

static gboolean
narrow_write_out (VcTree *tree, VcWriter *writer, GError **error)
{
  const Narrow *narrow = (Narrow *) tree;
  if (*narrow->folder == '\0' && narrow->base->class != tree->class)
    {
      vc_writer_filter (writer, is_kept, narrow);
      gboolean written = vc_tree_write_files (narrow->base, writer, error);
      vc_writer_filter (writer, NULL, NULL);
      return written;
    }
  vc_tree_want (tree, "**");
  return vc_writer_copy (writer, tree, NULL, error);
}

static void
narrow_clear (VcTree *tree)
{
  Narrow *narrow = (Narrow *) tree;
  vc_tree_unref (narrow->base);
  g_free (narrow->folder);
  g_strfreev (narrow->include);
  g_strfreev (narrow->exclude);
}

static const VcTreeClass narrow_class = { narrow_read,      narrow_list,  narrow_want,
                                          narrow_write_out, narrow_clear, narrow_list_hollows };

VcTree *
vc_narrow_tree_new (VcTree *base, const char *folder, char *const *include, char *const *exclude)
{
  if ((folder == NULL || *folder == '\0') && include == NULL && exclude == NULL)
    return vc_tree_ref (base);
  Narrow *narrow = vc_tree_alloc (&narrow_class, sizeof (Narrow));
  narrow->base = vc_tree_ref (base);
  narrow->folder = g_strdup (folder != NULL ? folder : "");
  narrow->include = g_strdupv ((char **) include);
  narrow->exclude = g_strdupv ((char **) exclude);
  return &narrow->tree;
}

VcTree *
vc_tree_unfiltered (VcTree *tree)
{
  const Narrow *narrow = (Narrow *) tree;
  return tree->class == &narrow_class && *narrow->folder == '\0' ? narrow->base : tree;
}
