/* What a reader of another system's package fills in: sources, options, and what is left out. */
#pragma once

#include "base/json.h"
#include "jobs/import/import.h"
#include "patch/patch.h"
#include "recipe/edit.h"

/* The context lines that GNU patch lets differ. */
#define VC_GNU_FUZZ 2

typedef struct
{
  const VcContext *context;
  char *folder;      /* the recipe's */
  char *step_folder; /* where the recipe looks for the files of steps */
  VcNode *sources, *options;
  GPtrArray *left_out;
  char *root; /* as in a VcImport */
  /* Step files that lie in an archive are unpacked here: beside the recipe if @is_lasting, and else
   * into a temporary folder. The draft removes the folder, unless somebody takes this path. */
  char *unpacked;
  gboolean is_lasting;
} VcDraft;

/* For the recipe that @edit changes, at the absolute @recipe_path. */
VcDraft *vc_draft_new (const VcContext *context, const char *recipe_path, const VcRecipeEdit *edit);
void vc_draft_free (VcDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcDraft, vc_draft_free)

/* Adds a source, and gives its map (borrowed). A number follows @name if that is taken. @version
 * may be NULL. */
VcNode *vc_draft_add_source (VcDraft *draft, const char *name, const char *version);

/* Sets @key of @source to @locations: URLs and absolute paths, of which there is at least one. */
void vc_draft_set_locations (const VcDraft *draft, VcNode *source, const char *key,
                             const GPtrArray *locations);
void vc_draft_set_location (const VcDraft *draft, VcNode *source, const char *key,
                            const char *location);

/* Sets @key of @map to @text, unless that is NULL. */
void vc_draft_set (VcNode *map, const char *key, const char *text);
/* The same with ${version} for the version of @source. */
void vc_draft_set_versioned (VcNode *source, const char *key, const char *text);

/* New steps. @location is a URL or an absolute path, and @kind is "patch" or "series". */
VcNode *vc_draft_patch (const VcDraft *draft, const char *kind, const char *location, guint strip,
                        guint fuzz);
VcNode *vc_draft_copy (const VcDraft *draft, const char *location, const char *to);

/* Appends @step, which it takes over, and gives it back. */
VcNode *vc_draft_add_step (VcNode *source, VcNode *step);

/* Notes something that the recipe lacks, once. @line is 0 for @file as a whole. */
void vc_draft_leave_out (VcDraft *draft, const char *file, guint line, const char *format, ...)
    G_GNUC_PRINTF (4, 5);

/* Puts the draft into @edit. Gives the recipe's text, which ends with comments on what is left out.
 */
GBytes *vc_draft_finish (const VcDraft *draft, VcRecipeEdit *edit, GError **error);

/* The text of a package's file, without a byte order mark. */
char *vc_import_read_text (const char *path, GError **error);
/* The JSON object in such a file. */
json_t *vc_import_read_json (const char *path, GError **error);
/* The parsed patch in a file that may be compressed. */
VcPatch *vc_import_read_patch (const char *path, GError **error);

/* Is there a file or folder @name in @folder? */
gboolean vc_import_has (const char *folder, const char *name);
