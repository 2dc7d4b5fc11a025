/* For a command that takes several recipes; call.h has the forms for one. */
#pragma once

#include "call.h"

/* The variants of all the recipes called @names, in one list. A name given to --set, --only,
 * --source or --upstream needs to be in only one of them. */
GPtrArray *vc_call_recipes (VcCall *call, char *const *names, GError **error);

/* For an @operand that could not be read, and may be NULL: adds a hint if `import` would take it.
 */
void vc_hint_import (const char *operand, GError **error);

/* What a call's operands hold beside plain recipes. */
typedef struct
{
  gboolean trees;
  gboolean packages; /* of other systems */
} VcOtherOperands;

/* The two checks that vc_call_recipes makes, for a caller that loads recipes itself. Call the first
 * once with all recipes, and the second for each operand. Its notices go to @progress. */
gboolean vc_call_check_names (const VcCall *call, const GPtrArray *recipes, VcOtherOperands others,
                              GError **error);
gboolean vc_call_admit (VcCall *call, const GPtrArray *recipes, VcProgress *progress,
                        GError **error);
