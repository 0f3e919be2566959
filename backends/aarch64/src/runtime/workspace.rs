//! The launcher's part that sizes, maps and frees a workspace: the context, shared memory, then stacks.

use pisac_ir::{MAX_SHARED_BYTES, SUBGROUP_SIZE};

use super::abi::{self, LaunchError};
use super::frame::{ARGUMENTS, DESCRIPTOR, Failures, GROUP_ITEMS, RANGE, T, slot};
use super::{descriptor, streaming};
use crate::code::{Code, Launcher, Libc, Target};
use crate::context::{self, BASE};
use crate::cpu::Features;
use crate::isa::Opcode::*;
use crate::isa::Size::{D, S};
use crate::isa::{Cond, Reg};

/// The size of the workspace, with room to align it.
pub const BYTES: Reg = Reg::x(26);

const PROT_READ_WRITE: u64 = 3;
/// `MAP_PRIVATE`, `MAP_ANONYMOUS`, `MAP_NORESERVE` and `MAP_STACK`.
const MAP_FLAGS: u64 = 0x2 | 0x20 | 0x4000 | 0x2_0000;
const ADDRESS_BITS: u32 = context::MAX_WORKSPACE_BYTES.ilog2();

/// Room below the limit of each stack for a signal handler, and for the records that are pushed before a
/// check. With SME, a signal's frame may also hold the caller's ZA.
pub fn headroom(features: Features) -> u32 {
    const LARGEST_ZA: u32 = 256 * 256;
    (64 << 10) + if features.is_streaming() { LARGEST_ZA } else { 0 }
}

/// Sets [`BYTES`] and the bounds in the context.
pub fn measure(code: &mut Code, kind: Launcher, features: Features, failures: &mut Failures) {
    let [end, stack, a, b, ..] = T;
    code.note("size the workspace");
    code.load(S, BYTES, DESCRIPTOR, descriptor::SHARED_BYTES);
    for_shared_params(code, |code, size| code.op(Add, D, &[BYTES, BYTES, size]));
    code.imm(CmpImm, D, &[BYTES], MAX_SHARED_BYTES);
    failures.when(code, Cond::Hi, LaunchError::SharedSize);
    // The address of an empty last parameter must be a shared one too.
    code.imm(AddImm, D, &[end, end], 16);
    code.imm(AndImm, D, &[end, end], -16);
    code.store(S, end, BASE, context::SHARED_END);

    code.load(S, a, DESCRIPTOR, descriptor::EXTRA_STACK);
    code.load(D, stack, RANGE, abi::STACK_SIZE);
    for (tested, otherwise) in [(stack, a), (a, Reg::ZR)] {
        code.imm(CmpImm, D, &[tested], 0);
        code.imm(Csel, D, &[stack, stack, otherwise], Cond::Ne);
    }
    failures.unless_fits(code, stack, ADDRESS_BITS, LaunchError::StackSize);
    code.imm(AddImm, D, &[stack, stack], 15);
    code.imm(AndImm, D, &[stack, stack], -16);
    code.load(S, a, DESCRIPTOR, descriptor::STACK_BYTES);
    code.op(Add, D, &[stack, stack, a]);
    code.load(S, a, DESCRIPTOR, descriptor::STACK_VECTORS);
    streaming::vector_bytes(code, b, features);
    code.op(Madd, D, &[stack, a, b, stack]);
    code.imm(AddImm, D, &[stack, stack], headroom(features));
    code.store(S, stack, BASE, context::STACK_STRIDE);
    if kind == Launcher::SubGroups {
        count_sub_groups(code, a, GROUP_ITEMS);
        code.op(Mul, D, &[stack, stack, a]);
    }
    code.op(Add, D, &[end, end, stack]);
    failures.unless_fits(code, end, ADDRESS_BITS, LaunchError::StackSize);
    code.store(S, end, BASE, context::WORKSPACE_END);
    code.load(S, a, DESCRIPTOR, descriptor::ALIGN);
    code.op(Add, D, &[BYTES, end, a]);
}

pub fn count_sub_groups(code: &mut Code, count: Reg, items: Reg) {
    code.imm(AddImm, S, &[count, items], SUBGROUP_SIZE - 1);
    code.imm(LsrImm, S, &[count, count], SUBGROUP_SIZE.ilog2());
}

/// Runs `visit` with each shared parameter's address in `T[0]`, and gives it the register of its size.
/// Leaves the end of the last in `T[0]`.
fn for_shared_params(code: &mut Code, visit: impl FnOnce(&mut Code, Reg)) {
    let [address, entry, size, align, ..] = T;
    let done = code.label("params_done");
    code.load(S, address, DESCRIPTOR, descriptor::SHARED_END);
    code.op(Mov, D, &[entry, DESCRIPTOR]);
    let next = code.here("param");
    code.imm(Ldp, S, &[size, align, entry], descriptor::SHARED_PARAMS);
    code.branch(Cbz, align, done);
    code.op(LdrAdded, S, &[size, ARGUMENTS, size]);
    align_up(code, address, align);
    visit(code, size);
    code.op(Add, D, &[address, address, size]);
    code.imm(AddImm, D, &[entry, entry], 8);
    code.jump(next);
    code.bind(done);
}

/// Overwrites `align`.
fn align_up(code: &mut Code, value: Reg, align: Reg) {
    code.imm(SubImm, D, &[align, align], 1);
    code.op(Add, D, &[value, value, align]);
    code.op(Bic, D, &[value, value, align]);
}

/// Takes the caller's workspace or maps one, and moves the context there.
pub fn move_in(code: &mut Code, kind: Launcher, features: Features, failures: &mut Failures) {
    let (memory, [a, b, .., cursor]) = (Reg::x(0), T);
    let [map, ready] = ["map", "workspace_ready"].map(|name| code.label(name));
    code.imm(Stp, D, &[Reg::ZR, BYTES, Reg::FP], slot::MAPPING);
    code.load(D, memory, RANGE, abi::WORKSPACE);
    code.branch(Cbz, memory, map);
    code.load(D, a, RANGE, abi::WORKSPACE_SIZE);
    code.op(Cmp, D, &[a, BYTES]);
    failures.when(code, Cond::Lo, LaunchError::Workspace);
    code.jump(ready);
    code.bind(map);
    code.op(Mov, D, &[Reg::x(1), BYTES]);
    for (number, value) in (2..).zip([PROT_READ_WRITE, MAP_FLAGS, u64::MAX, 0]) {
        code.constant(Reg::x(number), value);
    }
    code.transfer(Bl, Target::Libc(Libc::Mmap));
    code.imm(CmnImm, D, &[memory], 1);
    failures.when(code, Cond::Eq, LaunchError::OutOfMemory);
    code.store(D, memory, Reg::FP, slot::MAPPING);

    code.bind(ready);
    code.load(S, a, DESCRIPTOR, descriptor::ALIGN);
    align_up(code, memory, a);
    for offset in (0..context::STACKS).step_by(16) {
        code.imm(Ldp, D, &[a, b, BASE], offset);
        code.imm(Stp, D, &[a, b, memory], offset);
    }
    code.op(Mov, D, &[BASE, memory]);
    code.store(D, Reg::FP, BASE, context::LAUNCHER_FRAME);
    code.op(Mov, D, &[cursor, BASE]);
    for_shared_params(code, |code, _| {
        code.store(S, T[0], cursor, context::shared_param(0));
        code.imm(AddImm, D, &[cursor, cursor], 4);
    });
    if kind == Launcher::Rows {
        code.load(S, a, BASE, context::SHARED_END);
        code.imm(AddImm, D, &[b, BASE], headroom(features));
        code.op(Add, D, &[a, a, b]);
        code.store(D, a, BASE, context::STACK_LIMIT);
        code.load(S, a, BASE, context::WORKSPACE_END);
        code.op(AddSp, D, &[Reg::SP, BASE, a]);
    }
}

/// Goes back to the caller's stack, and unmaps the workspace unless it is the caller's.
pub fn release(code: &mut Code) {
    let done = code.label("released");
    code.op(MovSp, D, &[Reg::SP, Reg::FP]);
    code.imm(Ldp, D, &[Reg::x(0), Reg::x(1), Reg::FP], slot::MAPPING);
    code.branch(Cbz, Reg::x(0), done);
    code.transfer(Bl, Target::Libc(Libc::Munmap));
    code.bind(done);
}
