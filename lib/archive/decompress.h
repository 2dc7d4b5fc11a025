/* The bytes of a file, decompressed if its content says gzip, xz, bzip2, zstd, lzma, lzip, lz4 or
 * compress. Of an rpm, they are those of the archive inside it. */
#pragma once

#include <glib.h>

typedef struct VcStream VcStream;

/* @fd is borrowed, and its offset is left alone. */
VcStream *vc_stream_new (int fd, guint jobs, GError **error);
/* The same for bytes in memory, which are borrowed. */
VcStream *vc_stream_of_bytes (GBytes *data, GError **error);
void vc_stream_free (VcStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcStream, vc_stream_free)

/* A new stream of the same bytes, from their start. */
VcStream *vc_stream_again (const VcStream *stream, GError **error);

gboolean vc_stream_is_compressed (const VcStream *stream);

/* The usual ending of its compression, such as "gz"; NULL if it has none. */
const char *vc_stream_compression (const VcStream *stream);

/* Would reading fail if the file were cut off, wherever that is? */
gboolean vc_stream_proves_its_end (const VcStream *stream);

/* At the end of a compressed stream that is no rpm: how many bytes of the file it took up. */
guint64 vc_stream_used (const VcStream *stream);

/* The size of the next block, which lasts until the next call; 0 at the end, or -1. */
gssize vc_stream_next (VcStream *stream, const void **block, GError **error);

/* Goes on from @offset of a stream that is not compressed. */
void vc_stream_seek (VcStream *stream, gint64 offset);
gint64 vc_stream_tell (const VcStream *stream);

/* Has marks appended to @marks now and then, from which the stream can be resumed. Only gzip gives
 * any, and only a build with the same vc_stream_mark_format can use them. */
void vc_stream_note_marks (VcStream *stream, GByteArray *marks);
const char *vc_stream_mark_format (void);

/* Makes a new stream start at @position of its decompressed bytes. */
void vc_stream_resume (VcStream *stream, GBytes *marks, guint64 position);

/* Sets the error for an archive that cannot be read because of @cause. Gives FALSE. */
gboolean vc_archive_damaged (const char *cause, GError **error);
