//! What an atomic leaves in memory.

use crate::float::{Format, Mode};
use crate::instruction::{Number, Update};
use crate::operations::{Extreme, Nans, extreme, low_bits, sign_extend};

/// `second` is the value to compare with, or the bits to set. Floats round to nearest whatever `mode` says.
pub fn apply(update: Update, number: Number, width: u32, mode: Mode, [old, data, second]: [u64; 3]) -> u64 {
    if let Number::Float(format) = number {
        let element = |at: u32| {
            float(
                update,
                format,
                Mode(mode.0 & !0xf),
                [old, data, second].map(|bits| bits >> at & low_bits(format.width())),
            )
        };
        return (0..width).step_by(format.width() as usize).map(|at| element(at) << at).sum();
    }
    let order = |bits: &u64| {
        if number == Number::Signed {
            i128::from(sign_extend(*bits, width) as i64)
        } else {
            i128::from(*bits)
        }
    };
    match update {
        Update::Swap => data,
        Update::CompareSwap if old == second => data,
        Update::CompareSwap => old,
        Update::Add => old.wrapping_add(data),
        Update::Subtract => old.wrapping_sub(data),
        Update::ReverseSubtract => data.wrapping_sub(old),
        Update::SubtractOrZero => old.saturating_sub(data),
        Update::SubtractOrKeep => old.checked_sub(data).unwrap_or(old),
        Update::Min => std::cmp::min_by_key(old, data, order),
        Update::Max => std::cmp::max_by_key(old, data, order),
        Update::And => old & data,
        Update::Or => old | data,
        Update::Xor => old ^ data,
        Update::MaskOr => old & !data | second,
        Update::Increment if old >= data => 0,
        Update::Increment => old + 1,
        Update::Decrement if old == 0 || old > data => data,
        Update::Decrement => old - 1,
    }
}

fn float(update: Update, format: Format, mode: Mode, bits: [u64; 3]) -> u64 {
    let [old, data, second] = bits.map(|bits| mode.read(format, bits));
    match update {
        Update::Add => mode.fused(format, [old, 1.0, data], 0),
        Update::Min => mode.write(format, extreme(Extreme::Least, Nans::None, old, data)),
        Update::Max => mode.write(format, extreme(Extreme::Greatest, Nans::None, old, data)),
        _ => bits[usize::from(old == second)],
    }
}
