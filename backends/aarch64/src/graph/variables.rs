//! Assignable variables, which become block parameters where paths meet.
//!
//! A read never follows a back edge. A variable that keeps its value from one iteration to the next
//! must be named when the loop is opened; any other starts each iteration as it was before the loop.
//!
//! [`pisac_ir::ssa`] cannot do this job: it answers a read with a stand-in until the graph is complete,
//! and here the value must be known at once, since what is built from it is folded and merged on the spot.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Exit, Graph, Node, Operation};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

struct VariableData<Kind> {
    kind: Kind,
    /// The last value that each writing block gives it, in the order of the blocks.
    writes: SmallVec<[(Block, Node); 3]>,
}

pub(super) struct Variables<Kind> {
    data: PrimaryMap<Variable, VariableData<Kind>>,
    /// Values at the start of blocks.
    merged: FxHashMap<(Variable, Block), Node>,
    /// The variable that brings a node to blocks that it does not dominate.
    carriers: FxHashMap<Node, Variable>,
    /// What each open loop carries.
    carried: Vec<Vec<Variable>>,
}

impl<Kind> Default for Variables<Kind> {
    fn default() -> Self {
        let (merged, carriers) = Default::default();
        Self { data: PrimaryMap::new(), merged, carriers, carried: Vec::new() }
    }
}

impl<Op: Operation> Graph<Op> {
    /// A variable that starts undefined.
    pub fn variable(&mut self, kind: Op::Kind) -> Variable {
        let undefined = self.undefined(kind);
        self.variable_from(kind, undefined)
    }

    /// A variable that holds the leaf `initial` wherever no write reaches.
    pub fn variable_from(&mut self, kind: Op::Kind, initial: Node) -> Variable {
        let writes = SmallVec::from_slice(&[(self.flow.entry(), initial)]);
        self.variables.data.push(VariableData { kind, writes })
    }

    /// A variable that is given `value` here.
    pub fn assigned(&mut self, kind: Op::Kind, value: Node) -> Variable {
        let variable = self.variable(kind);
        self.write(variable, value);
        variable
    }

    pub fn write(&mut self, variable: Variable, value: Node) {
        self.variables.data[variable].writes.push((self.block, value));
    }

    pub fn read(&mut self, variable: Variable) -> Node {
        let mut pending = Vec::new();
        loop {
            let Some(&join) = pending.last() else {
                match self.reaching(variable, self.block) {
                    Ok(value) => return value,
                    Err(join) => pending.push(join),
                }
                continue;
            };
            let sources = self.flow.blocks[join].predecessors.clone();
            let forward = sources.iter().filter(|&&from| self.flow.position(from) < self.flow.position(join));
            let mut values = Vec::with_capacity(sources.len());
            let depth = pending.len();
            for &from in forward {
                match self.reaching(variable, from) {
                    Ok(value) => values.push(value),
                    Err(earlier) => pending.push(earlier),
                }
            }
            if pending.len() == depth {
                pending.pop();
                self.merge(variable, join, &values);
            }
        }
    }

    /// The value at the end of `block`, or else the block at whose start it must be found first.
    fn reaching(&self, variable: Variable, block: Block) -> Result<Node, Block> {
        let writes = &self.variables.data[variable].writes;
        let earlier = writes.partition_point(|&(at, _)| self.flow.position(at) <= self.flow.position(block));
        let (writer, value) = writes[earlier - 1];
        if self.flow.dominates(writer, block) {
            return Ok(value);
        }
        let join = self.flow.dominators_around(block, writer).0;
        self.variables.merged.get(&(variable, join)).copied().ok_or(join)
    }

    fn merge(&mut self, variable: Variable, join: Block, values: &[Node]) {
        if self.variables.merged.contains_key(&(variable, join)) {
            return;
        }
        let mut merged = values[0];
        if values.iter().any(|&value| value != merged) {
            merged = self.param(join, self.variables.data[variable].kind);
            for (&from, &value) in self.flow.blocks[join].predecessors.iter().zip(values) {
                if let Exit::Jump(_, args) = &mut self.code[from].exit {
                    args.push(value);
                }
            }
        }
        self.variables.merged.insert((variable, join), merged);
    }

    /// `node` as the current block sees it: undefined on any path that skipped its block.
    pub fn reach(&mut self, node: Node) -> Node {
        let (home, kind) = (self[node].block, self[node].kind);
        if self.flow.dominates(home, self.block) {
            return node;
        }
        let carrier = self.variables.carriers.get(&node).copied().unwrap_or_else(|| {
            let carrier = self.variable(kind);
            self.variables.data[carrier].writes.push((home, node));
            self.variables.carriers.insert(node, carrier);
            carrier
        });
        self.read(carrier)
    }

    /// Goes on in the header of a new loop.
    pub fn open_loop(&mut self, carried: Vec<Variable>) {
        let header = self.new_block();
        self.pass(&carried, header);
        self.flow.open_loop(header);
        self.enter(header);
        for &variable in &carried {
            let param = self.param(header, self.variables.data[variable].kind);
            self.write(variable, param);
        }
        self.variables.carried.push(carried);
    }

    /// Ends the block with the back edge of the innermost open loop, and closes that loop.
    pub fn repeat(&mut self) {
        let carried = self.variables.carried.pop().expect("a loop is open");
        let header = self.flow.close_loop();
        self.pass(&carried, header);
    }

    /// Repeats the innermost open loop while the condition holds, and then goes on after it.
    pub fn repeat_while(&mut self, condition: Node) {
        let [again, done] = self.branch(condition);
        self.enter(again);
        self.repeat();
        self.enter(done);
    }

    fn pass(&mut self, carried: &[Variable], header: Block) {
        let args = carried.iter().map(|&variable| self.read(variable)).collect();
        self.flow.blocks[header].predecessors.push(self.block);
        self.set_exit(Exit::Jump(header, args));
    }
}
