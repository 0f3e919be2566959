// int launch_watching_registers(range, arguments, launcher)
    .equ UNUSUAL_FPCR, 0x1c80000 // toward zero, flushing

    .macro each_kept, action
    .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    \action x\n, mov, \n
    .endr
    .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    \action d\n, fmov, \n
    .endr
    .endm

    .macro mark reg, move, n
    str \reg, [sp, 8 * \n]
    mov x9, 1000 + \n
    \move \reg, x9
    .endm

    .macro check reg, move, n
    \move x9, \reg
    cmp x9, 1000 + \n
    csinv w0, w0, wzr, eq
    ldr \reg, [sp, 8 * \n]
    .endm

    .text
    .globl launch_watching_registers
    .type launch_watching_registers, @function
launch_watching_registers:
    str x30, [sp, -256]!
    each_kept mark
    mov x9, UNUSUAL_FPCR
    msr fpcr, x9
    blr x2
    mrs x10, fpcr
    mov x9, UNUSUAL_FPCR
    cmp x9, x10
    csinv w0, w0, wzr, eq
    msr fpcr, xzr
    each_kept check
    ldr x30, [sp]
    add sp, sp, 256
    ret

    .section .note.GNU-stack, "", @progbits
