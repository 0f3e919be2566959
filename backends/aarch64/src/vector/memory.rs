//! Loads and stores, by each [`Strategy`].

use pisac_ir::BinaryOp::{Add, And, Mul, Sub};
use pisac_ir::{Arith, ShiftOp, Sign, Type, Value};
use smallvec::SmallVec;

use super::address::Spread;
use super::op::{Kind, Op, Packing, Spacing, Strips};
use super::pass::Pass;
use super::turns::Results;
use super::values::Bundle;
use crate::graph::{Node, Nodes};
use crate::plan::{Access, Address, PerLane, QUAD, Strategy};

/// Half of what `ldr` and `str` of a 128-bit vector can add to an address.
const MAX_FOLDED_OFFSET: i64 = 2048;

/// The strips of each field. A store loads none.
type Fields = SmallVec<[Bundle; 4]>;

/// A load or a store at one form of its address.
#[derive(Clone, Copy)]
struct Transfer<'a> {
    access: &'a Access,
    address: &'a Address,
    /// Empty for a load.
    stored: &'a [Value],
}

impl Transfer<'_> {
    fn field_offset(self, field: usize) -> i64 {
        i64::from(self.access.element.bytes()) * field as i64
    }

    fn loaded_count(self) -> usize {
        if self.stored.is_empty() { self.access.fields } else { 0 }
    }

    fn nothing_loaded(self) -> Fields {
        Fields::from_elem(Bundle::new(), self.loaded_count())
    }

    fn stride(self) -> i64 {
        self.address.stride().expect("the strategy needs a stride")
    }
}

fn add_strip(loaded: &mut [Bundle], strip: Nodes) {
    for (field, node) in loaded.iter_mut().zip(strip) {
        field.push(node);
    }
}

impl Pass<'_, '_> {
    /// Makes the body's access with this index.
    pub fn load_or_store(&mut self, index: usize) {
        let access = &self.body.accesses[index];
        let choice = self.version.choices[index];
        let data = &self.body.func[access.inst];
        let general = Transfer { access, address: &access.address, stored: &data.args[1..] };
        let loaded = match choice.otherwise.zip(access.improved.as_ref()) {
            None => self.transfer(choice.strategy, general),
            Some((otherwise, (address, precondition))) => {
                let holds = self.holds(precondition, address);
                self.one_of(holds, [(choice.strategy, Transfer { address, ..general }), (otherwise, general)])
            }
        };
        for (&result, strips) in data.results.iter().zip(loaded) {
            self.values.nodes[result] = strips;
        }
    }

    /// The first way if the condition holds, and otherwise the second, out of line.
    fn one_of(&mut self, condition: Node, ways: [(Strategy, Transfer); 2]) -> Fields {
        let transfer = ways[0].1;
        let kind = Kind::vector(transfer.access.element);
        let variables: Vec<_> =
            (0..transfer.loaded_count() * self.version.strips).map(|_| self.graph.variable(kind)).collect();
        let sides = self.graph.branch(condition);
        let after = self.graph.new_block();
        self.graph.flow.blocks[sides[1]].is_cold = true;
        for (side, (strategy, transfer)) in sides.into_iter().zip(ways) {
            self.graph.enter(side);
            for (&variable, node) in
                variables.iter().zip(self.transfer(strategy, transfer).into_iter().flatten())
            {
                self.graph.write(variable, node);
            }
            self.graph.jump(after);
        }
        self.graph.enter(after);
        let read = |field: &[_]| field.iter().map(|&variable| self.graph.read(variable)).collect();
        variables.chunks(self.version.strips).map(read).collect()
    }

    fn transfer(&mut self, strategy: Strategy, transfer: Transfer) -> Fields {
        match strategy {
            Strategy::Scalar => self.scalar(transfer),
            Strategy::Contiguous => self.contiguous(transfer, 0..transfer.access.fields),
            Strategy::PerField => (0..transfer.access.fields)
                .flat_map(|field| self.contiguous(transfer, field..field + 1))
                .collect(),
            Strategy::FullRegisters => self.full_registers(transfer),
            Strategy::Spaced => self.spaced(transfer),
            Strategy::Reversed => self.reversed(transfer),
            Strategy::Repeated => self.repeated_load(transfer),
            Strategy::Gather => self.scattered(transfer),
            Strategy::LaneByLane => self.each_lane(transfer),
            _ => unreachable!("{strategy} is not for a plain access"),
        }
    }

    fn scalar(&mut self, transfer: Transfer) -> Fields {
        let pointer = self.pointer(transfer.address, 0);
        let elements = self.body.func[transfer.access.inst].elements();
        let mut loaded = Fields::new();
        for (chunk, first) in elements.chunks(QUAD).zip((0..).step_by(QUAD)) {
            let address = self.graph.binary_imm(Add, pointer, transfer.field_offset(first) as u64);
            if transfer.stored.is_empty() {
                self.load_together(chunk, address);
                let scalars = move_scalars(self.graph, transfer, address, chunk.len(), &[]);
                loaded.extend(scalars.into_iter().map(|node| Bundle::from_elem(node, self.version.strips)));
            } else if !self.store_together(chunk, address) {
                let stored = self.values.first_lanes(self.graph, chunk);
                move_scalars(self.graph, transfer, address, chunk.len(), &stored);
            }
        }
        loaded
    }

    fn each_lane(&mut self, transfer: Transfer) -> Fields {
        let element = transfer.access.element;
        let results = Results { ty: element, count: transfer.loaded_count() };
        let mut loaded = transfer.nothing_loaded();
        for strip in self.strips() {
            let spread = self.spread(transfer.address, 0, element, strip);
            let stored = self.all_lanes(transfer.stored, strip);
            let serve = |graph: &mut Strips, pointer, stored: &[Node]| {
                move_scalars(graph, transfer, pointer, transfer.access.fields, stored)
            };
            add_strip(
                &mut loaded,
                self.graph.lane_by_lane(self.mask[strip], spread, &stored, results, serve),
            );
        }
        loaded
    }

    /// Moves these fields, which fill the stride.
    fn contiguous(&mut self, transfer: Transfer, fields: std::ops::Range<usize>) -> Fields {
        let element = transfer.access.element;
        let displacement = transfer.field_offset(fields.start);
        // Where the size of a strip is known, an unmasked access can count an offset in strips.
        let is_unmasked = self.mask.iter().all(|&mask| self.graph.as_const(mask).is_some());
        let lanes = self.known_lanes().filter(|_| is_unmasked && element >= Type::I32 && fields.len() == 1);
        let strip_bytes = lanes.map(|lanes| i64::from(lanes) * transfer.stride());
        let offset = transfer.address.offset.wrapping_add(displacement);
        let skipped = strip_bytes.map_or(0, |bytes| offset.rem_euclid(MAX_FOLDED_OFFSET) / bytes);
        let pointer = self.pointer(transfer.address, displacement - skipped * strip_bytes.unwrap_or(0));

        let count = fields.len().min(transfer.loaded_count());
        let mut loaded = Fields::from_elem(Bundle::new(), count);
        for index in self.strips() {
            let strip = index as u16 + skipped as u16;
            let mut args = Nodes::from_slice(&[self.mask[index], pointer]);
            if self.is_idle(index) {
                add_strip(&mut loaded, Nodes::from_elem(self.graph.undefined(Kind::vector(element)), count));
            } else if transfer.stored.is_empty() {
                let op = Op::LoadStrip { strip, fields: count as u8 };
                add_strip(&mut loaded, self.graph.push_results(op, Kind::vector(element), &args, count));
            } else {
                args.extend(self.all_lanes(&transfer.stored[fields.clone()], index));
                self.graph.effect(Op::StoreStrip { strip }, &args);
            }
        }
        loaded
    }

    fn is_idle(&self, strip: usize) -> bool {
        self.graph.as_const(self.mask[strip]) == Some(0)
    }

    fn full_registers(&mut self, transfer: Transfer) -> Fields {
        let &Access { element, fields, .. } = transfer.access;
        let pointer = self.pointer(transfer.address, 0);
        let packing = Packing { index: 0, fields: fields as u8, element, lane: self.version.kind.lane() };
        let each = packing.vectors();
        let mut loaded = transfer.nothing_loaded();
        for first in self.strips().step_by(each) {
            let packing = Packing { index: (first / each) as u8, ..packing };
            let mut args = Nodes::from_slice(&[self.mask[first], pointer]);
            for &value in transfer.stored {
                args.extend((first..first + each).map(|strip| self.lanes_or_packed(value, strip)));
            }
            if transfer.stored.is_empty() {
                let kind = if self.is_packed() { Kind::PACKED } else { Kind::vector(element) };
                let vectors = self.graph.push_results(Op::LoadPacked(packing), kind, &args, fields * each);
                for (field, more) in loaded.iter_mut().zip(vectors.chunks(each)) {
                    field.extend_from_slice(more);
                }
            } else {
                self.graph.effect(Op::StorePacked(packing), &args);
            }
        }
        loaded
    }

    fn spaced(&mut self, transfer: Transfer) -> Fields {
        let pointer = self.pointer(transfer.address, 0);
        let mut loaded = transfer.nothing_loaded();
        for strip in self.strips() {
            let mask = self.mask[strip];
            let spacing = Spacing { strip: strip as u16, stride: transfer.stride() as u8 };
            if let &[value] = transfer.stored {
                let lanes = self.lanes(value, strip);
                self.graph.effect(Op::StoreSpaced(spacing), &[mask, pointer, lanes]);
            } else {
                loaded[0].push(self.graph.push(
                    Op::LoadSpaced(spacing),
                    Kind::vector(transfer.access.element),
                    &[mask, pointer],
                ));
            }
        }
        loaded
    }

    fn reversed(&mut self, transfer: Transfer) -> Fields {
        let kind = Kind::vector(transfer.access.element);
        let stride = transfer.stride() as u64;
        let strips = self.version.strips;
        let first = self.pointer(transfer.address, 0);
        let lanes = self.strip_lanes();
        let span = self.graph.binary_imm(Mul, lanes, stride.wrapping_mul(strips as u64));
        let to_last_lane = self.graph.binary_imm(Sub, span, stride);
        let lowest = self.graph.binary(Add, first, to_last_lane);

        let mut loaded = transfer.nothing_loaded();
        for index in self.strips() {
            let mask = self.mask[index];
            let strip = (strips - 1 - index) as u16;
            if let &[value] = transfer.stored {
                let lanes = self.lanes(value, index);
                let stored = self.graph.pure(Op::Reverse, kind, &[lanes]);
                self.graph.effect(Op::StoreStrip { strip }, &[mask, lowest, stored]);
            } else {
                let lanes = self.graph.push(Op::LoadStrip { strip, fields: 1 }, kind, &[mask, lowest]);
                loaded[0].push(self.graph.pure(Op::Reverse, kind, &[lanes]));
            }
        }
        loaded
    }

    fn repeated_load(&mut self, transfer: Transfer) -> Fields {
        let PerLane::Repeated(repetition) = &transfer.address.per_lane else {
            unreachable!("the address repeats")
        };
        let kind = Kind::vector(transfer.access.element);
        let shift = repetition.shift;
        let mut pointer = self.pointer(transfer.address, 0);
        let id = self.first_lane(repetition.id);
        let lanes = self.strip_lanes();
        let graph = &mut *self.graph;

        let low = graph.resize(Sign::Unsigned, id, Type::I32);
        let phase = graph.binary_imm(And, low, (1 << shift) - 1);
        let ramp = graph.ramp(Type::I32, 1);
        let step = graph.resize(Sign::Unsigned, lanes, Type::I32);
        let mut ids = graph.binary(Add, ramp, phase);
        let mut picks = Bundle::new();
        for _ in 0..repetition.period() {
            picks.push(graph.shift(ShiftOp::Right, ids, shift));
            ids = graph.binary(Add, ids, step);
        }
        // One load serves a period. Memory beyond the element of its last lane may not exist.
        let period = graph.binary_imm(Mul, lanes, picks.len() as u64);
        let phase = graph.resize(Sign::Unsigned, phase, Type::I64);
        let end = graph.binary(Add, period, phase);
        let end = graph.binary_imm(Add, end, (1 << shift) - 1);
        let bounds = [graph.constant(Type::I64, 0), graph.shift(ShiftOp::Right, end, shift)];
        let mask = graph.pure(Op::While, Kind::MASK, &bounds);
        let elements = graph.shift(ShiftOp::Right, period, shift);
        let step = graph.binary_imm(Mul, elements, repetition.stride());

        let mut loaded = transfer.nothing_loaded();
        for _ in 0..self.version.strips / picks.len() {
            let elements = graph.push(Op::LoadStrip { strip: 0, fields: 1 }, kind, &[mask, pointer]);
            loaded[0].extend(picks.iter().map(|&picks| graph.pure(Op::Pick, kind, &[elements, picks])));
            pointer = graph.binary(Add, pointer, step);
        }
        loaded
    }

    fn scattered(&mut self, transfer: Transfer) -> Fields {
        let element = transfer.access.element;
        let mut loaded = transfer.nothing_loaded();
        for strip in self.strips() {
            if self.is_idle(strip) {
                add_strip(
                    &mut loaded,
                    Nodes::from_elem(self.graph.undefined(Kind::vector(element)), transfer.access.fields),
                );
                continue;
            }
            let mask = self.mask[strip];
            for (field, ty) in transfer.access.gathered_pieces() {
                let is_pair = ty != element;
                let Spread { pointer, offsets, form } =
                    self.spread(transfer.address, transfer.field_offset(field), ty, strip);
                if transfer.stored.is_empty() {
                    let value =
                        self.graph.push(Op::Gather(form), Kind::vector(ty), &[mask, pointer, offsets]);
                    loaded[field].push(self.graph.resize(Sign::Unsigned, value, element));
                    if is_pair {
                        loaded[field + 1].push(self.graph.arith(Arith::High, &[value], element));
                    }
                } else {
                    let parts = self.all_lanes(&transfer.stored[field..=field + usize::from(is_pair)], strip);
                    let value = if is_pair { self.graph.arith(Arith::Concat, &parts, ty) } else { parts[0] };
                    self.graph.effect(Op::Scatter(form), &[mask, pointer, offsets, value]);
                }
            }
        }
        loaded
    }
}

/// Moves so many fields of one work-item.
fn move_scalars(
    graph: &mut Strips,
    transfer: Transfer,
    pointer: Node,
    count: usize,
    stored: &[Node],
) -> Nodes {
    let mut loaded = Nodes::new();
    for field in 0..count {
        let address = graph.binary_imm(Add, pointer, transfer.field_offset(field) as u64);
        match stored.get(field) {
            Some(&value) => graph.effect(Op::Store, &[address, value]),
            None => loaded.push(graph.push(Op::Load, Kind::scalar(transfer.access.element), &[address])),
        }
    }
    loaded
}
