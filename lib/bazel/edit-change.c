#include "bazel/edit-change.h"

#include "base/error.h"
#include "base/path.h"
#include "bazel/edit-place.h"
#include "bazel/edit.h"

#include <string.h>

/* One value of the file, or the place where it would be, and the edits to it. */
typedef struct
{
  const VcSyntax *syntax;
  const char *package;
  const char *branch;
  const VcExpr *container; /* the CALL or DICT that has it or would; NULL for a variable */
  const char *key;         /* its name there, or the variable's */
  GPtrArray *values;       /* none if it is absent; several for a variable with `+=` */
  guint line;
  char quote;
  gboolean stacked; /* how a new list is laid out */
  VcEdits *edits;
  GError **absent; /* gains what was not there to remove */
} Slot;

typedef gboolean (*Verb) (Slot *slot, const VcExpr *operand, GError **error);

static gboolean
refuse (const Slot *slot, const char *problem, const char *hint, GError **error)
{
  return vc_fail (error, VC_ERROR_CONFLICT, "%s:%u: %s %s\nhint: %s", slot->syntax->name,
                  slot->line, slot->key, problem, hint);
}

static const VcExpr *
first_value (const Slot *slot)
{
  return slot->values->len > 0 ? slot->values->pdata[0] : NULL;
}

static gboolean
is_none (const VcExpr *value)
{
  return value == NULL || (value->kind == VC_EXPR_NAME && strcmp (value->text, "None") == 0);
}

static gboolean
same_literal (const Slot *slot, const VcExpr *value, const VcExpr *operand)
{
  g_autofree char *left = vc_literal_identity (value, slot->package);
  g_autofree char *right = vc_literal_identity (operand, slot->package);
  return g_strcmp0 (left, right) == 0;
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

/* The quote of the first string in @node, or @otherwise. */
static char
quote_in (const VcSyntax *syntax, const VcExpr *node, char otherwise)
{
  if (node != NULL && node->kind == VC_EXPR_STRING)
    return ((const char *) g_bytes_get_data (syntax->text, NULL))[node->span.end - 1];
  for (guint i = 0; node != NULL && i < node->count; i++)
    {
      char quote = quote_in (syntax, node->children[i], 0);
      if (quote != 0)
        return quote;
    }
  return otherwise;
}

static char *
entry_source (const Slot *slot, const char *key, const char *value)
{
  VcExpr string = { .kind = VC_EXPR_STRING, .text = key };
  g_autofree char *quoted = vc_literal_source (&string, slot->quote, FALSE);
  return g_strconcat (quoted, ": ", value, NULL);
}

/* `key = ` or `key=`, as the call's other arguments have it. */
static char *
keyword_source (const Slot *slot, const char *value)
{
  const VcExpr *name = vc_expr_keyword (slot->container, "name");
  gboolean tight
      = name != NULL && name->span.start + strlen ("name=") == name->children[0]->span.start;
  return g_strconcat (slot->key, tight ? "=" : " = ", value, NULL);
}

/* Makes @source the whole value. */
static void
put_value (Slot *slot, const char *source)
{
  if (first_value (slot) != NULL)
    {
      vc_starlark_replace (slot->edits, slot->syntax, first_value (slot)->span, source);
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

static char *
select_source (const Slot *slot, const char *value, const char *otherwise)
{
  g_autofree char *chosen = entry_source (slot, slot->branch, value);
  g_autofree char *rest = entry_source (slot, VC_DEFAULT_CONDITION, otherwise);
  const char *entries[]
      = { chosen, strcmp (slot->branch, VC_DEFAULT_CONDITION) != 0 ? rest : NULL, NULL };
  g_autofree char *dict = vc_starlark_join ("{}", entries, slot->stacked);
  return g_strconcat ("select(", dict, ")", NULL);
}

static GPtrArray *
terms_of (const Slot *slot)
{
  GPtrArray *terms = g_ptr_array_new ();
  for (guint i = 0; i < slot->values->len; i++)
    vc_place_terms (slot->values->pdata[i], terms);
  return terms;
}

static void
enter (Slot *slot, const VcExpr *container, const char *key)
{
  const VcExpr *member = vc_place_member (container, key, slot->package);
  slot->container = container;
  slot->key = key;
  slot->line = (member != NULL ? member : container)->line;
  slot->stacked = vc_items_are_stacked (slot->syntax, container);
  slot->quote = quote_in (slot->syntax, member, quote_in (slot->syntax, container, slot->quote));
  g_ptr_array_set_size (slot->values, 0);
  if (member != NULL)
    g_ptr_array_add (slot->values, (VcExpr *) vc_member_value (member));
}

/* Moves @slot to its branch: in each select() that has it, or else in the only one. Where there is
 * no such select(), slot->branch stays set. */
static void
enter_branch (Slot *slot)
{
  g_autoptr (GPtrArray) terms = terms_of (slot);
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
  if (values->len == 0 && selects != 1)
    return;
  enter (slot, chosen, g_steal_pointer (&slot->branch));
  g_ptr_array_set_size (slot->values, 0);
  g_ptr_array_extend (slot->values, values, NULL, NULL);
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
run_identity (const Slot *slot, const VcExpr *list, guint index, guint width)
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
note_items (const Slot *slot, const GPtrArray *lists, GHashTable *present)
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
new_items (const Slot *slot, const VcExpr *operand, GHashTable *present)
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
add_entries (Slot *slot, const VcExpr *dict, const VcExpr *operand, GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  for (guint i = 0; i < operand->count; i++)
    {
      const VcExpr *entry = operand->children[i];
      const VcExpr *there = vc_place_member (dict, entry->children[0]->text, slot->package);
      if (there == NULL)
        g_ptr_array_add (texts, vc_literal_source (entry, slot->quote, FALSE));
      else if (!same_literal (slot, vc_member_value (there), vc_member_value (entry)))
        return refuse (slot, "has that key already, with another value",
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
add_items (Slot *slot, const VcExpr *operand, GHashTable *present, GError **error)
{
  g_autoptr (GPtrArray) terms = terms_of (slot);
  const VcExpr *list = NULL;
  for (guint i = 0; i < terms->len; i++)
    {
      const VcExpr *term = terms->pdata[i];
      if (!may_be_list (term))
        return refuse (slot, "is not a list", "`set` gives it another value", error);
      if (term->kind == VC_EXPR_LIST && slot->branch == NULL
          && (list == NULL || term->span.end <= first_value (slot)->span.end))
        list = term;
    }
  note_items (slot, terms, present);
  slot->quote = quote_in (slot->syntax, list, slot->quote);
  g_auto (GStrv) texts = new_items (slot, operand, present);
  if (list != NULL)
    vc_items_append (slot->edits, slot->syntax, list, (const char **) texts);
  if (list != NULL || texts[0] == NULL)
    return TRUE;

  g_autofree char *items
      = vc_starlark_join ("[]", (const char **) texts, slot->stacked && texts[1] != NULL);
  g_autofree char *term
      = slot->branch != NULL ? select_source (slot, items, "[]") : g_strdup (items);
  if (is_none (first_value (slot)))
    put_value (slot, term);
  else
    vc_starlark_extend (slot->edits, slot->syntax, first_value (slot), term);
  return TRUE;
}

static gboolean
set (Slot *slot, const VcExpr *operand, GError **error)
{
  if (slot->branch != NULL)
    enter_branch (slot);
  const VcExpr *value = first_value (slot);
  if (slot->values->len > 1)
    return refuse (slot, "is put together in several places", "use `add` and `remove`", error);
  if (slot->branch == NULL && value != NULL && same_literal (slot, value, operand))
    return TRUE;

  gboolean laid_out = value != NULL && value->kind == VC_EXPR_LIST && value->count > 1;
  g_autofree char *source = vc_literal_source (
      operand, slot->quote, laid_out ? vc_items_are_stacked (slot->syntax, value) : slot->stacked);
  if (slot->branch == NULL)
    {
      put_value (slot, source);
      return TRUE;
    }

  /* What was there becomes the default branch, and keeps its bytes. */
  g_autofree char *select = select_source (slot, source, value != NULL ? "\1" : "None");
  char *hole = strchr (select, '\1');
  g_autoptr (GPtrArray) terms = terms_of (slot);
  for (guint i = 0; i < terms->len; i++)
    if (vc_place_select (terms->pdata[i]) != NULL)
      return refuse (slot, "has several select() calls, and none has that branch",
                     "`add` with `branch` makes another", error);
  if (hole == NULL)
    {
      put_value (slot, select);
      return TRUE;
    }
  *hole = '\0';
  vc_starlark_wrap (slot->edits, slot->syntax, value, select, hole + 1);
  return TRUE;
}

static gboolean
add (Slot *slot, const VcExpr *operand, GError **error)
{
  g_autoptr (GHashTable) present = set_new ();
  gboolean keyed = slot->container != NULL && slot->container->kind == VC_EXPR_DICT;
  if (slot->branch != NULL)
    {
      /* What every branch has already would be a duplicate in one. */
      g_autoptr (GPtrArray) terms = terms_of (slot);
      note_items (slot, terms, present);
      enter_branch (slot);
    }

  const VcExpr *value = first_value (slot);
  gboolean scalar = operand->kind != VC_EXPR_LIST && operand->kind != VC_EXPR_DICT;
  if (scalar && value != NULL && same_literal (slot, value, operand))
    return TRUE;
  if (is_none (value) && (operand->kind == VC_EXPR_DICT || (scalar && keyed)))
    return set (slot, operand, error);
  if (operand->kind != VC_EXPR_DICT)
    return add_items (slot, operand, present, error);
  if (value->kind != VC_EXPR_DICT || slot->branch != NULL)
    return refuse (slot, "is not a plain dict", "give `add` a list, or use `set`", error);
  return add_entries (slot, value, operand, error);
}

static void
note_absent (const Slot *slot, const VcExpr *item)
{
  g_autofree char *source = vc_literal_source (item, '"', FALSE);
  GError *error = NULL;
  vc_error_set (&error, VC_ERROR_CONFLICT, "%s:%u: %s has no %s to remove%s%s", slot->syntax->name,
                slot->line, slot->key, source, slot->branch != NULL ? " in a branch " : "",
                slot->branch != NULL ? slot->branch : "");
  if (*slot->absent == NULL)
    *slot->absent = error;
  else
    g_error_free (error);
}

static void
remove_members (Slot *slot, const VcExpr *container, const VcExpr *operand)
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
remove_from_list (Slot *slot, const VcExpr *list, GHashTable *doomed)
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

static gboolean
remove_items (Slot *slot, const VcExpr *operand, G_GNUC_UNUSED GError **error)
{
  if (slot->branch != NULL)
    enter_branch (slot);
  const VcExpr *value = first_value (slot);
  if (slot->branch == NULL && value != NULL && value->kind == VC_EXPR_DICT)
    {
      remove_members (slot, value, operand);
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

/* Points @slot at the target or the variable as a whole. */
static gboolean
find_subject (Slot *slot, const VcBazelChange *change, GError **error)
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
  slot->line = first_value (slot)->line;
  slot->quote = quote_in (slot->syntax, first_value (slot), '"');
  return TRUE;
}

/* @operand is an ENTRY that names a member of the subject, or is meant for the subject itself. */
static gboolean
edit_subject (Slot *slot, const VcBazelChange *change, Verb verb, const VcExpr *operand,
              GError **error)
{
  const VcExpr *subject = first_value (slot);
  if (operand->kind != VC_EXPR_ENTRY && change->target == NULL)
    return verb (slot, operand, error);
  if (operand->kind != VC_EXPR_ENTRY)
    {
      remove_members (slot, subject, operand);
      return TRUE;
    }

  const char *key = operand->children[0]->text;
  gboolean has_members = subject->kind == VC_EXPR_DICT
                         || (subject->kind == VC_EXPR_CALL && vc_place_select (subject) == NULL
                             && vc_starlark_is_name (key));
  gboolean itself = change->target == NULL && strcmp (key, change->variable) == 0;
  if (!has_members && !itself)
    return refuse (slot, "has no keys", "for a list, write the items alone: `add: [a, b]`", error);
  if (!itself)
    enter (slot, subject, key);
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
  Slot slot
      = { syntax, package, change->branch, .stacked = TRUE, .edits = edits, .absent = absent };
  if (syntax == NULL || !find_subject (&slot, change, error))
    return FALSE;
  g_autoptr (GPtrArray) values = slot.values;
  GBytes *edited = edit_subject (&slot, change, verb, operand, error)
                       ? vc_edits_apply (edits, *text, error)
                       : NULL;
  if (edited == NULL)
    return FALSE;
  g_bytes_unref (*text);
  *text = edited;
  return TRUE;
}

static gboolean
edit (GBytes **text, const char *name, const VcBazelChange *change, Verb verb, const char *literal,
      GError **absent, GError **error)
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
    if (!edit_once (text, name, change, verb, operand->children[i], absent, error))
      return FALSE;
  return TRUE;
}

GBytes *
vc_bazel_change (GBytes *text, const char *name, const VcBazelChange *change, GError **error)
{
  g_autoptr (GBytes) result = g_bytes_ref (text);
  g_autoptr (GError) absent = NULL;
  if (!edit (&result, name, change, remove_items, change->remove, &absent, error))
    return NULL;
  gboolean removed_some = !g_bytes_equal (text, result);
  if (!edit (&result, name, change, set, change->set, &absent, error)
      || !edit (&result, name, change, add, change->add, &absent, error))
    return NULL;

  gboolean was_made = g_bytes_equal (text, result) && (change->set != NULL || change->add != NULL);
  if (absent == NULL || was_made || change->may_be_gone)
    return g_steal_pointer (&result);
  return vc_fail_null (error, removed_some ? VC_ERROR_PARTLY : VC_ERROR_CONFLICT,
                       "%s\nhint: if it is gone for good, take it out of the step",
                       absent->message);
}
