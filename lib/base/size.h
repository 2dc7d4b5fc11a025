/* Sizes as people read them. */
#pragma once

#include <glib.h>

/* Such as "2.1 MB", in ASCII. */
char *vc_size_text (guint64 bytes);
