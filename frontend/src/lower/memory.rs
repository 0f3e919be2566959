//! Addresses, loads, stores, atomics and fences.

use pisac_ir::{
    Atomic, AtomicOp, BinaryOp, Condition, FloatOp, Op, Order, Scope, Sign, Space, Type, Value, Values,
};

use super::Lowering;
use crate::check::Operand;
use crate::table::{Operation, Qualifiers};

/// The most elements that one access of the IR moves.
pub(super) const ELEMENTS_PER_ACCESS: usize = 8;

/// The type and number of the pieces that an access moves. Narrow elements move as one.
fn access_shape(q: &Qualifiers) -> (Type, usize) {
    let (shape, elements) = (q.ty.shape(), u32::from(q.elements));
    match Type::with_bits(shape.bits() * elements).filter(|_| shape.bits() < 32) {
        Some(whole) => (whole, 1),
        None => (shape.element(), (elements * u32::from(shape.count())) as usize),
    }
}

fn atomic(op: AtomicOp, q: &Qualifiers) -> Op {
    Op::Atomic(Atomic { op, space: q.space, order: q.order, scope: q.scope.unwrap_or(Scope::Gpu) })
}

/// The integer operation that a qualifier of `iatom` or `ired` names.
pub(super) fn combining(operation: Operation) -> BinaryOp {
    match operation {
        Operation::Sub | Operation::Decrement => BinaryOp::Sub,
        Operation::SMin => BinaryOp::SMin,
        Operation::SMax => BinaryOp::SMax,
        Operation::UMin => BinaryOp::UMin,
        Operation::UMax | Operation::AbsMax => BinaryOp::UMax,
        Operation::And => BinaryOp::And,
        Operation::Or => BinaryOp::Or,
        Operation::Xor => BinaryOp::Xor,
        _ => BinaryOp::Add,
    }
}

impl Lowering<'_> {
    pub(super) fn address(&mut self, base: Operand, offset: Operand) -> Value {
        let base = self.read(base);
        if let Operand::Absent = offset {
            return base;
        }
        let offset = self.read(offset);
        let offset = self.ir.resize(Sign::Signed, offset, self.ir.ty(base));
        self.ir.binary(BinaryOp::Add, base, offset)
    }

    pub(super) fn displaced(&mut self, address: Value, bytes: u64) -> Value {
        if bytes == 0 { address } else { self.ir.binary_imm(BinaryOp::Add, address, bytes) }
    }

    /// Loads `count` values from `start` on, with as many `load` instructions as that takes.
    pub(super) fn load_elements(&mut self, load: Op, start: Value, ty: Type, count: usize) -> Values {
        let mut elements = Values::new();
        while elements.len() < count {
            let address = self.displaced(start, elements.len() as u64 * u64::from(ty.bytes()));
            let types = &[ty; ELEMENTS_PER_ACCESS][..ELEMENTS_PER_ACCESS.min(count - elements.len())];
            elements.extend(self.ir.inst(load, &[address], types));
        }
        elements
    }

    pub(super) fn store_elements(&mut self, store: Op, address: Value, elements: &[Value]) {
        let args: Values = std::iter::once(address).chain(elements.iter().copied()).collect();
        self.ir.inst(store, &args, &[]);
    }

    fn store_with(&mut self, store: Op, q: &Qualifiers, operands: &[Operand]) {
        let address = self.address(operands[0], operands[1]);
        let elements = self.read_as(operands[2], access_shape(q).0);
        self.store_elements(store, address, &elements);
    }

    pub(super) fn load(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let address = self.address(operands[1], operands[2]);
        let (ty, count) = access_shape(q);
        let elements = self.ir.inst(Op::Load(q.space), &[address], &[ty; ELEMENTS_PER_ACCESS][..count]);
        if q.elements > 1 {
            self.vector_loads.extend(self.ir.func[self.ir.block].insts.last());
        }
        self.write(operands[0], &elements);
    }

    pub(super) fn load_param(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let &[destination, Operand::KernelParam(index), offset] = operands else {
            unreachable!("the checker allows only a parameter here")
        };
        let offset = if let Operand::Absent = offset { self.ir.i32(0) } else { self.read(offset) };
        let kernel = self.ir.func.kernel.as_ref().expect("the checker allows `ld.param` only in a kernel");
        let size = kernel.params[index as usize].size;
        let (ty, count) = access_shape(q);
        let bytes = ty.bytes() * count as u32;
        let start = self.ir.func.as_const(offset);
        // The widest piece that cannot lie across the end of the parameter.
        let piece = 1 << (ty.bytes() | size | start.unwrap_or(0) as u32).trailing_zeros();
        let may_run_past = match start {
            Some(start) => start < size.into() && start + u64::from(bytes) > size.into(),
            None => size > 0 && bytes > piece,
        };
        let elements = if may_run_past {
            let piece_type = Type::with_bits(8 * piece).expect("a piece has 1 to 8 bytes");
            let steps = (0..bytes).step_by(piece as usize);
            steps.map(|step| self.param_piece(index, size, offset, step, piece_type)).collect()
        } else {
            self.load_elements(Op::LoadParam(index), offset, ty, count)
        };
        self.write(destination, &elements);
    }

    /// The piece at `offset + step` of a parameter of `size` bytes, or undefined bits if that is past
    /// its end. Nothing is read there, since the caller's memory may end with the last parameter.
    fn param_piece(&mut self, index: u32, size: u32, offset: Value, step: u32, ty: Type) -> Value {
        let load = Op::LoadParam(index);
        let last = u64::from(size - ty.bytes());
        let undefined = self.ir.func.undef(ty);
        match self.ir.func.as_const(offset).map(|offset| offset + u64::from(step)) {
            // The interpreter checks that the whole load starts inside.
            _ if step == 0 => self.ir.value(load, &[offset], ty),
            Some(at) if at > last => undefined,
            Some(at) => {
                let at = self.ir.constant(Type::I32, at);
                self.ir.value(load, &[at], ty)
            }
            None => {
                let at = self.displaced(offset, step.into());
                let is_inside = self.ir.compare_imm(Condition::ULe, at, last);
                let clamped = self.ir.binary_imm(BinaryOp::UMin, at, last);
                let loaded = self.ir.value(load, &[clamped], ty);
                self.ir.select(is_inside, loaded, undefined)
            }
        }
    }

    pub(super) fn store(&mut self, q: &Qualifiers, operands: &[Operand]) {
        self.store_with(Op::Store(q.space), q, operands);
    }

    pub(super) fn atomic_load(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let address = self.address(operands[1], operands[2]);
        let (ty, count) = access_shape(q);
        let elements = self.load_elements(atomic(AtomicOp::Load, q), address, ty, count);
        self.write(operands[0], &elements);
    }

    pub(super) fn atomic_store(&mut self, q: &Qualifiers, operands: &[Operand]) {
        self.store_with(atomic(AtomicOp::Store, q), q, operands);
    }

    pub(super) fn atomic_update(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let op = match (q.operation, q.ty.format()) {
            (Operation::CompareExchange, Some(format)) => AtomicOp::FloatCompareExchange(format),
            (Operation::Sub, Some(format)) => AtomicOp::Float(FloatOp::Sub, format),
            (Operation::Min, Some(format)) => AtomicOp::Float(FloatOp::Min, format),
            (Operation::Max, Some(format)) => AtomicOp::Float(FloatOp::Max, format),
            (_, Some(format)) => AtomicOp::Float(FloatOp::Add, format),
            (Operation::CompareExchange, None) => AtomicOp::CompareExchange,
            (Operation::Exchange, None) => AtomicOp::Exchange,
            (Operation::IncrementWrap, None) => AtomicOp::IncrementWrap,
            (Operation::DecrementWrap, None) => AtomicOp::DecrementWrap,
            (operation, None) => AtomicOp::Int(combining(operation)),
        };
        let (ty, count) = access_shape(q);
        let mut args = Values::from_elem(self.address(operands[1], operands[2]), 1);
        for &source in &operands[3..] {
            args.extend(self.read_as(source, ty));
        }
        if matches!(q.operation, Operation::Increment | Operation::Decrement) {
            args.push(self.ir.constant(ty, 1));
        }
        let old = self.ir.inst(atomic(op, q), &args, &[ty; 2][..count]);
        self.write(operands[0], &old);
    }

    pub(super) fn fence(&mut self, q: &Qualifiers) {
        let scope = q.scope.unwrap_or(Scope::Gpu);
        // A sub-group fence names no order.
        let order = if scope == Scope::SubGroup { Order::AcqRel } else { q.order };
        self.ir.inst(Op::Fence(q.space, order, scope), &[], &[]);
    }

    pub(super) fn address_cast(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let op =
            if q.space == Space::Generic { Op::ToGeneric(q.from_space) } else { Op::FromGeneric(q.space) };
        let source = self.read(operands[1]);
        let result = self.ir.value(op, &[source], q.space.address_type());
        self.write(operands[0], &[result]);
    }

    pub(super) fn is_address(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let address = self.read(operands[1]);
        let holds = self.ir.value(Op::IsSpace(q.space), &[address], Type::Pred);
        let mask = self.ir.resize(Sign::Signed, holds, Type::I32);
        self.write(operands[0], &[mask]);
    }
}
