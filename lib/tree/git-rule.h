/* The patterns of .gitignore and .gitattributes files. libgit2 can only match them inside a
 * repository, and takes longer than the rest of `apply`. */
#pragma once

#include "tree/manifest.h"

typedef struct
{
  const char *pattern; /* borrowed */
  char last;           /* that a match ends with; 0 if it may be anything */
  gboolean folders_only, anchored;
} VcGitRule;

/* Reads @pattern, which it may shorten. Gives FALSE if it is empty. */
gboolean vc_git_rule_init (VcGitRule *rule, char *pattern);

/* @path starts at the folder that holds the rule's file. */
gboolean vc_git_rule_matches (const VcGitRule *rule, const char *path, gboolean is_folder);

/* The lines of the file at @path. There are none if @files lacks it, or git would not read it. */
GStrv vc_git_rule_lines (const VcManifest *files, VcTree *tree, const char *path, GError **error);
