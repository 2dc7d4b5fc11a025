/* Works through every CMake file of a tree without running CMake, and notes the arguments that
 * some calls get. What depends on the platform or on the user's options is followed both ways. */
#pragma once

#include "cmake/syntax.h"
#include "cmake/value.h"
#include "tree/tree.h"

#define VC_MAX_CMAKE_TREE_BYTES (256 << 20) /* of all the files that are read */
#define VC_MAX_CMAKE_STEPS 10000000         /* from one top file; four times that for a tree */
#define VC_MAX_CMAKE_DEPTH 200              /* of calls, files and blocks */
#define VC_MAX_CMAKE_CASES 32               /* values of one variable; with more it is unknown */

/* A file that was read, or code that was put together on the way. */
typedef struct
{
  char *path;
  GBytes *bytes;
  VcCmakeFile *file;       /* NULL if it is only data, or cannot be parsed */
  VcCmakeOffset origin;    /* of its first byte */
  VcCmakeValue *generated; /* the text of code that is in no file; else NULL */
  gboolean *needed;        /* is each call, and last the file, worth running? NULL if all are */
  gboolean parsed;         /* or tried to be */
  gboolean library;        /* it defines a watched command */
  gboolean parses_options; /* it calls cmake_parse_arguments, as general wrappers do */
  gboolean leading;        /* it leads to a watched call, by names that are written out */
  gboolean reached;        /* by another file */
  gboolean watched;        /* it holds a watched call */
} VcCmakeSource;

/* A call that is under way. */
typedef struct
{
  const VcCmakeSource *source;
  const VcCmakeCall *call;
  gboolean wrapper;  /* it calls a function or macro of the tree, with arguments */
  gboolean template; /* its file goes through configure_file() */
  /* The folder of the tree that CMAKE_CURRENT_LIST_DIR is here (between @ signs in a template), or
   * NULL. */
  const char *list_folder;
} VcCmakeFrame;

/* A watched call, with one set of arguments that it can get. */
typedef struct
{
  const char *command;  /* in lower case */
  GPtrArray *arguments; /* VcCmakeValues */
  VcCmakeFrame *frames; /* the outermost first; the last is the watched call */
  guint depth;
  guint distance;    /* how many options and platform traits must differ from the default */
  gboolean aside;    /* in a branch that the project's own values rule out */
  gboolean uncalled; /* in a function that nothing calls */
  gboolean doomed;   /* CMake would have stopped with an error before it */
} VcCmakeSighting;

/* Something that could not be followed. */
typedef struct
{
  const VcCmakeSource *source;
  guint line;
  const char *reason;
} VcCmakeProblem;

typedef struct
{
  GPtrArray *sightings; /* VcCmakeSightings, in the order met */
  GPtrArray *problems;  /* VcCmakeProblems */
  GPtrArray *sources;   /* VcCmakeSources, in order of origin */
  GStringChunk *strings;
} VcCmakeTrace;

typedef enum
{
  VC_WATCH_NO,
  VC_WATCH_IF_UNDEFINED, /* unless the tree defines the command */
  VC_WATCH_YES,
} VcWatch;

typedef struct
{
  /* @file may be NULL for a call with no arguments. */
  VcWatch (*call) (const VcCmakeFile *file, const VcCmakeCall *call);
  /* Might text that is not parsed yet, or cannot be, hold a watched call? */
  gboolean (*text) (const char *text, gsize length);
} VcCmakeWatcher;

/* Fails only if @tree cannot be read. */
VcCmakeTrace *vc_cmake_trace (VcTree *tree, const VcCmakeWatcher *watcher, GError **error);
VcCmakeTrace *vc_cmake_trace_ref (VcCmakeTrace *trace);
void vc_cmake_trace_unref (VcCmakeTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCmakeTrace, vc_cmake_trace_unref)

/* The file that holds @origin, or NULL for 0. */
const VcCmakeSource *vc_cmake_trace_source (const VcCmakeTrace *trace, VcCmakeOffset origin);
