//! Puts the SGPRs into SSA form on the graph that the wave follows.
//!
//! Two things are not in that form yet. Variables have several definitions; and the wave can skip a
//! definition that every lane passes, on its way to a use that it then skips too. Such a register
//! is treated as a variable with one write.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use pisac_backend::machine::{Block, Class, Instruction};
use pisac_ir::analysis::Dominators;
use pisac_ir::sized_map;
use pisac_ir::ssa::{Construction, Values, Var};

use super::mir::{File, Graph, Inst, Op, Reg, Word};

pub fn rebuild(graph: &mut Graph) {
    let cfg = graph.cfg();
    let dominators = Dominators::compute(&cfg);
    let mut renamer = Renamer {
        dominators: &dominators,
        construction: Construction::default(),
        vars: SecondaryMap::new(),
        definitions: sized_map(graph.classes.len()),
    };
    let variables = std::mem::take(&mut graph.variables);
    let undefined = graph.new_reg(File::Scalar.class());
    let mut registers = Registers { classes: &mut graph.classes, undefined };
    for (block, data) in &mut graph.blocks {
        data.insts.retain_mut(|inst| {
            inst.replace_uses(|reg| renamer.read(reg, block, &mut registers));
            let assigned = if inst.op == Op::Assign { inst.uses().next() } else { None };
            for reg in inst.defs() {
                let value = assigned.unwrap_or(reg);
                if variables.contains(reg) {
                    let var = renamer.var(reg);
                    renamer.construction.write(block, var, value);
                } else {
                    renamer.definitions[reg] = Some((block, value));
                }
            }
            assigned.is_none()
        });
        data.exit.replace_uses(|reg| renamer.read(reg, block, &mut registers));
    }
    if renamer.vars.is_empty() {
        return;
    }

    let mut solution = renamer.construction.solve(&cfg, &dominators, &mut registers);
    for (block, param, inputs) in solution.params() {
        graph[block].params.push(param);
        for (edge, &input) in cfg.incoming(block).iter().zip(inputs) {
            graph[edge.from].edges[edge.index].args.push(input);
        }
    }
    // Each use of an undefined value gets its own, so that none takes a register for long.
    let mut additions = Vec::new();
    for data in graph.blocks.values_mut() {
        let loc = data.exit.loc;
        let mut resolve = |reg: Reg, index: usize| match solution.resolve(reg) {
            reg if reg == undefined => {
                let own = graph.classes.push(File::Scalar.class());
                additions.push((
                    index,
                    Inst::simple(Op::Undefined, &[Word::Virtual(File::Scalar, own)], &[], loc),
                ));
                own
            }
            reg => reg,
        };
        for (index, inst) in data.code_mut().enumerate() {
            inst.replace_uses(|reg| resolve(reg, index));
        }
        for arg in data.edges.iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = resolve(*arg, data.insts.len());
        }
        data.insert(additions.drain(..));
    }
}

struct Renamer<'a> {
    dominators: &'a Dominators,
    construction: Construction<Reg>,
    vars: SecondaryMap<Reg, Option<Var>>,
    /// For a register that is no variable: its block, and what takes its place if it was assigned.
    definitions: SecondaryMap<Reg, Option<(Block, Reg)>>,
}

impl Renamer<'_> {
    fn read(&mut self, reg: Reg, block: Block, registers: &mut Registers) -> Reg {
        if let Some((home, value)) = self.definitions[reg]
            && self.dominators.dominates(home, block)
        {
            return value;
        }
        let var = self.var(reg);
        let value = self.construction.read(block, var, || registers.new_param(block, reg));
        self.construction.mark_used(value);
        value
    }

    fn var(&mut self, reg: Reg) -> Var {
        *self.vars[reg].get_or_insert_with(|| {
            let var = self.construction.declare();
            if let Some((home, value)) = self.definitions[reg] {
                self.construction.write(home, var, value);
            }
            var
        })
    }
}

struct Registers<'a> {
    classes: &'a mut PrimaryMap<Reg, Class>,
    undefined: Reg,
}

impl Values<Reg> for Registers<'_> {
    /// No lane reads what an earlier iteration left, so no register is carried round a loop for it.
    const STARTS_AT_FIRST_WRITE: bool = true;

    fn new_param(&mut self, _: Block, _: Reg) -> Reg {
        self.classes.push(File::Scalar.class())
    }

    fn unwritten(&mut self, _: Reg) -> Reg {
        self.undefined
    }
}
