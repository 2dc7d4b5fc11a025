#include "pin/file-name.h"

#include "base/text.h"

#define NUMBERS "\\d+(?:[._]\\d+)+(?:[-.~+]?(?:rc|alpha|beta|dev|pre|post|pl)\\d*|[a-z]\\d*\\b)?"

/* Group 1 is the name and group 2 the version. A separator between them is the best sign, since a
 * name may end in a digit. */
static char *
label_part (const char *label, int group)
{
  g_autoptr (GRegex) ending
      = g_regex_new (VC_ARCHIVE_ENDING, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autofree char *stem = g_regex_replace_literal (ending, label, -1, 0, "", 0, NULL);
  g_autoptr (GRegex) parts
      = g_regex_new ("^(?|(.*?)(?:^|[-_])(?:[0-9a-f]{40}|v?(" NUMBERS "|\\d+[a-z]?$))"
                     "|(\\D+)(\\d+(?:\\.\\d+)+)|(.*))",
                     VC_REGEX_BYTES, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  g_regex_match (parts, stem, 0, &found);
  g_autofree char *part = g_match_info_fetch (found, group);
  return part != NULL && *part != '\0' ? g_steal_pointer (&part) : NULL;
}

char *
vc_file_name_project (const char *label)
{
  return label_part (label, 1);
}

char *
vc_file_name_version (const char *label)
{
  return label_part (label, 2);
}
