/* For the recipe editor. A scope limits changes to one of a source's `versions`, and says where in
 * the file they go. */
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

/* Does only the scope's version have @step? */
gboolean vc_scope_is_alone_in (const VcScope *scope, const VcRecipeStep *step);

/* A copy of @when, which may be NULL, that holds for the scope's version alone. */
VcNode *vc_scope_when (const VcScope *scope, const VcNode *when);

/* Fails if the edit has changed the pin or the steps of any other version. @variants are the recipe
 * before the edit, and @after is what the edited @document loads as. */
gboolean vc_scope_check (const VcScope *scope, const GPtrArray *variants, const VcRecipe *after,
                         const VcDocument *document, GError **error);

/* Adds @version to each `when` in @document that names the version which @source has. */
gboolean vc_steps_take_along (const VcSource *source, const char *version, VcDocument *document,
                              GError **error);
