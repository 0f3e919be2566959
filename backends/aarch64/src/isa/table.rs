//! One row for each instruction: its name, mnemonic, format, opcodes, feature, kind of work and traits.
//!
//! A name that starts with `Z` or `P` works on vectors or predicates, and one with `V` is of Advanced SIMD.
//! One that ends in `M` merges under a predicate; if it has a zeroing form, that is the next row, and ends in `Z`.

use super::Family::*;
use super::Feature;
use super::Size::{B, D, H, S};
use super::formats::*;
use super::row::*;

macro_rules! instructions {
    ($($name:ident = $mnemonic:literal, $format:ident, $words:expr, $feature:ident, $work:ident $(, $traits:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode { $($name,)* }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }

        static ROWS: [Row; Opcode::ALL.len()] = [$(Row {
            mnemonic: $mnemonic,
            format: &$format,
            words: $words,
            feature: Feature::$feature,
            work: Work::$work,
            traits: Traits(0 $(| Traits::$traits.0)*),
        }),*];
    };
}

impl Opcode {
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn is(self, traits: Traits) -> bool {
        self.row().traits.0 & traits.0 != 0
    }

    /// The SVE2p2 form of a merging unary operation, which zeroes inactive lanes and has no tied operand.
    pub fn zeroing(self) -> Option<Self> {
        let next = *Self::ALL.get(self as usize + 1)?;
        (next.row().feature == Feature::Sve2p2 && next.row().mnemonic == self.row().mnemonic).then_some(next)
    }
}

instructions! {
    // Scalar integers.
    Mov = "mov", R_FROM_M, wx(0x2a00_03e0), Base, Alu;
    MovSp = "mov", RR_SP, wx(0x1100_0000), Base, Alu;
    Movz = "movz", R_HALFWORD, wx(0x5280_0000), Base, Alu;
    Movn = "movn", R_HALFWORD, wx(0x1280_0000), Base, Alu;
    Movk = "movk", R_KEEP, wx(0x7280_0000), Base, Alu;
    Add = "add", RRR, wx(0x0b00_0000), Base, Alu;
    Sub = "sub", RRR, wx(0x4b00_0000), Base, Alu;
    Adds = "adds", RRR, wx(0x2b00_0000), Base, Alu, SETS_FLAGS;
    AddImm = "add", RR_ADDEND, wx(0x1100_0000), Base, Alu;
    SubImm = "sub", RR_ADDEND, wx(0x5100_0000), Base, Alu;
    SubsImm = "subs", RR_ADDEND_FLAGS, wx(0x7100_0000), Base, Alu, SETS_FLAGS;
    AddLsl = "add", RRR_LSL, wx(0x0b00_0000), Base, Alu;
    AddLsr = "add", RRR_LSR, wx(0x0b40_0000), Base, Alu;
    EorLsl = "eor", RRR_LSL, wx(0x4a00_0000), Base, Alu;
    EorLsr = "eor", RRR_LSR, wx(0x4a40_0000), Base, Alu;
    OrrLsl = "orr", RRR_LSL, wx(0x2a00_0000), Base, Alu;
    OrrLsr = "orr", RRR_LSR, wx(0x2a40_0000), Base, Alu;
    AddUxtw = "add", XXW_UXTW, only(D, 0x8b20_4000), Base, Alu;
    AddSxtw = "add", XXW_SXTW, only(D, 0x8b20_c000), Base, Alu;
    AddSp = "add", XXX_SP, only(D, 0x8b20_6000), Base, Alu;
    SubSp = "sub", XXX_SP, only(D, 0xcb20_6000), Base, Alu;
    Neg = "neg", R_FROM_M, wx(0x4b00_03e0), Base, Alu;
    Mvn = "mvn", R_FROM_M, wx(0x2a20_03e0), Base, Alu;
    Mul = "mul", RRR, wx(0x1b00_7c00), Base, Multiply;
    Sdiv = "sdiv", RRR, wx(0x1ac0_0c00), Base, Divide;
    Udiv = "udiv", RRR, wx(0x1ac0_0800), Base, Divide;
    Madd = "madd", RRRR, wx(0x1b00_0000), Base, Multiply;
    Msub = "msub", RRRR, wx(0x1b00_8000), Base, Multiply;
    Smull = "smull", XWW, only(D, 0x9b20_7c00), Base, Multiply;
    Umull = "umull", XWW, only(D, 0x9ba0_7c00), Base, Multiply;
    Smulh = "smulh", RRR, only(D, 0x9b40_7c00), Base, Multiply;
    Umulh = "umulh", RRR, only(D, 0x9bc0_7c00), Base, Multiply;
    And = "and", RRR, wx(0x0a00_0000), Base, Alu;
    Orr = "orr", RRR, wx(0x2a00_0000), Base, Alu;
    Eor = "eor", RRR, wx(0x4a00_0000), Base, Alu;
    Bic = "bic", RRR, wx(0x0a20_0000), Base, Alu;
    Orn = "orn", RRR, wx(0x2a20_0000), Base, Alu;
    Eon = "eon", RRR, wx(0x4a20_0000), Base, Alu;
    AndImm = "and", RR_MASK, wx(0x1200_0000), Base, Alu;
    OrrImm = "orr", RR_MASK, wx(0x3200_0000), Base, Alu;
    EorImm = "eor", RR_MASK, wx(0x5200_0000), Base, Alu;
    Lsl = "lsl", RRR, wx(0x1ac0_2000), Base, Alu;
    Lsr = "lsr", RRR, wx(0x1ac0_2400), Base, Alu;
    Asr = "asr", RRR, wx(0x1ac0_2800), Base, Alu;
    Ror = "ror", RRR, wx(0x1ac0_2c00), Base, Alu;
    LslImm = "lsl", RR_LEFT, bitfield(0x5300_0000), Base, Alu;
    LsrImm = "lsr", RR_RIGHT, wx_with(0x8040_8000, 0x5300_7c00), Base, Alu;
    AsrImm = "asr", RR_RIGHT, wx_with(0x8040_8000, 0x1300_7c00), Base, Alu;
    Extr = "extr", RRR_BIT, bitfield(0x1380_0000), Base, Alu;
    Sbfx = "sbfx", RR_EXTRACT, bitfield(0x1300_0000), Base, Alu;
    Bfi = "bfi", RR_INSERT, bitfield(0x3300_0000), Base, Alu;
    Sxtw = "sxtw", R_FROM_W, only(D, 0x9340_7c00), Base, Alu;
    Clz = "clz", RR, wx(0x5ac0_1000), Base, Alu;
    Rbit = "rbit", RR, wx(0x5ac0_0000), Base, Alu;
    Cmp = "cmp", COMPARE, wx(0x6b00_001f), Base, Alu, SETS_FLAGS;
    CmpImm = "cmp", COMPARE_ADDEND, wx(0x7100_001f), Base, Alu, SETS_FLAGS;
    CmnImm = "cmn", COMPARE_ADDEND, wx(0x3100_001f), Base, Alu, SETS_FLAGS;
    TstImm = "tst", COMPARE_MASK, wx(0x7200_001f), Base, Alu, SETS_FLAGS;
    Ccmp = "ccmp", COMPARE_IF, wx(0x7a40_0000), Base, Alu, SETS_FLAGS, READS_FLAGS;
    Csel = "csel", RRR_IF, wx(0x1a80_0000), Base, Alu, READS_FLAGS;
    Csinc = "csinc", RRR_IF, wx(0x1a80_0400), Base, Alu, READS_FLAGS;
    Csinv = "csinv", RRR_IF, wx(0x5a80_0000), Base, Alu, READS_FLAGS;
    Csneg = "csneg", RRR_IF, wx(0x5a80_0400), Base, Alu, READS_FLAGS;
    Cset = "cset", R_IF, wx(0x1a9f_07e0), Base, Alu, READS_FLAGS;
    Csetm = "csetm", R_IF, wx(0x5a9f_03e0), Base, Alu, READS_FLAGS;

    // Control.
    B = "b", FAR, any(0x1400_0000), Base, Control, PINNED;
    Bl = "bl", FAR, any(0x9400_0000), Base, Control, PINNED;
    BCond = "b.I", NEAR_IF, any(0x5400_0000), Base, Control, PINNED, READS_FLAGS;
    Cbz = "cbz", NEAR_ZERO, wx(0x3400_0000), Base, Control, PINNED;
    Cbnz = "cbnz", NEAR_ZERO, wx(0x3500_0000), Base, Control, PINNED;
    Tbz = "tbz", NEAR_BIT, same(S, D, 0x3600_0000), Base, Control, PINNED;
    Tbnz = "tbnz", NEAR_BIT, same(S, D, 0x3700_0000), Base, Control, PINNED;
    Blr = "blr", INDIRECT, any(0xd63f_0000), Base, Control, PINNED;
    Ret = "ret", NOTHING, any(0xd65f_03c0), Base, Control, PINNED;
    Nop = "nop", NOTHING, any(0xd503_201f), Base, Alu;
    BtiCall = "bti", CALL_TARGET, any(0xd503_245f), Base, Control, PINNED;
    Paciasp = "paciasp", NOTHING, any(0xd503_233f), Base, Control, PINNED;
    Autiasp = "autiasp", NOTHING, any(0xd503_23bf), Base, Control, PINNED;
    Pacia1716 = "pacia1716", NOTHING, any(0xd503_211f), Base, Control, PINNED;
    Adr = "adr", NEAR_ADDRESS, only(D, 0x1000_0000), Base, Alu;
    Adrp = "adrp", PAGE, only(D, 0x9000_0000), Base, Alu;
    ReadFpcr = "mrs", FROM_FPCR, only(D, 0xd53b_4400), Base, Control, PINNED;
    WriteFpcr = "msr", TO_FPCR, only(D, 0xd51b_4400), Base, Control, PINNED;
    ReadFpsr = "mrs", FROM_FPSR, only(D, 0xd53b_4420), Base, Control, PINNED;
    WriteFpsr = "msr", TO_FPSR, only(D, 0xd51b_4420), Base, Control, PINNED;
    Smstart = "smstart", STREAMING_MODE, any(0xd503_437f), Sme, Control, PINNED;
    Smstop = "smstop", STREAMING_MODE, any(0xd503_427f), Sme, Control, PINNED;
    Dmb = "dmb", INNER_SHAREABLE, any(0xd503_3bbf), Base, Control, PINNED;
    DmbLoads = "dmb", INNER_SHAREABLE_LOADS, any(0xd503_39bf), Base, Control, PINNED;

    // Scalar memory. The size is that of the access.
    Ldr = "ldrB", LOAD, access(0x3940_0000), Base, Load, LOADS;
    Ldur = "ldurB", LOAD_UNSCALED, access(0x3840_0000), Base, Load, LOADS;
    LdrAdded = "ldrB", LOAD_ADDED, access(0x3860_6800), Base, Load, LOADS;
    LdrIndexed = "ldrB", LOAD_INDEXED, access(0x3860_7800), Base, Load, LOADS;
    LdrUxtw = "ldrB", LOAD_UXTW, access(0x3860_5800), Base, Load, LOADS;
    LdrSxtw = "ldrB", LOAD_SXTW, access(0x3860_d800), Base, Load, LOADS;
    Ldp = "ldp", LOAD_PAIR, wx(0x2940_0000), Base, Load, LOADS;
    LdpPop = "ldp", POP_PAIR, wx(0x28c0_0000), Base, Load, LOADS, PINNED;
    Str = "strB", STORE, access(0x3900_0000), Base, Store, STORES;
    Stur = "sturB", STORE_UNSCALED, access(0x3800_0000), Base, Store, STORES;
    Stp = "stp", STORE_PAIR, wx(0x2900_0000), Base, Store, STORES;
    StpPush = "stp", PUSH_PAIR, wx(0x2980_0000), Base, Store, STORES, PINNED;
    FLdr = "ldr", F_LOAD, access(0x3d40_0000), Base, VectorLoad, LOADS;
    FLdrIndexed = "ldr", F_LOAD_INDEXED, access(0x3c60_7800), Base, VectorLoad, LOADS;
    FLdrUxtw = "ldr", F_LOAD_UXTW, access(0x3c60_5800), Base, VectorLoad, LOADS;
    FLdrSxtw = "ldr", F_LOAD_SXTW, access(0x3c60_d800), Base, VectorLoad, LOADS;
    FStr = "str", F_STORE, access(0x3d00_0000), Base, Store, STORES;
    QLdr = "ldr", Q_LOAD, only(D, 0x3dc0_0000), Base, VectorLoad, LOADS;
    QLdur = "ldur", Q_LOAD_UNSCALED, only(D, 0x3cc0_0000), Base, VectorLoad, LOADS;
    QStr = "str", Q_STORE, only(D, 0x3d80_0000), Base, Store, STORES;
    QStur = "stur", Q_STORE_UNSCALED, only(D, 0x3c80_0000), Base, Store, STORES;
    QStp = "stp", Q_STORE_PAIR, only(D, 0xad00_0000), Base, Store, STORES;
    FLdp = "ldp", F_LOAD_PAIR, only(D, 0x6d40_0000), Base, VectorLoad, LOADS;
    FStp = "stp", F_STORE_PAIR, only(D, 0x6d00_0000), Base, Store, STORES;
    Ldar = "ldarB", LOAD_PLAIN, access(0x08df_fc00), Base, Load, LOADS, PINNED;
    Stlr = "stlrB", STORE_PLAIN, access(0x089f_fc00), Base, Store, STORES, PINNED;
    Ldadd = "ldaddIB", ATOMIC, access(0x3820_0000), Lse, Load, LOADS, STORES, PINNED;
    Ldclr = "ldclrIB", ATOMIC, access(0x3820_1000), Lse, Load, LOADS, STORES, PINNED;
    Ldeor = "ldeorIB", ATOMIC, access(0x3820_2000), Lse, Load, LOADS, STORES, PINNED;
    Ldset = "ldsetIB", ATOMIC, access(0x3820_3000), Lse, Load, LOADS, STORES, PINNED;
    Ldsmax = "ldsmaxIB", ATOMIC, access(0x3820_4000), Lse, Load, LOADS, STORES, PINNED;
    Ldsmin = "ldsminIB", ATOMIC, access(0x3820_5000), Lse, Load, LOADS, STORES, PINNED;
    Ldumax = "ldumaxIB", ATOMIC, access(0x3820_6000), Lse, Load, LOADS, STORES, PINNED;
    Ldumin = "lduminIB", ATOMIC, access(0x3820_7000), Lse, Load, LOADS, STORES, PINNED;
    Swp = "swpIB", ATOMIC, access(0x3820_8000), Lse, Load, LOADS, STORES, PINNED;
    Cas = "casIB", CAS, access(0x08a0_7c00), Lse, Load, LOADS, STORES, PINNED;
    Casp = "caspI", CAS_PAIR, only(D, 0x4820_7c00), Lse, Load, LOADS, STORES, PINNED;

    // From a vector to an integer register.
    FmovToInt = "fmov", R_FROM_F, bitfield(0x1e26_0000), Base, Transfer;

    // Floats in the low 128 bits of vectors.
    VFadd = "fadd", VVV, simd_float(0x4e20_d400), Base, FloatAdd, ROUNDS, NOT_STREAMING;
    VFsub = "fsub", VVV, simd_float(0x4ea0_d400), Base, FloatAdd, ROUNDS, NOT_STREAMING;
    VFmul = "fmul", VVV, simd_float(0x6e20_dc00), Base, FloatMultiply, ROUNDS, NOT_STREAMING;
    VFmla = "fmla", VVV_ACCUMULATE, simd_float(0x4e20_cc00), Base, FloatFused, ROUNDS, NOT_STREAMING, NO_PREFIX;

    // Vector moves and permutations.
    ZMov = "mov", Z_MOVE, any(0x0460_3000), Sve, VectorAlu;
    ZMovprfx = "movprfx", Z_PREFIX, any(0x0420_bc00), Sve, VectorAlu;
    ZDup = "dup", Z_FROM_R, bhsd(0x0520_3800), Sve, Transfer;
    ZDupImm = "dup", Z_FROM_INTEGER, bhsd(0x2538_c000), Sve, VectorAlu;
    ZDupm = "dupm", Z_FROM_MASK, any(0x05c0_0000), Sve, VectorAlu;
    ZFdup = "fdup", Z_FROM_FLOAT, hsd(0x2539_c000), Sve, VectorAlu;
    ZCpyImm = "cpy", COPY_INTEGER, bhsd(0x0510_4000), Sve, VectorAlu;
    ZCpyImmZeroing = "cpy", COPY_INTEGER_ZEROING, bhsd(0x0510_0000), Sve, VectorAlu;
    ZSel = "sel", SELECT, bhsd(0x0520_c000), Sve, VectorAlu;
    ZIndexImmImm = "index", INDEX_II, bhsd(0x0420_4000), Sve, VectorAlu;
    ZZip1 = "zip1", ZZZ, bhsd(0x0520_6000), Sve, VectorAlu;
    ZZip2 = "zip2", ZZZ, bhsd(0x0520_6400), Sve, VectorAlu;
    ZUzp1 = "uzp1", ZZZ, bhsd(0x0520_6800), Sve, VectorAlu;
    ZUzp2 = "uzp2", ZZZ, bhsd(0x0520_6c00), Sve, VectorAlu;
    ZTrn1 = "trn1", ZZZ, bhsd(0x0520_7000), Sve, VectorAlu;
    ZSunpklo = "sunpklo", ZZ_WIDEN, hsd(0x0530_3800), Sve, VectorAlu;
    ZSunpkhi = "sunpkhi", ZZ_WIDEN, hsd(0x0531_3800), Sve, VectorAlu;
    ZUunpklo = "uunpklo", ZZ_WIDEN, hsd(0x0532_3800), Sve, VectorAlu;
    ZUunpkhi = "uunpkhi", ZZ_WIDEN, hsd(0x0533_3800), Sve, VectorAlu;
    ZRev = "rev", ZZ, bhsd(0x0538_3800), Sve, VectorAlu;
    ZTbl = "tbl", ZZZ_TABLE, bhsd(0x0520_3000), Sve, VectorAlu;
    ZLastb = "lastb", R_FROM_LANE, bhsd(0x0521_a000), Sve, Reduce;

    // Vector integers, in every lane.
    ZAdd = "add", ZZZ, bhsd(0x0420_0000), Sve, VectorAlu;
    ZSub = "sub", ZZZ, bhsd(0x0420_0400), Sve, VectorAlu;
    ZMul = "mul", ZZZ, bhsd(0x0420_6000), Sve2, VectorMultiply;
    ZSmulh = "smulh", ZZZ, bhsd(0x0420_6800), Sve2, VectorMultiply;
    ZUmulh = "umulh", ZZZ, bhsd(0x0420_6c00), Sve2, VectorMultiply;
    ZSqadd = "sqadd", ZZZ, bhsd(0x0420_1000), Sve, VectorAlu;
    ZSqsub = "sqsub", ZZZ, bhsd(0x0420_1800), Sve, VectorAlu;
    ZAddImm = "add", Z_ADDEND, bhsd(0x2520_c000), Sve, VectorAlu;
    ZSubImm = "sub", Z_ADDEND, bhsd(0x2521_c000), Sve, VectorAlu;
    ZSubrImm = "subr", Z_ADDEND, bhsd(0x2523_c000), Sve, VectorAlu;
    ZMulImm = "mul", Z_SIGNED, bhsd(0x2530_c000), Sve, VectorMultiply;
    ZSminImm = "smin", Z_SIGNED, bhsd(0x252a_c000), Sve, VectorAlu;
    ZSmaxImm = "smax", Z_SIGNED, bhsd(0x2528_c000), Sve, VectorAlu;
    ZUminImm = "umin", Z_UNSIGNED, bhsd(0x252b_c000), Sve, VectorAlu;
    ZUmaxImm = "umax", Z_UNSIGNED, bhsd(0x2529_c000), Sve, VectorAlu;
    ZAdr = "adr", ZZZ_ADDRESS, sd(0x0420_a000), Sve, VectorAlu, NOT_STREAMING;
    ZAnd = "and", ZZZ_BITS, any(0x0420_3000), Sve, VectorAlu;
    ZOrr = "orr", ZZZ_BITS, any(0x0460_3000), Sve, VectorAlu;
    ZEor = "eor", ZZZ_BITS, any(0x04a0_3000), Sve, VectorAlu;
    ZBic = "bic", ZZZ_BITS, any(0x04e0_3000), Sve, VectorAlu;
    ZAndImm = "and", Z_MASK, any(0x0580_0000), Sve, VectorAlu;
    ZOrrImm = "orr", Z_MASK, any(0x0500_0000), Sve, VectorAlu;
    ZEorImm = "eor", Z_MASK, any(0x0540_0000), Sve, VectorAlu;
    ZBsl = "bsl", ZZZ_TERNARY_BITS, any(0x0420_3c00), Sve2, VectorAlu;
    ZEor3 = "eor3", ZZZ_TERNARY_BITS, any(0x0420_3800), Sve2, VectorAlu;
    ZLslImm = "lsl", ZZ_LEFT, any(0x0420_9c00), Sve, VectorAlu;
    ZLsrImm = "lsr", ZZ_RIGHT, any(0x0420_9400), Sve, VectorAlu;
    ZAsrImm = "asr", ZZ_RIGHT, any(0x0420_9000), Sve, VectorAlu;
    ZUsra = "usra", ZZ_RIGHT_INTO, any(0x4500_e400), Sve2, VectorAlu;
    ZSsra = "ssra", ZZ_RIGHT_INTO, any(0x4500_e000), Sve2, VectorAlu;
    ZXar = "xar", ZZ_ROTATE, any(0x0420_3400), Sve2, VectorAlu;
    ZUmlalb = "umlalb", ZZZ_WIDEN_INTO, hsd(0x4400_4800), Sve2, VectorMultiply;
    ZSdot = "sdot", ZZZ_DOT, only(S, 0x4480_0000), Sve, VectorMultiply;
    ZUdot = "udot", ZZZ_DOT, only(S, 0x4480_0400), Sve, VectorMultiply;
    ZUsdot = "usdot", ZZZ_DOT, only(S, 0x4480_7800), I8mm, VectorMultiply;

    // Vector integers, in the active lanes.
    ZAddM = "add", BINARY, bhsd(0x0400_0000), Sve, VectorAlu;
    ZSubM = "sub", BINARY, bhsd(0x0401_0000), Sve, VectorAlu;
    ZMulM = "mul", BINARY, bhsd(0x0410_0000), Sve, VectorMultiply;
    ZSmulhM = "smulh", BINARY, bhsd(0x0412_0000), Sve, VectorMultiply;
    ZUmulhM = "umulh", BINARY, bhsd(0x0413_0000), Sve, VectorMultiply;
    ZSminM = "smin", BINARY, bhsd(0x040a_0000), Sve, VectorAlu;
    ZSmaxM = "smax", BINARY, bhsd(0x0408_0000), Sve, VectorAlu;
    ZUminM = "umin", BINARY, bhsd(0x040b_0000), Sve, VectorAlu;
    ZUmaxM = "umax", BINARY, bhsd(0x0409_0000), Sve, VectorAlu;
    ZAndM = "and", BINARY, bhsd(0x041a_0000), Sve, VectorAlu;
    ZOrrM = "orr", BINARY, bhsd(0x0418_0000), Sve, VectorAlu;
    ZEorM = "eor", BINARY, bhsd(0x0419_0000), Sve, VectorAlu;
    ZLslM = "lsl", BINARY, bhsd(0x0413_8000), Sve, VectorAlu;
    ZLsrM = "lsr", BINARY, bhsd(0x0411_8000), Sve, VectorAlu;
    ZAsrM = "asr", BINARY, bhsd(0x0410_8000), Sve, VectorAlu;
    ZLslrM = "lslr", BINARY, bhsd(0x0417_8000), Sve, VectorAlu;
    ZLsrrM = "lsrr", BINARY, bhsd(0x0415_8000), Sve, VectorAlu;
    ZAsrrM = "asrr", BINARY, bhsd(0x0414_8000), Sve, VectorAlu;
    ZSdivM = "sdiv", BINARY, sd(0x0414_0000), Sve, Divide;
    ZUdivM = "udiv", BINARY, sd(0x0415_0000), Sve, Divide;
    ZSdivrM = "sdivr", BINARY, sd(0x0416_0000), Sve, Divide;
    ZUdivrM = "udivr", BINARY, sd(0x0417_0000), Sve, Divide;
    ZMlaM = "mla", ACCUMULATE, bhsd(0x0400_4000), Sve, VectorMultiply;
    ZMlsM = "mls", ACCUMULATE, bhsd(0x0400_6000), Sve, VectorMultiply;
    ZMadM = "mad", MULTIPLY_ADD, bhsd(0x0400_c000), Sve, VectorMultiply;
    ZMsbM = "msb", MULTIPLY_ADD, bhsd(0x0400_e000), Sve, VectorMultiply;
    ZAbsM = "abs", UNARY, bhsd(0x0416_a000), Sve, VectorAlu;
    ZAbsZ = "abs", ZEROING, bhsd(0x0406_a000), Sve2p2, VectorAlu;
    ZNegM = "neg", UNARY, bhsd(0x0417_a000), Sve, VectorAlu;
    ZNegZ = "neg", ZEROING, bhsd(0x0407_a000), Sve2p2, VectorAlu;
    ZNotM = "not", UNARY, bhsd(0x041e_a000), Sve, VectorAlu;
    ZNotZ = "not", ZEROING, bhsd(0x040e_a000), Sve2p2, VectorAlu;
    ZClzM = "clz", UNARY, bhsd(0x0419_a000), Sve, VectorAlu;
    ZClzZ = "clz", ZEROING, bhsd(0x0409_a000), Sve2p2, VectorAlu;
    ZCntM = "cnt", UNARY, bhsd(0x041a_a000), Sve, VectorAlu;
    ZCntZ = "cnt", ZEROING, bhsd(0x040a_a000), Sve2p2, VectorAlu;
    ZRevbM = "revb", UNARY, sd(0x0524_8000), Sve, VectorAlu;
    ZRbitM = "rbit", UNARY, bhsd(0x0527_8000), Sve, VectorAlu;
    ZRbitZ = "rbit", ZEROING, bhsd(0x0527_a000), Sve2p2, VectorAlu;
    ZSxtbM = "sxtb", UNARY, hsd(0x0410_a000), Sve, VectorAlu;
    ZSxtbZ = "sxtb", ZEROING, hsd(0x0400_a000), Sve2p2, VectorAlu;
    ZSxthM = "sxth", UNARY, sd(0x0412_a000), Sve, VectorAlu;
    ZSxthZ = "sxth", ZEROING, sd(0x0402_a000), Sve2p2, VectorAlu;
    ZHistcnt = "histcnt", COUNT_MATCHES, sd(0x4520_c000), Sve2, VectorAlu, NOT_STREAMING;
    ZUaddv = "uaddv", REDUCE_WIDE, bhsd(0x0401_2000), Sve, Reduce;
    ZSminv = "sminv", REDUCE, bhsd(0x040a_2000), Sve, Reduce;
    ZSmaxv = "smaxv", REDUCE, bhsd(0x0408_2000), Sve, Reduce;
    ZUminv = "uminv", REDUCE, bhsd(0x040b_2000), Sve, Reduce;
    ZUmaxv = "umaxv", REDUCE, bhsd(0x0409_2000), Sve, Reduce;
    ZAndv = "andv", REDUCE, bhsd(0x041a_2000), Sve, Reduce;
    ZOrv = "orv", REDUCE, bhsd(0x0418_2000), Sve, Reduce;
    ZEorv = "eorv", REDUCE, bhsd(0x0419_2000), Sve, Reduce;

    // Vector floats.
    ZFadd = "fadd", ZZZ, hsd(0x6500_0000), Sve, FloatAdd, ROUNDS;
    ZFsub = "fsub", ZZZ, hsd(0x6500_0400), Sve, FloatAdd, ROUNDS;
    ZFmul = "fmul", ZZZ, hsd(0x6500_0800), Sve, FloatMultiply, ROUNDS;
    ZFrsqrte = "frsqrte", ZZ, hsd(0x650f_3000), Sve, Convert, ROUNDS;
    ZFaddM = "fadd", BINARY, hsd(0x6500_8000), Sve, FloatAdd, ROUNDS;
    ZFsubM = "fsub", BINARY, hsd(0x6501_8000), Sve, FloatAdd, ROUNDS;
    ZFmulM = "fmul", BINARY, hsd(0x6502_8000), Sve, FloatMultiply, ROUNDS;
    ZFdivM = "fdiv", BINARY, hsd(0x650d_8000), Sve, FloatDivide, ROUNDS;
    ZFdivrM = "fdivr", BINARY, hsd(0x650c_8000), Sve, FloatDivide, ROUNDS;
    ZFscaleM = "fscale", BINARY, hsd(0x6509_8000), Sve, FloatMultiply, ROUNDS;
    ZFminM = "fmin", BINARY, hsd(0x6507_8000), Sve, FloatAdd;
    ZFmaxM = "fmax", BINARY, hsd(0x6506_8000), Sve, FloatAdd;
    ZFminnmM = "fminnm", BINARY, hsd(0x6505_8000), Sve, FloatAdd;
    ZFmaxnmM = "fmaxnm", BINARY, hsd(0x6504_8000), Sve, FloatAdd;
    ZFminnmImmM = "fminnm", ZERO_OR_ONE, hsd(0x651d_8000), Sve, FloatAdd;
    ZFmaxnmImmM = "fmaxnm", ZERO_OR_ONE, hsd(0x651c_8000), Sve, FloatAdd;
    ZFmlaM = "fmla", ACCUMULATE, hsd(0x6520_0000), Sve, FloatFused, ROUNDS;
    ZFmlsM = "fmls", ACCUMULATE, hsd(0x6520_2000), Sve, FloatFused, ROUNDS;
    ZFnmlaM = "fnmla", ACCUMULATE, hsd(0x6520_4000), Sve, FloatFused, ROUNDS;
    ZFnmlsM = "fnmls", ACCUMULATE, hsd(0x6520_6000), Sve, FloatFused, ROUNDS;
    ZFmadM = "fmad", ACCUMULATE, hsd(0x6520_8000), Sve, FloatFused, ROUNDS;
    ZFmsbM = "fmsb", ACCUMULATE, hsd(0x6520_a000), Sve, FloatFused, ROUNDS;
    ZFnmadM = "fnmad", ACCUMULATE, hsd(0x6520_c000), Sve, FloatFused, ROUNDS;
    ZFnmsbM = "fnmsb", ACCUMULATE, hsd(0x6520_e000), Sve, FloatFused, ROUNDS;
    ZFabsM = "fabs", UNARY, hsd(0x041c_a000), Sve, FloatAdd;
    ZFabsZ = "fabs", ZEROING, hsd(0x040c_a000), Sve2p2, FloatAdd;
    ZFnegM = "fneg", UNARY, hsd(0x041d_a000), Sve, FloatAdd;
    ZFnegZ = "fneg", ZEROING, hsd(0x040d_a000), Sve2p2, FloatAdd;
    ZFrintnM = "frintn", UNARY, hsd(0x6500_a000), Sve, Convert;
    ZFrintnZ = "frintn", ZEROING, hsd(0x6418_8000), Sve2p2, Convert;
    ZFrintmM = "frintm", UNARY, hsd(0x6502_a000), Sve, Convert;
    ZFrintmZ = "frintm", ZEROING, hsd(0x6418_c000), Sve2p2, Convert;
    ZFrintpM = "frintp", UNARY, hsd(0x6501_a000), Sve, Convert;
    ZFrintpZ = "frintp", ZEROING, hsd(0x6418_a000), Sve2p2, Convert;
    ZFrintzM = "frintz", UNARY, hsd(0x6503_a000), Sve, Convert;
    ZFrintzZ = "frintz", ZEROING, hsd(0x6418_e000), Sve2p2, Convert;
    ZFrintaM = "frinta", UNARY, hsd(0x6504_a000), Sve, Convert;
    ZFrintaZ = "frinta", ZEROING, hsd(0x6419_8000), Sve2p2, Convert;
    ZFsqrtM = "fsqrt", UNARY, hsd(0x650d_a000), Sve, FloatDivide, ROUNDS;
    ZFsqrtZ = "fsqrt", ZEROING, hsd(0x641b_a000), Sve2p2, FloatDivide, ROUNDS;
    ZFcvtM = "fcvt", UNARY, pairs(&[(H, S, 0x6588_a000), (H, D, 0x65c8_a000), (S, H, 0x6589_a000), (S, D, 0x65ca_a000), (D, H, 0x65c9_a000), (D, S, 0x65cb_a000)]), Sve, Convert, ROUNDS;
    ZFcvtZ = "fcvt", ZEROING, pairs(&[(H, S, 0x649a_8000), (H, D, 0x64da_8000), (S, H, 0x649a_a000), (S, D, 0x64da_c000), (D, H, 0x64da_a000), (D, S, 0x64da_e000)]), Sve2p2, Convert, ROUNDS;
    ZBfcvtM = "bfcvt", UNARY, pairs(&[(H, S, 0x658a_a000)]), Bf16, Convert, ROUNDS;
    ZBfcvtZ = "bfcvt", ZEROING, pairs(&[(H, S, 0x649a_c000)]), Sve2p2, Convert, ROUNDS;
    ZFcvtxM = "fcvtx", UNARY, pairs(&[(S, D, 0x650a_a000)]), Sve2, Convert;
    ZFcvtxZ = "fcvtx", ZEROING, pairs(&[(S, D, 0x641a_c000)]), Sve2p2, Convert;
    ZFcvtzsM = "fcvtzs", UNARY, pairs(&[(H, H, 0x655a_a000), (S, H, 0x655c_a000), (D, H, 0x655e_a000), (S, S, 0x659c_a000), (D, S, 0x65dc_a000), (S, D, 0x65d8_a000), (D, D, 0x65de_a000)]), Sve, Convert;
    ZFcvtzsZ = "fcvtzs", ZEROING, pairs(&[(H, H, 0x645e_c000), (S, H, 0x645f_8000), (D, H, 0x645f_c000), (S, S, 0x649f_8000), (D, S, 0x64df_8000), (S, D, 0x64de_8000), (D, D, 0x64df_c000)]), Sve2p2, Convert;
    ZFcvtzuM = "fcvtzu", UNARY, pairs(&[(H, H, 0x655b_a000), (S, H, 0x655d_a000), (D, H, 0x655f_a000), (S, S, 0x659d_a000), (D, S, 0x65dd_a000), (S, D, 0x65d9_a000), (D, D, 0x65df_a000)]), Sve, Convert;
    ZFcvtzuZ = "fcvtzu", ZEROING, pairs(&[(H, H, 0x645e_e000), (S, H, 0x645f_a000), (D, H, 0x645f_e000), (S, S, 0x649f_a000), (D, S, 0x64df_a000), (S, D, 0x64de_a000), (D, D, 0x64df_e000)]), Sve2p2, Convert;
    ZScvtfM = "scvtf", UNARY, pairs(&[(H, H, 0x6552_a000), (H, S, 0x6554_a000), (H, D, 0x6556_a000), (S, S, 0x6594_a000), (D, S, 0x65d0_a000), (S, D, 0x65d4_a000), (D, D, 0x65d6_a000)]), Sve, Convert, ROUNDS;
    ZScvtfZ = "scvtf", ZEROING, pairs(&[(H, H, 0x645c_c000), (H, S, 0x645d_8000), (H, D, 0x645d_c000), (S, S, 0x649d_8000), (D, S, 0x64dc_8000), (S, D, 0x64dd_8000), (D, D, 0x64dd_c000)]), Sve2p2, Convert, ROUNDS;
    ZUcvtfM = "ucvtf", UNARY, pairs(&[(H, H, 0x6553_a000), (H, S, 0x6555_a000), (H, D, 0x6557_a000), (S, S, 0x6595_a000), (D, S, 0x65d1_a000), (S, D, 0x65d5_a000), (D, D, 0x65d7_a000)]), Sve, Convert, ROUNDS;
    ZUcvtfZ = "ucvtf", ZEROING, pairs(&[(H, H, 0x645c_e000), (H, S, 0x645d_a000), (H, D, 0x645d_e000), (S, S, 0x649d_a000), (D, S, 0x64dc_a000), (S, D, 0x64dd_a000), (D, D, 0x64dd_e000)]), Sve2p2, Convert, ROUNDS;

    // Comparisons, which give false in inactive lanes.
    ZCmpeq = "cmpeq", Z_COMPARE, bhsd(0x2400_a000), Sve, Compare, SETS_FLAGS;
    ZCmpne = "cmpne", Z_COMPARE, bhsd(0x2400_a010), Sve, Compare, SETS_FLAGS;
    ZCmpgt = "cmpgt", Z_COMPARE, bhsd(0x2400_8010), Sve, Compare, SETS_FLAGS;
    ZCmpge = "cmpge", Z_COMPARE, bhsd(0x2400_8000), Sve, Compare, SETS_FLAGS;
    ZCmphi = "cmphi", Z_COMPARE, bhsd(0x2400_0010), Sve, Compare, SETS_FLAGS;
    ZCmphs = "cmphs", Z_COMPARE, bhsd(0x2400_0000), Sve, Compare, SETS_FLAGS;
    ZCmpeqImm = "cmpeq", Z_COMPARE_SIGNED, bhsd(0x2500_8000), Sve, Compare, SETS_FLAGS;
    ZCmpneImm = "cmpne", Z_COMPARE_SIGNED, bhsd(0x2500_8010), Sve, Compare, SETS_FLAGS;
    ZCmpgtImm = "cmpgt", Z_COMPARE_SIGNED, bhsd(0x2500_0010), Sve, Compare, SETS_FLAGS;
    ZCmpgeImm = "cmpge", Z_COMPARE_SIGNED, bhsd(0x2500_0000), Sve, Compare, SETS_FLAGS;
    ZCmpltImm = "cmplt", Z_COMPARE_SIGNED, bhsd(0x2500_2000), Sve, Compare, SETS_FLAGS;
    ZCmpleImm = "cmple", Z_COMPARE_SIGNED, bhsd(0x2500_2010), Sve, Compare, SETS_FLAGS;
    ZCmphiImm = "cmphi", Z_COMPARE_UNSIGNED, bhsd(0x2420_0010), Sve, Compare, SETS_FLAGS;
    ZCmphsImm = "cmphs", Z_COMPARE_UNSIGNED, bhsd(0x2420_0000), Sve, Compare, SETS_FLAGS;
    ZCmploImm = "cmplo", Z_COMPARE_UNSIGNED, bhsd(0x2420_2000), Sve, Compare, SETS_FLAGS;
    ZCmplsImm = "cmpls", Z_COMPARE_UNSIGNED, bhsd(0x2420_2010), Sve, Compare, SETS_FLAGS;
    ZFcmeq = "fcmeq", Z_COMPARE, hsd(0x6500_6000), Sve, Compare;
    ZFcmne = "fcmne", Z_COMPARE, hsd(0x6500_6010), Sve, Compare;
    ZFcmgt = "fcmgt", Z_COMPARE, hsd(0x6500_4010), Sve, Compare;
    ZFcmge = "fcmge", Z_COMPARE, hsd(0x6500_4000), Sve, Compare;
    ZFcmuo = "fcmuo", Z_COMPARE, hsd(0x6500_c000), Sve, Compare;
    ZFacgt = "facgt", Z_COMPARE, hsd(0x6500_e010), Sve, Compare;
    ZFacge = "facge", Z_COMPARE, hsd(0x6500_c010), Sve, Compare;
    ZFcmeqZero = "fcmeq", Z_COMPARE_ZERO, hsd(0x6512_2000), Sve, Compare;
    ZFcmneZero = "fcmne", Z_COMPARE_ZERO, hsd(0x6513_2000), Sve, Compare;
    ZFcmgtZero = "fcmgt", Z_COMPARE_ZERO, hsd(0x6510_2010), Sve, Compare;
    ZFcmgeZero = "fcmge", Z_COMPARE_ZERO, hsd(0x6510_2000), Sve, Compare;
    ZFcmltZero = "fcmlt", Z_COMPARE_ZERO, hsd(0x6511_2000), Sve, Compare;
    ZFcmleZero = "fcmle", Z_COMPARE_ZERO, hsd(0x6511_2010), Sve, Compare;

    // Predicates.
    Ptrue = "ptrue", P_PATTERN, bhsd(0x2518_e000), Sve, Mask;
    Pfalse = "pfalse", P_ALONE, any(0x2518_e400), Sve, Mask;
    Whilelo = "whilelo", P_WHILE, bhsd(0x2520_1c00), Sve, Mask, SETS_FLAGS;
    PMov = "mov", P_MOVE, any(0x2580_4000), Sve, Mask;
    PNot = "not", P_NOT, any(0x2500_4200), Sve, Mask;
    PNots = "nots", P_NOT, any(0x2540_4200), Sve, Mask, SETS_FLAGS;
    PAnd = "and", P_LOGIC, any(0x2500_4000), Sve, Mask;
    POrr = "orr", P_LOGIC, any(0x2580_4000), Sve, Mask;
    PEor = "eor", P_LOGIC, any(0x2500_4200), Sve, Mask;
    PAnds = "ands", P_LOGIC, any(0x2540_4000), Sve, Mask, SETS_FLAGS;
    POrrs = "orrs", P_LOGIC, any(0x25c0_4000), Sve, Mask, SETS_FLAGS;
    PSel = "sel", P_SELECT, any(0x2500_4210), Sve, Mask;
    Brka = "brka", P_BREAK, any(0x2510_4000), Sve, Mask;
    Brkb = "brkb", P_BREAK, any(0x2590_4000), Sve, Mask;
    Ptest = "ptest", P_TEST, any(0x2550_c000), Sve, Mask, SETS_FLAGS;
    PZip1 = "zip1", PPP, bhsd(0x0520_4000), Sve, Mask;
    PZip2 = "zip2", PPP, bhsd(0x0520_4400), Sve, Mask;
    PUzp1 = "uzp1", PPP, bhsd(0x0520_4800), Sve, Mask;
    Punpklo = "punpklo", P_UNPACK, any(0x0530_4000), Sve, Mask;
    Punpkhi = "punpkhi", P_UNPACK, any(0x0531_4000), Sve, Mask;
    Cntp = "cntp", X_FROM_P, bhsd(0x2520_8000), Sve, Mask;
    Firstp = "firstp", X_FROM_P, bhsd(0x2521_8000), Sve2p2, Mask;

    // The vector length.
    Cnt = "cntM", X_COUNT, bhsd(0x0420_e3e0), Sve, Mask;
    Rdvl = "rdvl", X_LENGTH, only(D, 0x04bf_5000), Sve, Mask;
    Rdsvl = "rdsvl", X_LENGTH, only(D, 0x04bf_5800), Sme, Mask;
    Addvl = "addvl", XX_LENGTH, only(D, 0x0420_5000), Sve, Mask;

    // Vector memory. The size is that of a lane, and the source size that of an element in memory.
    ZLdr = "ldr", Z_FILL, any(0x8580_4000), Sve, VectorLoad, LOADS;
    PLdr = "ldr", P_FILL, any(0x8580_0000), Sve, VectorLoad, LOADS;
    ZStr = "str", Z_SPILL, any(0xe580_4000), Sve, Store, STORES;
    PStr = "str", P_SPILL, any(0xe580_0000), Sve, Store, STORES;
    Ld1 = "ld1M", LD1, family(Lanes(21), 0xa400_a000), Sve, VectorLoad, LOADS;
    Ld1s = "ld1sM", LD1, family(SignedLanes(21), 0xa400_a000), Sve, VectorLoad, LOADS;
    Ld1Indexed = "ld1M", LD1_INDEXED, family(Lanes(21), 0xa400_4000), Sve, VectorLoad, LOADS;
    Ld1sIndexed = "ld1sM", LD1_INDEXED, family(SignedLanes(21), 0xa400_4000), Sve, VectorLoad, LOADS;
    Ld1r = "ld1rM", LD1_BROADCAST, family(Lanes(13), 0x8440_8000), Sve, VectorLoad, LOADS;
    Ld3 = "ld3M", LD3, sizes(B, D, 23, 0xa440_e000), Sve, GatherLoad, LOADS;
    GatherUxtw = "ld1M", GATHER_UXTW, family(Scattered(S, B, 1 << 30), 0xc400_4000), Sve, GatherLoad, LOADS, NOT_STREAMING;
    GatherSxtw = "ld1M", GATHER_SXTW, family(Scattered(S, B, 1 << 30), 0xc440_4000), Sve, GatherLoad, LOADS, NOT_STREAMING;
    GatherUxtwScaled = "ld1M", GATHER_UXTW_SCALED, family(Scattered(S, H, 1 << 30), 0xc420_4000), Sve, GatherLoad, LOADS, NOT_STREAMING;
    GatherSxtwScaled = "ld1M", GATHER_SXTW_SCALED, family(Scattered(S, H, 1 << 30), 0xc460_4000), Sve, GatherLoad, LOADS, NOT_STREAMING;
    Gather = "ld1M", GATHER, family(Scattered(D, B, 0), 0xc440_c000), Sve, GatherLoad, LOADS, NOT_STREAMING;
    GatherScaled = "ld1M", GATHER_SCALED, family(Scattered(D, H, 0), 0xc460_c000), Sve, GatherLoad, LOADS, NOT_STREAMING;
    St1 = "st1M", ST1, family(Lanes(21), 0xe400_e000), Sve, Store, STORES;
    St1Indexed = "st1M", ST1_INDEXED, family(Lanes(21), 0xe400_4000), Sve, Store, STORES;
    St3 = "st3M", ST3, sizes(B, D, 23, 0xe450_e000), Sve, Store, STORES;
    ScatterUxtw = "st1M", SCATTER_UXTW, family(Scattered(S, B, 1 << 22), 0xe400_8000), Sve, Store, STORES, NOT_STREAMING;
    ScatterSxtw = "st1M", SCATTER_SXTW, family(Scattered(S, B, 1 << 22), 0xe400_c000), Sve, Store, STORES, NOT_STREAMING;
    ScatterUxtwScaled = "st1M", SCATTER_UXTW_SCALED, family(Scattered(S, H, 1 << 22), 0xe420_8000), Sve, Store, STORES, NOT_STREAMING;
    ScatterSxtwScaled = "st1M", SCATTER_SXTW_SCALED, family(Scattered(S, H, 1 << 22), 0xe420_c000), Sve, Store, STORES, NOT_STREAMING;
    Scatter = "st1M", SCATTER, family(Scattered(D, B, 0), 0xe400_a000), Sve, Store, STORES, NOT_STREAMING;
    ScatterScaled = "st1M", SCATTER_SCALED, family(Scattered(D, H, 0), 0xe420_a000), Sve, Store, STORES, NOT_STREAMING;
}
