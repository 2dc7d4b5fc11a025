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
} VcBazelChange;

/* @text with @change; @name is its path in the tree. What is to be added or set and is there
 * already is left alone. Gives VC_ERROR_CONFLICT if the place is missing or unclear. An item to
 * remove that is absent is an error too: VC_ERROR_PARTLY if others were there to remove, and
 * VC_ERROR_LOOKS_DONE if nothing else is left to do. */
GBytes *vc_bazel_change (GBytes *text, const char *name, const VcBazelChange *change,
                         GError **error);

/* Are the values that @change removes from written out in full, so that no variable or macro can
 * bring an item in unseen? */
gboolean vc_bazel_is_spelt_out (GBytes *text, const char *name, const VcBazelChange *change);
