/* A record is the number of files, a Landmark for each, and then the stream's marks. */
#include "archive/landmarks.h"

#include "archive/decompress.h"
#include "base/file.h"

#include <fcntl.h>

#define LANDMARK_AREA "landmarks-1"

typedef struct
{
  guint64 path_hash, position;
} Landmark;

static VcDigest
key_of (const VcArchiveFile *archive)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  vc_hasher_add (hasher, &archive->sha256, sizeof archive->sha256);
  vc_hasher_add_text (hasher, archive->strip_prefix != NULL ? archive->strip_prefix : "/");
  vc_hasher_add_text (hasher, vc_stream_mark_format ());
  return vc_hasher_finish (hasher);
}

void
vc_landmarks_save (VcCache *cache, const VcArchiveFile *archive)
{
  if (archive->marks->len == 0 || archive->format->id != VC_FORMAT_TAR)
    return;
  const GPtrArray *members = vc_members_all (archive->members);
  guint64 count = members->len;
  GByteArray *record = g_byte_array_append (g_byte_array_new (), (guint8 *) &count, sizeof count);
  for (guint i = 0; i < members->len; i++)
    {
      const VcMember *member = members->pdata[i];
      Landmark landmark = { g_str_hash (member->path), member->position };
      g_byte_array_append (record, (guint8 *) &landmark, sizeof landmark);
    }
  g_autoptr (GBytes) bytes = g_byte_array_free_to_bytes (
      g_byte_array_append (record, archive->marks->data, archive->marks->len));
  VcDigest key = key_of (archive);
  vc_cache_put_record (cache, LANDMARK_AREA, &key, bytes);
}

static GBytes *
read_at (const char *file, GBytes *marks, guint64 position, guint64 size)
{
  VC_AUTO_FD int fd = open (file, O_RDONLY | O_CLOEXEC);
  VcStream *stream = vc_stream_new (fd, 1, NULL);
  if (stream == NULL)
    return NULL;
  vc_stream_resume (stream, marks, position);
  g_autoptr (VcUnpacker) unpacker = vc_unpacker_new (fd, stream, NULL, NULL);
  VcHeader header;
  if (unpacker == NULL || !vc_unpacker_next (unpacker, &header, NULL) || header.file.path == NULL
      || header.file.size != size)
    return NULL;
  return vc_incoming_bytes (&header.file, NULL);
}

GBytes *
vc_landmarks_peek (VcCache *cache, const VcArchiveFile *archive, const char *path, guint64 size)
{
  VcDigest key = key_of (archive);
  /* A mark is the inflater's own state, which cannot be checked. */
  g_autoptr (GBytes) record = vc_cache_get_own_record (cache, LANDMARK_AREA, &key);
  gsize length = 0;
  const guint64 *count = record != NULL ? g_bytes_get_data (record, &length) : NULL;
  if (length < sizeof *count || *count > (length - sizeof *count) / sizeof (Landmark))
    return NULL;

  const Landmark *landmarks = (const Landmark *) (count + 1);
  gsize start = sizeof *count + *count * sizeof (Landmark);
  g_autoptr (GBytes) marks = g_bytes_new_from_bytes (record, start, length - start);
  guint hash = g_str_hash (path);
  for (guint64 i = 0; i < *count; i++)
    if (landmarks[i].path_hash == hash)
      return read_at (archive->path, marks, landmarks[i].position, size);
  return NULL;
}
