/* The three-way merge of one statement's items. */
#include "merge/lists-items.h"

#include <string.h>

/* One list in its three versions. */
typedef struct
{
  VcListMerge *merge;
  const VcListItem *const *statements;
  const VcListItem *of[VC_MERGE_SIDES];
} Lists;

static gboolean merge_items (const Lists *lists);

static void
doubt (VcListMerge *merge, const char *why)
{
  if (merge->doubt == NULL)
    merge->doubt = why;
}

static gboolean
has (const Lists *lists, VcMergeSide side, const VcListItem *item)
{
  return vc_list_find (lists->of[side], item, NULL) > 0;
}

/* Has the step left the text at @base as it was? */
static gboolean
is_kept (const VcListMerge *merge, VcSpan base, VcSpan step)
{
  return base.end - base.start == step.end - step.start
         && memcmp (merge->files[VC_MERGE_BASE]->text + base.start,
                    merge->files[VC_MERGE_STEP]->text + step.start, base.end - base.start)
                == 0;
}

/* The index of the first item from @index on that is no comment. */
static guint
skip_comments (const VcListItem *list, guint index)
{
  while (index < list->items->len && vc_list_at (list, index)->kind == VC_ITEM_COMMENT)
    index++;
  return index;
}

/* Are they the same but for layout and comments? */
static gboolean
are_equal (const VcListItem *a, const VcListItem *b)
{
  if (a->kind != b->kind || strcmp (a->key, b->key) != 0)
    return FALSE;
  if (a->items == NULL)
    return TRUE;
  guint i = skip_comments (a, 0), j = skip_comments (b, 0);
  while (i < a->items->len && j < b->items->len && are_equal (vc_list_at (a, i), vc_list_at (b, j)))
    {
      i = skip_comments (a, i + 1);
      j = skip_comments (b, j + 1);
    }
  return i == a->items->len && j == b->items->len;
}

/* How often @value is in @list, at any depth. */
static guint
count_in (const VcListItem *list, const VcListItem *value)
{
  if (list->items == NULL)
    return list->hash == value->hash && are_equal (list, value);
  guint count = 0;
  for (guint i = 0; i < list->items->len; i++)
    count += count_in (vc_list_at (list, i), value);
  return count;
}

/* How many more times the file of @side has @value than the base's. */
static gint64
gain_in_file (const Lists *lists, VcMergeSide side, const VcListItem *value)
{
  const VcListFile *const *files = lists->merge->files;
  return (gint64) count_in (files[side]->root, value)
         - count_in (files[VC_MERGE_BASE]->root, value);
}

/* What is left of a value when its folder, package, extension or `=value` has changed. */
static char *
stem_of (const VcListItem *item)
{
  const char *text = item->sorts_as != NULL ? item->sorts_as : item->key;
  gsize end = strcspn (text, "="), start = end;
  while (start > 0 && strchr ("/:@", text[start - 1]) == NULL)
    start--;
  return g_strndup (text + start, MIN (end - start, strcspn (text + start, ".")));
}

/* Is @item, which @side has, in neither of the other versions? */
static gboolean
is_only_in (const Lists *lists, VcMergeSide side, const VcListItem *item)
{
  return item->kind != VC_ITEM_COMMENT && !has (lists, VC_MERGE_BASE, item)
         && !has (lists, side == VC_MERGE_STEP ? VC_MERGE_UPSTREAM : VC_MERGE_STEP, item);
}

/* Has @side added something that may be @item under another name? */
static gboolean
has_lookalike (const Lists *lists, VcMergeSide side, const VcListItem *item)
{
  const VcListItem *list = lists->of[side];
  g_autofree char *stem = stem_of (item);
  for (guint i = 0; i < list->items->len; i++)
    {
      g_autofree char *other = stem_of (vc_list_at (list, i));
      if (strcmp (stem, other) == 0 && is_only_in (lists, side, vc_list_at (list, i)))
        return TRUE;
    }
  return FALSE;
}

/* Has @side something in the place of the base's item at @index that the other two lack? */
static gboolean
has_successor (const Lists *lists, VcMergeSide side, guint index)
{
  const VcListItem *list = lists->of[side];
  guint at = 0;
  while (index > 0
         && vc_list_find (list, vc_list_at (lists->of[VC_MERGE_BASE], index - 1), &at) != 1)
    index--;
  for (at = skip_comments (list, index > 0 ? at + 1 : 0);
       at < list->items->len && !has (lists, VC_MERGE_BASE, vc_list_at (list, at));
       at = skip_comments (list, at + 1))
    if (is_only_in (lists, side, vc_list_at (list, at)))
      return TRUE;
  return FALSE;
}

/* Upstream's list lacks the base's item at @index. Do both sides just remove it, so that neither
 * has changed or moved it? */
static gboolean
has_simply_gone (const Lists *lists, guint index)
{
  const VcListItem *item = vc_list_at (lists->of[VC_MERGE_BASE], index);
  return !has_lookalike (lists, VC_MERGE_UPSTREAM, item)
         && !has_successor (lists, VC_MERGE_UPSTREAM, index)
         && !has_lookalike (lists, VC_MERGE_STEP, item)
         && !has_successor (lists, VC_MERGE_STEP, index)
         && (item->items != NULL
             || (gain_in_file (lists, VC_MERGE_UPSTREAM, item) < 0
                 && gain_in_file (lists, VC_MERGE_STEP, item) < 0));
}

/* Gives a doubt unless @item, which comes or goes, is a name in a set of names. */
static void
weigh (const Lists *lists, const VcListItem *item)
{
  if (!lists->of[VC_MERGE_UPSTREAM]->any_order || !item->is_plain)
    doubt (lists->merge, "the items were changed in upstream's list; their order may matter, or "
                         "they may not go with upstream's");
}

/* Adds to @doomed upstream's version of the base's item at @index, which the step removes. */
static gboolean
plan_removal (const Lists *lists, guint index, GHashTable *doomed)
{
  const VcListItem *base = lists->of[VC_MERGE_BASE], *upstream = lists->of[VC_MERGE_UPSTREAM];
  const VcListItem *item = vc_list_at (base, index);
  guint at, count = vc_list_find (upstream, item, &at);
  if (item->is_fixed || count > 1 || vc_list_find (base, item, NULL) > 1)
    return FALSE;
  if (count == 1)
    g_hash_table_add (doomed, vc_list_at (upstream, at));
  if (item->kind == VC_ITEM_COMMENT || lists->merge->pass == VC_PASS_REMOVE)
    return TRUE;
  if (base->is_load && count == 1)
    doubt (lists->merge, "a symbol is no longer loaded, and upstream may have new uses of it");
  weigh (lists, item);
  if (count == 1)
    return are_equal (item, vc_list_at (upstream, at));
  lists->merge->partly = TRUE;
  return !item->has_twin && has_simply_gone (lists, index);
}

/* Has the step put a keyword before values that were there? That changes upstream's too. */
static gboolean
takes_over_values (const Lists *lists, const VcListItem *item)
{
  for (guint i = 0; item->kind == VC_ITEM_WORDS && i < item->items->len; i++)
    if (count_in (lists->of[VC_MERGE_BASE], vc_list_at (item, i))
        >= count_in (lists->of[VC_MERGE_STEP], vc_list_at (item, i)))
      return TRUE;
  return FALSE;
}

/* Has upstream put one of the values of @item in another part of the statement? */
static gboolean
is_in_another_part (const Lists *lists, const VcListItem *item)
{
  for (guint i = 0; item->items != NULL && i < item->items->len; i++)
    if (is_in_another_part (lists, vc_list_at (item, i)))
      return TRUE;
  return item->sorts_as != NULL
         && count_in (lists->statements[VC_MERGE_UPSTREAM], item)
                > count_in (lists->statements[VC_MERGE_BASE], item);
}

/* Has upstream renamed the step's item at @index, which may be out of range? */
static gboolean
is_renamed (const Lists *lists, guint index)
{
  const VcListItem *step = lists->of[VC_MERGE_STEP];
  const VcListItem *item = index < step->items->len ? vc_list_at (step, index) : NULL;
  return item != NULL && !has (lists, VC_MERGE_UPSTREAM, item)
         && has_lookalike (lists, VC_MERGE_UPSTREAM, item);
}

static gboolean
is_label (const VcListItem *item)
{
  return item->sorts_as[0] == ':' || strstr (item->sorts_as, "//") != NULL;
}

/* Does the base's file name @value, and upstream's no longer? */
static gboolean
is_given_up (const Lists *lists, const VcListItem *value)
{
  return value->is_plain && count_in (lists->merge->files[VC_MERGE_UPSTREAM]->root, value) == 0
         && gain_in_file (lists, VC_MERGE_UPSTREAM, value) < 0;
}

/* The same for the repository of a label, or for the target if it is one of this file. */
static gboolean
points_to_nothing (const Lists *lists, const VcListItem *label)
{
  const char *text = label->sorts_as;
  g_autofree char *name = NULL;
  if (text[0] == ':')
    name = g_strdup_printf ("\"%s\"", text + 1);
  else if (text[0] == '@')
    name = g_strndup (text, strcspn (text, "/") + 1);
  const VcListFile *const *files = lists->merge->files;
  return name != NULL && vc_text_count_words (files[VC_MERGE_UPSTREAM]->bytes, name) == 0
         && vc_text_count_words (files[VC_MERGE_BASE]->bytes, name) > 0;
}

/* Can the step's item at @index, which upstream's list lacks, be added to it? */
static gboolean
may_add (const Lists *lists, guint index)
{
  const VcListItem *item = vc_list_at (lists->of[VC_MERGE_STEP], index);
  if (item->is_fixed || takes_over_values (lists, item) || is_in_another_part (lists, item))
    return FALSE;
  /* The step has moved or repeated a file that upstream no longer builds. */
  if (is_given_up (lists, item) && !is_label (item))
    return FALSE;
  if (item->is_plain && (is_given_up (lists, item) || points_to_nothing (lists, item)))
    doubt (lists->merge, "a new item names something that upstream's file no longer has");
  else if (has_lookalike (lists, VC_MERGE_UPSTREAM, item))
    doubt (lists->merge, "upstream has added an item with a like name, which may do the same");
  else if (is_renamed (lists, index - 1) || is_renamed (lists, index + 1))
    doubt (lists->merge, "upstream has renamed the items next to a new one");
  else if (item->is_plain && !is_label (item) && gain_in_file (lists, VC_MERGE_UPSTREAM, item) > 0)
    doubt (lists->merge, "upstream has put a new item in another list of this file");
  weigh (lists, item);
  return TRUE;
}

/* Adds the step's new items to @places, which maps an index in upstream's list to a GPtrArray.
 * @added are their indexes. */
static gboolean
plan_additions (const Lists *lists, const GArray *added, GHashTable *places)
{
  const VcListItem *upstream = lists->of[VC_MERGE_UPSTREAM], *step = lists->of[VC_MERGE_STEP];
  guint place = 0;
  gboolean is_there = FALSE;
  /* Backwards, since a comment goes where the item below it goes. */
  for (guint i = added->len; i-- > 0;)
    {
      guint index = g_array_index (added, guint, i), at;
      VcListItem *item = vc_list_at (step, index);
      gboolean is_comment = item->kind == VC_ITEM_COMMENT;
      if (!is_comment || i + 1 == added->len || g_array_index (added, guint, i + 1) != index + 1)
        {
          place = vc_list_place (lists->of, index);
          is_there = vc_list_find (upstream, item, &at) > 0 && !has (lists, VC_MERGE_BASE, item);
        }
      if (!is_comment)
        {
          gboolean fits = is_there ? are_equal (item, vc_list_at (upstream, at))
                                   : !has (lists, VC_MERGE_BASE, item) && may_add (lists, index);
          if (!fits)
            return FALSE;
          lists->merge->partly |= is_there;
          weigh (lists, item);
        }
      else if (!upstream->any_order)
        weigh (lists, item);
      if (is_there)
        continue;
      if (!g_hash_table_contains (places, GUINT_TO_POINTER (place)))
        g_hash_table_insert (places, GUINT_TO_POINTER (place), g_ptr_array_new ());
      g_ptr_array_insert (g_hash_table_lookup (places, GUINT_TO_POINTER (place)), 0, item);
    }
  return TRUE;
}

static gboolean
add_items (const Lists *lists, const GArray *added)
{
  const VcListMerge *merge = lists->merge;
  const VcListItem *upstream = lists->of[VC_MERGE_UPSTREAM];
  g_autoptr (GHashTable) places
      = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  gboolean ok = plan_additions (lists, added, places);
  for (guint place = 0; ok && place <= upstream->items->len; place++)
    {
      GPtrArray *items = g_hash_table_lookup (places, GUINT_TO_POINTER (place));
      if (items == NULL)
        continue;
      vc_list_sort_like (lists->of, items);
      ok = vc_list_insert (merge->edits, merge->files[VC_MERGE_UPSTREAM], upstream, place,
                           merge->files[VC_MERGE_STEP], items);
    }
  return ok;
}

static gboolean
remove_items (const Lists *lists, GHashTable *doomed)
{
  const VcListItem *upstream = lists->of[VC_MERGE_UPSTREAM];
  g_autoptr (GPtrArray) items = g_ptr_array_new ();
  for (guint i = 0; i < upstream->items->len; i++)
    if (g_hash_table_contains (doomed, vc_list_at (upstream, i)))
      g_ptr_array_add (items, vc_list_at (upstream, i));
  return items->len == 0
         || vc_list_remove (lists->merge->edits, lists->merge->files[VC_MERGE_UPSTREAM], upstream,
                            items);
}

/* Merges an item that the base and the step both have. */
static gboolean
merge_within (const Lists *outer, const VcListItem *base, const VcListItem *step)
{
  VcListMerge *merge = outer->merge;
  if (!is_kept (merge, base->note, step->note))
    return FALSE;
  if (is_kept (merge, base->span, step->span))
    return TRUE;
  guint at;
  if (base->items == NULL || g_strcmp0 (base->head, step->head) != 0
      || vc_list_find (outer->of[VC_MERGE_BASE], base, NULL) != 1
      || vc_list_find (outer->of[VC_MERGE_UPSTREAM], base, &at) != 1)
    return FALSE;

  const VcListItem *upstream = vc_list_at (outer->of[VC_MERGE_UPSTREAM], at);
  Lists lists = { merge, outer->statements, { base, upstream, step } };
  if (outer->statements == NULL)
    {
      lists.statements = lists.of;
      if (g_strcmp0 (base->detail, upstream->detail) != 0)
        doubt (merge, "upstream has the list under another condition, or in another function");
    }
  else if (base->has_twin || upstream->has_twin)
    doubt (merge, "there are several such lists, and the one that starts alike was taken");
  if (g_strcmp0 (base->head, upstream->head) != 0)
    doubt (merge, "upstream makes the target with another rule");
  return merge_items (&lists);
}

/* Is upstream's list still made as the base's was? Gives FALSE if it is a value of another kind. */
static gboolean
check_shape (const Lists *lists, gboolean changes_here)
{
  const VcListItem *base = lists->of[VC_MERGE_BASE], *upstream = lists->of[VC_MERGE_UPSTREAM];
  guint kept = 0;
  for (guint i = 0; i < base->items->len; i++)
    kept += has (lists, VC_MERGE_UPSTREAM, vc_list_at (base, i));
  if (changes_here && 2 * kept < base->items->len)
    doubt (lists->merge, "upstream has replaced most of the list");

  for (guint i = 0; base->kind == VC_ITEM_SUM && i < upstream->items->len; i++)
    {
      const VcListItem *term = vc_list_at (upstream, i);
      gboolean hides_items = term->kind == VC_ITEM_VALUE || strstr (term->key, "glob") != NULL;
      if (hides_items && is_only_in (lists, VC_MERGE_UPSTREAM, term))
        doubt (lists->merge, "upstream now takes items from elsewhere too, so one may come twice");
    }
  return base->kind != VC_ITEM_SUM || !changes_here || kept > 0
         || are_equal (upstream, lists->of[VC_MERGE_STEP]);
}

static gboolean
has_from (const VcListItem *list, guint index, const VcListItem *item)
{
  guint last;
  return vc_list_find (list, item, &last) > 0 && last >= index;
}

static gboolean
merge_items (const Lists *lists)
{
  const VcListItem *base = lists->of[VC_MERGE_BASE], *step = lists->of[VC_MERGE_STEP];
  g_autoptr (GHashTable) doomed = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) added = g_array_new (FALSE, FALSE, sizeof (guint));
  gboolean ok = TRUE;
  for (guint i = 0, j = 0; ok && (i < base->items->len || j < step->items->len);)
    {
      const VcListItem *old = i < base->items->len ? vc_list_at (base, i) : NULL;
      const VcListItem *new = j < step->items->len ? vc_list_at (step, j) : NULL;
      if (old != NULL && new != NULL && vc_list_items_match (old, new))
        ok = merge_within (lists, vc_list_at (base, i++), vc_list_at (step, j++));
      else if (old != NULL && !has_from (step, j, old))
        ok = plan_removal (lists, i++, doomed);
      else
        {
          /* An item that the step has moved shows up as one that it adds a second time. */
          g_array_append_val (added, j);
          j++;
        }
    }
  if (lists->merge->pass == VC_PASS_REMOVE)
    return ok && remove_items (lists, doomed);
  return ok && check_shape (lists, added->len > 0 || g_hash_table_size (doomed) > 0)
         && add_items (lists, added);
}

gboolean
vc_list_merge (VcListMerge *merge, const VcListItem *base, const VcListItem *step)
{
  Lists files = { .merge = merge };
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    files.of[side] = merge->files[side]->root;
  return vc_list_items_match (base, step) && merge_within (&files, base, step);
}
