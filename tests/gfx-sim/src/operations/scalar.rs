//! Scalar integer instructions.

use super::{
    I32, I64, Table, Type, U32, U64, leading_signs, leading_zeros, low_bits, sign_extend, trailing_zeros,
};

pub fn define(table: &mut Table) {
    for width in [32, 64] {
        logic(table, width);
        fields(table, width);
    }
    arithmetic(table);
    table.plain("s_sext_i32_i8", U32, &[U32], |[a, ..]| sign_extend(a, 8));
    table.plain("s_sext_i32_i16", U32, &[U32], |[a, ..]| sign_extend(a, 16));
    table.plain("s_bitreplicate_b64_b32", U64, &[U32], |[a, ..]| {
        (0..32).map(|i| ((a >> i & 1) * 3) << (2 * i)).sum()
    });
    for (halves, low, high) in [("ll", 0, 0), ("lh", 0, 16), ("hl", 16, 0), ("hh", 16, 16)] {
        let name = format!("s_pack_{halves}_b32_b16");
        table.plain(&name, U32, &[U32; 2], move |[a, b, _]| a >> low & 0xffff | b >> high << 16);
    }
}

/// Defines an operation whose `SCC` says that the result is not zero.
fn tested(
    table: &mut Table,
    name: &str,
    result: Type,
    sources: &[Type],
    compute: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
) {
    table.flagged(name, Some(result), sources, move |_, [a, b, _]| {
        let value = compute(a, b) & low_bits(result.width());
        (value, value != 0)
    });
}

fn logic(table: &mut Table, width: u32) {
    let bits = Type::Unsigned(width);
    let mut binary = |name: &str, compute: fn(u64, u64) -> u64| {
        tested(table, &format!("s_{name}_b{width}"), bits, &[bits; 2], compute);
    };
    binary("and", |a, b| a & b);
    binary("or", |a, b| a | b);
    binary("xor", |a, b| a ^ b);
    binary("nand", |a, b| !(a & b));
    binary("nor", |a, b| !(a | b));
    binary("xnor", |a, b| !(a ^ b));
    binary("and_not0", |a, b| !a & b);
    binary("or_not0", |a, b| !a | b);
    binary("and_not1", |a, b| a & !b);
    binary("or_not1", |a, b| a | !b);
    tested(table, &format!("s_not_b{width}"), bits, &[bits], |a, _| !a);
    let quads = |a: u64| (0..16).filter(move |i| a >> (4 * i) & 15 != 0);
    tested(table, &format!("s_quadmask_b{width}"), bits, &[bits], move |a, _| quads(a).map(|i| 1 << i).sum());
    tested(table, &format!("s_wqm_b{width}"), bits, &[bits], move |a, _| {
        quads(a).map(|i| 15 << (4 * i)).sum()
    });
    table.plain(&format!("s_mov_b{width}"), bits, &[bits], |[a, ..]| a);
    table
        .contextual(
            &format!("s_cselect_b{width}"),
            bits,
            &[bits; 2],
            |context, [a, b, _]| if context.flag { a } else { b },
        )
        .reads_flag = true;
}

fn fields(table: &mut Table, width: u32) {
    let (bits, signed) = (Type::Unsigned(width), Type::Signed(width));
    let index = move |amount: u64| amount as u32 % width;
    let length = |field: u64| (field >> 16 & 0x7f) as u32;
    tested(table, &format!("s_lshl_b{width}"), bits, &[bits, U32], move |a, b| a << index(b));
    tested(table, &format!("s_lshr_b{width}"), bits, &[bits, U32], move |a, b| a >> index(b));
    tested(table, &format!("s_ashr_i{width}"), bits, &[signed, U32], move |a, b| {
        (a as i64 >> index(b)) as u64
    });
    tested(table, &format!("s_bfe_u{width}"), bits, &[bits, U32], move |a, b| {
        a >> index(b) & low_bits(length(b))
    });
    tested(table, &format!("s_bfe_i{width}"), bits, &[signed, U32], move |a, b| {
        sign_extend((a as i64 >> index(b)) as u64, length(b))
    });
    tested(table, &format!("s_bcnt1_i32_b{width}"), U32, &[bits], |a, _| a.count_ones().into());
    tested(table, &format!("s_bcnt0_i32_b{width}"), U32, &[bits], move |a, _| {
        (width - a.count_ones()).into()
    });
    table.plain(&format!("s_bfm_b{width}"), bits, &[U32; 2], move |[a, b, _]| low_bits(index(a)) << index(b));
    table.plain(&format!("s_brev_b{width}"), bits, &[bits], move |[a, ..]| a.reverse_bits() >> (64 - width));
    table.plain(&format!("s_ctz_i32_b{width}"), U32, &[bits], |[a, ..]| trailing_zeros(a));
    table.plain(&format!("s_clz_i32_u{width}"), U32, &[bits], move |[a, ..]| leading_zeros(a, width));
    let name = if width == 32 { "s_cls_i32" } else { "s_cls_i32_i64" };
    table.plain(name, U32, &[signed], move |[a, ..]| leading_signs(a, width));
    for bit in [0, 1] {
        table.plain(&format!("s_bitset{bit}_b{width}"), bits, &[U32, bits], move |[a, old, _]| {
            old & !(1 << index(a)) | bit << index(a)
        });
        table.flagged(&format!("s_bitcmp{bit}_b{width}"), None, &[bits, U32], move |_, [a, b, _]| {
            (0, a >> index(b) & 1 == bit)
        });
    }
}

fn arithmetic(table: &mut Table) {
    let carried = |sum: u64| (sum, sum >> 32 != 0);
    let overflowed = |sum: u64| (sum, sum != sign_extend(sum, 32));
    table.flagged("s_add_u32", Some(U32), &[U32; 2], move |_, [a, b, _]| carried(a + b));
    table.flagged("s_sub_u32", Some(U32), &[U32; 2], move |_, [a, b, _]| carried(a.wrapping_sub(b)));
    table.flagged("s_add_i32", Some(I32), &[I32; 2], move |_, [a, b, _]| overflowed(a.wrapping_add(b)));
    table.flagged("s_sub_i32", Some(I32), &[I32; 2], move |_, [a, b, _]| overflowed(a.wrapping_sub(b)));
    table
        .flagged("s_addc_u32", Some(U32), &[U32; 2], move |context, [a, b, _]| {
            carried(a + b + u64::from(context.flag))
        })
        .reads_flag = true;
    table
        .flagged("s_subb_u32", Some(U32), &[U32; 2], move |context, [a, b, _]| {
            carried(a.wrapping_sub(b + u64::from(context.flag)))
        })
        .reads_flag = true;
    for shift in 1..=4 {
        table.flagged(&format!("s_lshl{shift}_add_u32"), Some(U32), &[U32; 2], move |_, [a, b, _]| {
            carried((a << shift) + b)
        });
    }
    for (ty, wide) in [(I32, I64), (U32, U64)] {
        for (name, wants_less) in [("min", true), ("max", false)] {
            table.flagged(&format!("s_{name}_{}", ty.suffix()), Some(ty), &[ty; 2], move |_, [a, b, _]| {
                let first = (wide.integer(a) < wide.integer(b)) == wants_less;
                (if first { a } else { b }, first)
            });
        }
        table.plain(&format!("s_mul_hi_{}", ty.suffix()), ty, &[ty; 2], |[a, b, _]| a.wrapping_mul(b) >> 32);
    }
    tested(table, "s_abs_i32", I32, &[I32], |a, _| (a as i64).unsigned_abs());
    tested(table, "s_absdiff_i32", I32, &[I32; 2], |a, b| (a.wrapping_sub(b) as i32).unsigned_abs().into());
    table.plain("s_mul_i32", I32, &[I32; 2], |[a, b, _]| a.wrapping_mul(b));
    table.plain("s_mul_u64", U64, &[U64; 2], |[a, b, _]| a.wrapping_mul(b));
    table.plain("s_add_nc_u64", U64, &[U64; 2], |[a, b, _]| a.wrapping_add(b));
    table.plain("s_sub_nc_u64", U64, &[U64; 2], |[a, b, _]| a.wrapping_sub(b));
}
