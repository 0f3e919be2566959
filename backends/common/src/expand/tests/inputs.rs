//! Operands that are often ties, limits, denormals or nearly cancelling.

use fastrand::Rng;
use pisac_ir::eval::{from_f64, to_f64};
use pisac_ir::{Format, Type};

pub struct Inputs {
    pub random: Rng,
}

impl Default for Inputs {
    fn default() -> Self {
        Self { random: Rng::with_seed(7) }
    }
}

impl Inputs {
    /// Runs of ones and zeros, or noise of any length.
    fn pattern(&mut self, width: u32) -> u64 {
        let random = &mut self.random;
        let bits = match random.u8(..6) {
            0 => random.u64(..),
            1 => random.u64(..) >> (64 - random.u32(1..=width)),
            2 => random.u64(..) << random.u32(..width),
            _ => (0..random.u8(..4)).fold(0, |bits: u64, _| {
                let bit = 1 << random.u32(..width);
                if random.bool() { bits.wrapping_add(bit) } else { bits.wrapping_sub(bit) }
            }),
        };
        bits & u64::MAX >> (64 - width)
    }

    fn float(&mut self, format: Format) -> u64 {
        let (bias, top) = (format.bias(), 2 * format.bias() + 1);
        let exponent = match self.random.u8(..10) {
            0 => 0,
            1 => self.random.i32(0..format.fraction_bits() as i32),
            2 => top - self.random.i32(0..3),
            3 => self.random.i32(0..=top),
            4 => bias + self.random.i32(-30..70),
            5 => {
                bias + [-150, -127, -25, -15, 15, 31, 63, 127][self.random.usize(..8)] + self.random.i32(0..2)
            }
            _ => bias + self.random.i32(-3..8),
        };
        let sign = if self.random.bool() { format.sign_bit() } else { 0 };
        sign | (exponent.clamp(0, top) as u64) << format.fraction_bits()
            | self.pattern(format.fraction_bits())
    }

    pub fn operands(&mut self, format: Option<Format>, types: &[Type]) -> Vec<u64> {
        let Some(format) = format else { return types.iter().map(|ty| self.pattern(ty.bits())).collect() };
        let mut args: Vec<u64> = types.iter().map(|_| self.float(format)).collect();
        let related = match args[..] {
            [a, _] => a ^ format.sign_bit(),
            [a, b, _] => from_f64(format, -to_f64(format, a) * to_f64(format, b)),
            // The floats nearest to the multiples of `pi / 2`.
            _ => from_f64(format, f64::from(self.random.u32(..200_000)) * std::f64::consts::FRAC_PI_2),
        };
        if self.random.u8(..6) == 0 {
            args[types.len() - 1] = related ^ self.random.u64(..3);
        }
        args
    }
}
