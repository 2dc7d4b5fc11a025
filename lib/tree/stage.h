/* A staging folder on a tree's file system. New files are written there and then moved into the
 * tree, and what they replace is kept until the end, so that every move can be undone. */
#pragma once

#include <glib.h>

typedef struct VcStage VcStage;

/* Makes the folder @staging for the tree at @root, which need not exist yet. What an earlier run
 * left there goes, so the caller must hold a lock. */
VcStage *vc_stage_new (const char *root, const char *staging, GError **error);

/* Removes the staging folder. */
void vc_stage_free (VcStage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcStage, vc_stage_free)

/* Where new files go, by descriptor and by path. Both are borrowed. */
int vc_stage_fd (const VcStage *stage);
const char *vc_stage_path (const VcStage *stage);

/* Makes all new files the tree, which does not exist yet, in one move. */
gboolean vc_stage_publish (VcStage *stage, GError **error);

/* Takes what is at @path out of the tree, with the folders that this leaves empty. */
gboolean vc_stage_remove (VcStage *stage, const char *path, GError **error);

/* Moves the new file @from to @path of the tree. A file that it replaces hands on its permissions
 * for reading and writing. */
gboolean vc_stage_place (VcStage *stage, const char *from, const char *path, GError **error);

/* Undoes all moves, as far as the file system lets it. */
void vc_stage_undo (VcStage *stage);
