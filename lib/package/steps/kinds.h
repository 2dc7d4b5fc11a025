/* The kinds of step, one file each. Only step.c calls them. */
#pragma once

#include "package/steps/step.h"

typedef struct
{
  /* @overlay is the step's own, and is dropped on failure. *@fit starts as VC_FIT_CLEAN, and
   * becomes VC_FIT_ALREADY by itself if nothing changed. The caller adds the step's place to an
   * error. */
  gboolean (*run) (const VcStepScope *scope, const VcStep *step, VcOverlay *overlay, VcFit *fit,
                   GError **error);
  /* NULL if the step touches just its subject. */
  gboolean (*paths) (const VcStepScope *scope, const VcStep *step, GPtrArray *paths,
                     GError **error);
} VcStepClass;

extern const VcStepClass vc_patch_step;
extern const VcStepClass vc_backport_step;
extern const VcStepClass vc_bazel_step;
extern const VcStepClass vc_cmake_step;
extern const VcStepClass vc_copy_step;
extern const VcStepClass vc_delete_step;
extern const VcStepClass vc_replace_step;
extern const VcStepClass vc_append_step;

/* The content of the regular file that is @step's subject; VC_ERROR_CONFLICT if there is none. */
GBytes *vc_step_read_subject (const VcStep *step, VcOverlay *overlay, GError **error);
