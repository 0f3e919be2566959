//! Comparisons, scalar and vector.

use std::cmp::Ordering;

use super::{I16, I32, I64, Table, Type, U16, U32, U64};
use crate::float::{Format, is_signalling};

/// A condition's position in these lists has one bit for each outcome that satisfies it.
const INTEGER: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
const FLOAT: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

fn outcome(order: Option<Ordering>) -> usize {
    match order {
        Some(Ordering::Less) => 1,
        Some(Ordering::Equal) => 2,
        Some(Ordering::Greater) => 4,
        None => 8,
    }
}

pub fn define(table: &mut Table) {
    for unit in ['s', 'v'] {
        for ty in [U16, I16, U32, I32, U64, I64] {
            for (accepted, name) in INTEGER.into_iter().enumerate() {
                let name = if (unit, name) == ('s', "ne") { "lg" } else { name };
                table.flagged(
                    &format!("{unit}_cmp_{name}_{}", ty.suffix()),
                    None,
                    &[ty; 2],
                    move |_, [a, b, _]| {
                        (0, accepted & outcome(ty.integer(a).partial_cmp(&ty.integer(b))) != 0)
                    },
                );
            }
        }
    }
    for format in [Format::Half, Format::Single, Format::Double] {
        let (ty, suffix) = (Type::Float(format), format.suffix());
        for (accepted, name) in FLOAT.into_iter().enumerate() {
            table.flagged(&format!("v_cmp_{name}_{suffix}"), None, &[ty; 2], move |context, [a, b, _]| {
                let [a, b] = [a, b].map(|bits| context.mode.read(format, bits));
                (0, accepted & outcome(a.partial_cmp(&b)) != 0)
            });
        }
        let classes = if format == Format::Half { U16 } else { U32 };
        table.flagged(&format!("v_cmp_class_{suffix}"), None, &[ty, classes], move |_, [a, b, _]| {
            (0, b >> class(format, a) & 1 != 0)
        });
    }
}

fn class(format: Format, bits: u64) -> u32 {
    let x = format.decode(bits);
    let distance_from_zero = match format.biased_exponent(bits) {
        _ if x.is_nan() => return u32::from(!is_signalling(x)),
        _ if x.is_infinite() => 3,
        0 => u32::from(x != 0.0),
        _ => 2,
    };
    if x.is_sign_negative() { 5 - distance_from_zero } else { 6 + distance_from_zero }
}
