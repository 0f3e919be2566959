//! Warns of a register that is used where no path has written it.
//!
//! LLVM prints `undef` as a register that nothing writes, so most such reads are legitimate: it moves
//! them, passes them, selects them, inserts into them and computes on the unused elements of vectors.
//! But it folds arithmetic, comparisons, addresses and branches on a scalar `undef`, so those are
//! mistakes. It may store one, as padding, but the names of its registers all end in a number.

use pisac_ir::{Arith, BinaryOp, Diagnostic, Function, InstData, Loc, Op, Space, Terminator, Value};
use rustc_hash::FxHashSet;

use crate::annotations::Annotations;
use crate::report::{Report, quoted};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Computed,
    Stored,
    Moved,
}

fn use_of(inst: &InstData, operand: usize) -> Use {
    match (inst.op, operand) {
        (Op::Load(_) | Op::LoadParam(_) | Op::Store(_) | Op::Atomic(_), 0) => Use::Computed,
        (Op::CallIndirect | Op::Arith(Arith::Select), 0) => Use::Computed,
        // An indexed vector register lives there.
        (Op::Store(Space::Private), _) => Use::Moved,
        (Op::Store(_) | Op::Atomic(_), _) => Use::Stored,
        (
            Op::Arith(
                Arith::Select
                | Arith::Truncate
                | Arith::High
                | Arith::Concat
                | Arith::BitInsert
                | Arith::BitTable(_)
                | Arith::Funnel(_)
                | Arith::Binary(BinaryOp::And | BinaryOp::Or),
            ),
            _,
        ) => Use::Moved,
        (Op::Arith(_), _) => Use::Computed,
        _ => Use::Moved,
    }
}

/// Gives one warning for each such register.
pub(crate) fn warn(function: &Function, annotations: &Annotations, report: &mut Report) {
    let mut reported = FxHashSet::default();
    let mut check = |value: Value, usage: Use, loc: Loc| {
        let Some(register) = annotations.unwritten.get(&value) else { return };
        let is_numbered = register.name.ends_with(|c: char| c.is_ascii_digit());
        let is_mistake = usage == Use::Computed || usage == Use::Stored && !is_numbered;
        if is_mistake && !register.shape.is_vector() && reported.insert(value) {
            let message = format!("no path writes {} before its value is used here", quoted(&register.name));
            report.push(
                Diagnostic::warning(loc, message).with_label(register.loc, "it is unwritten from here on"),
            );
        }
    };
    for &block in &function.layout {
        for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
            for (operand, &value) in inst.args.iter().enumerate() {
                check(value, use_of(inst, operand), inst.loc);
            }
        }
        if let Terminator::Branch(condition, _) = function[block].terminator {
            check(condition, Use::Computed, function[block].terminator_loc);
        }
    }
}
