//! Reductions and atomics, from the integer reductions and from compare-and-exchange.

use pisac_ir::{Arith, Atomic, AtomicOp, BinaryOp, Condition, FloatOp, Op, Order, Reduction, Sign, Type};

use super::bit_table::choose;
use super::integer::operand_sign;
use super::operands::Bits;

pub fn reduce<'e>(reduction: Reduction, value: Bits<'e>, members: Bits<'e>) -> Bits<'e> {
    let (emitter, ty) = (value.emitter, value.ty());
    match reduction {
        _ if emitter.target.has_reduction(reduction, ty) => {
            emitter.native(Op::Reduce(reduction), &[value, members], ty)
        }
        Reduction::Int(op) if ty < Type::I32 => {
            let sign = operand_sign(Arith::Binary(op)).unwrap_or(Sign::Unsigned);
            reduce(reduction, value.resize(sign, Type::I32), members).unsigned(ty)
        }
        Reduction::Int(op) => {
            emitter.refuse(format!("the target has no instruction for the reduction `{op}`"));
            value
        }
        Reduction::Float(op, format) => {
            // Its own inverse, which orders floats as signed integers. Both extremes are quiet NaNs.
            let ordered = |bits: Bits<'e>| bits ^ (bits.sign_mask() >> 1);
            let nan = ty.sign_bit() - u64::from(matches!(op, FloatOp::Min | FloatOp::MaxNan));
            let key = value.float(format).is_nan().select(value.constant(nan), ordered(value));
            let op =
                if matches!(op, FloatOp::Min | FloatOp::MinNan) { BinaryOp::SMin } else { BinaryOp::SMax };
            ordered(reduce(Reduction::Int(op), key, members))
        }
    }
}

/// Retries a compare-and-exchange, on the surrounding word if the target has none that narrow.
pub fn atomic<'e>(atomic: Atomic, args: &[Bits<'e>], results: usize) -> Option<Bits<'e>> {
    let (address, operands) = (args[0], &args[1..]);
    let emitter = address.emitter;
    if results != 1 || operands.is_empty() {
        let wide = results == 2 || operands.len() == 2;
        emitter.refuse(if wide {
            "the target has no 128-bit atomics"
        } else {
            "the target has no such atomic access"
        });
        return None;
    }
    let ty = operands[0].ty();
    let load = Atomic { op: AtomicOp::Load, order: Order::Relaxed, ..atomic };
    let exchange = Atomic { op: AtomicOp::CompareExchange, ..atomic };
    let update = |address, ty, change: &dyn Fn(Bits<'e>) -> Bits<'e>| {
        let first = emitter.native(Op::Atomic(load), &[address], ty);
        emitter
            .until_stable(first, |old| emitter.native(Op::Atomic(exchange), &[address, old, change(old)], ty))
    };
    if ty >= Type::I32 || emitter.target.has_atomic(exchange, ty) {
        return Some(update(address, ty, &|old| updated(atomic.op, old, operands)));
    }
    let shift = (address.unsigned(Type::I32) & 3) << 3;
    let mask = shift.constant(ty.mask()) << shift;
    let datum = |word: Bits<'e>| (word >> shift).unsigned(ty);
    let change = |word| choose(mask, updated(atomic.op, datum(word), operands).in_word() << shift, word);
    Some(datum(update(address & !3, Type::I32, &change)))
}

/// What `op` leaves in memory.
fn updated<'e>(op: AtomicOp, old: Bits<'e>, operands: &[Bits<'e>]) -> Bits<'e> {
    let operand = operands[0];
    match op {
        AtomicOp::Load => old,
        AtomicOp::Store | AtomicOp::Exchange => operand,
        AtomicOp::CompareExchange => old.equals(operand).select(operands[1], old),
        AtomicOp::FloatCompareExchange(format) => {
            old.float(format).equals(operand.float(format)).select(operands[1], old)
        }
        AtomicOp::Int(op) => old.binary(op, operand),
        AtomicOp::IncrementWrap => old.compare(Condition::ULt, operand).select(old + 1, 0),
        AtomicOp::DecrementWrap => (old - 1).binary(BinaryOp::UMin, operand),
        AtomicOp::Float(op, format) => old.float(format).binary(op, operand.float(format)).bits,
    }
}
