//! Keeps private variables in SSA values when their address goes nowhere but into accesses.
//!
//! A variable becomes a row of cells, each as wide as the narrowest access to its bytes. Each cell is
//! a variable for the [construction of SSA](crate::ssa).

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Substitution, Tuning};
use crate::analysis::{Affine, Cfg, KnownBits, Loops, Sum, Uniformity};
use crate::ssa::{Var, Variables};
use crate::{Builder, Condition, Function, Inst, InstData, Op, Slot, Space, Type, Value};

/// A variable of up to this size may have any dynamic index, which becomes a chain of selections.
const MAX_INDEXED_BYTES: u32 = 32;
/// The most cells times blocks.
const BUDGET: usize = 1 << 18;

/// A private address whose variable is known.
#[derive(Clone)]
struct SlotOffset {
    slot: Slot,
    offset: Sum,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    slot: Slot,
    offset: u32,
    ty: Type,
}

impl Cell {
    fn halves(self) -> Option<[Self; 2]> {
        let ty = Type::with_bits(self.ty.bits() / 2)?;
        Some([0, ty.bytes()].map(|step| Self { ty, offset: self.offset + step, ..self }))
    }
}

/// The address and the elements of a private load or store.
fn access(inst: &InstData) -> Option<(Value, &[Value])> {
    match inst.op {
        Op::Load(Space::Private) => Some((inst.args[0], &inst.results)),
        Op::Store(Space::Private) => Some((inst.args[0], &inst.args[1..])),
        _ => None,
    }
}

/// Returns whether anything was promoted.
pub(super) fn promote_slots(func: &mut Function) -> bool {
    !func.slots.is_empty() && promote(func, Survey::of(func, &|bytes, _| bytes <= MAX_INDEXED_BYTES))
}

/// Also takes larger variables, since an access to scratch costs more than a long chain. With an index that
/// all work-items share it costs less, and the limit is half. Unrolling should have made constants of what it can.
pub(super) fn promote_varying_arrays(func: &mut Function, tuning: Tuning) -> bool {
    if !has_small_array(func, tuning) {
        return false;
    }
    let cfg = Cfg::compute(func);
    let uniformity = Uniformity::compute(func, &cfg, &Loops::compute(&cfg));
    let may_index = |bytes, index: &Sum| {
        let varies = index.values().any(|value| !uniformity.is_uniform(value));
        bytes <= if varies { tuning.varying_array_bytes } else { tuning.varying_array_bytes / 2 }
    };
    promote(func, Survey::of(func, &may_index))
}

/// Whether a variable is still in memory that [`promote_varying_arrays`] could take.
pub(super) fn has_small_array(func: &Function, tuning: Tuning) -> bool {
    let is_small = |slot: Slot| func.slots[slot].variable.size <= tuning.varying_array_bytes;
    func.slots.keys().any(is_small)
        && func.live_insts().any(|inst| matches!(func[inst].op, Op::SlotAddress(slot) if is_small(slot)))
}

fn promote(func: &mut Function, survey: Survey) -> bool {
    let mut cells = FxHashMap::default();
    let mut variables = Variables::default();
    let mut promoted = EntitySet::new();
    for (slot, accessed) in survey.accessed.iter().filter(|&(slot, _)| !survey.escaped.contains(slot)) {
        if accessed.is_empty() || (cells.len() + accessed.len()) * func.layout.len() > BUDGET {
            continue;
        }
        promoted.insert(slot);
        let mut pending = accessed.clone();
        while let Some(cell) = pending.pop() {
            match cell.halves().filter(|_| survey.divided.contains(&cell)) {
                Some(halves) => pending.extend(halves),
                None if cells.contains_key(&cell) => {}
                None => {
                    let var = variables.declare(cell.ty, 1);
                    // Like an unwritten register, an unwritten cell must read the same each time.
                    variables.write(func.entry(), var, func.constant(cell.ty, 0));
                    cells.insert(cell, var);
                }
            }
        }
    }
    if promoted.is_empty() {
        return false;
    }
    Promoter { survey, promoted, cells, variables, loaded: Substitution::default() }.rewrite(func);
    true
}

/// Whether a variable of so many bytes may have this dynamic index.
type MayIndex<'a> = &'a dyn Fn(u32, &Sum) -> bool;

#[derive(Default)]
struct Survey {
    addresses: FxHashMap<Value, SlotOffset>,
    escaped: EntitySet<Slot>,
    accessed: SecondaryMap<Slot, Vec<Cell>>,
    seen: FxHashSet<Cell>,
    /// The cells of which only a part is accessed somewhere.
    divided: FxHashSet<Cell>,
}

impl Survey {
    fn of(func: &Function, may_index: MayIndex) -> Self {
        let mut survey = Self::default();
        for &block in &func.layout {
            for &inst in &func[block].insts {
                let understood = survey.visit(func, &func[inst], may_index);
                for (index, &arg) in func[inst].args.iter().enumerate() {
                    if Some(index) != understood {
                        survey.escape(arg);
                    }
                }
            }
            for arg in func[block].terminator.uses() {
                survey.escape(arg);
            }
        }
        survey
    }

    fn escape(&mut self, value: Value) {
        self.escaped.extend(self.addresses.get(&value).map(|address| address.slot));
    }

    /// Returns the operand that the instruction uses as a known address, if any.
    fn visit(&mut self, func: &Function, inst: &InstData, may_index: MayIndex) -> Option<usize> {
        if let Op::SlotAddress(slot) = inst.op {
            self.addresses.insert(inst.results[0], SlotOffset { slot, offset: Sum::constant(Type::I32, 0) });
            return None;
        }
        let operand = inst.args.iter().position(|arg| self.addresses.contains_key(arg))?;
        let SlotOffset { slot, offset } = &self.addresses[&inst.args[operand]];
        let slot = *slot;
        let Some((_, elements)) = access(inst).filter(|_| operand == 0) else {
            let result = *inst.results.first().filter(|&&result| func.ty(result) == Type::I32)?;
            let no_bits = KnownBits::default();
            let mut moved = Affine::new(func, &no_bits)
                .increment(inst.args[operand], result, |term| term.value != result)?;
            moved.add(offset, 1);
            self.addresses.insert(result, SlotOffset { slot, offset: moved });
            return Some(operand);
        };
        let variable = &func.slots[slot].variable;
        let ty = func.ty(elements[0]);
        let (start, count) = match offset.as_const() {
            Some(start) => (start as u32, elements.len() as u32),
            None if ty == Type::I32 && variable.align >= 4 && may_index(variable.size, offset) => {
                (0, variable.size.div_ceil(4))
            }
            None => return None,
        };
        if count == 0
            || start % ty.bytes() != 0
            || start.checked_add(count * ty.bytes())? > variable.padded_size()
        {
            return None;
        }
        for element in 0..count {
            self.record(Cell { slot, offset: start + element * ty.bytes(), ty });
        }
        Some(operand)
    }

    fn record(&mut self, cell: Cell) {
        if self.seen.insert(cell) {
            self.accessed[cell.slot].push(cell);
            let around = |&ty: &Type| Cell { offset: cell.offset / ty.bytes() * ty.bytes(), ty, ..cell };
            self.divided.extend(Type::ALL.iter().filter(|&&ty| ty > cell.ty).map(around));
        }
    }
}

struct Promoter {
    survey: Survey,
    promoted: EntitySet<Slot>,
    cells: FxHashMap<Cell, Var>,
    variables: Variables,
    loaded: Substitution,
}

impl Promoter {
    fn rewrite(mut self, func: &mut Function) {
        for block in func.layout.clone() {
            let insts = std::mem::take(&mut func[block].insts);
            let mut builder = Builder::new(func, block);
            for inst in insts {
                self.visit(&mut builder, inst);
            }
        }
        self.loaded.apply(func);
        self.variables.into_ssa(func);
    }

    fn visit(&mut self, builder: &mut Builder, inst: Inst) {
        let data = builder.func[inst].clone();
        let found = access(&data)
            .and_then(|(address, elements)| Some((self.survey.addresses.get(&address)?.clone(), elements)));
        let Some((address, elements)) = found.filter(|(address, _)| self.promoted.contains(address.slot))
        else {
            return builder.keep(inst);
        };
        builder.loc = data.loc;
        let ty = builder.ty(elements[0]);
        let words = builder.func.slots[address.slot].variable.size.div_ceil(4);
        let index = Sum { constant: 0, ..address.offset.clone() };
        let index = index.as_const().is_none().then(|| index.build(builder));
        for (&element, step) in elements.iter().zip(0u32..) {
            let offset = (address.offset.constant as u32).wrapping_add(step * ty.bytes());
            let cell = |offset| Cell { slot: address.slot, offset, ty };
            // The cells that the access may reach, each with the condition under which it does.
            let candidates: Vec<(Cell, Option<Value>)> = match index {
                None => vec![(cell(offset), None)],
                Some(index) => (0..words)
                    .map(|word| {
                        let wanted = (4 * word).wrapping_sub(offset).into();
                        (cell(4 * word), Some(builder.compare_imm(Condition::Eq, index, wanted)))
                    })
                    .collect(),
            };
            let mut loaded = builder.func.undef(ty);
            for (cell, condition) in candidates {
                let old = self.read(builder, cell);
                let mut choose = |a, b| condition.map_or(a, |condition| builder.select(condition, a, b));
                if data.results.is_empty() {
                    let new = choose(element, old);
                    self.write(builder, cell, new);
                } else {
                    loaded = choose(old, loaded);
                }
            }
            if !data.results.is_empty() {
                self.loaded.insert(element, loaded);
            }
        }
    }

    fn read(&mut self, builder: &mut Builder, cell: Cell) -> Value {
        match self.cells.get(&cell) {
            Some(&var) => self.variables.read(builder, var),
            None => {
                let [low, high] =
                    cell.halves().expect("bytes are cells").map(|half| self.read(builder, half));
                builder.concat(low, high)
            }
        }
    }

    fn write(&mut self, builder: &mut Builder, cell: Cell, value: Value) {
        match self.cells.get(&cell) {
            Some(&var) => self.variables.write(builder.block, var, self.loaded.resolve(value)),
            None => {
                for (half, part) in
                    cell.halves().expect("bytes are cells").into_iter().zip(builder.split(value))
                {
                    self.write(builder, half, part);
                }
            }
        }
    }
}

pub(super) fn remove_unused_slots(func: &mut Function) {
    let old = std::mem::replace(&mut func.slots, PrimaryMap::new());
    let mut renamed = vec![None; old.len()];
    for &inst in func.layout.iter().flat_map(|&block| &func.blocks[block].insts) {
        if let Op::SlotAddress(slot) = &mut func.insts[inst].op {
            *slot = *renamed[slot.index()].get_or_insert_with(|| func.slots.push(old[*slot].clone()));
        }
    }
}
