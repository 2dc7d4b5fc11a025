/* A worktree is a folder that holds a package's files, and that people may edit. Its stamp lists
 * what vendorctl has put there, and nothing else in it is ever overwritten or deleted.
 *
 * It knows three lists of files, each worked out when it is first needed: what the recipe gives
 * (the result), what the stamp says was made, and what is on disk. */
#pragma once

#include "package/series.h"
#include "package/worktree/stamp.h"
#include "tree/scan.h"
#include "tree/stage.h"

/* Checkouts are at OUTPUT/vendorctl-edit/SOURCE/DEPENDENCY. For a project's own build files there
 * is no SOURCE, and the calls below take NULL for it. */
#define VC_CHECKOUTS_NAME "vendorctl-edit"

typedef enum
{
  VC_WORKTREE_SOURCE,   /* a source's tree, at OUTPUT/INTO */
  VC_WORKTREE_IN_PLACE, /* a tree that another tool unpacked; nothing is written beside it */
  VC_WORKTREE_CHECKOUT, /* a dependency's files, for `edit` */
} VcWorktreeKind;

/* The lock that lets a run change some worktrees. */
typedef struct VcTurn VcTurn;

typedef struct
{
  const VcContext *context;
  VcWorktreeKind kind;
  VcPackage *package; /* NULL if the worktree comes from vc_worktree_at */
  VcPackage *parent;  /* of a checkout's package */

  /* The folder. */
  char *root;
  char *home; /* the folder for its lock, its staging folder and what --force discards */
  GStrv ignore;
  gboolean exists;
  VcStamp *stamp; /* NULL if there is none, or a damaged one */
  VcTurn *turn;   /* from vc_worktree_lock */

  /* What the recipe gives. */
  VcStamp *wanted;
  VcPin *pin; /* the package's pin; NULL if the folder was made from --source or in place */
  VcManifest *origin_files; /* before the steps */
  VcTree *origin;
  VcOverlay *result;
  GPtrArray *changes; /* of the result */
  VcManifest *result_files;

  /* What is there. */
  VcManifest *made; /* the files that the stamp lists; NULL if they are not known */
  VcScan disk;
} VcWorktree;

/* Opening a worktree. These calls read only its stamp, and the folder need not exist. */

/* @source's tree under @output, or with @in_place that folder itself. Refuses a path that leads
 * through a symlink below @output. */
VcWorktree *vc_worktree_of_source (const VcContext *context, const VcSource *source,
                                   const char *output, gboolean in_place, GError **error);

/* The checkout of the dependency @package under @output. */
VcWorktree *vc_worktree_of_dependency (VcPackage *package, const char *output, GError **error);

/* The folder @root, known only by its stamp. It can be scanned, but it has no result. */
VcWorktree *vc_worktree_at (const VcContext *context, const char *root, GError **error);

void vc_worktree_free (VcWorktree *worktree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcWorktree, vc_worktree_free)

/* The folder of @source's tree, and that of the checkout of its dependency @name. */
char *vc_source_folder (const VcSource *source, const char *output);
char *vc_checkout_folder (const VcSource *source, const char *name, const char *output);

/* The names of @source's dependencies that are checked out under @output. */
GStrv vc_checkout_names (const VcSource *source, const char *output);

/* If the tree was made with --source or --in-place, accepts that as its origin, so that it does not
 * count as out of date. Does nothing if this call has a --source of its own. */
void vc_worktree_accept_origin (VcWorktree *worktree);

/* Reads the stamp again, as after waiting for the lock. */
gboolean vc_worktree_refresh (VcWorktree *worktree, GError **error);

/* What the recipe gives (result.c). */

/* The origin: the source's files before the steps. A file is read from the folder or the cache if
 * the copy there has the right digest, which is much faster than the archive. Borrowed. */
VcTree *vc_worktree_origin (VcWorktree *worktree, GError **error);

/* Sets up @series to run the package's steps on that origin. */
gboolean vc_worktree_series (VcWorktree *worktree, VcSeries *series, GError **error);

/* Runs the steps and sets the result, unless that is done already. */
gboolean vc_worktree_build (VcWorktree *worktree, GError **error);

/* Runs the steps again, on @origin. The worktree's `origin_files` must list that tree. */
gboolean vc_worktree_build_on (VcWorktree *worktree, VcTree *origin, GError **error);

/* What is there (scan.c). */

/* Reads the folder, and sets `disk` and `made`. If the result is known, its files are looked for
 * too. Files that the user has added get a digest only with @hash_all. */
gboolean vc_worktree_scan (VcWorktree *worktree, gboolean hash_all, GError **error);

/* Saves the index for a tree that has @stamp and @files, or is about to. The times and inodes come
 * from the last scan or, for a new folder, from the writer. */
void vc_worktree_save_index (const VcWorktree *worktree, const VcStamp *stamp, VcManifest *files,
                             gboolean same_folders);

typedef enum
{
  VC_DRIFT_NONE,
  VC_DRIFT_EDITED,
  VC_DRIFT_ADDED,
  VC_DRIFT_MISSING,
} VcDrift;

/* How a path's entry on disk differs from the one that it should have. */
VcDrift vc_worktree_drift (const VcWorktree *worktree, const char *path, const VcEntry *wanted,
                           const VcEntry *disk);

/* The first file that we made and that has been edited or removed since, or NULL. With @added, a
 * new file counts too. Needs `made`. */
const char *vc_worktree_first_edit (const VcWorktree *worktree, gboolean added);

/* Its edits (edits.c). */

/* The edits, as VcChanges from what the recipe gives to what is in the folder. Files under `ignore`
 * are left out. Fails if a file was both edited and changed by the recipe. */
GPtrArray *vc_worktree_edits (VcWorktree *worktree, GError **error);

/* Writes a new stamp after edits were saved, and no other file. @package has the same pin and the
 * new steps. Whatever still differs from its result remains an edit. Needs the lock.
 *
 * If the folder still lacks other changes to the recipe, it keeps its old stamp, and *@lags is
 * set. */
gboolean vc_worktree_restamp (VcWorktree *worktree, VcPackage *package, gboolean *lags,
                              GError **error);

/* Changing it (turn.c). */

/* Locks the VcWorktrees in @worktrees, so that other runs wait. It makes their homes if need be,
 * and removes those again at the end if they are empty. */
VcTurn *vc_turn_take (const GPtrArray *worktrees, VcProgress *progress, GError **error);
void vc_turn_end (VcTurn *turn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcTurn, vc_turn_end)

/* Locks just @worktree until it is freed, and reads its stamp again. */
gboolean vc_worktree_lock (VcWorktree *worktree, GError **error);

/* Is there a lock or a staging folder, from a run that is under way or was killed? */
gboolean vc_worktree_has_litter (const VcWorktree *worktree);

/* A staging folder, which needs the lock. */
VcStage *vc_worktree_stage (const VcWorktree *worktree, GError **error);

/* Tells @stage to set aside files that are not ours. By default it stops at them. */
void vc_worktree_set_aside (const VcWorktree *worktree, VcStage *stage);

/* Makes the empty folders that the new @stamp lists, unless a file is in the way. Removes those
 * that only the old stamp lists, if they are still empty. */
void vc_worktree_keep_folders (const VcWorktree *worktree, const VcStamp *stamp);

/* Writes @stamp to @stage as a new file called @name. */
gboolean vc_stage_stamp (VcStage *stage, const VcStamp *stamp, const char *name, GError **error);

/* What a message calls the owner of the folder's package: "the recipe" or "the project". */
const char *vc_worktree_maker (const VcWorktree *worktree);
