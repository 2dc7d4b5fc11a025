/* The search for one download. For fetcher.c alone. */
#pragma once

#include "net/mirrors.h"

/* Sets the path of @download, or its error. */
void vc_search (VcFetcher *fetcher, VcMirrors *mirrors, VcDownload *download, VcFetchFlags flags);
