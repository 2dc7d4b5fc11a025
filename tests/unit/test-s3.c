#include "net/s3.h"

static void
test_endpoint (void)
{
  static const char *const cases[][3] = {
    { "eu-west-1", "s3://b/a+b", "https://b.s3.eu-west-1.amazonaws.com/a%2Bb" },
    { "eu-west-1", "s3://b.c/key", "https://s3.eu-west-1.amazonaws.com/b.c/key" },
    { "cn-north-1", "s3://b/key", "https://b.s3.cn-north-1.amazonaws.com.cn/key" },
  };
  g_unsetenv ("AWS_ENDPOINT_URL");
  g_unsetenv ("AWS_ENDPOINT_URL_S3");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_setenv ("AWS_REGION", cases[i][0], TRUE);
      g_autofree char *endpoint = vc_s3_endpoint (cases[i][1]);
      g_assert_cmpstr (endpoint, ==, cases[i][2]);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/s3/endpoint-follows-the-region", test_endpoint);
  return g_test_run ();
}
