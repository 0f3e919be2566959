//! The operand lists that instructions share. [`Format::syntax`] explains the placeholders.

use super::Size::{D, S};
use super::View::{Float, Int, IntOrSp, P, Quad, V, Z};
use super::Width::{Fixed, OfSize, OfSource};
use super::immediate::Immediate;
use super::immediate::Immediate::*;
use super::immediate::Scale::{By, Element};
use super::{Field, Format, Place, Reg, Role, View};

const fn def(view: View, at: u8) -> Field {
    Field { role: Role::Def, view, place: Place::At(at) }
}

const fn read(view: View, at: u8) -> Field {
    Field { role: Role::Use, view, place: Place::At(at) }
}

const fn repeated(view: View, places: &'static [u8]) -> Field {
    Field { role: Role::Use, view, place: Place::Repeated(places) }
}

const fn tied(view: View) -> Field {
    Field { role: Role::Tied, view, place: Place::Shared }
}

/// A member of the vectors of a structure access, which start at `z28`.
const fn structure(role: Role, position: u8) -> Field {
    Field { role, view: Z, place: Place::Tuple { at: 0, position, fixed: Reg::z(28 + position as u32) } }
}

/// A member of an even-odd pair of `x` registers.
const fn paired(role: Role, at: u8, number: u32) -> Field {
    Field { role, view: X, place: Place::Tuple { at, position: number as u8 % 2, fixed: Reg::x(number) } }
}

const R: View = Int(OfSize);
const W: View = Int(Fixed(S));
const X: View = Int(Fixed(D));
const R_SP: View = IntOrSp(OfSize);
const X_SP: View = IntOrSp(Fixed(D));
const F: View = Float(OfSize);

const RD: Field = def(R, 0);
const RT: Field = read(R, 0);
const RN: Field = read(R, 5);
const RM: Field = read(R, 16);
const XD: Field = def(X, 0);
const XM: Field = read(X, 16);
const WM: Field = read(W, 16);
const BASE: Field = read(X_SP, 5);
const FD: Field = def(F, 0);
const FT: Field = read(F, 0);
const ZD: Field = def(Z, 0);
const ZT: Field = read(Z, 0);
const ZN: Field = read(Z, 5);
const ZM: Field = read(Z, 16);
const ZDN: Field = tied(Z);
const PD: Field = def(P, 0);
const PN: Field = read(P, 5);
const PM: Field = read(P, 16);
const PG: Field = Field { role: Role::Governing, view: P, place: Place::At(10) };
/// A governing predicate that may be any of the sixteen.
const PG_ANY: Field = read(P, 10);
const LOADED: [Field; 3] = members(Role::Def);
const STORED: [Field; 3] = members(Role::Use);

const fn members(role: Role) -> [Field; 3] {
    [structure(role, 0), structure(role, 1), structure(role, 2)]
}

const SCALED_OFFSET: Immediate = Offset(10, 12, Element);
const UNSCALED_OFFSET: Immediate = SignedOffset(12, 9, By(1), "");
const PAIR_OFFSET: Immediate = Signed(15, 7, Element);
const NEAR_TARGET: Immediate = Signed(5, 19, By(4));

/// An offset in vectors, for an access to `count` of them.
const fn vectors(count: u8) -> Immediate {
    SignedOffset(16, 4, By(count), ", mul vl")
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident = $syntax:literal [$($reg:expr),*] $([$($immediate:expr),*])?;)*) => {$(
        $(#[$doc])*
        pub(super) const $name: Format =
            Format { syntax: $syntax, regs: &[$($reg),*], immediates: &[$($($immediate),*)?] };
    )*};
}

formats! {
    // Scalar integers.
    RR = "$0, $1" [RD, RN];
    R_FROM_M = "$0, $1" [RD, RM];
    RR_SP = "$0, $1" [def(R_SP, 0), read(R_SP, 5)];
    R_FROM_W = "$0, $1" [RD, read(W, 5)];
    RRR = "$0, $1, $2" [RD, RN, RM];
    RRRR = "$0, $1, $2, $3" [RD, RN, RM, read(R, 10)];
    RRR_LSL = "$0, $1, $2, lsl I" [RD, RN, RM] [BitIndex(10)];
    RRR_LSR = "$0, $1, $2, lsr I" [RD, RN, RM] [BitIndex(10)];
    RRR_BIT = "$0, $1, $2, I" [RD, RN, RM] [BitIndex(10)];
    XXW_UXTW = "$0, $1, $2, uxtw I" [def(X_SP, 0), BASE, WM] [ExtendShift];
    XXW_SXTW = "$0, $1, $2, sxtw I" [def(X_SP, 0), BASE, WM] [ExtendShift];
    XXX_SP = "$0, $1, $2, uxtx" [def(X_SP, 0), BASE, XM];
    XWW = "$0, $1, $2" [XD, read(W, 5), WM];
    RR_ADDEND = "$0, $1, I" [def(R_SP, 0), read(R_SP, 5)] [Shiftable(10, 12)];
    RR_ADDEND_FLAGS = "$0, $1, I" [RD, read(R_SP, 5)] [Shiftable(10, 12)];
    RR_MASK = "$0, $1, I" [def(R_SP, 0), RN] [Bitmask(10)];
    RR_LEFT = "$0, $1, I" [RD, RN] [ScalarLeftShift];
    RR_RIGHT = "$0, $1, I" [RD, RN] [BitIndex(16)];
    RR_EXTRACT = "$0, $1, I, J" [RD, RN] [BitIndex(16), ExtractWidth];
    RR_INSERT = "$0, $2, I, J" [RD, tied(R), RN] [InsertAt, InsertWidth];
    R_HALFWORD = "$0, I" [RD] [Halfword];
    R_KEEP = "$0, I, lsl J" [RD, tied(R)] [Unsigned(5, 16, By(1)), HalfwordShift];
    COMPARE = "$0, $1" [RN, RM];
    COMPARE_ADDEND = "$0, I" [read(R_SP, 5)] [Shiftable(10, 12)];
    COMPARE_MASK = "$0, I" [RN] [Bitmask(10)];
    /// The second immediate is the flags for when the condition fails.
    COMPARE_IF = "$0, $1, J, I" [RN, RM] [Condition(12), Unsigned(0, 4, By(1))];
    RRR_IF = "$0, $1, $2, I" [RD, RN, RM] [Condition(12)];
    R_IF = "$0, I" [RD] [InverseCondition];

    // Control. The last immediate is the distance to the target.
    NOTHING = "" [];
    CALL_TARGET = "c" [];
    FAR = "I" [] [Signed(0, 26, By(4))];
    NEAR_IF = "J" [] [Condition(0), NEAR_TARGET];
    NEAR_ZERO = "$0, I" [RT] [NEAR_TARGET];
    NEAR_BIT = "$0, I, J" [RT] [TestedBit, Signed(5, 14, By(4))];
    NEAR_ADDRESS = "$0, I" [XD] [NEAR_TARGET];
    INDIRECT = "$0" [read(X, 5)];
    /// The linker fills in the page.
    PAGE = "$0, I" [XD] [Unsigned(5, 0, By(1))];
    FROM_FPCR = "$0, fpcr" [XD];
    TO_FPCR = "fpcr, $0" [read(X, 0)];
    FROM_FPSR = "$0, fpsr" [XD];
    TO_FPSR = "fpsr, $0" [read(X, 0)];
    /// Without this operand, the instruction would switch ZA too.
    STREAMING_MODE = "sm" [];
    INNER_SHAREABLE = "ish" [];
    INNER_SHAREABLE_LOADS = "ishld" [];

    // Scalar memory.
    LOAD = "$0, [$1I]" [RD, BASE] [SCALED_OFFSET];
    LOAD_UNSCALED = "$0, [$1I]" [RD, BASE] [UNSCALED_OFFSET];
    LOAD_ADDED = "$0, [$1, $2]" [RD, BASE, XM];
    LOAD_INDEXED = "$0, [$1, $2, lsl #K]" [RD, BASE, XM];
    LOAD_UXTW = "$0, [$1, $2, uxtw #K]" [RD, BASE, WM];
    LOAD_SXTW = "$0, [$1, $2, sxtw #K]" [RD, BASE, WM];
    LOAD_PAIR = "$0, $1, [$2, I]" [RD, def(R, 10), BASE] [PAIR_OFFSET];
    /// For the stack pointer only, since the allocator is not told that the base changes.
    POP_PAIR = "$0, $1, [$2], I" [RD, def(R, 10), BASE] [PAIR_OFFSET];
    LOAD_PLAIN = "$0, [$1]" [RD, BASE];
    STORE = "$0, [$1I]" [RT, BASE] [SCALED_OFFSET];
    STORE_UNSCALED = "$0, [$1I]" [RT, BASE] [UNSCALED_OFFSET];
    STORE_PAIR = "$0, $1, [$2, I]" [RT, read(R, 10), BASE] [PAIR_OFFSET];
    PUSH_PAIR = "$0, $1, [$2, I]!" [RT, read(R, 10), BASE] [PAIR_OFFSET];
    STORE_PLAIN = "$0, [$1]" [RT, BASE];
    F_LOAD = "$0, [$1I]" [FD, BASE] [SCALED_OFFSET];
    F_LOAD_INDEXED = "$0, [$1, $2, lsl #K]" [FD, BASE, XM];
    F_LOAD_UXTW = "$0, [$1, $2, uxtw #K]" [FD, BASE, WM];
    F_LOAD_SXTW = "$0, [$1, $2, sxtw #K]" [FD, BASE, WM];
    F_LOAD_PAIR = "$0, $1, [$2, I]" [FD, def(F, 10), BASE] [PAIR_OFFSET];
    Q_LOAD = "$0, [$1I]" [def(Quad, 0), BASE] [Offset(10, 12, By(16))];
    Q_LOAD_UNSCALED = "$0, [$1I]" [def(Quad, 0), BASE] [UNSCALED_OFFSET];
    Q_STORE = "$0, [$1I]" [read(Quad, 0), BASE] [Offset(10, 12, By(16))];
    Q_STORE_UNSCALED = "$0, [$1I]" [read(Quad, 0), BASE] [UNSCALED_OFFSET];
    Q_STORE_PAIR = "$0, $1, [$2I]" [read(Quad, 0), read(Quad, 10), BASE] [SignedOffset(15, 7, By(16), "")];
    F_STORE = "$0, [$1I]" [FT, BASE] [SCALED_OFFSET];
    F_STORE_PAIR = "$0, $1, [$2, I]" [FT, read(F, 10), BASE] [PAIR_OFFSET];
    /// Old value, operand, address.
    ATOMIC = "$1, $0, [$2]" [RD, RM, BASE] [Ordering(23, 22)];
    /// Old value, expected value, replacement, address.
    CAS = "$0, $2, [$3]" [def(R, 16), tied(R), RT, BASE] [Ordering(22, 15)];
    /// The same, with a low and a high half for each value.
    CAS_PAIR = "$0, $1, $4, $5, [$6]" [
        paired(Role::Def, 16, 0), paired(Role::Def, 16, 1), paired(Role::Use, 16, 0), paired(Role::Use, 16, 1),
        paired(Role::Use, 0, 2), paired(Role::Use, 0, 3), BASE
    ] [Ordering(22, 15)];

    // From a vector to an integer register.
    R_FROM_F = "$0, $1" [RD, read(Float(OfSource), 5)];

    // Advanced SIMD.
    VVV = "$0.NT, $1.NT, $2.NT" [def(V, 0), read(V, 5), read(V, 16)];
    VVV_ACCUMULATE = "$0.NT, $2.NT, $3.NT" [def(V, 0), tied(V), read(V, 5), read(V, 16)];

    // Vectors without a predicate.
    ZZ = "$0.T, $1.T" [ZD, ZN];
    Z_MOVE = "$0.d, $1.d" [ZD, repeated(Z, &[5, 16])];
    Z_PREFIX = "$0, $1" [ZD, ZN];
    ZZ_WIDEN = "$0.T, $1.H" [ZD, ZN];
    ZZZ = "$0.T, $1.T, $2.T" [ZD, ZN, ZM];
    ZZZ_BITS = "$0.d, $1.d, $2.d" [ZD, ZN, ZM];
    ZZZ_TERNARY_BITS = "$0.d, $1.d, $2.d, $3.d" [ZD, ZDN, ZM, ZN];
    ZZZ_DOT = "$0.T, $2.Q, $3.Q" [ZD, ZDN, ZN, ZM];
    ZZZ_WIDEN_INTO = "$0.T, $2.H, $3.H" [ZD, ZDN, ZN, ZM];
    ZZZ_TABLE = "$0.T, {$1.T}, $2.T" [ZD, ZN, ZM];
    ZZZ_ADDRESS = "$0.T, [$1.T, $2.T, lsl I]" [ZD, ZN, ZM] [Unsigned(10, 2, By(1))];
    ZZ_LEFT = "$0.T, $1.T, I" [ZD, ZN] [LeftShift(16)];
    ZZ_RIGHT = "$0.T, $1.T, I" [ZD, ZN] [RightShift(16)];
    ZZ_RIGHT_INTO = "$0.T, $2.T, I" [ZD, ZDN, ZN] [RightShift(16)];
    ZZ_ROTATE = "$0.T, $1.T, $2.T, I" [ZD, ZDN, ZN] [RightShift(16)];
    Z_ADDEND = "$0.T, $1.T, I" [ZD, ZDN] [Shiftable(5, 8)];
    Z_SIGNED = "$0.T, $1.T, I" [ZD, ZDN] [Signed(5, 8, By(1))];
    Z_UNSIGNED = "$0.T, $1.T, I" [ZD, ZDN] [Unsigned(5, 8, By(1))];
    Z_MASK = "$0.T, $1.T, I" [ZD, ZDN] [Bitmask(5)];
    Z_FROM_R = "$0.T, $1" [ZD, read(R_SP, 5)];
    Z_FROM_INTEGER = "$0.T, I" [ZD] [SignedShiftable];
    Z_FROM_MASK = "$0.T, I" [ZD] [Bitmask(5)];
    Z_FROM_FLOAT = "$0.T, I" [ZD] [SmallFloat(5)];
    INDEX_II = "$0.T, I, J" [ZD] [Signed(5, 5, By(1)), Signed(16, 5, By(1))];

    // Vectors under a predicate. Inactive lanes keep those of the tied operand.
    UNARY = "$0.T, $1/m, $3.U" [ZD, PG, ZDN, ZN];
    ZEROING = "$0.T, $1/z, $2.U" [ZD, PG, ZN];
    BINARY = "$0.T, $1/m, $2.T, $3.T" [ZD, PG, ZDN, ZN];
    /// The tied operand is the addend, or the first factor of `fmad` and its like.
    ACCUMULATE = "$0.T, $1/m, $3.T, $4.T" [ZD, PG, ZDN, ZN, ZM];
    /// The tied operand is a factor, and the last is the addend.
    MULTIPLY_ADD = "$0.T, $1/m, $3.T, $4.T" [ZD, PG, ZDN, ZM, ZN];
    ZERO_OR_ONE = "$0.T, $1/m, $2.T, I" [ZD, PG, ZDN] [FloatChoice(0, 2)];
    SELECT = "$0.T, $1, $2.T, $3.T" [ZD, PG_ANY, ZN, ZM];
    COPY_INTEGER = "$0.T, $1/m, I" [ZD, read(P, 16), ZDN] [SignedShiftable];
    COPY_INTEGER_ZEROING = "$0.T, $1/z, I" [ZD, read(P, 16)] [SignedShiftable];
    REDUCE = "$0, $1, $2.T" [FD, PG, ZN];
    REDUCE_WIDE = "$0, $1, $2.T" [def(Float(Fixed(D)), 0), PG, ZN];
    R_FROM_LANE = "$0, $1, $2.T" [RD, PG, ZN];
    COUNT_MATCHES = "$0.T, $1/z, $2.T, $3.T" [ZD, PG, ZN, ZM];

    // Predicates.
    Z_COMPARE = "$0.T, $1/z, $2.T, $3.T" [PD, PG, ZN, ZM];
    Z_COMPARE_SIGNED = "$0.T, $1/z, $2.T, I" [PD, PG, ZN] [Signed(16, 5, By(1))];
    Z_COMPARE_UNSIGNED = "$0.T, $1/z, $2.T, I" [PD, PG, ZN] [Unsigned(14, 7, By(1))];
    Z_COMPARE_ZERO = "$0.T, $1/z, $2.T, #0.0" [PD, PG, ZN];
    P_PATTERN = "$0.TI" [PD] [Pattern];
    P_ALONE = "$0.b" [PD];
    P_WHILE = "$0.T, $1, $2" [PD, read(X, 5), XM];
    P_LOGIC = "$0.b, $1/z, $2.b, $3.b" [PD, PG_ANY, PN, PM];
    P_SELECT = "$0.b, $1, $2.b, $3.b" [PD, PG_ANY, PN, PM];
    P_NOT = "$0.b, $1/z, $2.b" [PD, repeated(P, &[10, 16]), PN];
    P_MOVE = "$0.b, $1.b" [PD, repeated(P, &[5, 10, 16])];
    P_BREAK = "$0.b, $1/z, $2.b" [PD, PG_ANY, PN];
    P_TEST = "$0, $1.b" [PG_ANY, PN];
    PPP = "$0.T, $1.T, $2.T" [PD, PN, PM];
    P_UNPACK = "$0.h, $1.b" [PD, PN];
    X_FROM_P = "$0, $1, $2.T" [XD, PG_ANY, PN];

    // The vector length.
    X_COUNT = "$0, all, mul I" [XD] [Multiplier];
    X_LENGTH = "$0, I" [XD] [Signed(5, 6, By(1))];
    XX_LENGTH = "$0, $1, I" [def(X_SP, 0), read(X_SP, 16)] [Signed(5, 6, By(1))];

    // Vector memory.
    Z_FILL = "$0, [$1I]" [ZD, BASE] [RegisterOffset];
    Z_SPILL = "$0, [$1I]" [ZT, BASE] [RegisterOffset];
    P_FILL = "$0, [$1I]" [PD, BASE] [RegisterOffset];
    P_SPILL = "$0, [$1I]" [read(P, 0), BASE] [RegisterOffset];
    LD1 = "{$0.T}, $1/z, [$2I]" [ZD, PG, BASE] [vectors(1)];
    LD1_INDEXED = "{$0.T}, $1/z, [$2, $3L]" [ZD, PG, BASE, XM];
    LD1_BROADCAST = "{$0.T}, $1/z, [$2I]" [ZD, PG, BASE] [Offset(16, 6, Element)];
    GATHER_UXTW = "{$0.T}, $1/z, [$2, $3.T, uxtw]" [ZD, PG, BASE, ZM];
    GATHER_SXTW = "{$0.T}, $1/z, [$2, $3.T, sxtw]" [ZD, PG, BASE, ZM];
    GATHER_UXTW_SCALED = "{$0.T}, $1/z, [$2, $3.T, uxtw #K]" [ZD, PG, BASE, ZM];
    GATHER_SXTW_SCALED = "{$0.T}, $1/z, [$2, $3.T, sxtw #K]" [ZD, PG, BASE, ZM];
    GATHER = "{$0.T}, $1/z, [$2, $3.T]" [ZD, PG, BASE, ZM];
    GATHER_SCALED = "{$0.T}, $1/z, [$2, $3.TL]" [ZD, PG, BASE, ZM];
    ST1 = "{$0.T}, $1, [$2I]" [ZT, PG, BASE] [vectors(1)];
    ST1_INDEXED = "{$0.T}, $1, [$2, $3L]" [ZT, PG, BASE, XM];
    SCATTER_UXTW = "{$0.T}, $1, [$2, $3.T, uxtw]" [ZT, PG, BASE, ZM];
    SCATTER_SXTW = "{$0.T}, $1, [$2, $3.T, sxtw]" [ZT, PG, BASE, ZM];
    SCATTER_UXTW_SCALED = "{$0.T}, $1, [$2, $3.T, uxtw #K]" [ZT, PG, BASE, ZM];
    SCATTER_SXTW_SCALED = "{$0.T}, $1, [$2, $3.T, sxtw #K]" [ZT, PG, BASE, ZM];
    SCATTER = "{$0.T}, $1, [$2, $3.T]" [ZT, PG, BASE, ZM];
    SCATTER_SCALED = "{$0.T}, $1, [$2, $3.TL]" [ZT, PG, BASE, ZM];
    LD3 = "{$0.T - $2.T}, $3/z, [$4I]" [LOADED[0], LOADED[1], LOADED[2], PG, BASE] [vectors(3)];
    ST3 = "{$0.T - $2.T}, $3, [$4I]" [STORED[0], STORED[1], STORED[2], PG, BASE] [vectors(3)];
}
