#ifndef PISA_HALVES_1
#define PISA_HALVES_1
/* These are the compiler's own types where it has them, and otherwise only bits. pisa_f16_from_bits
 * and pisa_bf16_from_bits work with either. */
#if defined(__FLT16_MANT_DIG__) && (!defined(__cplusplus) || defined(__clang__) || __GNUC__ >= 13)
__extension__ typedef _Float16 pisa_f16;
#else
typedef struct pisa_f16 { uint16_t bits; } pisa_f16;
#endif
#if defined(__BFLT16_MANT_DIG__) || (defined(__clang__) && __clang_major__ >= 17 && (defined(__aarch64__) || defined(__x86_64__)))
__extension__ typedef __bf16 pisa_bf16;
#else
typedef struct pisa_bf16 { uint16_t bits; } pisa_bf16;
#endif
#define PISA_FROM_BITS(type)                                \
    PISA_INLINE type type##_from_bits(uint16_t pisa_bits) { \
        type pisa_result;                                   \
        __builtin_memcpy(&pisa_result, &pisa_bits, 2);      \
        return pisa_result;                                 \
    }
PISA_FROM_BITS(pisa_f16)
PISA_FROM_BITS(pisa_bf16)
#endif
