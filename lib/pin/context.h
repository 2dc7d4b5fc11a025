/* What one run of the program gives to every job. */
#pragma once

#include "net/fetcher.h"

typedef struct
{
  VcCache *cache;
  VcFetcher *fetcher;
  VcProgress *progress;
  guint jobs;
  GHashTable *sources;      /* --source: name to absolute path */
  GHashTable *upstreams;    /* --upstream: name to location */
  GHashTable *settings;     /* --set: key to value */
  char *const *registries;  /* --registry: NULL-terminated, or NULL */
  char *const *definitions; /* -D: NULL-terminated, or NULL */
  const char *preset;       /* --preset, or NULL */
  gboolean has_recipe;      /* one has been loaded, and may be a stranger's */
  GPtrArray *readable;      /* the recipes' projects and --allow-read: see base/project.h */
} VcContext;

/* What --source gives for the source @name, or NULL. */
static inline const char *
vc_context_stand_in (const VcContext *context, const char *name)
{
  return g_hash_table_lookup (context->sources, name);
}

/* What --upstream gives for the source or dependency @name, or NULL. */
static inline const char *
vc_context_clone (const VcContext *context, const char *name)
{
  return g_hash_table_lookup (context->upstreams, name);
}
