//! Dot products.

use super::{F32, I32, Table, Type, U32, low_bits, sign_extend};
use crate::float::{Format, Rounding};

pub fn define(table: &mut Table) {
    for (count, width) in [(2, 16), (4, 8), (8, 4)] {
        integer(table, &format!("v_dot{count}_u32_u{width}"), U32, width, Some(0));
        integer(table, &format!("v_dot{count}_i32_i{width}"), I32, width, Some(3));
        integer(table, &format!("v_dot{count}_i32_iu{width}"), I32, width, None);
    }
    for narrow in [Format::Half, Format::Brain] {
        for sum in [Format::Single, narrow] {
            let (pair, ty) = (Type::Pair(narrow), if sum == narrow { Type::Float(narrow) } else { F32 });
            table.plain(
                &format!("v_dot2_{}_{}", sum.suffix(), narrow.suffix()),
                ty,
                &[pair, pair, ty],
                move |[a, b, c]| {
                    [0, 16].into_iter().fold(c, |total, at| {
                        let [a, b] = [a, b].map(|bits| narrow.decode(bits >> at & 0xffff));
                        sum.fused([a, b, sum.decode(total)], 0, Rounding::NearestEven)
                    })
                },
            );
        }
    }
}

/// `signed` has a bit for each source, unless the instruction chooses.
fn integer(table: &mut Table, name: &str, result: Type, width: u32, signed: Option<u8>) {
    table
        .contextual(name, result, &[U32, U32, result], move |context, x| {
            let element = |source: usize, at: u32| {
                let bits = x[source] >> at & low_bits(width);
                let is_signed = signed.unwrap_or(context.selector) >> source & 1 != 0;
                (if is_signed { sign_extend(bits, width) } else { bits }) as i64
            };
            let sum = x[2] as i64
                + (0..32).step_by(width as usize).map(|at| element(0, at) * element(1, at)).sum::<i64>();
            if context.clamp { result.saturate(sum.into()) } else { sum as u64 }
        })
        .saturates = true;
}
