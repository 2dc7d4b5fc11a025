/* The few of CMake's policies that can change what a download is. */
#pragma once

#include "cmake/trace.h"

#define VC_MAX_POLICY_PUSHES 6 /* with more of them open at once, the earliest is forgotten */

typedef enum
{
  VC_POLICY_OPTION_KEEPS_VARIABLE, /* CMP0077 */
  VC_POLICY_EMPTY_SUBMODULES,      /* CMP0097 */
  VC_POLICY_CACHE_KEEPS_VARIABLE,  /* CMP0126 */
  VC_POLICY_NEW_FILE_TIMES,        /* CMP0135 */
  VC_POLICY_CARET_MATCHES_ONCE,    /* CMP0186 */
  VC_POLICY_COUNT,
} VcPolicy;

typedef struct
{
  VcWhen is_new[VC_POLICY_COUNT];
  VcWhen changed[VC_POLICY_COUNT]; /* since the start of the current file or body */
} VcPolicies;

/* May @call set such a policy, or its default, for code outside the file or body that holds it? */
gboolean vc_cmake_sets_policy (const VcCmakeSource *source, const VcCmakeCall *call);
