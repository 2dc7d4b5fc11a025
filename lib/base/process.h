/* Starting other programs. Only the user's own are started: ssh, git for its settings and
 * passwords, gzip, and the command of `mirror record`. Any thread may call. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *const *words; /* the first is looked for in the PATH of @environment */
  char *const *environment; /* NULL for ours */
  const char *folder;       /* NULL for ours */
  int in, out, err;         /* descriptors for its standard streams; 0 to inherit ours */
} VcProgram;

/* A program that is not there gives VC_ERROR_MISSING. */
gboolean vc_process_start (const VcProgram *program, GPid *process, GError **error);

/* Returns its exit status, or 128 plus the number of the signal that killed it. */
int vc_process_wait (GPid process);

/* Runs @program with @input, which must fit in a pipe. Gives its output, or NULL if it failed. Its
 * own `in` and `out` are not used. */
GBytes *vc_process_ask (const VcProgram *program, const char *input);

/* Blocks the signals that ask us to stop, so that vc_process_attend can handle them. Call it before
 * any thread starts. */
void vc_process_hold_signals (void);

/* Like vc_process_wait, but passes those signals on to @process. If @process is 0, it just waits
 * for one of them. */
int vc_process_attend (GPid process);
