//! The vector code of a function, as a form that prints and verifies.

use std::fmt::{self, Display};

use cranelift_entity::SecondaryMap;
use pisac_ir::Type;
use pisac_ir::passes::Form;

use super::op::{Kind, Op, Strips};
use crate::graph::{Block, Exit, Node, Operation};

pub struct VectorCode {
    name: String,
    /// Without what nothing reads.
    pub graph: Strips,
    pub uses: SecondaryMap<Node, u32>,
}

impl VectorCode {
    pub fn new(name: &str, mut graph: Strips) -> Self {
        graph.pair_quad_stores();
        let uses = graph.prune();
        graph.sink_into_cold_blocks(|op| matches!(op, Op::Arith(_)));
        Self { name: name.to_owned(), graph, uses }
    }

    fn verify_block(&self, block: Block) -> Result<(), String> {
        let graph = &self.graph;
        let code = &graph.code[block];
        let is_at_hand = |arg: Node| {
            let is_defined = graph.flow.dominates(graph[arg].block, block);
            is_defined.then_some(()).ok_or_else(|| format!("{arg} does not dominate its use in {block}"))
        };
        for &node in &code.nodes {
            let data = &graph[node];
            data.args.iter().copied().try_for_each(is_at_hand)?;
            let takes_scalars =
                matches!(data.op, Op::Load | Op::Store | Op::Atomic(..) | Op::Call(_) | Op::While)
                    || matches!(data.op, Op::Arith(_)) && !data.kind.is_vector;
            if takes_scalars && data.args.iter().any(|&arg| graph[arg].kind.is_vector) {
                return Err(format!("{node} cannot take a vector"));
            }
        }
        match code.exit {
            Exit::Return => Ok(()),
            Exit::Branch(condition, _) if graph[condition].kind == Kind::scalar(Type::Pred) => {
                is_at_hand(condition)
            }
            Exit::Branch(..) => Err(format!("the condition of {block} is no scalar predicate")),
            Exit::Jump(target, ref args) => {
                let params = &graph.code[target].params;
                let fits = |(&arg, &param): (&Node, &Node)| {
                    graph[param].kind.is_vector || !graph[arg].kind.is_vector
                };
                if args.len() != params.len() || !args.iter().zip(params).all(fits) {
                    return Err(format!("the arguments from {block} do not fit {target}"));
                }
                args.iter().copied().try_for_each(is_at_hand)
            }
        }
    }

    fn definitions(&self, nodes: &[Node]) -> String {
        let definition = |&node: &Node| {
            let Kind { ty, is_vector } = self.graph[node].kind;
            format!("{node}:{ty}{}", if is_vector { "[]" } else { "" })
        };
        nodes.iter().map(definition).collect::<Vec<_>>().join(", ")
    }

    fn operands(&self, nodes: &[Node]) -> String {
        let operand = |&node: &Node| match self.graph[node].op {
            Op::Const(bits) => format!("{}:{}", self.graph.ty(node).signed(bits), self.graph.ty(node)),
            Op::Undefined => "undef".to_owned(),
            Op::Context => "context".to_owned(),
            _ => node.to_string(),
        };
        nodes.iter().map(operand).collect::<Vec<_>>().join(", ")
    }
}

impl Form for VectorCode {
    fn name(&self) -> &str {
        &self.name
    }

    fn verify(&self) -> Result<(), String> {
        self.graph.flow.order.iter().try_for_each(|&block| self.verify_block(block))
    }
}

impl Display for VectorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = &self.graph;
        writeln!(f, "{:?}", self.name)?;
        for &block in &graph.flow.order {
            let code = &graph.code[block];
            let info = &graph.flow.blocks[block];
            let cold = if info.is_cold { " cold" } else { "" };
            let note = info.note.map(|note| format!("  // {note}")).unwrap_or_default();
            writeln!(f, "{block}({}){cold}:{note}", self.definitions(&code.params))?;
            for &node in &code.nodes {
                let data = &graph[node];
                let op = match data.op {
                    Op::Arith(arith) => pisac_ir::Op::Arith(arith).to_string(),
                    op => format!("{op:?}"),
                };
                let has_results = !data.op.has_effects() || matches!(data.op, Op::Atomic(..));
                let results =
                    if has_results { self.definitions(&graph.results(node)) + " = " } else { String::new() };
                writeln!(f, "{}", format!("    {results}{op} {}", self.operands(&data.args)).trim_end())?;
            }
            match &code.exit {
                Exit::Jump(target, args) => writeln!(f, "    jump {target}({})", self.operands(args))?,
                Exit::Branch(condition, [a, b]) => {
                    writeln!(f, "    branch {}, {a}, {b}", self.operands(&[*condition]))?
                }
                Exit::Return => writeln!(f, "    return")?,
            }
        }
        Ok(())
    }
}
