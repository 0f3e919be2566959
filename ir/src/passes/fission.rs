//! Splits a loop that carries more values than a target has registers into several that each carry some.
//!
//! That is the inner loop of a blocked matrix product. It has no effects, so it may run any number of times,
//! and each copy keeps only what its share of the results needs. Loading an operand again costs less than
//! loading and storing a sum in every iteration.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Tuning;
use super::canonical::{close_loops, shape_loops};
use super::copy::Copier;
use crate::{Arith, Block, Def, Edge, Function, Inst, Op, Terminator, Type, Value, Values};

/// Beyond this, finding the shares would take too long.
const MAX_CARRIED: usize = 256;

/// Returns whether anything changed. What the copies do not need is left as dead code.
pub(super) fn split_loops(func: &mut Function, tuning: Tuning) -> bool {
    let Some(limit) = tuning.carried_values else { return false };
    let is_candidate = |func: &Function, block: Block| {
        (limit + limit / 2..=MAX_CARRIED).contains(&func[block].params.len())
            && func[block].terminator.successors().filter(|&to| to == block).count() == 1
            && func[block].terminator.edges().len() == 2
            && func[block]
                .insts
                .iter()
                .all(|&inst| !func[inst].op.has_effects() && !func[inst].op.is_convergent())
    };
    if !func.layout.iter().any(|&block| is_candidate(func, block)) {
        return false;
    }
    let (cfg, loops) = shape_loops(func);
    close_loops(func, &cfg, &loops);
    let mut added = SecondaryMap::<Block, Vec<Block>>::new();
    for this in loops.inner_first() {
        let body = loops.header(this);
        let stays_in_parent =
            |&to: &Block| loops.parent(this).is_none_or(|parent| loops.contains(parent, to));
        if is_candidate(func, body) && cfg.successors(body).iter().all(stays_in_parent) {
            let exit = usize::from(cfg.successors(body)[0] == body);
            let entry = cfg.incoming(body)[0].get(func).args.clone();
            if let Some(shares) = shares(func, body, exit, limit) {
                added[body] = split(func, body, exit, &entry, &shares);
            }
        }
    }
    func.layout = cfg.order().iter().flat_map(|&block| [&[block], &added[block][..]].concat()).collect();
    func.layout.len() > cfg.order().len()
}

/// What some results of a loop need of it.
#[derive(Clone, Default)]
struct Slice {
    values: EntitySet<Value>,
    carried: usize,
    size: usize,
}

/// How many consecutive arguments of the exit each copy computes.
fn shares(func: &Function, body: Block, exit: usize, limit: usize) -> Option<Vec<usize>> {
    let data = &func[body];
    let edges = data.terminator.edges();
    let mut own = EntitySet::new();
    own.extend(data.insts.iter().copied());
    // Most 64-bit arithmetic is on addresses, and ends up in addressing modes.
    let is_work = |inst: Inst| {
        func.ty(func[inst].results[0]) != Type::I64
            || !matches!(func[inst].op, Op::Arith(Arith::Binary(_) | Arith::Shift(_) | Arith::Extend(_)))
    };
    let with = |mut slice: Slice, value: Value| {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            match func.def(value) {
                _ if !slice.values.insert(value) => {}
                Def::Param(block) if block == body => {
                    let index =
                        data.params.iter().position(|&param| param == value).expect("it is a parameter");
                    pending.push(edges[1 - exit].args[index]);
                    slice.carried += 1;
                }
                Def::Result(inst) if own.contains(inst) => {
                    pending.extend(&func[inst].args);
                    slice.size += usize::from(is_work(inst));
                }
                _ => {}
            }
        }
        slice
    };
    let test = with(Slice::default(), data.terminator.operands()[0]);
    let mut slices = vec![(0, test.clone())];
    for &result in &edges[exit].args {
        let (count, slice) = slices.last_mut().expect("there is one from the start");
        let grown = with(slice.clone(), result);
        if grown.carried <= test.carried + limit {
            *count += 1;
            *slice = grown;
        } else {
            slices.push((1, with(test.clone(), result)));
        }
    }
    let size: usize = slices.iter().map(|(_, slice)| slice.size).sum();
    let all_fit = slices.iter().all(|(_, slice)| slice.carried <= test.carried + limit);
    let with_spills =
        data.insts.iter().filter(|&&inst| is_work(inst)).count() + 2 * (data.params.len() - limit);
    let pays = slices.len() > 1 && all_fit && size <= with_spills;
    pays.then(|| slices.into_iter().map(|(count, _)| count).collect())
}

/// Returns the blocks that follow `body`, which becomes the first copy.
fn split(func: &mut Function, body: Block, exit: usize, entry: &[Value], shares: &[usize]) -> Vec<Block> {
    let mut copier = Copier::within(func);
    let mut copies = vec![body];
    copies.extend(shares[1..].iter().flat_map(|_| copier.copy(&[body], func)));
    let target = func[body].terminator.edges()[exit].target;
    let mut results = Values::new();
    let mut blocks = Vec::new();
    for (index, (&copy, &share)) in copies.iter().zip(shares).enumerate() {
        let after = func.create_block();
        let own = Edge::new(after, &func[copy].terminator.edges()[exit].args[results.len()..][..share]);
        results.extend(own.args.iter().map(|&arg| func.append_param(after, func.ty(arg))));
        func[copy].terminator.edges_mut()[exit] = own;
        let next = copies.get(index + 1);
        func[after].terminator =
            Terminator::Jump(next.map_or(Edge::new(target, &results), |&next| Edge::new(next, entry)));
        blocks.push(after);
        blocks.extend(next);
    }
    blocks
}
