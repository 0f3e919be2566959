//! Loads and stores: scalar where the address is uniform, contiguous where it can be, else gathered.

use pisac_backend::RemarkKind;
use pisac_ir::BinaryOp::{Add, Mul};
use pisac_ir::{Arith, InstData, Sign, Space, Type, Value};
use smallvec::SmallVec;

use super::address::{Address, Index};
use super::op::{Offsets, Spacing};
use super::shapes::{MAX_WIDENED_STRIDE, Shape};
use super::walk::{Bundle, Walk};
use super::whole::LANES;
use super::{Kind, Op};
use crate::graph::{Node, Nodes};

/// The most fields of a structure load or store.
pub const MAX_FIELDS: usize = 4;
/// Half of what `ldr` and `str` of a 128-bit vector can add to an address.
const MAX_FOLDED_OFFSET: i64 = 2048;

/// What is moved for each work-item.
#[derive(Clone, Copy)]
struct Access<'a> {
    ty: Type,
    fields: usize,
    /// Empty for a load.
    stored: &'a [Value],
}

/// What each strip has loaded.
type Loaded = SmallVec<[Nodes; 4]>;

fn one_field(strips: Bundle) -> Loaded {
    strips.into_iter().map(|strip| Nodes::from_elem(strip, 1)).collect()
}

/// The addresses of one strip, as an instruction takes them.
pub struct Spread {
    pub pointer: Node,
    pub offsets: Node,
    pub form: Offsets,
}

impl Walk<'_, '_> {
    pub fn load(&mut self, space: Space, data: &InstData) {
        if self.is_packed() && self.body.shapes[data.args[0]] != Shape::Uniform {
            return self.packed_load(space, data);
        }
        let access =
            Access { ty: self.body.func.ty(data.results[0]), fields: data.results.len(), stored: &[] };
        let address = self.address(space, data.args[0]);
        if self.body.shapes[data.args[0]] == Shape::Uniform {
            let pointer = self.pointer(&address);
            for (field, &result) in data.results.iter().enumerate() {
                let at = self.field(pointer, access.ty, field);
                let value = self.graph().push(Op::Load, Kind::scalar(access.ty), &[at]);
                self.values[result] = Bundle::from_elem(value, self.mask.len());
            }
            return;
        }
        let loaded = self.access(&address, access);
        for (field, &result) in data.results.iter().enumerate() {
            self.values[result] = loaded.iter().map(|strip| strip[field]).collect();
        }
    }

    pub fn store(&mut self, space: Space, data: &InstData) {
        if self.is_packed() && self.body.shapes[data.args[0]] != Shape::Uniform {
            return self.packed_store(space, data);
        }
        let stored = &data.args[1..];
        let (ty, address) = (self.body.func.ty(stored[0]), self.address(space, data.args[0]));
        if data.args.iter().any(|&arg| self.body.shapes[arg] != Shape::Uniform) {
            self.access(&address, Access { ty, fields: stored.len(), stored });
            return;
        }
        let pointer = self.pointer(&address);
        for (field, &value) in stored.iter().enumerate() {
            let args = [self.field(pointer, ty, field), self.first_lane(value)];
            self.graph().effect(Op::Store, &args);
        }
    }

    fn field(&mut self, pointer: Node, ty: Type, field: usize) -> Node {
        self.graph().binary_imm(Add, pointer, u64::from(ty.bytes()) * field as u64)
    }

    /// For fields that overlap those of the next work-item, as a stencil's do. Each alone is contiguous.
    fn field_by_field(&mut self, address: &Address, access: Access) -> Loaded {
        let mut loaded = Loaded::from_elem(Nodes::new(), self.mask.len());
        for field in 0..access.fields {
            let offset = address.offset.wrapping_add(i64::from(access.ty.bytes()) * field as i64);
            let alone =
                Access { fields: 1, stored: access.stored.get(field..=field).unwrap_or_default(), ..access };
            let strips = self.access(&Address { offset, ..address.clone() }, alone);
            loaded.iter_mut().zip(strips).for_each(|(fields, strip)| fields.extend(strip));
        }
        loaded
    }

    fn access(&mut self, address: &Address, access: Access) -> Loaded {
        let stride = match address.index {
            Some(index) => {
                self.body.shapes[index.value].stride().map(|stride| stride.wrapping_mul(index.scale as i64))
            }
            None => Some(address.stride),
        };
        if access.fields > 1 && stride == Some(access.ty.bytes().into()) {
            return self.field_by_field(address, access);
        }
        let is_dense = |stride: i64| {
            access.fields <= MAX_FIELDS && stride == (access.fields * access.ty.bytes() as usize) as i64
        };
        let has_narrow_fields = access.fields > 1 && access.ty < Type::I32;
        let is_plain = access.fields == 1 && self.is_unmasked();
        match address.index.map(|index| (index, self.body.shapes[index.value])) {
            None if has_narrow_fields
                && is_dense(address.stride)
                && self.fills_registers(access.ty, access.fields) =>
            {
                return self.narrow_structures(address, access);
            }
            _ if has_narrow_fields => {}
            None if is_dense(address.stride) => return self.contiguous(address, access),
            None if access.fields == 1
                && matches!(
                    (access.ty, address.stride),
                    (Type::I8, 2) | (Type::I8 | Type::I16, 4) | (Type::I32, 8)
                ) =>
            {
                return self.spaced(address, access);
            }
            None if is_plain && is_dense(address.stride.wrapping_neg()) => {
                return self.backward(address, access);
            }
            Some((index, Shape::Varying))
                if is_plain && access.stored.is_empty() && access.ty <= Type::I32 =>
            {
                if let Some(repetition) =
                    self.as_repetition(index.value).filter(|_| is_dense(index.scale as i64))
                {
                    let is_safe = self.repeats_unwrapped(repetition, index.sign);
                    return self.unless_wrapping(is_safe, address, access, |this| {
                        one_field(this.load_repeating(address, index, repetition, access.ty))
                    });
                }
            }
            Some((index, Shape::Linear(stride)))
                if self.body.func.ty(index.value) == Type::I32
                    && stride.unsigned_abs() <= MAX_WIDENED_STRIDE
                    && is_dense(stride.wrapping_mul(index.scale as i64)) =>
            {
                return self.contiguous_unless_wrapping(address, index, stride, access);
            }
            _ => {}
        }
        self.lowering.remark(if access.stored.is_empty() { RemarkKind::Gather } else { RemarkKind::Scatter });
        match self.as_sliding(address) {
            Some((sliding, is_safe)) => {
                self.unless_wrapping(is_safe, address, access, |this| this.scattered(&sliding, access))
            }
            None => self.scattered(address, access),
        }
    }

    fn contiguous(&mut self, address: &Address, access: Access) -> Loaded {
        // Where the size of a strip is known, an unmasked access can count an offset in strips.
        let graph = &self.lowering.graph;
        let is_unmasked = self.mask.iter().all(|&mask| graph.as_const(mask).is_some());
        let strip_bytes = i64::from(LANES) * address.stride;
        let is_foldable = self.is_whole() && is_unmasked && access.ty >= Type::I32 && access.fields == 1;
        let skipped =
            if is_foldable { address.offset.rem_euclid(MAX_FOLDED_OFFSET) / strip_bytes } else { 0 };
        let pointer =
            self.pointer(&Address { offset: address.offset - skipped * strip_bytes, ..address.clone() });
        let mut loaded = Loaded::new();
        for index in 0..self.mask.len() {
            let (strip, kind) = (index as u16 + skipped as u16, Kind::vector(access.ty));
            let mut args = Nodes::from_slice(&[self.mask[index], pointer]);
            if let Some(nothing) = self.for_idle_strip(index, access) {
                loaded.push(nothing);
            } else if access.stored.is_empty() {
                let op = Op::LoadStrip { strip, fields: access.fields as u8 };
                loaded.push(self.graph().push_results(op, kind, &args, access.fields));
            } else {
                args.extend(self.all_lanes(access.stored, index));
                self.graph().effect(Op::StoreStrip { strip }, &args);
            }
        }
        loaded
    }

    pub fn is_unmasked(&self) -> bool {
        self.mask.iter().all(|&mask| self.lowering.graph.as_const(mask) == Some(1))
    }

    /// A contiguous access whose predicate leaves out the gaps.
    fn spaced(&mut self, address: &Address, access: Access) -> Loaded {
        let (pointer, mut loaded) = (self.pointer(address), Loaded::new());
        for (strip, mask) in self.mask.clone().into_iter().enumerate() {
            let spacing = Spacing { strip: strip as u16, stride: address.stride as u8 };
            if let &[value] = access.stored {
                let args = [mask, pointer, self.lanes(value, strip)];
                self.graph().effect(Op::StoreSpaced(spacing), &args);
            } else {
                loaded.push(self.graph().push_results(
                    Op::LoadSpaced(spacing),
                    Kind::vector(access.ty),
                    &[mask, pointer],
                    1,
                ));
            }
        }
        loaded
    }

    fn backward(&mut self, address: &Address, access: Access) -> Loaded {
        let &[value] = access.stored else { return one_field(self.load_backward(address, access.ty)) };
        self.store_backward(address, value);
        Loaded::new()
    }

    fn narrow_structures(&mut self, address: &Address, access: Access) -> Loaded {
        let strips = 0..self.mask.len();
        if access.stored.is_empty() {
            let fields = self.load_fields(address, access.ty, access.fields);
            return strips.map(|strip| fields.iter().map(|field| field[strip]).collect()).collect();
        }
        let lanes = |&value: &Value| strips.clone().map(|strip| self.lanes(value, strip)).collect();
        let fields: Vec<Bundle> = access.stored.iter().map(lanes).collect();
        self.store_fields(address, access.ty, &fields);
        Loaded::new()
    }

    /// What a strip loads if it is known to have no active lane.
    fn for_idle_strip(&mut self, strip: usize, access: Access) -> Option<Nodes> {
        let (mask, graph) = (self.mask[strip], self.graph());
        (graph.as_const(mask) == Some(0))
            .then(|| Nodes::from_elem(graph.undefined(Kind::vector(access.ty)), access.fields))
    }

    /// For a 32-bit index that is not known when the run starts, and so cannot have cut it short.
    fn contiguous_unless_wrapping(
        &mut self,
        address: &Address,
        index: Index,
        stride: i64,
        access: Access,
    ) -> Loaded {
        let (line, is_safe) =
            (self.line(index.value), self.stays_unwrapped(index.value, index.sign, self.position().length));
        let graph = self.graph();
        let first = graph.resize(index.sign, line.first, Type::I64);
        let mut linear =
            Address { stride: stride.wrapping_mul(index.scale as i64), index: None, ..address.clone() };
        self.add_term(&mut linear, first, index.scale);
        self.unless_wrapping(is_safe, address, access, |this| this.contiguous(&linear, access))
    }

    /// Makes the access the `usual` way if that `is_safe`, and otherwise scatters it, out of line.
    fn unless_wrapping(
        &mut self,
        is_safe: Node,
        address: &Address,
        access: Access,
        usual: impl Fn(&mut Self) -> Loaded,
    ) -> Loaded {
        let count = if access.stored.is_empty() { self.mask.len() * access.fields } else { 0 };
        let graph = self.graph();
        let variables: Vec<_> = (0..count).map(|_| graph.variable(Kind::vector(access.ty))).collect();
        let ([safe, wrapping], after) = (graph.branch(is_safe), graph.new_block());
        graph.flow.blocks[wrapping].is_cold = true;
        for side in [safe, wrapping] {
            self.graph().enter(side);
            let loaded = if side == safe { usual(self) } else { self.scattered(address, access) };
            variables
                .iter()
                .zip(loaded.into_iter().flatten())
                .for_each(|(&variable, node)| self.graph().write(variable, node));
            self.graph().jump(after);
        }
        self.graph().enter(after);
        let read = |strip: &[_]| strip.iter().map(|&variable| self.graph().read(variable)).collect();
        variables.chunks(access.fields).map(read).collect()
    }

    /// A gather or scatter costs about the same for each element, so 32-bit fields move in pairs.
    fn scattered(&mut self, address: &Address, access: Access) -> Loaded {
        let step = if access.ty == Type::I32 { 2 } else { 1 };
        let mut loaded = Loaded::new();
        for (strip, mask) in self.mask.clone().into_iter().enumerate() {
            if let Some(nothing) = self.for_idle_strip(strip, access) {
                loaded.push(nothing);
                continue;
            }
            let mut fields = Nodes::new();
            for field in (0..access.fields).step_by(step) {
                let count = step.min(access.fields - field);
                let ty = if count == 2 { Type::I64 } else { access.ty };
                let Spread { pointer, offsets, form } = self.spread(address, ty, strip);
                let at = self.field(pointer, access.ty, field);
                let stored =
                    self.all_lanes(access.stored.get(field..field + count).unwrap_or_default(), strip);
                let graph = self.graph();
                let value = match stored[..] {
                    [] => graph.push(Op::Gather(form), Kind::vector(ty), &[mask, at, offsets]),
                    [value] => value,
                    _ => graph.arith(Arith::Concat, &stored, ty),
                };
                if !stored.is_empty() {
                    graph.effect(Op::Scatter(form), &[mask, at, offsets, value]);
                } else if count == 2 {
                    fields.extend(
                        [Arith::Truncate, Arith::High].map(|half| graph.arith(half, &[value], access.ty)),
                    );
                } else {
                    fields.push(value);
                }
            }
            loaded.push(fields);
        }
        loaded
    }

    /// Offsets have 32 bits where they fit, since those of 64 need two instructions. They count bytes
    /// where that fits too, since a gather that scales takes twice as long.
    pub fn spread(&mut self, address: &Address, element: Type, strip: usize) -> Spread {
        let pointer = self.pointer(address);
        let Some(index @ Index { value, sign, scale, .. }) = address.index else {
            let (width, graph) = (self.strip_lanes(), self.graph());
            let step = graph.binary_imm(Mul, width, address.stride as u64);
            let pointer = (0..strip).fold(pointer, |pointer, _| graph.binary(Add, pointer, step));
            let ty = if address.stride.unsigned_abs() < 1 << 24 { Type::I32 } else { Type::I64 };
            let form = Offsets { sign: Sign::Signed, is_scaled: false };
            return Spread { pointer, offsets: graph.ramp(ty, address.stride), form };
        };
        let fits = |scale: u64| Index { scale, ..index }.fits_in_bytes(self.body);
        let size = u64::from(element.bytes());
        let is_scaled = !fits(scale) && scale % size == 0 && fits(scale / size);
        let scale = if is_scaled { scale / size } else { scale };
        let is_narrow = fits(scale);
        let (lanes, graph) = (self.lanes(value, strip), self.graph());
        let offsets = graph.resize(sign, lanes, if is_narrow { Type::I32 } else { Type::I64 });
        Spread { pointer, offsets: graph.binary_imm(Mul, offsets, scale), form: Offsets { sign, is_scaled } }
    }
}
