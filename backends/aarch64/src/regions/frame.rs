//! The memory of one call: private variables, and arrays with an element for each work-item.

use pisac_ir::{BinaryOp, Builder, Intrinsic, Op, Sign, Space, Special, Type, Value};

/// Whom the elements of an array belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owners {
    /// There is one, for all.
    Shared,
    SubGroup,
    /// A work-group with at most this many work-items.
    Group(u32),
}

impl Owners {
    pub fn count(self) -> u32 {
        match self {
            Self::Shared => 1,
            Self::SubGroup => pisac_ir::SUBGROUP_SIZE,
            Self::Group(size) => size,
        }
    }

    /// The address of the work-item's element, in an array at `base`.
    pub fn element(self, builder: &mut Builder, base: Value, offset: u64, stride: u64) -> Value {
        let index = match self {
            Self::Shared => return builder.binary_imm(BinaryOp::Add, base, offset),
            Self::SubGroup => builder.value(Op::Special(Special::LaneId), &[], Type::I32),
            Self::Group(_) => Intrinsic::LinearId.read(builder, Type::I32),
        };
        let distance = builder.binary_imm(BinaryOp::Mul, index, stride);
        let element = builder.binary(BinaryOp::Add, base, distance);
        builder.binary_imm(BinaryOp::Add, element, offset)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub bytes: u64,
    pub align: u32,
}

impl Frame {
    /// Returns the offset of the new bytes.
    pub fn reserve(&mut self, bytes: u64, align: u32) -> u64 {
        let offset = self.bytes.next_multiple_of(align.into());
        (self.bytes, self.align) = (offset + bytes, self.align.max(align));
        offset
    }

    pub fn array(&mut self, owners: Owners, ty: Type) -> Array {
        let bytes = u64::from(owners.count() * ty.bytes());
        let align = if owners == Owners::Shared { ty.bytes() } else { 16 };
        Array { base: Intrinsic::Frame, offset: self.reserve(bytes, align), owners, ty }
    }
}

/// A value for each owner. A predicate is kept as a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array {
    pub base: Intrinsic,
    pub offset: u64,
    pub owners: Owners,
    pub ty: Type,
}

impl Array {
    fn element(self, builder: &mut Builder) -> Value {
        let base = self.base.read(builder, Type::I32);
        self.owners.element(builder, base, self.offset, self.ty.bytes().into())
    }

    pub fn load(self, builder: &mut Builder) -> Value {
        let address = self.element(builder);
        let value = builder.value(Op::Load(Space::Private), &[address], self.ty.max(Type::I8));
        match self.ty {
            Type::Pred => builder.compare_imm(pisac_ir::Condition::Ne, value, 0),
            _ => value,
        }
    }

    pub fn store(self, builder: &mut Builder, value: Value) {
        let address = self.element(builder);
        let value = builder.resize(Sign::Unsigned, value, self.ty.max(Type::I8));
        builder.inst(Op::Store(Space::Private), &[address, value], &[]);
    }
}
