//! A machine instruction with physical registers.
//!
//! Vector instructions are always written in their VOP3 shape, with every carry and mask explicit.
//! An instruction may have one literal, and a vector one as many SGPRs or literals as the constant
//! bus carries.

use pisac_ir::{Loc, Order, Scope};

use super::{Label, Opcode, Operand, Slot};
use crate::cpu::{Cpu, Feature, WaveSize};

pub const MAX_OPERANDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Opcode,
    /// One for each slot of the row, results first. The rest are `Off`.
    pub operands: [Operand; MAX_OPERANDS],
    pub mods: Modifiers,
    pub loc: Loc,
}

/// In the masks, bit `n` stands for source `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// In a packed instruction, negates both halves. `v_dot4_i32_iu8` takes it to mean signed.
    pub neg: u8,
    pub abs: u8,
    /// Reads the upper half of a 16-bit source; bit 3 writes the upper half of the result. Both
    /// need [`Feature::HalfRegisters`](crate::cpu::Feature). In a packed instruction, the lower
    /// result reads the upper half.
    pub high: u8,
    /// In a packed instruction, the upper result reads the lower half. In `v_fma_mix_f32`, the
    /// source is an `f32`.
    pub low: u8,
    /// Saturates an integer result, and clamps a float to `[0, 1]`.
    pub clamp: bool,
    /// Makes the first source, a VGPR, come from another lane. No source may be scalar.
    pub dpp: Option<Dpp>,
    /// Marks a fence or an atomic access, loads and stores included. The scope decides the cache bits.
    pub ordering: Option<Ordering>,
    /// The instruction is issued together with the next one.
    pub dual: bool,
    /// Marks a spill or a reload for the listing. Each slot has its own number.
    pub spill_slot: Option<std::num::NonZeroU16>,
    /// Bytes added to an address, or the pattern of `ds_swizzle_b32`.
    pub offset: i32,
}

/// A permutation within each row of lanes. Where it names an inactive lane or one beyond the row, the
/// hardware writes nothing. So unless the result is also a source, the instruction first runs
/// without the permutation, which makes such a lane read itself. The same goes for `v_permlane*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dpp {
    /// Two bits for each lane of a quad: the lane that it reads.
    QuadPermute(u8),
    /// Lane `n` reads lane `n + count`, with a count from 1 to 15.
    RowShiftLeft(u8),
    /// Lane `n` reads lane `n - count`.
    RowShiftRight(u8),
    /// Every lane reads this one.
    RowShare(u8),
    /// Lane `n` reads lane `n ^ mask`.
    RowXor(u8),
    /// Lane `n` reads lane `n - count`, counted round the row.
    RowRotate(u8),
    RowMirror,
    /// Each eight lanes are reversed.
    HalfMirror,
    /// Every lane reads the last of the row before.
    RowBroadcast,
}

impl Dpp {
    /// The number of lanes in a row.
    pub const ROW: u8 = 16;

    pub fn exists_on(self, cpu: Cpu) -> bool {
        match self {
            Self::RowShare(_) => cpu.has(Feature::RowShare),
            Self::RowXor(_) => cpu.has(Feature::RowXor),
            Self::RowBroadcast => !cpu.has(Feature::RowXor),
            _ => true,
        }
    }

    /// The lane that `lane` reads.
    pub fn source(self, lane: u8) -> u8 {
        let source = match self {
            Self::QuadPermute(lanes) => lane & !3 | lanes >> (2 * (lane & 3)) & 3,
            Self::RowShiftLeft(count) => lane + count,
            Self::RowShiftRight(count) => lane.wrapping_sub(count),
            Self::RowShare(place) => lane & Self::ROW | place,
            Self::RowXor(mask) => lane ^ mask,
            Self::RowRotate(count) => lane & !(Self::ROW - 1) | (lane.wrapping_sub(count) % Self::ROW),
            Self::RowMirror => lane ^ (Self::ROW - 1),
            Self::HalfMirror => lane ^ (Self::ROW / 2 - 1),
            Self::RowBroadcast => return (lane & !(Self::ROW - 1)).checked_sub(1).unwrap_or(lane),
        };
        if source / Self::ROW == lane / Self::ROW { source } else { lane }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ordering {
    pub order: Order,
    pub scope: Scope,
}

impl Inst {
    pub fn new(op: Opcode, operands: &[Operand], loc: Loc) -> Self {
        debug_assert_eq!(operands.len(), op.row().slots.len(), "the operands of {op:?}");
        let mut inst = Self { op, operands: Default::default(), mods: Modifiers::default(), loc };
        inst.operands[..operands.len()].copy_from_slice(operands);
        inst
    }

    pub fn label(label: Label) -> Self {
        Self::new(Opcode::label, &[Operand::Label(label)], Loc::NONE)
    }

    #[must_use]
    pub fn with(self, mods: Modifiers) -> Self {
        Self { mods, ..self }
    }

    #[must_use]
    pub fn with_offset(self, offset: i32) -> Self {
        self.with(Modifiers { offset, ..self.mods })
    }

    pub fn results(&self) -> &[Operand] {
        &self.operands[..self.op.row().results]
    }

    pub fn sources(&self) -> &[Operand] {
        let row = self.op.row();
        &self.operands[row.results..row.slots.len()]
    }

    /// How many registers the operand with this index covers.
    pub fn dwords(&self, index: usize, wave: WaveSize) -> u8 {
        let slots = self.op.row().slots;
        match slots[index] {
            Slot::Address if self.operands[slots.len() - 1] != Operand::Off => 1,
            slot => slot.dwords(wave),
        }
    }

    /// The label that this instruction places.
    pub fn placed_label(&self) -> Option<Label> {
        match (self.op, self.operands[0]) {
            (Opcode::label, Operand::Label(label)) => Some(label),
            _ => None,
        }
    }

    /// The label that this instruction may branch to.
    pub fn branch_target(&self) -> Option<Label> {
        match self.operands[0] {
            Operand::Label(label) if self.op != Opcode::label => Some(label),
            _ => None,
        }
    }

    /// Whether control goes to code of which nothing is known: a call or a return.
    pub fn leaves_function(&self) -> bool {
        matches!(self.op, Opcode::s_swappc_b64 | Opcode::s_setpc_b64)
    }

    /// Whether the next instruction can follow this one.
    pub fn falls_through(&self) -> bool {
        !matches!(self.op, Opcode::s_branch | Opcode::s_setpc_b64 | Opcode::s_endpgm)
    }
}
