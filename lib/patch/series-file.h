/* quilt's series file: a patch on each line, with optional -pN and -R; `#` starts a comment. */
#pragma once

#include "base/text.h"

typedef struct
{
  char *name; /* relative to the series file's folder */
  int strip;  /* -1 if the line gives none */
  gboolean reverse;
  guint line;
  VcSpan span; /* the whole line, with its end */
} VcSeriesLine;

/* The VcSeriesLines of @text, which may be none. @name is for messages. */
GPtrArray *vc_series_file_parse (GBytes *text, const char *name, GError **error);

/* Returns @text, the series file at @path, with the patches at the absolute @paths in that order. A
 * patch that is not listed yet gets a new line. Comments move with the line below them, and other
 * lines stay behind the one before them. */
GBytes *vc_series_file_arrange (GBytes *text, const char *path, const GPtrArray *paths,
                                GError **error);
