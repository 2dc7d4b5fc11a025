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

/* @version from its first number on, if at most a v comes before that. NULL for any other, and for
 * the start of a commit's id, which `rebase` gives a source as its version. */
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

/* Other tools give "2.x", "~2.4" and "a || b" a meaning. Here they would just never hold. */
static gboolean
is_bound (const char *bound)
{
  return *bound != '\0' && strpbrk (bound, SIGNS "*|") == NULL && strchr ("~^-", *bound) == NULL
         && !g_str_has_suffix (bound, ".x");
}

static gboolean
range_holds (const VcNode *range, const char *version, gboolean *holds, GError **error)
{
  guint terms = 0, exact_terms = 0;
  *holds = TRUE;
  for (const char *at = range->text; *(at += strspn (at, SEPARATORS)) != '\0'; terms++)
    {
      const Comparison *comparison = find_comparison (at, strspn (at, SIGNS));
      at += strspn (at, SIGNS);
      at += strspn (at, " ");
      g_autofree char *bound = g_strndup (at, strcspn (at, SEPARATORS));
      at += strlen (bound);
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

gboolean
vc_ranges_name (const VcNode *ranges, const char *version)
{
  for (guint i = 0; version != NULL && i < vc_node_count (ranges); i++)
    {
      const VcNode *range = vc_node_item (ranges, i);
      gboolean holds;
      if (range->kind == VC_NODE_TEXT && strpbrk (range->text, "<>!") == NULL
          && range_holds (range, version, &holds, NULL) && holds)
        return TRUE;
    }
  return FALSE;
}

VcNode *
vc_ranges_add (const VcNode *ranges, const char *version)
{
  VcNode *list = vc_node_new (VC_NODE_LIST);
  list->flow = TRUE;
  for (guint i = 0; i < vc_node_count (ranges); i++)
    g_ptr_array_add (list->items, vc_node_copy (vc_node_item (ranges, i)));
  g_ptr_array_add (list->items, vc_node_new_text (version));
  return list;
}
