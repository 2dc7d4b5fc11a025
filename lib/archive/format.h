/* The kinds of archive, and how each is told from its first bytes. */
#pragma once

#include <glib.h>

typedef enum
{
  VC_FORMAT_NONE, /* no archive */
  VC_FORMAT_TAR,
  VC_FORMAT_ZIP,
  VC_FORMAT_7Z,
  VC_FORMAT_AR,
  VC_FORMAT_CPIO,
  VC_FORMAT_CAB,
  VC_FORMAT_XAR,
  VC_FORMAT_ISO,
  VC_FORMAT_RAR,
} VcFormatId;

typedef struct
{
  VcFormatId id;
  const char *name;
  const char *magic;
  int code;         /* libarchive's; 0 if it is not read */
  gboolean seeks;   /* so it cannot be read inside a compressed stream */
  gboolean recodes; /* libarchive converts its names, and needs a UTF-8 locale for that */
} VcFormat;

/* The format of the data that starts with the @size bytes at @start. Never NULL. */
const VcFormat *vc_format_of (const void *start, gsize size, gboolean compressed);

/* A tar is made of blocks of this size. */
#define VC_TAR_BLOCK_BYTES 512

/* Is the whole block at @block a tar entry's header? */
gboolean vc_is_tar_header (const guint8 *block);

/* The name of the one file in a compressed file called @name: "notes" for "notes.gz". NULL if
 * @name has no such ending, or promises an archive. */
char *vc_bare_file_name (const char *name);
