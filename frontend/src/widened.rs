//! Vector loads that run past the end of a variable.
//!
//! LLVM reads five to seven words as eight, so a vector load need only start inside its variable.
//! Where the last words are never used, as in LLVM's output, the load is narrowed again, which also
//! keeps it inside a buffer. For the rest, each variable gets the [padding](Variable::padding) that
//! some load of its address space could reach. An address is not traced to its variable: only its
//! alignment counts, so that an array of aligned vectors needs no padding.

use std::cell::LazyCell;

use cranelift_entity::{EntityRef, PrimaryMap};
use pisac_ir::analysis::{Affine, KnownBits, Uses};
use pisac_ir::{Func, Function, Inst, Module, Op, SlotOrigin, Space, Value, Variable};

/// The fewest words that LLVM widens.
const LEAST_WIDENED: usize = 5;
/// The bytes of the widest load. No greater alignment makes a difference.
const WIDEST_LOAD: u32 = 32;

/// A kind of vector load.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Reach {
    space: Space,
    bytes: u32,
    /// The alignment that the language requires of the address, and that which it is known to have.
    required_align: u32,
    known_align: u32,
}

impl Reach {
    /// How far past the end of `variable` such a load gets, if it starts as late as it can.
    fn excess(self, variable: &Variable) -> u32 {
        let Some(last_byte) = variable.size.checked_sub(1) else { return 0 };
        let step = self.known_align.min(variable.align).max(self.required_align);
        (last_byte / step * step + self.bytes).saturating_sub(variable.size)
    }
}

/// The distinct kinds of vector load in some code. There are few.
#[derive(Default)]
pub(crate) struct Reaches(Vec<Reach>);

impl Reaches {
    fn insert(&mut self, reach: Reach) {
        if !self.0.contains(&reach) {
            self.0.push(reach);
        }
    }

    fn pad(&self, variable: &mut Variable, space: Space) {
        // Global, const and generic addresses have the same bits.
        let is_wide = |space: Space| space.address_type() == Space::Generic.address_type();
        for reach in &self.0 {
            if [space, Space::Generic].contains(&reach.space) || is_wide(space) && is_wide(reach.space) {
                variable.padding = variable.padding.max(reach.excess(variable));
            }
        }
    }
}

/// Drops the unused last words of each of `loads` that LLVM may have widened.
pub(crate) fn narrow(func: &mut Function, loads: &[Inst]) {
    if loads.iter().all(|&load| func[load].results.len() <= LEAST_WIDENED) {
        return;
    }
    let uses = Uses::compute(func);
    for &load in loads {
        let results = &mut func[load].results;
        let used = results.iter().rposition(|&word| !uses.users(word).is_empty()).map_or(0, |last| last + 1);
        results.truncate(used.max(LEAST_WIDENED));
    }
}

/// The kinds of `loads`, in a function that declares the variables `shared`.
pub(crate) fn reaches(func: &Function, shared: &[Variable], loads: &[Inst]) -> Reaches {
    let known = LazyCell::new(|| KnownBits::compute(func));
    let mut reaches = Reaches::default();
    for load in loads.iter().map(|&load| &func[load]) {
        let space = load.op.space().expect("a load has a space");
        let required_align = func.ty(load.results[0]).bytes();
        let known_align = match space {
            Space::Private | Space::Shared => alignment(Affine::new(func, &known), shared, load.args[0]),
            // Only the end of a section is padded, so precision would gain little.
            _ => required_align,
        };
        let bytes = required_align * load.results.len() as u32;
        reaches.insert(Reach { space, bytes, required_align, known_align });
    }
    reaches
}

fn alignment(affine: Affine, shared: &[Variable], address: Value) -> u32 {
    let func = affine.func;
    let zeros = |value: Value| match func.producer(value).map(|inst| inst.op) {
        Some(Op::SlotAddress(slot)) => func.slots[slot].variable.align.ilog2(),
        Some(Op::SharedAddress(variable)) => shared[variable.index()].align.ilog2(),
        _ => affine.bits.get(func, value).trailing_zeros(),
    };
    let sum = affine.sum(address);
    let of_terms = sum.terms.iter().map(|term| zeros(term.value) + term.factor.trailing_zeros());
    1 << of_terms.fold(sum.constant.trailing_zeros(), u32::min).min(WIDEST_LOAD.ilog2())
}

/// Sets the padding of every variable, given the loads of each function.
pub(crate) fn pad_variables(module: &mut Module, reaches: &PrimaryMap<Func, Reaches>) {
    let mut anywhere = Reaches::default();
    let mut in_callees = Reaches::default();
    for (id, own) in reaches {
        for &reach in &own.0 {
            anywhere.insert(reach);
            if module.functions[id].kernel.is_none() {
                in_callees.insert(reach);
            }
        }
    }
    if anywhere.0.is_empty() {
        return;
    }
    for global in module.globals.values_mut() {
        anywhere.pad(&mut global.variable, global.space);
    }
    for (id, func) in &mut module.functions {
        // No kernel sees the variables of another.
        let by_kernels = if func.kernel.is_some() { &reaches[id] } else { &anywhere };
        for visitors in [by_kernels, &in_callees].into_iter().filter(|visitors| !visitors.0.is_empty()) {
            for slot in func.slots.values_mut().filter(|slot| slot.origin == SlotOrigin::Variable) {
                visitors.pad(&mut slot.variable, Space::Private);
            }
            for inst in func.insts.values() {
                if let Op::SharedAddress(variable) = inst.op {
                    visitors.pad(&mut module.shared[variable], Space::Shared);
                }
            }
        }
    }
}
