/* Changes to a target's attributes or to a variable, in a BUILD or .bzl file. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *target;   /* the call whose `name` this is */
  const char *variable; /* or the variable; one of the two is NULL */
  const char *branch;   /* a condition of select(), or NULL */
  /* Starlark literals, or NULL. A dict names attributes of the target, or keys of the variable.
   * They are carried out in this order. */
  const char *remove, *set, *add;
  gboolean may_be_gone; /* an item to remove that is absent is no error */
} VcBazelChange;

/* @text with @change; @name is its path in the tree. What is there already is left alone. Gives
 * VC_ERROR_CONFLICT if the place is missing or unclear, or if there is nothing to remove and no
 * other sign that the change was made; VC_ERROR_PARTLY if only some of it is there to remove. */
GBytes *vc_bazel_change (GBytes *text, const char *name, const VcBazelChange *change,
                         GError **error);
