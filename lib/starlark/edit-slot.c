#include "starlark/edit-slot.h"

#include "base/error.h"

#include <string.h>

gboolean
vc_slot_refuse (const VcSlot *slot, const char *problem, const char *hint, GError **error)
{
  vc_error_set_at (error, VC_ERROR_CONFLICT, slot->syntax->name, slot->line, "%s %s", slot->key,
                   problem);
  vc_error_hint (error, "%s", hint);
  return FALSE;
}

const VcExpr *
vc_slot_value (const VcSlot *slot)
{
  return slot->values->len > 0 ? slot->values->pdata[0] : NULL;
}

gboolean
vc_slot_equals (const VcSlot *slot, const VcExpr *value, const VcExpr *operand)
{
  g_autofree char *left = vc_literal_identity (value, slot->package);
  g_autofree char *right = vc_literal_identity (operand, slot->package);
  return g_strcmp0 (left, right) == 0;
}

char
vc_quote_in (const VcSyntax *syntax, const VcExpr *node, char otherwise)
{
  if (node != NULL && node->kind == VC_EXPR_STRING)
    return ((const char *) g_bytes_get_data (syntax->text, NULL))[node->span.end - 1];
  for (guint i = 0; node != NULL && i < node->count; i++)
    {
      char quote = vc_quote_in (syntax, node->children[i], 0);
      if (quote != 0)
        return quote;
    }
  return otherwise;
}

static char *
entry_source (const VcSlot *slot, const char *key, const char *value)
{
  VcExpr string = { .kind = VC_EXPR_STRING, .text = key };
  g_autofree char *quoted = vc_literal_source (&string, slot->quote, FALSE);
  return g_strconcat (quoted, ": ", value, NULL);
}

/* `key = ` or `key=`, as the call's other arguments have it. */
static char *
keyword_source (const VcSlot *slot, const char *value)
{
  const VcExpr *name = vc_expr_keyword (slot->container, "name");
  gboolean tight
      = name != NULL && name->span.start + strlen ("name=") == name->children[0]->span.start;
  return g_strconcat (slot->key, tight ? "=" : " = ", value, NULL);
}

void
vc_slot_put (VcSlot *slot, const char *source)
{
  if (vc_slot_value (slot) != NULL)
    {
      vc_starlark_replace (slot->edits, slot->syntax, vc_slot_value (slot)->span, source);
      return;
    }
  gboolean dict = slot->container->kind == VC_EXPR_DICT;
  g_autofree char *member
      = dict ? entry_source (slot, slot->key, source) : keyword_source (slot, source);
  const char *texts[] = { member, NULL };
  const VcExpr *last = dict && slot->container->count > 0
                           ? slot->container->children[slot->container->count - 1]
                           : NULL;
  if (last != NULL && last == vc_place_member (slot->container, VC_DEFAULT_CONDITION, ""))
    vc_items_insert (slot->edits, slot->syntax, slot->container, slot->container->count - 1, texts);
  else
    vc_items_append (slot->edits, slot->syntax, slot->container, texts);
}

char *
vc_slot_select_source (const VcSlot *slot, const char *value, const char *otherwise)
{
  g_autofree char *chosen = entry_source (slot, slot->branch, value);
  g_autofree char *rest = entry_source (slot, VC_DEFAULT_CONDITION, otherwise);
  const char *entries[]
      = { chosen, strcmp (slot->branch, VC_DEFAULT_CONDITION) != 0 ? rest : NULL, NULL };
  g_autofree char *dict = vc_starlark_join ("{}", entries, slot->stacked);
  return g_strconcat ("select(", dict, ")", NULL);
}

GPtrArray *
vc_slot_terms (const VcSlot *slot)
{
  GPtrArray *terms = g_ptr_array_new ();
  for (guint i = 0; i < slot->values->len; i++)
    vc_place_terms (slot->values->pdata[i], terms);
  return terms;
}

void
vc_slot_enter (VcSlot *slot, const VcExpr *container, const char *key)
{
  const VcExpr *member = vc_place_member (container, key, slot->package);
  slot->container = container;
  slot->key = key;
  slot->line = (member != NULL ? member : container)->line;
  slot->stacked = vc_items_are_stacked (slot->syntax, container);
  slot->quote
      = vc_quote_in (slot->syntax, member, vc_quote_in (slot->syntax, container, slot->quote));
  g_ptr_array_set_size (slot->values, 0);
  if (member != NULL)
    g_ptr_array_add (slot->values, (VcExpr *) vc_member_value (member));
}

void
vc_slot_enter_branch (VcSlot *slot)
{
  g_autoptr (GPtrArray) terms = vc_slot_terms (slot);
  g_autoptr (GPtrArray) values = g_ptr_array_new ();
  const VcExpr *chosen = NULL;
  guint selects = 0;
  for (guint i = terms->len; i-- > 0;)
    {
      const VcExpr *dict = vc_place_select (terms->pdata[i]);
      const VcExpr *entry = dict ? vc_place_member (dict, slot->branch, slot->package) : NULL;
      selects += dict != NULL;
      if (entry != NULL || (dict != NULL && values->len == 0))
        chosen = dict;
      if (entry != NULL)
        g_ptr_array_insert (values, 0, (VcExpr *) vc_member_value (entry));
    }
  if (chosen == NULL || (values->len == 0 && selects > 1))
    return;
  vc_slot_enter (slot, chosen, g_steal_pointer (&slot->branch));
  g_ptr_array_set_size (slot->values, 0);
  g_ptr_array_extend (slot->values, values, NULL, NULL);
}

gboolean
vc_slot_set (VcSlot *slot, const VcExpr *operand, GError **error)
{
  if (slot->branch != NULL)
    vc_slot_enter_branch (slot);
  const VcExpr *value = vc_slot_value (slot);
  if (slot->values->len > 1)
    return vc_slot_refuse (slot, "is put together in several places", "use `add` and `remove`",
                           error);
  if (slot->branch == NULL && value != NULL && vc_slot_equals (slot, value, operand))
    return TRUE;

  gboolean laid_out = value != NULL && value->kind == VC_EXPR_LIST && value->count > 1;
  g_autofree char *source = vc_literal_source (
      operand, slot->quote, laid_out ? vc_items_are_stacked (slot->syntax, value) : slot->stacked);
  if (slot->branch == NULL)
    {
      vc_slot_put (slot, source);
      return TRUE;
    }

  /* What was there becomes the default branch, and keeps its bytes. */
  g_autofree char *select = vc_slot_select_source (slot, source, value != NULL ? "\1" : "None");
  char *hole = strchr (select, '\1');
  g_autoptr (GPtrArray) terms = vc_slot_terms (slot);
  for (guint i = 0; i < terms->len; i++)
    if (vc_place_select (terms->pdata[i]) != NULL)
      return vc_slot_refuse (slot, "has several select() calls, and none has that branch",
                             "`add` with `branch` makes another", error);
  if (hole == NULL)
    {
      vc_slot_put (slot, select);
      return TRUE;
    }
  *hole = '\0';
  vc_starlark_wrap (slot->edits, slot->syntax, value, select, hole + 1);
  return TRUE;
}
