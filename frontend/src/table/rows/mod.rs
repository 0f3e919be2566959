//! The rows of PISA 0.1. A summary calls the sources a, b, c and d, in the order written.

mod memory;

use pisac_ir::{BinaryOp as B, FloatOp as F, ShiftOp, Sign, UnaryOp as U};

use super::operands::*;
use super::qualifiers::{Choice, Field, Presence};
use super::{Meaning as M, Operation, Row, Rule};

pub(super) const CHAPTERS: &[(&str, &[Row])] = &[
    ("Integer arithmetic", INTEGER),
    ("Floating point", FLOATING),
    ("Logic and shifts", LOGIC),
    ("Data movement and conversion", MOVEMENT),
    ("Comparison and selection", COMPARISON),
    ("Control flow", CONTROL),
    ("Sub-group communication", SUBGROUP),
    ("Memory and atomics", memory::MEMORY),
    ("Synchronisation", memory::SYNCHRONISATION),
];

pub(super) fn all() -> impl Iterator<Item = &'static Row> {
    CHAPTERS.iter().flat_map(|(_, rows)| *rows)
}

type Words = &'static [&'static str];

const fn row(
    name: &'static str,
    choices: &'static [Choice],
    operands: &'static [Pattern],
    meaning: M,
    summary: &'static str,
) -> Row {
    Row { name, choices, operands, rules: &[], meaning, summary }
}

impl Row {
    const fn with(self, rules: &'static [Rule]) -> Self {
        Self { rules, ..self }
    }
}

const fn required(field: Field, words: Words) -> Choice {
    Choice { field, presence: Presence::Required, words }
}

const fn optional(field: Field, words: Words) -> Choice {
    Choice { field, presence: Presence::Optional, words }
}

const fn defaulted(field: Field, words: Words) -> Choice {
    Choice { field, presence: Presence::Defaulted, words }
}

const fn ty(words: Words) -> Choice {
    required(Field::Type, words)
}

const fn from(words: Words) -> Choice {
    required(Field::From, words)
}

const fn op(words: Words) -> Choice {
    required(Field::Operation, words)
}

const B32: Choice = ty(&["32b"]);
const NARROW: Choice = ty(&["16b", "32b"]);
const INT: Choice = ty(&["16b", "32b", "64b"]);
const INT_X2: Choice = ty(&["16b", "32b", "64b", "16bx2"]);
const INT_X4: Choice = ty(&["16b", "32b", "64b", "16bx2", "8bx4"]);
const FLOAT: Choice = ty(&["bf", "hf", "f", "df"]);
const FLOAT_X2: Choice = ty(&["bf", "hf", "f", "df", "bfx2", "hfx2"]);
const SMALL_FLOAT: Choice = ty(&["bf", "hf", "f", "bfx2", "hfx2"]);
const LARGE_FLOAT: Choice = ty(&["f", "df"]);
const HALVES: Choice = ty(&["bfx2", "hfx2"]);
const NUMBERS: Words = &["u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64"];

const ROUND: Choice = defaulted(Field::Rounding, &["re", "rd", "ru", "rz", "rna"]);
const CHOP: Choice = defaulted(Field::Rounding, &["rz", "re", "rd", "ru", "rna"]);
const FTZ: Choice = optional(Field::Ftz, &["ftz"]);
const DSAT: Choice = optional(Field::Dsat, &["dsat"]);
const NANP: Choice = optional(Field::Nanp, &["nanp"]);
const FULL: Choice = required(Field::Full, &["full"]);
const FAST: Choice = required(Field::Marker, &["fast"]);

const ONE: &[Pattern] = &[DST, SRC];
const TWO: &[Pattern] = &[DST, SRC, SRC];
const THREE: &[Pattern] = &[DST, SRC, SRC, SRC];
const TWO_FULL: &[Pattern] = &[WIDE.written(), SRC, SRC];
const THREE_FULL: &[Pattern] = &[WIDE.written(), SRC, SRC, WIDE.or_immediate()];

const OUTPUT: Choice = defaulted(Field::Operation, &["quo", "rem"]);
const CARRY_IN: Choice = required(Field::Marker, &["ci"]);
const CARRY_OUT: Choice = required(Field::Marker, &["co"]);
const SIGNED_SATURATION: Rule = Rule {
    text: "`.dsat` needs a signed source, so it cannot go with `.uu`",
    blames: Field::Dsat,
    is_broken: |q| q.saturates && q.operation == Operation::UnsignedUnsigned,
};

const INTEGER: &[Row] = &[
    row(
        "dp4a",
        &[op(&["ss", "us", "su", "uu"]), DSAT, B32],
        THREE,
        M::Dot4,
        "a plus the dot product of the bytes of b and c, whose signs the two letters give",
    )
    .with(&[SIGNED_SATURATION]),
    row("iabs", &[INT], ONE, M::Unary(U::Abs), "Magnitude"),
    row("iadd", &[DSAT, INT_X4], TWO, M::Saturating(B::Add, B::SAddSat), "a + b; `.dsat` clamps as signed"),
    row("ineg", &[INT], ONE, M::Unary(U::Neg), "−a"),
    row("isub", &[DSAT, INT_X2], TWO, M::Saturating(B::Sub, B::SSubSat), "a − b; `.dsat` clamps as signed"),
    row("sdiv", &[OUTPUT, INT], TWO, M::Divide(B::SDiv, B::SRem), "Signed quotient or remainder"),
    row("smad", &[INT_X2], THREE, M::Multiply(Sign::Signed), "a × b + c"),
    row("smad", &[FULL, NARROW], THREE_FULL, M::Multiply(Sign::Signed), "a × b + c, signed and widened"),
    row("smax", &[INT_X4], TWO, M::Binary(B::SMax), "Signed maximum"),
    row("smin", &[INT_X4], TWO, M::Binary(B::SMin), "Signed minimum"),
    row("smul", &[INT_X2], TWO, M::Multiply(Sign::Signed), "a × b"),
    row("smul", &[FULL, NARROW], TWO_FULL, M::Multiply(Sign::Signed), "a × b, signed and widened"),
    row(
        "uaddc",
        &[CARRY_IN, B32],
        &[DST, SRC, SRC, PRED],
        M::WithCarry { op: B::Add, carry_in: true, carry_out: false },
        "a + b + c",
    ),
    row(
        "uaddc",
        &[CARRY_OUT, B32],
        &[DST, PRED.written(), SRC, SRC],
        M::WithCarry { op: B::Add, carry_in: false, carry_out: true },
        "a + b, and its carry",
    ),
    row(
        "uaddc",
        &[CARRY_IN, CARRY_OUT, B32],
        &[DST, PRED.written(), SRC, SRC, PRED],
        M::WithCarry { op: B::Add, carry_in: true, carry_out: true },
        "a + b + c, and its carry",
    ),
    row("udiv", &[OUTPUT, INT], TWO, M::Divide(B::UDiv, B::URem), "Unsigned quotient or remainder"),
    row("umad", &[INT], THREE, M::Multiply(Sign::Unsigned), "a × b + c"),
    row("umad", &[FULL, NARROW], THREE_FULL, M::Multiply(Sign::Unsigned), "a × b + c, unsigned and widened"),
    row("umax", &[INT_X2], TWO, M::Binary(B::UMax), "Unsigned maximum"),
    row("umin", &[INT_X2], TWO, M::Binary(B::UMin), "Unsigned minimum"),
    row("umul", &[INT], TWO, M::Multiply(Sign::Unsigned), "a × b"),
    row("umul", &[FULL, NARROW], TWO_FULL, M::Multiply(Sign::Unsigned), "a × b, unsigned and widened"),
    row(
        "usubb",
        &[CARRY_IN, B32],
        &[DST, SRC, SRC, PRED],
        M::WithCarry { op: B::Sub, carry_in: true, carry_out: false },
        "a − b − c",
    ),
    row(
        "usubb",
        &[CARRY_OUT, B32],
        &[DST, PRED.written(), SRC, SRC],
        M::WithCarry { op: B::Sub, carry_in: false, carry_out: true },
        "a − b, and whether that is below zero",
    ),
    row(
        "usubb",
        &[CARRY_IN, CARRY_OUT, B32],
        &[DST, PRED.written(), SRC, SRC, PRED],
        M::WithCarry { op: B::Sub, carry_in: true, carry_out: true },
        "a − b − c, and whether that is below zero",
    ),
];

const ROUNDED: &[Choice] = &[ROUND, FTZ, DSAT, FLOAT_X2];
const EXTREME: &[Choice] = &[FTZ, DSAT, NANP, FLOAT_X2];
const ELEMENTARY: &[Choice] = &[FTZ, SMALL_FLOAT];

const FLOATING: &[Row] = &[
    row("fabs", &[FTZ, FLOAT_X2], ONE, M::Float(F::Abs), "Magnitude"),
    row("fadd", ROUNDED, TWO, M::Float(F::Add), "a + b"),
    row("fcos", ELEMENTARY, ONE, M::Float(F::Cos), "Cosine, within 2 ULP"),
    row("fdiv", &[ROUND, FTZ, LARGE_FLOAT], TWO, M::Float(F::Div), "a ÷ b"),
    row(
        "fdiv",
        &[FTZ, FAST, FLOAT],
        TWO,
        M::Float(F::FastDiv),
        "a ÷ b, within 0.5 ULP on 16 bits, 2.5 on `.f` and 2 on `.df`",
    ),
    row("fexp2", ELEMENTARY, ONE, M::Float(F::Exp2), "2 to the power a, within 2 ULP"),
    row("flog2", ELEMENTARY, ONE, M::Float(F::Log2), "Base-2 logarithm, within 1 ULP, or 2⁻²³ near 1"),
    row("fmad", ROUNDED, THREE, M::Float(F::Fma), "a × b + c, rounded once"),
    row("fmax", EXTREME, TWO, M::FloatExtreme(F::Max, F::MaxNan), "Maximum; a NaN wins only with `.nanp`"),
    row("fmin", EXTREME, TWO, M::FloatExtreme(F::Min, F::MinNan), "Minimum; a NaN wins only with `.nanp`"),
    row("fmul", ROUNDED, TWO, M::Float(F::Mul), "a × b"),
    row(
        "fmul",
        &[FULL, ROUND, FTZ, DSAT, ty(&["bf", "hf"])],
        TWO_FULL,
        M::FloatMultiplyFull,
        "a × b as `.f`",
    ),
    row("fneg", &[FTZ, FLOAT_X2], ONE, M::Float(F::Neg), "−a"),
    row("frc", &[FTZ, ty(&["f"])], ONE, M::Float(F::Fract), "a − floor(a)"),
    row("frcp", ELEMENTARY, ONE, M::Float(F::Rcp), "1 ÷ a, within 1 ULP"),
    row("frsqrt", &[FTZ, FAST, FLOAT_X2], ONE, M::Float(F::Rsqrt), "1 ÷ √a, within 1 ULP"),
    row("fsin", ELEMENTARY, ONE, M::Float(F::Sin), "Sine, within 2 ULP"),
    row("fsqrt", &[ROUND, FTZ, LARGE_FLOAT], ONE, M::Float(F::Sqrt), "√a"),
    row("fsqrt", &[FTZ, FAST, FLOAT_X2], ONE, M::Float(F::FastSqrt), "√a, within 1 ULP, or 2 on `.df`"),
    row("fsub", ROUNDED, TWO, M::Float(F::Sub), "a − b"),
    row("ftanh", ELEMENTARY, ONE, M::Float(F::Tanh), "Hyperbolic tangent, within 2 ULP"),
];

const SHIFTED: &[Pattern] = &[DST, SRC, COUNT];

const LOGIC: &[Row] = &[
    row("and", &[INT], TWO, M::Binary(B::And), "Bitwise and"),
    row("asr", &[INT_X2], SHIFTED, M::Shift(ShiftOp::RightSigned), "a shifted right by b, copying the sign"),
    row("bfe", &[B32], THREE, M::BitExtract(Sign::Unsigned), "Another name for `ubfe`"),
    row("bfi", &[B32], &[DST, SRC, SRC, SRC, SRC], M::BitInsert, "a, with the low c bits of b put at bit d"),
    row(
        "bfn",
        &[required(Field::Table, &[]), B32],
        THREE,
        M::BitTable,
        "In each position, bit a + 2b + 4c of the table",
    ),
    row("bfrev", &[B32], ONE, M::BitScan(U::ReverseBits), "The bits in reverse order"),
    row("cbit", &[NARROW], ONE, M::BitScan(U::CountOnes), "The number of ones"),
    row("fbh", &[NARROW], ONE, M::BitScan(U::FirstBitHigh), "The number of leading zeros; all ones for 0"),
    row("fbl", &[NARROW], ONE, M::BitScan(U::FirstBitLow), "The number of trailing zeros; all ones for 0"),
    row("not", &[INT], ONE, M::Unary(U::Not), "Bitwise complement"),
    row("or", &[INT], TWO, M::Binary(B::Or), "Bitwise or"),
    row("sbfe", &[B32], THREE, M::BitExtract(Sign::Signed), "The b bits of a from bit c, sign-extended"),
    row("shf", &[op(&["l", "r"]), B32], THREE, M::Funnel, "The high or low word of a:b shifted by c"),
    row("shl", &[INT_X2], SHIFTED, M::Shift(ShiftOp::Left), "a shifted left by b"),
    row("shr", &[INT_X2], SHIFTED, M::Shift(ShiftOp::Right), "a shifted right by b, bringing in zeros"),
    row("ubfe", &[B32], THREE, M::BitExtract(Sign::Unsigned), "The b bits of a from bit c, zero-extended"),
    row("xor", &[INT], TWO, M::Binary(B::Xor), "Bitwise exclusive or"),
];

const LENGTHS: Words = &["v2", "v3", "v4", "v5", "v6", "v7", "v8", "v16", "v32", "v64"];
const STATIC_PART: &[Choice] = &[required(Field::Index, &[]), optional(Field::Vector, LENGTHS), B32];
const DYNAMIC_PART: &[Choice] = &[required(Field::Vector, LENGTHS), B32];
const EXTENSION: &[Choice] = &[INT, from(&["8b", "16b", "32b"])];
const CONVERTED: &[Pattern] = &[DST, FROM];
const CAST: &[Pattern] = &[POINTER.written(), FROM_POINTER];
const CONCRETE_SPACE: Choice = required(Field::Space, &["global", "private", "shared"]);

const WIDENS: Rule = Rule {
    text: "the result type must be wider than the source type",
    blames: Field::Type,
    is_broken: |q| q.ty.bits() <= q.from.bits(),
};
const NARROWS: Rule = Rule {
    text: "the result type must be narrower than the source type",
    blames: Field::Type,
    is_broken: |q| q.ty.bits() >= q.from.bits(),
};
const SUBVECTOR: &[Rule] = &[
    Rule {
        text: "the index must be a multiple of the vector length",
        blames: Field::Index,
        is_broken: |q| q.number % q.elements != 0,
    },
    Rule {
        text: "the elements must lie within the longest vector, which has 64",
        blames: Field::Index,
        is_broken: |q| q.number + q.elements > 64,
    },
];

const MOVEMENT: &[Row] = &[
    row(
        "addrcast",
        &[
            required(Field::Space, &["generic"]),
            required(Field::FromSpace, &["private", "shared", "global", "const"]),
        ],
        CAST,
        M::AddressCast,
        "The generic address of a pointer or a variable",
    ),
    row(
        "addrcast",
        &[CONCRETE_SPACE, required(Field::FromSpace, &["generic"])],
        CAST,
        M::AddressCast,
        "A generic address as one in its own space",
    ),
    row("addrof", &[ty(&["32b", "64b"])], &[DST, SYMBOL], M::Move, "The address of a variable or function"),
    row(
        "extract",
        STATIC_PART,
        &[DATA.written(), INDEXED],
        M::Extract,
        "The elements of a from the index on",
    )
    .with(SUBVECTOR),
    row("extract.dynamic", DYNAMIC_PART, &[DST, DATA, WORD], M::ExtractDynamic, "Element b of a"),
    row(
        "f2i",
        &[ty(NUMBERS), from(FLOAT.words), CHOP],
        CONVERTED,
        M::FloatToInt,
        "Float to integer, clamped",
    ),
    row("fext", &[LARGE_FLOAT, from(&["bf", "hf", "f"])], CONVERTED, M::FloatExtend, "To a wider float")
        .with(&[WIDENS]),
    row(
        "frnd",
        &[required(Field::Rounding, ROUND.words), FTZ, FLOAT],
        ONE,
        M::Float(F::Round),
        "a rounded to a whole number",
    ),
    row(
        "ftrunc",
        &[ty(&["bf", "hf", "f"]), from(LARGE_FLOAT.words), ROUND, FTZ, DSAT],
        CONVERTED,
        M::FloatTruncate,
        "To a narrower float",
    )
    .with(&[NARROWS]),
    row(
        "ftrunc2",
        &[HALVES, ROUND, FTZ, DSAT],
        &[DST, SINGLE, SINGLE],
        M::FloatTruncate,
        "`ftrunc` of a and b, into the low and the high half",
    ),
    row("i2f", &[FLOAT, from(NUMBERS), ROUND, DSAT], CONVERTED, M::IntToFloat, "Integer to float"),
    row(
        "insert",
        STATIC_PART,
        &[INDEXED.written(), DATA],
        M::Insert,
        "Puts a in the elements from the index on",
    )
    .with(SUBVECTOR),
    row(
        "insert.dynamic",
        DYNAMIC_PART,
        &[DATA.written(), REG, WORD],
        M::InsertDynamic,
        "Puts a in element b",
    ),
    row(
        "isaddr",
        &[CONCRETE_SPACE],
        &[WORD.written(), FROM_POINTER],
        M::IsAddress,
        "All ones if the generic address a is in the space, otherwise 0",
    ),
    row("lifetime.start", &[], &[ANY.written()], M::Undefine, "Makes the register undefined"),
    row(
        "mov",
        &[ty(&["8b", "16b", "32b", "64b", "128b"])],
        &[BITS.written(), BITS.or_immediate()],
        M::Move,
        "The bits of a",
    ),
    row(
        "pf2i",
        &[ty(&["u16x2", "s16x2"]), from(HALVES.words), CHOP],
        CONVERTED,
        M::FloatToInt,
        "`f2i` of each half",
    ),
    row("sext", EXTENSION, CONVERTED, M::Resize(Sign::Signed), "a, sign-extended").with(&[WIDENS]),
    row(
        "trunc",
        &[ty(&["8b", "16b", "32b"]), from(INT.words)],
        CONVERTED,
        M::Resize(Sign::Unsigned),
        "The low bits of a",
    )
    .with(&[NARROWS]),
    row("zext", EXTENSION, CONVERTED, M::Resize(Sign::Unsigned), "a, zero-extended").with(&[WIDENS]),
];

const RELATION: Choice = op(&["eq", "ne", "gt", "ge", "lt", "le"]);
const TO_PREDICATE: &[Pattern] = &[PRED.written(), SRC, SRC];
const TO_MASK: &[Pattern] = &[WORD.written(), SRC, SRC];
const TO_MASKS: &[Pattern] = &[PAIR.written(), REG, REG];
const SELECTED: Choice = ty(&["16b", "32b", "64b", "bf", "hf", "f", "df"]);

const COMPARISON: &[Row] = &[
    row("fcmp", &[RELATION, FTZ, FLOAT], TO_PREDICATE, M::FloatCompare, "Compares; only `.ne` holds for NaN"),
    row("fcmp", &[RELATION, FTZ, FLOAT], TO_MASK, M::FloatCompare, "The same, as all ones or 0"),
    row("fcmp", &[RELATION, FTZ, HALVES], TO_MASKS, M::FloatCompare, "The same, for each half"),
    row("scmp", &[RELATION, INT], TO_PREDICATE, M::Compare(Sign::Signed), "Compares as signed"),
    row("scmp", &[RELATION, INT], TO_MASK, M::Compare(Sign::Signed), "The same, as all ones or 0"),
    row("sel", &[SELECTED], &[DST, SRC, SRC, CONDITION], M::Select, "a if c holds, otherwise b"),
    row("sel", &[SELECTED], &[DST, SRC, SRC, REG], M::Select, "a if c has any bit set, otherwise b"),
    row("ucmp", &[RELATION, INT], TO_PREDICATE, M::Compare(Sign::Unsigned), "Compares as unsigned"),
    row("ucmp", &[RELATION, INT], TO_MASK, M::Compare(Sign::Unsigned), "The same, as all ones or 0"),
    row("ucmp", &[RELATION, ty(&["16bx2"])], TO_MASKS, M::Compare(Sign::Unsigned), "The same, for each half"),
];

const COND: &[Choice] = &[required(Field::Cond, &["cond"])];

const CONTROL: &[Row] = &[
    row("call", &[], &[RESULT, CALLEE], M::Call, "Calls a function by name or by address"),
    row("call", COND, &[CONDITION, RESULT, CALLEE], M::Call, "The same, if the condition holds"),
    row("goto", &[], &[LABEL], M::Goto, "Jumps within the function"),
    row("goto", COND, &[CONDITION, LABEL], M::Goto, "The same, if the condition holds"),
    row("return", &[], &[], M::Return, "Leaves a kernel or a `void` function"),
    row("return", COND, &[CONDITION], M::Return, "The same, if the condition holds"),
    row("return", &[], &[RETURNED], M::Return, "Leaves a function with its result"),
    row("return", COND, &[CONDITION, RETURNED], M::Return, "The same, if the condition holds"),
];

const SUBGROUP: &[Row] = &[
    row(
        "fred",
        &[op(&["min", "max", "absmax"]), NANP, SMALL_FLOAT],
        &[DST, REG, COUNT],
        M::Reduce,
        "Reduces a over the active work-items in the mask b; the others keep their destination",
    ),
    row(
        "ired",
        &[op(&["sum", "smin", "smax", "umin", "umax", "and", "or", "xor", "absmax"]), NARROW],
        &[DST, REG, COUNT],
        M::Reduce,
        "The same, on integers",
    ),
    row("redfirstidx", &[B32], ONE, M::FirstLane, "The first active lane in the mask a"),
    row(
        "shfl",
        &[op(&["up", "dn", "xor", "idx"]), optional(Field::Segments, &["sg"]), B32],
        &[DST, REG, SRC, SRC],
        M::Shuffle,
        "a from the lane that b picks, among the active work-items in the mask c",
    ),
];
