//! Places the instructions that change the floating-point mode.
//!
//! Rounding and denormal handling live in a control register, and writing it is slow. An
//! instruction needs some fields of that register to hold certain values, and most need none. The
//! mode is wave-wide, so the graph here is the one that the machine follows, not that of a lane.
//!
//! Each block gets one known mode on entry, and every predecessor leaves it so. Blocks that share a
//! predecessor therefore agree; they form a *bundle*, and no edge needs to be split. A bundle takes
//! each field from its most frequent use, which moves changes out of loops.

use petgraph::unionfind::UnionFind;

/// What an instruction needs: the bits of the mode under `mask` equal `value`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Need {
    pub mask: u32,
    pub value: u32,
}

impl Need {
    /// The whole of `mode`, as calls and returns need the default.
    pub const fn exactly(mode: u32) -> Self {
        Self { mask: u32::MAX, value: mode }
    }

    fn agrees_with(self, other: Self) -> bool {
        (self.value ^ other.value) & self.mask & other.mask == 0
    }

    /// This need, with the bits that it leaves open taken from `other`.
    fn or(self, other: Self) -> Self {
        Self {
            mask: self.mask | other.mask,
            value: self.value & self.mask | other.value & other.mask & !self.mask,
        }
    }

    fn applied_to(self, mode: u32) -> u32 {
        self.or(Self::exactly(mode)).value
    }
}

/// A block of machine code. The first is the entry.
#[derive(Clone, Debug, Default)]
pub struct ModeBlock {
    /// The instructions that need something, by position. A call or return needs [`Need::exactly`]
    /// the default.
    pub needs: Vec<(usize, Need)>,
    /// The position of the first of the branches that end the block, or else its length.
    pub end: usize,
    pub successors: Vec<usize>,
}

/// Set the mode before the instruction at `position` in `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub block: usize,
    pub position: usize,
    pub from: u32,
    pub to: u32,
}

/// The changes that meet all needs, in order, for a function entered in the mode `default`.
/// `blocks` are in layout order: an edge that goes backward closes a loop.
pub fn place(blocks: &[ModeBlock], default: u32) -> Vec<Change> {
    let mut needs = blocks.iter().flat_map(|block| &block.needs);
    if needs.all(|(_, need)| need.agrees_with(Need::exactly(default))) {
        return Vec::new();
    }
    let runs: Vec<_> = blocks.iter().map(runs).collect();
    let modes = boundary_modes(blocks, &runs, default);
    let mut changes = Vec::new();
    for (block, runs) in runs.iter().enumerate() {
        let exit = (!blocks[block].successors.is_empty()).then(|| Need::exactly(modes[exit_of(block)]));
        let mut steps = runs.clone();
        steps.extend(exit.map(|need| (blocks[block].end, need)));
        // Looking ahead lets one change serve later instructions too.
        let mut wishes: Vec<Need> = steps.iter().map(|&(_, need)| need).collect();
        for index in (1..wishes.len()).rev() {
            wishes[index - 1] = wishes[index - 1].or(wishes[index]);
        }
        let mut mode = modes[entry_of(block)];
        for ((position, need), wish) in steps.into_iter().zip(wishes) {
            if !need.agrees_with(Need::exactly(mode)) {
                let to = wish.applied_to(mode);
                changes.push(Change { block, position, from: mode, to });
                mode = to;
            }
        }
    }
    changes
}

fn entry_of(block: usize) -> usize {
    2 * block
}

fn exit_of(block: usize) -> usize {
    2 * block + 1
}

/// Merges neighbouring needs that one mode can meet.
fn runs(block: &ModeBlock) -> Vec<(usize, Need)> {
    let mut runs: Vec<(usize, Need)> = Vec::new();
    for &(position, need) in block.needs.iter().filter(|(_, need)| need.mask != 0) {
        match runs.last_mut() {
            Some((_, run)) if run.agrees_with(need) => *run = run.or(need),
            _ => runs.push((position, need)),
        }
    }
    runs
}

fn loop_depths(blocks: &[ModeBlock]) -> Vec<i32> {
    let mut steps = vec![0; blocks.len() + 1];
    for (latch, block) in blocks.iter().enumerate() {
        for &header in block.successors.iter().filter(|&&target| target <= latch) {
            steps[header] += 1;
            steps[latch + 1] -= 1;
        }
    }
    let running_sum = |depth: &mut i32, step| {
        *depth += step;
        Some(*depth)
    };
    steps.into_iter().scan(0, running_sum).collect()
}

/// The mode at the entry and the exit of each block.
fn boundary_modes(blocks: &[ModeBlock], runs: &[Vec<(usize, Need)>], default: u32) -> Vec<u32> {
    let mut bundles = UnionFind::new(2 * blocks.len());
    for (index, block) in blocks.iter().enumerate() {
        for &successor in &block.successors {
            bundles.union(exit_of(index), entry_of(successor));
        }
    }
    let mut wishes = vec![Need::default(); 2 * blocks.len()];
    wishes[bundles.find_mut(entry_of(0))] = Need::exactly(default);

    // The deepest blocks choose first. At each depth, those that need nothing then pass their mode
    // through, unless their two ends already disagree.
    let depths = loop_depths(blocks);
    let mut order: Vec<usize> = (0..blocks.len()).collect();
    order.sort_by_key(|&block| (-depths[block], runs[block].is_empty()));
    for block in order {
        let [entry, exit] = [entry_of(block), exit_of(block)].map(|end| bundles.find_mut(end));
        let needs = || runs[block].iter().map(|&(_, need)| need);
        wishes[entry] = needs().fold(wishes[entry], Need::or);
        wishes[exit] = needs().rev().fold(wishes[exit], Need::or);
        if runs[block].len() <= 1 && wishes[entry].agrees_with(wishes[exit]) {
            let both = wishes[entry].or(wishes[exit]);
            bundles.union(entry, exit);
            wishes[bundles.find_mut(entry)] = both;
        }
    }
    (0..wishes.len()).map(|end| wishes[bundles.find_mut(end)].applied_to(default)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEFAULT: u32 = 0b0000;
    const UP: Need = Need { mask: 0b0011, value: 0b0001 };
    const DOWN: Need = Need { mask: 0b0011, value: 0b0010 };
    const NEAREST: Need = Need { mask: 0b0011, value: 0b0000 };
    const FLUSH: Need = Need { mask: 0b1100, value: 0b0100 };
    const RETURN: Need = Need::exactly(DEFAULT);

    fn block(needs: &[Need], successors: &[usize]) -> ModeBlock {
        let numbered = needs.iter().copied().enumerate().collect();
        ModeBlock { needs: numbered, end: needs.len(), successors: successors.to_vec() }
    }

    /// Places the changes, follows every edge to check them, and gives their blocks.
    fn changed_blocks(blocks: &[ModeBlock]) -> Vec<usize> {
        let changes = place(blocks, DEFAULT);
        let mut entered = vec![None; blocks.len()];
        let mut pending = vec![(0, DEFAULT)];
        while let Some((index, mut mode)) = pending.pop() {
            if let Some(earlier) = entered[index].replace(mode) {
                assert_eq!(earlier, mode, "{blocks:?}");
                continue;
            }
            for position in 0..=blocks[index].end {
                for change in changes.iter().filter(|c| (c.block, c.position) == (index, position)) {
                    assert_eq!(std::mem::replace(&mut mode, change.to), change.from);
                }
                if let Some((_, need)) = blocks[index].needs.get(position) {
                    assert_eq!(mode & need.mask, need.value, "{blocks:?}");
                }
            }
            pending.extend(blocks[index].successors.iter().map(|&successor| (successor, mode)));
        }
        changes.iter().map(|change| change.block).collect()
    }

    #[test]
    fn the_default_needs_no_change() {
        assert_eq!(changed_blocks(&[block(&[NEAREST], &[1]), block(&[RETURN], &[])]), []);
    }

    #[test]
    fn one_change_serves_two_fields() {
        assert_eq!(changed_blocks(&[block(&[UP, FLUSH, UP, RETURN], &[])]), [0, 0]);
    }

    #[test]
    fn changes_leave_nested_loops() {
        let blocks = [
            block(&[NEAREST], &[1]),
            block(&[], &[2]),
            block(&[], &[3, 4]),
            block(&[UP], &[4]),
            block(&[FLUSH], &[2, 5]),
            block(&[], &[1, 6]),
            block(&[RETURN], &[]),
        ];
        assert_eq!(changed_blocks(&blocks), [0, 6]);
    }

    #[test]
    fn a_loop_with_two_modes_changes_twice() {
        let blocks = [block(&[], &[1]), block(&[NEAREST, DOWN], &[1, 2]), block(&[RETURN], &[])];
        assert_eq!(changed_blocks(&blocks), [1, 1]);
    }

    #[test]
    fn every_need_is_met_in_any_graph() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let count = random.usize(1..8);
            let mut random_block = || {
                let need = |_| [UP, DOWN, NEAREST, FLUSH, RETURN][random.usize(..5)];
                let needs: Vec<_> = (0..3).map(need).collect();
                let successors = [random.usize(..count), random.usize(..count)];
                block(&needs[random.usize(..=3)..], &successors[random.usize(..=2)..])
            };
            changed_blocks(&(0..count).map(|_| random_block()).collect::<Vec<_>>());
        }
    }
}
