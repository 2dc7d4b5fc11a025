/* The entries of an archive file, one after the other, as they are stored. */
#pragma once

#include "archive/decompress.h"
#include "archive/format.h"
#include "tree/writer.h"

typedef enum
{
  VC_MEMBER_FILE, /* or a symlink */
  VC_MEMBER_FOLDER,
  VC_MEMBER_HARD_LINK,
  VC_MEMBER_SPECIAL,
} VcMemberKind;

/* All of it lasts until the next call. */
typedef struct
{
  VcMemberKind kind;
  VcIncoming file;    /* its path is the stored name, or NULL after the last entry */
  const char *target; /* of a hard link */
  guint64 position;   /* of the entry in a tar */
  /* In a cpio archive, the content of a file with hard links may come with any of its names. */
  gboolean may_come_later, brings_content;
  gboolean
      must_be_new; /* an earlier entry of this name would be another file, not an old version */
} VcHeader;

typedef struct VcUnpacker VcUnpacker;

/* Takes over @stream, a stream of @fd. If that is NULL, so is the result. With @name, the name of
 * the archive, a compressed file that is no archive has one entry: see vc_bare_file_name. */
VcUnpacker *vc_unpacker_new (int fd, VcStream *stream, const char *name, GError **error);
void vc_unpacker_free (VcUnpacker *unpacker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcUnpacker, vc_unpacker_free)

/* VC_FORMAT_NONE is that of a single compressed file. */
const VcFormat *vc_unpacker_format (const VcUnpacker *unpacker);

/* Is passing over an entry cheap? */
gboolean vc_unpacker_can_skip (const VcUnpacker *unpacker);

/* At the end it checks that the archive is whole. */
gboolean vc_unpacker_next (VcUnpacker *unpacker, VcHeader *header, GError **error);

/* After the last entry: why there may be more files than were read, or NULL. A static text. */
const char *vc_unpacker_doubt (const VcUnpacker *unpacker);
