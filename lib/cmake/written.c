/* Files that a project writes while it is configured, and then includes or runs. */
#include "cmake/machine.h"

#include <string.h>

/* The name under which the cache holds the text at @path. */
static char *
cache_name (const char *path)
{
  g_autofree char *clean = g_canonicalize_filename (path, "/");
  return g_strconcat ("file ", clean, NULL);
}

void
vc_machine_write (VcMachine *m, const char *path, VcCmakeValue *text)
{
  g_autofree char *name = cache_name (path);
  vc_machine_set_in (m, m->place.cache, name, text);
}

VcCmakeValue *
vc_machine_written (VcMachine *m, const char *path)
{
  g_autofree char *name = cache_name (path);
  return vc_machine_get_in (m, m->place.cache, name);
}

/* The same code is met for many configurations, and each copy would be kept. */
static VcCmakeSource *
parse_once (VcMachine *m, VcCmakeValue *code)
{
  g_autofree char *key = g_strconcat ("/", code->text, NULL); /* no path of a tree starts so */
  gpointer source;
  if (!g_hash_table_lookup_extended (m->sources, key, NULL, &source))
    {
      source = vc_machine_generate (m, code);
      g_hash_table_insert (m->sources, g_steal_pointer (&key), source);
    }
  return source;
}

VcCmakeSource *
vc_machine_written_code (VcMachine *m, const char *path)
{
  g_autoptr (VcCmakeValue) text = vc_machine_written (m, path);
  if (text == NULL)
    return NULL;
  g_autoptr (VcCmakeValue) code = vc_cmake_value_slice (text, 0, text->length);
  vc_cmake_value_shield (code, 0);
  VcCmakeSource *source = parse_once (m, code);
  if (source != NULL)
    return source;
  /* A variable that nothing sets may stand where a call could. */
  g_autoptr (VcCmakeValue) settled = vc_cmake_value_settle (code);
  return parse_once (m, settled);
}

/* Where the call is written by which @sighting starts in written code; 0 if it is in none. That
 * code was reached from one of @commands. */
static VcCmakeOffset
origin_after (const VcCmakeSighting *sighting, const char *const *commands)
{
  for (guint i = sighting->depth - 1; i > 0; i--)
    {
      const VcCmakeFrame *frame = &sighting->frames[i];
      const char *before = sighting->frames[i - 1].call->name;
      if (!g_strv_contains (commands, before))
        continue;
      if (frame->source->generated != NULL)
        return frame->source->generated->origins[frame->call->span.start];
      if (strcmp (before, "configure_file") == 0)
        return frame->source->origin + frame->call->span.start;
    }
  return 0;
}

static char *
describe (const VcCmakeSighting *sighting, VcCmakeOffset origin)
{
  g_autoptr (VcCmakeValue) words = vc_cmake_list_join (sighting->arguments, 0, G_MAXUINT, "\n");
  return g_strdup_printf ("%u %s", origin, words->text);
}

void
vc_machine_merge_readings (VcMachine *m, guint first)
{
  GPtrArray *sightings = m->trace->sightings;
  g_autoptr (GHashTable) origins = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) included = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = first; i < sightings->len; i++)
    {
      VcCmakeOffset origin = origin_after (sightings->pdata[i], VC_WORDS ("include"));
      if (origin == 0)
        continue;
      g_hash_table_add (origins, GUINT_TO_POINTER (origin));
      g_hash_table_insert (included, describe (sightings->pdata[i], origin), sightings->pdata[i]);
    }

  /* The included reading has the right variables. If the two agree, the first has the better place
   * to show and to edit. */
  for (guint i = first; i < sightings->len;)
    {
      VcCmakeOffset origin
          = origin_after (sightings->pdata[i], VC_WORDS ("configure_file", "file"));
      if (!g_hash_table_contains (origins, GUINT_TO_POINTER (origin)))
        {
          i++;
          continue;
        }
      g_autofree char *key = describe (sightings->pdata[i], origin);
      guint twin;
      if (!g_ptr_array_find (sightings, g_hash_table_lookup (included, key), &twin) || twin <= i)
        g_ptr_array_remove_index (sightings, i);
      else
        {
          g_hash_table_remove (included, key);
          g_ptr_array_remove_index (sightings, twin);
          i++;
        }
    }
}
