/* Writes files into an empty folder on several threads, and hashes them as it goes. It never
 * follows a symlink, and gives files no other permissions than 0666 or 0777 less the umask. */
#pragma once

#include "tree/manifest.h"

/* With @folder -1 it only hashes. Every file gets @time, in microseconds since 1970. */
VcWriter *vc_writer_new (int folder, gint64 time, guint jobs);
void vc_writer_free (VcWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcWriter, vc_writer_free)

/* From now on only paths for which @filter is true are wanted. */
typedef gboolean (*VcPathFilter) (const char *path, gconstpointer data);
void vc_writer_filter (VcWriter *writer, VcPathFilter filter, gconstpointer data);
gboolean vc_writer_wants (const VcWriter *writer, const char *path);

/* Writes the wanted ones of @paths (NULL for all) from @tree, reading on several threads. */
gboolean vc_writer_copy (VcWriter *writer, VcTree *tree, const GPtrArray *paths, GError **error);

/* A file that is read as it is written. @read gives up to @size bytes, 0 at the end, or -1. */
typedef struct
{
  const char *path;
  VcMode mode;
  guint64 size;
  gssize (*read) (gpointer source, void *buffer, gsize size, GError **error);
  gpointer source;
} VcIncoming;

/* Reads all of @incoming into @buffer, which has room for its size. */
gboolean vc_incoming_read (const VcIncoming *incoming, void *buffer, GError **error);

/* The same into new memory, with a NUL after the data. */
GBytes *vc_incoming_bytes (const VcIncoming *incoming, GError **error);

/* Reads @incoming now and has it written, maybe later. Any thread may add, but each path once. */
gboolean vc_writer_add (VcWriter *writer, const VcIncoming *incoming, GError **error);

/* Has an empty folder made at the end, unless a file is in it or in its way by then. Not beside
 * other adders. */
void vc_writer_add_folder (VcWriter *writer, const char *path);

/* Takes back the file at @path, so that the path can be added again. Not beside other adders. */
gboolean vc_writer_drop (VcWriter *writer, const char *path, GError **error);

/* The same for all files. */
gboolean vc_writer_reset (VcWriter *writer, GError **error);

/* Waits until all is written, and lists it. */
VcManifest *vc_writer_finish (VcWriter *writer, GError **error);

/* After that: the paths of the empty folders, which no manifest lists. Borrowed. */
const GPtrArray *vc_writer_empty_folders (const VcWriter *writer);
