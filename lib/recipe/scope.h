/* For edit.c: a scope says where the changes go that are for just one of a source's `versions`. */
#pragma once

#include "recipe/document.h"
#include "recipe/recipe.h"

typedef struct
{
  const VcSource *source; /* with the version that the changes start from */
  char *version;
} VcScope;

VcScope *vc_scope_new (const VcSource *source, const char *version);
void vc_scope_free (VcScope *scope);

/* Makes sure that @document lists the scope's version. */
gboolean vc_scope_open (const VcScope *scope, VcDocument *document, GError **error);

/* Do @keys, which start with "sources" and the source's name, belong in a version's entry? */
gboolean vc_scope_holds (const char *const *keys);

/* vc_document_set for such @keys. */
gboolean vc_scope_set (const VcScope *scope, VcDocument *document, const char *const *keys,
                       const VcNode *value, GError **error);

/* Is @step, which the scope's source has, a step of no other version? */
gboolean vc_scope_is_alone_in (const VcScope *scope, const VcRecipeStep *step);

/* A copy of @when, which may be NULL, that holds for the scope's version alone. */
VcNode *vc_scope_when (const VcScope *scope, const VcNode *when);

/* Fails unless each other version has the pin and the steps in @document that it had in @variants.
 * @after is what @document loads as. */
gboolean vc_scope_check (const VcScope *scope, const GPtrArray *variants, const VcRecipe *after,
                         const VcDocument *document, GError **error);

/* Adds @version to each `when` in @document that names the version which @source has. */
gboolean vc_steps_take_along (const VcSource *source, const char *version, VcDocument *document,
                              GError **error);
