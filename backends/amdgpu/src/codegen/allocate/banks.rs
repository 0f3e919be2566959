//! Runs regalloc2 over as many registers as a file has.
//!
//! A *bank* is one of its register classes. Values are dealt out to the banks so that their
//! pressures stay level, and each run of regalloc2 serves three banks.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::EntityRef;
use petgraph::unionfind::UnionFind;
use pisac_backend::regalloc::Problem;
use pisac_ir::{Diagnostic, Loc};
use regalloc2::{Allocation, Edit, InstPosition, MachineEnv, Operand, Output, PReg, PRegSet, RegClass, VReg};

use super::trace::{Access, Kind, Place, Step, Trace};
use crate::codegen::mir::{Graph, Reg};

/// regalloc2 takes the 64th register of its first class to mean "none".
const BANK_LIMIT: u32 = 63;
/// The numbers that [`Place::Bank`] may have, but that the first bank does not.
pub const BEYOND_FIRST_BANK: Range<u16> = 64..6 * 64;
const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];

/// An estimate of register pressure, from one interval of steps for each value.
pub struct Pressure {
    /// The values in order of definition.
    values: Vec<Reg>,
    intervals: Vec<(u32, u32)>,
    pub peak: u32,
}

impl Pressure {
    pub fn of(trace: &Trace, graph: &Graph) -> Self {
        let end_of = |block: usize| (trace.range(block).end + block) as u32;
        let mut loop_ends = vec![None; graph.blocks.len()];
        for (index, block) in graph.blocks.iter().enumerate() {
            for edge in block.edges.iter().filter(|edge| edge.target <= index) {
                loop_ends[edge.target] = Some(end_of(index));
            }
        }
        let mut this = Self {
            values: Vec::with_capacity(trace.steps.len()),
            intervals: vec![(0, 0); graph.reg_count],
            peak: 0,
        };
        let mut open_loops: Vec<(u32, u32)> = Vec::new();
        for (index, block) in graph.blocks.iter().enumerate() {
            let mut time = (trace.range(index).start + index) as u32;
            while open_loops.pop_if(|&mut (_, end)| end < time).is_some() {}
            open_loops.extend(loop_ends[index].map(|end| (time, end)));
            block.params.iter().for_each(|&param| this.define(param, time));
            for step in trace.block(index) {
                for access in trace.accesses(step) {
                    match access.place {
                        Place::Virtual(reg) if access.writes => this.define(reg, time),
                        Place::Virtual(reg) => this.read(reg, time, &open_loops),
                        _ => {}
                    }
                }
                time += 1;
            }
            block.edges.iter().flat_map(|edge| &edge.args).for_each(|&arg| this.read(arg, time, &open_loops));
        }
        let mut changes = vec![0i32; trace.steps.len() + graph.blocks.len() + 1];
        for &(start, end) in this.values.iter().map(|value| &this.intervals[value.index()]) {
            changes[start as usize] += 1;
            changes[end as usize] -= 1;
        }
        let mut live = 0;
        for change in changes {
            live += change;
            this.peak = this.peak.max(live as u32);
        }
        this
    }

    /// With some slack, since the banks do not fill evenly.
    pub fn banks_needed(&self) -> u32 {
        (self.peak + self.peak / 8 + 4).div_ceil(BANK_LIMIT)
    }

    fn define(&mut self, reg: Reg, time: u32) {
        self.values.push(reg);
        self.intervals[reg.index()] = (time, time + 1);
    }

    /// A value lives through every loop that reads it and starts after its definition.
    fn read(&mut self, reg: Reg, time: u32, open_loops: &[(u32, u32)]) {
        let (start, end) = &mut self.intervals[reg.index()];
        let outermost = open_loops.get(open_loops.partition_point(|&(header, _)| header <= *start));
        *end = (*end).max(outermost.map_or(time, |&(_, latch)| latch));
    }

    /// The bank of each value. Those that meet at a block parameter share one while it has room.
    fn deal(&self, graph: &Graph, banks: usize, size: u32) -> Vec<u8> {
        let mut bank_of = vec![0; graph.reg_count];
        if banks == 1 {
            return bank_of;
        }
        let mut families = UnionFind::<usize>::new(graph.reg_count);
        for edge in graph.blocks.iter().flat_map(|block| &block.edges) {
            for (arg, param) in edge.args.iter().zip(&graph.blocks[edge.target].params) {
                families.union(arg.index(), param.index());
            }
        }
        let mut family_bank = vec![None; graph.reg_count];
        let mut loads = vec![0; banks];
        let mut live = BinaryHeap::new();
        for value in &self.values {
            let (start, end) = self.intervals[value.index()];
            while let Some(&Reverse((_, bank))) = live.peek().filter(|&&Reverse((end, _))| end <= start) {
                loads[bank] -= 1;
                live.pop();
            }
            let emptiest = (0..banks).min_by_key(|&bank| loads[bank]).unwrap_or(0);
            let family = &mut family_bank[families.find_mut(value.index())];
            let bank =
                family.filter(|&bank| loads[bank] < size || loads[emptiest] >= size).unwrap_or(emptiest);
            *family = Some(bank);
            bank_of[value.index()] = bank as u8;
            loads[bank] += 1;
            live.push(Reverse((end, bank)));
        }
        bank_of
    }
}

/// Gives the trace in at most `capacity` bank registers, and the number of spill slots.
pub fn allocate(
    mut trace: Cow<Trace>,
    graph: &Graph,
    pressure: &Pressure,
    capacity: u32,
    verify: bool,
    loc: Loc,
) -> Result<(Trace, u32), Diagnostic> {
    let is_virtual = |access: &Access| matches!(access.place, Place::Virtual(_));
    if graph.blocks.iter().all(|block| block.params.is_empty()) && !trace.accesses.iter().any(is_virtual) {
        return Ok((trace.into_owned(), 0));
    }
    let banks = capacity.div_ceil(BANK_LIMIT).min(pressure.banks_needed());
    let size = (capacity / banks).min(BANK_LIMIT);
    let mut run = Run {
        graph,
        size,
        banks: 0..0,
        bank_of: pressure.deal(graph, banks as usize, size),
        args: graph
            .blocks
            .iter()
            .flat_map(|block| &block.edges)
            .flat_map(|edge| &edge.args)
            .copied()
            .collect(),
        vregs: Vec::new(),
        spill_slots: 0,
    };
    if banks > 1 {
        trace = Cow::Owned(run.copy_between_banks(&trace));
    }
    for first in (0..banks as u8).step_by(CLASSES.len()) {
        run.banks = first..(first + CLASSES.len() as u8).min(banks as u8);
        let output = run.describe(&trace).solve(&run.machine(), verify, loc)?;
        trace = Cow::Owned(run.rewrite(&trace, &output));
        run.spill_slots += output.num_spillslots as u32;
    }
    Ok((trace.into_owned(), run.spill_slots))
}

struct Run<'a> {
    graph: &'a Graph,
    size: u32,
    /// The banks that regalloc2 is working on.
    banks: Range<u8>,
    bank_of: Vec<u8>,
    /// The arguments of all edges, in order.
    args: Vec<Reg>,
    vregs: Vec<VReg>,
    /// Those that earlier runs took.
    spill_slots: u32,
}

impl Run<'_> {
    /// Makes every argument lie in the bank of its parameter.
    fn copy_between_banks(&mut self, trace: &Trace) -> Trace {
        let mut result = trace.successor();
        let mut args = self.args.iter_mut();
        for (index, block) in self.graph.blocks.iter().enumerate() {
            for step in trace.block(index) {
                result.push(step.kind, step.position, trace.accesses(step).iter().copied());
            }
            let params = block.edges.iter().flat_map(|edge| &self.graph.blocks[edge.target].params);
            for (param, arg) in params.zip(&mut args) {
                let bank = self.bank_of[param.index()];
                if self.bank_of[arg.index()] != bank {
                    let copy = Reg::new(self.bank_of.len());
                    self.bank_of.push(bank);
                    result.push_move(block.insts.len() as u32, Place::Virtual(copy), Place::Virtual(*arg));
                    *arg = copy;
                }
            }
            result.end_block();
        }
        result
    }

    fn machine(&self) -> MachineEnv {
        let registers = |class| {
            let mut below = PRegSet::empty();
            below.add_up_to(PReg::new(0, class));
            let mut all = PRegSet::empty();
            all.add_up_to(PReg::new(self.size as usize, class));
            all & below.invert()
        };
        MachineEnv {
            preferred_regs_by_class: CLASSES.map(registers),
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        }
    }

    fn vreg(&self, place: Place) -> Option<VReg> {
        let Place::Virtual(reg) = place else { return None };
        Some(self.vregs[reg.index()]).filter(|&vreg| vreg != VReg::invalid())
    }

    /// Whether regalloc2 hears of the step in this run.
    fn sees(&self, trace: &Trace, step: &Step) -> bool {
        step.kind == Kind::Call || trace.accesses(step).iter().any(|access| self.vreg(access.place).is_some())
    }

    fn describe(&mut self, trace: &Trace) -> Problem {
        let mut problem = Problem::new([1; 3]);
        problem.reserve(
            self.graph.blocks.len(),
            trace.steps.len() + self.graph.blocks.len(),
            trace.accesses.len(),
        );
        self.vregs = vec![VReg::invalid(); self.bank_of.len()];
        let written = trace.accesses.iter().filter_map(|access| match access.place {
            Place::Virtual(reg) if access.writes => Some(reg),
            _ => None,
        });
        for reg in written.chain(self.graph.blocks.iter().flat_map(|block| &block.params).copied()) {
            let bank = self.bank_of[reg.index()];
            if self.banks.contains(&bank) {
                self.vregs[reg.index()] = problem.new_vreg(CLASSES[usize::from(bank - self.banks.start)]);
            }
        }
        let everything = PRegSet::from(&self.machine());
        let vreg = |&reg| self.vreg(Place::Virtual(reg));
        let mut args = self.args.iter();
        for (index, block) in self.graph.blocks.iter().enumerate() {
            problem.begin_block(block.params.iter().filter_map(vreg));
            for step in trace.block(index).iter().filter(|step| self.sees(trace, step)) {
                let inst = problem.push_inst(trace.accesses(step).iter().filter_map(|access| {
                    let vreg = self.vreg(access.place)?;
                    Some(match access {
                        Access { early: true, .. } => Operand::reg_def_at_start(vreg),
                        Access { writes: true, .. } => Operand::reg_def(vreg),
                        _ => Operand::reg_use(vreg),
                    })
                }));
                if step.kind == Kind::Call {
                    problem.set_clobbers(inst, everything);
                }
            }
            problem.push_inst([]);
            for edge in &block.edges {
                let args = args.by_ref().take(edge.args.len()).filter_map(vreg);
                problem.push_edge(regalloc2::Block::new(edge.target), args);
            }
            problem.end_block();
        }
        problem
    }

    fn place(&self, allocation: Allocation) -> Option<Place> {
        let register = allocation.as_reg()?;
        let bank = u32::from(self.banks.start) + register.class() as u32;
        Some(Place::Bank((bank * self.size) as u16 + register.hw_enc() as u16))
    }

    fn rewrite(&self, trace: &Trace, output: &Output) -> Trace {
        let mut result = trace.successor();
        let mut edits = output.edits.iter().peekable();
        let mut insert = |result: &mut Trace, inst: usize, side: InstPosition, position: u32| {
            let here = regalloc2::ProgPoint::new(regalloc2::Inst::new(inst), side);
            while let Some(&(_, Edit::Move { from, to })) = edits.next_if(|(point, _)| *point <= here) {
                let slot = |allocation: Allocation| self.spill_slots + allocation.index() as u32;
                match (self.place(to), self.place(from)) {
                    (Some(to), Some(from)) => result.push_move(position, to, from),
                    (Some(to), None) => result.push(Kind::Reload(slot(from)), position, [Access::write(to)]),
                    (None, from) => result.push(Kind::Spill(slot(to)), position, from.map(Access::read)),
                }
            }
        };
        let (mut allocations, mut inst) = (output.allocs.iter(), 0);
        for (index, block) in self.graph.blocks.iter().enumerate() {
            for step in trace.block(index) {
                if !self.sees(trace, step) {
                    result.push(step.kind, step.position, trace.accesses(step).iter().copied());
                    continue;
                }
                insert(&mut result, inst, InstPosition::Before, step.position);
                let accesses = trace.accesses(step).iter().map(|&access| {
                    let allocated = self.vreg(access.place).and_then(|_| self.place(*allocations.next()?));
                    Access { place: allocated.unwrap_or(access.place), ..access }
                });
                result.push(step.kind, step.position, accesses);
                let is_instruction = matches!(step.kind, Kind::Inst | Kind::Call | Kind::Copy);
                insert(&mut result, inst, InstPosition::After, step.position + u32::from(is_instruction));
                inst += 1;
            }
            insert(&mut result, inst, InstPosition::After, block.insts.len() as u32);
            inst += 1;
            result.end_block();
        }
        result
    }
}
