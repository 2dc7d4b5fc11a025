/* What `svn diff` writes besides unified diffs: properties, and notices in the place of a diff. */
#include "base/error.h"
#include "patch/reader.h"

#include <string.h>

#define PROPERTIES "Property changes on:"

gboolean
vc_reader_at_svn_properties (const VcReader *reader)
{
  if (!vc_reader_starts (reader, PROPERTIES))
    return FALSE;
  VcReader next = vc_reader_next (reader);
  return vc_reader_starts (&next, "________");
}

/* The line after the rule that is below an `Index:` line. */
static VcReader
below_index (const VcReader *reader)
{
  VcReader rule = vc_reader_next (reader);
  return vc_reader_next (&rule);
}

gboolean
vc_reader_at_svn_notice (const VcReader *reader)
{
  if (!vc_reader_starts (reader, "Index: "))
    return FALSE;
  VcReader next = below_index (reader);
  if (vc_reader_starts (&next, "Cannot display: "))
    return TRUE;
  vc_reader_skip_context (&next);
  return vc_reader_at_svn_properties (&next)
         || ((vc_reader_ends (reader, " (deleted)") || vc_reader_ends (reader, " (added)"))
             && (vc_reader_done (&next) || vc_reader_starts (&next, "Index: ")));
}

gboolean
vc_read_svn_notice (VcReader *reader, VcFileDiff *file, GError **error)
{
  VcReader next = below_index (reader);
  if (vc_reader_starts (&next, "Cannot display: "))
    {
      file->name[VC_OLD] = vc_reader_after (reader, "Index: ");
      file->name[VC_NEW] = g_strdup (file->name[VC_OLD]);
      file->forms |= VC_FORM_BINARY;
      *reader = vc_reader_next (&next);
      return TRUE;
    }
  vc_reader_skip_context (&next);
  if (vc_reader_at_svn_properties (&next))
    {
      /* With no names above them, they are those of a file that the patch does not make. */
      *reader = vc_reader_next (&next);
      return TRUE;
    }
  vc_reader_fail (reader, error, "this file is added or deleted, but its diff was left out");
  vc_error_hint (error, "make the patch again without --no-diff-added and --no-diff-deleted");
  return FALSE;
}

/* Does this line start a change to @property? Sets *@side to the side that has the property. */
static gboolean
at_property (const VcReader *reader, const char *property, VcSide *side)
{
  if (!vc_reader_ends (reader, property))
    return FALSE;
  VcReader value = vc_reader_next (reader);
  gboolean named = vc_reader_starts (reader, "Name: "); /* before Subversion 1.5 */
  gboolean added
      = vc_reader_starts (reader, "Added: ") || (named && vc_reader_starts (&value, "   +"));
  *side = added ? VC_NEW : VC_OLD;
  return added || named || vc_reader_starts (reader, "Deleted: ");
}

static gboolean
ends_properties (const VcReader *reader)
{
  return vc_reader_done (reader) || vc_reader_starts (reader, "Index: ")
         || vc_reader_starts (reader, "diff -") || vc_reader_starts (reader, "*** ")
         || vc_reader_starts (reader, "@@ -") || vc_reader_at_names (reader)
         || vc_reader_at_svn_properties (reader);
}

/* Are the properties at @reader those of @file? If it has no name yet, it gets theirs. */
static gboolean
claim_properties (const VcReader *reader, VcFileDiff *file)
{
  g_autofree char *name = g_strchug (vc_reader_after (reader, PROPERTIES));
  if ((file->forms & VC_FORM_GIT) != 0)
    return TRUE;
  if (file->name[VC_OLD] == NULL && file->name[VC_NEW] == NULL)
    for (VcSide side = VC_OLD; side <= VC_NEW; side++)
      file->name[side] = g_strdup (name);
  return g_strcmp0 (file->name[VC_OLD], name) == 0 || g_strcmp0 (file->name[VC_NEW], name) == 0;
}

gboolean
vc_read_svn_properties (VcReader *reader, VcFileDiff *file, GError **error)
{
  VcReader line = *reader;
  vc_reader_skip_context (&line);
  if (!vc_reader_at_svn_properties (&line) || !claim_properties (&line, file))
    return TRUE;

  /* A git header has said all that matters about the file's mode. */
  gboolean plain = (file->forms & VC_FORM_GIT) == 0;
  for (vc_reader_advance (&line); !ends_properties (&line); vc_reader_advance (&line))
    {
      VcSide side;
      if (plain && at_property (&line, ": svn:special", &side))
        {
          vc_reader_fail (&line, error, "this is a symlink, which the diff shows as a file");
          vc_error_hint (error, "make the patch again with `svn diff --git`");
          return FALSE;
        }
      if (plain && at_property (&line, ": svn:executable", &side))
        {
          file->mode[side] = VC_MODE_EXEC;
          file->mode[VC_OTHER_SIDE (side)] = VC_MODE_FILE;
          file->forms |= VC_FORM_SVN_MODE;
        }
    }
  *reader = line;
  return TRUE;
}
