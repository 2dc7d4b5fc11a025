/* What owner-files.c and owner-files-commit.c share. */
#pragma once

#include "deps/rewire.h"
#include "package/declared.h"
#include "package/owner-files.h"

/* A declaration that may change. It has the same index in the rewiring's `chosen`. */
typedef struct
{
  const VcDeclaration *original;
  VcPin *pin;    /* what it was moved to, or NULL */
  char *version; /* that a module is to get, or NULL */
} Chosen;

struct VcFileEdits
{
  const VcBuildFiles *files;
  VcOverlay *overlay;
  VcRewiring *rewiring;
  GArray *chosen;
  GPtrArray *renewed, *dropped; /* VcCarriedPatches of the originals */
  gboolean keeps_pins;          /* only patches change */
};

static inline Chosen *
chosen_at (const VcFileEdits *edits, guint index)
{
  return &g_array_index (edits->chosen, Chosen, index);
}

/* As the edits so far have left it. */
static inline const VcDeclaration *
declaration_at (const VcFileEdits *edits, guint index)
{
  return edits->rewiring->chosen->pdata[index];
}

static inline gboolean
find_chosen (const VcFileEdits *edits, const VcDeclaration *original, guint *index)
{
  for (*index = 0; *index < edits->chosen->len; (*index)++)
    if (chosen_at (edits, *index)->original == original)
      return TRUE;
  return FALSE;
}

static inline char *
absolute (const VcFileEdits *edits, const char *path)
{
  return g_build_filename (edits->files->root, path, NULL);
}

/* Sets *@position to where @declaration has the file of @patch, if it does. */
static inline gboolean
carries (const VcDeclaration *declaration, const VcCarriedPatch *patch, guint *position)
{
  for (*position = 0; *position < declaration->patches->len; (*position)++)
    if (vc_carried_is_same_file (declaration->patches->pdata[*position], patch))
      return TRUE;
  return FALSE;
}
