#include "starlark/syntax.h"

#include "base/error.h"
#include "starlark/lexer.h"

#include <string.h>

VcSyntax *
vc_syntax_parse (GBytes *text, const char *name, GError **error)
{
  gsize start;
  if (!vc_text_start (text, name, &start, error))
    return NULL;
  gsize size;
  const char *data = vc_text_of (text, &size);
  if (size > 1 && memchr (data, '\n', size) == NULL && memchr (data, '\r', size - 1) != NULL)
    {
      vc_error_set_at (error, VC_ERROR_INVALID, name, 1,
                       "the lines end in a bare CR, which Bazel does not take for a line end");
      vc_error_hint (error, "save it with LF or CRLF");
      return NULL;
    }
  if (size > VC_MAX_STARLARK_FILE_BYTES)
    return vc_fail_at_null (error, VC_ERROR_REFUSED, name, 0, "larger than the limit of %d MiB",
                            VC_MAX_STARLARK_FILE_BYTES >> 20);

  g_autoptr (VcSyntax) syntax = g_new0 (VcSyntax, 1);
  syntax->name = g_strdup (name);
  syntax->text = g_bytes_ref (text);
  syntax->root = vc_parse_from (syntax, start, error);
  return syntax->root != NULL ? g_steal_pointer (&syntax) : NULL;
}

void
vc_syntax_free (VcSyntax *syntax)
{
  vc_arena_clear (&syntax->arena);
  g_bytes_unref (syntax->text);
  g_free (syntax->name);
  g_free (syntax);
}

const VcExpr *
vc_expr_keyword (const VcExpr *call, const char *name)
{
  for (guint i = 1; i < call->count; i++)
    if (call->children[i]->kind == VC_EXPR_KEYWORD && strcmp (call->children[i]->text, name) == 0)
      return call->children[i];
  return NULL;
}
