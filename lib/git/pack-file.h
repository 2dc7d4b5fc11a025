/* A pack on disk with its index, mapped into memory. See gitformat-pack(5). Any thread may call. */
#pragma once

#include "git/packed.h"

typedef struct
{
  GMappedFile *index, *data;
  VcPackBytes bytes;
  guint count; /* of its objects, which are numbered in the order of their ids */
} VcPackFile;

/* The sorted ids in the .idx file @index, and their *@count. NULL if it is no such file. */
const git_oid *vc_pack_index_ids (const guint8 *index, gsize size, guint *count);

/* NULL if it cannot be read. */
VcPackFile *vc_pack_file_open (const char *index_path);
void vc_pack_file_free (VcPackFile *pack);

const git_oid *vc_pack_file_id (const VcPackFile *pack, guint number);

/* Where the object starts. A damaged index may give a place past the end. */
gsize vc_pack_file_offset (const VcPackFile *pack, guint number);

/* The object @id, unchecked, if the pack has it as a whole and not as a delta; else NULL. */
GBytes *vc_pack_file_read_whole (VcPackFile *pack, const git_oid *id, git_object_t *type);
