/* A git server, by HTTP, SSH or git://. Errors name it. One thread at a time. */
#pragma once

#include "git/pack.h"
#include "git/protocol.h"

typedef struct VcGitRemote VcGitRemote;

/* Connects when it is first used. */
VcGitRemote *vc_git_remote_new (VcFetcher *fetcher, const char *url);
void vc_git_remote_free (VcGitRemote *remote);

/* Has the server answered in this run? */
gboolean vc_git_remote_is_known (const VcGitRemote *remote);

/* What it offers, with at least the refs that start with one of @prefixes, which may be none, or
 * NULL for all. Borrowed. */
const VcGitOffer *vc_git_remote_offer (VcGitRemote *remote, const char *const *prefixes,
                                       GError **error);

/* The ref with the full @name, if the server has shown it in this run; else NULL. */
const VcGitRef *vc_git_remote_ref (const VcGitRemote *remote, const char *name);

/* Fetches a pack into @folder. A server that says no gives VC_ERROR_REFUSED. */
gboolean vc_git_remote_fetch (VcGitRemote *remote, const VcGitRequest *request, const char *folder,
                              VcGitPack *pack, GError **error);
