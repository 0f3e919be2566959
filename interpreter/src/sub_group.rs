//! One sub-group: its call stack, and the work-items that wait at other blocks.

use cranelift_entity::EntityRef;
use pisac_ir::{Block, Diagnostic, Edge, Func, Function, InstData, Loc, Op, Space, Terminator, Type, Value};
use smallvec::SmallVec;

use crate::code::Turn;
use crate::memory::{self, Owner, Stack};
use crate::registers::{LANES, Mask, Register, Registers, Scalar, lanes};
use crate::trace::Watched;
use crate::work_group::Machine;
use crate::{Fault, Stage};

/// The most memory that the calls in progress in one work-group may take.
const MAX_CALL_BYTES: usize = 1 << 30;
/// The most calls that a diagnostic lists.
const MAX_SHOWN_CALLS: usize = 4;

/// Why a sub-group stopped running.
#[derive(Clone, Copy)]
pub(crate) enum Pause<'a> {
    /// It ran an atomic, so it may be waiting for another.
    Yielded,
    AtBarrier(&'a InstData),
    Finished,
}

struct Waiting {
    turn: Turn,
    block: Block,
    lanes: Mask,
}

struct Frame<'a> {
    registers: Registers<'a>,
    /// The index of the first slot among the private regions.
    first_slot: usize,
    block: Block,
    /// The index of the current instruction in `block`.
    position: usize,
    active: Mask,
    /// The active lanes that have yet to make the current indirect call.
    uncalled: Mask,
    /// The next to run is last.
    waiting: SmallVec<[Waiting; 4]>,
}

pub(crate) struct SubGroup<'a> {
    /// The index in the work-group of lane 0.
    first_item: u32,
    frames: Vec<Frame<'a>>,
    private: Stack<'a>,
    /// The arguments of the edge that is being taken.
    in_transit: Vec<Register>,
}

/// One instruction, about to run.
pub(crate) struct Step<'s, 'a> {
    pub inst: &'a InstData,
    pub active: Mask,
    pub first_item: u32,
    pub registers: &'s mut Registers<'a>,
    pub private: &'s mut Stack<'a>,
    pub machine: &'s mut Machine<'a>,
}

impl Step<'_, '_> {
    pub fn ty(&self, value: Value) -> Type {
        self.registers.code.function.ty(value)
    }

    pub fn operand(&self, index: usize) -> &Register {
        &self.registers[self.inst.args[index]]
    }

    pub fn write(&mut self, result: &Register) {
        self.registers[self.inst.results[0]].merge(self.active, result);
    }

    pub fn write_each(
        &mut self,
        mut compute: impl FnMut(&mut Self, usize) -> Result<Scalar, Fault>,
    ) -> Result<(), Fault> {
        for lane in lanes(self.active) {
            let value = compute(self, lane)?;
            self.registers[self.inst.results[0]].set(lane, value);
        }
        Ok(())
    }
}

impl<'a> Frame<'a> {
    fn function(&self) -> &'a Function {
        self.registers.code.function
    }

    /// The current instruction, unless that is the terminator.
    fn inst(&self) -> Option<&'a InstData> {
        let function = self.function();
        function[self.block].insts.get(self.position).map(|&inst| &function[inst])
    }

    fn loc(&self) -> Loc {
        let loc = self.inst().map_or(self.function()[self.block].terminator_loc, |inst| inst.loc);
        if loc == Loc::NONE { self.function().loc } else { loc }
    }

    /// Roughly what the frame costs the host.
    fn bytes(&self) -> usize {
        let slots: usize = self.function().slots.values().map(|slot| slot.variable.size as usize).sum();
        size_of::<Self>()
            + self.registers.code.register_count as usize * size_of::<Register>()
            + slots * LANES * 2
    }

    fn take_edge(&mut self, edge: &Edge, lanes: Mask, in_transit: &mut Vec<Register>) {
        if lanes == 0 {
            return;
        }
        in_transit.clear();
        in_transit.extend(edge.args.iter().map(|&arg| self.registers[arg].clone()));
        for (&param, value) in self.function()[edge.target].params.iter().zip(in_transit) {
            self.registers[param].merge(lanes, value);
        }
        let turn = self.registers.code.turn(self.block, edge.target);
        match self.waiting.binary_search_by(|other| turn.cmp(&other.turn)) {
            Ok(index) => self.waiting[index].lanes |= lanes,
            Err(index) => self.waiting.insert(index, Waiting { turn, block: edge.target, lanes }),
        }
    }
}

impl<'a> SubGroup<'a> {
    pub fn new(first_item: u32) -> Self {
        Self { first_item, frames: Vec::new(), private: Stack::new(Space::Private), in_transit: Vec::new() }
    }

    /// Runs on from the last pause, or from the start of the kernel.
    pub fn resume(&mut self, machine: &mut Machine<'a>) -> Result<Pause<'a>, Diagnostic> {
        self.run(machine).map_err(|fault| self.diagnose(machine, fault))
    }

    fn run(&mut self, machine: &mut Machine<'a>) -> Result<Pause<'a>, Fault> {
        if self.frames.is_empty() {
            let count = (machine.group_items() - self.first_item).min(Mask::BITS);
            let frame = self.new_frame(machine, machine.kernel, Mask::MAX >> (Mask::BITS - count))?;
            self.frames.push(frame);
        }
        while let Some(frame) = self.frames.last_mut() {
            machine.count_step(frame.active)?;
            // A call with several targets comes back to its position.
            if frame.uncalled == 0 {
                for watch in frame.registers.code.watches_at(frame.block, frame.position) {
                    let registers = &frame.registers;
                    Watched { first_item: self.first_item, registers, private: &mut self.private, machine }
                        .show(watch, frame.active);
                }
            }
            let Some(inst) = frame.inst() else {
                self.terminate(machine)?;
                continue;
            };
            let (active, first_item, registers) = (frame.active, self.first_item, &mut frame.registers);
            let mut step = Step { inst, active, first_item, registers, private: &mut self.private, machine };
            let mut pause = None;
            match inst.op {
                Op::Arith(op) => step.arith(op)?,
                Op::Packed(op) => step.packed(op),
                Op::Special(special) => step.write_each(|step, lane| {
                    Ok(Scalar::defined(step.machine.special(special, first_item + lane as u32)))
                })?,
                Op::GlobalAddress(global) => step.write(&Register::splat(memory::global_address(global))),
                Op::SharedAddress(variable) => {
                    let address = step
                        .machine
                        .shared_address(variable)
                        .map_err(|message| first_lane_fault(active, message))?;
                    step.write(&Register::splat(address));
                }
                Op::SlotAddress(slot) => {
                    step.write(&Register::splat(
                        step.private.regions[frame.first_slot + slot.index()].address,
                    ));
                }
                Op::FunctionAddress(func) => step.write(&Register::splat(memory::function_address(func))),
                Op::ToGeneric(space) => step.cast_to_generic(space)?,
                Op::FromGeneric(space) => step.cast_from_generic(space)?,
                Op::IsSpace(space) => step.is_space(space)?,
                Op::LoadParam(index) => step.load_param(index)?,
                Op::Load(space) => step.load(space)?,
                Op::Store(space) => step.store(space)?,
                Op::Atomic(atomic) => {
                    step.atomic(atomic)?;
                    pause = Some(Pause::Yielded);
                }
                // One access happens at a time, so a fence changes no value.
                Op::Fence(space, order, scope) => {
                    if let Some(races) = &mut step.machine.races {
                        races.fence(first_item, active, space, order, scope);
                    }
                }
                Op::Barrier => {
                    self.check_barrier(active)?;
                    pause = Some(Pause::AtBarrier(inst));
                }
                Op::ActiveMask => step.write(&Register::splat(active.into())),
                Op::FirstLane => step.first_lane()?,
                Op::Shuffle(mode, segments) => step.shuffle(mode, segments)?,
                Op::Reduce(reduction) => step.reduce(reduction)?,
                Op::Call(callee) => {
                    self.call(machine, callee, active, &inst.args)?;
                    continue;
                }
                Op::Intrinsic(_) => unreachable!("only a back end has intrinsics"),
                Op::CallIndirect => {
                    self.call_indirect(machine, inst)?;
                    continue;
                }
            }
            self.top().position += 1;
            if let Some(pause) = pause {
                return Ok(pause);
            }
        }
        Ok(Pause::Finished)
    }

    fn top(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a running sub-group has a frame")
    }

    fn new_frame(&mut self, machine: &mut Machine<'a>, func: Func, active: Mask) -> Result<Frame<'a>, Fault> {
        let registers =
            Registers::new(machine.code.get(func), machine.spare_registers.pop().unwrap_or_default());
        let function = registers.code.function;
        let first_slot = self.private.regions.len();
        let (block, waiting) = (function.entry(), SmallVec::new());
        registers.code.count_entry(block, active);
        let frame = Frame { registers, first_slot, block, position: 0, active, uncalled: 0, waiting };
        let depth = self.frames.len();
        let overflow = || first_lane_fault(active, format!("stack overflow, {depth} calls deep"));
        if depth > 0 {
            machine.call_bytes += frame.bytes();
            if machine.call_bytes > MAX_CALL_BYTES {
                return Err(overflow());
            }
        }
        for variable in function.slots.values().map(|slot| &slot.variable) {
            self.private
                .push(Owner::Variable(variable), variable.size, variable.align, &machine.code.origins)
                .ok_or_else(overflow)?;
        }
        Ok(frame)
    }

    fn call(
        &mut self,
        machine: &mut Machine<'a>,
        callee: Func,
        lanes: Mask,
        args: &[Value],
    ) -> Result<(), Fault> {
        let mut frame = self.new_frame(machine, callee, lanes)?;
        for (&param, &arg) in frame.function().params().iter().zip(args) {
            frame.registers[param].merge(lanes, &self.top().registers[arg]);
        }
        self.frames.push(frame);
        Ok(())
    }

    /// Makes the call for the first lane that has not made it, and for all with the same target.
    fn call_indirect(&mut self, machine: &mut Machine<'a>, inst: &InstData) -> Result<(), Fault> {
        let frame = self.top();
        let remaining = if frame.uncalled == 0 { frame.active } else { frame.uncalled };
        let targets = frame.registers[inst.args[0]].require(remaining, "the target of the call")?;
        let target = targets[remaining.trailing_zeros() as usize];
        let together =
            lanes(remaining).filter(|&lane| targets[lane] == target).fold(0, |mask, lane| mask | 1 << lane);
        frame.uncalled = remaining & !together;

        let found =
            memory::function_at(target).and_then(|func| Some((func, machine.module.functions.get(func)?)));
        let Some((func, callee)) = found.filter(|(_, callee)| callee.kernel.is_none()) else {
            return Err(first_lane_fault(
                together,
                format!("call to {target:#x}, which is not the address of a function"),
            ));
        };
        let caller = frame.function();
        let passed = inst.args[1..].iter().map(|&arg| caller.ty(arg));
        let expected = inst.results.iter().map(|&result| caller.ty(result));
        if !passed.eq(callee.params().iter().map(|&param| callee.ty(param)))
            || !expected.eq(callee.returns.iter().copied())
        {
            let message = format!("the call does not match the signature of its target, `{}`", callee.name);
            return Err(Fault { declaration: callee.loc, ..first_lane_fault(together, message) });
        }
        self.call(machine, func, together, &inst.args[1..])
    }

    /// Runs the terminator, and goes on to the block whose turn it is.
    fn terminate(&mut self, machine: &mut Machine<'a>) -> Result<(), Fault> {
        let (frame, callers) = self.frames.split_last_mut().expect("a running sub-group has a frame");
        let active = frame.active;
        match &frame.function()[frame.block].terminator {
            Terminator::Jump(edge) => frame.take_edge(edge, active, &mut self.in_transit),
            Terminator::Branch(condition, [if_true, if_false]) => {
                let holds = frame.registers[*condition].require(active, "the branch")?;
                let taken = lanes(active).fold(0, |mask, lane| mask | (holds[lane] as Mask) << lane);
                frame.take_edge(if_true, taken, &mut self.in_transit);
                frame.take_edge(if_false, active & !taken, &mut self.in_transit);
            }
            Terminator::Return(values) => {
                let function = frame.function();
                if machine.options.stage == Stage::Source && function.missing_return == Some(frame.loc()) {
                    let message = format!("`@{}` has a result, but ends without `return`", function.name);
                    return Err(first_lane_fault(active, message));
                }
                if let Some(caller) = callers.last_mut() {
                    for (&result, &value) in
                        caller.inst().into_iter().flat_map(|call| &call.results).zip(values)
                    {
                        caller.registers[result].merge(active, &frame.registers[value]);
                    }
                }
            }
        }
        if let Some(next) = frame.waiting.pop() {
            (frame.block, frame.position, frame.active) = (next.block, 0, next.lanes);
            frame.registers.code.count_entry(next.block, next.lanes);
            return Ok(());
        }
        if let Some(caller) = callers.last_mut() {
            machine.call_bytes -= frame.bytes();
            caller.position += usize::from(caller.uncalled == 0);
        }
        self.private.regions.truncate(frame.first_slot);
        machine.spare_registers.extend(self.frames.pop().map(|frame| frame.registers.into_file()));
        Ok(())
    }

    /// Checks that the lanes that are not at the barrier have returned, or are only waiting to.
    fn check_barrier(&self, arrived: Mask) -> Result<(), Fault> {
        let kernel = &self.frames[0];
        let unfinished =
            kernel.waiting.iter().filter(|waiting| !kernel.registers.code.only_returns(waiting.block));
        match unfinished.fold(kernel.active, |mask, waiting| mask | waiting.lanes) & !arrived {
            0 => Ok(()),
            absent => {
                Err(first_lane_fault(absent, "some work-items skip this barrier, and have not returned"))
            }
        }
    }

    fn diagnose(&self, machine: &Machine, fault: Fault) -> Diagnostic {
        let mut locs = self.frames.iter().rev().map(Frame::loc);
        let loc = locs.next().unwrap_or(machine.module.functions[machine.kernel].loc);
        let item = machine.work_item(self.first_item + fault.lane as u32);
        let mut diagnostic = Diagnostic::error(loc, fault.message).with_label(loc, format!("in {item}"));
        let mut calls: Vec<_> = locs.take(MAX_SHOWN_CALLS).filter(|&call| call != loc).collect();
        calls.dedup();
        diagnostic.labels.extend(calls.into_iter().map(|call| (call.into(), "called from here".into())));
        if fault.declaration != Loc::NONE {
            diagnostic = diagnostic.with_label(fault.declaration, "declared here");
        }
        machine.code.origins.explain(fault.origin, diagnostic)
    }
}

pub(crate) fn first_lane_fault(lanes: Mask, message: impl Into<String>) -> Fault {
    Fault::new(lanes.trailing_zeros() as usize, message)
}
