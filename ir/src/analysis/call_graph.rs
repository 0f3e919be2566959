//! Which function may call which.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};

use crate::{Datum, Func, Module, Op, Symbol};

/// An indirect call may reach any function whose address is taken.
pub struct CallGraph {
    /// A node for each function, and a last one through which indirect calls pass.
    graph: DiGraph<(), ()>,
    address_taken: EntitySet<Func>,
    call_sites: SecondaryMap<Func, u32>,
    recursive: EntitySet<Func>,
    components: Vec<Vec<Func>>,
}

fn node(func: Func) -> NodeIndex {
    NodeIndex::new(func.index())
}

impl CallGraph {
    pub fn compute(module: &Module) -> Self {
        let mut graph = DiGraph::new();
        for _ in module.functions.keys() {
            graph.add_node(());
        }
        let indirect = graph.add_node(());
        let mut address_taken = EntitySet::new();
        let mut call_sites = SecondaryMap::new();
        let mut recursive = EntitySet::new();
        for (caller, function) in &module.functions {
            for inst in function.live_insts() {
                match function[inst].op {
                    Op::Call(callee) => {
                        call_sites[callee] += 1;
                        graph.add_edge(node(caller), node(callee), ());
                        recursive.extend((caller == callee).then_some(caller));
                    }
                    Op::CallIndirect => drop(graph.add_edge(node(caller), indirect, ())),
                    Op::FunctionAddress(target) => drop(address_taken.insert(target)),
                    _ => {}
                }
            }
        }
        for datum in module.globals.values().flat_map(|global| global.initializer.iter().flatten()) {
            if let Datum::Address(Symbol::Function(target), _) = *datum {
                address_taken.insert(target);
            }
        }
        for target in address_taken.iter() {
            graph.add_edge(indirect, node(target), ());
        }
        let mut components = Vec::new();
        for nodes in kosaraju_scc(&graph) {
            let members: Vec<Func> =
                nodes.iter().filter(|&&at| at != indirect).map(|at| Func::new(at.index())).collect();
            if nodes.len() > 1 {
                recursive.extend(members.iter().copied());
            }
            components.extend((!members.is_empty()).then_some(members));
        }
        Self { graph, address_taken, call_sites, recursive, components }
    }

    /// Groups of functions that call each other, callees before their callers.
    pub fn callees_first(&self) -> &[Vec<Func>] {
        &self.components
    }

    pub fn is_recursive(&self, func: Func) -> bool {
        self.recursive.contains(func)
    }

    pub fn is_address_taken(&self, func: Func) -> bool {
        self.address_taken.contains(func)
    }

    /// The number of direct calls of `func` in the module.
    pub fn call_sites(&self, func: Func) -> u32 {
        self.call_sites[func]
    }

    /// `root` and all that may run while it does.
    pub fn reachable(&self, root: Func) -> impl Iterator<Item = Func> + '_ {
        Dfs::new(&self.graph, node(root)).iter(&self.graph).filter_map(|at| self.function(at))
    }

    /// The `seeds` and every function during which one of them may run.
    pub fn with_callers(&self, seeds: impl IntoIterator<Item = Func>) -> EntitySet<Func> {
        let mut walk = Dfs::empty(&self.graph);
        walk.stack.extend(seeds.into_iter().map(node));
        self.functions(walk.iter(Reversed(&self.graph)))
    }

    /// The `roots` and every function that may run during one of them.
    pub fn with_callees(&self, roots: impl IntoIterator<Item = Func>) -> EntitySet<Func> {
        let mut walk = Dfs::empty(&self.graph);
        walk.stack.extend(roots.into_iter().map(node));
        self.functions(walk.iter(&self.graph))
    }

    fn functions(&self, nodes: impl Iterator<Item = NodeIndex>) -> EntitySet<Func> {
        let mut set = EntitySet::new();
        set.extend(nodes.filter_map(|at| self.function(at)));
        set
    }

    fn function(&self, at: NodeIndex) -> Option<Func> {
        (at.index() + 1 < self.graph.node_count()).then(|| Func::new(at.index()))
    }
}
