#pragma once

/* Prints a line in capitals. */
void shout (const char *text);
