/* The place that the matrix of a recipe has reached, and the version that each package has there. A
 * "head" is a package's VcColumn before it is given a target. */
#pragma once

#include "jobs/check/matrix.h"

typedef struct
{
  const VcMatrix *matrix;
  GHashTable *texts;   /* maps a name to its TARGETs, as the user wrote them */
  GHashTable *targets; /* the same as VcOpenTargets, by pin; the variants share them */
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

/* The pin or target that @name has in the current column. If it has fewer targets than there are
 * columns, it stays at its last one. Borrowed. */
VcPin *vc_position_version_of (const VcPosition *at, const char *name, GError **error);

/* The `fixers` for a series of the column at hand. */
GHashTable *vc_position_fixers (const VcPosition *at, GError **error);

/* The label of the current column. If columns differ only in the target of a `fixed_by` source, the
 * label names that target too. */
char *vc_position_label (const VcPosition *at, GError **error);

VcColumn vc_position_column (const VcPosition *at, const char *label);

/* Takes over @failure, which leaves the column of @head without an answer. */
gboolean vc_position_lose (const VcPosition *at, const VcColumn *head, GError *failure,
                           GError **error);
