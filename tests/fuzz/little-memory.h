/* An input of a few bytes may rightly claim much memory, as a pack does for an object and xz for
 * its dictionary. In a fuzzer that includes this, such a claim fails, as on a small machine. */
#pragma once

const char *__asan_default_options (void); /* NOLINT(bugprone-reserved-identifier) */
const char *
__asan_default_options (void) /* NOLINT(bugprone-reserved-identifier) */
{
  return "allocator_may_return_null=1:max_allocation_size_mb=64";
}
