/* The lists of a Starlark file. */
#include "merge/lists-items.h"

#include "base/path.h"
#include "starlark/edit-place.h"
#include "starlark/edit.h"

#include <string.h>

typedef struct
{
  VcListFile *file;
  const char *package;
} Reader;

static void add_term (const Reader *reader, VcListItem *sum, const VcExpr *term);

static char *
key_of (const Reader *reader, const VcExpr *value)
{
  if (value->kind == VC_EXPR_STRING)
    return vc_literal_identity (value, reader->package);
  return vc_list_file_text (reader->file, value->span);
}

/* Records that @item is the children of @container from @first to @last. */
static void
take_up (VcListItem *item, const VcExpr *container, guint first, guint last)
{
  item->first = first;
  item->limit = last + 1;
  if (container->children[last]->comma != 0)
    item->end = container->children[last]->comma + 1;
}

static VcListItem *
add_container (VcListItem *list, char *key, const VcExpr *container)
{
  VcListItem *item = vc_list_add (list, VC_ITEM_COMMAS, key, container->span);
  item->open = container->open + 1;
  item->syntax = container;
  return item;
}

/* Even one value is a sum, so that `[a]` is still found in `[a] + select(...)`. */
static void
add_terms (const Reader *reader, VcListItem *sum, const VcExpr *value)
{
  if (value->kind != VC_EXPR_BINARY || value->op != VC_OP_PLUS)
    add_term (reader, sum, value);
  else
    for (guint i = 0; i < value->count; i++)
      add_term (reader, sum, value->children[i]);
}

static gboolean
starts_pair (const VcExpr *list, guint index)
{
  const VcExpr *const *items = list->children + index;
  return index + 1 < list->count && items[0]->kind == VC_EXPR_STRING
         && vc_option_takes (items[0]->text,
                             items[1]->kind == VC_EXPR_STRING ? items[1]->text : "");
}

static void
add_values (const Reader *reader, VcListItem *list, const VcExpr *container)
{
  for (guint i = 0; i < container->count; i++)
    {
      const VcExpr *value = container->children[i];
      guint first = i;
      char *key = key_of (reader, value);
      if (starts_pair (container, i))
        {
          g_autofree char *option = key;
          g_autofree char *argument = key_of (reader, container->children[++i]);
          key = g_strconcat (option, " ", argument, NULL);
        }
      VcSpan span = { value->span.start, container->children[i]->span.end };
      VcListItem *item = vc_list_add (list, VC_ITEM_VALUE, key, span);
      item->is_plain = value->kind == VC_EXPR_STRING;
      item->sorts_as = item->is_plain ? g_strdup (value->text) : NULL;
      take_up (item, container, first, i);
    }
}

static void
add_entries (const Reader *reader, VcListItem *list, const VcExpr *dict)
{
  for (guint i = 0; i < dict->count; i++)
    {
      const VcExpr *entry = dict->children[i];
      VcListItem *item
          = vc_list_add (list, VC_ITEM_SUM, key_of (reader, entry->children[0]), entry->span);
      item->open = entry->children[0]->span.end;
      item->any_order = list->any_order;
      item->is_last = strstr (item->key, VC_DEFAULT_CONDITION) != NULL;
      take_up (item, dict, i, i);
      add_terms (reader, item, vc_member_value (entry));
    }
}

static gboolean
is_set_of_names (const VcExpr *call, const char *attribute)
{
  static const char *const attributes[]
      = { "srcs", "hdrs", "textual_hdrs", "deps", "data", "visibility", "tags", NULL };
  return vc_expr_keyword (call, "name") != NULL && g_strv_contains (attributes, attribute);
}

static void
add_arguments (const Reader *reader, VcListItem *list, const VcExpr *call)
{
  list->head = vc_list_file_text (reader->file, call->children[0]->span);
  for (guint i = 1; i < call->count; i++)
    {
      const VcExpr *argument = call->children[i];
      VcListItem *item;
      if (argument->kind == VC_EXPR_SPREAD)
        {
          item = vc_list_add (list, VC_ITEM_VALUE, key_of (reader, argument), argument->span);
          item->is_fixed = item->is_last = TRUE;
        }
      else if (argument->kind == VC_EXPR_KEYWORD)
        {
          item = vc_list_add (list, VC_ITEM_SUM, g_strdup (argument->text), argument->span);
          item->any_order = is_set_of_names (call, argument->text);
          add_terms (reader, item, vc_member_value (argument));
        }
      else
        {
          item = vc_list_add (list, VC_ITEM_SUM, g_strdup_printf ("%u", i), argument->span);
          item->is_fixed = TRUE;
          item->any_order = list->any_order;
          add_terms (reader, item, argument);
        }
      take_up (item, call, i, i);
    }
}

/* The first thing that is written in @list: the first condition of a select(), for one. */
static const char *
first_key (const VcListItem *list)
{
  if (list->items == NULL || list->items->len == 0
      || (list->kind == VC_ITEM_SUM && !list->is_fixed))
    return list->key;
  return first_key (vc_list_at (list, 0));
}

static void
add_term (const Reader *reader, VcListItem *sum, const VcExpr *term)
{
  const char *before = sum->items->len > 0 ? vc_list_at (sum, sum->items->len - 1)->key : NULL;
  if (term->kind == VC_EXPR_CALL)
    {
      VcListItem *call = add_container (sum, key_of (reader, term->children[0]), term);
      call->any_order = sum->any_order;
      add_arguments (reader, call, term);
      call->detail = g_strdup (first_key (call));
    }
  else if (term->kind == VC_EXPR_LIST || term->kind == VC_EXPR_DICT)
    {
      gboolean is_list = term->kind == VC_EXPR_LIST;
      VcListItem *list = add_container (sum, g_strdup (is_list ? "[]" : "{}"), term);
      list->any_order = sum->any_order;
      list->detail = g_strdup (before);
      (is_list ? add_values : add_entries) (reader, list, term);
    }
  else
    vc_list_add (sum, VC_ITEM_VALUE, key_of (reader, term), term->span);
}

/* A target is known by its name. Another call is known by its function, and by its first argument
 * if that names something. */
static char *
call_key (const Reader *reader, const VcExpr *call)
{
  const VcExpr *name = vc_member_value (vc_expr_keyword (call, "name"));
  if (name != NULL)
    {
      g_autofree char *target = key_of (reader, name);
      return g_strconcat ("target ", target, NULL);
    }
  const VcExpr *first = call->count > 1 ? call->children[1] : NULL;
  if (first != NULL && first->kind == VC_EXPR_KEYWORD && g_str_has_suffix (first->text, "name"))
    first = vc_member_value (first);
  gboolean names = first != NULL && (first->kind == VC_EXPR_STRING || first->kind == VC_EXPR_NAME);
  g_autofree char *function = key_of (reader, call->children[0]);
  g_autofree char *subject = names ? key_of (reader, first) : NULL;
  return g_strconcat (function, "(", subject, NULL);
}

static VcListItem *
add_load (const Reader *reader, const VcExpr *load)
{
  VcListItem *list = add_container (reader->file->root, key_of (reader, load->children[0]), load);
  list->any_order = list->is_load = TRUE;
  add_values (reader, list, load);
  vc_list_at (list, 0)->is_fixed = TRUE;
  return list;
}

/* NULL for a statement that has no list. */
static VcListItem *
add_statement (const Reader *reader, const VcExpr *statement)
{
  VcListItem *root = reader->file->root;
  if (statement->kind == VC_EXPR_LOAD)
    return add_load (reader, statement);
  if (statement->kind == VC_EXPR_CALL)
    {
      VcListItem *call = add_container (root, call_key (reader, statement), statement);
      add_arguments (reader, call, statement);
      return call;
    }
  gboolean has_value = statement->kind == VC_EXPR_ASSIGN || statement->kind == VC_EXPR_RETURN;
  const VcExpr *value = has_value ? vc_member_value (statement) : NULL;
  if (value == NULL)
    return NULL;
  /* `NAME =`, `NAME +=` or `return`. */
  char *key
      = vc_list_file_text (reader->file, (VcSpan){ statement->span.start, value->span.start });
  VcListItem *sum = vc_list_add (root, VC_ITEM_SUM, g_strchomp (key), statement->span);
  sum->open = value->span.start;
  add_terms (reader, sum, value);
  return sum;
}

/* Says which block of the `def`, `if` or `for` @statement its child at @index is. */
static char *
block_name (const Reader *reader, const VcExpr *statement, guint index)
{
  if (statement->kind == VC_EXPR_FUNCTION)
    return g_strdup (statement->text);
  const VcExpr *before = statement->children[index - 1];
  if (before->kind != VC_EXPR_BLOCK)
    return key_of (reader, before);
  g_autofree char *condition = key_of (reader, statement->children[0]);
  return g_strconcat ("else ", condition, NULL);
}

static void
add_block (const Reader *reader, const VcExpr *block, const char *around)
{
  for (guint i = 0; i < block->count; i++)
    {
      const VcExpr *statement = block->children[i];
      VcListItem *item = add_statement (reader, statement);
      if (item != NULL)
        item->detail = g_strdup (around);
      gboolean has_blocks = statement->kind == VC_EXPR_FUNCTION || statement->kind == VC_EXPR_IF
                            || statement->kind == VC_EXPR_FOR;
      for (guint j = 0; has_blocks && j < statement->count; j++)
        if (statement->children[j]->kind == VC_EXPR_BLOCK)
          {
            g_autofree char *name = block_name (reader, statement, j);
            g_autofree char *inside = g_strconcat (around, "\n", name, NULL);
            add_block (reader, statement->children[j], inside);
          }
    }
}

static gboolean
read_starlark (VcListFile *file)
{
  VcSyntax *syntax = file->syntax = vc_syntax_parse (file->bytes, file->path, NULL);
  g_autofree char *package = vc_path_parent (file->path);
  if (syntax != NULL)
    add_block (&(Reader){ file, package }, syntax->root, "");
  return syntax != NULL;
}

static void
free_syntax (gpointer syntax)
{
  vc_syntax_free (syntax);
}

static void
insert_items (VcEdits *edits, const VcListFile *file, const VcListItem *list,
              const VcListItem *next, const char *const *texts)
{
  const VcExpr *container = list->syntax;
  vc_items_insert (edits, file->syntax, container, next != NULL ? next->first : container->count,
                   texts);
}

static void
remove_items (VcEdits *edits, const VcListFile *file, const VcListItem *list,
              const GPtrArray *items)
{
  const VcExpr *container = list->syntax;
  g_autoptr (GPtrArray) children = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (guint i = 0; i < items->len; i++)
    {
      const VcListItem *item = items->pdata[i];
      for (guint j = item->first; j < item->limit; j++)
        g_ptr_array_add (children, (VcExpr *) container->children[j]);
    }
  vc_items_remove (edits, file->syntax, container, (const VcExpr **) children->pdata);
}

const VcListLanguage vc_starlark_lists = { read_starlark, free_syntax, insert_items, remove_items };
