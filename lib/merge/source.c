#include "merge/source.h"

#include "base/path.h"
#include "merge/words.h"

#include <string.h>

static gboolean
has_ending (const char *path, const char *const *endings)
{
  const char *name = vc_path_name (path), *dot = strrchr (name, '.');
  return g_strv_contains (endings, dot != NULL ? dot + 1 : name);
}

gboolean
vc_is_c_file (const char *path)
{
  static const char *const endings[]
      = { "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu", "cuh", "inc", "m", "mm", NULL };
  return has_ending (path, endings);
}

static gboolean
has_slash_comments (const char *path)
{
  static const char *const endings[] = { "java", "go", "rs", "js", "ts", "cs", "proto", NULL };
  return vc_is_c_file (path) || has_ending (path, endings);
}

gboolean
vc_is_source_file (const char *path)
{
  static const char *const endings[]
      = { "py", "bzl", "bazel", "BUILD", "WORKSPACE", "cmake", "sh",       "pl",
          "pm", "rb",  "m4",    "ac",    "am",        "mk",    "Makefile", NULL };
  return has_slash_comments (path) || has_ending (path, endings)
         || strcmp (vc_path_name (path), "CMakeLists.txt") == 0;
}

gboolean
vc_declares_its_names (const char *path)
{
  static const char *const endings[] = { "py", "bzl", "bazel", "BUILD", "WORKSPACE", NULL };
  return has_slash_comments (path) || has_ending (path, endings);
}

gboolean
vc_next_name (const char *text, gsize size, gsize *start, gsize *end)
{
  for (gsize at = *end; at < size; at++)
    {
      if (!vc_is_name_char (text[at]))
        continue;
      *start = at;
      while (at < size && vc_is_name_char (text[at]))
        at += at + 3 < size && memcmp (text + at + 1, "::", 2) == 0
                      && g_ascii_isalpha (text[at + 3])
                  ? 3
                  : 1;
      *end = at;
      if (!g_ascii_isdigit (text[*start]))
        return TRUE;
    }
  return FALSE;
}

gboolean
vc_is_project_name (const char *name)
{
  static const char has_parts[] = "[[:alnum:]](_|::)|[a-z][A-Z]";
  static const char is_given[] = "^(_|std::|A[CMSH]_|m4_|CMAKE_|(u_?)?int\\w*_t$|s?size_t$|u_[a-z]+"
                                 "$|static_|[A-Z0-9]+_M(AX|IN)$)";
  return g_regex_match_simple (has_parts, name, G_REGEX_RAW, 0)
         && !g_regex_match_simple (is_given, name, G_REGEX_RAW, 0);
}

char *
vc_line_code (const char *path, const VcLines *lines, gsize index)
{
  gsize size;
  const char *line = vc_lines_at (lines, index, &size);
  char *code = g_strndup (line, size);
  gboolean slashes = has_slash_comments (path), in_string = FALSE;
  char *at = code + strspn (code, " \t");
  if (slashes && *at == '*' && g_ascii_isspace (at[1]))
    *at = '\0';
  for (; *at != '\0'; at++)
    {
      gboolean follows_space = at == code || g_ascii_isspace (at[-1]);
      gboolean opens = slashes ? *at == '/' && (at[1] == '/' || at[1] == '*') : *at == '#';
      if (!in_string && follows_space && opens)
        {
          *at = '\0';
          break;
        }
      /* Shells, make and CMake use names inside strings. */
      if (slashes && *at == '"' && line[at - code - (at > code)] != '\\')
        in_string = !in_string;
      else if (in_string)
        *at = ' ';
    }
  return code;
}

/* Regular expressions for a line that defines a name, which has been replaced by NAME. */
#define NAME "THE0NAME"
#define NOT_A_STATEMENT "(?!\\s*(return|else|case|goto|do|new|delete|throw|using)\\b)"
#define TYPES "([A-Za-z_][\\w:]*(<[^;()]*>)?[\\s*&]+)+"
static const char c_definition[]
    = "^\\s*#\\s*define\\s+" NAME "\\b|\\b(struct|class|enum|union)\\s+" NAME "\\s*(:|\\{|$)"
      "|^" NAME "\\s*\\(|^ ?" NAME ":\\s*$"
      "|(^|[{;]|\\bfor\\s*\\()" NOT_A_STATEMENT "\\s*" TYPES "(\\w+(\\s*=\\s*\\w+)?,[\\s*]*)*" NAME
      "\\s*[(=;,[)]"
      "|^\\w.*[(,]\\s*" TYPES NAME "\\s*[,)[]";
static const char other_definition[]
    = "\\b(def|class|function|macro|sub|func|fn|option)[\\s(]+" NAME "\\b"
      "|^(\\s*self\\.)?" NAME "\\s*([:?]?=|\\(\\))|^\\s*(from\\s.*)?import\\s.*\\b" NAME "\\b"
      "|^load\\(.*\"" NAME "\"|^\\s*(set|SET|add_library|add_executable)\\s*\\(" NAME "\\b";

gboolean
vc_code_defines (const char *path, const char *code, const char *name)
{
  enum
  {
    LONGEST_LINE = 300
  };
  if (strlen (code) > LONGEST_LINE)
    return FALSE;
  /* One pattern serves all names, so that it is compiled once. */
  static GRegex *patterns[2];
  GRegex **regex = &patterns[vc_is_c_file (path)];
  if (g_once_init_enter (regex))
    g_once_init_leave (regex, g_regex_new (vc_is_c_file (path) ? c_definition : other_definition,
                                           G_REGEX_RAW, 0, NULL));
  g_autoptr (GString) line = g_string_new (NULL);
  gsize done = 0;
  for (gsize start, end = 0; vc_next_name (code, strlen (code), &start, &end);)
    if (end - start == strlen (name) && strncmp (code + start, name, end - start) == 0)
      {
        g_string_append (g_string_append_len (line, code + done, (gssize) (start - done)), NAME);
        done = end;
      }
  return g_regex_match (*regex, g_string_append (line, code + done)->str, 0, NULL);
}

static gboolean
ends_function (const VcLines *lines, gsize index)
{
  gsize size;
  return *vc_lines_at (lines, index, &size) == '}';
}

static gboolean
starts_function (const VcLines *lines, gsize index)
{
  gsize size;
  const char *line = vc_lines_at (lines, index, &size);
  return vc_is_name_char (*line) && memchr (line, '(', size) != NULL
         && memchr (line, ';', size) == NULL && memchr (line, '}', size) == NULL;
}

VcLineRange
vc_function_around (const VcLines *lines, gsize line, gsize longest)
{
  VcLineRange range = { line, line };
  do
    {
      if (range.start == 0 || line - range.start > longest
          || ends_function (lines, range.start - 1))
        return (VcLineRange){ line, line };
    }
  while (!starts_function (lines, --range.start));
  while (range.end < vc_lines_count (lines) && !ends_function (lines, range.end))
    if (++range.end - range.start > longest)
      return (VcLineRange){ line, line };
  return range;
}

/* A header may be found from any folder above the file, or from a usual one below such a folder. */
static void
add_places (const char *path, const char *header, GPtrArray *paths)
{
  static const char *const usual[] = { "", "include", "src" };
  g_autofree char *folder = vc_path_parent (path);
  for (gsize i = 0; i < G_N_ELEMENTS (usual); i++)
    {
      g_autofree char *whole = g_build_filename ("/", folder, usual[i], header, NULL);
      g_autofree char *clean = g_canonicalize_filename (whole, NULL);
      if (vc_path_is_valid (clean + 1))
        g_ptr_array_add (paths, g_strdup (clean + 1));
    }
  if (*folder != '\0')
    add_places (folder, header, paths);
}

void
vc_add_included_paths (const char *path, const VcFile *file, GPtrArray *paths)
{
  gsize size;
  const char *text = g_bytes_get_data (file->data, &size);
  g_autoptr (GRegex) include
      = g_regex_new ("^[ \\t]*#[ \\t]*include[ \\t]*[<\"]([\\w./+-]+\\.h(pp)?)[>\"]",
                     G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  if (size == 0)
    return;
  for (g_regex_match_full (include, text, (gssize) size, 0, 0, &match, NULL);
       g_match_info_matches (match); g_match_info_next (match, NULL))
    {
      g_autofree char *header = g_match_info_fetch (match, 1);
      add_places (path, header, paths);
    }
}
