/* Reads a tree's CMake files, and starts the machine on each that no other leads to. */
#include "base/error.h"
#include "base/path.h"
#include "cmake/includes.h"
#include "cmake/machine.h"

#include <string.h>

/* How often the work is done, with more of the calls that were skipped each time. */
#define MAX_ROUNDS 6
#define MAX_LOOKS 1024 /* paths that are noted for one call */
/* The steps that each top file still gets when those of the tree are spent. */
#define LEAST_STEPS 100000

static void
free_source (gpointer data)
{
  VcCmakeSource *source = data;
  g_clear_pointer (&source->file, vc_cmake_file_free);
  vc_cmake_value_unref (source->generated);
  g_bytes_unref (source->bytes);
  g_free (source->needed);
  g_free (source->path);
  g_free (source);
}

static void
free_sighting (gpointer data)
{
  VcCmakeSighting *sighting = data;
  g_ptr_array_unref (sighting->arguments);
  g_clear_pointer (&sighting->scripts, g_hash_table_unref);
  g_clear_pointer (&sighting->patchers, g_ptr_array_unref);
  g_free (sighting->frames);
  g_free (sighting);
}

static void
clear_trace (gpointer data)
{
  VcCmakeTrace *trace = data;
  g_ptr_array_unref (trace->sightings);
  g_ptr_array_unref (trace->problems);
  g_ptr_array_unref (trace->sources);
  g_hash_table_unref (trace->looks);
  g_string_chunk_free (trace->strings);
}

VcCmakeTrace *
vc_cmake_trace_ref (VcCmakeTrace *trace)
{
  return g_atomic_rc_box_acquire (trace);
}

void
vc_cmake_trace_unref (VcCmakeTrace *trace)
{
  g_atomic_rc_box_release_full (trace, clear_trace);
}

const VcCmakeSource *
vc_cmake_trace_source (const VcCmakeTrace *trace, VcCmakeOffset origin)
{
  const VcCmakeSource *found = NULL;
  for (guint low = 0, high = trace->sources->len; low < high;)
    {
      guint middle = (low + high) / 2;
      const VcCmakeSource *source = trace->sources->pdata[middle];
      if (source->origin > origin)
        high = middle;
      else
        found = source, low = middle + 1;
    }
  return found;
}

static void
add_problem (VcMachine *m, const VcCmakeSource *source, guint line, const char *reason)
{
  VcCmakeProblem problem
      = { source, line, g_string_chunk_insert_const (m->trace->strings, reason), NULL };
  g_ptr_array_add (m->trace->problems, g_memdup2 (&problem, sizeof problem));
}

void
vc_machine_problem (VcMachine *m, const char *reason)
{
  guint depth = m->frames->len - 1;
  while (depth > 0 && g_array_index (m->frames, VcCmakeFrame, depth).source->generated != NULL)
    depth--;
  const VcCmakeFrame *frame = &g_array_index (m->frames, VcCmakeFrame, depth);
  if (!m->stopped)
    add_problem (m, frame->source, frame->call->line, reason);
  m->stopped = m->budget < 0;
  m->budget -= 1000;
}

void
vc_machine_note_look (VcMachine *m, const VcCmakeCall *call, const char *path)
{
  GPtrArray *paths = g_hash_table_lookup (m->trace->looks, call);
  if (paths == NULL)
    {
      paths = g_ptr_array_new ();
      g_hash_table_insert (m->trace->looks, (gpointer) call, paths);
    }
  if (paths->len >= MAX_LOOKS)
    return;
  char *kept = g_string_chunk_insert_const (m->trace->strings, path);
  if (!g_ptr_array_find (paths, kept, NULL))
    g_ptr_array_add (paths, kept);
}

void
vc_machine_sight (VcMachine *m, const char *command, GPtrArray *arguments)
{
  GHashTable *scripts = vc_machine_follow_scripts (m, command, arguments);
  GPtrArray *patchers = vc_machine_find_patchers (m, arguments);
  VcCmakeSighting sighting = {
    .command = g_string_chunk_insert_const (m->trace->strings, command),
    .arguments = vc_cmake_pool_share (m->pool, arguments),
    .scripts = scripts,
    .patchers = patchers,
    .frames = g_memdup2 (m->frames->data, m->frames->len * sizeof (VcCmakeFrame)),
    .depth = m->frames->len,
    .distance = vc_when_distance (m->logic, m->when),
    .aside = m->place.aside,
    .uncalled = m->place.uncalled,
    .doomed = vc_machine_is_doomed (m, m->when),
    .empty_means_all = strcmp (command, "externalproject_add") == 0
                       && vc_cmake_list_find (arguments, 0, "GIT_SUBMODULES") < arguments->len
                       && vc_machine_policy (m, VC_POLICY_EMPTY_SUBMODULES) == VC_NEVER,
    .old_times = g_strv_contains (VC_WORDS ("externalproject_add", "fetchcontent_declare"), command)
                 && vc_machine_policy (m, VC_POLICY_NEW_FILE_TIMES) != m->when,
  };
  VcCmakeSighting *kept = g_memdup2 (&sighting, sizeof sighting);
  if (m->budget < 0)
    free_sighting (kept);
  else
    g_ptr_array_add (m->trace->sightings, kept);
  m->budget -= 32 + m->frames->len + 4 * arguments->len;
}

/* Takes over @bytes. Past the limit, a source is empty. */
static VcCmakeSource *
add_source (VcMachine *m, const char *path, GBytes *bytes)
{
  VcCmakeSource *source = g_new0 (VcCmakeSource, 1);
  source->path = g_strdup (path);
  source->bytes = bytes;
  source->borrowed = vc_cmake_is_borrowed (path);
  source->origin = m->next_origin;
  if (g_bytes_get_size (bytes) >= VC_MAX_CMAKE_TREE_BYTES - m->next_origin)
    {
      add_problem (m, source, 1, "the CMake files and what they read exceed the limit of 256 MiB");
      source->bytes = g_bytes_new (NULL, 0);
      g_bytes_unref (bytes);
    }
  m->next_origin += g_bytes_get_size (source->bytes);
  g_ptr_array_add (m->trace->sources, source);
  return source;
}

/* Keeps the one value that a name has, or NULL if it has several. */
static void
index_unique (GHashTable *table, const char *name, gpointer value)
{
  g_hash_table_insert (table, g_strdup (name), g_hash_table_contains (table, name) ? NULL : value);
}

static void
index_calls (VcMachine *m, VcCmakeSource *source)
{
  const VcCmakeFile *file = source->file;
  if (source->generated == NULL)
    vc_machine_index_affixes (m, source);
  for (const VcCmakeCall *call = file->calls; call < file->calls + file->count; call++)
    {
      source->watched |= m->watcher->call (file, call) != VC_WATCH_NO;
      source->parses_options |= strcmp (call->name, "cmake_parse_arguments") == 0;
      if (source->generated == NULL)
        vc_machine_index_variables (m, source, call);
      if (source->generated != NULL || !vc_cmake_is_definition (call))
        continue;
      g_autofree char *name = vc_cmake_defined_name (file, call);
      source->library |= m->watcher->call (NULL, &(VcCmakeCall){ .name = name }) == VC_WATCH_YES;
      VcDefinition definition = { source, call, .when = VC_ALWAYS };
      gboolean first = !g_hash_table_contains (m->elsewhere, name);
      index_unique (m->elsewhere, name, first ? g_memdup2 (&definition, sizeof definition) : NULL);
    }
}

static void
parse (VcMachine *m, VcCmakeSource *source)
{
  g_autoptr (GError) failure = NULL;
  gsize size;
  const char *text = vc_text_of (source->bytes, &size);
  source->parsed = TRUE;
  source->file = vc_cmake_parse (source->bytes, "", &failure);
  if (source->file != NULL)
    index_calls (m, source);
  else if (source->generated == NULL
           && (m->watcher->text (text, size) || memchr (text, '\0', size) != NULL))
    {
      guint line;
      vc_error_place (failure, &line);
      g_autofree char *reason = g_strconcat ("this file cannot be read: ", failure->message, NULL);
      add_problem (m, source, MAX (line, 1), reason);
    }
}

VcCmakeSource *
vc_machine_load (VcMachine *m, const char *path, gboolean code)
{
  gpointer known;
  if (!g_hash_table_lookup_extended (m->sources, path, NULL, &known))
    {
      g_autoptr (VcFile) file = NULL;
      if (m->error == NULL && vc_machine_has_file (m, path))
        vc_machine_read_file (m, path, &file);
      known = file != NULL && file->mode != VC_MODE_LINK
                  ? add_source (m, path, g_bytes_ref (file->data))
                  : NULL;
      g_hash_table_insert (m->sources, g_strdup (path), known);
    }
  VcCmakeSource *source = known;
  if (code && source != NULL && !source->parsed)
    parse (m, source);
  return source;
}

VcCmakeSource *
vc_machine_generate (VcMachine *m, VcCmakeValue *code)
{
  m->budget -= 100 + code->length;
  VcCmakeSource *source
      = add_source (m, m->place.source->path, g_bytes_new (code->text, code->length));
  source->generated = vc_cmake_value_ref (code);
  parse (m, source);
  return source->file != NULL ? source : NULL;
}

/* The next function or macro from *@index on that has watched calls, none of which was reached. */
static const VcCmakeCall *
next_uncalled (const VcMachine *m, const VcCmakeSource *source, guint *index)
{
  const VcCmakeFile *file = source->file;
  while (source->watched && !source->library && !source->borrowed && *index < file->count)
    {
      const VcCmakeCall *call = &file->calls[(*index)++];
      guint watched = 0, reached = 0;
      for (; vc_cmake_is_definition (call) && *index < call->partner; ++*index)
        {
          watched += m->watcher->call (file, &file->calls[*index]) != VC_WATCH_NO;
          reached += g_hash_table_contains (m->visited, &file->calls[*index]);
        }
      if (watched > 0 && reached == 0)
        return call;
    }
  return NULL;
}

/* Calls those with unknown arguments. */
static void
run_uncalled (VcMachine *m, const VcCmakeSource *source)
{
  guint index = 0;
  for (const VcCmakeCall *call; (call = next_uncalled (m, source, &index)) != NULL;)
    {

      g_autoptr (GPtrArray) arguments = vc_cmake_list_new ();
      for (guint a = 0; a < call->count; a++)
        g_ptr_array_add (arguments, vc_cmake_value_new_gap (VC_GAP_PARAMETER, "ARGV"));
      g_array_append_val (m->frames, ((VcCmakeFrame){ .source = source, .call = call }));
      m->place.aside = m->place.uncalled = TRUE;
      vc_machine_run_definition (m, &(VcDefinition){ source, call, .when = VC_ALWAYS }, arguments);
      g_array_set_size (m->frames, 0);
    }
}

/* Can CMake be started on it? A CMakeLists.txt with no project() is a part of another. */
static gboolean
is_project (const VcCmakeSource *source)
{
  if (strcmp (vc_path_name (source->path), "CMakeLists.txt") != 0)
    return FALSE;
  for (guint i = 0; i < source->file->count; i++)
    if (strcmp (source->file->calls[i].name, "project") == 0)
      return TRUE;
  return strchr (source->path, '/') == NULL;
}

/* Is @top a file to start from? One configuration is that of the root, or if the root has no
 * project, that of each project in the tree. */
static gboolean
is_start (VcMachine *m, const VcCmakeSource *top)
{
  if (top->reached || top->borrowed)
    return FALSE;
  if (m->setup->settings != NULL && vc_machine_has_file (m, "CMakeLists.txt"))
    return strcmp (top->path, "CMakeLists.txt") == 0;
  if (m->setup->settings != NULL)
    return is_project (top);
  gboolean listing = strcmp (vc_path_name (top->path), "CMakeLists.txt") == 0;
  return top->leading || (listing && top->needed[top->file->count]);
}

static void
run_top (VcMachine *m, const VcCmakeSource *source, gboolean uncalled)
{
  g_autoptr (GHashTable) variables = vc_cmake_variables_new ();
  g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (NULL);
  g_autoptr (VcCmakeScope) cache = vc_cmake_scope_new (NULL);
  gint64 allowed = m->budget = CLAMP (m->tree_budget, LEAST_STEPS, VC_MAX_CMAKE_STEPS);
  m->place = (VcCmakePlace){ .source = source, .scope = scope, .cache = cache };
  m->variables = variables;
  m->logic = vc_logic_new (&m->budget);
  m->when = VC_ALWAYS;
  m->stopped = FALSE;
  m->groups = 0;
  m->adrift = !is_project (source);
  guint known = m->trace->sightings->len;
  vc_machine_run_top (m, source);
  vc_machine_merge_readings (m, known);
  if (uncalled)
    {
      g_ptr_array_set_size (m->trace->sightings, (int) known);
      run_uncalled (m, source);
    }
  if (m->budget < 0 && !m->stopped && source->watched)
    add_problem (m, source, 1, "the limit on steps was reached before this file's end");

  m->tree_budget -= allowed - MAX (m->budget, 0);
  m->returned = m->broken = m->continued = VC_NEVER;
  g_hash_table_remove_all (m->definitions);
  g_hash_table_remove_all (m->choices);
  g_ptr_array_set_size (m->deferred, 0);
  g_array_set_size (m->fatal, 0);
  vc_logic_free (m->logic);
}

/* Projects come before other files, and outer ones before those inside them. Templates are last. */
static guint
rank (const char *path)
{
  const char *name = vc_path_name (path);
  if (strcmp (name, "CMakeLists.txt") != 0)
    return g_str_has_suffix (name, ".cmake") ? VC_MAX_PATH_DEPTH + 1
           : g_str_has_suffix (name, ".cmake.in") || strcmp (name, "CMakeLists.txt.in") == 0
               ? VC_MAX_PATH_DEPTH + 2
               : 0;
  guint depth = 1;
  for (; path < name; path++)
    depth += *path == '/';
  return depth;
}

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  return (int) rank ((*(VcCmakeSource *const *) a)->path)
         - (int) rank ((*(VcCmakeSource *const *) b)->path);
}

/* The files to start from. */
static GPtrArray *
load_all (VcMachine *m)
{
  GPtrArray *tops = g_ptr_array_new ();

  for (guint i = 0; i < m->paths->len; i++)
    {
      const char *path = m->paths->pdata[i];
      VcCmakeSource *source = rank (path) > 0 ? vc_machine_load (m, path, TRUE) : NULL;
      if (source == NULL || source->file == NULL)
        continue;
      g_ptr_array_add (tops, source);
      index_unique (m->by_name, vc_path_name (path), source);
    }

  g_ptr_array_sort (tops, compare_ranks);
  return tops;
}

static void
run_tops (VcMachine *m, const GPtrArray *tops)
{
  for (guint i = 0; i < tops->len; i++)
    if (is_start (m, tops->pdata[i]))
      run_top (m, tops->pdata[i], FALSE);

  /* A file that was started on, and that a later one led to, is known better from there. */
  g_autoptr (GPtrArray) all = g_steal_pointer (&m->trace->sightings);
  m->trace->sightings = g_ptr_array_new_with_free_func (free_sighting);
  g_ptr_array_set_free_func (all, NULL);
  for (guint i = 0; i < all->len; i++)
    if (((VcCmakeSighting *) all->pdata[i])->frames[0].source->reached)
      free_sighting (all->pdata[i]);
    else
      g_ptr_array_add (m->trace->sightings, all->pdata[i]);

  for (guint i = 0; m->setup->settings == NULL && i < tops->len; i++)
    if (next_uncalled (m, tops->pdata[i], &(guint){ 0 }) != NULL)
      run_top (m, tops->pdata[i], TRUE);
}

static gboolean
has_hook (GHashTable *settings)
{
  g_autofree gpointer *names = g_hash_table_get_keys_as_array (settings, NULL);
  for (gpointer *name = names; *name != NULL; name++)
    if (vc_cmake_is_hook (*name))
      return TRUE;
  return FALSE;
}

static void
run_all (VcMachine *m)
{
  g_autoptr (GPtrArray) tops = load_all (m);
  m->hooked |= m->setup->settings != NULL && has_hook (m->setup->settings);
  g_autoptr (VcRelevance) relevance = m->relevance
      = vc_relevance_new (tops, m->watcher, m->commands, m->hooked);
  guint unreadable = m->trace->problems->len, loaded = m->trace->sources->len;
  gint64 before = m->tree_budget;
  run_tops (m, tops);
  /* A round replaces the one before, so it starts only if it can take as many steps and more. */
  for (guint round = 1; round < MAX_ROUNDS && m->tree_budget > (before - m->tree_budget) * 3 / 2
                        && vc_relevance_widen (relevance);
       round++)
    {
      before = m->tree_budget;
      g_ptr_array_set_size (m->trace->sightings, 0);
      g_ptr_array_set_size (m->trace->problems, (int) unreadable);
      g_hash_table_remove_all (m->visited);
      for (guint i = 0; i < m->trace->sources->len; i++)
        {
          VcCmakeSource *source = m->trace->sources->pdata[i];
          source->reached = FALSE;
          source->parsed &= source->file != NULL || i < loaded;
        }
      run_tops (m, tops);
    }
}

VcCmakeTrace *
vc_cmake_trace (VcTree *tree, const VcCmakeWatcher *watcher, const VcCmakeSetup *setup,
                GError **error)
{
  static const VcCommandRow *const tables[]
      = { vc_cmake_variable_commands,   vc_cmake_text_commands,    vc_cmake_list_commands,
          vc_cmake_path_commands,       vc_cmake_file_commands,    vc_cmake_content_commands,
          vc_cmake_superbuild_commands, vc_cmake_include_commands, vc_cmake_policy_commands };
  g_autoptr (GPtrArray) paths = vc_cmake_list_paths (tree, setup, error);
  if (paths == NULL)
    return NULL;

  g_autoptr (VcCmakeTrace) trace = g_atomic_rc_box_new (VcCmakeTrace);
  *trace = (VcCmakeTrace){
    g_ptr_array_new_with_free_func (free_sighting), g_ptr_array_new_with_free_func (g_free),
    g_ptr_array_new_with_free_func (free_source),
    g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref),
    g_string_chunk_new (1024)
  };
  g_autoptr (GHashTable) sources = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) commands = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) elsewhere
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GHashTable) visited = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) regexes
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_regex_unref);
  g_autoptr (GHashTable) definitions
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  g_autoptr (GHashTable) choices
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  g_autoptr (GHashTable) patching = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) foreign = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) affixes
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  g_autoptr (GHashTable) documents = vc_cmake_documents_new ();
  g_autoptr (GHashTable) pool = vc_cmake_pool_new ();
  g_autoptr (GPtrArray) deferred = vc_cmake_deferred_new ();
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (VcCmakeFrame));
  g_autoptr (GArray) fatal = g_array_new (FALSE, FALSE, sizeof (VcWhen));
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    for (const VcCommandRow *row = tables[i]; row->name != NULL; row++)
      g_hash_table_insert (commands, (char *) row->name, (gpointer) row);

  VcMachine m = { .tree = tree,
                  .paths = paths,
                  .watcher = watcher,
                  .setup = setup,
                  .choices = choices,
                  .patching = patching,
                  .foreign = foreign,
                  .affixes = affixes,
                  .deferred = deferred,
                  .trace = trace,
                  .next_origin = 1,
                  .tree_budget = 4 * (gint64) VC_MAX_CMAKE_STEPS,
                  .sources = sources,
                  .by_name = by_name,
                  .commands = commands,
                  .elsewhere = elsewhere,
                  .visited = visited,
                  .regexes = regexes,
                  .pool = pool,
                  .documents = documents,
                  .definitions = definitions,
                  .frames = frames,
                  .fatal = fatal };
  run_all (&m);
  if (m.error == NULL)
    return g_steal_pointer (&trace);
  g_propagate_error (error, m.error);
  return NULL;
}
