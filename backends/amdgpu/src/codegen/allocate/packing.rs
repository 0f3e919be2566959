//! Places groups, each in the lowest registers that are free throughout its life.

use std::cmp::Reverse;

use super::Pool;
use super::groups::Group;
use crate::codegen::mir::File;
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

/// The first register of each group and the number of registers in use, if the pool has enough.
pub fn pack(requests: &[(&Group, Start)], gaps: usize, pool: Pool) -> Option<(Vec<u8>, u32)> {
    let mut best: Option<(Vec<u8>, u32)> = None;
    for order in [Order::Widest, Order::Longest, Order::Earliest] {
        let mut timeline = Timeline(vec![Registers::default(); gaps]);
        let limit = best.as_ref().map_or(pool.limit, |(_, used)| used - 1);
        if let Some((starts, used)) = pack_in_order(requests, order, &mut timeline, Pool { limit, ..pool }) {
            best = Some((starts, used));
            // Only the number of VGPRs decides how many waves fit.
            if pool.file == File::Scalar || used <= timeline.peak().max(1) {
                break;
            }
        }
    }
    best
}

fn pack_in_order(
    requests: &[(&Group, Start)],
    order: Order,
    timeline: &mut Timeline,
    pool: Pool,
) -> Option<(Vec<u8>, u32)> {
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
        (
            rank,
            Reverse(size as u32),
            group.columns.iter().filter_map(|spans| spans.first()).map(|span| span.start).min(),
        )
    };
    let live = requests.iter().zip(0u32..).filter(|((group, _), _)| !group.columns.is_empty());
    let mut queue: Vec<_> = live.map(|(request, index)| (key(request), index)).collect();
    queue.sort_unstable();

    let vcc = match Operand::VCC {
        Operand::Sgpr(number) if pool.file == File::Scalar => Some(u32::from(number)),
        _ => None,
    };
    let (mut starts, mut used) = (vec![0; requests.len()], 0);
    for (_, index) in queue {
        let (group, start) = requests[index as usize];
        let width = group.columns.len() as u32;
        let free = timeline.free_starts(group);
        let wanted = match start {
            Start::Given(register) | Start::Preferred(register) => Some(register.into()),
            Start::Vcc => vcc,
            Start::Lowest => None,
        };
        let exists = |&start: &u32| start + width <= pool.limit || (width == 1 && Some(start) == vcc);
        let start = match start {
            Start::Given(_) => wanted,
            _ => wanted.filter(|start| exists(start) && free.contains(*start)).or(free.first()),
        };
        let start = start.filter(exists)?;
        timeline.occupy(group, start);
        starts[index as usize] = start as u8;
        if Some(start) != vcc {
            used = used.max(start + width);
        }
    }
    Some((starts, used))
}

/// A set of the registers of one file.
#[derive(Clone, Copy, Default)]
struct Registers([u128; 2]);

impl Registers {
    fn contains(self, register: u32) -> bool {
        self.0[register as usize / 128] >> (register % 128) & 1 != 0
    }

    fn first(self) -> Option<u32> {
        let half = self.0.iter().position(|&bits| bits != 0)?;
        Some(128 * half as u32 + self.0[half].trailing_zeros())
    }
}

/// The registers that are taken in each gap.
struct Timeline(Vec<Registers>);

impl Timeline {
    fn peak(&self) -> u32 {
        self.0.iter().map(|taken| taken.0[0].count_ones() + taken.0[1].count_ones()).max().unwrap_or(0)
    }

    fn free_starts(&self, group: &Group) -> Registers {
        let mut free = [u128::from(group.starts) * (u128::MAX / 15); 2];
        for (column, spans) in group.columns.iter().enumerate() {
            let gaps = spans.iter().flat_map(|span| &self.0[span.start as usize..span.end as usize]);
            let [low, high] = gaps.fold([0; 2], |[low, high], taken| [low | taken.0[0], high | taken.0[1]]);
            free[0] &= !(low >> column | high << 1 << (127 - column));
            free[1] &= !(high >> column);
        }
        Registers(free)
    }

    fn occupy(&mut self, group: &Group, start: u32) {
        for (register, spans) in (start as usize..).zip(&group.columns) {
            let (half, bit) = (register / 128, 1 << (register % 128));
            for span in spans {
                self.0[span.start as usize..span.end as usize]
                    .iter_mut()
                    .for_each(|taken| taken.0[half] |= bit);
            }
        }
    }
}
