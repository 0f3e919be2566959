//! Floating-point arithmetic under the `MODE` register.
//!
//! Every format's values are exact in `f64`, so operations take `f64` and round once, on the way back to bits.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Half,
    Brain,
    Single,
    Double,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

const QUIET: u64 = 1 << 51;
/// What an invalid operation gives.
pub const DEFAULT_NAN: f64 = f64::from_bits(0xfff8 << 48);

pub fn is_signalling(x: f64) -> bool {
    x.is_nan() && x.to_bits() & QUIET == 0
}

/// The NaN that an operation on `inputs` gives: the first one among them, whichever the host would pick.
pub fn propagated_nan(inputs: &[f64]) -> f64 {
    inputs.iter().copied().find(|x| x.is_nan()).unwrap_or(DEFAULT_NAN)
}

/// `magnitude * 2^exponent`, with a sign. Bits lost at the low end are kept as a set lowest bit.
#[derive(Clone, Copy)]
struct Unrounded {
    negative: bool,
    magnitude: u128,
    exponent: i32,
}

impl Unrounded {
    fn new(x: f64) -> Self {
        let biased = Format::Double.biased_exponent(x.to_bits());
        let magnitude = x.to_bits() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
        Self { negative: x.is_sign_negative(), magnitude: magnitude.into(), exponent: biased.max(1) - 1075 }
    }

    fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            magnitude: self.magnitude * other.magnitude,
            exponent: self.exponent + other.exponent,
        }
    }

    /// Moves the leading bit to bit 125, which leaves room for a carry.
    fn normalized(self) -> Self {
        let shift = self.magnitude.leading_zeros() - 2;
        Self { magnitude: self.magnitude << shift, exponent: self.exponent - shift as i32, ..self }
    }

    fn plus(self, other: Self, rounding: Rounding) -> Self {
        let sum = if self.magnitude == 0 {
            other
        } else if other.magnitude == 0 {
            self
        } else {
            let (a, b) = (self.normalized(), other.normalized());
            let (large, small) =
                if (a.exponent, a.magnitude) >= (b.exponent, b.magnitude) { (a, b) } else { (b, a) };
            let aligned = shift_right_sticky(small.magnitude, large.exponent - small.exponent);
            let same_sign = a.negative == b.negative;
            Self {
                magnitude: if same_sign { large.magnitude + aligned } else { large.magnitude - aligned },
                ..large
            }
        };
        if sum.magnitude == 0 && self.negative != other.negative {
            return Self { negative: rounding == Rounding::Down, ..sum };
        }
        sum
    }

    fn round(self, format: Format, rounding: Rounding) -> u64 {
        let sign = if self.negative { format.sign_bit() } else { 0 };
        if self.magnitude == 0 {
            return sign;
        }
        let Self { magnitude, exponent, negative } = self;
        let fraction_bits = format.fraction_bits() as i32;
        let leading = (exponent + magnitude.ilog2() as i32).max(1 - format.bias());
        let dropped = leading - fraction_bits - 2 - exponent;
        let guarded =
            if dropped < 0 { magnitude << -dropped } else { shift_right_sticky(magnitude, dropped) };
        let (kept, rest) = (guarded >> 2, guarded & 3);
        let away = rounding == if negative { Rounding::Down } else { Rounding::Up };
        let nearest = rounding == Rounding::NearestEven;
        let increment = if nearest { rest + (kept & 1) > 2 } else { away && rest != 0 };
        // The leading bit, and any carry out of the fraction, add into the exponent field.
        let bits = (((leading + format.bias() - 1) as u128) << fraction_bits) + kept + u128::from(increment);
        let largest = format.infinity() - u64::from(!nearest && !away);
        sign | bits.min(largest.into()) as u64
    }
}

fn shift_right_sticky(x: u128, shift: i32) -> u128 {
    let shift = shift.min(127);
    x >> shift | u128::from(x & ((1 << shift) - 1) != 0)
}

impl Format {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Half => "f16",
            Self::Brain => "bf16",
            Self::Single => "f32",
            Self::Double => "f64",
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Half | Self::Brain => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::Brain => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    pub fn bias(self) -> i32 {
        (1 << (self.width() - self.fraction_bits() - 2)) - 1
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    pub fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits())
    }

    pub fn smallest_normal(self) -> f64 {
        libm::scalbn(1.0, 1 - self.bias())
    }

    pub fn biased_exponent(self, bits: u64) -> i32 {
        ((bits & self.infinity()) >> self.fraction_bits()) as i32
    }

    /// Turns a denormal into the zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign_bit() } else { bits }
    }

    /// The exact value of `bits`. A NaN keeps its payload and stays signalling.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match (self, f32::from_bits(bits as u32)) {
            (Self::Double, _) => f64::from_bits(bits),
            (Self::Single, single) if !single.is_nan() => single.into(),
            _ => self.widen(bits),
        }
    }

    fn widen(self, bits: u64) -> f64 {
        let biased = self.biased_exponent(bits);
        let sign = u64::from(bits & self.sign_bit() != 0) << 63;
        let fraction = bits & ((1 << self.fraction_bits()) - 1);
        let exponent = match biased {
            0 => {
                let unit = f64::from_bits(
                    ((1024 - self.bias()) as u64 - u64::from(self.fraction_bits())) << 52 | sign,
                );
                return fraction as f64 * unit;
            }
            _ if biased > 2 * self.bias() => 0x7ff,
            _ => (biased - self.bias() + 1023) as u64,
        };
        f64::from_bits(sign | exponent << 52 | fraction << (52 - self.fraction_bits()))
    }

    /// Rounds `x` to this format. A NaN becomes quiet.
    pub fn encode(self, x: f64, rounding: Rounding) -> u64 {
        if x.is_finite() {
            return Unrounded::new(x).round(self, rounding);
        }
        let payload = if x.is_nan() { x.to_bits() & (QUIET - 1) | QUIET } else { 0 };
        let sign = if x.is_sign_negative() { self.sign_bit() } else { 0 };
        sign | self.infinity() | payload >> (52 - self.fraction_bits())
    }

    /// `(a * b + c) * 2^scale`, rounded once. The inputs are values of this format.
    pub fn fused(self, [a, b, c]: [f64; 3], scale: i32, rounding: Rounding) -> u64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            let result = a.mul_add(b, c);
            return self.encode(if result.is_nan() { propagated_nan(&[a, b, c]) } else { result }, rounding);
        }
        match (self, scale, rounding) {
            (Self::Single, 0, Rounding::NearestEven) => {
                (a as f32).mul_add(b as f32, c as f32).to_bits().into()
            }
            (Self::Double, 0, Rounding::NearestEven) => a.mul_add(b, c).to_bits(),
            _ => {
                let sum = Unrounded::new(a).times(Unrounded::new(b)).plus(Unrounded::new(c), rounding);
                Unrounded { exponent: sum.exponent + scale, ..sum }.round(self, rounding)
            }
        }
    }
}

/// The `MODE` register. `f32` has one rounding and one denormal field, `f16` and `f64` share the others, and
/// `bf16` obeys neither.
#[derive(Debug, Clone, Copy)]
pub struct Mode(pub u32);

impl Mode {
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const REPLAY: u32 = 1 << 25;

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    /// The rounding field in bits 0 and 1, and the denormal field in bits 4 and 5.
    fn fields(self, format: Format) -> u32 {
        match format {
            Format::Single => self.0,
            Format::Half | Format::Double => self.0 >> 2,
            Format::Brain => 0x30,
        }
    }

    pub fn rounding(self, format: Format) -> Rounding {
        [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero]
            [self.fields(format) as usize & 3]
    }

    #[inline]
    pub fn read(self, format: Format, bits: u64) -> f64 {
        format.decode(if self.fields(format) & 0x10 == 0 { format.flush(bits) } else { bits })
    }

    pub fn flush_result(self, format: Format, bits: u64) -> u64 {
        if self.fields(format) & 0x20 == 0 { format.flush(bits) } else { bits }
    }

    pub fn write(self, format: Format, x: f64) -> u64 {
        self.flush_result(format, format.encode(x, self.rounding(format)))
    }

    pub fn fused(self, format: Format, inputs: [f64; 3], scale: i32) -> u64 {
        self.flush_result(format, format.fused(inputs, scale, self.rounding(format)))
    }

    /// The `clamp` modifier: limits a result to `[0, 1]`.
    pub fn clamp(self, format: Format, bits: u64) -> u64 {
        match format.decode(bits) {
            x if x.is_nan() && !self.has(Self::DX10_CLAMP) => bits,
            x if x > 1.0 => format.encode(1.0, Rounding::NearestEven),
            x if x > 0.0 => bits,
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::{Float, Round, ieee};

    use super::*;

    fn agrees_with_apfloat<F: Float>(format: Format) {
        let mut random = fastrand::Rng::with_seed(1);
        let modes = [
            (Rounding::NearestEven, Round::NearestTiesToEven),
            (Rounding::Up, Round::TowardPositive),
            (Rounding::Down, Round::TowardNegative),
            (Rounding::TowardZero, Round::TowardZero),
        ];
        for _ in 0..20_000 {
            // Sparse and dense patterns reach zeros, denormals, ties and overflow.
            let mut operand = || {
                let sparse = (0..random.u32(1..6)).fold(u64::MAX, |bits, _| bits & random.u64(..));
                (if random.bool() { sparse } else { !sparse }) >> (64 - format.width())
            };
            let mut bits = [operand(), operand(), operand()];
            if random.bool() {
                let product = format.decode(bits[0]) * format.decode(bits[1]);
                bits[2] = format.encode(-product, Rounding::NearestEven) ^ random.u64(..2);
            }
            let [a, b, c] = bits.map(|bits| F::from_bits(bits.into()));
            for (rounding, round) in modes {
                let expected = a.mul_add_r(b, c, round).value;
                let actual = format.fused(bits.map(|bits| format.decode(bits)), 0, rounding);
                if expected.is_nan() {
                    assert!(format.decode(actual).is_nan(), "{bits:x?}");
                } else {
                    assert_eq!(u128::from(actual), expected.to_bits(), "{bits:x?} {rounding:?}");
                }
            }
        }
    }

    #[test]
    fn fused_multiply_add_rounds_once_in_every_mode() {
        agrees_with_apfloat::<ieee::Half>(Format::Half);
        agrees_with_apfloat::<ieee::BFloat>(Format::Brain);
        agrees_with_apfloat::<ieee::Single>(Format::Single);
        agrees_with_apfloat::<ieee::Double>(Format::Double);
    }
}
