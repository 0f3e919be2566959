//! Tiles of shared memory: each work-item writes its cell, and reads others' after a barrier.

use pisac_frontend::Shape;
use pisac_ir::BinaryOp::Add;
use pisac_ir::{Arith, Condition, ShiftOp, Sign, Space, Type};

use super::bounds::Test;
use super::loops::Loop;
use super::{Access, Index, points_of};
use crate::random::features::Feature;
use crate::random::generator::{Generator, emit};

/// In one kernel, which keeps it well within the limit of shared memory.
const MAX_TILES: usize = 3;
/// The columns that a tile may have beyond the width of the work-group.
const BORDER: u64 = 2;

struct Tile {
    name: String,
    ty: Type,
    pitch: u64,
    /// For each work-group, which cells it writes. One at the end of the range may leave some out.
    written: Vec<Vec<bool>>,
}

impl Generator {
    /// A work-item that has returned would not write its cell.
    pub(super) fn may_tile(&self) -> bool {
        let is_together = self.place.converged && self.place.is_in_kernel && !self.has(Feature::Returns);
        self.has(Feature::Tiles) && is_together && self.tiles < MAX_TILES
    }

    pub(super) fn tile(&mut self) {
        self.tiles += 1;
        self.attempt(|this| match this.rng.u8(..5) {
            0 => this.reduce_tile(),
            1 | 2 => {
                let trips = this.rng.i64(2..=3);
                let plan = this.counted(Type::I32, trips);
                this.repeat_over(&plan, |this, counter| {
                    this.domain.seeds.push(counter);
                    this.share_tile()
                })
            }
            _ => this.share_tile(),
        });
    }

    /// The work-item's row and column in its work-group. Planes follow each other as rows.
    fn local_place(&mut self) -> [Index; 2] {
        let names = ["%localid.x", "%localid.y", "%localid.z"];
        let [x, y, z] = [0, 1, 2].map(|axis| self.of_item(names[axis], Type::I32, |item| item.local[axis]));
        let [_, height, depth] = self.range.local_size;
        [if depth > 1 { self.row_major(&z, height.into(), &y) } else { y }, x]
    }

    fn declare_tile(&mut self, ty: Type, pitch: u64) -> Tile {
        let [_, height, depth] = self.range.local_size;
        let cells = (pitch * u64::from(height * depth)) as usize;
        let name = self.label("@tile");
        emit!(self, ".shared .align {} {name}[{}];", self.pick(&[8, 16]), cells * ty.bytes() as usize);
        let groups = self.items.iter().map(|item| item.group_number + 1).max().unwrap_or(0);
        Tile { name, ty, pitch, written: vec![vec![false; cells]; groups] }
    }

    fn cell_address(&mut self, tile: &Tile, cell: &Index) -> String {
        let cell = self.resize(Sign::Unsigned, cell, Type::I32);
        format!("[{} + {}]", tile.name, self.scale(&cell, tile.ty.bytes().into()))
    }

    fn cell_at(&mut self, tile: &Tile, row: &Index, column: &Index) -> Index {
        let start = self.scale(row, tile.pitch);
        let column = self.resize(Sign::Signed, column, row.ty);
        self.add(&start, &column)
    }

    fn write_cell(&mut self, tile: &mut Tile, cell: &Index) {
        let address = self.cell_address(tile, cell);
        self.transfer(Access::Store, Space::Shared, Shape::Scalar(tile.ty), &address);
        for point in self.domain.points() {
            let group = self.items[self.domain.items[point]].group_number;
            tile.written[group][cell.at(point) as usize] = true;
        }
    }

    fn share_tile(&mut self) -> Option<()> {
        self.sketch.seal();
        let width = u64::from(self.range.local_size[0]);
        let border = self.pick(&[0, 0, BORDER]);
        let pitch = width + border + self.pick(&[0, 0, 1]);
        let ty = self.element_type();
        let mut tile = self.declare_tile(ty, pitch);
        self.group(|this| this.access_array(Access::Load));
        let [row, column] = self.local_place();
        let cell = self.cell_at(&tile, &row, &column);
        self.write_cell(&mut tile, &cell);
        if border > 0 {
            let test = Test {
                index: column,
                condition: Condition::ULt,
                bound: Index::literal(Type::I32, border as i64),
            };
            self.guarded(&test, |this| {
                let beyond = this.with_literal(Add, &cell, width as i64);
                this.write_cell(&mut tile, &beyond);
                Some(())
            })?;
        }
        emit!(self, "barrier.workgroup;");
        for _ in 0..self.rng.u8(1..=3) {
            self.group(|this| this.attempt(|this| this.read_tile(&tile)));
        }
        emit!(self, "barrier.workgroup;");
        Some(())
    }

    fn read_tile(&mut self, tile: &Tile) -> Option<()> {
        if self.rng.bool() {
            let [row, column] = self.local_place();
            let (row, column) = self.pick(&[(&row, &column), (&row, &column), (&column, &row)]);
            let row = if self.one_in(3) { self.transform(row) } else { row.clone() };
            let column = if self.rng.bool() { self.transform(column) } else { column.clone() };
            return self.read_cell(tile, row, column);
        }
        let side = self.range.local_size[self.rng.usize(..2)].clamp(3, 16);
        let trips = self.pick(&[3, side]);
        let plan = self.counted(Type::I32, trips.into());
        self.repeat_over(&plan, |this, counter| {
            let [row, column] = this.local_place();
            // A row and a column, as in a product of matrices, and the window of a stencil.
            match this.rng.u8(..4) {
                0 => this.read_cell(tile, row, counter),
                1 => this.read_cell(tile, counter, column),
                2 => {
                    this.read_cell(tile, row, counter.clone())?;
                    this.read_cell(tile, counter, column)
                }
                _ => {
                    let neighbour = this.add(&column, &counter);
                    this.read_cell(tile, row, neighbour)
                }
            }
        })
    }

    fn read_cell(&mut self, tile: &Tile, row: Index, column: Index) -> Option<()> {
        let cell = self.cell_at(tile, &row, &column);
        let is_written = |(point, &item): (usize, &usize)| {
            tile.written[self.items[item].group_number].get(cell.at(point) as usize) == Some(&true)
        };
        let is_written: Vec<bool> = self.domain.items.iter().enumerate().map(is_written).collect();
        let is_valid = |active: &[bool]| points_of(active).all(|point| is_written[point]);
        self.where_valid(&[row, column, cell.clone()], is_valid, |this| {
            let address = this.cell_address(tile, &cell);
            this.transfer(Access::Load, Space::Shared, Shape::Scalar(tile.ty), &address);
            Some(())
        })
    }

    /// Adds the upper half of a tile to the lower half until one cell is left.
    fn reduce_tile(&mut self) -> Option<()> {
        self.sketch.seal();
        let size: u32 = self.range.local_size.iter().product();
        let mut tile = self.declare_tile(Type::I32, self.range.local_size[0].into());
        let [row, column] = self.local_place();
        let own = self.cell_at(&tile, &row, &column);
        self.write_cell(&mut tile, &own);
        if !tile.written.iter().flatten().all(|&is_written| is_written) {
            return None;
        }
        emit!(self, "barrier.workgroup;");
        let own_address = self.cell_address(&tile, &own);
        let plan = Loop {
            start: self.number(Type::I32, (size / 2).into()),
            condition: self.pick(&[Condition::Ne, Condition::SGt]),
            bound: Index::literal(Type::I32, 0),
            advance: Arith::Shift(ShiftOp::Right),
            step: Index::literal(Type::I32, 1),
            pointers: None,
        };
        self.repeat_over(&plan, |this, half| {
            let [row, column] = this.local_place();
            let own = this.cell_at(&tile, &row, &column);
            let test = Test { index: own.clone(), condition: Condition::ULt, bound: half.clone() };
            this.guarded(&test, |this| {
                let partner = this.add(&own, &half);
                emit!(this, "ld.shared.32b %t, {};", this.cell_address(&tile, &partner));
                emit!(this, "ld.shared.32b %u, {own_address};");
                emit!(this, "umad.32b %t, %t, 3, %u;");
                emit!(this, "st.shared.32b {own_address}, %t;");
                Some(())
            })?;
            emit!(this, "barrier.workgroup;");
            Some(())
        })?;
        self.transfer(Access::Load, Space::Shared, Shape::Scalar(Type::I32), &format!("[{}]", tile.name));
        emit!(self, "barrier.workgroup;");
        Some(())
    }
}
