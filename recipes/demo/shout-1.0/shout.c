#include "shout.h"

#include <ctype.h>
#include <stdio.h>

void
shout (const char *text)
{
  for (; *text != '\0'; text++)
    putchar (toupper ((unsigned char) *text));
  puts ("?");
}
