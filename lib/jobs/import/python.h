/* Python that only sets variables, read as Starlark. */
#pragma once

#include <glib.h>

/* @python with the strings that Starlark lacks written in its way: f-strings, and literals that
 * stand side by side. Each statement stays on its line. */
GBytes *vc_python_to_starlark (const char *python);
