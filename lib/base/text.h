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

/* The same for the line that holds @offset. If that line has no line end, the one before it
 * counts. */
const char *vc_text_line_end_at (GBytes *bytes, gsize offset);

/* A copy of @text to insert at @offset of @bytes, with the line ends that are used there. If @text
 * has carriage returns itself, it is not changed. */
char *vc_text_for (GBytes *bytes, gsize offset, const char *text);

/* The line, from 1, that holds @offset. Takes time in proportion to @offset. */
guint vc_text_line_at (GBytes *bytes, gsize offset);

/* A copy of @text with control characters written as \xNN, so that other people's files cannot
 * control a terminal. The characters in @kept stay as they are. */
char *vc_text_printable (const char *text, const char *kept);

/* Is @text exactly @length hex digits? */
gboolean vc_text_is_hex (const char *text, gsize length);

/* Guesses which of @words, a NULL-terminated list, was meant by @word. That may be misspelt, or
 * only a part. NULL if none is close. */
const char *vc_text_nearest (const char *word, const char *const *words);

/* Replacements in one text. Spans refer to the text as it was; every other byte is kept. */
typedef struct VcEdits VcEdits;

VcEdits *vc_edits_new (void);
void vc_edits_free (VcEdits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcEdits, vc_edits_free)

/* An empty span inserts; insertions at one place keep their order. */
void vc_edits_replace (VcEdits *edits, VcSpan span, const char *text);

/* Appends the VcSpan of each edit to @spans. */
void vc_edits_list_spans (const VcEdits *edits, GArray *spans);

/* Where the text at @span is after the edits. That includes the new text of any edit that touches
 * it.
 */
VcSpan vc_edits_follow (const VcEdits *edits, VcSpan span);

/* Adds those of @more that @edits does not have yet. */
void vc_edits_merge (VcEdits *edits, const VcEdits *more);

/* The same replacement given twice counts once. Other overlaps give VC_ERROR_CONFLICT. */
GBytes *vc_edits_apply (VcEdits *edits, GBytes *text, GError **error);

/* Does @text have @part anywhere? */
gboolean vc_text_contains (GBytes *text, const char *part);

/* How often @words occurs in @text, not counting where it is part of a longer name. 0 if @words is
 * empty. */
guint vc_text_count_words (GBytes *text, const char *words);
/* Does @after have @words more often than @before, which may be NULL? */
gboolean vc_text_gains_words (GBytes *before, GBytes *after, const char *words);

/* A copy of @text that lasts as long as the program, and is the same for equal texts. NULL for
 * NULL. */
const char *vc_text_intern (const char *text);
