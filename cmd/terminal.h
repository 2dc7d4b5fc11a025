/* Progress on stderr: bars on a terminal, plain lines in a log. */
#pragma once

#include "base/progress.h"

/* Is @fd a terminal that understands escape sequences? */
gboolean vc_terminal_is_live (int fd);

/* The columns that COLUMNS gives, or else those of the terminal at @fd; 0 if there is none. */
guint vc_terminal_width (int fd);

/* Shows what is at least as important as @least. */
VcProgress *vc_terminal_new (VcSay least, gboolean color);
void vc_terminal_free (VcProgress *progress);

/* From now on, leaves @prefix out of all messages. No other thread may be saying anything. */
void vc_terminal_hide (VcProgress *progress, const char *prefix);

/* Prints @error. @progress may be NULL. */
void vc_terminal_error (VcProgress *progress, const GError *error);
