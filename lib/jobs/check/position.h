/* Where the matrix of a recipe stands, and which version each package has there. A "head" is the
 * VcColumn of a package, with no target yet. */
#pragma once

#include "jobs/check/matrix.h"

typedef struct
{
  const VcMatrix *matrix;
  GHashTable *texts;   /* a name to its TARGETs */
  GHashTable *targets; /* a pin's key to those, as VcOpenTargets; variants share them */
  GPtrArray *heads;    /* of the variant at hand */

  /* The column at hand. */
  const VcColumn *head;
  guint number;
  gboolean run_failed; /* it was the caller's series that failed, and not the entry */
} VcPosition;

/* One of the two is set. */
typedef struct
{
  VcPin *pin;
  GError *failure;
} VcOpenTarget;

guint vc_position_count_targets (const VcPosition *at, const char *name);

gboolean vc_position_has_targets (const VcPosition *at, const VcColumn *head);

gboolean vc_position_checks_pins (const VcPosition *at);

/* In how many columns @head is run. */
guint vc_position_count_columns (const VcPosition *at, const VcColumn *head);

/* The VcOpenTargets for the TARGETs of @head, which has some. */
const GArray *vc_position_targets (const VcPosition *at, const VcColumn *head, GError **error);

/* Where @name stands in the column at hand. With fewer targets than there are columns it stays at
 * its last, and with none at its pin. Borrowed. */
VcPin *vc_position_version_of (const VcPosition *at, const char *name, GError **error);

/* The `fixers` for a series of the column at hand. */
GHashTable *vc_position_fixers (const VcPosition *at, GError **error);

/* The label of the column at hand. Columns that differ only in a fixer's target name that too. */
char *vc_position_label (const VcPosition *at, GError **error);

VcColumn vc_position_column (const VcPosition *at, const char *label);

/* Takes over @failure, which leaves the column of @head without an answer. */
gboolean vc_position_lose (const VcPosition *at, const VcColumn *head, GError *failure,
                           GError **error);
