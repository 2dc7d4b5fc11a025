#include "starlark/edit-place.h"

#include "base/error.h"
#include "starlark/edit.h"

#include <string.h>

/* A walk over a file for the targets or the variables of one name. */
typedef struct
{
  const char *wanted;
  GPtrArray *names;   /* all that it passed, for a hint */
  GPtrArray *matches; /* CALLs, or ASSIGNs */
  GPtrArray *blocks;  /* the BLOCK that holds each match */
} Search;

static void
search_clear (Search *search)
{
  g_ptr_array_unref (search->names);
  g_ptr_array_unref (search->matches);
  g_ptr_array_unref (search->blocks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Search, search_clear)

static const char *
target_name (const VcExpr *node)
{
  const VcExpr *name
      = node->kind == VC_EXPR_CALL ? vc_member_value (vc_expr_keyword (node, "name")) : NULL;
  return name != NULL && name->kind == VC_EXPR_STRING ? name->text : NULL;
}

static const char *
variable_name (const VcExpr *node)
{
  return node->kind == VC_EXPR_ASSIGN && node->op == VC_OP_NONE
                 && node->children[0]->kind == VC_EXPR_NAME
             ? node->children[0]->text
             : NULL;
}

static void
walk (Search *search, const VcExpr *node, const VcExpr *block,
      const char *(*name_of) (const VcExpr *) )
{
  const char *name = name_of (node);
  if (name != NULL)
    g_ptr_array_add (search->names, (char *) name);
  if (name != NULL && strcmp (name, search->wanted) == 0)
    {
      g_ptr_array_add (search->matches, (VcExpr *) node);
      g_ptr_array_add (search->blocks, (VcExpr *) block);
    }
  for (guint i = 0; name == NULL && i < node->count; i++)
    if (node->children[i] != NULL)
      walk (search, node->children[i], node->kind == VC_EXPR_BLOCK ? node : block, name_of);
}

/* The one match at the top of the file, or else the one further in. */
static const VcExpr *
find_one (const VcSyntax *syntax, const char *what, const char *wanted,
          const char *(*name_of) (const VcExpr *), const VcExpr **block, GError **error)
{
  g_auto (Search) search = { wanted, g_ptr_array_new_null_terminated (1, NULL, TRUE),
                             g_ptr_array_new (), g_ptr_array_new () };
  walk (&search, syntax->root, NULL, name_of);
  if (search.matches->len == 0)
    {
      const char *nearest = vc_text_nearest (wanted, (const char **) search.names->pdata);
      vc_error_set (error, VC_ERROR_CONFLICT, "%s has no %s called %s", syntax->name, what, wanted);
      if (nearest != NULL)
        vc_error_hint (error, "did you mean %s?", nearest);
      return NULL;
    }

  gboolean at_top = g_ptr_array_find (search.blocks, syntax->root, NULL);
  const VcExpr *found = NULL;
  for (guint i = 0; i < search.matches->len; i++)
    {
      const VcExpr *match = search.matches->pdata[i];
      if (at_top && search.blocks->pdata[i] != syntax->root)
        continue;
      if (found != NULL)
        {
          vc_error_set_at (error, VC_ERROR_CONFLICT, syntax->name, found->line,
                           "the %s %s is ambiguous: line %u has another", what, wanted,
                           match->line);
          vc_error_hint (error, "a `patch` or `replace` step can pick one");
          return NULL;
        }
      found = match;
      *block = search.blocks->pdata[i];
    }
  return found;
}

const VcExpr *
vc_place_target (const VcSyntax *syntax, const char *target, GError **error)
{
  const VcExpr *block;
  return find_one (syntax, "target", target, target_name, &block, error);
}

GPtrArray *
vc_place_variable (const VcSyntax *syntax, const char *variable, GError **error)
{
  const VcExpr *block = NULL;
  const VcExpr *assignment = find_one (syntax, "variable", variable, variable_name, &block, error);
  if (assignment == NULL)
    return NULL;
  GPtrArray *values = g_ptr_array_new ();
  g_ptr_array_add (values, (VcExpr *) assignment->children[1]);
  for (guint i = 0; i < block->count; i++)
    {
      const VcExpr *statement = block->children[i];
      if (statement->kind == VC_EXPR_ASSIGN && statement->op == VC_OP_PLUS
          && statement->children[0]->kind == VC_EXPR_NAME
          && strcmp (statement->children[0]->text, variable) == 0)
        g_ptr_array_add (values, (VcExpr *) statement->children[1]);
    }
  return values;
}

static char *
string_identity (const char *text, const char *package)
{
  const char *slashes = text[0] == '@' || text[0] == '/' ? strstr (text, "//") : NULL;
  if (text[0] == ':')
    return g_strconcat ("\"//", package, text, NULL);
  if (slashes != NULL && strchr (slashes, ':') == NULL)
    return g_strconcat ("\"", text, ":", strrchr (slashes, '/') + 1, NULL);
  return g_strconcat ("\"", text, NULL);
}

char *
vc_literal_identity (const VcExpr *value, const char *package)
{
  switch (value->kind)
    {
    case VC_EXPR_STRING:
      return string_identity (value->text, package);
    case VC_EXPR_INT:
    case VC_EXPR_NAME:
      return vc_literal_source (value, '"', FALSE);
    case VC_EXPR_UNARY:
    case VC_EXPR_LIST:
    case VC_EXPR_DICT:
    case VC_EXPR_ENTRY:
      break;
    default:
      return NULL;
    }
  g_autoptr (GString) identity = g_string_new (NULL);
  g_string_printf (identity, "(%d %d", value->kind, value->op);
  for (guint i = 0; i < value->count; i++)
    {
      g_autofree char *part = vc_literal_identity (value->children[i], package);
      if (part == NULL)
        return NULL;
      g_string_append_printf (identity, " %zu %s", strlen (part), part);
    }
  return g_string_free (g_steal_pointer (&identity), FALSE);
}

char *
vc_literal_source (const VcExpr *value, char quote, gboolean stacked)
{
  if (value->kind == VC_EXPR_NAME)
    return g_strdup (value->text);
  if (value->kind == VC_EXPR_INT)
    return g_strdup_printf ("%" G_GINT64_FORMAT, value->number);
  if (value->kind == VC_EXPR_STRING)
    {
      char *quoted = vc_starlark_quote (value->text);
      if (strchr (value->text, quote) == NULL)
        quoted[0] = quoted[strlen (quoted) - 1] = quote;
      return quoted;
    }

  g_auto (GStrv) parts = g_new0 (char *, value->count + 1);
  for (guint i = 0; i < value->count; i++)
    parts[i] = vc_literal_source (value->children[i], quote, stacked);
  if (value->kind == VC_EXPR_UNARY)
    return g_strconcat ("-", parts[0], NULL);
  if (value->kind == VC_EXPR_ENTRY)
    return g_strjoinv (": ", parts);
  gboolean dict = value->kind == VC_EXPR_DICT;
  return vc_starlark_join (dict ? "{}" : "[]", (const char **) parts,
                           stacked && (dict || value->count > 1));
}

const VcExpr *
vc_place_member (const VcExpr *container, const char *key, const char *package)
{
  if (container->kind == VC_EXPR_CALL)
    return vc_expr_keyword (container, key);
  g_autofree char *wanted = string_identity (key, package);
  for (guint i = 0; i < container->count; i++)
    {
      const VcExpr *name = container->children[i]->children[0];
      /* Conditions are often wrapped, as in Label("//a:b"). */
      while (name->kind == VC_EXPR_CALL && name->count == 2)
        name = name->children[1];
      g_autofree char *identity = vc_literal_identity (name, package);
      if (g_strcmp0 (identity, wanted) == 0)
        return container->children[i];
    }
  return NULL;
}

const VcExpr *
vc_member_value (const VcExpr *member)
{
  return member != NULL ? member->children[member->count - 1] : NULL;
}

const VcExpr *
vc_child_around (const VcExpr *node, VcSpan inner)
{
  for (guint i = 0; i < node->count; i++)
    {
      const VcExpr *child = node->children[i];
      if (child != NULL && child->span.start <= inner.start && inner.end <= child->span.end)
        return child;
    }
  return NULL;
}

void
vc_place_terms (const VcExpr *value, GPtrArray *terms)
{
  if (value->kind == VC_EXPR_PARENS || (value->kind == VC_EXPR_BINARY && value->op == VC_OP_PLUS))
    for (guint i = 0; i < value->count; i++)
      vc_place_terms (value->children[i], terms);
  else
    g_ptr_array_add (terms, (VcExpr *) value);
}

const VcExpr *
vc_place_select (const VcExpr *term)
{
  return term->kind == VC_EXPR_CALL && term->count > 1 && term->children[0]->kind == VC_EXPR_NAME
                 && strcmp (term->children[0]->text, "select") == 0
                 && term->children[1]->kind == VC_EXPR_DICT
             ? term->children[1]
             : NULL;
}

/* Can the items of @parent's child at @index end up in @parent's value? The arguments of a call
 * can, since macros such as if_cuda([...]) stand for a select(). */
static gboolean
passes_items_on (const VcExpr *parent, guint index)
{
  switch (parent->kind)
    {
    case VC_EXPR_PARENS:
    case VC_EXPR_DICT:
      return TRUE;
    case VC_EXPR_BINARY:
      return parent->op == VC_OP_PLUS || parent->op == VC_OP_OR;
    case VC_EXPR_CONDITIONAL:
      return index != 1;
    case VC_EXPR_CALL:
      return index > 0
             && (index == 1 || g_strcmp0 (parent->children[0]->text, "glob") != 0
                 || g_strcmp0 (parent->children[index]->text, "include") == 0);
    case VC_EXPR_ENTRY:
      return index > 0;
    case VC_EXPR_KEYWORD:
      return strcmp (parent->text, "exclude") != 0;
    default:
      return FALSE;
    }
}

void
vc_place_lists (const VcExpr *value, GPtrArray *lists)
{
  if (value->kind == VC_EXPR_LIST)
    g_ptr_array_add (lists, (VcExpr *) value);
  for (guint i = 0; i < value->count; i++)
    if (passes_items_on (value, i))
      vc_place_lists (value->children[i], lists);
}
