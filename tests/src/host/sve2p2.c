/* QEMU does not know SVE2p2, so its instructions raise SIGILL. They are carried out here, on the
 * registers that the signal saved. */
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* A row of the table in zeroing.s. */
struct zeroing_form {
    uint32_t encoding; /* With every register field zero. */
    uint32_t merging_twin[2];
};

extern const struct zeroing_form zeroing_forms[];
void run_on_zeros(const uint32_t *code, uint8_t *result, const uint8_t *mask, const uint8_t *source, uint64_t fpcr);

static void *find_record(mcontext_t *machine, uint32_t magic) {
    uint8_t *at = machine->__reserved;
    for (;;) {
        struct _aarch64_ctx *record = (void *)at;
        if (record->magic == magic) return record;
        if (record->magic == 0) return NULL;
        at = record->magic == EXTRA_MAGIC ? (uint8_t *)((struct extra_context *)record)->datap : at + record->size;
    }
}

static unsigned field(uint32_t word, int low, int width) { return (word >> low) % (1u << width); }

static uint8_t *z_register(struct sve_context *sve, unsigned number) {
    return (uint8_t *)sve + SVE_SIG_ZREG_OFFSET(sve_vq_from_vl(sve->vl), number);
}

static uint8_t *p_register(struct sve_context *sve, unsigned number) {
    return (uint8_t *)sve + SVE_SIG_PREG_OFFSET(sve_vq_from_vl(sve->vl), number);
}

static bool first_true_element(mcontext_t *machine, struct sve_context *sve, uint32_t word) {
    if ((word & 0xff3fc200) != 0x25218000) return false;
    const uint8_t *governing = p_register(sve, field(word, 10, 4)), *tested = p_register(sve, field(word, 5, 4));
    unsigned size = field(word, 22, 2), destination = field(word, 0, 5);
    int64_t index = -1;
    for (int64_t element = sve->vl >> size; element-- > 0;) {
        unsigned bit = element << size;
        if (field(governing[bit / 8] & tested[bit / 8], bit % 8, 1)) index = element;
    }
    if (destination < 31) machine->regs[destination] = index;
    return true;
}

/* A zeroing instruction gives what its merging twin gives on a destination of zeros. */
static bool zeroing_unary(mcontext_t *machine, struct sve_context *sve, uint32_t word) {
    const struct zeroing_form *form = zeroing_forms;
    while (form->encoding && form->encoding != word >> 13 << 13) form++;
    if (!form->encoding) return false;
    struct fpsimd_context *simd = find_record(machine, FPSIMD_MAGIC);
    uint8_t *result = z_register(sve, field(word, 0, 5));
    run_on_zeros(form->merging_twin, result, p_register(sve, field(word, 10, 3)), z_register(sve, field(word, 5, 5)), simd->fpcr);
    /* Linux takes the low 128 bits from this record. */
    __builtin_memcpy(&simd->vregs[field(word, 0, 5)], result, 16);
    return true;
}

bool carry_out_sve2p2(mcontext_t *machine) {
    struct sve_context *sve = find_record(machine, SVE_MAGIC);
    uint32_t word = *(const uint32_t *)machine->pc;
    if (!sve || !(first_true_element(machine, sve, word) || zeroing_unary(machine, sve, word))) return false;
    machine->pc += 4;
    return true;
}
