//! Puts the estimates for a kernel's code in terms of its source, and orders what they find by cost.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use pisac_backend::estimate::{Estimate, LoopKind, Nest, Part, Routine, Turn, spilled_values};
use pisac_backend::{KernelReport, RemarkKind};
use pisac_ir::analysis::Loop;
use pisac_ir::{Loc, SourceMap};

use super::{Remark, wording};
use crate::Location;
use crate::assembly::quoted_line;
use crate::outline::{Defined, Extent, Outline, extent_of, is_control};

/// How much of a loop's cost is put down to the lanes that have left it, shared among its exits.
const IDLE_SHARE: f64 = 0.1;
/// What a remark on the whole kernel is ranked as.
const KERNEL_WIDE_SHARE: f64 = 0.05;

/// The index of a file, and a line in it.
pub type LineKey = (usize, u32);

/// A loop of the machine code, or all that is in none.
#[derive(Clone, Debug)]
pub struct LoopCost {
    pub kind: Option<LoopKind>,
    pub is_remainder: bool,
    /// How many turns of the source's loop each turn does.
    pub unrolled: u32,
    /// The first and the last statement.
    pub source: Option<(Location, Location)>,
    pub key: Option<LineKey>,
    pub depth: u32,
    pub work_items: u32,
    pub turn: Turn,
    pub share: f64,
    pub symbol: String,
    /// The bytes of that symbol which are in this loop and no inner one. A turn starts with the first.
    pub code: Vec<Range<u32>>,
}

#[derive(Clone, Debug)]
pub struct LineCost {
    pub key: LineKey,
    pub location: Location,
    pub text: String,
    /// Whether this is the first line of a function, which stands for the code that the compiler added.
    pub is_overhead: bool,
    pub share: f64,
    /// The share, with what the line's remarks cost elsewhere.
    pub weight: f64,
}

/// Shares are fractions of the kernel's estimated cycles.
#[derive(Clone, Debug, Default)]
pub struct Ranking {
    /// The kernel's first line.
    pub start: Option<LineKey>,
    /// For each work-item, with the turns that loops are taken to have.
    pub cycles: f64,
    /// The costliest first, as for the lines.
    pub loops: Vec<LoopCost>,
    pub lines: Vec<LineCost>,
    /// The share of each instruction, for each symbol.
    pub instructions: Vec<(String, Vec<f64>)>,
}

pub struct Ranker<'a> {
    pub sources: &'a SourceMap,
    pub outline: &'a Outline,
    pub routines: HashMap<&'a str, &'a Routine>,
}

impl Ranker<'_> {
    /// Gives the remarks in source order.
    pub fn rank(&self, kernel: &KernelReport) -> (Ranking, Vec<Remark>) {
        let routines = kernel.symbols.iter().map(|symbol| self.routines[symbol.as_str()]);
        let estimate =
            |routine: &'_ Routine, nest: &Nest| Estimate::new(routine, nest, kernel.occupancy.unwrap_or(1));
        let nests: Vec<_> = routines.map(|routine| (routine, Nest::new(&routine.steps))).collect();
        let estimates: Vec<_> = nests.iter().map(|(routine, nest)| estimate(routine, nest)).collect();
        let total = estimates.iter().flat_map(|estimate| &estimate.costs).sum::<f64>().max(f64::MIN_POSITIVE);

        let mut ranking = Ranking {
            cycles: total,
            start: self.line(nests[0].0.loc).map(|line| line.key),
            ..Ranking::default()
        };
        let mut by_place = BTreeMap::<Loc, f64>::new();
        let mut remarks = Vec::new();
        for ((routine, nest), estimate) in nests.iter().zip(estimates) {
            let shares: Vec<f64> = estimate.costs.iter().map(|cost| cost / total).collect();
            for (step, share) in routine.steps.iter().zip(&shares) {
                let loc = if step.loc == Loc::NONE { routine.loc } else { self.written_at(step.loc) };
                *by_place.entry(loc).or_default() += share;
            }
            let extents = self.extents(routine, nest);
            for part in &estimate.parts {
                ranking.loops.push(self.loop_cost(routine, nest, part, extents.get(&part.of), total));
            }
            remarks.extend(self.spills(routine, nest, &estimate.parts, &shares));
            ranking.instructions.push((routine.symbol.clone(), shares));
        }
        ranking.loops.sort_by(|a, b| b.share.total_cmp(&a.share));

        let mut lines = self.lines(&by_place);
        for remark in kernel.remarks.iter().filter(|remark| !self.is_about_an_expansion(remark)) {
            let elsewhere = match remark.kind {
                RemarkKind::DivergentExit => {
                    let around = self.outline.loop_at(self.written_at(remark.loc));
                    around.map_or(0.0, |extent| {
                        by_place.range(extent.clone()).map(|(_, share)| IDLE_SHARE * share).sum()
                    })
                }
                RemarkKind::ShortRuns | RemarkKind::ScalarCode | RemarkKind::Coroutines => KERNEL_WIDE_SHARE,
                _ => 0.0,
            };
            remarks
                .extend(wording::remark(remark, self.sources).map(|worded| (remark.loc, worded, elsewhere)));
        }
        remarks.sort_by(|(_, a, a_cost), (_, b, b_cost)| {
            (a.key, a.kind).cmp(&(b.key, b.kind)).then(b_cost.total_cmp(a_cost))
        });
        remarks.dedup_by_key(|(_, remark, _)| (remark.key, remark.kind));
        for (loc, remark, elsewhere) in &mut remarks {
            let line =
                lines.entry(remark.key).or_insert_with(|| self.line(*loc).expect("a remark has a place"));
            line.weight += *elsewhere;
            remark.share = line.share;
        }
        ranking.lines = lines.into_values().collect();
        ranking.lines.sort_by(|a, b| b.share.total_cmp(&a.share));
        (ranking, remarks.into_iter().map(|(_, remark, _)| remark).collect())
    }

    /// A branch within the code for one instruction is nothing that its author can change.
    fn is_about_an_expansion(&self, remark: &pisac_backend::Remark) -> bool {
        matches!(remark.kind, RemarkKind::DivergentBranch | RemarkKind::DivergentExit)
            && !is_control(remark.loc, self.sources)
    }

    fn written_at(&self, loc: Loc) -> Loc {
        self.sources.inlining.written_at(loc)
    }

    fn line(&self, loc: Loc) -> Option<LineCost> {
        let at = self.sources.position(loc)?;
        Some(LineCost {
            key: (at.file_index, at.line),
            location: Location::of(at),
            text: quoted_line(at),
            is_overhead: self.outline.function_at(loc).is_some_and(|function| *function.start() == loc),
            share: 0.0,
            weight: 0.0,
        })
    }

    fn lines(&self, by_place: &BTreeMap<Loc, f64>) -> BTreeMap<LineKey, LineCost> {
        let mut lines = BTreeMap::new();
        for (&loc, share) in by_place {
            let Some(line) = self.line(loc) else { continue };
            let line = lines.entry(line.key).or_insert(line);
            line.share += share;
            line.weight += share;
        }
        lines
    }

    /// The source of each loop. One over work-items has all that it runs of the routine's own function.
    fn extents(&self, routine: &Routine, nest: &Nest) -> HashMap<Option<Loop>, Extent> {
        let function = self.outline.function_at(routine.loc);
        let mut extents = HashMap::<_, Extent>::new();
        let mut within = HashMap::<_, Vec<Loc>>::new();
        for of in nest.loops().inner_first().map(Some).chain([None]) {
            let own = nest.own_steps(of).map(|index| self.written_at(routine.steps[index].loc));
            let inner = within.remove(&of).unwrap_or_default();
            let all: Vec<Loc> = own.chain(inner).filter(|&loc| loc != routine.loc).collect();
            let is_here = |loc: &Loc| function.is_some_and(|function| function.contains(loc));
            let of_source =
                of.filter(|&this| matches!(nest.heading(this).kind, LoopKind::Uniform | LoopKind::Divergent));
            let written = of_source.and_then(|this| {
                self.outline.loop_at(self.written_at(routine.steps[nest.last_step(this)].loc)).cloned()
            });
            let extent = (written.or_else(|| extent_of(all.iter().copied().filter(is_here))))
                .or_else(|| extent_of(all.first().copied()));
            if let Some(extent) = extent {
                if let Some(this) = of {
                    within
                        .entry(nest.loops().parent(this))
                        .or_default()
                        .extend([*extent.start(), *extent.end()]);
                }
                extents.insert(of, extent);
            }
        }
        extents
    }

    fn loop_cost(
        &self,
        routine: &Routine,
        nest: &Nest,
        part: &Part,
        extent: Option<&Extent>,
        total: f64,
    ) -> LoopCost {
        let ends = extent.and_then(|extent| {
            self.sources.position(*extent.start()).zip(self.sources.position(*extent.end()))
        });
        let offset = |step: usize| routine.steps.get(step).map_or(routine.bytes, |step| step.offset);
        let mut code: Vec<Range<u32>> = Vec::new();
        for steps in nest.own_ranges(part.of) {
            match code.last_mut() {
                Some(last) if last.end == offset(steps.start) => last.end = offset(steps.end),
                _ => code.push(offset(steps.start)..offset(steps.end)),
            }
        }
        LoopCost {
            kind: part.kind,
            is_remainder: part.is_remainder,
            unrolled: part.of.map_or(1, |this| nest.heading(this).unrolling.factor()),
            source: ends.map(|(first, last)| (Location::of(first), Location::of(last))),
            key: ends.map(|(first, _)| (first.file_index, first.line)),
            depth: part.of.map_or(0, |this| nest.depth(nest.first_step(this))),
            work_items: part.work_items,
            turn: part.turn,
            share: part.cost / total,
            symbol: routine.symbol.clone(),
            code,
        }
    }

    /// One remark for each working loop that has any and one for the rest, on the line where they cost most. Each comes with its place, and
    /// the share of the loop's other spills.
    fn spills(
        &self,
        routine: &Routine,
        nest: &Nest,
        parts: &[Part],
        shares: &[f64],
    ) -> Vec<(Loc, Remark, f64)> {
        let values = spilled_values(&routine.steps, nest);
        let of_group = |(group, is_loop): (Vec<&Part>, bool)| {
            let mut places = BTreeMap::<Loc, f64>::new();
            let mut names = BTreeMap::<&str, usize>::new();
            let spills: Vec<usize> = group
                .iter()
                .flat_map(|part| nest.own_steps(part.of))
                .filter(|index| values.contains_key(index) && !routine.steps[*index].is_cold)
                .collect();
            for index in &spills {
                let loc = routine.steps[*index].loc;
                *places.entry(if loc == Loc::NONE { routine.loc } else { loc }).or_default() +=
                    shares[*index];
                if let Some(defined) = Defined::at(values[index], self.sources) {
                    *names.entry(defined.name()).or_default() += 1;
                }
            }
            let in_source = |loc: &Loc| *loc != routine.loc;
            let (&loc, &here) =
                places.iter().max_by(|a, b| in_source(a.0).cmp(&in_source(b.0)).then(a.1.total_cmp(b.1)))?;
            let mut names: Vec<_> = names.into_iter().collect();
            names.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            let names: Vec<&str> = names.into_iter().map(|(name, _)| name).collect();
            let remark = wording::spills(self.sources.position(loc)?, spills.len(), is_loop, &names);
            Some((loc, remark, places.values().sum::<f64>() - here))
        };
        let (loops, set_up): (Vec<&Part>, _) =
            parts.iter().partition(|part| part.kind.is_some_and(|kind| kind != LoopKind::SetUp));
        let groups = loops.into_iter().map(|part| (vec![part], true)).chain([(set_up, false)]);
        groups.filter_map(of_group).collect()
    }
}
