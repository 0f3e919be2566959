//! Blocks, their parameters and their branches.
//!
//! A parameter in VGPRs stays a parameter. One in SGPRs becomes a variable, since the wave does not
//! arrive by the edges of this graph: each predecessor assigns it, and the block reads it first.

use cranelift_entity::SecondaryMap;
use pisac_backend::machine;
use pisac_ir::analysis::Loop;
use pisac_ir::{Arith, Block, Def, Terminator, Type, UnaryOp, Value};

use super::Selector;
use crate::codegen::mir::{BlockData, Edge, File, Inst, Mask, Op, Reg, Test, Word};
use crate::isa::Opcode;

impl Selector<'_> {
    fn preheader(&self, this: Loop) -> Block {
        self.func.layout[self.flow.loops.range(this).start - 1]
    }

    fn is_critical(&self, from: Block, to: Block) -> bool {
        self.flow.cfg.successors(from).len() > 1 && self.flow.cfg.predecessors(to).len() > 1
    }

    /// Whether lanes bring their own bits of the predicate `param` to `block` at different times.
    fn is_merged(&self, block: Block, param: Value) -> bool {
        let loops = &self.flow.loops;
        self.func.ty(param) == Type::Pred
            && !self.uniformity.is_uniform(param)
            && loops.headed_by(block).is_none()
            && !matches!(*self.flow.cfg.predecessors(block), [from] if loops.left_between(from, block).next().is_none())
    }

    /// Makes the blocks and their parameters. Returns the merged variables that each block clears.
    pub(super) fn create_blocks(&mut self) -> SecondaryMap<Block, Vec<Word>> {
        let func = self.func;
        let mut resets = SecondaryMap::<Block, Vec<Word>>::new();
        for &block in &func.layout {
            self.block = block;
            self.out.positions[block] = self.out.graph.blocks.next_key();
            let mut data = BlockData::new(Inst::new(Op::Jump, func[block].terminator_loc));
            let edge_block = data.clone();
            data.is_cold = func[block].is_rare;
            data.label.name.clone_from(&func[block].label);
            for &param in func[block].params.iter().filter(|_| block != func.entry()) {
                for half in 0..self.width(param) {
                    if self.in_vgprs.contains(param) {
                        self.words[param][half] = self.new_word(File::Vector);
                        data.params.extend(self.words[param][half].reg());
                    } else {
                        self.variables[param][half] = File::Scalar.new_variable(&mut self.out.graph);
                    }
                }
                if let Some(above) =
                    self.flow.dominators.parent(block).filter(|_| self.is_merged(block, param))
                {
                    let left = self.flow.loops.left_between(above, block).last();
                    let variable = Mask::new(self.cpu.wave(), self.variables[param]);
                    resets[left.map_or(above, |left| self.preheader(left))].extend_from_slice(&variable);
                }
            }
            let splits =
                func[block].terminator.successors().filter(|&to| self.is_critical(block, to)).count();
            self.out.graph.blocks.extend([data].into_iter().chain(std::iter::repeat_n(edge_block, splits)));
        }
        self.block = func.entry();
        resets
    }

    fn assign(&mut self, to: Word, from: Word) {
        self.push(Inst::simple(Op::Assign, &[to], &[from], self.loc));
    }

    pub(super) fn begin_block(&mut self, block: Block, resets: &[Word]) {
        let data = &self.func[block];
        self.block = block;
        self.scc = None;
        self.lane_words = None;
        self.copies.clear();
        self.far_bases.clear();
        self.loc = data.insts.first().map_or(data.terminator_loc, |&inst| self.func[inst].loc);
        self.insts().reserve(data.insts.len() + data.insts.len() / 2 + 2);
        for &param in &data.params {
            for (half, variable) in self.variables[param].into_iter().enumerate() {
                if variable != Word::OFF {
                    self.words[param][half] = self.new_word(File::Scalar);
                    self.assign(self.words[param][half], variable);
                }
            }
        }
        for &variable in resets {
            let zero = self.copy(Word::ZERO, File::Scalar);
            self.assign(variable, zero);
        }
    }

    pub(super) fn end_block(&mut self) {
        let block = self.block;
        let position = self.out.positions[block];
        let data = &self.func[block];
        self.loc = data.terminator_loc;
        if let Terminator::Return(values) = &data.terminator {
            return self.leave(values);
        }
        let is_divergent = self.uniformity.is_divergent_branch(block);
        let mut split = position;
        for edge in data.terminator.edges() {
            let target = self.out.positions[edge.target];
            let (args, copies) = self.pass_arguments(edge);
            if !self.is_critical(block, edge.target) {
                self.insert_before_comparison(copies);
                self.out.graph[position].edges.push(Edge { target, args });
                continue;
            }
            split = machine::Block::from_u32(split.as_u32() + 1);
            // Code on a divergent edge needs a mask of its own, which costs more than it saves.
            if is_divergent {
                self.insert_before_comparison(copies);
            } else {
                self.out.graph[split].insts = copies;
            }
            self.out.graph[position].edges.push(Edge::to(split));
            self.out.graph[split].edges.push(Edge { target, args });
        }
        if let Terminator::Branch(condition, _) = data.terminator {
            let exit = if is_divergent {
                self.lane_branch(condition)
            } else {
                self.set_scc(condition);
                Inst::new(Op::Branch(Test::Scc), self.loc)
            };
            self.set_exit(exit);
        }
    }

    fn lane_branch(&mut self, condition: Value) -> Inst {
        let (value, negated) = match self.func.as_arith(condition) {
            Some((Arith::Unary(UnaryOp::Not), &[inner])) => (inner, true),
            _ => (condition, self.is_compared_inversely(condition)),
        };
        let is_comparison =
            matches!(self.absorbable(condition), Some((Arith::Compare(_) | Arith::FloatCompare(..), _)));
        let mut branch = Inst::new(Op::Branch(Test::Lanes { negated, is_private: is_comparison }), self.loc);
        branch.push_source(&self.mask_in_sgprs(self.mask(value)));
        branch
    }

    /// Appends instructions that read no mask, but keeps last a comparison that could write EXEC.
    fn insert_before_comparison(&mut self, copies: Vec<Inst>) {
        let cpu = self.cpu;
        let insts = self.insts();
        let narrows = |inst: &Inst| inst.opcode().is_some_and(|op| op.into_exec(cpu).is_some());
        let position = insts.len() - usize::from(insts.last().is_some_and(narrows));
        insts.splice(position..position, copies);
    }

    /// Assigns the scalar parameters. Returns the arguments for the others, and the code that makes them.
    fn pass_arguments(&mut self, edge: &pisac_ir::Edge) -> (Vec<Reg>, Vec<Inst>) {
        let (mut args, mut copies) = (Vec::new(), Vec::new());
        for (&arg, &param) in edge.args.iter().zip(&self.func[edge.target].params) {
            let is_undefined = self.func.def(arg) == Def::Undef;
            let is_merged = self.is_merged(edge.target, param);
            let mut words = self.words(arg);
            if is_merged {
                words = self
                    .merge_lanes(Mask::new(self.cpu.wave(), self.variables[param]), self.mask(arg))
                    .words();
            }
            for (variable, mut word) in self.variables[param].into_iter().zip(words).take(self.width(param)) {
                if !self.in_vgprs.contains(param) {
                    let word = match word {
                        _ if is_merged => word,
                        _ if is_undefined => self.undefined(File::Scalar),
                        Word::Virtual(File::Scalar, _) => word,
                        _ => self.copy(word, File::Scalar),
                    };
                    self.assign(variable, word);
                    continue;
                }
                // A copy that nothing else reads can share the parameter's register.
                if !word.is_vector() {
                    let source = std::mem::replace(&mut word, self.new_word(File::Vector));
                    copies.push(if is_undefined {
                        Inst::simple(Op::Undefined, &[word], &[], self.loc)
                    } else {
                        Inst::machine(Opcode::v_mov_b32, word, &[source], self.loc)
                    });
                }
                args.extend(word.reg());
            }
        }
        (args, copies)
    }

    /// `mask` in the active lanes, and `others` in the rest.
    fn merge_lanes(&mut self, others: Mask, mask: Mask) -> Mask {
        if mask.is_all(Word::ONES) {
            return self.on_masks(Opcode::s_or_b32, &[others, self.exec()]);
        }
        let others = self.on_masks(Opcode::s_and_not1_b32, &[others, self.exec()]);
        if mask.is_all(Word::ZERO) {
            return others;
        }
        let active = self.on_masks(Opcode::s_and_b32, &[mask, self.exec()]);
        self.on_masks(Opcode::s_or_b32, &[others, active])
    }
}
