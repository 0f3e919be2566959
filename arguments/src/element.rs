//! The types of the numbers in a buffer, and those numbers as text.

use std::fmt;

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use crate::{check_size, number};

/// How to read the elements of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub(crate) reading: Reading,
    bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Unsigned,
    Signed,
    BrainFloat,
    Float,
    Hexadecimal,
}

impl fmt::Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.reading {
            Reading::Unsigned => "u",
            Reading::Signed => "i",
            Reading::BrainFloat => "bf",
            Reading::Float => "f",
            Reading::Hexadecimal => "x",
        };
        write!(out, "{prefix}{}", self.bits)
    }
}

impl std::str::FromStr for Element {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::all().find(|element| element.to_string() == word).ok_or_else(|| {
            let words: Vec<_> = Self::all().map(|element| element.to_string()).collect();
            format!("`{word}` is not a type; the types are {}", words.join(", "))
        })
    }
}

impl Element {
    pub const X8: Self = Self { reading: Reading::Hexadecimal, bits: 8 };
    pub const X16: Self = Self { bits: 16, ..Self::X8 };
    pub const X32: Self = Self { bits: 32, ..Self::X8 };
    pub const X64: Self = Self { bits: 64, ..Self::X8 };
    pub const BF16: Self = Self { reading: Reading::BrainFloat, bits: 16 };
    pub const F16: Self = Self { reading: Reading::Float, bits: 16 };
    pub const F32: Self = Self { bits: 32, ..Self::F16 };
    pub const F64: Self = Self { bits: 64, ..Self::F16 };

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let families: [(Reading, &[u32]); 5] = [
            (Reading::Unsigned, &[8, 16, 32, 64]),
            (Reading::Signed, &[8, 16, 32, 64]),
            (Reading::BrainFloat, &[16]),
            (Reading::Float, &[16, 32, 64]),
            (Reading::Hexadecimal, &[8, 16, 32, 64]),
        ];
        families
            .into_iter()
            .flat_map(|(reading, widths)| widths.iter().map(move |&bits| Self { reading, bits }))
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    fn sign_extend(self, bits: u64) -> i64 {
        (bits as i64) << (64 - self.bits) >> (64 - self.bits)
    }

    /// The bits of one number. After `0x` come the bits themselves, whatever the type.
    fn parse(self, text: &str) -> Result<u64, String> {
        let unsigned =
            |text, radix| u64::from_str_radix(text, radix).ok().filter(|&bits| bits <= self.mask());
        let bits = match (text.strip_prefix("0x"), self.reading, self.bits) {
            (Some(digits), ..) => unsigned(digits, 16),
            (None, Reading::Hexadecimal, _) => unsigned(text, 16),
            (None, Reading::Unsigned, _) => unsigned(text, 10),
            (None, Reading::Signed, _) => {
                let value = text.parse().ok().filter(|&value| self.sign_extend(value as u64) == value);
                value.map(|value| value as u64 & self.mask())
            }
            (None, Reading::BrainFloat, _) => text.parse().ok().map(narrow::<BFloat>),
            (None, Reading::Float, 16) => text.parse().ok().map(narrow::<Half>),
            (None, Reading::Float, 32) => text.parse().ok().map(|value: f32| value.to_bits().into()),
            (None, Reading::Float, _) => text.parse().ok().map(f64::to_bits),
        };
        bits.ok_or_else(|| format!("`{text}` is not a value of type {self}"))
    }

    /// The shortest text that reads back as `bits`, NaNs aside.
    pub fn show(self, bits: u64) -> String {
        match (self.reading, self.bits) {
            (Reading::Unsigned, _) => bits.to_string(),
            (Reading::Signed, _) => self.sign_extend(bits).to_string(),
            (Reading::Hexadecimal, _) => format!("{bits:0width$x}", width = 2 * self.bytes()),
            (Reading::BrainFloat, _) => show_narrow::<BFloat>(bits),
            (Reading::Float, 16) => show_narrow::<Half>(bits),
            (Reading::Float, 32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Reading::Float, _) => format!("{:?}", f64::from_bits(bits)),
        }
    }

    /// The bits of each whole element of `bytes`.
    pub fn split(self, bytes: &[u8]) -> impl ExactSizeIterator<Item = u64> {
        bytes
            .chunks_exact(self.bytes())
            .map(|element| element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// The bytes of a list whose items are `VALUE`, `VALUE*COUNT` or `FIRST..END`.
    pub fn parse_list(self, text: &str) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        for item in text.split([',', ' ']).filter(|item| !item.is_empty()) {
            let mut append = |count: usize, element: &dyn Fn(usize) -> Result<u64, String>| {
                check_size(bytes.len().saturating_add(count.saturating_mul(self.bytes())))?;
                (0..count).try_for_each(|index| {
                    element(index).map(|bits| bytes.extend(&bits.to_le_bytes()[..self.bytes()]))
                })
            };
            if let Some((first, end)) = item.split_once("..").filter(|_| self.reading != Reading::Hexadecimal)
            {
                let first: i64 = number(first)?;
                let end: i64 = number(end)?;
                append(end.max(first).abs_diff(first) as usize, &|index| {
                    self.parse(&(first + index as i64).to_string())
                })?;
            } else {
                let (value, count) = item.split_once('*').unwrap_or((item, "1"));
                let bits = self.parse(value)?;
                append(number(count)?, &|_| Ok(bits))?;
            }
        }
        Ok(bytes)
    }
}

/// The bits of the nearest `F`.
fn narrow<F: Float>(value: f64) -> u64
where
    Double: FloatConvert<F>,
{
    Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits() as u64
}

fn show_narrow<F: FloatConvert<Double>>(bits: u64) -> String
where
    Double: FloatConvert<F>,
{
    let exact = f64::from_bits(F::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64);
    let mut rounded = (0..5).filter_map(|digits| format!("{exact:.digits$e}").parse().ok());
    format!("{:?}", rounded.find(|&short| narrow::<F>(short) == bits).unwrap_or(exact))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn element(word: &str) -> Element {
        word.parse().unwrap()
    }

    #[test]
    fn lists_have_ranges_and_repeats() {
        assert_eq!(element("i8").parse_list("-2..1, 7*2,0x80"), Ok(vec![0xfe, 0xff, 0, 7, 7, 0x80]));
        assert_eq!(element("f16").parse_list("1.5,nan"), Ok(vec![0x00, 0x3e, 0x00, 0x7e]));
        assert_eq!(element("bf16").parse_list("1.5"), Ok(vec![0xc0, 0x3f]));
    }

    #[test]
    fn narrow_floats_are_shown_briefly_and_read_back() {
        assert_eq!(element("f16").show(0x2e66), "0.1");
        for element in [element("f16"), element("bf16")] {
            for bits in (0..0x7c00).step_by(7) {
                assert_eq!(element.parse(&element.show(bits)), Ok(bits));
            }
        }
    }
}
