/* Versions, and the ways in which tags, file names and URLs spell them. */
#pragma once

#include <glib.h>

enum
{
  VC_VERSION_NUMBERS = 8, /* any more belong to the suffix */
};

/* It borrows from the text that it was read from. */
typedef struct
{
  const char *text;
  guint64 numbers[VC_VERSION_NUMBERS]; /* 0 past @count */
  guint count;
  const char *suffix; /* what follows the numbers, such as "-rc1", "w" or "" */
} VcVersion;

/* Dots and underscores join the numbers. Dashes do only if the first joint is one, so 74-2 has two
 * numbers, and 2.0.0-3 has three and a suffix. */
VcVersion vc_version_read (const char *text);

/* Compares the numbers alone, so that 2.9 < 2.10 = 2.10.0 = 2.10-rc1. */
int vc_version_compare_numbers (const VcVersion *a, const VcVersion *b);

/* @version as people write it: 8.12.0 for 8_12_0, and 3.42.0 for SQLite's 3420000. A date such as
 * 2023-09-01 stays as it is. */
char *vc_version_dotted (const char *version);

/* The version that names the last folder of @url, as in https://host/stable/11.1.2/tools.zip; or
 * NULL. A local path has none. */
char *vc_version_of_folder (const char *url);

/* Is @new a text like @old that has lost the word before its version, as tags/3.0.zip is to
 * tags/v2.0.zip? Gives the length of that word or else 0, and sets *@start to its offset. */
gsize vc_version_lost_word (const char *old, const char *new, gsize *start);

/* Does @text hold @version in any spelling? A longer version does not count: 1.2.3 is not 1.2. */
gboolean vc_version_is_in (const char *text, const char *version);

/* @text with the version @new wherever it has @old, each time in the spelling that it has there. A
 * folder that is named for the first two numbers moves too. From 1.84.0 to 1.85.1,
 * "1.84/boost_1_84_0.zip" becomes "1.85/boost_1_85_1.zip". What does not have @old stays. */
char *vc_version_replace (const char *text, const char *old, const char *new);
