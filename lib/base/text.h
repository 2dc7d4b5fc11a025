/* What every reader and editor of text files shares. */
#pragma once

#include <glib.h>

/* For a GRegex whose `.` may meet any letter. With G_REGEX_RAW alone, a line also ends at the byte
 * 0x85, which is a part of many letters in UTF-8. */
#define VC_REGEX_BYTES (G_REGEX_RAW | G_REGEX_NEWLINE_LF)

/* Bytes [start, end) of a text. */
typedef struct
{
  gsize start;
  gsize end;
} VcSpan;

/* The data of @bytes as characters; never NULL, and not NUL-terminated. */
const char *vc_text_of (GBytes *bytes, gsize *size);

/* Finds where the text starts: after a UTF-8 byte order mark, if there is one.
 * Fails with VC_ERROR_INVALID on UTF-16 and UTF-32, naming @name. */
gboolean vc_text_start (GBytes *bytes, const char *name, gsize *start, GError **error);

/* "\r\n" if the first line of @bytes ends so, else "\n". */
const char *vc_text_line_end (GBytes *bytes);

/* The same for the line that holds @offset, or for the one before if that has no end. */
const char *vc_text_line_end_at (GBytes *bytes, gsize offset);

/* @text with the line end that @bytes has at @offset, unless it has carriage returns of its own. */
char *vc_text_for (GBytes *bytes, gsize offset, const char *text);

/* The line, from 1, that holds @offset. Takes time in proportion to @offset. */
guint vc_text_line_at (GBytes *bytes, gsize offset);

/* @text with its control characters, but those in @kept, written as \xNN, so that other people's
 * files cannot steer a terminal. */
char *vc_text_printable (const char *text, const char *kept);

/* Is @text exactly @length hex digits? */
gboolean vc_text_is_hex (const char *text, gsize length);

/* The word of a NULL-terminated list that @word is most likely a misspelling or a part of, or
 * NULL. */
const char *vc_text_nearest (const char *word, const char *const *words);

/* Replacements in one text. Spans refer to the text as it was; every other byte is kept. */
typedef struct VcEdits VcEdits;

VcEdits *vc_edits_new (void);
void vc_edits_free (VcEdits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcEdits, vc_edits_free)

/* An empty span inserts; insertions at one place keep their order. */
void vc_edits_replace (VcEdits *edits, VcSpan span, const char *text);

/* The same replacement given twice counts once. Other overlaps give VC_ERROR_CONFLICT. */
GBytes *vc_edits_apply (VcEdits *edits, GBytes *text, GError **error);

/* How often @text has @words, other than as a part of a longer name. 0 if @words is empty. */
guint vc_text_count_words (GBytes *text, const char *words);

/* A copy of @text that lasts as long as the program, and is the same for equal texts. NULL for
 * NULL. */
const char *vc_text_intern (const char *text);
