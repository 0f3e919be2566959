//! Reaches one object from the address of another, by adding their difference.
//!
//! The difference itself is never observed, since it depends on where a target puts things.

use pisac_frontend::Shape;
use pisac_ir::{Space, Type};

use super::arrays::Access;
use super::features::Feature;
use super::frame::{CELL_BYTES, SHARED_BYTES};
use super::generator::{Generator, WORD, emit};

/// One way to name the first word of an object.
struct Route {
    space: Space,
    register: String,
}

impl Generator {
    pub fn pointer_difference(&mut self) {
        let space = self.any_space();
        let own = self.copy_of_cell(space);
        let (from, to, direct) = match space {
            Space::Private | Space::Shared if self.rng.bool() => {
                let other = self.other_variable(&own);
                let direct = Route { space, register: other.register.clone() };
                (own, other, direct)
            }
            _ => {
                let start = self.any_space();
                let start = self.copy_of_cell(start);
                (self.made_generic(&start), self.made_generic(&own), own)
            }
        };
        let reached = self.travel(&from, &to);
        for _ in 0..self.rng.u8(3..=5) {
            let route = self.pick(&[&reached, &reached, &direct, &from]);
            let access = self.pick(&[Access::Load, Access::Store]);
            self.group(|this| this.transfer(access, route.space, WORD, &format!("[{}]", route.register)));
        }
        self.transfer(Access::Load, direct.space, WORD, &format!("[{}]", direct.register));
    }

    fn copy_of_cell(&mut self, space: Space) -> Route {
        let shape = Shape::Scalar(space.address_type());
        let register = self.fresh(shape);
        emit!(self, "mov{shape} {register}, {};", self.own_cell(space));
        Route { space, register }
    }

    fn made_generic(&mut self, route: &Route) -> Route {
        let register = self.fresh(Shape::Scalar(Type::I64));
        match route.space {
            Space::Generic => emit!(self, "mov.64b {register}, {};", route.register),
            space => emit!(self, "addrcast.generic.{space} {register}, {};", route.register),
        }
        Route { space: Space::Generic, register }
    }

    /// The work-item's own word of a new variable, in the space of its cell.
    fn other_variable(&mut self, cell: &Route) -> Route {
        let name = self.label("@other");
        let register = self.fresh(WORD);
        emit!(self, "addrof.32b {register}, {name};");
        if cell.space == Space::Private {
            emit!(self, ".private .align 4 {name}[4];");
        } else {
            emit!(self, ".shared .align 4 {name}[{}];", SHARED_BYTES / (CELL_BYTES / 4));
            emit!(self, "isub.32b %t, {}, %box;", cell.register);
            emit!(self, "shr.32b %t, %t, {};", (CELL_BYTES / 4).ilog2());
            emit!(self, "iadd.32b {register}, {register}, %t;");
        }
        emit!(self, "st.{}.32b [{register}], %id;", cell.space);
        Route { space: cell.space, register }
    }

    /// `from + (to - from)`, or in some work-items `from` itself.
    fn travel(&mut self, from: &Route, to: &Route) -> Route {
        let shape = Shape::Scalar(from.space.address_type());
        let distance = self.fresh(shape);
        let goes_back = self.one_in(4);
        let (end, start) =
            if goes_back { (&from.register, &to.register) } else { (&to.register, &from.register) };
        match self.rng.u8(..5) {
            0 => {
                emit!(self, "not{shape} {distance}, {start};");
                emit!(self, "iadd{shape} {distance}, {distance}, {end};");
                emit!(self, "iadd{shape} {distance}, {distance}, 1;");
            }
            1 => {
                emit!(self, "ineg{shape} {distance}, {start};");
                emit!(self, "iadd{shape} {distance}, {end}, {distance};");
            }
            2 => emit!(self, "smad{shape} {distance}, {start}, -1, {end};"),
            _ => emit!(self, "isub{shape} {distance}, {end}, {start};"),
        }
        self.disguise(shape, &distance);
        let register = self.fresh(shape);
        emit!(
            self,
            "{}{shape} {register}, {}, {distance};",
            if goes_back { "isub" } else { "iadd" },
            from.register
        );
        Route { space: from.space, register }
    }

    /// Hides where a distance came from. It stays the same, or becomes zero.
    fn disguise(&mut self, shape: Shape, distance: &str) {
        match self.rng.u8(..6) {
            0 => {
                let uniform = self.one_in(3);
                emit!(self, "sel{shape} {distance}, {distance}, 0, {};", self.condition(uniform));
            }
            1 if self.has(Feature::Private) => {
                let name = self.label("@kept");
                emit!(self, ".private .align 8 {name}[256];");
                emit!(self, "and.32b %t, %key, 248;");
                emit!(self, "st.private{shape} [{name} + %t], {distance};");
                emit!(self, "ubfe.32b %t, %key, 5, 3;");
                emit!(self, "shl.32b %t, %t, 3;");
                emit!(self, "ld.private{shape} {distance}, [{name} + %t];");
            }
            2 => {
                // The second half of the cell, which is then put back.
                let saved = self.fresh(shape);
                let address = format!("[{} + {}]", self.own_cell(Space::Global), CELL_BYTES / 2);
                emit!(self, "ld.global{shape} {saved}, {address};");
                emit!(self, "st.global{shape} {address}, {distance};");
                emit!(self, "iatom.global.xchg{shape} {distance}, {address}, {saved};");
            }
            3 => {
                emit!(self, "asr{shape} {distance}, {distance}, 2;");
                emit!(self, "shl{shape} {distance}, {distance}, 2;");
            }
            _ => {}
        }
    }
}
