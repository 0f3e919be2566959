//! The rules that an instruction must keep to be encoded. The hardware would misread a breach
//! without complaint.

use smallvec::SmallVec;

use super::{Format, Inst, Opcode, Operand, Slot};
use crate::cpu::{Cpu, Feature};

impl Inst {
    /// The rule that the instruction breaks, if any.
    pub fn fault(&self, cpu: Cpu) -> Option<&'static str> {
        let (row, mods) = (self.op.row(), self.mods);
        let mut literal = None;
        let mut scalars = SmallVec::<[_; 4]>::new();
        for (index, (&slot, &operand)) in row.slots.iter().zip(&self.operands).enumerate() {
            if !self.fits(index, cpu) {
                return Some("an operand does not fit its place");
            }
            let word = operand.literal(slot);
            if word.is_some_and(|word| *literal.get_or_insert(word) != word) {
                return Some("it has two literals");
            }
            let scalar = word.is_some() || matches!(operand, Operand::Sgpr(_) if operand != Operand::NULL);
            // The same source at another width crosses the bus again.
            let source = (operand, slot.dwords(cpu.wave()), word.is_some() && slot.is_16_bit());
            if scalar && index >= row.results && !scalars.contains(&source) {
                scalars.push(source);
            }
        }
        let bus = scalars.len()
            + usize::from(
                row.reads_vcc && !scalars.contains(&(Operand::VCC, cpu.wave().mask_words(), false)),
            );
        let dpp_fits = || {
            let sources = || self.sources().iter().zip(row.sources());
            sources().all(|(source, &slot)| matches!(source, Operand::Vgpr(_)) || slot == Slot::Mask)
                && mods.dpp.is_some_and(|dpp| dpp.exists_on(cpu))
                && (row.slots.iter().all(|slot| slot.dwords(cpu.wave()) == 1 || *slot == Slot::Mask))
                && (cpu.has(Feature::LongDpp) || self.is_short(cpu) && !self.is_comparison(cpu))
        };
        let is_swizzle = self.op == Opcode::ds_swizzle_b32 || row.format == Format::DsPair;
        let picks_lane = matches!(self.op, Opcode::v_readlane_b32 | Opcode::v_writelane_b32);
        let rules = [
            (
                row.format.is_valu()
                    && literal.is_some()
                    && !self.op.takes_long_literal(cpu)
                    && !self.is_short(cpu),
                "it cannot take a literal",
            ),
            (picks_lane && self.operands[2].literal(Slot::Scalar).is_some(), "its lane is a literal"),
            (!self.op.exists_on(cpu), "the processor lacks it"),
            (
                row.format.is_valu() && bus > if row.one_scalar { 1 } else { cpu.generation().constant_bus },
                "it has too many scalar sources",
            ),
            (mods.dpp.is_some() && !dpp_fits(), "it cannot take DPP"),
            (
                mods.offset != 0 && !is_swizzle && !self.op.takes_offset(cpu, mods.offset.into()),
                "its offset is too large",
            ),
            (mods.abs != 0 && !self.op.takes_absolute(), "it cannot take an absolute value"),
            (mods.neg != 0 && !matches!(row.format, Format::Valu | Format::Packed), "it cannot negate"),
            (
                self.op.clobbers_early(cpu) && self.reads(cpu.wave()).meets(&self.first_result(cpu)),
                "its result overlaps a source",
            ),
            (
                row.format == Format::Scratch
                    && !cpu.has(Feature::ScratchVectorPlusScalar)
                    && !self.sources().contains(&Operand::Off),
                "it has two addresses",
            ),
            (
                row.format == Format::Scratch
                    && !cpu.has(Feature::ScratchOffsetAlone)
                    && self.sources().iter().filter(|&&source| source == Operand::Off).count() == 2,
                "it has no address",
            ),
        ];
        rules.iter().find(|(broken, _)| *broken).map(|&(_, rule)| rule)
    }

    fn first_result(&self, cpu: Cpu) -> super::Registers {
        super::Registers::of(self.operands[0], self.dwords(0, cpu.wave()))
    }

    fn fits(&self, index: usize, cpu: Cpu) -> bool {
        let row = self.op.row();
        let (slot, dwords) = (row.slots[index], self.dwords(index, cpu.wave()));
        let (is_result, is_last) = (index < row.results, index + 1 == row.slots.len());
        match self.operands[index] {
            Operand::Off => match row.format {
                Format::Smem => is_last,
                Format::Global => is_last || is_result && row.is_atomic(),
                Format::Flat => is_result && row.is_atomic(),
                Format::Scratch => is_last || index == row.results,
                _ => false,
            },
            Operand::Vgpr(number) => {
                let aligned = dwords == 1 || number % 2 == 0 || !cpu.has(Feature::AlignedVgprTuples);
                slot.takes_vgpr()
                    && !row.format.is_salu()
                    && aligned
                    && number.checked_add(dwords - 1).is_some()
            }
            Operand::NULL if !cpu.has(Feature::NullRegister) => false,
            Operand::Sgpr(number) => {
                let aligned =
                    number % dwords.next_power_of_two().min(4) == 0 || self.operands[index] == Operand::NULL;
                aligned
                    && !slot.needs_vgpr()
                    && !matches!(slot, Slot::Imm | Slot::Literal | Slot::Target | Slot::Symbol)
            }
            Operand::Const(bits) if slot == Slot::Imm => bits <= 0xffff || bits as i16 as u32 == bits,
            Operand::Const(bits) if dwords == 2 => {
                Operand::constant(bits as i32 as u64, slot) == Some(self.operands[index])
            }
            Operand::Const(bits) if slot.is_16_bit() && bits > 0xffff => (-16..0).contains(&(bits as i32)),
            Operand::Const(_) => slot.takes_constant(),
            Operand::ConstHigh(bits) => {
                dwords == 2 && Operand::constant(u64::from(bits) << 32, slot).is_some()
            }
            Operand::Aperture(_) => slot.takes_constant() && !row.format.is_valu(),
            Operand::Label(_) => slot == Slot::Target,
            Operand::Function(_) | Operand::Global(_) => slot == Slot::Symbol,
        }
    }
}
