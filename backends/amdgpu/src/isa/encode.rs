//! Turns instructions into words, in their shortest encoding.

use pisac_ir::Scope;

use super::immediate::dependency;
use super::{Aperture, Dpp, Format, Inst, Modifiers, Opcode, Operand, Slot};
use crate::cpu::{Cpu, Family, Feature};

/// The VOP3 opcodes are laid out in ranges, three of which mirror the short encodings.
const FIRST_VOP2: u32 = 0x100;
const VOP2_OPCODES: u32 = 64;
const VOP1_OPCODES: u32 = 128;

fn first_vop1(cpu: Cpu) -> u32 {
    if cpu.family() == Family::Gfx9 { 0x140 } else { 0x180 }
}

/// What stands for no scalar base where there is no `null`.
const NO_BASE: u32 = 0x7f;
const DPP_SOURCE: u32 = 250;
const LITERAL_SOURCE: u32 = 255;
const FIRST_VGPR_SOURCE: u32 = 256;

/// Splits code into what is issued at once: an instruction, or a dual-issue pair.
pub fn issues(insts: &[Inst]) -> impl Iterator<Item = &[Inst]> {
    insts.chunk_by(|first, _| first.mods.dual)
}

/// Appends the words of one of [`issues`]. The place of a label or a symbol is left zero.
pub fn encode(issue: &[Inst], cpu: Cpu, words: &mut Vec<u32>) {
    let encoder = Encoder { inst: &issue[0], cpu };
    match issue {
        [_, second] => words.extend(encoder.dual(&Encoder { inst: second, cpu })),
        _ => encoder.single(words),
    }
    words.extend(issue.iter().find_map(Inst::literal));
}

impl Inst {
    fn number(&self, cpu: Cpu) -> u32 {
        self.op.number(cpu).map_or(0, u32::from)
    }

    pub(super) fn is_comparison(&self, cpu: Cpu) -> bool {
        self.op.format() == Format::Valu && self.number(cpu) < FIRST_VOP2
    }

    pub fn literal(&self) -> Option<u32> {
        let row = self.op.row();
        self.sources().iter().zip(row.sources()).find_map(|(&source, &slot)| match source {
            Operand::Label(_) | Operand::Function(_) | Operand::Global(_) => (slot == Slot::B32).then_some(0),
            _ => source.literal(slot),
        })
    }

    /// Whether a vector instruction fits VOP1, VOP2 or VOPC.
    pub fn is_short(&self, cpu: Cpu) -> bool {
        let row = self.op.row();
        let Modifiers { neg, abs, high, clamp, .. } = self.mods;
        let fits = |(index, (&operand, &slot)): (usize, (&Operand, &Slot))| match operand {
            _ if slot == Slot::Mask => operand == Operand::VCC,
            // The top bit of a 16-bit register field picks the half.
            Operand::Vgpr(number) => number < 128 || !slot.is_16_bit() || !cpu.has(Feature::HalfRegisters),
            _ => index == row.results,
        };
        row.format == Format::ShortValu
            || self.op.has_two_encodings(cpu)
                && (neg | abs | high == 0 && !clamp)
                && self.operands.iter().zip(row.slots).enumerate().all(fits)
    }

    /// The cache level that an access or a cache operation must reach, from 0 (the nearest) to 3.
    pub fn cache_scope(&self, cpu: Cpu) -> u32 {
        match self.mods.ordering.map(|ordering| ordering.scope) {
            _ if self.op.format() == Format::Scratch => 0,
            _ if self.op.format() == Format::Buffer && !cpu.has(Feature::ScopeBits) => 0,
            None | Some(Scope::SubGroup) => 0,
            Some(Scope::WorkGroup) if self.op == Opcode::global_prefetch_b8 => 1,
            Some(Scope::WorkGroup) => {
                (cpu.has(Feature::WorkGroupProcessor) || cpu.has(Feature::ScopeBits)).into()
            }
            Some(Scope::Gpu) => 2,
            Some(Scope::System) => 3,
        }
    }

    /// The `neg_hi` field of a packed instruction.
    pub(super) fn upper_negations(&self) -> u8 {
        match self.op.row().sources()[0] {
            Slot::B32 => 0,
            Slot::F32 => self.mods.abs,
            _ => self.mods.neg,
        }
    }

    pub fn is_returning_atomic(&self) -> bool {
        self.op.row().is_atomic() && matches!(self.results(), [Operand::Vgpr(_)])
    }

    /// The two cache bits of a vector memory instruction before RDNA 4: `glc` and `dlc`, or `sc0` and `sc1`.
    pub(super) fn cache_bits(&self, cpu: Cpu) -> (bool, bool) {
        if cpu.has(Feature::ScopeBits) {
            let scope = self.cache_scope(cpu);
            return match self.op.row().is_atomic() {
                true => (self.is_returning_atomic(), scope == 3),
                false => (scope & 1 != 0, scope & 2 != 0),
            };
        }
        let scope = if self.op.row().stores { 0 } else { self.cache_scope(cpu) };
        (scope > 0 || self.is_returning_atomic(), scope > 1 && cpu.family() == Family::Gfx10)
    }
}

impl Opcode {
    /// Whether the instruction has both a 32-bit and a 64-bit encoding, given the right operands.
    pub fn has_two_encodings(self, cpu: Cpu) -> bool {
        let number = self.number(cpu).map_or(0, u32::from);
        self.format() == Format::Valu
            && (number < FIRST_VOP2 + VOP2_OPCODES || number.wrapping_sub(first_vop1(cpu)) < VOP1_OPCODES)
    }

    /// The opcode in a dual-issue pair. Those from 16 on can only be the second of a pair.
    pub fn dual_number(self, cpu: Cpu) -> Option<u32> {
        use Opcode::*;
        Some(match self {
            v_fmac_f32 => 0,
            v_fmaak_f32 => 1,
            v_fmamk_f32 => 2,
            v_mul_f32 => 3,
            v_add_f32 => 4,
            v_sub_f32 => 5,
            v_subrev_f32 => 6,
            v_mov_b32 => 8,
            v_cndmask_b32 => 9,
            v_max_f32 => 10,
            v_min_f32 => 11,
            v_add_nc_u32 => 16,
            v_lshlrev_b32 => 17,
            v_and_b32 if cpu.has(Feature::DualIssueAnd) => 18,
            _ => return None,
        })
    }
}

impl Dpp {
    fn control(self) -> u32 {
        let (base, argument) = match self {
            Self::QuadPermute(lanes) => (0, lanes),
            Self::RowShiftLeft(count) => (0x100, count),
            Self::RowShiftRight(count) => (0x110, count),
            Self::RowShare(lane) => (0x150, lane),
            Self::RowXor(mask) => (0x160, mask),
            Self::RowRotate(count) => (0x120, count),
            Self::RowMirror => (0x140, 0),
            Self::HalfMirror => (0x141, 0),
            Self::RowBroadcast => (0x142, 0),
        };
        base + u32::from(argument)
    }
}

struct Encoder<'a> {
    inst: &'a Inst,
    cpu: Cpu,
}

impl Encoder<'_> {
    /// The number of a register in a field that holds one file only.
    fn register(&self, operand: Operand) -> u32 {
        // RDNA 3 exchanged the codes of `m0` and `null`.
        let exchanged = matches!(self.cpu.family(), Family::Gfx11 | Family::Gfx12);
        match operand {
            Operand::M0 if exchanged => 125,
            Operand::NULL if exchanged => 124,
            Operand::Sgpr(number) | Operand::Vgpr(number) => number.into(),
            _ => 0,
        }
    }

    /// The register in an optional scalar field.
    fn scalar_or_null(&self, operand: Operand) -> u32 {
        self.register(if operand == Operand::Off { Operand::NULL } else { operand })
    }

    fn is_gfx9(&self) -> bool {
        self.cpu.family() == Family::Gfx9
    }

    fn result(&self, index: usize) -> u32 {
        self.inst.results().get(index).map_or(0, |&result| self.register(result))
    }

    fn source_register(&self, index: usize) -> u32 {
        self.inst.sources().get(index).map_or(0, |&source| self.register(source))
    }

    /// The code of a source in a field that holds any kind of operand.
    fn source(&self, index: usize) -> u32 {
        let Some(&source) = self.inst.sources().get(index) else { return 0 };
        match source {
            _ if index == 0 && self.inst.mods.dpp.is_some() => DPP_SOURCE,
            Operand::Sgpr(_) => self.register(source),
            Operand::Vgpr(number) => FIRST_VGPR_SOURCE + u32::from(number),
            Operand::Aperture(Aperture::ScratchLow) => 230,
            Operand::Aperture(Aperture::ScratchHigh) => 231,
            Operand::Aperture(Aperture::Shared) => 235,
            Operand::Aperture(Aperture::Private) => 237,
            _ => source.inline_code(self.inst.op.row().sources()[index]).unwrap_or(LITERAL_SOURCE),
        }
    }

    /// The first source in a slot of this kind.
    fn source_in(&self, wanted: Slot) -> Operand {
        let position = self.inst.op.row().sources().iter().position(|&slot| slot == wanted);
        position.map_or(Operand::Off, |index| self.inst.sources()[index])
    }

    fn immediate(&self) -> u32 {
        match self.source_in(Slot::Imm) {
            Operand::Const(bits) => bits & 0xffff,
            _ => 0,
        }
    }

    /// The VGPR that is the second source of a short encoding.
    fn short_second(&self) -> u32 {
        self.source_register(if self.inst.op == Opcode::v_fmamk_f32 { 2 } else { 1 })
    }

    fn single(&self, words: &mut Vec<u32>) {
        let inst = self.inst;
        let op = inst.number(self.cpu);
        let offset = inst.mods.offset as u32;
        match inst.op.format() {
            Format::Sop1 => words.push(0xbe80_0000 | self.result(0) << 16 | op << 8 | self.source(0)),
            Format::Sop2 => {
                words.push(
                    0x8000_0000 | op << 23 | self.result(0) << 16 | self.source(1) << 8 | self.source(0),
                );
            }
            Format::Sopc => words.push(0xbf00_0000 | op << 16 | self.source(1) << 8 | self.source(0)),
            Format::Sopk => {
                let register = self.result(0) | self.register(self.source_in(Slot::S1));
                words.push(0xb000_0000 | op << 23 | register << 16 | self.immediate());
            }
            Format::Sopp if inst.op == Opcode::s_waitcnt_depctr && !self.cpu.has(Feature::HoldCounter) => {
                words.push(0xbf80_0000 | op << 16 | dependency::HOLD.set(self.immediate(), 0));
            }
            Format::Sopp => words.push(0xbf80_0000 | op << 16 | self.immediate()),
            Format::Smem if self.is_gfx9() => {
                // The offset is a number, a register, or with two flags their sum.
                let (flags, second) = match inst.sources()[1] {
                    Operand::Off => (1 << 17, offset),
                    index if offset == 0 => (0, self.register(index)),
                    index => (1 << 17 | 1 << 14, self.register(index) << 25 | offset),
                };
                words.push(
                    0xc000_0000 | op << 18 | flags | self.result(0) << 6 | self.source_register(0) >> 1,
                );
                words.push(second);
            }
            Format::Smem => {
                let shift = if self.cpu.family() == Family::Gfx12 { 13 } else { 18 };
                words.push(0xf400_0000 | op << shift | self.result(0) << 6 | self.source_register(0) >> 1);
                words.push(self.scalar_or_null(inst.sources()[1]) << 25 | offset);
            }
            Format::Valu | Format::ShortValu if inst.is_short(self.cpu) => words.push(self.short_valu(op)),
            Format::Valu | Format::ShortValu => words.extend(self.long_valu(op)),
            Format::Packed => words.extend(self.packed(op)),
            Format::Ds | Format::DsPair => {
                let [address, first, second] = [0, 1, 2].map(|index| self.source_register(index));
                words.push(0xd800_0000 | op << if self.is_gfx9() { 17 } else { 18 } | offset);
                words.push(self.result(0) << 24 | second << 16 | first << 8 | address);
            }
            Format::Global | Format::Flat | Format::Scratch => self.vector_memory(op, words),
            Format::Buffer => {
                let (sc0, sc1) = inst.cache_bits(self.cpu);
                words.extend([0xe000_0000 | op << 18 | u32::from(sc1) << 15 | u32::from(sc0) << 14, 0]);
            }
            Format::Pseudo => {}
        }
        if let Some(dpp) = inst.mods.dpp {
            // All rows and banks.
            words.push(0xff00_0000 | dpp.control() << 8 | self.source_register(0));
        }
    }

    fn short_valu(&self, op: u32) -> u32 {
        let (first, second) = (self.source(0), self.short_second());
        match op {
            ..FIRST_VOP2 => 0x7c00_0000 | op << 17 | second << 9 | first,
            _ if op < first_vop1(self.cpu) => {
                (op - FIRST_VOP2) << 25 | self.result(0) << 17 | second << 9 | first
            }
            _ => 0x7e00_0000 | self.result(0) << 17 | (op - first_vop1(self.cpu)) << 9 | first,
        }
    }

    fn three_sources(&self) -> u32 {
        u32::from(self.inst.mods.neg) << 29 | self.source(2) << 18 | self.source(1) << 9 | self.source(0)
    }

    fn long_valu(&self, op: u32) -> [u32; 2] {
        let Modifiers { abs, high, clamp, .. } = self.inst.mods;
        let result =
            if self.inst.op.row().writes_exec { self.register(Operand::EXEC) } else { self.result(0) };
        // A carry takes the place of these modifiers.
        let middle = self.result(1) | u32::from(high) << 3 | u32::from(abs);
        let prefix = if self.is_gfx9() { 0xd000_0000 } else { 0xd400_0000 };
        [prefix | op << 16 | u32::from(clamp) << 15 | middle << 8 | result, self.three_sources()]
    }

    fn packed(&self, op: u32) -> [u32; 2] {
        let Modifiers { high, low, clamp, .. } = self.inst.mods;
        let upper = u32::from(!low & 7);
        let neg_upper = u32::from(self.inst.upper_negations());
        let selects = u32::from(clamp) << 7 | upper >> 2 << 6 | u32::from(high) << 3 | neg_upper;
        let prefix = if self.is_gfx9() { 0xd380_0000 } else { 0xcc00_0000 };
        [prefix | op << 16 | selects << 8 | self.result(0), (upper & 3) << 27 | self.three_sources()]
    }

    fn vector_memory(&self, op: u32, words: &mut Vec<u32>) {
        let (inst, row) = (self.inst, self.inst.op.row());
        let segment = match row.format {
            Format::Scratch => 1,
            Format::Global => 2,
            _ => 0,
        };
        let base = inst.sources().last().copied().filter(|base| matches!(base, Operand::Sgpr(_)));
        let has_address = matches!(inst.sources(), [Operand::Vgpr(_), ..]);
        let scratch_address = u32::from(row.format == Format::Scratch && has_address);
        let (result, address) = (self.result(0), self.source_register(0));
        let data = if row.stores { self.source_register(1) } else { 0 };
        let (offset, (glc, dlc)) = (inst.mods.offset as u32, inst.cache_bits(self.cpu));
        let (glc, dlc) = (u32::from(glc), u32::from(dlc));
        let base_code = self.register(base.unwrap_or(Operand::NULL));
        match self.cpu.family() {
            Family::Gfx9 => {
                let none = if row.format == Format::Flat { 0 } else { NO_BASE };
                let base_code = if base.is_some() { base_code } else { none };
                let marks_address =
                    scratch_address & u32::from(self.cpu.has(Feature::ScratchVectorPlusScalar));
                let flags = dlc << 25 | glc << 16 | segment << 14 | marks_address << 13;
                words.push(0xdc00_0000 | op << 18 | flags | offset & 0x1fff);
                words.push(result << 24 | base_code << 16 | data << 8 | address);
            }
            Family::Gfx10 => {
                let base_code = if base.is_none() && !has_address { NO_BASE } else { base_code };
                words.push(0xdc00_0000 | op << 18 | glc << 16 | segment << 14 | dlc << 12 | offset & 0xfff);
                words.push(result << 24 | base_code << 16 | data << 8 | address);
            }
            Family::Gfx11 => {
                words.push(0xdc00_0000 | op << 18 | segment << 16 | glc << 14 | offset & 0x1fff);
                words.push(result << 24 | scratch_address << 23 | base_code << 16 | data << 8 | address);
            }
            Family::Gfx12 => {
                let policy = u32::from(inst.is_returning_atomic()) << 2 | inst.cache_scope(self.cpu);
                words.push(0xec00_0000 | segment << 24 | op << 14 | base_code);
                words.push(data << 23 | policy << 18 | scratch_address << 17 | result);
                words.push(offset << 8 | address);
            }
        }
    }

    fn dual(&self, second: &Self) -> [u32; 2] {
        let [x, y] = [self, second].map(|half| half.inst.op.dual_number(self.cpu).unwrap_or(0));
        let sources = |half: &Self| half.short_second() << 9 | half.source(0);
        [
            0xc800_0000 | x << 22 | y << 17 | sources(self),
            self.result(0) << 24 | second.result(0) >> 1 << 17 | sources(second),
        ]
    }
}
