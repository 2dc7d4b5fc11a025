/* Edits to Starlark text that keep every other byte and follow the layout around them.
 *
 * A container is a LIST, DICT, CALL or LOAD. Its items are given as source text, such as `"a"`,
 * `"key": 1` or `name = "x"`. In that text a newline continues at the indentation of the line that
 * it lands on, and a tab is one level more. Give each container one insertion or one removal for
 * each VcEdits. */
#pragma once

#include "starlark/syntax.h"

/* Do the items of @container stand on lines of their own? */
gboolean vc_items_are_stacked (const VcSyntax *syntax, const VcExpr *container);

/* Puts @texts (NULL-terminated) before the child at @index. */
void vc_items_insert (VcEdits *edits, const VcSyntax *syntax, const VcExpr *container, guint index,
                      const char *const *texts);

/* Puts them last, or in a call before `*args` and `**kwargs`. */
void vc_items_append (VcEdits *edits, const VcSyntax *syntax, const VcExpr *container,
                      const char *const *texts);

/* Takes out those children that are in @items (NULL-terminated, in their order). One that has a
 * line to itself takes that line along. */
void vc_items_remove (VcEdits *edits, const VcSyntax *syntax, const VcExpr *container,
                      const VcExpr *const *items);

/* Puts @text in place of @span. */
void vc_starlark_replace (VcEdits *edits, const VcSyntax *syntax, VcSpan span, const char *text);

/* Puts @before and @after around @value. */
void vc_starlark_wrap (VcEdits *edits, const VcSyntax *syntax, const VcExpr *value,
                       const char *before, const char *after);

/* Puts ` + @text` after @value, with parentheses around @value if it needs them. */
void vc_starlark_extend (VcEdits *edits, const VcSyntax *syntax, const VcExpr *value,
                         const char *text);

/* @texts (NULL-terminated) between @brackets, which are "[]", "{}" or "()": on one line, or
 * @stacked. */
char *vc_starlark_join (const char *brackets, const char *const *texts, gboolean stacked);
