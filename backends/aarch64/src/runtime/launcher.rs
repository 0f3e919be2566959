//! The launcher: the one function that obeys AAPCS64 on behalf of a kernel.
//!
//! It checks the range while it fills a context on its own stack, moves that to a workspace if the
//! kernel needs one, and walks the work-groups. A kernel keeps only `x28`, `x29` and `sp`, so what
//! the walk needs lies in the context or the frame.

use pisac_ir::MAX_WORK_GROUP_SIZE;

use super::abi::{self, LaunchError};
use super::frame::*;
use super::{descriptor, features, scheduler, streaming, workspace};
use crate::code::{Code, Label, Launcher, Unwind};
use crate::context::{self, BASE};
use crate::cpu::Features;
use crate::isa::Opcode::*;
use crate::isa::Size::{D, S};
use crate::isa::{Cond, Inst, Opcode, Reg};

/// What the launcher is called with, after the range and the kernel's arguments.
pub mod argument {
    use crate::isa::Reg;

    pub const FIRST_GROUP: Reg = Reg::x(2);
    pub const GROUP_COUNT: Reg = Reg::x(3);
    pub const DESCRIPTOR: Reg = Reg::x(4);
    pub const BODY: Reg = Reg::x(5);
    /// Where to write the size of the workspace, or null.
    pub const SIZE_RESULT: Reg = Reg::x(6);
}

pub fn launcher(kind: Launcher, needed: Features) -> Code {
    const { assert!(context::STACKS.is_multiple_of(16)) };
    let (mut launcher, mut failures) = (Code::default(), Failures::default());
    let code = &mut launcher;
    code.enter(slot::END);
    transfer_saved_registers(code, Stp, FStp);
    code.unwind(saved_registers().map(|(reg, offset)| Unwind::Saved(reg, offset - slot::END)));
    code.imm(SubImm, D, &[Reg::SP, Reg::SP], context::STACKS);
    code.op(MovSp, D, &[BASE, Reg::SP]);
    for (kept, given) in [
        (RANGE, Reg::x(0)),
        (ARGUMENTS, Reg::x(1)),
        (FIRST_GROUP, argument::FIRST_GROUP),
        (GROUP_COUNT, argument::GROUP_COUNT),
        (DESCRIPTOR, argument::DESCRIPTOR),
        (SIZE_RESULT, argument::SIZE_RESULT),
    ] {
        code.op(Mov, D, &[kept, given]);
    }
    code.store(D, argument::BODY, Reg::FP, slot::BODY);
    let lacking = failures.label(code, LaunchError::Processor);
    features::require(code, needed, lacking);
    if needed.is_streaming() {
        streaming::save_length(code);
    }

    read_range(code, &mut failures);
    let [report_size, nothing_to_run, leave] =
        ["report_size", "nothing_to_run", "leave"].map(|name| code.label(name));
    if kind != Launcher::InPlace {
        workspace::measure(code, kind, needed, &mut failures);
    }
    code.branch(Cbz, GROUP_COUNT, report_size);
    find_first_group(code, nothing_to_run);
    code.store(D, GROUP_COUNT, Reg::FP, slot::GROUPS_LEFT);
    if kind == Launcher::InPlace {
        probe_stack(code, needed);
    } else {
        workspace::move_in(code, kind, needed, &mut failures);
    }

    // Writing FPCR is slow, and it is nearly always zero already.
    code.op(ReadFpcr, D, &[T[0]]);
    code.store(D, T[0], Reg::FP, slot::CALLER_FPCR);
    write_fpcr_if(code, T[0], Reg::ZR);
    if needed.is_streaming() {
        streaming::start(code);
    }
    walk_groups(code, kind, needed);
    if needed.is_streaming() {
        streaming::stop(code);
    }
    code.load(D, T[0], Reg::FP, slot::CALLER_FPCR);
    write_fpcr_if(code, T[0], T[0]);
    if kind != Launcher::InPlace {
        workspace::release(code);
    }

    code.bind(nothing_to_run);
    code.constant(STATUS, 0);
    code.bind(leave);
    code.unwind([Unwind::Remember]);
    return_status(code);
    code.unwind([Unwind::Recall]);

    code.bind(report_size);
    code.branch(Cbz, SIZE_RESULT, nothing_to_run);
    code.store(D, if kind == Launcher::InPlace { Reg::ZR } else { workspace::BYTES }, SIZE_RESULT, 0);
    code.jump(nothing_to_run);
    for (error, label) in failures.0 {
        code.bind(label);
        code.constant(STATUS, error as u64);
        code.jump(leave);
    }
    launcher
}

/// Touches each page of the caller's stack that the kernel's frame will cover, from the top down. A
/// stack that is too short then faults on its guard, which a large frame would otherwise step over.
fn probe_stack(code: &mut Code, features: Features) {
    /// The least that a guard can be.
    const PAGE_BYTES: u32 = 4096;
    const { assert!(descriptor::STACK_VECTORS == descriptor::STACK_BYTES + 4) };
    let [bytes, vectors, vector_bytes, ..] = T;
    let done = code.label("probed");
    code.imm(Ldp, S, &[bytes, vectors, DESCRIPTOR], descriptor::STACK_BYTES);
    streaming::vector_bytes(code, vector_bytes, features);
    code.op(Madd, D, &[bytes, vectors, vector_bytes, bytes]);
    let probe = code.here("probe");
    code.imm(SubsImm, D, &[bytes, bytes], PAGE_BYTES);
    code.jump_if(Cond::Lo, done);
    code.imm(SubImm, D, &[Reg::SP, Reg::SP], PAGE_BYTES);
    code.store(D, Reg::ZR, Reg::SP, 0);
    code.jump(probe);
    code.bind(done);
    code.op(MovSp, D, &[Reg::SP, BASE]);
}

/// Returns from the launcher with an error, out of any depth of calls.
pub fn abandon(features: Features) -> Code {
    let mut code = Code::default();
    code.landing_pad();
    code.load(D, Reg::FP, BASE, context::LAUNCHER_FRAME);
    let record = [(Reg::FP, 0), (Reg::LR, 8)].into_iter();
    code.unwind([Unwind::Frame(Reg::FP, slot::END), Unwind::ToggleSigned]);
    code.unwind(record.chain(saved_registers()).map(|(reg, offset)| Unwind::Saved(reg, offset - slot::END)));
    if features.is_streaming() {
        code.unwind([streaming::LENGTH_IS_SAVED]);
        streaming::stop(&mut code);
    }
    code.load(D, T[0], Reg::FP, slot::CALLER_FPCR);
    code.op(WriteFpcr, D, &[T[0]]);
    workspace::release(&mut code);
    code.constant(STATUS, LaunchError::StackOverflow as u64);
    return_status(&mut code);
    code
}

/// What AAPCS64 has a function keep, and where it lies in the frame.
fn saved_registers() -> impl Iterator<Item = (Reg, i32)> {
    (19..=28).map(Reg::x).chain((8..=15).map(Reg::z)).zip((16..).step_by(8))
}

fn transfer_saved_registers(code: &mut Code, integers: Opcode, floats: Opcode) {
    for (reg, offset) in saved_registers().step_by(2) {
        let op = if reg.class() == BASE.class() { integers } else { floats };
        code.imm(op, D, &[reg, Reg::physical(reg.class(), reg.index() + 1), Reg::FP], offset);
    }
}

fn return_status(code: &mut Code) {
    code.op(Mov, S, &[Reg::x(0), STATUS]);
    transfer_saved_registers(code, Ldp, FLdp);
    code.unwind(saved_registers().map(|(reg, _)| Unwind::Restored(reg)));
    code.op(MovSp, D, &[Reg::SP, Reg::FP]);
    code.pop_record(slot::END);
    code.ret();
}

fn write_fpcr_if(code: &mut Code, nonzero: Reg, value: Reg) {
    let done = code.label("fpcr_set");
    code.branch(Cbz, nonzero, done);
    code.op(WriteFpcr, D, &[value]);
    code.bind(done);
}

/// Checks the range and copies it to the context. An empty range leaves no group to run.
fn read_range(code: &mut Code, failures: &mut Failures) {
    let [dimensions, local, global, offset, groups, scratch] = T;
    code.note("check the range");
    code.imm(Ldp, D, &[T[0], T[1], RANGE], abi::RESERVED);
    code.imm(Ldp, D, &[T[2], T[3], RANGE], abi::RESERVED + 16);
    for other in &T[1..4] {
        code.op(Orr, D, &[T[0], T[0], *other]);
    }
    let reserved = failures.label(code, LaunchError::Reserved);
    code.branch(Cbnz, T[0], reserved);
    code.load(D, scratch, RANGE, abi::PRINTF_BUFFER);
    const { assert!(context::PRINTF_BUFFER == context::ARGUMENTS + 8) };
    code.imm(Stp, D, &[ARGUMENTS, scratch, BASE], context::ARGUMENTS);

    code.load(S, dimensions, RANGE, abi::WORK_DIM);
    code.imm(SubImm, S, &[scratch, dimensions], 1);
    code.imm(CmpImm, S, &[scratch], 3);
    failures.when(code, Cond::Hs, LaunchError::WorkDim);
    code.store(S, dimensions, BASE, context::WORK_DIM);
    code.constant(GROUP_ITEMS, 1);
    for axis in 0..3 {
        let known = code.label(&format!("axis{axis}"));
        if axis > 0 {
            for (reg, default) in [(local, 1), (global, 1), (offset, 0), (groups, 1)] {
                code.constant(reg, default);
            }
            code.imm(CmpImm, S, &[dimensions], axis);
            code.jump_if(Cond::Ls, known);
        }
        code.load(S, local, RANGE, abi::LOCAL_SIZE + 4 * axis);
        code.load(D, global, RANGE, abi::GLOBAL_SIZE + 8 * axis);
        code.load(D, offset, RANGE, abi::GLOBAL_OFFSET + 8 * axis);
        code.op(Mul, D, &[GROUP_ITEMS, GROUP_ITEMS, local]);
        code.imm(SubImm, D, &[scratch, GROUP_ITEMS], 1);
        code.imm(CmpImm, D, &[scratch], MAX_WORK_GROUP_SIZE);
        failures.when(code, Cond::Hs, LaunchError::LocalSize);
        code.op(Adds, D, &[Reg::ZR, global, offset]);
        failures.when(code, Cond::Hs, LaunchError::GlobalSize);
        code.op(Udiv, D, &[groups, global, local]);
        code.op(Mul, D, &[scratch, groups, local]);
        code.op(Cmp, D, &[scratch, global]);
        code.imm(Csinc, D, &[groups, groups, groups], Cond::Eq);
        failures.unless_fits(code, groups, 32, LaunchError::GlobalSize);
        code.imm(CmpImm, D, &[global], 0);
        code.imm(Csel, D, &[GROUP_COUNT, GROUP_COUNT, Reg::ZR], Cond::Ne);
        code.bind(known);
        code.store(S, local, BASE, context::ENQUEUED_SIZE + 4 * axis);
        code.store(D, global, BASE, context::GLOBAL_SIZE + 8 * axis);
        code.store(D, offset, BASE, context::GLOBAL_OFFSET + 8 * axis);
        code.store(S, groups, BASE, context::GROUP_COUNT + 4 * axis);
        code.load(S, scratch, DESCRIPTOR, descriptor::REQUIRED_SIZE + 4 * axis);
        code.imm(CmpImm, S, &[scratch], 0);
        const EQUAL: i32 = 0b0100;
        code.push(Inst::new(Ccmp, S, &[scratch, local]).with_imm(Cond::Ne).with_imm2(EQUAL));
        failures.when(code, Cond::Ne, LaunchError::RequiredSize);
    }
}

/// Splits the number of the first work-group, counted with x fastest, into its id.
fn find_first_group(code: &mut Code, past_the_end: Label) {
    let [count, quotient, id, ..] = T;
    let found = code.label("first_group");
    for axis in 0..3 {
        code.store(S, Reg::ZR, BASE, context::GROUP_ID + 4 * axis);
    }
    code.branch(Cbz, FIRST_GROUP, found);
    for axis in 0..3 {
        code.load(S, count, BASE, context::GROUP_COUNT + 4 * axis);
        code.op(Udiv, D, &[quotient, FIRST_GROUP, count]);
        code.op(Msub, D, &[id, quotient, count, FIRST_GROUP]);
        code.store(S, id, BASE, context::GROUP_ID + 4 * axis);
        code.op(Mov, D, &[FIRST_GROUP, quotient]);
    }
    code.branch(Cbnz, FIRST_GROUP, past_the_end);
    code.bind(found);
}

/// Runs the work-groups from `GROUP_ID` on, until the range or the slice ends.
fn walk_groups(code: &mut Code, kind: Launcher, features: Features) {
    // The id along the axis whose loop is entered.
    let [id, count, left, step, ..] = T;
    let done = code.label("done");
    let head = |code: &mut Code, axis: u32, name: &str| {
        code.load(S, id, BASE, context::GROUP_ID + 4 * axis);
        let head = code.here(name);
        if axis > 0 || kind == Launcher::SubGroups {
            code.load(S, step, BASE, context::ENQUEUED_SIZE + 4 * axis);
            code.load(D, left, BASE, context::GLOBAL_SIZE + 8 * axis);
            code.op(Msub, D, &[left, id, step, left]);
            minimum(code, step, left);
            code.store(S, step, BASE, context::LOCAL_SIZE + 4 * axis);
        }
        head
    };
    let heads = [(2, "plane"), (1, "row"), (0, "group")].map(|(axis, name)| head(code, axis, name));
    code.load(D, left, Reg::FP, slot::GROUPS_LEFT);
    if kind == Launcher::SubGroups {
        code.imm(SubImm, D, &[left, left], 1);
        code.store(D, left, Reg::FP, slot::GROUPS_LEFT);
        scheduler::run_group(code, features);
    } else {
        code.load(S, step, BASE, context::GROUP_COUNT);
        code.op(Sub, D, &[step, step, id]);
        minimum(code, step, left);
        code.op(Sub, D, &[left, left, step]);
        code.store(D, left, Reg::FP, slot::GROUPS_LEFT);
        code.op(Add, S, &[step, id, step]);
        code.store(S, step, BASE, context::GROUP_END);
        call_body(code);
    }
    code.load(D, left, Reg::FP, slot::GROUPS_LEFT);
    code.branch(Cbz, left, done);
    for (axis, head) in (0..3).zip(heads.into_iter().rev()) {
        if axis > 0 || kind == Launcher::SubGroups {
            code.load(S, id, BASE, context::GROUP_ID + 4 * axis);
            code.load(S, count, BASE, context::GROUP_COUNT + 4 * axis);
            code.imm(AddImm, S, &[id, id], 1);
            code.store(S, id, BASE, context::GROUP_ID + 4 * axis);
            code.op(Cmp, S, &[id, count]);
            code.jump_if(Cond::Lo, head);
        }
        if axis < 2 {
            code.store(S, Reg::ZR, BASE, context::GROUP_ID + 4 * axis);
        }
    }
    code.bind(done);
}

fn minimum(code: &mut Code, value: Reg, other: Reg) {
    code.op(Cmp, D, &[value, other]);
    code.imm(Csel, D, &[value, value, other], Cond::Lo);
}
