/* What one run of the program gives to every job. */
#pragma once

#include "net/fetcher.h"

typedef struct
{
  VcCache *cache;
  VcFetcher *fetcher;
  VcProgress *progress;
  guint jobs;
  GHashTable *sources;     /* --source: name to absolute path */
  GHashTable *upstreams;   /* --upstream: name to location */
  GHashTable *settings;    /* --set: key to value */
  char *const *registries; /* --registry: NULL-terminated, or NULL */
} VcContext;
