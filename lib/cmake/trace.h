/* Works through every CMake file of a tree without running CMake, and notes the arguments that
 * some calls get. What depends on the platform or on the user's options is followed both ways. */
#pragma once

#include "cmake/syntax.h"
#include "cmake/value.h"
#include "cmake/when.h"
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
  gboolean borrowed;       /* it is in a VcCmakeLoan */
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

/* A call by which a script may change files. */
typedef struct
{
  const char *command;
  GPtrArray *arguments;
  gboolean instead; /* it never happens together with one of those before it */
  VcWhen when;
} VcCmakeEffect;

/* What a sighting's `scripts` has for the script after the -P at @option of @words. */
char *vc_cmake_script_key (const GPtrArray *words, guint option);

/* A watched call, with one set of arguments that it can get. */
typedef struct
{
  const char *command;  /* in lower case */
  GPtrArray *arguments; /* VcCmakeValues */
  GHashTable *scripts;  /* the VcCmakeEffects of each script of its patch step; or NULL */
  GPtrArray *patchers;  /* the arguments that name a script which seems to patch; or NULL */
  VcCmakeFrame *frames; /* the outermost first; the last is the watched call */
  guint depth;
  guint distance;           /* how many options and platform traits must differ from the default */
  gboolean aside;           /* in a branch that the project's own values rule out */
  gboolean uncalled;        /* in a function that nothing calls */
  gboolean doomed;          /* CMake would have stopped with an error before it */
  gboolean empty_means_all; /* of GIT_SUBMODULES, as for ExternalProject_Add before CMP0097 */
  gboolean old_times;       /* CMP0135 may leave unpacked files the times that their archive has */
} VcCmakeSighting;

/* Is @word one of the `patchers` of @sighting? */
gboolean vc_cmake_is_patcher (const VcCmakeSighting *sighting, const char *word);
/* Does @text, a command line or a script in any language, seem to patch? Editing a file counts too,
 * unless the step is @late. */
gboolean vc_cmake_text_patches (const char *text, gboolean late);
/* Is the step whose words are @words, from the keyword at @first on, one that follows the build?
 * What that edits is the build's result. */
gboolean vc_cmake_is_late_step (const GPtrArray *words, guint first);

/* Something that could not be followed. */
typedef struct
{
  const VcCmakeSource *source;
  guint line;
  const char *reason;
  const char *kind; /* those of one kind have one remedy, and are told together; or NULL */
} VcCmakeProblem;

typedef struct
{
  GPtrArray *sightings; /* VcCmakeSightings, in the order met */
  GPtrArray *problems;  /* VcCmakeProblems */
  GPtrArray *sources;   /* VcCmakeSources, in order of origin */
  /* A VcCmakeCall to a GPtrArray of the paths that it looks at. They are absolute for a condition
   * with EXISTS or IS_DIRECTORY, and paths of the tree for file(READ) and file(STRINGS). */
  GHashTable *looks;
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
  /* Are all the commands that such a call runs a patch step? Else those of PATCH_COMMAND are. */
  gboolean (*is_step) (const char *command);
  /* The name of the package that CPM adds for @arguments. */
  char *(*name) (const GPtrArray *arguments);
  const char *known_script; /* the name of a script that need not be followed */
} VcCmakeWatcher;

/* A download whose code the tree runs. Its files count as the folder "<NAME>" of the tree. */
typedef struct
{
  char *name; /* in lower case; for a single file, its name as it is saved */
  VcTree *tree;
} VcCmakeLoan;

typedef struct
{
  /* The cache entries of the one configuration to follow, and its environment as ENV{NAME}. NULL to
   * follow all. */
  GHashTable *settings;
  const GPtrArray *loans; /* VcCmakeLoans; may be NULL */
} VcCmakeSetup;

/* Fails only if @tree cannot be read. */
VcCmakeTrace *vc_cmake_trace (VcTree *tree, const VcCmakeWatcher *watcher,
                              const VcCmakeSetup *setup, GError **error);
VcCmakeTrace *vc_cmake_trace_ref (VcCmakeTrace *trace);
void vc_cmake_trace_unref (VcCmakeTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCmakeTrace, vc_cmake_trace_unref)

/* The file that holds @origin, or NULL for 0. */
const VcCmakeSource *vc_cmake_trace_source (const VcCmakeTrace *trace, VcCmakeOffset origin);

/* Is @path of a trace in a VcCmakeLoan? */
gboolean vc_cmake_is_borrowed (const char *path);

/* The folder into which FetchContent and CPM unpack the download @name. */
char *vc_cmake_source_folder (const char *name);
