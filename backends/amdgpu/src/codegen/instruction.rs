//! Describes an instruction to the [shared passes](pisac_backend::machine), and prints it.

use std::fmt::{self, Display, Formatter};

use pisac_backend::float_mode::Need;
use pisac_backend::machine::{self, Constraint, Effects, Instruction, Location, Move, Resources, Role};

use super::convention::DEFAULT_MODE;
use super::mir::{Area, File, Inst, Op, Reg, Test, Word};
use crate::code::LabelData;
use crate::cpu::WaveSize;
use crate::isa::{Format, Modifiers, Opcode, Operand};

pub const SHARED_MEMORY: Resources = Resources::of_target(0);
const GLOBAL_MEMORY: Resources = Resources::of_target(1);
const PRIVATE_MEMORY: Resources = Resources::of_target(2);
const ALL_MEMORY: Resources = SHARED_MEMORY.union(GLOBAL_MEMORY).union(PRIVATE_MEMORY);
/// Read by whatever gives a lane a result that depends on which other lanes are active.
const EXEC: Resources = Resources::of_target(3);
const VCC: Resources = Resources::of_target(4);
/// What needs an unusual mode counts as writing it, so that runs of one mode stay together.
const MODE: Resources = Resources::of_target(5);

impl Instruction for Inst {
    type Label = LabelData;

    const CLASS_NAMES: [&'static str; 3] = ["s", "v", ""];

    /// An encoding holds only the first register of a tuple, so the others are reported as following it.
    fn operands(&self) -> impl Iterator<Item = machine::Operand> {
        let mut first = 0;
        self.words.iter().enumerate().filter_map(move |(index, &word)| {
            if !self.is_joined(index) {
                first = index;
            }
            let location = match (word.location()?, self.words[first].location()) {
                (Location::Register(_), Some(Location::Register(start))) => {
                    Location::Register(start.wrapping_add((index - first) as u8))
                }
                (location, _) => location,
            };
            let class = word.file()?.class();
            Some(machine::Operand { class, location, role: self.role(index), constraint: Constraint::Reg })
        })
    }

    fn uses(&self) -> impl Iterator<Item = Reg> {
        self.sources().iter().filter_map(|word| word.reg())
    }

    fn defs(&self) -> impl Iterator<Item = Reg> {
        self.results().iter().filter_map(|word| word.reg())
    }

    fn assign(&mut self, mut replace: impl FnMut(Reg, Role) -> Location) {
        for index in 0..self.words.len() {
            if let Word::Virtual(file, reg) = self.words[index] {
                self.words[index] = file.word(replace(reg, self.role(index)));
            }
        }
    }

    fn effects(&self) -> Effects {
        let mut effects = match self.op {
            Op::Machine(op) => opcode_effects(op),
            Op::Undefined | Op::Assign | Op::Jump => Effects::default(),
            Op::Branch(Test::Scc) => Effects { reads: Resources::FLAGS, ..Effects::default() },
            Op::Branch(_) => Effects { reads: EXEC, ..Effects::default() },
            Op::Reduce(_) => Effects { reads: EXEC, writes: Resources::FLAGS, ..Effects::default() },
            Op::Load(_) => Effects { reads: PRIVATE_MEMORY, ..Effects::default() },
            Op::Store(_) => Effects { writes: PRIVATE_MEMORY, must_run: true, ..Effects::default() },
            Op::Call | Op::Return | Op::Turn(_) | Op::Switch(_) => Effects {
                reads: EXEC,
                writes: ALL_MEMORY | Resources::FLAGS,
                must_run: true,
                is_barrier: true,
            },
        };
        if self.mods.ordering.is_some() {
            effects.writes |= ALL_MEMORY;
            effects.must_run = true;
        }
        if self.mods.dpp.is_some() {
            effects.reads |= EXEC;
        }
        if !self.works_in_default_mode() {
            effects.writes |= MODE;
        } else if self.mode.mask != 0 {
            effects.reads |= MODE;
        }
        for (index, &word) in self.words.iter().enumerate() {
            let (Word::Fixed(register @ (Operand::Sgpr(_) | Operand::Vgpr(_))) | Word::Reserved(register)) =
                word
            else {
                continue;
            };
            let is_result = index < self.results().len();
            match register {
                Operand::NULL => continue,
                Operand::VCC | Operand::VCC_HIGH if is_result => effects.writes |= VCC,
                Operand::VCC | Operand::VCC_HIGH => effects.reads |= VCC,
                Operand::EXEC if !is_result => effects.reads |= EXEC,
                // Moving code among these copies would keep their registers taken for longer.
                _ => effects.is_barrier |= is_result || word.location().is_some(),
            }
            effects.must_run |= is_result;
        }
        effects
    }

    fn is_call(&self) -> bool {
        matches!(self.op, Op::Call | Op::Switch(_))
    }

    fn is_undefined(&self) -> bool {
        self.op == Op::Undefined
    }

    fn is_cheap(&self) -> bool {
        matches!(self.op, Op::Machine(Opcode::s_mov_b32 | Opcode::v_mov_b32))
            && matches!(*self.words, [Word::Virtual(..), Word::Fixed(Operand::Const(_))])
    }

    fn computes_same(&self, other: &Self) -> bool {
        (self.op, self.sources(), self.mods, self.mode) == (other.op, other.sources(), other.mods, other.mode)
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        matches!((&self.bytes, &other.bytes), (Some(own), Some(others)) if !own.may_overlap(**others))
    }

    /// A comparison that only its branch reads becomes a `v_cmpx`. An undefined word should not take a
    /// register any sooner than it must.
    fn fuses_with(&self, next: &Self) -> bool {
        self.is_undefined()
            || matches!(next.op, Op::Branch(Test::Lanes { is_private: true, .. }))
                && self.results() == next.sources()
    }

    fn from_move(Move { class, to, from }: Move, neighbour: &Self) -> Self {
        let file = File::of(class);
        let loc = neighbour.loc;
        let (mut inst, slot) = match (to, from) {
            (Location::Slot(slot), _) => {
                (Self::simple(Op::Store(Area::Spills), &[], &[file.word(from)], loc), slot)
            }
            (_, Location::Slot(slot)) => {
                (Self::simple(Op::Load(Area::Spills), &[file.word(to)], &[], loc), slot)
            }
            _ => return Self::machine(file.move_op(), file.word(to), &[file.word(from)], loc),
        };
        inst.mods.offset = slot as i32;
        inst
    }

    fn as_move(&self) -> Option<Move> {
        let file = self.words.first()?.file()?;
        let first = self.words[0].location()?;
        let slot = Location::Slot(self.mods.offset as u32);
        let (to, from) = match self.op {
            Op::Store(Area::Spills) => (slot, first),
            Op::Load(Area::Spills) => (first, slot),
            Op::Machine(op)
                if op == file.move_op() && self.words[1].file() == Some(file) && self.mods.dpp.is_none() =>
            {
                (first, self.words[1].location()?)
            }
            _ => return None,
        };
        Some(Move { class: file.class(), to, from })
    }

    fn verify(&self) -> Result<(), String> {
        let Some(row) = self.opcode().map(Opcode::row) else { return Ok(()) };
        if self.operand_ranges().count() != row.slots.len() + usize::from(row.reads_vcc) {
            return Err("it has the wrong number of operands".into());
        }
        for (range, slot) in self.operand_ranges().zip(row.slots) {
            let words = &self.words[range];
            let fits = |word: &Word| match word.file() {
                Some(File::Vector) => slot.takes_vgpr() && !row.format.is_salu(),
                Some(File::Scalar) => !slot.needs_vgpr(),
                None => words.len() == 1,
            };
            if words.len() > slot.dwords(WaveSize::Wave64).into() || !words.iter().all(fits) {
                return Err(format!("an operand does not fit its place, which is {slot:?}"));
            }
        }
        Ok(())
    }
}

impl Inst {
    fn role(&self, word: usize) -> Role {
        match word < self.results().len() {
            true if self.early_clobber => Role::EarlyDef,
            true => Role::Def,
            false => Role::Use,
        }
    }

    pub fn works_in_default_mode(&self) -> bool {
        let Need { mask, value } = self.mode;
        (value ^ DEFAULT_MODE) & mask == 0
    }
}

fn opcode_effects(op: Opcode) -> Effects {
    let row = op.row();
    let mut effects = Effects {
        must_run: row.stores || row.writes_exec || (row.results == 0 && !row.writes_scc),
        is_barrier: row.writes_exec,
        ..Effects::default()
    };
    let memory = match row.format {
        Format::Ds | Format::DsPair => SHARED_MEMORY,
        Format::Global | Format::Smem => GLOBAL_MEMORY,
        Format::Scratch => PRIVATE_MEMORY,
        _ => ALL_MEMORY,
    };
    if row.stores || row.format == Format::Pseudo && row.results == 0 {
        effects.writes |= memory;
    } else if row.loads {
        effects.reads |= memory;
    }
    let gives_scalar = row.format.is_valu() && row.slots[..row.results].iter().any(|slot| !slot.needs_vgpr());
    let permutes = row.format.is_ds() || matches!(op, Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32);
    if gives_scalar || permutes {
        effects.reads |= EXEC;
    }
    if row.reads_scc {
        effects.reads |= Resources::FLAGS;
    }
    if row.writes_scc {
        effects.writes |= Resources::FLAGS;
    }
    effects
}

impl Display for Word {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Virtual(file, reg) => {
                write!(f, "%{}{}", Inst::CLASS_NAMES[file.class() as usize], reg.as_u32())
            }
            Self::EXEC => f.write_str("exec"),
            Self::NULL => f.write_str("null"),
            Self::OFF => f.write_str("off"),
            Self::Fixed(Operand::VCC) => f.write_str("vcc"),
            Self::Fixed(Operand::VCC_HIGH) => f.write_str("vcc_hi"),
            Self::Fixed(Operand::EXEC_HIGH) => f.write_str("exec_hi"),
            Self::Fixed(Operand::Sgpr(number)) | Self::Reserved(Operand::Sgpr(number)) => {
                write!(f, "s{number}")
            }
            Self::Fixed(Operand::Vgpr(number)) => write!(f, "v{number}"),
            Self::Fixed(Operand::Const(bits)) if (bits as i32).unsigned_abs() <= 64 => {
                write!(f, "{}", bits as i32)
            }
            Self::Fixed(Operand::Const(bits)) => write!(f, "{bits:#x}"),
            Self::Fixed(other) | Self::Reserved(other) => write!(f, "{other:?}"),
        }
    }
}

/// `results = operation sources modifiers`, with each tuple in brackets.
impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let show = |range: std::ops::Range<usize>| {
            let words: Vec<String> = self.words[range].iter().map(Word::to_string).collect();
            if words.len() == 1 { words.concat() } else { format!("[{}]", words.join(" ")) }
        };
        let (results, sources): (Vec<_>, Vec<_>) =
            self.operand_ranges().partition(|range| range.start < self.results().len());
        if !results.is_empty() {
            write!(f, "{} = ", results.into_iter().map(show).collect::<Vec<_>>().join(", "))?;
        }
        match self.op {
            Op::Machine(op) => write!(f, "{op:?}")?,
            Op::Branch(Test::Scc) => f.write_str("branch_scc")?,
            Op::Branch(Test::Empty) => f.write_str("branch_empty")?,
            Op::Branch(Test::Lanes { negated: false, .. }) => f.write_str("branch_lanes")?,
            Op::Branch(Test::Lanes { negated: true, .. }) => f.write_str("branch_other_lanes")?,
            other => f.write_str(&format!("{other:?}").to_lowercase())?,
        }
        for (index, range) in sources.into_iter().enumerate() {
            write!(f, "{} {}", if index == 0 { "" } else { "," }, show(range))?;
        }
        let Modifiers { neg, abs, high, low, clamp, dpp, ordering, offset, .. } = self.mods;
        let fields = [("neg", neg), ("abs", abs), ("high", high), ("low", low), ("clamp", clamp.into())];
        for (name, bits) in fields.into_iter().filter(|&(_, bits)| bits != 0) {
            write!(f, " {name}:{bits}")?;
        }
        if offset != 0 {
            write!(f, " offset:{offset}")?;
        }
        if let Some(dpp) = dpp {
            write!(f, " {dpp:?}")?;
        }
        if let Some(ordering) = ordering {
            write!(f, " {} {}", ordering.order, ordering.scope)?;
        }
        if !self.works_in_default_mode() {
            write!(f, " mode:{:#x}", self.mode.value)?;
        }
        Ok(())
    }
}
