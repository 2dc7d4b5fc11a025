/* Optional parts of a version or a name, such as the -rc of ${VERSION}${SUFFIX}.
 *
 * A variable that nothing sets usually makes a URL unknown: the user is to give it, or the platform
 * is not supported. But where a branch of the project sets it to a suffix or a prefix, the other
 * configurations are meant to do without. */
#include "cmake/machine.h"

#include <string.h>

typedef enum
{
  SHAPE_OTHER,
  SHAPE_WORD,  /* such as rc1, which is a suffix only after a number */
  SHAPE_AFFIX, /* it brings its own separator */
} Shape;

/* @m->affixes leads from a variable to a GArray of these. */
typedef struct
{
  const VcCmakeSource *source;
  Shape shape;
} Setter;

static Shape
shape_of (const char *text)
{
  if (strpbrk (text, ":= ;") != NULL
      || g_strv_contains (VC_WORDS (".zip", ".tgz", ".gz", ".xz", ".bz2", ".7z"), text)
      || strstr (text, ".tar") != NULL)
    return SHAPE_OTHER;
  if (*text == '\0' || strchr ("-_+~.", *text) != NULL)
    return SHAPE_AFFIX;
  if (!g_ascii_isalpha (*text))
    return SHAPE_OTHER;
  return strchr ("-_/", text[strlen (text) - 1]) != NULL ? SHAPE_AFFIX : SHAPE_WORD;
}

static void
note_setter (VcMachine *m, const VcCmakeSource *source, const VcCmakeCall *call, guint variable)
{
  g_autofree char *name = vc_cmake_argument_text (source->file, &call->arguments[variable]);
  g_autofree char *text = vc_cmake_argument_text (source->file, &call->arguments[variable + 1]);
  GArray *setters = g_hash_table_lookup (m->affixes, name);
  if (setters == NULL)
    {
      setters = g_array_new (FALSE, FALSE, sizeof (Setter));
      g_hash_table_insert (m->affixes, g_steal_pointer (&name), setters);
    }
  Setter *last = setters->len > 0 ? &g_array_index (setters, Setter, setters->len - 1) : NULL;
  if (last != NULL && last->source == source)
    last->shape = MIN (last->shape, shape_of (text));
  else
    g_array_append_val (setters, ((Setter){ source, shape_of (text) }));
}

void
vc_machine_index_affixes (VcMachine *m, const VcCmakeSource *source)
{
  const VcCmakeFile *file = source->file;
  guint branch_end = 0;
  for (guint i = 0; i < file->count; i++)
    {
      const VcCmakeCall *call = &file->calls[i];
      if (call->partner != 0 && g_strv_contains (VC_WORDS ("if", "elseif", "else"), call->name))
        branch_end = MAX (branch_end, call->partner);
      else if (i < branch_end && call->count > 1 && strcmp (call->name, "set") == 0)
        note_setter (m, source, call, 0);
      else if (i < branch_end && call->count > 2 && strcmp (call->name, "string") == 0
               && vc_cmake_is_written (file, call, 0, VC_WORDS ("APPEND", "PREPEND")))
        note_setter (m, source, call, 1);
    }
}

gboolean
vc_machine_is_affix (const VcMachine *m, const char *name, const VcCmakeValue *before)
{
  const GArray *setters = g_hash_table_lookup (m->affixes, name);
  if (setters == NULL)
    return FALSE;
  gboolean after_number = before->length > 0 && g_ascii_isdigit (before->text[before->length - 1]);
  const VcCmakeSource *top = g_array_index (m->frames, VcCmakeFrame, 0).source;
  gboolean found = FALSE;
  for (guint i = 0; i < setters->len; i++)
    {
      const Setter *setter = &g_array_index (setters, Setter, i);
      if (!setter->source->reached && setter->source != top && setter->source != m->place.source)
        continue;
      if (setter->shape < (after_number ? SHAPE_WORD : SHAPE_AFFIX))
        return FALSE;
      found = TRUE;
    }
  return found;
}
