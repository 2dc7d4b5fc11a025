/* What the names of two downloads say about their content. */
#pragma once

#include <glib.h>

/* Do the file names in two URLs or paths differ in their version or commit, and in nothing else?
 * zlib-1.2.tar.gz and zlib-1.3.tar.gz do. v1.2.tar.gz and zlib-1.2.tar.gz do not. */
gboolean vc_names_other_release (const char *url, const char *other);
