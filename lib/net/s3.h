/* s3://BUCKET/KEY as a signed HTTP request, by the usual AWS_* variables and profiles. For http.c
 * alone. */
#pragma once

#include "net/libcurl.h"

/* The HTTP URL of the object. The key in @url is escaped already. */
char *vc_s3_endpoint (const char *url);

/* Has @handle sign its request, if there are credentials. @upload is the file that it sends, or
 * NULL. */
gboolean vc_s3_sign (CURL *handle, const char *upload, VcCurlList **headers, GError **error);
