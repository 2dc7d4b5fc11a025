/* For a command that takes several recipes; call.h has the forms for one. */
#pragma once

#include "call.h"

/* The variants of all the recipes called @names, in one list. A name given to --set, --only,
 * --source or --upstream needs to be in only one of them. */
GPtrArray *vc_call_recipes (VcCall *call, char *const *names, GError **error);
