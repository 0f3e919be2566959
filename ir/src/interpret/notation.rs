//! Kernel arguments and results as text, for the command line and for test files.

use super::Argument;
use crate::eval::{from_f64, to_f64};
use crate::{Format, Sign, Type, keywords};

/// The largest buffer that text may ask for.
pub const MAX_BYTES: usize = 1 << 30;

keywords! {
    /// How to read the elements of a buffer.
    pub enum Element {
        U8 = "u8",
        U16 = "u16",
        U32 = "u32",
        U64 = "u64",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        Bf16 = "bf16",
        F16 = "f16",
        F32 = "f32",
        F64 = "f64",
        X8 = "x8",
        X16 = "x16",
        X32 = "x32",
        X64 = "x64",
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Integer(Sign),
    Float(Format),
    Hexadecimal,
}

impl std::str::FromStr for Element {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::from_word(word).ok_or_else(|| {
            let words: Vec<_> = Self::ALL.iter().map(|element| element.word()).collect();
            format!("`{word}` is not a type; the types are {}", words.join(", "))
        })
    }
}

impl Element {
    pub fn ty(self) -> Type {
        match self {
            Self::U8 | Self::I8 | Self::X8 => Type::I8,
            Self::U16 | Self::I16 | Self::X16 | Self::Bf16 | Self::F16 => Type::I16,
            Self::U32 | Self::I32 | Self::X32 | Self::F32 => Type::I32,
            Self::U64 | Self::I64 | Self::X64 | Self::F64 => Type::I64,
        }
    }

    pub fn bytes(self) -> usize {
        self.ty().bytes() as usize
    }

    pub fn reading(self) -> Reading {
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Reading::Integer(Sign::Unsigned),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Reading::Integer(Sign::Signed),
            Self::X8 | Self::X16 | Self::X32 | Self::X64 => Reading::Hexadecimal,
            Self::Bf16 => Reading::Float(Format::Bf16),
            Self::F16 => Reading::Float(Format::F16),
            Self::F32 => Reading::Float(Format::F32),
            Self::F64 => Reading::Float(Format::F64),
        }
    }

    /// The bits of one number. After `0x` come the bits themselves, whatever the type.
    pub fn parse(self, text: &str) -> Result<u64, String> {
        let ty = self.ty();
        let unsigned = |text, radix| u64::from_str_radix(text, radix).ok().filter(|&bits| bits <= ty.mask());
        let bits = match (text.strip_prefix("0x"), self.reading()) {
            (Some(digits), _) => unsigned(digits, 16),
            (None, Reading::Hexadecimal) => unsigned(text, 16),
            (None, Reading::Integer(Sign::Unsigned)) => unsigned(text, 10),
            (None, Reading::Integer(Sign::Signed)) => text
                .parse()
                .ok()
                .filter(|&value| ty.signed(value as u64) == value)
                .map(|value| value as u64 & ty.mask()),
            (None, Reading::Float(Format::F32)) => {
                text.parse::<f32>().ok().map(|value| value.to_bits().into())
            }
            (None, Reading::Float(format)) => text.parse().ok().map(|value| from_f64(format, value)),
        };
        bits.ok_or_else(|| format!("`{text}` is not a value of type {self}"))
    }

    /// The shortest text that reads back as `bits`, NaNs aside.
    pub fn show(self, bits: u64) -> String {
        match self.reading() {
            Reading::Integer(Sign::Unsigned) => bits.to_string(),
            Reading::Integer(Sign::Signed) => self.ty().signed(bits).to_string(),
            Reading::Hexadecimal => format!("{bits:0width$x}", width = 2 * self.bytes()),
            Reading::Float(Format::F64) => format!("{:?}", f64::from_bits(bits)),
            Reading::Float(Format::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            Reading::Float(format) => {
                let exact = to_f64(format, bits);
                let mut rounded = (0..5).filter_map(|digits| format!("{exact:.digits$e}").parse().ok());
                format!("{:?}", rounded.find(|&short| from_f64(format, short) == bits).unwrap_or(exact))
            }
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
            if let Some((first, end)) =
                item.split_once("..").filter(|_| self.reading() != Reading::Hexadecimal)
            {
                let (first, end): (i64, i64) = (number(first)?, number(end)?);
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

fn number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number in range"))
}

pub fn check_size(bytes: usize) -> Result<usize, String> {
    if bytes > MAX_BYTES {
        Err(format!("the buffer is larger than {} GiB", MAX_BYTES >> 30))
    } else {
        Ok(bytes)
    }
}

/// Reads `TYPE:LIST`, `hex:BYTES`, `list:TYPE:LIST`, `zeros:TYPE:COUNT` or `shared:SIZE`, and gives
/// the type if it names one.
pub fn parse_argument(text: &str) -> Result<(Argument, Option<Element>), String> {
    fn typed(text: &str) -> Result<(Element, &str), String> {
        let (element, rest) = text
            .split_once(':')
            .ok_or_else(|| format!("expected a type and a colon before `{text}`, as in `f32:`"))?;
        Ok((element.parse()?, rest))
    }
    Ok(match text.split_once(':') {
        Some(("shared", size)) => (Argument::Shared(number(size)?), None),
        Some(("hex", digits)) => {
            let byte = |at| digits.get(at..at + 2).and_then(|pair| u8::from_str_radix(pair, 16).ok());
            let bytes = (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>();
            (Argument::Value(bytes.ok_or("expected two hexadecimal digits for each byte")?), None)
        }
        Some(("list", rest)) => {
            let (element, list) = typed(rest)?;
            (Argument::Buffer(element.parse_list(list)?), Some(element))
        }
        Some(("zeros", rest)) => {
            let (element, count) = typed(rest)?;
            (
                Argument::Buffer(vec![0; check_size(element.bytes().saturating_mul(number(count)?))?]),
                Some(element),
            )
        }
        _ => {
            let (element, list) = typed(text)?;
            (Argument::Value(element.parse_list(list)?), Some(element))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_have_ranges_and_repeats() {
        assert_eq!(Element::I8.parse_list("-2..1, 7*2,0x80"), Ok(vec![0xfe, 0xff, 0, 7, 7, 0x80]));
        assert_eq!(Element::F16.parse_list("1.5"), Ok(vec![0x00, 0x3e]));
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for text in [
            "u8:256",
            "i8:128",
            "u8:-1",
            "f16:0x10000",
            "hex:abc",
            "zeros:u64:999999999999",
            "list:u8:0*99999999999",
            "f33:1",
            "7",
        ] {
            assert!(parse_argument(text).is_err(), "{text}");
        }
    }

    #[test]
    fn narrow_floats_are_shown_briefly_and_read_back() {
        assert_eq!(Element::F16.show(0x2e66), "0.1");
        for bits in (0..0x7c00).step_by(7) {
            for element in [Element::F16, Element::Bf16] {
                assert_eq!(element.parse(&element.show(bits)), Ok(bits));
            }
        }
    }
}
