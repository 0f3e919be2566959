//! Atomics and fences, whose results do not depend on who comes first.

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

    /// Checks the result of every atomic on a few counters, in whatever order they come. Each adds
    /// `hash(new) - hash(old)` to a total, which telescopes only if each found what the one before it left.
    pub fn atomic_results(&mut self) {
        const COUNTER_BYTES: usize = 32;
        let Some(start) = self.reserve_output(COUNTER_BYTES + 8) else { return };
        let shared = (self.is_everyone_here() && !self.one_in(4)).then(|| self.shared_zeros(4));
        let is_shared = shared.is_some();
        let ty = if self.has(Feature::Wide) && !is_shared && self.one_in(3) { Type::I64 } else { Type::I32 };
        let shape = Shape::Scalar(ty);
        let [old, new, operand] = [shape; 3].map(|shape| self.fresh(shape));
        let counter = match self.rng.u8(..3) {
            0 => "0".into(),
            uniform => self.source(WORD, uniform == 1),
        };
        emit!(self, "and.32b %u, {counter}, 3;");
        let (space, address) = if let Some(name) = shared {
            emit!(self, "shl.32b %u, %u, 2;");
            (Space::Shared, format!("[{name} + %u]"))
        } else {
            emit!(self, "umad.full.32b %at, %u, 8, %out;");
            (Space::Global, format!("[%at + {start}]"))
        };
        let op = self.pick(&["add", "add", "add", "sub", "smin", "umax", "or", "xor"]);
        let uniform = self.rng.bool();
        let source = if self.one_in(3) { "1".into() } else { self.source(shape, uniform) };
        emit!(self, "mov{shape} {operand}, {source};");
        emit!(self, "iatom.{space}.{op}{shape} {old}, {address}, {operand};");
        let plain = if matches!(op, "add" | "sub") { "i" } else { "" };
        emit!(self, "{plain}{op}{shape} {new}, {old}, {operand};");
        for value in [&old, &new] {
            emit!(self, "umad{shape} {value}, {value}, {value}, {value};");
        }
        emit!(self, "isub{shape} {new}, {new}, {old};");
        emit!(self, "iatom.global.add{shape} {old}, [%out + {}], {new};", start + COUNTER_BYTES);
        if is_shared {
            emit!(self, "barrier.workgroup;");
        }
    }
}
