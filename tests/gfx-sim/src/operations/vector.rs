//! Vector integer instructions.

use super::{
    I16, I32, I64, Table, Type, U16, U32, U64, leading_signs, leading_zeros, low_bits, sign_extend,
    trailing_zeros,
};

pub fn define(table: &mut Table) {
    for width in [16, 32, 64] {
        logic(table, width);
    }
    for ty in [U16, I16, U32, I32, U64, I64] {
        arithmetic(table, ty);
    }
    carries(table);
    products(table);
    fields(table);
    bytes(table);
}

/// Defines an operation on whole numbers, whose result wraps, or saturates under `clamp`.
fn exact(
    table: &mut Table,
    name: &str,
    result: Type,
    sources: &[Type],
    compute: impl Fn([i128; 3]) -> i128 + Send + Sync + 'static,
) {
    table
        .contextual(name, result, sources, move |context, x| {
            let value = compute(x.map(|bits| result.integer(bits)));
            if context.clamp { result.saturate(value) } else { value as u64 }
        })
        .saturates = true;
}

fn logic(table: &mut Table, width: u32) {
    let (bits, signed) = (Type::Unsigned(width), Type::Signed(width));
    let amount = Type::Unsigned(width.min(32));
    let index = u64::from(width - 1);
    table.plain(&format!("v_mov_b{width}"), bits, &[bits], |[a, ..]| a);
    table.plain(&format!("v_not_b{width}"), bits, &[bits], |[a, ..]| !a);
    table.plain(&format!("v_and_b{width}"), bits, &[bits; 2], |[a, b, _]| a & b);
    table.plain(&format!("v_or_b{width}"), bits, &[bits; 2], |[a, b, _]| a | b);
    table.plain(&format!("v_xor_b{width}"), bits, &[bits; 2], |[a, b, _]| a ^ b);
    table.plain(&format!("v_xnor_b{width}"), bits, &[bits; 2], |[a, b, _]| !(a ^ b));
    table.plain(&format!("v_lshlrev_b{width}"), bits, &[amount, bits], move |[a, b, _]| b << (a & index));
    table.plain(&format!("v_lshrrev_b{width}"), bits, &[amount, bits], move |[a, b, _]| b >> (a & index));
    table.plain(&format!("v_ashrrev_i{width}"), bits, &[amount, signed], move |[a, b, _]| {
        (b as i64 >> (a & index)) as u64
    });
    table
        .contextual(
            &format!("v_cndmask_b{width}"),
            bits,
            &[bits; 2],
            |context, [a, b, _]| if context.flag { b } else { a },
        )
        .reads_flag = true;
    for (arity, name) in [(2, "bitop2"), (3, "bitop3")] {
        table.contextual(&format!("v_{name}_b{width}"), bits, &[bits; 3][..arity], |context, [a, b, c]| {
            let literal = |x: u64, wanted: u8| if wanted != 0 { x } else { !x };
            let rows = (0..8).filter(|row| context.selector >> row & 1 != 0);
            rows.fold(0, |sum, row| sum | literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1))
        });
    }
}

fn arithmetic(table: &mut Table, ty: Type) {
    let suffix = ty.suffix();
    exact(table, &format!("v_add_nc_{suffix}"), ty, &[ty; 2], |[a, b, _]| a + b);
    exact(table, &format!("v_sub_nc_{suffix}"), ty, &[ty; 2], |[a, b, _]| a - b);
    exact(table, &format!("v_subrev_nc_{suffix}"), ty, &[ty; 2], |[a, b, _]| b - a);
    exact(table, &format!("v_mad_{suffix}"), ty, &[ty; 3], |[a, b, c]| a * b + c);
    exact(table, &format!("v_min_{suffix}"), ty, &[ty; 2], |[a, b, _]| a.min(b));
    exact(table, &format!("v_max_{suffix}"), ty, &[ty; 2], |[a, b, _]| a.max(b));
    exact(table, &format!("v_min3_{suffix}"), ty, &[ty; 3], |[a, b, c]| a.min(b).min(c));
    exact(table, &format!("v_max3_{suffix}"), ty, &[ty; 3], |[a, b, c]| a.max(b).max(c));
    exact(table, &format!("v_med3_{suffix}"), ty, &[ty; 3], |[a, b, c]| c.clamp(a.min(b), a.max(b)));
    exact(table, &format!("v_minmax_{suffix}"), ty, &[ty; 3], |[a, b, c]| a.min(b).max(c));
    exact(table, &format!("v_maxmin_{suffix}"), ty, &[ty; 3], |[a, b, c]| a.max(b).min(c));
    let sum = move |a: i128, b: i128| ty.integer(ty.saturate(a + b));
    table.plain(&format!("v_add_min_{suffix}"), ty, &[ty; 3], move |x| {
        let [a, b, c] = x.map(|bits| ty.integer(bits));
        sum(a, b).min(c) as u64
    });
    table.plain(&format!("v_add_max_{suffix}"), ty, &[ty; 3], move |x| {
        let [a, b, c] = x.map(|bits| ty.integer(bits));
        sum(a, b).max(c) as u64
    });
}

fn carries(table: &mut Table) {
    for (name, [first, second, carry]) in [("add", [1, 1, 1]), ("sub", [1, -1, -1]), ("subrev", [-1, 1, -1])]
    {
        for (infix, reads_flag) in [("co", false), ("co_ci", true)] {
            let operation = table.flagged(
                &format!("v_{name}_{infix}_u32"),
                Some(U32),
                &[U32; 2],
                move |context, [a, b, _]| {
                    let sum = first * a as i64 + second * b as i64 + carry * i64::from(context.flag);
                    (if context.clamp { U32.saturate(sum.into()) } else { sum as u64 }, sum >> 32 != 0)
                },
            );
            operation.reads_flag = reads_flag;
            operation.saturates = true;
        }
    }
}

fn products(table: &mut Table) {
    for (name, ty) in [("v_mul_lo_u16", U16), ("v_mul_lo_u32", U32), ("v_mul_u64", U64)] {
        table.plain(name, ty, &[ty; 2], |[a, b, _]| a.wrapping_mul(b));
    }
    for (sign, half, word, wide) in [('u', U16, U32, U64), ('i', I16, I32, I64)] {
        let cut = move |x: i128| if sign == 'i' { x << 104 >> 104 } else { x & 0xff_ffff };
        exact(table, &format!("v_mul_{sign}32_{sign}24"), word, &[word; 2], move |[a, b, _]| cut(a) * cut(b));
        exact(table, &format!("v_mul_hi_{sign}32_{sign}24"), word, &[word; 2], move |[a, b, _]| {
            (cut(a) * cut(b)) >> 32
        });
        exact(table, &format!("v_mad_{sign}32_{sign}24"), word, &[word; 3], move |[a, b, c]| {
            cut(a) * cut(b) + c
        });
        exact(table, &format!("v_mad_{sign}32_{sign}16"), word, &[half, half, word], |[a, b, c]| a * b + c);
        exact(table, &format!("v_mad_nc_{sign}64_{sign}32"), wide, &[word, word, wide], |[a, b, c]| {
            a * b + c
        });
        table.plain(&format!("v_mul_hi_{sign}32"), word, &[word; 2], |[a, b, _]| a.wrapping_mul(b) >> 32);
        table.flagged(&format!("v_mad_{sign}64_{sign}32"), Some(wide), &[word, word, wide], move |_, x| {
            let [a, b, c] = x.map(|bits| wide.integer(bits));
            let sum = a * b + c;
            (sum as u64, sum >> 64 & 1 != 0)
        });
        table.plain(&format!("v_cvt_{sign}32_{sign}16"), word, &[half], |[a, ..]| a);
        table.plain(&format!("v_cvt_pk_{sign}16_{sign}32"), U32, &[word; 2], move |[a, b, _]| {
            half.saturate(word.integer(a)) & 0xffff | half.saturate(word.integer(b)) << 16
        });
    }
}

fn fields(table: &mut Table) {
    let mut ternary = |name, compute: fn([u64; 3]) -> u64| table.plain(name, U32, &[U32; 3], compute);
    ternary("v_add3_u32", |[a, b, c]| a + b + c);
    ternary("v_or3_b32", |[a, b, c]| a | b | c);
    ternary("v_xor3_b32", |[a, b, c]| a ^ b ^ c);
    ternary("v_and_or_b32", |[a, b, c]| a & b | c);
    ternary("v_xad_u32", |[a, b, c]| (a ^ b) + c);
    ternary("v_lshl_add_u32", |[a, b, c]| (a << (b & 31)) + c);
    ternary("v_add_lshl_u32", |[a, b, c]| (a + b) << (c & 31));
    ternary("v_lshl_or_b32", |[a, b, c]| a << (b & 31) | c);
    ternary("v_bfi_b32", |[a, b, c]| a & b | !a & c);
    ternary("v_bfe_u32", |[a, b, c]| a >> (b & 31) & low_bits(c as u32 & 31));
    ternary("v_bfe_i32", |[a, b, c]| sign_extend((a as i32 >> (b & 31)) as u64, c as u32 & 31));
    ternary("v_alignbit_b32", |[a, b, c]| (a << 32 | b) >> (c & 31));
    ternary("v_alignbyte_b32", |[a, b, c]| (a << 32 | b) >> (8 * (c & 3)));
    // Shifts above 4 are unsupported, and count as 0.
    table.plain("v_lshl_add_u64", U64, &[U64, U32, U64], |[a, b, c]| {
        (a << if b & 7 > 4 { 0 } else { b & 7 }).wrapping_add(c)
    });
    table.plain("v_bfm_b32", U32, &[U32; 2], |[a, b, _]| low_bits(a as u32 & 31) << (b & 31));
    table.plain("v_bfrev_b32", U32, &[U32], |[a, ..]| a.reverse_bits() >> 32);
    table.plain("v_clz_i32_u32", U32, &[U32], |[a, ..]| leading_zeros(a, 32));
    table.plain("v_cls_i32", U32, &[I32], |[a, ..]| leading_signs(a, 32));
    table.plain("v_ctz_i32_b32", U32, &[U32], |[a, ..]| trailing_zeros(a));
    table.plain("v_bcnt_u32_b32", U32, &[U32; 2], |[a, b, _]| u64::from(a.count_ones()) + b);
    table.contextual("v_mbcnt_lo_u32_b32", U32, &[U32; 2], |context, [a, b, _]| {
        u64::from((a & low_bits(context.lane)).count_ones()) + b
    });
    table.contextual("v_mbcnt_hi_u32_b32", U32, &[U32; 2], |context, [a, b, _]| {
        u64::from((a & low_bits(context.lane) >> 32).count_ones()) + b
    });
}

fn bytes(table: &mut Table) {
    fn each_byte(compute: impl Fn(u32) -> u64) -> u64 {
        [0, 8, 16, 24].into_iter().map(|at| (compute(at) & 0xff) << at).sum()
    }
    table.plain("v_perm_b32", U32, &[U32; 3], |[a, b, c]| {
        let data = a << 32 | b;
        each_byte(|at| match c >> at & 0xff {
            byte @ 0..8 => data >> (8 * byte),
            sign @ 8..12 => (data >> (16 * (sign - 8) + 15) & 1) * 0xff,
            12 => 0,
            _ => 0xff,
        })
    });
    table.plain("v_lerp_u8", U32, &[U32; 3], |[a, b, c]| {
        each_byte(|at| ((a >> at & 0xff) + (b >> at & 0xff) + (c >> at & 1)) >> 1)
    });
    let sums = [
        ("v_sad_u8", 8, 0, false),
        ("v_sad_hi_u8", 8, 16, false),
        ("v_msad_u8", 8, 0, true),
        ("v_sad_u16", 16, 0, false),
        ("v_sad_u32", 32, 0, false),
    ];
    for (name, width, shift, masked) in sums {
        exact(table, name, U32, &[U32; 3], move |[a, b, c]| {
            let pairs = (0..32).step_by(width).map(|at| [a, b].map(|x| x >> at & ((1 << width) - 1)));
            (pairs.filter(|&[_, b]| !masked || b != 0).map(|[a, b]| (a - b).abs()).sum::<i128>() << shift) + c
        });
    }
    table.plain("v_sat_pk_u8_i16", U16, &[U32], |[a, ..]| {
        let byte = |half: u64| (half as i16).clamp(0, 255) as u64;
        byte(a) | byte(a >> 16) << 8
    });
    for (name, ty) in [("v_ashr_pk_i8_i32", Type::Signed(8)), ("v_ashr_pk_u8_i32", Type::Unsigned(8))] {
        table.plain(name, U16, &[I32, I32, U32], move |[a, b, c]| {
            let byte = |x: u64| ty.saturate(I32.integer(x) >> (c & 31)) & 0xff;
            byte(a) | byte(b) << 8
        });
    }
}
