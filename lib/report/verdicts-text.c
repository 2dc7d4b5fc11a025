/* Verdicts for people: in a terminal, and as Markdown. */
#include "report/verdicts.h"

#include <string.h>

/* How much of a long conflict is shown without -v. */
enum
{
  SHOWN_CLASHES = 3,
  SHOWN_LINES = 8,
  CONTEXT_LINES = 2,
};

#define PLAIN NULL
#define BOLD "1"
#define RED "31"
#define GREEN "32"
#define YELLOW "33"
#define CYAN "36"

typedef struct
{
  GString *out;
  gboolean color, verbose;
} Page;

static void G_GNUC_PRINTF (3, 4) put (const Page *page, const char *style, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_autofree char *safe = vc_printable (text, "\t");
  if (page->color && style != PLAIN)
    g_string_append_printf (page->out, "\033[%sm%s\033[0m", style, safe);
  else
    g_string_append (page->out, safe);
}

#define put_line(page, ...) (put (page, __VA_ARGS__), g_string_append_c ((page)->out, '\n'))

static void
put_lines (const Page *page, const char *style, char sign, char *const *lines, guint count)
{
  guint shown = page->verbose || count <= SHOWN_LINES + 1 ? count : SHOWN_LINES;
  for (guint i = 0; i < shown; i++)
    put_line (page, style, "%c %s", sign, lines[i]);
  if (shown < count)
    put_line (page, PLAIN, "  (%u more lines)", count - shown);
}

static VcFile *
as_file (const GPtrArray *lines)
{
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < lines->len; i++)
    g_string_append_c (g_string_append (text, lines->pdata[i]), '\n');
  return vc_file_new (VC_MODE_FILE, g_string_free_to_bytes (text));
}

/* Shows a few of @count unchanged lines next to the change that they follow or precede. */
static void
put_context (const Page *page, char *const *lines, gsize count, gboolean follows, gboolean precedes)
{
  gsize head = follows ? MIN (count, CONTEXT_LINES) : 0;
  gsize tail = precedes ? MIN (count - head, CONTEXT_LINES) : 0;
  put_lines (page, PLAIN, ' ', lines, head);
  if (follows && precedes && head + tail < count)
    put_line (page, CYAN, "  ...");
  put_lines (page, PLAIN, ' ', lines + count - tail, tail);
}

/* One side of a clash, as a diff from the base's lines. */
static void
put_side (const Page *page, const char *who, const VcClash *clash, VcMergeSide which)
{
  char *const *base = (char **) clash->sides[VC_MERGE_BASE]->pdata;
  char *const *side = (char **) clash->sides[which]->pdata;
  g_autoptr (VcFile) before = as_file (clash->sides[VC_MERGE_BASE]);
  g_autoptr (VcFile) after = as_file (clash->sides[which]);
  g_autoptr (GArray) changes = vc_lines_compare (before, after, 0);
  guint shown = page->verbose ? changes->len : MIN (changes->len, SHOWN_CLASHES);
  put_line (page, CYAN, "@@ %s:%u: %s", clash->path, clash->line, who);
  gsize done = 0;
  for (guint i = 0; i < shown; i++)
    {
      const VcLineChange *change = &g_array_index (changes, VcLineChange, i);
      VcLineRange old = change->before, new = change->after;
      put_context (page, base + done, old.start - done, i > 0, TRUE);
      put_lines (page, RED, '-', base + old.start, old.end - old.start);
      put_lines (page, GREEN, '+', side + new.start, new.end - new.start);
      done = old.end;
    }
  if (shown < changes->len)
    put_line (page, PLAIN, "  (%u more change%s)", changes->len - shown,
              changes->len - shown == 1 ? "" : "s");
  else
    put_context (page, base + done, clash->sides[VC_MERGE_BASE]->len - done, TRUE, FALSE);
}

/* A short clash as its three versions. A long one is easier to read as two diffs. */
static void
put_clash (const Page *page, const VcClash *clash, gboolean at_stop)
{
  gboolean is_short = at_stop;
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    is_short = is_short && (page->verbose || clash->sides[side]->len <= SHOWN_LINES + 1);
  if (is_short)
    {
      static const char *const markers[] = { VC_MARKER_UPSTREAM, VC_MARKER_BASE, "=======" };
      static const VcMergeSide order[] = { VC_MERGE_UPSTREAM, VC_MERGE_BASE, VC_MERGE_STEP };
      put_line (page, CYAN, "@@ %s:%u", clash->path, clash->line);
      for (gsize i = 0; i < G_N_ELEMENTS (order); i++)
        {
          const GPtrArray *lines = clash->sides[order[i]];
          put_line (page, CYAN, "%s", markers[i]);
          put_lines (page, PLAIN, ' ', (char **) lines->pdata, lines->len);
        }
      put_line (page, CYAN, VC_MARKER_STEP);
    }
  else
    {
      put_side (page, "our change", clash, VC_MERGE_STEP);
      put_side (page, "upstream's change", clash, VC_MERGE_UPSTREAM);
    }
  if (clash->cause != NULL)
    put_line (page, YELLOW, "caused by %.12s %s", clash->cause->id.text, clash->cause->subject);
}

char *
vc_result_doubts (const VcRow *result, const char *indent)
{
  Page page = { .out = g_string_new (NULL) };
  for (guint i = 0; i < result->doubts->len; i++)
    {
      const VcDoubt *doubt = result->doubts->pdata[i];
      put (&page, PLAIN, "%s%s", indent, doubt->path);
      if (doubt->line > 0)
        put (&page, PLAIN, ":%u", doubt->line);
      put_line (&page, PLAIN, ": %s; %s", doubt->rule, doubt->why);
    }
  return g_string_free (page.out, FALSE);
}

static char *
details_of (const VcRow *result, gboolean color, gboolean verbose, gboolean at_stop)
{
  Page page = { g_string_new (NULL), color, verbose };
  g_auto (GStrv) lines
      = g_strsplit (result->outcome->message != NULL ? result->outcome->message : "", "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    put_line (&page, PLAIN, "%s", *line);

  /* The message of a proposal has these already. */
  g_autofree char *doubts = vc_result_doubts (result, "proposed for ");
  if (!vc_verdict_proposes (result->outcome->verdict))
    g_string_append (page.out, doubts);

  g_autoptr (GArray) clashes = vc_clashes (result);
  guint shown = verbose || at_stop ? clashes->len : MIN (clashes->len, SHOWN_CLASHES);
  for (guint i = 0; i < shown; i++)
    put_clash (&page, &g_array_index (clashes, VcClash, i), at_stop);
  if (shown < clashes->len)
    put_line (&page, PLAIN, "(-v shows %u more)", clashes->len - shown);

  for (guint i = 0; i < result->outcome->needs->len; i++)
    {
      const VcCommit *need = result->outcome->needs->pdata[i];
      put_line (&page, PLAIN, "needs %s %s", need->id.text, need->subject);
    }
  for (guint i = 0; i < result->history->len; i++)
    {
      const VcTurningPoint *turn = result->history->pdata[i];
      put_line (&page, PLAIN, "%s since %.12s %s", vc_verdict_name (turn->verdict),
                turn->commit.text, turn->subject);
    }
  return g_string_free (page.out, FALSE);
}

char *
vc_result_details (const VcRow *result, gboolean color, gboolean verbose)
{
  return details_of (result, color, verbose, FALSE);
}

static const char *
style_of (const char *name)
{
  for (guint verdict = 0; verdict < VC_VERDICT_COUNT; verdict++)
    if (strcmp (name, vc_verdict_name (verdict)) == 0)
      return verdict <= VC_VERDICT_MOVED                    ? GREEN
             : vc_verdict_in (verdict, VC_VERDICTS_FAILING) ? RED
                                                            : YELLOW;
  return PLAIN;
}

/* A cell of more than @widest characters pushes the rest of its own row aside. */
static void
put_table (const Page *page, const GPtrArray *rows, glong widest)
{
  GStrv *cells = (GStrv *) rows->pdata;
  guint columns = g_strv_length (cells[0]);
  g_autofree glong *widths = g_new0 (glong, columns);
  for (guint row = 0; row < rows->len; row++)
    for (guint column = 0; column < columns; column++)
      if (g_utf8_strlen (cells[row][column], -1) <= widest)
        widths[column] = MAX (widths[column], g_utf8_strlen (cells[row][column], -1));

  for (guint row = 0; row < rows->len; row++)
    for (guint column = 0; column < columns; column++)
      {
        const char *cell = cells[row][column];
        put (page, row == 0 ? BOLD : column > 0 ? style_of (cell) : PLAIN, "%s", cell);
        if (column + 1 < columns && (column + 2 < columns || *cells[row][column + 1] != '\0'))
          put (page, PLAIN, "%*s", (int) MAX (widths[column] - g_utf8_strlen (cell, -1), 0) + 2,
               "");
        else if (column + 1 == columns)
          g_string_append_c (page->out, '\n');
      }
}

void
vc_append_text_table (GString *out, const GPtrArray *rows, gboolean color)
{
  put_table (&(Page){ out, .color = color }, rows, 32);
}

void
vc_append_wide_table (GString *out, const GPtrArray *rows, gboolean color)
{
  put_table (&(Page){ out, .color = color }, rows, G_MAXLONG);
}

GPtrArray *
vc_grid_new (const char *const *heads)
{
  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  vc_grid_add (rows, heads);
  return rows;
}

void
vc_grid_add (GPtrArray *rows, const char *const *cells)
{
  GStrv row = g_new0 (char *, g_strv_length ((char **) cells) + 1);
  for (guint i = 0; cells[i] != NULL; i++)
    row[i] = vc_printable (cells[i], "");
  g_ptr_array_add (rows, row);
}

static char *
paragraph_of (const VcRow *result, const char *details, gboolean color)
{
  Page page = { g_string_new (NULL), .color = color };
  g_autofree char *path = vc_shown_path (result->file), *title = vc_result_title (result);
  put (&page, BOLD, "%s:%u: ", path, result->line);
  put_line (&page, style_of (vc_verdict_name (result->outcome->verdict)), "%s", title);
  for (const char *line = details, *end; (end = strchr (line, '\n')) != NULL; line = end + 1)
    g_string_append_printf (page.out, "    %.*s\n", (int) (end - line), line);
  return g_string_free (g_string_append_c (page.out, '\n'), FALSE);
}

char *
vc_result_paragraph (const VcRow *result, gboolean color, gboolean verbose)
{
  g_autofree char *details = vc_result_details (result, color, verbose);
  return *details != '\0' ? paragraph_of (result, details, color) : g_strdup ("");
}

char *
vc_result_stop (const VcRow *result, gboolean color, gboolean verbose)
{
  g_autofree char *details = details_of (result, color, verbose, TRUE);
  return paragraph_of (result, details, color);
}

char *
vc_patch_paragraph (const char *title, GBytes *patch, gboolean color)
{
  Page page = { g_string_new (NULL), .color = color };
  put_line (&page, BOLD, "%s", title);
  g_autoptr (VcFile) file = vc_file_new (VC_MODE_FILE, g_bytes_ref (patch));
  g_autoptr (VcLines) lines = vc_lines_new (file);
  g_autoptr (GPtrArray) texts = vc_lines_texts (lines, (VcLineRange){ 0, vc_lines_count (lines) });
  for (guint i = 0; i < texts->len; i++)
    {
      static const char signs[] = "-+@";
      static const char *const styles[] = { RED, GREEN, CYAN, PLAIN };
      const char *text = texts->pdata[i], *sign = strchr (signs, *text);
      put_line (&page, sign != NULL ? styles[sign - signs] : PLAIN, "    %s", text);
    }
  return g_string_free (g_string_append_c (page.out, '\n'), FALSE);
}

/* With several operands, the overview takes the place of each package's own table. */
static gboolean
shows_each_table (const VcVerdictReport *report)
{
  return report->findings == NULL || report->verbose;
}

void
vc_verdicts_as_text (const VcVerdictReport *report, GString *out)
{
  for (guint i = 0; i < report->results->len; i++)
    {
      const VcRow *row = report->results->pdata[i];
      /* A failure is on stderr already, with its hints. */
      if (row->failure != NULL
          || !(shows_each_table (report) || vc_verdict_in (row->outcome->verdict, report->failing)))
        continue;
      g_autofree char *text = vc_result_paragraph (row, report->color, report->verbose);
      g_string_append (out, text);
    }
  /* The tables come last, where a terminal leaves them in view. */
  for (guint next = 0; shows_each_table (report) && next < report->results->len;)
    {
      g_autoptr (GPtrArray) rows = vc_results_table (report->results, &next);
      vc_append_wide_table (out, rows, report->color);
      g_string_append_c (out, '\n');
    }
  g_autofree char *summary = vc_results_summary (report->results);
  if (report->findings != NULL)
    vc_overview_append_text (out, report->findings, report->color);
  else
    g_string_append_printf (out, "%s\n", summary);
}

void
vc_append_markdown (GString *out, const char *text)
{
  for (const char *at = text; *at != '\0'; at++)
    {
      gboolean in_word = *at == '_' && at > text && g_ascii_isalnum (at[-1]);
      if (*at == '<' || *at == '&')
        g_string_append (out, *at == '<' ? "&lt;" : "&amp;");
      else
        g_string_append_printf (out, "%s%c",
                                !in_word && strchr ("\\`*_[]|~#$", *at) != NULL ? "\\" : "", *at);
    }
}

void
vc_append_markdown_table (GString *out, const GPtrArray *rows)
{
  for (guint row = 0; row < rows->len; row++)
    {
      for (char **cell = rows->pdata[row]; *cell != NULL; cell++)
        {
          g_string_append (out, "| ");
          vc_append_markdown (out, *cell);
          g_string_append_c (out, ' ');
        }
      g_string_append (out, "|\n");
      for (char **cell = rows->pdata[0]; row == 0 && *cell != NULL; cell++)
        g_string_append (out, cell[1] != NULL ? "|---" : "|---|\n");
    }
}

/* A fence that is longer than any run of backticks in @text. */
static char *
fence_for (const char *text)
{
  gsize longest = 2;
  for (gsize run; (text = strchr (text, '`')) != NULL; text += run)
    {
      run = strspn (text, "`");
      longest = MAX (longest, run);
    }
  return g_strnfill (longest + 1, '`');
}

void
vc_verdicts_as_markdown (const VcVerdictReport *report, GString *out)
{
  g_autofree char *summary = vc_results_summary (report->results);
  g_string_append_printf (out, "**vendorctl check**: %s\n", summary);
  if (report->findings != NULL)
    {
      g_autoptr (GPtrArray) rows = vc_overview_table (report->findings);
      vc_append_markdown_table (g_string_append_c (out, '\n'), rows);
    }
  for (guint next = 0; shows_each_table (report) && next < report->results->len;)
    {
      g_autoptr (GPtrArray) rows = vc_results_table (report->results, &next);
      g_string_append_c (out, '\n');
      vc_append_markdown_table (out, rows);
    }
  for (guint i = 0; i < report->results->len; i++)
    {
      const VcRow *result = report->results->pdata[i];
      g_autofree char *details = vc_result_details (result, FALSE, report->verbose);
      if (*details == '\0')
        continue;
      g_autofree char *path = vc_shown_path (result->file), *place = vc_printable (path, "");
      g_autofree char *title = vc_result_title (result), *fence = fence_for (details);
      g_string_append (out, "\n#### ");
      vc_append_markdown (out, title);
      g_string_append (out, "\n\nAt ");
      vc_append_markdown (out, place);
      g_string_append_printf (out, ":%u\n\n%sdiff\n%s%s\n", result->line, fence, details, fence);
    }
}
