//! Allocates registers, and turns a graph of machine code into a list of instructions.
//!
//! Masks are ordinary values by now and every merge is a `sel`, so whole registers may be moved and
//! spilled anywhere. A call keeps no register.

mod layout;
mod parking;
mod spills;
mod steps;

use cranelift_entity::SecondaryMap;
use layout::Laid;
use pisac_backend::float_mode::{self, Change, ModeBlock, Need};
use pisac_backend::{Options, Remark, RemarkKind};
use pisac_ir::{Diagnostic, Loc, Rounding};
use regalloc2::{Edit, MachineEnv, Output, PReg, PRegSet, VReg};
use spills::{SCRATCH, Spills};
use steps::{Action, Step, Steps};

use crate::code::{Body, Item, Target};
use crate::graph::{Block, Graph};
use crate::isa::Size::D;
use crate::isa::{Class, Inst, Opcode, Reg, Role, Traits, load_constant};
use crate::regions;
use crate::select::Machine;

fn physical(reg: Reg) -> PReg {
    reg.as_physical().expect("the register is physical")
}

/// Registers that some instructions insist on are handed out last.
fn environment(is_few: bool) -> MachineEnv {
    let set = |class: Class, numbers: &mut dyn Iterator<Item = u32>, few: usize| -> PRegSet {
        numbers
            .take(if is_few { few } else { usize::MAX })
            .map(|number| physical(Reg::physical(class, number)))
            .collect()
    };
    MachineEnv {
        preferred_regs_by_class: [
            set(Class::X, &mut (0..16).chain(19..28).chain([30]), 7),
            set(Class::Z, &mut (0..28), 2),
            set(Class::P, &mut (8..16), 1),
        ],
        non_preferred_regs_by_class: [
            PRegSet::empty(),
            set(Class::Z, &mut (28..32), 4),
            set(Class::P, &mut (0..8), 3),
        ],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// Fills in the code, frame and spills of a body.
pub fn allocate(
    graph: &Graph<Machine>,
    objects: regions::Frame,
    loc: Loc,
    options: &Options,
) -> Result<Body, Diagnostic> {
    let steps = Steps::new(graph, options.stress);
    if steps.reg_count as usize >= VReg::MAX {
        return Err(Diagnostic::error(
            loc,
            format!("this needs more than {} values; divide it into functions", VReg::MAX),
        ));
    }
    let machine = environment(options.stress.few_registers);
    let output = steps.problem(PRegSet::from(&machine)).solve(&machine, options.verify, loc)?;
    let spills = Spills::new(&output, steps.parking.counts, objects);

    let mut body = Body { frame: spills.frame(), ..Body::default() };
    let mut blocks = SecondaryMap::<Block, Laid>::new();
    let mut edits = output.edits.iter().peekable();
    let mut changes = mode_changes(graph, &steps).into_iter().peekable();
    let mut start = 0;
    for (position, (&block, &end)) in graph.flow.order.iter().zip(&steps.ends).enumerate() {
        let laid = &mut blocks[block];
        for (index, step) in (start..end).zip(&steps.steps[start..end]) {
            let (first, inst) = (laid.items.len(), regalloc2::Inst::new(index));
            while let Some(&(_, Edit::Move { from, to })) =
                edits.next_if(|(point, _)| *point <= regalloc2::ProgPoint::before(inst))
            {
                if spills.emit_move(from, to, &mut laid.items) {
                    body.spills += 1;
                    body.remarks.push(Remark { loc: step.loc, kind: RemarkKind::Spill });
                }
            }
            if let Some(change) =
                changes.next_if(|change| (change.block, change.position) == (position, index - start))
            {
                write_mode(change.to, &mut laid.items);
            }
            body.spills += u32::from(matches!(step.action, Action::Park(_) | Action::Fetch(_)));
            emit(step, &output, inst, &spills, laid);
            for item in laid.items.iter_mut().skip(first) {
                if let Item::Inst(inst) | Item::Reference(inst, _) = item {
                    inst.loc = step.loc;
                }
            }
        }
        start = end;
    }
    body.code = layout::lay_out(&graph.flow, blocks);
    Ok(body)
}

fn emit(step: &Step, output: &Output, index: regalloc2::Inst, spills: &Spills, laid: &mut Laid) {
    let mut regs =
        output.inst_allocs(index).iter().filter_map(|allocation| allocation.as_reg()).map(Reg::from);
    let out = &mut laid.items;
    match step.action {
        Action::Inst(mut inst, _) => {
            inst.assign(regs);
            absorb_copy(&mut inst, out);
            out.push(Item::Inst(inst));
        }
        Action::Branch(mut test, [taken, other]) => {
            test.assign(regs);
            (laid.branch, laid.jump) = (Some((test, taken)), Some((other, step.loc)));
        }
        Action::Jump(target) => laid.jump = Some((target, step.loc)),
        Action::Return => out.push(Item::Return(step.loc)),
        Action::Nothing => {}
        Action::Park(place) => regs.for_each(|reg| spills.access(reg, place, true, out)),
        Action::Fetch(place) => regs.for_each(|reg| spills.access(reg, place, false, out)),
        Action::Call(target) => out.push(Item::Reference(Inst::new(Opcode::Bl, D, &[]), target)),
        Action::CallIndirect => {
            out.extend(regs.next_back().map(|target| Item::Inst(Inst::new(Opcode::Blr, D, &[target]))))
        }
        Action::Constant(bits) => {
            out.extend(regs.flat_map(|reg| load_constant(reg, D, bits)).map(Item::Inst))
        }
        Action::Frame => regs.for_each(|reg| spills.address_objects(reg, out)),
        Action::Symbol(symbol) => {
            let insts = regs.flat_map(|reg| {
                [Inst::new(Opcode::Adrp, D, &[reg]), Inst::new(Opcode::AddImm, D, &[reg, reg])]
            });
            out.extend(insts.map(|inst| Item::Reference(inst, Target::Symbol(symbol))));
        }
    }
}

/// If a vector was just copied for `inst` to overwrite, makes it the tied operand, so that a `movprfx`
/// replaces the copy.
fn absorb_copy(inst: &mut Inst, out: &mut Vec<Item>) {
    if let Some(Item::Inst(copy @ Inst { op: Opcode::ZMov, .. })) = out.last()
        && let &[to, from] = copy.regs()
        && inst.roles().any(|operand| operand == (to, Role::Tied))
    {
        inst.regs_mut()[1..].iter_mut().filter(|reg| **reg == to).for_each(|reg| *reg = from);
        out.pop();
    }
}

/// The value of `FPCR` that rounds in this way.
fn mode(rounding: Rounding) -> u32 {
    const FIELD: u32 = 22;
    match rounding {
        Rounding::NearestEven | Rounding::NearestAway => 0,
        Rounding::Up => 1 << FIELD,
        Rounding::Down => 2 << FIELD,
        Rounding::Zero => 3 << FIELD,
    }
}

fn mode_changes(graph: &Graph<Machine>, steps: &Steps) -> Vec<Change> {
    let needed = |step: &Step| match step.action {
        Action::Inst(inst, rounding) if inst.op.is(Traits::ROUNDS) => Some(mode(rounding)),
        Action::Call(_) | Action::CallIndirect | Action::Return => Some(0),
        _ => None,
    };
    if steps.steps.iter().filter_map(needed).all(|mode| mode == 0) {
        return Vec::new();
    }
    let starts = std::iter::once(&0).chain(&steps.ends);
    let describe = |(&start, &end): (&usize, &usize)| {
        let steps = &steps.steps[start..end];
        let successors = match &steps[steps.len() - 1].action {
            Action::Jump(target) => std::slice::from_ref(target),
            Action::Branch(_, targets) => targets,
            _ => &[],
        };
        ModeBlock {
            needs: steps
                .iter()
                .enumerate()
                .filter_map(|(at, step)| Some((at, Need::exactly(needed(step)?))))
                .collect(),
            end: steps.len() - 1,
            successors: successors.iter().map(|&block| graph.flow.position(block) as usize).collect(),
        }
    };
    float_mode::place(&starts.zip(&steps.ends).map(describe).collect::<Vec<_>>(), 0)
}

fn write_mode(mode: u32, out: &mut Vec<Item>) {
    if mode != 0 {
        out.extend(load_constant(SCRATCH, D, mode.into()).into_iter().map(Item::Inst));
    }
    out.push(Item::Inst(Inst::new(Opcode::WriteFpcr, D, &[if mode == 0 { Reg::ZR } else { SCRATCH }])));
}
