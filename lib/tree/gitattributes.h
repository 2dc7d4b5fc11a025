/* What a tree's own .gitattributes files would do to it, if it were committed inside a repository
 * and cloned with git's default settings on a system whose lines end with LF. */
#pragma once

#include "tree/git-convert.h"
#include "tree/manifest.h"

/* The rules of some .gitattributes files. */
typedef struct VcGitAttributes VcGitAttributes;

VcGitAttributes *vc_git_attributes_new (void);
void vc_git_attributes_free (VcGitAttributes *attributes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitAttributes, vc_git_attributes_free)

/* Adds the @lines of the file in @folder. Add it after those of the folders above. */
void vc_git_attributes_add (VcGitAttributes *attributes, const char *folder, char *const *lines);

/* What they say about one path. */
typedef struct
{
  VcGitConversion conversion;
  gboolean is_left_out, is_filled_in; /* of an archive: `export-ignore` and `export-subst` */
  gboolean is_diffed, is_not_diffed;  /* `diff` and `-diff`, which say whether it is text */
} VcGitTraits;

VcGitTraits vc_git_attributes_of (const VcGitAttributes *attributes, const char *path,
                                  gboolean is_folder);

/* Adds paths, borrowed from @files: to @altered those of the files that would come out with other
 * bytes, and to @filtered those that git would hand to a filter program where that is installed.
 * With @only, which holds paths, no other file is looked at. Only files with an attribute that
 * converts them are read from @tree. */
gboolean vc_gitattributes_apply (const VcManifest *files, VcTree *tree, const GPtrArray *only,
                                 guint jobs, GPtrArray *altered, GPtrArray *filtered,
                                 GError **error);
