#include "cmake/value.h"

#include "base/path.h"

#include <string.h>

#define GAP_STARTS "\001\002\003\004"
#define MAX_GAP_NAME 200

/* A new value has room for this many bytes at least, which is all that most ever need. */
#define LEAST_ROOM 16
#define BYTES_PER_CHARACTER (sizeof (VcCmakeOffset) + 1)

/* The origins and then the text lie in one block. The first block follows the value itself. */
static void
use_block (VcCmakeValue *value, gpointer block, gsize room)
{
  value->origins = block;
  value->text = (char *) (value->origins + room);
  value->room = room;
}

static void
free_block (VcCmakeValue *value)
{
  if ((gpointer) value->origins != value + 1)
    g_free (value->origins);
}

/* An empty value with room for @length bytes. */
static VcCmakeValue *
allocate (gsize length)
{
  gsize room = MAX (length + 1, LEAST_ROOM);
  VcCmakeValue *value = g_malloc (sizeof *value + room * BYTES_PER_CHARACTER);
  use_block (value, value + 1, room);
  value->length = 0;
  value->holders = 1;
  *value->text = '\0';
  *value->origins = 0;
  return value;
}

static void
grow (VcCmakeValue *value, gsize room)
{
  VcCmakeOffset *block = g_malloc (room * BYTES_PER_CHARACTER);
  memcpy (block, value->origins, value->length * sizeof *block);
  memcpy (block + room, value->text, value->length);
  free_block (value);
  use_block (value, block, room);
}

/* Makes room for @more bytes, and gives where they start. */
static gsize
extend (VcCmakeValue *value, gsize more)
{
  gsize start = value->length;
  if (start + more >= value->room)
    grow (value, MAX (start + more + LEAST_ROOM, value->room * 2));
  value->length += more;
  value->text[value->length] = '\0';
  return start;
}

void
vc_cmake_value_add_text (VcCmakeValue *value, const char *text, gsize length, VcCmakeOffset origin)
{
  if (value->length > VC_MAX_CMAKE_VALUE_BYTES)
    return;
  gsize start = extend (value, length);
  memcpy (value->text + start, text, length);
  VcCmakeOffset *origins = value->origins + start;
  for (gsize i = 0; i < length; i++)
    origins[i] = origin != 0 ? origin + i : 0;
}

void
vc_cmake_value_add_slice (VcCmakeValue *value, const VcCmakeValue *more, gsize start, gsize end)
{
  if (value->length > VC_MAX_CMAKE_VALUE_BYTES)
    return;
  gsize at = extend (value, end - start);
  memcpy (value->text + at, more->text + start, end - start);
  memcpy (value->origins + at, more->origins + start, (end - start) * sizeof (VcCmakeOffset));
}

void
vc_cmake_value_add (VcCmakeValue *value, const VcCmakeValue *more)
{
  vc_cmake_value_add_slice (value, more, 0, more->length);
}

void
vc_cmake_value_add_element (VcCmakeValue *value, const VcCmakeValue *more)
{
  for (gsize at = 0; at < more->length; at++)
    {
      vc_cmake_value_add_text (value, "\\", more->text[at] == ';', 0);
      vc_cmake_value_add_slice (value, more, at, at + 1);
    }
}

VcCmakeValue *
vc_cmake_value_new (const char *text)
{
  VcCmakeValue *value = allocate (strlen (text));
  vc_cmake_value_add_text (value, text, strlen (text), 0);
  return value;
}

VcCmakeValue *
vc_cmake_value_new_number (gint64 number)
{
  char text[24];
  g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT, number);
  return vc_cmake_value_new (text);
}

VcCmakeValue *
vc_cmake_value_new_gap (VcGap gap, const char *name)
{
  char text[MAX_GAP_NAME + 3], *end = text;
  *end++ = (char) gap;
  for (const char *c = name; *c != '\0' && c < name + MAX_GAP_NAME; c++)
    if ((guchar) *c >= ' ' && *c != ';' && *c != '/' && *c != '[' && *c != ']' && *c != '\\')
      *end++ = *c;
  *end++ = VC_GAP_END;
  *end = '\0';
  return vc_cmake_value_new (text);
}

VcCmakeValue *
vc_cmake_value_slice (const VcCmakeValue *value, gsize start, gsize end)
{
  VcCmakeValue *slice = allocate (end - start);
  vc_cmake_value_add_slice (slice, value, start, end);
  return slice;
}

VcCmakeValue *
vc_cmake_value_ref (VcCmakeValue *value)
{
  value->holders++;
  return value;
}

void
vc_cmake_value_unref (VcCmakeValue *value)
{
  if (value == NULL || --value->holders > 0)
    return;
  free_block (value);
  g_free (value);
}

void
vc_cmake_value_shield (VcCmakeValue *value, gsize start)
{
  gboolean inside = FALSE;
  for (char *at = value->text + start; *at != '\0'; at++)
    if (*at > 0 && *at <= VC_GAP_END)
      inside = *at != VC_GAP_END;
    else if (inside && strchr (" ()#\"$@", *at) != NULL)
      *at = VC_GAP_SPACE;
}

VcGap
vc_cmake_gap (const char *text)
{
  return (VcGap) text[strcspn (text, GAP_STARTS)];
}

gboolean
vc_cmake_is_all_unknown (const char *text)
{
  if (*text != VC_GAP_UNKNOWN && *text != VC_GAP_GIVEN && *text != VC_GAP_PARAMETER)
    return FALSE;
  const char *end = strchr (text, VC_GAP_END);
  return end != NULL && end[1] == '\0';
}

static const char *
skip_unset (const char *text)
{
  for (const char *end; *text == VC_GAP_UNSET && (end = strchr (text, VC_GAP_END)) != NULL;)
    text = end + 1;
  return text;
}

gboolean
vc_cmake_is_blank (const char *text)
{
  return *skip_unset (text) == '\0';
}

char *
vc_cmake_program (const char *word)
{
  const char *name = vc_path_name (word);
  g_autofree char *lower = g_ascii_strdown (name, -1);
  if (vc_cmake_gap (name) == VC_GAP_NONE)
    return g_strndup (lower, strlen (lower) - (g_str_has_suffix (lower, ".exe") ? 4 : 0));
  if (!vc_cmake_is_all_unknown (word))
    return NULL;

  lower[strlen (lower) - 1] = '\0';
  const char *label = lower + 1;
  if (g_str_has_prefix (label, VC_GAP_PROGRAM))
    return vc_cmake_program (label + strlen (VC_GAP_PROGRAM));
  if (strcmp (label, "cmake_command") == 0)
    return g_strdup ("cmake");
  if (g_str_has_suffix (label, "_executable"))
    return g_strndup (label, strlen (label) - strlen ("_executable"));
  return NULL;
}

VcCmakeValue *
vc_cmake_value_settle (VcCmakeValue *value)
{
  if (strchr (value->text, VC_GAP_UNSET) == NULL)
    return vc_cmake_value_ref (value);
  VcCmakeValue *settled = vc_cmake_value_new ("");
  for (const char *at = value->text, *end; *(at = skip_unset (at)) != '\0'; at = end)
    {
      end = strchrnul (at + 1, VC_GAP_UNSET);
      vc_cmake_value_add_slice (settled, value, at - value->text, end - value->text);
    }
  return settled;
}

char *
vc_cmake_show (const char *text)
{
  GString *shown = g_string_new (text);
  for (const char *gap = GAP_STARTS; *gap != '\0'; gap++)
    g_string_replace (shown, (char[]){ *gap, '\0' }, "${", 0);
  g_string_replace (shown, (char[]){ VC_GAP_END, '\0' }, "}", 0);
  g_string_replace (shown, (char[]){ VC_GAP_SPACE, '\0' }, " ", 0);
  g_string_replace (shown, VC_CMAKE_TREE "/", "", 0);
  g_string_replace (shown, VC_CMAKE_TREE, ".", 0);
  g_string_replace (shown, VC_CMAKE_BUILD, "${CMAKE_BINARY_DIR}", 0);
  return g_string_free (shown, FALSE);
}

GPtrArray *
vc_cmake_list_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) vc_cmake_value_unref);
}

static void
add_element (GPtrArray *list, VcCmakeValue *element, gboolean keep_blank)
{
  if (keep_blank || !vc_cmake_is_blank (element->text))
    g_ptr_array_add (list, element);
  else
    vc_cmake_value_unref (element);
}

void
vc_cmake_list_split (GPtrArray *list, VcCmakeValue *value, gboolean keep_blank)
{
  if (strchr (value->text, ';') == NULL)
    {
      add_element (list, vc_cmake_value_ref (value), FALSE);
      return;
    }

  VcCmakeValue *element = allocate (0);
  gssize brackets = 0;
  for (gsize start = 0, at = 0;; at++)
    {
      char c = value->text[at];
      brackets += (c == '[') - (c == ']');
      gboolean escape = c == '\\' && value->text[at + 1] == ';';
      if (!escape && c != '\0' && (c != ';' || brackets != 0))
        continue;
      vc_cmake_value_add_slice (element, value, start, at);
      start = at + 1;
      at += escape;
      if (escape)
        continue;
      add_element (list, element, keep_blank);
      if (c == '\0')
        return;
      element = allocate (0);
    }
}

VcCmakeValue *
vc_cmake_list_join (const GPtrArray *list, guint first, guint end, const char *glue)
{
  VcCmakeValue *joined = vc_cmake_value_new ("");
  for (guint i = first; i < MIN (end, list->len); i++)
    {
      if (i > first)
        vc_cmake_value_add_text (joined, glue, strlen (glue), 0);
      vc_cmake_value_add (joined, list->pdata[i]);
    }
  return joined;
}

const char *
vc_cmake_list_text (const GPtrArray *list, guint index)
{
  return index < list->len ? ((const VcCmakeValue *) list->pdata[index])->text : "";
}

guint
vc_cmake_list_find (const GPtrArray *list, guint first, const char *text)
{
  while (first < list->len && strcmp (vc_cmake_list_text (list, first), text) != 0)
    first++;
  return MIN (first, list->len);
}

static guint
hash_value (gconstpointer data)
{
  const VcCmakeValue *value = data;
  guint hash = g_str_hash (value->text);
  for (gsize i = 0; i < value->length; i++)
    hash = hash * 31 + value->origins[i];
  return hash;
}

static gboolean
same_value (gconstpointer left, gconstpointer right)
{
  const VcCmakeValue *a = left, *b = right;
  return a->length == b->length && memcmp (a->text, b->text, a->length) == 0
         && memcmp (a->origins, b->origins, a->length * sizeof *a->origins) == 0;
}

GHashTable *
vc_cmake_pool_new (void)
{
  return g_hash_table_new_full (hash_value, same_value, (GDestroyNotify) vc_cmake_value_unref,
                                NULL);
}

GPtrArray *
vc_cmake_pool_share (GHashTable *pool, const GPtrArray *list)
{
  GPtrArray *shared = vc_cmake_list_new ();
  for (guint i = 0; i < list->len; i++)
    {
      const VcCmakeValue *value = list->pdata[i];
      VcCmakeValue *kept = g_hash_table_lookup (pool, value);
      if (kept == NULL)
        {
          kept = vc_cmake_value_slice (value, 0, value->length);
          g_hash_table_add (pool, kept);
        }
      g_ptr_array_add (shared, vc_cmake_value_ref (kept));
    }
  return shared;
}

char *
vc_cmake_tree_path (const char *path)
{
  if (path[0] != '/' || vc_cmake_gap (path) != VC_GAP_NONE)
    return NULL;
  g_autofree char *canonical = g_canonicalize_filename (path, NULL);
  return g_strdup (vc_path_below (canonical, VC_CMAKE_TREE));
}

int
vc_cmake_constant (const char *text)
{
  static const char *const words[]
      = { "1", "ON", "YES", "TRUE", "Y", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND", "" };
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_ascii_strcasecmp (text, words[i]) == 0)
      return i < 5;
  return g_str_has_suffix (text, "-NOTFOUND") ? 0 : -1;
}

char *
vc_cmake_show_path (const char *location)
{
  char *path = vc_cmake_tree_path (
      location + (g_str_has_prefix (location, "file://") ? strlen ("file://") : 0));
  return path != NULL ? path : vc_cmake_show (location);
}
