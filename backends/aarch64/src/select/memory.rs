//! Loads, stores, atomics and fences, with their addressing modes.

use pisac_ir::BinaryOp as B;
use pisac_ir::{Arith, AtomicOp, Order, ShiftOp, Sign, Type};

use super::{Form, Part, Place, Selector};
use crate::graph::{Node, Nodes};
use crate::isa::Opcode::{self, *};
use crate::isa::Size::{D, S};
use crate::isa::{Class, Size, ordering};
use crate::strips::{Offsets, Op};

impl Selector<'_> {
    pub(super) fn memory(&mut self, node: Node, op: Op, args: &[Node]) -> Place {
        let ty = self.source.ty(node);
        match op {
            Op::Invariant => {}
            Op::Load => {
                let class = if self.banks.prefers_vector(node) { Class::Z } else { Class::X };
                let (form, operands) = self.scalar_load(ty, args[0], class);
                let value = self.push(form, &operands)[0];
                return if class == Class::Z { Place::Z([value; 2]) } else { Place::X(value) };
            }
            Op::Store => self.scalar_store(args[0], args[1]),
            Op::LoadStrip { strip, fields } => {
                return self.load_strip(node, strip.into(), fields.into(), args);
            }
            Op::StoreStrip { strip } => self.store_strip(strip.into(), args),
            Op::Gather(form) => return self.gather(ty, form, args),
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
    pub(super) fn invariant(&mut self, node: Node, class: Class) -> Node {
        let (form, operands) = self.scalar_load(self.source.ty(node), self.source[node].args[0], class);
        self.make(form, &operands)
    }

    /// The first of `forms` that can add the constant part of `address`, and the register to add it to.
    fn with_offset(&mut self, forms: &[Form], address: Node) -> (Form, Node) {
        let folded = self.source.as_with_const(address, Arith::Binary(B::Add)).and_then(|(base, offset)| {
            let fits = |form: &&Form| Form { size: form.source, ..**form }.holding(offset as i64).is_some();
            Some((forms.iter().find(fits)?.imm(offset as i64), base))
        });
        let (form, base) = folded.unwrap_or((forms[0], address));
        (form, self.x(base))
    }

    /// The base and the index, if `address` adds a number of elements and nothing else needs the sum.
    fn as_indexed(&mut self, address: Node, element: Size) -> Option<[Node; 2]> {
        let (Arith::Binary(B::Add), &[base, distance]) =
            self.source.as_arith(address).filter(|_| self.uses[address] <= 2)?
        else {
            return None;
        };
        let index = match self.source.as_with_const(distance, Arith::Shift(ShiftOp::Left)) {
            _ if element == Size::B => Some(distance).filter(|&index| {
                self.source.as_arith(index).is_none() && self.source.as_const(index).is_none()
            }),
            shifted => shifted.filter(|&(_, count)| count == element as u64).map(|(index, _)| index),
        };
        let index =
            index.filter(|&index| !matches!(self.source.as_arith(index), Some((Arith::Extend(_), _))))?;
        Some([self.x(base), self.x(index)])
    }

    fn scalar_load(&mut self, ty: Type, address: Node, class: Class) -> (Form, Nodes) {
        let size = Size::of(ty);
        if class == Class::Z {
            let (form, base) = self.with_offset(&[Ld1r.of(size.max(S)).source(size)], address);
            return (form, Nodes::from_slice(&[self.all_lanes(), base]));
        }
        let (form, base) = self.with_offset(&[Ldr.of(size), Ldur.of(size)], address);
        (form, Nodes::from_slice(&[base]))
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

    /// The form and the operands after the data, for one register or structure of a contiguous access.
    fn contiguous(
        &mut self,
        [plain, indexed]: [Opcode; 2],
        strip: usize,
        fields: usize,
        args: &[Node],
        part: Part,
    ) -> (Form, Nodes) {
        let (element, mask) = (part.size(), self.mask_for(args[0], part));
        let form = |opcode: Opcode| opcode.of(element.max(S)).source(element);
        let is_alone = strip == 0 && fields == 1 && element != D && self.source[args[0]].kind.is_vector;
        if let Some([base, index]) = is_alone.then(|| self.as_indexed(args[1], element)).flatten() {
            return (form(indexed), Nodes::from_slice(&[mask, base, index]));
        }
        let registers = if element == D { 2 * strip + part.half } else { strip };
        (form(plain).imm((registers * fields) as i64), Nodes::from_slice(&[mask, self.x(args[1])]))
    }

    fn load_strip(&mut self, node: Node, strip: usize, fields: usize, args: &[Node]) -> Place {
        let ty = self.source.ty(node);
        let is_signed = ty < Type::I32 && self.banks.loaded_sign(self.source, node) == Some(Sign::Signed);
        let opcodes =
            if is_signed { [Ld1s, Ld1sIndexed] } else { [[Ld1, Ld2, Ld3, Ld4][fields - 1], Ld1Indexed] };
        let halves: Vec<Nodes> = parts(ty)
            .map(|part| {
                let (form, operands) = self.contiguous(opcodes, strip, fields, args, part);
                self.push(form, &operands)
            })
            .collect();
        for (field, result) in self.source.results(node).into_iter().enumerate() {
            self.places[result] = Place::Z([halves[0][field], halves[halves.len() - 1][field]]);
        }
        self.places[node]
    }

    fn store_strip(&mut self, strip: usize, args: &[Node]) {
        let fields = &args[2..];
        for part in parts(self.source.ty(fields[0])) {
            let opcodes = [[St1, St2, St3, St4][fields.len() - 1], St1Indexed];
            let (form, address) = self.contiguous(opcodes, strip, fields.len(), args, part);
            let operands: Nodes =
                fields.iter().map(|&field| self.z(field, part.half)).chain(address).collect();
            self.push(form, &operands);
        }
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
    ) -> Vec<(Form, [Node; 3])> {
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
        let loaded: Nodes =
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
        let mut operands: Nodes = args[1..].iter().chain(&args[..1]).map(|&arg| self.x(arg)).collect();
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
fn parts(ty: Type) -> impl Iterator<Item = Part> {
    (0..=usize::from(ty == Type::I64)).map(move |half| Part { ty, half, is_packed: false })
}
