//! SSA code that is optimised as it is built.
//!
//! Running work-items on lanes makes much redundant code: each strip asks for the same addresses,
//! and each instruction for the same constants. Rather than clean that up afterwards, a graph merges
//! every pure node with its like, and notes which loops do not change it. What nothing reads is dropped
//! at the end, so its users may make whatever they might need.

mod flow;
mod sink;
mod variables;

use std::hash::Hash;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
pub use flow::{Block, Flow};
use pisac_ir::{Loc, sized_map};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub use variables::Variable;
use variables::Variables;

use crate::note::Note;

/// An operation together with its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "n");

pub type Nodes = SmallVec<[Node; 4]>;

pub trait Operation: Copy + Eq + Hash {
    /// What sort of value a node holds.
    type Kind: Copy + Eq + Hash;

    const PARAM: Self;
    const UNDEFINED: Self;
    /// One of several results of the node that is its operand.
    const RESULT: Self;

    /// Whether it must run even when nothing reads it.
    fn has_effects(self) -> bool;
}

pub struct NodeData<Op: Operation> {
    pub op: Op,
    pub kind: Op::Kind,
    pub args: Nodes,
    pub block: Block,
    /// The position of the first block in which all that it depends on is known. A loop that starts later
    /// does not change it.
    pub level: u32,
    pub loc: Loc,
}

#[derive(Clone, Default)]
pub struct BlockCode {
    pub params: Vec<Node>,
    pub nodes: Vec<Node>,
    pub exit: Exit,
    pub exit_loc: Loc,
}

#[derive(Clone, Default)]
pub enum Exit {
    Jump(Block, Vec<Node>),
    /// To the first block if the condition holds. Neither has another predecessor.
    Branch(Node, [Block; 2]),
    #[default]
    Return,
}

pub struct Graph<Op: Operation> {
    pub flow: Flow,
    pub nodes: PrimaryMap<Node, NodeData<Op>>,
    pub code: SecondaryMap<Block, BlockCode>,
    /// The block that receives nodes.
    pub block: Block,
    /// The source location that they get.
    pub loc: Loc,
    /// Whether the blocks that are entered from now on are expected not to run.
    is_cold: bool,
    known: FxHashMap<(Op, Op::Kind, Nodes), Node>,
    variables: Variables<Op::Kind>,
}

impl<Op: Operation> std::ops::Index<Node> for Graph<Op> {
    type Output = NodeData<Op>;

    fn index(&self, node: Node) -> &NodeData<Op> {
        &self.nodes[node]
    }
}

impl<Op: Operation> Graph<Op> {
    /// A graph with only an entry block.
    pub fn new() -> Self {
        let mut flow = Flow::default();
        let entry = flow.blocks.push(Default::default());
        flow.enter(entry);
        Self {
            block: flow.entry(),
            flow,
            nodes: PrimaryMap::with_capacity(512),
            code: SecondaryMap::new(),
            loc: Loc::NONE,
            is_cold: false,
            known: FxHashMap::with_capacity_and_hasher(448, Default::default()),
            variables: Variables::default(),
        }
    }

    fn create(&mut self, op: Op, kind: Op::Kind, args: &[Node], block: Block) -> Node {
        let level = self.flow.position(block);
        self.nodes.push(NodeData { op, kind, args: Nodes::from_slice(args), block, level, loc: self.loc })
    }

    /// A node that needs no code and is valid everywhere.
    pub fn leaf(&mut self, op: Op, kind: Op::Kind) -> Node {
        let (block, nodes) = (self.flow.entry(), &mut self.nodes);
        let data = || NodeData { op, kind, args: Nodes::new(), block, level: 0, loc: Loc::NONE };
        *self.known.entry((op, kind, Nodes::new())).or_insert_with(|| nodes.push(data()))
    }

    pub fn undefined(&mut self, kind: Op::Kind) -> Node {
        self.leaf(Op::UNDEFINED, kind)
    }

    /// A node that depends on its operands alone and cannot fault.
    pub fn pure(&mut self, op: Op, kind: Op::Kind, args: &[Node]) -> Node {
        let Self { flow, nodes, known, .. } = self;
        let fresh = nodes.next_key();
        let node = known.entry((op, kind, Nodes::from_slice(args))).or_insert(fresh);
        if *node != fresh && flow.is_at_hand(nodes[*node].block, self.block) {
            return *node;
        }
        *node = fresh;
        let level = args.iter().map(|&arg| nodes[arg].level).max().unwrap_or(0);
        self.push(op, kind, args);
        self.nodes[fresh].level = level;
        fresh
    }

    /// Whether `node` is computed anew in each turn of the innermost loop around `block`.
    pub fn varies_in(&self, node: Node, block: Block) -> bool {
        self.flow.share_a_loop(self[node].block, block) && self[node].level >= self.flow.loop_start(block)
    }

    /// A node that stays where it is.
    pub fn push(&mut self, op: Op, kind: Op::Kind, args: &[Node]) -> Node {
        let node = self.create(op, kind, args, self.block);
        self.code[self.block].nodes.push(node);
        node
    }

    /// Like [`push`](Self::push), for any number of results of one kind. Several follow their node.
    pub fn push_results(&mut self, op: Op, kind: Op::Kind, args: &[Node], count: usize) -> Nodes {
        let node = self.push(op, kind, args);
        match count {
            1 => Nodes::from_slice(&[node]),
            _ => (0..count).map(|_| self.create(Op::RESULT, kind, &[node], self.block)).collect(),
        }
    }

    /// What [`push_results`](Self::push_results) gave for `node`.
    pub fn results(&self, node: Node) -> Nodes {
        let following = (node.index() + 1..self.nodes.len()).map(Node::new);
        let results: Nodes = following.take_while(|&next| self[next].op == Op::RESULT).collect();
        if results.is_empty() { Nodes::from_slice(&[node]) } else { results }
    }

    pub fn param(&mut self, block: Block, kind: Op::Kind) -> Node {
        let node = self.create(Op::PARAM, kind, &[], block);
        self.code[block].params.push(node);
        node
    }

    pub fn new_block(&mut self) -> Block {
        self.flow.blocks.push(Default::default())
    }

    /// Goes on in `block`, to which every forward jump has been made.
    pub fn enter(&mut self, block: Block) {
        self.flow.enter(block);
        self.flow.blocks[block].is_cold |= self.is_cold;
        self.block = block;
    }

    /// Goes on in `block`, and has `emit` make code there that is expected not to run.
    pub fn in_cold_code(&mut self, block: Block, emit: impl FnOnce(&mut Self)) {
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        self.enter(block);
        emit(self);
        self.is_cold = was_cold;
    }

    /// Mere text gives way to a note that the block has already.
    pub fn note(&mut self, note: impl Into<Note>) {
        let (note, own) = (note.into(), &mut self.flow.blocks[self.block].note);
        if own.is_none() || !matches!(note, Note::Text(_)) {
            *own = Some(note);
        }
    }

    pub fn set_exit(&mut self, exit: Exit) {
        let code = &mut self.code[self.block];
        (code.exit, code.exit_loc) = (exit, self.loc);
    }

    pub fn jump(&mut self, target: Block) {
        self.flow.blocks[target].predecessors.push(self.block);
        self.set_exit(Exit::Jump(target, Vec::new()));
    }

    /// Jumps to `target` and goes on there.
    pub fn join(&mut self, target: Block) {
        self.jump(target);
        self.enter(target);
    }

    /// Ends the block with a branch to two new ones.
    pub fn branch(&mut self, condition: Node) -> [Block; 2] {
        let targets = [self.new_block(), self.new_block()];
        for target in targets {
            self.flow.blocks[target].predecessors.push(self.block);
        }
        self.set_exit(Exit::Branch(condition, targets));
        targets
    }

    /// Jumps to `target` unless the condition holds, and otherwise goes on.
    pub fn skip_unless(&mut self, condition: Node, target: Block) {
        let [stay, skip] = self.branch(condition);
        self.enter(skip);
        self.jump(target);
        self.enter(stay);
    }

    /// What each predecessor passes for a parameter of `block`.
    pub fn incoming(&self, block: Block, index: usize) -> impl Iterator<Item = Node> + '_ {
        self.flow.blocks[block].predecessors.iter().filter_map(move |&from| match &self.code[from].exit {
            Exit::Jump(_, args) => Some(args[index]),
            _ => None,
        })
    }

    /// Drops what neither an effect nor a branch depends on, and counts the uses of the rest.
    pub fn prune(&mut self) -> SecondaryMap<Node, u32> {
        let mut uses = sized_map::<Node, u32>(self.nodes.len());
        let mut index_of = sized_map::<Node, u32>(self.nodes.len());
        let mut pending = Vec::new();
        for &block in &self.flow.order {
            let code = &self.code[block];
            code.params.iter().zip(0..).for_each(|(&param, index)| index_of[param] = index);
            pending.extend(code.nodes.iter().filter(|&&node| self[node].op.has_effects()));
            if let Exit::Branch(condition, _) = code.exit {
                pending.push(condition);
            }
        }
        while let Some(node) = pending.pop() {
            uses[node] += 1;
            let data = &self[node];
            if uses[node] == 1 && data.op == Op::PARAM {
                pending.extend(self.incoming(data.block, index_of[node] as usize));
            } else if uses[node] == 1 {
                pending.extend_from_slice(&data.args);
            }
        }
        for &block in &self.flow.order {
            self.code[block].nodes.retain(|&node| uses[node] > 0);
            let mut params = std::mem::take(&mut self.code[block].params);
            for &from in &self.flow.blocks[block].predecessors {
                if let Exit::Jump(_, args) = &mut self.code[from].exit {
                    let mut params = params.iter();
                    args.retain(|_| params.next().is_some_and(|&param| uses[param] > 0));
                }
            }
            params.retain(|&param| uses[param] > 0);
            self.code[block].params = params;
        }
        uses
    }
}
