/* The inside of vc_cmake_trace.
 *
 * All configurations are run at once. @when is the set of those that reach the current call, and a
 * variable has a value for each of several sets. Reading such a variable picks one value and
 * narrows
 * @when to its set; the call is then run again for the rest. So commands see plain strings. */
#pragma once

#include "cmake/policies.h"
#include "cmake/relevance.h"
#include "cmake/when.h"

typedef struct VcCmakeBinding VcCmakeBinding;
typedef struct VcCmakeScope VcCmakeScope;
struct VcCmakeScope
{
  VcCmakeScope *parent;
  VcCmakeBinding *bindings; /* its variables */
  guint depth;              /* how many scopes are above it */
  VcWhen entered;           /* it exists only there */
  gboolean sealed;          /* nothing done in it reaches its parent */
};

/* A function or a macro. */
typedef struct
{
  const VcCmakeSource *source;
  const VcCmakeCall *call;
  VcWhen when;  /* where it is defined so */
  gboolean met; /* the reading came by the definition, and noted its @policies */
  VcPolicies policies;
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
  VcWhen opened;    /* what reached the start of this file */
  VcWhen entered;   /* what reached the start of this function or macro */
  gboolean wrapped; /* inside a general wrapper, whose pins are its callers' */
  gboolean looping;
  gboolean aside, uncalled; /* as in a VcCmakeSighting */
  VcPolicies policies;
  VcPolicies pushed[VC_MAX_POLICY_PUSHES]; /* the latest first */
} VcCmakePlace;

typedef struct
{
  VcTree *tree;
  GPtrArray *paths; /* all of its files */
  const VcCmakeWatcher *watcher;
  const VcCmakeSetup *setup;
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
  GHashTable *pool;      /* the arguments of sightings and effects */
  GHashTable *documents; /* see json.c */
  gsize document_bytes;
  GHashTable *patching; /* a variable that may hold a patch step to a VcCmakeSource that sets it */
  GHashTable *foreign;  /* names of packages and of checks' results, in lower case; a project's maps
                           to NULL */

  GHashTable *affixes; /* see affixes.c */
  gboolean hooked;     /* a variable names a file for project() to include */

  /* For one top file. */
  GPtrArray *deferred;   /* see deferred.c */
  GHashTable *variables; /* see variables.c */
  VcLogic *logic;
  gint64 budget;
  GHashTable *definitions; /* name to a GArray of VcDefinitions, the latest last */
  GArray *frames;          /* VcCmakeFrames */
  GArray *fatal;           /* the VcWhens in which CMake has stopped */
  GHashTable *choices;     /* see choices.c */
  GPtrArray *script;       /* in the script of a patch step: its VcCmakeEffects so far */
  guint depth;
  int groups;      /* how many of the CMAKE_MATCH_ variables have been set */
  gboolean adrift; /* the top file is a part of a project, and nothing was found to lead to it */
  gboolean stopped;
  VcCmakePlace place;
  VcPolicies last_policies; /* at the end of the file that ended last */
  VcWhen when;
  VcWhen returned, broken, continued; /* these skip what follows */
  guint pass;                         /* of the innermost VcPasses */
  gboolean blurred;                   /* a variable with several values is unknown */
  gboolean testing;                   /* a condition is reading */
  gboolean sighting;                  /* the arguments of a watched call are being expanded */
  gboolean indirect;                  /* by a name that is not written out */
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
extern const VcCommandRow vc_cmake_content_commands[];
extern const VcCommandRow vc_cmake_superbuild_commands[];
extern const VcCommandRow vc_cmake_include_commands[];
extern const VcCommandRow vc_cmake_policy_commands[];

/* variables.c */

/* An empty table for @m->variables. It must outlive the scopes. */
GHashTable *vc_cmake_variables_new (void);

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

/* Is @when too large a formula to build upon, beyond what it takes to reach @scope? */
gboolean vc_machine_is_intricate (VcMachine *m, const VcCmakeScope *scope, VcWhen when);

/* A variable's value, or NULL if it is not defined. */
VcCmakeValue *vc_machine_get (VcMachine *m, const char *name);
/* The same from @scope and its parents alone. */
VcCmakeValue *vc_machine_get_in (VcMachine *m, VcCmakeScope *scope, const char *name);
/* Has @scope itself ever set or unset it, in any configuration? */
gboolean vc_machine_has_own (const VcMachine *m, const VcCmakeScope *scope, const char *name);
/* The part of @m->when in which a normal variable called @name is defined. */
VcWhen vc_machine_where_defined (VcMachine *m, const char *name);
/* A variable's elements. */
GPtrArray *vc_machine_get_list (VcMachine *m, const char *name);

/* These take over @value. NULL unsets. */
void vc_machine_set (VcMachine *m, const char *name, VcCmakeValue *value);
void vc_machine_set_in (VcMachine *m, VcCmakeScope *scope, const char *name, VcCmakeValue *value);
void vc_machine_set_parent (VcMachine *m, const char *name, VcCmakeValue *value);
/* A cache entry that the user may have set otherwise: to ON or OFF, if it is a switch. */
void vc_machine_set_default (VcMachine *m, const char *name, VcCmakeValue *value,
                             gboolean is_switch);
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
/* @text with its @NAME@ filled in, and unless @only_at its ${NAME} too. */
VcCmakeValue *vc_machine_configure (VcMachine *m, const VcCmakeValue *text, gboolean only_at);

/* affixes.c */

/* Notes the variables that @source sets in a branch of an `if`. */
void vc_machine_index_affixes (VcMachine *m, const VcCmakeSource *source);
/* Is the unset variable @name, which comes after @before, an optional part that is meant to be
 * empty? */
gboolean vc_machine_is_affix (const VcMachine *m, const char *name, const VcCmakeValue *before);

/* deferred.c */

/* An empty list for @m->deferred. */
GPtrArray *vc_cmake_deferred_new (void);
/* cmake_language(DEFER). */
void vc_machine_defer (VcMachine *m, const GPtrArray *arguments);
/* Runs the calls that wait for the end of @folder of the tree; with NULL, all that are left. */
void vc_machine_run_deferred (VcMachine *m, const char *folder);

/* written.c */

/* Keeps @text as that of the file at the absolute @path. Takes it over; NULL if it is not known. */
void vc_machine_write (VcMachine *m, const char *path, VcCmakeValue *text);
/* The text that the project has written to the absolute @path, or NULL. */
VcCmakeValue *vc_machine_written (VcMachine *m, const char *path);
/* The same as code. NULL also if it cannot be parsed. */
VcCmakeSource *vc_machine_written_code (VcMachine *m, const char *path);
/* Written code is read where it is written, since another process may run it, and again where it
 * is included. Of the sightings from @first on, this keeps one reading of each call. */
void vc_machine_merge_readings (VcMachine *m, guint first);

/* includes.c */

/* Includes @name, or notes that it cannot be read. An @optional file may be missing from the tree.
 */
void vc_machine_include_named (VcMachine *m, const char *name, gboolean optional);
/* Includes the files that the @variable of project() names, such as CMAKE_PROJECT_INCLUDE. */
void vc_machine_include_hook (VcMachine *m, const char *variable);
/* The file that include(@name) reads, or NULL. */
VcCmakeSource *vc_machine_find_include (VcMachine *m, const char *name);

/* choices.c */

/* Where the unknown @subject is @text, or unless @exact where it holds that word. */
VcWhen vc_machine_choice (VcMachine *m, const char *subject, const char *text, gboolean exact);
/* The words of a pattern of the form ^(a|b)$, or NULL. */
GStrv vc_cmake_alternatives (const char *pattern);
/* @value with one value for each unknown setting that can have only a few. Narrows @m->when. */
VcCmakeValue *vc_machine_refine (VcMachine *m, VcCmakeValue *value);
/* The same for the arguments of a download, from @first on. Flags stay as they are. */
void vc_machine_refine_words (VcMachine *m, GPtrArray *words, guint first);
/* Does @call copy a variable, for a chain of conditions to compare? */
gboolean vc_cmake_copies_choice (const VcCmakeFile *file, const VcCmakeCall *call);

/* json.c */

/* An empty table for @m->documents. */
GHashTable *vc_cmake_documents_new (void);
void vc_machine_json (VcMachine *m, const GPtrArray *arguments);

/* glob.c */

/* These take paths of the tree. */
gboolean vc_machine_has_file (const VcMachine *m, const char *path);
gboolean vc_machine_has_folder (const VcMachine *m, const char *path);
/* The files and folders that match; with @recurse, the files at any depth. NULL if too many do. */
GPtrArray *vc_machine_find_paths (VcMachine *m, const char *pattern, gboolean recurse);
/* file(GLOB) and file(GLOB_RECURSE). NULL if the result cannot be told. */
VcCmakeValue *vc_machine_glob (VcMachine *m, const GPtrArray *arguments);

/* scripts.c */

/* The `scripts` of a sighting. Narrows @m->when to where they do the same. */
GHashTable *vc_machine_follow_scripts (VcMachine *m, const char *command, const GPtrArray *given);
/* In such a script: gives TRUE if the call was noted, and is not to be run. */
gboolean vc_machine_note_effect (VcMachine *m, const char *command, GPtrArray *arguments);
/* Sets the variables that the -D words from @first to before @end define. */
void vc_machine_set_definitions (VcMachine *m, const GPtrArray *arguments, guint first, guint end);

/* patchers.c */

/* The `patchers` of a sighting. */
GPtrArray *vc_machine_find_patchers (VcMachine *m, const GPtrArray *given);

/* process.c */

/* Sets the variables that a CMake process starts with. */
void vc_machine_start_process (VcMachine *m);
/* Notes what @call tells about variables that may be set where the reading cannot see it. */
void vc_machine_index_variables (VcMachine *m, const VcCmakeSource *source,
                                 const VcCmakeCall *call);
/* The unknown value of a variable that nothing has set, if something else may have; or NULL. */
VcCmakeValue *vc_machine_outside_value (VcMachine *m, const char *name);
/* Would a condition that reads such a variable, or a default, have to allow for another value? */
gboolean vc_machine_is_open (const VcMachine *m, const char *name);

/* superbuild.c */

/* Reads each file that @path, which has unknown parts, may name, and that has not been reached.
 * Gives FALSE if it can name none. */
gboolean vc_machine_include_like (VcMachine *m, const char *path);

/* content.c */

/* Sets the variables by which a project finds the download @name, and runs its code if that is
 * borrowed and @add is set. */
void vc_machine_populate (VcMachine *m, const char *name, gboolean add);
/* Is @call a FetchContent_Declare that CMake ignores, since the name is declared already? Unless
 * one configuration is read, only a declaration by the same call counts. */
gboolean vc_machine_is_repeat (VcMachine *m, const VcCmakeCall *call, const GPtrArray *arguments);
/* The paths of @tree but for what earlier runs of CMake have left there. */
GPtrArray *vc_cmake_list_own_paths (VcTree *tree, GError **error);
/* Is @path among @paths, which are in byte order? */
gboolean vc_cmake_paths_have (const GPtrArray *paths, const char *path);
/* The own paths of @tree and those of the loans in @setup, in byte order. */
GPtrArray *vc_cmake_list_paths (VcTree *tree, const VcCmakeSetup *setup, GError **error);
/* Reads one of those. A failure goes to @m->error. */
void vc_machine_read_file (VcMachine *m, const char *path, VcFile **file);
/* The borrowed file that a download has saved at @path, or NULL. */
VcCmakeSource *vc_machine_borrowed_file (VcMachine *m, const char *path);

/* condition.c */

/* The part of @m->when in which the condition of an `if` or `while` holds. */
VcWhen vc_machine_test (VcMachine *m, const VcCmakeCall *call);

/* policies.c */

/* The part of @m->when in which @policy is NEW. */
VcWhen vc_machine_policy (VcMachine *m, VcPolicy policy);
/* Sets the policies that a CMake process starts with. */
void vc_machine_reset_policies (VcMachine *m);
/* Starts a file or a body with the settings of @from. */
void vc_machine_start_policies (VcMachine *m, const VcPolicies *from);
/* Takes over what a file or a body has changed, which ended with @inner. */
void vc_machine_keep_policies (VcMachine *m, const VcPolicies *inner);
/* cmake_policy(PUSH) and cmake_policy(POP). */
void vc_machine_push_policies (VcMachine *m);
void vc_machine_pop_policies (VcMachine *m);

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
/* Would CMake have stopped in all of @when? */
gboolean vc_machine_is_doomed (VcMachine *m, VcWhen when);
/* Runs the function, macro or built-in command called @name. */
void vc_machine_invoke (VcMachine *m, const char *name, GPtrArray *arguments);
void vc_machine_run_definition (VcMachine *m, const VcDefinition *definition, GPtrArray *arguments);

/* files.c */

/* Runs a CMakeLists.txt or a script as if CMake had been started on it. */
void vc_machine_run_top (VcMachine *m, const VcCmakeSource *source);
/* Runs @source in the current scope. */
void vc_machine_run_file (VcMachine *m, const VcCmakeSource *source);
/* The same, unless it is NULL, is being run already, or has no bearing on a watched call. */
void vc_machine_include (VcMachine *m, VcCmakeSource *source);
/* Runs the CMakeLists.txt of @folder in a scope of its own. */
void vc_machine_add_folder (VcMachine *m, const char *folder);
/* Runs @code, which was put together on the way. A @child is another CMake process. */
void vc_machine_run_code (VcMachine *m, VcCmakeValue *code, gboolean child);
/* Sets a variable to the absolute path of the folder that holds @source. */
void vc_machine_set_folder (VcMachine *m, const char *name, const VcCmakeSource *source);

/* paths.c */

/* @path made absolute, starting from the current source folder. */
char *vc_machine_absolute (VcMachine *m, const char *path);
/* The file of the tree that @path names from there, or NULL. */
VcCmakeSource *vc_machine_open (VcMachine *m, const char *path, gboolean code);
/* The text of that file, or NULL. */
VcCmakeValue *vc_machine_read (VcMachine *m, const char *path);

/* trace.c */

/* The file at @path of the tree, or NULL. As @code, it is parsed. */
VcCmakeSource *vc_machine_load (VcMachine *m, const char *path, gboolean code);
/* NULL if @code cannot be parsed. */
VcCmakeSource *vc_machine_generate (VcMachine *m, VcCmakeValue *code);
void vc_machine_sight (VcMachine *m, const char *command, GPtrArray *arguments);
/* Adds @path to the trace's `looks`. */
void vc_machine_note_look (VcMachine *m, const VcCmakeCall *call, const char *path);
/* Notes @reason at the current call. Once the budget is spent, only the first one counts. */
void vc_machine_problem (VcMachine *m, const char *reason);
