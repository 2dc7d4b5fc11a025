/* The listing of an archive. It is the one judge of which entries are safe, and of what they mean:
 * `./` is dropped, the later of two equal names wins, and a hard link is a copy. */
#pragma once

#include "archive/unpacker.h"

typedef struct
{
  const char *path; /* below the prefix; NULL if the member is outside it */
  VcMode mode;
  guint64 size;
  guint source;     /* the number of the entry that has its content */
  guint64 position; /* of that entry in a tar */
  gboolean handed;  /* for the one who reads the archive */
} VcMember;

/* A file whose name comes again, as it was before and after that. */
typedef struct
{
  VcMember earlier, later;
} VcRepeat;

typedef struct VcMembers VcMembers;

/* @prefix is a clean path, or NULL to take the first entry's top folder for it. */
VcMembers *vc_members_new (const char *prefix);
void vc_members_free (VcMembers *members);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcMembers, vc_members_free)

/* Takes the next entry. *@member is NULL for one that is no file of the tree, and keeps its
 * @handed if the name came before. */
gboolean vc_members_add (VcMembers *members, const VcHeader *header, VcMember **member,
                         GError **error);

/* Has an entry turned up outside the top folder that was taken for the prefix? */
gboolean vc_members_guessed_wrong (const VcMembers *members);

/* After the last entry. Fails if no file is below the prefix. The rest is for then. */
gboolean vc_members_finish (VcMembers *members, GError **error);

const char *vc_members_prefix (const VcMembers *members);

/* Does something lie beside the top folder that we pass over, and CMake does not? */
gboolean vc_members_have_litter (const VcMembers *members);

/* The VcRepeats below the prefix. Borrowed. */
const GArray *vc_members_repeats (const VcMembers *members);

VcMember *vc_members_find (const VcMembers *members, const char *path);

/* The VcMembers below the prefix, in no order. Borrowed. */
const GPtrArray *vc_members_all (const VcMembers *members);

/* Adds their paths below @folder to @paths. */
void vc_members_list (VcMembers *members, const char *folder, GPtrArray *paths);

/* Adds the paths of the folders of that kind below the prefix to @paths. */
void vc_members_list_hollows (const VcMembers *members, VcHollow kind, GPtrArray *paths);
