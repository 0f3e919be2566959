// The zeroing forms of SVE2p2, each beside the merging form that SVE2 has. The assembler supplies
// both encodings, so the compiler's own table is not trusted.
    .arch armv9-a+sve2p2+bf16
    .text

    .macro form name, to, from
    \name z0.\to, p0/z, z0.\from
    \name z1.\to, p0/m, z0.\from
    ret
    .endm

    .macro same_size name, sizes:vararg
    .irp size, \sizes
    form \name, \size, \size
    .endr
    .endm

    .globl zeroing_forms
zeroing_forms:
    .irp name, abs, neg, not, cnot, cls, clz, cnt, rbit, sqabs, sqneg
    same_size \name, b, h, s, d
    .endr
    .irp name, sxtb, uxtb, revb, fabs, fneg, fsqrt, frinta, frinti, frintm, frintn, frintp, frintx, frintz
    same_size \name, h, s, d
    .endr
    .irp name, flogb, frecpx, fcvtzs, fcvtzu, scvtf, ucvtf
    same_size \name, h, s, d
    .endr
    .irp name, sxth, uxth, revh
    same_size \name, s, d
    .endr
    .irp name, sxtw, uxtw, revw
    same_size \name, d
    .endr
    .irp name, fcvt, fcvtzs, fcvtzu, scvtf, ucvtf
    form \name, s, d
    form \name, d, s
    .endr
    .irp name, fcvt, fcvtzs, fcvtzu
    form \name, s, h
    form \name, d, h
    .endr
    .irp name, fcvt, scvtf, ucvtf
    form \name, h, s
    form \name, h, d
    .endr
    form bfcvt, h, s
    form fcvtx, s, d
    form fcvtlt, s, h
    form fcvtlt, d, s
    .word 0

// run_on_zeros(code, result, mask, source, fpcr)
    .globl run_on_zeros
run_on_zeros:
    mov x9, x30
    mrs x10, fpcr
    msr fpcr, x4
    ldr p0, [x2]
    ldr z0, [x3]
    mov z1.d, #0
    blr x0
    str z1, [x1]
    msr fpcr, x10
    ret x9

    .section .note.GNU-stack, "", @progbits
