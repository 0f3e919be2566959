//! Makes one address of the fields of a record that a narrow index reaches, as in `p[3 * i + k]`.
//!
//! `3 * i + 1` may wrap where `3 * i` does not, so their extensions are unrelated, and each field would be
//! a gather. Here one extension serves them all, and the region *requires* that none wraps. The fallback
//! takes any run for which that is not so.

use pisac_ir::analysis::{Assumption, Sum};
use pisac_ir::passes::{self, Substitution};
use pisac_ir::{BinaryOp, Block, Builder, Condition, Def, Function, Intrinsic, Op, Sign, Type, Value};

use super::body::Body;

/// The extensions of indices that lie less than their stride apart.
struct Record {
    /// The index that is extended first, its block, and its extension.
    index: Value,
    block: Block,
    wide: Value,
    sum: Sum,
    sign: Sign,
    /// Each later extension, and how far its index is from the first.
    others: Vec<(Value, i64)>,
}

/// `func` with one extension for each record, if it has any. `body` must have been made from it.
pub fn with_shared_extensions(body: &Body, func: &Function) -> Option<Function> {
    let records = find_records(body);
    if records.is_empty() {
        return None;
    }
    let mut func = func.clone();
    let mut replaced = Substitution::default();
    for record in &records {
        share_extension(&mut func, record, &mut replaced);
    }
    replaced.apply(&mut func);
    passes::remove_dead_code(&mut func);
    Some(func)
}

fn find_records(body: &Body) -> Vec<Record> {
    let func = &body.func;
    let unwrapped = |wide: Value| {
        body.lanes.assumed.iter().find_map(|assumed| match assumed.assumption {
            Assumption::NoWrap { line, sign } if assumed.result == wide => Some((line, sign)),
            _ => None,
        })
    };
    let mut records = Vec::<Record>::new();
    for &block in &func.layout {
        for &wide in func[block].insts.iter().flat_map(|&inst| &func[inst].results) {
            let Some((index, sign)) = body.lanes.is_in_prologue(wide).then(|| unwrapped(wide)).flatten()
            else {
                continue;
            };
            let stride = body.lanes[index].stride().expect("an assumption is about a line");
            let sum = body.affine().sum(index);
            let distance = |record: &Record| sum.ty.signed(sum.constant.wrapping_sub(record.sum.constant));
            let has_field = |record: &&mut Record| {
                (record.sign, &record.sum.terms) == (sign, &sum.terms)
                    && distance(record).unsigned_abs() < stride.unsigned_abs()
                    && body.flow.dominators.dominates(record.block, block)
            };
            match records.iter_mut().find(has_field) {
                Some(record) => record.others.push((wide, distance(record))),
                None => records.push(Record { index, block, wide, sum, sign, others: Vec::new() }),
            }
        }
    }
    records.retain(|record| !record.others.is_empty());
    records
}

fn share_extension(func: &mut Function, record: &Record, replaced: &mut Substitution) {
    let Def::Result(extension) = func.def(record.wide) else { unreachable!("an instruction extends") };
    let insts = std::mem::take(&mut func[record.block].insts);
    let mut builder = Builder { loc: func[extension].loc, func, block: record.block };
    for inst in insts {
        builder.keep(inst);
        if inst == extension {
            for &(other, distance) in &record.others {
                replaced.insert(other, builder.binary_imm(BinaryOp::Add, record.wide, distance as u64));
            }
        }
    }
    // At the end of the block, the requirements come between no accesses that could be joined.
    let (least, at_most) = match record.sign {
        Sign::Signed => (Type::I32.sign_bit(), Condition::SLe),
        Sign::Unsigned => (0, Condition::ULe),
    };
    let distances = || record.others.iter().map(|&(_, distance)| distance);
    let below = distances().filter(|&distance| distance < 0).min().map(|by| (at_most.swapped(), least, by));
    let greatest = least.wrapping_sub(1);
    let above = distances().filter(|&distance| distance > 0).max().map(|by| (at_most, greatest, by));
    for (condition, extreme, distance) in below.into_iter().chain(above) {
        let holds = builder.compare_imm(condition, record.index, extreme.wrapping_sub(distance as u64));
        builder.inst(Intrinsic::Require.into(), &[holds], &[]);
    }
}

/// Removes the requirements of a region, and returns their conditions.
pub fn take_requirements(func: &mut Function) -> Vec<Value> {
    let mut conditions = Vec::new();
    for block in func.layout.clone() {
        let mut insts = std::mem::take(&mut func[block].insts);
        let taken = insts.extract_if(.., |inst| func[*inst].op == Op::Intrinsic(Intrinsic::Require));
        conditions.extend(taken.map(|inst| func[inst].args[0]));
        func[block].insts = insts;
    }
    conditions
}
