/* What edit.c and edit-steps.c share. */
#pragma once

#include "recipe/edit.h"

struct VcRecipeEdit
{
  const VcRecipe *recipe; /* NULL for a new one */
  char *path;
  char *patch_dir;
  VcDocument *document;
  VcNode *original;    /* the file as the recipe's steps know it; NULL if none is the file's own */
  GHashTable *removed; /* the steps of @original that are gone */
  GHashTable *queued;  /* changes to @document, as vc_document_retext takes them */
  GHashTable *scopes;  /* the name of a source that keeps to one version, to its VcScope */
  GPtrArray *variants; /* see vc_recipe_edit_variants */
};

/* Makes the queued changes to the document. Every change to it parses the whole text again, so new
 * file names and removed steps are queued, and made together. */
gboolean vc_recipe_edit_flush (const VcRecipeEdit *edit, GError **error);

/* The recipe as it was read, in all its variants; NULL if one of those does not load. Borrowed. */
const GPtrArray *vc_recipe_edit_variants (VcRecipeEdit *edit, GError **error);
