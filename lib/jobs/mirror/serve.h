/* Answering git from a mirror. `mirror serve` and `mirror record` share this. */
#pragma once

#include "git/upload.h"
#include "net/server.h"

/* If @target is that of a request of git's smart protocol, gives the repository's part of it. */
char *vc_serve_find_repository (const char *target);

/* Where the refs and the packs of one repository come from. */
typedef struct
{
  const char *mirror;
  const char *repository; /* from vc_git_mirror_path */
  /* These two are NULL to answer from the mirror alone. The first lists the origin's refs, and the
   * second makes sure that the mirror has what is wanted. */
  gboolean (*list) (const VcGitAsk *ask, VcGitOffer *offer, gpointer data, GError **error);
  gboolean (*fill) (const VcGitAsk *ask, gpointer data, GError **error);
  gpointer data;
} VcGitSupply;

/* Answers such a request, also if it fails. */
gboolean vc_serve_git (VcServerCall *call, const VcGitSupply *supply, GError **error);

/* The refs of @repository in @mirror. Fails if it has none. */
gboolean vc_serve_list_refs (const char *mirror, const char *repository, VcGitOffer *offer,
                             GError **error);

gboolean vc_serve_is_read (const VcServerCall *call);

/* Answers with the file at @path of @mirror. Gives FALSE, and does not answer, if there is none. */
gboolean vc_mirror_send_file (VcServerCall *call, const char *mirror, const char *path);
