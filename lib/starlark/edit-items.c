/* `add` and `remove`. */
#include "starlark/edit-slot.h"

#include "base/error.h"

#include <string.h>

static gboolean
is_none (const VcExpr *value)
{
  return value == NULL || (value->kind == VC_EXPR_NAME && strcmp (value->text, "None") == 0);
}

/* A list's items; anything else is a list of itself. */
static guint
item_count (const VcExpr *operand)
{
  return operand->kind == VC_EXPR_LIST ? operand->count : 1;
}

static const VcExpr *
item_at (const VcExpr *operand, guint index)
{
  return operand->kind == VC_EXPR_LIST ? operand->children[index] : operand;
}

/* An option and its argument, such as "-include", "a.h", are there or not as a pair. */
static gboolean
starts_pair (const VcExpr *operand, guint index)
{
  if (index + 1 >= item_count (operand))
    return FALSE;
  const VcExpr *option = item_at (operand, index);
  const VcExpr *next = item_at (operand, index + 1);
  return option->kind == VC_EXPR_STRING && next->kind == VC_EXPR_STRING && option->text[0] == '-'
         && strchr (option->text, '=') == NULL
         && (next->text[0] != '-' || g_str_has_prefix (option->text, "-X")
             || strcmp (option->text, "-mllvm") == 0);
}

/* The identity of the @width items of @list from @index; NULL if they are not all literals. */
static char *
run_identity (const VcSlot *slot, const VcExpr *list, guint index, guint width)
{
  if (index + width > item_count (list))
    return NULL;
  g_autofree char *first = vc_literal_identity (item_at (list, index), slot->package);
  if (width == 1 || first == NULL)
    return g_steal_pointer (&first);
  g_autofree char *second = run_identity (slot, list, index + 1, 1);
  return second != NULL ? g_strdup_printf ("%zu %s%s", strlen (first), first, second) : NULL;
}

static GHashTable *
set_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

/* Adds the identity of each item of @lists, and of each two neighbours, to @present. */
static void
note_items (const VcSlot *slot, const GPtrArray *lists, GHashTable *present)
{
  for (guint i = 0; i < lists->len; i++)
    {
      const VcExpr *list = lists->pdata[i];
      for (guint j = 0; list->kind == VC_EXPR_LIST && j < list->count * 2; j++)
        {
          char *identity = run_identity (slot, list, j / 2, 1 + j % 2);
          if (identity != NULL)
            g_hash_table_add (present, identity);
        }
    }
}

/* The source texts of the items of @operand that are not @present. */
static GStrv
new_items (const VcSlot *slot, const VcExpr *operand, GHashTable *present)
{
  g_autoptr (GStrvBuilder) texts = g_strv_builder_new ();
  for (guint i = 0, width; i < item_count (operand); i += width)
    {
      width = 1 + starts_pair (operand, i);
      gboolean is_new = g_hash_table_add (present, run_identity (slot, operand, i, width));
      for (guint j = i; is_new && j < i + width; j++)
        {
          g_autofree char *text = vc_literal_source (item_at (operand, j), slot->quote, FALSE);
          g_strv_builder_add (texts, text);
        }
    }
  return g_strv_builder_end (texts);
}

static gboolean
add_entries (VcSlot *slot, const VcExpr *dict, const VcExpr *operand, GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  for (guint i = 0; i < operand->count; i++)
    {
      const VcExpr *entry = operand->children[i];
      const VcExpr *there = vc_place_member (dict, entry->children[0]->text, slot->package);
      if (there == NULL)
        g_ptr_array_add (texts, vc_literal_source (entry, slot->quote, FALSE));
      else if (!vc_slot_equals (slot, vc_member_value (there), vc_member_value (entry)))
        return vc_slot_refuse (slot, "has that key already, with another value",
                               "`remove` the key in the same step", error);
    }
  vc_items_append (slot->edits, slot->syntax, dict, (const char **) texts->pdata);
  return TRUE;
}

static gboolean
may_be_list (const VcExpr *term)
{
  static const char *const others[] = { "True", "False", NULL };
  const VcExpr *dict = vc_place_select (term);
  if (dict != NULL && dict->count > 0)
    return may_be_list (vc_member_value (dict->children[0]));
  return term->kind != VC_EXPR_STRING && term->kind != VC_EXPR_INT && term->kind != VC_EXPR_DICT
         && term->kind != VC_EXPR_TUPLE && term->kind != VC_EXPR_FLOAT
         && !(term->kind == VC_EXPR_BINARY && term->op == VC_OP_PERCENT)
         && !(term->kind == VC_EXPR_NAME && g_strv_contains (others, term->text));
}

static gboolean
add_items (VcSlot *slot, const VcExpr *operand, GHashTable *present, GError **error)
{
  g_autoptr (GPtrArray) terms = vc_slot_terms (slot);
  const VcExpr *list = NULL;
  for (guint i = 0; i < terms->len; i++)
    {
      const VcExpr *term = terms->pdata[i];
      if (!may_be_list (term))
        return vc_slot_refuse (slot, "is not a list", "`set` gives it another value", error);
      if (term->kind == VC_EXPR_LIST && slot->branch == NULL
          && (list == NULL || term->span.end <= vc_slot_value (slot)->span.end))
        list = term;
    }
  note_items (slot, terms, present);
  slot->quote = vc_quote_in (slot->syntax, list, slot->quote);
  g_auto (GStrv) texts = new_items (slot, operand, present);
  if (list != NULL)
    vc_items_append (slot->edits, slot->syntax, list, (const char **) texts);
  if (list != NULL || texts[0] == NULL)
    return TRUE;

  g_autofree char *items
      = vc_starlark_join ("[]", (const char **) texts, slot->stacked && texts[1] != NULL);
  g_autofree char *term
      = slot->branch != NULL ? vc_slot_select_source (slot, items, "[]") : g_strdup (items);
  if (is_none (vc_slot_value (slot)))
    vc_slot_put (slot, term);
  else
    vc_starlark_extend (slot->edits, slot->syntax, vc_slot_value (slot), term);
  return TRUE;
}

gboolean
vc_slot_add (VcSlot *slot, const VcExpr *operand, GError **error)
{
  g_autoptr (GHashTable) present = set_new ();
  gboolean keyed = slot->container != NULL && slot->container->kind == VC_EXPR_DICT;
  if (slot->branch != NULL)
    {
      /* What every branch has already would be a duplicate in one. */
      g_autoptr (GPtrArray) terms = vc_slot_terms (slot);
      note_items (slot, terms, present);
      vc_slot_enter_branch (slot);
    }

  const VcExpr *value = vc_slot_value (slot);
  gboolean scalar = operand->kind != VC_EXPR_LIST && operand->kind != VC_EXPR_DICT;
  if (scalar && value != NULL && vc_slot_equals (slot, value, operand))
    return TRUE;
  if (is_none (value) && (operand->kind == VC_EXPR_DICT || (scalar && keyed)))
    return vc_slot_set (slot, operand, error);
  if (operand->kind != VC_EXPR_DICT)
    return add_items (slot, operand, present, error);
  if (value->kind != VC_EXPR_DICT || slot->branch != NULL)
    return vc_slot_refuse (slot, "is not a plain dict", "give `add` a list, or use `set`", error);
  return add_entries (slot, value, operand, error);
}

static void
note_absent (const VcSlot *slot, const VcExpr *item)
{
  g_autofree char *source = vc_literal_source (item, '"', FALSE);
  GError *error = NULL;
  vc_error_set_at (&error, VC_ERROR_CONFLICT, slot->syntax->name, slot->line,
                   "%s has no %s to remove%s%s", slot->key, source,
                   slot->branch != NULL ? " in a branch " : "",
                   slot->branch != NULL ? slot->branch : "");
  if (*slot->absent == NULL)
    *slot->absent = error;
  else
    g_error_free (error);
}

void
vc_slot_remove_members (VcSlot *slot, const VcExpr *container, const VcExpr *operand)
{
  g_autoptr (GHashTable) doomed = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < item_count (operand); i++)
    {
      const VcExpr *key = item_at (operand, i);
      const VcExpr *member
          = key->kind == VC_EXPR_STRING ? vc_place_member (container, key->text, "") : NULL;
      if (member == NULL)
        note_absent (slot, key);
      g_hash_table_add (doomed, (VcExpr *) member);
    }
  g_autoptr (GPtrArray) members = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (guint i = 0; i < container->count; i++)
    if (g_hash_table_contains (doomed, container->children[i]))
      g_ptr_array_add (members, (VcExpr *) container->children[i]);
  vc_items_remove (slot->edits, slot->syntax, container, (const VcExpr **) members->pdata);
}

static void
remove_from_list (VcSlot *slot, const VcExpr *list, GHashTable *doomed)
{
  g_autoptr (GPtrArray) items = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (guint i = 0; i < list->count; i++)
    {
      g_autofree char *pair = run_identity (slot, list, i, 2);
      g_autofree char *single = run_identity (slot, list, i, 1);
      if (pair != NULL && g_hash_table_contains (doomed, pair))
        g_ptr_array_add (items, (VcExpr *) list->children[i++]);
      else if (single == NULL || !g_hash_table_contains (doomed, single))
        continue;
      g_ptr_array_add (items, (VcExpr *) list->children[i]);
    }
  vc_items_remove (slot->edits, slot->syntax, list, (const VcExpr **) items->pdata);
}

gboolean
vc_slot_remove (VcSlot *slot, const VcExpr *operand, G_GNUC_UNUSED GError **error)
{
  if (slot->branch != NULL)
    vc_slot_enter_branch (slot);
  const VcExpr *value = vc_slot_value (slot);
  if (slot->branch == NULL && value != NULL && value->kind == VC_EXPR_DICT)
    {
      vc_slot_remove_members (slot, value, operand);
      return TRUE;
    }

  g_autoptr (GPtrArray) lists = g_ptr_array_new ();
  for (guint i = 0; slot->branch == NULL && i < slot->values->len; i++)
    vc_place_lists (slot->values->pdata[i], lists);
  g_autoptr (GHashTable) present = set_new ();
  g_autoptr (GHashTable) doomed = set_new ();
  note_items (slot, lists, present);
  for (guint i = 0, width; i < item_count (operand); i += width)
    {
      width = 1 + starts_pair (operand, i);
      char *identity = run_identity (slot, operand, i, width);
      if (!g_hash_table_contains (present, identity))
        note_absent (slot, item_at (operand, i + width - 1));
      g_hash_table_add (doomed, identity);
    }
  for (guint i = 0; i < lists->len; i++)
    remove_from_list (slot, lists->pdata[i], doomed);
  return TRUE;
}
