/* A staging folder on a tree's file system. New files are written there and then moved into the
 * tree, and what they replace is kept until the end, so that every move can be undone. */
#pragma once

#include "tree/manifest.h"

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

/* From now on, files that are not as expected are set aside, and do not stop a move. They go to a
 * new folder below @folder, which is made when the first one comes. */
void vc_stage_set_aside_in (VcStage *stage, const char *folder);

/* That new folder, or NULL if nothing was set aside. */
const char *vc_stage_aside_path (const VcStage *stage);

/* The two moves. Just before a file leaves the tree, it is compared with @expected, which is NULL
 * if no file should be there. Any other file is somebody's work: VC_ERROR_REFUSED.
 *
 * Removing takes along the folders that it leaves empty. Placing moves the new file @from to @path,
 * and a file that it replaces hands on its permissions for reading and writing. */
gboolean vc_stage_remove (VcStage *stage, const char *path, const VcEntry *expected,
                          GError **error);
gboolean vc_stage_place (VcStage *stage, const char *from, const char *path,
                         const VcEntry *expected, GError **error);

/* Makes the new file @from the tree's stamp, whatever is there. */
gboolean vc_stage_place_stamp (VcStage *stage, const char *from, GError **error);

/* Undoes all moves, as far as the file system lets it. */
void vc_stage_undo (VcStage *stage);
