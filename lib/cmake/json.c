/* string(JSON). Results are cut out of the text, so that they know where they were written. */
#include "base/json.h"
#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

typedef enum
{
  ANSWERED,
  REFUSED, /* CMake gives an error */
  NOT_KNOWN,
} Result;

/* A value in a text. */
typedef struct
{
  json_t *json;
  VcSpan span;
} Part;

static void
part_clear (Part *part)
{
  g_clear_pointer (&part->json, json_decref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Part, part_clear)

/* Reads the value that follows @at and any punctuation there. */
static Part
read_part (const VcCmakeValue *text, gsize at)
{
  json_error_t end;
  at += strspn (text->text + at, " \t\r\n,:");
  json_t *json = json_loadb (text->text + at, text->length - at,
                             JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
  return (Part){ json, { at, at + (gsize) end.position } };
}

/* A copy of @text in which comments and final commas, which CMake allows, are spaces. */
static VcCmakeValue *
plain_json (const VcCmakeValue *text)
{
  VcCmakeValue *plain = vc_cmake_value_slice (text, 0, text->length);
  char *comma = NULL;
  gboolean quoted = FALSE;
  gsize mark = g_str_has_prefix (plain->text, "\xef\xbb\xbf") ? 3 : 0;
  memset (plain->text, ' ', mark);
  for (char *at = plain->text; *at != '\0'; at++)
    if (quoted && *at == '\\' && at[1] != '\0')
      at++;
    else if (quoted)
      quoted = *at != '"';
    else if (g_str_has_prefix (at, "//"))
      memset (at, ' ', strcspn (at, "\n"));
    else if (g_str_has_prefix (at, "/*") && strstr (at + 2, "*/") != NULL)
      memset (at, ' ', strstr (at + 2, "*/") + 2 - at);
    else if (!g_ascii_isspace (*at))
      {
        if (comma != NULL && (*at == '}' || *at == ']'))
          *comma = ' ';
        comma = *at == ',' ? at : NULL;
        quoted = *at == '"';
      }
  return plain;
}

static gsize
size_of (const json_t *json)
{
  return json_is_object (json) ? json_object_size (json) : json_array_size (json);
}

static gboolean
read_index (const char *word, const json_t *json, guint64 *index)
{
  return size_of (json) > 0
         && g_ascii_string_to_unsigned (word, 10, 0, size_of (json) - 1, index, NULL);
}

/* Moves @part to its member or element @key. Gives FALSE if it has none. */
static gboolean
descend (const VcCmakeValue *text, Part *part, const char *key)
{
  gboolean object = json_is_object (part->json);
  guint64 wanted = 0;
  if (object ? json_object_get (part->json, key) == NULL : !read_index (key, part->json, &wanted))
    return FALSE;

  /* Of several members with one name, the last counts. */
  Part found = { 0 };
  for (gsize at = part->span.start + 1, index = 0;; index++)
    {
      g_auto (Part) first = read_part (text, at);
      if (first.json == NULL)
        break;
      g_auto (Part) value = object ? read_part (text, first.span.end)
                                   : (Part){ json_incref (first.json), first.span };
      at = value.span.end;
      if (object ? g_strcmp0 (json_string_value (first.json), key) == 0 : index == wanted)
        {
          part_clear (&found);
          found = (Part){ json_incref (value.json), value.span };
        }
    }
  part_clear (part);
  *part = found;
  return found.json != NULL;
}

/* NULL for a fraction, which CMake prints in its own way. */
static VcCmakeValue *
content_of (const VcCmakeValue *text, const Part *part)
{
  VcSpan span = part->span;
  if (json_is_real (part->json))
    return NULL;
  if (json_is_null (part->json))
    return vc_cmake_value_new ("");
  if (json_is_boolean (part->json))
    return vc_cmake_value_new (json_is_true (part->json) ? "ON" : "OFF");
  if (!json_is_string (part->json))
    return vc_cmake_value_slice (text, span.start, span.end);
  if (memchr (text->text + span.start, '\\', span.end - span.start) != NULL)
    return vc_cmake_value_new (json_string_value (part->json));
  return vc_cmake_value_slice (text, span.start + 1, span.end - 1);
}

static VcCmakeValue *
type_of (const json_t *json)
{
  static const char *const names[] = {
    [JSON_OBJECT] = "OBJECT",  [JSON_ARRAY] = "ARRAY", [JSON_STRING] = "STRING",
    [JSON_INTEGER] = "NUMBER", [JSON_REAL] = "NUMBER", [JSON_TRUE] = "BOOLEAN",
    [JSON_FALSE] = "BOOLEAN",  [JSON_NULL] = "NULL",
  };
  return vc_cmake_value_new (names[json_typeof (json)]);
}

/* CMake counts the members in the order of their names. */
static VcCmakeValue *
member_name (json_t *json, const char *number)
{
  guint64 index;
  if (!json_is_object (json) || !read_index (number, json, &index))
    return NULL;
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  for (void *at = json_object_iter (json); at != NULL; at = json_object_iter_next (json, at))
    g_ptr_array_add (names, (char *) json_object_iter_key (at));
  g_ptr_array_sort (names, vc_path_compare);
  return vc_cmake_value_new (names->pdata[index]);
}

/* The argument at @mode says what to do. The text and the way into it follow. With REFUSED,
 * *@result is what CMake sets the variable to. */
static Result
evaluate (VcMachine *m, const GPtrArray *arguments, guint mode, VcCmakeValue **result)
{
  if (mode + 1 >= arguments->len
      || !g_strv_contains (VC_WORDS ("GET", "LENGTH", "MEMBER", "TYPE"), TEXT (mode)))
    return NOT_KNOWN;
  for (guint i = mode + 2; i < arguments->len; i++)
    if (vc_cmake_gap (TEXT (i)) != VC_GAP_NONE)
      return NOT_KNOWN;
  if (vc_cmake_is_blank (TEXT (mode + 1)))
    {
      *result = vc_cmake_value_new ("NOTFOUND");
      return REFUSED;
    }

  g_autoptr (VcCmakeValue) text = plain_json (arguments->pdata[mode + 1]);
  g_auto (Part) part = read_part (text, 0);
  m->budget -= (gint64) (text->length / 16 * (arguments->len - mode));
  if (part.json == NULL)
    return NOT_KNOWN;
  gboolean member = strcmp (TEXT (mode), "MEMBER") == 0;
  guint at = mode + 2, end = arguments->len - member;
  while (at < end && descend (text, &part, TEXT (at)))
    at++;

  if (at == end && member)
    *result = member_name (part.json, TEXT (end));
  else if (at == end && strcmp (TEXT (mode), "TYPE") == 0)
    *result = type_of (part.json);
  else if (at == end && strcmp (TEXT (mode), "GET") == 0)
    return (*result = content_of (text, &part)) != NULL ? ANSWERED : NOT_KNOWN;
  else if (at == end && (json_is_object (part.json) || json_is_array (part.json)))
    *result = vc_cmake_value_new_number ((gint64) size_of (part.json));
  if (*result != NULL)
    return ANSWERED;

  *result = vc_cmake_list_join (arguments, mode + 2, at + 1, "-");
  const char *ending = (*result)->length > 0 ? "-NOTFOUND" : "NOTFOUND";
  vc_cmake_value_add_text (*result, ending, strlen (ending), 0);
  return REFUSED;
}

void
vc_machine_json (VcMachine *m, const GPtrArray *arguments)
{
  gboolean catches = strcmp (TEXT (2), "ERROR_VARIABLE") == 0;
  g_autoptr (VcCmakeValue) value = NULL;
  Result result = evaluate (m, arguments, catches ? 4 : 2, &value);

  /* An error that nothing catches stops CMake, so there is no value to go on with. */
  gboolean known = result == ANSWERED || (result == REFUSED && catches);
  vc_machine_set_result (m, TEXT (1), known ? g_steal_pointer (&value) : NULL);
  if (catches && known)
    vc_machine_set_text (m, TEXT (3), result == ANSWERED ? "NOTFOUND" : "an error in the JSON");
  else if (catches)
    vc_machine_forget (m, TEXT (3));
}
