/* list(). */
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

static gboolean
position (const GPtrArray *list, const char *text, guint beyond, guint *index)
{
  gint64 number, length = list->len;
  if (length + beyond == 0
      || !g_ascii_string_to_signed (text, 10, -length, length + beyond - 1, &number, NULL))
    return FALSE;
  *index = (guint) (number < 0 ? number + length : number);
  return TRUE;
}

/* An unknown element may be any number of elements, unless it is the path of a program. */
static gboolean
is_one_element (const char *text)
{
  g_autofree char *program = vc_cmake_is_all_unknown (text) ? vc_cmake_program (text) : NULL;
  return program != NULL || !vc_cmake_is_all_unknown (text);
}

static gboolean
is_countable (const GPtrArray *list)
{
  for (guint i = 0; i < list->len; i++)
    if (!is_one_element (vc_cmake_list_text (list, i)))
      return FALSE;
  return TRUE;
}

/* The result of an operation that only reads @list, or NULL if it cannot be told. */
static VcCmakeValue *
query (const GPtrArray *list, const GPtrArray *arguments)
{
  const char *action = TEXT (0);
  guint index;
  if (strcmp (action, "JOIN") == 0)
    return vc_cmake_list_join (list, 0, list->len, TEXT (2));
  if (!is_countable (list) || vc_cmake_gap (TEXT (2)) != VC_GAP_NONE)
    return NULL;
  if (strcmp (action, "LENGTH") == 0)
    return vc_cmake_value_new_number (list->len);
  if (strcmp (action, "FIND") == 0)
    {
      index = vc_cmake_list_find (list, 0, TEXT (2));
      return vc_cmake_value_new_number (index < list->len ? (gint64) index : -1);
    }
  if (strcmp (action, "SUBLIST") == 0)
    {
      gint64 length;
      if (!position (list, TEXT (2), 0, &index)
          || !g_ascii_string_to_signed (TEXT (3), 10, -1, G_MAXINT, &length, NULL))
        return NULL;
      return vc_cmake_list_join (list, index, length < 0 ? list->len : index + length, ";");
    }

  g_autoptr (GPtrArray) picked = g_ptr_array_new ();
  for (guint i = 2; i + 1 < arguments->len; i++)
    {
      if (!position (list, TEXT (i), 0, &index))
        return NULL;
      g_ptr_array_add (picked, list->pdata[index]);
    }
  return vc_cmake_list_join (picked, 0, picked->len, ";");
}

static void
insert (GPtrArray *list, guint index, const GPtrArray *arguments, guint first)
{
  if (first < arguments->len)
    g_ptr_array_insert (list, (int) index, vc_cmake_list_join (arguments, first, G_MAXUINT, ";"));
}

static gboolean
pop (VcMachine *m, GPtrArray *list, const GPtrArray *arguments, gboolean front)
{
  for (guint i = 0; i < MIN (MAX (3, arguments->len) - 2, list->len); i++)
    if (!is_one_element (vc_cmake_list_text (list, front ? i : list->len - 1 - i)))
      return FALSE;
  for (guint i = 2; i < MAX (3, arguments->len); i++)
    vc_machine_set (m, TEXT (i),
                    list->len > 0 ? g_ptr_array_steal_index (list, front ? 0 : list->len - 1)
                                  : NULL);
  return TRUE;
}

/* REMOVE_ITEM, REMOVE_AT, REMOVE_DUPLICATES and FILTER. */
static gboolean
sift (VcMachine *m, GPtrArray *list, const GPtrArray *arguments)
{
  const char *action = TEXT (0);
  g_autoptr (GHashTable) unwanted = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree gboolean *gone = g_new0 (gboolean, list->len + 1);
  for (guint i = 2, index; i < arguments->len; i++)
    if (strcmp (action, "REMOVE_ITEM") == 0)
      g_hash_table_add (unwanted, (char *) TEXT (i));
    else if (strcmp (action, "REMOVE_AT") == 0)
      {
        if (!is_countable (list) || !position (list, TEXT (i), 0, &index))
          return FALSE;
        gone[index] = TRUE;
      }

  for (guint i = 0; i < list->len; i++)
    {
      char *text = (char *) vc_cmake_list_text (list, i);
      gone[i] |= g_hash_table_contains (unwanted, text);
      if (strcmp (action, "REMOVE_DUPLICATES") == 0)
        g_hash_table_add (unwanted, text);
      if (strcmp (action, "FILTER") != 0)
        continue;
      int found = vc_machine_match (m, TEXT (4), list->pdata[i], &(VcSpan){ 0, 0 });
      if (found < 0 || m->budget < 0)
        return FALSE;
      gone[i] = found == (strcmp (TEXT (2), "EXCLUDE") == 0);
    }

  guint kept = 0;
  for (guint i = 0; i < list->len; i++)
    if (!gone[i])
      {
        gpointer dropped = list->pdata[kept];
        list->pdata[kept++] = list->pdata[i];
        list->pdata[i] = kept - 1 < i ? dropped : list->pdata[i];
      }
  g_ptr_array_set_size (list, (int) kept);
  return TRUE;
}

static int
compare_values (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(VcCmakeValue *const *) a)->text, (*(VcCmakeValue *const *) b)->text);
}

/* list(TRANSFORM) of all elements. */
static gboolean
transform (VcMachine *m, GPtrArray *list, const GPtrArray *arguments)
{
  const char *action = TEXT (2);
  gboolean replacing = strcmp (action, "REPLACE") == 0;
  guint end = vc_cmake_list_find (arguments, 3, "OUTPUT_VARIABLE");
  if (!is_countable (list) || end != (replacing ? 5u : 4u)
      || !g_strv_contains (VC_WORDS ("APPEND", "PREPEND", "REPLACE"), action))
    return FALSE;
  for (guint i = 0; i < list->len; i++)
    {
      g_autoptr (VcCmakeValue) regex = vc_cmake_value_new ("REGEX");
      g_autoptr (GPtrArray) parts = g_ptr_array_new ();
      if (replacing)
        g_ptr_array_add (parts, regex);
      for (guint a = replacing ? 2 : 3; a < end; a++)
        g_ptr_array_add (parts, arguments->pdata[a]);
      if (replacing)
        g_ptr_array_add (parts, regex); /* in the place of the result's name */
      g_ptr_array_insert (parts, strcmp (action, "APPEND") == 0 ? 0 : -1, list->pdata[i]);
      VcCmakeValue *result
          = replacing ? vc_machine_regex (m, parts) : vc_cmake_list_join (parts, 0, 2, "");
      if (result == NULL)
        return FALSE;
      vc_cmake_value_unref (list->pdata[i]);
      list->pdata[i] = result;
    }
  return TRUE;
}

static void
reverse (GPtrArray *list)
{
  for (guint i = 0; i < list->len / 2; i++)
    {
      gpointer first = list->pdata[i];
      list->pdata[i] = list->pdata[list->len - 1 - i];
      list->pdata[list->len - 1 - i] = first;
    }
}

/* Gives FALSE if the new content of @list cannot be told. */
static gboolean
change (VcMachine *m, GPtrArray *list, const GPtrArray *arguments)
{
  const char *action = TEXT (0);
  guint index;
  if (strcmp (action, "PREPEND") == 0)
    insert (list, 0, arguments, 2);
  else if (strcmp (action, "INSERT") == 0 && position (list, TEXT (2), 1, &index))
    insert (list, index, arguments, 3);
  else if (strcmp (action, "SORT") == 0 && arguments->len == 2)
    g_ptr_array_sort (list, compare_values);
  else if (strcmp (action, "REVERSE") == 0 && is_countable (list))
    reverse (list);
  else if (strcmp (action, "TRANSFORM") == 0)
    return transform (m, list, arguments);
  else if (g_str_has_prefix (action, "POP_"))
    return pop (m, list, arguments, strcmp (action, "POP_FRONT") == 0);
  else if (g_str_has_prefix (action, "REMOVE_") || strcmp (action, "FILTER") == 0)
    return sift (m, list, arguments);
  else
    return FALSE;
  return TRUE;
}

static void
run_list (VcMachine *m, GPtrArray *arguments)
{
  static const char *const queries[] = { "FIND", "GET", "JOIN", "LENGTH", "SUBLIST", NULL };
  if (strcmp (TEXT (0), "APPEND") == 0)
    {
      if (arguments->len > 2)
        vc_machine_append (m, TEXT (1), ";", vc_cmake_list_join (arguments, 2, G_MAXUINT, ";"));
      return;
    }

  g_autoptr (GPtrArray) list = vc_machine_get_list (m, TEXT (1));
  guint output = vc_cmake_list_find (arguments, 2, "OUTPUT_VARIABLE") + 1;
  if (g_strv_contains (queries, TEXT (0)))
    vc_machine_set_result (m, TEXT (arguments->len - 1), query (list, arguments));
  else if (change (m, list, arguments))
    vc_machine_set (m, TEXT (output < arguments->len ? output : 1),
                    vc_cmake_list_join (list, 0, list->len, ";"));
  else if (g_str_has_prefix (TEXT (0), "POP_"))
    vc_machine_forget_all (m, arguments, 1);
  else
    vc_machine_forget (m, TEXT (output < arguments->len ? output : 1));
}

const VcCommandRow vc_cmake_list_commands[] = {
  { "list", run_list, 2 },
  { 0 },
};
