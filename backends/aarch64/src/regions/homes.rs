//! Where a varying value is kept between regions.
//!
//! A region stores only for the lanes that run it, so a parameter of the skeleton's blocks is simply
//! an array that each predecessor stores to. Copying an array costs a loop, so the value that goes
//! round a loop, and the one that leaves it, use the array of the loop's parameter where they can.

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_ir::analysis::{Loop, User};
use pisac_ir::{Def, Value};

use super::frame::{Array, Frame, Owners};
use super::source::Source;

pub struct Homes {
    owners: Owners,
    arrays: SecondaryMap<Value, Option<Array>>,
    /// The loop parameter whose array a value shares.
    hosts: SecondaryMap<Value, Option<Value>>,
}

impl Homes {
    pub fn new(source: &Source, owners: Owners) -> Self {
        let mut homes = Self { owners, arrays: SecondaryMap::new(), hosts: SecondaryMap::new() };
        let loops = &source.flow.loops;
        let mut has_exit_guest = EntitySet::new();
        for this in loops.inner_first().filter(|&this| source.opens.contains(loops.header(this))) {
            let header = loops.header(this);
            let back = source.flow.cfg.incoming(header)[1].get(source.func);
            for (&param, &next) in source.func[header].params.iter().zip(&back.args) {
                if homes.hosts[next].is_some() || !can_overwrite(source, this, param, next) {
                    continue;
                }
                homes.hosts[next] = Some(param);
                for &user in source.uses.users(next) {
                    if let User::Edge(_, exit) = user
                        && homes.hosts[exit].is_none()
                        && is_only_result(source, this, exit)
                        && has_exit_guest.insert(param)
                    {
                        homes.hosts[exit] = Some(param);
                    }
                }
            }
        }
        homes
    }

    pub fn of(&mut self, source: &Source, frame: &mut Frame, value: Value) -> Array {
        let host = self.hosts[value].unwrap_or(value);
        *self.arrays[host].get_or_insert_with(|| frame.array(self.owners, source.func.ty(host)))
    }
}

/// Whether nothing reads `param` after the region that computes `next`, in the same iteration.
fn can_overwrite(source: &Source, this: Loop, param: Value, next: Value) -> bool {
    let loops = &source.flow.loops;
    let Some(region) = source.region_of_value(next) else { return false };
    let block = source.uses.block_of(next).expect("it has a region");
    let is_earlier = |&user: &User| match user {
        User::Inst(_) => source.region_of_user(user) <= region,
        _ => {
            source.region_of_user(user) < region
                || !source.closes(source.uses.block_of_user(user)) && source.region_of_user(user) == region
        }
    };
    !source.uniformity.is_uniform(next)
        && loops.around(block).find(|&around| source.opens.contains(loops.header(around))) == Some(this)
        && source.uses.users(param).iter().all(is_earlier)
}

/// Whether `param` belongs to a block that comes after the loop, with just one edge from it.
fn is_only_result(source: &Source, this: Loop, param: Value) -> bool {
    let (cfg, loops) = (&source.flow.cfg, &source.flow.loops);
    let Def::Param(block) = source.func.def(param) else { return false };
    let (range, from) = (loops.range(this), cfg.predecessors(block));
    cfg.position(block) >= range.end
        && from.iter().filter(|&&from| cfg.position(from) >= range.start).count() == 1
}
