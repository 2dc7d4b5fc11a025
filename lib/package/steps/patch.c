#include "package/steps/patch.h"

#include "base/url.h"
#include "package/steps/kinds.h"
#include "patch/apply.h"

VcPatch *
vc_step_patch (const VcContext *context, const VcStep *step, VcPatchOptions *options,
               GError **error)
{
  if (options != NULL)
    *options
        = (VcPatchOptions){ step->strip, step->fuzz, step->dir, step->reverse, VC_APPLIER_OWN };
  g_autoptr (GBytes) text = vc_step_input (context, step, error);
  g_autofree char *name = vc_url_redact (step->subject);
  return text != NULL ? vc_patch_parse (text, name, error) : NULL;
}

static gboolean
run (const VcStepScope *scope, const VcStep *step, VcOverlay *overlay, VcFit *fit, GError **error)
{
  VcPatchOptions options;
  VcPatchFit how;
  g_autoptr (VcPatch) patch = vc_step_patch (scope->context, step, &options, error);
  if (patch == NULL)
    return FALSE;
  if (vc_patch_apply (patch, &options, overlay, &how, NULL, error))
    {
      *fit = how == VC_PATCH_MOVED ? VC_FIT_MOVED : VC_FIT_CLEAN;
      return TRUE;
    }
  vc_patch_hint (error,
                 "if the pin was moved by hand, put it back: `vendorctl rebase --to VERSION` "
                 "moves it and merges the patches, or shows the conflict");
  return FALSE;
}

static gboolean
paths (const VcStepScope *scope, const VcStep *step, GPtrArray *found, GError **error)
{
  VcPatchOptions options;
  g_autoptr (VcPatch) patch = vc_step_patch (scope->context, step, &options, error);
  if (patch != NULL)
    vc_patch_paths (patch, &options, found);
  return patch != NULL;
}

const VcStepClass vc_patch_step = { run, paths };
