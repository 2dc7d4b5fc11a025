/* Tasks that take turns, so that costly work which each of them needs is done once for all.
 *
 * A task is written as if it were alone, and asks a service for that work. Only one task runs at a
 * time, in the order of their indexes, until it asks or ends. When all of them wait, the service
 * gets their requests as one list. So tasks need no locks, and the result is always the same. */
#pragma once

#include <glib.h>

/* The first member of each request. */
typedef struct
{
  gboolean answered;
} VcRequest;

typedef struct
{
  guint urgency; /* of the services that tasks wait for, the most urgent goes first */
  /* Answers at least one of @requests; the others go on waiting. With several, it may instead give
   * FALSE, and all the tasks then give up. */
  gboolean (*serve) (GPtrArray *requests);
} VcService;

typedef gboolean (*VcTurnTaker) (gsize index, gpointer data);

/* Runs @task for each index below @count. Gives FALSE if a task did, or if they gave up. The caller
 * then discards what they did. */
gboolean vc_together (gsize count, VcTurnTaker task, gpointer data);

/* Waits until @service has answered @request. Outside vc_together it is answered at once, alone.
 * Gives FALSE if the tasks are giving up, and the caller should then fail. */
gboolean vc_together_ask (const VcService *service, VcRequest *request);
