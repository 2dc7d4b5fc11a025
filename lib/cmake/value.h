/* A CMake string in which each byte knows where it was written, and parts may be unknown. */
#pragma once

#include <glib.h>

/* A longer value counts as unknown. */
#define VC_MAX_CMAKE_VALUE_BYTES (1 << 20)

/* An unknown part is one of these bytes, the name of what is missing, and VC_GAP_END. */
typedef enum
{
  VC_GAP_NONE,
  VC_GAP_UNKNOWN,   /* known only when CMake runs */
  VC_GAP_UNSET,     /* a variable that nothing sets, so empty unless the user gives it */
  VC_GAP_GIVEN,     /* what the user gives in place of a default */
  VC_GAP_PARAMETER, /* an argument of a function that nothing calls */
  VC_GAP_END,
} VcGap;

/* Stands for a space in such a name, where that would split a word. */
#define VC_GAP_SPACE '\016'

/* The name of the unknown part for the path of a program that find_program() looks for. */
#define VC_GAP_PROGRAM "program:"

/* The absolute paths of the tree and of the build folder. */
#define VC_CMAKE_TREE "/\006"
#define VC_CMAKE_BUILD "/\007"

/* A place in the files that were read; 0 for a byte that was computed. */
typedef guint32 VcCmakeOffset;

typedef struct
{
  char *text;
  VcCmakeOffset *origins;
  gsize length, room;
  guint holders; /* only a value with one holder may be changed */
} VcCmakeValue;

VcCmakeValue *vc_cmake_value_new (const char *text);
VcCmakeValue *vc_cmake_value_new_number (gint64 number);
VcCmakeValue *vc_cmake_value_new_gap (VcGap gap, const char *name);
VcCmakeValue *vc_cmake_value_slice (const VcCmakeValue *value, gsize start, gsize end);
VcCmakeValue *vc_cmake_value_ref (VcCmakeValue *value);
void vc_cmake_value_unref (VcCmakeValue *value); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCmakeValue, vc_cmake_value_unref)

/* Adds bytes that were written one after another from @origin. */
void vc_cmake_value_add_text (VcCmakeValue *value, const char *text, gsize length,
                              VcCmakeOffset origin);
void vc_cmake_value_add_slice (VcCmakeValue *value, const VcCmakeValue *more, gsize start,
                               gsize end);
void vc_cmake_value_add (VcCmakeValue *value, const VcCmakeValue *more);

/* Adds @more so that it stays one element of a list. */
void vc_cmake_value_add_element (VcCmakeValue *value, const VcCmakeValue *more);

/* Makes the names of the unknown parts from @start on fit to be read as one word of code. */
void vc_cmake_value_shield (VcCmakeValue *value, gsize start);

/* The kind of the first unknown part of @text. */
VcGap vc_cmake_gap (const char *text);
/* Is @text one unknown part that is not blank, and nothing else? */
gboolean vc_cmake_is_all_unknown (const char *text);
/* Is @text empty, once variables that nothing sets are? */
gboolean vc_cmake_is_blank (const char *text);
/* The name, in lower case, of the program that @word is the path of; NULL if that is not known. */
char *vc_cmake_program (const char *word);
/* @value without the parts that stand for variables that nothing sets. */
VcCmakeValue *vc_cmake_value_settle (VcCmakeValue *value);
/* @text for people: an unknown part is ${NAME}, and a path in the tree is relative. */
char *vc_cmake_show (const char *text);

/* A GPtrArray of values. */
GPtrArray *vc_cmake_list_new (void);
/* Adds the elements of @value to @list; blank ones only if @keep_blank. */
void vc_cmake_list_split (GPtrArray *list, VcCmakeValue *value, gboolean keep_blank);
/* The elements from @first to before @end, with @glue between. */
VcCmakeValue *vc_cmake_list_join (const GPtrArray *list, guint first, guint end, const char *glue);
/* The text of an element; "" past the end. */
const char *vc_cmake_list_text (const GPtrArray *list, guint index);
/* The first position of @text from @first on, or the list's length. */
guint vc_cmake_list_find (const GPtrArray *list, guint first, const char *text);

/* A set of values, so that equal ones which are kept for long take room only once. */
GHashTable *vc_cmake_pool_new (void);
/* A copy of @list whose elements are those of @pool with the same text and origins. */
GPtrArray *vc_cmake_pool_share (GHashTable *pool, const GPtrArray *list);

/* The clean path in the tree that the absolute @path stands for, or NULL. */
char *vc_cmake_tree_path (const char *path);

/* That path, also from a file:// URL; or else @location as it is shown. */
char *vc_cmake_show_path (const char *location);

/* 1 for ON, YES and the like; 0 for OFF, "", NOTFOUND and the like; -1 for other text. */
int vc_cmake_constant (const char *text);
