/* Sets of configurations, as formulas over yes-or-no questions that reading cannot answer, such as
 * "is this Windows?". They are binary decision diagrams, so equal sets have equal numbers. */
#pragma once

#include <glib.h>

typedef guint32 VcWhen;
#define VC_NEVER 0u
#define VC_ALWAYS 1u

typedef struct VcLogic VcLogic;

/* Each operation takes from *@budget. Once that is negative, results mean nothing. */
VcLogic *vc_logic_new (gint64 *budget);
void vc_logic_free (VcLogic *logic);

/* Where @subject is @answer. A subject has at most one of its answers, and by default none. */
VcWhen vc_when_is (VcLogic *logic, const char *subject, const char *answer);

VcWhen vc_when_and (VcLogic *logic, VcWhen a, VcWhen b);
VcWhen vc_when_or (VcLogic *logic, VcWhen a, VcWhen b);
/* Where @a holds and @b does not. */
VcWhen vc_when_without (VcLogic *logic, VcWhen a, VcWhen b);

/* Between these two, every subject is a new one. Gives the number of questions asked before. */
guint vc_logic_begin_aside (VcLogic *logic);
void vc_logic_end_aside (VcLogic *logic);

/* Where @when can hold, if only the first @questions are answered. */
VcWhen vc_when_as_of (VcLogic *logic, VcWhen when, guint questions);

/* A formula that is the same as @when wherever @known holds, and is usually smaller. */
VcWhen vc_when_given (VcLogic *logic, VcWhen when, VcWhen known);

/* The fewest answers that must differ from the default for @when to hold. */
guint vc_when_distance (const VcLogic *logic, VcWhen when);

/* Is it a formula so large that it is better forgotten than built upon? */
gboolean vc_when_is_intricate (const VcLogic *logic, VcWhen when);
