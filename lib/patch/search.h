/* Finding a run of lines in a file. It keeps no table of lines, and takes time in proportion to
 * the distance from where it starts. */
#pragma once

#include "patch/patch.h"

/* A limit on all searches in one file together. They may read the file this many times, plus
 * VC_SEARCH_ALLOWANCE bytes. */
#define VC_MAX_SEARCH_PASSES 64
#define VC_SEARCH_ALLOWANCE (G_GUINT64_CONSTANT (1) << 30)

/* The start of a line, or the end of the file. */
typedef struct
{
  gint64 line; /* from 0 */
  gsize offset;
} VcLinePlace;

typedef struct
{
  const char *text;
  gsize size;
  const GPtrArray *hunks; /* all that will be looked for */
  guint64 scanned;
  guint headings_sought; /* see locate.c */
  GHashTable *present;   /* which of the hunks' lines the file has; built only for long searches */
} VcHaystack;

/* It borrows @data. */
VcHaystack vc_haystack_of (GBytes *data);
void vc_haystack_clear (VcHaystack *haystack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcHaystack, vc_haystack_clear)

/* Have the searches reached their limit? */
gboolean vc_haystack_is_spent (const VcHaystack *haystack);

/* Goes from @from to @line, or as near as the file allows. */
VcLinePlace vc_haystack_seek (const VcHaystack *haystack, VcLinePlace from, gint64 line);

/* Returns the line at *@place, which must not be the end of the file, and moves *@place to the
 * next. */
VcHunkLine vc_haystack_read (const VcHaystack *haystack, VcLinePlace *place);

gboolean vc_line_has_cr (const VcHunkLine *line);

/* With @loose, CRLF and LF are the same. */
gboolean vc_line_equal (const VcHunkLine *a, const VcHunkLine *b, gboolean loose);

typedef struct
{
  const VcHunkLine *lines;
  guint count;
  gboolean loose;
  gboolean at_start, at_end; /* of the file */
} VcNeedle;

typedef struct
{
  gboolean found;
  VcLinePlace place;
  gint64 distance; /* in lines */
  gint64 rival;    /* the line of an earlier match that is just as near, or -1 */
} VcMatch;

typedef struct
{
  VcLinePlace floor; /* no match starts before it */
  VcLinePlace near;  /* a known place to seek from */
  gint64 line;       /* where the match should start */
  gint64 radius;     /* how far from there it may */
} VcSearchRange;

/* The nearest match in @range. Sets *@whole if a larger radius would find no other. */
VcMatch vc_haystack_find (VcHaystack *haystack, const VcNeedle *needle, const VcSearchRange *range,
                          gboolean *whole);
