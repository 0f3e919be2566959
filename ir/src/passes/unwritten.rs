//! Gives a value to the registers that are read before they are written.
//!
//! Their bits are unspecified but fixed: a program may build a word field by field, or read the
//! register twice and compare. Each use of [`Def::Undef`] may see other bits, and passes add and
//! copy uses freely, so it cannot stand for such a register in compiled code.

use super::Substitution;
use crate::{Def, Function, Value};

pub fn zero_unwritten(func: &mut Function) {
    let unwritten: Vec<Value> = func.values.keys().filter(|&value| func.def(value) == Def::Undef).collect();
    let mut zeros = Substitution::default();
    for value in unwritten {
        zeros.insert(value, func.constant(func.ty(value), 0));
    }
    zeros.apply(func);
}
