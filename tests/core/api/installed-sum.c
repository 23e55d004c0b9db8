/* Prints what "treekeccak sum" does for a few bytes on stdin, through the installed library. */
#include <stdio.h>
#include <treekeccak.h>

int
main (void)
{
  guint8 bytes[64], digest[TK_DIGEST_SIZE];
  const size_t size = fread (bytes, 1, sizeof bytes, stdin);

  if (!tk_hash (NULL, TK_BACKEND_AUTO, 0, bytes, size, digest, NULL))
    return 1;
  for (int i = 0; i < TK_DIGEST_SIZE; i++)
    printf ("%02x", digest[i]);
  puts ("  -");
  return 0;
}
