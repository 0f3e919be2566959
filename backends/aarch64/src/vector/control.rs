//! Follows the [wave plan](pisac_backend::wave), which turns divergent control flow into masks.
//!
//! Each block's mask and parameters are variables of the graph. An edge adds its lanes to the one and
//! merges its arguments into the others.

use cranelift_entity::SecondaryMap;
use pisac_backend::wave::{Lanes, Next};
use pisac_ir::BinaryOp::And;
use pisac_ir::analysis::Flow;
use pisac_ir::{Block, Edge, Inst, Terminator, Value};
use smallvec::SmallVec;

use super::op::Kind;
use super::pass::Pass;
use super::values::Bundle;
use crate::graph::{self, Node, Variable};
use crate::note::Note;

type Variables = SmallVec<[Variable; 8]>;

/// Which of a block's ways out is being made. Only the last may fall through.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    First,
    Last,
}

/// What one pass over the body has made so far.
struct Route {
    mask_kind: Kind,
    targets: SecondaryMap<Block, Option<graph::Block>>,
    arrivals: SecondaryMap<Block, Variables>,
    params: SecondaryMap<Value, Variables>,
    masks: SecondaryMap<Block, Bundle>,
}

impl Pass<'_, '_> {
    /// Has `emit` make the instructions of each block, and leaves the graph in the block that returns.
    pub fn follow(&mut self, mask_kind: Kind, mut emit: impl FnMut(&mut Self, &[Inst])) {
        let func = &self.body.func;
        let loc = self.graph.loc;
        let (targets, arrivals, params, masks) = Default::default();
        let route = &mut Route { mask_kind, targets, arrivals, params, masks };
        route.masks[func.entry()] = self.mask.clone();
        for &block in &func.layout {
            self.enter(route, block);
            emit(self, &func[block].insts);
            self.graph.loc = func[block].terminator_loc;
            self.leave(route, block);
        }
        self.graph.loc = loc;
    }

    fn enter(&mut self, route: &mut Route, block: Block) {
        let body = self.body;
        let data = &body.func[block];
        let graph = &mut *self.graph;
        if let Some(target) = route.targets[block] {
            graph.enter(target);
        }
        if data.label.is_some() {
            graph.flow.blocks[graph.block].label = data.label.clone();
        }
        self.mask = match body.wave[block].lanes {
            // No lane waits elsewhere, so all are here. The plan counts on their mask being known.
            _ if !body.wave[block].is_partial => route.masks[body.func.entry()].clone(),
            Lanes::SameAs(earlier) => route.masks[earlier].iter().map(|&mask| graph.reach(mask)).collect(),
            _ => route.arrivals[block].iter().map(|&variable| graph.read(variable)).collect(),
        };
        route.masks[block] = self.mask.clone();
        if let Some(skip) = body.wave[block].skip.filter(|_| body.needs_active_lane(block)) {
            let target = self.target(route, skip);
            let any = self.any(&self.mask.clone());
            self.graph.skip_unless(any, target);
        }
        if body.wave[block].skip.is_some() && !data.insts.is_empty() {
            self.graph.note("divergent region");
        }
        for &param in &data.params {
            self.values.nodes[param] =
                route.params[param].iter().map(|&variable| self.graph.read(variable)).collect();
        }
    }

    fn any(&mut self, mask: &[Node]) -> Node {
        let union = mask.iter().copied().reduce(|a, b| self.either(a, b)).expect("there is a strip");
        self.graph.any(union)
    }

    fn leave(&mut self, route: &mut Route, block: Block) {
        let body = self.body;
        let mask = self.mask.clone();
        match (&body.func[block].terminator, body.wave[block].next) {
            (Terminator::Jump(edge), Next::Go(next)) => {
                self.pass_varying(route, edge);
                self.take(route, edge, &mask);
                self.go(route, block, next, Exit::Last);
            }
            (&Terminator::Branch(condition, ref edges), Next::Uniform(next)) => {
                let condition = self.first_lane(condition);
                let sides = self.graph.branch(condition);
                // The back edge comes first, so that the other side lies outside the loop.
                let first = usize::from(self.is_back(block, next[1]));
                for side in [first, 1 - first] {
                    self.graph.enter(sides[side]);
                    self.pass_varying(route, &edges[side]);
                    self.take(route, &edges[side], &mask);
                    self.go(route, block, next[side], if side == first { Exit::First } else { Exit::Last });
                }
            }
            (&Terminator::Branch(condition, ref edges), next) => {
                // This is the last use of the old masks, so the new ones can have their registers.
                for edge in edges {
                    self.pass_varying(route, edge);
                }
                let mut sides = [Bundle::new(), Bundle::new()];
                for (strip, &mask) in mask.iter().enumerate() {
                    let holds = self.lanes(condition, strip);
                    let fails = self.inverse(holds);
                    sides[0].push(self.graph.binary(And, mask, holds));
                    sides[1].push(self.graph.binary(And, mask, fails));
                }
                for (edge, lanes) in edges.iter().zip(&sides) {
                    self.take(route, edge, lanes);
                }
                match next {
                    Next::Repeat { header, otherwise } => {
                        let again = self.any(&sides[usize::from(edges[1].target == header)]);
                        self.graph.repeat_while(again);
                        self.go(route, block, otherwise, Exit::Last);
                    }
                    Next::Go(next) => self.go(route, block, next, Exit::Last),
                    _ => unreachable!("a divergent branch is planned as one"),
                }
            }
            _ => {}
        }
    }

    fn is_back(&self, from: Block, to: Block) -> bool {
        self.body.flow.cfg.position(to) <= self.body.flow.cfg.position(from)
    }

    fn target(&mut self, route: &mut Route, block: Block) -> graph::Block {
        *route.targets[block].get_or_insert_with(|| self.graph.new_block())
    }

    /// Takes the wave to `to`.
    fn go(&mut self, route: &mut Route, from: Block, to: Block, exit: Exit) {
        let Flow { cfg, loops, .. } = &self.body.flow;
        if self.is_back(from, to) {
            self.graph.repeat();
        } else if let Some(this) = loops.headed_by(to) {
            let mut carried: Vec<Variable> = self.params(route, to);
            let is_divergent = self.body.uniformity.is_divergent_loop(this);
            if is_divergent {
                // Lanes leave in different iterations, and wait where they went.
                let exits = cfg.order()[loops.range(this)].iter().flat_map(|&block| cfg.successors(block));
                let mut exits: Vec<Block> =
                    exits.copied().filter(|&exit| !loops.contains(this, exit)).collect();
                exits.sort_unstable();
                exits.dedup();
                carried.extend(self.arrivals(route, to));
                for exit in exits {
                    carried.extend(self.arrivals(route, exit).into_iter().chain(self.params(route, exit)));
                }
            }
            self.graph.open_loop(carried);
            let unrolling = self.body.func[to].unrolling;
            self.graph.note(if is_divergent {
                Note::DivergentLoop(unrolling)
            } else {
                Note::Loop(unrolling)
            });
        } else if exit == Exit::First
            || route.targets[to].is_some()
            || cfg.position(to) != cfg.position(from) + 1
            || self.body.func[to].label.is_some()
            || self.body.wave[to].skip.is_some()
        {
            let target = self.target(route, to);
            self.graph.jump(target);
        }
    }

    fn arrivals(&mut self, route: &mut Route, block: Block) -> Variables {
        if route.arrivals[block].is_empty() && !matches!(self.body.wave[block].lanes, Lanes::SameAs(_)) {
            let nobody = self.graph.constant(route.mask_kind.ty, 0);
            route.arrivals[block] =
                self.strips().map(|_| self.graph.variable_from(route.mask_kind, nobody)).collect();
        }
        route.arrivals[block].clone()
    }

    /// The variables of all parameters of `block`.
    fn params(&mut self, route: &mut Route, block: Block) -> Vec<Variable> {
        let mut all = Vec::new();
        for &param in &self.body.func[block].params {
            if route.params[param].is_empty() {
                let kind = match (self.body.is_varying(param), self.body.func.ty(param)) {
                    (true, _) if self.is_packed() => Kind::PACKED,
                    (true, ty) => Kind::vector(ty),
                    (_, ty) => Kind::scalar(ty),
                };
                let count = if kind.is_vector { self.mask.len() } else { 1 };
                route.params[param] = (0..count).map(|_| self.graph.variable(kind)).collect();
            }
            all.extend_from_slice(&route.params[param]);
        }
        all
    }

    /// Sends `lanes`, which are some of the active ones, along `edge`, with its uniform arguments.
    fn take(&mut self, route: &mut Route, edge: &Edge, lanes: &[Node]) {
        let body = self.body;
        let target = edge.target;
        let others_wait = body.wave[target].lanes != Lanes::Arriving;
        for (variable, &lanes) in self.arrivals(route, target).into_iter().zip(lanes) {
            let waiting = others_wait.then(|| self.graph.read(variable));
            let all = waiting.map_or(lanes, |waiting| self.either(waiting, lanes));
            self.graph.write(variable, all);
        }
        for (&param, &arg) in body.func[target].params.iter().zip(&edge.args) {
            if !body.is_varying(param) {
                let variable = route.params[param][0];
                let mut value = self.first_lane(arg);
                if others_wait && lanes != &self.mask[..] {
                    let is_taken = self.any(lanes);
                    let earlier = self.graph.read(variable);
                    value = self.graph.select(is_taken, value, earlier);
                }
                self.graph.write(variable, value);
            }
        }
    }

    /// Passes the varying arguments of `edge` for all active lanes. One that takes another edge will
    /// pass its own before it gets there.
    fn pass_varying(&mut self, route: &mut Route, edge: &Edge) {
        let body = self.body;
        let target = edge.target;
        self.params(route, target);
        let passed = body.func[target].params.iter().zip(&edge.args);
        for (&param, &arg) in passed.filter(|&(&param, _)| body.is_varying(param)) {
            for (strip, &variable) in route.params[param].iter().enumerate() {
                let mask = self.mask[strip];
                let mut value = self.lanes_or_packed(arg, strip);
                if body.wave[target].lanes != Lanes::Arriving {
                    let earlier = self.graph.read(variable);
                    value = self.merge(mask, value, earlier);
                }
                self.graph.write(variable, value);
            }
        }
    }
}
