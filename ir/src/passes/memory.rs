//! Removes loads whose value is at hand, and joins neighbouring accesses into wider ones.
//!
//! Both work within a block, on addresses of the form base plus constant. Anything that
//! synchronises ends what is known.

use super::Substitution;
use crate::analysis::{Cfg, Object, Provenance};
use crate::{Arith, BinaryOp, Block, Builder, Function, Inst, InstData, Op, Space, Type, Value, Values};

/// How many accesses are remembered, which keeps a long block linear.
const WINDOW: usize = 64;
/// The widest access that is made by joining.
const MAX_JOINED_BYTES: i64 = 16;

/// The bytes that a load or store touches.
#[derive(Clone, Copy)]
struct Extent {
    space: Space,
    object: Option<Object>,
    base: Value,
    start: i64,
    end: i64,
    element: Type,
}

fn elements(inst: &InstData) -> &[Value] {
    if inst.results.is_empty() { &inst.args[1..] } else { &inst.results }
}

impl Extent {
    fn of(func: &Function, provenance: &Provenance, inst: &InstData) -> Option<Self> {
        let (Op::Load(space) | Op::Store(space)) = inst.op else { return None };
        let address = inst.args[0];
        let displaced = match func.as_arith(address) {
            Some((Arith::Binary(BinaryOp::Add), &[base, offset])) => {
                func.as_const(offset).map(|offset| (base, offset))
            }
            _ => None,
        };
        // Small offsets cannot wrap round onto each other.
        let (base, start) = displaced
            .map(|(base, offset)| (base, func.ty(address).signed(offset)))
            .filter(|(_, offset)| offset.unsigned_abs() < 1 << 30)
            .unwrap_or((address, 0));
        let element = func.ty(elements(inst)[0]);
        let end = start + i64::from(element.bytes()) * elements(inst).len() as i64;
        Some(Self { space, object: provenance.object(base), base, start, end, element })
    }

    fn is_alike(self, other: Self) -> bool {
        (self.space, self.base, self.element) == (other.space, other.base, other.element)
    }

    fn may_overlap(self, other: Self) -> bool {
        if !self.space.may_alias(other.space) {
            return false;
        }
        match (self.object, other.object) {
            _ if self.base == other.base => self.start < other.end && other.start < self.end,
            (Some(a), Some(b)) => a == b,
            _ => true,
        }
    }
}

fn remember<T>(window: &mut Vec<T>, item: T) {
    if window.len() == WINDOW {
        window.remove(0);
    }
    window.push(item);
}

/// Returns whether any load was removed.
pub(super) fn reuse_loads(func: &mut Function) -> bool {
    let provenance = &Provenance::compute(func, &Cfg::compute(func), None);
    let mut reused = Substitution::default();
    let mut known: Vec<(Extent, Inst)> = Vec::new();
    for &block in &func.layout {
        known.clear();
        for &inst in &func[block].insts {
            let data = &func[inst];
            let Some(extent) = Extent::of(func, provenance, data) else {
                if data.op.has_effects() {
                    known.clear();
                }
                continue;
            };
            if data.results.is_empty() {
                known.retain(|(other, _)| !other.may_overlap(extent));
            } else if let Some(&(whole, earlier)) = known.iter().find(|(other, _)| {
                let aligned = (extent.start - other.start) % i64::from(extent.element.bytes()) == 0;
                other.is_alike(extent) && aligned && other.start <= extent.start && extent.end <= other.end
            }) {
                let skipped = (extent.start - whole.start) as usize / extent.element.bytes() as usize;
                let values = &elements(&func[earlier])[skipped..];
                data.results.iter().zip(values).for_each(|(&result, &value)| reused.insert(result, value));
                continue;
            }
            remember(&mut known, (extent, inst));
        }
    }
    reused.apply(func);
    !reused.is_empty()
}

/// Accesses of one kind to one base, which may all be made at one point.
struct Run {
    is_store: bool,
    members: Vec<(Extent, usize)>,
}

/// The addresses that are no longer needed are left to the back end's clean-up.
pub(super) fn join_accesses(func: &mut Function) {
    let provenance = &Provenance::compute(func, &Cfg::compute(func), None);
    let mut joined = Substitution::default();
    for block in func.layout.clone() {
        let mut replacements = Vec::new();
        for mut run in runs(func, provenance, block).into_iter().filter(|run| run.members.len() > 1) {
            run.members.sort_by_key(|&(extent, index)| (extent.start, index));
            let mut rest = &run.members[..];
            while let [(first, _), ..] = rest {
                let follows = |pair: &&[(Extent, usize)]| {
                    pair[0].0.end == pair[1].0.start && pair[1].0.end - first.start <= MAX_JOINED_BYTES
                };
                let (group, after) = rest.split_at(1 + rest.windows(2).take_while(follows).count());
                let indices = group.iter().map(|&(_, index)| index);
                let place = if run.is_store { indices.max() } else { indices.min() };
                replacements.extend(place.filter(|_| group.len() > 1).map(|place| (place, group.to_vec())));
                rest = after;
            }
        }
        if !replacements.is_empty() {
            replace(func, block, replacements, &mut joined);
        }
    }
    joined.apply(func);
}

/// Loads move up to the first of their run and stores down to the last, so a run ends at any access
/// that such a move must not cross.
fn runs(func: &Function, provenance: &Provenance, block: Block) -> Vec<Run> {
    let (mut open, mut closed) = (Vec::<Run>::new(), Vec::new());
    for (index, data) in func[block].insts.iter().map(|&inst| &func[inst]).enumerate() {
        let Some(extent) = Extent::of(func, provenance, data) else {
            if data.op.has_effects() {
                closed.append(&mut open);
            }
            continue;
        };
        let is_store = data.results.is_empty();
        closed.extend(open.extract_if(.., |run| match (run.is_store, is_store) {
            _ if run.members.len() == WINDOW => true,
            (true, _) => run.members.iter().any(|(member, _)| member.may_overlap(extent)),
            (false, true) => {
                Extent { start: i64::MIN, end: i64::MAX, ..run.members[0].0 }.may_overlap(extent)
            }
            (false, false) => false,
        }));
        if extent.element < Type::I32 {
            continue;
        }
        match open.iter_mut().find(|run| run.is_store == is_store && run.members[0].0.is_alike(extent)) {
            Some(run) => run.members.push((extent, index)),
            None => {
                closed.extend((open.len() == WINDOW).then(|| open.remove(0)));
                open.push(Run { is_store, members: vec![(extent, index)] });
            }
        }
    }
    closed.extend(open);
    closed
}

fn replace(
    func: &mut Function,
    block: Block,
    groups: Vec<(usize, Vec<(Extent, usize)>)>,
    joined: &mut Substitution,
) {
    let insts = std::mem::take(&mut func[block].insts);
    let mut group_of = vec![None; insts.len()];
    for (place, group) in &groups {
        group.iter().for_each(|&(_, index)| group_of[index] = Some((*place, group)));
    }
    let mut builder = Builder::new(func, block);
    for (index, &inst) in insts.iter().enumerate() {
        match group_of[index] {
            None => builder.keep(inst),
            Some((place, group)) if place == index => {
                let InstData { op, loc, .. } = builder.func[inst];
                builder.loc = loc;
                let first = group[0].0;
                let old: Values =
                    group.iter().flat_map(|&(_, at)| elements(&builder.func[insts[at]])).copied().collect();
                let address = builder.binary_imm(BinaryOp::Add, first.base, first.start as u64);
                if matches!(op, Op::Store(_)) {
                    builder.inst(op, &[&[address], &old[..]].concat(), &[]);
                } else {
                    let new = builder.inst(op, &[address], &vec![first.element; old.len()]);
                    old.into_iter().zip(new).for_each(|(old, new)| joined.insert(old, new));
                }
            }
            Some(_) => {}
        }
    }
}
