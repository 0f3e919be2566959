//! Values that follow from a work-item's ids and from what all work-items share.
//!
//! Such an *index* is cheap to compute again, and only then can its stride across lanes be seen, so
//! it is never kept in memory between regions.

use cranelift_entity::SecondaryMap;
use pisac_ir::analysis::{Affine, Flow, KnownBits, Sum, Term, Uniformity};
use pisac_ir::passes::Substitution;
use pisac_ir::{
    Arith, BinaryOp, Builder, Def, Function, InstData, Intrinsic, Op, Special, Type, Value, ValueData,
};

use super::level::Level;

/// The longest chain of operations that is computed again.
const MAX_DEPTH: u8 = 20;

#[derive(Default)]
pub struct Indices {
    /// Zero for a value that is not an index.
    depths: SecondaryMap<Value, u8>,
}

impl Indices {
    pub fn contains(&self, value: Value) -> bool {
        self.depths[value] > 0
    }

    /// Returns whether the result of `inst` is an index, after the same has been asked of its operands.
    pub fn learn(&mut self, inst: &InstData, is_shared: impl Fn(Value) -> bool) -> bool {
        use Arith::*;
        let is_candidate = match inst.op {
            Op::Special(Special::LocalId(_) | Special::LaneId) => true,
            Op::Arith(arith) => matches!(
                arith,
                Unary(_) | Binary(_) | Shift(_) | Compare(_) | Select | Extend(_) | Truncate | BitExtract(_)
            ),
            op => op == Op::Intrinsic(Intrinsic::LinearId),
        };
        let deepen = |depth: u8, &arg: &Value| match self.depths[arg] {
            0 => is_shared(arg).then_some(depth),
            below => (below < MAX_DEPTH).then_some(depth.max(below + 1)),
        };
        let depth = is_candidate.then(|| inst.args.iter().try_fold(1, deepen)).flatten();
        depth.inspect(|&depth| self.depths[inst.results[0]] = depth).is_some()
    }
}

/// Rewrites each loop parameter that starts as an index and moves by uniform steps as the sum of its
/// start and a uniform counter, which makes it an index too.
pub fn separate_counters(func: &mut Function) {
    let flow = Flow::compute(func);
    if flow.loops.is_empty() {
        return;
    }
    let uniformity =
        Uniformity::with_rule(func, &flow.cfg, &flow.loops, |inst| Level::SubGroup.variation(inst));
    let mut indices = Indices::default();
    let mut replaced = Substitution::default();
    for &block in flow.cfg.order() {
        if let &[entry, back] = flow.cfg.incoming(block)
            && flow.loops.headed_by(block).is_some()
        {
            for index in 0..func[block].params.len() {
                let param = func[block].params[index];
                let first = replaced.resolve(entry.get(func).args[index]);
                if !indices.contains(first) {
                    continue;
                }
                let Some(mut next) = uniform_step(func, &uniformity, param, back.get(func).args[index])
                else {
                    continue;
                };
                let ty = func.ty(param);
                let loc = func[back.from].terminator_loc;
                let counter = func.values.push(ValueData { ty, def: Def::Param(block) });
                func[block].params[index] = counter;
                next.add(&Sum::of(func, counter), 1);
                let next = next.build(&mut Builder { func, block: back.from, loc });
                back.get_mut(func).args[index] = next;
                entry.get_mut(func).args[index] = func.constant(ty, 0);
                let sum =
                    func.create_inst(Arith::Binary(BinaryOp::Add).into(), &[first, counter], &[ty], loc);
                func[block].insts.insert(0, sum);
                replaced.insert(param, func[sum].results[0]);
            }
        }
        for &inst in &func[block].insts {
            let mut data = func[inst].clone();
            data.args.iter_mut().for_each(|arg| *arg = replaced.resolve(*arg));
            if data.args.is_empty() || data.args.iter().any(|&arg| indices.contains(arg)) {
                indices.learn(&data, |arg| uniformity.is_uniform(arg));
            }
        }
    }
    replaced.apply(func);
}

/// What an iteration adds to `param` to make `next`, if that is uniform and not nothing.
fn uniform_step(func: &Function, uniformity: &Uniformity, param: Value, next: Value) -> Option<Sum> {
    let is_uniform = |term: Term| uniformity.is_uniform(term.value);
    let step = Affine::new(func, &KnownBits::default()).increment(param, next, is_uniform)?;
    (step.ty >= Type::I32 && step.as_const() != Some(0) && step.terms.iter().copied().all(is_uniform))
        .then_some(step)
}
