#include "patch/lines.h"

#include "base/text.h"

#include <string.h>

enum
{
  BINARY_PROBE_BYTES = 8000, /* as in git */
  USUAL_LINE_BYTES = 24,
};

/* Lines with one hash form a chain, from the last of them back to the first. */
typedef struct
{
  guint earlier; /* the number, from 1, of the one before this; 0 if there is none */
  guint length;  /* of the chain, up to this one */
} Link;

struct VcLines
{
  GBytes *data;
  gsize count;
  gsize *starts; /* the offset of each line, and then that of the end */
  /* These are NULL until the first search. */
  GHashTable *chains; /* a hash to the number of its last line */
  Link *links;
};

static const char *
text_of (const VcFile *file, gsize *size)
{
  *size = 0;
  return file != NULL ? vc_text_of (file->data, size) : "";
}

gboolean
vc_file_has_lines (const VcFile *file)
{
  gsize size;
  const char *text = text_of (file, &size);
  return file == NULL
         || (file->mode != VC_MODE_LINK && !memchr (text, '\0', MIN (size, BINARY_PROBE_BYTES)));
}

/* The length of the line at the start of @text, with its line end. */
static gsize
line_size (const char *text, gsize size)
{
  const char *end = memchr (text, '\n', size);
  return end != NULL ? (gsize) (end - text) + 1 : size;
}

VcLines *
vc_lines_new (const VcFile *file)
{
  VcLines *lines = g_new0 (VcLines, 1);
  lines->data = file != NULL ? g_bytes_ref (file->data) : g_bytes_new (NULL, 0);
  gsize size, room = 0;
  const char *text = vc_text_of (lines->data, &size);
  for (gsize offset = 0;; offset += line_size (text + offset, size - offset), lines->count++)
    {
      if (lines->count == room)
        {
          room = MAX (2 * room, size / USUAL_LINE_BYTES + 1);
          lines->starts = g_renew (gsize, lines->starts, room);
        }
      lines->starts[lines->count] = offset;
      if (offset == size)
        break;
    }
  return lines;
}

void
vc_lines_free (VcLines *lines)
{
  g_bytes_unref (lines->data);
  g_free (lines->starts);
  g_clear_pointer (&lines->chains, g_hash_table_unref);
  g_free (lines->links);
  g_free (lines);
}

gsize
vc_lines_count (const VcLines *lines)
{
  return lines->count;
}

static gsize
start_of (const VcLines *lines, gsize line)
{
  return lines->starts[line];
}

const char *
vc_lines_at (const VcLines *lines, gsize index, gsize *size)
{
  *size = start_of (lines, index + 1) - start_of (lines, index);
  return (const char *) g_bytes_get_data (lines->data, NULL) + start_of (lines, index);
}

GBytes *
vc_lines_slice (const VcLines *lines, VcLineRange range)
{
  gsize start = start_of (lines, range.start);
  return g_bytes_new_from_bytes (lines->data, start, start_of (lines, range.end) - start);
}

void
vc_lines_append (const VcLines *lines, VcLineRange range, GString *out)
{
  gsize start = start_of (lines, range.start);
  g_string_append_len (out, vc_text_of (lines->data, NULL) + start,
                       (gssize) (start_of (lines, range.end) - start));
}

guint
vc_line_hash (const char *line, gsize size)
{
  const guint64 odd = G_GUINT64_CONSTANT (0x9E3779B97F4A7C15); /* 2^64 over the golden ratio */
  guint64 hash = size, word;
  for (; size >= sizeof word; line += sizeof word, size -= sizeof word)
    {
      memcpy (&word, line, sizeof word);
      hash = (hash ^ (hash >> 32) ^ word) * odd;
    }
  for (word = 0; size > 0; size--)
    word = word << 8 | (guchar) *line++;
  return (guint) (((hash ^ (hash >> 32) ^ word) * odd) >> 32);
}

static gpointer
hash_of (const char *line, gsize size)
{
  return GUINT_TO_POINTER (vc_line_hash (line, size));
}

static void
link_lines (VcLines *lines)
{
  const char *text = vc_text_of (lines->data, NULL);
  lines->chains = g_hash_table_new (NULL, NULL);
  lines->links = g_new0 (Link, lines->count + 1);
  for (guint number = 1; number <= lines->count; number++)
    {
      gsize start = start_of (lines, number - 1);
      gpointer hash = hash_of (text + start, start_of (lines, number) - start);
      guint earlier = GPOINTER_TO_UINT (g_hash_table_lookup (lines->chains, hash));
      lines->links[number] = (Link){ earlier, lines->links[earlier].length + 1 };
      g_hash_table_insert (lines->chains, hash, GUINT_TO_POINTER (number));
    }
}

const char *
vc_file_line_end (const VcFile *file)
{
  gsize size;
  const char *start = vc_text_of (file->data, &size);
  const char *found = NULL;
  for (const char *at = start; (at = memchr (at, '\n', size - (gsize) (at - start))) != NULL; at++)
    {
      const char *own = at > start && at[-1] == '\r' ? "\r\n" : "\n";
      if (found != NULL && *found != *own)
        return NULL;
      found = own;
    }
  return found;
}

VcFile *
vc_file_with_line_end (const VcFile *file, const char *end)
{
  gsize size;
  const char *data = vc_text_of (file->data, &size);
  GString *text = g_string_sized_new (size);
  for (gsize i = 0; i < size; i++)
    if (data[i] == '\n')
      g_string_append (text, end);
    else if (data[i] != '\r' || i + 1 == size || data[i + 1] != '\n')
      g_string_append_c (text, data[i]);
  return vc_file_new (file->mode, g_string_free_to_bytes (text));
}

GPtrArray *
vc_lines_texts (const VcLines *lines, VcLineRange range)
{
  GPtrArray *texts = g_ptr_array_new_full (range.end - range.start + 1, g_free);
  for (gsize i = range.start; i < range.end; i++)
    {
      GString *text = g_string_new (NULL);
      vc_lines_append (lines, (VcLineRange){ i, i + 1 }, text);
      if (g_str_has_suffix (text->str, "\n"))
        g_string_truncate (text, text->len - 1);
      if (g_str_has_suffix (text->str, "\r"))
        g_string_truncate (text, text->len - 1);
      g_ptr_array_add (texts, g_string_free (text, FALSE));
    }
  return texts;
}

guint
vc_lines_occurrences (VcLines *lines, GBytes *run, guint most)
{
  if (lines->chains == NULL)
    link_lines (lines);

  /* Only the places of the run's rarest line need a look. */
  gsize size;
  const char *wanted = vc_text_of (run, &size);
  guint rarest = 0;
  gsize count = 0, lines_before_rarest = 0;
  for (gsize offset = 0, length; offset < size; offset += length, count++)
    {
      length = line_size (wanted + offset, size - offset);
      guint last = GPOINTER_TO_UINT (
          g_hash_table_lookup (lines->chains, hash_of (wanted + offset, length)));
      if (count == 0 || lines->links[last].length < lines->links[rarest].length)
        {
          rarest = last;
          lines_before_rarest = count;
        }
    }

  const char *text = vc_text_of (lines->data, NULL);
  guint found = 0;
  for (guint number = rarest; number > lines_before_rarest && found < most;
       number = lines->links[number].earlier)
    {
      gsize first = number - 1 - lines_before_rarest;
      if (first + count <= vc_lines_count (lines)
          && start_of (lines, first + count) - start_of (lines, first) == size
          && memcmp (text + start_of (lines, first), wanted, size) == 0)
        found++;
    }
  return found;
}
