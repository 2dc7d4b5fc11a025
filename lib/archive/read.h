/* One verified pass over an archive file, which hands files to a sink. */
#pragma once

#include "archive/members.h"

typedef struct VcSink VcSink;
struct VcSink
{
  gboolean (*wants) (VcSink *sink, const VcMember *member);
  /* For a zip, several threads call at once. */
  gboolean (*take) (VcSink *sink, const VcIncoming *incoming, GError **error);
  /* Takes back the file at @path, or all files if it is NULL. */
  gboolean (*drop) (VcSink *sink, const char *path, GError **error);
};

typedef struct
{
  char *path;
  char *name; /* of the download, or NULL: see vc_unpacker_new */
  gboolean pinned;
  VcDigest sha256;
  char *strip_prefix;
  char *likely_top; /* with no prefix: the one to strip where there are several */
  guint jobs;
  GByteArray *marks; /* if set, the first pass notes its stream's marks here */

  VcMembers *members; /* once a pass has succeeded */
  VcSeen seen;        /* the file that they are of */
  gboolean can_skip;
  const VcFormat *format;
  const char *compression; /* see vc_stream_compression */
  const char *doubt;       /* see vc_unpacker_doubt */
  char *replaced;          /* names the files that come twice and differ, or NULL */
} VcArchiveFile;

/* What the sink took is not verified, and must not be used, unless this succeeds. */
gboolean vc_archive_pass (VcArchiveFile *archive, VcSink *sink, GError **error);

/* Hashes a pinned archive, and reads nothing of it. */
gboolean vc_archive_has_its_hash (VcArchiveFile *archive);
