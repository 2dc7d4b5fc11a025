/* One value of a file, or the place where it would be, and the edits to it. */
#pragma once

#include "starlark/edit-place.h"
#include "starlark/edit.h"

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
} VcSlot;

/* Its first value, or NULL. */
const VcExpr *vc_slot_value (const VcSlot *slot);
/* The terms of all its values. */
GPtrArray *vc_slot_terms (const VcSlot *slot);
gboolean vc_slot_equals (const VcSlot *slot, const VcExpr *value, const VcExpr *operand);

/* Sets VC_ERROR_CONFLICT: "file:line: key @problem". Gives FALSE. */
gboolean vc_slot_refuse (const VcSlot *slot, const char *problem, const char *hint, GError **error);

/* Moves @slot to the member of @container called @key. */
void vc_slot_enter (VcSlot *slot, const VcExpr *container, const char *key);

/* Moves @slot to its branch: in each select() that has it, or else in the only one. Where there is
 * no such select(), slot->branch stays set. */
void vc_slot_enter_branch (VcSlot *slot);

/* Makes @source the whole value. */
void vc_slot_put (VcSlot *slot, const char *source);

/* A select() that gives @value in the slot's branch. */
char *vc_slot_select_source (const VcSlot *slot, const char *value, const char *otherwise);

/* The quote of the first string in @node, or @otherwise. */
char vc_quote_in (const VcSyntax *syntax, const VcExpr *node, char otherwise);

/* The three verbs. @operand is a literal. */
gboolean vc_slot_set (VcSlot *slot, const VcExpr *operand, GError **error);
gboolean vc_slot_add (VcSlot *slot, const VcExpr *operand, GError **error);
gboolean vc_slot_remove (VcSlot *slot, const VcExpr *operand, GError **error);

/* Removes the attributes or keys of @container that @operand names. */
void vc_slot_remove_members (VcSlot *slot, const VcExpr *container, const VcExpr *operand);
