//! The operands of machine instructions.

use cranelift_entity::entity_impl;
use pisac_ir::{Func, Global};

use super::Slot;
use crate::cpu::WaveSize;

/// A place in the code of one function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// A register operand names the first register; the instruction's row says how many follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// An optional operand that is left out.
    #[default]
    Off,
    /// `s0` to `s105`, or one of the named registers below.
    Sgpr(u8),
    Vgpr(u8),
    /// A 16-bit constant is zero-extended to this, and this is sign-extended to 64 bits.
    Const(u32),
    /// A 64-bit constant with this upper half and a lower half of zero.
    ConstHigh(u32),
    /// A 64-bit source that only scalar instructions should read.
    Aperture(Aperture),
    Label(Label),
    Function(Func),
    Global(Global),
}

/// Where a space lies among the generic addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aperture {
    Shared,
    Private,
    /// The two halves of the wave's own scratch, under [`Feature::GlobalScratch`](crate::cpu::Feature).
    /// The first may be read as 32 or 64 bits, and the second as 32.
    ScratchLow,
    ScratchHigh,
}

/// The floats that cost no literal, as `(f16, f32, upper half of f64)`, in the order of their codes.
const INLINE_FLOATS: [(u32, u32, u32); 8] = [
    (0x3800, 0x3f00_0000, 0x3fe0_0000),
    (0xb800, 0xbf00_0000, 0xbfe0_0000),
    (0x3c00, 0x3f80_0000, 0x3ff0_0000),
    (0xbc00, 0xbf80_0000, 0xbff0_0000),
    (0x4000, 0x4000_0000, 0x4000_0000),
    (0xc000, 0xc000_0000, 0xc000_0000),
    (0x4400, 0x4080_0000, 0x4010_0000),
    (0xc400, 0xc080_0000, 0xc010_0000),
];
/// 1/2π as `f16` and `f32`, whose code follows those of [`INLINE_FLOATS`].
const INVERSE_TAU: (u32, u32) = (0x3118, 0x3e22_f983);

impl Operand {
    /// On GFX9, whose ordinary SGPRs end here.
    pub const FLAT_SCRATCH: Self = Self::Sgpr(102);
    pub const VCC: Self = Self::Sgpr(106);
    pub const VCC_HIGH: Self = Self::Sgpr(107);
    pub const M0: Self = Self::Sgpr(124);
    /// Reads as zero and drops what is written, at any width.
    pub const NULL: Self = Self::Sgpr(125);
    pub const EXEC: Self = Self::Sgpr(126);
    pub const EXEC_HIGH: Self = Self::Sgpr(127);

    /// The pair that holds the target of a direct call or a long branch, and is never allocated.
    pub const fn branch_target(wave: WaveSize) -> Self {
        match wave {
            WaveSize::Wave32 => Self::Sgpr(104),
            WaveSize::Wave64 => Self::Sgpr(82),
        }
    }

    pub const fn trap_register(number: u8) -> Self {
        Self::Sgpr(108 + number)
    }

    /// The operand that gives these bits in `slot`, if one does.
    pub fn constant(bits: u64, slot: Slot) -> Option<Self> {
        if !slot.takes_constant() {
            return None;
        } else if !matches!(slot, Slot::B64 | Slot::F64) {
            return Some(Self::Const(if slot.is_16_bit() { bits as u16 as u32 } else { bits as u32 }));
        }
        let (low, high) = (Self::Const(bits as u32), Self::ConstHigh((bits >> 32) as u32));
        let extends = bits as i32 as u64 == bits;
        // Instructions differ in how they extend an integer literal, so its top bit must be clear.
        if extends && (low.is_inline(slot) || slot == Slot::B64 && bits >> 31 == 0) {
            Some(low)
        } else {
            // The assembler would take such an upper half for the whole of an inline constant.
            let is_literal = slot == Slot::F64 && !(-16..=64).contains(&((bits >> 32) as i32));
            (bits as u32 == 0 && (is_literal || high.is_inline(slot))).then_some(high)
        }
    }

    /// The register that lies `dwords` further on in a tuple.
    #[must_use]
    pub fn part(self, dwords: u8) -> Self {
        match self {
            Self::NULL => self,
            Self::Sgpr(number) => Self::Sgpr(number + dwords),
            Self::Vgpr(number) => Self::Vgpr(number + dwords),
            _ => self,
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::ConstHigh(_))
    }

    /// Whether this is a constant that needs no literal in `slot`.
    pub fn is_inline(self, slot: Slot) -> bool {
        self.inline_code(slot).is_some()
    }

    pub(super) fn inline_code(self, slot: Slot) -> Option<u32> {
        let float = |index: Option<usize>| index.map(|index| 240 + index as u32);
        let bits = match self {
            _ if slot == Slot::Literal => return None,
            Self::ConstHigh(bits) => return float(INLINE_FLOATS.iter().position(|floats| floats.2 == bits)),
            Self::Const(bits) => bits,
            _ => return None,
        };
        let mut floats = INLINE_FLOATS.iter().map(|floats| (floats.0, floats.1)).chain([INVERSE_TAU]);
        match (if slot.is_16_bit() { i32::from(bits as i16) } else { bits as i32 }, slot) {
            (value @ 0..=64, _) => Some(128 + value as u32),
            (value @ -16..0, _) => Some(192 + value.unsigned_abs()),
            (_, Slot::F16 | Slot::PairF16) => float(floats.position(|floats| floats.0 == bits)),
            (_, Slot::B32 | Slot::F32 | Slot::PairF32 | Slot::Scalar | Slot::PairB16) => {
                float(floats.position(|floats| floats.1 == bits))
            }
            _ => None,
        }
    }

    /// The word that follows the instruction when this stands in `slot`.
    pub fn literal(self, slot: Slot) -> Option<u32> {
        match self {
            Self::Const(bits) | Self::ConstHigh(bits) if slot != Slot::Imm && !self.is_inline(slot) => {
                Some(bits)
            }
            _ => None,
        }
    }
}
