/* Commands on paths, and file(). */
#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

char *
vc_machine_absolute (VcMachine *m, const char *path)
{
  if (*path == '/' || (*path != '\0' && *path < VC_GAP_END))
    return g_strdup (path);
  g_autoptr (VcCmakeValue) folder = vc_machine_get (m, "CMAKE_CURRENT_SOURCE_DIR");
  return vc_path_join (folder != NULL ? folder->text : "/", path);
}

VcCmakeSource *
vc_machine_open (VcMachine *m, const char *path, gboolean code)
{
  g_autofree char *absolute = vc_machine_absolute (m, path);
  g_autofree char *inside = vc_cmake_tree_path (absolute);
  return inside != NULL ? vc_machine_load (m, inside, code) : NULL;
}

static VcCmakeValue *
normal_path (VcMachine *m, const char *path)
{
  g_autofree char *absolute = vc_machine_absolute (m, path);
  g_autofree char *normal
      = vc_cmake_gap (absolute) == VC_GAP_NONE ? g_canonicalize_filename (absolute, "/") : NULL;
  return vc_cmake_value_new (normal != NULL ? normal : absolute);
}

/* @part is a word of get_filename_component() or cmake_path(GET). NULL if it cannot be told. */
static VcCmakeValue *
path_part (const VcCmakeValue *path, const char *part)
{
  const char *name = vc_path_name (path->text);
  const char *dot
      = strstr (part, "LAST") || strstr (part, "WLE") ? strrchr (name, '.') : strchr (name, '.');
  gsize start = name - path->text;
  gsize stem = dot != NULL ? (gsize) (dot - path->text) : path->length;
  if (vc_cmake_gap (name) != VC_GAP_NONE || strpbrk (name, "\006\007") != NULL)
    return NULL;
  if (g_strv_contains (VC_WORDS ("DIRECTORY", "PATH", "PARENT_PATH"), part))
    return vc_cmake_value_slice (path, 0, start - (start > 1));
  if (g_str_has_suffix (part, "NAME"))
    return vc_cmake_value_slice (path, start, path->length);
  if (g_str_has_prefix (part, "NAME_W") || g_str_has_prefix (part, "STEM"))
    return vc_cmake_value_slice (path, start, stem);
  return strstr (part, "EXT") != NULL ? vc_cmake_value_slice (path, stem, path->length) : NULL;
}

static void
run_get_filename_component (VcMachine *m, GPtrArray *arguments)
{
  if (strcmp (TEXT (2), "ABSOLUTE") == 0 || strcmp (TEXT (2), "REALPATH") == 0)
    {
      gboolean based = strcmp (TEXT (3), "BASE_DIR") == 0 && *TEXT (1) != '/';
      g_autofree char *path = vc_path_join (based ? TEXT (4) : NULL, TEXT (1));
      vc_machine_set (m, TEXT (0), normal_path (m, path));
    }
  else
    vc_machine_set_result (m, TEXT (0), path_part (arguments->pdata[1], TEXT (2)));
}

static void
run_cmake_path (VcMachine *m, GPtrArray *arguments)
{
  g_autoptr (VcCmakeValue) path = vc_machine_get (m, TEXT (1));
  guint option = vc_cmake_list_find (arguments, 2, "OUTPUT_VARIABLE");
  const char *result = TEXT (option < arguments->len ? option + 1 : 1);
  gboolean known = path != NULL && vc_cmake_gap (path->text) == VC_GAP_NONE;
  if (strcmp (TEXT (0), "GET") == 0)
    {
      g_autoptr (VcCmakeValue) part = vc_cmake_list_join (arguments, 2, arguments->len - 1, " ");
      vc_machine_set_result (m, TEXT (arguments->len - 1),
                             path != NULL ? path_part (path, part->text) : NULL);
    }
  else if (known && g_strv_contains (VC_WORDS ("IS_RELATIVE", "IS_ABSOLUTE"), TEXT (0)))
    {
      gboolean holds = (*path->text == '/') == (strcmp (TEXT (0), "IS_ABSOLUTE") == 0);
      vc_machine_set_text (m, TEXT (2), holds ? "ON" : "OFF");
    }
  else if (known && strcmp (TEXT (0), "ABSOLUTE_PATH") == 0)
    {
      guint base = vc_cmake_list_find (arguments, 2, "BASE_DIRECTORY") + 1;
      g_autofree char *whole = vc_path_join (*path->text != '/' ? TEXT (base) : NULL, path->text);
      gboolean normal = vc_cmake_list_find (arguments, 2, "NORMALIZE") < arguments->len;
      g_autofree char *absolute = vc_machine_absolute (m, whole);
      vc_machine_set (m, result, normal ? normal_path (m, whole) : vc_cmake_value_new (absolute));
    }
  else if (strcmp (TEXT (0), "SET") == 0 && arguments->len == 3)
    vc_machine_set (m, result, vc_cmake_value_ref (arguments->pdata[2]));
  else if (strcmp (TEXT (0), "APPEND") == 0)
    {
      g_autofree char *joined = g_strdup (path != NULL ? path->text : "");
      for (guint i = 2; i < option; i++)
        {
          g_autofree char *before = joined;
          joined = vc_path_join (*TEXT (i) != '/' ? before : NULL, TEXT (i));
        }
      vc_machine_set_text (m, result, joined);
    }
  else if (g_str_has_prefix (TEXT (0), "HAS_") || g_str_has_prefix (TEXT (0), "IS_"))
    vc_machine_forget (m, TEXT (arguments->len - 1));
  else
    vc_machine_forget_all (m, arguments, option < arguments->len ? option + 1 : 1);
}

VcCmakeValue *
vc_machine_read (VcMachine *m, const char *path)
{
  const VcCmakeSource *source = vc_machine_open (m, path, FALSE);
  gsize size = 0;
  const char *text = source != NULL ? vc_text_of (source->bytes, &size) : NULL;
  if (text == NULL || size > VC_MAX_CMAKE_VALUE_BYTES || memchr (text, '\0', size) != NULL)
    return NULL;
  m->budget -= size / 4;
  VcCmakeValue *content = vc_cmake_value_new ("");
  for (gsize at = 0; at < size; at++)
    vc_cmake_value_add_text (content, text + at, text[at] != '\r', source->origin + at);
  return content;
}

static void
note_read (VcMachine *m, const char *path)
{
  const VcCmakeSource *source = vc_machine_open (m, path, FALSE);
  if (source != NULL && m->script == NULL)
    vc_machine_note_look (m, g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1).call,
                          source->path);
}

/* How many bytes at @text are one string to file(STRINGS). It ends at any byte that is not text. */
static gsize
string_length (const char *text, gboolean utf8)
{
  const char *at = text;
  while (
      g_ascii_isprint (*at) || *at == '\t'
      || (utf8 && (guchar) *at >= 0x80 && g_unichar_validate (g_utf8_get_char_validated (at, -1))))
    at = g_utf8_next_char (at);
  return at - text;
}

static VcCmakeValue *
read_lines (VcMachine *m, const GPtrArray *arguments)
{
  g_autoptr (VcCmakeValue) content = vc_machine_read (m, TEXT (1));
  const char *pattern = NULL;
  guint64 most = G_MAXUINT64;
  gboolean utf8 = FALSE;
  for (guint i = 3; i < arguments->len; i += 2)
    if (strcmp (TEXT (i), "REGEX") == 0)
      pattern = TEXT (i + 1);
    else if (strcmp (TEXT (i), "LIMIT_COUNT") == 0)
      most = g_ascii_strtoull (TEXT (i + 1), NULL, 10);
    else if (strcmp (TEXT (i), "ENCODING") == 0 && strcmp (TEXT (i + 1), "UTF-8") == 0)
      utf8 = TRUE;
    else
      return NULL;
  if (content == NULL)
    return NULL;

  g_autoptr (VcCmakeValue) lines = vc_cmake_value_new ("");
  gsize start = g_str_has_prefix (content->text, "\xef\xbb\xbf") ? 3 : 0;
  utf8 |= start > 0;
  for (gsize end, count = 0; start < content->length && count < most; start = end + 1)
    {
      end = start + string_length (content->text + start, utf8);
      if (end == start && content->text[end] != '\n')
        continue;
      g_autoptr (VcCmakeValue) line = vc_cmake_value_slice (content, start, end);
      int wanted = pattern != NULL ? vc_machine_match (m, pattern, line, &(VcSpan){ 0, 0 }) : 1;
      if (wanted < 0 || m->budget < 0)
        return NULL;
      if (wanted)
        {
          vc_cmake_value_add_text (lines, ";", count++ > 0, 0);
          vc_cmake_value_add_element (lines, line);
        }
    }
  return g_steal_pointer (&lines);
}

/* Keeps the @text that file(WRITE), file(APPEND) or file(CONFIGURE) puts into a file. */
static void
keep_written (VcMachine *m, const GPtrArray *arguments, VcCmakeValue *text)
{
  if (strcmp (TEXT (0), "CONFIGURE") == 0)
    {
      const char *output = TEXT (vc_cmake_list_find (arguments, 1, "OUTPUT") + 1);
      g_autoptr (VcCmakeValue) folder = vc_machine_get (m, "CMAKE_CURRENT_BINARY_DIR");
      g_autofree char *path
          = vc_path_join (*output != '/' && folder != NULL ? folder->text : NULL, output);
      gboolean only_at = vc_cmake_list_find (arguments, 1, "@ONLY") < arguments->len;
      vc_machine_write (m, path, vc_machine_configure (m, text, only_at));
      return;
    }
  g_autofree char *path = vc_machine_absolute (m, TEXT (1));
  g_autoptr (VcCmakeValue) old
      = strcmp (TEXT (0), "APPEND") == 0 ? vc_machine_written (m, path) : NULL;
  if (strcmp (TEXT (0), "WRITE") == 0)
    vc_machine_write (m, path, vc_cmake_value_ref (text));
  else if (old != NULL)
    {
      VcCmakeValue *whole = vc_cmake_value_slice (old, 0, old->length);
      vc_cmake_value_add (whole, text);
      vc_machine_write (m, path, whole);
    }
}

static void
run_file (VcMachine *m, GPtrArray *arguments)
{
  const char *action = TEXT (0);
  guint content = vc_cmake_list_find (arguments, 1, "CONTENT") + 1;
  if (g_strv_contains (VC_WORDS ("READ", "STRINGS"), action))
    note_read (m, TEXT (1));
  if (strcmp (action, "READ") == 0)
    vc_machine_set_result (m, TEXT (2), arguments->len == 3 ? vc_machine_read (m, TEXT (1)) : NULL);
  else if (strcmp (action, "STRINGS") == 0)
    vc_machine_set_result (m, TEXT (2), read_lines (m, arguments));
  else if (g_str_has_prefix (action, "GLOB"))
    vc_machine_set_result (m, TEXT (1), vc_machine_glob (m, arguments));
  else if (strcmp (action, "TO_CMAKE_PATH") == 0 || strcmp (action, "TO_NATIVE_PATH") == 0)
    vc_machine_set (m, TEXT (2), vc_cmake_value_ref (arguments->pdata[1]));
  else if (strcmp (action, "REAL_PATH") == 0 && arguments->len == 3)
    vc_machine_set (m, TEXT (2), normal_path (m, TEXT (1)));
  else if (strcmp (action, "WRITE") == 0 || strcmp (action, "APPEND") == 0
           || content < arguments->len)
    {
      gboolean keyed = content < arguments->len;
      g_autoptr (VcCmakeValue) code = vc_cmake_list_join (arguments, keyed ? content : 2,
                                                          keyed ? content + 1 : G_MAXUINT, "");
      keep_written (m, arguments, code);
      if (m->watcher->text (code->text, code->length))
        vc_machine_run_code (m, code, TRUE);
    }
  else
    vc_machine_forget_all (m, arguments, 1);

  if (strcmp (action, "DOWNLOAD") == 0 && g_str_has_suffix (TEXT (2), ".cmake"))
    {
      g_autofree char *mark = g_strconcat ("downloaded ", vc_path_name (TEXT (2)), NULL);
      vc_machine_set_in (m, m->place.cache, mark, vc_cmake_value_new ("1"));
    }
}

const VcCommandRow vc_cmake_path_commands[] = {
  { "cmake_path", run_cmake_path, 2 },
  { "file", run_file, 2 },
  { "get_filename_component", run_get_filename_component, 3 },
  { 0 },
};
