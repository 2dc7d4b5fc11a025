/* For edit.c: a scope says where the changes go that are for just one of a source's `versions`. */
#pragma once

#include "recipe/document.h"
#include "recipe/recipe.h"

typedef struct
{
  const VcSource *source; /* with the version that the changes start from */
  char *version;
  char *within, *without; /* the terms of a range that has only that version, and that lacks it */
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

/* A copy of @when, which may be NULL, whose ranges have @term too. */
VcNode *vc_when_narrow (const VcNode *when, const char *term);
