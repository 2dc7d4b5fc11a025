/* How the library tells the program what is going on. Any thread may call, and a NULL
 * VcProgress is silent. */
#pragma once

#include <glib.h>

typedef enum
{
  VC_SAY_DETAIL, /* shown with -v */
  VC_SAY_STATUS, /* hidden by -q */
  VC_SAY_NOTICE, /* always shown */
} VcSay;

typedef struct VcProgress VcProgress;
struct VcProgress
{
  void (*say) (VcProgress *self, VcSay level, const char *text);
  void (*transfer) (VcProgress *self, const char *label, guint64 done, guint64 total,
                    gboolean ended);
};

void vc_say (VcProgress *progress, VcSay level, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* @done bytes of the transfer called @label have moved; @total is 0 if unknown. The last call for
 * a label has @ended set, whatever the outcome. */
void vc_transfer (VcProgress *progress, const char *label, guint64 done, guint64 total,
                  gboolean ended);
