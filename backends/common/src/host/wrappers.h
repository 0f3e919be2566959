#include <stddef.h>
#include <stdint.h>

#ifndef PISA_WRAPPERS_1
#define PISA_WRAPPERS_1

#ifdef __cplusplus
#define PISA_ASSERT(condition) static_assert(condition, #condition)
#else
#define PISA_ASSERT(condition) __extension__ _Static_assert(condition, #condition)
#endif
#define PISA_INLINE __attribute__((__unused__)) static inline

/* A parameter without a signature is only bytes, and its type is pisa_bytesN. No number converts
 * to that, so each call says what the bytes mean: pisa_f32(2.5f), pisa_u32(n), or for any size,
 * pisa_bytes16_from(&value). */
#define PISA_BYTES(size)                                                              \
    typedef struct pisa_bytes##size {                                                 \
        unsigned char bytes[size];                                                    \
    } pisa_bytes##size;                                                               \
    PISA_INLINE pisa_bytes##size pisa_bytes##size##_from(const void *pisa_source) {   \
        pisa_bytes##size pisa_result;                                                 \
        __builtin_memcpy(&pisa_result, pisa_source, size);                            \
        return pisa_result;                                                           \
    }
#define PISA_CONSTRUCTOR(name, type, size)                                            \
    PISA_INLINE pisa_bytes##size name(type pisa_value) { return pisa_bytes##size##_from(&pisa_value); }

PISA_BYTES(1)
PISA_BYTES(2)
PISA_BYTES(4)
PISA_BYTES(8)
PISA_CONSTRUCTOR(pisa_i8, int8_t, 1)
PISA_CONSTRUCTOR(pisa_u8, uint8_t, 1)
PISA_CONSTRUCTOR(pisa_i16, int16_t, 2)
PISA_CONSTRUCTOR(pisa_u16, uint16_t, 2)
PISA_CONSTRUCTOR(pisa_i32, int32_t, 4)
PISA_CONSTRUCTOR(pisa_u32, uint32_t, 4)
PISA_CONSTRUCTOR(pisa_f32, float, 4)
PISA_CONSTRUCTOR(pisa_i64, int64_t, 8)
PISA_CONSTRUCTOR(pisa_u64, uint64_t, 8)
PISA_CONSTRUCTOR(pisa_f64, double, 8)
PISA_CONSTRUCTOR(pisa_ptr, const void *, 8)

/* How much shared memory a parameter gets: pisa_shared(1024). */
typedef struct pisa_shared_size {
    uint32_t bytes;
} pisa_shared_size;
PISA_INLINE pisa_shared_size pisa_shared(uint32_t pisa_bytes) {
    pisa_shared_size pisa_result = {pisa_bytes};
    return pisa_result;
}

#endif
