//! Puts work-items on vector lanes: from a [split](crate::split) function to strip code.
//!
//! A *strip* is as many consecutive work-items as a vector has 32-bit lanes. This module makes the
//! loops over work-groups and sub-groups; [`runs`] makes those over strips.

mod address;
mod atomics;
mod body;
mod build;
mod cost;
mod fields;
mod limits;
mod masks;
mod memory;
mod op;
mod packed;
mod reordered;
mod runs;
mod shapes;
mod sliding;
mod strided;
mod walk;
mod whole;

use body::Body;
pub use op::{Kind, Offsets, Op, Packing, Spacing};
use pisac_backend::{OptLevel, Options, Remark, RemarkKind};
use pisac_ir::BinaryOp::{Add, And, Mul, Or, Sub, UDiv, UMin, URem};
use pisac_ir::{Arith, Condition, Function, Loc, SUBGROUP_SIZE, ShiftOp, Sign, Type};
use walk::{Bundle, Ids, Role, Walk};

use crate::context;
use crate::graph::{Graph, Node};
use crate::split::{Fusion, Geometry, MAX_FUSED_GROUPS, Split, Unit};

pub type Strips = Graph<Op>;

/// The most strips that run side by side.
const MAX_STRIPS: usize = 8;

const I32: Kind = Kind::scalar(Type::I32);

/// The work-group that is running.
#[derive(Clone, Copy)]
struct Group {
    /// Along x.
    id: Node,
    size: [Node; 3],
}

/// The work-items that a skeleton runs for: a work-group or one of its sub-groups.
#[derive(Clone, Copy)]
struct Gang {
    is_sub_group: bool,
    /// The linear id of the first, and its local id.
    first: Node,
    start: [Node; 3],
    count: Node,
    /// The mask that holds them all.
    everyone: Node,
}

struct Lowering<'a> {
    graph: Strips,
    options: &'a Options,
    unit: Unit,
    geometry: Geometry,
    group: Group,
    call_area: Option<Node>,
    /// What the region that runs for each sub-group has from the work-group's skeleton.
    imports: Vec<Node>,
    /// Whether the code that is being made should be small rather than fast.
    is_rare: bool,
    remarks: Vec<Remark>,
}

pub fn lower(
    split: Split,
    unit: Unit,
    geometry: Geometry,
    loc: Loc,
    options: &Options,
) -> (Strips, Vec<Remark>) {
    let mut graph = Strips::new();
    graph.loc = loc;
    let arguments = [0, 1, 2].map(|register| graph.push(Op::Argument(register), I32, &[]));
    let size = [0, 1, 2].map(|axis| match geometry.required_size.map(|size| size[axis as usize]) {
        Some(1) => graph.constant(Type::I32, 1),
        _ => graph.context_field(context::LOCAL_SIZE + 4 * axis, Type::I32),
    });
    let group = Group { id: graph.context_field(context::GROUP_ID, Type::I32), size };
    let call_area = (unit == Unit::Call).then_some(arguments[0]);
    let mut lowering = Lowering {
        graph,
        options,
        unit,
        geometry,
        group,
        call_area,
        imports: Vec::new(),
        is_rare: false,
        remarks: Vec::new(),
    };
    match unit {
        Unit::Group | Unit::FusedGroups(_) => lowering.groups(split),
        Unit::Coroutine | Unit::Call => {
            let first = arguments[if unit == Unit::Call { 2 } else { 0 }];
            let start = lowering.local_id(first);
            let gang = lowering.sub_group(first, start);
            lowering.skeleton(split, gang, if unit == Unit::Call { arguments[1] } else { gang.everyone });
        }
    }
    (lowering.graph, lowering.remarks)
}

impl Lowering<'_> {
    fn remark(&mut self, kind: RemarkKind) {
        self.remarks.push(Remark { loc: self.graph.loc, kind });
    }

    /// Whether a region may get code for a special case.
    fn may_specialize(&self) -> bool {
        self.options.opt_level != OptLevel::O0 && !self.options.stress.all_divergent
    }

    /// Leaves the graph where the skeleton returns. If it never does, that is a block that no path needs.
    fn skeleton(&mut self, split: Split, gang: Gang, mask: Node) {
        let (body, loc) = (Body::skeleton(split.skeleton), self.graph.loc);
        let after = (!body.returns()).then(|| {
            let (always, after) = (self.graph.constant(Type::Pred, 1), self.graph.new_block());
            self.graph.skip_unless(always, after);
            after
        });
        let role = Role::Skeleton { gang, regions: split.regions.into_iter().map(Some).collect() };
        Walk::new(self, &body, role).follow(I32, Bundle::from_slice(&[mask]));
        after.into_iter().for_each(|after| self.graph.enter(after));
        self.graph.loc = loc;
    }

    /// Runs a row of work-groups, taking as many of them as one as the unit allows.
    fn groups(&mut self, split: Split) {
        let graph = &mut self.graph;
        let [end, enqueued] =
            [context::GROUP_END, context::ENQUEUED_SIZE].map(|field| graph.context_field(field, Type::I32));
        let next = graph.assigned(I32, self.group.id);
        graph.open_loop(vec![next]);
        graph.note("for each work-group");
        let id = graph.read(next);
        let (left, one) = (graph.binary(Sub, end, id), graph.constant(Type::I32, 1));
        let count = match self.unit {
            Unit::FusedGroups(Fusion::AnyWidth) => graph.binary_imm(UMin, left, MAX_FUSED_GROUPS.into()),
            Unit::FusedGroups(Fusion::Width(width)) => {
                let last = graph.binary_imm(Or, id, (MAX_FUSED_GROUPS - 1).into());
                let later = graph.binary(Sub, last, id);
                let aligned = graph.binary_imm(Add, later, 1);
                let (count, applies) = (
                    graph.binary(UMin, left, aligned),
                    graph.compare_imm(Condition::Eq, enqueued, width.into()),
                );
                graph.select(applies, count, one)
            }
            _ => one,
        };
        let full = graph.binary(Mul, enqueued, count);
        let [id_64, enqueued, full] =
            [id, enqueued, full].map(|value| graph.resize(Sign::Unsigned, value, Type::I64));
        let (before, total) =
            (graph.binary(Mul, id_64, enqueued), graph.context_field(context::GLOBAL_SIZE, Type::I64));
        let remaining = graph.binary(Sub, total, before);
        let width = graph.binary(UMin, full, remaining);
        (self.group.id, self.group.size[0]) = (id, graph.resize(Sign::Unsigned, width, Type::I32));

        let (zero, everyone) = (graph.constant(Type::I32, 0), graph.constant(Type::I32, u32::MAX.into()));
        let gang =
            Gang { is_sub_group: false, first: zero, start: [zero; 3], count: self.group_size(), everyone };
        self.skeleton(split, gang, everyone);

        let after = self.graph.binary(Add, id, count);
        self.graph.repeat_below(next, after, end);
    }

    fn group_size(&mut self) -> Node {
        let [x, y, z] = self.group.size;
        let rows = self.graph.binary(Mul, y, z);
        self.graph.binary(Mul, x, rows)
    }

    /// Tells the functions that a kernel calls which work-group it has got to.
    fn publish_group(&mut self) {
        if self.unit == Unit::Group {
            for (field, value) in
                [(context::GROUP_ID, self.group.id), (context::LOCAL_SIZE, self.group.size[0])]
            {
                let address = self.graph.context_address(field);
                self.graph.effect(Op::Store, &[address, value]);
            }
        }
    }

    fn sub_groups(&mut self, whole: Function, split: Split, imports: &[Node], group: Gang) {
        self.imports = imports.to_vec();
        let next = self.graph.assigned(I32, group.first);
        self.graph.open_loop(vec![next]);
        self.graph.note("for each sub-group");
        let first = self.graph.read(next);
        let start = self.local_id(first);
        let divided = |this: &mut Self| {
            let gang = this.sub_group(first, start);
            this.skeleton(split, gang, gang.everyone);
        };
        match self.may_specialize().then(|| Body::whole(whole, SUBGROUP_SIZE)).flatten() {
            Some(body) => {
                // Then every sub-group is full, and lies in one row.
                let excess = self.graph.binary_imm(And, self.group.size[0], (SUBGROUP_SIZE - 1).into());
                let fits = self.graph.compare_imm(Condition::Eq, excess, 0);
                let ids = Ids { linear: first, lane: self.graph.constant(Type::I32, 0), local: start };
                let whole = |this: &mut Self, general| this.at_once(&body, imports, ids, general);
                self.specialized(&body, fits, true, whole, divided);
            }
            None => divided(self),
        }
        let after = self.graph.binary_imm(Add, first, SUBGROUP_SIZE.into());
        self.graph.repeat_below(next, after, group.count);
    }

    /// The sub-group whose first work-item has this linear id and this local id.
    fn sub_group(&mut self, first: Node, start: [Node; 3]) -> Gang {
        let (total, graph) = (self.group_size(), &mut self.graph);
        let left = graph.binary(Sub, total, first);
        let count = graph.binary_imm(UMin, left, SUBGROUP_SIZE.into());
        let ones = graph.constant(Type::I32, u32::MAX.into());
        let beyond = graph.arith(Arith::Shift(ShiftOp::Left), &[ones, count], Type::I32);
        Gang { is_sub_group: true, first, start, count, everyone: graph.not(beyond) }
    }

    fn local_id(&mut self, linear: Node) -> [Node; 3] {
        let (graph, [width, height, depth]) = (&mut self.graph, self.group.size);
        let zero = graph.constant(Type::I32, 0);
        if [height, depth].map(|size| graph.as_const(size)) == [Some(1); 2] {
            return [linear, zero, zero];
        }
        // Division is slow, and most work-groups have one row.
        let (id, after) =
            ([linear, zero, zero].map(|coordinate| graph.assigned(I32, coordinate)), graph.new_block());
        let is_further = graph.compare(Condition::UGe, linear, width);
        graph.skip_unless(is_further, after);
        let row = graph.binary(UDiv, linear, width);
        let place = [
            graph.binary(URem, linear, width),
            graph.binary(URem, row, height),
            graph.binary(UDiv, row, height),
        ];
        id.into_iter().zip(place).for_each(|(variable, coordinate)| graph.write(variable, coordinate));
        graph.join(after);
        id.map(|variable| graph.read(variable))
    }
}
