/* Moving a pin to another version: working out the new version's URLs, hash and top folder. */
#pragma once

#include "pin/target.h"

/* The version that the TARGET @text names, as a target with its `version` and `upstream_ref` filled
 * in as far as they can be told. @text may also be a version, such as 2.5.0 for the tag v2.5.0 or
 * for a pin with no upstream. Fails with VC_ERROR_INVALID on what @pin cannot be moved to. */
VcPin *vc_pin_find_version (VcPin *pin, const char *text, GError **error);

/* Is @pin an archive whose URL names a commit, and not a tag? */
gboolean vc_pin_is_commit_archive (const VcPin *pin);

/* The URLs for the version @to. A code host's URL is changed by that host's rules; in any other,
 * the old version, ref or commit is replaced. @guesses may have a suggestion for each URL, which
 * wins unless a code host's rules apply. A URL that cannot be changed is left out. NULL if none is
 * left. */
GStrv vc_pin_moved_urls (const VcPin *pin, const VcPin *to, char *const *guesses);

/* The same, or the URLs of @version itself if the user named an archive. Fails with
 * VC_ERROR_INVALID if there are none. */
GStrv vc_pin_urls_for (const VcPin *pin, const VcPin *version, char *const *guesses,
                       GError **error);

/* The index of the one among @urls that the others are mirrors of: the last on a code host, or else
 * the last. */
guint vc_pin_main_url (char *const *urls);

/* Does one of a declaration's @own URLs do for @wanted, which is a URL of @moved? Whether a mirror
 * has the tag or only its version is a guess, so there v2.0 does for 2.0, and 2.0 for v2.0. */
gboolean vc_pin_urls_serve (const VcPin *moved, const char *wanted, char *const *own);

/* Downloads @moved, which has the URLs of another version of @pin, and gives it the `sha256` and
 * `strip_prefix` that it lacks. Its `stand_in` becomes the downloaded file. */
gboolean vc_pin_complete (const VcPin *pin, VcPin *moved, GError **error);
