//! Turns the graph that a lane follows into the one that the wave follows, with EXEC as its mask.
//!
//! The [`WavePlan`] says where the wave goes and which lanes run each block. A mask that is needed
//! later is a variable in an SGPR, unless the lanes hold [tickets](super::tickets). The moves that VGPR
//! allocation put on an edge run at the end of the edge's source, under the mask of that edge.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use pisac_backend::machine::{Block, remove_dead_code};
use pisac_backend::wave::{Lanes, Next, WavePlan};
use pisac_ir::{Block as IrBlock, Function, Loc, sized_map};
use smallvec::SmallVec;

use super::mir::{BlockData, Edge, File, Graph, Inst, Mask, Op, Test, Word};
use super::ssa;
use super::tickets::{NO_TICKET, Tickets, ticket_for};
use crate::code::Note;
use crate::cpu::{Cpu, WaveSize};
use crate::isa::Opcode::{self, *};
use crate::isa::Operand;

/// A block of at most so many ALU instructions runs under an empty mask rather than be skipped.
const CHEAPER_THAN_BRANCH: usize = 6;

struct Lowering<'a> {
    plan: &'a WavePlan,
    tickets: &'a Tickets,
    /// The lanes that entered the function, if any block has tickets.
    entry_lanes: Option<Mask>,
    cpu: Cpu,
    exec: Mask,
    graph: Graph,
    /// The variable with the lanes of each block where lanes wait.
    variables: SecondaryMap<IrBlock, Mask>,
    /// The blocks whose variable each block sets: to its own lanes, or to none.
    equals: SecondaryMap<IrBlock, Vec<IrBlock>>,
    clears: SecondaryMap<IrBlock, Vec<IrBlock>>,
    /// The blocks of the new graph that end in a jump to the head of a block of the IR.
    jumps: Vec<(Block, IrBlock)>,
    /// The lanes of the current block, in an SGPR if one is known to hold them.
    lanes: Mask,
    loc: Loc,
}

/// An edge of the IR.
struct Exit {
    target: IrBlock,
    moves: Vec<Inst>,
}

/// `lanes` has its VGPRs already.
pub fn lower(
    func: &Function,
    mut lanes: Graph,
    positions: &SecondaryMap<IrBlock, Block>,
    plan: &WavePlan,
    tickets: &Tickets,
    cpu: Cpu,
) -> Graph {
    let exec = Mask::fixed(cpu.wave(), Operand::EXEC);
    let room = PrimaryMap::with_capacity(2 * lanes.blocks.len());
    let mut blocks = std::mem::replace(&mut lanes.blocks, room);
    let mut lowering = Lowering {
        plan,
        tickets,
        entry_lanes: None,
        cpu,
        exec,
        graph: lanes,
        variables: sized_map(func.blocks.len()),
        equals: sized_map(func.blocks.len()),
        clears: sized_map(func.blocks.len()),
        jumps: Vec::with_capacity(2 * func.layout.len()),
        lanes: exec,
        loc: func.loc,
    };
    for &block in &func.layout {
        match plan[block].lanes {
            Lanes::Arriving => continue,
            _ if tickets.blocks.contains(&block) => continue,
            Lanes::SameAs(dominator) => lowering.equals[dominator].push(block),
            Lanes::Pending { cleared_in } => lowering.clears[cleared_in].push(block),
        }
        lowering.variables[block] =
            Mask::from_fn(cpu.wave(), || File::Scalar.new_variable(&mut lowering.graph));
    }
    let mut heads = SecondaryMap::with_default(Block::new(0));
    for &block in &func.layout {
        let code =
            std::mem::replace(&mut blocks[positions[block]], BlockData::new(Inst::new(Op::Jump, func.loc)));
        let mut exits = SmallVec::new();
        for (target, edge) in func[block].terminator.successors().zip(&code.edges) {
            let is_split = edge.target != positions[target];
            let moves = if is_split { std::mem::take(&mut blocks[edge.target].insts) } else { Vec::new() };
            exits.push(Exit { target, moves });
        }
        heads[block] = lowering.graph.blocks.next_key();
        lowering.lower_block(block, code, exits);
    }

    let Lowering { mut graph, jumps, .. } = lowering;
    for (from, to) in jumps {
        graph[from].edges.push(Edge::to(heads[to]));
    }
    for &block in &func.layout {
        for header in plan[block].successors().into_iter().filter(|&to| heads[to] <= heads[block]) {
            let is_divergent = matches!(plan[block].next, Next::Repeat { .. }) || plan[block].skip.is_some();
            let note = if is_divergent { Note::DivergentLoop } else { Note::Loop };
            graph[heads[header]].label.note = Some(note(func[header].unrolling));
        }
    }
    ssa::rebuild(&mut graph);
    fold_empty_masks(&mut graph, cpu.wave());
    remove_dead_code(&mut graph);
    graph
}

fn is_cheap_and_harmless(insts: &[Inst]) -> bool {
    let is_alu = |op: Opcode| op.format().is_valu() || op.format().is_salu();
    insts.len() <= CHEAPER_THAN_BRANCH && insts.iter().all(|inst| inst.opcode().is_some_and(is_alu))
}

impl Lowering<'_> {
    fn lower_block(&mut self, block: IrBlock, mut code: BlockData, exits: SmallVec<[Exit; 2]>) {
        let step = self.plan[block];
        self.loc = code.at(0).loc;
        self.start_block();
        self.current().label = std::mem::take(&mut code.label);
        let has_tickets = !self.tickets.blocks.is_empty();
        if has_tickets {
            self.start_tickets(&mut code);
        }
        for waiting in std::mem::take(&mut self.clears[block]) {
            let none = self.compute(s_mov_b32, &[Mask::repeat(self.cpu.wave(), Word::ZERO)]);
            self.assign(self.variables[waiting], none);
        }

        let passes_lanes_on = matches!(step.next, Next::Go(to) if self.plan[to].lanes != Lanes::Arriving);
        let is_idle = match code.exit.op {
            _ if !code.insts.is_empty() || has_tickets => false,
            Op::Jump => passes_lanes_on && step.can_run_empty(),
            exit => exit == Op::Machine(s_endpgm),
        };
        self.lanes = self.exec;
        if self.tickets.blocks.contains(&block) {
            self.collect_tickets(block);
        } else if step.lanes != Lanes::Arriving {
            self.lanes = self.new_mask();
            self.assign(self.lanes, self.variables[block]);
            if !is_idle {
                self.set_exec(s_mov_b32, &[self.lanes]);
            }
        }
        self.current().label.note = match (step.skip, step.lanes) {
            (Some(_), _) => Some(Note::Divergent),
            (None, Lanes::Arriving) => None,
            (None, _) => Some(Note::Reconverged),
        };
        let runs_empty = step.can_run_empty()
            && code.exit.op != Op::Branch(Test::Scc)
            && is_cheap_and_harmless(&code.insts);
        if let Some(skip) = step.skip.filter(|_| !runs_empty) {
            self.skip_if_empty(skip);
        }

        self.current().is_cold = code.is_cold;
        for inst in &mut code.insts {
            if let Op::Turn(turn) = inst.op {
                inst.op = Op::Switch(turn);
            }
        }
        code.insts.splice(..0, self.current().insts.drain(..));
        self.current().insts = code.insts;
        // This comes last in the entry block, since the halves of a wave may part there.
        if has_tickets && self.entry_lanes.is_none() {
            self.entry_lanes = Some(self.compute(s_mov_b32, &[self.exec]));
        }

        self.loc = code.exit.loc;
        match (step.next, code.exit.op) {
            (Next::Return, _) => self.current().exit = code.exit,
            (Next::Uniform(next), _) => {
                self.share_lanes(block);
                let from = self.current_block();
                let lanes = self.lanes;
                self.current().exit = code.exit;
                for (exit, next) in exits.into_iter().zip(next) {
                    let edge_block = self.start_block();
                    self.graph[from].edges.push(Edge::to(edge_block));
                    self.current().insts = exit.moves;
                    self.send_lanes(exit.target, |_| lanes);
                    self.jump(next);
                }
            }
            (next, Op::Branch(Test::Lanes { negated, is_private })) => {
                let going_on = match next {
                    Next::Repeat { header, .. } => Some(header),
                    Next::Go(to) => Some(to).filter(|&to| self.plan[to].lanes == Lanes::Arriving),
                    _ => None,
                };
                let words = code.exit.sources();
                let mask = Mask::new(self.cpu.wave(), [words[0], words[words.len() - 1]]);
                self.split_lanes(block, exits, going_on, mask, negated, is_private);
                if let Next::Repeat { otherwise, .. } = next {
                    self.skip_if_empty(otherwise);
                }
                self.jump(going_on.unwrap_or(step.successors()[0]));
            }
            _ => {
                self.share_lanes(block);
                self.send_lanes(exits[0].target, |lowering| lowering.lanes);
                self.jump(step.successors()[0]);
            }
        }
    }

    /// Ends a block with a divergent branch, and leaves in EXEC the lanes for `going_on`.
    fn split_lanes(
        &mut self,
        block: IrBlock,
        exits: SmallVec<[Exit; 2]>,
        going_on: Option<IrBlock>,
        mask: Mask,
        negated: bool,
        mut is_private: bool,
    ) {
        // A vector comparison gives zero for inactive lanes.
        let is_comparison =
            |inst: &Inst| inst.results() == &*mask && inst.opcode().is_some_and(|op| op.format().is_valu());
        let is_exact = self.current().insts.iter().rev().any(is_comparison);
        let mut last = None;
        let mut all = self.exec;
        for (exit, is_inverse) in exits.into_iter().zip([negated, !negated]) {
            let narrow = if is_inverse { s_and_not1_b32 } else { s_and_b32 };
            if Some(exit.target) == going_on {
                last = Some((narrow, exit.moves));
                continue;
            }
            if all != self.exec && self.tickets.blocks.contains(&exit.target) {
                self.set_exec(s_mov_b32, &[all]);
            }
            self.send_lanes(exit.target, |lowering| {
                is_private = false;
                if is_exact && !is_inverse { mask } else { lowering.compute(narrow, &[all, mask]) }
            });
            if !exit.moves.is_empty() {
                all = self.lanes_in_sgpr();
                is_private = false;
                self.set_exec(narrow, &[all, mask]);
                self.current().insts.extend(exit.moves);
            }
        }
        let Some((narrow, moves)) = last else { return self.share_lanes(block) };
        let cpu = self.cpu;
        let comparison = self
            .current()
            .insts
            .last()
            .filter(|inst| is_private && narrow == s_and_b32 && is_comparison(inst));
        if let Some(op) = comparison.and_then(|inst| inst.opcode()?.into_exec(cpu)) {
            let mut comparison = self.current().insts.pop().expect("it was just seen");
            comparison.op = Op::Machine(op);
            comparison.remove_results();
            self.share_lanes(block);
            self.current().insts.push(comparison);
        } else if narrow == s_and_b32 && self.lanes == self.exec && !self.equals[block].is_empty() {
            self.lanes = self.compute(s_and_saveexec_b32, &[mask]);
            self.share_lanes(block);
        } else {
            self.share_lanes(block);
            self.set_exec(narrow, &[all, mask]);
        }
        self.current().insts.extend(moves);
    }

    fn lanes_in_sgpr(&mut self) -> Mask {
        if self.lanes == self.exec {
            self.lanes = self.compute(s_mov_b32, &[self.exec]);
        }
        self.lanes
    }

    /// Gives the lanes of `block` to the blocks that run with the same. This keeps SCC.
    fn share_lanes(&mut self, block: IrBlock) {
        for equal in std::mem::take(&mut self.equals[block]) {
            let lanes = self.lanes_in_sgpr();
            self.assign(self.variables[equal], lanes);
        }
    }

    /// Adds lanes to those that wait at `target`, if it gathers them edge by edge.
    fn send_lanes(&mut self, target: IrBlock, lanes: impl FnOnce(&mut Self) -> Mask) {
        if self.tickets.blocks.contains(&target) {
            let lanes = lanes(self);
            self.issue_tickets(target, lanes);
        } else if matches!(self.plan[target].lanes, Lanes::Pending { .. }) {
            let variable = self.variables[target];
            let lanes = lanes(self);
            let more = self.compute(s_or_b32, &[variable, lanes]);
            self.assign(variable, more);
        }
    }

    /// Clears the tickets of the active lanes where they may hold anything: at the entry, and after a call.
    fn start_tickets(&mut self, code: &mut BlockData) {
        let clear = Inst::machine(v_mov_b32, self.tickets.register, &[NO_TICKET], self.loc);
        if self.entry_lanes.is_none() {
            self.current().insts.push(clear.clone());
        }
        if code.insts.iter().any(|inst| inst.op == Op::Call) {
            code.insts.push(clear);
        }
    }

    /// Gives the ticket for `block` to `lanes`, which are among those in EXEC.
    fn issue_tickets(&mut self, block: IrBlock, lanes: Mask) {
        let (register, ticket) = (self.tickets.register, ticket_for(block));
        let issue = Inst::machine(v_mov_b32, register, &[ticket], self.loc);
        if lanes == self.exec {
            self.current().insts.push(issue);
        } else if self.cpu.generation().constant_bus > 1 {
            let mut select = Inst::machine(v_cndmask_b32, register, &[register, ticket], self.loc);
            select.push_source(&lanes);
            self.current().insts.push(select);
        } else {
            let all = self.compute(s_mov_b32, &[self.exec]);
            self.set_exec(s_mov_b32, &[lanes]);
            self.current().insts.push(issue);
            self.set_exec(s_mov_b32, &[all]);
        }
    }

    /// Leaves in EXEC the lanes that hold the ticket for `block`, and takes it from them.
    fn collect_tickets(&mut self, block: IrBlock) {
        let (register, ticket, loc) = (self.tickets.register, ticket_for(block), self.loc);
        self.set_exec(s_mov_b32, &[self.entry_lanes.expect("the entry block comes first")]);
        if let Some(compare) = v_cmp_eq_u32.into_exec(self.cpu) {
            self.current().insts.push(Inst::simple(Op::Machine(compare), &[], &[ticket, register], loc));
        } else {
            // Not all of these processors take a literal in the long encoding.
            let (wanted, holders) = (File::Scalar.new_word(&mut self.graph), self.new_mask());
            let mut compare = Inst::new(Op::Machine(v_cmp_eq_u32), loc);
            compare.push_result(&holders);
            compare.push_source(&[wanted]);
            compare.push_source(&[register]);
            self.current().insts.extend([Inst::machine(s_mov_b32, wanted, &[ticket], loc), compare]);
            self.set_exec(s_mov_b32, &[holders]);
        }
        self.current().insts.push(Inst::machine(v_mov_b32, register, &[NO_TICKET], loc));
    }

    fn skip_if_empty(&mut self, to: IrBlock) {
        let next = self.graph.blocks.len();
        self.current().exit.op = Op::Branch(Test::Empty);
        self.current().exit.loc = self.loc;
        self.current().edges.extend([next, next + 1].map(|index| Edge::to(Block::new(index))));
        self.start_block();
        self.jump(to);
        self.start_block();
    }

    fn start_block(&mut self) -> Block {
        self.graph.blocks.push(BlockData::new(Inst::new(Op::Jump, self.loc)))
    }

    fn current_block(&self) -> Block {
        Block::new(self.graph.blocks.len() - 1)
    }

    fn current(&mut self) -> &mut BlockData {
        let block = self.current_block();
        &mut self.graph[block]
    }

    fn jump(&mut self, to: IrBlock) {
        self.current().exit.loc = self.loc;
        self.jumps.push((self.current_block(), to));
    }

    fn new_mask(&mut self) -> Mask {
        Mask::from_fn(self.cpu.wave(), || File::Scalar.new_word(&mut self.graph))
    }

    /// Here and below, `op` is the instruction for a mask of one word.
    fn compute(&mut self, op: Opcode, sources: &[Mask]) -> Mask {
        let result = self.new_mask();
        self.push(op, result, sources);
        result
    }

    fn set_exec(&mut self, op: Opcode, sources: &[Mask]) {
        self.push(op, self.exec, sources);
    }

    fn push(&mut self, op: Opcode, result: Mask, sources: &[Mask]) {
        let mut inst = Inst::new(Op::Machine(op.on_masks(self.cpu.wave())), self.loc);
        inst.push_result(&result);
        for source in sources {
            inst.push_source(if source.is_all(Word::ZERO) { &[Word::ZERO] } else { source });
        }
        self.current().insts.push(inst);
    }

    fn assign(&mut self, to: Mask, from: Mask) {
        for (&to, &from) in to.iter().zip(&*from) {
            let inst = Inst::simple(Op::Assign, &[to], &[from], self.loc);
            self.current().insts.push(inst);
        }
    }
}

/// Simplifies the first lanes that are added to a mask which was just cleared. Nothing reads the
/// SCC of these operations.
fn fold_empty_masks(graph: &mut Graph, wave: WaveSize) {
    let [copy, add, remove] = [s_mov_b32, s_or_b32, s_and_not1_b32].map(|op| op.on_masks(wave));
    let mut zeros = EntitySet::new();
    let mut upper_moves = Vec::new();
    for block in graph.blocks.values_mut() {
        for (index, inst) in block.insts.iter_mut().enumerate() {
            let Some(op) = inst.opcode().filter(|&op| [copy, add, remove, s_mov_b32].contains(&op)) else {
                continue;
            };
            let mut operands = inst.operand_ranges().map(|words| &inst.words[words]);
            let (Some(results), Some(first)) = (operands.next(), operands.next()) else { continue };
            let is_zero =
                |word: &Word| *word == Word::ZERO || word.reg().is_some_and(|reg| zeros.contains(reg));
            let source = if op == add { operands.next().unwrap_or_default() } else { &[Word::ZERO; 2] };
            if !first.iter().all(is_zero) || source.len() < results.len() || results[0].reg().is_none() {
                continue;
            }
            // Moves of single words are those that allocation can remove.
            let mut moves: SmallVec<[Inst; 2]> = SmallVec::new();
            for (&result, &word) in results.iter().zip(source) {
                moves.push(Inst::machine(s_mov_b32, result, &[word], inst.loc));
                zeros.extend(result.reg().filter(|_| word == Word::ZERO));
            }
            drop(operands);
            upper_moves.extend(moves.drain(1..).map(|upper| (index + 1, upper)));
            *inst = moves.remove(0);
        }
        block.insert(upper_moves.drain(..));
    }
}
