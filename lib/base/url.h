/* Locations: URLs, git's `host:path`, and local paths. */
#pragma once

#include "base/digest.h"

/* Does @location start with `scheme://`? */
gboolean vc_url_has_scheme (const char *location);

/* The scheme of @url in lower case, or NULL. It lasts as long as the program. */
const char *vc_url_scheme (const char *url);

/* The path that @location stands for if it is a path or a file:// URL; else NULL. */
char *vc_url_local_path (const char *location);

/* @location as it may be shown or stored: with no user, password or secret query value. */
char *vc_url_redact (const char *location);

/* "scheme://host:port" in lower case, and the host alone. */
char *vc_url_origin (const char *url);
char *vc_url_host (const char *url);

/* The last part of the path, without query or fragment. */
char *vc_url_file_name (const char *location);

/* Adds @location to @hasher in a form that is the same on every machine. That is a URL without its
 * secrets, or just the file name of a path. */
void vc_hash_location (VcHasher *hasher, const char *location);
