//! Places groups, each in the lowest registers that are free throughout its life.
//!
//! A group that finds no row of registers is broken into its columns, and a column that finds no
//! register lives in a spill slot. Both are rare, since the pressure has been brought down already.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, PrimaryMap};
use pisac_backend::machine::Location;
use rustc_hash::FxHashMap;

use super::Pool;
use super::groups::{ANY_START, Group, Groups};
use super::staging::Ceilings;
use super::webs::{Spans, Web};
use crate::codegen::mir::{File, Graph};
use crate::isa::Operand;

/// Where a group starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Given(u8),
    Preferred(u8),
    Vcc,
    Lowest,
}

/// Which groups choose first. No order is best for all code.
#[derive(Clone, Copy)]
enum Order {
    Widest,
    Longest,
    Earliest,
}

pub struct Packing {
    /// The first register of each group that is whole.
    starts: Vec<Option<u8>>,
    /// For the others, the register of each column that has one.
    columns: FxHashMap<(usize, i32), u8>,
    /// How many columns are not where their group should have been.
    misplaced: usize,
    /// One more than the highest register in use.
    pub registers: u32,
}

pub fn pack(requests: &[(&Group, Start)], ceilings: &Ceilings, pool: Pool) -> Packing {
    let pack_in = |order: Order| {
        let mut timeline = Timeline { taken: vec![[0; 2]; ceilings.gaps()], ceilings, pool, registers: 0 };
        (timeline.pack(requests, order), timeline)
    };
    let (mut best, timeline) = pack_in(Order::Widest);
    // Only the number of VGPRs decides how many waves fit.
    let good_enough = if pool.file == File::Vector { timeline.peak() } else { u32::MAX };
    for order in [Order::Longest, Order::Earliest] {
        if best.misplaced == 0 && best.registers <= good_enough {
            break;
        }
        let (other, _) = pack_in(order);
        if (other.misplaced, other.registers) < (best.misplaced, best.registers) {
            best = other;
        }
    }
    best
}

impl Packing {
    /// The register or the slot of each web.
    pub fn homes(&self, groups: &mut Groups, graph: &mut Graph, file: File) -> PrimaryMap<Web, Location> {
        let mut slots = FxHashMap::default();
        let home = |web: usize| {
            let (group, column) = groups.find(Web::new(web));
            let in_row = self.starts[group].map(|start| start + column as u8);
            match in_row.or_else(|| self.columns.get(&(group, column)).copied()) {
                Some(register) => Location::Register(register),
                None => *slots.entry((group, column)).or_insert_with(|| graph.new_slot(file.class())),
            }
        };
        (0..self.starts.len()).map(home).collect()
    }
}

/// A set of the registers of one file.
type Registers = [u128; 2];

struct Timeline<'a> {
    /// For each gap.
    taken: Vec<Registers>,
    ceilings: &'a Ceilings,
    pool: Pool,
    registers: u32,
}

impl Timeline<'_> {
    fn pack(&mut self, requests: &[(&Group, Start)], order: Order) -> Packing {
        let key = |&(group, start): &(&Group, Start)| {
            let rank = match start {
                Start::Given(_) => 0,
                Start::Preferred(_) => 1,
                Start::Vcc | Start::Lowest => 2,
            };
            let size = match order {
                Order::Widest => group.columns.len(),
                Order::Longest => group.columns.iter().flatten().map(|span| span.len()).sum(),
                Order::Earliest => 0,
            };
            let first_gap =
                group.columns.iter().filter_map(|spans| spans.first()).map(|span| span.start).min();
            (rank, Reverse(size as u32), first_gap)
        };
        let live = requests.iter().zip(0u32..).filter(|((group, _), _)| !group.columns.is_empty());
        let mut queue: Vec<_> = live.map(|(request, index)| (key(request), index)).collect();
        queue.sort_unstable();

        let mut starts = vec![None; requests.len()];
        let mut columns = FxHashMap::default();
        let mut misplaced = 0;
        for index in queue.into_iter().map(|(_, index)| index as usize) {
            let (group, start) = requests[index];
            starts[index] = self.place(&group.columns, group.starts, start);
            if starts[index].is_none() {
                misplaced += group.columns.len();
                for (column, spans) in (0..).zip(group.columns.chunks(1)) {
                    let register = self.place(spans, ANY_START, Start::Lowest);
                    columns.extend(register.map(|register| ((index, column), register)));
                }
            }
        }
        Packing { starts, columns, misplaced, registers: self.registers }
    }

    /// Takes a row of registers for `columns`, and returns the first. `starts` is as in [`Group`].
    fn place(&mut self, columns: &[Spans], starts: u8, wish: Start) -> Option<u8> {
        let Operand::Sgpr(vcc) = Operand::VCC else { unreachable!("VCC is an SGPR") };
        let vcc_end = usize::from(vcc + self.pool.cpu.wave().mask_words());
        let is_vcc = |start: u8| {
            self.pool.file == File::Scalar && start >= vcc && usize::from(start) + columns.len() <= vcc_end
        };
        let exists = |&start: &u8| is_vcc(start) || self.ceilings.allow(columns, start);
        let free = self.free_starts(columns, starts);
        let is_free = |&start: &u8| free[usize::from(start / 128)] >> (start % 128) & 1 != 0;
        let lowest = || {
            let half = free.iter().position(|&bits| bits != 0)?;
            Some(128 * half as u8 + free[half].trailing_zeros() as u8).filter(exists)
        };
        let start = match wish {
            Start::Given(register) => register,
            Start::Preferred(register) => Some(register).filter(is_free).filter(exists).or_else(lowest)?,
            Start::Vcc => Some(vcc).filter(is_free).filter(exists).or_else(lowest)?,
            Start::Lowest => lowest()?,
        };
        if !is_vcc(start) {
            self.registers = self.registers.max(u32::from(start) + columns.len() as u32);
        }
        for (register, spans) in (usize::from(start)..).zip(columns) {
            for span in spans {
                for taken in &mut self.taken[span.start as usize..span.end as usize] {
                    taken[register / 128] |= 1 << (register % 128);
                }
            }
        }
        Some(start)
    }

    fn free_starts(&self, columns: &[Spans], starts: u8) -> Registers {
        let mut free = [u128::from(starts) * (u128::MAX / 15); 2];
        for (column, spans) in columns.iter().enumerate() {
            let gaps = spans.iter().flat_map(|span| &self.taken[span.start as usize..span.end as usize]);
            let [low, high] = gaps.fold([0; 2], |[low, high], taken| [low | taken[0], high | taken[1]]);
            free[0] &= !(low >> column | high << 1 << (127 - column));
            free[1] &= !(high >> column);
        }
        free
    }

    fn peak(&self) -> u32 {
        self.taken.iter().map(|taken| taken[0].count_ones() + taken[1].count_ones()).max().unwrap_or(0)
    }
}
