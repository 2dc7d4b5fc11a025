/* The index of a mirror's git half. vendorctl-mirror(5) has the format. */
#pragma once

#include "git/pack.h"

#include <pthread.h>

typedef struct VcGitMirrorIndex VcGitMirrorIndex;

/* One commit as it was asked for. */
typedef struct
{
  VcGitMirrorIndex *index; /* from which it was read; NULL for a new one */
  char *location;          /* with no credentials */
  char *revision;
  char *ref; /* the full name of the ref that @revision named, or "" */
  VcCommitId commit;
  VcCommitId tag; /* the annotated tag that leads to it, if that is stored too; else empty */
  VcGitDepth depth;
  gboolean is_recorded; /* a build's own git has asked for it */
  VcGitPack pack;
  char *lfs;        /* a file that it keeps in Git LFS, or NULL */
  GStrv shallow;    /* commits of a clone whose parents it lacks; NULL if none */
  GStrv submodules; /* "COMMIT LOCATION" for each, nested ones too; NULL if not looked for */
  char *chosen;     /* describes which those are; NULL for all */
} VcGitMirrorEntry;

void vc_git_mirror_entry_free (VcGitMirrorEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitMirrorEntry, vc_git_mirror_entry_free)

/* What its pack is sure to hold, which for a shallow clone is less than was asked for. */
VcGitDepth vc_git_mirror_entry_depth (const VcGitMirrorEntry *entry);

/* Can its pack give @commit to @depth? A recorded clone gives its ancestors too. */
gboolean vc_git_mirror_entry_holds (const VcGitMirrorEntry *entry, const VcCommitId *commit,
                                    VcGitDepth depth);

/* Was it added from @location, however that is spelt? */
gboolean vc_git_mirror_entry_is_from (const VcGitMirrorEntry *entry, const char *location);

/* Is its revision the start of its commit's id? That means the same in any repository. */
gboolean vc_git_mirror_entry_is_short_id (const VcGitMirrorEntry *entry);

/* Where its pack lies in @mirror, which is a folder or a URL. */
char *vc_git_mirror_entry_folder (const VcGitMirrorEntry *entry, const char *mirror);

/* Hashes its pack in the mirror at @folder. */
gboolean vc_git_mirror_entry_verify (const VcGitMirrorEntry *entry, const char *folder,
                                     GError **error);

/* Names an entry, or the need for one, in messages. */
char *vc_git_describe (const char *location, const char *revision, VcGitDepth depth);

struct VcGitMirrorIndex
{
  char *mirror;    /* a folder or a URL */
  GPtrArray *list; /* VcGitMirrorEntries, in the order in which they were added */

  /* For mirror-recorded.c. */
  VcFetcher *fetcher;       /* may be NULL for a folder */
  pthread_mutex_t mutex;    /* guards the table below */
  GHashTable *pack_indexes; /* maps a pack's name to the GBytes of its .idx file */
};

VcGitMirrorIndex *vc_git_mirror_index_new (const char *mirror);
void vc_git_mirror_index_free (VcGitMirrorIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitMirrorIndex, vc_git_mirror_index_free)

/* Adds the entries in @text. A damaged index gives VC_ERROR_MISMATCH, a later format
 * VC_ERROR_INVALID.
 */
gboolean vc_git_mirror_index_parse (VcGitMirrorIndex *index, GBytes *text, GError **error);
char *vc_git_mirror_index_print (const VcGitMirrorIndex *index);

/* Reads a small file of the mirror. Sets *@text to NULL if there is none at @path. */
gboolean vc_git_mirror_index_get (const VcGitMirrorIndex *index, VcFetcher *fetcher,
                                  const char *path, GBytes **text, GError **error);

/* A mirror with no index has no entries. @fetcher may be NULL for a folder. */
VcGitMirrorIndex *vc_git_mirror_index_read (VcFetcher *fetcher, const char *mirror, GError **error);

/* The same for a --mirror, read once in a run. A failure is said, and gives no entries. The
 * recorded entries come last. Borrowed. */
const VcGitMirrorIndex *vc_git_mirror_index_of (VcFetcher *fetcher, const char *mirror);

/* An entry that was asked for as @revision of @location, or NULL. */
const VcGitMirrorEntry *vc_git_mirror_index_resolve (const VcGitMirrorIndex *index,
                                                     const char *location, const char *revision);
