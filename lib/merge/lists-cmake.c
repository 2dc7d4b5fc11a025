/* The lists of a CMake file. A command holds the arguments that say what it is about, then the
 * values that follow no keyword, then each keyword with its values. */
#include "merge/lists-items.h"

#include "base/path.h"
#include "cmake/edit.h"

#include <string.h>

typedef struct
{
  const char *pattern; /* for its name */
  guint subjects;      /* how many of its first arguments say what it is about */
  gboolean has_sources;
  const char *const *keywords; /* NULL if every word in capitals is one */
} Command;

static const char *const no_keywords[] = { NULL };
static const char *const set_keywords[] = { "CACHE", "PARENT_SCOPE", "FORCE", NULL };
static const char *const target_keywords[]
    = { "PUBLIC", "PRIVATE",  "INTERFACE", "LINK_PUBLIC", "LINK_PRIVATE", "SYSTEM", "BEFORE",
        "AFTER",  "FILE_SET", "TYPE",      "BASE_DIRS",   "FILES",        NULL };

static const Command commands[] = {
  { "add_library", 1, TRUE, no_keywords },
  { "add_executable", 1, TRUE, no_keywords },
  { "target_sources", 1, TRUE, target_keywords },
  { "target_*", 1, FALSE, target_keywords },
  { "set", 1, FALSE, set_keywords },
  { "list", 2, FALSE, no_keywords },
  { "file", 2, FALSE, NULL },
  { "install", 2, FALSE, NULL },
  { "set_property", 2, FALSE, NULL },
  { "add_custom_command", 2, FALSE, NULL },
  { "add_test", 2, FALSE, NULL },
  { "add_*definitions", 0, FALSE, no_keywords },
  { "add_*_options", 0, FALSE, no_keywords },
  { "include_directories", 0, FALSE, target_keywords },
  { "link_*", 0, FALSE, target_keywords },
  { "mark_as_advanced", 0, FALSE, no_keywords },
  { "*", 1, FALSE, NULL },
};

static const Command *
command_of (const VcCmakeCall *call)
{
  const Command *command = commands;
  while (!g_pattern_match_simple (command->pattern, call->name))
    command++;
  return command;
}

/* Are its arguments a condition, a sentence or parameters, rather than a list? */
static gboolean
has_no_list (const VcListFile *file, const VcCmakeCall *call)
{
  g_autofree char *text = vc_list_file_text (file, call->span);
  return g_strv_contains (VC_WORDS ("if", "elseif", "else", "endif", "while", "function", "macro",
                                    "message", "string", "math", "option", "configure_file"),
                          call->name)
         || strstr (text, "#[") != NULL;
}

static gboolean
is_keyword (const VcListFile *file, const VcCmakeCall *call, const Command *command, guint index)
{
  if (command->keywords != NULL)
    return vc_cmake_is_written (file->syntax, call, index, command->keywords);
  return vc_cmake_is_keyword (file->syntax, &call->arguments[index])
         && !vc_cmake_is_written (file->syntax, call, index,
                                  VC_WORDS ("ON", "OFF", "TRUE", "FALSE", "YES", "NO"));
}

/* Quotes make no difference to what is named, so `"a.c"` is `a.c`. */
static char *
key_of (const VcListFile *file, const VcCmakeCall *call, guint index)
{
  return vc_list_file_text (file, call->arguments[index].inside);
}

/* Adds the argument at @index, with the next if they belong together. Gives the index after. */
static guint
add_value (const VcListFile *file, VcListItem *list, guint index, gboolean is_fixed)
{
  const VcCmakeCall *call = list->syntax;
  g_autofree char *key = key_of (file, call, index);
  g_autofree char *next = index + 1 < call->count ? key_of (file, call, index + 1) : NULL;
  gboolean is_pair = !is_fixed && next != NULL
                     && !vc_cmake_is_written (file->syntax, call, index + 1, target_keywords)
                     && (vc_option_takes (key, next)
                         || g_strv_contains (VC_WORDS ("debug", "optimized", "general"), key));
  VcSpan span = { call->arguments[index].span.start, call->arguments[index + is_pair].span.end };
  VcListItem *item
      = vc_list_add (list, VC_ITEM_VALUE, g_strjoin (" ", key, is_pair ? next : NULL, NULL), span);
  item->is_fixed = is_fixed || strcmp (key, "(") == 0 || strcmp (key, ")") == 0;
  item->is_plain = strchr (vc_path_name (key), '.') != NULL && strstr (key, "$<") == NULL;
  item->sorts_as = g_strdup (item->key);
  item->first = index;
  item->limit = index + 1 + is_pair;
  return item->limit;
}

/* Adds the values from @index to the next keyword, under the keyword at @index if it is one. Gives
 * the index after them. */
static guint
add_section (const VcListFile *file, VcListItem *list, const Command *command, guint index)
{
  const VcCmakeCall *call = list->syntax;
  gboolean is_named = is_keyword (file, call, command, index);
  VcListItem *section
      = vc_list_add (list, VC_ITEM_WORDS, is_named ? key_of (file, call, index) : g_strdup (""),
                     call->arguments[index].span);
  section->syntax = call;
  section->first = index;
  section->is_fixed = !is_named;
  section->any_order = command->has_sources;
  if (is_named)
    section->open = call->arguments[index++].span.end;
  else if (index > 0)
    section->open = section->span.start = call->arguments[index - 1].span.end;
  else
    section->open = section->span.start = list->open;
  while (index < call->count && !is_keyword (file, call, command, index))
    index = add_value (file, section, index, FALSE);
  section->limit = index;
  if (section->items->len > 0)
    section->detail = g_strdup (vc_list_at (section, 0)->key);

  /* The comments after its last value are its own. */
  gsize end = index < call->count ? call->arguments[index].span.start : call->span.end - 1;
  while (end > call->arguments[index - 1].span.end && g_ascii_isspace (file->text[end - 1]))
    end--;
  section->end = section->span.end = end;
  return index;
}

static VcListItem *
add_command (const VcListFile *file, const VcCmakeCall *call)
{
  const Command *command = command_of (call);
  guint subjects = MIN (command->subjects, call->count);
  /* As in my_library(NAME zlib ...). */
  if (subjects == 1 && call->count > 1
      && vc_cmake_is_written (file->syntax, call, 0, VC_WORDS ("NAME", "TARGET")))
    subjects++;
  GString *key = g_string_new (call->name);
  for (guint i = 0; i < subjects; i++)
    {
      g_autofree char *subject = key_of (file, call, i);
      g_string_append_printf (key, " %s", subject);
    }
  VcListItem *list
      = vc_list_add (file->root, VC_ITEM_WORDS, g_string_free (key, FALSE), call->span);
  list->syntax = call;
  list->limit = call->count;
  while (file->text[list->open++] != '(')
    continue;

  const char *const *kinds = VC_WORDS ("STATIC", "SHARED", "MODULE", "OBJECT", "INTERFACE", "ALIAS",
                                       "IMPORTED", "WIN32", "MACOSX_BUNDLE", "EXCLUDE_FROM_ALL");
  guint index = 0;
  while (index < subjects
         || (command->has_sources && command->keywords == no_keywords
             && vc_cmake_is_written (file->syntax, call, index, kinds)))
    index = add_value (file, list, index, TRUE);
  while (index < call->count)
    index = add_section (file, list, command, index);
  return list;
}

/* Adds the commands from @index up to @limit. */
static void
add_block (const VcListFile *file, guint index, guint limit, const char *around, guint depth)
{
  enum
  {
    DEEPEST = 50
  };
  const VcCmakeFile *syntax = file->syntax;
  g_autoptr (GString) inside = g_string_new (NULL);
  while (index < limit)
    {
      const VcCmakeCall *call = &syntax->calls[index++];
      if (call->count > 0 && !has_no_list (file, call))
        add_command (file, call)->detail = g_strdup (around);
      if (call->partner < index || call->partner > limit)
        continue;
      /* A later branch is known by the conditions before it too. */
      if (!g_str_has_prefix (call->name, "else"))
        g_string_assign (inside, around);
      g_string_append_printf (inside, "\n%s", call->name);
      for (guint i = 0; i < (vc_cmake_is_definition (call) ? MIN (call->count, 1) : call->count);
           i++)
        {
          g_autofree char *word = key_of (file, call, i);
          g_string_append_printf (inside, " %s", word);
        }
      if (depth < DEEPEST)
        add_block (file, index, call->partner, inside->str, depth + 1);
      index = call->partner;
    }
}

static gboolean
read_cmake (VcListFile *file)
{
  VcCmakeFile *syntax = file->syntax = vc_cmake_parse (file->bytes, file->path, NULL);
  if (syntax != NULL)
    add_block (file, 0, syntax->count, "", 0);
  return syntax != NULL;
}

static void
free_syntax (gpointer syntax)
{
  vc_cmake_file_free (syntax);
}

static void
insert_items (VcEdits *edits, const VcListFile *file, const VcListItem *list,
              const VcListItem *next, const char *const *texts)
{
  vc_cmake_insert (edits, file->syntax, list->syntax, next != NULL ? next->first : list->limit,
                   texts);
}

static void
remove_items (VcEdits *edits, const VcListFile *file, const VcListItem *list,
              const GPtrArray *items)
{
  const VcCmakeCall *call = list->syntax;
  g_autofree gboolean *gone = g_new0 (gboolean, call->count);
  for (guint i = 0; i < items->len; i++)
    {
      const VcListItem *item = items->pdata[i];
      for (guint j = item->first; j < item->limit; j++)
        gone[j] = TRUE;
    }
  vc_cmake_remove (edits, file->syntax, call, gone);
}

const VcListLanguage vc_cmake_lists = { read_cmake, free_syntax, insert_items, remove_items };
