/* Need spreads backwards from the watched calls: to the blocks around a needed call, to the calls
 * that set a variable that it mentions, and to those that lead into its function or file. */
#include "cmake/relevance.h"

#include "base/path.h"
#include "cmake/includes.h"
#include "cmake/policies.h"

#include <string.h>

#define MAX_PARTS 200 /* past this, names that are put together are left to vc_relevance_misses */
#define MAX_AFFIX 64  /* bytes of a name's known start or end that are compared */

/* A call, or a whole file. */
typedef struct Node Node;
struct Node
{
  VcCmakeSource *source;
  const VcCmakeCall *call; /* NULL for the file */
  Node *block;             /* what opens the block around it; for `else`, its `if` */
  Node *body;              /* the function, macro or file that it is in */
  Node *matcher;           /* the latest call before it that sets CMAKE_MATCH_n */
  gboolean local;          /* it has no effect that the body's caller does not ask for by name */
  gboolean waiting;        /* it is needed as soon as its body is */
  gboolean broadcast;      /* of a body: whatever leads into it is needed */
  guint32 results;         /* of a body: a bit for each parameter that names a result */
  gboolean any_result;     /* or it cannot be told which do */
};

/* The tables lead from names to lists of Nodes, and lose each name once it is needed. */
struct VcRelevance
{
  GPtrArray *files;        /* an array of Nodes for each source, with the file's own last */
  GHashTable *setters;     /* by variable, "START*" or "*END" */
  GHashTable *entries;     /* by the command, file or folder that they lead into, or ANY_FILE */
  GHashTable *definitions; /* by command */
  GHashTable *undefined;   /* by command, for those that none of the sources defines */
  GPtrArray *late;         /* Nodes that call a command which other code turned out to define */
  GHashTable *missed, *covered, *parts; /* sets */
  GPtrArray *queue;                     /* Nodes that have become needed */
  gboolean by_words;                    /* need spreads through variables too */
};

#define ANY_FILE "/"

static gboolean *
needed (const Node *node)
{
  const VcCmakeFile *file = node->source->file;
  return &node->source->needed[node->call != NULL ? node->call - file->calls : file->count];
}

static void
need (VcRelevance *relevance, Node *node)
{
  if (node != NULL && !*needed (node))
    {
      *needed (node) = TRUE;
      g_ptr_array_add (relevance->queue, node);
    }
}

static void
want (VcRelevance *relevance, Node *node)
{
  node->waiting = TRUE;
  if (!node->local || *needed (node->body))
    need (relevance, node);
  if (!node->local && !node->body->broadcast)
    {
      node->body->broadcast = TRUE;
      *needed (node->body) = FALSE; /* so that it is looked at again */
      need (relevance, node->body);
    }
}

static void
want_all (VcRelevance *relevance, GHashTable *table, const char *name)
{
  const GPtrArray *nodes = g_hash_table_lookup (table, name);
  for (guint i = 0; nodes != NULL && i < nodes->len; i++)
    (table == relevance->definitions ? need : want) (relevance, nodes->pdata[i]);
  if (nodes != NULL)
    g_hash_table_remove (table, name);
}

/* Is the variable @name set by a call that is not wanted yet? With @take, those are wanted. */
static gboolean
find_setters (VcRelevance *relevance, const char *name, gboolean take)
{
  if (g_hash_table_contains (relevance->covered, name))
    return FALSE;
  gboolean found = FALSE;
  gsize length = strlen (name);
  for (gsize i = 0; i <= 2 * MIN (length, MAX_AFFIX); i++)
    {
      char affix[MAX_AFFIX + 2];
      gsize size = (i + 1) / 2;
      memcpy (affix + i % 2, i % 2 ? name + length - size : name, size);
      affix[i % 2 ? 0 : size] = '*';
      affix[size + 1] = '\0';
      found |= g_hash_table_contains (relevance->setters, i > 0 ? affix : name);
      if (take)
        want_all (relevance, relevance->setters, i > 0 ? affix : name);
    }
  if (take || !found)
    g_hash_table_add (relevance->covered, g_strdup (name));
  return found;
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
  const char *text = node->source->file->text;
  g_autoptr (GString) word = g_string_new (NULL);
  for (gsize at = node->call->span.start + strlen (node->call->name); at < node->call->span.end;
       at++)
    if (g_ascii_isalnum (text[at]) || strchr ("_-.", text[at]) != NULL)
      g_string_append_c (word, text[at]);
    else if (word->len > 0)
      {
        char before = text[at - word->len - 1];
        find_setters (relevance, word->str, TRUE);
        if ((before == '}' && text[at] == '}') || (before == '{' && text[at] == '$'))
          want_like (relevance, word->str, before == '}');
        if (g_str_has_prefix (word->str, "CMAKE_MATCH_"))
          need (relevance, node->matcher);
        g_string_truncate (word, 0);
      }
}

/* What the calls that lead into the file at @path are filed under. */
static char *
entry_name (const char *path)
{
  g_autofree char *folder = vc_path_parent (path);
  return g_strconcat (
      "/", vc_path_name (strcmp (vc_path_name (path), "CMakeLists.txt") == 0 ? folder : path),
      NULL);
}

static void
open_body (VcRelevance *relevance, Node *body)
{
  const VcCmakeFile *file = body->source->file;
  Node *nodes = body - (needed (body) - body->source->needed);
  Node *end = body->call != NULL ? nodes + body->call->partner : body;
  for (Node *inner = body->call != NULL ? body + 1 : nodes; inner < end; inner++)
    if (inner->waiting && inner->body == body)
      need (relevance, inner);

  /* A function is defined by running its file. */
  g_autofree char *name = body->call != NULL ? vc_cmake_defined_name (file, body->call)
                                             : entry_name (body->source->path);
  if (body->broadcast || body->call == NULL)
    want_all (relevance, relevance->entries, name);
  if (body->call == NULL && relevance->by_words)
    want_all (relevance, relevance->entries, ANY_FILE);
}

static void
spread (VcRelevance *relevance)
{
  while (relevance->queue->len > 0)
    {
      Node *node = g_ptr_array_remove_index (relevance->queue, relevance->queue->len - 1);
      const VcCmakeCall *call = node->call;
      need (relevance, node->block);
      need (relevance, node->body);
      if (call == NULL || vc_cmake_is_definition (call))
        {
          open_body (relevance, node);
          continue;
        }
      Node *partner = node - (call - node->source->file->calls) + call->partner;
      if (call->partner != 0 && partner->call->partner != 0)
        need (relevance, partner);
      if (relevance->by_words)
        {
          want_all (relevance, relevance->definitions, call->name);
          want_words (relevance, node);
        }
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

/* A result whose whole name comes from a variable is for the body's caller to ask for. */
static void
note_indirect (Node *node, const char *name)
{
  Node *body = node->body;
  gboolean found = FALSE;
  for (guint i = 1; body->call != NULL && i < MIN (body->call->count, 33); i++)
    {
      g_autofree char *parameter = text_at (body, i);
      g_autofree char *reference = g_strconcat ("${", parameter, "}", NULL);
      if (strstr (name, reference) != NULL)
        body->results |= 1u << (i - 1), found = TRUE;
    }
  body->any_result |= !found && !node->local;
  node->local = body->call != NULL;
  node->waiting = TRUE;
}

/* Files @node under the variable that its argument at @index names. */
static void
note_result (VcRelevance *relevance, Node *node, guint index)
{
  g_autofree char *name = text_at (node, index);
  const char *start = strchr (name, '$'), *end = strrchr (name, '}');
  if (start != NULL && (end == NULL || strpbrk (name, "/ *") != NULL))
    return;
  if (start != NULL && start == name && strlen (end) <= 2)
    {
      note_indirect (node, name);
      return;
    }
  gsize after = start != NULL ? MIN (strlen (end + 1), MAX_AFFIX) : 0;
  g_autofree char *key = start == NULL ? g_strdup (name)
                         : (gsize) (start - name) > after
                             ? g_strdup_printf ("%.*s*", (int) MIN (start - name, MAX_AFFIX), name)
                             : g_strconcat ("*", name + strlen (name) - after, NULL);
  file_under (relevance->setters, key, node);
}

/* A call that writes a file counts as setting a variable of that file's name, so whatever mentions
 * the name needs it. If the name is in a variable, it counts as setting that. */
static void
note_output (VcRelevance *relevance, Node *node, guint index)
{
  g_autofree char *path = text_at (node, index);
  const char *name = vc_path_name (path), *tail = strrchr (name, '}');
  if (tail == NULL)
    {
      node->local = FALSE;
      file_under (relevance->setters, name, node);
    }
  else if (g_str_has_prefix (name, "${") && tail[1] == '\0')
    {
      g_autofree char *variable = g_strndup (name + 2, tail - name - 2);
      file_under (relevance->setters, variable, node);
    }
}

static void
note_results (VcRelevance *relevance, Node *node)
{
  const VcCmakeCall *call = node->call;
  const VcCmakeFile *file = node->source->file;
  gboolean is_file = strcmp (call->name, "file") == 0;
  if (strcmp (call->name, "configure_file") == 0
      || (is_file && vc_cmake_is_written (file, call, 0, VC_WORDS ("WRITE", "APPEND"))))
    note_output (relevance, node, 1);
  else if (is_file && vc_cmake_is_written (file, call, 0, VC_WORDS ("CONFIGURE")))
    note_output (relevance, node, 2);
  else if (g_strv_contains (VC_WORDS ("list", "string", "math", "file", "cmake_path"), call->name))
    {
      /* Which argument it is depends on the operation. */
      gboolean second = *call->name == 'm'
                        || vc_cmake_is_written (file, call, 0,
                                                VC_WORDS ("APPEND", "PREPEND", "CONCAT", "GLOB",
                                                          "GLOB_RECURSE", "REMOVE_ITEM"));
      for (guint i = 1; i < (second ? 2 : call->count); i++)
        if (second
            || (call->arguments[i].quoting == VC_CMAKE_UNQUOTED
                && !vc_cmake_is_written (
                    file, call, i,
                    VC_WORDS ("MATCH", "MATCHALL", "REPLACE", "REGEX", "GET", "ERROR_VARIABLE"))
                && (file->text[call->arguments[i].span.start] != '$' || node->body->call != NULL)))
          note_result (relevance, node, i);
    }
  else if (strcmp (call->name, "execute_process") == 0)
    {
      for (guint i = 0; i < call->count; i++)
        if (vc_cmake_is_written (file, call, i,
                                 VC_WORDS ("OUTPUT_VARIABLE", "RESULT_VARIABLE", "ERROR_VARIABLE")))
          note_result (relevance, node, i + 1);
    }
  else if (strcmp (call->name, "set_property") == 0
           && has_word (node, VC_WORDS ("GLOBAL", "VALUE", "STRINGS")))
    note_result (relevance, node, has_word (node, VC_WORDS ("CACHE"))); /* readers say GLOBAL too */
  else if (g_str_has_prefix (call->name, "fetchcontent_"))
    file_under (relevance->setters, "*_SOURCE_DIR", node);
  else if (strcmp (call->name, "return") == 0)
    for (guint i = 1; i < call->count; i++)
      note_result (relevance, node, i);
  else if (g_strv_contains (VC_WORDS ("set", "unset", "option", "cmake_dependent_option",
                                      "separate_arguments", "site_name",
                                      "cmake_host_system_information", "find_file", "find_library",
                                      "find_path", "find_program"),
                            call->name)
           || g_str_has_prefix (call->name, "get_") || g_str_has_prefix (call->name, "try_"))
    note_result (relevance, node, strcmp (call->name, "cmake_host_system_information") == 0);
}

/* Files a call that leads into another file. */
static void
note_entry (VcRelevance *relevance, Node *node)
{
  const char *command = node->call->name;
  gboolean package = strcmp (command, "find_package") == 0;
  guint index = 0;
  if (g_strv_contains (VC_WORDS ("execute_process", "add_custom_command", "add_custom_target"),
                       command))
    while (index < node->call->count
           && !vc_cmake_is_written (node->source->file, node->call, index++, VC_WORDS ("-P")))
      ;
  else if (!package
           && !g_strv_contains (VC_WORDS ("include", "add_subdirectory", "configure_file"),
                                command))
    return;

  g_autofree char *path = text_at (node, index);
  while (g_str_has_suffix (path, "/"))
    path[strlen (path) - 1] = '\0';
  const char *name = vc_path_name (path);
  gboolean module = package
                    || (*command == 'i' && !g_str_has_suffix (name, ".cmake")
                        && !g_str_has_suffix (name, ".txt"));
  g_autofree char *key = g_strconcat (package ? "/Find" : "/", name, module ? ".cmake" : "", NULL);
  gboolean unknown
      = strchr (name, '$') != NULL || *name == '.' || strcmp (name, "CMakeLists.txt") == 0;
  if (*name != '\0')
    file_under (relevance->entries, unknown ? ANY_FILE : key, node);
  node->local = FALSE;
}

/* Is it, or may it make, a watched call? */
static gboolean
is_root (const Node *node, const VcCmakeWatcher *watcher)
{
  const VcCmakeCall *call = node->call;
  const VcCmakeFile *file = node->source->file;
  if (g_strv_contains (
          VC_WORDS ("fetchcontent_makeavailable", "externalproject_include_dependencies"),
          call->name))
    return TRUE;
  /* A patch step runs all of its script, so all that fills the script in is needed. */
  if (node->source->watched && g_str_has_suffix (node->source->path, ".cmake.in")
      && strcmp (call->name, "set") == 0
      && memchr (file->text + call->span.start, '@', call->span.end - call->span.start) != NULL)
    return TRUE;
  if (!g_strv_contains (VC_WORDS ("configure_file", "file", "cmake_language"), call->name))
    return watcher->call (file, call) != VC_WATCH_NO;
  g_autofree char *output = text_at (node, 1);
  /* A template with an unusual name is not read until it is met. */
  g_autofree char *input = text_at (node, 0);
  gboolean unread = strstr (input, ".cmake") == NULL && strstr (input, "CMakeLists.txt") == NULL;
  return watcher->call (file, call) != VC_WATCH_NO
         || (strcmp (call->name, "configure_file") == 0 && strstr (input, ".cmake") != NULL
             && vc_cmake_mentions_patch (file, call))
         || (unread && g_str_has_suffix (output, "CMakeLists.txt"))
         || vc_cmake_is_written (file, call, 0, VC_WORDS ("CALL", "DEFER"))
         || watcher->text (file->text + call->span.start, call->span.end - call->span.start);
}

/* Is it a fatal error for a setting that is none of a few values? See choices.c. */
static gboolean
refuses_other_values (const Node *node)
{
  const VcCmakeFile *file = node->source->file;
  return node->block != NULL && strcmp (node->call->name, "message") == 0
         && vc_cmake_is_written (file, node->call, 0, VC_WORDS ("FATAL_ERROR"))
         && vc_cmake_is_written (file, node->block->call, 0, VC_WORDS ("NOT"))
         && vc_cmake_is_written (file, node->block->call, 2, VC_WORDS ("MATCHES", "IN_LIST"));
}

static void
classify (VcRelevance *relevance, Node *node)
{
  const char *name = node->call->name;
  const Node *body = node->body;
  node->local = body->call != NULL && strcmp (body->call->name, "function") == 0
                && !g_str_has_prefix (name, "fetchcontent_") && strcmp (name, "find_program") != 0
                && !g_str_has_suffix (name, "option") && strcmp (name, "set_property") != 0
                && !has_word (node, VC_WORDS ("PARENT_SCOPE", "CACHE", "PROPAGATE"));
  note_results (relevance, node);
  note_entry (relevance, node);
  node->waiting |= g_strv_contains (VC_WORDS ("return", "break", "continue", "include_guard",
                                              "cmake_parse_arguments", "cmake_language", "project",
                                              "cmake_minimum_required", "cmake_policy"),
                                    name)
                   || (node->source->watched && refuses_other_values (node));
}

/* A call of a function or macro sets the variables that it names for results. */
static void
classify_call (VcRelevance *relevance, Node *node)
{
  const GPtrArray *bodies = g_hash_table_lookup (relevance->definitions, node->call->name);
  if (bodies == NULL)
    {
      if (node->call->partner == 0 && strcmp (node->call->name, "set") != 0)
        file_under (relevance->undefined, node->call->name, node);
      return;
    }
  guint32 results = 0;
  gboolean any = FALSE;
  for (guint i = 0; i < MIN (bodies->len, VC_MAX_CMAKE_CASES); i++)
    {
      results |= ((const Node *) bodies->pdata[i])->results;
      any |= ((const Node *) bodies->pdata[i])->any_result;
    }
  for (guint i = 0; i < node->call->count; i++)
    if (i < 32 && results >> i & 1
            ? TRUE
            : any && node->source->file->text[node->call->arguments[i].inside.start] != '$')
      note_result (relevance, node, i);
  node->local = FALSE;
  file_under (relevance->entries, node->call->name, node);
}

static Node *
build_nodes (VcRelevance *relevance, VcCmakeSource *source, GHashTable *built_in)
{
  const VcCmakeFile *file = source->file;
  Node *nodes = g_new0 (Node, file->count + 1), *block = NULL, *matcher = NULL;
  source->needed = g_new0 (gboolean, file->count + 1);
  nodes[file->count].source = source;
  for (guint i = 0; i < file->count; i++)
    {
      Node *node = &nodes[i], *ended = block != NULL && block->call->partner == i ? block : NULL;
      Node *body = block == NULL                          ? &nodes[file->count]
                   : vc_cmake_is_definition (block->call) ? block
                                                          : block->body;
      *node = (Node){ source, &file->calls[i], block, body, .matcher = matcher };
      for (; ended != NULL && node->call->partner == 0;
           ended = ended->call->name[0] == 'e' ? ended->block : NULL)
        block = ended->block;
      block = node->call->partner != 0 ? node : block;
      matcher = has_word (node, VC_WORDS ("REGEX", "MATCHES")) ? node : matcher;
      g_autofree char *name
          = vc_cmake_is_definition (node->call) ? vc_cmake_defined_name (file, node->call) : NULL;
      if (name != NULL && !g_hash_table_contains (built_in, name))
        file_under (relevance->definitions, name, node);
      classify (relevance, node);
    }
  return nodes;
}

static GHashTable *
table_new (GDestroyNotify free_value)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_value);
}

/* Code that is in none of @sources may hold anything, so the calls that lead to it are needed. So
 * are those that set a policy, which bears on calls that do not mention it. */
static void
want_unseen_effects (VcRelevance *relevance, const GPtrArray *sources, gboolean hooked)
{
  g_autoptr (GHashTable) known = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < sources->len; i++)
    g_hash_table_add (known,
                      (char *) vc_path_name (((const VcCmakeSource *) sources->pdata[i])->path));
  for (guint i = 0; i < sources->len; i++)
    for (Node *node = relevance->files->pdata[i]; node->call != NULL; node++)
      if (vc_cmake_includes_other_code (node->source->file, node->call, known)
          || vc_cmake_sets_policy (node->source, node->call)
          || (hooked && strcmp (node->call->name, "project") == 0))
        {
          node->local = FALSE;
          want (relevance, node);
        }
}

VcRelevance *
vc_relevance_new (const GPtrArray *sources, const VcCmakeWatcher *watcher, GHashTable *built_in,
                  gboolean hooked)
{
  GDestroyNotify free_list = (GDestroyNotify) g_ptr_array_unref;
  VcRelevance *relevance = g_new (VcRelevance, 1);
  *relevance = (VcRelevance){ g_ptr_array_new_with_free_func (g_free),
                              table_new (free_list),
                              table_new (free_list),
                              table_new (free_list),
                              table_new (free_list),
                              g_ptr_array_new (),
                              table_new (NULL),
                              table_new (NULL),
                              table_new (NULL),
                              g_ptr_array_new (),
                              FALSE };
  for (guint i = 0; i < sources->len; i++)
    g_ptr_array_add (relevance->files, build_nodes (relevance, sources->pdata[i], built_in));
  for (guint i = 0; i < sources->len; i++)
    for (Node *node = relevance->files->pdata[i]; node->call != NULL; node++)
      {
        classify_call (relevance, node);
        if (is_root (node, watcher))
          {
            node->local = FALSE;
            want (relevance, node);
          }
      }
  spread (relevance);

  /* So far the files are known that lead to a watched call. Now for what those calls read. */
  for (guint i = 0; i < sources->len; i++)
    {
      VcCmakeSource *source = sources->pdata[i];
      Node *nodes = relevance->files->pdata[i];
      source->leading = source->needed[source->file->count];
      for (guint n = 0; n <= source->file->count; n++)
        if (source->needed[n])
          g_ptr_array_add (relevance->queue, &nodes[n]);
    }
  want_unseen_effects (relevance, sources, hooked);
  relevance->by_words = TRUE;
  spread (relevance);
  return relevance;
}

void
vc_relevance_free (VcRelevance *relevance)
{
  GHashTable *tables[]
      = { relevance->setters, relevance->entries, relevance->definitions, relevance->missed,
          relevance->covered, relevance->parts,   relevance->undefined };
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    g_hash_table_unref (tables[i]);
  g_ptr_array_unref (relevance->late);
  g_ptr_array_unref (relevance->queue);
  g_ptr_array_unref (relevance->files);
  g_free (relevance);
}

gboolean
vc_relevance_misses (VcRelevance *relevance, const char *name)
{
  if (g_hash_table_contains (relevance->missed, name))
    return TRUE;
  return find_setters (relevance, name, FALSE)
         && g_hash_table_add (relevance->missed, g_strdup (name));
}

void
vc_relevance_add_command (VcRelevance *relevance, const char *name)
{
  GPtrArray *calls = g_hash_table_lookup (relevance->undefined, name);
  if (calls != NULL)
    g_ptr_array_extend (relevance->late, calls, NULL, NULL);
  g_hash_table_remove (relevance->undefined, name);
}

gboolean
vc_relevance_widen (VcRelevance *relevance)
{
  gboolean any = g_hash_table_size (relevance->missed) > 0 || relevance->late->len > 0;
  while (relevance->late->len > 0)
    {
      Node *node = g_ptr_array_remove_index (relevance->late, relevance->late->len - 1);
      node->local = FALSE;
      want (relevance, node);
    }
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, relevance->missed);
  for (gpointer name; g_hash_table_iter_next (&iter, &name, NULL); g_hash_table_iter_remove (&iter))
    find_setters (relevance, name, TRUE);
  spread (relevance);
  return any;
}
