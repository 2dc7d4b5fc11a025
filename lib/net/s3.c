#include "net/s3.h"

#include "base/digest.h"
#include "base/setting.h"

#include <string.h>

static const char *
region (void)
{
  return vc_setting ("AWS_REGION", vc_setting ("AWS_DEFAULT_REGION", "us-east-1"));
}

char *
vc_s3_endpoint (const char *url)
{
  const char *bucket = strstr (url, "://") + 3;
  int length = (int) strcspn (bucket, "/");
  /* The signature covers the path in the one spelling that S3 works out for itself. */
  g_autofree char *plain = g_uri_unescape_string (bucket + length, NULL);
  g_autofree char *key = g_uri_escape_string (plain != NULL ? plain : bucket + length, "/", FALSE);

  const char *endpoint = vc_setting ("AWS_ENDPOINT_URL_S3", vc_setting ("AWS_ENDPOINT_URL", NULL));
  if (endpoint != NULL)
    return g_strdup_printf ("%s%s%.*s%s", endpoint, g_str_has_suffix (endpoint, "/") ? "" : "/",
                            length, bucket, key);
  const char *domain = g_str_has_prefix (region (), "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  /* Amazon's certificates do not cover a host name made from a bucket with a dot. */
  if (memchr (bucket, '.', (gsize) length) != NULL)
    return g_strdup_printf ("https://s3.%s.%s/%.*s%s", region (), domain, length, bucket, key);
  return g_strdup_printf ("https://%.*s.s3.%s.%s%s", length, bucket, region (), domain, key);
}

static void
add_header (VcCurlList **headers, const char *name, const char *value)
{
  g_autofree char *line = g_strconcat (name, ": ", value, NULL);
  *headers = curl_slist_append (*headers, line);
}

gboolean
vc_s3_sign (CURL *handle, const char *upload, VcCurlList **headers, GError **error)
{
  if (vc_setting ("AWS_CA_BUNDLE", NULL) != NULL)
    curl_easy_setopt (handle, CURLOPT_CAINFO, vc_setting ("AWS_CA_BUNDLE", NULL));
  curl_easy_setopt (handle, CURLOPT_NETRC, (long) CURL_NETRC_IGNORED);
  if (vc_setting ("AWS_ACCESS_KEY_ID", NULL) == NULL)
    return TRUE;

  /* With the true hash in the signature, the server refuses an upload that was damaged. */
  VcDigest payload = vc_digest_of ("", 0);
  if (upload != NULL && !vc_digest_of_file (upload, &payload, error))
    return FALSE;
  add_header (headers, "x-amz-content-sha256", vc_digest_hex (&payload).text);
  if (vc_setting ("AWS_SESSION_TOKEN", NULL) != NULL)
    add_header (headers, "x-amz-security-token", vc_setting ("AWS_SESSION_TOKEN", NULL));

  g_autofree char *scope = g_strconcat ("aws:amz:", region (), ":s3", NULL);
  curl_easy_setopt (handle, CURLOPT_AWS_SIGV4, scope);
  curl_easy_setopt (handle, CURLOPT_USERNAME, vc_setting ("AWS_ACCESS_KEY_ID", NULL));
  curl_easy_setopt (handle, CURLOPT_PASSWORD, vc_setting ("AWS_SECRET_ACCESS_KEY", ""));
  return TRUE;
}
