/* The flags with which `diff` and `save` pick edits. */
#pragma once

#include "call.h"
#include "jobs/edit/edited.h"
#include "operand.h"

/* clang-format off */
#define VC_FLAGS_PICK                                                                              \
  VC_FLAG_OUTPUT,                                                                                  \
  { "path", 0, "PATTERN", "only edits to these files or folders; repeatable" },                    \
  { "exclude", 0, "PATTERN", "leave out edits to these; repeatable" },                                   \
  { "dependency", 0, "NAME", "only edits to this dependency" }
/* clang-format on */

static inline VcPick
vc_call_pick (const VcCall *call, const VcOperand *operand)
{
  return (VcPick){ vc_call_output (call, operand), vc_call_value (call, "dependency", NULL),
                   vc_call_values (call, "path"), vc_call_values (call, "exclude") };
}
