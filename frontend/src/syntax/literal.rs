//! The values of numbers, strings and quoted names.

use std::borrow::Cow;

use pisac_ir::{Format, Span};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use crate::report::{Fallible, fail, fail_with_help, quoted};

/// A number as written, before an operand's type gives it bits.
#[derive(Clone, Copy)]
pub(crate) struct Literal<'a> {
    /// Without the sign.
    pub text: &'a str,
    pub negative: bool,
    pub span: Span,
}

impl Literal<'_> {
    fn hex_digits(&self) -> Option<&str> {
        self.text.strip_prefix("0x").or_else(|| self.text.strip_prefix("0X"))
    }

    fn shown(&self) -> String {
        quoted(&format!("{}{}", if self.negative { "-" } else { "" }, self.text))
    }

    fn malformed<T>(&self) -> Fallible<T> {
        let help = "numbers are written like `42`, `0x2A` or `4.2e1`, with no suffix";
        fail_with_help(self.span, format!("{} is not a number", self.shown()), help)
    }

    /// The value, which must lie in the signed or the unsigned range of `bits`, at most 64.
    pub fn integer(&self, bits: u32) -> Fallible<i128> {
        let (digits, radix) = self.hex_digits().map_or((self.text, 10), |digits| (digits, 16));
        let magnitude = match u64::from_str_radix(digits, radix) {
            Ok(magnitude) => i128::from(magnitude),
            Err(_) if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) => i128::MAX,
            Err(_) => return self.not_an_integer(bits),
        };
        let value = if self.negative { -magnitude } else { magnitude };
        let (least, most) = (-1 << (bits - 1), (1 << bits) - 1);
        if !(least..=most).contains(&value) {
            let message = format!("{} does not fit in {bits} bits", self.shown());
            return fail_with_help(self.span, message, format!("the range is {least} to {most}"));
        }
        Ok(value)
    }

    fn not_an_integer<T>(&self, bits: u32) -> Fallible<T> {
        let message = format!("expected an integer, found {}", self.shown());
        let format =
            [Format::F16, Format::F32, Format::F64].into_iter().find(|format| format.ty().bits() == bits);
        match format {
            _ if self.text.parse::<f64>().is_err() => self.malformed(),
            Some(format) => {
                let (pattern, digits) = (self.float(format)?, bits as usize / 4);
                fail_with_help(
                    self.span,
                    message,
                    format!("its bits as `.{format}` are `0x{pattern:0digits$X}`"),
                )
            }
            None => fail(self.span, message),
        }
    }

    /// The bits of a float: given exactly in hexadecimal, or rounded from a decimal `f64`.
    pub fn float(&self, format: Format) -> Fallible<u64> {
        if let Some(digits) = self.hex_digits() {
            let (bits, wanted) = (self.integer(64)?, format.ty().bits() as usize / 4);
            if self.negative || (digits.len() != wanted && bits != 0) {
                let message = format!("{} is not the bit pattern of a `.{format}`", self.shown());
                let help =
                    format!("write exactly {wanted} hexadecimal digits with no sign, or a decimal number");
                return fail_with_help(self.span, message, help);
            }
            return Ok(bits as u64);
        }
        let Ok(magnitude) = self.text.parse::<f64>() else { return self.malformed() };
        let double = Double::from_bits(if self.negative { -magnitude } else { magnitude }.to_bits().into());
        Ok(match format {
            Format::Bf16 => narrowed::<BFloat>(double),
            Format::F16 => narrowed::<Half>(double),
            Format::F32 => narrowed::<Single>(double),
            Format::F64 => double.to_bits() as u64,
        })
    }
}

fn narrowed<T: Float>(double: Double) -> u64
where
    Double: FloatConvert<T>,
{
    double.convert(&mut false).value.to_bits() as u64
}

/// The name that a symbol token stands for.
pub(crate) fn symbol_name(token: &str, span: Span) -> Fallible<Cow<'_, str>> {
    let name = &token[1..];
    if !name.starts_with('"') {
        return Ok(name.into());
    }
    // LLVM starts a name with the byte 1 to say that the rest is used as it stands.
    let name = &name[1..name.len() - 1];
    unescape(name.strip_prefix("\\01").unwrap_or(name), span)
}

/// The name that the inside of a pair of quotes spells. A backslash that starts no escape is itself.
pub(super) fn unescape(text: &str, span: Span) -> Fallible<Cow<'_, str>> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [] => break,
            [b'\\', escaped @ (b'\\' | b'"'), ..] => (escaped, 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => (high << 4 | low, 3),
                None => (b'\\', 1),
            },
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    match String::from_utf8(bytes) {
        Ok(name) if !name.is_empty() && !name.contains('\0') => Ok(name.into()),
        _ => fail(span, "a quoted name must be UTF-8 text, not empty, and without a zero byte"),
    }
}
