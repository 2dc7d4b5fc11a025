/* The state of one search for a download, for search.c and search-failure.c. */
#pragma once

#include "net/fetcher.h"

typedef struct
{
  VcFetcher *fetcher;
  const VcFetchSettings *settings;
  VcDownload *download;
  VcFetchFlags flags;
  VcLock *lock;
  GString *notes;                    /* a line for each place that failed */
  gboolean mismatch;                 /* an origin gave other content */
  gboolean damaged;                  /* a mirror did */
  gboolean stale;                    /* its hash is known, but as that of another release */
  gboolean published;                /* what was found went into the cache */
  guint absences;                    /* origins that have no such file */
  const VcDigest *first_seen;        /* what a mirror lists for a download with no hash */
  char *wrong_archive, *wrong_patch; /* the last that came in place of the right one */
} VcSearch;

/* Either may be NULL. People compare these with a recipe, which may have a hash in hex. */
char *vc_describe_hashes (const VcDigest *sha256, const char *integrity);

/* Sets the download's error. */
void vc_search_give_up (VcSearch *search);
