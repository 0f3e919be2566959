//! Vector clocks that share their storage.
//!
//! A clock has a time for every work-item of the launch, and is copied at each release and acquire. As
//! an array, that would cost the square of the launch. So it is a persistent trie of sub-groups: a copy
//! is one pointer, and a join visits only the nodes in which two clocks differ.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use crate::registers::{LANES, Mask, lanes};

const DIGIT_BITS: u32 = 3;
const CHILDREN: usize = 1 << DIGIT_BITS;

/// All that some lanes of one sub-group did before a time.
#[derive(Clone, Copy, Default)]
pub(super) struct Epoch {
    pub sub_group: u32,
    pub lanes: Mask,
    pub time: u32,
}

/// A set of epochs: what is known to have happened.
#[derive(Clone, Default)]
pub(super) struct Clock {
    trie: Option<Rc<Node>>,
    /// Kept apart, so that the lanes of one instruction change the trie only once.
    newest: Epoch,
}

#[derive(Clone)]
struct Node {
    contents: Contents,
    /// The node that this one was last found to hold. The lanes of a sub-group tend to ask the same.
    holds: RefCell<Weak<Node>>,
}

/// The digits of a sub-group's number choose its branch, the lowest first.
#[derive(Clone)]
enum Contents {
    Leaf { sub_group: u32, times: [u32; LANES] },
    Branch([Option<Rc<Node>>; CHILDREN]),
}

impl Node {
    fn new(contents: Contents) -> Rc<Self> {
        Rc::new(Self { contents, holds: RefCell::default() })
    }

    fn is_known_to_hold(&self, other: &Rc<Self>) -> bool {
        self.holds.borrow().as_ptr() == Rc::as_ptr(other)
    }
}

fn digit(sub_group: u32, depth: u32) -> usize {
    (sub_group >> (depth * DIGIT_BITS)) as usize % CHILDREN
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.newest.lanes == 0
    }

    /// Whether it holds what a work-item did at `time`.
    pub fn covers(&self, sub_group: u32, lane: usize, time: u32) -> bool {
        let newest = self.newest;
        newest.sub_group == sub_group && newest.lanes >> lane & 1 != 0 && time < newest.time
            || self.leaf(sub_group).is_some_and(|times| time < times[lane])
    }

    #[inline]
    pub fn join(&mut self, other: &Self) {
        if other.trie.is_some() && !is_same(self.trie.as_ref(), other.trie.as_ref()) {
            self.trie = join(self.trie.as_ref(), other.trie.as_ref(), 0);
        }
        self.add(other.newest);
    }

    #[inline]
    pub fn add(&mut self, epoch: Epoch) {
        if (epoch.sub_group, epoch.time) == (self.newest.sub_group, self.newest.time) {
            self.newest.lanes |= epoch.lanes;
        } else if epoch.lanes != 0 {
            let older = std::mem::replace(&mut self.newest, epoch);
            if older.lanes != 0 {
                self.insert(older);
            }
        }
    }

    fn insert(&mut self, epoch: Epoch) {
        let is_covered = |times: &[u32; LANES]| lanes(epoch.lanes).all(|lane| epoch.time <= times[lane]);
        if !self.leaf(epoch.sub_group).is_some_and(is_covered) {
            insert(&mut self.trie, epoch, 0);
        }
    }

    fn leaf(&self, wanted: u32) -> Option<&[u32; LANES]> {
        let mut node = self.trie.as_ref()?;
        let mut depth = 0;
        loop {
            match &node.contents {
                Contents::Leaf { sub_group, times } => return (*sub_group == wanted).then_some(times),
                Contents::Branch(children) => node = children[digit(wanted, depth)].as_ref()?,
            }
            depth += 1;
        }
    }
}

fn is_same(a: Option<&Rc<Node>>, b: Option<&Rc<Node>>) -> bool {
    a.map(Rc::as_ptr) == b.map(Rc::as_ptr)
}

/// A leaf counts as a branch whose only child is that leaf.
fn child(node: &Rc<Node>, depth: u32, index: usize) -> Option<&Rc<Node>> {
    match &node.contents {
        Contents::Leaf { sub_group, .. } => (digit(*sub_group, depth) == index).then_some(node),
        Contents::Branch(children) => children[index].as_ref(),
    }
}

/// Copies only the nodes on the way that other clocks share.
fn insert(slot: &mut Option<Rc<Node>>, epoch: Epoch, depth: u32) {
    let node = slot
        .get_or_insert_with(|| Node::new(Contents::Leaf { sub_group: epoch.sub_group, times: [0; LANES] }));
    if matches!(node.contents, Contents::Leaf { sub_group, .. } if sub_group != epoch.sub_group) {
        *node = Node::new(Contents::Branch(std::array::from_fn(|index| child(node, depth, index).cloned())));
    }
    let original = (depth == 0 && Rc::strong_count(node) > 1).then(|| Rc::downgrade(node));
    // A node that is weakly held moves when it changes, so nothing takes the new one for the old.
    let node = Rc::make_mut(node);
    if let Some(original) = original {
        node.holds.replace(original);
    }
    match &mut node.contents {
        Contents::Branch(children) => insert(&mut children[digit(epoch.sub_group, depth)], epoch, depth + 1),
        Contents::Leaf { times, .. } => {
            for lane in lanes(epoch.lanes) {
                times[lane] = times[lane].max(epoch.time);
            }
        }
    }
}

/// Gives one of its operands where that holds the other, and `b` where they are equal. Clocks that
/// learn from each other thus come to share their nodes.
fn join(a: Option<&Rc<Node>>, b: Option<&Rc<Node>>, depth: u32) -> Option<Rc<Node>> {
    let (a, b) = match (a, b) {
        (Some(a), Some(b)) if !Rc::ptr_eq(a, b) && !b.is_known_to_hold(a) => (a, b),
        _ => return b.or(a).cloned(),
    };
    if a.is_known_to_hold(b) {
        return Some(Rc::clone(a));
    }
    let joined = match (&a.contents, &b.contents) {
        (&Contents::Leaf { sub_group, ref times }, Contents::Leaf { sub_group: other, times: others })
            if sub_group == *other =>
        {
            Contents::Leaf { sub_group, times: std::array::from_fn(|lane| times[lane].max(others[lane])) }
        }
        _ => Contents::Branch(std::array::from_fn(|index| {
            join(child(a, depth, index), child(b, depth, index), depth + 1)
        })),
    };
    for (node, other) in [(b, a), (a, b)] {
        let holds_other = match (&node.contents, &joined) {
            (Contents::Leaf { times, .. }, Contents::Leaf { times: latest, .. }) => times == latest,
            (Contents::Branch(children), Contents::Branch(all)) => {
                children.iter().zip(all).all(|(old, new)| is_same(old.as_ref(), new.as_ref()))
            }
            _ => false,
        };
        if holds_other {
            node.holds.replace(Rc::downgrade(other));
            return Some(Rc::clone(node));
        }
    }
    Some(Node::new(joined))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn clocks_agree_with_plain_maps() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut clocks = vec![(Clock::default(), BTreeMap::<(u32, usize), u32>::new()); 4];
        let sub_groups = [0, 1, 2, 17, 33, 0x101, 0x1000_0001, 0x7ff_ffff];
        for step in 1..1500 {
            let (other, other_map) = clocks[rng.usize(..4)].clone();
            let (clock, map) = &mut clocks[rng.usize(..4)];
            let mut learnt = other_map;
            if rng.bool() {
                clock.join(&other);
            } else {
                let sub_group = sub_groups[rng.usize(..sub_groups.len())];
                let epoch = Epoch { sub_group, lanes: rng.u32(..16), time: step / 8 + rng.u32(1..3) };
                clock.add(epoch);
                learnt = lanes(epoch.lanes).map(|lane| ((sub_group, lane), epoch.time)).collect();
            }
            for (item, time) in learnt {
                let known = map.entry(item).or_default();
                *known = time.max(*known);
            }
            for (sub_group, lane) in sub_groups.into_iter().flat_map(|id| (0..5).map(move |lane| (id, lane)))
            {
                let time = map.get(&(sub_group, lane)).copied().unwrap_or(0);
                assert!(!clock.covers(sub_group, lane, time));
                assert!(time == 0 || clock.covers(sub_group, lane, time - 1));
            }
        }
    }
}
