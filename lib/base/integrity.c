#include "base/integrity.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EVP_MD_CTX, EVP_MD_CTX_free)

typedef struct
{
  const char *name;
  gsize size;
  const EVP_MD *(*method) (void);
} Kind;

static const Kind kinds[] = {
  { "md5", 16, EVP_md5 },           { "sha1", 20, EVP_sha1 },
  { "sha224", 28, EVP_sha224 },     { "sha256", 32, EVP_sha256 },
  { "sha384", 48, EVP_sha384 },     { "sha512", 64, EVP_sha512 },
  { "sha3_224", 28, EVP_sha3_224 }, { "sha3_256", 32, EVP_sha3_256 },
  { "sha3_384", 48, EVP_sha3_384 }, { "sha3_512", 64, EVP_sha3_512 },
};

static const Kind *
find_kind (const char *text)
{
  gsize length = strcspn (text, "-");
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (strlen (kinds[i].name) == length && g_ascii_strncasecmp (kinds[i].name, text, length) == 0)
      return &kinds[i];
  return NULL;
}

static char *
spell (const Kind *kind, const guint8 *hash)
{
  g_autofree char *base64 = g_base64_encode (hash, kind->size);
  return g_strconcat (kind->name, "-", base64, NULL);
}

/* The bytes of a valid @integrity, else NULL. */
static guint8 *
decode (const char *integrity)
{
  const Kind *kind = find_kind (integrity);
  const char *dash = strchr (integrity, '-');
  gsize size = 0;
  g_autofree guint8 *hash = kind != NULL && dash != NULL ? g_base64_decode (dash + 1, &size) : NULL;
  if (hash == NULL || size != kind->size)
    return NULL;
  /* GLib skips what is not base64. */
  g_autofree char *again = spell (kind, hash);
  return strcmp (again, integrity) == 0 ? g_steal_pointer (&hash) : NULL;
}

char *
vc_integrity_from_hex (const char *kind_name, const char *hex)
{
  const Kind *kind = find_kind (kind_name);
  if (kind == NULL || !vc_text_is_hex (hex, 2 * kind->size))
    return NULL;
  guint8 hash[EVP_MAX_MD_SIZE];
  for (gsize i = 0; i < kind->size; i++, hex += 2)
    hash[i] = (guint8) (g_ascii_xdigit_value (hex[0]) * 16 + g_ascii_xdigit_value (hex[1]));
  return spell (kind, hash);
}

char *
vc_integrity_to_hex (const char *integrity, const char **kind_name)
{
  g_autofree char *first = g_strndup (integrity, strcspn (integrity, " "));
  g_autofree guint8 *hash = decode (first);
  const Kind *kind = find_kind (first);
  g_return_val_if_fail (hash != NULL, NULL);
  GString *hex = g_string_new (NULL);
  for (gsize i = 0; i < kind->size; i++)
    g_string_append_printf (hex, "%02x", hash[i]);
  if (kind_name != NULL)
    *kind_name = kind->name;
  return g_string_free (hex, FALSE);
}

gboolean
vc_integrity_is_valid (const char *integrity)
{
  g_auto (GStrv) each = g_strsplit (integrity, " ", -1);
  for (char **one = each; *one != NULL; one++)
    {
      g_autofree guint8 *hash = decode (*one);
      if (hash == NULL)
        return FALSE;
    }
  return *each != NULL;
}

gboolean
vc_integrity_to_digest (const char *integrity, VcDigest *digest)
{
  g_autofree guint8 *hash = g_str_has_prefix (integrity, "sha256-") ? decode (integrity) : NULL;
  if (hash != NULL)
    memcpy (digest->bytes, hash, sizeof digest->bytes);
  return hash != NULL;
}

static char *
hash_file (const char *like, const char *path, GError **error)
{
  const Kind *kind = find_kind (like);
  /* The usual kind does without OpenSSL's set-up; see base/digest.c. */
  VcDigest digest;
  if (kind != NULL && kind->method == EVP_sha256)
    return vc_digest_of_file (path, &digest, error) ? spell (kind, digest.bytes) : NULL;

  g_autoptr (EVP_MD_CTX) state = EVP_MD_CTX_new ();
  if (kind == NULL || EVP_DigestInit_ex (state, kind->method (), NULL) != 1)
    return vc_fail_null (error, VC_ERROR_INVALID, "cannot compute a hash like %s", like);

  VC_AUTO_FD int fd = open (path, O_RDONLY | O_CLOEXEC);
  guint8 buffer[64 * 1024];
  gssize size = -1;
  while (fd >= 0 && (size = vc_read_some (fd, buffer, sizeof buffer)) > 0)
    EVP_DigestUpdate (state, buffer, (gsize) size);
  if (size < 0)
    return vc_fail_errno_null (error, "cannot read %s", path);
  EVP_DigestFinal_ex (state, buffer, NULL);
  return spell (kind, buffer);
}

char *
vc_integrity_of_file (const char *like, const char *path, GError **error)
{
  g_auto (GStrv) each = g_strsplit (like, " ", -1);
  for (char **one = each; *one != NULL; one++)
    {
      char *hash = hash_file (*one, path, error);
      if (hash == NULL)
        return NULL;
      g_free (*one);
      *one = hash;
    }
  return g_strjoinv (" ", each);
}
