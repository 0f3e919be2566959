//! Instructions from selection until registers are allocated, as the [shared passes](machine) see them.
//!
//! The flags are never live from one of these to the next. An instruction that reads them carries its
//! own comparison, so it depends on its registers alone and can be moved like any other.
//! [`emit`](crate::emit) leaves out the comparisons whose result is still in the flags.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::EntityRef;
use pisac_backend::machine::{self, Constraint, Effects, Instruction, Location, Move, Operand, Resources};
use pisac_ir::{Loc, Rounding, Symbol};

use crate::code::Target;
use crate::isa::{Class, Cond, Field, Form, Inst, Opcode, Reg, Role, Size, Traits, Work};
use crate::note::Note;

pub type Function = machine::Function<MachineInst>;

const MEMORY: Resources = Resources::of_target(0);
const EARLY_SPILLS: Resources = Resources::of_target(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// A row of the instruction table that does not read the flags.
    Plain(Form),
    /// A load from memory that is there and does not change.
    InvariantLoad(Form),
    /// The comparison `test`, and then a row that reads its flags. The comparison's registers come last.
    Conditional {
        op: Opcode,
        size: Size,
        holds: Cond,
        test: Form,
    },
    /// Of a whole register.
    Copy,
    /// To or from the spill slot with this number.
    Spill(u32),
    Reload(u32),
    /// The same, for a value that the allocator is not to keep track of.
    EarlySpill(u32),
    EarlyReload(u32),
    Undefined,
    /// Gives the first `x` registers, as the caller left them.
    Arguments,
    Constant(u64),
    /// Gives the address of the objects in the frame.
    Frame,
    Address(Symbol),
    /// Gives the address of the function's literals.
    Literals,
    /// The operands go in the first `x` registers.
    Call(Target),
    /// The same, with the address to call as the last operand.
    CallIndirect,
    Jump,
    Return,
}

#[derive(Clone, Copy)]
pub struct MachineInst {
    pub action: Action,
    /// The results, and then the operands.
    regs: [Reg; Inst::MAX_REGS],
    result_count: u8,
    count: u8,
    pub loc: Loc,
}

/// What the assembly says at the start of a block.
#[derive(Clone, Default)]
pub struct Heading {
    /// The label that the block had in the source.
    pub label: Option<Box<str>>,
    pub note: Option<Note>,
}

/// The register that the shared passes know by this location.
pub fn at(location: Location, class: Class) -> Reg {
    match location {
        Location::Virtual(reg) => Reg::new_virtual(class, reg.as_u32()),
        Location::Register(number) => Reg::physical(class, number.into()),
        Location::Slot(_) => unreachable!("only a move names a slot"),
    }
}

pub fn as_virtual(reg: Reg) -> Option<machine::Reg> {
    reg.is_virtual().then(|| machine::Reg::new(reg.index() as usize))
}

fn location(reg: Reg) -> Location {
    as_virtual(reg).map_or(Location::Register(reg.index() as u8), Location::Virtual)
}

/// Whether selection may name `reg`, because the allocator never hands it out.
fn is_reserved(reg: Reg) -> bool {
    reg == Reg::ZR || reg == crate::context::BASE
}

impl MachineInst {
    pub fn new(action: Action, results: &[Reg], sources: &[Reg], loc: Loc) -> Self {
        let count = results.len() + sources.len();
        let mut regs = [Reg::ZR; Inst::MAX_REGS];
        regs[..results.len()].copy_from_slice(results);
        regs[results.len()..count].copy_from_slice(sources);
        Self { action, regs, result_count: results.len() as u8, count: count as u8, loc }
    }

    pub fn regs(&self) -> &[Reg] {
        &self.regs[..self.count.into()]
    }

    pub fn results(&self) -> &[Reg] {
        &self.regs[..self.result_count.into()]
    }

    pub fn sources(&self) -> &[Reg] {
        &self.regs[self.result_count.into()..self.count.into()]
    }

    /// The row that does its work, if it has one.
    pub fn opcode(&self) -> Option<Opcode> {
        match self.action {
            Action::Plain(Form { op, .. })
            | Action::InvariantLoad(Form { op, .. })
            | Action::Conditional { op, .. } => Some(op),
            _ => None,
        }
    }

    fn fields(&self) -> &'static [Field] {
        self.opcode().map_or(&[], |op| op.row().format.regs)
    }

    /// The instruction of that row.
    pub fn row_inst(&self) -> Option<Inst> {
        let form = match self.action {
            Action::Plain(form) | Action::InvariantLoad(form) => form,
            Action::Conditional { op, size, holds, .. } => op.of(size).imm(holds),
            _ => return None,
        };
        Some(form.with(&self.regs[..self.fields().len()]).at(self.loc))
    }

    /// The comparison whose flags it reads.
    pub fn test(&self) -> Option<Inst> {
        let Action::Conditional { test, .. } = self.action else { return None };
        Some(test.with(&self.regs()[self.fields().len()..]).at(self.loc))
    }

    /// What it needs in `FPCR`. Calls and returns need the default.
    pub fn rounding(&self) -> Option<Rounding> {
        match self.action {
            Action::Plain(form) if form.op.is(Traits::ROUNDS) => Some(form.rounding),
            Action::Call(_) | Action::CallIndirect | Action::Return => Some(Rounding::NearestEven),
            _ => None,
        }
    }

    /// What the allocator must know of the register with this index.
    fn constraint(&self, index: usize) -> Constraint {
        let fixed = |reg: Reg| Constraint::FixedReg(reg.as_physical().expect("the register is physical"));
        if let Action::Arguments | Action::Call(_) | Action::CallIndirect = self.action {
            return fixed(Reg::x(index as u32));
        }
        let fields = self.fields();
        let Some(field) = fields.get(index) else { return Constraint::Reg };
        match (field.fixed(), field.role) {
            (Some(reg), _) => fixed(reg),
            (None, Role::Governing) => Constraint::Limit(8),
            // Only a governing predicate comes before a tied operand, so none of those is reserved.
            (None, Role::Def) => {
                let tied = fields.iter().position(|field| field.role == Role::Tied);
                tied.map_or(Constraint::Reg, Constraint::Reuse)
            }
            (None, Role::Use | Role::Tied) => Constraint::Reg,
        }
    }

    fn role(&self, index: usize) -> machine::Role {
        if index < self.result_count.into() { machine::Role::Def } else { machine::Role::Use }
    }
}

impl Instruction for MachineInst {
    type Label = Heading;

    const CLASS_NAMES: [&'static str; 3] = ["x", "z", "p"];

    fn operands(&self) -> impl Iterator<Item = Operand> {
        let allocated = self.regs().iter().enumerate().filter(|&(_, &reg)| !is_reserved(reg));
        allocated.map(|(index, &reg)| Operand {
            class: reg.class().into(),
            location: location(reg),
            role: self.role(index),
            constraint: self.constraint(index),
        })
    }

    fn uses(&self) -> impl Iterator<Item = machine::Reg> {
        self.sources().iter().copied().filter_map(as_virtual)
    }

    fn defs(&self) -> impl Iterator<Item = machine::Reg> {
        self.results().iter().copied().filter_map(as_virtual)
    }

    fn assign(&mut self, mut replace: impl FnMut(machine::Reg, machine::Role) -> Location) {
        for index in 0..self.count.into() {
            let reg = self.regs[index];
            if let Some(old) = as_virtual(reg) {
                self.regs[index] = at(replace(old, self.role(index)), reg.class());
            }
        }
    }

    fn effects(&self) -> Effects {
        let none = Effects::default();
        match self.action {
            Action::Plain(Form { op, rounding, .. }) => {
                let memory_if = |traits| if op.is(traits) { MEMORY } else { Resources::NONE };
                Effects {
                    reads: memory_if(Traits::LOADS),
                    writes: memory_if(Traits::STORES),
                    must_run: op.is(Traits::STORES) || op.is(Traits::PINNED),
                    // Mixing several roundings would cost writes of `FPCR`, and overlapping the uses of
                    // fixed registers would cost moves.
                    is_barrier: op.is(Traits::PINNED)
                        || rounding != Rounding::NearestEven
                        || self.fields().first().is_some_and(|field| field.fixed().is_some()),
                }
            }
            Action::EarlySpill(_) => Effects { writes: EARLY_SPILLS, must_run: true, ..none },
            Action::EarlyReload(_) => Effects { reads: EARLY_SPILLS, ..none },
            Action::Arguments => Effects { is_barrier: true, ..none },
            Action::Call(_) | Action::CallIndirect => Effects { must_run: true, is_barrier: true, ..none },
            _ => none,
        }
    }

    fn is_call(&self) -> bool {
        matches!(self.action, Action::Call(_) | Action::CallIndirect)
    }

    fn is_undefined(&self) -> bool {
        self.action == Action::Undefined
    }

    fn is_cheap(&self) -> bool {
        match self.action {
            Action::Constant(_)
            | Action::Frame
            | Action::Address(_)
            | Action::Literals
            | Action::InvariantLoad(_) => true,
            Action::Plain(form) => {
                matches!(form.op.row().work, Work::Alu | Work::Transfer | Work::VectorAlu | Work::Mask)
            }
            _ => false,
        }
    }

    fn computes_same(&self, other: &Self) -> bool {
        self.sources() == other.sources() && self.action == other.action
    }

    /// What makes a predicate can also test it.
    fn fuses_with(&self, next: &Self) -> bool {
        matches!(next.action, Action::Conditional { test: Form { op: Opcode::Ptest, .. }, .. })
            && self.results().first() == next.sources().last()
    }

    fn from_move(Move { class, to, from }: Move, neighbour: &Self) -> Self {
        let reg = |location| [at(location, class.into())];
        match (to, from) {
            (Location::Slot(slot), _) => Self::new(Action::Spill(slot), &[], &reg(from), neighbour.loc),
            (_, Location::Slot(slot)) => Self::new(Action::Reload(slot), &reg(to), &[], neighbour.loc),
            _ => Self::new(Action::Copy, &reg(to), &reg(from), neighbour.loc),
        }
    }

    fn as_move(&self) -> Option<Move> {
        let first = self.regs[0];
        let (to, from) = match self.action {
            Action::Copy => (location(first), location(self.regs[1])),
            Action::Spill(slot) => (Location::Slot(slot), location(first)),
            Action::Reload(slot) => (location(first), Location::Slot(slot)),
            _ => return None,
        };
        Some(Move { class: first.class().into(), to, from })
    }

    fn verify(&self) -> Result<(), String> {
        if self.row_inst().into_iter().chain(self.test()).any(|inst| !inst.fits()) {
            return Err("no such size or immediate can be encoded".into());
        }
        if self.opcode().is_some_and(|op| op.is(Traits::READS_FLAGS)) != self.test().is_some() {
            return Err("an instruction has a comparison if and only if it reads the flags".into());
        }
        let is_tied = |index: usize| self.fields().get(index).is_some_and(|field| field.role == Role::Tied);
        let is_bound = |index| is_tied(index) || self.constraint(index) != Constraint::Reg;
        if self.regs().iter().enumerate().any(|(index, &reg)| is_reserved(reg) && is_bound(index)) {
            return Err("a reserved register stands where the allocator must choose".into());
        }
        Ok(())
    }
}

impl Display for MachineInst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(test) = self.test() {
            write!(f, "{test}; ")?;
        }
        if let Some(inst) = self.row_inst() {
            let is_branch = inst.opposite().is_some();
            let text = if is_branch { inst.to("").to_string() } else { inst.to_string() };
            return f.write_str(text.trim_end_matches([',', ' ']));
        }
        let (name, detail) = match self.action {
            Action::Copy => ("copy", None),
            Action::Spill(slot) | Action::EarlySpill(slot) => ("spill", Some(format!("slot{slot}"))),
            Action::Reload(slot) | Action::EarlyReload(slot) => ("reload", Some(format!("slot{slot}"))),
            Action::Undefined => ("undefined", None),
            Action::Arguments => ("arguments", None),
            Action::Constant(bits) => ("constant", Some(format!("{bits:#x}"))),
            Action::Frame => ("frame", None),
            Action::Literals => ("literals", None),
            Action::Address(symbol) => ("address", Some(Target::Symbol(symbol).to_string())),
            Action::Call(target) => ("call", Some(target.to_string())),
            Action::CallIndirect => ("call", None),
            Action::Jump => ("jump", None),
            Action::Return => ("return", None),
            Action::Plain(_) | Action::InvariantLoad(_) | Action::Conditional { .. } => {
                unreachable!("a row is printed above")
            }
        };
        let operands: Vec<String> = self.regs().iter().map(|reg| format!("{reg:?}")).chain(detail).collect();
        f.write_str(format!("{name} {}", operands.join(", ")).trim_end())
    }
}
