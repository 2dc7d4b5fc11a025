#include "pin/release.h"

#include "net/forge.h"

#include <string.h>

#define DIGITS "0123456789"

/* Takes the next number off *@version; 0 once there are no more. */
static guint64
take_number (const char **version, gboolean *more)
{
  if (!*more)
    return 0;
  char *end;
  guint64 number = g_ascii_strtoull (*version, &end, 10);
  *more = *end != '\0' && strchr ("._-", *end) != NULL && g_ascii_isdigit (end[1]);
  *version = end + *more;
  return number;
}

/* What follows the numbers: 0 for nothing, 1 for a later fix (1.1.1w, 9.4p1, 2.0.post1), and -1 for
 * anything else, which is taken for a pre-release. */
static int
suffix_rank (const char *suffix)
{
  if (*suffix == '\0'
      || g_regex_match_simple ("^[._-](final|release|stable|ga)$", suffix, G_REGEX_CASELESS, 0))
    return 0;
  return g_regex_match_simple ("^([a-z]|[._-]?(p|post|patch)[0-9]+)$", suffix, 0, 0) ? 1 : -1;
}

int
vc_version_compare (const char *a, const char *b)
{
  gboolean more_a = g_ascii_isdigit (*a), more_b = g_ascii_isdigit (*b);
  while (more_a || more_b)
    {
      guint64 left = take_number (&a, &more_a), right = take_number (&b, &more_b);
      if (left != right)
        return left < right ? -1 : 1;
    }
  int rank = suffix_rank (a), other = suffix_rank (b);
  return rank != other ? rank - other : rank == 0 ? 0 : strverscmp (a, b);
}

gboolean
vc_release_is_within (const char *version, const char *tag, guint numbers)
{
  const char *a = version != NULL ? vc_forge_version (version) : NULL;
  const char *b = vc_forge_version (tag);
  if (a == NULL || b == NULL)
    return numbers == 0;
  gboolean more_a = TRUE, more_b = TRUE;
  for (guint i = 0; i < numbers; i++)
    if (take_number (&a, &more_a) != take_number (&b, &more_b))
      return FALSE;
  return TRUE;
}

static gboolean
is_release (const char *version)
{
  for (gboolean more = TRUE; more;)
    take_number (&version, &more);
  return suffix_rank (version) >= 0;
}

/* A tag's family is what precedes its version. Projects add and drop the "v", but a bare number
 * among dotted ones is a date or a build. NULL if @tag has no version. */
static char *
family_of (const char *tag)
{
  const char *version = tag != NULL ? vc_forge_version (tag) : NULL;
  if (version == NULL)
    return NULL;
  gsize length = (gsize) (version - tag);
  gboolean lettered = length > 0 && g_ascii_tolower (version[-1]) == 'v';
  gboolean bare = !lettered && strspn (version, DIGITS) >= 6;
  return g_strdup_printf ("%.*s%s", (int) (length - lettered), tag, bare ? "#" : "");
}

static char *
largest_family (char *const *tags)
{
  g_autoptr (GHashTable) counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  const char *largest = NULL;
  guint most = 0;
  for (; *tags != NULL; tags++)
    {
      char *family = family_of (*tags);
      if (family == NULL)
        continue;
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, family)) + 1;
      if (count > most || (count == most && *family == '\0'))
        {
          most = count;
          largest = *tags;
        }
      g_hash_table_insert (counts, family, GUINT_TO_POINTER (count));
    }
  return family_of (largest);
}

static int
compare_tags (gconstpointer a, gconstpointer b)
{
  const char *left = *(char *const *) a, *right = *(char *const *) b;
  int order = vc_version_compare (vc_forge_version (left), vc_forge_version (right));
  return order != 0 ? order : strcmp (left, right);
}

GPtrArray *
vc_releases (char *const *tags, const char *like)
{
  g_autofree char *wanted = family_of (like);
  if (wanted == NULL)
    wanted = largest_family (tags);
  GPtrArray *releases = g_ptr_array_new ();
  for (; wanted != NULL && *tags != NULL; tags++)
    {
      g_autofree char *family = family_of (*tags);
      if (g_strcmp0 (family, wanted) == 0 && is_release (vc_forge_version (*tags)))
        g_ptr_array_add (releases, *tags);
    }
  g_ptr_array_sort (releases, compare_tags);
  return releases;
}
