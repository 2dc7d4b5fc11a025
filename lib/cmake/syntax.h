/* CMake's language as calls and arguments with byte spans. Comments stay in the text between. */
#pragma once

#include "base/text.h"

#define VC_MAX_CMAKE_FILE_BYTES (64 << 20)

typedef enum
{
  VC_CMAKE_UNQUOTED,
  VC_CMAKE_QUOTED,
  VC_CMAKE_BRACKET,
} VcCmakeQuoting;

/* A nested parenthesis is an unquoted argument of its own, as it is to CMake. */
typedef struct
{
  VcCmakeQuoting quoting;
  VcSpan span;
  VcSpan inside; /* without quotes or brackets */
} VcCmakeArgument;

typedef struct
{
  const char *name; /* in lower case */
  VcSpan span;      /* from the name to the closing parenthesis */
  guint line;
  const VcCmakeArgument *arguments;
  guint count;
  /* For a call that opens a block, and for `elseif` and `else`: the index of the call that ends its
   * part. Otherwise, and if there is none, 0. */
  guint partner;
} VcCmakeCall;

typedef struct
{
  char *path;
  GBytes *bytes;
  const char *text;
  VcCmakeCall *calls;
  guint count;

  VcCmakeArgument *arguments;
  GStringChunk *names;
} VcCmakeFile;

/* Fails with VC_ERROR_INVALID, naming @path and the line. A line of a template that is only an
 * @VARIABLE@ is passed over. */
VcCmakeFile *vc_cmake_parse (GBytes *bytes, const char *path, GError **error);
void vc_cmake_file_free (VcCmakeFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCmakeFile, vc_cmake_file_free)

/* Does @call open the body of a function or a macro? */
gboolean vc_cmake_is_definition (const VcCmakeCall *call);

/* The name, in lower case, that such a call defines. */
char *vc_cmake_defined_name (const VcCmakeFile *file, const VcCmakeCall *call);

/* Is there an argument at @index that is written as one of the NULL-terminated @words? */
gboolean vc_cmake_is_written (const VcCmakeFile *file, const VcCmakeCall *call, guint index,
                              const char *const *words);
#define VC_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Does @word have the word "patch", in any letter case, or name a .diff? */
gboolean vc_cmake_speaks_of_patch (const char *word);
/* Does an argument of @call? */
gboolean vc_cmake_mentions_patch (const VcCmakeFile *file, const VcCmakeCall *call);

/* Reads the escape sequence or line end at *@at, which lies before @end, and moves past it. Gives
 * the character that it stands for (any other character stands for itself), or 0 for none. `\;`
 * is left for the splitting of lists. */
char vc_cmake_read_character (const char *text, gsize *at, gsize end, VcCmakeQuoting quoting);

/* @argument without its quoting. References to variables stay as they are written. */
char *vc_cmake_argument_text (const VcCmakeFile *file, const VcCmakeArgument *argument);

/* Is it a word in capitals, as keywords are? An argument must be unquoted too. */
gboolean vc_cmake_is_capitals (const char *text, gsize length);
gboolean vc_cmake_is_keyword (const VcCmakeFile *file, const VcCmakeArgument *argument);

/* @text as it must be written between double quotes to stay text. */
char *vc_cmake_escape (const char *text);

/* Does @text stay as it is when a module writes it between double quotes unescaped, as FetchContent
 * and ExternalProject do? */
gboolean vc_cmake_survives_rereading (const char *text);

/* One argument that stands for exactly @text: in quotes if it needs them, or with @always. */
char *vc_cmake_quote (const char *text, gboolean always);
