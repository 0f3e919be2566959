//! Sets of physical registers, and the ones that an instruction reads and writes.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::{Format, Inst, Operand};
use crate::cpu::WaveSize;

/// One bit for each scalar register, named ones included, and for each VGPR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers([u64; 6]);

const FIRST_VGPR: usize = 128;

impl Registers {
    pub const NONE: Self = Self([0; 6]);
    pub const ALL: Self = Self([!0; 6]);
    pub const SCALAR: Self = Self([!0, !0, 0, 0, 0, 0]);
    pub const VECTOR: Self = Self([0, 0, !0, !0, !0, !0]);

    pub fn of(first: Operand, dwords: u8) -> Self {
        let mut set = Self::NONE;
        set.insert(first, dwords);
        set
    }

    fn insert(&mut self, first: Operand, dwords: u8) {
        let first = match first {
            Operand::NULL => return,
            Operand::Sgpr(number) => usize::from(number),
            Operand::Vgpr(number) => FIRST_VGPR + usize::from(number),
            _ => return,
        };
        let bits = ((1u128 << dwords) - 1) << (first % 64);
        self.0[first / 64] |= bits as u64;
        if let Some(next) = self.0.get_mut(first / 64 + 1) {
            *next |= (bits >> 64) as u64;
        }
    }

    pub fn is_empty(&self) -> bool {
        let [a, b, c, d, e, f] = self.0;
        a | b | c | d | e | f == 0
    }

    pub fn meets(&self, other: &Self) -> bool {
        !(*self & *other).is_empty()
    }

    /// A different one for each register.
    pub fn numbers(self) -> impl Iterator<Item = u16> {
        (0..64 * self.0.len() as u16).filter(move |&bit| self.0[usize::from(bit / 64)] >> (bit % 64) & 1 != 0)
    }

    /// Bit `n` stands for `Operand::Sgpr(n)`.
    pub fn scalar_bits(&self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }

    /// One more than the highest of `s0` to `s105`.
    pub fn sgpr_count(&self) -> u32 {
        128 - (self.scalar_bits() & ((1 << 106) - 1)).leading_zeros()
    }

    /// One more than the highest VGPR.
    pub fn vgpr_count(&self) -> u32 {
        let words = &self.0[FIRST_VGPR / 64..];
        let last = words.iter().rposition(|&word| word != 0);
        last.map_or(0, |last| 64 * (last as u32 + 1) - words[last].leading_zeros())
    }

    fn combine(self, other: Self, op: impl Fn(u64, u64) -> u64) -> Self {
        let ([a, b, c, d, e, f], [u, v, w, x, y, z]) = (self.0, other.0);
        Self([op(a, u), op(b, v), op(c, w), op(d, x), op(e, y), op(f, z)])
    }
}

impl BitOr for Registers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }
}

impl BitOrAssign for Registers {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Registers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl Sub for Registers {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}

impl Inst {
    /// The registers that are read, implicitly too. SCC is not among them.
    pub fn reads(&self, wave: WaveSize) -> Registers {
        let row = self.op.row();
        let mut set = Registers::NONE;
        for index in if row.accumulates || self.mods.dpp.is_some() { 0 } else { row.results }..row.slots.len()
        {
            set.insert(self.operands[index], self.dwords(index, wave));
        }
        if row.reads_vcc {
            set.insert(Operand::VCC, wave.mask_words());
        }
        let format = row.format;
        if row.reads_exec
            || format.is_valu()
            || format.is_ds()
            || format.is_vector_memory() && format != Format::Buffer
        {
            set.insert(Operand::EXEC, wave.mask_words());
        }
        set
    }

    /// The registers that are written, implicitly too. SCC is not among them.
    pub fn writes(&self, wave: WaveSize) -> Registers {
        let row = self.op.row();
        let mut set = Registers::NONE;
        for index in 0..row.results {
            set.insert(self.operands[index], row.slots[index].dwords(wave));
        }
        if row.writes_exec {
            set.insert(Operand::EXEC, wave.mask_words());
        }
        set
    }
}
