//! Spells out in arithmetic and memory accesses whatever the launcher or the frame holds.
//!
//! Afterwards a private address differs between work-items, as its memory does, and a call takes only
//! the address of an area that holds an array for each argument and result.

use cranelift_entity::SecondaryMap;
use pisac_backend::shared::SharedLayout;
use pisac_ir::BinaryOp::{Add, And, Sub};
use pisac_ir::passes::Substitution;
use pisac_ir::{
    Axis, Builder, Condition, Function, Inst, InstData, Intrinsic, Op, SUBGROUP_SIZE, Sign, Slot, Space,
    Special, Terminator, Type, Value, Values,
};

use super::frame::{Array, Frame, Owners};
use crate::context::{self, shared_params};

/// The size of each array of a call area.
const CALL_ARRAY_BYTES: u64 = 8 * SUBGROUP_SIZE as u64;

/// `owners` are the work-items whose private variables must exist at the same time.
pub fn prepare(func: &mut Function, shared: &SharedLayout, owners: Owners, frame: &mut Frame) {
    let mut rewriter = Rewriter { shared, owners, frame, slots: SecondaryMap::new() };
    let mut replaced = Substitution::default();
    let params = std::mem::take(&mut func.blocks[func.layout[0]].params);
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        let insts = std::mem::take(&mut func[block].insts);
        let mut builder = Builder { loc: func.loc, func, block };
        for (position, &param) in params.iter().enumerate().filter(|_| index == 0) {
            let array = call_array(Intrinsic::CallArea, 0, position, builder.ty(param));
            replaced.insert(param, array.load(&mut builder));
        }
        for inst in insts {
            builder.loc = builder.func[inst].loc;
            match rewriter.rewrite(&mut builder, inst) {
                Some(values) => {
                    builder.func[inst]
                        .results
                        .iter()
                        .zip(values)
                        .for_each(|(&old, new)| replaced.insert(old, new));
                }
                None => builder.keep(inst),
            }
        }
        if let Terminator::Return(results) = &mut builder.func[block].terminator {
            for (position, result) in std::mem::take(results).into_iter().enumerate() {
                builder.loc = builder.func[block].terminator_loc;
                let array = call_array(Intrinsic::CallArea, 0, params.len() + position, builder.ty(result));
                array.store(&mut builder, result);
            }
        }
    }
    func.returns.clear();
    replaced.apply(func);
}

fn call_array(base: Intrinsic, area: u64, position: usize, ty: Type) -> Array {
    Array { base, offset: area + CALL_ARRAY_BYTES * position as u64, owners: Owners::SubGroup, ty }
}

struct Rewriter<'a> {
    shared: &'a SharedLayout,
    owners: Owners,
    frame: &'a mut Frame,
    slots: SecondaryMap<Slot, Option<u64>>,
}

impl Rewriter<'_> {
    /// The values that replace the results of `inst`, or `None` if it stays.
    fn rewrite(&mut self, builder: &mut Builder, inst: Inst) -> Option<Values> {
        let op = builder.func[inst].op;
        if matches!(op, Op::Arith(_) | Op::Load(_) | Op::Store(_) | Op::Intrinsic(_)) {
            return None;
        }
        let InstData { args, results, .. } = builder.func[inst].clone();
        let types: Vec<Type> = results.iter().map(|&result| builder.ty(result)).collect();
        let value = match op {
            Op::LoadParam(index) => return Some(load_param(builder, index as usize, args[0], &types)),
            Op::Call(_) => return Some(self.call(builder, op, None, &args, &types)),
            Op::CallIndirect => return Some(self.call(builder, op, Some(args[0]), &args[1..], &types)),
            Op::Special(special) => context_field(builder, special_field(special)?, special.ty()),
            Op::SharedAddress(variable) => builder.i32(self.shared.first_address(variable)),
            Op::SlotAddress(slot) => self.slot_address(builder, slot),
            Op::ToGeneric(space) | Op::FromGeneric(space) if space.address_type() == Type::I64 => args[0],
            Op::ToGeneric(space) => to_generic(builder, space, args[0]),
            Op::FromGeneric(space) => from_generic(builder, space, args[0]),
            Op::IsSpace(space) => is_space(builder, space, args[0]),
            _ => return None,
        };
        Some(Values::from_slice(&[value]))
    }

    fn slot_address(&mut self, builder: &mut Builder, slot: Slot) -> Value {
        let variable = &builder.func.slots[slot].variable;
        let stride = u64::from(variable.padded_size().max(1)).next_multiple_of(variable.align.into());
        let bytes = stride * u64::from(self.owners.count());
        let offset = *self.slots[slot].get_or_insert_with(|| self.frame.reserve(bytes, variable.align));
        let frame = Intrinsic::Frame.read(builder, Type::I32);
        self.owners.element(builder, frame, offset, stride)
    }

    fn call(
        &mut self,
        builder: &mut Builder,
        op: Op,
        target: Option<Value>,
        args: &[Value],
        results: &[Type],
    ) -> Values {
        let area = self.frame.reserve(CALL_ARRAY_BYTES * (args.len() + results.len()) as u64, 16);
        for (position, &arg) in args.iter().enumerate() {
            call_array(Intrinsic::Frame, area, position, builder.ty(arg)).store(builder, arg);
        }
        let frame = Intrinsic::Frame.read(builder, Type::I32);
        let address = builder.binary_imm(Add, frame, area);
        builder.inst(op, &target.into_iter().chain([address]).collect::<Values>(), &[]);
        let load = |(&ty, position)| call_array(Intrinsic::Frame, area, position, ty).load(builder);
        results.iter().zip(args.len()..).map(load).collect()
    }
}

/// Where the context has a value that no loop of the kernel's own changes.
fn special_field(special: Special) -> Option<u32> {
    Some(match special {
        Special::LocalId(_) | Special::LaneId | Special::LocalSize(Axis::X) | Special::GroupId(Axis::X) => {
            return None;
        }
        Special::LocalSize(axis) => context::LOCAL_SIZE + 4 * axis as u32,
        Special::EnqueuedLocalSize(axis) => context::ENQUEUED_SIZE + 4 * axis as u32,
        Special::GroupId(axis) => context::GROUP_ID + 4 * axis as u32,
        Special::GroupCount(axis) => context::GROUP_COUNT + 4 * axis as u32,
        Special::GlobalOffset(axis) => context::GLOBAL_OFFSET + 8 * axis as u32,
        Special::GlobalSize(axis) => context::GLOBAL_SIZE + 8 * axis as u32,
        Special::WorkDim => context::WORK_DIM,
        Special::PrintfBuffer => context::PRINTF_BUFFER,
    })
}

fn invariant(builder: &mut Builder, base: Value, offset: u64, ty: Type) -> Value {
    let address = builder.binary_imm(Add, base, offset);
    builder.value(Intrinsic::Invariant, &[address], ty)
}

fn context_field(builder: &mut Builder, offset: u32, ty: Type) -> Value {
    let context = Intrinsic::Context.read(builder, Type::I64);
    invariant(builder, context, offset.into(), ty)
}

fn load_param(builder: &mut Builder, index: usize, offset: Value, types: &[Type]) -> Values {
    let kernel = builder.func.kernel.as_ref().expect("only a kernel has such parameters");
    let param = &kernel.params[index];
    let size = u64::from(param.size);
    let (base, start) = match param.pointee {
        Some(Space::Shared) => {
            let earlier = shared_params(kernel).take_while(|other| other.offset < param.offset).count();
            (Intrinsic::Context.read(builder, Type::I64), context::shared_param(earlier as u32))
        }
        _ => {
            let start = param.offset;
            (context_field(builder, context::ARGUMENTS, Type::I64), start)
        }
    };
    let (start, step) = (u64::from(start), u64::from(types[0].bytes()));
    if let Some(offset) = builder.func.as_const(offset).filter(|at| at + step * types.len() as u64 <= size) {
        return (0..)
            .zip(types)
            .map(|(at, &ty)| invariant(builder, base, start + offset + step * at, ty))
            .collect();
    }
    let (base, offset) =
        (builder.binary_imm(Add, base, start), builder.resize(Sign::Signed, offset, Type::I64));
    let address = builder.binary(Add, base, offset);
    builder.inst(Op::Load(Space::Const), &[address], types)
}

fn to_generic(builder: &mut Builder, space: Space, address: Value) -> Value {
    let (base, offset) =
        (Intrinsic::Context.read(builder, Type::I64), builder.resize(Sign::Signed, address, Type::I64));
    let generic = builder.binary(Add, base, offset);
    let (is_null, null) =
        (builder.compare_imm(Condition::Eq, address, space.null()), builder.constant(Type::I64, 0));
    builder.select(is_null, null, generic)
}

fn workspace_offset(builder: &mut Builder, generic: Value) -> Value {
    let base = Intrinsic::Context.read(builder, Type::I64);
    builder.binary(Sub, generic, base)
}

fn from_generic(builder: &mut Builder, space: Space, generic: Value) -> Value {
    let offset = workspace_offset(builder, generic);
    let offset = builder.resize(Sign::Unsigned, offset, Type::I32);
    let (is_null, null) =
        (builder.compare_imm(Condition::Eq, generic, 0), builder.constant(Type::I32, space.null()));
    builder.select(is_null, null, offset)
}

fn is_space(builder: &mut Builder, space: Space, generic: Value) -> Value {
    let offset = workspace_offset(builder, generic);
    let mut compare = |condition, field| {
        let end = context_field(builder, field, Type::I32);
        let end = builder.resize(Sign::Unsigned, end, Type::I64);
        builder.compare(condition, offset, end)
    };
    match space {
        Space::Shared => compare(Condition::ULt, context::SHARED_END),
        Space::Private => {
            let above = compare(Condition::UGe, context::SHARED_END);
            let below = compare(Condition::ULt, context::WORKSPACE_END);
            builder.binary(And, above, below)
        }
        Space::Global | Space::Const | Space::Generic => compare(Condition::UGe, context::WORKSPACE_END),
    }
}
