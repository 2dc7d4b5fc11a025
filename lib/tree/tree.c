#include "tree/tree.h"

#include "base/error.h"
#include "base/path.h"
#include "tree/writer.h"

VcFile *
vc_file_new (VcMode mode, GBytes *data)
{
  VcFile *file = g_atomic_rc_box_new (VcFile);
  *file = (VcFile){ mode, data };
  return file;
}

VcFile *
vc_file_ref (VcFile *file)
{
  return file != NULL ? g_atomic_rc_box_acquire (file) : NULL;
}

static void
clear_file (gpointer file)
{
  g_bytes_unref (((VcFile *) file)->data);
}

void
vc_file_unref (VcFile *file)
{
  if (file != NULL)
    g_atomic_rc_box_release_full (file, clear_file);
}

gboolean
vc_file_equal (const VcFile *a, const VcFile *b)
{
  return a == b
         || (a != NULL && b != NULL && a->mode == b->mode && g_bytes_equal (a->data, b->data));
}

gpointer
vc_tree_alloc (const VcTreeClass *class, gsize size)
{
  VcTree *tree = g_atomic_rc_box_alloc0 (size);
  tree->class = class;
  return tree;
}

VcTree *
vc_tree_ref (VcTree *tree)
{
  return g_atomic_rc_box_acquire (tree);
}

static void
clear_tree (gpointer data)
{
  VcTree *tree = data;
  if (tree->class->clear != NULL)
    tree->class->clear (tree);
}

void
vc_tree_unref (VcTree *tree)
{
  g_atomic_rc_box_release_full (tree, clear_tree);
}

gboolean
vc_tree_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  *file = NULL;
  return *path == '\0' || tree->class->read (tree, path, file, error);
}

gboolean
vc_tree_open_now (VcTree *tree, GError **error)
{
  g_autoptr (VcFile) any = NULL;
  return vc_tree_read (tree, "-", &any, error);
}

GPtrArray *
vc_tree_list (VcTree *tree, const char *folder, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  if (!tree->class->list (tree, folder, paths, error))
    return NULL;
  g_ptr_array_sort (paths, vc_path_compare);
  return g_steal_pointer (&paths);
}

void
vc_tree_want (VcTree *tree, const char *pattern)
{
  if (tree->class->want != NULL)
    tree->class->want (tree, pattern);
}

gboolean
vc_tree_add_hollows (VcTree *base, VcHollow kind, GPtrArray *paths, GError **error)
{
  return base->class->list_hollows == NULL || base->class->list_hollows (base, kind, paths, error);
}

GPtrArray *
vc_tree_hollows (VcTree *tree, VcHollow kind, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  if (!vc_tree_add_hollows (tree, kind, paths, error))
    return NULL;
  g_ptr_array_sort (paths, vc_path_compare);
  return g_steal_pointer (&paths);
}

gboolean
vc_tree_write_files (VcTree *base, VcWriter *writer, GError **error)
{
  if (base->class->write_out != NULL)
    return base->class->write_out (base, writer, error);
  return vc_writer_copy (writer, base, NULL, error);
}

gboolean
vc_tree_write_out (VcTree *tree, VcWriter *writer, GError **error)
{
  if (!vc_tree_write_files (tree, writer, error))
    return FALSE;
  g_autoptr (GPtrArray) folders = vc_tree_hollows (tree, VC_HOLLOW_EMPTY, error);
  for (guint i = 0; folders != NULL && i < folders->len; i++)
    vc_writer_add_folder (writer, folders->pdata[i]);
  return folders != NULL;
}

static gboolean
read_nothing (G_GNUC_UNUSED VcTree *tree, G_GNUC_UNUSED const char *path,
              G_GNUC_UNUSED VcFile **file, G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

static gboolean
list_nothing (G_GNUC_UNUSED VcTree *tree, G_GNUC_UNUSED const char *folder,
              G_GNUC_UNUSED GPtrArray *paths, G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

VcTree *
vc_empty_tree_new (void)
{
  static const VcTreeClass class = { .read = read_nothing, .list = list_nothing };
  return vc_tree_alloc (&class, sizeof (VcTree));
}
