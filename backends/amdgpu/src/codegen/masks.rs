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

use super::mir::{BlockData, Edge, File, Graph, Inst, Op, Test, Word};
use super::ssa;
use super::tickets::{NO_TICKET, Tickets, ticket_for};
use crate::code::Note;
use crate::isa::Opcode::{self, *};

/// A block of at most so many ALU instructions runs under an empty mask rather than be skipped.
const CHEAPER_THAN_BRANCH: usize = 6;

struct Lowering<'a> {
    plan: &'a WavePlan,
    tickets: &'a Tickets,
    /// The lanes that entered the function, if any block has tickets.
    entry_lanes: Word,
    graph: Graph,
    /// The variable with the lanes of each block where lanes wait.
    variables: SecondaryMap<IrBlock, Word>,
    /// The blocks whose variable each block sets: to its own lanes, or to none.
    equals: SecondaryMap<IrBlock, Vec<IrBlock>>,
    clears: SecondaryMap<IrBlock, Vec<IrBlock>>,
    /// The blocks of the new graph that end in a jump to the head of a block of the IR.
    jumps: Vec<(Block, IrBlock)>,
    /// The lanes of the current block, in an SGPR if one is known to hold them.
    lanes: Word,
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
) -> Graph {
    let room = PrimaryMap::with_capacity(2 * lanes.blocks.len());
    let mut blocks = std::mem::replace(&mut lanes.blocks, room);
    let mut lowering = Lowering {
        plan,
        tickets,
        entry_lanes: Word::OFF,
        graph: lanes,
        variables: sized_map(func.blocks.len()),
        equals: sized_map(func.blocks.len()),
        clears: sized_map(func.blocks.len()),
        jumps: Vec::with_capacity(2 * func.layout.len()),
        lanes: Word::EXEC,
        loc: func.loc,
    };
    for &block in &func.layout {
        match plan[block].lanes {
            Lanes::Arriving => continue,
            _ if tickets.blocks.contains(&block) => continue,
            Lanes::SameAs(dominator) => lowering.equals[dominator].push(block),
            Lanes::Pending { cleared_in } => lowering.clears[cleared_in].push(block),
        }
        lowering.variables[block] = File::Scalar.new_variable(&mut lowering.graph);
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
            graph[heads[header]].label.note =
                Some(if is_divergent { Note::DivergentLoop } else { Note::Loop });
        }
    }
    ssa::rebuild(&mut graph);
    fold_empty_masks(&mut graph);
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
            let none = self.compute(s_mov_b32, &[Word::ZERO]);
            self.assign(self.variables[waiting], none);
        }

        let passes_lanes_on = matches!(step.next, Next::Go(to) if self.plan[to].lanes != Lanes::Arriving);
        let is_idle = match code.exit.op {
            _ if !code.insts.is_empty() || has_tickets => false,
            Op::Jump => passes_lanes_on && step.can_run_empty(),
            exit => exit == Op::Machine(s_endpgm),
        };
        self.lanes = Word::EXEC;
        if self.tickets.blocks.contains(&block) {
            self.collect_tickets(block);
        } else if step.lanes != Lanes::Arriving {
            self.lanes = File::Scalar.new_word(&mut self.graph);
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
        code.insts.splice(..0, self.current().insts.drain(..));
        self.current().insts = code.insts;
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
                self.split_lanes(block, exits, going_on, code.exit.sources()[0], negated, is_private);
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
        mask: Word,
        negated: bool,
        mut is_private: bool,
    ) {
        // A vector comparison gives zero for inactive lanes.
        let is_comparison =
            |inst: &Inst| inst.results() == [mask] && inst.opcode().is_some_and(|op| op.format().is_valu());
        let is_exact = self.current().insts.iter().rev().any(is_comparison);
        let mut last = None;
        let mut all = Word::EXEC;
        for (exit, is_inverse) in exits.into_iter().zip([negated, !negated]) {
            let narrow = if is_inverse { s_and_not1_b32 } else { s_and_b32 };
            if Some(exit.target) == going_on {
                last = Some((narrow, exit.moves));
                continue;
            }
            if all != Word::EXEC && self.tickets.blocks.contains(&exit.target) {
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
        let comparison = self
            .current()
            .insts
            .last()
            .filter(|inst| is_private && narrow == s_and_b32 && is_comparison(inst));
        if let Some(op) = comparison.and_then(|inst| inst.opcode()?.row().into_exec) {
            let mut comparison = self.current().insts.pop().expect("it was just seen");
            comparison.op = Op::Machine(op);
            comparison.remove_results();
            self.share_lanes(block);
            self.current().insts.push(comparison);
        } else if narrow == s_and_b32 && self.lanes == Word::EXEC && !self.equals[block].is_empty() {
            self.lanes = self.compute(s_and_saveexec_b32, &[mask]);
            self.share_lanes(block);
        } else {
            self.share_lanes(block);
            self.set_exec(narrow, &[all, mask]);
        }
        self.current().insts.extend(moves);
    }

    fn lanes_in_sgpr(&mut self) -> Word {
        if self.lanes == Word::EXEC {
            self.lanes = self.compute(s_mov_b32, &[Word::EXEC]);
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
    fn send_lanes(&mut self, target: IrBlock, lanes: impl FnOnce(&mut Self) -> Word) {
        if self.tickets.blocks.contains(&target) {
            let register = self.tickets.register;
            let issue = match lanes(self) {
                Word::EXEC => Inst::machine(v_mov_b32, register, &[ticket_for(target)], self.loc),
                lanes => {
                    Inst::machine(v_cndmask_b32, register, &[register, ticket_for(target), lanes], self.loc)
                }
            };
            self.current().insts.push(issue);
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
        if self.entry_lanes == Word::OFF {
            self.entry_lanes = self.compute(s_mov_b32, &[Word::EXEC]);
            self.current().insts.push(clear.clone());
        }
        if code.insts.iter().any(|inst| inst.op == Op::Call) {
            code.insts.push(clear);
        }
    }

    /// Leaves in EXEC the lanes that hold the ticket for `block`, and takes it from them.
    fn collect_tickets(&mut self, block: IrBlock) {
        let register = self.tickets.register;
        let compare = v_cmp_eq_u32.row().into_exec.expect("a comparison can write EXEC");
        self.set_exec(s_mov_b32, &[self.entry_lanes]);
        let insts = [
            Inst::simple(Op::Machine(compare), &[], &[ticket_for(block), register], self.loc),
            Inst::machine(v_mov_b32, register, &[NO_TICKET], self.loc),
        ];
        self.current().insts.extend(insts);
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

    fn compute(&mut self, op: Opcode, sources: &[Word]) -> Word {
        let result = File::Scalar.new_word(&mut self.graph);
        let inst = Inst::machine(op, result, sources, self.loc);
        self.current().insts.push(inst);
        result
    }

    fn set_exec(&mut self, op: Opcode, sources: &[Word]) {
        let inst = Inst::machine(op, Word::EXEC, sources, self.loc);
        self.current().insts.push(inst);
    }

    fn assign(&mut self, to: Word, from: Word) {
        let inst = Inst::simple(Op::Assign, &[to], &[from], self.loc);
        self.current().insts.push(inst);
    }
}

/// Simplifies the first lanes that are added to a mask which was just cleared. Nothing reads the
/// SCC of these operations.
fn fold_empty_masks(graph: &mut Graph) {
    let mut zeros = EntitySet::new();
    for inst in graph.blocks.values_mut().flat_map(|block| &mut block.insts) {
        let is_zero = |word: Word| word == Word::ZERO || word.reg().is_some_and(|reg| zeros.contains(reg));
        let source = match (inst.opcode(), inst.sources()) {
            (Some(s_or_b32), &[first, other]) if is_zero(first) => other,
            (Some(s_and_not1_b32 | s_mov_b32), &[first, ..]) if is_zero(first) => Word::ZERO,
            _ => continue,
        };
        *inst = Inst::machine(s_mov_b32, inst.words[0], &[source], inst.loc);
        zeros.extend(inst.words[0].reg().filter(|_| source == Word::ZERO));
    }
}
