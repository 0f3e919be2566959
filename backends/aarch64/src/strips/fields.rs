//! Structures of bytes or halves, such as the pixels of an image.
//!
//! PISA reads them a field at a time, and each field alone would be a gather. Where the fields fill the
//! stride of their address, they become one access, which moves whole vectors and sorts them in registers.

use pisac_ir::BinaryOp::Add;
use pisac_ir::passes::Substitution;
use pisac_ir::{Arith, Block, Builder, Function, Inst, InstData, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::address::Address;
use super::memory::MAX_FIELDS;
use super::shapes::{Shape, Shapes};
use super::walk::{Bundle, Walk};
use super::{Kind, Op, Packing};
use crate::graph::Nodes;
use crate::split::has_effects;

type IrOp = pisac_ir::Op;

/// What the accesses to the fields of one structure have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Structure {
    op: IrOp,
    base: Value,
    ty: Type,
    fields: usize,
}

#[derive(Clone, Copy)]
struct Field {
    offset: i64,
    /// Its place in the block.
    position: usize,
}

/// The values that a load or a store moves.
pub fn elements(data: &InstData) -> &[Value] {
    if data.results.is_empty() { &data.args[1..] } else { &data.results }
}

/// Returns whether anything was joined. Only here may an access have several narrow elements.
pub fn join_fields(func: &mut Function, shapes: &Shapes) -> bool {
    let (mut replaced, mut is_changed) = (Substitution::default(), false);
    for block in func.layout.clone() {
        let structures = whole_structures(func, shapes, block);
        if !structures.is_empty() {
            join(func, block, &structures, &mut replaced);
            is_changed = true;
        }
    }
    replaced.apply(func);
    is_changed
}

fn as_field(func: &Function, shapes: &Shapes, data: &InstData) -> Option<(Structure, i64)> {
    let (IrOp::Load(_) | IrOp::Store(_)) = data.op else { return None };
    let (address, ty) = (data.args[0], func.ty(elements(data)[0]));
    let Shape::Linear(stride) = shapes[address] else { return None };
    let fields =
        (2..=MAX_FIELDS).find(|&fields| ty < Type::I32 && stride == fields as i64 * i64::from(ty.bytes()))?;
    let displaced = match func.as_arith(address) {
        Some((Arith::Binary(Add), &[base, offset])) => func.as_const(offset).map(|offset| (base, offset)),
        _ => None,
    };
    let (base, offset) = displaced.unwrap_or((address, 0));
    Some((Structure { op: data.op, base, ty, fields }, func.ty(address).signed(offset)))
}

/// Loads will move up and stores down, so loads are joined between two effects, and stores only if no
/// other access comes between them.
fn whole_structures(func: &Function, shapes: &Shapes, block: Block) -> Vec<(Structure, Vec<Field>)> {
    let (mut open, mut stretches) = (FxHashMap::<Structure, usize>::default(), Vec::<(_, Vec<Field>)>::new());
    let mut storing = None;
    for (position, data) in func[block].insts.iter().map(|&inst| &func[inst]).enumerate() {
        if !has_effects(data.op) && !matches!(data.op, IrOp::Load(_)) {
            continue;
        }
        let field = as_field(func, shapes, data);
        let stored = field.map(|(structure, _)| structure).filter(|_| has_effects(data.op));
        if storing != stored || stored.is_none() && has_effects(data.op) {
            open.clear();
        }
        storing = stored;
        if let Some((structure, offset)) = field {
            let index = *open.entry(structure).or_insert(stretches.len());
            stretches.extend((index == stretches.len()).then(|| (structure, Vec::new())));
            stretches[index].1.push(Field { offset, position });
        }
    }
    let mut whole = Vec::new();
    for (structure, mut fields) in stretches {
        fields.sort_by_key(|field| field.offset);
        // Two stores to one field must keep their order.
        if fields.windows(2).all(|pair| pair[0].offset != pair[1].offset) {
            let size = i64::from(structure.ty.bytes());
            let adjacent = fields.chunk_by(|a, b| a.offset.wrapping_add(size) == b.offset);
            let complete = adjacent.flat_map(|fields| fields.chunks_exact(structure.fields));
            whole.extend(complete.map(|fields| (structure, fields.to_vec())));
        }
    }
    whole
}

fn join(
    func: &mut Function,
    block: Block,
    structures: &[(Structure, Vec<Field>)],
    replaced: &mut Substitution,
) {
    let insts: Vec<Inst> = std::mem::take(&mut func[block].insts);
    let mut owners = vec![None; insts.len()];
    for whole in structures {
        whole.1.iter().for_each(|field| owners[field.position] = Some(whole));
    }
    let mut builder = Builder::new(func, block);
    for (position, &inst) in insts.iter().enumerate() {
        let Some((Structure { op, base, ty, .. }, fields)) = owners[position] else {
            builder.keep(inst);
            continue;
        };
        let (is_store, positions) = (has_effects(*op), fields.iter().map(|field| field.position));
        if Some(position) != if is_store { positions.max() } else { positions.min() } {
            continue;
        }
        builder.loc = builder.func[inst].loc;
        let old: Values =
            fields.iter().map(|field| elements(&builder.func[insts[field.position]])[0]).collect();
        let address = builder.binary_imm(Add, *base, fields[0].offset as u64);
        if is_store {
            builder.inst(*op, &[&[address], &old[..]].concat(), &[]);
        } else {
            let new = builder.inst(*op, &[address], &vec![*ty; old.len()]);
            old.into_iter().zip(new).for_each(|(old, new)| replaced.insert(old, new));
        }
    }
}

impl Walk<'_, '_> {
    fn packing(&self, element: Type, fields: usize) -> Packing {
        Packing { index: 0, fields: fields as u8, element, lane: self.lane }
    }

    /// Whether the strips need no mask, and add up to whole registers of these elements.
    pub fn fills_registers(&self, element: Type, fields: usize) -> bool {
        self.is_unmasked() && self.mask.len().is_multiple_of(self.packing(element, fields).vectors())
    }

    /// The strips of each field.
    pub fn load_fields(&mut self, address: &Address, element: Type, fields: usize) -> Vec<Bundle> {
        let (pointer, packing) = (self.pointer(address), self.packing(element, fields));
        let kind = if self.is_packed() { Kind::PACKED } else { Kind::vector(element) };
        let (mut loaded, each) = (vec![Bundle::new(); fields], packing.vectors());
        for index in 0..(self.mask.len() / each) as u8 {
            let op = Op::LoadPacked(Packing { index, ..packing });
            let args = [self.mask[usize::from(index) * each], pointer];
            let vectors = self.graph().push_results(op, kind, &args, fields * each);
            loaded
                .iter_mut()
                .zip(vectors.chunks(each))
                .for_each(|(field, more)| field.extend_from_slice(more));
        }
        loaded
    }

    pub fn store_fields(&mut self, address: &Address, element: Type, fields: &[Bundle]) {
        let (pointer, packing) = (self.pointer(address), self.packing(element, fields.len()));
        let each = packing.vectors();
        for index in 0..self.mask.len() / each {
            let vectors = fields.iter().flat_map(|field| &field[index * each..][..each]);
            let args: Nodes =
                [self.mask[index * each], pointer].into_iter().chain(vectors.copied()).collect();
            self.graph().effect(Op::StorePacked(Packing { index: index as u8, ..packing }), &args);
        }
    }
}
