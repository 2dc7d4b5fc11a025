/* string(JSON). Results are cut out of the text, so that they know where they were written. */
#include "base/json.h"
#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

/* Parsed texts are forgotten once they add up to more than this. */
#define MAX_KEPT_BYTES (256 << 10)
#define OVERHEAD_BYTES 64 /* that each counts for besides its length */

typedef enum
{
  ANSWERED,
  REFUSED, /* CMake gives an error */
  NOT_KNOWN,
} Result;

/* A member of an object, or an element of an array. */
typedef struct
{
  char *name; /* NULL for an element */
  VcSpan span;
} Member;

/* A parsed text. A project asks about one text many times, so these are kept. */
typedef struct
{
  GString *plain; /* see make_plain */
  json_t *json;   /* NULL if it is not JSON */
  VcSpan span;
  GHashTable *members; /* from an object or array in @json to its Members, once they are needed */
} Document;

/* A value in a document. */
typedef struct
{
  json_t *json;
  VcSpan span;
} Part;

/* Reads the value that follows @at and any punctuation there. */
static json_t *
read_value (const GString *text, gsize at, VcSpan *span)
{
  json_error_t end;
  at += strspn (text->str + at, " \t\r\n,:");
  json_t *json
      = json_loadb (text->str + at, text->len - at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
  *span = (VcSpan){ at, at + (gsize) end.position };
  return json;
}

/* Turns comments and final commas, which CMake allows, into spaces. */
static void
make_plain (char *text)
{
  char *comma = NULL;
  gboolean quoted = FALSE;
  gsize mark = g_str_has_prefix (text, "\xef\xbb\xbf") ? 3 : 0;
  memset (text, ' ', mark);
  for (char *at = text; *at != '\0'; at++)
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
}

static void
free_document (gpointer data)
{
  Document *document = data;
  g_hash_table_unref (document->members);
  json_decref (document->json);
  g_string_free (document->plain, TRUE);
  g_free (document);
}

GHashTable *
vc_cmake_documents_new (void)
{
  return g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref,
                                free_document);
}

/* The result is good until the next call. */
static Document *
document_of (VcMachine *m, const VcCmakeValue *text)
{
  g_autoptr (GBytes) key = g_bytes_new (text->text, text->length);
  Document *document = g_hash_table_lookup (m->documents, key);
  if (document != NULL)
    return document;
  if (m->document_bytes > MAX_KEPT_BYTES)
    {
      g_hash_table_remove_all (m->documents);
      m->document_bytes = 0;
    }
  m->document_bytes += text->length + OVERHEAD_BYTES;

  document = g_new (Document, 1);
  document->plain = g_string_new_len (text->text, (gssize) text->length);
  make_plain (document->plain->str);
  document->json = read_value (document->plain, 0, &document->span);
  document->members = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  g_hash_table_insert (m->documents, g_steal_pointer (&key), document);
  return document;
}

static void
clear_member (gpointer data)
{
  g_free (((Member *) data)->name);
}

/* Those of the object or array @part, in the order in which they are written. */
static const GArray *
members_of (Document *document, const Part *part)
{
  GArray *members = g_hash_table_lookup (document->members, part->json);
  if (members != NULL)
    return members;
  members = g_array_new (FALSE, FALSE, sizeof (Member));
  g_array_set_clear_func (members, clear_member);
  g_hash_table_insert (document->members, part->json, members);
  for (gsize at = part->span.start + 1;;)
    {
      Member member = { 0 };
      g_autoptr (json_t) first = read_value (document->plain, at, &member.span);
      if (first == NULL)
        return members;
      if (json_is_object (part->json))
        {
          member.name = g_strdup (json_string_value (first));
          json_decref (read_value (document->plain, member.span.end, &member.span));
        }
      at = member.span.end;
      g_array_append_val (members, member);
    }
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
descend (Document *document, Part *part, const char *key)
{
  gboolean object = json_is_object (part->json);
  guint64 index = 0;
  json_t *inner = json_object_get (part->json, key);
  if (!object && read_index (key, part->json, &index))
    inner = json_array_get (part->json, index);
  if (inner == NULL)
    return FALSE;

  /* Of several members with one name, the last counts. */
  const GArray *members = members_of (document, part);
  for (guint i = members->len; i-- > 0;)
    {
      const Member *member = &g_array_index (members, Member, i);
      if (object ? g_strcmp0 (member->name, key) == 0 : i == index)
        {
          *part = (Part){ inner, member->span };
          return TRUE;
        }
    }
  return FALSE;
}

/* Equal texts share a document but may be written in different places, so the origins come from
 * @text. */
static VcCmakeValue *
cut_out (const Document *document, const VcCmakeValue *text, gsize start, gsize end)
{
  VcCmakeValue *slice = vc_cmake_value_slice (text, start, end);
  memcpy (slice->text, document->plain->str + start, end - start);
  return slice;
}

/* NULL for a fraction, which CMake prints in its own way. */
static VcCmakeValue *
content_of (const Document *document, const VcCmakeValue *text, const Part *part)
{
  VcSpan span = part->span;
  if (json_is_real (part->json))
    return NULL;
  if (json_is_null (part->json))
    return vc_cmake_value_new ("");
  if (json_is_boolean (part->json))
    return vc_cmake_value_new (json_is_true (part->json) ? "ON" : "OFF");
  if (!json_is_string (part->json))
    return cut_out (document, text, span.start, span.end);
  if (memchr (text->text + span.start, '\\', span.end - span.start) != NULL)
    return vc_cmake_value_new (json_string_value (part->json));
  return cut_out (document, text, span.start + 1, span.end - 1);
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

  const VcCmakeValue *text = arguments->pdata[mode + 1];
  Document *document = document_of (m, text);
  Part part = { document->json, document->span };
  m->budget -= (gint64) (text->length / 16 * (arguments->len - mode));
  if (part.json == NULL)
    return NOT_KNOWN;
  gboolean member = strcmp (TEXT (mode), "MEMBER") == 0;
  guint at = mode + 2, end = arguments->len - member;
  while (at < end && descend (document, &part, TEXT (at)))
    at++;

  if (at == end && member)
    *result = member_name (part.json, TEXT (end));
  else if (at == end && strcmp (TEXT (mode), "TYPE") == 0)
    *result = type_of (part.json);
  else if (at == end && strcmp (TEXT (mode), "GET") == 0)
    return (*result = content_of (document, text, &part)) != NULL ? ANSWERED : NOT_KNOWN;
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
