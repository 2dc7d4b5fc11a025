#include "merge/fold.h"

#include "base/text.h"

#include <string.h>

/* Starts the line that stands for a run. The run's number follows. */
#define MARK "\001folded run "

enum
{
  LEAST_FILE = 64 << 10,
  LEAST_RUN = 8 << 10,
  MARGIN = 1 << 10, /* stays at each end of a run, where a diff may yet shift a change */
  ANCHOR = 256,
  REACH = 32 << 10,
};

typedef struct
{
  const char *at, *end;
  const char *copied; /* up to here it is in @out, or folded */
  GString *out;
} Side;

static const char *
next_line (const char *at, const char *end)
{
  const char *newline = memchr (at, '\n', (gsize) (end - at));
  return newline != NULL ? newline + 1 : end;
}

/* How many bytes all sides share from where they are, to within an ANCHOR. */
static gsize
shared_length (const Side *sides)
{
  for (gsize length = 0;; length += ANCHOR)
    for (const Side *side = sides; side < sides + VC_MERGE_SIDES; side++)
      if ((gsize) (side->end - side->at) < length + ANCHOR
          || (side > sides && memcmp (side->at + length, sides->at + length, ANCHOR) != 0))
        return length;
}

/* Moves all sides on to some text that they share again. */
static gboolean
catch_up (Side *sides)
{
  for (gssize skip = ANCHOR; skip + ANCHOR <= sides->end - sides->at; skip *= 2)
    {
      const char *found[VC_MERGE_SIDES] = { sides->at + skip };
      guint count = 1;
      for (const Side *side = sides + 1; count < VC_MERGE_SIDES; side++, count++)
        if ((found[count]
             = memmem (side->at, (gsize) MIN (side->end - side->at, skip + REACH), *found, ANCHOR))
            == NULL)
          break;
      for (guint i = 0; count == VC_MERGE_SIDES && i < count; i++)
        sides[i].at = found[i];
      if (count == VC_MERGE_SIDES)
        return TRUE;
    }
  return FALSE;
}

/* A run that is shorter than the way it has shifted since the last one may be a block that moved,
 * and a diff would sooner match what it moved past. */
static gboolean
is_in_place (const Side *sides, gsize length)
{
  for (const Side *side = sides + 1; side < sides + VC_MERGE_SIDES; side++)
    if (ABS ((side->at - side->copied) - (sides->at - sides->copied)) > (gssize) length)
      return FALSE;
  return TRUE;
}

static void
fold_run (Side *sides, gsize length, GBytes *base, GPtrArray *runs)
{
  const char *limit = sides->at + length - MARGIN;
  const char *first = next_line (sides->at + MARGIN, limit);
  const char *last = memrchr (first, '\n', (gsize) (limit - first));
  if (last == NULL)
    return;
  gsize lead = (gsize) (first - sides->at), size = (gsize) (last + 1 - first);
  for (Side *side = sides; side < sides + VC_MERGE_SIDES; side++)
    {
      g_string_append_len (side->out, side->copied, side->at + lead - side->copied);
      g_string_append_printf (side->out, MARK "%u\n", runs->len);
      side->copied = side->at + lead + size;
    }
  gsize offset = (gsize) (first - (const char *) g_bytes_get_data (base, NULL));
  g_ptr_array_add (runs, g_bytes_new_from_bytes (base, offset, size));
}

VcFolded
vc_fold (GBytes *const texts[VC_MERGE_SIDES])
{
  VcFolded folded = { .runs = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref) };
  Side sides[VC_MERGE_SIDES];
  gboolean more = TRUE;
  for (guint i = 0; i < VC_MERGE_SIDES; i++)
    {
      gsize size;
      const char *text = vc_text_of (texts[i], &size);
      sides[i] = (Side){ text, text + size, text, g_string_new (NULL) };
      /* Folding could bring a late NUL near the start, where libgit2 takes it for a binary file. */
      more = more && size > LEAST_FILE && memchr (text, '\0', size) == NULL
             && memmem (text, size, MARK, strlen (MARK)) == NULL;
    }
  for (; more; more = catch_up (sides))
    {
      gsize length = shared_length (sides);
      if (length >= LEAST_RUN && is_in_place (sides, length))
        fold_run (sides, length, *texts, folded.runs);
      for (Side *side = sides; side < sides + VC_MERGE_SIDES; side++)
        side->at += length;
    }
  for (guint i = 0; i < VC_MERGE_SIDES; i++)
    {
      g_autoptr (GString) out = sides[i].out;
      folded.texts[i]
          = folded.runs->len == 0
                ? g_bytes_ref (texts[i])
                : g_string_free_to_bytes (g_string_append_len (
                    g_steal_pointer (&out), sides[i].copied, sides[i].end - sides[i].copied));
    }
  return folded;
}

void
vc_folded_clear (VcFolded *folded)
{
  for (guint i = 0; i < VC_MERGE_SIDES; i++)
    g_bytes_unref (folded->texts[i]);
  g_ptr_array_unref (folded->runs);
}

GBytes *
vc_unfold (const VcFolded *folded, const char *text, gsize size)
{
  GString *out = g_string_sized_new (size);
  const char *end = text + size;
  for (const char *mark;
       folded->runs->len > 0
       && (mark = memmem (text, (gsize) (end - text), MARK, strlen (MARK))) != NULL;
       text = next_line (mark, end))
    {
      gsize length;
      const char *run = vc_text_of (
          folded->runs->pdata[g_ascii_strtoull (mark + strlen (MARK), NULL, 10)], &length);
      g_string_append_len (g_string_append_len (out, text, mark - text), run, (gssize) length);
    }
  return g_string_free_to_bytes (g_string_append_len (out, text, end - text));
}
