/* A bill of materials as CycloneDX 1.6 JSON. */
#pragma once

#include "jobs/export/bill.h"

/* It holds no time, no local path and no credential, so one recipe always gives the same bytes. */
char *vc_report_cyclonedx (const VcBill *bill);
