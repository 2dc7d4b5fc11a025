/* The user's own settings for git, as git itself reads them. Those of a repository in the current
 * folder do not count, as for `git clone`. Without git there are none. Any thread may call. */
#pragma once

#include "net/fetcher.h"

/* @location under the longest `insteadOf` that fits it. */
char *vc_git_settings_rewrite (VcFetcher *fetcher, const char *location);

/* The starts of locations that have an `insteadOf`. */
GStrv vc_git_settings_rewritten (VcFetcher *fetcher);

/* The last value of @key, which is in lower case; or NULL. Borrowed. */
const char *vc_git_settings_get (VcFetcher *fetcher, const char *key);

/* What the settings under `http` say for @url. */
VcHttpAccess vc_git_settings_access (VcFetcher *fetcher, const char *url);

/* Asks the user's credential helpers for the name and password of @access. */
gboolean vc_git_credential_fill (const char *url, VcHttpAccess *access);
/* Tells them that the server has taken those. */
void vc_git_credential_approve (const char *url, const VcHttpAccess *access);
