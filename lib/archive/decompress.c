#include "archive/decompress.h"

#include "archive/format.h"
#include "archive/libarchive.h"
#include "base/error.h"

#include <lzma.h>
#include <string.h>
#include <unistd.h>
#ifdef VC_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

enum
{
  IN_BYTES = 128 * 1024,
  OUT_BYTES = 256 * 1024,
  AFTER_SEEK_BYTES = 4096,
  MARK_EVERY_BYTES = 12 * 1024 * 1024,
  XZ_THREADS_MEMORY = 256 * 1024 * 1024,
  XZ_MOST_MEMORY = 1600 * 1024 * 1024, /* the largest dictionary that xz writes has 1,536 MiB */
  RPM_LEAD_BYTES = 96,
  RPM_INDEX_ENTRY_BYTES = 16,
};

typedef struct
{
  const char *name; /* as in a file's ending */
  const char *magic;
  gsize magic_size;
  gboolean (*start) (VcStream *stream, GError **error);
  gssize (*next) (VcStream *stream, const void **block, GError **error);
  int filter; /* libarchive's code */
} Codec;

struct VcStream
{
  int fd;
  GBytes *memory; /* read in place of @fd, if set */
  guint jobs;
  gint64 offset;
  gsize read_size;
  const Codec *codec;
  gboolean ended;
  gint64 member_end; /* of the last whole gzip member */
  struct archive *filtered;
  lzma_stream xz;
  struct inflate_state *gzip;
  GByteArray *marks;
  guint64 position, marked; /* in the decompressed bytes */
  guint64 wanted;           /* where a resumed stream starts */
  guint8 in[IN_BYTES], out[OUT_BYTES];
};

gboolean
vc_archive_damaged (const char *cause, GError **error)
{
  return vc_fail (error, VC_ERROR_REFUSED, "the archive is cut off or damaged (%s)",
                  cause != NULL ? cause : "no cause is known");
}

static gssize
no_block (const char *cause, GError **error)
{
  vc_archive_damaged (cause, error);
  return -1;
}

static gssize
read_at (const VcStream *stream, void *buffer, gsize size, gint64 offset)
{
  if (stream->memory == NULL)
    return pread (stream->fd, buffer, size, offset);
  gsize total;
  const char *data = g_bytes_get_data (stream->memory, &total);
  if ((guint64) offset >= total)
    return 0;
  size = MIN (size, total - (gsize) offset);
  memcpy (buffer, data + offset, size);
  return (gssize) size;
}

static gssize
next_plain (VcStream *stream, const void **block, GError **error)
{
  gssize got = read_at (stream, stream->in, stream->read_size, stream->offset);
  if (got < 0)
    vc_error_set_errno (error, "cannot read the archive");
  stream->offset += MAX (got, 0);
  stream->read_size = MIN (2 * stream->read_size, IN_BYTES);
  *block = stream->in;
  return got;
}

static la_ssize_t
feed_filter (G_GNUC_UNUSED struct archive *archive, void *stream, const void **block)
{
  return next_plain (stream, block, NULL);
}

static gboolean
start_filter (VcStream *stream, GError **error)
{
  struct archive_entry *entry;
  stream->filtered = archive_read_new ();
  /* Anything but OK means that libarchive would start an outside program. */
  if (archive_read_support_filter_by_code (stream->filtered, stream->codec->filter) != ARCHIVE_OK)
    return vc_fail (error, VC_ERROR_SYSTEM, "libarchive was built without this compression");
  archive_read_support_format_raw (stream->filtered);
  archive_read_support_format_empty (stream->filtered);
  int status = archive_read_open (stream->filtered, stream, NULL, feed_filter, NULL);
  if (status == ARCHIVE_OK)
    status = archive_read_next_header (stream->filtered, &entry);
  stream->ended = status == ARCHIVE_EOF;
  if (status != ARCHIVE_OK && !stream->ended)
    return vc_archive_damaged (archive_error_string (stream->filtered), error);
  /* Where libarchive does not like the header, it passes the bytes through as they are. */
  return archive_filter_code (stream->filtered, 0) == stream->codec->filter
         || vc_archive_damaged ("its compression has a bad header", error);
}

static gssize
next_filtered (VcStream *stream, const void **block, GError **error)
{
  size_t size;
  la_int64_t offset;
  if (stream->ended)
    return 0;
  int status = archive_read_data_block (stream->filtered, block, &size, &offset);
  if (status == ARCHIVE_EOF)
    return 0;
  return status == ARCHIVE_OK ? (gssize) size
                              : no_block (archive_error_string (stream->filtered), error);
}

/* liblzma directly, because libarchive does not decode the blocks of one file side by side. */
static gboolean
start_xz (VcStream *stream, GError **error)
{
  const lzma_mt options = { .flags = LZMA_CONCATENATED,
                            .threads = stream->jobs,
                            .memlimit_threading = XZ_THREADS_MEMORY,
                            .memlimit_stop = XZ_MOST_MEMORY };
  return lzma_stream_decoder_mt (&stream->xz, &options) == LZMA_OK
         || vc_fail (error, VC_ERROR_SYSTEM, "cannot start the xz decoder");
}

static gboolean
start_lzma (VcStream *stream, GError **error)
{
  return lzma_alone_decoder (&stream->xz, XZ_MOST_MEMORY) == LZMA_OK
         || vc_fail (error, VC_ERROR_SYSTEM, "cannot start the lzma decoder");
}

static gboolean
start_lzip (VcStream *stream, GError **error)
{
  return lzma_lzip_decoder (&stream->xz, XZ_MOST_MEMORY, LZMA_CONCATENATED) == LZMA_OK
         || vc_fail (error, VC_ERROR_SYSTEM, "cannot start the lzip decoder");
}

static gssize
next_xz (VcStream *stream, const void **block, GError **error)
{
  lzma_stream *xz = &stream->xz;
  xz->next_out = stream->out;
  xz->avail_out = OUT_BYTES;
  while (xz->avail_out > 0 && !stream->ended)
    {
      gssize got = xz->avail_in > 0 ? (gssize) xz->avail_in
                                    : next_plain (stream, (const void **) &xz->next_in, error);
      if (got < 0)
        return -1;
      xz->avail_in = (size_t) got;
      lzma_ret status = lzma_code (xz, got > 0 ? LZMA_RUN : LZMA_FINISH);
      stream->ended = status == LZMA_STREAM_END;
      if (status == LZMA_MEMLIMIT_ERROR)
        {
          vc_error_set (error, VC_ERROR_REFUSED,
                        "unpacking it takes more than the limit of 1,600 MiB of memory");
          return -1;
        }
      if (status != LZMA_OK && !stream->ended)
        return no_block (got > 0 ? "bad compressed data" : "the compressed data ends early", error);
    }
  *block = stream->out;
  return (gssize) (OUT_BYTES - xz->avail_out);
}

#ifdef VC_HAVE_ISAL
/* Starts the next gzip member. As in gzip, anything else after a member is padding. */
static gboolean
start_gzip (VcStream *stream, GError **error)
{
  if (stream->gzip == NULL)
    stream->gzip = g_new0 (struct inflate_state, 1);
  /* ISA-L needs a member's header in one piece. */
  const void *block;
  vc_stream_seek (stream, stream->offset - stream->gzip->avail_in);
  stream->member_end = stream->offset;
  gssize got = next_plain (stream, &block, error);
  isal_inflate_init (stream->gzip);
  stream->gzip->crc_flag = ISAL_GZIP;
  stream->gzip->next_in = stream->in;
  stream->gzip->avail_in = (guint32) MAX (got, 0);
  stream->ended = got < 2 || memcmp (block, stream->codec->magic, 2) != 0;
  return got >= 0;
}

/* Between calls, ISA-L's state holds its history and points to nothing but the caller's buffers. */
typedef struct
{
  guint64 position;
  gint64 offset;
  struct inflate_state state;
} Mark;

static void
note_mark (VcStream *stream)
{
  if (stream->marks == NULL || stream->ended
      || stream->position - stream->marked < MAX (MARK_EVERY_BYTES, stream->position / 32))
    return;
  g_byte_array_set_size (stream->marks, stream->marks->len + sizeof (Mark));
  Mark *mark = (Mark *) (void *) (stream->marks->data + stream->marks->len) - 1;
  mark->position = stream->marked = stream->position;
  mark->offset = stream->offset - stream->gzip->avail_in;
  mark->state = *stream->gzip;
}

static void
resume_gzip (VcStream *stream, GBytes *marks)
{
  gsize size;
  const Mark *mark = g_bytes_get_data (marks, &size);
  for (gsize left = size / sizeof (Mark); left > 0 && mark->position <= stream->wanted;
       left--, mark++)
    {
      stream->position = mark->position;
      stream->offset = mark->offset;
      *stream->gzip = mark->state;
      stream->gzip->avail_in = 0;
    }
}

static gssize
next_gzip (VcStream *stream, const void **block, GError **error)
{
  note_mark (stream);
  struct inflate_state *gzip = stream->gzip;
  gsize size = 0;
  while (size < OUT_BYTES && !stream->ended)
    {
      gssize got = gzip->avail_in > 0 ? (gssize) gzip->avail_in
                                      : next_plain (stream, (const void **) &gzip->next_in, error);
      if (got < 0)
        return -1;
      gzip->avail_in = (guint32) got;
      gzip->next_out = stream->out + size;
      gzip->avail_out = (guint32) (OUT_BYTES - size);
      if (isal_inflate (gzip) != ISAL_DECOMP_OK)
        return no_block ("bad gzip data", error);
      size = OUT_BYTES - gzip->avail_out;
      if (gzip->block_state != ISAL_BLOCK_FINISH && got == 0 && size < OUT_BYTES)
        return no_block ("the gzip data ends early", error);
      if (gzip->block_state == ISAL_BLOCK_FINISH && !start_gzip (stream, error))
        return -1;
    }
  *block = stream->out;
  return (gssize) size;
}
#endif

#define MAGIC(bytes) bytes, sizeof (bytes) - 1

static const Codec plain = { NULL, MAGIC (""), NULL, next_plain, 0 };
static const Codec codecs[] = {
#ifdef VC_HAVE_ISAL
  { "gz", MAGIC ("\x1f\x8b"), start_gzip, next_gzip, 0 },
#else
  { "gz", MAGIC ("\x1f\x8b"), start_filter, next_filtered, ARCHIVE_FILTER_GZIP },
#endif
  { "xz", MAGIC ("\3757zXZ"), start_xz, next_xz, 0 },
  { "bz2", MAGIC ("BZh"), start_filter, next_filtered, ARCHIVE_FILTER_BZIP2 },
  { "zst", MAGIC ("\x28\xb5\x2f\xfd"), start_filter, next_filtered, ARCHIVE_FILTER_ZSTD },
  { "zst", MAGIC ("\x50\x2a\x4d\x18"), start_filter, next_filtered, ARCHIVE_FILTER_ZSTD },
  { "lzma", MAGIC ("\x5d\0\0"), start_lzma, next_xz, 0 },
  { "lz", MAGIC ("LZIP\1"), start_lzip, next_xz, 0 },
  { "lz4", MAGIC ("\x04\x22\x4d\x18"), start_filter, next_filtered, ARCHIVE_FILTER_LZ4 },
  { "lz4", MAGIC ("\x02\x21\x4c\x18"), start_filter, next_filtered, ARCHIVE_FILTER_LZ4 },
  { "Z", MAGIC ("\x1f\x9d"), start_filter, next_filtered, ARCHIVE_FILTER_COMPRESS },
};

static const Codec *
codec_of (const guint8 start[VC_TAR_BLOCK_BYTES], gsize size)
{
  if (vc_is_tar_header (start))
    return &plain;
  for (const Codec *codec = codecs; codec < codecs + G_N_ELEMENTS (codecs); codec++)
    if (size >= codec->magic_size && memcmp (start, codec->magic, codec->magic_size) == 0)
      return codec;
  return &plain;
}

/* An rpm has a lead and two headers before its compressed archive. libarchive's own filter for it
 * would decompress that too, without our decoders and their checks. */
static gboolean
skip_rpm_headers (VcStream *stream, GError **error)
{
  char magic[4];
  if (read_at (stream, magic, 4, 0) != 4 || memcmp (magic, "\xed\xab\xee\xdb", 4) != 0)
    return TRUE;
  stream->offset = RPM_LEAD_BYTES;
  for (int i = 0; i < 2; i++)
    {
      struct
      {
        guint32 magic, reserved, entries, data_size;
      } header;
      stream->offset = (stream->offset + 7) / 8 * 8;
      if (read_at (stream, &header, sizeof header, stream->offset) != sizeof header
          || GUINT32_FROM_BE (header.magic) != 0x8eade801)
        return vc_archive_damaged ("bad rpm header", error);
      stream->offset += (gint64) sizeof header + GUINT32_FROM_BE (header.data_size)
                        + (gint64) GUINT32_FROM_BE (header.entries) * RPM_INDEX_ENTRY_BYTES;
    }
  return TRUE;
}

static VcStream *
stream_new (int fd, GBytes *memory, guint jobs, GError **error)
{
  g_autoptr (VcStream) stream = g_malloc (sizeof (VcStream));
  memset (stream, 0, offsetof (VcStream, in));
  stream->fd = fd;
  stream->memory = memory;
  stream->jobs = jobs;
  stream->read_size = IN_BYTES;

  if (!skip_rpm_headers (stream, error))
    return NULL;
  guint8 start[VC_TAR_BLOCK_BYTES] = { 0 };
  gssize size = read_at (stream, start, sizeof start, stream->offset);
  if (size < 0)
    return vc_fail_errno_null (error, "cannot read the archive");
  stream->codec = codec_of (start, (gsize) size);
  if (stream->codec->start != NULL && !stream->codec->start (stream, error))
    return NULL;
  return g_steal_pointer (&stream);
}

VcStream *
vc_stream_new (int fd, guint jobs, GError **error)
{
  return stream_new (fd, NULL, jobs, error);
}

VcStream *
vc_stream_of_bytes (GBytes *data, GError **error)
{
  return stream_new (-1, data, 1, error);
}

void
vc_stream_free (VcStream *stream)
{
  if (stream->filtered != NULL)
    archive_read_free (stream->filtered);
  lzma_end (&stream->xz);
  g_free (stream->gzip);
  g_free (stream);
}

gboolean
vc_stream_is_compressed (const VcStream *stream)
{
  return stream->codec->start != NULL;
}

const char *
vc_stream_compression (const VcStream *stream)
{
  return stream->codec->name;
}

gboolean
vc_stream_proves_its_end (const VcStream *stream)
{
  /* compress(1) writes no end at all, and lz4's older format none either. */
  return vc_stream_is_compressed (stream) && stream->codec->filter != ARCHIVE_FILTER_COMPRESS
         && stream->codec->filter != ARCHIVE_FILTER_LZ4;
}

guint64
vc_stream_used (const VcStream *stream)
{
  if (stream->filtered != NULL)
    return (guint64) archive_filter_bytes (stream->filtered, -1);
  return stream->gzip != NULL ? (guint64) stream->member_end : stream->xz.total_in;
}

VcStream *
vc_stream_again (const VcStream *stream, GError **error)
{
  return stream_new (stream->fd, stream->memory, stream->jobs, error);
}

gssize
vc_stream_next (VcStream *stream, const void **block, GError **error)
{
  for (;;)
    {
      gssize size = stream->codec->next (stream, block, error);
      if (size <= 0)
        return size;
      guint64 unwanted = stream->wanted - MIN (stream->wanted, stream->position);
      stream->position += (guint64) size;
      if (unwanted < (guint64) size)
        {
          *block = (const char *) *block + unwanted;
          return size - (gssize) unwanted;
        }
    }
}

void
vc_stream_note_marks (VcStream *stream, GByteArray *marks)
{
  stream->marks = marks;
}

const char *
vc_stream_mark_format (void)
{
  return VC_MARK_FORMAT;
}

void
vc_stream_resume (VcStream *stream, G_GNUC_UNUSED GBytes *marks, guint64 position)
{
  stream->wanted = position;
#ifdef VC_HAVE_ISAL
  if (stream->gzip != NULL)
    resume_gzip (stream, marks);
#endif
}

void
vc_stream_seek (VcStream *stream, gint64 offset)
{
  stream->offset = offset;
  stream->read_size = AFTER_SEEK_BYTES;
}

gint64
vc_stream_tell (const VcStream *stream)
{
  return stream->offset;
}
