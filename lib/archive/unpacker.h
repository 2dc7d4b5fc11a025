/* The entries of a tar or zip file, one after the other, as they are stored. */
#pragma once

#include "archive/decompress.h"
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
} VcHeader;

typedef struct VcUnpacker VcUnpacker;

/* Takes over @stream, a stream of @fd. If that is NULL, so is the result. */
VcUnpacker *vc_unpacker_new (int fd, VcStream *stream, GError **error);
void vc_unpacker_free (VcUnpacker *unpacker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcUnpacker, vc_unpacker_free)

/* Is passing over an entry cheap? */
gboolean vc_unpacker_can_skip (const VcUnpacker *unpacker);

/* At the end it checks that the archive is whole. */
gboolean vc_unpacker_next (VcUnpacker *unpacker, VcHeader *header, GError **error);
