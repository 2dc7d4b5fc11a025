/* Reading mirrors: vendorctl's own and plain folders of downloads, local or behind a URL. */
#pragma once

#include "net/fetcher.h"
#include "store/mirror.h"

/* A mirror's location as the user gave it, as an absolute path or a URL to ask. */
char *vc_mirror_resolve (VcFetcher *fetcher, const char *location);

/* The index of the mirror at a resolved @location. Sets *@index to NULL if it has none. */
gboolean vc_mirror_read_index (VcFetcher *fetcher, const char *location, VcMirrorIndex **index,
                               GError **error);

/* The same, but a mirror with no index is an error. */
VcMirrorIndex *vc_mirror_require_index (VcFetcher *fetcher, const char *location, GError **error);

/* The mirrors of one fetcher. Each index is read once, when it is first needed. */
typedef struct VcMirrors VcMirrors;

VcMirrors *vc_mirrors_new (VcFetcher *fetcher);
void vc_mirrors_free (VcMirrors *mirrors);

/* A place where a mirror may have a download. */
typedef struct
{
  char *location; /* a path or a URL */
  VcDigest sha256;
  gboolean listed; /* an index says that it is there; else it is a guess from the file's name */
  /* It may be from another URL, and so an older release. */
  gboolean doubtful;
  char *const *urls;    /* that the index lists for it, or NULL; they last as long as the mirrors */
  gboolean is_namesake; /* it lies in a subfolder, and may well be another file of that name */
} VcMirrorCopy;

/* The VcCandidates for @download, in the order of the mirrors. Adds a line to @notes for each
 * mirror that cannot be read. */
GPtrArray *vc_mirrors_candidates (VcMirrors *mirrors, const VcDownload *download, GString *notes);

/* Does a mirror hold the registry that @url lies in? */
gboolean vc_mirrors_cover (VcMirrors *mirrors, const char *url);
