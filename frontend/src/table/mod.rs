//! The instruction set as data.
//!
//! A [`Row`] gives the qualifiers, operands, restrictions and meaning of one family of forms. The
//! checker, the lowering, the reference page and the test sweeps all read the same rows.

mod decode;
mod explain;
mod operands;
pub(crate) mod ptx;
mod qualifiers;
mod reference;
mod rows;

use pisac_ir::{BinaryOp, FloatOp, ShiftOp, Sign, UnaryOp};

pub(crate) use decode::{Decoded, FormId, Mnemonics};
pub use operands::{Kind, Operand, Role};
pub(crate) use qualifiers::{Operation, Qualifiers};
pub use reference::instruction_reference;

use operands::Pattern;
use qualifiers::{Choice, Field};

#[derive(Debug)]
pub(crate) struct Row {
    /// The start of every mnemonic of the row.
    name: &'static str,
    /// In the order in which they must be written.
    choices: &'static [Choice],
    operands: &'static [Pattern],
    rules: &'static [Rule],
    pub meaning: Meaning,
    /// What the reference page says that the row does.
    summary: &'static str,
}

/// A restriction on how the qualifiers of a row combine.
#[derive(Debug)]
struct Rule {
    text: &'static str,
    /// The qualifier that a diagnostic points at.
    blames: Field,
    is_broken: fn(&Qualifiers) -> bool,
}

/// Which lowering a row gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Unary(UnaryOp),
    /// An operation that the IR has only on 32 bits.
    BitScan(UnaryOp),
    Binary(BinaryOp),
    /// The operation without `.dsat`, and with it.
    Saturating(BinaryOp, BinaryOp),
    /// The operations for the quotient and for the remainder.
    Divide(BinaryOp, BinaryOp),
    /// A product, with an addend if there is a third source.
    Multiply(Sign),
    /// An addition or a subtraction. The carry of the latter is a borrow.
    WithCarry {
        op: BinaryOp,
        carry_in: bool,
        carry_out: bool,
    },
    Dot4,
    Shift(ShiftOp),
    Funnel,
    BitExtract(Sign),
    BitInsert,
    BitTable,
    Compare(Sign),
    Select,

    Float(FloatOp),
    /// The operation without `.nanp`, and with it.
    FloatExtreme(FloatOp, FloatOp),
    FloatMultiplyFull,
    FloatCompare,
    FloatToInt,
    IntToFloat,
    FloatExtend,
    FloatTruncate,
    Resize(Sign),

    Move,
    Extract,
    Insert,
    ExtractDynamic,
    InsertDynamic,
    Undefine,

    AddressCast,
    IsAddress,
    Load,
    LoadParam,
    Store,
    AtomicLoad,
    AtomicStore,
    AtomicUpdate,
    Fence,
    Barrier,

    Reduce,
    FirstLane,
    Shuffle,

    Goto,
    Call,
    Return,
}

/// One concrete instruction form: a mnemonic with all its qualifiers, and the operands that it takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    /// The instruction's name, with which the mnemonic starts: `iadd`, `ld.param`.
    pub name: &'static str,
    pub mnemonic: String,
    pub operands: Vec<Operand>,
}

/// Every form that the checker accepts, in the order of the table.
pub fn forms() -> Vec<Form> {
    let mut forms = Vec::new();
    for row in rows::all() {
        let mut mnemonics = vec![row.name.to_owned()];
        for choice in row.choices {
            let spellings = choice.spellings();
            let extend =
                |start: &String| spellings.iter().map(|word| format!("{start}{word}")).collect::<Vec<_>>();
            mnemonics = mnemonics.iter().flat_map(extend).collect();
        }
        for mnemonic in mnemonics {
            if let Ok(decoded) = row.decode(&mnemonic) {
                forms.push(Form { name: row.name, mnemonic, operands: decoded.operands.to_vec() });
            }
        }
    }
    forms
}
