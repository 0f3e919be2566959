//! Random graphs, irreducible ones among them, against a model of the rule for who runs together.
//!
//! The model works on the source graph, with mutable registers and no dispatchers. Every block
//! mixes `%activemask` into a register, so a difference in company shows in the results.

use std::collections::BTreeSet;

use fastrand::Rng;
use pisac_ir::analysis::Cfg;
use pisac_ir::{Function, Value};

use crate::{kernel, module, run};

const LANES: usize = 32;
const REGISTERS: usize = 4;
const FUEL: u32 = 30;

struct Block {
    /// Each is `to = from`, or with a third register `to = from * 31 + third`.
    assignments: Vec<(usize, usize, Option<usize>)>,
    target: usize,
    /// Without a condition, the jump goes forward.
    is_conditional: bool,
}

/// The block after the last one stores the registers.
struct Graph(Vec<Block>);

enum Item {
    Block(usize),
    /// The header comes first.
    Cycle(Vec<Item>),
}

#[derive(Clone, Copy)]
struct Lane {
    at: usize,
    registers: [u32; REGISTERS],
    hash: u32,
    fuel: u32,
}

impl Graph {
    fn random(rng: &mut Rng) -> Self {
        let count = rng.usize(2..16);
        let block = |index| {
            let is_conditional = rng.u8(..5) != 0;
            let target = rng.usize(if is_conditional { 0 } else { index + 1 }..=count);
            let assignments = (0..rng.usize(..3))
                .map(|_| {
                    (
                        rng.usize(..REGISTERS),
                        rng.usize(..REGISTERS),
                        rng.bool().then(|| rng.usize(..REGISTERS)),
                    )
                })
                .collect();
            Block { assignments, target, is_conditional }
        };
        Self((0..count).map(block).collect())
    }

    fn text(&self) -> String {
        let mut text = format!(
            ".reg .32b %r<0~{REGISTERS}>, %hash, %fuel;\nmov.32b %fuel, {FUEL};\nmov.32b %hash, %laneid;\n"
        );
        (0..REGISTERS).for_each(|register| text += &format!("iadd.32b %r{register}, %laneid, {register};\n"));
        for (index, Block { assignments, target, is_conditional }) in self.0.iter().enumerate() {
            text += &format!("b{index}:\numad.32b %hash, %hash, 1664525, %activemask;\n");
            for assignment in assignments {
                text += &match assignment {
                    (to, from, None) => format!("mov.32b %r{to}, %r{from};\n"),
                    (to, from, Some(third)) => format!("umad.32b %r{to}, %r{from}, 31, %r{third};\n"),
                };
            }
            text += &match is_conditional {
                true => format!(
                    "ubfe.32b %w, %hash, 1, 20; umin.32b %w, %w, %fuel; isub.32b %fuel, %fuel, %w;
                    ucmp.eq.32b %p, %w, 0; goto.cond !%p, b{target};\n"
                ),
                false => format!("goto b{target};\n"),
            };
        }
        text += &format!("b{}:\n", self.0.len());
        (0..REGISTERS).for_each(|register| text += &format!("umad.32b %hash, %hash, 31, %r{register};\n"));
        kernel(&(text + "umad.full.32b %d, %laneid, 4, %out;\nst.global.32b [%d], %hash;"))
    }

    fn successors(&self, index: usize) -> Vec<usize> {
        let ways = |block: &Block| [Some(block.target), block.is_conditional.then_some(index + 1)];
        self.0.get(index).into_iter().flat_map(ways).flatten().collect()
    }

    /// The blocks of `within` that one or more edges inside it lead to from `start`.
    fn reach(&self, start: usize, within: &BTreeSet<usize>) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), self.successors(start));
        while let Some(block) = pending.pop() {
            if within.contains(&block) && seen.insert(block) {
                pending.extend(self.successors(block));
            }
        }
        seen
    }

    /// Sorts `blocks`, counting the cycles that have several entries.
    fn order(&self, mut blocks: BTreeSet<usize>, live: &BTreeSet<usize>, tangles: &mut usize) -> Vec<Item> {
        let mut items = Vec::new();
        while !blocks.is_empty() {
            let ready = blocks.iter().filter_map(|&block| {
                let members: BTreeSet<_> = blocks
                    .iter()
                    .copied()
                    .filter(|&other| other == block || self.reach(other, &blocks).contains(&block))
                    .collect();
                let is_source =
                    members.iter().all(|other| *other == block || self.reach(block, &blocks).contains(other));
                let enters = |to: &usize| {
                    *to == 0 || live.difference(&members).any(|&from| self.successors(from).contains(to))
                };
                let entries: Vec<_> = members.iter().copied().filter(enters).collect();
                (is_source && entries[0] == block).then_some((block, entries.len(), members))
            });
            let (header, entries, mut members) = ready.min().unwrap();
            blocks.retain(|block| !members.contains(block));
            members.remove(&header);
            *tangles += usize::from(entries > 1);
            let inside = self.order(members, live, tangles);
            items.push(Item::Cycle([Item::Block(header)].into_iter().chain(inside).collect()));
        }
        items
    }

    fn execute(&self, items: &[Item], lanes: &mut [Lane]) {
        for item in items {
            match item {
                Item::Block(index) => self.step(*index, lanes),
                Item::Cycle(inside) => loop {
                    self.execute(inside, lanes);
                    let Item::Block(header) = inside[0] else { unreachable!() };
                    if header == self.0.len() || lanes.iter().all(|lane| lane.at != header) {
                        break;
                    }
                },
            }
        }
    }

    fn step(&self, index: usize, lanes: &mut [Lane]) {
        let Some(block) = self.0.get(index) else { return };
        let mask: u32 = (0..LANES).filter(|&lane| lanes[lane].at == index).map(|lane| 1 << lane).sum();
        for Lane { at, registers, hash, fuel } in lanes.iter_mut().filter(|lane| lane.at == index) {
            *hash = hash.wrapping_mul(1_664_525).wrapping_add(mask);
            for &(to, from, third) in &block.assignments {
                registers[to] = third.map_or(registers[from], |third| mix(registers[from], registers[third]));
            }
            let spent = (*hash >> 20 & u32::from(block.is_conditional)).min(*fuel);
            *fuel -= spent;
            *at = if spent == 1 || !block.is_conditional { block.target } else { index + 1 };
        }
    }

    fn expected(&self, tangles: &mut usize) -> Vec<u32> {
        let mut live = self.reach(0, &(0..=self.0.len()).collect());
        live.insert(0);
        let lane = |id| Lane {
            at: 0,
            registers: std::array::from_fn(|register| id + register as u32),
            hash: id,
            fuel: FUEL,
        };
        let mut lanes: Vec<_> = (0..LANES as u32).map(lane).collect();
        self.execute(&self.order(live.clone(), &live, tangles), &mut lanes);
        lanes.iter().map(|lane| lane.registers.into_iter().fold(lane.hash, mix)).collect()
    }
}

fn mix(a: u32, b: u32) -> u32 {
    a.wrapping_mul(31).wrapping_add(b)
}

/// No parameter is a copy of one value, and each leads to an instruction or a branch.
fn assert_minimal(function: &Function) {
    let cfg = Cfg::compute(function);
    let mut inputs = std::collections::BTreeMap::<Value, BTreeSet<Value>>::new();
    let mut needed: Vec<Value> = function.live_insts().flat_map(|inst| function[inst].args.clone()).collect();
    for &block in &function.layout {
        needed.extend(function[block].terminator.operands());
        for (index, &param) in function[block].params.iter().enumerate() {
            let sources = cfg.incoming(block).iter().map(|edge| edge.get(function).args[index]);
            inputs.insert(param, sources.filter(|&source| source != param).collect());
            assert!(inputs[&param].len() > 1, "{param} is trivial in\n{function}");
        }
    }
    while let Some(value) = needed.pop() {
        needed.extend(inputs.remove(&value).unwrap_or_default());
    }
    assert!(inputs.is_empty(), "{:?} are dead in\n{function}", inputs.keys());
}

#[test]
fn work_items_keep_their_values_and_their_company() {
    let seeds = if std::env::var_os("PISAC_EXHAUSTIVE").is_some() { 20_000 } else { 400 };
    let mut tangles = 0;
    for seed in 0..seeds {
        let graph = Graph::random(&mut Rng::with_seed(seed));
        let module = module(&[graph.text()]);
        module.functions.values().for_each(assert_minimal);
        assert_eq!(
            run(&module, LANES as u32, LANES).unwrap(),
            graph.expected(&mut tangles),
            "{}",
            graph.text()
        );
    }
    assert!(tangles as u64 > seeds / 4, "only {tangles} cycles had several entries");
}
