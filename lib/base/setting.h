/* Settings from the environment. */
#pragma once

/* The variable called @name, or @otherwise if it is unset or empty. */
const char *vc_setting (const char *name, const char *otherwise);
