/* A patch as it was written: unified, context and git diffs, with any text around them. */
#pragma once

#include "tree/tree.h"

#define VC_MAX_PATCH_BYTES (G_GUINT64_CONSTANT (1) << 30) /* also of a binary change, unpacked */

/* The program whose way with patches is meant. */
typedef enum
{
  VC_APPLIER_OWN,
  VC_APPLIER_GNU,   /* GNU patch */
  VC_APPLIER_GIT,   /* git apply */
  VC_APPLIER_BAZEL, /* the one built into Bazel */
} VcApplier;

/* How a patch relates to a tree, both for applying and for writing one. */
typedef struct
{
  guint strip;     /* leading parts of its names that are not part of the path */
  guint fuzz;      /* context lines that may differ at each end of a hunk */
  const char *dir; /* the clean path that its names start from; NULL or "" for the root */
  gboolean reverse;
  VcApplier applier;
} VcPatchOptions;

/* Indexes what has two sides. */
typedef enum
{
  VC_OLD,
  VC_NEW,
} VcSide;

typedef struct
{
  const char *text; /* in the patch's text, without the sign and the "\n" */
  guint size;
  char sign;      /* ' ', '-' or '+' */
  guint8 unended; /* it ends its file, with no newline */
} VcHunkLine;

typedef struct
{
  guint line;     /* in the patch, from 1 */
  guint start[2]; /* how many lines of the file come before it */
  guint count[2];
  guint lost;    /* lines of trailing context that its header counts and that were trimmed away */
  GArray *lines; /* VcHunkLines */
} VcHunk;

/* One direction of a git binary patch. */
typedef struct
{
  GBytes *data; /* NULL if the patch lacks it */
  gboolean delta;
} VcBinary;

typedef enum
{
  VC_DIFF_CHANGE,
  VC_DIFF_CREATE,
  VC_DIFF_DELETE,
  VC_DIFF_RENAME,
  VC_DIFF_COPY,
} VcDiffKind;

/* What a patch says about one file. */
typedef struct
{
  guint line;   /* in the patch, from 1 */
  guint commit; /* which mail of the patch holds it */
  VcDiffKind kind;
  gboolean git;       /* it has a `diff --git` line */
  gboolean crlf;      /* its header ends in CRLF, so the patch's line ends were converted */
  gboolean opaque;    /* it says only that binary files differ */
  gboolean bare;      /* its names come from rename or copy lines, which lack a/ and b/ */
  char *name[2];      /* not yet stripped; NULL for /dev/null */
  VcMode mode[2];     /* 0 where none is given */
  char *blob[2];      /* git's ids, perhaps shortened; or NULL */
  VcBinary binary[2]; /* what gives that side from the other */
  GPtrArray *hunks;   /* VcHunks */
} VcFileDiff;

typedef struct
{
  char *name; /* in messages */
  GBytes *text;
  gsize preamble;   /* bytes before the first diff */
  GPtrArray *files; /* VcFileDiffs; never empty */
} VcPatch;

/* Fails with VC_ERROR_INVALID, naming the line, if @text holds no diff or a broken one. Hunks whose
 * counts are wrong are broken: nothing is dropped or guessed. */
VcPatch *vc_patch_parse (GBytes *text, const char *name, GError **error);
void vc_patch_free (VcPatch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcPatch, vc_patch_free)

/* The path in a tree that one side of @file names; NULL if it names none that is safe. */
char *vc_file_diff_path (const VcFileDiff *file, VcSide side, const VcPatchOptions *options);

/* Adds each path that applying @patch may read or write to @paths, as new strings. */
void vc_patch_paths (const VcPatch *patch, const VcPatchOptions *options, GPtrArray *paths);
