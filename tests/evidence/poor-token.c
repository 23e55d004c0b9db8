/* A PKCS #11 module that passes all calls on to another, but for some that sign.
 *
 *   TOKEN_MODULE  the other module
 *   TOKEN_SCRIPT  a letter for each try to sign, of which the last holds for all later ones:
 *                 "." works, "s" takes a second, "h" hangs, "p" finds the token pulled, and "w" is
 *                 wrong */

#include <dlfcn.h>
#include <p11-kit/pkcs11.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static CK_FUNCTION_LIST ours, *theirs;
static char step;

static CK_RV
sign_init (CK_SESSION_HANDLE session, CK_MECHANISM_PTR mechanism, CK_OBJECT_HANDLE key)
{
  static size_t place;
  const char *script = getenv ("TOKEN_SCRIPT");

  if (!script)
    abort ();
  step = script[place];
  place += place + 1 < strlen (script);
  if (step == 's' || step == 'h')
    sleep (step == 's' ? 1 : 3600);
  return step == 'p' ? CKR_DEVICE_REMOVED : theirs->C_SignInit (session, mechanism, key);
}

static CK_RV
sign (CK_SESSION_HANDLE session, CK_BYTE_PTR data, CK_ULONG size, CK_BYTE_PTR signature,
    CK_ULONG_PTR length)
{
  const CK_RV status = theirs->C_Sign (session, data, size, signature, length);

  if (step == 'w' && signature)
    signature[1] ^= 1;
  return status;
}

__attribute__ ((visibility ("default"))) CK_RV
C_GetFunctionList (CK_FUNCTION_LIST_PTR_PTR list)
{
  void *module = dlopen (getenv ("TOKEN_MODULE"), RTLD_NOW);
  CK_C_GetFunctionList get = NULL;

  if (module)
    *(void **) &get = dlsym (module, "C_GetFunctionList");
  if (!get || get (&theirs) != CKR_OK)
    return CKR_GENERAL_ERROR;
  ours = *theirs;
  ours.C_SignInit = sign_init;
  ours.C_Sign = sign;
  *list = &ours;
  return CKR_OK;
}
