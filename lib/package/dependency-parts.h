/* The parts of one entry under `dependencies:`. Each works on the declarations that are chosen. */
#pragma once

#include "deps/rewire.h"
#include "package/declared.h"

typedef struct
{
  const VcContext *context;
  const VcDependency *entry;
  VcRewiring *rewiring;
  GPtrArray *changed; /* lines to show once all has worked; NULL to say nothing */
} VcEntryJob;

/* The chosen declaration at @index, which lasts until the next edit. */
const VcDeclaration *vc_entry_declaration (const VcEntryJob *job, guint index);
VcTree *vc_entry_parent (const VcEntryJob *job);

/* Says "file:line: name: ...": a notice at once, anything else in job->changed. */
void vc_entry_say (const VcEntryJob *job, const VcDeclaration *declaration, VcSay level,
                   const char *format, ...) G_GNUC_PRINTF (4, 5);

/* The scope of the entry's steps on @declaration. It borrows from @upstream, which it sets. */
VcStepScope vc_entry_scope (const VcEntryJob *job, const VcDeclaration *declaration,
                            VcUpstream *upstream);

/* As vc_declared_origin, but a git one comes from the entry's --upstream if there is one, and it
 * is told what the steps will read. */
VcTree *vc_entry_origin (const VcEntryJob *job, const VcDeclaration *declaration, GError **error);

gboolean vc_entry_moves_pin (const VcDependency *entry);

/* Carries out `drop_patches` and `pin`. */
gboolean vc_entry_repin (const VcEntryJob *job, GError **error);

/* Fails, naming each, if carried patches do not apply to @origin or are in it already. */
gboolean vc_entry_check_carried (const VcEntryJob *job, const VcDeclaration *declaration,
                                 VcTree *origin, GError **error);

/* The entry's steps on top of the carried patches on @origin. Its changes are those of the steps.
 */
VcOverlay *vc_entry_run_steps (const VcEntryJob *job, const VcDeclaration *declaration,
                               VcTree *origin, VcTree **patched, GError **error);

/* Writes @changes to @patched as a patch, and wires it into the declaration at @index. */
gboolean vc_entry_add_patch (const VcEntryJob *job, guint index, VcTree *patched,
                             const GPtrArray *changes, GError **error);

/* Carries out `vendor`, with the steps. */
gboolean vc_entry_vendor (const VcEntryJob *job, GError **error);
