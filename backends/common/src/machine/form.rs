//! Prints a function, and checks the [invariants](super).

use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;
use pisac_ir::analysis::{Cfg, Dominators};
use pisac_ir::passes::Form;

use super::{Block, Function, Instruction, Reg, Resources};

impl<I: Instruction> Function<I> {
    /// A register as dumps show it.
    pub fn show(&self, reg: Reg) -> String {
        format!("%{}{}", I::CLASS_NAMES[self.classes[reg] as usize], reg.as_u32())
    }

    fn show_block(&self, block: Block, regs: &[Reg]) -> String {
        let regs: Vec<String> = regs.iter().map(|&reg| self.show(reg)).collect();
        if regs.is_empty() { block.to_string() } else { format!("{block}({})", regs.join(", ")) }
    }
}

impl<I: Instruction> Display for Function<I> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "machine @{} {{", self.name)?;
        for (block, data) in &self.blocks {
            writeln!(
                f,
                "{}:{}",
                self.show_block(block, &data.params),
                if data.is_cold { " cold" } else { "" }
            )?;
            for inst in &data.insts {
                writeln!(f, "    {inst}")?;
            }
            write!(f, "    {}", data.exit)?;
            for (index, edge) in data.edges.iter().enumerate() {
                write!(
                    f,
                    "{} {}",
                    if index == 0 { " ->" } else { "," },
                    self.show_block(edge.target, &edge.args)
                )?;
            }
            writeln!(f)?;
        }
        writeln!(f, "}}")
    }
}

impl<I: Instruction> Form for Function<I> {
    fn name(&self) -> &str {
        &self.name
    }

    fn verify(&self) -> Result<(), String> {
        let cfg = self.cfg();
        let mut verifier = Verifier {
            function: self,
            dominators: Dominators::compute(&cfg),
            cfg,
            homes: SecondaryMap::new(),
        };
        for block in self.blocks.keys() {
            let result = verifier.edges(block).and_then(|()| verifier.code(block));
            result.map_err(|fault| format!("in {block} of @{}: {fault}", self.name))?;
        }
        Ok(())
    }
}

struct Verifier<'a, I: Instruction> {
    function: &'a Function<I>,
    cfg: Cfg,
    dominators: Dominators,
    /// The block of each definition that has been passed. A dominator comes earlier in the layout.
    homes: SecondaryMap<Reg, Option<Block>>,
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

impl<I: Instruction> Verifier<'_, I> {
    fn edges(&self, block: Block) -> Result<(), String> {
        let function = self.function;
        let data = &function[block];
        require(self.dominators.is_reachable(block), || "nothing leads here".into())?;
        require(block != self.cfg.entry() || data.params.is_empty(), || "the entry has parameters".into())?;
        require(data.exit.defs().next().is_none(), || "the exit defines a register".into())?;
        for edge in &data.edges {
            let target = edge.target;
            let class = |&reg: &Reg| function.classes[reg];
            let matches = edge.args.iter().map(class).eq(function[target].params.iter().map(class));
            require(matches, || format!("the arguments for {target} do not match its parameters"))?;
            let closes_loop = target != self.cfg.entry() && self.dominators.dominates(target, block);
            require(target > block || closes_loop, || format!("the edge back to {target} closes no loop"))?;
            if self.cfg.predecessors(target).len() > 1 {
                require(data.edges.len() == 1, || format!("the edge to {target} is critical"))?;
                require(data.exit.uses().next().is_none(), || format!("the jump to {target} has operands"))?;
            }
        }
        Ok(())
    }

    fn code(&mut self, block: Block) -> Result<(), String> {
        let data = &self.function[block];
        for &param in &data.params {
            self.define(param, block)?;
        }
        let mut has_flags = false;
        for inst in data.code() {
            self.inst(inst, block, &mut has_flags).map_err(|fault| format!("`{inst}`: {fault}"))?;
        }
        data.args().try_for_each(|arg| self.read(arg, block))
    }

    fn inst(&mut self, inst: &I, block: Block, has_flags: &mut bool) -> Result<(), String> {
        inst.verify()?;
        let effects = inst.effects();
        require(*has_flags || !effects.reads.meets(Resources::FLAGS), || "the flags are not set".into())?;
        *has_flags |= effects.writes.meets(Resources::FLAGS);
        for operand in inst.operands() {
            let class = operand.reg().map_or(operand.class, |reg| self.function.classes[reg]);
            require(class == operand.class, || "a register has the wrong class".into())?;
        }
        inst.uses().try_for_each(|reg| self.read(reg, block))?;
        inst.defs().try_for_each(|reg| self.define(reg, block))
    }

    fn read(&self, reg: Reg, block: Block) -> Result<(), String> {
        let is_defined = self.function.variables.contains(reg)
            || self.homes[reg].is_some_and(|home| self.dominators.dominates(home, block));
        require(is_defined, || format!("no definition of {} dominates its use", self.function.show(reg)))
    }

    fn define(&mut self, reg: Reg, block: Block) -> Result<(), String> {
        let is_allowed = self.homes[reg].replace(block).is_none() || self.function.variables.contains(reg);
        require(is_allowed, || format!("{} is defined twice", self.function.show(reg)))
    }
}
