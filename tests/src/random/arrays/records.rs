//! Loads and stores that neighbour and overlap each other, within a record that one work-item owns.

use pisac_frontend::Shape;
use pisac_ir::BinaryOp::URem;
use pisac_ir::{Sign, Type};

use super::access::{Address, alignment};
use super::{Access, Index};
use crate::random::generator::{Generator, WORD, emit};

/// An array of the output that `%id` indexes. Several statements may use it.
#[derive(Clone, Copy)]
pub(crate) struct Records {
    pub start: usize,
    pub stride: u64,
}

impl Generator {
    fn new_records(&mut self, stride: u64) -> Option<Records> {
        let bytes = (self.id_limit() * stride).next_multiple_of(32);
        Some(Records { start: self.reserve_output(bytes as usize)?, stride })
    }

    /// The work-item's own record, perhaps reached from that of a neighbour.
    fn own_record(&mut self, records: Records) -> Address {
        let skew = self.pick(&[0, 0, 0, 1, 3]);
        let index = if skew == 0 { self.id() } else { self.add_number(&self.id(), skew) };
        let offset = self.byte_offset(&index, records.stride);
        self.address(Access::Store, &offset, records.start as i64 - skew * records.stride as i64)
    }

    /// A number below `limit` that is not known to the compiler.
    fn hidden_slot(&mut self, limit: u64) -> Index {
        let counter = self.domain.seeds[self.domain.seeds.len() - 1].clone();
        match self.rng.u8(..3) {
            _ if self.domain.points().all(|point| counter.at(point) < limit) => counter,
            0 => self.with_literal(URem, &counter, limit as i64),
            _ => {
                let slot = self.rng.u64(..limit);
                self.number(Type::I32, slot as i64)
            }
        }
    }

    pub(super) fn access_record(&mut self) {
        if self.records.is_empty() || self.one_in(4) {
            let stride = self.pick(&[4, 8, 12, 16, 16, 24]);
            let new = self.new_records(stride);
            self.records.extend(new);
        }
        if self.records.is_empty() {
            return;
        }
        let records = self.pick(&self.records.clone());
        let common = self.own_record(records);
        let usual = self.element_type();
        for _ in 0..self.rng.u8(3..=7) {
            self.group(|this| {
                let address = if this.one_in(4) { this.own_record(records) } else { common.clone() };
                let ty = if this.one_in(3) { this.element_type() } else { usual };
                this.access_field(records, address, ty);
            });
        }
    }

    fn access_field(&mut self, records: Records, mut address: Address, ty: Type) {
        let mut shape = if self.one_in(4) { self.vector_of(ty) } else { Shape::Scalar(ty) };
        if u64::from(shape.bits() / 8) > records.stride || !records.stride.is_multiple_of(alignment(shape)) {
            shape = WORD;
        }
        let align = alignment(shape);
        let slots = (records.stride - u64::from(shape.bits() / 8)) / align + 1;
        let mut offset = self.rng.u64(..slots) * align;
        if self.one_in(4) {
            let slot = self.hidden_slot(slots);
            let slot = self.resize(Sign::Unsigned, &slot, Type::I64);
            let moved = self.fresh(Shape::Scalar(Type::I64));
            emit!(self, "umad.64b {moved}, {slot}, {align}, {};", address.register);
            address.register = moved;
            offset = 0;
        }
        let access = self.pick(&[Access::Load, Access::Store]);
        self.transfer(access, address.space, shape, &address.at(offset as i64));
    }

    /// Ends a kernel that has no cell for its checksum.
    pub fn store_sum(&mut self, records: Records) {
        let address = self.own_record(records);
        emit!(self, "st.{}.32b {}, %sum;", address.space, address.at(0));
    }

    pub fn records_for_sums(&mut self) -> Records {
        self.new_records(4).expect("the output is still empty")
    }
}
