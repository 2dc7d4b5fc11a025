#include "jobs/import/port.h"

#include "base/text.h"
#include "base/url.h"
#include "cmake/trace.h"
#include "tree/folder.h"
#include "tree/overlay.h"

#include <string.h>

/* The CMake reader starts from this file, which takes the place of any that the port has. */
#define TOP_FILE "CMakeLists.txt"
#define SOURCES "/<sources>/"

static const unsigned char commands_text[] = {
#include "vcpkg-commands.cmake.inc"
};

typedef struct
{
  const char *folder;
  VcPortReading *reading;
  GHashTable *downloads; /* the path that stands for a file, to the arguments that download it */
  const GPtrArray *arguments; /* of the call in hand, */
  const char *command;        /* its name in the portfile, */
  const char *file;           /* and its place */
  guint line;
} Port;

#define TEXT(index) vc_cmake_list_text (port->arguments, index)

static void
free_patch (gpointer data)
{
  VcPortPatch *patch = data;
  g_free (patch->location);
  g_free (patch->sha512);
  g_free (patch);
}

static void
free_source (gpointer data)
{
  VcPortSource *source = data;
  g_free (source->folder);
  g_free (source->variable);
  g_strfreev (source->urls);
  g_free (source->sha512);
  g_free (source->commit);
  g_ptr_array_unref (source->patches);
  g_free (source);
}

static void
free_loss (gpointer data)
{
  g_free (((VcPortLoss *) data)->text);
  g_free (data);
}

void
vc_port_reading_free (VcPortReading *reading)
{
  g_ptr_array_unref (reading->sources);
  g_ptr_array_unref (reading->losses);
  g_free (reading);
}

VcTree *
vc_port_open (const char *folder, GError **error)
{
  g_autoptr (VcTree) files = vc_folder_tree_new (folder, error);
  if (files == NULL)
    return NULL;
  g_autoptr (VcOverlay) overlay = vc_overlay_new (files);
  g_autoptr (VcFile) top
      = vc_file_new (VC_MODE_FILE, g_bytes_new_static (commands_text, sizeof commands_text - 1));
  return vc_overlay_set (overlay, TOP_FILE, top, error) ? vc_tree_ref (vc_overlay_tree (overlay))
                                                        : NULL;
}

G_GNUC_PRINTF (2, 3)
static void
lose (const Port *port, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_autofree char *shown = vc_cmake_show (text);
  g_autoptr (GRegex) folder = g_regex_new (SOURCES "(\\w*)-[^/ ]*", G_REGEX_RAW, 0, NULL);
  VcPortLoss loss
      = { port->file, port->line, g_regex_replace (folder, shown, -1, 0, "${\\1}", 0, NULL) };
  g_ptr_array_add (port->reading->losses, g_memdup2 (&loss, sizeof loss));
}

/* The argument at @index, in which a variable that nothing sets is empty, as it is to CMake. */
static char *
settled (const GPtrArray *arguments, guint index)
{
  if (index >= arguments->len)
    return g_strdup ("");
  g_autoptr (VcCmakeValue) value = vc_cmake_value_settle (arguments->pdata[index]);
  return g_strdup (value->text);
}

/* The URLs of the download that @path stands for, with its hash in *@sha512; or NULL. */
static GStrv
find_download (const Port *port, const char *path, char **sha512)
{
  const GPtrArray *download = g_hash_table_lookup (port->downloads, path);
  if (download == NULL)
    {
      lose (port, "%s(): %s is not a file that the port downloads", port->command, path);
      return NULL;
    }
  g_autoptr (GStrvBuilder) urls = g_strv_builder_new ();
  for (guint i = 2; i < download->len; i++)
    {
      const char *url = vc_cmake_list_text (download, i);
      if (vc_cmake_gap (url) == VC_GAP_NONE && vc_url_has_scheme (url))
        g_strv_builder_add (urls, url);
      else
        lose (port, "%s(): the URL %s is known only when vcpkg runs", port->command, url);
    }
  g_auto (GStrv) known = g_strv_builder_end (urls);
  const char *hash = vc_cmake_list_text (download, 1);
  if (known[0] != NULL && !vc_text_is_hex (hash, 128))
    lose (port, "%s(): the SHA512 of %s is not known", port->command, known[0]);
  if (known[0] == NULL || !vc_text_is_hex (hash, 128))
    return NULL;
  *sha512 = g_ascii_strdown (hash, -1);
  return g_steal_pointer (&known);
}

static void
add_source (const Port *port, VcPortSource source)
{
  source.file = port->file;
  source.line = port->line;
  source.folder = g_strdup (TEXT (0));
  source.variable = settled (port->arguments, 1);
  source.patches = g_ptr_array_new_with_free_func (free_patch);
  g_ptr_array_add (port->reading->sources, g_memdup2 (&source, sizeof source));
}

static void
take_download (Port *port)
{
  g_hash_table_insert (port->downloads, (char *) TEXT (0), (gpointer) port->arguments);
}

static void
take_unpack (Port *port)
{
  VcPortSource source = { .keeps_top = vc_cmake_constant (TEXT (3)) == 1 };
  source.urls = find_download (port, TEXT (2), &source.sha512);
  if (source.urls != NULL)
    add_source (port, source);
}

static void
take_clone (Port *port)
{
  if (vc_cmake_gap (TEXT (2)) != VC_GAP_NONE || !vc_text_is_hex (TEXT (3), 40))
    lose (port, "%s(): %s at %s is not a known repository with a full commit id", port->command,
          TEXT (2), TEXT (3));
  else
    add_source (port, (VcPortSource){ .urls = g_strdupv ((char *[]){ (char *) TEXT (2), NULL }),
                                      .commit = g_ascii_strdown (TEXT (3), -1) });
}

static char *
locate_patch (const Port *port, const char *name, char **sha512)
{
  if (g_hash_table_contains (port->downloads, name))
    {
      g_auto (GStrv) urls = find_download (port, name, sha512);
      return urls != NULL ? g_strdup (urls[0]) : NULL;
    }
  gboolean in_port = g_str_has_prefix (name, VC_CMAKE_TREE "/");
  g_autofree char *path
      = g_canonicalize_filename (in_port ? name + strlen (VC_CMAKE_TREE "/") : name, port->folder);
  if (vc_cmake_gap (name) == VC_GAP_NONE && g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return g_steal_pointer (&path);
  lose (port, "the patch %s, which is no file of the port", name);
  return NULL;
}

static void
take_patches (Port *port)
{
  VcPortSource *source = NULL;
  for (guint i = 0; i < port->reading->sources->len; i++)
    if (strcmp (((VcPortSource *) port->reading->sources->pdata[i])->folder, TEXT (0)) == 0)
      source = port->reading->sources->pdata[i];
  for (guint i = 1; i < port->arguments->len; i++)
    {
      if (vc_cmake_is_blank (TEXT (i)))
        continue;
      VcPortPatch patch = { .file = port->file, .line = port->line };
      if (source == NULL)
        lose (port, "the patch %s, whose source is not known", TEXT (i));
      else if ((patch.location = locate_patch (port, TEXT (i), &patch.sha512)) != NULL)
        g_ptr_array_add (source->patches, g_memdup2 (&patch, sizeof patch));
    }
}

/* Does the call in hand write to a source? */
static gboolean
edits_source (const Port *port, const char *command)
{
  const char *action = strcmp (command, "file") == 0 ? TEXT (0) : command;
  guint first = 0, end = 0; /* the arguments that name what it writes to */
  if (strcmp (action, "vcpkg_replace_string") == 0)
    end = 1;
  else if (g_strv_contains (VC_WORDS ("COPY", "INSTALL", "ARCHIVE_EXTRACT"), action))
    first = vc_cmake_list_find (port->arguments, 1, "DESTINATION") + 1, end = first + 1;
  else if (g_strv_contains (VC_WORDS ("COPY_FILE", "CREATE_LINK", "CONFIGURE"), action))
    first = 2, end = 3;
  else if (g_strv_contains (VC_WORDS ("WRITE", "APPEND", "TOUCH", "configure_file"), action))
    first = 1, end = 2;
  else if (g_strv_contains (VC_WORDS ("REMOVE", "REMOVE_RECURSE", "RENAME", "execute_process",
                                      "vcpkg_execute_required_process"),
                            action))
    first = 1, end = port->arguments->len;
  for (guint i = first; i < end; i++)
    if (g_str_has_prefix (TEXT (i), SOURCES))
      return TRUE;
  return FALSE;
}

static const struct
{
  const char *name;
  void (*take) (Port *port); /* NULL for a command that may edit a source */
} commands[] = {
  { "vendorctl_download", take_download },
  { "vendorctl_unpack", take_unpack },
  { "vendorctl_clone", take_clone },
  { "vendorctl_patch", take_patches },
  { "configure_file", NULL },
  { "execute_process", NULL },
  { "file", NULL },
  { "vcpkg_execute_required_process", NULL },
  { "vcpkg_replace_string", NULL },
};

static int
find_command (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (strcmp (commands[i].name, name) == 0)
      return (int) i;
  return -1;
}

static VcWatch
watch_call (const VcCmakeFile *file, const VcCmakeCall *call)
{
  /* The reader would skip these where it cannot tell beforehand which variables they set. */
  if (strcmp (call->name, "cmake_parse_arguments") == 0
      || (file != NULL && strcmp (call->name, "set") == 0
          && vc_cmake_is_written (file, call, call->count - 1, VC_WORDS ("PARENT_SCOPE"))))
    return VC_WATCH_YES;
  return find_command (call->name) >= 0 ? VC_WATCH_YES : VC_WATCH_NO;
}

static gboolean
watch_text (const char *text, gsize length)
{
  return memmem (text, length, "vcpkg_", strlen ("vcpkg_")) != NULL;
}

static gboolean
is_never_step (G_GNUC_UNUSED const char *command)
{
  return FALSE;
}

static char *
no_name (G_GNUC_UNUSED const GPtrArray *arguments)
{
  return g_strdup ("");
}

static void
take_sighting (Port *port, const VcCmakeSighting *sighting)
{
  guint depth = sighting->depth - 1;
  while (depth > 0 && strcmp (sighting->frames[depth].source->path, TOP_FILE) == 0)
    depth--;
  port->file = vc_text_intern (sighting->frames[depth].source->path);
  port->line = sighting->frames[depth].call->line;
  port->command = sighting->frames[depth].call->name;
  port->arguments = sighting->arguments;

  void (*take) (Port * port) = commands[find_command (sighting->command)].take;
  if (take == NULL && edits_source (port, sighting->command))
    lose (port, "what %s(%s) does to the source", port->command,
          strcmp (sighting->command, "file") == 0 ? TEXT (0) : "");
  else if (take != NULL && sighting->distance > 0)
    lose (port, "what %s() does on a condition that is known only when vcpkg runs", port->command);
  else if (take != NULL)
    take (port);
}

VcPortReading *
vc_port_read (VcTree *tree, const char *folder, GHashTable *variables, GError **error)
{
  static const VcCmakeWatcher watcher = { watch_call, watch_text, is_never_step, no_name, "" };
  g_autoptr (VcCmakeTrace) trace
      = vc_cmake_trace (tree, &watcher, &(VcCmakeSetup){ .settings = variables }, error);
  if (trace == NULL)
    return NULL;
  VcPortReading *reading = g_new (VcPortReading, 1);
  reading->sources = g_ptr_array_new_with_free_func (free_source);
  reading->losses = g_ptr_array_new_with_free_func (free_loss);
  g_autoptr (GHashTable) downloads = g_hash_table_new (g_str_hash, g_str_equal);
  Port port = { .folder = folder, .reading = reading, .downloads = downloads };
  for (guint i = 0; i < trace->problems->len; i++)
    {
      const VcCmakeProblem *problem = trace->problems->pdata[i];
      port.file = vc_text_intern (problem->source->path);
      port.line = problem->line;
      if (strcmp (port.file, TOP_FILE) != 0)
        lose (&port, "%s", problem->reason);
    }
  for (guint i = 0; i < trace->sightings->len; i++)
    {
      const VcCmakeSighting *sighting = trace->sightings->pdata[i];
      if (!sighting->aside && !sighting->uncalled && find_command (sighting->command) >= 0)
        take_sighting (&port, sighting);
    }
  return reading;
}
