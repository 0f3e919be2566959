//! Computes planned addresses, and tests their preconditions.

use pisac_ir::BinaryOp::{Add, And, Mul, Or};
use pisac_ir::{Condition, ShiftOp, Sign, Type};
use smallvec::SmallVec;

use super::op::{Kind, Offsets, Op};
use super::pass::Pass;
use super::room::Line;
use crate::graph::Node;
use crate::plan::{Address, Index, OffsetVector, PerLane, Precondition, Repetition};

/// A loop with at most so many accesses keeps a pointer for each, which saves adding its offset every time.
const MAX_POINTERS: usize = 8;

/// The addresses of one strip, as a gather takes them.
#[derive(Clone, Copy)]
pub struct Spread {
    pub pointer: Node,
    pub offsets: Node,
    pub form: Offsets,
}

impl Pass<'_, '_> {
    /// The address at the first lane of the first strip, without any index, plus `displacement`.
    pub fn pointer(&mut self, address: &Address, displacement: i64) -> Node {
        let mut terms =
            SmallVec::<[Node; 8]>::from_iter(address.is_in_workspace.then(|| self.graph.context()));
        let mut offset = address.offset.wrapping_add(displacement) as u64;
        for part in &address.parts {
            if part.sum.ty == Type::I64 && part.scale == 1 {
                let (more, constant) = self.values.terms(self.graph, &part.sum);
                terms.extend(more);
                offset = offset.wrapping_add(constant);
            } else {
                let narrow = self.values.sum(self.graph, &part.sum);
                terms.push(self.scaled(narrow, part.sign, part.scale));
            }
        }
        match &address.per_lane {
            PerLane::Stride(0) | PerLane::Index(_) => {}
            &PerLane::Stride(stride) => {
                if self.body.accesses.len() <= MAX_POINTERS && self.known_lanes().is_none() {
                    terms.push(self.graph.constant(Type::I64, std::mem::take(&mut offset)));
                }
                terms.push(self.graph.binary_imm(Mul, self.position.offset, stride as u64));
            }
            PerLane::Repeated(repetition) => {
                let Index { sign, scale, .. } = repetition.index;
                let first = self.first_index(repetition);
                let skipped = self.graph.shift(ShiftOp::Right, self.position.offset, repetition.shift);
                terms.push(self.scaled(first, sign, scale));
                terms.push(self.graph.binary_imm(Mul, skipped, repetition.stride()));
            }
        }
        let sum = self.graph.total(terms, Type::I64);
        self.graph.binary_imm(Add, sum, offset)
    }

    fn scaled(&mut self, index: Node, sign: Sign, scale: u64) -> Node {
        let wide = self.graph.resize(sign, index, Type::I64);
        self.graph.binary_imm(Mul, wide, scale)
    }

    /// The index of a repetition at the first lane of the run.
    fn first_index(&mut self, repetition: &Repetition) -> Node {
        let id = self.first_lane(repetition.id);
        let shifted = self.graph.shift(ShiftOp::Right, id, repetition.shift);
        let scaled = self.graph.binary_imm(Mul, shifted, repetition.factor);
        let rest = self.values.sum(self.graph, &repetition.rest);
        self.graph.binary(Add, scaled, rest)
    }

    pub fn spread(&mut self, address: &Address, displacement: i64, element: Type, strip: usize) -> Spread {
        let OffsetVector { ty, factor, is_scaled } = address.offset_vector(element);
        let mut pointer = self.pointer(address, displacement);
        match address.per_lane {
            PerLane::Stride(stride) => {
                let lanes = self.strip_lanes();
                let step = self.graph.binary_imm(Mul, lanes, stride as u64);
                for _ in 0..strip {
                    pointer = self.graph.binary(Add, pointer, step);
                }
                Spread {
                    pointer,
                    offsets: self.graph.ramp(ty, stride),
                    form: Offsets { sign: Sign::Signed, is_scaled },
                }
            }
            PerLane::Index(Index { value, sign, .. }) => {
                let lanes = self.lanes(value, strip);
                let offsets = self.graph.resize(sign, lanes, ty);
                Spread {
                    pointer,
                    offsets: self.graph.binary_imm(Mul, offsets, factor),
                    form: Offsets { sign, is_scaled },
                }
            }
            PerLane::Repeated(_) => unreachable!("a repetition is never gathered"),
        }
    }

    /// Whether the precondition of the improved `address` holds in this run.
    pub fn holds(&mut self, precondition: &Precondition, address: &Address) -> Node {
        let length = self.position.length;
        match (precondition, &address.per_lane) {
            (Precondition::NoWrap(index), _) => {
                let line = self.values.line(self.graph, index.value);
                self.graph.stays_unwrapped(line, index.sign, length)
            }
            (Precondition::RepeatsUnwrapped, PerLane::Repeated(repetition)) => {
                let id = self.values.line(self.graph, repetition.id);
                let index = Line { first: self.first_index(repetition), stride: repetition.factor as i64 };
                let is_id_safe = self.graph.stays_unwrapped(id, Sign::Unsigned, length);
                let is_index_safe = self.graph.stays_unwrapped(index, repetition.index.sign, length);
                self.graph.binary(And, is_id_safe, is_index_safe)
            }
            (Precondition::RepeatsUnwrapped, _) => unreachable!("the address repeats"),
            (Precondition::Narrow { rows, column, width }, _) => {
                let strips = self.all_strips(*rows);
                let union =
                    strips.into_iter().reduce(|a, b| self.graph.binary(Or, a, b)).expect("there is a strip");
                let any_row = self.graph.pure(Op::Reduce(Or), Kind::I32, &[union]);
                let column = self.values.sum(self.graph, column);
                let both = self.graph.binary(Or, any_row, column);
                self.graph.compare_imm(Condition::ULt, both, 1 << width)
            }
        }
    }
}
