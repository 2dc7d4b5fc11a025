#include "terminal.h"

#include "base/error.h"
#include "base/setting.h"
#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum
{
  MAX_BARS = 8,
  BAR_WIDTH = 20,
  REDRAW_MICROSECONDS = 100 * 1000,
};

typedef struct
{
  guint64 done, total;
} Transfer;

typedef struct
{
  VcProgress progress;
  VcSay least;
  gboolean color, live;
  pthread_mutex_t lock;
  GTree *transfers;  /* label to Transfer */
  GHashTable *said;  /* a job may run the same steps twice */
  GPtrArray *hidden; /* the texts that are left out of messages */
  guint lines_drawn;
  gint64 drawn_at;
} Terminal;

gboolean
vc_terminal_is_live (int fd)
{
  return isatty (fd) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
}

/* Writes each FILE:LINE below the current folder as a compiler would. */
static char *
shorten_places (const char *text)
{
  g_autofree char *here = g_get_current_dir ();
  g_autofree char *escaped = g_regex_escape_string (here, -1);
  g_autofree char *pattern = g_strdup_printf ("(?<!\\S)%s/(?=[^\\n:]+:\\d)", escaped);
  g_autoptr (GRegex) place
      = strstr (text, here) != NULL ? g_regex_new (pattern, G_REGEX_RAW, 0, NULL) : NULL;
  return place != NULL ? g_regex_replace_literal (place, text, -1, 0, "", 0, NULL)
                       : g_strdup (text);
}

static void
print_line (const Terminal *terminal, const char *style, const char *word, const char *text)
{
  g_autoptr (GString) rest = g_string_new (text);
  for (guint i = 0; terminal != NULL && i < terminal->hidden->len; i++)
    g_string_replace (rest, terminal->hidden->pdata[i], "", 0);
  g_autofree char *shorter = shorten_places (rest->str);
  g_autofree char *shown = vc_text_printable (shorter, "\n\t");
  if (word == NULL)
    fprintf (stderr, "%s\n", shown);
  else if (terminal != NULL && terminal->color)
    fprintf (stderr, "\033[%sm%s:\033[0m %s\n", style, word, shown);
  else
    fprintf (stderr, "%s: %s\n", word, shown);
}

static void
erase_bars (Terminal *terminal)
{
  if (terminal->lines_drawn > 0)
    fprintf (stderr, "\033[%uA\033[J", terminal->lines_drawn);
  terminal->lines_drawn = 0;
}

guint
vc_terminal_width (int fd)
{
  guint64 columns;
  if (g_ascii_string_to_unsigned (vc_setting ("COLUMNS", ""), 10, 1, G_MAXUINT16, &columns, NULL))
    return (guint) columns;
  struct winsize window = { 0 };
  return ioctl (fd, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

static gboolean
draw_bar (gpointer label, gpointer value, gpointer data)
{
  Terminal *terminal = data;
  const Transfer *transfer = value;
  char bar[BAR_WIDTH + 1] = { 0 };
  memset (bar, transfer->total > 0 ? ' ' : '.', BAR_WIDTH);
  if (transfer->total > 0)
    memset (bar, '#', MIN (transfer->done, transfer->total) * BAR_WIDTH / transfer->total);

  gsize columns = vc_terminal_width (STDERR_FILENO);
  g_autofree char *line
      = g_strdup_printf ("[%s] %7.1f MB  %s", bar, (double) transfer->done / 1e6, (char *) label);
  line[MIN (strcspn (line, "\n"), (columns > 0 ? columns : 80) - 1)] = '\0';
  print_line (terminal, NULL, NULL, line);
  return ++terminal->lines_drawn == MAX_BARS;
}

static void
draw_bars (Terminal *terminal)
{
  erase_bars (terminal);
  g_tree_foreach (terminal->transfers, draw_bar, terminal);
  terminal->drawn_at = g_get_monotonic_time ();
}

static void
say (VcProgress *progress, VcSay level, const char *text)
{
  Terminal *terminal = (Terminal *) progress;
  if (level < terminal->least)
    return;
  pthread_mutex_lock (&terminal->lock);
  erase_bars (terminal);
  if (g_hash_table_add (terminal->said, g_strdup (text)))
    print_line (terminal, "1;33", level == VC_SAY_NOTICE ? "notice" : NULL, text);
  draw_bars (terminal);
  pthread_mutex_unlock (&terminal->lock);
}

static void
show_transfer (VcProgress *progress, const char *label, guint64 done, guint64 total, gboolean ended)
{
  Terminal *terminal = (Terminal *) progress;
  if (!terminal->live)
    return;
  pthread_mutex_lock (&terminal->lock);
  if (ended)
    g_tree_remove (terminal->transfers, label);
  else
    g_tree_replace (terminal->transfers, g_strdup (label),
                    g_memdup2 (&(Transfer){ done, total }, sizeof (Transfer)));
  if (ended || g_get_monotonic_time () - terminal->drawn_at > REDRAW_MICROSECONDS)
    draw_bars (terminal);
  pthread_mutex_unlock (&terminal->lock);
}

static int
compare_labels (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  return strcmp (a, b);
}

VcProgress *
vc_terminal_new (VcSay least, gboolean color)
{
  Terminal *terminal = g_new0 (Terminal, 1);
  terminal->progress = (VcProgress){ say, show_transfer };
  terminal->least = least;
  terminal->color = color;
  terminal->live = least < VC_SAY_NOTICE && vc_terminal_is_live (STDERR_FILENO);
  terminal->transfers = g_tree_new_full (compare_labels, NULL, g_free, g_free);
  terminal->said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  terminal->hidden = g_ptr_array_new_with_free_func (g_free);
  pthread_mutex_init (&terminal->lock, NULL);
  return &terminal->progress;
}

void
vc_terminal_free (VcProgress *progress)
{
  Terminal *terminal = (Terminal *) progress;
  erase_bars (terminal);
  g_tree_unref (terminal->transfers);
  g_hash_table_unref (terminal->said);
  g_ptr_array_unref (terminal->hidden);
  pthread_mutex_destroy (&terminal->lock);
  g_free (terminal);
}

void
vc_terminal_hide (VcProgress *progress, const char *prefix)
{
  g_ptr_array_add (((Terminal *) progress)->hidden, g_strdup (prefix));
}

void
vc_terminal_error (VcProgress *progress, const GError *error)
{
  if (progress != NULL)
    erase_bars ((Terminal *) progress);
  const GError *failure;
  for (guint i = 0; (failure = vc_error_failure (error, i)) != NULL; i++)
    {
      print_line ((Terminal *) progress, "1;31", "error", vc_error_text (failure));
      /* A run of failures with one cure says it once, at its end. */
      const GError *next = vc_error_failure (error, i + 1);
      for (const char *const *hint = vc_error_hints (failure); *hint != NULL; hint++)
        if (next == NULL || !g_strv_contains (vc_error_hints (next), *hint))
          print_line ((Terminal *) progress, "1", "hint", *hint);
    }
}
