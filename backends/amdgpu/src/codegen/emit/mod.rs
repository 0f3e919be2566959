//! Lays the allocated graph out as a list of real instructions.

mod reduce;
mod turns;

use cranelift_entity::{EntitySet, PrimaryMap};
use pisac_backend::machine::Block;
use pisac_ir::{Function, Loc, sized_map};
use smallvec::SmallVec;

use super::Linkage;
use super::convention::{self, RETURN_ADDRESS, Sgprs, turn};
use super::frame::Storage;
use super::mir::{self, Area, Graph, Op, Test, Word};
use super::turns::Halves;
use crate::code::Code;
use crate::cpu::{Cpu, Feature};
use crate::isa::Opcode::{self, *};
use crate::isa::{Inst, Label, Operand};

const ALL_LANES: Operand = Operand::Const(u32::MAX);

struct Emitter<'a> {
    code: Code,
    storage: &'a Storage,
    is_kernel: bool,
    cpu: Cpu,
    sgprs: Sgprs,
    halves: Halves,
    loc: Loc,
}

pub fn run(mut graph: Graph, storage: &Storage, func: &Function, linkage: &Linkage) -> Code {
    let mut code =
        Code { name: std::mem::take(&mut graph.name), frame_bytes: storage.bytes, ..Code::default() };
    code.insts.reserve(graph.blocks.values().map(|block| block.insts.len() + 2).sum());
    let mut emitter = Emitter {
        code,
        storage,
        is_kernel: func.kernel.is_some(),
        cpu: linkage.cpu,
        sgprs: convention::sgprs(linkage.cpu.wave()),
        halves: linkage.halves,
        loc: func.loc,
    };
    if emitter.is_kernel && emitter.halves != Halves::Together {
        emitter.start_together();
    }
    emitter.on_all_lanes_at_boundary(scratch_store_b32);

    let destinations = destinations(&graph);
    let kept: Vec<Block> = graph.blocks.keys().filter(|&block| destinations[block] == block).collect();
    let mut exits = Vec::with_capacity(kept.len());
    let mut targeted = EntitySet::with_capacity(graph.blocks.len());
    for (position, &block) in kept.iter().enumerate() {
        let targets: SmallVec<[Block; 2]> =
            graph[block].edges.iter().map(|edge| destinations[edge.target]).collect();
        let exit = branches(graph[block].exit.op, &targets, kept.get(position + 1).copied());
        targeted.extend(exit.iter().map(|&(_, target)| target));
        exits.push(exit);
    }
    let mut labels = sized_map::<Block, Option<Label>>(graph.blocks.len());
    for &block in &kept {
        let data = std::mem::take(&mut graph[block].label);
        if targeted.contains(block) || data.name.is_some() || data.note.is_some() {
            labels[block] = Some(emitter.code.labels.push(data));
        }
    }
    for (&block, exit) in kept.iter().zip(exits) {
        emitter.code.insts.extend(labels[block].map(Inst::label));
        for inst in graph[block].code() {
            emitter.inst(inst);
        }
        for (op, target) in exit {
            emitter.push(op, &[Operand::Label(labels[target].expect("a target has a label"))]);
        }
    }
    emitter.code
}

/// Where control ends up after passing through blocks that only jump.
fn destinations(graph: &Graph) -> PrimaryMap<Block, Block> {
    let mut destinations: PrimaryMap<Block, Block> = graph.blocks.keys().collect();
    let mut headers = EntitySet::new();
    for (block, data) in graph.blocks.iter().skip(1).rev() {
        headers.extend(data.edges.iter().map(|edge| edge.target).filter(|&target| target <= block));
        if data.insts.is_empty() && data.exit.op == Op::Jump && !headers.contains(block) {
            destinations[block] = destinations[data.edges[0].target];
        }
    }
    destinations
}

/// The branches that end a block which `next` follows.
fn branches(exit: Op, targets: &[Block], next: Option<Block>) -> SmallVec<[(Opcode, Block); 2]> {
    let (holds, fails) = match exit {
        Op::Branch(Test::Scc) => (s_cbranch_scc1, s_cbranch_scc0),
        _ => (s_cbranch_execz, s_cbranch_execnz),
    };
    let (conditional, otherwise) = match *targets {
        [first, second] if first == second => (None, Some(first)),
        [first, second] if Some(first) == next || (second < first && Some(second) != next) => {
            (Some((fails, second)), Some(first))
        }
        [first, second] => (Some((holds, first)), Some(second)),
        _ => (None, targets.first().copied()),
    };
    conditional.into_iter().chain(otherwise.filter(|&to| Some(to) != next).map(|to| (s_branch, to))).collect()
}

impl Emitter<'_> {
    fn push(&mut self, op: Opcode, operands: &[Operand]) {
        self.code.insts.push(Inst::new(op, operands, self.loc));
    }

    /// `op` is the instruction for a mask of one word.
    fn push_on_masks(&mut self, op: Opcode, operands: &[Operand]) {
        self.push(op.on_masks(self.cpu.wave()), operands);
    }

    /// The lanes that this code may use, active or not.
    fn own_lanes(&self) -> Operand {
        if self.halves == Halves::InTurns { turn::OWN_LANES } else { ALL_LANES }
    }

    fn inst(&mut self, inst: &mir::Inst) {
        self.loc = inst.loc;
        let operands = inst.operand_ranges().map(|words| match inst.words[words.start] {
            Word::Fixed(operand) | Word::Reserved(operand) => operand,
            Word::Virtual(_, reg) => unreachable!("{reg} was not allocated"),
        });
        let operands: SmallVec<[Operand; 8]> = operands.collect();
        let index = inst.mods.offset as u32;
        match inst.op {
            Op::Machine(s_endpgm) if self.halves == Halves::InTurns => self.end_half(),
            Op::Machine(op) => self
                .code
                .insts
                .push(Inst::new(op, &operands[..op.row().slots.len()], inst.loc).with(inst.mods)),
            Op::Call => self.call(operands[inst.results().len()]),
            Op::Return => {
                self.on_all_lanes_at_boundary(scratch_load_b32);
                self.push(s_setpc_b64, &operands[..1]);
            }
            Op::Reduce(op) => self.reduce(op, &operands),
            Op::Load(Area::Spills) => self.spill(scratch_load_b32, operands[0], index),
            Op::Store(Area::Spills) => self.spill(scratch_store_b32, operands[0], index),
            Op::Load(area) => self.access(scratch_load_b32, operands[0], area, index),
            Op::Store(area) => self.access(scratch_store_b32, operands[0], area, index),
            Op::Switch(turn) => self.take_turn(turn),
            Op::Jump | Op::Branch(_) => {}
            Op::Undefined | Op::Assign | Op::Turn(_) => unreachable!("{:?} outlived allocation", inst.op),
        }
    }

    /// Or reloads.
    fn spill(&mut self, op: Opcode, register: Operand, slot: u32) {
        self.code.spills += 1;
        let start = self.code.insts.len();
        self.access(op, register, Area::Spills, slot);
        let number = 1 + 2 * slot + u32::from(matches!(register, Operand::Vgpr(_)));
        for inst in &mut self.code.insts[start..] {
            if inst.op == op || matches!(inst.op, v_writelane_b32 | v_readlane_b32) {
                inst.mods.spill_slot = u16::try_from(number).ok().and_then(std::num::NonZero::new);
            }
        }
    }

    fn access(&mut self, op: Opcode, register: Operand, area: Area, index: u32) {
        let start = match (area, register) {
            (Area::Parameters, _) => 0,
            (Area::Arguments, _) => self.storage.bytes,
            (Area::Spills, Operand::Vgpr(_)) => self.storage.vgpr_spills,
            (Area::Spills, _) => return self.spill_scalar(op, register, index),
        };
        self.in_frame(op, register, start + 4 * index);
    }

    /// Stores or loads an SGPR, whatever EXEC is, and keeps SCC.
    fn spill_scalar(&mut self, op: Opcode, register: Operand, slot: u32) {
        let stores = op == scratch_store_b32;
        let Some(index) = slot.checked_sub(self.storage.lane_slots) else {
            let lanes =
                Operand::Vgpr((self.storage.lane_registers.start + slot / self.cpu.wave_size()) as u8);
            let lane = Operand::Const(slot % self.cpu.wave_size());
            return if stores {
                self.push(v_writelane_b32, &[lanes, register, lane])
            } else {
                self.push(v_readlane_b32, &[register, lanes, lane])
            };
        };
        let temporary = self.temporary();
        let lanes = if self.halves == Halves::InTurns { self.own_lanes() } else { Operand::Const(1) };
        self.on_lanes(lanes, |emitter| {
            if stores {
                emitter.push(v_mov_b32, &[temporary, register]);
            }
            emitter.in_frame(op, temporary, emitter.storage.sgpr_spills + 4 * index);
            if !stores {
                emitter.push(v_readfirstlane_b32, &[register, temporary]);
            }
        });
    }

    fn temporary(&self) -> Operand {
        Operand::Vgpr(self.storage.whole_wave.start as u8)
    }

    fn on_lanes(&mut self, lanes: Operand, body: impl FnOnce(&mut Self)) {
        self.push_on_masks(s_mov_b32, &[self.sgprs.saved_exec, Operand::EXEC]);
        self.push_on_masks(s_mov_b32, &[Operand::EXEC, lanes]);
        body(self);
        self.push_on_masks(s_mov_b32, &[Operand::EXEC, self.sgprs.saved_exec]);
    }

    /// Stores or loads a VGPR, and keeps SCC.
    fn in_frame(&mut self, op: Opcode, register: Operand, mut offset: u32) {
        let mut base = if self.is_kernel { Operand::Off } else { self.sgprs.stack_pointer };
        let lacks_register = self.is_kernel && !self.cpu.has(Feature::ScratchOffsetAlone);
        if lacks_register || !op.takes_offset(self.cpu, offset.into()) {
            let address = Operand::branch_target(self.cpu.wave());
            let scc = address.part(1);
            if self.is_kernel {
                self.push(s_mov_b32, &[address, Operand::Const(offset)]);
            } else {
                self.push(s_cselect_b32, &[scc, Operand::Const(1), Operand::Const(0)]);
                self.push(s_add_i32, &[address, base, Operand::Const(offset)]);
                self.push(s_cmp_lg_u32, &[scc, Operand::Const(0)]);
            }
            (base, offset) = (address, 0);
        }
        let operands = if op == scratch_store_b32 {
            [Operand::Off, register, base]
        } else {
            [register, Operand::Off, base]
        };
        self.code.insts.push(Inst::new(op, &operands, self.loc).with_offset(offset as i32));
    }

    fn in_frame_each(&mut self, op: Opcode, registers: std::ops::Range<u32>, start: u32) {
        for (index, register) in (0..).zip(registers) {
            self.in_frame(op, Operand::Vgpr(register as u8), start + 4 * index);
        }
    }

    /// Saves or restores the whole-wave registers, whose inactive lanes belong to the caller.
    fn on_all_lanes_at_boundary(&mut self, op: Opcode) {
        let storage = self.storage;
        if !self.is_kernel && !storage.whole_wave.is_empty() {
            self.on_lanes(self.own_lanes(), |emitter| {
                emitter.in_frame_each(op, storage.whole_wave.clone(), storage.entry_saves)
            });
        }
    }

    fn call(&mut self, target: Operand) {
        let storage = self.storage;
        let frame = Operand::Const(storage.bytes);
        let stack_pointer = self.sgprs.stack_pointer;
        self.in_frame_each(scratch_store_b32, storage.lane_registers.clone(), storage.call_saves);
        if self.is_kernel {
            self.push(s_mov_b32, &[stack_pointer, frame]);
        } else {
            self.push(s_add_i32, &[stack_pointer, stack_pointer, frame]);
        }
        self.push(
            if matches!(target, Operand::Function(_)) { call } else { s_swappc_b64 },
            &[RETURN_ADDRESS, target],
        );
        if !self.is_kernel {
            self.push(s_sub_i32, &[stack_pointer, stack_pointer, frame]);
        }
        self.in_frame_each(scratch_load_b32, storage.lane_registers.clone(), storage.call_saves);
    }
}
