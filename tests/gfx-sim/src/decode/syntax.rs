//! Splits a line of disassembly into mnemonic, operands and modifiers.

use std::cell::Cell;

use crate::float::Rounding;
use crate::instruction::Place;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::operations::{Type, U32, low_bits, sign_extend};
use crate::registers::Sgpr;

/// An error says what the decoder does not understand.
pub type Decoded<T> = Result<T, String>;

pub struct Statement<'a> {
    pub mnemonic: &'a str,
    pub operands: Vec<&'a str>,
    /// Each with whether the decoder has looked at it.
    modifiers: Vec<(&'a str, Cell<bool>)>,
}

/// Splits at `separator`, outside brackets.
fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let pieces = text.split(move |c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        c == separator && depth == 0
    });
    pieces.map(str::trim).filter(|piece| !piece.is_empty())
}

pub fn integer(text: &str) -> Decoded<i64> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    let magnitude = magnitude.map_err(|_| format!("`{text}` is not understood"))? as i64;
    Ok(if negative { magnitude.wrapping_neg() } else { magnitude })
}

/// What stands between the parentheses of `name(...)`.
pub fn argument<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (mnemonic, rest) = text.split_once(' ').unwrap_or((text, ""));
        let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
        for piece in split(rest, ',') {
            for (position, word) in split(piece, ' ').enumerate() {
                if position == 0 && !word.starts_with("scope:") {
                    operands.push(word);
                } else {
                    modifiers.push((word, Cell::new(false)));
                }
            }
        }
        Self { mnemonic, operands, modifiers }
    }

    pub fn text(&self, index: usize) -> Decoded<&'a str> {
        self.operands.get(index).copied().ok_or_else(|| "an operand is missing".to_owned())
    }

    pub fn operand(&self, index: usize) -> Decoded<Operand> {
        Operand::parse(self.text(index)?)
    }

    pub fn place(&self, index: usize) -> Decoded<Place> {
        Ok(self.operand(index)?.place(U32))
    }

    pub fn sgpr(&self, index: usize) -> Decoded<Sgpr> {
        match self.place(index)? {
            Place::Scalar(register) => Ok(register),
            _ => Err(format!("operand {index} is not a scalar register")),
        }
    }

    pub fn vgpr(&self, index: usize) -> Decoded<usize> {
        match self.place(index)? {
            Place::Vector(register) => Ok(register),
            _ => Err(format!("operand {index} is not a vector register")),
        }
    }

    /// What follows `name:`, or nothing for a bare `name`.
    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        self.modifiers.iter().find_map(|(text, seen)| {
            let (key, value) = text.split_once(':').unwrap_or((text, ""));
            (key == name).then(|| {
                seen.set(true);
                value
            })
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    pub fn number(&self, name: &str) -> Decoded<Option<i64>> {
        self.modifier(name).map(integer).transpose()
    }

    pub fn list(&self, name: &str) -> Option<Vec<u8>> {
        Some(self.modifier(name)?.bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0').collect())
    }

    /// A list of zeros and ones, with its first element in bit 0.
    pub fn bits(&self, name: &str) -> Option<u8> {
        Some(self.list(name)?.iter().rev().fold(0, |bits, bit| bits << 1 | bit))
    }

    /// Operands and modifiers alike, for instructions that list fields.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        let modifiers = self.modifiers.iter().map(|(text, seen)| {
            seen.set(true);
            *text
        });
        self.operands.iter().copied().chain(modifiers)
    }

    /// Refuses a modifier that nothing looked at, rather than run the instruction without it.
    pub fn finish(&self) -> Decoded<()> {
        match self.modifiers.iter().find(|(_, seen)| !seen.get()) {
            Some((text, _)) => Err(format!("the modifier `{text}` is not simulated")),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Place(Place),
    InlineInteger(i64),
    InlineFloat(f64),
    Literal(u32),
    WideLiteral(u64),
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub term: Term,
    pub words: u32,
    pub high_half: bool,
    pub negated: bool,
    pub absolute: bool,
    pub sign_extended: bool,
}

impl Operand {
    fn parse(text: &str) -> Decoded<Self> {
        let negated_register =
            text.strip_prefix('-').filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        if let Some(inner) = negated_register.or(argument(text, "neg")) {
            return Ok(Self { negated: true, ..Self::parse(inner)? });
        }
        if let Some(inner) = text.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')) {
            return Ok(Self { absolute: true, ..Self::parse(inner)? });
        }
        if let Some(inner) = argument(text, "sext") {
            return Ok(Self { sign_extended: true, ..Self::parse(inner)? });
        }
        if let Some(inner) = text.strip_suffix(".h").or(text.strip_suffix(".l")) {
            return Ok(Self { high_half: text.ends_with('h'), ..Self::parse(inner)? });
        }
        let (term, words) = match register(text) {
            Some((place, words)) => (Term::Place(place), words),
            None => (constant(text)?, 0),
        };
        Ok(Self { term, words, high_half: false, negated: false, absolute: false, sign_extended: false })
    }

    /// Where the operand's bits are, when it is read as `ty`.
    pub fn place(&self, ty: Type) -> Place {
        Place::Constant(match (self.term, ty) {
            (Term::Place(place), _) => return place,
            (Term::InlineInteger(value), _) => value as u64 & low_bits(ty.width().max(32)),
            (Term::InlineFloat(value), Type::Float(format) | Type::Pair(format)) => {
                format.encode(value, Rounding::NearestEven)
            }
            (Term::InlineFloat(value), _) if ty.width() == 64 => value.to_bits(),
            (Term::InlineFloat(value), _) => (value as f32).to_bits().into(),
            (Term::Literal(bits), Type::Float(_)) if ty.width() == 64 => u64::from(bits) << 32,
            (Term::Literal(bits), Type::Signed(64)) => sign_extend(bits.into(), 32),
            (Term::Literal(bits), _) => bits.into(),
            (Term::WideLiteral(bits), _) => bits,
        })
    }
}

fn constant(text: &str) -> Decoded<Term> {
    if let Some(inner) = argument(text, "lit64") {
        return Ok(Term::WideLiteral(integer(inner)? as u64));
    }
    let literal = argument(text, "lit").or(text.starts_with("0x").then_some(text));
    if let Some(text) = literal {
        let bits = integer(text)? as u64;
        return Ok(u32::try_from(bits).map_or(Term::WideLiteral(bits), Term::Literal));
    }
    match text.parse() {
        // The disassembler shortens 1 / (2 pi), whose `f64` form is one unit below the nearest.
        Ok(_) if text.starts_with("0.159") => Ok(Term::InlineFloat(f64::from_bits(0x3fc4_5f30_6dc9_c882))),
        Ok(value) if text.contains('.') => Ok(Term::InlineFloat(value)),
        _ => integer(text).map(Term::InlineInteger),
    }
}

fn register(text: &str) -> Option<(Place, u32)> {
    let scalar = |register, words| Some((Place::Scalar(register), words));
    match text {
        "vcc" => return scalar(Sgpr::VCC, 2),
        "vcc_lo" => return scalar(Sgpr::VCC, 1),
        "vcc_hi" => return scalar(Sgpr::VCC.plus(1), 1),
        "exec" => return scalar(Sgpr::EXEC, 2),
        "exec_lo" => return scalar(Sgpr::EXEC, 1),
        "exec_hi" => return scalar(Sgpr::EXEC.plus(1), 1),
        "flat_scratch" => return scalar(Sgpr::FLAT_SCRATCH, 2),
        "flat_scratch_lo" => return scalar(Sgpr::FLAT_SCRATCH, 1),
        "flat_scratch_hi" => return scalar(Sgpr::FLAT_SCRATCH.plus(1), 1),
        "m0" => return scalar(Sgpr::M0, 1),
        "null" | "off" => return scalar(Sgpr::NULL, 1),
        "src_scc" => return Some((Place::Scc, 0)),
        "src_shared_base" => return Some((Place::Constant(SHARED_APERTURE), 0)),
        "src_shared_limit" => return Some((Place::Constant(SHARED_APERTURE | 0xffff_ffff), 0)),
        "src_private_base" => return Some((Place::Constant(PRIVATE_APERTURE), 0)),
        "src_private_limit" => return Some((Place::Constant(PRIVATE_APERTURE | 0xffff_ffff), 0)),
        "src_flat_scratch_base_lo" => return Some((Place::FlatScratchBase(0), 0)),
        "src_flat_scratch_base_hi" => return Some((Place::FlatScratchBase(32), 0)),
        _ => {}
    }
    let (file, numbers) = text.split_at(text.find(|c: char| !c.is_ascii_lowercase())?);
    let (first, last) = numbers.trim_matches(['[', ']']).split_once(':').unwrap_or((numbers, numbers));
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    let words = u32::from(last.checked_sub(first)?) + 1;
    match file {
        "v" => Some((Place::Vector(first.into()), words)),
        "s" => scalar(Sgpr(first), words),
        "ttmp" => scalar(Sgpr::TTMP0.plus(first.into()), words),
        _ => None,
    }
}
