//! Which values are the same for all work-items that run together.
//!
//! Variation spreads in three ways: from operands to results; from a varying branch to the
//! parameters of the blocks where its paths meet; and from a loop that work-items leave in
//! different iterations to whatever reads the loop's values outside it.
//!
//! Meeting points are found by giving each path a label and pushing the labels through the layout
//! until one is left. That is quadratic on thousands of early exits, so it has a budget, after
//! which every meeting point and every loop counts as divergent.

use std::collections::BTreeMap;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::{Cfg, Loop, Loops, User, Uses};
use crate::{Block, Function, InstData, Op, Space, Special, Value};

/// How the results of an instruction differ between work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variation {
    Never,
    WithOperands,
    Always,
}

impl Variation {
    /// The rule for the work-items of one sub-group.
    pub fn in_subgroup(func: &Function, inst: &InstData) -> Self {
        match inst.op {
            Op::ActiveMask | Op::FirstLane | Op::Reduce(_) => Self::Never,
            Op::Special(Special::LocalId(axis)) => {
                match func.kernel.as_ref().and_then(|kernel| kernel.required_size) {
                    Some(size) if size[axis as usize] == 1 => Self::Never,
                    // The last work-group of a range may be narrower, so rows never line up for sure.
                    _ => Self::Always,
                }
            }
            // Work-items have one private address for different memory.
            Op::Special(Special::LaneId)
            | Op::Load(Space::Private | Space::Generic)
            | Op::Atomic(_)
            | Op::Shuffle(..)
            | Op::Call(_)
            | Op::CallIndirect => Self::Always,
            _ => Self::WithOperands,
        }
    }
}

#[derive(Default)]
pub struct Uniformity {
    varying: EntitySet<Value>,
    branches: EntitySet<Block>,
    joins: EntitySet<Block>,
    loops: EntitySet<Loop>,
}

impl Uniformity {
    /// Uniformity within a sub-group.
    pub fn compute(func: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        Self::with_rule(func, cfg, loops, |inst| Variation::in_subgroup(func, inst))
    }

    /// Uniformity within whatever group `rule` describes. The parameters of a function vary.
    pub fn with_rule(
        func: &Function,
        cfg: &Cfg,
        loops: &Loops,
        rule: impl Fn(&InstData) -> Variation,
    ) -> Self {
        let mut spread = Spread::new(func, cfg, loops, rule);
        func.params().iter().for_each(|&param| spread.vary(param));
        for inst in func.live_insts() {
            if (spread.rule)(&func[inst]) == Variation::Always {
                func[inst].results.iter().for_each(|&result| spread.vary(result));
            }
        }
        while let Some(user) = spread.pending.pop() {
            spread.reach(user);
        }
        spread.found
    }

    /// For a function in which nothing varies but `conditions`, which only branches read. Its maker
    /// knows that, and it need not be provable from the function alone.
    pub fn of_branches(func: &Function, cfg: &Cfg, loops: &Loops, conditions: &[Value]) -> Self {
        let mut spread = Spread::new(func, cfg, loops, |_: &InstData| Variation::Never);
        for &condition in conditions {
            spread.vary(condition);
        }
        let varying = spread.found.varying.clone();
        for user in std::mem::take(&mut spread.pending) {
            assert!(matches!(user, User::Terminator(_)), "only branches read the conditions");
            spread.reach(user);
        }
        Self { varying, ..spread.found }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.varying.contains(value)
    }

    /// Whether work-items may leave `block` by different edges.
    pub fn is_divergent_branch(&self, block: Block) -> bool {
        self.branches.contains(block)
    }

    /// Whether work-items may arrive at `block` by different edges. The only exit of a divergent loop does not count.
    pub fn is_divergent_join(&self, block: Block) -> bool {
        self.joins.contains(block)
    }

    /// Whether some work-items may leave the loop while others go on.
    pub fn is_divergent_loop(&self, this: Loop) -> bool {
        self.loops.contains(this)
    }
}

struct Spread<'a, Rule> {
    func: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    rule: Rule,
    uses: Uses,
    found: Uniformity,
    /// Uses that are known to see a varying value.
    pending: Vec<User>,
    /// The steps left; `None` once everything has been given up as divergent.
    budget: Option<usize>,
}

impl<'a, Rule: Fn(&InstData) -> Variation> Spread<'a, Rule> {
    fn new(func: &'a Function, cfg: &'a Cfg, loops: &'a Loops, rule: Rule) -> Self {
        Self {
            func,
            cfg,
            loops,
            rule,
            uses: Uses::compute(func),
            found: Uniformity::default(),
            pending: Vec::new(),
            budget: Some(100_000 + 8 * (func.layout.len() + func.values.len())),
        }
    }

    fn vary(&mut self, value: Value) {
        if self.found.varying.insert(value) {
            self.pending.extend(self.uses.users(value));
        }
    }

    fn reach(&mut self, user: User) {
        let func = self.func;
        match user {
            User::Inst(inst) if (self.rule)(&func[inst]) == Variation::WithOperands => {
                func[inst].results.iter().for_each(|&result| self.vary(result));
            }
            User::Inst(_) => {}
            User::Edge(_, param) => self.vary(param),
            User::Terminator(block) => {
                let splits = self.cfg.successors(block).len() > 1 && self.found.branches.insert(block);
                if splits && self.budget.is_some() && self.follow_paths(block).is_none() {
                    self.give_up();
                }
            }
        }
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.budget = self.budget?.checked_sub(steps);
        self.budget.map(drop)
    }

    /// Returns `None` when the budget runs out.
    fn follow_paths(&mut self, branch: Block) -> Option<()> {
        let (cfg, loops) = (self.cfg, self.loops);
        let mut paths = Paths::default();
        for &to in cfg.successors(branch) {
            let label = paths.fresh();
            self.advance(&mut paths, branch, branch, to, label);
        }
        while let Some((stop, label)) = paths.pop_while_split() {
            self.spend(1)?;
            let Some(this) = stop.end_of else {
                let block = cfg.order()[stop.position];
                cfg.successors(block)
                    .iter()
                    .for_each(|&to| self.advance(&mut paths, branch, block, to, label));
                continue;
            };
            // One path goes round again and another has left, so any exit may be taken at any time.
            if self.found.loops.contains(this) {
                break;
            }
            paths = Paths::default();
            for &block in &cfg.order()[loops.range(this)] {
                self.spend(1 + self.func[block].insts.len())?;
                self.escape(block, this);
                for &to in cfg.successors(block).iter().filter(|&&to| !loops.contains(this, to)) {
                    let label = paths.fresh();
                    self.advance(&mut paths, branch, block, to, label);
                }
            }
            self.found.loops.insert(this);
        }
        Some(())
    }

    fn advance(&mut self, paths: &mut Paths, branch: Block, from: Block, to: Block, label: u32) {
        let stop = match self.loops.headed_by(to).filter(|&this| self.loops.contains(this, from)) {
            Some(this) if self.loops.contains(this, branch) => {
                Stop { position: self.loops.range(this).end - 1, end_of: Some(this) }
            }
            Some(_) => return,
            None => Stop { position: self.cfg.position(to), end_of: None },
        };
        if paths.arrive(stop, label) {
            self.join(to);
        }
    }

    fn join(&mut self, block: Block) {
        if !self.found.joins.insert(block) {
            return;
        }
        let func = self.func;
        for (index, &param) in func[block].params.iter().enumerate() {
            let mut args = self.cfg.incoming(block).iter().map(|edge| edge.get(func).args[index]);
            let first = args.next();
            if args.any(|arg| Some(arg) != first) {
                self.vary(param);
            }
        }
    }

    /// Marks the uses outside the divergent loop `this` of the values that `block` defines.
    fn escape(&mut self, block: Block, this: Loop) {
        let func = self.func;
        let results = func[block].insts.iter().flat_map(|&inst| &func[inst].results);
        for &value in func[block].params.iter().chain(results) {
            for &user in self.uses.users(value) {
                let seen_in = match user {
                    User::Edge(_, param) => self.uses.block_of(param),
                    _ => Some(self.uses.block_of_user(user)),
                };
                let read_in = self.uses.block_of_user(user);
                if seen_in.into_iter().chain([read_in]).any(|at| !self.loops.contains(this, at)) {
                    self.pending.push(user);
                }
            }
        }
    }

    fn give_up(&mut self) {
        for &block in self.cfg.order() {
            let incoming = self.cfg.predecessors(block);
            let entries =
                incoming.partition_point(|&from| self.cfg.position(from) < self.cfg.position(block));
            if entries > 1 || incoming.len() - entries > 1 {
                self.join(block);
            }
            if let Some(this) = self.loops.innermost(block) {
                self.found.loops.insert(this);
                self.escape(block, this);
            }
        }
    }
}

/// A block, or the moment after it at which a loop that ends there takes its back edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stop {
    position: usize,
    end_of: Option<Loop>,
}

/// Where the paths out of one branch have got to.
#[derive(Default)]
struct Paths {
    stops: BTreeMap<Stop, u32>,
    /// How many stops carry each label.
    carried: FxHashMap<u32, u32>,
    labels: u32,
}

impl Paths {
    fn fresh(&mut self) -> u32 {
        self.labels += 1;
        self.labels
    }

    /// Returns whether another path was there already.
    fn arrive(&mut self, stop: Stop, mut label: u32) -> bool {
        let earlier = self.stops.get(&stop).copied();
        match earlier {
            Some(same) if same == label => return false,
            Some(other) => {
                self.release(other);
                label = self.fresh();
            }
            None => {}
        }
        self.stops.insert(stop, label);
        *self.carried.entry(label).or_default() += 1;
        earlier.is_some()
    }

    fn pop_while_split(&mut self) -> Option<(Stop, u32)> {
        if self.carried.len() < 2 {
            return None;
        }
        let (stop, label) = self.stops.pop_first()?;
        self.release(label);
        Some((stop, label))
    }

    fn release(&mut self, label: u32) {
        match self.carried.get_mut(&label) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.carried.remove(&label)),
        }
    }
}
