//! Joins the loads, or the stores, of neighbouring elements in a block into one wider access.
//!
//! Joined loads are made at the first of them, and joined stores at the last. So a *chain* of
//! candidates ends at any access that such a move must not cross, and at anything that synchronises.

use std::ops::RangeInclusive;

use super::Substitution;
use crate::analysis::{Affine, KnownBits, Location, Locations};
use crate::{BinaryOp, Block, Builder, Function, Inst, InstData, Type, Values};

/// The most open chains, and the most members of one. Both keep a long block linear.
const WINDOW: usize = 64;
/// The widest access that every target has.
const COMMON_BYTES: u32 = 16;

/// How many elements an access may have after joining, if it is worth joining at all.
pub type Widths = Option<RangeInclusive<usize>>;

/// The widths that suit every target.
pub(super) fn common_widths(func: &Function, access: &InstData) -> Widths {
    let element = func.ty(access.elements()[0]);
    (element >= Type::I32).then(|| 2..=(COMMON_BYTES / element.bytes()) as usize)
}

#[derive(Clone, Copy)]
struct Member {
    location: Location,
    /// Its place in the block.
    index: usize,
}

struct Chain {
    is_store: bool,
    widths: RangeInclusive<usize>,
    members: Vec<Member>,
    /// The stores that a later load would move past.
    crossed: Vec<Location>,
}

/// Adjacent members in the order of their addresses, and the one at whose place all are made.
struct Group {
    members: Vec<Member>,
    leader: Member,
}

/// Returns whether anything was joined. Addresses that are no longer needed stay for a later clean-up.
pub fn join_accesses(func: &mut Function, widths: impl Fn(&Function, &InstData) -> Widths) -> bool {
    let mut locations = None;
    let mut joined = Substitution::default();
    let mut changed = false;
    for block in func.layout.clone() {
        let accesses =
            func[block].insts.iter().map(|&inst| &func[inst]).filter(|data| data.is_plain_access());
        if accesses.filter(|data| widths(func, data).is_some()).count() < 2 {
            continue;
        }
        let locations = locations.get_or_insert_with(|| Locations::new(func));
        let groups: Vec<Group> =
            chains(func, block, locations, &widths).into_iter().flat_map(groups).collect();
        if !groups.is_empty() {
            replace(func, block, &groups, &mut joined);
            changed = true;
        }
    }
    joined.apply(func);
    changed
}

fn chains(
    func: &Function,
    block: Block,
    locations: &mut Locations,
    widths: impl Fn(&Function, &InstData) -> Widths,
) -> Vec<Chain> {
    let mut open = Vec::<Chain>::new();
    let mut closed = Vec::new();
    for (index, data) in func[block].insts.iter().map(|&inst| &func[inst]).enumerate() {
        let Some(location) = locations.of(func, data) else {
            if data.op.has_effects() {
                closed.append(&mut open);
            }
            continue;
        };
        let is_store = data.op.has_effects();
        closed.extend(open.extract_if(.., |chain| chain.ends_at(location, is_store)));
        if is_store {
            // The earlier members of its chain may move down to this store.
            let earlier = open.iter().filter(|chain| chain.is_store).flat_map(|chain| &chain.members);
            let stored = earlier.fold(location, |all, member| all.hull(member.location).unwrap_or(all));
            for chain in open.iter_mut().filter(|chain| !chain.is_store) {
                chain.crossed.push(stored);
            }
        }
        let Some(widths) = widths(func, data) else { continue };
        let member = Member { location, index };
        let takes =
            |chain: &&mut Chain| chain.is_store == is_store && chain.members[0].location.is_alike(location);
        match open.iter_mut().find(takes) {
            Some(chain) => chain.members.push(member),
            None => {
                if open.len() == WINDOW {
                    closed.push(open.remove(0));
                }
                open.push(Chain { is_store, widths, members: vec![member], crossed: Vec::new() });
            }
        }
    }
    closed.extend(open);
    closed
}

impl Chain {
    fn ends_at(&self, access: Location, is_store: bool) -> bool {
        if self.members.len().max(self.crossed.len()) == WINDOW {
            true
        } else if self.is_store {
            self.members.iter().any(|member| member.location.may_overlap(access))
        } else {
            let would_join = !is_store && self.members[0].location.is_alike(access);
            would_join && self.crossed.iter().any(|store| store.may_overlap(access))
        }
    }
}

fn groups(mut chain: Chain) -> Vec<Group> {
    chain.members.sort_by_key(|member| (member.location.start, member.index));
    let mut groups = Vec::new();
    let mut rest = &chain.members[..];
    while let [first, ..] = rest {
        let size = i64::from(first.location.element.bytes());
        let elements_up_to = |last: &Member| ((last.location.end - first.location.start) / size) as usize;
        let follows = |pair: &&[Member]| {
            pair[0].location.end == pair[1].location.start && elements_up_to(&pair[1]) <= *chain.widths.end()
        };
        let (members, after) = rest.split_at(1 + rest.windows(2).take_while(follows).count());
        rest = after;
        if let [_, .., last] = members
            && chain.widths.contains(&elements_up_to(last))
        {
            let places = members.iter().copied();
            let leader = if chain.is_store {
                places.max_by_key(|member| member.index)
            } else {
                places.min_by_key(|member| member.index)
            };
            groups.push(Group { members: members.to_vec(), leader: leader.expect("a group has members") });
        }
    }
    groups
}

fn replace(func: &mut Function, block: Block, groups: &[Group], joined: &mut Substitution) {
    let insts = std::mem::take(&mut func[block].insts);
    let mut group_of = vec![None; insts.len()];
    for group in groups {
        for member in &group.members {
            group_of[member.index] = Some(group);
        }
    }
    let mut builder = Builder::new(func, block);
    for (index, &inst) in insts.iter().enumerate() {
        match group_of[index] {
            None => builder.keep(inst),
            Some(group) if group.leader.index == index => join(&mut builder, &insts, group, joined),
            Some(_) => {}
        }
    }
}

fn join(builder: &mut Builder, insts: &[Inst], group: &Group, joined: &mut Substitution) {
    let func = &*builder.func;
    let leader = &func[insts[group.leader.index]];
    let op = leader.op;
    let elements: Values =
        group.members.iter().flat_map(|member| func[insts[member.index]].elements()).copied().collect();
    // Only the leader's address is sure to be at hand here.
    let own = leader.args[0];
    let (base, offset) = Affine::new(func, &KnownBits::default()).displacement(own).unwrap_or((own, 0));
    let first = group.members[0].location;
    let offset = offset.wrapping_add(first.start - group.leader.location.start);
    builder.loc = leader.loc;
    let address = builder.binary_imm(BinaryOp::Add, base, offset as u64);
    if op.has_effects() {
        builder.inst(op, &[&[address], &elements[..]].concat(), &[]);
    } else {
        let loaded = builder.inst(op, &[address], &vec![first.element; elements.len()]);
        for (old, new) in elements.into_iter().zip(loaded) {
            joined.insert(old, new);
        }
    }
}
