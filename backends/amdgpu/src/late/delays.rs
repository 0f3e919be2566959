//! Inserts `s_delay_alu`. From RDNA 3 on, an ALU instruction whose source is not ready stalls its
//! whole unit, unless this hint has told the hardware to run another wave meanwhile. Results are
//! right with or without it, so the pass looks no further back than the last label.

use smallvec::SmallVec;

use super::{registers, with_immediate};
use crate::cpu::Cpu;
use crate::isa::{Format, Inst, Opcode, Operand, Registers, delay, issues};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Valu,
    Transcendental,
    Salu,
}

impl Unit {
    fn of(inst: &Inst) -> Option<Self> {
        match inst.op.row() {
            row if row.transcendental => Some(Self::Transcendental),
            row if row.format.is_valu() => Some(Self::Valu),
            row => row.format.is_salu().then_some(Self::Salu),
        }
    }

    /// The cycles until a result is ready, the first code of the hint, and how many codes it has.
    fn timing(self) -> (u32, u32, u32) {
        match self {
            Self::Valu => (5, delay::VALU, 4),
            Self::Transcendental => (10, delay::TRANSCENDENTAL, 3),
            Self::Salu => (2, delay::SALU, 1),
        }
    }
}

/// A result that is on its way.
struct Pending {
    unit: Unit,
    registers: Registers,
    ready: u32,
    /// How many instructions have gone to the same unit since.
    followers: u32,
}

/// How far beyond its first instruction one hint reaches.
const LONGEST_SKIP: u32 = 5;

pub fn run(insts: &mut Vec<Inst>, cpu: Cpu) {
    let mut additions: Vec<(usize, Inst)> = Vec::new();
    let mut pending: Vec<Pending> = Vec::new();
    // The distance from the last hint, while that has room for a second delay.
    let mut room: Option<u32> = None;
    let (mut cycle, mut index) = (0, 0);
    for issue in issues(insts) {
        let inst = &issue[0];
        if let Some(unit) = Unit::of(inst).filter(|_| !inst.leaves_function()) {
            let (reads, writes) = registers(issue, cpu);
            let reads = reads - Registers::of(Operand::EXEC, 1);
            for code in awaited(&mut pending, reads, unit, &mut cycle) {
                match (room.take(), additions.last_mut()) {
                    (Some(skip), Some((_, Inst { operands: [Operand::Const(bits), ..], .. }))) => {
                        *bits = delay::SECOND.set(delay::SKIP.set(*bits, skip), code);
                    }
                    _ => {
                        additions.push((index, with_immediate(Opcode::s_delay_alu, code, inst.loc)));
                        room = Some(0);
                    }
                }
            }
            cycle += 1;
            pending.retain_mut(|result| {
                result.followers += u32::from(result.unit == unit);
                result.ready > cycle && result.followers < result.unit.timing().2
            });
            pending.push(Pending {
                unit,
                registers: writes,
                ready: cycle - 1 + unit.timing().0,
                followers: 0,
            });
            room = room.map(|skip| skip + 1).filter(|&skip| skip <= LONGEST_SKIP);
        } else {
            // Vector memory instructions wait for all VALU results, and the rest take a while.
            room = None;
            cycle += 1;
            if inst.op.format() != Format::Sopp || !inst.falls_through() {
                pending.clear();
            }
        }
        index += issue.len();
    }
    super::insert(insts, &additions);
}

/// The codes of the delays that a reader needs. Moves `cycle` on to when it can start.
fn awaited(
    pending: &mut Vec<Pending>,
    reads: Registers,
    reader: Unit,
    cycle: &mut u32,
) -> SmallVec<[u32; 3]> {
    let mut codes = SmallVec::new();
    for unit in [Unit::Transcendental, Unit::Valu, Unit::Salu] {
        // The scalar unit waits for the vector unit by itself.
        let concerns =
            |result: &&Pending| result.unit == unit && (reader != Unit::Salu || unit == Unit::Salu);
        let youngest = pending.iter().rev().filter(concerns).find(|result| result.registers.meets(&reads));
        if let Some(result) = youngest.filter(|result| result.ready > *cycle) {
            codes.push(unit.timing().1 + result.followers);
            *cycle = result.ready;
        }
    }
    pending.retain(|result| result.ready > *cycle);
    codes
}
