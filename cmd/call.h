/* One call of the program: its command, flags and operands, and the context that they set up. */
#pragma once

#include "command.h"
#include "pin/context.h"
#include "recipe/recipe.h"

struct VcCall
{
  const VcCommand *command; /* NULL if none was named */
  char **operands;          /* ends with NULL */
  guint operand_count;
  const char *format;       /* one of the command's */
  gboolean json;            /* the format is "json" */
  gboolean color;           /* for stdout */
  char *const *environment; /* as the program was given it */
  VcContext context;
  GHashTable *flags;
  GError *told;   /* the first failure that is printed already; it gives the exit status */
  GSList *shares; /* what collection.c has allocated for each operand */
};

/* Reads the command line. */
VcCall *vc_call_parse (int argc, char **argv, GError **error);
/* Checks it against the command, and acts on the common flags. */
gboolean vc_call_prepare (VcCall *call, GError **error);
void vc_call_free (VcCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCall, vc_call_free)

/* By a flag's long name: was it given; its last value, or @otherwise; all its values, or NULL. */
gboolean vc_call_has (const VcCall *call, const char *flag);
const char *vc_call_value (const VcCall *call, const char *flag, const char *otherwise);
char *const *vc_call_values (const VcCall *call, const char *flag);

/* Leaves *@number alone if the flag was not given. */
gboolean vc_call_number (const VcCall *call, const char *flag, guint min, guint max, guint *number,
                         GError **error);

/* Prints a @failure that does not end the call. @operand, unless NULL, says whose it is. */
void vc_call_tell (VcCall *call, const char *operand, const GError *failure);

/* Finds and loads the recipe called @name (NULL for ./vendor.yaml), with --set and --only. */
VcRecipe *vc_call_recipe (VcCall *call, const char *name, GError **error);
