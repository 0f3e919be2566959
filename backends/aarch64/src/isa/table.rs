//! One row for each instruction: its name, mnemonic, format, opcodes and traits.
//!
//! A name that starts with `Z` or `P` works on vectors or predicates. One that ends in `M` merges
//! under a predicate; if it has a zeroing form, that is the next row, and ends in `Z`.

use super::Family::*;
use super::Size::{B, D, H, S};
use super::formats::*;
use super::row::*;

macro_rules! instructions {
    ($($name:ident = $mnemonic:literal, $format:ident, $words:expr $(, $traits:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode { $($name,)* }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }

        static ROWS: [Row; Opcode::ALL.len()] = [$(Row {
            mnemonic: $mnemonic,
            format: &$format,
            words: $words,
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
        (next.is(Traits::SVE2P2) && next.row().mnemonic == self.row().mnemonic).then_some(next)
    }
}

instructions! {
    // Scalar integers.
    Mov = "mov", R_FROM_M, wx(0x2a00_03e0);
    MovSp = "mov", RR_SP, wx(0x1100_0000);
    Movz = "movz", R_HALFWORD, wx(0x5280_0000);
    Movn = "movn", R_HALFWORD, wx(0x1280_0000);
    Movk = "movk", R_KEEP, wx(0x7280_0000), NO_PREFIX;
    Add = "add", RRR, wx(0x0b00_0000);
    Sub = "sub", RRR, wx(0x4b00_0000);
    Adds = "adds", RRR, wx(0x2b00_0000), SETS_FLAGS;
    AddImm = "add", RR_ADDEND, wx(0x1100_0000);
    SubImm = "sub", RR_ADDEND, wx(0x5100_0000);
    SubsImm = "subs", RR_ADDEND_FLAGS, wx(0x7100_0000), SETS_FLAGS;
    AddLsl = "add", RRR_LSL, wx(0x0b00_0000);
    AddUxtw = "add", XXW_UXTW, only(D, 0x8b20_4000);
    AddSxtw = "add", XXW_SXTW, only(D, 0x8b20_c000);
    AddSp = "add", XXX_SP, only(D, 0x8b20_6000);
    SubSp = "sub", XXX_SP, only(D, 0xcb20_6000);
    Neg = "neg", R_FROM_M, wx(0x4b00_03e0);
    Mvn = "mvn", R_FROM_M, wx(0x2a20_03e0);
    Mul = "mul", RRR, wx(0x1b00_7c00);
    Sdiv = "sdiv", RRR, wx(0x1ac0_0c00);
    Udiv = "udiv", RRR, wx(0x1ac0_0800);
    Madd = "madd", RRRR, wx(0x1b00_0000);
    Msub = "msub", RRRR, wx(0x1b00_8000);
    Smull = "smull", XWW, only(D, 0x9b20_7c00);
    Umull = "umull", XWW, only(D, 0x9ba0_7c00);
    Smulh = "smulh", RRR, only(D, 0x9b40_7c00);
    Umulh = "umulh", RRR, only(D, 0x9bc0_7c00);
    And = "and", RRR, wx(0x0a00_0000);
    Orr = "orr", RRR, wx(0x2a00_0000);
    Eor = "eor", RRR, wx(0x4a00_0000);
    Bic = "bic", RRR, wx(0x0a20_0000);
    Orn = "orn", RRR, wx(0x2a20_0000);
    Eon = "eon", RRR, wx(0x4a20_0000);
    AndImm = "and", RR_MASK, wx(0x1200_0000);
    OrrImm = "orr", RR_MASK, wx(0x3200_0000);
    EorImm = "eor", RR_MASK, wx(0x5200_0000);
    Lsl = "lsl", RRR, wx(0x1ac0_2000);
    Lsr = "lsr", RRR, wx(0x1ac0_2400);
    Asr = "asr", RRR, wx(0x1ac0_2800);
    Ror = "ror", RRR, wx(0x1ac0_2c00);
    LslImm = "lsl", RR_LEFT, bitfield(0x5300_0000);
    LsrImm = "lsr", RR_RIGHT, wx_with(0x8040_8000, 0x5300_7c00);
    AsrImm = "asr", RR_RIGHT, wx_with(0x8040_8000, 0x1300_7c00);
    Extr = "extr", RRR_BIT, bitfield(0x1380_0000);
    Sbfx = "sbfx", RR_EXTRACT, bitfield(0x1300_0000);
    Bfi = "bfi", RR_INSERT, bitfield(0x3300_0000), NO_PREFIX;
    Sxtw = "sxtw", R_FROM_W, only(D, 0x9340_7c00);
    Clz = "clz", RR, wx(0x5ac0_1000);
    Rbit = "rbit", RR, wx(0x5ac0_0000);
    Cmp = "cmp", COMPARE, wx(0x6b00_001f), SETS_FLAGS;
    CmpImm = "cmp", COMPARE_ADDEND, wx(0x7100_001f), SETS_FLAGS;
    CmnImm = "cmn", COMPARE_ADDEND, wx(0x3100_001f), SETS_FLAGS;
    TstImm = "tst", COMPARE_MASK, wx(0x7200_001f), SETS_FLAGS;
    Ccmp = "ccmp", COMPARE_IF, wx(0x7a40_0000), SETS_FLAGS, READS_FLAGS;
    Csel = "csel", RRR_IF, wx(0x1a80_0000), READS_FLAGS;
    Csinc = "csinc", RRR_IF, wx(0x1a80_0400), READS_FLAGS;
    Csinv = "csinv", RRR_IF, wx(0x5a80_0000), READS_FLAGS;
    Csneg = "csneg", RRR_IF, wx(0x5a80_0400), READS_FLAGS;
    Cset = "cset", R_IF, wx(0x1a9f_07e0), READS_FLAGS;
    Csetm = "csetm", R_IF, wx(0x5a9f_03e0), READS_FLAGS;

    // Control.
    B = "b", FAR, any(0x1400_0000), PINNED;
    Bl = "bl", FAR, any(0x9400_0000), PINNED;
    BCond = "b.I", NEAR_IF, any(0x5400_0000), PINNED, READS_FLAGS;
    Cbz = "cbz", NEAR_ZERO, wx(0x3400_0000), PINNED;
    Cbnz = "cbnz", NEAR_ZERO, wx(0x3500_0000), PINNED;
    Tbz = "tbz", NEAR_BIT, same(S, D, 0x3600_0000), PINNED;
    Tbnz = "tbnz", NEAR_BIT, same(S, D, 0x3700_0000), PINNED;
    Blr = "blr", INDIRECT, any(0xd63f_0000), PINNED;
    Ret = "ret", NOTHING, any(0xd65f_03c0), PINNED;
    Nop = "nop", NOTHING, any(0xd503_201f);
    BtiCall = "bti", CALL_TARGET, any(0xd503_245f), PINNED;
    Paciasp = "paciasp", NOTHING, any(0xd503_233f), PINNED;
    Autiasp = "autiasp", NOTHING, any(0xd503_23bf), PINNED;
    Pacia1716 = "pacia1716", NOTHING, any(0xd503_211f), PINNED;
    Adr = "adr", NEAR_ADDRESS, only(D, 0x1000_0000);
    Adrp = "adrp", PAGE, only(D, 0x9000_0000);
    ReadFpcr = "mrs", FROM_FPCR, only(D, 0xd53b_4400), PINNED;
    WriteFpcr = "msr", TO_FPCR, only(D, 0xd51b_4400), PINNED;
    Dmb = "dmb", INNER_SHAREABLE, any(0xd503_3bbf), PINNED;
    DmbLoads = "dmb", INNER_SHAREABLE_LOADS, any(0xd503_39bf), PINNED;

    // Scalar memory. The size is that of the access.
    Ldr = "ldrB", LOAD, access(0x3940_0000), LOADS;
    Ldur = "ldurB", LOAD_UNSCALED, access(0x3840_0000), LOADS;
    LdrAdded = "ldrB", LOAD_ADDED, access(0x3860_6800), LOADS;
    LdrIndexed = "ldrB", LOAD_INDEXED, access(0x3860_7800), LOADS;
    LdrUxtw = "ldrB", LOAD_UXTW, access(0x3860_5800), LOADS;
    LdrSxtw = "ldrB", LOAD_SXTW, access(0x3860_d800), LOADS;
    Ldp = "ldp", LOAD_PAIR, wx(0x2940_0000), LOADS;
    LdpPop = "ldp", POP_PAIR, wx(0x28c0_0000), LOADS, PINNED;
    Str = "strB", STORE, access(0x3900_0000), STORES;
    Stur = "sturB", STORE_UNSCALED, access(0x3800_0000), STORES;
    Stp = "stp", STORE_PAIR, wx(0x2900_0000), STORES;
    StpPush = "stp", PUSH_PAIR, wx(0x2980_0000), STORES, PINNED;
    FLdr = "ldr", F_LOAD, access(0x3d40_0000), LOADS;
    FLdrIndexed = "ldr", F_LOAD_INDEXED, access(0x3c60_7800), LOADS;
    FLdrUxtw = "ldr", F_LOAD_UXTW, access(0x3c60_5800), LOADS;
    FLdrSxtw = "ldr", F_LOAD_SXTW, access(0x3c60_d800), LOADS;
    FStr = "str", F_STORE, access(0x3d00_0000), STORES;
    FLdp = "ldp", F_LOAD_PAIR, only(D, 0x6d40_0000), LOADS;
    FStp = "stp", F_STORE_PAIR, only(D, 0x6d00_0000), STORES;
    Ldar = "ldarB", LOAD_PLAIN, access(0x08df_fc00), LOADS, PINNED;
    Stlr = "stlrB", STORE_PLAIN, access(0x089f_fc00), STORES, PINNED;
    Ldadd = "ldaddIB", ATOMIC, access(0x3820_0000), LOADS, STORES, PINNED;
    Ldclr = "ldclrIB", ATOMIC, access(0x3820_1000), LOADS, STORES, PINNED;
    Ldeor = "ldeorIB", ATOMIC, access(0x3820_2000), LOADS, STORES, PINNED;
    Ldset = "ldsetIB", ATOMIC, access(0x3820_3000), LOADS, STORES, PINNED;
    Ldsmax = "ldsmaxIB", ATOMIC, access(0x3820_4000), LOADS, STORES, PINNED;
    Ldsmin = "ldsminIB", ATOMIC, access(0x3820_5000), LOADS, STORES, PINNED;
    Ldumax = "ldumaxIB", ATOMIC, access(0x3820_6000), LOADS, STORES, PINNED;
    Ldumin = "lduminIB", ATOMIC, access(0x3820_7000), LOADS, STORES, PINNED;
    Swp = "swpIB", ATOMIC, access(0x3820_8000), LOADS, STORES, PINNED;
    Cas = "casIB", CAS, access(0x08a0_7c00), LOADS, STORES, PINNED, NO_PREFIX;
    Casp = "caspI", CAS_PAIR, only(D, 0x4820_7c00), LOADS, STORES, PINNED;

    // From a vector to an integer register.
    FmovToInt = "fmov", R_FROM_F, bitfield(0x1e26_0000);

    // Vector moves and permutations.
    ZMov = "mov", Z_MOVE, any(0x0460_3000);
    ZMovprfx = "movprfx", Z_PREFIX, any(0x0420_bc00);
    ZDup = "dup", Z_FROM_R, bhsd(0x0520_3800);
    ZDupImm = "dup", Z_FROM_INTEGER, bhsd(0x2538_c000);
    ZDupm = "dupm", Z_FROM_MASK, any(0x05c0_0000);
    ZFdup = "fdup", Z_FROM_FLOAT, hsd(0x2539_c000);
    ZCpyImm = "cpy", COPY_INTEGER, bhsd(0x0510_4000);
    ZCpyImmZeroing = "cpy", COPY_INTEGER_ZEROING, bhsd(0x0510_0000);
    ZSel = "sel", SELECT, bhsd(0x0520_c000);
    ZIndexImmImm = "index", INDEX_II, bhsd(0x0420_4000);
    ZZip1 = "zip1", ZZZ, bhsd(0x0520_6000);
    ZZip2 = "zip2", ZZZ, bhsd(0x0520_6400);
    ZUzp1 = "uzp1", ZZZ, bhsd(0x0520_6800);
    ZUzp2 = "uzp2", ZZZ, bhsd(0x0520_6c00);
    ZTrn1 = "trn1", ZZZ, bhsd(0x0520_7000);
    ZSunpklo = "sunpklo", ZZ_WIDEN, hsd(0x0530_3800);
    ZSunpkhi = "sunpkhi", ZZ_WIDEN, hsd(0x0531_3800);
    ZUunpklo = "uunpklo", ZZ_WIDEN, hsd(0x0532_3800);
    ZUunpkhi = "uunpkhi", ZZ_WIDEN, hsd(0x0533_3800);
    ZRev = "rev", ZZ, bhsd(0x0538_3800);
    ZTbl = "tbl", ZZZ_TABLE, bhsd(0x0520_3000);
    ZTbx = "tbx", ZZZ_INTO, bhsd(0x0520_2c00), NO_PREFIX;
    ZLastb = "lastb", R_FROM_LANE, bhsd(0x0521_a000);

    // Vector integers, in every lane.
    ZAdd = "add", ZZZ, bhsd(0x0420_0000);
    ZSub = "sub", ZZZ, bhsd(0x0420_0400);
    ZMul = "mul", ZZZ, bhsd(0x0420_6000);
    ZSmulh = "smulh", ZZZ, bhsd(0x0420_6800);
    ZUmulh = "umulh", ZZZ, bhsd(0x0420_6c00);
    ZSqadd = "sqadd", ZZZ, bhsd(0x0420_1000);
    ZSqsub = "sqsub", ZZZ, bhsd(0x0420_1800);
    ZAddImm = "add", Z_ADDEND, bhsd(0x2520_c000);
    ZSubImm = "sub", Z_ADDEND, bhsd(0x2521_c000);
    ZSubrImm = "subr", Z_ADDEND, bhsd(0x2523_c000);
    ZMulImm = "mul", Z_SIGNED, bhsd(0x2530_c000);
    ZSminImm = "smin", Z_SIGNED, bhsd(0x252a_c000);
    ZSmaxImm = "smax", Z_SIGNED, bhsd(0x2528_c000);
    ZUminImm = "umin", Z_UNSIGNED, bhsd(0x252b_c000);
    ZUmaxImm = "umax", Z_UNSIGNED, bhsd(0x2529_c000);
    ZAdr = "adr", ZZZ_ADDRESS, sd(0x0420_a000);
    ZAnd = "and", ZZZ_BITS, any(0x0420_3000);
    ZOrr = "orr", ZZZ_BITS, any(0x0460_3000);
    ZEor = "eor", ZZZ_BITS, any(0x04a0_3000);
    ZBic = "bic", ZZZ_BITS, any(0x04e0_3000);
    ZAndImm = "and", Z_MASK, any(0x0580_0000);
    ZOrrImm = "orr", Z_MASK, any(0x0500_0000);
    ZEorImm = "eor", Z_MASK, any(0x0540_0000);
    ZBsl = "bsl", ZZZ_TERNARY_BITS, any(0x0420_3c00);
    ZEor3 = "eor3", ZZZ_TERNARY_BITS, any(0x0420_3800);
    ZLslImm = "lsl", ZZ_LEFT, any(0x0420_9c00);
    ZLsrImm = "lsr", ZZ_RIGHT, any(0x0420_9400);
    ZAsrImm = "asr", ZZ_RIGHT, any(0x0420_9000);
    ZUsra = "usra", ZZ_RIGHT_INTO, any(0x4500_e400);
    ZSsra = "ssra", ZZ_RIGHT_INTO, any(0x4500_e000);
    ZXar = "xar", ZZ_ROTATE, any(0x0420_3400);
    ZUmlalb = "umlalb", ZZZ_WIDEN_INTO, hsd(0x4400_4800);
    ZSdot = "sdot", ZZZ_DOT, only(S, 0x4480_0000);
    ZUdot = "udot", ZZZ_DOT, only(S, 0x4480_0400);
    ZUsdot = "usdot", ZZZ_DOT, only(S, 0x4480_7800);

    // Vector integers, in the active lanes.
    ZAddM = "add", BINARY, bhsd(0x0400_0000);
    ZSubM = "sub", BINARY, bhsd(0x0401_0000);
    ZMulM = "mul", BINARY, bhsd(0x0410_0000);
    ZSminM = "smin", BINARY, bhsd(0x040a_0000);
    ZSmaxM = "smax", BINARY, bhsd(0x0408_0000);
    ZUminM = "umin", BINARY, bhsd(0x040b_0000);
    ZUmaxM = "umax", BINARY, bhsd(0x0409_0000);
    ZAndM = "and", BINARY, bhsd(0x041a_0000);
    ZOrrM = "orr", BINARY, bhsd(0x0418_0000);
    ZEorM = "eor", BINARY, bhsd(0x0419_0000);
    ZLslM = "lsl", BINARY, bhsd(0x0413_8000);
    ZLsrM = "lsr", BINARY, bhsd(0x0411_8000);
    ZAsrM = "asr", BINARY, bhsd(0x0410_8000);
    ZLslrM = "lslr", BINARY, bhsd(0x0417_8000);
    ZLsrrM = "lsrr", BINARY, bhsd(0x0415_8000);
    ZAsrrM = "asrr", BINARY, bhsd(0x0414_8000);
    ZSdivM = "sdiv", BINARY, sd(0x0414_0000);
    ZUdivM = "udiv", BINARY, sd(0x0415_0000);
    ZSdivrM = "sdivr", BINARY, sd(0x0416_0000);
    ZUdivrM = "udivr", BINARY, sd(0x0417_0000);
    ZMlaM = "mla", ACCUMULATE, bhsd(0x0400_4000);
    ZMlsM = "mls", ACCUMULATE, bhsd(0x0400_6000);
    ZMadM = "mad", MULTIPLY_ADD, bhsd(0x0400_c000);
    ZMsbM = "msb", MULTIPLY_ADD, bhsd(0x0400_e000);
    ZAbsM = "abs", UNARY, bhsd(0x0416_a000);
    ZAbsZ = "abs", ZEROING, bhsd(0x0406_a000), SVE2P2;
    ZNegM = "neg", UNARY, bhsd(0x0417_a000);
    ZNegZ = "neg", ZEROING, bhsd(0x0407_a000), SVE2P2;
    ZNotM = "not", UNARY, bhsd(0x041e_a000);
    ZNotZ = "not", ZEROING, bhsd(0x040e_a000), SVE2P2;
    ZClzM = "clz", UNARY, bhsd(0x0419_a000);
    ZClzZ = "clz", ZEROING, bhsd(0x0409_a000), SVE2P2;
    ZCntM = "cnt", UNARY, bhsd(0x041a_a000);
    ZCntZ = "cnt", ZEROING, bhsd(0x040a_a000), SVE2P2;
    ZRbitM = "rbit", UNARY, bhsd(0x0527_8000);
    ZRbitZ = "rbit", ZEROING, bhsd(0x0527_a000), SVE2P2;
    ZSxtbM = "sxtb", UNARY, hsd(0x0410_a000);
    ZSxtbZ = "sxtb", ZEROING, hsd(0x0400_a000), SVE2P2;
    ZSxthM = "sxth", UNARY, sd(0x0412_a000);
    ZSxthZ = "sxth", ZEROING, sd(0x0402_a000), SVE2P2;
    ZHistcnt = "histcnt", COUNT_MATCHES, sd(0x4520_c000);
    ZUaddv = "uaddv", REDUCE_WIDE, bhsd(0x0401_2000);
    ZSminv = "sminv", REDUCE, bhsd(0x040a_2000);
    ZSmaxv = "smaxv", REDUCE, bhsd(0x0408_2000);
    ZUminv = "uminv", REDUCE, bhsd(0x040b_2000);
    ZUmaxv = "umaxv", REDUCE, bhsd(0x0409_2000);
    ZAndv = "andv", REDUCE, bhsd(0x041a_2000);
    ZOrv = "orv", REDUCE, bhsd(0x0418_2000);
    ZEorv = "eorv", REDUCE, bhsd(0x0419_2000);

    // Vector floats.
    ZFadd = "fadd", ZZZ, hsd(0x6500_0000), ROUNDS;
    ZFsub = "fsub", ZZZ, hsd(0x6500_0400), ROUNDS;
    ZFmul = "fmul", ZZZ, hsd(0x6500_0800), ROUNDS;
    ZFrsqrte = "frsqrte", ZZ, hsd(0x650f_3000), ROUNDS;
    ZFaddM = "fadd", BINARY, hsd(0x6500_8000), ROUNDS;
    ZFsubM = "fsub", BINARY, hsd(0x6501_8000), ROUNDS;
    ZFmulM = "fmul", BINARY, hsd(0x6502_8000), ROUNDS;
    ZFdivM = "fdiv", BINARY, hsd(0x650d_8000), ROUNDS;
    ZFdivrM = "fdivr", BINARY, hsd(0x650c_8000), ROUNDS;
    ZFscaleM = "fscale", BINARY, hsd(0x6509_8000), ROUNDS;
    ZFminM = "fmin", BINARY, hsd(0x6507_8000);
    ZFmaxM = "fmax", BINARY, hsd(0x6506_8000);
    ZFminnmM = "fminnm", BINARY, hsd(0x6505_8000);
    ZFmaxnmM = "fmaxnm", BINARY, hsd(0x6504_8000);
    ZFminnmImmM = "fminnm", ZERO_OR_ONE, hsd(0x651d_8000);
    ZFmaxnmImmM = "fmaxnm", ZERO_OR_ONE, hsd(0x651c_8000);
    ZFmlaM = "fmla", ACCUMULATE, hsd(0x6520_0000), ROUNDS;
    ZFmlsM = "fmls", ACCUMULATE, hsd(0x6520_2000), ROUNDS;
    ZFnmlaM = "fnmla", ACCUMULATE, hsd(0x6520_4000), ROUNDS;
    ZFnmlsM = "fnmls", ACCUMULATE, hsd(0x6520_6000), ROUNDS;
    ZFmadM = "fmad", ACCUMULATE, hsd(0x6520_8000), ROUNDS;
    ZFmsbM = "fmsb", ACCUMULATE, hsd(0x6520_a000), ROUNDS;
    ZFnmadM = "fnmad", ACCUMULATE, hsd(0x6520_c000), ROUNDS;
    ZFnmsbM = "fnmsb", ACCUMULATE, hsd(0x6520_e000), ROUNDS;
    ZFabsM = "fabs", UNARY, hsd(0x041c_a000);
    ZFabsZ = "fabs", ZEROING, hsd(0x040c_a000), SVE2P2;
    ZFnegM = "fneg", UNARY, hsd(0x041d_a000);
    ZFnegZ = "fneg", ZEROING, hsd(0x040d_a000), SVE2P2;
    ZFrintnM = "frintn", UNARY, hsd(0x6500_a000);
    ZFrintnZ = "frintn", ZEROING, hsd(0x6418_8000), SVE2P2;
    ZFrintmM = "frintm", UNARY, hsd(0x6502_a000);
    ZFrintmZ = "frintm", ZEROING, hsd(0x6418_c000), SVE2P2;
    ZFrintpM = "frintp", UNARY, hsd(0x6501_a000);
    ZFrintpZ = "frintp", ZEROING, hsd(0x6418_a000), SVE2P2;
    ZFrintzM = "frintz", UNARY, hsd(0x6503_a000);
    ZFrintzZ = "frintz", ZEROING, hsd(0x6418_e000), SVE2P2;
    ZFrintaM = "frinta", UNARY, hsd(0x6504_a000);
    ZFrintaZ = "frinta", ZEROING, hsd(0x6419_8000), SVE2P2;
    ZFsqrtM = "fsqrt", UNARY, hsd(0x650d_a000), ROUNDS;
    ZFsqrtZ = "fsqrt", ZEROING, hsd(0x641b_a000), ROUNDS, SVE2P2;
    ZFcvtM = "fcvt", UNARY, pairs(&[(H, S, 0x6588_a000), (H, D, 0x65c8_a000), (S, H, 0x6589_a000), (S, D, 0x65ca_a000), (D, H, 0x65c9_a000), (D, S, 0x65cb_a000)]), ROUNDS;
    ZFcvtZ = "fcvt", ZEROING, pairs(&[(H, S, 0x649a_8000), (H, D, 0x64da_8000), (S, H, 0x649a_a000), (S, D, 0x64da_c000), (D, H, 0x64da_a000), (D, S, 0x64da_e000)]), ROUNDS, SVE2P2;
    ZBfcvtM = "bfcvt", UNARY, pairs(&[(H, S, 0x658a_a000)]), ROUNDS;
    ZBfcvtZ = "bfcvt", ZEROING, pairs(&[(H, S, 0x649a_c000)]), ROUNDS, SVE2P2;
    ZFcvtxM = "fcvtx", UNARY, pairs(&[(S, D, 0x650a_a000)]);
    ZFcvtxZ = "fcvtx", ZEROING, pairs(&[(S, D, 0x641a_c000)]), SVE2P2;
    ZFcvtzsM = "fcvtzs", UNARY, pairs(&[(H, H, 0x655a_a000), (S, H, 0x655c_a000), (D, H, 0x655e_a000), (S, S, 0x659c_a000), (D, S, 0x65dc_a000), (S, D, 0x65d8_a000), (D, D, 0x65de_a000)]);
    ZFcvtzsZ = "fcvtzs", ZEROING, pairs(&[(H, H, 0x645e_c000), (S, H, 0x645f_8000), (D, H, 0x645f_c000), (S, S, 0x649f_8000), (D, S, 0x64df_8000), (S, D, 0x64de_8000), (D, D, 0x64df_c000)]), SVE2P2;
    ZFcvtzuM = "fcvtzu", UNARY, pairs(&[(H, H, 0x655b_a000), (S, H, 0x655d_a000), (D, H, 0x655f_a000), (S, S, 0x659d_a000), (D, S, 0x65dd_a000), (S, D, 0x65d9_a000), (D, D, 0x65df_a000)]);
    ZFcvtzuZ = "fcvtzu", ZEROING, pairs(&[(H, H, 0x645e_e000), (S, H, 0x645f_a000), (D, H, 0x645f_e000), (S, S, 0x649f_a000), (D, S, 0x64df_a000), (S, D, 0x64de_a000), (D, D, 0x64df_e000)]), SVE2P2;
    ZScvtfM = "scvtf", UNARY, pairs(&[(H, H, 0x6552_a000), (H, S, 0x6554_a000), (H, D, 0x6556_a000), (S, S, 0x6594_a000), (D, S, 0x65d0_a000), (S, D, 0x65d4_a000), (D, D, 0x65d6_a000)]), ROUNDS;
    ZScvtfZ = "scvtf", ZEROING, pairs(&[(H, H, 0x645c_c000), (H, S, 0x645d_8000), (H, D, 0x645d_c000), (S, S, 0x649d_8000), (D, S, 0x64dc_8000), (S, D, 0x64dd_8000), (D, D, 0x64dd_c000)]), ROUNDS, SVE2P2;
    ZUcvtfM = "ucvtf", UNARY, pairs(&[(H, H, 0x6553_a000), (H, S, 0x6555_a000), (H, D, 0x6557_a000), (S, S, 0x6595_a000), (D, S, 0x65d1_a000), (S, D, 0x65d5_a000), (D, D, 0x65d7_a000)]), ROUNDS;
    ZUcvtfZ = "ucvtf", ZEROING, pairs(&[(H, H, 0x645c_e000), (H, S, 0x645d_a000), (H, D, 0x645d_e000), (S, S, 0x649d_a000), (D, S, 0x64dc_a000), (S, D, 0x64dd_a000), (D, D, 0x64dd_e000)]), ROUNDS, SVE2P2;

    // Comparisons, which give false in inactive lanes.
    ZCmpeq = "cmpeq", Z_COMPARE, bhsd(0x2400_a000), SETS_FLAGS;
    ZCmpne = "cmpne", Z_COMPARE, bhsd(0x2400_a010), SETS_FLAGS;
    ZCmpgt = "cmpgt", Z_COMPARE, bhsd(0x2400_8010), SETS_FLAGS;
    ZCmpge = "cmpge", Z_COMPARE, bhsd(0x2400_8000), SETS_FLAGS;
    ZCmphi = "cmphi", Z_COMPARE, bhsd(0x2400_0010), SETS_FLAGS;
    ZCmphs = "cmphs", Z_COMPARE, bhsd(0x2400_0000), SETS_FLAGS;
    ZCmpeqImm = "cmpeq", Z_COMPARE_SIGNED, bhsd(0x2500_8000), SETS_FLAGS;
    ZCmpneImm = "cmpne", Z_COMPARE_SIGNED, bhsd(0x2500_8010), SETS_FLAGS;
    ZCmpgtImm = "cmpgt", Z_COMPARE_SIGNED, bhsd(0x2500_0010), SETS_FLAGS;
    ZCmpgeImm = "cmpge", Z_COMPARE_SIGNED, bhsd(0x2500_0000), SETS_FLAGS;
    ZCmpltImm = "cmplt", Z_COMPARE_SIGNED, bhsd(0x2500_2000), SETS_FLAGS;
    ZCmpleImm = "cmple", Z_COMPARE_SIGNED, bhsd(0x2500_2010), SETS_FLAGS;
    ZCmphiImm = "cmphi", Z_COMPARE_UNSIGNED, bhsd(0x2420_0010), SETS_FLAGS;
    ZCmphsImm = "cmphs", Z_COMPARE_UNSIGNED, bhsd(0x2420_0000), SETS_FLAGS;
    ZCmploImm = "cmplo", Z_COMPARE_UNSIGNED, bhsd(0x2420_2000), SETS_FLAGS;
    ZCmplsImm = "cmpls", Z_COMPARE_UNSIGNED, bhsd(0x2420_2010), SETS_FLAGS;
    ZFcmeq = "fcmeq", Z_COMPARE, hsd(0x6500_6000);
    ZFcmne = "fcmne", Z_COMPARE, hsd(0x6500_6010);
    ZFcmgt = "fcmgt", Z_COMPARE, hsd(0x6500_4010);
    ZFcmge = "fcmge", Z_COMPARE, hsd(0x6500_4000);
    ZFcmuo = "fcmuo", Z_COMPARE, hsd(0x6500_c000);
    ZFacgt = "facgt", Z_COMPARE, hsd(0x6500_e010);
    ZFacge = "facge", Z_COMPARE, hsd(0x6500_c010);
    ZFcmeqZero = "fcmeq", Z_COMPARE_ZERO, hsd(0x6512_2000);
    ZFcmneZero = "fcmne", Z_COMPARE_ZERO, hsd(0x6513_2000);
    ZFcmgtZero = "fcmgt", Z_COMPARE_ZERO, hsd(0x6510_2010);
    ZFcmgeZero = "fcmge", Z_COMPARE_ZERO, hsd(0x6510_2000);
    ZFcmltZero = "fcmlt", Z_COMPARE_ZERO, hsd(0x6511_2000);
    ZFcmleZero = "fcmle", Z_COMPARE_ZERO, hsd(0x6511_2010);

    // Predicates.
    Ptrue = "ptrue", P_PATTERN, bhsd(0x2518_e000);
    Pfalse = "pfalse", P_ALONE, any(0x2518_e400);
    Whilelo = "whilelo", P_WHILE, bhsd(0x2520_1c00), SETS_FLAGS;
    PMov = "mov", P_MOVE, any(0x2580_4000);
    PNot = "not", P_NOT, any(0x2500_4200);
    PNots = "nots", P_NOT, any(0x2540_4200), SETS_FLAGS;
    PAnd = "and", P_LOGIC, any(0x2500_4000);
    POrr = "orr", P_LOGIC, any(0x2580_4000);
    PEor = "eor", P_LOGIC, any(0x2500_4200);
    PAnds = "ands", P_LOGIC, any(0x2540_4000), SETS_FLAGS;
    POrrs = "orrs", P_LOGIC, any(0x25c0_4000), SETS_FLAGS;
    PSel = "sel", P_SELECT, any(0x2500_4210);
    Brka = "brka", P_BREAK, any(0x2510_4000);
    Brkb = "brkb", P_BREAK, any(0x2590_4000);
    Ptest = "ptest", P_TEST, any(0x2550_c000), SETS_FLAGS;
    PZip1 = "zip1", PPP, bhsd(0x0520_4000);
    PZip2 = "zip2", PPP, bhsd(0x0520_4400);
    PUzp1 = "uzp1", PPP, bhsd(0x0520_4800);
    Punpklo = "punpklo", P_UNPACK, any(0x0530_4000);
    Punpkhi = "punpkhi", P_UNPACK, any(0x0531_4000);
    Cntp = "cntp", X_FROM_P, bhsd(0x2520_8000);
    Firstp = "firstp", X_FROM_P, bhsd(0x2521_8000), SVE2P2;

    // The vector length.
    Cnt = "cntM", X_COUNT, bhsd(0x0420_e3e0);
    Rdvl = "rdvl", X_LENGTH, only(D, 0x04bf_5000);
    Addvl = "addvl", XX_LENGTH, only(D, 0x0420_5000);

    // Vector memory. The size is that of a lane, and the source size that of an element in memory.
    ZLdr = "ldr", Z_FILL, any(0x8580_4000), LOADS;
    PLdr = "ldr", P_FILL, any(0x8580_0000), LOADS;
    ZStr = "str", Z_SPILL, any(0xe580_4000), STORES;
    PStr = "str", P_SPILL, any(0xe580_0000), STORES;
    Ld1 = "ld1M", LD1, family(Lanes(21), 0xa400_a000), LOADS;
    Ld1s = "ld1sM", LD1, family(SignedLanes(21), 0xa400_a000), LOADS;
    Ld1Indexed = "ld1M", LD1_INDEXED, family(Lanes(21), 0xa400_4000), LOADS;
    Ld1sIndexed = "ld1sM", LD1_INDEXED, family(SignedLanes(21), 0xa400_4000), LOADS;
    Ld1r = "ld1rM", LD1_BROADCAST, family(Lanes(13), 0x8440_8000), LOADS;
    Ld3 = "ld3M", LD3, sizes(B, D, 23, 0xa440_e000), LOADS;
    GatherUxtw = "ld1M", GATHER_UXTW, family(Scattered(S, B, 1 << 30), 0xc400_4000), LOADS;
    GatherSxtw = "ld1M", GATHER_SXTW, family(Scattered(S, B, 1 << 30), 0xc440_4000), LOADS;
    GatherUxtwScaled = "ld1M", GATHER_UXTW_SCALED, family(Scattered(S, H, 1 << 30), 0xc420_4000), LOADS;
    GatherSxtwScaled = "ld1M", GATHER_SXTW_SCALED, family(Scattered(S, H, 1 << 30), 0xc460_4000), LOADS;
    Gather = "ld1M", GATHER, family(Scattered(D, B, 0), 0xc440_c000), LOADS;
    GatherScaled = "ld1M", GATHER_SCALED, family(Scattered(D, H, 0), 0xc460_c000), LOADS;
    St1 = "st1M", ST1, family(Lanes(21), 0xe400_e000), STORES;
    St1Indexed = "st1M", ST1_INDEXED, family(Lanes(21), 0xe400_4000), STORES;
    St3 = "st3M", ST3, sizes(B, D, 23, 0xe450_e000), STORES;
    ScatterUxtw = "st1M", SCATTER_UXTW, family(Scattered(S, B, 1 << 22), 0xe400_8000), STORES;
    ScatterSxtw = "st1M", SCATTER_SXTW, family(Scattered(S, B, 1 << 22), 0xe400_c000), STORES;
    ScatterUxtwScaled = "st1M", SCATTER_UXTW_SCALED, family(Scattered(S, H, 1 << 22), 0xe420_8000), STORES;
    ScatterSxtwScaled = "st1M", SCATTER_SXTW_SCALED, family(Scattered(S, H, 1 << 22), 0xe420_c000), STORES;
    Scatter = "st1M", SCATTER, family(Scattered(D, B, 0), 0xe400_a000), STORES;
    ScatterScaled = "st1M", SCATTER_SCALED, family(Scattered(D, H, 0), 0xe420_a000), STORES;
}
