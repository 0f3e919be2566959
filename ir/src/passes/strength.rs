//! Gives a counter of its own to what a loop multiplies its counter by: products, and addresses.
//!
//! A 64-bit address from an index takes an extension, a shift and an addition, and a pointer that steps
//! takes only the addition. Unrolled copies of the loop then see one base and constant offsets.
//!
//! The part of an address that tells work-items apart stays outside the pointer if it fits 32 bits. The
//! pointer is then uniform, and an addressing mode adds the two.

use cranelift_entity::EntitySet;

use super::Substitution;
use super::addresses::fits_word;
use super::canonical::shape_loops;
use crate::analysis::{Affine, Cfg, Inductions, KnownBits, Loop, Loops, Recurrence, Sum, Uniformity};
use crate::{Arith, BinaryOp, Builder, Function, Inst, InstData, Op, Space, Type, Value};

/// A loop that would need more new counters than this gets none, since each takes registers throughout.
const MAX_COUNTERS: usize = 8;

/// A new parameter of a loop's header: a recurrence, times an invariant.
#[derive(PartialEq)]
struct Counter {
    recurrence: Recurrence,
    factor: Option<Value>,
}

/// What a counter is for.
enum Client {
    Product(Value),
    /// The address of the access is the counter plus this invariant.
    Access(Inst, Sum),
}

struct Plan {
    this: Loop,
    counters: Vec<Counter>,
    /// Each with the index of its counter.
    clients: Vec<(usize, Client)>,
}

/// Returns whether anything changed.
pub(super) fn reduce_strength(func: &mut Function) -> bool {
    let (cfg, loops) = shape_loops(func);
    let mut changed = false;
    let mut products = Substitution::default();
    for plan in plan(func, &cfg, &loops, |inst| is_product(inst) || is_global_access(inst)) {
        apply(func, &cfg, &loops, plan, &mut products);
        changed = true;
    }
    if !products.is_empty() {
        // An address may be linear in a product that has just become a counter.
        products.apply(func);
        for plan in plan(func, &cfg, &loops, is_global_access) {
            apply(func, &cfg, &loops, plan, &mut products);
        }
    }
    changed
}

fn is_global_access(inst: &InstData) -> bool {
    matches!(inst.op.space(), Some(Space::Global | Space::Const))
}

fn is_product(inst: &InstData) -> bool {
    inst.op == Op::Arith(Arith::Binary(BinaryOp::Mul))
}

fn plan(func: &Function, cfg: &Cfg, loops: &Loops, is_candidate: fn(&InstData) -> bool) -> Vec<Plan> {
    let mut outer = EntitySet::new();
    outer.extend(loops.inner_first().filter_map(|this| loops.parent(this)));
    let candidates = |this: Loop| {
        let insts = cfg.order()[loops.range(this)].iter().flat_map(|&block| &func[block].insts).copied();
        insts.filter(move |&inst| is_candidate(&func[inst]))
    };
    let innermost: Vec<Loop> = loops
        .inner_first()
        .filter(|&this| !outer.contains(this) && candidates(this).next().is_some())
        .collect();
    if innermost.is_empty() {
        return Vec::new();
    }
    let bits = KnownBits::compute(func);
    let affine = Affine::new(func, &bits);
    let planner = Planner {
        affine,
        inductions: Inductions::new(affine, cfg, loops),
        uniformity: Uniformity::compute(func, cfg, loops),
    };
    innermost.into_iter().filter_map(|this| planner.plan_loop(this, candidates(this))).collect()
}

struct Planner<'a> {
    affine: Affine<'a>,
    inductions: Inductions<'a>,
    uniformity: Uniformity,
}

impl Planner<'_> {
    fn plan_loop(&self, this: Loop, candidates: impl Iterator<Item = Inst>) -> Option<Plan> {
        let mut plan = Plan { this, counters: Vec::new(), clients: Vec::new() };
        for inst in candidates {
            let data = &self.affine.func[inst];
            let found = if is_product(data) { self.product(this, data) } else { self.address(this, inst) };
            let Some((counter, client)) = found else { continue };
            let index = plan.counters.iter().position(|other| *other == counter).unwrap_or_else(|| {
                plan.counters.push(counter);
                plan.counters.len() - 1
            });
            if plan.counters.len() > MAX_COUNTERS {
                return None;
            }
            plan.clients.push((index, client));
        }
        (!plan.clients.is_empty()).then_some(plan)
    }

    fn stepping(&self, this: Loop, value: Value) -> Option<Recurrence> {
        self.inductions.recurrence(this, value).filter(|recurrence| recurrence.step.as_const() != Some(0))
    }

    /// A uniform 32-bit product costs no more than a sum. One by a constant is left to the address that it
    /// is usually part of.
    fn product(&self, this: Loop, inst: &InstData) -> Option<(Counter, Client)> {
        let func = self.affine.func;
        let result = inst.results[0];
        let is_slow = func.ty(result) == Type::I64 || !self.uniformity.is_uniform(result);
        let at = inst.args.iter().position(|&arg| self.inductions.is_invariant(this, arg))?;
        let factor = Some(inst.args[at]).filter(|&factor| is_slow && !func.is_immediate(factor))?;
        let recurrence = self.stepping(this, inst.args[1 - at])?;
        Some((Counter { recurrence, factor: Some(factor) }, Client::Product(result)))
    }

    fn address(&self, this: Loop, access: Inst) -> Option<(Counter, Client)> {
        let func = self.affine.func;
        let address = func[access].args[0];
        let is_invariant = |value| self.inductions.is_invariant(this, value);
        let parts = self.affine.sum_until(address, |term| is_invariant(term.value));
        let mut changing = parts.terms.iter().filter(|term| !is_invariant(term.value));
        if changing.all(|term| term.factor == 1 && func.ty(term.value) == Type::I64) {
            return None;
        }
        let Recurrence { mut start, step } = self.stepping(this, address)?;
        let varies = |value| !self.uniformity.is_uniform(value);
        for term in start.take_terms(|term| varies(term.value)).terms {
            start.add(&self.affine.sum_of_term(term, Type::I64), 1);
        }
        let mut offset = start.take_terms(|term| varies(term.value));
        if step.values().any(varies) || !fits_word(self.affine, &offset.terms) {
            start.add(&std::mem::replace(&mut offset, Sum::constant(Type::I64, 0)), 1);
        }
        offset.constant = std::mem::take(&mut start.constant);
        Some((
            Counter { recurrence: Recurrence { start, step }, factor: None },
            Client::Access(access, offset),
        ))
    }
}

fn apply(func: &mut Function, cfg: &Cfg, loops: &Loops, plan: Plan, products: &mut Substitution) {
    let header = loops.header(plan.this);
    let &[entry, back] = cfg.incoming(header) else { unreachable!("the loop is canonical") };
    let mut builder = Builder { loc: func[back.from].terminator_loc, func, block: header };
    let mut params = Vec::new();
    for Counter { recurrence, factor } in plan.counters {
        builder.block = entry.from;
        let [start, step] = [&recurrence.start, &recurrence.step].map(|sum| {
            let value = sum.build(&mut builder);
            factor.map_or(value, |factor| builder.binary(BinaryOp::Mul, value, factor))
        });
        let param = builder.func.append_param(header, recurrence.start.ty);
        builder.block = back.from;
        let next = builder.binary(BinaryOp::Add, param, step);
        entry.get_mut(builder.func).args.push(start);
        back.get_mut(builder.func).args.push(next);
        params.push(param);
    }
    let body = std::mem::take(&mut builder.func[header].insts);
    for (index, client) in plan.clients {
        match client {
            Client::Product(product) => products.insert(product, params[index]),
            Client::Access(access, mut offset) => {
                let constant = std::mem::take(&mut offset.constant);
                builder.loc = builder.func[access].loc;
                builder.block = entry.from;
                let offset = offset.build(&mut builder);
                builder.block = header;
                let base = builder.binary(BinaryOp::Add, params[index], offset);
                builder.func[access].args[0] = builder.binary_imm(BinaryOp::Add, base, constant);
            }
        }
    }
    builder.func[header].insts.extend(body);
}
