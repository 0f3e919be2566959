//! Vectors whose lanes have 8 or 16 bits, and their conversion to and from wider ones.

use pisac_ir::{Arith, BinaryOp, Type};

use super::{Part, Place, Regs, Selector};
use crate::graph::Node;
use crate::isa::Opcode::{self, *};
use crate::isa::Size::{self, B, H, S};
use crate::isa::{Form, Reg};
use crate::vector::{Op, Packing};

pub(super) fn packed(ty: Type) -> Part {
    Part { ty, half: 0, is_packed: true }
}

impl Selector<'_> {
    pub(super) fn packed(&mut self, node: Node, op: Op, args: &[Node]) -> Place {
        let z = match op {
            Op::Packed(arith @ (Arith::Compare(_) | Arith::FloatCompare(..)), lane) => {
                let all = self.all(packed(lane));
                return Place::P(self.compare_part(arith, args, all, packed(lane)));
            }
            Op::Packed(arith, lane) if self.source.ty(node) == Type::Pred => {
                let opcode = match arith {
                    Arith::Binary(BinaryOp::And) => PAnd,
                    Arith::Binary(BinaryOp::Or) => POrr,
                    Arith::Binary(_) => PEor,
                    _ => PNot,
                };
                let all = self.all(packed(lane));
                let operands: Regs = [all].into_iter().chain(args.iter().map(|&arg| self.p(arg))).collect();
                return Place::P(self.make(opcode.of(S), &operands));
            }
            Op::Packed(Arith::Select, lane) => {
                let mask = self.p(args[0]);
                self.under(ZSel.of(Size::of(lane)), mask, &args[1..], packed(lane))
            }
            Op::Packed(arith, lane) => self.elementwise(arith, args, packed(lane)),
            Op::AllPacked(lane) => return Place::P(self.all(packed(lane))),
            Op::AddByteProduct => self.add_byte_product(args),
            Op::LoadPacked(packing) => {
                for (result, z) in self.source.results(node).into_iter().zip(self.load_packed(packing, args))
                {
                    self.places[result] = Place::Z([z; 2]);
                }
                return self.places[node];
            }
            Op::StorePacked(packing) => {
                self.store_packed(packing, args);
                return Place::Anywhere;
            }
            _ => unreachable!("{op:?} is not packed"),
        };
        Place::Z([z; 2])
    }

    fn add_byte_product(&mut self, args: &[Node]) -> Reg {
        let part = packed(Type::I16);
        if self.features.has(ZUmlalb) {
            return self.on_z(ZUmlalb.of(H), args, part);
        }
        let low_byte = self.splat(Type::I16, 0xff);
        let [a, b] = [args[1], args[2]].map(|factor| {
            let factor = self.z(factor, 0);
            self.make(ZAnd.of(H), &[factor, low_byte])
        });
        let operands = [self.all(part), self.z(args[0], 0), a, b];
        self.make(ZMlaM.of(H), &operands)
    }

    fn load_packed(&mut self, packing: Packing, args: &[Node]) -> Regs {
        let instructions = self.packed_instructions([Ld1, Ld3], packing, args);
        let loaded: Regs =
            instructions.into_iter().flat_map(|(form, operands)| self.push(form, &operands)).collect();
        let fields = match packing.fields {
            3 if packing.vectors() == 1 => self.untied(&loaded),
            _ => self.deinterleave(&loaded, Size::of(packing.element)),
        };
        wider_lanes(packing).fold(fields, |narrow, size| {
            let halves = |&z: &Reg| [ZUunpklo, ZUunpkhi].map(|opcode| self.make(opcode.of(size), &[z]));
            narrow.iter().flat_map(halves).collect()
        })
    }

    fn store_packed(&mut self, packing: Packing, args: &[Node]) {
        let vectors: Regs = args[2..].iter().map(|&vector| self.z(vector, 0)).collect();
        let fields = wider_lanes(packing).rev().fold(vectors, |wide, size| {
            wide.chunks(2).map(|pair| self.make(ZUzp1.of(if size == S { H } else { B }), pair)).collect()
        });
        let (stored, each) = match packing.fields {
            3 => (self.untied(&fields), 3),
            _ => (self.interleave([ZZip1, ZZip2], &fields, Size::of(packing.element)), 1),
        };
        let instructions = self.packed_instructions([St1, St3], packing, args);
        for (vectors, (form, operands)) in stored.chunks(each).zip(instructions) {
            self.push(form, &[vectors, &operands].concat());
        }
    }

    /// The form, mask and base of each instruction of an access.
    fn packed_instructions(
        &mut self,
        [single, triple]: [Opcode; 2],
        Packing { index, fields, element, lane }: Packing,
        args: &[Node],
    ) -> Vec<(Form, [Reg; 2])> {
        let (fields, lane) = (usize::from(fields), if fields == 1 { lane } else { element });
        let mask = if fields == 1 { self.p(args[0]) } else { self.all(packed(lane)) };
        let base = self.x(args[1]);
        let (opcode, count, reach) = if fields == 3 { (triple, 1, 24) } else { (single, fields, 8) };
        let instruction = |register: usize| {
            let (base, rest) = self.within_reach(base, fields * usize::from(index) + register, reach);
            (opcode.of(Size::of(lane)).source(Size::of(element)).imm(rest), [mask, base])
        };
        (0..count).map(instruction).collect()
    }
}

/// The sizes through which the elements of a structure pass on their way to its lanes.
fn wider_lanes(packing: Packing) -> impl DoubleEndedIterator<Item = Size> {
    let is_passed = move |&ty: &Type| packing.fields > 1 && packing.element < ty && ty <= packing.lane;
    [Type::I16, Type::I32].into_iter().filter(is_passed).map(Size::of)
}
