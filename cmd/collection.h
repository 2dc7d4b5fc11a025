/* A call with any number of operands, which are worked on side by side. */
#pragma once

#include "operand.h"
#include "report/overview.h"

/* Another system's package is converted to a recipe in memory. That recipe's path ends with
 * this. */
#define VC_AS_A_RECIPE "(as a recipe)"

typedef struct
{
  VcRecipeValues values;
  gboolean takes_packages; /* an operand may be another system's package, as for `import` */
  /* These give the results for one operand, and may run in any thread. @of_tree may be NULL. */
  GPtrArray *(*of_recipe) (const VcCall *call, const VcOperand *recipe, GError **error);
  GPtrArray *(*of_tree) (const VcCall *call, const char *tree, GError **error);
  VcSumUp sum_up;
} VcCollectionJob;

/* Runs @job on each operand, and returns a VcFinding for each, the worst first. If there are
 * several operands and one fails, its error is printed and the others go on. */
GPtrArray *vc_call_collection (VcCall *call, const VcCollectionJob *job, GError **error);
