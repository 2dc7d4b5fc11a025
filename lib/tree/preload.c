#include "tree/preload.h"

#include "base/parallel.h"

typedef struct
{
  char *path;
  VcFile *file;
  gboolean loaded;
} Slot;

typedef struct
{
  VcTree tree;
  VcTree *base;
  Slot *slots;
  GHashTable *by_path;
} Preloaded;

static gboolean
load (gsize index, gpointer data, GError **error)
{
  const Preloaded *tree = data;
  Slot *slot = &tree->slots[index];
  slot->loaded = slot->loaded || vc_tree_read (tree->base, slot->path, &slot->file, error);
  return slot->loaded;
}

static gboolean
preloaded_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  const Slot *slot = g_hash_table_lookup (((Preloaded *) tree)->by_path, path);
  if (slot == NULL || !slot->loaded)
    return vc_tree_read (((Preloaded *) tree)->base, path, file, error);
  *file = vc_file_ref (slot->file);
  return TRUE;
}

static gboolean
preloaded_list (VcTree *tree, const char *folder, GPtrArray *paths, GError **error)
{
  VcTree *base = ((Preloaded *) tree)->base;
  return base->class->list (base, folder, paths, error);
}

static void
preloaded_want (VcTree *tree, const char *pattern)
{
  vc_tree_want (((Preloaded *) tree)->base, pattern);
}

static void
preloaded_clear (VcTree *base)
{
  Preloaded *tree = (Preloaded *) base;
  for (guint i = 0; i < g_hash_table_size (tree->by_path); i++)
    vc_file_unref (tree->slots[i].file);
  g_hash_table_unref (tree->by_path);
  g_free (tree->slots);
  vc_tree_unref (tree->base);
}

VcTree *
vc_preloaded_tree_new (VcTree *base, const GPtrArray *paths, guint jobs)
{
  static const VcTreeClass class = {
    .read = preloaded_read, .list = preloaded_list, .want = preloaded_want, .clear = preloaded_clear
  };
  Preloaded *tree = vc_tree_alloc (&class, sizeof (Preloaded));
  tree->base = vc_tree_ref (base);
  tree->slots = g_new0 (Slot, paths->len);
  tree->by_path = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gsize count = 0;
  for (guint i = 0; i < paths->len; i++)
    if (!g_hash_table_contains (tree->by_path, paths->pdata[i]))
      {
        Slot *slot = &tree->slots[count++];
        slot->path = g_strdup (paths->pdata[i]);
        g_hash_table_insert (tree->by_path, slot->path, slot);
      }
  /* The first read goes alone, because it may fetch all the others in one request. */
  if (count > 0 && load (0, tree, NULL))
    vc_parallel (count, jobs, load, tree, NULL);
  return &tree->tree;
}
