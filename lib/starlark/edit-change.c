#include "starlark/edit-change.h"

#include "base/error.h"
#include "base/path.h"
#include "starlark/edit-slot.h"

#include <string.h>

typedef gboolean (*Verb) (VcSlot *slot, const VcExpr *operand, GError **error);

/* Points @slot at the target or the variable as a whole. */
static gboolean
find_subject (VcSlot *slot, const VcBazelChange *change, GError **error)
{
  if (change->target == NULL)
    slot->values = vc_place_variable (slot->syntax, change->variable, error);
  else
    {
      const VcExpr *call = vc_place_target (slot->syntax, change->target, error);
      if (call != NULL)
        g_ptr_array_add (slot->values = g_ptr_array_new (), (VcExpr *) call);
    }
  if (slot->values == NULL)
    return FALSE;
  slot->key = change->target != NULL ? change->target : change->variable;
  slot->line = vc_slot_value (slot)->line;
  slot->quote = vc_quote_in (slot->syntax, vc_slot_value (slot), '"');
  return TRUE;
}

/* @operand is an ENTRY that names a member of the subject, or is meant for the subject itself. */
static gboolean
edit_subject (VcSlot *slot, const VcBazelChange *change, Verb verb, const VcExpr *operand,
              GError **error)
{
  const VcExpr *subject = vc_slot_value (slot);
  if (operand->kind != VC_EXPR_ENTRY && change->target == NULL)
    return verb (slot, operand, error);
  if (operand->kind != VC_EXPR_ENTRY)
    {
      vc_slot_remove_members (slot, subject, operand);
      return TRUE;
    }

  const char *key = operand->children[0]->text;
  gboolean has_members = subject->kind == VC_EXPR_DICT
                         || (subject->kind == VC_EXPR_CALL && vc_place_select (subject) == NULL
                             && vc_starlark_is_name (key));
  gboolean itself = change->target == NULL && strcmp (key, change->variable) == 0;
  if (!has_members && !itself)
    return vc_slot_refuse (slot, "has no keys", "for a list, write the items alone: `add: [a, b]`",
                           error);
  if (!itself)
    vc_slot_enter (slot, subject, key);
  return verb (slot, operand->children[1], error);
}

/* The file is parsed again for each attribute, since two may be added at one place. */
static gboolean
edit_once (GBytes **text, const char *name, const VcBazelChange *change, Verb verb,
           const VcExpr *operand, GError **absent, GError **error)
{
  g_autoptr (VcSyntax) syntax = vc_syntax_parse (*text, name, error);
  g_autofree char *package = vc_path_parent (name);
  g_autoptr (VcEdits) edits = vc_edits_new ();
  VcSlot slot
      = { syntax, package, change->branch, .stacked = TRUE, .edits = edits, .absent = absent };
  if (syntax == NULL || !find_subject (&slot, change, error))
    return FALSE;
  GBytes *edited = edit_subject (&slot, change, verb, operand, error)
                       ? vc_edits_apply (edits, *text, error)
                       : NULL;
  g_ptr_array_unref (slot.values);
  if (edited == NULL)
    return FALSE;
  g_bytes_unref (*text);
  *text = edited;
  return TRUE;
}

static gboolean
edit (GBytes **text, const char *name, VcBazelChange *change, Verb verb, const char *literal,
      GStringChunk *names, GError **absent, GError **error)
{
  if (literal == NULL)
    return TRUE;
  g_autoptr (GBytes) bytes = g_bytes_new (literal, strlen (literal));
  g_autoptr (VcSyntax) syntax = vc_syntax_parse (bytes, "the step's value", error);
  if (syntax == NULL)
    return FALSE;
  const VcExpr *operand = syntax->root->children[0];
  if (operand->kind != VC_EXPR_DICT)
    return edit_once (text, name, change, verb, operand, absent, error);
  for (guint i = 0; i < operand->count; i++)
    {
      const VcExpr *entry = operand->children[i], *value = vc_member_value (entry);
      if (!edit_once (text, name, change, verb, entry, absent, error))
        return FALSE;
      /* The rest of the step follows a target that it renames. */
      if (verb == vc_slot_set && change->target != NULL && value->kind == VC_EXPR_STRING
          && strcmp (entry->children[0]->text, "name") == 0)
        change->target = g_string_chunk_insert (names, value->text);
    }
  return TRUE;
}

GBytes *
vc_bazel_change (GBytes *text, const char *name, const VcBazelChange *given, GError **error)
{
  VcBazelChange current = *given, *change = &current;
  g_autoptr (GStringChunk) names = g_string_chunk_new (64);
  g_autoptr (GBytes) result = g_bytes_ref (text);
  g_autoptr (GError) absent = NULL;
  if (!edit (&result, name, change, vc_slot_remove, change->remove, names, &absent, error))
    return NULL;
  gboolean removed_some = !g_bytes_equal (text, result);
  if (!edit (&result, name, change, vc_slot_set, change->set, names, &absent, error)
      || !edit (&result, name, change, vc_slot_add, change->add, names, &absent, error))
    return NULL;

  if (absent == NULL)
    return g_steal_pointer (&result);
  if (removed_some)
    absent->code = VC_ERROR_PARTLY;
  else if (g_bytes_equal (text, result))
    absent->code = VC_ERROR_LOOKS_DONE;
  vc_error_hint (&absent, "if it is gone for good, take it out of the step");
  g_propagate_error (error, g_steal_pointer (&absent));
  return NULL;
}

/* A name may stand for anything, so only strings, numbers and their containers count. */
static gboolean
is_literal (const VcExpr *value)
{
  if (value->kind == VC_EXPR_STRING || value->kind == VC_EXPR_INT)
    return TRUE;
  if (value->kind != VC_EXPR_LIST && value->kind != VC_EXPR_DICT && value->kind != VC_EXPR_ENTRY)
    return FALSE;
  for (guint i = 0; i < value->count; i++)
    if (!is_literal (value->children[i]))
      return FALSE;
  return TRUE;
}

/* Is @value a sum of literals, and of selects between literals? */
static gboolean
is_literal_sum (const VcExpr *value)
{
  g_autoptr (GPtrArray) terms = g_ptr_array_new ();
  vc_place_terms (value, terms);
  for (guint i = 0; i < terms->len; i++)
    {
      const VcExpr *branches = vc_place_select (terms->pdata[i]);
      if (!is_literal (branches != NULL ? branches : terms->pdata[i]))
        return FALSE;
    }
  return TRUE;
}

/* The same for the attributes of @call that @operand names, and for any `**` that may give them. */
static gboolean
has_literal_attributes (const VcExpr *call, const VcExpr *operand)
{
  for (guint i = 1; i < call->count; i++)
    if (call->children[i]->kind == VC_EXPR_SPREAD)
      return FALSE;
  for (guint i = 0; operand->kind == VC_EXPR_DICT && i < operand->count; i++)
    {
      const char *attribute = operand->children[i]->children[0]->text;
      const VcExpr *value = vc_member_value (vc_place_member (call, attribute, ""));
      if (value != NULL && !is_literal_sum (value))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_bazel_is_spelt_out (GBytes *text, const char *name, const VcBazelChange *change)
{
  g_autoptr (GBytes) literal = g_bytes_new (change->remove, strlen (change->remove));
  g_autoptr (VcSyntax) operand = vc_syntax_parse (literal, "the step's value", NULL);
  g_autoptr (VcSyntax) syntax = vc_syntax_parse (text, name, NULL);
  VcSlot slot = { .syntax = syntax };
  if (operand == NULL || syntax == NULL || !find_subject (&slot, change, NULL))
    return FALSE;
  g_autoptr (GPtrArray) values = slot.values;
  if (change->target != NULL)
    return has_literal_attributes (values->pdata[0], operand->root->children[0]);
  for (guint i = 0; i < values->len; i++)
    if (!is_literal_sum (values->pdata[i]))
      return FALSE;
  return TRUE;
}
