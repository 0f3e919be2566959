//! Runs the sub-groups of a work-group as coroutines, in turn, on one thread.
//!
//! A sub-group that is not running has a frame record on top of its stack, and resumes by returning
//! through it. A barrier takes the sub-group out of `RUNNABLE`. When that leaves none, every live one
//! has arrived, and all become runnable again.

use pisac_ir::SUBGROUP_SIZE;

use super::frame::{T, call_body};
use super::workspace::{count_sub_groups, headroom};
use crate::code::{Code, RECORD_BYTES, Target};
use crate::context::{self, BASE};
use crate::cpu::Features;
use crate::isa::Opcode::*;
use crate::isa::Size::{D, S};
use crate::isa::{Cond, Reg};

/// The index of a sub-group. A new one finds its own here.
const INDEX: Reg = Reg::x(0);
const LIVE: Reg = T[0];
const RUNNABLE: Reg = T[1];
const BIT: Reg = T[2];

/// The launcher's part: runs one work-group, whose size is in the context.
pub fn run_group(code: &mut Code, features: Features) {
    let [count, stride, bottom, top, entry, _] = T;
    let [started, finished] = ["sub_group", "group_done"].map(|name| code.label(name));
    code.load(S, count, BASE, context::LOCAL_SIZE);
    for axis in 1..3 {
        code.load(S, top, BASE, context::LOCAL_SIZE + 4 * axis);
        code.op(Mul, S, &[count, count, top]);
    }
    count_sub_groups(code, count, count);
    code.constant(top, u64::MAX);
    code.op(Lsl, D, &[top, top, count]);
    code.op(Mvn, S, &[top, top]);
    code.imm(Stp, S, &[top, top, BASE], context::LIVE);

    code.load(S, stride, BASE, context::STACK_STRIDE);
    code.load(S, top, BASE, context::SHARED_END);
    code.op(Mov, D, &[entry, BASE]);
    let prepare = code.here("prepare_stack");
    code.imm(AddImm, S, &[bottom, top], headroom(features));
    code.op(Add, S, &[top, top, stride]);
    code.imm(SubImm, S, &[INDEX, top], RECORD_BYTES);
    code.imm(Stp, S, &[INDEX, bottom, entry], context::STACKS);
    // The record is signed as if the sub-group had pushed it. The instruction names no registers.
    let [modifier, signed] = [Reg::x(16), Reg::x(17)];
    code.op(Add, D, &[modifier, BASE, top]);
    code.branch(Adr, signed, started);
    code.op(Pacia1716, D, &[]);
    code.imm(Stp, D, &[Reg::FP, signed, modifier], -RECORD_BYTES);
    code.imm(AddImm, D, &[entry, entry], 8);
    code.imm(SubsImm, S, &[count, count], 1);
    code.jump_if(Cond::Ne, prepare);
    code.constant(INDEX, 0);
    switch_stack(code);
    code.imm(AddImm, D, &[Reg::SP, Reg::SP], RECORD_BYTES);

    code.bind(started);
    code.imm(LslImm, S, &[INDEX, INDEX], SUBGROUP_SIZE.ilog2());
    call_body(code);
    load_state(code);
    code.op(Bic, S, &[LIVE, LIVE, BIT]);
    code.branch(Cbz, LIVE, finished);
    code.store(S, LIVE, BASE, context::LIVE);
    code.note("never resumed");
    code.transfer(Bl, Target::Barrier);
    code.bind(finished);
    code.op(MovSp, D, &[Reg::SP, Reg::FP]);
}

pub fn barrier() -> Code {
    let mut code = Code::default();
    code.push_record(RECORD_BYTES);
    load_state(&mut code);
    code.op(Bic, S, &[RUNNABLE, RUNNABLE, BIT]);
    code.imm(CmpImm, S, &[RUNNABLE], 0);
    code.imm(Csel, S, &[RUNNABLE, RUNNABLE, LIVE], Cond::Ne);
    code.store(S, RUNNABLE, BASE, context::RUNNABLE);
    resume_next(&mut code);
    code
}

pub fn yield_to_next() -> Code {
    let mut code = Code::default();
    code.push_record(RECORD_BYTES);
    code.load(S, INDEX, BASE, context::CURRENT);
    code.load(S, RUNNABLE, BASE, context::RUNNABLE);
    resume_next(&mut code);
    code
}

fn load_state(code: &mut Code) {
    const { assert!(context::RUNNABLE == context::LIVE + 4) };
    code.load(S, INDEX, BASE, context::CURRENT);
    code.imm(Ldp, S, &[LIVE, RUNNABLE, BASE], context::LIVE);
    code.constant(BIT, 1);
    code.op(Lsl, S, &[BIT, BIT, INDEX]);
}

/// Suspends sub-group `INDEX`, which has pushed its record, and resumes the first runnable one after it, going round.
fn resume_next(code: &mut Code) {
    let [.., entry, position] = T;
    code.op(SubSp, D, &[position, Reg::SP, BASE]);
    code.imm(AddLsl, D, &[entry, BASE, INDEX], 3);
    code.store(S, position, entry, context::STACKS);
    code.imm(AddImm, S, &[INDEX, INDEX], 1);
    code.op(Ror, S, &[RUNNABLE, RUNNABLE, INDEX]);
    code.op(Rbit, S, &[RUNNABLE, RUNNABLE]);
    code.op(Clz, S, &[RUNNABLE, RUNNABLE]);
    code.op(Add, S, &[INDEX, INDEX, RUNNABLE]);
    code.imm(AndImm, S, &[INDEX, INDEX], 31);
    switch_stack(code);
    code.pop_record(RECORD_BYTES);
    code.ret();
}

fn switch_stack(code: &mut Code) {
    let [.., limit, position] = T;
    code.store(S, INDEX, BASE, context::CURRENT);
    code.imm(AddLsl, D, &[position, BASE, INDEX], 3);
    code.imm(Ldp, S, &[position, limit, position], context::STACKS);
    code.op(Add, D, &[limit, BASE, limit]);
    code.store(D, limit, BASE, context::STACK_LIMIT);
    code.op(AddSp, D, &[Reg::SP, BASE, position]);
}
