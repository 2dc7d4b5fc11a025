/* The jobs of `mirror`. A job that ran to its end gives TRUE, also if the mirror is incomplete: the
 * report says so. @mirror is a location as the user gave it. */
#pragma once

#include "pin/context.h"

/* What a mirror is to serve. The lists may be empty, but not NULL. */
typedef struct
{
  const GPtrArray *recipes; /* VcRecipes */
  const GPtrArray *trees;   /* paths of folders */
  char *const *skip;        /* globs for names; may be NULL */
  /* Names of recordings, or NULL. `verify` checks these, and `prune` forgets them. */
  char *const *recordings;
} VcMirrorInputs;

/* The user's command, for `record` and `serve`. */
typedef struct
{
  char *const *command;
  char *const *environment;
  gboolean spares_stdout; /* its output goes to stderr */

  const char *name;  /* of the recording; NULL to make one up */
  char *const *skip; /* globs for what need not be recorded; may be NULL */
  gboolean force;    /* the origins are asked also for what the mirror has */
} VcBuild;

typedef enum
{
  VC_ITEM_STORED,
  VC_ITEM_UPLOADED,
  VC_ITEM_PRESENT, /* and sound */
  VC_ITEM_WANTED,  /* a dry run would fetch or upload it */
  VC_ITEM_UNNEEDED,
  VC_ITEM_SKIPPED,
  VC_ITEM_UNAVAILABLE, /* missing, but only Bazel itself asks for it, and few builds use it */
  /* With any of these, the answer is no. */
  VC_ITEM_DAMAGED,
  VC_ITEM_MISSING,
  VC_ITEM_UNRESOLVED,
  VC_ITEM_STATES,
} VcItemState;

typedef struct
{
  char *name;
  GStrv urls;   /* without credentials; may be NULL */
  char *reason; /* may be NULL */
  guint64 size; /* 0 if unknown */
} VcMirrorItem;

typedef struct
{
  GPtrArray *items[VC_ITEM_STATES]; /* VcMirrorItems */
} VcMirrorReport;

VcMirrorReport *vc_mirror_report_new (void);
void vc_mirror_report_free (VcMirrorReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcMirrorReport, vc_mirror_report_free)

/* Copies @item. */
void vc_mirror_report_add (VcMirrorReport *report, VcItemState state, VcMirrorItem item);
gboolean vc_mirror_report_is_fine (const VcMirrorReport *report);

/* Stores what @inputs need; with @repair, also mends all else that the index lists. */
gboolean vc_mirror_add (const VcContext *context, const char *mirror, const VcMirrorInputs *inputs,
                        gboolean repair, VcMirrorReport *report, GError **error);

/* What vc_mirror_add would fetch, as far as that can be told without fetching. */
gboolean vc_mirror_plan (const VcContext *context, const char *mirror, const VcMirrorInputs *inputs,
                         VcMirrorReport *report, GError **error);

/* Runs @build, and stores what it downloads. */
gboolean vc_mirror_record (const VcContext *context, const char *mirror, const VcBuild *build,
                           VcMirrorReport *report, GError **error);

/* Runs @build with its downloads coming from the mirror. It fails if the command does. */
gboolean vc_mirror_replay (const VcContext *context, const char *mirror, const VcBuild *build,
                           GError **error);

/* Serves the mirror's files and repositories at @address until a signal asks us to stop. @announce
 * is told the URL. */
gboolean vc_mirror_serve (const VcContext *context, const char *mirror, const char *address,
                          void (*announce) (const char *url, gpointer data), gpointer data,
                          GError **error);

/* Hashes everything again, and looks for all that @inputs need; if they name nothing, for all that
 * was recorded. It asks no origin. */
gboolean vc_mirror_verify (const VcContext *context, const char *mirror,
                           const VcMirrorInputs *inputs, VcMirrorReport *report, GError **error);

/* Sees the report before anything is dropped. FALSE leaves the mirror as it is. */
typedef gboolean (*VcPruneConsent) (const VcMirrorReport *report, gpointer data);

/* Drops what neither @inputs nor a recording needs; with no recipe or tree, only what was recorded.
 * Unless @force, it refuses if they cannot be read in full. */
gboolean vc_mirror_prune (const VcContext *context, const char *mirror,
                          const VcMirrorInputs *inputs, gboolean force, VcPruneConsent consent,
                          gpointer data, GError **error);

/* S3 takes no larger file in one request. */
#define VC_MAX_UPLOAD_BYTES (G_GUINT64_CONSTANT (5) << 30)

typedef enum
{
  VC_PUSH_DRY_RUN = 1 << 0,
  VC_PUSH_FORCE = 1 << 1, /* the bucket's index is replaced, not added to */
} VcPushFlags;

/* Uploads what @target, an s3:// URL, lacks. */
gboolean vc_mirror_push (const VcContext *context, const char *mirror, const char *target,
                         VcPushFlags flags, VcMirrorReport *report, GError **error);

/* The settings with which @tool, such as "bazel", builds from @mirror. Files that they refer to
 * go in the folder @helpers, or if that is NULL in the cache. Collects an error in @unserved for
 * each thing that this location cannot serve. */
char *vc_mirror_config (const VcContext *context, const char *mirror, const char *tool,
                        const char *helpers, GError **unserved, GError **error);
