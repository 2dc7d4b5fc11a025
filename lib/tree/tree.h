/* A tree is a read-only view of files: a folder, an archive, a git commit or an overlay.
 * It holds files and symlinks only; folders exist through what they hold. Paths are clean (see
 * base/path.h), symlinks are never followed, and `.git` and the stamp are not part of it. */
#pragma once

#include <glib.h>

#define VC_MAX_TREE_FILES 2000000
#define VC_MAX_TREE_BYTES (G_GUINT64_CONSTANT (32) << 30)

/* git's numbers. */
typedef enum
{
  VC_MODE_FILE = 0100644,
  VC_MODE_EXEC = 0100755,
  VC_MODE_LINK = 0120000,
} VcMode;

/* Never changes once made. The data of a symlink is its target. */
typedef struct
{
  VcMode mode;
  GBytes *data;
} VcFile;

/* Takes over @data. */
VcFile *vc_file_new (VcMode mode, GBytes *data);
/* These three accept NULL, which stands for no file. */
VcFile *vc_file_ref (VcFile *file);
void vc_file_unref (VcFile *file);
gboolean vc_file_equal (const VcFile *a, const VcFile *b);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcFile, vc_file_unref)

typedef struct VcTree VcTree;
typedef struct VcWriter VcWriter;

VcTree *vc_tree_ref (VcTree *tree);
void vc_tree_unref (VcTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcTree, vc_tree_unref)

/* Sets *@file to NULL if no file or symlink is at @path. Any thread may read. */
gboolean vc_tree_read (VcTree *tree, const char *path, VcFile **file, GError **error);

/* A tree is fetched and opened when it is first read. This makes that happen now. */
gboolean vc_tree_open_now (VcTree *tree, GError **error);

/* The full paths of all files below @folder ("" for the whole tree), in byte order. */
GPtrArray *vc_tree_list (VcTree *tree, const char *folder, GError **error);

/* Says that files which match @pattern (a path, or a glob of base/path.h) will be read. Only
 * speed depends on it: an archive keeps them all in its next pass. */
void vc_tree_want (VcTree *tree, const char *pattern);

/* Folders that a tree's origin has, but in which the tree has no file. */
typedef enum
{
  VC_HOLLOW_EMPTY,     /* one that an archive ships empty */
  VC_HOLLOW_SUBMODULE, /* a submodule of a commit that is not fetched */
  VC_HOLLOW_GIT,       /* a `.git` in an archive */
} VcHollow;

/* The paths of all folders of that kind, in byte order. */
GPtrArray *vc_tree_hollows (VcTree *tree, VcHollow kind, GError **error);

/* Hands every file and every empty folder to @writer, in the fastest way that the tree has. */
gboolean vc_tree_write_out (VcTree *tree, VcWriter *writer, GError **error);

/* A tree with no files. */
VcTree *vc_empty_tree_new (void);

/* What lies below @folder of @base (NULL for all), matches @include (NULL for all) and does not
 * match @exclude. The patterns start at @folder. */
VcTree *vc_narrow_tree_new (VcTree *base, const char *folder, char *const *include,
                            char *const *exclude);

/* The tree that @tree filters by patterns, or else @tree itself. Borrowed. */
VcTree *vc_tree_unfiltered (VcTree *tree);

/* For a kind of tree. Its struct starts with a VcTree. */
typedef struct
{
  gboolean (*read) (VcTree *tree, const char *path, VcFile **file, GError **error);
  /* Adds new strings to @paths, in any order. */
  gboolean (*list) (VcTree *tree, const char *folder, GPtrArray *paths, GError **error);
  void (*want) (VcTree *tree, const char *pattern); /* optional */
  /* Optional: the default lists, then reads on several threads. */
  gboolean (*write_out) (VcTree *tree, VcWriter *writer, GError **error);
  void (*clear) (VcTree *tree); /* optional; frees the members */
  /* Optional. Adds new strings to @paths, in any order. */
  gboolean (*list_hollows) (VcTree *tree, VcHollow kind, GPtrArray *paths, GError **error);
} VcTreeClass;

struct VcTree
{
  const VcTreeClass *class;
};

/* Allocates @size zeroed bytes. */
gpointer vc_tree_alloc (const VcTreeClass *class, gsize size);

/* For a tree that wraps @base: these call its class, whether or not that has the function. */
gboolean vc_tree_add_hollows (VcTree *base, VcHollow kind, GPtrArray *paths, GError **error);
gboolean vc_tree_write_files (VcTree *base, VcWriter *writer, GError **error);
