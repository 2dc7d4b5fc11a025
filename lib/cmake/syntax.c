#include "cmake/syntax.h"

#include "base/error.h"

#include <string.h>

typedef struct
{
  VcCmakeFile *file;
  const char *text;
  gsize at, size;
  gsize counted; /* @line is the line of this offset */
  guint line;
  GArray *calls, *arguments;
  GError **error;
} Parser;

static gboolean
fail (Parser *parser, gsize at, const char *problem)
{
  vc_error_set_at (parser->error, VC_ERROR_INVALID, parser->file->path,
                   vc_text_line_at (parser->file->bytes, at), "%s", problem);
  vc_error_hint (parser->error, "CMake cannot read this file either; correct it there");
  return FALSE;
}

static char
peek (const Parser *parser, gsize at)
{
  return at < parser->size ? parser->text[at] : '\0';
}

/* The length of the `[==[` at @at, or 0 if there is none. */
static gsize
bracket_length (const Parser *parser, gsize at)
{
  if (peek (parser, at) != '[')
    return 0;
  gsize length = 1;
  while (peek (parser, at + length) == '=')
    length++;
  return peek (parser, at + length) == '[' ? length + 1 : 0;
}

static gboolean
read_bracket (Parser *parser, gsize length, VcSpan *inside)
{
  gsize start = parser->at + length;
  for (gsize at = start; at < parser->size; at++)
    {
      if (parser->text[at] != ']')
        continue;
      gsize end = at + 1;
      while (peek (parser, end) == '=')
        end++;
      if (end + 1 - at == length && peek (parser, end) == ']')
        {
          gsize first = start + (parser->text[start] == '\r');
          *inside = (VcSpan){ parser->text[first] == '\n' ? first + 1 : start, at };
          parser->at = end + 1;
          return TRUE;
        }
    }
  return fail (parser, parser->at, "this bracket is never closed");
}

static gboolean
skip_space (Parser *parser)
{
  for (;;)
    {
      while (g_ascii_isspace (peek (parser, parser->at)))
        parser->at++;
      if (peek (parser, parser->at) != '#')
        return TRUE;

      gsize length = bracket_length (parser, ++parser->at);
      VcSpan comment;
      if (length > 0 && !read_bracket (parser, length, &comment))
        return FALSE;
      while (length == 0 && parser->at < parser->size && parser->text[parser->at] != '\n')
        parser->at++;
    }
}

/* The end of the `$(NAME)` at @at, which an unquoted argument may hold; else @at. */
static gsize
make_variable_end (const Parser *parser, gsize at)
{
  if (peek (parser, at) != '$' || peek (parser, at + 1) != '(')
    return at;
  gsize end = at + 2;
  while (g_ascii_isalnum (peek (parser, end)) || peek (parser, end) == '_')
    end++;
  return peek (parser, end) == ')' ? end + 1 : at;
}

/* Where a run of the characters of an unquoted argument ends. */
static gsize
plain_end (const Parser *parser, gsize at, gboolean with_blanks)
{
  for (;;)
    {
      char c = peek (parser, at);
      gsize end = make_variable_end (parser, at);
      if (end > at)
        at = end;
      else if (c == '\\' && strchr ("\n", peek (parser, at + 1)) == NULL)
        at += 2;
      else if (strchr (with_blanks ? "\r\n()#\"\\" : " \t\r\n()#\"\\", c) == NULL)
        at++;
      else
        return at;
    }
}

/* CMake lets an unquoted argument hold simple quoted parts, as in -DNAME="a b". */
static gsize
unquoted_end (const Parser *parser, gsize at)
{
  while (peek (parser, at = plain_end (parser, at, FALSE)) == '"')
    {
      gsize end = plain_end (parser, at + 1, TRUE);
      if (peek (parser, end) != '"')
        break;
      at = end + 1;
    }
  return at;
}

static gboolean
read_argument (Parser *parser)
{
  gsize start = parser->at;
  char first = parser->text[start];
  gsize length = bracket_length (parser, start);
  VcCmakeArgument argument = { .quoting = VC_CMAKE_UNQUOTED };
  if (length > 0)
    {
      argument.quoting = VC_CMAKE_BRACKET;
      if (!read_bracket (parser, length, &argument.inside))
        return FALSE;
    }
  else if (first == '"')
    {
      gsize end = start + 1;
      while (end < parser->size && parser->text[end] != '"')
        end += parser->text[end] == '\\' ? 2 : 1;
      if (end >= parser->size)
        return fail (parser, start, "this quote is never closed");
      argument.quoting = VC_CMAKE_QUOTED;
      argument.inside = (VcSpan){ start + 1, end };
      parser->at = end + 1;
    }
  else
    {
      parser->at = first == '(' || first == ')' ? start + 1 : unquoted_end (parser, start);
      if (parser->at == start)
        return fail (parser, start, "this character cannot start an argument");
      argument.inside = (VcSpan){ start, parser->at };
    }
  argument.span = (VcSpan){ start, parser->at };
  g_array_append_val (parser->arguments, argument);
  return TRUE;
}

static gboolean
read_arguments (Parser *parser, VcCmakeCall *call)
{
  for (gsize depth = 1;; call->count++)
    {
      if (!skip_space (parser))
        return FALSE;
      if (parser->at == parser->size)
        return fail (parser, call->span.start, "this call has no closing parenthesis");
      depth += parser->text[parser->at] == '(';
      if (parser->text[parser->at] == ')' && --depth == 0)
        {
          call->span.end = ++parser->at;
          return TRUE;
        }
      if (!read_argument (parser))
        return FALSE;
    }
}

static gboolean
read_call (Parser *parser)
{
  gsize start = parser->at;
  for (char c; c = peek (parser, parser->at), g_ascii_isalnum (c) || c == '_' || c == '@';)
    parser->at++;
  gsize length = parser->at - start;
  while (peek (parser, parser->at) == ' ' || peek (parser, parser->at) == '\t')
    parser->at++;
  if (length == 0 || peek (parser, parser->at) != '(')
    return (length > 2 && parser->text[start] == '@' && parser->text[start + length - 1] == '@')
           || fail (parser, start, "expected a command and its opening parenthesis");
  parser->at++;

  char *name = g_string_chunk_insert_len (parser->file->names, parser->text + start, length);
  for (char *c = name; *c != '\0'; c++)
    *c = g_ascii_tolower (*c);
  for (; parser->counted < start; parser->counted++)
    parser->line += parser->text[parser->counted] == '\n';

  VcCmakeCall call = { .name = name, .span.start = start, .line = parser->line };
  if (!read_arguments (parser, &call))
    return FALSE;
  g_array_append_val (parser->calls, call);
  return TRUE;
}

static void
pair_blocks (VcCmakeFile *file)
{
  static const char *const openers[]
      = { "if", "elseif", "else", "foreach", "while", "function", "macro", "block", NULL };
  g_autoptr (GPtrArray) open = g_ptr_array_new ();
  for (guint i = 0; i < file->count; i++)
    {
      VcCmakeCall *call = &file->calls[i];
      gboolean opens = g_strv_contains (openers, call->name);
      const char *closes = opens && call->name[0] == 'e'          ? "if"
                           : g_str_has_prefix (call->name, "end") ? call->name + 3
                                                                  : NULL;
      VcCmakeCall *last = open->len > 0 ? open->pdata[open->len - 1] : NULL;
      if (closes != NULL)
        {
          if (last == NULL || strcmp (last->name[0] == 'e' ? "if" : last->name, closes) != 0)
            continue;
          last->partner = i;
          g_ptr_array_remove_index (open, open->len - 1);
        }
      if (opens)
        g_ptr_array_add (open, call);
    }
}

VcCmakeFile *
vc_cmake_parse (GBytes *bytes, const char *path, GError **error)
{
  Parser parser = { .line = 1, .error = error };
  parser.text = vc_text_of (bytes, &parser.size);
  if (parser.size > VC_MAX_CMAKE_FILE_BYTES)
    return vc_fail_at_null (error, VC_ERROR_REFUSED, path, 0,
                            "a CMake file may have at most %d MiB", VC_MAX_CMAKE_FILE_BYTES >> 20);
  if (!vc_text_start (bytes, path, &parser.at, error))
    return NULL;

  g_autoptr (VcCmakeFile) file = parser.file = g_new0 (VcCmakeFile, 1);
  file->path = g_strdup (path);
  file->bytes = g_bytes_ref (bytes);
  file->text = parser.text;
  file->names = g_string_chunk_new (512);
  parser.calls = g_array_sized_new (FALSE, FALSE, sizeof (VcCmakeCall), 16);
  parser.arguments = g_array_sized_new (FALSE, FALSE, sizeof (VcCmakeArgument), 16);

  gboolean ok;
  while ((ok = skip_space (&parser)) && parser.at < parser.size && (ok = read_call (&parser)))
    ;
  file->count = parser.calls->len;
  file->calls = (VcCmakeCall *) g_array_free (parser.calls, FALSE);
  file->arguments = (VcCmakeArgument *) g_array_free (parser.arguments, FALSE);
  if (!ok)
    return NULL;

  for (guint i = 0, first = 0; i < file->count; first += file->calls[i++].count)
    file->calls[i].arguments = file->arguments + first;
  pair_blocks (file);
  return g_steal_pointer (&file);
}

void
vc_cmake_file_free (VcCmakeFile *file)
{
  g_free (file->path);
  g_bytes_unref (file->bytes);
  g_free (file->calls);
  g_free (file->arguments);
  g_string_chunk_free (file->names);
  g_free (file);
}

gboolean
vc_cmake_is_definition (const VcCmakeCall *call)
{
  return call->partner != 0 && call->count > 0
         && (strcmp (call->name, "function") == 0 || strcmp (call->name, "macro") == 0);
}

char *
vc_cmake_defined_name (const VcCmakeFile *file, const VcCmakeCall *call)
{
  VcSpan span = call->arguments->inside;
  return g_ascii_strdown (file->text + span.start, (gssize) (span.end - span.start));
}

gboolean
vc_cmake_is_written (const VcCmakeFile *file, const VcCmakeCall *call, guint index,
                     const char *const *words)
{
  for (; index < call->count && *words != NULL; words++)
    {
      VcSpan span = call->arguments[index].inside;
      if (strlen (*words) == span.end - span.start
          && memcmp (file->text + span.start, *words, strlen (*words)) == 0)
        return TRUE;
    }
  return FALSE;
}

char
vc_cmake_read_character (const char *text, gsize *at, gsize end, VcCmakeQuoting quoting)
{
  char c = text[(*at)++];
  if (*at == end)
    return c;
  if (c == '\r' && text[*at] == '\n')
    return '\0';
  if (c != '\\' || quoting == VC_CMAKE_BRACKET || text[*at] == ';')
    return c;

  if (text[*at] == '\r' && *at + 1 < end && text[*at + 1] == '\n')
    ++*at;
  c = text[(*at)++];
  return c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c == '\n' ? '\0' : c;
}

char *
vc_cmake_argument_text (const VcCmakeFile *file, const VcCmakeArgument *argument)
{
  char *text = g_malloc (argument->inside.end - argument->inside.start + 1);
  gsize length = 0;
  for (gsize at = argument->inside.start; at < argument->inside.end;)
    {
      text[length]
          = vc_cmake_read_character (file->text, &at, argument->inside.end, argument->quoting);
      length += text[length] != '\0';
    }
  text[length] = '\0';
  return text;
}

gboolean
vc_cmake_is_capitals (const char *text, gsize length)
{
  return g_ascii_isupper (*text) && strspn (text, G_CSET_A_2_Z G_CSET_DIGITS "_") == length;
}

gboolean
vc_cmake_is_keyword (const VcCmakeFile *file, const VcCmakeArgument *argument)
{
  return vc_cmake_is_capitals (file->text + argument->span.start,
                               argument->span.end - argument->span.start);
}

char *
vc_cmake_escape (const char *text)
{
  GString *escaped = g_string_new (NULL);
  for (; *text != '\0'; text++)
    {
      /* Old policies expand @NAME@ in any argument. */
      gboolean special = strchr ("\\\"\n\r\t", *text) != NULL || (*text == '$' && text[1] != '<')
                         || (*text == '@' && strchr (text + 1, '@') != NULL);
      if (special)
        g_string_append_c (escaped, '\\');
      g_string_append_c (escaped, *text == '\n'   ? 'n'
                                  : *text == '\r' ? 'r'
                                  : *text == '\t' ? 't'
                                                  : *text);
    }
  return g_string_free (escaped, FALSE);
}

gboolean
vc_cmake_survives_rereading (const char *text)
{
  return strpbrk (text, ";\"\\{\r\n") == NULL && strstr (text, "=]") == NULL;
}

char *
vc_cmake_quote (const char *text, gboolean always)
{
  g_autofree char *escaped = vc_cmake_escape (text);
  if (always || *text == '\0' || strpbrk (escaped, " \f\v()#;[]\\") != NULL)
    return g_strconcat ("\"", escaped, "\"", NULL);
  return g_steal_pointer (&escaped);
}

/* Not as a part of another word, or of a version's name. */
static gboolean
has_word_patch (const char *text)
{
  for (const char *at = text; (at = strcasestr (at, "patch")) != NULL; at++)
    if ((at == text || !g_ascii_isalpha (at[-1]) || (*at == 'P' && at[1] == 'a'))
        && g_ascii_strncasecmp (at, "patchelf", strlen ("patchelf")) != 0)
      return strcasestr (text, "version_patch") == NULL
             && strcasestr (text, "patch_version") == NULL;
  return FALSE;
}

gboolean
vc_cmake_speaks_of_patch (const char *word)
{
  return has_word_patch (word) || g_str_has_suffix (word, ".diff");
}

gboolean
vc_cmake_mentions_patch (const VcCmakeFile *file, const VcCmakeCall *call)
{
  for (guint i = 0; i < call->count; i++)
    {
      g_autofree char *text = vc_cmake_argument_text (file, &call->arguments[i]);
      if (vc_cmake_speaks_of_patch (text))
        return TRUE;
    }
  return FALSE;
}
