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

gsize
vc_code_length (const char *path, const char *line, gsize size)
{
  gboolean slashes = has_slash_comments (path);
  gsize at = 0;
  while (at < size && g_ascii_isspace (line[at]))
    at++;
  if (slashes && at + 1 < size && line[at] == '*' && g_ascii_isspace (line[at + 1]))
    return 0;
  for (; at < size; at++)
    {
      gboolean follows_space = at == 0 || g_ascii_isspace (line[at - 1]);
      gboolean opens = at + 1 < size && line[at] == '/' && strchr ("/*", line[at + 1]) != NULL;
      if (follows_space && (slashes ? opens : line[at] == '#'))
        break;
    }
  return at;
}

/* Regular expressions for a line that defines a name, which stands for each %s. */
#define NOT_A_STATEMENT "(?!\\s*(return|else|case|goto|do|new|delete|throw|using)\\b)"
#define TYPE "[A-Za-z_][\\w:]*(<[^;()]*>)?[\\s*&]+"
static const char c_definition[]
    = "^\\s*#\\s*define\\s+%s\\b|\\b(struct|class|enum|union)\\s+%s\\s*(:|\\{|$)|^%s\\s*\\("
      "|^" NOT_A_STATEMENT "\\s*(" TYPE ")+(\\w+(\\s*=\\s*\\w+)?,[\\s*]*)*%s\\s*[(=;,[)]"
      "|^\\w.*[(,]\\s*(" TYPE ")+%s\\s*[,)[]";
static const char other_definition[]
    = "\\b(def|class|function|macro|sub|func|fn|option)[\\s(]+%s\\b|^%s\\s*([:?]?=|\\(\\))"
      "|^\\s*(from\\s.*)?import\\s.*\\b%s\\b|^load\\(.*\"%s\"|^\\s*(set|SET)\\s*\\(%s\\b";

gboolean
vc_lines_define (const char *path, const VcLines *lines, VcLineRange range, const char *name)
{
  enum
  {
    LONGEST_LINE = 300
  };
  g_autoptr (GRegex) regex = NULL;
  for (gsize i = range.start; i < range.end; i++)
    {
      gsize size;
      const char *line = vc_lines_at (lines, i, &size);
      if (size > LONGEST_LINE || memmem (line, size, name, strlen (name)) == NULL)
        continue;
      if (regex == NULL)
        {
          g_autoptr (GString) pattern
              = g_string_new (vc_is_c_file (path) ? c_definition : other_definition);
          g_string_replace (pattern, "%s", name, 0);
          regex = g_regex_new (pattern->str, G_REGEX_RAW, 0, NULL);
        }
      gssize length = (gssize) vc_code_length (path, line, size);
      if (regex != NULL && g_regex_match_full (regex, line, length, 0, 0, NULL, NULL))
        return TRUE;
    }
  return FALSE;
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
vc_function_around (const VcLines *lines, gsize line)
{
  VcLineRange range = { line, line };
  do
    {
      if (range.start == 0 || ends_function (lines, range.start - 1))
        return (VcLineRange){ line, line };
    }
  while (!starts_function (lines, --range.start));
  while (range.end < vc_lines_count (lines) && !ends_function (lines, range.end))
    range.end++;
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
