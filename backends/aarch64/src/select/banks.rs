//! Choices that depend on a value's users: where to load a scalar, how to extend it, and how many lanes count.

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_ir::BinaryOp::{Add, And, Mul, Or, SAddSat, SSubSat, Sub, Xor};
use pisac_ir::{Arith, Sign, Type, UnaryOp};

use crate::graph::{Exit, Node};
use crate::vector::{Op, Strips};

pub struct Banks {
    read_as_scalar: EntitySet<Node>,
    read_as_vector: EntitySet<Node>,
    /// The scalars of which more than the first lane is looked at, if they are in a vector.
    broadcast: EntitySet<Node>,
    /// The vectors of which only the first four lanes mean anything.
    quads: EntitySet<Node>,
    /// The nodes that are only ever sign-extended.
    signed: EntitySet<Node>,
    /// The parameters to which only loads that extend with zeros are passed.
    loaded: EntitySet<Node>,
}

/// Whether the `x` registers have instructions for `node`.
pub fn has_scalar_form(graph: &Strips, node: Node, arith: Arith) -> bool {
    let is_wide = graph.ty(graph[node].args[0]) >= Type::I32;
    !graph[node].kind.is_vector
        && match arith {
            Arith::Binary(Add | Sub | Mul | And | Or | Xor) | Arith::Unary(UnaryOp::Neg | UnaryOp::Not) => {
                true
            }
            Arith::Compare(_)
            | Arith::Select
            | Arith::Extend(_)
            | Arith::Truncate
            | Arith::High
            | Arith::Concat => true,
            Arith::Binary(SAddSat | SSubSat) | Arith::Unary(UnaryOp::CountOnes) => false,
            Arith::Binary(_) | Arith::Unary(_) | Arith::Shift(_) | Arith::Funnel(_) => is_wide,
            _ => false,
        }
}

fn is_lanewise(op: Op) -> bool {
    matches!(op, Op::Arith(_) | Op::Packed(..))
}

impl Banks {
    pub fn choose(graph: &Strips, uses: &SecondaryMap<Node, u32>) -> Self {
        let (mut scalar, mut vector, mut spread_out) = (Vec::new(), Vec::new(), Vec::new());
        let mut extensions = SecondaryMap::<Node, u32>::new();
        let mut signed = EntitySet::new();
        let mut quads = EntitySet::new();
        let mut index_of = SecondaryMap::<Node, usize>::new();
        for code in graph.flow.order.iter().map(|&block| &graph.code[block]) {
            code.params.iter().enumerate().for_each(|(index, &param)| index_of[param] = index);
            for &node in &code.nodes {
                let args = &graph[node].args[..];
                let (as_scalars, as_vectors): (&[Node], &[Node]) = match graph[node].op {
                    Op::Arith(Arith::Select) if !graph[node].kind.is_vector => (&[], &[]),
                    Op::Arith(arith) if has_scalar_form(graph, node, arith) => (args, &[]),
                    Op::Arith(_) | Op::Packed(..) => (&[], args),
                    Op::AddByteProduct | Op::SwapBytes | Op::Pick | Op::Reverse => (&[], args),
                    Op::Store => (&args[..1], &[]),
                    Op::StoreQuad => args.split_at(1),
                    Op::StorePacked(_)
                    | Op::LoadStrip { .. }
                    | Op::StoreStrip { .. }
                    | Op::LoadSpaced(_)
                    | Op::StoreSpaced(_)
                    | Op::Gather(_)
                    | Op::Scatter(_) => args.split_at(2),
                    _ => (args, &[]),
                };
                let is_open = |&&arg: &&Node| {
                    matches!(graph[arg].op, Op::Param | Op::Load) && !graph[arg].kind.is_vector
                };
                scalar.extend(as_scalars.iter().filter(is_open));
                vector.extend(as_vectors.iter().filter(is_open));
                let kind = graph[node].kind;
                if graph[node].op != Op::Store
                    && (kind.is_vector || kind.ty == Type::Pred || !is_lanewise(graph[node].op))
                {
                    spread_out.extend(args.iter().filter(|&&arg| !graph[arg].kind.is_vector));
                }
                if matches!(graph[node].op, Op::LoadQuad | Op::Words(_))
                    || is_lanewise(graph[node].op) && args.iter().any(|&arg| quads.contains(arg))
                {
                    quads.insert(node);
                }
                if graph[node].op == Op::Arith(Arith::Extend(Sign::Signed)) {
                    extensions[args[0]] += 1;
                    signed.extend((extensions[args[0]] == uses[args[0]]).then_some(args[0]));
                }
            }
            if let Exit::Jump(target, args) = &code.exit {
                for (&arg, _) in args
                    .iter()
                    .zip(&graph.code[*target].params)
                    .filter(|&(_, &param)| graph[param].kind.is_vector)
                {
                    vector.push(arg);
                    spread_out.push(arg);
                }
            }
        }
        let trace_back = |mut pending: Vec<Node>, through_arithmetic: bool| {
            let mut reached = EntitySet::new();
            while let Some(node) = pending.pop() {
                let data = &graph[node];
                if data.kind.ty == Type::Pred || data.kind.is_vector || !reached.insert(node) {
                    continue;
                }
                match data.op {
                    Op::Param => pending.extend(graph.incoming(data.block, index_of[node])),
                    op if through_arithmetic && is_lanewise(op) => pending.extend_from_slice(&data.args),
                    _ => {}
                }
            }
            reached
        };
        let is_load = |node: Node| matches!(graph[node].op, Op::LoadStrip { fields: 1, .. } | Op::Gather(_));
        let params = graph.flow.order.iter().flat_map(|&block| &graph.code[block].params).copied();
        let mut loaded = EntitySet::new();
        loaded.extend(params.filter(|&param| {
            graph.ty(param) < Type::I32 && graph.incoming(graph[param].block, index_of[param]).all(is_load)
        }));
        let (read_as_scalar, read_as_vector) = (trace_back(scalar, false), trace_back(vector, false));
        Self {
            read_as_scalar,
            read_as_vector,
            broadcast: trace_back(spread_out, true),
            quads,
            signed,
            loaded,
        }
    }

    pub fn is_broadcast(&self, node: Node) -> bool {
        self.broadcast.contains(node)
    }

    /// Whether nothing looks beyond the low 128 bits of `node`.
    pub fn is_short(&self, graph: &Strips, node: Node) -> bool {
        if graph[node].kind.is_vector { self.quads.contains(node) } else { !self.is_broadcast(node) }
    }

    /// For a scalar that is loaded, or is a parameter.
    pub fn prefers_vector(&self, node: Node) -> bool {
        self.read_as_vector.contains(node) && !self.read_as_scalar.contains(node)
    }

    /// How a narrow value is extended as it is loaded, if `node` is a load.
    pub fn loaded_sign(&self, graph: &Strips, node: Node) -> Option<Sign> {
        match graph[node].op {
            Op::LoadStrip { fields: 1, .. } if self.signed.contains(node) => Some(Sign::Signed),
            Op::LoadStrip { fields: 1, .. }
            | Op::LoadSpaced(_)
            | Op::Gather(_)
            | Op::Load
            | Op::Invariant => Some(Sign::Unsigned),
            Op::Result if matches!(graph[graph[node].args[0]].op, Op::LoadPacked(_)) => Some(Sign::Unsigned),
            Op::Pick | Op::Reverse => self
                .loaded_sign(graph, graph[node].args[0])
                .filter(|_| graph[graph[node].args[0]].kind.is_vector),
            _ => self.loaded.contains(node).then_some(Sign::Unsigned),
        }
    }
}
