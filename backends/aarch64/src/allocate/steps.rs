//! Lays a graph of machine code out as steps on virtual registers, and describes them to the allocator.

use cranelift_entity::SecondaryMap;
use pisac_backend::Stress;
use pisac_backend::regalloc::Problem;
use pisac_ir::{Loc, Rounding, Symbol, sized_map};
use regalloc2::{Operand, PRegSet, VReg};
use smallvec::SmallVec;

use super::parking::Parking;
use crate::code::Target;
use crate::graph::{Block, Exit, Graph, Node};
use crate::isa::{Class, Inst, Opcode, Reg, Traits};
use crate::select::{Bank, Form, Machine};

/// What the allocator sees as one instruction.
#[derive(Clone, Copy)]
pub enum Action {
    /// With the rounding that it needs.
    Inst(Inst, Rounding),
    /// Defines a register with no code.
    Nothing,
    /// Moves a register to or from its [parking place](super::parking).
    Park(u32),
    Fetch(u32),
    Constant(u64),
    Frame,
    Symbol(Symbol),
    Call(Target),
    CallIndirect,
    Jump(Block),
    Branch(Inst, [Block; 2]),
    Return,
}

pub struct Step {
    pub action: Action,
    pub loc: Loc,
    operands: SmallVec<[Operand; 2]>,
}

pub struct Steps<'a> {
    graph: &'a Graph<Machine>,
    pub steps: Vec<Step>,
    /// Where each block ends in `steps`, in the order of the graph.
    pub ends: Vec<usize>,
    regs: SecondaryMap<Node, Option<Reg>>,
    pub reg_count: u32,
    pub parking: Parking,
    /// What each jump passes.
    passed: SecondaryMap<Block, Vec<Reg>>,
    flags: Option<Flags>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flags {
    Of(Node),
    /// Whether this predicate has any lane.
    Testing(Node),
}

fn vreg(reg: Reg) -> VReg {
    reg.as_virtual().expect("a result is virtual")
}

impl<'a> Steps<'a> {
    pub fn new(graph: &'a Graph<Machine>, stress: Stress) -> Self {
        let (steps, regs) = (Vec::with_capacity(graph.nodes.len()), sized_map(graph.nodes.len()));
        let mut this = Self {
            graph,
            steps,
            ends: Vec::new(),
            regs,
            reg_count: 0,
            parking: Parking::choose(graph, stress),
            passed: SecondaryMap::new(),
            flags: None,
        };
        for &block in &graph.flow.order {
            let code = &graph.code[block];
            this.flags = None;
            for &param in &code.params {
                this.define(param);
                this.park(param);
            }
            for &node in code.nodes.iter().filter(|&&node| graph[node].kind != Bank::Flags) {
                this.node(node);
                graph.results(node).into_iter().for_each(|result| this.park(result));
            }
            let action = match code.exit {
                Exit::Return => Action::Return,
                Exit::Branch(test, targets) => Action::Branch(this.inst(test), targets),
                Exit::Jump(target, ref args) => {
                    this.passed[block] = args.iter().map(|&arg| this.virtual_operand(arg)).collect();
                    Action::Jump(target)
                }
            };
            this.push(action, code.exit_loc, &[]);
            this.ends.push(this.steps.len());
        }
        this
    }

    fn push(&mut self, action: Action, loc: Loc, operands: &[Operand]) {
        self.steps.push(Step { action, loc, operands: SmallVec::from_slice(operands) });
    }

    fn fresh(&mut self, node: Node) -> Reg {
        let Bank::Register(class) = self.graph[node].kind else { unreachable!("the node has a result") };
        self.reg_count += 1;
        // Code with too many registers is refused once they have been counted.
        Reg::new_virtual(class, (self.reg_count - 1).min(VReg::MAX as u32 - 1))
    }

    fn define(&mut self, node: Node) -> Reg {
        let reg = self.fresh(node);
        self.regs[node] = Some(reg);
        reg
    }

    fn park(&mut self, node: Node) {
        if let Some((place, reg)) = self.parking.places[node].zip(self.regs[node]) {
            self.push(Action::Park(place), self.graph[node].loc, &[Operand::reg_use(vreg(reg))]);
        }
    }

    fn operand(&mut self, node: Node) -> Reg {
        if let Some(place) = self.parking.places[node] {
            let reg = self.fresh(node);
            self.push(Action::Fetch(place), Loc::NONE, &[Operand::reg_def(vreg(reg))]);
            return reg;
        }
        match self.graph[node].op {
            Machine::Register(reg) => reg,
            Machine::Undefined => {
                let reg = self.fresh(node);
                self.push(Action::Nothing, Loc::NONE, &[Operand::any_def(vreg(reg))]);
                reg
            }
            _ => self.regs[node].expect("an operand comes before its use"),
        }
    }

    /// For an operand that the allocator must be free to move or overwrite.
    fn virtual_operand(&mut self, node: Node) -> Reg {
        let reg = self.operand(node);
        if reg.is_virtual() {
            return reg;
        }
        let copy = self.fresh(node);
        let inst = Inst::new(Opcode::Mov, crate::isa::Size::D, &[copy, reg]);
        self.push(Action::Inst(inst, Rounding::NearestEven), Loc::NONE, &[]);
        copy
    }

    fn node(&mut self, node: Node) {
        let data = &self.graph[node];
        let action = match data.op {
            Machine::Inst(form) => {
                let inst = self.inst(node);
                if form.op.is(Traits::SETS_FLAGS) {
                    self.flags = Some(if data.kind == Bank::Register(Class::P) {
                        Flags::Testing(node)
                    } else {
                        Flags::Of(node)
                    });
                }
                return self.push(Action::Inst(inst, form.rounding), data.loc, &[]);
            }
            Machine::Call(target) => return self.call(Action::Call(target), node),
            Machine::CallIndirect => return self.call(Action::CallIndirect, node),
            Machine::Argument(number) => {
                let operand =
                    Operand::reg_fixed_def(vreg(self.define(node)), super::physical(Reg::x(number.into())));
                return self.push(Action::Nothing, data.loc, &[operand]);
            }
            Machine::Constant(bits) => Action::Constant(bits),
            Machine::Frame => Action::Frame,
            Machine::Symbol(symbol) => Action::Symbol(symbol),
            op => unreachable!("{op:?} is in no block"),
        };
        let operand = Operand::reg_def(vreg(self.define(node)));
        self.push(action, data.loc, &[operand]);
    }

    fn call(&mut self, action: Action, node: Node) {
        let data = &self.graph[node];
        let fixed = |(&arg, number): (&Node, u32)| {
            Operand::reg_fixed_use(vreg(self.virtual_operand(arg)), super::physical(Reg::x(number)))
        };
        let operands: Vec<Operand> = data.args.iter().zip(0..).map(fixed).collect();
        self.push(action, data.loc, &operands);
        self.flags = None;
    }

    fn form(&self, node: Node) -> Form {
        let Machine::Inst(form) = self.graph[node].op else { unreachable!("the node is an instruction") };
        form
    }

    /// The instruction of `node`, once what it reads is there.
    fn inst(&mut self, node: Node) -> Inst {
        let (form, data) = (self.form(node), &self.graph[node]);
        let fields = form.op.row().format.regs;
        let mut regs = SmallVec::<[Reg; 8]>::new();
        for result in self.graph.results(node).into_iter().take(form.result_count()) {
            regs.push(self.define(result));
        }
        for (&arg, field) in data.args.iter().zip(&fields[regs.len()..]) {
            let is_bound = field.role == crate::isa::Role::Tied || field.fixed().is_some();
            regs.push(if is_bound { self.virtual_operand(arg) } else { self.operand(arg) });
        }
        if form.op.is(Traits::READS_FLAGS) {
            self.set_flags(*data.args.last().expect("the flags are an operand"));
        }
        form.with(&regs).at(data.loc)
    }

    fn set_flags(&mut self, test: Node) {
        let tested = (self.form(test).op == Opcode::Ptest).then(|| self.graph[test].args[1]);
        if self.flags == Some(Flags::Of(test))
            || tested.is_some_and(|tested| self.flags == Some(Flags::Testing(tested)))
        {
            return;
        }
        if let Some(tested) = tested.and_then(|tested| self.regs[tested])
            && let Some(Step { action: Action::Inst(last, _), .. }) = self.steps.last_mut()
            && last.regs().first() == Some(&tested)
            && let Some(op) = flag_setting(last.op)
        {
            last.op = op;
            self.flags = Some(Flags::Of(test));
            return;
        }
        self.node(test);
    }

    pub fn problem(&self, clobbers: PRegSet) -> Problem {
        let flow = &self.graph.flow;
        let mut problem = Problem::new([1; 3]);
        problem.set_vreg_count(self.reg_count as usize);
        let mut start = 0;
        for (&block, &end) in flow.order.iter().zip(&self.ends) {
            problem.begin_block(
                self.graph.code[block].params.iter().filter_map(|&param| self.regs[param]).map(vreg),
            );
            let numbered = |block: Block| regalloc2::Block::new(flow.position(block) as usize);
            for step in &self.steps[start..end] {
                let inst = match &step.action {
                    Action::Inst(inst, _) | Action::Branch(inst, _) => problem.push_inst(inst.operands()),
                    _ => problem.push_inst(step.operands.iter().copied()),
                };
                match step.action {
                    Action::Call(_) | Action::CallIndirect => problem.set_clobbers(inst, clobbers),
                    Action::Jump(target) => {
                        problem.push_edge(numbered(target), self.passed[block].iter().copied().map(vreg))
                    }
                    Action::Branch(_, targets) => {
                        targets.into_iter().for_each(|target| problem.push_edge(numbered(target), []))
                    }
                    _ => {}
                }
            }
            problem.end_block();
            start = end;
        }
        problem
    }
}

/// The form of a predicate operation that also tests its result.
fn flag_setting(op: Opcode) -> Option<Opcode> {
    match op {
        Opcode::PAnd => Some(Opcode::PAnds),
        Opcode::PNot => Some(Opcode::PNots),
        Opcode::POrr => Some(Opcode::POrrs),
        _ => None,
    }
}
