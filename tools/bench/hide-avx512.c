/* With this in LD_PRELOAD, CPUID denies that there is AVX-512. b3sum has no switch for its AVX2
 * code, and this is how it is timed on a CPU that has both. It needs CPUID faulting, and exits
 * without. */
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static long
allow_cpuid (long allowed)
{
  return syscall (SYS_arch_prctl, ARCH_SET_CPUID, allowed);
}

static void
answer (int number, siginfo_t *info, void *context)
{
  greg_t *registers = ((ucontext_t *) context)->uc_mcontext.gregs;
  const unsigned leaf = (unsigned) registers[REG_RAX], subleaf = (unsigned) registers[REG_RCX];
  unsigned a, b, c, d;

  (void) info;
  if (memcmp ((const void *) registers[REG_RIP], "\x0f\xa2", 2) != 0) {
    (void) signal (number, SIG_DFL);
    return;
  }

  allow_cpuid (1);
  __cpuid_count (leaf, subleaf, a, b, c, d);
  allow_cpuid (0);
  if (leaf == 7 && subleaf == 0)
    b &= ~(unsigned) (bit_AVX512F | bit_AVX512VL);

  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__ ((constructor)) static void
start (void)
{
  const struct sigaction action = { .sa_sigaction = answer, .sa_flags = SA_SIGINFO };

  if (sigaction (SIGSEGV, &action, NULL) != 0 || allow_cpuid (0) != 0)
    _exit (77);
}
