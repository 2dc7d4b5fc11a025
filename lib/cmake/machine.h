/* The inside of vc_cmake_trace.
 *
 * All configurations are run at once. @when is the set of those that reach the current call, and a
 * variable has a value for each of several sets. Reading such a variable picks one value and
 * narrows
 * @when to its set; the call is then run again for the rest. So commands see plain strings. */
#pragma once

#include "cmake/relevance.h"
#include "cmake/when.h"

typedef struct VcCmakeScope VcCmakeScope;
struct VcCmakeScope
{
  VcCmakeScope *parent;
  GHashTable *variables;
  gboolean sealed; /* nothing done in it reaches its parent */
};

/* A function or a macro. */
typedef struct
{
  const VcCmakeSource *source;
  const VcCmakeCall *call;
  VcWhen when; /* where it is defined so */
} VcDefinition;

/* What holds for the calls of one file or body. It is saved and put back around those inside. */
typedef struct
{
  const VcCmakeSource *source;
  VcCmakeScope *scope;
  VcCmakeScope
      *cache; /* also holds properties and the environment, under names that no variable has */
  VcCmakeScope *template; /* in a template: the variables that fill it in */
  GHashTable *parameters; /* in a macro: name to VcCmakeValue */
  const char *list_folder;
  VcWhen entered;   /* what reached the start of this function or macro */
  gboolean wrapped; /* inside a general wrapper, whose pins are its callers' */
  gboolean looping;
  gboolean aside, uncalled; /* as in a VcCmakeSighting */
} VcCmakePlace;

typedef struct
{
  VcTree *tree;
  GPtrArray *paths; /* all of its files */
  const VcCmakeWatcher *watcher;
  VcCmakeTrace *trace;
  VcRelevance *relevance;
  GError *error;
  VcCmakeOffset next_origin;
  gint64 tree_budget;
  GHashTable *sources; /* path to VcCmakeSource, or to NULL if there is no such file */
  GHashTable *by_name; /* a module's file name to its VcCmakeSource, or NULL if there are several */
  GHashTable *commands;  /* name to VcCommandRow */
  GHashTable *elsewhere; /* name to the VcDefinition that some file has, or NULL if several do */
  GHashTable *visited;   /* the watched VcCmakeCalls that were reached */
  GHashTable *regexes;

  /* For one top file. */
  VcLogic *logic;
  gint64 budget;
  GHashTable *definitions; /* name to a GArray of VcDefinitions, the latest last */
  GArray *frames;          /* VcCmakeFrames */
  GArray *fatal;           /* the VcWhens in which CMake has stopped */
  guint depth;
  gboolean stopped;
  VcCmakePlace place;
  VcWhen when;
  VcWhen returned, broken, continued; /* these skip what follows */
  guint pass;                         /* of the innermost VcPasses */
  gboolean blurred;                   /* a variable with several values is unknown */
  gboolean testing;                   /* a condition is reading */
  gboolean asked;                     /* it met something that cannot be told */
  gboolean assumed;                   /* it took a variable that the user could set to be unset */
} VcMachine;

typedef struct
{
  const char *name;
  void (*run) (VcMachine *m, GPtrArray *arguments);
  guint least; /* arguments; with fewer CMake would stop, and the call is passed over */
} VcCommandRow;

/* Each ends with an empty row. */
extern const VcCommandRow vc_cmake_variable_commands[];
extern const VcCommandRow vc_cmake_text_commands[];
extern const VcCommandRow vc_cmake_list_commands[];
extern const VcCommandRow vc_cmake_path_commands[];
extern const VcCommandRow vc_cmake_file_commands[];

/* variables.c */

VcCmakeScope *vc_cmake_scope_new (VcCmakeScope *parent);
void vc_cmake_scope_free (VcCmakeScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCmakeScope, vc_cmake_scope_free)

/* Goes through the cases of whatever is read in its body:
 *   for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);) */
typedef struct
{
  VcWhen whole, left;
  guint count;
  gboolean blurred;
} VcPasses;
VcPasses vc_passes_begin (const VcMachine *m);
gboolean vc_passes_next (VcMachine *m, VcPasses *passes);

/* A variable's value, or NULL if it is not defined. */
VcCmakeValue *vc_machine_get (VcMachine *m, const char *name);
/* The same from @scope and its parents alone. */
VcCmakeValue *vc_machine_get_in (VcMachine *m, VcCmakeScope *scope, const char *name);
/* A variable's elements. */
GPtrArray *vc_machine_get_list (VcMachine *m, const char *name);

/* These take over @value. NULL unsets. */
void vc_machine_set (VcMachine *m, const char *name, VcCmakeValue *value);
void vc_machine_set_in (VcMachine *m, VcCmakeScope *scope, const char *name, VcCmakeValue *value);
void vc_machine_set_parent (VcMachine *m, const char *name, VcCmakeValue *value);
/* A cache entry that the user may have set otherwise. */
void vc_machine_set_default (VcMachine *m, const char *name, VcCmakeValue *value);
/* Appends @more, after @glue unless the variable is blank. */
void vc_machine_append (VcMachine *m, const char *name, const char *glue, VcCmakeValue *more);

/* Gives the parent scope the value that a variable has here. */
void vc_machine_propagate (VcMachine *m, const char *name);
void vc_machine_set_text (VcMachine *m, const char *name, const char *text);
/* The result of a command; NULL for one that cannot be told. */
void vc_machine_set_result (VcMachine *m, const char *name, VcCmakeValue *result);
void vc_machine_forget (VcMachine *m, const char *name);
/* For a command that is not followed: any argument from @first on may name a result. */
void vc_machine_forget_all (VcMachine *m, const GPtrArray *arguments, guint first);

/* expand.c */

/* The arguments of @call. @written, unless NULL, gets the VcCmakeArgument of each. */
GPtrArray *vc_machine_expand (VcMachine *m, const VcCmakeCall *call, GPtrArray *written);

/* condition.c */

/* The part of @m->when in which the condition of an `if` or `while` holds. */
VcWhen vc_machine_test (VcMachine *m, const VcCmakeCall *call);

/* regex.c */

/* Looks for CMake's regular expression @pattern from *@span's end on, and sets the CMAKE_MATCH_
 * variables. Gives 1 and sets *@span; 0 if it is not there; -1 if that cannot be told. */
int vc_machine_match (VcMachine *m, const char *pattern, const VcCmakeValue *text, VcSpan *span);
/* string(REGEX ...). NULL if the result cannot be told. */
VcCmakeValue *vc_machine_regex (VcMachine *m, const GPtrArray *arguments);

/* flow.c */

/* Runs the calls of the current source from @first to before @end. */
void vc_machine_run (VcMachine *m, guint first, guint end);
/* Runs them as a body that `return` leaves. */
void vc_machine_run_body (VcMachine *m, guint first, guint end);

/* calls.c */

/* Runs a call that opens no block, or notes the function or macro that it opens. */
void vc_machine_call (VcMachine *m, const VcCmakeCall *call);
void vc_machine_define (VcMachine *m, const VcCmakeCall *call);
/* If @call is message(FATAL_ERROR), notes that CMake stops in @when. The reading goes on, since it
 * may be wrong about reaching it. */
void vc_machine_note_fatal (VcMachine *m, const VcCmakeCall *call, VcWhen when);
/* Runs the function, macro or built-in command called @name. */
void vc_machine_invoke (VcMachine *m, const char *name, GPtrArray *arguments);
void vc_machine_run_definition (VcMachine *m, const VcDefinition *definition, GPtrArray *arguments);

/* files.c */

/* Runs a CMakeLists.txt or a script as if CMake had been started on it. */
void vc_machine_run_top (VcMachine *m, const VcCmakeSource *source);
/* Runs @code, which was put together on the way. A @child is another CMake process. */
void vc_machine_run_code (VcMachine *m, VcCmakeValue *code, gboolean child);
/* Sets a variable to the absolute path of the folder that holds @source. */
void vc_machine_set_folder (VcMachine *m, const char *name, const VcCmakeSource *source);

/* paths.c */

/* @path made absolute, starting from the current source folder. */
char *vc_machine_absolute (VcMachine *m, const char *path);
/* The file of the tree that @path names from there, or NULL. */
VcCmakeSource *vc_machine_open (VcMachine *m, const char *path, gboolean code);

/* trace.c */

/* The file at @path of the tree, or NULL. As @code, it is parsed. */
VcCmakeSource *vc_machine_load (VcMachine *m, const char *path, gboolean code);
/* NULL if @code cannot be parsed. */
VcCmakeSource *vc_machine_generate (VcMachine *m, VcCmakeValue *code);
void vc_machine_sight (VcMachine *m, const char *command, GPtrArray *arguments);
/* Notes @reason at the current call. Once the budget is spent, only the first one counts. */
void vc_machine_problem (VcMachine *m, const char *reason);
