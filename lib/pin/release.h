/* Which tags are releases, and in what order. */
#pragma once

#include <glib.h>

/* Compares versions by their numbers, so that 2.9 < 2.10 = 2.10.0 < 2.10a, and 2.10rc1 < 2.10. */
int vc_version_compare (const char *a, const char *b);

/* Do the first @numbers numbers of the version in @tag equal those of @version? With 1, v2.9 is
 * within 2.4.1; with 2 it is not. Either may be a tag or a bare version; FALSE if one has none. */
gboolean vc_release_is_within (const char *version, const char *tag, guint numbers);

/* The releases among @tags, oldest first; the strings are borrowed. Pre-releases are left out, and
 * so are tags of another family than the tag @like, as graph-v0.9 is to v3.1. If @like is NULL or
 * has no version, the largest family counts. */
GPtrArray *vc_releases (char *const *tags, const char *like);
