#include <stdio.h>

#ifdef GREETER_LOUD
#include "shout.h"
#define say shout
#else
#define say puts
#endif

int
main (void)
{
  puts ("Hello, wrold");
#ifdef GREETER_GOODBYE
  say ("Goodbye");
#endif
  return 0;
}
