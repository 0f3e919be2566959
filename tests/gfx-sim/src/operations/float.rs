//! Exact floating-point arithmetic. The scalar instructions of the same names share it.

use super::{F16, F32, I16, I32, Table, Type, U32};
use crate::float::{Format, Mode, Rounding, is_signalling, propagated_nan};

pub fn define(table: &mut Table) {
    for format in [Format::Half, Format::Brain, Format::Single, Format::Double] {
        arithmetic(table, format);
        extremes(table, format);
        parts(table, format);
    }
    table.contextual("v_mul_dx9_zero_f32", F32, &[F32; 2], |context, x| {
        let [a, b, _] = x.map(|bits| context.mode.read(Format::Single, bits));
        if a == 0.0 || b == 0.0 { 0 } else { context.mode.fused(Format::Single, product(a, b), 0) }
    });
    // This rounds twice, and flushes denormals whatever `MODE` says.
    table.contextual("v_mad_f32", F32, &[F32; 3], |context, x| {
        let mode = Mode(context.mode.0 & !0x30);
        let [a, b, c] = x.map(|bits| mode.read(Format::Single, bits));
        let rounded = mode.read(Format::Single, mode.fused(Format::Single, product(a, b), 0));
        mode.fused(Format::Single, [rounded, 1.0, c], 0)
    });
    table.contextual("v_pack_b32_f16", U32, &[F16; 2], |context, [a, b, _]| {
        let [a, b] = [a, b].map(|bits| context.mode.flush_result(Format::Half, bits));
        a | b << 16
    });
    for (name, narrow) in [("v_fma_mix_f32", Format::Half), ("v_fma_mix_f32_bf16", Format::Brain)] {
        mixed(table, name, narrow, Format::Single);
    }
    for narrow in [Format::Half, Format::Brain] {
        mixed(table, &format!("v_fma_mixlo_{}", narrow.suffix()), narrow, narrow);
    }
}

/// A product as a fused multiply-add: the addend leaves even a zero's sign alone.
pub fn product(a: f64, b: f64) -> [f64; 3] {
    [a, b, if a.is_sign_negative() == b.is_sign_negative() { 0.0 } else { -0.0 }]
}

fn arithmetic(table: &mut Table, format: Format) {
    let ty = Type::Float(format);
    let mut fused = |name: &str, arity: usize, arrange: fn([f64; 3]) -> [f64; 3]| {
        table.contextual(
            &format!("v_{name}_{}", format.suffix()),
            ty,
            &[ty; 3][..arity],
            move |context, x| {
                context.mode.fused(format, arrange(x.map(|bits| context.mode.read(format, bits))), 0)
            },
        );
    };
    fused("add", 2, |[a, b, _]| [a, 1.0, b]);
    fused("sub", 2, |[a, b, _]| [a, 1.0, -b]);
    fused("subrev", 2, |[a, b, _]| [b, 1.0, -a]);
    fused("mul", 2, |[a, b, _]| product(a, b));
    fused("fma", 3, |x| x);
}

fn mixed(table: &mut Table, name: &str, narrow: Format, result: Format) {
    table.contextual(name, Type::Float(result), &[F32; 3], move |context, x| {
        let format = |i: usize| if context.selector >> i & 1 != 0 { narrow } else { Format::Single };
        let sum = context.mode.fused(
            Format::Single,
            std::array::from_fn(|i| context.mode.read(format(i), x[i])),
            0,
        );
        context.mode.write(result, Format::Single.decode(sum))
    });
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extreme {
    Least,
    Greatest,
}

/// Which NaNs win over a number in a minimum or maximum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nans {
    None,
    Signalling,
    All,
}

pub fn extreme(which: Extreme, winning: Nans, a: f64, b: f64) -> f64 {
    let wins = |x: f64| winning == Nans::All && x.is_nan() || winning == Nans::Signalling && is_signalling(x);
    let first = match () {
        () if wins(a) || wins(b) => wins(a),
        () if a.is_nan() || b.is_nan() => b.is_nan(),
        () => a.total_cmp(&b).is_lt() == (which == Extreme::Least),
    };
    let result = if first { a } else { b };
    if result.is_nan() {
        Format::Double.decode(Format::Double.encode(result, Rounding::NearestEven))
    } else {
        result
    }
}

fn extremes(table: &mut Table, format: Format) {
    use Extreme::{Greatest, Least};
    let ty = Type::Float(format);
    let by_mode: fn(Mode) -> Nans = |mode| if mode.has(Mode::IEEE) { Nans::Signalling } else { Nans::None };
    let families = [
        ("min", "max", "", by_mode),
        ("min", "max", "_num", |_| Nans::None),
        ("minimum", "maximum", "", |_| Nans::All),
    ];
    for (min, max, infix, winning) in families {
        let mut define = |name: String, arity: usize, compute: fn(Nans, [f64; 3]) -> f64| {
            table.contextual(
                &format!("v_{name}{infix}_{}", format.suffix()),
                ty,
                &[ty; 3][..arity],
                move |context, x| {
                    let mode = context.mode;
                    mode.write(format, compute(winning(mode), x.map(|bits| mode.read(format, bits))))
                },
            );
        };
        define(min.to_owned(), 2, |nans, [a, b, _]| extreme(Least, nans, a, b));
        define(max.to_owned(), 2, |nans, [a, b, _]| extreme(Greatest, nans, a, b));
        define(format!("{min}3"), 3, |nans, [a, b, c]| extreme(Least, nans, extreme(Least, nans, a, b), c));
        define(format!("{max}3"), 3, |nans, [a, b, c]| {
            extreme(Greatest, nans, extreme(Greatest, nans, a, b), c)
        });
        define(format!("{min}{max}"), 3, |nans, [a, b, c]| {
            extreme(Greatest, nans, extreme(Least, nans, a, b), c)
        });
        define(format!("{max}{min}"), 3, |nans, [a, b, c]| {
            extreme(Least, nans, extreme(Greatest, nans, a, b), c)
        });
        if min == "min" {
            define("med3".to_owned(), 3, median);
        }
    }
}

fn median(nans: Nans, [a, b, c]: [f64; 3]) -> f64 {
    if a.is_nan() || b.is_nan() || c.is_nan() {
        return extreme(Extreme::Least, nans, extreme(Extreme::Least, nans, a, b), c);
    }
    let greatest = a.max(b).max(c);
    let (a, b) = if greatest == a {
        (b, c)
    } else if greatest == b {
        (a, c)
    } else {
        (a, b)
    };
    extreme(Extreme::Greatest, nans, a, b)
}

/// The operations that take a number apart or scale it.
fn parts(table: &mut Table, format: Format) {
    let (ty, suffix) = (Type::Float(format), format.suffix());
    let mut unary = |name: &str, compute: fn(f64) -> f64| {
        table.contextual(&format!("v_{name}_{suffix}"), ty, &[ty], move |context, [a, ..]| {
            let x = context.mode.read(format, a);
            context.mode.write(format, if x.is_nan() { x } else { compute(x) })
        });
    };
    unary("trunc", f64::trunc);
    unary("ceil", f64::ceil);
    unary("floor", f64::floor);
    unary("rndne", f64::round_ties_even);
    unary("frexp_mant", |x| libm::frexp(x).0);
    table.contextual(&format!("v_fract_{suffix}"), ty, &[ty], move |context, [a, ..]| {
        let x = context.mode.read(format, a);
        if !x.is_finite() {
            return context.mode.write(format, propagated_nan(&[x]));
        }
        let one = format.encode(1.0, Rounding::NearestEven);
        let fraction = context.mode.fused(format, [x, 1.0, -x.floor()], 0);
        fraction - u64::from(fraction == one)
    });
    let exponent = if format.width() == 16 { I16 } else { I32 };
    table.contextual(
        &format!("v_frexp_exp_{}_{suffix}", exponent.suffix()),
        exponent,
        &[ty],
        move |context, [a, ..]| {
            let x = context.mode.read(format, a);
            if x.is_finite() { libm::frexp(x).1 as u64 } else { 0 }
        },
    );
    table.contextual(&format!("v_ldexp_{suffix}"), ty, &[ty, exponent], move |context, [a, b, _]| {
        context.mode.fused(format, product(context.mode.read(format, a), 1.0), (b as i32).clamp(-4096, 4096))
    });
}
