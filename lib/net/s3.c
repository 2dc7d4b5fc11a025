#include "net/s3.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/ini.h"
#include "base/setting.h"

#include <string.h>

static const char *
profile_name (void)
{
  return vc_setting ("AWS_PROFILE", "default");
}

static char *
from_file (const char *variable, const char *name, const char *section, const char *key)
{
  g_autofree char *usual = g_build_filename (g_get_home_dir (), ".aws", name, NULL);
  return vc_ini_get (vc_setting (variable, usual), section, key);
}

/* A setting of the user's profile, or NULL. */
static char *
from_profile (const char *key)
{
  g_autofree char *section = g_strconcat ("profile ", profile_name (), NULL);
  char *value = from_file ("AWS_SHARED_CREDENTIALS_FILE", "credentials", profile_name (), key);
  if (value == NULL)
    value = from_file ("AWS_CONFIG_FILE", "config", section, key);
  if (value == NULL && strcmp (profile_name (), "default") == 0)
    value = from_file ("AWS_CONFIG_FILE", "config", "default", key);
  return value;
}

static char *
setting (const char *variable, const char *other_variable, const char *key)
{
  const char *value = vc_setting (variable, vc_setting (other_variable, NULL));
  return value != NULL ? g_strdup (value) : from_profile (key);
}

static char *
find_region (void)
{
  char *region = setting ("AWS_REGION", "AWS_DEFAULT_REGION", "region");
  return region != NULL ? region : g_strdup ("us-east-1");
}

char *
vc_s3_endpoint (const char *url)
{
  const char *bucket = strstr (url, "://") + 3;
  int length = (int) strcspn (bucket, "/");
  /* The signature covers the path in the one spelling that S3 works out for itself. */
  g_autofree char *plain = g_uri_unescape_string (bucket + length, NULL);
  g_autofree char *key = g_uri_escape_string (plain != NULL ? plain : bucket + length, "/", FALSE);

  g_autofree char *endpoint = setting ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "endpoint_url");
  if (endpoint != NULL)
    return g_strdup_printf ("%s%s%.*s%s", endpoint, g_str_has_suffix (endpoint, "/") ? "" : "/",
                            length, bucket, key);
  g_autofree char *region = find_region ();
  const char *domain = g_str_has_prefix (region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  /* Amazon's certificates do not cover a host name made from a bucket with a dot. */
  if (memchr (bucket, '.', (gsize) length) != NULL)
    return g_strdup_printf ("https://s3.%s.%s/%.*s%s", region, domain, length, bucket, key);
  return g_strdup_printf ("https://%.*s.s3.%s.%s%s", length, bucket, region, domain, key);
}

static void
add_header (VcCurlList **headers, const char *name, const char *value)
{
  g_autofree char *line = g_strconcat (name, ": ", value, NULL);
  *headers = curl_slist_append (*headers, line);
}

/* The key, its secret and its token all come from the environment, or all from the profile. */
static char *
credential (const char *variable)
{
  if (vc_setting ("AWS_ACCESS_KEY_ID", NULL) != NULL)
    return g_strdup (vc_setting (variable, NULL));
  g_autofree char *key = g_ascii_strdown (variable, -1);
  return from_profile (key);
}

/* A profile that the user has named must not end in a request with no signature. */
static gboolean
check_anonymous (GError **error)
{
  if (vc_setting ("AWS_PROFILE", NULL) == NULL)
    return TRUE;
  return vc_fail (error, VC_ERROR_MISSING,
                  "the AWS profile \"%s\" has no aws_access_key_id; for a role or single sign-on, "
                  "first run `eval \"$(aws configure export-credentials --format env)\"`",
                  profile_name ());
}

gboolean
vc_s3_sign (CURL *handle, const char *upload, VcCurlList **headers, GError **error)
{
  g_autofree char *trusted = setting ("AWS_CA_BUNDLE", "AWS_CA_BUNDLE", "ca_bundle");
  if (trusted != NULL)
    curl_easy_setopt (handle, CURLOPT_CAINFO, trusted);
  g_autofree char *key = credential ("AWS_ACCESS_KEY_ID");
  if (key == NULL)
    return check_anonymous (error);

  /* With the true hash in the signature, the server refuses an upload that was damaged. */
  VcDigest payload = vc_digest_of ("", 0);
  if (upload != NULL && !vc_digest_of_file (upload, &payload, error))
    return FALSE;
  add_header (headers, "x-amz-content-sha256", vc_digest_hex (&payload).text);
  g_autofree char *token = credential ("AWS_SESSION_TOKEN");
  if (token != NULL)
    add_header (headers, "x-amz-security-token", token);

  g_autofree char *region = find_region ();
  g_autofree char *scope = g_strconcat ("aws:amz:", region, ":s3", NULL);
  g_autofree char *secret = credential ("AWS_SECRET_ACCESS_KEY");
  curl_easy_setopt (handle, CURLOPT_AWS_SIGV4, scope);
  curl_easy_setopt (handle, CURLOPT_USERNAME, key);
  curl_easy_setopt (handle, CURLOPT_PASSWORD, secret != NULL ? secret : "");
  return TRUE;
}
