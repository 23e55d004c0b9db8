/* Two states in NEON with the SHA3 extension, whose EOR3, RAX1, XAR and BCAX are Keccak's steps. */
#include "hash/kernels/neon.h"

#define XOR3(a, b, c) veor3q_u64 (a, b, c)
#define CHI(a, b, c) vbcaxq_u64 (a, c, b)
#define THETA(word, left, right) veorq_u64 (word, vrax1q_u64 (left, right))

/* XAR rotates to the right. */
#define THETA_RHO(word, left, right, bits) vxarq_u64 (word, vrax1q_u64 (left, right), 64 - (bits))

#include "hash/kernels/keccak.h"

/* The speed is a rough guess: this has only run under emulation. */
const TkKernel tk_kernel_neon_sha3 = { "neon-sha3", WIDTH, 0.8, absorb };
