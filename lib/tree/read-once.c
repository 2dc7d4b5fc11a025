#include "tree/read-once.h"

typedef struct
{
  VcTree tree;
  VcTree *base;
  GHashTable *files; /* path to VcFile, or to NULL */
} Memo;

static gboolean
memo_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  Memo *memo = (Memo *) tree;
  if (!g_hash_table_lookup_extended (memo->files, path, NULL, (gpointer *) file))
    {
      if (!vc_tree_read (memo->base, path, file, error))
        return FALSE;
      g_hash_table_insert (memo->files, g_strdup (path), *file);
    }
  vc_file_ref (*file);
  return TRUE;
}

static gboolean
memo_list (VcTree *tree, const char *folder, GPtrArray *paths, GError **error)
{
  VcTree *base = ((Memo *) tree)->base;
  return base->class->list (base, folder, paths, error);
}

static void
memo_clear (VcTree *tree)
{
  vc_tree_unref (((Memo *) tree)->base);
  g_hash_table_unref (((Memo *) tree)->files);
}

VcTree *
vc_read_once_tree_new (VcTree *base)
{
  static const VcTreeClass class = { .read = memo_read, .list = memo_list, .clear = memo_clear };
  Memo *memo = vc_tree_alloc (&class, sizeof (Memo));
  memo->base = vc_tree_ref (base);
  memo->files
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) vc_file_unref);
  return &memo->tree;
}
