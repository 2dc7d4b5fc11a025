/* The releases are sorted into families, whose tags are spelled alike and have no leap in their
 * first number. The line starts as the pin's family. Each other family then joins it, as a new name
 * for the same releases, or is left out, as strays or another package's, or leaves a doubt. */
#include "pin/release-line.h"

#include <string.h>

enum
{
  LEAST_YEAR = 1000, /* a first number from here on is a year or a date */
  LEAST_LEAP = 8,    /* from the long names of releases to their short ones */
  PLAIN_WEIGHT = 4,  /* in the choice of the main line, v1.2 or NAME-1.2 counts as this many tags */
};

typedef struct
{
  const VcTagList *list;
  GPtrArray *tags; /* the VcTags, which the arrays below borrow */
  VcTag *pin;      /* with no pin, the first tag of the main line */
  gboolean has_pin;
  GPtrArray *families; /* arrays of tags, each oldest first */
  GPtrArray *own;      /* the pin's family */
  GPtrArray *line;     /* oldest first; it has the pin even if that is no release */
  const VcTag *doubt;
} Search;

static const VcTag *
first_of (const GPtrArray *tags)
{
  return tags->pdata[0];
}

static const VcTag *
last_of (const GPtrArray *tags)
{
  return tags->pdata[tags->len - 1];
}

static VcTagOrder
order_of (const Search *search, const VcTag *tag, const VcTag *other)
{
  return search->list->order (tag->name, other->name, search->list->data);
}

static int
by_version (gconstpointer a, gconstpointer b)
{
  const VcTag *left = *(VcTag *const *) a, *right = *(VcTag *const *) b;
  int order = vc_tag_compare (left, right);
  return order != 0 ? order : strcmp (left->name, right->name);
}

static int
by_spelling (gconstpointer a, gconstpointer b)
{
  const VcTag *left = *(VcTag *const *) a, *right = *(VcTag *const *) b;
  int order = strcmp (left->prefix, right->prefix);
  if (order == 0)
    order = strcmp (left->variant, right->variant);
  return order != 0 ? order : by_version (a, b);
}

static int
by_last_version (gconstpointer a, gconstpointer b)
{
  const VcTag *left = last_of (*(GPtrArray *const *) a), *right = last_of (*(GPtrArray *const *) b);
  return by_version (&left, &right);
}

/* The tag that is the one at @index without its suffix, or NULL. The tags are by_spelling. */
static const VcTag *
bare_twin (const GPtrArray *tags, guint index)
{
  const VcTag *tag = tags->pdata[index];
  while (index-- > 0)
    {
      const VcTag *other = tags->pdata[index];
      if (!vc_tag_is_spelled_like (tag, other)
          || vc_version_compare_numbers (&tag->version, &other->version) != 0)
        break;
      if (other->suffix == VC_SUFFIX_NONE)
        return other;
    }
  return NULL;
}

static gboolean
may_be_alpha (const VcTag *tag)
{
  return tag->suffix == VC_SUFFIX_LETTER && strchr ("ab", *tag->version.suffix) != NULL;
}

/* Does 2.0a come before 2.0 in this project? The newest such pair tells. */
static gboolean
letters_are_early (const Search *search)
{
  const VcTag *lettered = NULL, *bare = NULL;
  gboolean matters = FALSE;
  for (guint i = 0; i < search->tags->len; i++)
    {
      const VcTag *tag = search->tags->pdata[i];
      if (!may_be_alpha (tag) || (search->has_pin && !vc_tag_is_spelled_like (tag, search->pin)))
        continue;
      matters |= !search->has_pin
                 || vc_version_compare_numbers (&tag->version, &search->pin->version) >= 0;
      const VcTag *twin = bare_twin (search->tags, i);
      if (twin != NULL)
        {
          lettered = tag;
          bare = twin;
        }
    }
  if (!matters)
    return FALSE;
  if (lettered == NULL)
    return search->has_pin && search->pin->suffix != VC_SUFFIX_LETTER;
  return order_of (search, lettered, bare) == VC_TAG_EARLIER;
}

/* Is 2.0-1 a pre-release in this project? It is, unless releases are always named so. */
static gboolean
numbers_are_early (const Search *search)
{
  guint numbered = 0, bare = 0;
  for (guint i = 0; i < search->tags->len; i++)
    {
      const VcTag *tag = search->tags->pdata[i];
      if (search->has_pin && !vc_tag_is_spelled_like (tag, search->pin))
        continue;
      if (tag->suffix == VC_SUFFIX_NUMBER && bare_twin (search->tags, i) != NULL)
        return TRUE;
      numbered += tag->suffix == VC_SUFFIX_NUMBER;
      bare += tag->suffix == VC_SUFFIX_NONE;
    }
  return search->has_pin ? search->pin->suffix != VC_SUFFIX_NUMBER : numbered <= bare;
}

static void
mark_prereleases (Search *search)
{
  gboolean letters = letters_are_early (search), numbers = numbers_are_early (search);
  for (guint i = 0; i < search->tags->len; i++)
    {
      VcTag *tag = search->tags->pdata[i];
      if ((letters && may_be_alpha (tag)) || (numbers && tag->suffix == VC_SUFFIX_NUMBER))
        tag->suffix = VC_SUFFIX_PRERELEASE;
    }
}

/* Is @brief the version of @full without its first number, as v21.12 is that of v3.21.12? */
static gboolean
is_short_for (const VcTag *brief, const VcTag *full)
{
  return brief->version.count == 2 && full->version.count == 3
         && brief->version.numbers[0] == full->version.numbers[1]
         && brief->version.numbers[1] == full->version.numbers[2]
         && vc_tag_is_spelled_like (brief, full);
}

/* Protocol Buffers tags each release twice, as v26.0 and as v5.26.0. The long names then count as
 * the short ones. The leap up to the short ones shows that this is no coincidence. */
static void
shorten_double_names (Search *search)
{
  const GPtrArray *tags = search->tags;
  for (guint leap = 1; leap < tags->len; leap++)
    {
      const VcTag *below = tags->pdata[leap - 1], *brief = tags->pdata[leap];
      guint64 least = brief->version.numbers[0];
      if (least < below->version.numbers[0] + LEAST_LEAP || !vc_tag_is_spelled_like (below, brief))
        continue;
      gboolean is_double = FALSE;
      for (guint i = 0; i < leap && !is_double; i++)
        is_double = is_short_for (brief, tags->pdata[i]);
      for (guint i = 0; is_double && i < leap; i++)
        {
          VcTag *tag = tags->pdata[i];
          guint64 *numbers = tag->version.numbers;
          if (strcmp (tag->prefix, brief->prefix) == 0 && numbers[1] >= least)
            memmove (numbers, numbers + 1, (VC_VERSION_NUMBERS - 1) * sizeof *numbers);
        }
    }
}

/* Do the numbers of @next go on from those of @tag, with no leap? */
static gboolean
goes_on (const VcTag *tag, const VcTag *next)
{
  guint64 from = tag->version.numbers[0], to = next->version.numbers[0];
  gboolean are_counts = tag->version.count == 1 && next->version.count == 1;
  if (from >= LEAST_YEAR || (are_counts && to < LEAST_YEAR))
    return from < LEAST_YEAR || to / 2 < from;
  return to <= from + 1;
}

/* A last tag that is alone in its major version may be a mistake of long ago. */
static gboolean
is_odd_last (const VcTag *before, const VcTag *last)
{
  guint64 major = before->version.numbers[0];
  return major < LEAST_YEAR && last->version.numbers[0] != major
         && (major == 0 || (last->version.count == 1 && before->version.count > 1));
}

static void
find_families (Search *search)
{
  g_autoptr (GPtrArray) tags = g_ptr_array_new ();
  for (guint i = 0; i < search->tags->len; i++)
    {
      VcTag *tag = search->tags->pdata[i];
      if (tag->suffix != VC_SUFFIX_PRERELEASE || tag == search->pin)
        g_ptr_array_add (tags, tag);
    }
  g_ptr_array_sort (tags, by_spelling);

  GPtrArray *family = NULL;
  for (guint i = 0; i < tags->len; i++)
    {
      VcTag *tag = tags->pdata[i];
      gboolean is_last = i + 1 == tags->len || !vc_tag_is_spelled_like (tag, tags->pdata[i + 1]);
      if (family == NULL || !vc_tag_is_spelled_like (last_of (family), tag)
          || !goes_on (last_of (family), tag) || (is_last && is_odd_last (last_of (family), tag)))
        {
          family = g_ptr_array_new ();
          g_ptr_array_add (search->families, family);
        }
      g_ptr_array_add (family, tag);
      if (tag == search->pin)
        search->own = family;
    }
  g_ptr_array_sort (search->families, by_last_version);
}

/* As v1.2 and 1.2 are. */
static gboolean
is_plain (const VcTag *tag)
{
  return tag->version.count > 1 && *tag->variant == '\0'
         && (*tag->prefix == '\0' || g_ascii_strcasecmp (tag->prefix, "v") == 0);
}

static GPtrArray *
main_family (const Search *search)
{
  GPtrArray *best = NULL;
  guint most = 0;
  for (guint i = 0; i < search->families->len; i++)
    {
      GPtrArray *family = search->families->pdata[i];
      const VcTag *last = last_of (family);
      gboolean is_named = *last->owner != '\0' && *last->variant == '\0'
                          && vc_tag_is_projects (last, search->list->owners);
      guint weight = family->len * (is_plain (last) || is_named ? PLAIN_WEIGHT : 1);
      if (weight >= most)
        {
          best = family;
          most = weight;
        }
    }
  return best;
}

/* Do the names say that @tag is of the same thing as the pin? */
static gboolean
is_kin (const Search *search, const VcTag *tag)
{
  char *const *owners = search->list->owners;
  return strcmp (tag->variant, search->pin->variant) == 0
         && (strcmp (tag->owner, search->pin->owner) == 0
             || (vc_tag_is_projects (tag, owners) && vc_tag_is_projects (search->pin, owners)));
}

/* The newest tag of the line that is not newer than @tag, or NULL. */
static const VcTag *
line_up_to (const Search *search, const VcTag *tag)
{
  for (guint i = search->line->len; i-- > 0;)
    if (vc_tag_compare (search->line->pdata[i], tag) <= 0)
      return search->line->pdata[i];
  return NULL;
}

/* The newest tag of @family with a version that is above the pin's and not yet in the line. */
static const VcTag *
newest_addition (const Search *search, const GPtrArray *family)
{
  for (guint i = family->len; i-- > 0 && vc_tag_compare (family->pdata[i], search->pin) > 0;)
    if (vc_tag_compare (line_up_to (search, family->pdata[i]), family->pdata[i]) != 0)
      return family->pdata[i];
  return NULL;
}

/* Does @family carry on the line, by another name or after a leap? */
static gboolean
carries_on (const Search *search, const GPtrArray *family)
{
  const VcTag *tag = newest_addition (search, family);
  if (tag == NULL)
    return FALSE;
  const VcTag *before = line_up_to (search, tag), *first = first_of (family);
  if (!is_kin (search, tag))
    /* The pin's tags may bear a name of the project that is not known here. Then plain ones take
     * over just where they end. */
    return *tag->owner == '\0' && strcmp (tag->variant, search->pin->variant) == 0
           && vc_tag_compare (first, last_of (search->line)) >= 0 && goes_on (before, first)
           && order_of (search, tag, before) == VC_TAG_LATER
           && order_of (search, first, before) != VC_TAG_EARLIER;

  gboolean leaps = !goes_on (before, first);
  /* A bare number among dotted ones is a date or a build. */
  if (leaps && tag->version.count == 1 && before->version.count > 1)
    return FALSE;
  if (vc_tag_is_spelled_like (tag, before))
    return order_of (search, tag, before) != VC_TAG_EARLIER;
  if (leaps && family->len == 1 && *tag->owner == '\0')
    return FALSE;
  VcTagOrder order = order_of (search, tag, before);
  return order == VC_TAG_LATER || (order == VC_TAG_BESIDE && (family->len > 1 || *tag->owner));
}

/* The tag of @family that would be newer than the whole line if its commit were later; or NULL. */
static const VcTag *
rival_in (const Search *search, const GPtrArray *family)
{
  const VcTag *newest = last_of (search->line), *first = first_of (family),
              *last = last_of (family);
  if (vc_version_compare_numbers (&last->version, &newest->version) <= 0)
    {
      /* A project may start to count anew when it takes to usual tags. */
      gboolean is_unusual
          = !is_plain (newest) || newest->version.numbers[0] >= LEAST_YEAR || search->own->len == 1;
      return is_unusual && is_plain (last) && vc_tag_compare (last, newest) != 0 ? last : NULL;
    }
  if (*last->owner == '\0' || strcmp (last->owner, newest->owner) == 0 || is_kin (search, last))
    return last;
  /* Another package was there beside the pin's. A new name comes only after the old one's end. */
  return vc_tag_compare (first, newest) >= 0 ? first : NULL;
}

static const VcTag *
doubt_in (const Search *search, const GPtrArray *family)
{
  const VcTag *rival = rival_in (search, family), *newest = last_of (search->line);
  if (rival == NULL)
    return NULL;
  VcTagOrder order = order_of (search, rival, newest);
  gboolean may_be_newer = order == VC_TAG_LATER || order == VC_TAG_NOT_KNOWN
                          || (order == VC_TAG_BESIDE && vc_tag_compare (rival, newest) > 0);
  return may_be_newer ? last_of (family) : NULL;
}

/* 2.0-1 passes for a pre-release. But if 2.1-1 follows with no 2.0, or the number is a date, the
 * project may have taken to naming its releases so. */
static const VcTag *
doubt_in_numbered (const Search *search)
{
  const VcTag *newest = last_of (search->line), *seen = NULL;
  for (guint i = 0; i < search->tags->len; i++)
    {
      const VcTag *tag = search->tags->pdata[i];
      const char *suffix = tag->version.suffix;
      if (tag->suffix != VC_SUFFIX_PRERELEASE || *suffix != '-' || !g_ascii_isdigit (suffix[1])
          || !vc_tag_is_spelled_like (tag, newest)
          || vc_version_compare_numbers (&tag->version, &newest->version) <= 0)
        continue;
      if (g_ascii_strtoull (suffix + 1, NULL, 10) >= LEAST_YEAR
          || (seen != NULL && vc_version_compare_numbers (&seen->version, &tag->version) != 0))
        return tag;
      seen = tag;
    }
  return NULL;
}

static void
join (Search *search, GPtrArray *family)
{
  g_ptr_array_extend (search->line, family, NULL, NULL);
  g_ptr_array_sort (search->line, by_version);
}

/* A project may go from counting its releases to versions, as from r131 to v1.7.3. The counts then
 * move behind three zeros, which puts them before any version. */
static void
put_counts_first (Search *search)
{
  const VcTag *newest = last_of (search->own);
  gboolean is_followed = FALSE;
  for (guint i = 0; newest->version.count == 1 && !is_followed && i < search->families->len; i++)
    {
      const VcTag *first = first_of (search->families->pdata[i]);
      is_followed = first->version.count > 1 && is_kin (search, first)
                    && vc_tag_compare (first, newest) < 0
                    && order_of (search, first, newest) == VC_TAG_LATER;
    }
  for (guint i = 0; is_followed && i < search->tags->len; i++)
    {
      VcVersion *version = &((VcTag *) search->tags->pdata[i])->version;
      if (version->count == 1)
        {
          version->numbers[3] = version->numbers[0];
          version->numbers[0] = 0;
        }
    }
  g_ptr_array_sort (search->families, by_last_version);
}

static void
follow_line (Search *search)
{
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  join (search, search->own);
  for (guint i = 0; i < search->families->len; i++)
    {
      GPtrArray *family = search->families->pdata[i];
      if (family == search->own)
        continue;
      if (carries_on (search, family))
        join (search, family);
      else
        g_ptr_array_add (others, family);
    }
  if (search->has_pin && vc_tag_compare (last_of (search->line), search->pin) > 0)
    return;

  search->doubt = doubt_in_numbered (search);
  for (guint i = others->len; i-- > 0 && search->doubt == NULL;)
    search->doubt = doubt_in (search, others->pdata[i]);
  /* With no pin to start from, the line goes back through the project's earlier names too. */
  for (guint i = 0; !search->has_pin && i < others->len; i++)
    if (is_kin (search, last_of (others->pdata[i]))
        && vc_tag_compare (first_of (others->pdata[i]), search->pin) < 0
        && vc_tag_compare (last_of (others->pdata[i]), last_of (search->line)) < 0)
      join (search, others->pdata[i]);
}

/* Of several tags for one version, the one that is most like the pin is taken. */
static guint
likeness (const VcTag *tag, const VcTag *pin)
{
  gboolean same_count = tag->version.count == pin->version.count;
  gboolean same_major = vc_release_is_within (pin->name, tag->name, 1);
  gboolean is_shortened = g_ascii_strtoull (tag->version.text, NULL, 10) != tag->version.numbers[0];
  return 16U * vc_tag_is_spelled_like (tag, pin) + 8U * (same_major && same_count)
         + 4U * !is_shortened + 2U * same_count + (*tag->version.suffix == *pin->version.suffix);
}

static void
list_releases (const Search *search, VcReleaseLine *result)
{
  const GPtrArray *line = search->line;
  for (guint i = 0; i < line->len;)
    {
      const VcTag *best = line->pdata[i];
      for (i++; i < line->len && vc_tag_compare (line->pdata[i], best) == 0; i++)
        if (likeness (line->pdata[i], search->pin) > likeness (best, search->pin))
          best = line->pdata[i];
      if (best->suffix == VC_SUFFIX_PRERELEASE
          || (best == search->pin
              && !g_strv_contains ((const char *const *) search->list->names, best->name)))
        continue;
      g_ptr_array_add (result->releases, g_strdup (best->name));
      if (search->has_pin && vc_tag_compare (best, search->pin) <= 0)
        result->first_newer = result->releases->len;
    }
}

VcReleaseLine
vc_release_line (const VcTagList *list, const char *pin)
{
  g_autoptr (GPtrArray) tags = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_tag_free);
  g_autoptr (GPtrArray) families
      = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GPtrArray) line = g_ptr_array_new ();
  Search search
      = { list, tags, pin != NULL ? vc_tag_new (pin) : NULL, .families = families, .line = line };
  search.has_pin = search.pin != NULL;
  if (search.has_pin)
    g_ptr_array_add (tags, search.pin);
  for (char *const *name = list->names; *name != NULL; name++)
    {
      VcTag *tag = g_strcmp0 (*name, pin) != 0 ? vc_tag_new (*name) : NULL;
      if (tag != NULL)
        g_ptr_array_add (tags, tag);
    }
  g_ptr_array_sort (tags, by_spelling);
  mark_prereleases (&search);
  shorten_double_names (&search);
  find_families (&search);

  VcReleaseLine result = { .releases = g_ptr_array_new_with_free_func (g_free) };
  if (search.own == NULL && (search.own = main_family (&search)) != NULL)
    search.pin = search.own->pdata[0];
  if (search.pin == NULL)
    return result;
  put_counts_first (&search);
  follow_line (&search);
  list_releases (&search, &result);
  result.doubt = search.doubt != NULL ? g_strdup (search.doubt->name) : NULL;
  result.is_early = search.pin->suffix == VC_SUFFIX_PRERELEASE;
  return result;
}

void
vc_release_line_clear (VcReleaseLine *line)
{
  g_clear_pointer (&line->releases, g_ptr_array_unref);
  g_clear_pointer (&line->doubt, g_free);
}
