//! Atomics, fences and locks, whose results do not depend on who comes first.

use pisac_frontend::Shape;
use pisac_ir::{Space, Type};

use super::features::Feature;
use super::frame::{CELL_BYTES, COUNTERS};
use super::generator::{Generator, WORD, emit, scratch_register};
use super::memory::footprint;

/// Atomics that commute with themselves. Each has a counter of each width.
const COMMUTING: &[&str] = &["add", "sub", "smin", "umax", "or", "xor"];

impl Generator {
    pub fn atomic(&mut self) {
        let order = self.pick(&["", "", ".acquire", ".release.workgroup", ".acq_rel.system"]);
        let shared_order = order.trim_end_matches(".workgroup");
        let ty = Some(self.any_shape().element()).filter(|&ty| ty != Type::I8).unwrap_or(Type::I32);
        let (shape, uniform) = (Shape::Scalar(ty), self.one_in(3));
        match self.rng.u8(..8) {
            0 if !self.has(Feature::Fusable) => emit!(
                self,
                "fence{};",
                self.pick(&[".workgroup", ".subgroup", ".global.seq_cst.system", ".acquire.gpu"])
            ),
            1 => {
                // Who gets which ticket varies, but their sum does not.
                emit!(self, "iatom.global{shared_order}.inc.32b %t, [%out + {COUNTERS}];");
                emit!(self, "iatom.global.add.32b %t, [%out + {}], %t;", COUNTERS + 4);
            }
            2 => {
                // One work-item stores through a uniform address.
                let (skip, writer) = (self.label("skip"), self.rng.usize(..12));
                emit!(self, "ucmp.ne.32b %q, %id, {};", writer * 7);
                emit!(self, "goto.cond %q, {skip};");
                emit!(
                    self,
                    "st.global.32b [%out + {}], {};",
                    COUNTERS + 8 + 4 * writer,
                    self.source(WORD, uniform)
                );
                emit!(self, "{skip}:");
            }
            3 | 4 => {
                let op = self.rng.usize(..COMMUTING.len());
                let (counter, operand) =
                    (COUNTERS + 64 + 16 * op + ty.bytes() as usize, self.source(shape, uniform));
                emit!(
                    self,
                    "iatom.global{shared_order}.{}{shape} {}, [%out + {counter}], {operand};",
                    COMMUTING[op],
                    scratch_register(ty)
                );
            }
            _ => {
                let space = if self.has_shared() && ty != Type::I64 && self.rng.bool() {
                    Space::Shared
                } else {
                    Space::Global
                };
                let offset = self.rng.usize(..CELL_BYTES / footprint(shape)) * footprint(shape);
                let (op, result) =
                    (self.pick(&["add", "umin", "smax", "and", "xchg", "cas"]), self.varying_register(shape));
                let expected = if op == "cas" { format!("{result}, ") } else { String::new() };
                let (cell, operand) = (self.own_cell(space), self.source(shape, uniform));
                emit!(
                    self,
                    "iatom.{space}{order}.{op}{shape} {result}, [{cell} + {offset}], {expected}{operand};"
                );
                self.maybe_observe(shape, &result);
            }
        }
    }

    /// Adds to a word under a lock, whose release is written before the back edge as LLVM writes it.
    pub fn locked_update(&mut self) {
        let Some(lock) = self.reserve_output(8) else { return };
        let [top, retry, end] = ["lock", "retry", "unlocked"].map(|word| self.label(word));
        let [free, taken] = [WORD; 2].map(|shape| self.fresh(shape));
        // Taking turns is slow, so only some work-items do.
        emit!(self, "udiv.rem.32b %t, %id, {};", self.rng.u8(5..12));
        emit!(self, "ucmp.ne.32b %q, %t, 0;");
        emit!(self, "goto.cond %q, {end};");
        emit!(self, "mov.32b {free}, 0;");
        emit!(self, "mov.32b {taken}, 1;");
        emit!(self, "{top}:");
        match self.rng.bool() {
            true => emit!(self, "iatom.global.acquire.cas.32b %t, [%out + {lock}], {free}, {taken};"),
            false => emit!(self, "iatom.global.acquire.xchg.32b %t, [%out + {lock}], {taken};"),
        }
        emit!(self, "ucmp.ne.32b %q, %t, 0;");
        emit!(self, "goto.cond %q, {retry};");
        emit!(self, "ld.global.32b %t, [%out + {}];", lock + 4);
        emit!(self, "iadd.32b %t, %t, {};", self.source(WORD, false));
        emit!(self, "st.global.32b [%out + {}], %t;", lock + 4);
        match self.rng.bool() {
            true => emit!(self, "st.global.release.32b [%out + {lock}], {free};"),
            false => emit!(self, "iatom.global.release.xchg.32b %t, [%out + {lock}], {free};"),
        }
        emit!(self, "goto {end};");
        emit!(self, "{retry}:");
        emit!(self, "goto {top};");
        emit!(self, "{end}:");
    }
}
