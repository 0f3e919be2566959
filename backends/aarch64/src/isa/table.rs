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
    Mov = "mov", R_FROM_M, wx(0x0000_0000);
    MovSp = "mov", RR_SP, wx(0x0000_0000);
    Movz = "movz", R_HALFWORD, wx(0x0000_0000);
    Movn = "movn", R_HALFWORD, wx(0x0000_0000);
    Movk = "movk", R_KEEP, wx(0x0000_0000), NO_PREFIX;
    Add = "add", RRR, wx(0x0000_0000);
    Sub = "sub", RRR, wx(0x0000_0000);
    Adds = "adds", RRR, wx(0x0000_0000), SETS_FLAGS;
    Subs = "subs", RRR, wx(0x0000_0000), SETS_FLAGS;
    AddImm = "add", RR_ADDEND, wx(0x0000_0000);
    SubImm = "sub", RR_ADDEND, wx(0x0000_0000);
    AddsImm = "adds", RR_ADDEND_FLAGS, wx(0x0000_0000), SETS_FLAGS;
    SubsImm = "subs", RR_ADDEND_FLAGS, wx(0x0000_0000), SETS_FLAGS;
    AddLsl = "add", RRR_LSL, wx(0x0000_0000);
    SubLsl = "sub", RRR_LSL, wx(0x0000_0000);
    OrrLsl = "orr", RRR_LSL, wx(0x0000_0000);
    EorLsl = "eor", RRR_LSL, wx(0x0000_0000);
    AddLsr = "add", RRR_LSR, wx(0x0000_0000);
    OrrLsr = "orr", RRR_LSR, wx(0x0000_0000);
    EorLsr = "eor", RRR_LSR, wx(0x0000_0000);
    EorAsr = "eor", RRR_ASR, wx(0x0000_0000);
    AddUxtw = "add", XXW_UXTW, only(D, 0x0000_0000);
    AddSxtw = "add", XXW_SXTW, only(D, 0x0000_0000);
    AddSp = "add", XXX_SP, only(D, 0x0000_0000);
    SubSp = "sub", XXX_SP, only(D, 0x0000_0000);
    Neg = "neg", R_FROM_M, wx(0x0000_0000);
    Mvn = "mvn", R_FROM_M, wx(0x0000_0000);
    Mul = "mul", RRR, wx(0x0000_0000);
    Sdiv = "sdiv", RRR, wx(0x0000_0000);
    Udiv = "udiv", RRR, wx(0x0000_0000);
    Madd = "madd", RRRR, wx(0x0000_0000);
    Msub = "msub", RRRR, wx(0x0000_0000);
    Smull = "smull", XWW, only(D, 0x0000_0000);
    Umull = "umull", XWW, only(D, 0x0000_0000);
    Smaddl = "smaddl", XWWX, only(D, 0x0000_0000);
    Umaddl = "umaddl", XWWX, only(D, 0x0000_0000);
    Smulh = "smulh", RRR, only(D, 0x0000_0000);
    Umulh = "umulh", RRR, only(D, 0x0000_0000);
    And = "and", RRR, wx(0x0000_0000);
    Orr = "orr", RRR, wx(0x0000_0000);
    Eor = "eor", RRR, wx(0x0000_0000);
    Bic = "bic", RRR, wx(0x0000_0000);
    Orn = "orn", RRR, wx(0x0000_0000);
    Eon = "eon", RRR, wx(0x0000_0000);
    AndImm = "and", RR_MASK, wx(0x0000_0000);
    OrrImm = "orr", RR_MASK, wx(0x0000_0000);
    EorImm = "eor", RR_MASK, wx(0x0000_0000);
    Lsl = "lsl", RRR, wx(0x0000_0000);
    Lsr = "lsr", RRR, wx(0x0000_0000);
    Asr = "asr", RRR, wx(0x0000_0000);
    Ror = "ror", RRR, wx(0x0000_0000);
    LslImm = "lsl", RR_LEFT, bitfield(0x0000_0000);
    LsrImm = "lsr", RR_RIGHT, wx_with(0x8040_8000, 0x0000_0000);
    AsrImm = "asr", RR_RIGHT, wx_with(0x8040_8000, 0x0000_0000);
    Extr = "extr", RRR_BIT, bitfield(0x0000_0000);
    Ubfx = "ubfx", RR_EXTRACT, bitfield(0x0000_0000);
    Sbfx = "sbfx", RR_EXTRACT, bitfield(0x0000_0000);
    Ubfiz = "ubfiz", RR_PLACE, bitfield(0x0000_0000);
    Sbfiz = "sbfiz", RR_PLACE, bitfield(0x0000_0000);
    Bfi = "bfi", RR_INSERT, bitfield(0x0000_0000), NO_PREFIX;
    Sxtb = "sxtb", R_FROM_W, bitfield(0x0000_0000);
    Sxth = "sxth", R_FROM_W, bitfield(0x0000_0000);
    Sxtw = "sxtw", R_FROM_W, only(D, 0x0000_0000);
    Clz = "clz", RR, wx(0x0000_0000);
    Rbit = "rbit", RR, wx(0x0000_0000);
    Cmp = "cmp", COMPARE, wx(0x0000_0000), SETS_FLAGS;
    Tst = "tst", COMPARE, wx(0x0000_0000), SETS_FLAGS;
    CmpImm = "cmp", COMPARE_ADDEND, wx(0x0000_0000), SETS_FLAGS;
    CmnImm = "cmn", COMPARE_ADDEND, wx(0x0000_0000), SETS_FLAGS;
    TstImm = "tst", COMPARE_MASK, wx(0x0000_0000), SETS_FLAGS;
    Ccmp = "ccmp", COMPARE_IF, wx(0x0000_0000), SETS_FLAGS, READS_FLAGS;
    Csel = "csel", RRR_IF, wx(0x0000_0000), READS_FLAGS;
    Csinc = "csinc", RRR_IF, wx(0x0000_0000), READS_FLAGS;
    Csinv = "csinv", RRR_IF, wx(0x0000_0000), READS_FLAGS;
    Csneg = "csneg", RRR_IF, wx(0x0000_0000), READS_FLAGS;
    Cset = "cset", R_IF, wx(0x0000_0000), READS_FLAGS;
    Csetm = "csetm", R_IF, wx(0x0000_0000), READS_FLAGS;

    // Control.
    B = "b", FAR, any(0x0000_0000), PINNED;
    Bl = "bl", FAR, any(0x0000_0000), PINNED;
    BCond = "b.I", NEAR_IF, any(0x0000_0000), PINNED, READS_FLAGS;
    Cbz = "cbz", NEAR_ZERO, wx(0x0000_0000), PINNED;
    Cbnz = "cbnz", NEAR_ZERO, wx(0x0000_0000), PINNED;
    Tbz = "tbz", NEAR_BIT, same(S, D, 0x0000_0000), PINNED;
    Tbnz = "tbnz", NEAR_BIT, same(S, D, 0x0000_0000), PINNED;
    Br = "br", INDIRECT, any(0x0000_0000), PINNED;
    Blr = "blr", INDIRECT, any(0x0000_0000), PINNED;
    Ret = "ret", NOTHING, any(0x0000_0000), PINNED;
    Brk = "brk", CODE, any(0x0000_0000), PINNED;
    Adrp = "adrp", PAGE, only(D, 0x0000_0000);
    ReadFpcr = "mrs", FROM_FPCR, only(D, 0x0000_0000), PINNED;
    WriteFpcr = "msr", TO_FPCR, only(D, 0x0000_0000), PINNED;
    Dmb = "dmb", INNER_SHAREABLE, any(0x0000_0000), PINNED;
    DmbLoads = "dmb", INNER_SHAREABLE_LOADS, any(0x0000_0000), PINNED;

    // Scalar memory. The size is that of the access, except in loads that extend the sign.
    Ldr = "ldrB", LOAD, access(0x0000_0000), LOADS;
    Ldur = "ldurB", LOAD_UNSCALED, access(0x0000_0000), LOADS;
    LdrAdded = "ldrB", LOAD_ADDED, access(0x0000_0000), LOADS;
    LdrIndexed = "ldrB", LOAD_INDEXED, access(0x0000_0000), LOADS;
    Ldrs = "ldrsM", LOAD, family(SignedLoad, 0x0000_0000), LOADS;
    Ldp = "ldp", LOAD_PAIR, wx(0x0000_0000), LOADS;
    LdpPop = "ldp", POP_PAIR, wx(0x0000_0000), LOADS, PINNED;
    Str = "strB", STORE, access(0x0000_0000), STORES;
    Stur = "sturB", STORE_UNSCALED, access(0x0000_0000), STORES;
    StrAdded = "strB", STORE_ADDED, access(0x0000_0000), STORES;
    StrIndexed = "strB", STORE_INDEXED, access(0x0000_0000), STORES;
    Stp = "stp", STORE_PAIR, wx(0x0000_0000), STORES;
    StpPush = "stp", PUSH_PAIR, wx(0x0000_0000), STORES, PINNED;
    FLdr = "ldr", F_LOAD, access(0x0000_0000), LOADS;
    FStr = "str", F_STORE, access(0x0000_0000), STORES;
    FLdp = "ldp", F_LOAD_PAIR, only(D, 0x0000_0000), LOADS;
    FStp = "stp", F_STORE_PAIR, only(D, 0x0000_0000), STORES;
    Ldar = "ldarB", LOAD_PLAIN, access(0x0000_0000), LOADS, PINNED;
    Stlr = "stlrB", STORE_PLAIN, access(0x0000_0000), STORES, PINNED;
    Ldadd = "ldaddIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Ldclr = "ldclrIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Ldeor = "ldeorIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Ldset = "ldsetIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Ldsmax = "ldsmaxIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Ldsmin = "ldsminIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Ldumax = "ldumaxIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Ldumin = "lduminIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Swp = "swpIB", ATOMIC, access(0x0000_0000), LOADS, STORES, PINNED;
    Cas = "casIB", CAS, access(0x0000_0000), LOADS, STORES, PINNED, NO_PREFIX;
    Casp = "caspI", CAS_PAIR, only(D, 0x0000_0000), LOADS, STORES, PINNED;

    // Scalar floats.
    Fmov = "fmov", FF, float(0x0000_0000);
    Fabs = "fabs", FF, float(0x0000_0000);
    Fneg = "fneg", FF, float(0x0000_0000);
    Frintn = "frintn", FF, float(0x0000_0000);
    Frintm = "frintm", FF, float(0x0000_0000);
    Frintp = "frintp", FF, float(0x0000_0000);
    Frintz = "frintz", FF, float(0x0000_0000);
    Frinta = "frinta", FF, float(0x0000_0000);
    Fsqrt = "fsqrt", FF, float(0x0000_0000), ROUNDS;
    Fadd = "fadd", FFF, float(0x0000_0000), ROUNDS;
    Fsub = "fsub", FFF, float(0x0000_0000), ROUNDS;
    Fmul = "fmul", FFF, float(0x0000_0000), ROUNDS;
    Fdiv = "fdiv", FFF, float(0x0000_0000), ROUNDS;
    Fmin = "fmin", FFF, float(0x0000_0000);
    Fmax = "fmax", FFF, float(0x0000_0000);
    Fminnm = "fminnm", FFF, float(0x0000_0000);
    Fmaxnm = "fmaxnm", FFF, float(0x0000_0000);
    Fmadd = "fmadd", FFFF, float(0x0000_0000), ROUNDS;
    Fmsub = "fmsub", FFFF, float(0x0000_0000), ROUNDS;
    Fnmadd = "fnmadd", FFFF, float(0x0000_0000), ROUNDS;
    Fnmsub = "fnmsub", FFFF, float(0x0000_0000), ROUNDS;
    Fcmp = "fcmp", F_COMPARE, float(0x0000_0000), SETS_FLAGS;
    Fcsel = "fcsel", FFF_IF, float(0x0000_0000), READS_FLAGS;
    FmovImm = "fmov", F_CONSTANT, float(0x0000_0000);
    FmovFromInt = "fmov", F_FROM_R, bitfield(0x0000_0000);
    FmovToInt = "fmov", R_FROM_F, bitfield(0x0000_0000);
    Fcvt = "fcvt", F_FROM_F, family(FloatFromFloat, 0x0000_0000), ROUNDS;
    Bfcvt = "bfcvt", F_FROM_F, pairs(&[(H, S, 0x0000_0000)]), ROUNDS;
    Scvtf = "scvtf", F_FROM_R, family(FloatFromInt, 0x0000_0000), ROUNDS;
    Ucvtf = "ucvtf", F_FROM_R, family(FloatFromInt, 0x0000_0000), ROUNDS;
    Fcvtzs = "fcvtzs", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtzu = "fcvtzu", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtns = "fcvtns", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtnu = "fcvtnu", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtms = "fcvtms", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtmu = "fcvtmu", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtps = "fcvtps", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtpu = "fcvtpu", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtas = "fcvtas", R_FROM_F, family(IntFromFloat, 0x0000_0000);
    Fcvtau = "fcvtau", R_FROM_F, family(IntFromFloat, 0x0000_0000);

    // Vector moves and permutations.
    ZMov = "mov", Z_MOVE, any(0x0000_0000);
    ZMovprfx = "movprfx", Z_PREFIX, any(0x0000_0000);
    ZMovprfxZeroing = "movprfx", ZEROING, bhsd(0x0000_0000);
    ZDup = "dup", Z_FROM_R, bhsd(0x0000_0000);
    ZDupLane = "dup", Z_FROM_LANE, any(0x0000_0000);
    ZDupImm = "dup", Z_FROM_INTEGER, bhsd(0x0000_0000);
    ZDupm = "dupm", Z_FROM_MASK, any(0x0000_0000);
    ZFdup = "fdup", Z_FROM_FLOAT, hsd(0x0000_0000);
    ZCpy = "cpy", COPY_R, bhsd(0x0000_0000);
    ZCpyImm = "cpy", COPY_INTEGER, bhsd(0x0000_0000);
    ZCpyImmZeroing = "cpy", COPY_INTEGER_ZEROING, bhsd(0x0000_0000);
    ZSel = "sel", SELECT, bhsd(0x0000_0000);
    ZIndexImmImm = "index", INDEX_II, bhsd(0x0000_0000);
    ZIndexRegImm = "index", INDEX_RI, bhsd(0x0000_0000);
    ZIndexImmReg = "index", INDEX_IR, bhsd(0x0000_0000);
    ZIndexRegReg = "index", INDEX_RR, bhsd(0x0000_0000);
    ZZip1 = "zip1", ZZZ, bhsd(0x0000_0000);
    ZZip2 = "zip2", ZZZ, bhsd(0x0000_0000);
    ZUzp1 = "uzp1", ZZZ, bhsd(0x0000_0000);
    ZUzp2 = "uzp2", ZZZ, bhsd(0x0000_0000);
    ZTrn1 = "trn1", ZZZ, bhsd(0x0000_0000);
    ZTrn2 = "trn2", ZZZ, bhsd(0x0000_0000);
    ZSunpklo = "sunpklo", ZZ_WIDEN, hsd(0x0000_0000);
    ZSunpkhi = "sunpkhi", ZZ_WIDEN, hsd(0x0000_0000);
    ZUunpklo = "uunpklo", ZZ_WIDEN, hsd(0x0000_0000);
    ZUunpkhi = "uunpkhi", ZZ_WIDEN, hsd(0x0000_0000);
    ZTbl = "tbl", ZZZ_TABLE, bhsd(0x0000_0000);
    ZTbx = "tbx", ZZZ_INTO, bhsd(0x0000_0000), NO_PREFIX;
    ZCompact = "compact", COMPACT, sd(0x0000_0000);
    ZLasta = "lasta", R_FROM_LANE, bhsd(0x0000_0000);
    ZLastb = "lastb", R_FROM_LANE, bhsd(0x0000_0000);

    // Vector integers, in every lane.
    ZAdd = "add", ZZZ, bhsd(0x0000_0000);
    ZSub = "sub", ZZZ, bhsd(0x0000_0000);
    ZMul = "mul", ZZZ, bhsd(0x0000_0000);
    ZSmulh = "smulh", ZZZ, bhsd(0x0000_0000);
    ZUmulh = "umulh", ZZZ, bhsd(0x0000_0000);
    ZSqadd = "sqadd", ZZZ, bhsd(0x0000_0000);
    ZSqsub = "sqsub", ZZZ, bhsd(0x0000_0000);
    ZUqadd = "uqadd", ZZZ, bhsd(0x0000_0000);
    ZUqsub = "uqsub", ZZZ, bhsd(0x0000_0000);
    ZAddImm = "add", Z_ADDEND, bhsd(0x0000_0000);
    ZSubImm = "sub", Z_ADDEND, bhsd(0x0000_0000);
    ZSubrImm = "subr", Z_ADDEND, bhsd(0x0000_0000);
    ZMulImm = "mul", Z_SIGNED, bhsd(0x0000_0000);
    ZSminImm = "smin", Z_SIGNED, bhsd(0x0000_0000);
    ZSmaxImm = "smax", Z_SIGNED, bhsd(0x0000_0000);
    ZUminImm = "umin", Z_UNSIGNED, bhsd(0x0000_0000);
    ZUmaxImm = "umax", Z_UNSIGNED, bhsd(0x0000_0000);
    ZInc = "incM", Z_COUNT, hsd(0x0000_0000);
    ZAdr = "adr", ZZZ_ADDRESS, sd(0x0000_0000);
    ZAnd = "and", ZZZ_BITS, any(0x0000_0000);
    ZOrr = "orr", ZZZ_BITS, any(0x0000_0000);
    ZEor = "eor", ZZZ_BITS, any(0x0000_0000);
    ZBic = "bic", ZZZ_BITS, any(0x0000_0000);
    ZAndImm = "and", Z_MASK, any(0x0000_0000);
    ZOrrImm = "orr", Z_MASK, any(0x0000_0000);
    ZEorImm = "eor", Z_MASK, any(0x0000_0000);
    ZBsl = "bsl", ZZZ_TERNARY_BITS, any(0x0000_0000);
    ZBsl1n = "bsl1n", ZZZ_TERNARY_BITS, any(0x0000_0000);
    ZBsl2n = "bsl2n", ZZZ_TERNARY_BITS, any(0x0000_0000);
    ZNbsl = "nbsl", ZZZ_TERNARY_BITS, any(0x0000_0000);
    ZEor3 = "eor3", ZZZ_TERNARY_BITS, any(0x0000_0000);
    ZBcax = "bcax", ZZZ_TERNARY_BITS, any(0x0000_0000);
    ZLslImm = "lsl", ZZ_LEFT, any(0x0000_0000);
    ZLsrImm = "lsr", ZZ_RIGHT, any(0x0000_0000);
    ZAsrImm = "asr", ZZ_RIGHT, any(0x0000_0000);
    ZSli = "sli", ZZ_LEFT_INTO, any(0x0000_0000), NO_PREFIX;
    ZSri = "sri", ZZ_RIGHT_INTO, any(0x0000_0000), NO_PREFIX;
    ZUsra = "usra", ZZ_RIGHT_INTO, any(0x0000_0000);
    ZSsra = "ssra", ZZ_RIGHT_INTO, any(0x0000_0000);
    ZXar = "xar", ZZ_ROTATE, any(0x0000_0000);
    ZSshllb = "sshllb", ZZ_WIDEN_LEFT, same(H, D, 0x0000_0000);
    ZSshllt = "sshllt", ZZ_WIDEN_LEFT, same(H, D, 0x0000_0000);
    ZUshllb = "ushllb", ZZ_WIDEN_LEFT, same(H, D, 0x0000_0000);
    ZUshllt = "ushllt", ZZ_WIDEN_LEFT, same(H, D, 0x0000_0000);
    ZSmullb = "smullb", ZZZ_WIDEN, hsd(0x0000_0000);
    ZSmullt = "smullt", ZZZ_WIDEN, hsd(0x0000_0000);
    ZUmullb = "umullb", ZZZ_WIDEN, hsd(0x0000_0000);
    ZUmullt = "umullt", ZZZ_WIDEN, hsd(0x0000_0000);
    ZSaddwb = "saddwb", ZZZ_ADD_WIDE, hsd(0x0000_0000);
    ZSaddwt = "saddwt", ZZZ_ADD_WIDE, hsd(0x0000_0000);
    ZUaddwb = "uaddwb", ZZZ_ADD_WIDE, hsd(0x0000_0000);
    ZUaddwt = "uaddwt", ZZZ_ADD_WIDE, hsd(0x0000_0000);
    ZSmlalb = "smlalb", ZZZ_WIDEN_INTO, hsd(0x0000_0000);
    ZSmlalt = "smlalt", ZZZ_WIDEN_INTO, hsd(0x0000_0000);
    ZUmlalb = "umlalb", ZZZ_WIDEN_INTO, hsd(0x0000_0000);
    ZUmlalt = "umlalt", ZZZ_WIDEN_INTO, hsd(0x0000_0000);
    ZSdot = "sdot", ZZZ_DOT, only(S, 0x0000_0000);
    ZUdot = "udot", ZZZ_DOT, only(S, 0x0000_0000);
    ZUsdot = "usdot", ZZZ_DOT, only(S, 0x0000_0000);

    // Vector integers, in the active lanes.
    ZAddM = "add", BINARY, bhsd(0x0000_0000);
    ZSubM = "sub", BINARY, bhsd(0x0000_0000);
    ZSubrM = "subr", BINARY, bhsd(0x0000_0000);
    ZMulM = "mul", BINARY, bhsd(0x0000_0000);
    ZSminM = "smin", BINARY, bhsd(0x0000_0000);
    ZSmaxM = "smax", BINARY, bhsd(0x0000_0000);
    ZUminM = "umin", BINARY, bhsd(0x0000_0000);
    ZUmaxM = "umax", BINARY, bhsd(0x0000_0000);
    ZSabdM = "sabd", BINARY, bhsd(0x0000_0000);
    ZUabdM = "uabd", BINARY, bhsd(0x0000_0000);
    ZAndM = "and", BINARY, bhsd(0x0000_0000);
    ZOrrM = "orr", BINARY, bhsd(0x0000_0000);
    ZEorM = "eor", BINARY, bhsd(0x0000_0000);
    ZLslM = "lsl", BINARY, bhsd(0x0000_0000);
    ZLsrM = "lsr", BINARY, bhsd(0x0000_0000);
    ZAsrM = "asr", BINARY, bhsd(0x0000_0000);
    ZLslrM = "lslr", BINARY, bhsd(0x0000_0000);
    ZLsrrM = "lsrr", BINARY, bhsd(0x0000_0000);
    ZAsrrM = "asrr", BINARY, bhsd(0x0000_0000);
    ZSdivM = "sdiv", BINARY, sd(0x0000_0000);
    ZUdivM = "udiv", BINARY, sd(0x0000_0000);
    ZSdivrM = "sdivr", BINARY, sd(0x0000_0000);
    ZUdivrM = "udivr", BINARY, sd(0x0000_0000);
    ZLslImmM = "lsl", LEFT, any(0x0000_0000);
    ZLsrImmM = "lsr", RIGHT, any(0x0000_0000);
    ZAsrImmM = "asr", RIGHT, any(0x0000_0000);
    ZAsrdM = "asrd", RIGHT, any(0x0000_0000);
    ZMlaM = "mla", ACCUMULATE, bhsd(0x0000_0000);
    ZMlsM = "mls", ACCUMULATE, bhsd(0x0000_0000);
    ZMadM = "mad", MULTIPLY_ADD, bhsd(0x0000_0000);
    ZMsbM = "msb", MULTIPLY_ADD, bhsd(0x0000_0000);
    ZAbsM = "abs", UNARY, bhsd(0x0000_0000);
    ZAbsZ = "abs", ZEROING, bhsd(0x0000_0000), SVE2P2;
    ZNegM = "neg", UNARY, bhsd(0x0000_0000);
    ZNegZ = "neg", ZEROING, bhsd(0x0000_0000), SVE2P2;
    ZNotM = "not", UNARY, bhsd(0x0000_0000);
    ZNotZ = "not", ZEROING, bhsd(0x0000_0000), SVE2P2;
    ZClzM = "clz", UNARY, bhsd(0x0000_0000);
    ZClzZ = "clz", ZEROING, bhsd(0x0000_0000), SVE2P2;
    ZCntM = "cnt", UNARY, bhsd(0x0000_0000);
    ZCntZ = "cnt", ZEROING, bhsd(0x0000_0000), SVE2P2;
    ZRbitM = "rbit", UNARY, bhsd(0x0000_0000);
    ZRbitZ = "rbit", ZEROING, bhsd(0x0000_0000), SVE2P2;
    ZSxtbM = "sxtb", UNARY, hsd(0x0000_0000);
    ZSxtbZ = "sxtb", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZUxtbM = "uxtb", UNARY, hsd(0x0000_0000);
    ZUxtbZ = "uxtb", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZRevbM = "revb", UNARY, hsd(0x0000_0000);
    ZRevbZ = "revb", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZSxthM = "sxth", UNARY, sd(0x0000_0000);
    ZSxthZ = "sxth", ZEROING, sd(0x0000_0000), SVE2P2;
    ZUxthM = "uxth", UNARY, sd(0x0000_0000);
    ZUxthZ = "uxth", ZEROING, sd(0x0000_0000), SVE2P2;
    ZRevhM = "revh", UNARY, sd(0x0000_0000);
    ZRevhZ = "revh", ZEROING, sd(0x0000_0000), SVE2P2;
    ZSxtwM = "sxtw", UNARY, only(D, 0x0000_0000);
    ZSxtwZ = "sxtw", ZEROING, only(D, 0x0000_0000), SVE2P2;
    ZUxtwM = "uxtw", UNARY, only(D, 0x0000_0000);
    ZUxtwZ = "uxtw", ZEROING, only(D, 0x0000_0000), SVE2P2;
    ZHistcnt = "histcnt", COUNT_MATCHES, sd(0x0000_0000);
    ZUaddv = "uaddv", REDUCE_WIDE, bhsd(0x0000_0000);
    ZSminv = "sminv", REDUCE, bhsd(0x0000_0000);
    ZSmaxv = "smaxv", REDUCE, bhsd(0x0000_0000);
    ZUminv = "uminv", REDUCE, bhsd(0x0000_0000);
    ZUmaxv = "umaxv", REDUCE, bhsd(0x0000_0000);
    ZAndv = "andv", REDUCE, bhsd(0x0000_0000);
    ZOrv = "orv", REDUCE, bhsd(0x0000_0000);
    ZEorv = "eorv", REDUCE, bhsd(0x0000_0000);

    // Vector floats.
    ZFadd = "fadd", ZZZ, hsd(0x0000_0000), ROUNDS;
    ZFsub = "fsub", ZZZ, hsd(0x0000_0000), ROUNDS;
    ZFmul = "fmul", ZZZ, hsd(0x0000_0000), ROUNDS;
    ZFrecps = "frecps", ZZZ, hsd(0x0000_0000), ROUNDS;
    ZFrsqrts = "frsqrts", ZZZ, hsd(0x0000_0000), ROUNDS;
    ZFrecpe = "frecpe", ZZ, hsd(0x0000_0000), ROUNDS;
    ZFrsqrte = "frsqrte", ZZ, hsd(0x0000_0000), ROUNDS;
    ZFexpa = "fexpa", ZZ, hsd(0x0000_0000);
    ZFaddM = "fadd", BINARY, hsd(0x0000_0000), ROUNDS;
    ZFsubM = "fsub", BINARY, hsd(0x0000_0000), ROUNDS;
    ZFsubrM = "fsubr", BINARY, hsd(0x0000_0000), ROUNDS;
    ZFmulM = "fmul", BINARY, hsd(0x0000_0000), ROUNDS;
    ZFdivM = "fdiv", BINARY, hsd(0x0000_0000), ROUNDS;
    ZFdivrM = "fdivr", BINARY, hsd(0x0000_0000), ROUNDS;
    ZFscaleM = "fscale", BINARY, hsd(0x0000_0000), ROUNDS;
    ZFminM = "fmin", BINARY, hsd(0x0000_0000);
    ZFmaxM = "fmax", BINARY, hsd(0x0000_0000);
    ZFminnmM = "fminnm", BINARY, hsd(0x0000_0000);
    ZFmaxnmM = "fmaxnm", BINARY, hsd(0x0000_0000);
    ZFaddImmM = "fadd", HALF_OR_ONE, hsd(0x0000_0000), ROUNDS;
    ZFsubImmM = "fsub", HALF_OR_ONE, hsd(0x0000_0000), ROUNDS;
    ZFsubrImmM = "fsubr", HALF_OR_ONE, hsd(0x0000_0000), ROUNDS;
    ZFmulImmM = "fmul", HALF_OR_TWO, hsd(0x0000_0000), ROUNDS;
    ZFminImmM = "fmin", ZERO_OR_ONE, hsd(0x0000_0000);
    ZFmaxImmM = "fmax", ZERO_OR_ONE, hsd(0x0000_0000);
    ZFminnmImmM = "fminnm", ZERO_OR_ONE, hsd(0x0000_0000);
    ZFmaxnmImmM = "fmaxnm", ZERO_OR_ONE, hsd(0x0000_0000);
    ZFmlaM = "fmla", ACCUMULATE, hsd(0x0000_0000), ROUNDS;
    ZFmlsM = "fmls", ACCUMULATE, hsd(0x0000_0000), ROUNDS;
    ZFnmlaM = "fnmla", ACCUMULATE, hsd(0x0000_0000), ROUNDS;
    ZFnmlsM = "fnmls", ACCUMULATE, hsd(0x0000_0000), ROUNDS;
    ZFmadM = "fmad", ACCUMULATE, hsd(0x0000_0000), ROUNDS;
    ZFmsbM = "fmsb", ACCUMULATE, hsd(0x0000_0000), ROUNDS;
    ZFnmadM = "fnmad", ACCUMULATE, hsd(0x0000_0000), ROUNDS;
    ZFnmsbM = "fnmsb", ACCUMULATE, hsd(0x0000_0000), ROUNDS;
    ZFabsM = "fabs", UNARY, hsd(0x0000_0000);
    ZFabsZ = "fabs", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZFnegM = "fneg", UNARY, hsd(0x0000_0000);
    ZFnegZ = "fneg", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZFrintnM = "frintn", UNARY, hsd(0x0000_0000);
    ZFrintnZ = "frintn", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZFrintmM = "frintm", UNARY, hsd(0x0000_0000);
    ZFrintmZ = "frintm", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZFrintpM = "frintp", UNARY, hsd(0x0000_0000);
    ZFrintpZ = "frintp", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZFrintzM = "frintz", UNARY, hsd(0x0000_0000);
    ZFrintzZ = "frintz", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZFrintaM = "frinta", UNARY, hsd(0x0000_0000);
    ZFrintaZ = "frinta", ZEROING, hsd(0x0000_0000), SVE2P2;
    ZFsqrtM = "fsqrt", UNARY, hsd(0x0000_0000), ROUNDS;
    ZFsqrtZ = "fsqrt", ZEROING, hsd(0x0000_0000), ROUNDS, SVE2P2;
    ZFcvtM = "fcvt", UNARY, pairs(&[(H, S, 0x0000_0000), (H, D, 0x0000_0000), (S, H, 0x0000_0000), (S, D, 0x0000_0000), (D, H, 0x0000_0000), (D, S, 0x0000_0000)]), ROUNDS;
    ZFcvtZ = "fcvt", ZEROING, pairs(&[(H, S, 0x0000_0000), (H, D, 0x0000_0000), (S, H, 0x0000_0000), (S, D, 0x0000_0000), (D, H, 0x0000_0000), (D, S, 0x0000_0000)]), ROUNDS, SVE2P2;
    ZBfcvtM = "bfcvt", UNARY, pairs(&[(H, S, 0x0000_0000)]), ROUNDS;
    ZBfcvtZ = "bfcvt", ZEROING, pairs(&[(H, S, 0x0000_0000)]), ROUNDS, SVE2P2;
    ZFcvtxM = "fcvtx", UNARY, pairs(&[(S, D, 0x0000_0000)]);
    ZFcvtxZ = "fcvtx", ZEROING, pairs(&[(S, D, 0x0000_0000)]), SVE2P2;
    ZFcvtltM = "fcvtlt", UNARY, pairs(&[(S, H, 0x0000_0000), (D, S, 0x0000_0000)]), NO_PREFIX;
    ZFcvtltZ = "fcvtlt", ZEROING, pairs(&[(S, H, 0x0000_0000), (D, S, 0x0000_0000)]), SVE2P2;
    ZFcvtntM = "fcvtnt", UNARY, pairs(&[(H, S, 0x0000_0000), (S, D, 0x0000_0000)]), NO_PREFIX, ROUNDS;
    ZFcvtxntM = "fcvtxnt", UNARY, pairs(&[(S, D, 0x0000_0000)]), NO_PREFIX;
    ZBfcvtntM = "bfcvtnt", UNARY, pairs(&[(H, S, 0x0000_0000)]), NO_PREFIX, ROUNDS;
    ZFcvtzsM = "fcvtzs", UNARY, pairs(&[(H, H, 0x0000_0000), (S, H, 0x0000_0000), (D, H, 0x0000_0000), (S, S, 0x0000_0000), (D, S, 0x0000_0000), (S, D, 0x0000_0000), (D, D, 0x0000_0000)]);
    ZFcvtzsZ = "fcvtzs", ZEROING, pairs(&[(H, H, 0x0000_0000), (S, H, 0x0000_0000), (D, H, 0x0000_0000), (S, S, 0x0000_0000), (D, S, 0x0000_0000), (S, D, 0x0000_0000), (D, D, 0x0000_0000)]), SVE2P2;
    ZFcvtzuM = "fcvtzu", UNARY, pairs(&[(H, H, 0x0000_0000), (S, H, 0x0000_0000), (D, H, 0x0000_0000), (S, S, 0x0000_0000), (D, S, 0x0000_0000), (S, D, 0x0000_0000), (D, D, 0x0000_0000)]);
    ZFcvtzuZ = "fcvtzu", ZEROING, pairs(&[(H, H, 0x0000_0000), (S, H, 0x0000_0000), (D, H, 0x0000_0000), (S, S, 0x0000_0000), (D, S, 0x0000_0000), (S, D, 0x0000_0000), (D, D, 0x0000_0000)]), SVE2P2;
    ZScvtfM = "scvtf", UNARY, pairs(&[(H, H, 0x0000_0000), (H, S, 0x0000_0000), (H, D, 0x0000_0000), (S, S, 0x0000_0000), (D, S, 0x0000_0000), (S, D, 0x0000_0000), (D, D, 0x0000_0000)]), ROUNDS;
    ZScvtfZ = "scvtf", ZEROING, pairs(&[(H, H, 0x0000_0000), (H, S, 0x0000_0000), (H, D, 0x0000_0000), (S, S, 0x0000_0000), (D, S, 0x0000_0000), (S, D, 0x0000_0000), (D, D, 0x0000_0000)]), ROUNDS, SVE2P2;
    ZUcvtfM = "ucvtf", UNARY, pairs(&[(H, H, 0x0000_0000), (H, S, 0x0000_0000), (H, D, 0x0000_0000), (S, S, 0x0000_0000), (D, S, 0x0000_0000), (S, D, 0x0000_0000), (D, D, 0x0000_0000)]), ROUNDS;
    ZUcvtfZ = "ucvtf", ZEROING, pairs(&[(H, H, 0x0000_0000), (H, S, 0x0000_0000), (H, D, 0x0000_0000), (S, S, 0x0000_0000), (D, S, 0x0000_0000), (S, D, 0x0000_0000), (D, D, 0x0000_0000)]), ROUNDS, SVE2P2;
    ZFminv = "fminv", REDUCE, hsd(0x0000_0000);
    ZFmaxv = "fmaxv", REDUCE, hsd(0x0000_0000);
    ZFminnmv = "fminnmv", REDUCE, hsd(0x0000_0000);
    ZFmaxnmv = "fmaxnmv", REDUCE, hsd(0x0000_0000);

    // Comparisons, which give false in inactive lanes.
    ZCmpeq = "cmpeq", Z_COMPARE, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpne = "cmpne", Z_COMPARE, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpgt = "cmpgt", Z_COMPARE, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpge = "cmpge", Z_COMPARE, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmphi = "cmphi", Z_COMPARE, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmphs = "cmphs", Z_COMPARE, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpeqImm = "cmpeq", Z_COMPARE_SIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpneImm = "cmpne", Z_COMPARE_SIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpgtImm = "cmpgt", Z_COMPARE_SIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpgeImm = "cmpge", Z_COMPARE_SIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpltImm = "cmplt", Z_COMPARE_SIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmpleImm = "cmple", Z_COMPARE_SIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmphiImm = "cmphi", Z_COMPARE_UNSIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmphsImm = "cmphs", Z_COMPARE_UNSIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmploImm = "cmplo", Z_COMPARE_UNSIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZCmplsImm = "cmpls", Z_COMPARE_UNSIGNED, bhsd(0x0000_0000), SETS_FLAGS;
    ZFcmeq = "fcmeq", Z_COMPARE, hsd(0x0000_0000);
    ZFcmne = "fcmne", Z_COMPARE, hsd(0x0000_0000);
    ZFcmgt = "fcmgt", Z_COMPARE, hsd(0x0000_0000);
    ZFcmge = "fcmge", Z_COMPARE, hsd(0x0000_0000);
    ZFcmuo = "fcmuo", Z_COMPARE, hsd(0x0000_0000);
    ZFacgt = "facgt", Z_COMPARE, hsd(0x0000_0000);
    ZFacge = "facge", Z_COMPARE, hsd(0x0000_0000);
    ZFcmeqZero = "fcmeq", Z_COMPARE_ZERO, hsd(0x0000_0000);
    ZFcmneZero = "fcmne", Z_COMPARE_ZERO, hsd(0x0000_0000);
    ZFcmgtZero = "fcmgt", Z_COMPARE_ZERO, hsd(0x0000_0000);
    ZFcmgeZero = "fcmge", Z_COMPARE_ZERO, hsd(0x0000_0000);
    ZFcmltZero = "fcmlt", Z_COMPARE_ZERO, hsd(0x0000_0000);
    ZFcmleZero = "fcmle", Z_COMPARE_ZERO, hsd(0x0000_0000);

    // Predicates.
    Ptrue = "ptrue", P_PATTERN, bhsd(0x0000_0000);
    Pfalse = "pfalse", P_ALONE, any(0x0000_0000);
    Whilelo = "whilelo", P_WHILE, bhsd(0x0000_0000), SETS_FLAGS;
    Whilelt = "whilelt", P_WHILE, bhsd(0x0000_0000), SETS_FLAGS;
    WhileloW = "whilelo", P_WHILE_W, bhsd(0x0000_0000), SETS_FLAGS;
    WhileltW = "whilelt", P_WHILE_W, bhsd(0x0000_0000), SETS_FLAGS;
    PMov = "mov", P_MOVE, any(0x0000_0000);
    PNot = "not", P_NOT, any(0x0000_0000);
    PAnd = "and", P_LOGIC, any(0x0000_0000);
    POrr = "orr", P_LOGIC, any(0x0000_0000);
    PEor = "eor", P_LOGIC, any(0x0000_0000);
    PBic = "bic", P_LOGIC, any(0x0000_0000);
    POrn = "orn", P_LOGIC, any(0x0000_0000);
    PNor = "nor", P_LOGIC, any(0x0000_0000);
    PNand = "nand", P_LOGIC, any(0x0000_0000);
    PAnds = "ands", P_LOGIC, any(0x0000_0000), SETS_FLAGS;
    PBics = "bics", P_LOGIC, any(0x0000_0000), SETS_FLAGS;
    POrrs = "orrs", P_LOGIC, any(0x0000_0000), SETS_FLAGS;
    PSel = "sel", P_SELECT, any(0x0000_0000);
    Brka = "brka", P_BREAK, any(0x0000_0000);
    Brkb = "brkb", P_BREAK, any(0x0000_0000);
    Pnext = "pnext", P_NEXT, bhsd(0x0000_0000), SETS_FLAGS, NO_PREFIX;
    Ptest = "ptest", P_TEST, any(0x0000_0000), SETS_FLAGS;
    PZip1 = "zip1", PPP, bhsd(0x0000_0000);
    PZip2 = "zip2", PPP, bhsd(0x0000_0000);
    PUzp1 = "uzp1", PPP, bhsd(0x0000_0000);
    PUzp2 = "uzp2", PPP, bhsd(0x0000_0000);
    PTrn1 = "trn1", PPP, bhsd(0x0000_0000);
    PTrn2 = "trn2", PPP, bhsd(0x0000_0000);
    Punpklo = "punpklo", P_UNPACK, any(0x0000_0000);
    Punpkhi = "punpkhi", P_UNPACK, any(0x0000_0000);
    Cntp = "cntp", X_FROM_P, bhsd(0x0000_0000);
    Firstp = "firstp", X_FROM_P, bhsd(0x0000_0000), SVE2P2;
    Lastp = "lastp", X_FROM_P, bhsd(0x0000_0000), SVE2P2;

    // The vector length.
    Cnt = "cntM", X_COUNT, bhsd(0x0000_0000);
    Inc = "incM", X_STEP, bhsd(0x0000_0000), NO_PREFIX;
    Dec = "decM", X_STEP, bhsd(0x0000_0000), NO_PREFIX;
    Rdvl = "rdvl", X_LENGTH, only(D, 0x0000_0000);
    Addvl = "addvl", XX_LENGTH, only(D, 0x0000_0000);
    Addpl = "addpl", XX_LENGTH, only(D, 0x0000_0000);

    // Vector memory. The size is that of a lane, and the source size that of an element in memory.
    ZLdr = "ldr", Z_FILL, any(0x0000_0000), LOADS;
    PLdr = "ldr", P_FILL, any(0x0000_0000), LOADS;
    ZStr = "str", Z_SPILL, any(0x0000_0000), STORES;
    PStr = "str", P_SPILL, any(0x0000_0000), STORES;
    Ld1 = "ld1M", LD1, family(Lanes(21), 0x0000_0000), LOADS;
    Ld1s = "ld1sM", LD1, family(SignedLanes(21), 0x0000_0000), LOADS;
    Ld1Indexed = "ld1M", LD1_INDEXED, family(Lanes(21), 0x0000_0000), LOADS;
    Ld1sIndexed = "ld1sM", LD1_INDEXED, family(SignedLanes(21), 0x0000_0000), LOADS;
    Ld1r = "ld1rM", LD1_BROADCAST, family(Lanes(13), 0x0000_0000), LOADS;
    Ld1rs = "ld1rsM", LD1_BROADCAST, family(SignedLanes(13), 0x0000_0000), LOADS;
    Ld2 = "ld2M", LD2, sizes(B, D, 23, 0x0000_0000), LOADS;
    Ld3 = "ld3M", LD3, sizes(B, D, 23, 0x0000_0000), LOADS;
    Ld4 = "ld4M", LD4, sizes(B, D, 23, 0x0000_0000), LOADS;
    Ld2Indexed = "ld2M", LD2_INDEXED, sizes(B, D, 23, 0x0000_0000), LOADS;
    GatherUxtw = "ld1M", GATHER_UXTW, family(Scattered(S, B, 1 << 30), 0x0000_0000), LOADS;
    GatherSxtw = "ld1M", GATHER_SXTW, family(Scattered(S, B, 1 << 30), 0x0000_0000), LOADS;
    GatherUxtwScaled = "ld1M", GATHER_UXTW_SCALED, family(Scattered(S, H, 1 << 30), 0x0000_0000), LOADS;
    GatherSxtwScaled = "ld1M", GATHER_SXTW_SCALED, family(Scattered(S, H, 1 << 30), 0x0000_0000), LOADS;
    Gather = "ld1M", GATHER, family(Scattered(D, B, 0), 0x0000_0000), LOADS;
    GatherScaled = "ld1M", GATHER_SCALED, family(Scattered(D, H, 0), 0x0000_0000), LOADS;
    GatherVector = "ld1M", GATHER_VECTOR, family(Scattered(S, B, 1 << 30), 0x0000_0000), LOADS;
    GatherSignedUxtw = "ld1sM", GATHER_UXTW, family(SignedGather(S, B), 0x0000_0000), LOADS;
    GatherSignedSxtw = "ld1sM", GATHER_SXTW, family(SignedGather(S, B), 0x0000_0000), LOADS;
    St1 = "st1M", ST1, family(Lanes(21), 0x0000_0000), STORES;
    St1Indexed = "st1M", ST1_INDEXED, family(Lanes(21), 0x0000_0000), STORES;
    St2 = "st2M", ST2, sizes(B, D, 23, 0x0000_0000), STORES;
    St3 = "st3M", ST3, sizes(B, D, 23, 0x0000_0000), STORES;
    St4 = "st4M", ST4, sizes(B, D, 23, 0x0000_0000), STORES;
    St2Indexed = "st2M", ST2_INDEXED, sizes(B, D, 23, 0x0000_0000), STORES;
    ScatterUxtw = "st1M", SCATTER_UXTW, family(Scattered(S, B, 1 << 22), 0x0000_0000), STORES;
    ScatterSxtw = "st1M", SCATTER_SXTW, family(Scattered(S, B, 1 << 22), 0x0000_0000), STORES;
    ScatterUxtwScaled = "st1M", SCATTER_UXTW_SCALED, family(Scattered(S, H, 1 << 22), 0x0000_0000), STORES;
    ScatterSxtwScaled = "st1M", SCATTER_SXTW_SCALED, family(Scattered(S, H, 1 << 22), 0x0000_0000), STORES;
    Scatter = "st1M", SCATTER, family(Scattered(D, B, 0), 0x0000_0000), STORES;
    ScatterScaled = "st1M", SCATTER_SCALED, family(Scattered(D, H, 0), 0x0000_0000), STORES;
    ScatterVector = "st1M", SCATTER_VECTOR, family(Scattered(S, B, 1 << 21), 0x0000_0000), STORES;
}
