#include "package/result.h"

#include "deps/deps.h"
#include "package/dependencies.h"

VcOverlay *
vc_result_build (const VcContext *context, const VcSource *source, VcTree *base, GError **error)
{
  const VcStepScope scope = vc_step_scope (context, source);
  g_autoptr (VcOverlay) overlay = vc_overlay_new (base);
  if (source->dependencies->len > 0)
    vc_deps_want (base);
  if ((base->class->want != NULL && !vc_steps_want (&scope, source->steps, base, error))
      || !vc_steps_run (&scope, source->steps, overlay, error)
      || !vc_dependencies_apply (context, source, overlay, error))
    return NULL;
  return g_steal_pointer (&overlay);
}
