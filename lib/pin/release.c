#include "pin/release.h"

#include "net/forge.h"

#include <string.h>

#define DIGITS "0123456789"
#define JOINTS "._-+~/@"

/* Each list has a space before and after every word. */
#define EARLY_WORDS                                                                                \
  " alpha beta rc pre prerelease preview dev devel develop snapshot nightly weekly canary test "   \
  "testing before "
#define EARLY_SUFFIXES                                                                             \
  EARLY_WORDS "a b c m x cr ea pc init next candidate milestone draft wip experimental unstable "  \
              "branch base start "
#define FINAL_SUFFIXES " final release rel stable ga lts "
#define FIX_SUFFIXES " p pl post patch u update hotfix fix "
#define PLAIN_PREFIXES " v ver version r rel release releases n tag tags stable lts "

/* Is the start of @text, up to the first character that is no letter, one of @words? */
static gboolean
starts_with_one_of (const char *text, const char *words)
{
  g_autoptr (GString) word = g_string_new (" ");
  for (; g_ascii_isalpha (*text); text++)
    g_string_append_c (word, g_ascii_tolower (*text));
  return strstr (words, g_string_append_c (word, ' ')->str) != NULL;
}

static const char *
skip_letters (const char *text)
{
  while (g_ascii_isalpha (*text))
    text++;
  return text;
}

static gboolean
has_one_of (const char *text, const char *words)
{
  for (const char *at = text; *at != '\0'; at++)
    if ((at == text || !g_ascii_isalpha (at[-1])) && starts_with_one_of (at, words))
      return TRUE;
  return FALSE;
}

static gboolean
is_numbers (const char *text)
{
  return text[strspn (text, DIGITS "._-")] == '\0';
}

static VcSuffix
suffix_kind (const char *suffix)
{
  g_autofree char *text = g_strndup (suffix, strcspn (suffix, "+"));
  const char *word = text + strspn (text, JOINTS);
  const char *rest = skip_letters (word);
  if (*word == '\0' || (*rest == '\0' && starts_with_one_of (word, FINAL_SUFFIXES)))
    return VC_SUFFIX_NONE;
  /* After z, OpenSSL went on with za. */
  if (g_ascii_islower (*text) && *rest == '\0' && rest - text <= 1 + (*text == 'z'))
    return VC_SUFFIX_LETTER;
  if (is_numbers (word))
    return VC_SUFFIX_NUMBER;
  if (is_numbers (rest) && starts_with_one_of (word, FIX_SUFFIXES))
    return VC_SUFFIX_FIX;
  gboolean is_early = has_one_of (word, EARLY_WORDS)
                      || (is_numbers (rest) && starts_with_one_of (word, EARLY_SUFFIXES));
  return is_early ? VC_SUFFIX_PRERELEASE : VC_SUFFIX_VARIANT;
}

static int
compare (const VcVersion *a, VcSuffix left, const VcVersion *b, VcSuffix right)
{
  int order = vc_version_compare_numbers (a, b);
  if (order != 0 || left != right)
    return order != 0 ? order : (int) left - (int) right;
  /* A build is newer only than another build. */
  if (left == VC_SUFFIX_NONE && (*a->suffix != '+' || *b->suffix != '+'))
    return 0;
  return strverscmp (a->suffix + strspn (a->suffix, JOINTS),
                     b->suffix + strspn (b->suffix, JOINTS));
}

int
vc_version_compare (const char *a, const char *b)
{
  VcVersion left = vc_version_read (a), right = vc_version_read (b);
  return compare (&left, suffix_kind (left.suffix), &right, suffix_kind (right.suffix));
}

int
vc_tag_compare (const VcTag *a, const VcTag *b)
{
  return compare (&a->version, a->suffix, &b->version, b->suffix);
}

gboolean
vc_release_is_within (const char *version, const char *tag, guint numbers)
{
  const char *a = version != NULL ? vc_forge_version (version) : NULL;
  const char *b = vc_forge_version (tag);
  if (a == NULL || b == NULL)
    return numbers == 0;
  VcVersion left = vc_version_read (a), right = vc_version_read (b);
  return memcmp (left.numbers, right.numbers, MIN (numbers, VC_VERSION_NUMBERS) * sizeof (guint64))
         == 0;
}

char *
vc_tag_owner (const char *prefix)
{
  GString *owner = g_string_new (NULL);
  g_auto (GStrv) words = g_strsplit_set (prefix, JOINTS, -1);
  for (char **word = words; *word != NULL; word++)
    if (*skip_letters (*word) != '\0' || !starts_with_one_of (*word, PLAIN_PREFIXES))
      g_string_append (owner, *word);
  g_string_ascii_down (owner);
  if (g_str_has_prefix (owner->str, "lib") && owner->len > strlen ("lib"))
    g_string_erase (owner, 0, strlen ("lib"));
  return g_string_free (owner, FALSE);
}

/* @suffix with # for each number or commit id. */
static char *
variant_of (const char *suffix)
{
  GString *variant = g_string_new (NULL);
  while (*suffix != '\0')
    {
      gsize length = strspn (suffix, DIGITS "abcdef");
      if (length < 7)
        length = strspn (suffix, DIGITS);
      g_string_append_c (variant, length > 0 ? '#' : *suffix);
      suffix += MAX (length, 1);
    }
  return g_string_free (variant, FALSE);
}

VcTag *
vc_tag_new (const char *name)
{
  const char *version = vc_forge_version (name);
  if (version == NULL)
    return NULL;
  VcTag *tag = g_new (VcTag, 1);
  tag->name = name;
  tag->version = vc_version_read (version);
  tag->prefix = g_strndup (name, (gsize) (version - name));
  tag->owner = vc_tag_owner (tag->prefix);
  /* A project may have such a word in its name, as in unit-test-1.0, so it must stand alone. */
  gboolean is_early
      = *skip_letters (tag->owner) == '\0' && starts_with_one_of (tag->owner, EARLY_WORDS);
  tag->suffix = is_early ? VC_SUFFIX_PRERELEASE : suffix_kind (tag->version.suffix);
  tag->variant = variant_of (tag->suffix == VC_SUFFIX_VARIANT ? tag->version.suffix : "");
  return tag;
}

void
vc_tag_free (VcTag *tag)
{
  g_free (tag->prefix);
  g_free (tag->variant);
  g_free (tag->owner);
  g_free (tag);
}

gboolean
vc_tag_is_spelled_like (const VcTag *a, const VcTag *b)
{
  return strcmp (a->prefix, b->prefix) == 0 && strcmp (a->variant, b->variant) == 0;
}

gboolean
vc_tag_is_projects (const VcTag *tag, char *const *owners)
{
  return *tag->owner == '\0' || g_strv_contains ((const char *const *) owners, tag->owner);
}

static char *
without_joints (const char *suffix)
{
  g_auto (GStrv) words = g_strsplit_set (suffix, JOINTS, -1);
  return g_strjoinv ("", words);
}

/* How well the version @found fits the one that is @wanted: the higher the better, 0 for not. */
static guint
fit (const VcVersion *found, const VcVersion *wanted)
{
  if (vc_version_compare_numbers (found, wanted) != 0)
    return 0;
  g_autofree char *has = without_joints (found->suffix);
  g_autofree char *wants = without_joints (wanted->suffix);
  if (g_ascii_strcasecmp (has, wants) == 0)
    return 2;
  VcSuffix kind = suffix_kind (found->suffix);
  return *wants == '\0' && (kind == VC_SUFFIX_NONE || kind == VC_SUFFIX_NUMBER);
}

GPtrArray *
vc_tags_of_version (char *const *names, const char *version)
{
  g_autofree char *dotted = vc_version_dotted (version);
  VcVersion wanted = vc_version_read (dotted);
  GPtrArray *found = g_ptr_array_new ();
  guint best = 1;
  for (; *names != NULL; names++)
    {
      const char *text = vc_forge_version (*names);
      VcVersion other = vc_version_read (text != NULL ? text : "");
      guint score = text != NULL ? fit (&other, &wanted) : 0;
      if (score > best)
        g_ptr_array_set_size (found, 0);
      best = MAX (best, score);
      if (score == best)
        g_ptr_array_add (found, *names);
    }
  return found;
}
