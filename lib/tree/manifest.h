/* A manifest lists a tree's files with their digests, in byte order of their paths. */
#pragma once

#include "base/digest.h"
#include "tree/tree.h"

#include <sys/stat.h>

/* The mode of something on disk that no tree holds: `.git`, an ignored folder, another tree, a
 * socket. */
#define VC_MODE_OTHER ((VcMode) 0)

/* How a file or folder looked on disk when it was last read. While it looks the same, it need not
 * be read again. All zero if there is nothing to go by. */
typedef struct
{
  guint64 inode;
  gint64 ctime; /* nanoseconds */
} VcSeen;

VcSeen vc_seen_of (const struct stat *status);

/* Zeroes @seen if a change at @now (as g_get_real_time gives it) might not have shown in it,
 * because the file system's clock had not ticked since. */
void vc_seen_settle (VcSeen *seen, gint64 now);

typedef struct
{
  const char *path;
  VcMode mode;
  gboolean lacks_cr; /* it is known to hold no carriage return; never stored */
  guint64 size;
  VcDigest digest;
  VcSeen seen;
} VcEntry;

VcEntry vc_entry_of (const char *path, const VcFile *file);

/* The same mode and content? NULL stands for no file. */
gboolean vc_entry_equal (const VcEntry *a, const VcEntry *b);

typedef struct VcManifest VcManifest;
struct VcManifest
{
  GArray *entries; /* VcEntries */

  /* What holds their paths. */
  GStringChunk *paths;
  GBytes *stored;
  VcManifest *lender;
};

#define vc_manifest_at(manifest, index) (&g_array_index ((manifest)->entries, VcEntry, index))

VcManifest *vc_manifest_new (void);
/* An empty one with room for as many entries as @lender has, which it can take without copying. */
VcManifest *vc_manifest_new_like (VcManifest *lender);
VcManifest *vc_manifest_ref (VcManifest *manifest);
void vc_manifest_unref (VcManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcManifest, vc_manifest_unref)

/* Copies @entry and its path. After adding out of order, sort. */
void vc_manifest_add (VcManifest *manifest, const VcEntry *entry);
/* The same for an entry whose path is the lender's. */
void vc_manifest_borrow (VcManifest *manifest, const VcEntry *entry);
void vc_manifest_sort (VcManifest *manifest);

VcEntry *vc_manifest_find (const VcManifest *manifest, const char *path);

/* The entries below @folder are those from *@first, and this many. */
guint vc_manifest_below (const VcManifest *manifest, const char *folder, guint *first);

/* Adds their paths to @paths, as new strings. */
void vc_manifest_list (const VcManifest *manifest, const char *folder, GPtrArray *paths);

/* @manifest after @changes (VcChanges in byte order). */
VcManifest *vc_manifest_change (VcManifest *manifest, const GPtrArray *changes);

/* One digest of the paths, modes and contents of all entries that @ignore does not match. */
VcDigest vc_manifest_digest (const VcManifest *manifest, char *const *ignore);

/* Steps through up to three manifests side by side, one path at a time:
 *   for (VcJoin join = { .of = { a, b } }; vc_join_next (&join);) ... join.entry[0] ... */
typedef struct
{
  const VcManifest *of[3];
  guint next[3];
  const char *path;
  VcEntry *entry[3]; /* NULL where a manifest lacks the path */
} VcJoin;

gboolean vc_join_next (VcJoin *join);

void vc_manifest_write (const VcManifest *manifest, GByteArray *out);

/* Reads one at *@offset and moves past it. NULL if it is not well formed. */
VcManifest *vc_manifest_parse (GBytes *bytes, gsize *offset);
