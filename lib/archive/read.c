/* The first pass lists the archive and hands files over as they come, while another thread hashes
 * it. What cannot be handed over in that way (hard links, a zip's files, and all that later passes
 * want) is then collected by entry number. */
#include "archive/read.h"

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/path.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum
{
  ZIP_RUN = 64, /* neighbouring members that one thread takes */
};

typedef struct
{
  VcArchiveFile *archive;
  VcSink *sink;
  int fd;
  VcMembers *members;
  gboolean can_skip;
  GPtrArray *wanted; /* VcMembers, by source */
  atomic_uint next_run;
  GError *error; /* from unpacking */
} Pass;

static gboolean
hand_over (Pass *pass, VcMember *member, VcIncoming incoming, GError **error)
{
  member->handed = TRUE;
  incoming.path = member->path;
  return pass->sink->take (pass->sink, &incoming, error);
}

static gboolean
list_members (Pass *pass, const char *prefix, GError **error)
{
  VcStream *stream = vc_stream_new (pass->fd, pass->archive->jobs, error);
  if (stream != NULL && pass->archive->marks != NULL)
    vc_stream_note_marks (stream, g_byte_array_set_size (pass->archive->marks, 0));
  g_autoptr (VcUnpacker) unpacker = vc_unpacker_new (pass->fd, stream, pass->archive->name, error);
  if (unpacker == NULL)
    return FALSE;
  pass->can_skip = vc_unpacker_can_skip (unpacker);
  pass->archive->format = vc_unpacker_format (unpacker);
  pass->archive->compression = vc_stream_compression (stream);
  if (prefix == NULL && pass->archive->format->id == VC_FORMAT_NONE)
    prefix = "";
  g_clear_pointer (&pass->members, vc_members_free);
  pass->members = vc_members_new (prefix);

  for (VcHeader header; vc_unpacker_next (unpacker, &header, error);)
    {
      VcMember *member;
      if (header.file.path == NULL)
        {
          pass->archive->doubt = vc_unpacker_doubt (unpacker);
          return vc_members_finish (pass->members, error);
        }
      if (!vc_members_add (pass->members, &header, &member, error))
        return FALSE;
      if (vc_members_guessed_wrong (pass->members))
        return TRUE;
      if (member == NULL)
        continue;
      if (member->handed && !pass->sink->drop (pass->sink, member->path, error))
        return FALSE;
      member->handed = FALSE;
      if (header.kind == VC_MEMBER_FILE && !header.may_come_later && !pass->can_skip
          && pass->sink->wants (pass->sink, member)
          && !hand_over (pass, member, header.file, error))
        return FALSE;
    }
  return FALSE;
}

typedef struct
{
  const char *data;
  gsize size;
} Memory;

static gssize
read_memory (gpointer source, void *buffer, gsize size, G_GNUC_UNUSED GError **error)
{
  Memory *memory = source;
  size = MIN (size, memory->size);
  memcpy (buffer, memory->data, size);
  *memory = (Memory){ memory->data + size, memory->size - size };
  return (gssize) size;
}

/* Hands one entry's content to the @count members that share it. */
static gboolean
hand_to_all (Pass *pass, gpointer *members, guint count, VcIncoming incoming, GError **error)
{
  if (count == 1)
    return hand_over (pass, members[0], incoming, error);
  g_autoptr (GBytes) data = vc_incoming_bytes (&incoming, error);
  if (data == NULL)
    return FALSE;
  for (guint i = 0; i < count; i++)
    {
      Memory memory = { g_bytes_get_data (data, NULL), incoming.size };
      incoming.read = read_memory;
      incoming.source = &memory;
      if (!hand_over (pass, members[i], incoming, error))
        return FALSE;
    }
  return TRUE;
}

static guint
source_at (const Pass *pass, guint index)
{
  return ((const VcMember *) pass->wanted->pdata[index])->source;
}

static gboolean
collect_runs (G_GNUC_UNUSED gsize thread, gpointer data, GError **error)
{
  Pass *pass = data;
  VcStream *stream = vc_stream_new (pass->fd, pass->archive->jobs, error);
  g_autoptr (VcUnpacker) unpacker = vc_unpacker_new (pass->fd, stream, pass->archive->name, error);
  if (unpacker == NULL)
    return FALSE;
  VcHeader header = { 0 };
  guint entries_read = 0;
  guint total = pass->wanted->len;
  /* A zip has no members that share a source, and any other archive is one run. */
  guint run = pass->can_skip ? ZIP_RUN : total;
  for (guint at; (at = atomic_fetch_add (&pass->next_run, 1) * run) < total;)
    for (guint end = MIN (at + run, total), count; at < end; at += count)
      {
        for (; entries_read <= source_at (pass, at); entries_read++)
          if (!vc_unpacker_next (unpacker, &header, error))
            return FALSE;
        if (header.file.path == NULL)
          return vc_fail (error, VC_ERROR_SYSTEM, "it changed while it was being read");
        for (count = 1; at + count < end && source_at (pass, at + count) == source_at (pass, at);)
          count++;
        if (!hand_to_all (pass, pass->wanted->pdata + at, count, header.file, error))
          return FALSE;
      }
  return TRUE;
}

static int
compare_sources (gconstpointer a, gconstpointer b)
{
  guint left = (*(const VcMember *const *) a)->source;
  guint right = (*(const VcMember *const *) b)->source;
  return (left > right) - (left < right);
}

static gboolean
collect (Pass *pass, const VcMembers *members, GError **error)
{
  const GPtrArray *all = vc_members_all (members);
  g_autoptr (GPtrArray) wanted = pass->wanted = g_ptr_array_new ();
  for (guint i = 0; i < all->len; i++)
    {
      VcMember *member = all->pdata[i];
      if ((pass->members == NULL || !member->handed) && pass->sink->wants (pass->sink, member))
        g_ptr_array_add (wanted, member);
    }
  g_ptr_array_sort (wanted, compare_sources);
  guint threads
      = MIN (pass->can_skip ? pass->archive->jobs : 1, (wanted->len + ZIP_RUN - 1) / ZIP_RUN);
  return vc_parallel (threads, threads, collect_runs, pass, error);
}

static gboolean
list_again (Pass *pass, const char *prefix, GError **error)
{
  return pass->sink->drop (pass->sink, NULL, error) && list_members (pass, prefix, error);
}

/* Sets the VcDigests in @digests, whose keys are numbers of entries. */
static gboolean
hash_entries (const Pass *pass, GHashTable *digests, GError **error)
{
  VcStream *stream = vc_stream_new (pass->fd, pass->archive->jobs, error);
  g_autoptr (VcUnpacker) unpacker = vc_unpacker_new (pass->fd, stream, pass->archive->name, error);
  if (unpacker == NULL)
    return FALSE;
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  for (guint source = 0, left = g_hash_table_size (digests); left > 0; source++)
    {
      VcHeader header;
      if (!vc_unpacker_next (unpacker, &header, error))
        return FALSE;
      if (header.file.path == NULL)
        return vc_fail (error, VC_ERROR_SYSTEM, "it changed while it was being read");
      VcDigest *digest = g_hash_table_lookup (digests, GUINT_TO_POINTER (source));
      if (digest == NULL)
        continue;
      char block[16384];
      gssize got;
      while ((got = header.file.read (header.file.source, block, sizeof block, error)) > 0)
        vc_hasher_add (hasher, block, (gsize) got);
      if (got < 0)
        return FALSE;
      *digest = vc_hasher_finish (hasher);
      left--;
    }
  return TRUE;
}

static gboolean
look_alike (const VcRepeat *repeat)
{
  return repeat->earlier.mode == repeat->later.mode && repeat->earlier.size == repeat->later.size;
}

/* Only an archive that has one name twice, with one size, is read again for this. */
static gboolean
find_replaced (Pass *pass, GError **error)
{
  const GArray *repeats = vc_members_repeats (pass->members);
  g_autoptr (GHashTable) digests = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  for (guint i = 0; i < repeats->len; i++)
    {
      const VcRepeat *repeat = &g_array_index (repeats, VcRepeat, i);
      if (!look_alike (repeat))
        continue;
      g_hash_table_insert (digests, GUINT_TO_POINTER (repeat->earlier.source),
                           g_new0 (VcDigest, 1));
      g_hash_table_insert (digests, GUINT_TO_POINTER (repeat->later.source), g_new0 (VcDigest, 1));
    }
  if (g_hash_table_size (digests) > 0 && !hash_entries (pass, digests, error))
    return FALSE;

  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  g_autoptr (GHashTable) listed = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < repeats->len; i++)
    {
      const VcRepeat *repeat = &g_array_index (repeats, VcRepeat, i);
      const VcDigest *earlier
          = g_hash_table_lookup (digests, GUINT_TO_POINTER (repeat->earlier.source));
      const VcDigest *later
          = g_hash_table_lookup (digests, GUINT_TO_POINTER (repeat->later.source));
      if ((!look_alike (repeat) || !vc_digest_equal (earlier, later))
          && g_hash_table_add (listed, (char *) repeat->later.path))
        g_ptr_array_add (paths, (char *) repeat->later.path);
    }
  g_free (pass->archive->replaced);
  pass->archive->replaced = paths->len > 0 ? vc_paths_summary (paths) : NULL;
  return TRUE;
}

static gboolean
unpack (Pass *pass, GError **error)
{
  const char *given = pass->archive->strip_prefix;
  g_autofree char *prefix = given != NULL ? vc_path_clean (given, error) : NULL;
  if ((given != NULL && prefix == NULL) || !list_members (pass, prefix, error))
    return FALSE;
  const char *top = pass->archive->likely_top;
  if (vc_members_guessed_wrong (pass->members) && (top == NULL || !list_again (pass, top, NULL))
      && !list_again (pass, "", error))
    return FALSE;
  return find_replaced (pass, error) && collect (pass, pass->members, error);
}

static gboolean
verify (const Pass *pass, GError **error)
{
  VcDigest found;
  const VcArchiveFile *archive = pass->archive;
  if (!vc_digest_of_fd (pass->fd, "it", &found, error))
    return FALSE;
  return vc_digest_equal (&found, &archive->sha256)
         || vc_fail (error, VC_ERROR_MISMATCH, "its SHA-256 is %s, but the pin is %s",
                     vc_digest_hex (&found).text, vc_digest_hex (&archive->sha256).text);
}

/* A wrong hash explains any failure to unpack, so that is kept aside. */
static gboolean
unpack_or_verify (gsize task, gpointer data, GError **error)
{
  Pass *pass = data;
  if (task == 0 && pass->archive->pinned)
    return verify (pass, error);
  unpack (pass, &pass->error);
  return TRUE;
}

static gboolean
look_at (int fd, VcSeen *seen, GError **error)
{
  struct stat status;
  if (fd < 0 || fstat (fd, &status) != 0)
    return vc_fail_errno (error, "cannot read it");
  *seen = vc_seen_of (&status);
  return TRUE;
}

static gboolean
run_pass (Pass *pass, GError **error)
{
  VcArchiveFile *archive = pass->archive;
  VcSeen after;
  if (archive->members != NULL)
    {
      pass->can_skip = archive->can_skip;
      if (!collect (pass, archive->members, error))
        return FALSE;
    }
  else if (!look_at (pass->fd, &archive->seen, error)
           || !vc_parallel (archive->pinned ? 2 : 1, archive->jobs, unpack_or_verify, pass, error))
    return FALSE;
  if (pass->error != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&pass->error));
      return FALSE;
    }

  if (!look_at (pass->fd, &after, error))
    return FALSE;
  /* The cache may touch or replace an entry at any time, so a second look is by hash. */
  if (memcmp (&after, &archive->seen, sizeof after) != 0 && archive->pinned
      && (lseek (pass->fd, 0, SEEK_SET) != 0 || !verify (pass, error)))
    return FALSE;
  archive->seen = after;
  archive->can_skip = pass->can_skip;
  if (archive->members == NULL)
    archive->members = g_steal_pointer (&pass->members);
  return TRUE;
}

gboolean
vc_archive_pass (VcArchiveFile *archive, VcSink *sink, GError **error)
{
  VC_AUTO_FD int fd = open (archive->path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return vc_fail_errno (error, "cannot read %s", archive->path);
  Pass pass = { .archive = archive, .sink = sink, .fd = fd };
  gboolean fine = run_pass (&pass, error);
  if (!fine)
    vc_error_within (error, "%s", archive->path);
  g_clear_pointer (&pass.members, vc_members_free);
  g_clear_error (&pass.error);
  return fine;
}

gboolean
vc_archive_has_its_hash (VcArchiveFile *archive)
{
  VC_AUTO_FD int fd = open (archive->path, O_RDONLY | O_CLOEXEC);
  return fd >= 0 && verify (&(Pass){ .archive = archive, .fd = fd }, NULL);
}
