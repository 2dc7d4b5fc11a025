/* A call with any number of operands, which are worked on side by side. */
#pragma once

#include "operand.h"
#include "report/overview.h"

/* Ends the path of a recipe that stands for another system's package. */
#define VC_AS_A_RECIPE "(as a recipe)"

typedef struct
{
  VcRecipeValues values;
  gboolean takes_packages; /* those of other systems, which `import` reads */
  /* These give the results for one operand, and may run in any thread. @of_tree may be NULL. */
  GPtrArray *(*of_recipe) (const VcCall *call, const VcOperand *recipe, GError **error);
  GPtrArray *(*of_tree) (const VcCall *call, const char *tree, GError **error);
  VcSumUp sum_up;
} VcCollectionJob;

/* A VcFinding for each operand, the worst first. If there are several, one that fails is told, and
 * the others go on. */
GPtrArray *vc_call_collection (VcCall *call, const VcCollectionJob *job, GError **error);
