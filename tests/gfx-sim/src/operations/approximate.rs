//! The transcendental instructions, which are as wrong as AMD's manuals allow.
//!
//! The direction of each error is a hash of the input, so an instruction is still a function. A result that
//! the format holds exactly, such as `rcp(2)` or `exp(0)`, is left exact.

use std::f64::consts::TAU;

use super::{Table, Type, low_bits};
use crate::float::{Format, Mode, Rounding, propagated_nan};

/// The manuals give no bound for `v_sin_f32` and `v_cos_f32`. This absolute error is the simulator's choice.
const CIRCULAR_ERROR: f64 = 1.0 / (1 << 22) as f64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Function {
    Reciprocal,
    ReciprocalRoot,
    Root,
    Exp2,
    Log2,
    Sine,
    Cosine,
    Tanh,
}

pub fn define(table: &mut Table) {
    let functions = [
        ("rcp", Function::Reciprocal),
        ("rcp_iflag", Function::Reciprocal),
        ("rsq", Function::ReciprocalRoot),
        ("sqrt", Function::Root),
        ("exp", Function::Exp2),
        ("log", Function::Log2),
        ("sin", Function::Sine),
        ("cos", Function::Cosine),
        ("tanh", Function::Tanh),
    ];
    for (name, function) in functions {
        for format in [Format::Half, Format::Brain, Format::Single, Format::Double] {
            let ty = Type::Float(format);
            table
                .contextual(&format!("v_{name}_{}", format.suffix()), ty, &[ty], move |context, [a, ..]| {
                    function.approximate(context.mode, format, a)
                })
                .transcendental = true;
        }
    }
}

impl Function {
    fn value(self, x: f64) -> f64 {
        match self {
            Self::Reciprocal => 1.0 / x,
            Self::ReciprocalRoot => 1.0 / x.sqrt(),
            Self::Root => x.sqrt(),
            Self::Exp2 => libm::exp2(x),
            Self::Log2 => libm::log2(x),
            Self::Sine if x == 0.0 => x,
            Self::Sine => sine_of_turns(x),
            Self::Cosine => sine_of_turns(0.25 - (x - x.round()).abs()),
            Self::Tanh => libm::tanh(x),
        }
    }

    fn approximate(self, mode: Mode, format: Format, bits: u64) -> u64 {
        let circular = matches!(self, Self::Sine | Self::Cosine);
        let always_flushes = format == Format::Single && !circular && self != Self::Tanh;
        let flush = |bits| if always_flushes { format.flush(bits) } else { bits };
        let x = mode.read(format, flush(bits));
        let value = self.value(x);
        let value = if value.is_nan() { propagated_nan(&[x]) } else { value };
        let narrow = if format == Format::Double { Format::Single } else { format };
        let is_exact = !value.is_finite() || value.to_bits() & low_bits(52 - narrow.fraction_bits()) == 0;
        // No Newton iteration recovers this reciprocal from below, so LLVM's division shows that hardware has it right.
        let is_hardest = self == Self::Reciprocal && !bits & low_bits(format.fraction_bits()) == 0;
        let exponent = (libm::frexp(value).1 - 1).max(1 - format.bias());
        let ulp = libm::scalbn(1.0, exponent - format.fraction_bits() as i32);
        // Rounding adds the last half unit.
        let error = match format {
            _ if is_exact || is_hardest => 0.0,
            Format::Single if circular => CIRCULAR_ERROR.min(value.abs() / 1024.0),
            Format::Half => 0.01 * ulp,
            Format::Brain | Format::Single => 0.499 * ulp,
            Format::Double => f64::from((1 << 29) - 2) * ulp,
        };
        let upward = (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 63 != 0;
        let magnitude = (value.abs() + if upward { error } else { -error }).max(0.0);
        let wrong = if error == 0.0 { value } else { magnitude.copysign(value) };
        let wrong = if circular && !wrong.is_nan() { wrong.clamp(-1.0, 1.0) } else { wrong };
        flush(mode.flush_result(format, format.encode(wrong, Rounding::NearestEven)))
    }
}

/// `sin(2 pi x)`, exact at every quarter turn.
fn sine_of_turns(x: f64) -> f64 {
    let turn = x - x.round();
    libm::sin(TAU * if turn.abs() > 0.25 { 0.5f64.copysign(turn) - turn } else { turn })
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEEP_DENORMALS: Mode = Mode(0xf0);

    #[test]
    fn errors_reach_the_documented_bound_and_stay_within_it() {
        for (format, bound) in
            [(Format::Half, 0.51), (Format::Single, 1.0), (Format::Double, f64::from(1 << 29))]
        {
            let ulp = libm::scalbn(1.0, -1 - format.fraction_bits() as i32);
            let errors = (1..1000).map(|step| {
                let bits = format.encode(1.0 + f64::from(step) / 1000.0, Rounding::NearestEven);
                let result = format.decode(Function::Reciprocal.approximate(KEEP_DENORMALS, format, bits));
                (result - 1.0 / format.decode(bits)).abs() / ulp
            });
            let worst = errors.fold(0.0, f64::max);
            assert!(worst <= bound && worst > 0.98 * bound, "{format:?}: {worst}");
        }
    }

    #[test]
    fn an_underflow_keeps_its_sign() {
        for x in (130..400).map(|x| -0.3 - x as f32) {
            assert_eq!(
                Function::Exp2.approximate(KEEP_DENORMALS, Format::Single, x.to_bits().into()),
                0,
                "{x}"
            );
        }
    }

    #[test]
    fn single_precision_flushes_whatever_the_mode() {
        let root = |format: Format| Function::Root.approximate(KEEP_DENORMALS, format, 4);
        assert_eq!(root(Format::Single), 0);
        assert_eq!(root(Format::Half), 0x1000);
    }
}
