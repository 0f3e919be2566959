//! Follows the [wave plan](pisac_backend::wave), which turns divergent control flow into masks.
//!
//! Each block's mask and parameters are variables of the graph. An edge adds its lanes to the one and
//! merges its arguments into the others.

use cranelift_entity::SecondaryMap;
use pisac_backend::RemarkKind;
use pisac_backend::wave::{Lanes, Next};
use pisac_ir::BinaryOp::And;
use pisac_ir::{Block, Edge, Terminator, Value};
use smallvec::SmallVec;

use super::shapes::Shape;
use super::walk::{Bundle, Position, Role, Walk};
use super::{Kind, MAX_STRIPS};
use crate::graph::{self, Node, Variable};

type Variables = SmallVec<[Variable; MAX_STRIPS]>;

/// What one pass over the body has made so far.
struct Route {
    mask_kind: Kind,
    targets: SecondaryMap<Block, Option<graph::Block>>,
    arrivals: SecondaryMap<Block, Variables>,
    params: SecondaryMap<Value, Variables>,
    masks: SecondaryMap<Block, Bundle>,
}

impl Walk<'_, '_> {
    /// Runs a region for the strips at `position`, with a mask for each.
    pub fn run(&mut self, at: Position, mask: Bundle) {
        if let Role::Region { position, .. } = &mut self.role {
            *position = Some(at);
        }
        let loc = self.graph().loc;
        self.follow(Kind::MASK, mask);
        self.graph().loc = loc;
    }

    /// Leaves the graph in the block that returns.
    pub fn follow(&mut self, mask_kind: Kind, mask: Bundle) {
        let func = &self.body.func;
        let (targets, arrivals, params, masks) = Default::default();
        let route = &mut Route { mask_kind, targets, arrivals, params, masks };
        self.mask = mask;
        for &block in &func.layout {
            self.enter(route, block);
            self.insts(&func[block].insts);
            self.graph().loc = func[block].terminator_loc;
            self.leave(route, block);
        }
    }

    fn enter(&mut self, route: &mut Route, block: Block) {
        let (body, data) = (self.body, &self.body.func[block]);
        let graph = &mut self.lowering.graph;
        if let Some(target) = route.targets[block] {
            graph.enter(target);
        }
        if data.label.is_some() {
            graph.flow.blocks[graph.block].label = data.label.clone();
        }
        if block != body.func.entry() {
            self.mask = match body.plan[block].lanes {
                Lanes::SameAs(earlier) => {
                    route.masks[earlier].iter().map(|&mask| graph.reach(mask)).collect()
                }
                _ => route.arrivals[block].iter().map(|&variable| graph.read(variable)).collect(),
            };
        }
        route.masks[block] = self.mask.clone();
        if let Some(skip) = body.plan[block].skip.filter(|_| body.needs_lanes(block)) {
            let (mask, target) = (self.mask.clone(), self.target(route, skip));
            let any = self.any(&mask);
            self.graph().skip_unless(any, target);
        }
        if body.plan[block].skip.is_some() && !data.insts.is_empty() {
            self.graph().note("divergent region");
        }
        for &param in &data.params {
            self.values[param] =
                route.params[param].iter().map(|&variable| self.lowering.graph.read(variable)).collect();
        }
    }

    fn any(&mut self, mask: &[Node]) -> Node {
        let union = mask.iter().copied().reduce(|a, b| self.either(a, b)).expect("there is a strip");
        self.graph().any(union)
    }

    fn leave(&mut self, route: &mut Route, block: Block) {
        let (body, mask) = (self.body, self.mask.clone());
        match (&body.func[block].terminator, body.plan[block].next) {
            (Terminator::Jump(edge), Next::Go(next)) => {
                self.pass_varying(route, edge);
                self.take(route, edge, &mask);
                self.go(route, block, next, true);
            }
            (&Terminator::Branch(condition, ref edges), Next::Uniform(next)) => {
                let condition = self.first_lane(condition);
                let sides = self.graph().branch(condition);
                // The back edge comes first, so that the other side lies outside the loop.
                let first = usize::from(self.is_back(block, next[1]));
                for side in [first, 1 - first] {
                    self.graph().enter(sides[side]);
                    self.pass_varying(route, &edges[side]);
                    self.take(route, &edges[side], &mask);
                    self.go(route, block, next[side], side != first);
                }
            }
            (&Terminator::Branch(condition, ref edges), next) => {
                self.lowering.remark(RemarkKind::DivergentBranch);
                // This is the last use of the old masks, so the new ones can have their registers.
                edges.iter().for_each(|edge| self.pass_varying(route, edge));
                let mut sides = [Bundle::new(), Bundle::new()];
                for (strip, &mask) in mask.iter().enumerate() {
                    let holds = self.lanes(condition, strip);
                    let fails = self.inverse(holds);
                    sides[0].push(self.graph().binary(And, mask, holds));
                    sides[1].push(self.graph().binary(And, mask, fails));
                }
                edges.iter().zip(&sides).for_each(|(edge, lanes)| self.take(route, edge, lanes));
                match next {
                    Next::Repeat { header, otherwise } => {
                        let again = self.any(&sides[usize::from(edges[1].target == header)]);
                        self.graph().repeat_while(again);
                        self.go(route, block, otherwise, true);
                    }
                    Next::Go(next) => self.go(route, block, next, true),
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
        *route.targets[block].get_or_insert_with(|| self.lowering.graph.new_block())
    }

    /// Takes the wave to `to`. Nothing else is made for `from` after its `last` way out.
    fn go(&mut self, route: &mut Route, from: Block, to: Block, is_last: bool) {
        let (cfg, loops) = (&self.body.flow.cfg, &self.body.flow.loops);
        if self.is_back(from, to) {
            self.graph().repeat();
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
            self.graph().open_loop(carried);
            self.graph().note(if is_divergent { "divergent loop" } else { "loop" });
        } else if !is_last
            || route.targets[to].is_some()
            || cfg.position(to) != cfg.position(from) + 1
            || self.body.func[to].label.is_some()
            || self.body.plan[to].skip.is_some()
        {
            let target = self.target(route, to);
            self.graph().jump(target);
        }
    }

    fn arrivals(&mut self, route: &mut Route, block: Block) -> Variables {
        if route.arrivals[block].is_empty() && !matches!(self.body.plan[block].lanes, Lanes::SameAs(_)) {
            let (graph, kind) = (&mut self.lowering.graph, route.mask_kind);
            let nobody = graph.constant(kind.ty, 0);
            route.arrivals[block] = self.mask.iter().map(|_| graph.variable_from(kind, nobody)).collect();
        }
        route.arrivals[block].clone()
    }

    /// The variables of all parameters of `block`.
    fn params(&mut self, route: &mut Route, block: Block) -> Vec<Variable> {
        let mut all = Vec::new();
        for &param in &self.body.func[block].params {
            if route.params[param].is_empty() {
                let kind = match (self.body.shapes[param], self.body.func.ty(param)) {
                    (Shape::Varying, _) if self.is_packed() => Kind::PACKED,
                    (Shape::Varying, ty) => Kind::vector(ty),
                    (_, ty) => Kind::scalar(ty),
                };
                let count = if kind.is_vector { self.mask.len() } else { 1 };
                route.params[param] = (0..count).map(|_| self.graph().variable(kind)).collect();
            }
            all.extend_from_slice(&route.params[param]);
        }
        all
    }

    /// Sends `lanes`, which are some of the active ones, along `edge`, with its uniform arguments.
    fn take(&mut self, route: &mut Route, edge: &Edge, lanes: &[Node]) {
        let (body, target) = (self.body, edge.target);
        let others_wait = body.plan[target].lanes != Lanes::Arriving;
        for (variable, &lanes) in self.arrivals(route, target).into_iter().zip(lanes) {
            let waiting = others_wait.then(|| self.graph().read(variable));
            let all = waiting.map_or(lanes, |waiting| self.either(waiting, lanes));
            self.graph().write(variable, all);
        }
        for (&param, &arg) in body.func[target].params.iter().zip(&edge.args) {
            if body.shapes[param] != Shape::Varying {
                let (variable, mut value) = (route.params[param][0], self.first_lane(arg));
                if others_wait && lanes != &self.mask[..] {
                    let (is_taken, earlier) = (self.any(lanes), self.graph().read(variable));
                    value = self.graph().select(is_taken, value, earlier);
                }
                self.graph().write(variable, value);
            }
        }
    }

    /// Passes the varying arguments of `edge` for all active lanes. One that takes another edge will
    /// pass its own before it gets there.
    fn pass_varying(&mut self, route: &mut Route, edge: &Edge) {
        let (body, target) = (self.body, edge.target);
        self.params(route, target);
        let passed = body.func[target].params.iter().zip(&edge.args);
        for (&param, &arg) in passed.filter(|&(&param, _)| body.shapes[param] == Shape::Varying) {
            for (strip, &variable) in route.params[param].iter().enumerate() {
                let mask = self.mask[strip];
                let mut value =
                    if self.is_packed() { self.packed(arg, strip) } else { self.lanes(arg, strip) };
                if body.plan[target].lanes != Lanes::Arriving {
                    let earlier = self.graph().read(variable);
                    value = self.merge(mask, value, earlier);
                }
                self.graph().write(variable, value);
            }
        }
    }
}
