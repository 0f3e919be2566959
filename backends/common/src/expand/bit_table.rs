//! A shortest formula for each function of three bits.

use std::sync::LazyLock;

use pisac_ir::{Arith, BinaryOp, Type};

use super::operands::Bits;

/// How to get a truth table from simpler ones.
#[derive(Clone, Copy)]
enum Formula {
    Input(usize),
    Constant,
    Not(u8),
    Binary(BinaryOp, u8, u8),
}

const INPUTS: [u8; 3] = [0xaa, 0xcc, 0xf0];

static FORMULAS: LazyLock<[Option<Formula>; 256]> = LazyLock::new(|| {
    let mut formulas = [None; 256];
    // The tables that need no operation, one operation, and so on.
    let mut by_cost: Vec<Vec<u8>> = Vec::new();
    while formulas.iter().any(Option::is_none) {
        let mut found = Vec::new();
        let mut offer = |table: u8, formula| {
            if formulas[usize::from(table)].is_none() {
                formulas[usize::from(table)] = Some(formula);
                found.push(table);
            }
        };
        INPUTS.into_iter().enumerate().for_each(|(index, table)| offer(table, Formula::Input(index)));
        [0, 0xff].into_iter().for_each(|table| offer(table, Formula::Constant));
        by_cost.last().into_iter().flatten().for_each(|&table| offer(!table, Formula::Not(table)));
        for (left, right) in by_cost.iter().zip(by_cost.iter().rev()) {
            for (a, b) in left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b))) {
                offer(a & b, Formula::Binary(BinaryOp::And, a, b));
                offer(a | b, Formula::Binary(BinaryOp::Or, a, b));
                offer(a ^ b, Formula::Binary(BinaryOp::Xor, a, b));
            }
        }
        by_cost.push(found);
    }
    formulas
});

pub fn expand(table: u8, inputs: [Bits<'_>; 3]) -> Bits<'_> {
    if table == Arith::BIT_SELECT {
        // One of several formulas that are equally short. Selectors look for this one.
        let [mask, ones, zeros] = inputs;
        return ((ones ^ zeros) & mask) ^ zeros;
    }
    match FORMULAS[usize::from(table)].expect("a formula for every table") {
        Formula::Input(index) => inputs[index],
        Formula::Constant => inputs[0].constant(table as i8 as u64),
        Formula::Not(inner) => !expand(inner, inputs),
        Formula::Binary(op, a, b) => expand(a, inputs).binary(op, expand(b, inputs)),
    }
}

/// The bits of `ones` where `mask` is set, and those of `zeros` elsewhere.
pub fn choose<'e>(mask: Bits<'e>, ones: Bits<'e>, zeros: Bits<'e>) -> Bits<'e> {
    mask.emitter.arith(Arith::BitTable(Arith::BIT_SELECT), &[mask, ones, zeros], Type::I32)
}
