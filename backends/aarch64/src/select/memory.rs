//! Loads, stores, atomics and fences, with their addressing modes.

use pisac_ir::BinaryOp as B;
use pisac_ir::{Arith, AtomicOp, Order, ShiftOp, Sign, Type};

use super::{Part, Place, Regs, Selector};
use crate::graph::Node;
use crate::isa::Opcode::{self, *};
use crate::isa::Size::{D, S};
use crate::isa::{Class, Form, Reg, Size, ordering};
use crate::machine::Action;
use crate::vector::{Offsets, Op};

impl Selector<'_> {
    pub(super) fn memory(&mut self, node: Node, op: Op, args: &[Node]) -> Place {
        match op {
            Op::Invariant => {}
            Op::Load => {
                let class = if self.banks.prefers_vector(node) { Class::Z } else { Class::X };
                let (form, operands) = self.scalar_load(node, class);
                let value = self.push(form, &operands)[0];
                return if class == Class::Z { Place::Z([value; 2]) } else { Place::X(value) };
            }
            Op::Store => self.scalar_store(args[0], args[1]),
            Op::LoadQuad => {
                let (form, base) = self.with_offset(&[QLdr.of(D), QLdur.of(D)], args[0]);
                return Place::Z([self.push(form, &[base])[0]; 2]);
            }
            Op::StoreQuad => {
                let forms = if args.len() == 2 { &[QStr.of(D), QStur.of(D)][..] } else { &[QStp.of(D)] };
                let (form, base) = self.with_offset(forms, args[0]);
                let quads = args[1..].iter().map(|&quad| self.z(quad, 0));
                let operands: Regs = quads.chain([base]).collect();
                self.push(form, &operands);
            }
            Op::LoadStrip { strip, fields } => {
                return self.load_strip(node, strip.into(), fields.into(), args);
            }
            Op::StoreStrip { strip } => self.store_strip(strip.into(), args),
            Op::LoadSpaced(spacing) => {
                return Place::Z([self.load_spaced(self.source.ty(node), spacing, args); 2]);
            }
            Op::StoreSpaced(spacing) => self.store_spaced(spacing, args),
            Op::Gather(form) => return self.gather(self.source.ty(node), form, args),
            Op::Scatter(form) => self.scatter(form, args),
            Op::Atomic(op, order) => return self.atomic(node, op, order, args),
            Op::Fence(order) => {
                drop(self.push(if order == Order::Acquire { DmbLoads } else { Dmb }.of(S), &[]))
            }
            _ => unreachable!("{op:?} needs no code"),
        }
        Place::Anywhere
    }

    /// Loads into the kind of register that wants the value.
    pub(super) fn invariant(&mut self, node: Node, class: Class) -> Reg {
        let (form, operands) = self.scalar_load(node, class);
        self.code.pure(Action::InvariantLoad(form), class, &operands)
    }

    /// The first of `forms` that can add the constant part of `address`, and the register to add it to.
    fn with_offset(&mut self, forms: &[Form], address: Node) -> (Form, Reg) {
        let folded = self.source.as_with_const(address, Arith::Binary(B::Add)).and_then(|(base, offset)| {
            Some((forms.iter().find_map(|form| form.holding(offset as i64))?, base))
        });
        let (form, base) = folded.unwrap_or((forms[0], address));
        (form, self.x(base))
    }

    /// The base and the index, if `address` adds a number of elements and little else needs the sum.
    pub(super) fn as_indexed(&self, address: Node, element: Size) -> Option<[Node; 2]> {
        let (Arith::Binary(B::Add), &[a, b]) =
            self.source.as_arith(address).filter(|_| self.uses[address] <= 2)?
        else {
            return None;
        };
        let indexed = |base: Node, distance: Node| match self
            .source
            .as_with_const(distance, Arith::Shift(ShiftOp::Left))
        {
            Some((index, count)) if count == element as u64 => Some([base, index]),
            _ => (element == Size::B && self.source.as_const(distance).is_none()).then_some([base, distance]),
        };
        indexed(a, b).or_else(|| indexed(b, a).filter(|_| element != Size::B))
    }

    fn scalar_load(&mut self, node: Node, class: Class) -> (Form, Regs) {
        let (size, address) = (Size::of(self.source.ty(node)), self.source[node].args[0]);
        if class == Class::Z && self.banks.is_broadcast(node) {
            return self.broadcast_load(size, address);
        }
        let (offset_forms, [by_x, by_unsigned, by_signed]) = match class {
            Class::Z => (&[FLdr.of(size)][..], [FLdrIndexed, FLdrUxtw, FLdrSxtw]),
            _ => (&[Ldr.of(size), Ldur.of(size)][..], [LdrIndexed, LdrUxtw, LdrSxtw]),
        };
        if let Some([base, index]) = self.as_indexed(address, size) {
            let (opcode, index) = match self.source.as_arith(index) {
                Some((Arith::Extend(sign), &[narrow])) if self.source.ty(narrow) == Type::I32 => {
                    (if sign == Sign::Signed { by_signed } else { by_unsigned }, narrow)
                }
                _ => (by_x, index),
            };
            return (opcode.of(size), Regs::from_slice(&[self.x(base), self.x(index)]));
        }
        let (form, base) = self.with_offset(offset_forms, address);
        (form, Regs::from_slice(&[base]))
    }

    /// The offset has only six bits, so neighbouring loads share the rest of theirs.
    fn broadcast_load(&mut self, size: Size, address: Node) -> (Form, Regs) {
        let (form, all) = (Ld1r.of(size.max(S)).source(size), self.all_lanes());
        let element = u64::from(size.bytes());
        let parts = self
            .source
            .as_with_const(address, Arith::Binary(B::Add))
            .filter(|(_, offset)| offset % element == 0);
        let parts = parts.and_then(|(base, offset)| {
            let near = offset % (64 * element);
            Some((base, AddImm.of(D).holding((offset - near) as i64)?, near))
        });
        let Some((base, far, near)) = parts else {
            return (form, Regs::from_slice(&[all, self.x(address)]));
        };
        let base = self.x(base);
        let base = if far.imm == 0 { base } else { self.make(far, &[base]) };
        (form.imm(near as i64), Regs::from_slice(&[all, base]))
    }

    fn scalar_store(&mut self, address: Node, value: Node) {
        let size = Size::of(self.source.ty(value));
        let (forms, data) = match self.places[value] {
            Place::Z([z, _]) => (&[FStr.of(size)][..], z),
            _ => (&[Str.of(size), Stur.of(size)][..], self.x_or_zero(value)),
        };
        let (form, base) = self.with_offset(forms, address);
        self.push(form, &[data, base]);
    }

    /// The form, mask, base and offsets of each instruction of a gather or scatter. There are two if the
    /// elements or the offsets have 64 bits. `opcodes` are for unsigned, signed and wide offsets, each
    /// unscaled and scaled.
    fn scattered(
        &mut self,
        opcodes: [[Opcode; 2]; 3],
        ty: Type,
        form: Offsets,
        args: &[Node],
    ) -> Vec<(Form, [Reg; 3])> {
        let is_wide = self.source.ty(args[2]) == Type::I64;
        let opcode = opcodes[if is_wide { 2 } else { usize::from(form.sign == Sign::Signed) }]
            [usize::from(form.is_scaled)];
        let lane = if is_wide { Type::I64 } else { ty.max(Type::I32) };
        let instruction = |part: Part| {
            let offsets = self.z(args[2], part.half);
            let offsets = if lane == Type::I64 && !is_wide {
                self.unpack(offsets, Sign::Unsigned, part.half)
            } else {
                offsets
            };
            (
                opcode.of(part.size()).source(Size::of(ty)),
                [self.mask_for(args[0], part), self.x(args[1]), offsets],
            )
        };
        parts(lane).map(instruction).collect()
    }

    fn gather(&mut self, ty: Type, form: Offsets, args: &[Node]) -> Place {
        let opcodes =
            [[GatherUxtw, GatherUxtwScaled], [GatherSxtw, GatherSxtwScaled], [Gather, GatherScaled]];
        let instructions = self.scattered(opcodes, ty, form, args);
        let loaded: Regs =
            instructions.into_iter().map(|(form, operands)| self.push(form, &operands)[0]).collect();
        Place::Z(match loaded[..] {
            [low, high] if ty == Type::I64 => [low, high],
            [_, _] => [self.make(ZUzp1.of(S), &loaded); 2],
            _ => [loaded[0]; 2],
        })
    }

    fn scatter(&mut self, form: Offsets, args: &[Node]) {
        let opcodes =
            [[ScatterUxtw, ScatterUxtwScaled], [ScatterSxtw, ScatterSxtwScaled], [Scatter, ScatterScaled]];
        let ty = self.source.ty(args[3]);
        for (half, (form, [mask, base, offsets])) in
            self.scattered(opcodes, ty, form, args).into_iter().enumerate()
        {
            let data = self.z(args[3], half);
            let data = if form.size == D && ty != Type::I64 {
                self.unpack(data, Sign::Unsigned, half)
            } else {
                data
            };
            self.push(form, &[data, mask, base, offsets]);
        }
    }

    fn atomic(&mut self, node: Node, op: AtomicOp, order: Order, args: &[Node]) -> Place {
        let size = Size::of(self.source.ty(node));
        let mut operands: Regs = args[1..].iter().chain(&args[..1]).map(|&arg| self.x(arg)).collect();
        let ordered = |opcode: Opcode| opcode.of(size).imm(ordering(order));
        let form = match op {
            AtomicOp::Load => if order.acquires() { Ldar } else { Ldr }.of(size),
            AtomicOp::Store => if order.releases() { Stlr } else { Str }.of(size),
            AtomicOp::CompareExchange => ordered(if args.len() == 5 { Casp } else { Cas }),
            AtomicOp::Int(op @ (B::Sub | B::And)) => {
                operands[0] = self.make(if op == B::Sub { Neg } else { Mvn }.of(size.max(S)), &operands[..1]);
                ordered(if op == B::Sub { Ldadd } else { Ldclr })
            }
            AtomicOp::Int(B::Add) => ordered(Ldadd),
            AtomicOp::Int(B::Or) => ordered(Ldset),
            AtomicOp::Int(B::Xor) => ordered(Ldeor),
            AtomicOp::Int(B::SMin) => ordered(Ldsmin),
            AtomicOp::Int(B::SMax) => ordered(Ldsmax),
            AtomicOp::Int(B::UMin) => ordered(Ldumin),
            AtomicOp::Int(B::UMax) => ordered(Ldumax),
            AtomicOp::Exchange => ordered(Swp),
            _ => unreachable!("{op:?} is expanded"),
        };
        let old = self.push(form, &operands);
        for (result, old) in self.source.results(node).into_iter().zip(old) {
            self.places[result] = Place::X(old);
        }
        self.places[node]
    }
}

/// The registers of a vector of `ty`.
pub(super) fn parts(ty: Type) -> impl Iterator<Item = Part> {
    (0..=usize::from(ty == Type::I64)).map(move |half| Part { ty, half, is_packed: false })
}
