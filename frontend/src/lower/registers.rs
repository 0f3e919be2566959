//! Where registers live, and how operands are read and written.

use pisac_ir::{
    Arith, BinaryOp, Loc, Op, ShiftOp, Slot, SlotData, SlotOrigin, Space, Type, UnaryOp, Value, Values,
    Variable,
};
use smallvec::smallvec;

use super::Lowering;
use super::memory::ELEMENTS_PER_ACCESS;
use crate::check::{Operand, Part, RegisterInfo};
use crate::shape::Shape;
use crate::ssa::Var;
use crate::table::Qualifiers;

#[derive(Clone, Copy)]
pub(super) struct Home {
    pub shape: Shape,
    storage: Storage,
}

#[derive(Clone, Copy)]
enum Storage {
    /// One variable for each element, starting with this one.
    Elements(Var),
    /// One `i32` for a packed vector that is only ever written whole.
    Word(Var),
    /// Private memory, for a vector that is indexed dynamically.
    Slot(Slot),
}

/// The elements of a vector that `extract` or `insert` names.
pub(super) fn subvector(vector: Operand, q: &Qualifiers) -> Operand {
    let Part { register, first, .. } = part(vector);
    Operand::Register(Part { register, first: first + q.number, count: q.elements })
}

pub(super) fn part(operand: Operand) -> Part {
    match operand {
        Operand::Register(part) => part,
        _ => unreachable!("the checker allows only a register here"),
    }
}

impl Lowering<'_> {
    /// Finds a home for the next register.
    pub(super) fn house(&mut self, register: &RegisterInfo) {
        let shape = register.shape;
        let storage = if register.is_indexed {
            let (name, loc) = (register.name.to_owned(), register.declaration.start);
            let variable =
                Variable { name, size: shape.bits() / 8, align: Type::I32.bytes(), padding: 0, loc };
            Storage::Slot(self.ir.func.slots.push(SlotData { variable, origin: SlotOrigin::VectorRegister }))
        } else if shape.is_packed() && !register.is_written_in_part {
            Storage::Word(self.variables.declare(Type::I32, 1))
        } else {
            Storage::Elements(self.variables.declare(shape.element(), shape.count()))
        };
        self.homes.push(Home { shape, storage });
    }

    /// The bits of an operand, low ones first, in whatever pieces they are kept in.
    fn pieces(&mut self, operand: Operand) -> Values {
        let Part { register, first, count } = match operand {
            Operand::Register(part) => part,
            Operand::Negated(part) => {
                let predicate = self.read(Operand::Register(part));
                return smallvec![self.ir.unary(UnaryOp::Not, predicate)];
            }
            Operand::Computed(op, ty) => return self.ir.inst(op, &[], &[ty]),
            Operand::Immediate(ty, bits) => return smallvec![self.ir.constant(ty, bits)],
            Operand::Quad { low, is_negative } => {
                let high = if is_negative { u64::MAX } else { 0 };
                return smallvec![self.ir.constant(Type::I64, low), self.ir.constant(Type::I64, high)];
            }
            Operand::Absent => return Values::new(),
            Operand::KernelParam(_) | Operand::Label(_) => {
                unreachable!("the checker allows only a value here")
            }
        };
        let Home { shape, storage } = self.homes[register];
        match storage {
            Storage::Elements(var) => {
                (first..first + count).map(|at| self.variables.read(&mut self.ir, var.plus(at))).collect()
            }
            Storage::Word(var) => {
                let (mut value, mut held) = (self.variables.read(&mut self.ir, var), shape.count());
                while held > count {
                    held /= 2;
                    let half = if first & held == 0 { Arith::Truncate } else { Arith::High };
                    let ty = if self.ir.ty(value) == Type::I32 { Type::I16 } else { Type::I8 };
                    value = self.ir.value(half, &[value], ty);
                }
                smallvec![value]
            }
            Storage::Slot(slot) => {
                let start = self.element_address(slot, first);
                self.load_elements(Op::Load(Space::Private), start, Type::I32, count.into())
            }
        }
    }

    /// Splits or joins pieces of one type until they have type `ty`.
    pub(super) fn regroup(&mut self, mut pieces: Values, ty: Type) -> Values {
        while self.ir.ty(pieces[0]) > ty {
            pieces = pieces.iter().flat_map(|&piece| self.ir.split(piece)).collect();
        }
        while self.ir.ty(pieces[0]) < ty {
            pieces = pieces.chunks(2).map(|pair| self.ir.concat(pair[0], pair[1])).collect();
        }
        pieces
    }

    pub(super) fn read_as(&mut self, operand: Operand, ty: Type) -> Values {
        let pieces = self.pieces(operand);
        self.regroup(pieces, ty)
    }

    /// A scalar, or a packed vector as one `i32`.
    pub(super) fn read(&mut self, operand: Operand) -> Value {
        if let Operand::Register(Part { register, first, count: 1 }) = operand
            && let Storage::Elements(var) = self.homes[register].storage
        {
            return self.variables.read(&mut self.ir, var.plus(first));
        }
        match self.pieces(operand) {
            pieces if pieces.len() == 1 => pieces[0],
            pieces => self.regroup(pieces, Type::I32)[0],
        }
    }

    pub(super) fn read_each(&mut self, operands: &[Operand]) -> Values {
        operands.iter().map(|&operand| self.read(operand)).collect()
    }

    /// The values that carry an operand into or out of a function.
    pub(super) fn read_passed(&mut self, operand: Operand) -> Values {
        match operand {
            Operand::Register(part) => self.read_as(operand, self.shape(part).passed_as().0),
            _ => self.pieces(operand),
        }
    }

    pub(super) fn shape(&self, part: Part) -> Shape {
        let whole = self.homes[part.register].shape;
        match part.count {
            1 => Shape::Scalar(whole.element()),
            count if count == whole.count() => whole,
            count => Shape::Vector(count, whole.element()),
        }
    }

    /// Writes pieces of any one type, which together are as wide as the destination.
    pub(super) fn write(&mut self, destination: Operand, pieces: &[Value]) {
        let Part { register, first, .. } = part(destination);
        let Home { shape, storage } = self.homes[register];
        let kept_as = if let Storage::Word(_) = storage { Type::I32 } else { shape.element() };
        if self.ir.ty(pieces[0]) != kept_as {
            let regrouped = self.regroup(pieces.into(), kept_as);
            return self.write(destination, &regrouped);
        }
        match storage {
            Storage::Elements(var) | Storage::Word(var) => {
                for (at, &value) in (first..).zip(pieces) {
                    self.variables.write(self.ir.block, var.plus(at), value);
                }
            }
            Storage::Slot(slot) => {
                for (at, chunk) in
                    (first..).step_by(ELEMENTS_PER_ACCESS).zip(pieces.chunks(ELEMENTS_PER_ACCESS))
                {
                    let address = self.element_address(slot, at);
                    self.store_elements(Op::Store(Space::Private), address, chunk);
                }
            }
        }
    }

    pub(super) fn copy(&mut self, destination: Operand, source: Operand) {
        let pieces = self.pieces(source);
        self.write(destination, &pieces);
    }

    /// Makes a register unwritten, by the instruction at `loc` or else from its declaration.
    pub(super) fn undefine(&mut self, part: Part, loc: Option<Loc>) {
        let Home { shape, storage } = self.homes[part.register];
        let (ty, count) = match storage {
            Storage::Elements(_) => (shape.element(), part.count),
            Storage::Word(_) => (Type::I32, 1),
            Storage::Slot(_) => return,
        };
        let undefined = match &mut self.annotator {
            Some(annotator) => annotator.unwritten(self.ir.func, part.register, ty, loc),
            None => self.ir.func.undef(ty),
        };
        self.write(Operand::Register(part), &Values::from_elem(undefined, count.into()));
    }

    fn element_address(&mut self, slot: Slot, index: u8) -> Value {
        let start = self.ir.value(Op::SlotAddress(slot), &[], Type::I32);
        self.displaced(start, u64::from(index) * 4)
    }

    /// The interpreter recognises this shape, and checks the index itself.
    fn indexed_address(&mut self, vector: Operand, index: Operand) -> Value {
        let Storage::Slot(slot) = self.homes[part(vector).register].storage else {
            unreachable!("the checker marks every vector that is indexed")
        };
        let start = self.element_address(slot, 0);
        let index = self.read(index);
        let index = self.displaced(index, part(vector).first.into());
        let offset = self.ir.shift_imm(ShiftOp::Left, index, 2);
        self.ir.binary(BinaryOp::Add, start, offset)
    }

    pub(super) fn extract_dynamic(&mut self, operands: &[Operand]) {
        let address = self.indexed_address(operands[1], operands[2]);
        let element = self.ir.value(Op::Load(Space::Private), &[address], Type::I32);
        self.write(operands[0], &[element]);
    }

    pub(super) fn insert_dynamic(&mut self, operands: &[Operand]) {
        let (element, address) = (self.read(operands[1]), self.indexed_address(operands[0], operands[2]));
        self.store_elements(Op::Store(Space::Private), address, &[element]);
    }
}
