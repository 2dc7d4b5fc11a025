#include "recipe/range.h"

#include "base/error.h"
#include "pin/release.h"

#include <string.h>

#define SEPARATORS " ,"
#define SIGNS "<>=!"
#define SHORT_COMMIT 12

typedef struct
{
  const char *sign;
  gboolean below, equal, above; /* where a version may lie */
} Comparison;

static const Comparison comparisons[] = {
  { "", FALSE, TRUE, FALSE },  { "=", FALSE, TRUE, FALSE }, { "==", FALSE, TRUE, FALSE },
  { "!=", TRUE, FALSE, TRUE }, { "<", TRUE, FALSE, FALSE }, { "<=", TRUE, TRUE, FALSE },
  { ">", FALSE, FALSE, TRUE }, { ">=", FALSE, TRUE, TRUE },
};

/* @version without a leading v. NULL if it does not then start with a number, or if it is a short
 * commit id, which `rebase` writes as the version of a commit. */
static const char *
numbers_of (const char *version)
{
  if (vc_text_is_hex (version, SHORT_COMMIT))
    return NULL;
  version += *version == 'v';
  return g_ascii_isdigit (*version) ? version : NULL;
}

gboolean
vc_version_is_same (const char *a, const char *b)
{
  if (numbers_of (a) == NULL || numbers_of (b) == NULL)
    return strcmp (a, b) == 0;
  VcVersion left = vc_version_read (numbers_of (a)), right = vc_version_read (numbers_of (b));
  return vc_version_compare_numbers (&left, &right) == 0 && strcmp (left.suffix, right.suffix) == 0;
}

static const Comparison *
find_comparison (const char *sign, gsize length)
{
  for (gsize i = 0; i < G_N_ELEMENTS (comparisons); i++)
    if (strlen (comparisons[i].sign) == length && strncmp (comparisons[i].sign, sign, length) == 0)
      return &comparisons[i];
  return NULL;
}

static gboolean
refuse_range (const VcNode *range, GError **error)
{
  vc_node_fail (range, error, "\"%s\" is no range of versions", range->text);
  vc_error_hint (error, "write one such as \"2.4.1\", \"<2.5\" or \">=2.4 <3\"; for alternatives, "
                        "a list of them");
  return FALSE;
}

/* Other tools understand "2.x", "~2.4" and "a || b". Here they would silently never match, so they
 * are refused. */
static gboolean
is_bound (const char *bound)
{
  return *bound != '\0' && strpbrk (bound, SIGNS "*|") == NULL && strchr ("~^-", *bound) == NULL
         && !g_str_has_suffix (bound, ".x");
}

/* Reads the term at *@at, and moves past it. Gives its bound; *@comparison is NULL for a bad sign.
 */
static char *
read_term (const char **at, const Comparison **comparison)
{
  *comparison = find_comparison (*at, strspn (*at, SIGNS));
  *at += strspn (*at, SIGNS);
  *at += strspn (*at, " ");
  char *bound = g_strndup (*at, strcspn (*at, SEPARATORS));
  *at += strlen (bound);
  return bound;
}

static gboolean
range_holds (const VcNode *range, const char *version, gboolean *holds, GError **error)
{
  guint terms = 0, exact_terms = 0;
  *holds = TRUE;
  for (const char *at = range->text; *(at += strspn (at, SEPARATORS)) != '\0'; terms++)
    {
      const Comparison *comparison;
      g_autofree char *bound = read_term (&at, &comparison);
      if (comparison == NULL || !is_bound (bound))
        return refuse_range (range, error);
      exact_terms += *comparison->sign == '\0';

      if (comparison->below == comparison->above)
        {
          *holds &= vc_version_is_same (version, bound) == comparison->equal;
          continue;
        }
      if (numbers_of (version) == NULL || numbers_of (bound) == NULL)
        return vc_node_fail (range, error, "it is not known whether %s comes before or after %s",
                             version, bound);
      int order = vc_version_compare (numbers_of (version), numbers_of (bound));
      *holds &= order < 0 ? comparison->below : order > 0 ? comparison->above : comparison->equal;
    }
  return (terms > 0 && exact_terms <= 1) || refuse_range (range, error);
}

gboolean
vc_ranges_hold (const VcNode *ranges, const char *version, gboolean *holds, GError **error)
{
  *holds = FALSE;
  for (guint i = 0; i < vc_node_count (ranges); i++)
    {
      const VcNode *range = vc_node_item (ranges, i);
      gboolean in_range;
      if (range->kind != VC_NODE_TEXT)
        return vc_node_fail (range, error, "a range of versions is a text");
      if (!range_holds (range, version, &in_range, error))
        return FALSE;
      *holds |= in_range;
    }
  return TRUE;
}

/* The first of @ranges that has @old, with @new in place of the version that it names. If it names
 * none, @new is added, and *@names is left alone. */
static VcNode *
move_range (const VcNode *ranges, const char *old, const char *new, gboolean *names)
{
  const char *at = "";
  gboolean holds = FALSE;
  for (guint i = 0; !holds && old != NULL && i < vc_node_count (ranges); i++)
    if (!vc_ranges_hold (vc_node_item (ranges, i), old, &holds, NULL))
      holds = FALSE;
    else if (holds)
      at = vc_node_item (ranges, i)->text;

  g_autoptr (GString) text = g_string_new (NULL);
  while (at != NULL && *(at += strspn (at, SEPARATORS)) != '\0')
    {
      const Comparison *comparison;
      g_autofree char *bound = read_term (&at, &comparison);
      if (comparison != NULL && (comparison->below || comparison->above))
        g_string_append_printf (text, "%s%s ", comparison->sign, bound);
      else
        *names = TRUE;
    }
  g_string_append (g_string_append (text, text->len > 0 ? "=" : ""), new);
  return vc_node_new_text (text->str);
}

VcNode *
vc_ranges_move (const VcNode *ranges, const char *old, const char *new)
{
  gboolean names;
  return move_range (ranges, old, new, &names);
}

gboolean
vc_ranges_name (const VcNode *ranges, const char *version)
{
  gboolean names = FALSE;
  vc_node_free (move_range (ranges, version, "", &names));
  return names;
}

gboolean
vc_ranges_follow (const VcNode *ranges, const char *old, const char *new)
{
  gboolean names = FALSE, holds = FALSE;
  g_autoptr (VcNode) moved = new != NULL ? move_range (ranges, old, new, &names) : NULL;
  return names && vc_ranges_hold (moved, new, &holds, NULL) && holds;
}

VcNode *
vc_ranges_add (const VcNode *ranges, VcNode *range)
{
  VcNode *list = vc_node_new (VC_NODE_LIST);
  list->flow = TRUE;
  for (guint i = 0; i < vc_node_count (ranges); i++)
    g_ptr_array_add (list->items, vc_node_copy (vc_node_item (ranges, i)));
  g_ptr_array_add (list->items, range);
  return list;
}
