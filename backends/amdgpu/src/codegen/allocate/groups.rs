//! Ties webs together at fixed distances, so that tuples form and moves vanish.
//!
//! A *group* is a row of registers that is placed as one. Each of its columns holds webs that are
//! never live at once.

use smallvec::{SmallVec, smallvec};

use super::webs::{Spans, Web};

/// Tuples that overlap make ever wider groups, which are hard to place.
const WIDEST_CHAIN: i32 = 8;
pub const ANY_START: u8 = 0b1111;

#[derive(Default)]
pub struct Group {
    /// Empty once the group has become part of another.
    pub columns: SmallVec<[Spans; 1]>,
    /// Bit `n` is set if the first register may be `n` modulo 4.
    pub starts: u8,
}

/// A group has the number of a web in its first column.
pub struct Groups {
    pub groups: Vec<Group>,
    /// The web that each one was tied to, or itself, and how far after it it lies.
    links: Vec<(u32, i32)>,
}

/// `starts` for the register that lies `distance` further on.
fn shifted(starts: u8, distance: i32) -> u8 {
    (starts * 0x11) >> (-distance).rem_euclid(4) & ANY_START
}

fn overlap(a: &Spans, b: &Spans) -> bool {
    let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    few.iter().any(|span| {
        many.get(many.partition_point(|other| other.end <= span.start))
            .is_some_and(|other| other.start < span.end)
    })
}

fn unite(into: &mut Spans, mut from: Spans) {
    if from.len() > into.len() {
        std::mem::swap(into, &mut from);
    }
    for span in from {
        let at = into.partition_point(|other| other.start < span.start);
        match at.checked_sub(1).filter(|&before| into[before].end == span.start) {
            Some(before) => into[before].end = span.end,
            None => into.insert(at, span),
        }
    }
}

impl Groups {
    pub fn with_capacity(webs: usize) -> Self {
        Self { groups: Vec::with_capacity(webs), links: Vec::with_capacity(webs) }
    }

    pub fn add(&mut self, spans: Spans) {
        let web = self.groups.len() as u32;
        self.groups.push(Group { columns: smallvec![spans], starts: ANY_START });
        self.links.push((web, 0));
    }

    /// The group of a web, and its column.
    pub fn find(&mut self, web: Web) -> (usize, i32) {
        let mut web = web.as_u32();
        let mut distance = 0;
        loop {
            let (parent, step) = self.links[web as usize];
            if parent == web {
                return (web as usize, distance);
            }
            let (grandparent, next) = self.links[parent as usize];
            self.links[web as usize] = (grandparent, step + next);
            web = grandparent;
            distance += step + next;
        }
    }

    /// Puts the register `before` registers ahead of `web` on a multiple of `alignment`, if it can.
    pub fn align(&mut self, web: Web, before: usize, alignment: usize) -> bool {
        let (group, column) = self.find(web);
        let multiples = (0..4).step_by(alignment).map(|start| 1 << start).sum();
        let starts = self.groups[group].starts & shifted(multiples, before as i32 - column);
        if starts != 0 {
            self.groups[group].starts = starts;
        }
        starts != 0
    }

    /// Puts `second` so many registers after `first`, if it can.
    pub fn tie(&mut self, first: Web, second: Web, distance: i32) -> bool {
        let (a, a_column) = self.find(first);
        let (b, b_column) = self.find(second);
        // Where the columns of `b` start among those of `a`.
        let shift = a_column + distance - b_column;
        if a == b {
            return shift == 0;
        }
        let (left, right, shift) = if shift >= 0 { (a, b, shift) } else { (b, a, -shift) };
        let kept = &self.groups[left];
        let added = &self.groups[right];
        let kept_width = kept.columns.len() as i32;
        let added_width = added.columns.len() as i32;
        let width = kept_width.max(shift + added_width);
        let starts = kept.starts & shifted(added.starts, -shift);
        let mut shared = kept.columns.iter().skip(shift as usize).zip(&added.columns);
        if starts == 0
            || width > WIDEST_CHAIN.max(kept_width).max(added_width).max(distance.abs() + 1)
            || shared.any(|(a, b)| overlap(a, b))
        {
            return false;
        }
        let added = std::mem::take(&mut self.groups[right]);
        let kept = &mut self.groups[left];
        kept.starts = starts;
        kept.columns.resize(width as usize, Spans::new());
        for (into, from) in kept.columns[shift as usize..].iter_mut().zip(added.columns) {
            unite(into, from);
        }
        self.links[right] = (left as u32, shift);
        true
    }
}
