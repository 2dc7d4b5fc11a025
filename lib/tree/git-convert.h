/* The conversions that git makes to a file as it commits it and checks it out, by the rules of
 * gitattributes(5). */
#pragma once

#include <glib.h>

typedef struct
{
  gboolean is_text;     /* its line ends are converted */
  gboolean guesses;     /* but not if it looks binary */
  gboolean wants_crlf;  /* in the checkout */
  gboolean ident;       /* `$Id$` is filled in */
  const char *encoding; /* of the checkout, or NULL */
} VcGitConversion;

/* Would a file with @data come out with other bytes, or would git refuse it? */
gboolean vc_git_alters (const VcGitConversion *conversion, GBytes *data);

/* What a checkout has for a file that is stored as @data. Its encoding stays as it is. */
GString *vc_git_check_out (const VcGitConversion *conversion, GBytes *data);
