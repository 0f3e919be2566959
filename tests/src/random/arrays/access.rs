//! Loads from the input at any index, and stores to a part of the output that nothing else uses.

use std::ops::Range;

use pisac_frontend::Shape;
use pisac_ir::BinaryOp::{Add, Mul, Sub};
use pisac_ir::{Sign, Space, Type};

use super::{Index, points_of};
use crate::random::features::Feature;
use crate::random::frame::INPUT_BYTES;
use crate::random::generator::{Generator, WORD, emit};

/// The most that one statement may take of the output.
const MAX_STORED_BYTES: i64 = 4096;
/// How far an address may stray on the way to its array. Other address spaces lie further off.
const MAX_DETOUR: u64 = 1 << 38;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Load,
    Store,
    /// An atomic addition, so work-items may collide.
    Count,
}

/// What is accessed for one value of an index.
pub(crate) struct Layout {
    /// The bytes from one index to the next.
    pub stride: u64,
    pub shape: Shape,
    /// The offset of each access.
    pub fields: Vec<i64>,
}

impl Layout {
    /// Records of `count` values with no gaps.
    pub fn dense(shape: Shape, count: u8) -> Self {
        let bytes = i64::from(shape.bits() / 8);
        let fields = (0..count.into()).map(|field| field * bytes).collect();
        Self { stride: bytes as u64 * u64::from(count), shape, fields }
    }

    /// The bytes that the `active` points touch at `offset`, if one array can hold them without a race.
    pub(super) fn extent(
        &self,
        access: Access,
        offset: &Index,
        items: &[usize],
        active: &[bool],
    ) -> Option<Range<i64>> {
        let bytes = i64::from(self.shape.bits() / 8);
        let offsets = || points_of(active).map(|point| offset.signed_at(point));
        if offsets().any(|offset| offset.unsigned_abs() > MAX_DETOUR) {
            return None;
        }
        let start = offsets().min()? + self.fields.iter().min()?;
        let end = offsets().max()? + self.fields.iter().max()? + bytes;
        if end - start > if access == Access::Load { INPUT_BYTES as i64 } else { MAX_STORED_BYTES } {
            return None;
        }
        if access == Access::Store {
            let mut owners = vec![None; (end - start) as usize];
            for point in points_of(active) {
                for field in &self.fields {
                    let first = (offset.signed_at(point) + field - start) as usize;
                    let mut touched = owners[first..first + bytes as usize].iter_mut();
                    if touched.any(|owner| *owner.get_or_insert(items[point]) != items[point]) {
                        return None;
                    }
                }
            }
        }
        Some(start..end)
    }
}

/// The alignment that an access of this shape needs.
pub(super) fn alignment(shape: Shape) -> u64 {
    u64::from(if shape.element() < Type::I32 { shape.bits() } else { shape.element().bits() }) / 8
}

fn buffer(access: Access) -> Index {
    let operand = if access == Access::Load { "%in" } else { "%out" }.into();
    Index { operand, ..Index::literal(Type::I64, 0) }
}

/// A register and a constant that add up to an address.
#[derive(Clone)]
pub(crate) struct Address {
    pub space: Space,
    pub register: String,
    pub displacement: i64,
}

impl Address {
    /// The operand for the field at `offset`.
    pub fn at(&self, offset: i64) -> String {
        format!("[{} + {}]", self.register, self.displacement + offset)
    }
}

impl Generator {
    pub fn element_type(&mut self) -> Type {
        match self.rng.u8(..8) {
            0 | 1 if self.has(Feature::Narrow) => Type::I8,
            2 | 3 if self.has(Feature::Narrow) => Type::I16,
            4 | 5 if self.has(Feature::Wide) => Type::I64,
            _ => Type::I32,
        }
    }

    /// A vector that one instruction can load.
    pub fn vector_of(&mut self, ty: Type) -> Shape {
        Shape::Vector(self.pick(if ty < Type::I32 { &[2, 4] } else { &[2, 3, 4, 4] }), ty)
    }

    pub(super) fn layout(&mut self, access: Access) -> Layout {
        let ty = if access == Access::Count { Type::I32 } else { self.element_type() };
        let scalar = Shape::Scalar(ty);
        let bytes = i64::from(ty.bytes());
        let mut layout = match self.rng.u8(..14) {
            _ if access == Access::Count => Layout::dense(scalar, 1),
            0 | 1 => {
                Layout { stride: bytes as u64 * self.pick(&[2, 2, 3, 4, 8]), ..Layout::dense(scalar, 1) }
            }
            2 | 3 => Layout::dense(scalar, self.rng.u8(2..=4)),
            4 => Layout::dense(self.vector_of(ty), 1),
            5 => {
                let mut record = Layout::dense(scalar, self.rng.u8(3..=6));
                record.fields.remove(self.rng.usize(..record.fields.len()));
                record
            }
            // The neighbours of a stencil.
            6 if access == Access::Load => {
                Layout { fields: vec![-bytes, 0, bytes], ..Layout::dense(scalar, 1) }
            }
            7 if access == Access::Load && ty >= Type::I32 => {
                Layout { stride: bytes as u64, ..Layout::dense(self.vector_of(ty), 1) }
            }
            _ => Layout::dense(scalar, 1),
        };
        if self.one_in(3) {
            self.rng.shuffle(&mut layout.fields);
        }
        layout
    }

    /// `index * stride` in 64 bits. The product may be formed in 32, where it can wrap.
    pub(super) fn byte_offset(&mut self, index: &Index, stride: u64) -> Index {
        let sign = self.sign();
        if self.one_in(5) {
            let bytes = self.scale(index, stride);
            return self.resize(sign, &bytes, Type::I64);
        }
        let wide = self.resize(sign, index, Type::I64);
        self.scale(&wide, stride)
    }

    /// Finds room for the bytes of `extent`, and gives what must be added to an offset to get there.
    pub(super) fn place_array(&mut self, access: Access, extent: Range<i64>, align: u64) -> Option<i64> {
        let bytes = (extent.end - extent.start) as usize;
        if access != Access::Load {
            return Some(self.reserve_output(bytes)? as i64 - extent.start);
        }
        let spare = INPUT_BYTES - bytes;
        let start = match self.rng.u8(..4) {
            0 | 1 => spare,
            2 => 0,
            _ => self.rng.usize(..=spare) / align as usize * align as usize,
        };
        Some(start as i64 - extent.start)
    }

    /// The buffer of `access`, plus `offset`, plus `displacement`, added in any order.
    pub(super) fn address(&mut self, access: Access, offset: &Index, mut displacement: i64) -> Address {
        let mut base = buffer(access);
        let mut offset = offset.clone();
        match self.rng.u8(..6) {
            0 => base = self.with_number(Add, &base, std::mem::take(&mut displacement)),
            1 => offset = self.with_number(Add, &offset, std::mem::take(&mut displacement)),
            _ => {}
        }
        let pointer = if self.one_in(10) {
            let negated = self.negate(&offset);
            self.binary(Sub, &base, &negated)
        } else {
            self.binary(Add, &base, &offset)
        };
        let space = match self.rng.u8(..8) {
            0 if self.has(Feature::Generic) => Space::Generic,
            1 if access == Access::Load => Space::Const,
            _ => Space::Global,
        };
        Address { space, register: pointer.operand, displacement }
    }

    /// An array that all active points can reach at `offset`.
    pub(super) fn array_at(&mut self, access: Access, offset: &Index, layout: &Layout) -> Option<Address> {
        let extent = layout.extent(access, offset, &self.domain.items, &self.domain.active)?;
        let displacement = self.place_array(access, extent, alignment(layout.shape))?;
        Some(self.address(access, offset, displacement))
    }

    /// An array with a record for each work-item, or for each turn of a grid-stride loop.
    pub fn plain_array(&mut self, access: Access, layout: &Layout) -> Option<Address> {
        let offset = self.byte_offset(&self.domain.seeds[0].clone(), layout.stride);
        self.array_at(access, &offset, layout)
    }

    /// A register with something worth storing.
    pub fn datum(&mut self, shape: Shape) -> String {
        if self.has_registers(shape) && self.rng.bool() {
            return self.register(shape);
        }
        let register = self.fresh(shape);
        for swizzle in
            if shape.count() == 1 { &[""] } else { &[".x", ".y", ".z", ".w"][..shape.count().into()] }
        {
            let salt = self.rng.u32(..) | 1;
            match shape.element() {
                Type::I64 => emit!(self, "umul.full.32b {register}{swizzle}, %sum, {salt:#x};"),
                Type::I32 => emit!(self, "xor.32b {register}{swizzle}, %sum, {salt:#x};"),
                narrow => {
                    emit!(self, "iadd.32b %t, %sum, {salt:#x};");
                    emit!(self, "trunc.{}b.32b {register}{swizzle}, %t;", narrow.bits());
                }
            }
        }
        register
    }

    pub fn transfer(&mut self, access: Access, space: Space, shape: Shape, address: &str) {
        match access {
            Access::Load => {
                let register = self.fresh(shape);
                emit!(self, "ld.{space}{shape} {register}, {address};");
                if shape == WORD && self.has(Feature::Floats) && self.one_in(3) {
                    emit!(self, "i2f.f.s32 {register}, {register};");
                    emit!(self, "fmad.f {register}, {register}, {register}, 0.7;");
                }
                self.observe(shape, &register);
            }
            Access::Store => emit!(self, "st.{space}{shape} {address}, {};", self.datum(shape)),
            Access::Count => emit!(self, "iatom.{space}.add.32b %t, {address}, {};", self.datum(WORD)),
        }
    }

    pub(super) fn transfer_fields(&mut self, access: Access, address: &Address, layout: &Layout) {
        for &field in &layout.fields {
            self.group(|this| this.transfer(access, address.space, layout.shape, &address.at(field)));
        }
    }

    /// Accesses an array at `offset`, after a test of one of `indices` if not all points can.
    pub(super) fn access_at(
        &mut self,
        access: Access,
        offset: &Index,
        layout: &Layout,
        indices: &[Index],
    ) -> Option<()> {
        let items = self.domain.items.clone();
        let is_valid = |active: &[bool]| layout.extent(access, offset, &items, active).is_some();
        self.where_valid(indices, is_valid, |this| {
            let address = this.array_at(access, offset, layout)?;
            this.transfer_fields(access, &address, layout);
            Some(())
        })
    }

    /// A seed, or an element of a matrix whose row and column are seeds.
    fn first_index(&mut self, access: Access) -> Index {
        let mut seeds = self.domain.seeds.clone();
        if self.one_in(if access == Access::Store { 4 } else { 2 }) {
            self.rng.shuffle(&mut seeds);
        }
        // The last is the counter of the innermost loop, if there is one.
        let (first, last) = match &seeds[..] {
            [first, .., last] if self.rng.bool() => (first, last),
            _ => return seeds.swap_remove(0),
        };
        let (row, column) = self.pick(&[(first, last), (last, first)]);
        let column = if self.one_in(4) { self.transform(column) } else { column.clone() };
        let pitch = if self.one_in(4) { 1 } else { self.pitch_for(&column) };
        self.row_major(row, pitch, &column)
    }

    pub fn access_array(&mut self, access: Access) {
        self.attempt(|this| {
            let mut chain = vec![this.first_index(access)];
            if this.one_in(10) {
                let increment = this.pick(&[1, 1, 2, 3]);
                let increment = this.number(chain[0].ty, increment);
                chain.push(this.binary(Mul, &chain[0], &increment));
            }
            for _ in 0..this.pick(&[0, 0, 1, 1, 1, 2, 2, 3, 4]) {
                let next = this.transform(&chain[chain.len() - 1]);
                chain.push(next);
            }
            let layout = this.layout(access);
            let offset = this.byte_offset(&chain[chain.len() - 1], layout.stride);
            this.access_at(access, &offset, &layout, &chain)
        });
    }

    /// Fields that are each indexed on their own, as in `p[3 * i + k]`. The last may end just before a wrap.
    pub(super) fn access_flat_record(&mut self) {
        self.attempt(|this| {
            let access = this.pick(&[Access::Load, Access::Store]);
            let shape = Shape::Scalar(this.element_type());
            let count = this.pick(&[2, 3, 3, 3, 4, 5]);
            let layout = Layout::dense(shape, count);
            let sign = this.sign();
            let seed = this.resize(sign, &this.domain.seeds[0].clone(), Type::I32);
            let scaled = this.scale(&seed, count.into());
            let end = this.domain.points().map(|point| scaled.signed_at(point)).max()? + i64::from(count);
            let wrap = if sign == Sign::Signed { 1 << 31 } else { 1 << 32 };
            let skew = this.pick(&[0, 0, 1, wrap - end]);
            let first = this.add_number(&scaled, skew);

            let mut fields: Vec<i64> = (0..count.into()).collect();
            let mut offsets = Vec::new();
            for &field in &fields {
                let index = this.with_literal(Add, &first, field);
                let wide = this.resize(sign, &index, Type::I64);
                offsets.push(this.scale(&wide, alignment(shape)));
            }
            let is_adjacent = |point| {
                let distances = offsets.iter().map(|it| it.signed_at(point) - offsets[0].signed_at(point));
                distances.eq(layout.fields.iter().copied())
            };
            this.domain.points().all(is_adjacent).then_some(())?;
            let extent = layout.extent(access, &offsets[0], &this.domain.items, &this.domain.active)?;
            let displacement = this.place_array(access, extent, alignment(shape))?;
            let base = this.with_number(Add, &buffer(access), displacement);
            this.rng.shuffle(&mut fields);
            for field in fields {
                let pointer = this.binary(Add, &base, &offsets[field as usize]);
                this.transfer(access, Space::Global, shape, &format!("[{pointer}]"));
            }
            Some(())
        });
    }

    /// A load at an index that depends on data.
    pub(super) fn gather(&mut self) {
        const ELEMENTS: u64 = 256;
        let shape = Shape::Scalar(self.element_type());
        emit!(self, "ubfe.32b %t, %sum, {}, {};", ELEMENTS.ilog2(), self.rng.u8(..8));
        emit!(self, "{}.full.32b %at, %t, {}, %in;", self.pick(&["umad", "smad"]), alignment(shape));
        let address = format!("[%at + {}]", INPUT_BYTES as u64 - ELEMENTS * alignment(shape));
        self.transfer(Access::Load, Space::Global, shape, &address);
    }
}
