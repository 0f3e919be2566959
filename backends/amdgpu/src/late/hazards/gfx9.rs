//! The wait states of CDNA 1 to 4, and the runs of accesses that they and RDNA 1 replay.

use smallvec::SmallVec;

use super::{Hazard, is_valu};
use crate::cpu::{Cpu, Feature};
use crate::isa::{Format, Inst, Opcode, Operand, Registers, Slot};
use crate::late::with_immediate;

/// After a page fault, a run of scalar or of vector accesses starts again from its first. So none may
/// overwrite a source of any, and no store may follow a load. Any other instruction ends the run.
#[derive(Clone, Default, PartialEq)]
pub struct ReplayedRun {
    /// What the run has read and written, if it is a vector one and if it is a scalar one.
    runs: [(Registers, Registers); 2],
}

impl Hazard for ReplayedRun {
    const FEATURE: Feature = Feature::Xnack;

    fn concerns(inst: &Inst) -> bool {
        inst.op.format() == Format::Smem || inst.op.format().is_vector_memory()
    }

    fn worst() -> Self {
        Self { runs: [(Registers::ALL, Registers::ALL); 2] }
    }

    fn merge(&mut self, other: &Self) {
        for ((read, written), other) in self.runs.iter_mut().zip(other.runs) {
            *read |= other.0;
            *written |= other.1;
        }
    }

    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>) {
        let inst = &issue[0];
        let kind = usize::from(inst.op.format() == Format::Smem);
        let (read, written) = std::mem::take(self).runs[kind];
        if !Self::concerns(inst) {
            return;
        }
        let (reads, writes) = (inst.reads(cpu.wave()), inst.writes(cpu.wave()));
        self.runs[kind] = (read | reads, written | writes);
        if !written.is_empty() && (inst.op.row().stores || (read | reads).meets(&(written | writes))) {
            before.push(with_immediate(Opcode::s_nop, 0, inst.loc));
            self.runs[kind] = (reads, writes);
        }
    }
}

/// What an instruction did to some registers, which a later one may have to wait for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    SgprFromValu,
    Vgpr,
    Transcendental,
    /// A result that was written by halves.
    Halves,
    UnsignedDot,
    SignedDot,
    /// The data of a store of more than eight bytes.
    WideData,
    HardwareRegister,
}

impl Event {
    const ALL: [Self; 8] = {
        use Event::*;
        [SgprFromValu, Vgpr, Transcendental, Halves, UnsignedDot, SignedDot, WideData, HardwareRegister]
    };

    /// The most wait states that any instruction needs after this.
    fn duration(self) -> u32 {
        match self {
            Self::SgprFromValu => 5,
            Self::UnsignedDot | Self::SignedDot => 3,
            Self::Vgpr | Self::WideData | Self::HardwareRegister => 2,
            Self::Transcendental | Self::Halves => 1,
        }
    }

    fn of_dot(op: Opcode) -> Option<Self> {
        match op {
            Opcode::v_dot4_u32_u8 => Some(Self::UnsignedDot),
            Opcode::v_dot4_i32_i8 => Some(Self::SignedDot),
            _ => None,
        }
    }

    /// The wait states between this event, on `registers`, and `inst`.
    fn wait_states(
        self,
        registers: &Registers,
        inst: &Inst,
        (reads, writes): (Registers, Registers),
        cpu: Cpu,
    ) -> u32 {
        use Opcode::*;
        let (is_read, is_written) = (registers.meets(&reads), registers.meets(&writes));
        let is_among = |operand| registers.meets(&Registers::of(operand, 1));
        let is_unforwarded = is_valu(inst) && cpu.has(Feature::ForwardingWaitStates);
        match self {
            // The call or the return is one wait state itself.
            _ if inst.leaves_function() => self.duration() - 1,
            Self::HardwareRegister if sets_hardware_register(inst) => 2,
            _ if !is_read && !is_written => 0,
            Self::SgprFromValu if is_read => match inst.op {
                op if op.format().is_vector_memory() => 5,
                v_readlane_b32 | v_writelane_b32 if is_among(inst.operands[2]) => 4,
                op if op.row().reads_vcc && is_valu(inst) && is_among(Operand::VCC) => 4,
                _ if is_unforwarded => 2,
                _ => 0,
            },
            Self::Vgpr if is_read && inst.mods.dpp.is_some() => 2,
            Self::Vgpr => u32::from(
                is_read && is_unforwarded && matches!(inst.op, v_readlane_b32 | v_readfirstlane_b32),
            ),
            Self::Transcendental => u32::from(is_read && is_unforwarded && !inst.op.row().transcendental),
            Self::Halves => u32::from(is_unforwarded),
            // A chain of one kind of dot product passes its sum on at once.
            _ if Self::of_dot(inst.op) == Some(self) => {
                3 * u32::from(inst.sources()[..2].iter().copied().any(is_among))
            }
            Self::UnsignedDot | Self::SignedDot => 3,
            Self::WideData if is_written && is_valu(inst) => 1 + u32::from(is_unforwarded),
            Self::SgprFromValu | Self::WideData | Self::HardwareRegister => 0,
        }
    }
}

fn sets_hardware_register(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32)
}

/// The hardware does not hold back an instruction for some results. Each instruction in between is one
/// *wait state*, and `s_nop` makes up the rest. Nothing here writes `EXEC` from the vector ALU.
#[derive(Clone, Default, PartialEq)]
pub struct WaitStates {
    /// Sorted by the wait states that have passed since, and then by event.
    recent: SmallVec<[((u32, Event), Registers); 6]>,
}

impl WaitStates {
    fn record(&mut self, key: (u32, Event), registers: Registers) {
        match self.recent.binary_search_by_key(&key, |entry| entry.0) {
            Ok(index) => self.recent[index].1 |= registers,
            Err(index) => self.recent.insert(index, (key, registers)),
        }
    }
}

impl Hazard for WaitStates {
    const FEATURE: Feature = Feature::WaitStates;

    fn concerns(_: &Inst) -> bool {
        true
    }

    fn worst() -> Self {
        Self { recent: Event::ALL.into_iter().map(|event| ((0, event), Registers::ALL)).collect() }
    }

    fn merge(&mut self, other: &Self) {
        for &(key, registers) in &other.recent {
            self.record(key, registers);
        }
    }

    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>) {
        let (inst, row) = (&issue[0], issue[0].op.row());
        let (reads, writes) = (inst.reads(cpu.wave()), inst.writes(cpu.wave()));
        let missing = self.recent.iter().map(|((passed, event), registers)| {
            event.wait_states(registers, inst, (reads, writes), cpu).saturating_sub(*passed)
        });
        let missing = missing.max().unwrap_or(0);
        if missing > 0 {
            before.push(with_immediate(Opcode::s_nop, missing - 1, inst.loc));
        }
        self.recent.retain(|((passed, event), _)| {
            *passed += missing + 1;
            *passed < event.duration()
        });

        let mut happened = |event, registers: Registers| {
            if !registers.is_empty() {
                self.record((0, event), registers);
            }
        };
        happened(Event::Vgpr, writes & Registers::VECTOR);
        if is_valu(inst) {
            happened(Event::SgprFromValu, writes & Registers::SCALAR);
        }
        if row.transcendental {
            happened(Event::Transcendental, writes);
        }
        if row.format == Format::Packed {
            happened(Event::Halves, writes);
        }
        if let Some(dot) = Event::of_dot(inst.op).filter(|_| cpu.has(Feature::DotWaitStates)) {
            happened(dot, writes);
        }
        if let (true, [_, slot @ (Slot::V3 | Slot::V4), ..]) = (row.format.is_vector_memory(), row.sources())
        {
            happened(Event::WideData, Registers::of(inst.sources()[1], slot.dwords(cpu.wave())));
        }
        if sets_hardware_register(inst) {
            happened(Event::HardwareRegister, Registers::ALL);
        }
    }
}
