//! Vector clocks that share their storage.
//!
//! A clock has a time for every work-item of the launch, and is copied at each release and acquire. As
//! an array, that would cost the square of the launch. So it is an immutable trie of sub-groups: a copy
//! is one pointer, and a join visits only the nodes in which two clocks differ.

use std::rc::Rc;

use crate::registers::{LANES, Mask, lanes};

const DIGIT_BITS: u32 = 4;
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

/// The digits of a sub-group's number choose its branch, the lowest first.
enum Node {
    Leaf { sub_group: u32, times: [u32; LANES] },
    Branch([Option<Rc<Node>>; CHILDREN]),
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

    fn insert(&mut self, Epoch { sub_group, lanes: mask, time }: Epoch) {
        if self.leaf(sub_group).is_some_and(|times| lanes(mask).all(|lane| time <= times[lane])) {
            return;
        }
        let times = std::array::from_fn(|lane| if mask >> lane & 1 != 0 { time } else { 0 });
        self.trie = join(self.trie.as_ref(), Some(&Rc::new(Node::Leaf { sub_group, times })), 0);
    }

    fn leaf(&self, wanted: u32) -> Option<&[u32; LANES]> {
        let mut node = self.trie.as_ref()?;
        let mut depth = 0;
        loop {
            match &**node {
                Node::Leaf { sub_group, times } => return (*sub_group == wanted).then_some(times),
                Node::Branch(children) => node = children[digit(wanted, depth)].as_ref()?,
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
    match &**node {
        Node::Leaf { sub_group, .. } => (digit(*sub_group, depth) == index).then_some(node),
        Node::Branch(children) => children[index].as_ref(),
    }
}

/// Gives one of its operands where that holds the other, and `b` where they are equal. Clocks that
/// learn from each other thus come to share their nodes.
fn join(a: Option<&Rc<Node>>, b: Option<&Rc<Node>>, depth: u32) -> Option<Rc<Node>> {
    let (a, b) = match (a, b) {
        (Some(a), Some(b)) if !Rc::ptr_eq(a, b) => (a, b),
        _ => return b.or(a).cloned(),
    };
    let joined = match (&**a, &**b) {
        (&Node::Leaf { sub_group, ref times }, Node::Leaf { sub_group: other, times: others })
            if sub_group == *other =>
        {
            Node::Leaf { sub_group, times: std::array::from_fn(|lane| times[lane].max(others[lane])) }
        }
        _ => Node::Branch(std::array::from_fn(|index| {
            join(child(a, depth, index), child(b, depth, index), depth + 1)
        })),
    };
    let is_joined = |node: &&Rc<Node>| match (&***node, &joined) {
        (Node::Leaf { times, .. }, Node::Leaf { times: latest, .. }) => times == latest,
        (Node::Branch(children), Node::Branch(all)) => {
            children.iter().zip(all).all(|(old, new)| is_same(old.as_ref(), new.as_ref()))
        }
        _ => false,
    };
    Some([b, a].into_iter().find(is_joined).cloned().unwrap_or_else(|| Rc::new(joined)))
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
