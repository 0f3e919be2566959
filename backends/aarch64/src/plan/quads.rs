//! Finds where one work-item computes four adjacent words alike, so that scalar code can use 128 bits of
//! a vector for them. This is superword parallelism (Larsen and Amarasinghe, PLDI 2000), grown from stores.

use cranelift_entity::EntitySet;
use pisac_ir::{Function, Op, Type, Value};
use rustc_hash::FxHashMap;

pub const QUAD: usize = 4;
/// How many operations deep a stored value is followed.
const MAX_DEPTH: u32 = 24;

/// Four values that lie side by side.
pub type Quad = [Value; QUAD];

/// Where a quad comes from.
pub enum Origin {
    /// All four are one value.
    Repeated(Value),
    Constants([u32; QUAD]),
    /// Adjacent results of a load.
    Loaded,
    /// The same operation on these quads.
    Applied(Op, Vec<Quad>),
}

#[derive(Default)]
pub struct Quads {
    /// `None` for four values that have been tried, and are not alike.
    origins: FxHashMap<Quad, Option<Origin>>,
    /// The values of stored quads that cost nothing, because the first of the four pays for all.
    followers: EntitySet<Value>,
}

impl Quads {
    pub fn find(func: &Function) -> Self {
        let mut quads = Self::default();
        for data in func.live_insts().map(|inst| &func[inst]).filter(|data| matches!(data.op, Op::Store(_))) {
            for &quad in data.elements().as_chunks().0 {
                if quads.grow(func, quad, MAX_DEPTH) {
                    quads.mark_followers(quad);
                }
            }
        }
        quads
    }

    pub fn origin(&self, quad: &Quad) -> Option<&Origin> {
        self.origins.get(quad)?.as_ref()
    }

    pub fn is_follower(&self, value: Value) -> bool {
        self.followers.contains(value)
    }

    /// How many instructions move these elements.
    pub fn moves(&self, elements: &[Value]) -> usize {
        let quads = elements.as_chunks().0.iter().filter(|quad| self.origin(quad).is_some()).count();
        elements.len() - (QUAD - 1) * quads
    }

    fn grow(&mut self, func: &Function, quad: Quad, depth: u32) -> bool {
        if let Some(known) = self.origins.get(&quad) {
            return known.is_some();
        }
        let origin = origin(func, quad).filter(|origin| match origin {
            Origin::Applied(_, operands) => {
                depth > 0 && operands.iter().all(|&operand| self.grow(func, operand, depth - 1))
            }
            _ => true,
        });
        self.origins.entry(quad).insert_entry(origin).get().is_some()
    }

    fn mark_followers(&mut self, stored: Quad) {
        let mut pending = vec![stored];
        while let Some(quad) = pending.pop() {
            if let Some(Origin::Applied(_, operands)) = &self.origins[&quad]
                && !self.followers.contains(quad[QUAD - 1])
            {
                self.followers.extend(quad[1..].iter().copied());
                pending.extend(operands);
            }
        }
    }
}

fn origin(func: &Function, quad: Quad) -> Option<Origin> {
    if quad.iter().any(|&value| func.ty(value) != Type::I32) {
        return None;
    }
    if quad == [quad[0]; QUAD] {
        return Some(Origin::Repeated(quad[0]));
    }
    if let [Some(a), Some(b), Some(c), Some(d)] = quad.map(|value| func.as_const(value)) {
        return Some(Origin::Constants([a, b, c, d].map(|bits| bits as u32)));
    }
    let first = func.producer(quad[0])?;
    match first.op {
        Op::Load(_) => first.results.as_chunks().0.contains(&quad).then_some(Origin::Loaded),
        Op::Arith(_) => {
            let [Some(a), Some(b), Some(c), Some(d)] =
                quad.map(|value| func.producer(value).filter(|data| data.op == first.op))
            else {
                return None;
            };
            let operands = (0..first.args.len()).map(|index| [a, b, c, d].map(|data| data.args[index]));
            Some(Origin::Applied(first.op, operands.collect()))
        }
        _ => None,
    }
}
