#include "fetch/fetcher.h"

struct VcFetcher
{
  VcFetchSettings settings;
};

VcFetcher *
vc_fetcher_new (const VcFetchSettings *settings)
{
  VcFetcher *fetcher = g_new0 (VcFetcher, 1);
  fetcher->settings = *settings;
  return fetcher;
}

void
vc_fetcher_free (VcFetcher *fetcher)
{
  g_free (fetcher);
}

const VcFetchSettings *
vc_fetcher_settings (const VcFetcher *fetcher)
{
  return &fetcher->settings;
}
