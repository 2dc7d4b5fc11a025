/* The git half of a mirror, below its folder `git`: packs, and bare repositories. Any thread
 * and several processes may write. vendorctl-mirror(5) has the layout. */
#pragma once

#include "git/protocol.h"

#define VC_GIT_MIRROR_FOLDER "git"
/* The file in that folder that lists all the rest, so it is copied last. */
#define VC_GIT_MIRROR_INDEX "pins"

/* Something that a mirror should hold. */
typedef struct
{
  const char *location; /* as the recipe or the build file gives it */
  const char *origin;   /* where to read it in place of @location (--upstream), or NULL */
  const char *revision; /* a commit, a tag, a branch or HEAD */
  /* VC_GIT_COMMIT for a source; VC_GIT_PARENT for a backport; VC_GIT_CLONE for what Bazel or CMake
   * will clone with real git. */
  VcGitDepth depth;
  gboolean submodules;
  VcSubmoduleChoice choice;
} VcGitNeed;

/* Stores @need in the mirror at @folder, unless it is there and sound. Sets *@stored to whether
 * it was lacking. What was recorded gets an entry of its own, which outlasts the recording. */
gboolean vc_git_mirror_add (VcFetcher *fetcher, const char *folder, const VcGitNeed *need,
                            gboolean *stored, GError **error);

/* Stores what a build's own git has asked of @location: the objects @wants (VcCommitIds), under
 * the names that they have in @offer. Adds the revision of each entry to the set @revisions. */
gboolean vc_git_mirror_record (VcFetcher *fetcher, const char *folder, const char *location,
                               const VcGitOffer *offer, const GArray *wants, GHashTable *revisions,
                               gboolean *stored, GError **error);

/* What the entries that were looked up so far add up to. */
typedef struct
{
  GHashTable *used;  /* what vc_git_mirror_prune must keep for them */
  GHashTable *packs; /* those that are counted */
  /* These two are of the last look-up. */
  guint64 bytes; /* of the packs that no earlier one had; 0 if the mirror is a URL */
  char *lfs;     /* names a file that is kept in Git LFS, and so is not in the mirror; or NULL */
} VcGitTally;

VcGitTally vc_git_tally_new (void);
void vc_git_tally_clear (VcGitTally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcGitTally, vc_git_tally_clear)

/* Does @mirror (a folder or a URL) hold @need? VC_ERROR_MISSING names what it lacks, and after
 * VC_ERROR_REFUSED @tally may lack entries that are needed. Recorded clones count too, and are read
 * with
 * @fetcher, which must look in @mirror. If that is NULL, only what was added counts. */
gboolean vc_git_mirror_find (VcFetcher *fetcher, const char *mirror, const VcGitNeed *need,
                             VcGitTally *tally, GError **error);

/* The same for the set @revisions that was recorded from @location. */
gboolean vc_git_mirror_find_recorded (VcFetcher *fetcher, const char *mirror, const char *location,
                                      GHashTable *revisions, VcGitTally *tally, GError **error);

/* Adds all the entries that no recording has made to @tally. */
gboolean vc_git_mirror_find_declared (const char *folder, VcGitTally *tally, GError **error);

/* Hashes everything again, and adds a new string to @faults for each fault, and maps each location
 * to the size of its packs in @sizes, as a new string and a new guint64. */
gboolean vc_git_mirror_verify (VcFetcher *fetcher, const char *mirror, GPtrArray *faults,
                               GHashTable *sizes, GError **error);

/* Drops what is not in @used, or with @dry_run only finds it. Adds a new string that describes each
 * to @dropped, and its size to *@bytes. */
gboolean vc_git_mirror_prune (const char *folder, GHashTable *used, gboolean dry_run,
                              GPtrArray *dropped, guint64 *bytes, GError **error);

/* The repository for @location, as a path below any mirror. Spellings with and without a final
 * `.git` or slash share one. */
char *vc_git_mirror_path (const char *location);

/* The locations, submodules' too, that real git can clone from the mirror at @folder, in each
 * spelling that was added. A web server gives no shallow clones, so GIT_SHALLOW must be dropped. */
GStrv vc_git_mirror_clonable (const char *folder, GError **error);
