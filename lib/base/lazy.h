/* Calls into libraries that are loaded on first use. Loading libcurl, libgit2 and libarchive takes
 * three times as long as the rest of start-up, and most runs need one of them at most.
 *
 * A library's adapter header has a line for each function in use, which keeps its prototype:
 *     #define curl_easy_init VC_LAZY (CURL, curl_easy_init)
 * Without the line, linking fails. */
#pragma once

#include <stdatomic.h>

typedef void (*VcAnyFunction) (void);

/* A library that cannot be loaded ends the program, as it would in the system's loader. */
VcAnyFunction vc_lazy_find (_Atomic VcAnyFunction *found, const char *soname, const char *name);

#define VC_LAZY(library, name)                                                                     \
  (__extension__({                                                                                 \
    static _Atomic VcAnyFunction found;                                                            \
    (__typeof__ (&name)) vc_lazy_find (&found, VC_##library##_SONAME, #name);                      \
  }))
