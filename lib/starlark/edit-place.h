/* Finding the places that a `bazel` step changes, and comparing what is there. */
#pragma once

#include "starlark/syntax.h"

#define VC_DEFAULT_CONDITION "//conditions:default"

/* The one CALL whose `name` is @target. */
const VcExpr *vc_place_target (const VcSyntax *syntax, const char *target, GError **error);

/* The values that make up @variable: that of its one assignment, then those of each `+=` in the
 * same block. */
GPtrArray *vc_place_variable (const VcSyntax *syntax, const char *variable, GError **error);

/* The KEYWORD of a CALL or the ENTRY of a DICT that is called @key; or NULL. */
const VcExpr *vc_place_member (const VcExpr *container, const char *key, const char *package);
/* The value of such a member. NULL for NULL. */
const VcExpr *vc_member_value (const VcExpr *member);

/* The child of @node that holds all of @inner, or NULL. */
const VcExpr *vc_child_around (const VcExpr *node, VcSpan inner);

/* Adds to @terms what @value is the sum of: itself, unless it is `a + b`. */
void vc_place_terms (const VcExpr *value, GPtrArray *terms);

/* The DICT of @term if it is a call of select(); else NULL. */
const VcExpr *vc_place_select (const VcExpr *term);

/* Adds to @lists each LIST whose items may end up in @value, in whichever branch. */
void vc_place_lists (const VcExpr *value, GPtrArray *lists);

/* A text that is equal for equal literals, whatever their quotes and layout, and for the forms of a
 * label in @package. It starts with `"` for a string. NULL if @value is no literal. */
char *vc_literal_identity (const VcExpr *value, const char *package);

/* A literal as source text, with strings in @quote. Lists of several items, and dicts, are @stacked
 * or on one line. */
char *vc_literal_source (const VcExpr *value, char quote, gboolean stacked);
