/* The commits that a commit pins as submodules. */
#pragma once

#include "git/git.h"

/* In one tree, counting those of submodules too. */
#define VC_MAX_SUBMODULES 2000

typedef struct
{
  char *path;      /* from the root of the outermost commit */
  char *location;  /* as real git would work it out */
  VcGitRepo *repo; /* that, or the copy inside a local clone */
  VcCommitId commit;
} VcSubmodule;

/* The VcSubmodules of @commit that @choice takes, each fetched to @depth. Relative URLs start at
 * @location, or if that is NULL at @repo's own. @error names all that are missing. */
GPtrArray *vc_git_submodules (VcGitRepo *repo, const char *location, const VcCommitId *commit,
                              const VcSubmoduleChoice *choice, VcGitDepth depth, GError **error);

/* The URL of the remote `origin` of a local clone, from which git counts relative URLs; or NULL. */
char *vc_git_origin_url (VcGitRepo *repo);

/* The sections of a .gitmodules file: maps each path to its name, URL and update rule, as a GStrv
 * in which what is not given is "". */
GHashTable *vc_gitmodules_parse (const char *text);
