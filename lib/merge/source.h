/* As much as can be told about source code of any language without parsing it. */
#pragma once

#include "patch/lines.h"

/* Is it a file of C, C++ or the like? */
gboolean vc_is_c_file (const char *path);

/* Is it that, or a program or a build file in another language? */
gboolean vc_is_source_file (const char *path);

/* Is it in a language where a name that nothing defines is an error? A shell, make and CMake take
 * it as empty. */
gboolean vc_declares_its_names (const char *path);

/* Finds the next name in @text from *@end on, and sets *@start and *@end around it. `a::b` is one
 * name. Gives FALSE if there is none. */
gboolean vc_next_name (const char *text, gsize size, gsize *start, gsize *end);

/* Is @name likely a project's own? One that a language or its tools give, such as NULL, goes on
 * working after a project has stopped using it. */
gboolean vc_is_project_name (const char *name);

/* The line at @index as a new string, without its comment. In languages like C, the insides of its
 * strings become spaces. So each name is where it is in the line. */
char *vc_line_code (const char *path, const VcLines *lines, gsize index);

/* Does @code, which is such a line, define or declare @name? */
gboolean vc_code_defines (const char *path, const char *code, const char *name);

/* The C function that holds @line, from its name on; empty if there is none of at most @longest
 * lines. */
VcLineRange vc_function_around (const VcLines *lines, gsize line, gsize longest);

/* Adds the paths that the C file at @path may mean by its #include lines to @paths. */
void vc_add_included_paths (const char *path, const VcFile *file, GPtrArray *paths);
