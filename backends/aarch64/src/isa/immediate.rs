//! The kinds of immediate operand: which values each holds, its bits and its text.

use std::fmt::{self, Write};

use pisac_ir::Format;

use super::{Cond, Inst, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Immediate {
    /// At this bit, with this many bits.
    Unsigned(u8, u8, Scale),
    Signed(u8, u8, Scale),
    /// The same, printed as `, #value` and this suffix, or not at all when it is zero.
    Offset(u8, u8, Scale),
    SignedOffset(u8, u8, Scale, &'static str),
    /// The nine-bit offset of a whole vector or predicate, in units of its size.
    RegisterOffset,
    /// An unsigned number at this bit, with this many bits, which may be shifted left by as many.
    Shiftable(u8, u8),
    /// A signed byte, which may be shifted left by eight.
    SignedShiftable,
    /// A repeated, rotated run of ones.
    Bitmask(u8),
    /// Sixteen bits at a multiple of sixteen. `movk` gives the shift as a second immediate.
    Halfword,
    HalfwordShift,
    /// Less than the width of the size.
    BitIndex(u8),
    /// The count, up to 4, by which an extended operand is shifted.
    ExtendShift,
    /// The count of a scalar `lsl`.
    ScalarLeftShift,
    /// The width of a field that is taken from the bit that the first immediate names.
    ExtractWidth,
    /// The bit at which a field is put, then its width.
    InsertAt,
    InsertWidth,
    /// The bit that `tbz` tests.
    TestedBit,
    /// A count for lanes, whose low five bits start here.
    LeftShift(u8),
    RightShift(u8),
    /// From 1 to 16.
    Multiplier,
    /// The number of true lanes: 1 to 8, a power of two up to 256, or 0 for all.
    Pattern,
    Condition(u8),
    InverseCondition,
    /// The bits of a float with four bits of fraction and three of exponent.
    SmallFloat(u8),
    /// The bits of one of two floats, each given in halves.
    FloatChoice(u8, u8),
    /// Acquire in bit 1 and release in bit 0, with the place of each.
    Ordering(u8, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scale {
    By(u8),
    /// By the size of the element in memory.
    Element,
}

fn unsigned(value: i64, bits: u8) -> Option<u32> {
    (value >> bits == 0).then_some(value as u32)
}

fn signed(value: i64, bits: u8) -> Option<u32> {
    matches!(value >> (bits - 1), 0 | -1).then_some(value as u32 & ((1 << bits) - 1))
}

fn within(value: i64, low: u32, high: u32) -> Option<u32> {
    u32::try_from(value).ok().filter(|value| (low..=high).contains(value))
}

fn low_bits(value: i64, size: Size) -> u64 {
    value as u64 & u64::MAX >> (64 - size.bits())
}

fn sign_extended(value: i64, size: Size) -> i64 {
    value << (64 - size.bits()) >> (64 - size.bits())
}

/// The fields `N:immr:imms` of a logical immediate.
fn bitmask(value: i64, size: Size) -> Option<u32> {
    let mut period = size.bits();
    let mut element = low_bits(value, size);
    while period > 2 && element >> (period / 2) == element & ((1 << (period / 2)) - 1) {
        period /= 2;
        element >>= period;
    }
    let all = u64::MAX >> (64 - period);
    if element == 0 || element == all {
        return None;
    }
    // The run starts at the lowest one that follows a zero, going round.
    let rotate_left = |by: u32| (element << by | element >> ((period - by) % period)) & all;
    let start = (element & !rotate_left(1)).trailing_zeros();
    let (rotation, ones) = ((period - start) % period, element.count_ones());
    (rotate_left(rotation) == (1 << ones) - 1)
        .then_some(u32::from(period == 64) << 12 | rotation << 6 | (!(2 * period - 1) & 63) | (ones - 1))
}

fn halfword_shift(value: u64) -> u32 {
    value.trailing_zeros() % 64 / 16 * 16
}

fn float_format(size: Size) -> Format {
    match size {
        Size::B | Size::H => Format::F16,
        Size::S => Format::F32,
        Size::D => Format::F64,
    }
}

/// The sign, the exponent and the top four bits of the fraction, if the float has no others.
fn small_float(value: i64, size: Size) -> Option<(u32, i32, u32)> {
    let (format, bits) = (float_format(size), low_bits(value, size));
    let exponent = ((bits & !format.sign_bit()) >> format.fraction_bits()) as i32 - format.bias();
    let dropped = format.fraction_bits() - 4;
    let parts = (u32::from(bits & format.sign_bit() != 0), exponent, (bits >> dropped) as u32 & 15);
    (bits.trailing_zeros() >= dropped && (-3..=4).contains(&exponent)).then_some(parts)
}

fn float_value(value: i64, size: Size) -> Option<f64> {
    if value == 0 {
        return Some(0.0);
    }
    let (sign, exponent, fraction) = small_float(value, size)?;
    let magnitude = f64::from((16 + fraction) << (exponent + 3)) / 128.0;
    Some(if sign == 0 { magnitude } else { -magnitude })
}

impl Immediate {
    pub(super) fn encode(self, value: i64, inst: &Inst) -> Option<u32> {
        let (size, width) = (inst.size, inst.size.bits());
        let scaled = |scale| {
            let unit = match scale {
                Scale::By(unit) => i64::from(unit),
                Scale::Element => inst.source.bytes().into(),
            };
            (value % unit == 0).then_some(value / unit)
        };
        let lane_shift = |at: u8, code: u32| code >> 5 << 22 | (code & 31) << at;
        let shiftable = |value: i64, bits: u8, fit: fn(i64, u8) -> Option<u32>| {
            let shifted = || fit(value >> bits, bits).filter(|_| value.trailing_zeros() >= bits.into());
            fit(value, bits).or_else(|| Some(shifted().filter(|_| size != Size::B)? | 1 << bits))
        };
        Some(match self {
            Self::Unsigned(at, bits, scale) | Self::Offset(at, bits, scale) => {
                unsigned(scaled(scale)?, bits)? << at
            }
            Self::Signed(at, bits, scale) | Self::SignedOffset(at, bits, scale, _) => {
                signed(scaled(scale)?, bits)? << at
            }
            Self::RegisterOffset => signed(value, 9).map(|code| code >> 3 << 16 | (code & 7) << 10)?,
            Self::Shiftable(at, bits) => shiftable(value, bits, unsigned)? << at,
            Self::SignedShiftable => shiftable(sign_extended(value, size), 8, signed)? << 5,
            Self::Bitmask(at) => bitmask(value, size)? << at,
            Self::Halfword => {
                let bits = low_bits(value, size);
                let shift = halfword_shift(bits);
                (shift / 16) << 21 | unsigned((bits >> shift) as i64, 16)? << 5
            }
            Self::HalfwordShift => (within(value, 0, width - 1).filter(|shift| shift % 16 == 0)? / 16) << 21,
            Self::BitIndex(at) => within(value, 0, width - 1)? << at,
            Self::ExtendShift => within(value, 0, 4)? << 10,
            Self::ScalarLeftShift => {
                let count = within(value, 0, width - 1)?;
                ((width - count) % width) << 16 | (width - 1 - count) << 10
            }
            Self::ExtractWidth => (inst.imm as u32 + within(value, 1, width - inst.imm as u32)? - 1) << 10,
            Self::InsertAt => ((width - within(value, 0, width - 1)?) % width) << 16,
            Self::InsertWidth => (within(value, 1, width - inst.imm as u32)? - 1) << 10,
            Self::TestedBit => within(value, 0, width - 1).map(|bit| bit >> 5 << 31 | (bit & 31) << 19)?,
            Self::LeftShift(at) => lane_shift(at, width + within(value, 0, width - 1)?),
            Self::RightShift(at) => lane_shift(at, 2 * width - within(value, 1, width)?),
            Self::Multiplier => (within(value, 1, 16)? - 1) << 16,
            Self::Pattern => match value {
                0 => 31 << 5,
                1..=8 => (value as u32) << 5,
                16 | 32 | 64 | 128 | 256 => (value.trailing_zeros() + 5) << 5,
                _ => return None,
            },
            Self::Condition(at) => within(value, 0, Cond::Le as u32)? << at,
            Self::InverseCondition => (within(value, 0, Cond::Le as u32)? ^ 1) << 12,
            Self::SmallFloat(at) => {
                let (sign, exponent, fraction) = small_float(value, size)?;
                (sign << 7 | ((exponent - 1) as u32 & 7) << 4 | fraction) << at
            }
            Self::FloatChoice(first, second) => {
                let halves = 2.0 * float_value(value, size)?;
                ([first, second].iter().position(|&choice| f64::from(choice) == halves)? as u32) << 5
            }
            Self::Ordering(acquire, release) => {
                unsigned(value, 2).map(|order| order >> 1 << acquire | (order & 1) << release)?
            }
        })
    }

    pub(super) fn print(self, value: i64, size: Size, out: &mut dyn Write) -> fmt::Result {
        match self {
            Self::Offset(..) | Self::SignedOffset(..) | Self::RegisterOffset | Self::Pattern
                if value == 0 =>
            {
                Ok(())
            }
            Self::Offset(..) => write!(out, ", #{value}"),
            Self::SignedOffset(.., suffix) => write!(out, ", #{value}{suffix}"),
            Self::RegisterOffset => write!(out, ", #{value}, mul vl"),
            Self::Pattern => write!(out, ", vl{value}"),
            Self::SignedShiftable => write!(out, "#{}", sign_extended(value, size)),
            Self::Bitmask(_) => write!(out, "#{:#x}", low_bits(value, size)),
            Self::Halfword => {
                let bits = low_bits(value, size);
                match halfword_shift(bits) {
                    0 => write!(out, "#{bits}"),
                    shift => write!(out, "#{:#x}, lsl #{shift}", bits >> shift),
                }
            }
            Self::Condition(_) | Self::InverseCondition => {
                out.write_str(Cond::ALL.get(value as usize).map_or("?", |cond| cond.word()))
            }
            Self::SmallFloat(_) | Self::FloatChoice(..) => {
                write!(out, "#{:?}", float_value(value, size).unwrap_or(f64::NAN))
            }
            Self::Ordering(..) => out.write_str(["", "l", "a", "al"][value as usize & 3]),
            _ => write!(out, "#{value}"),
        }
    }
}
