#include "cmake/relevance.h"

#include <string.h>

/* Past this, names that are put together are left to vc_relevance_misses. */
#define MAX_PARTS 200

typedef struct Node Node;
struct Node
{
  VcCmakeSource *source;
  const VcCmakeCall *call;
  Node *block;    /* the call that opens the block around it; for `else`, its `if` */
  Node *function; /* the function() that must be needed for it to matter; NULL if it reaches out */
  Node *matcher;  /* the latest call before it that sets CMAKE_MATCH_n */
  gboolean wanted;
};

struct VcRelevance
{
  GPtrArray *files;    /* an array of Nodes for each source */
  GHashTable *setters; /* variables that are not needed yet, to the Nodes that set them */
  GHashTable *callers; /* the same for functions and macros */
  GHashTable *missed, *parts;
  GPtrArray *queue; /* Nodes that have become needed */
};

static gboolean *
needed (const Node *node)
{
  return &node->source->needed[node->call - node->source->file->calls];
}

static void
want (VcRelevance *relevance, Node *node)
{
  if (node == NULL)
    return;
  node->wanted = TRUE;
  if (!*needed (node) && (node->function == NULL || *needed (node->function)))
    {
      *needed (node) = TRUE;
      g_ptr_array_add (relevance->queue, node);
    }
}

static void
want_all (VcRelevance *relevance, GHashTable *table, const char *name)
{
  const GPtrArray *nodes = g_hash_table_lookup (table, name);
  for (guint i = 0; nodes != NULL && i < nodes->len; i++)
    want (relevance, nodes->pdata[i]);
  if (nodes != NULL)
    g_hash_table_remove (table, name);
}

/* For references such as ${${name}_URL} and ${ARG_${key}}. */
static void
want_like (VcRelevance *relevance, const char *part, gboolean at_end)
{
  if (g_hash_table_size (relevance->parts) == MAX_PARTS
      || !g_hash_table_add (relevance->parts, g_strconcat (at_end ? "*" : "", part, NULL)))
    return;
  g_autofree const char **names
      = (const char **) g_hash_table_get_keys_as_array (relevance->setters, NULL);
  for (const char **name = names; *name != NULL; name++)
    if (at_end ? g_str_has_suffix (*name, part) : g_str_has_prefix (*name, part))
      want_all (relevance, relevance->setters, *name);
}

/* Any word of a needed call may be a variable that it reads. */
static void
want_words (VcRelevance *relevance, const Node *node)
{
  g_autoptr (GString) word = g_string_new (NULL);
  for (gsize at = node->call->span.start + strlen (node->call->name); at < node->call->span.end;
       at++)
    {
      char c = node->source->file->text[at];
      if (g_ascii_isalnum (c) || c == '_' || c == '-' || c == '.')
        g_string_append_c (word, c);
      else if (word->len > 0)
        {
          want_all (relevance, relevance->setters, word->str);
          char before = node->source->file->text[at - word->len - 1];
          if ((before == '}' && c == '}') || (before == '{' && c == '$'))
            want_like (relevance, word->str, c == '}');
          if (g_str_has_prefix (word->str, "CMAKE_MATCH_"))
            want (relevance, node->matcher);
          g_string_truncate (word, 0);
        }
    }
}

static void
spread (VcRelevance *relevance)
{
  while (relevance->queue->len > 0)
    {
      Node *node = g_ptr_array_remove_index (relevance->queue, relevance->queue->len - 1);
      const VcCmakeCall *call = node->call;
      Node *partner = node - (call - node->source->file->calls) + call->partner;
      want (relevance, node->block);
      want_words (relevance, node);
      if (call->partner != 0 && partner->call->partner != 0)
        want (relevance, partner);
      if (!vc_cmake_is_definition (call))
        continue;

      g_autofree char *name = vc_cmake_defined_name (node->source->file, call);
      want_all (relevance, relevance->callers, name);
      for (Node *inner = node + 1; inner < partner; inner++)
        if (inner->wanted && inner->function == node)
          want (relevance, inner);
    }
}

static void
file_under (GHashTable *table, const char *name, Node *node)
{
  if (!g_hash_table_contains (table, name))
    g_hash_table_insert (table, g_strdup (name), g_ptr_array_new ());
  g_ptr_array_add (g_hash_table_lookup (table, name), node);
}

static char *
text_at (const Node *node, guint index)
{
  return index < node->call->count
             ? vc_cmake_argument_text (node->source->file, &node->call->arguments[index])
             : g_strdup ("");
}

static gboolean
has_word (const Node *node, const char *const *words)
{
  for (guint i = 0; i < node->call->count; i++)
    if (vc_cmake_is_written (node->source->file, node->call, i, words))
      return TRUE;
  return FALSE;
}

/* Files @node under the variable that its argument at @index names. Where that name is put
 * together, it could be any. */
static void
note_result (VcRelevance *relevance, Node *node, guint index)
{
  g_autofree char *name = text_at (node, index);
  if (strchr (name, '$') == NULL)
    file_under (relevance->setters, name, node);
  else if (strpbrk (name, "/ *") == NULL)
    node->wanted = TRUE;
}

static void
note_results (VcRelevance *relevance, Node *node)
{
  const char *name = node->call->name;
  const VcCmakeFile *file = node->source->file;
  if (g_strv_contains (VC_WORDS ("list", "string", "math", "file", "cmake_path"), name))
    {
      /* Which argument it is depends on the operation. */
      gboolean second = *name == 'm'
                        || vc_cmake_is_written (file, node->call, 0,
                                                VC_WORDS ("APPEND", "PREPEND", "CONCAT", "GLOB",
                                                          "GLOB_RECURSE", "REMOVE_ITEM"));
      for (guint i = 1; i < (second ? 2 : node->call->count); i++)
        if (!vc_cmake_is_written (file, node->call, i,
                                  VC_WORDS ("MATCH", "MATCHALL", "REPLACE", "REGEX")))
          note_result (relevance, node, i);
    }
  else if (strcmp (name, "execute_process") == 0)
    for (guint i = 0; i < node->call->count; i++)
      {
        g_autofree char *word = text_at (node, i);
        if (g_str_has_suffix (word, "_VARIABLE"))
          note_result (relevance, node, i + 1);
      }
  else if (g_strv_contains (VC_WORDS ("set", "unset", "option", "cmake_dependent_option",
                                      "separate_arguments", "site_name",
                                      "cmake_host_system_information"),
                            name)
           || g_str_has_prefix (name, "get_") || g_str_has_prefix (name, "try_")
           || g_strv_contains (VC_WORDS ("find_file", "find_library", "find_path", "find_program"),
                               name))
    note_result (relevance, node, strcmp (name, "cmake_host_system_information") == 0);
}

/* Can it lead to calls in another file, or in text that it writes? */
static gboolean
leads_on (const Node *node, const VcCmakeWatcher *watcher, GHashTable *modules)
{
  const VcCmakeCall *call = node->call;
  gboolean package = strcmp (call->name, "find_package") == 0;
  if (package || strcmp (call->name, "include") == 0)
    {
      g_autofree char *name = text_at (node, 0);
      g_autofree char *module = g_strconcat (package ? "Find" : "", name, ".cmake", NULL);
      return strpbrk (name, "$/.") != NULL || g_hash_table_contains (modules, module);
    }
  if (g_strv_contains (VC_WORDS ("configure_file", "file"), call->name))
    {
      g_autofree char *output = text_at (node, 1);
      return g_str_has_suffix (output, "CMakeLists.txt")
             || g_str_has_suffix (output, *call->name == 'c' ? "}" : "CMakeLists.txt")
             || (*call->name == 'c' && g_str_has_suffix (output, ".cmake"))
             || watcher->text (node->source->file->text + call->span.start,
                               call->span.end - call->span.start);
    }
  return g_strv_contains (VC_WORDS ("add_subdirectory", "cmake_language", "project"), call->name)
         || (g_strv_contains (
                 VC_WORDS ("execute_process", "add_custom_command", "add_custom_target"),
                 call->name)
             && has_word (node, VC_WORDS ("-P")));
}

static void
classify (VcRelevance *relevance, Node *node, const VcCmakeWatcher *watcher, GHashTable *modules)
{
  const char *name = node->call->name;
  gboolean global
      = strcmp (name, "set_property") == 0 && has_word (node, VC_WORDS ("GLOBAL", "VALUE"));
  gboolean propagates = node->call->count > 0 && strcmp (name, "return") == 0;
  if (global)
    {
      /* Any get_property() that reads it has the word GLOBAL. */
      file_under (relevance->setters, "GLOBAL", node);
      node->function = NULL;
    }
  if (propagates || (global && !has_word (node, VC_WORDS ("GLOBAL")))
      || watcher->call (node->source->file, node->call) != VC_WATCH_NO
      || leads_on (node, watcher, modules))
    {
      node->wanted = TRUE;
      node->function = NULL;
    }
  node->wanted |= g_strv_contains (
      VC_WORDS ("return", "break", "continue", "include_guard", "cmake_parse_arguments"), name);
  if (g_str_has_suffix (name, "option")
      || (g_str_has_suffix (name, "set") && has_word (node, VC_WORDS ("PARENT_SCOPE", "CACHE"))))
    node->function = NULL;
  note_results (relevance, node);

  if (g_hash_table_contains (relevance->callers, name))
    {
      file_under (relevance->callers, name, node);
      node->function = NULL;
    }
  /* An error only counts where its block is needed anyway. */
  *needed (node) = strcmp (name, "message") == 0;
}

static Node *
build_nodes (VcRelevance *relevance, VcCmakeSource *source)
{
  const VcCmakeFile *file = source->file;
  Node *nodes = g_new0 (Node, file->count + 1), *block = NULL, *matcher = NULL;
  source->needed = g_new0 (gboolean, file->count + 1);
  for (guint i = 0; i < file->count; i++)
    {
      Node *node = &nodes[i], *ended = block != NULL && block->call->partner == i ? block : NULL;
      *node = (Node){ source, &file->calls[i], block, NULL, matcher, FALSE };
      if (block != NULL)
        node->function = strcmp (block->call->name, "function") == 0 ? block : block->function;
      for (; ended != NULL && node->call->partner == 0;
           ended = ended->call->name[0] == 'e' ? ended->block : NULL)
        block = ended->block;
      block = node->call->partner != 0 ? node : block;
      matcher = has_word (node, VC_WORDS ("REGEX", "MATCHES")) ? node : matcher;
      if (vc_cmake_is_definition (node->call))
        {
          node->function = NULL;
          g_hash_table_insert (relevance->callers, vc_cmake_defined_name (file, node->call),
                               g_ptr_array_new ());
        }
    }
  return nodes;
}

VcRelevance *
vc_relevance_new (const GPtrArray *sources, const VcCmakeWatcher *watcher, GHashTable *modules)
{
  VcRelevance *relevance = g_new (VcRelevance, 1);
  *relevance = (VcRelevance){
    g_ptr_array_new_with_free_func (g_free),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    g_ptr_array_new (),
  };
  for (guint i = 0; i < sources->len; i++)
    g_ptr_array_add (relevance->files, build_nodes (relevance, sources->pdata[i]));
  for (guint i = 0; i < sources->len; i++)
    for (Node *node = relevance->files->pdata[i]; node->call != NULL; node++)
      classify (relevance, node, watcher, modules);
  for (guint i = 0; i < sources->len; i++)
    for (Node *node = relevance->files->pdata[i]; node->call != NULL; node++)
      if (node->wanted)
        want (relevance, node);
  want_all (relevance, relevance->setters, "CMAKE_MODULE_PATH");
  spread (relevance);
  return relevance;
}

void
vc_relevance_free (VcRelevance *relevance)
{
  g_ptr_array_unref (relevance->queue);
  g_hash_table_unref (relevance->parts);
  g_hash_table_unref (relevance->missed);
  g_hash_table_unref (relevance->callers);
  g_hash_table_unref (relevance->setters);
  g_ptr_array_unref (relevance->files);
  g_free (relevance);
}

gboolean
vc_relevance_misses (VcRelevance *relevance, const char *name)
{
  gboolean missed = g_hash_table_contains (relevance->setters, name);
  if (missed)
    g_hash_table_add (relevance->missed, g_strdup (name));
  return missed;
}

gboolean
vc_relevance_widen (VcRelevance *relevance)
{
  gboolean any = g_hash_table_size (relevance->missed) > 0;
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, relevance->missed);
  for (gpointer name; g_hash_table_iter_next (&iter, &name, NULL); g_hash_table_iter_remove (&iter))
    want_all (relevance, relevance->setters, name);
  spread (relevance);
  return any;
}
