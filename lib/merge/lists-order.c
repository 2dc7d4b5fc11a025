/* Where a new item goes in upstream's list. */
#include "merge/lists-items.h"

#include <string.h>

typedef int (*Order) (const VcListItem *a, const VcListItem *b);

static int
by_bytes (const VcListItem *a, const VcListItem *b)
{
  return strcmp (a->sorts_as, b->sorts_as);
}

static int
by_letters (const VcListItem *a, const VcListItem *b)
{
  return g_ascii_strcasecmp (a->sorts_as, b->sorts_as);
}

static int
label_rank (const char *text)
{
  return (text[0] == ':') + 2 * g_str_has_prefix (text, "//") + 3 * (text[0] == '@');
}

static int
label_character (char c)
{
  return c == '.' || c == ':' ? 1 : (guchar) c;
}

/* As buildifier sorts: files, then labels from near to far, each by its parts. */
static int
by_labels (const VcListItem *a, const VcListItem *b)
{
  const char *left = a->sorts_as, *right = b->sorts_as;
  if (label_rank (left) != label_rank (right))
    return label_rank (left) - label_rank (right);
  for (; *left != '\0' && label_character (*left) == label_character (*right); left++)
    right++;
  return label_character (*left) - label_character (*right);
}

static gboolean
is_sortable (const VcListItem *item)
{
  return item->sorts_as != NULL && !item->is_fixed;
}

/* Has it at least @fewest values, and are they in @order? */
static gboolean
is_sorted (const VcListItem *list, Order order, guint fewest)
{
  const VcListItem *before = NULL;
  guint count = 0;
  for (guint i = 0; i < list->items->len; i++)
    {
      const VcListItem *item = vc_list_at (list, i);
      if (!is_sortable (item))
        continue;
      if (before != NULL && order (before, item) > 0)
        return FALSE;
      before = item;
      count++;
    }
  return count >= fewest;
}

/* The order that upstream's list has and that new items are to keep, or NULL. */
static Order
order_of (const VcListItem *const lists[VC_MERGE_SIDES])
{
  static const Order orders[] = { by_labels, by_bytes, by_letters };
  const VcListItem *upstream = lists[VC_MERGE_UPSTREAM];
  for (gsize i = 0; i < G_N_ELEMENTS (orders); i++)
    {
      /* Where order may matter, a short list may be sorted by chance, and a step that breaks the
       * order may mean to. */
      if (upstream->any_order ? is_sorted (upstream, orders[i], 2)
                              : is_sorted (upstream, orders[i], 3)
                                    && (is_sorted (lists[VC_MERGE_STEP], orders[i], 0)
                                        || !is_sorted (lists[VC_MERGE_BASE], orders[i], 0)))
        return orders[i];
    }
  return NULL;
}

/* After the last item that sorts before @item, so that comments stay with the item below them. */
static guint
sorted_place (const VcListItem *list, const VcListItem *item, Order order)
{
  guint place = 0;
  for (guint i = 0; i < list->items->len; i++)
    {
      const VcListItem *other = vc_list_at (list, i);
      if (other->is_fixed || (is_sortable (other) && order (other, item) <= 0))
        place = i + 1;
    }
  return place;
}

/* Finds the item that the step's new one at @index takes the place of. */
static gboolean
find_replaced (const VcListItem *const lists[VC_MERGE_SIDES], guint index, guint *place)
{
  const VcListItem *base = lists[VC_MERGE_BASE], *step = lists[VC_MERGE_STEP];
  guint at = 0;
  while (index > 0 && vc_list_find (base, vc_list_at (step, index - 1), &at) != 1)
    index--;
  for (at = index > 0 ? at + 1 : 0;
       at < base->items->len && vc_list_find (step, vc_list_at (base, at), NULL) == 0; at++)
    if (vc_list_find (lists[VC_MERGE_UPSTREAM], vc_list_at (base, at), place) == 1)
      return TRUE;
  return FALSE;
}

/* After the nearest item above it that upstream has too, and after what upstream has added there.
 */
static guint
place_by_neighbours (const VcListItem *const lists[VC_MERGE_SIDES], guint index)
{
  const VcListItem *upstream = lists[VC_MERGE_UPSTREAM], *step = lists[VC_MERGE_STEP];
  const VcListItem *item = vc_list_at (step, index);
  guint place = 0;
  while (index > 0 && vc_list_find (upstream, vc_list_at (step, index - 1), &place) != 1)
    index--;
  place = index > 0 ? place + 1 : 0;
  for (guint i = place; i < upstream->items->len; i++)
    {
      const VcListItem *other = vc_list_at (upstream, i);
      if (other->is_last || vc_list_find (step, other, NULL) > 0
          || vc_list_find (lists[VC_MERGE_BASE], other, NULL) > 0
          || (upstream->any_order && is_sortable (item) && is_sortable (other)
              && by_labels (item, other) < 0))
        break;
      if (other->kind != VC_ITEM_COMMENT)
        place = i + 1;
    }
  return place;
}

guint
vc_list_place (const VcListItem *const lists[VC_MERGE_SIDES], guint index)
{
  const VcListItem *item = vc_list_at (lists[VC_MERGE_STEP], index);
  Order order = is_sortable (item) ? order_of (lists) : NULL;
  if (order != NULL)
    return sorted_place (lists[VC_MERGE_UPSTREAM], item, order);
  guint place;
  return find_replaced (lists, index, &place) ? place : place_by_neighbours (lists, index);
}

static int
compare_items (gconstpointer a, gconstpointer b, gpointer order)
{
  return (*(Order *) order) (*(VcListItem *const *) a, *(VcListItem *const *) b);
}

void
vc_list_sort_like (const VcListItem *const lists[VC_MERGE_SIDES], GPtrArray *items)
{
  for (guint i = 0; i < items->len; i++)
    if (!is_sortable (items->pdata[i]))
      return;
  Order order = order_of (lists);
  if (order != NULL)
    g_ptr_array_sort_with_data (items, compare_items, &order);
}
