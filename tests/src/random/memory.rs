//! Statements that reach memory, without a race.

use pisac_frontend::Shape;
use pisac_ir::{Space, Type};

use super::features::Feature;
use super::frame::{CELL_BYTES, INPUT_BYTES, MAX_ITEMS, SHARED_BYTES};
use super::generator::{Generator, PREDICATE, WORD, emit, scratch_register, uniform_register};

/// Every index into the input is below this.
const INDEX_LIMIT: usize = MAX_ITEMS + 64;

/// The room that a value takes, which is also an alignment that suits it.
pub(super) fn footprint(shape: Shape) -> usize {
    (shape.bits() as usize / 8).next_power_of_two()
}

impl Generator {
    pub fn has_shared(&self) -> bool {
        self.has(Feature::Shared) || self.has(Feature::Barriers)
    }

    /// Sets `%at` to `base + index * scale`, in one of the ways that compilers write it.
    fn index_into(&mut self, base: &str, index: &str, scale: usize) {
        if self.rng.bool() {
            emit!(self, "{}.full.32b %at, {index}, {scale}, {base};", self.pick(&["umad", "smad"]));
        } else {
            emit!(self, "{}.64b.32b %at, {index};", self.pick(&["zext", "sext"]));
            emit!(self, "shl.64b %at, %at, {};", scale.ilog2());
            emit!(self, "iadd.64b %at, {base}, %at;");
        }
    }

    /// Gives a register a first value, without reading any other of the pools.
    pub fn fetch(&mut self, shape: Shape, register: &str) {
        match (shape, register == uniform_register(shape)) {
            (PREDICATE, true) => emit!(self, "ucmp.lt.32b {register}, %key, {:#x};", self.rng.u32(..)),
            (PREDICATE, false) => {
                let id = if self.has(Feature::Fusable) { "%id" } else { "%laneid" };
                emit!(self, "ucmp.lt.32b {register}, {id}, {};", self.rng.u8(..34));
            }
            (_, true) => {
                emit!(self, "and.32b %u, %key, 63;");
                self.load_element(shape, register, "%u");
            }
            (_, false) => self.load_element(shape, register, "%id"),
        }
    }

    fn load_element(&mut self, shape: Shape, register: &str, index: &str) {
        let size = footprint(shape);
        let scale = (size << self.pick(&[0, 0, 0, 1, 2])).min(CELL_BYTES);
        self.index_into("%in", index, scale);
        let offset = self.rng.usize(..(INPUT_BYTES - INDEX_LIMIT * scale) / size) * size;
        emit!(self, "ld.global{shape} {register}, [%at + {offset}];");
    }

    /// Observes a value through a load at its hash, since a back end may compute a uniform value
    /// in scalar registers only when an address needs it there.
    pub fn observe_as_index(&mut self, ty: Type, register: &str) {
        match ty {
            Type::I32 => emit!(self, "zext.64b.32b %at, {register};"),
            Type::I64 => emit!(self, "mov.64b %at, {register};"),
            _ => emit!(self, "sext.64b.{}b %at, {register};", ty.bits()),
        }
        emit!(self, "umul.64b %at, %at, 0x9e3779b97f4a7c15;");
        emit!(self, "shr.64b %at, %at, 57;");
        emit!(self, "trunc.32b.64b %u, %at;");
        self.load_element(WORD, "%t", "%u");
        self.observe(WORD, "%t");
    }

    pub fn load_input(&mut self) {
        let shape = self.any_shape();
        let register = self.varying_register(shape);
        let counter = self.place.counters.last().cloned().unwrap_or("5".into());
        let value = self.source(WORD, false);
        match self.rng.u8(..7) {
            0 => emit!(self, "umad.32b %u, {counter}, {}, %id;", self.rng.u8(1..=4)),
            1 => emit!(self, "mov.32b %u, {counter};"),
            2 => emit!(self, "isub.32b %u, {MAX_ITEMS}, %id;"),
            3 => {
                emit!(self, "iadd.32b %u, %id, {};", self.pick(&["%key", "100", "0x7ffffff0"]));
                emit!(self, "and.32b %u, %u, 127;");
            }
            4 => {
                emit!(self, "and.32b %u, {value}, {};", 64 - footprint(shape));
                emit!(self, "zext.64b.32b %at, %u;");
                emit!(self, "ld.const{shape} {register}, [@{}_table + %at];", self.name);
                return self.maybe_observe(shape, &register);
            }
            5 => return self.fetch(shape, &uniform_register(shape)),
            _ => emit!(self, "and.32b %u, {value}, 127;"),
        }
        self.load_element(shape, &register, "%u");
        self.maybe_observe(shape, &register);
    }

    pub fn fill_cell(&mut self, space: Space, base: &str) {
        emit!(self, "mov.32b %halves.y, %key;");
        for offset in (0..CELL_BYTES).step_by(8) {
            emit!(self, "umad.32b %halves.x, %id, 0x01030507, {:#x};", self.rng.u32(..));
            emit!(self, "st.{space}.v2.32b [{base} + {offset}], %halves;");
        }
    }

    pub fn set_up_shared(&mut self) {
        if !self.has_shared() {
            return emit!(self, "mov.32b %box, 0;");
        }
        if self.rng.bool() {
            emit!(self, ".shared .align 32 @cells[{SHARED_BYTES}];");
            emit!(self, "addrof.32b %box, @cells;");
        } else {
            emit!(self, "ld.param.32b %box, [%local];");
        }
        let cell = self.own_cell(Space::Shared);
        self.fill_cell(Space::Shared, cell);
    }

    /// A register with the address of the work-item's own cell.
    pub fn own_cell(&mut self, space: Space) -> &'static str {
        match space {
            Space::Private => emit!(self, "addrof.32b %u, @own;"),
            Space::Shared => {
                emit!(self, "umad.32b %u, %localid.z, %localsize.y, %localid.y;");
                emit!(self, "umad.32b %u, %u, %localsize.x, %localid.x;");
                emit!(self, "umad.32b %u, %u, {CELL_BYTES}, %box;");
            }
            Space::Global | Space::Const => {
                self.index_into("%out", "%id", CELL_BYTES);
                emit!(self, "iadd.64b %at, %at, {};", MAX_ITEMS * CELL_BYTES);
            }
            Space::Generic => emit!(self, "mov.64b %at, %ptr;"),
        }
        if space.address_type() == Type::I32 { "%u" } else { "%at" }
    }

    pub fn any_space(&mut self) -> Space {
        let spaces = [
            (Space::Private, self.has(Feature::Private)),
            (Space::Shared, self.has_shared()),
            (Space::Generic, self.has(Feature::Generic)),
        ];
        let (space, allowed) = self.pick(&spaces);
        if allowed && !self.one_in(4) { space } else { Space::Global }
    }

    pub fn point_to_cell(&mut self, space: Space) {
        emit!(self, "addrcast.generic.{space} %ptr, {};", self.own_cell(space));
    }

    pub fn move_pointer(&mut self) {
        match self.any_space() {
            Space::Generic => {
                emit!(self, "isaddr.{} %t, %ptr;", self.pick(&["private", "shared", "global"]));
                self.observe(WORD, "%t");
            }
            space => self.point_to_cell(space),
        }
    }

    fn load_or_store(&mut self, space: Space, shape: Shape, address: &str) {
        if self.rng.bool() {
            emit!(self, "st.{space}{shape} [{address}], {};", self.register(shape));
        } else {
            let register = self.varying_register(shape);
            emit!(self, "ld.{space}{shape} {register}, [{address}];");
            self.maybe_observe(shape, &register);
        }
    }

    pub fn access_own_cell(&mut self) {
        let (space, shape) = (self.any_space(), self.any_shape());
        let size = footprint(shape);
        if space == Space::Global && self.rng.bool() {
            self.index_into("%out", "%id", size);
            return self.load_or_store(space, shape, &format!("%at + {}", MAX_ITEMS * size));
        }
        let cell = self.own_cell(space);
        if self.one_in(3) {
            let uniform = self.one_in(3);
            emit!(self, "and.32b %t, {}, {};", self.source(WORD, uniform), CELL_BYTES - size);
            if space.address_type() == Type::I64 {
                emit!(self, "zext.64b.32b %td, %t;");
            }
            return self.load_or_store(
                space,
                shape,
                &format!("{cell} + {}", scratch_register(space.address_type())),
            );
        }
        // The base may lie outside the cell, and even outside its space.
        let (detour, bits) =
            (self.pick(&[0, 0, 0, 0, 64, -64, 4096, -40_000i64]), space.address_type().bits());
        if detour != 0 {
            emit!(self, "isub.{bits}b {cell}, {cell}, {detour};");
        }
        let first = self.rng.usize(..CELL_BYTES / size);
        for index in (first..CELL_BYTES / size).take(self.pick(&[1, 1, 2, 4])) {
            self.load_or_store(space, shape, &format!("{cell} + {}", (index * size) as i64 + detour));
        }
    }

    /// Reads another work-item's cell, while nothing writes.
    pub fn exchange(&mut self) {
        let shape = self.any_shape();
        let register = self.varying_register(shape);
        emit!(self, "st.shared{shape} [{}], {};", self.own_cell(Space::Shared), self.register(shape));
        emit!(self, "barrier.workgroup;");
        emit!(self, "umul.32b %t, %localsize.x, %localsize.y;");
        emit!(self, "umul.32b %t, %t, %localsize.z;");
        let uniform = self.one_in(4);
        emit!(self, "udiv.rem.32b %u, {}, %t;", self.source(WORD, uniform));
        emit!(self, "umad.32b %u, %u, {CELL_BYTES}, %box;");
        emit!(self, "ld.shared{shape} {register}, [%u];");
        emit!(self, "barrier.workgroup;");
        self.maybe_observe(shape, &register);
    }
}
