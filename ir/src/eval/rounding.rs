//! Exact numbers, and the one place where they are rounded.

use crate::{Format, Rounding};

/// The number `±significand × 2^exponent`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Finite {
    pub negative: bool,
    /// Below `2^127`.
    pub significand: u128,
    pub exponent: i32,
}

/// The exponent of the smallest denormal.
fn least_exponent(format: Format) -> i32 {
    1 - format.bias() - format.fraction_bits() as i32
}

pub(super) fn with_sign(format: Format, negative: bool, magnitude: u64) -> u64 {
    if negative { magnitude | format.sign_bit() } else { magnitude }
}

impl Finite {
    /// The value of `bits`, unless they are an infinity or a NaN.
    pub fn decode(format: Format, bits: u64) -> Option<Self> {
        let magnitude = bits & !format.sign_bit();
        // A normal number's exponent field is one more than this, and that one is its hidden bit.
        let scale = (magnitude >> format.fraction_bits()).saturating_sub(1);
        (magnitude < format.infinity()).then(|| Self {
            negative: magnitude != bits,
            significand: (magnitude - (scale << format.fraction_bits())).into(),
            exponent: least_exponent(format) + scale as i32,
        })
    }

    pub fn from_integer(value: i128) -> Self {
        Self { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 }
    }

    /// The exponent of the highest set bit. The number is not zero.
    pub fn top_exponent(self) -> i32 {
        self.exponent + self.significand.ilog2() as i32
    }

    /// The magnitude in whole units of `2^unit`, and whether that is exact. It must fit.
    fn in_units(self, unit: i32, rounding: Rounding) -> (u128, bool) {
        if self.exponent >= unit {
            return (self.significand << (self.exponent - unit), true);
        }
        let dropped = (unit - self.exponent).min(128) as u32;
        let half = 1 << (dropped - 1);
        let whole = self.significand >> (dropped - 1) >> 1;
        let rest = self.significand & (half - 1 + half);
        let outward = match rounding {
            Rounding::NearestEven => rest > half || rest == half && whole & 1 != 0,
            Rounding::NearestAway => rest >= half,
            Rounding::Down => rest != 0 && self.negative,
            Rounding::Up => rest != 0 && !self.negative,
            Rounding::Zero => false,
        };
        (whole + u128::from(outward), rest == 0)
    }

    /// The nearest number of `format`, in the sense of `rounding`.
    pub fn round(self, format: Format, rounding: Rounding) -> u64 {
        if self.significand == 0 {
            return with_sign(format, self.negative, 0);
        }
        let unit = (self.top_exponent() - format.fraction_bits() as i32).max(least_exponent(format));
        let scale = (unit - least_exponent(format)) as u128;
        // A carry out of the fraction lands in the exponent field, where it belongs.
        let magnitude = (scale << format.fraction_bits()) + self.in_units(unit, rounding).0;
        let stays_finite = match rounding {
            Rounding::Zero => true,
            Rounding::Down => !self.negative,
            Rounding::Up => self.negative,
            Rounding::NearestEven | Rounding::NearestAway => false,
        };
        let limit = format.infinity() - u64::from(stays_finite);
        with_sign(format, self.negative, magnitude.min(limit.into()) as u64)
    }

    /// Rounds to a whole number, and says whether it already was one.
    pub fn to_integral(self, rounding: Rounding) -> (Self, bool) {
        let exponent = self.exponent.max(0);
        let (significand, exact) = self.in_units(exponent, rounding);
        (Self { significand, exponent, ..self }, exact)
    }

    /// The root of a positive float to 64 bits, rounded to odd.
    pub fn sqrt(self) -> Self {
        let room = self.significand.leading_zeros() as i32 - 1;
        let shift = room - ((self.exponent - room) & 1);
        let square = self.significand << shift;
        let root = square.isqrt();
        let significand = root | u128::from(root * root != square);
        Self { negative: false, significand, exponent: (self.exponent - shift) / 2 }
    }
}

/// The exact value of a float of any format.
#[inline]
pub fn to_f64(format: Format, bits: u64) -> f64 {
    match format {
        Format::F64 => f64::from_bits(bits),
        Format::F32 => f32::from_bits(bits as u32).into(),
        Format::Bf16 => f32::from_bits((bits as u32) << 16).into(),
        Format::F16 => f64::from_bits(super::float::convert(format, Format::F64, Rounding::Zero, bits)),
    }
}

/// Rounds to the nearest float of `format`. Every NaN becomes the positive quiet one.
pub fn from_f64(format: Format, value: f64) -> u64 {
    if value.is_nan() {
        return format.infinity() | format.quiet_bit();
    }
    super::float::convert(Format::F64, format, Rounding::NearestEven, value.to_bits())
}
