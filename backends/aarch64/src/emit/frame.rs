//! Prologues and epilogues.
//!
//! A kernel's stack is sized for its deepest chain of calls, but recursion has no such bound. So a
//! function compares its new `sp` with the limit before it touches the frame, and abandons the launch
//! if it is too low. Unlike a guard page, that holds for frames of any size and in any memory.

use crate::code::{Code, Frame, Item, RECORD_BYTES, Target, Unwind};
use crate::context;
use crate::cpu::Cpu;
use crate::isa::Size::D;
use crate::isa::{Cond, Opcode, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// The launcher has made room.
    Unchecked,
    Checked,
}

/// Puts a prologue before `code`, and an epilogue in place of each [`Item::Return`].
pub fn wrap(mut code: Code, frame: Frame, guard: Guard, cpu: Cpu) -> Code {
    let allocates = frame.vectors != 0 || frame.bytes != 0;
    let has_record = allocates || code.items.iter().any(overwrites_link_register);
    let capacity = code.items.len() + 32;
    let body = std::mem::replace(&mut code.items, Vec::with_capacity(capacity));
    let overflow = (has_record && guard == Guard::Checked).then(|| code.label("overflow"));
    if has_record {
        code.enter(RECORD_BYTES);
        let (scratch, limit) = (Reg::x(16), Reg::x(17));
        let bottom = allocate(&mut code, frame, if overflow.is_some() { scratch } else { Reg::SP });
        if let Some(overflow) = overflow {
            code.load(D, limit, context::BASE, context::STACK_LIMIT);
            code.op(Opcode::Cmp, D, &[if bottom == Reg::SP { Reg::FP } else { bottom }, limit]);
            code.jump_if(Cond::Lt, overflow);
        }
        if bottom != Reg::SP {
            code.op(Opcode::MovSp, D, &[Reg::SP, bottom]);
        }
    } else {
        code.landing_pad();
    }
    let count = body.len();
    for (index, item) in body.into_iter().enumerate() {
        let Item::Return(loc) = item else {
            code.items.push(item);
            continue;
        };
        let start = code.items.len();
        let more_follows = has_record && (index + 1 < count || overflow.is_some());
        code.unwind(more_follows.then_some(Unwind::Remember));
        if allocates {
            code.op(Opcode::MovSp, D, &[Reg::SP, Reg::FP]);
        }
        if has_record {
            code.pop_record(RECORD_BYTES);
        }
        code.ret();
        code.unwind(more_follows.then_some(Unwind::Recall));
        for item in &mut code.items[start..] {
            if let Item::Inst(inst) = item {
                inst.loc = loc;
            }
        }
    }
    if let Some(overflow) = overflow {
        code.bind(overflow);
        code.transfer(Opcode::B, Target::StackOverflow(cpu));
    }
    code
}

fn overwrites_link_register(item: &Item) -> bool {
    item.inst().is_some_and(|inst| inst.is_call() || inst.defs().any(|reg| reg == Reg::LR))
}

/// Works out the bottom of the frame in `result`. Returns the register that holds it, which is `sp`
/// itself for an empty frame.
fn allocate(code: &mut Code, frame: Frame, result: Reg) -> Reg {
    let mut bottom = Reg::SP;
    if frame.vectors == 0 && frame.bytes == 0 {
        return bottom;
    }
    // `and` cannot read `sp`.
    let partial = if frame.align > 16 { Reg::x(16) } else { result };
    let mut step = |code: &mut Code, op, amount: i64| {
        if amount != 0 {
            code.imm(op, D, &[partial, std::mem::replace(&mut bottom, partial)], amount);
        }
    };
    for done in (0..frame.vectors).step_by(32) {
        step(code, Opcode::Addvl, -i64::from((frame.vectors - done).min(32)));
    }
    let bytes = frame.bytes.next_multiple_of(16);
    step(code, Opcode::SubImm, (bytes & 0xfff) as i64);
    if bytes >> 24 == 0 {
        step(code, Opcode::SubImm, (bytes & !0xfff) as i64);
    } else {
        code.constant(Reg::x(17), bytes & !0xfff);
        code.op(Opcode::SubSp, D, &[partial, bottom, Reg::x(17)]);
    }
    if frame.align > 16 {
        code.imm(Opcode::AndImm, D, &[result, partial], -i64::from(frame.align));
    }
    result
}
