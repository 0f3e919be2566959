//! The code with which the halves of a wave64 [take turns](crate::codegen::turns).

use pisac_ir::{Order, Scope};

use super::{ALL_LANES, Emitter};
use crate::code::LabelData;
use crate::codegen::convention::turn::*;
use crate::codegen::turns::Turn;
use crate::isa::Opcode::*;
use crate::isa::{Inst, Modifiers, Operand, Ordering};

impl Emitter<'_> {
    /// Until the halves part, and if they never do, all lanes belong to one that has no other.
    pub(super) fn start_together(&mut self) {
        self.push(s_mov_b64, &[OWN_LANES, ALL_LANES]);
        self.push(s_mov_b32, &[OTHER_STATE, GONE]);
    }

    pub(super) fn take_turn(&mut self, turn: Turn) {
        match turn {
            Turn::Start => {
                self.push(s_mov_b32, &[OWN_LANES.part(1), Operand::Const(0)]);
                self.push(s_and_not1_b64, &[OTHER_EXEC, Operand::EXEC, OWN_LANES]);
                self.push(s_cselect_b32, &[OTHER_STATE, READY, GONE]);
                self.push(s_and_b64, &[Operand::EXEC, Operand::EXEC, OWN_LANES]);
                // The upper half will start with the next instruction.
                self.push(s_getpc_b64, &[OTHER_ADDRESS]);
            }
            Turn::Yield => self.if_other_is(READY, Self::switch),
            Turn::Barrier => {
                let done = self.code.labels.push(LabelData::default());
                self.if_other_is(READY, |emitter| {
                    emitter.push(s_mov_b32, &[OTHER_STATE, AT_BARRIER]);
                    emitter.switch();
                    emitter.push(s_branch, &[Operand::Label(done)]);
                });
                self.push(barrier, &[]);
                // This makes a half that was at the barrier ready, and leaves one that is gone.
                self.push(s_and_b32, &[OTHER_STATE, OTHER_STATE, READY]);
                self.code.insts.push(Inst::label(done));
            }
        }
    }

    /// The last half to end takes the wave with it.
    pub(super) fn end_half(&mut self) {
        self.if_other_is(AT_BARRIER, |emitter| {
            emitter.push(barrier, &[]);
            emitter.push(s_mov_b32, &[OTHER_STATE, READY]);
        });
        self.if_other_is(READY, |emitter| {
            emitter.push(s_mov_b32, &[OTHER_STATE, GONE]);
            emitter.switch();
        });
        self.push(s_endpgm, &[]);
    }

    fn if_other_is(&mut self, state: Operand, body: impl FnOnce(&mut Self)) {
        let end = self.code.labels.push(LabelData::default());
        self.push(s_cmp_eq_u32, &[OTHER_STATE, state]);
        self.push(s_cbranch_scc0, &[Operand::Label(end)]);
        body(self);
        self.code.insts.push(Inst::label(end));
    }

    fn switch(&mut self) {
        // The other half cannot know what this one has in flight.
        let ordering = Some(Ordering { order: Order::Release, scope: Scope::WorkGroup });
        self.code.insts.push(
            Inst::new(fence_generic, &[], self.loc).with(Modifiers { ordering, ..Modifiers::default() }),
        );
        self.push(s_not_b64, &[OWN_LANES, OWN_LANES]);
        let spare = self.sgprs.saved_exec;
        for (op, own, other) in [
            (s_mov_b64, Operand::EXEC, OTHER_EXEC),
            (s_mov_b32, self.sgprs.stack_pointer, OTHER_STACK_POINTER),
        ] {
            self.push(op, &[spare, own]);
            self.push(op, &[own, other]);
            self.push(op, &[other, spare]);
        }
        self.push(s_swappc_b64, &[OTHER_ADDRESS, OTHER_ADDRESS]);
    }
}
