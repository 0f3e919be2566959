//! What surrounds the random statements: the launch, the kernel, its functions and its ids.

use pisac_interpreter::Range;
use pisac_ir::{SUBGROUP_SIZE, Space, Type};

use super::arrays::{Access, Domain, Records};
use super::features::Feature;
use super::generator::{Callee, Generator, Place, emit};
use crate::values;

/// The most work-items in the launch of a kernel that is not lean.
pub(super) const MAX_ITEMS: usize = 128;
/// The size of a work-item's own piece of each address space.
pub(super) const CELL_BYTES: usize = 32;
pub(super) const SHARED_BYTES: usize = MAX_ITEMS * CELL_BYTES;
pub(super) const INPUT_BYTES: usize = 2 * MAX_ITEMS * CELL_BYTES;
/// Unless the kernel is lean, the output starts with an array for each cell size from 1 to 32, the
/// checksums and the counters. Statements reserve the rest.
const CHECKSUMS: usize = 2 * MAX_ITEMS * CELL_BYTES;
pub(super) const COUNTERS: usize = CHECKSUMS + 4 * MAX_ITEMS;
const FIXED_OUTPUT_BYTES: usize = COUNTERS + 256;
const MAX_OUTPUT_BYTES: usize = 32 << 10;
/// The alignment of both buffers.
const BUFFER_ALIGN: usize = 32;
/// The last parameter holds so many 64-bit numbers.
pub(super) const MAX_NUMBERS: usize = 24;

/// What every function receives before its own operand, with the width of each.
pub(super) const CONTEXT: [(&str, u32); 7] =
    [("%in", 64), ("%out", 64), ("%ptr", 64), ("%id", 32), ("%box", 32), ("%key", 32), ("%fuel", 32)];

/// Global and local sizes.
type Sizes = (&'static [u64], &'static [u32]);

/// With partial sub-groups, partial work-groups and short rows.
const RANGES: &[Sizes] = &[
    (&[64], &[64]),
    (&[77], &[40]),
    (&[100], &[96]),
    (&[37], &[32]),
    (&[23], &[5]),
    (&[128], &[128]),
    (&[120], &[16]),
    (&[13, 5], &[8, 5]),
    (&[32, 3], &[32, 2]),
    (&[24, 4], &[12, 4]),
    (&[16, 8], &[16, 4]),
    (&[5, 4, 3], &[3, 4, 3]),
];
/// Long enough to fill several of the longest vectors. One has more work-groups than may run as one.
const LEAN_RANGES: &[Sizes] = &[
    (&[200], &[64]),
    (&[256], &[64]),
    (&[300], &[128]),
    (&[130], &[32]),
    (&[333], &[100]),
    (&[320], &[320]),
    (&[67], &[7]),
    (&[270], &[1]),
    (&[40, 6], &[16, 2]),
    (&[70, 4], &[32, 4]),
    (&[33, 5], &[8, 5]),
    (&[12, 4, 3], &[4, 2, 2]),
];
const TILED_RANGES: &[Sizes] = &[
    (&[32, 8], &[16, 8]),
    (&[16, 16], &[16, 16]),
    (&[16, 16], &[8, 8]),
    (&[64, 4], &[32, 4]),
    (&[20, 10], &[8, 8]),
    (&[24, 8], &[12, 4]),
    (&[192], &[64]),
];

/// One work-item of the launch.
pub(super) struct Item {
    pub local: [u64; 3],
    pub group: [u64; 3],
    pub group_number: usize,
    pub lane: u64,
    /// Its place along each axis, without the global offset.
    pub global: [u64; 3],
    /// The value of `%id`, which no other work-item has.
    pub id: u64,
}

/// The points of a box, with x varying fastest.
fn each_point([width, height, depth]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..width * height * depth).map(move |at| [at % width, at / width % height, at / width / height])
}

/// The work-items of a kernel that takes its work-groups to be `width` wide.
fn items(range: &Range, width: u64) -> Vec<Item> {
    let full = range.local_size.map(u64::from);
    let [columns, rows, _] = range.global_size;
    let mut items = Vec::new();
    let counts = [0, 1, 2].map(|axis| range.global_size[axis].div_ceil(full[axis]));
    for (group_number, group) in each_point(counts).enumerate() {
        let size = [0, 1, 2].map(|axis| full[axis].min(range.global_size[axis] - group[axis] * full[axis]));
        for (number, local) in (0..).zip(each_point(size)) {
            let global = [0, 1, 2].map(|axis| group[axis] * [width, full[1], full[2]][axis] + local[axis]);
            let id = (global[2] * rows + global[1]) * columns + global[0];
            items.push(Item {
                local,
                group,
                group_number,
                lane: number % u64::from(SUBGROUP_SIZE),
                global,
                id,
            });
        }
    }
    items
}

const AXES: [&str; 3] = ["x", "y", "z"];

/// How a kernel finds a work-item's place along the x axis.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IdSpelling {
    EnqueuedSize,
    /// With a constant for the size of a work-group.
    Constant(u64),
    /// In 64 bits and with the global offset, as OpenCL's `get_global_id`.
    Wide,
}

impl Generator {
    /// Writes the whole program.
    pub fn program(&mut self) {
        let spelling = self.choose_launch();
        self.choose_pools();
        self.group(|this| {
            let words = [(); 8].map(|()| format!(".64b {:#x}", values::integer(&mut this.rng, Type::I64)));
            emit!(this, ".const .align 32 @{}_table = {{ {} }};", this.name, words.join(", "));
        });
        if !self.has(Feature::Lean) {
            self.output_bytes = FIXED_OUTPUT_BYTES;
            self.records =
                [8, 16, 32].map(|size| Records { start: MAX_ITEMS * size, stride: size as u64 }).into();
            self.signature = self.any_shape();
        }
        for index in 0..if self.has(Feature::Calls) { self.rng.usize(1..=3) } else { 0 } {
            self.group(|this| this.function(index));
        }
        if self.has(Feature::Pressure) {
            self.grow_pools();
        }
        self.group(|this| this.kernel(spelling));
    }

    fn choose_launch(&mut self) -> IdSpelling {
        let ranges = match (self.has(Feature::Lean), self.has(Feature::Tiles)) {
            (false, _) => RANGES,
            (true, false) => LEAN_RANGES,
            (true, true) => TILED_RANGES,
        };
        let (global, local) = self.pick(ranges);
        self.range = Range::new(global, local, &[]);
        let width = u64::from(local[0]);
        let spelling = match self.rng.u8(..12) {
            0..=2 => IdSpelling::Constant(width),
            // The work-groups are narrower than the kernel thinks, so some ids are left out.
            3 if self.has(Feature::Lean) && global.len() == 1 => {
                IdSpelling::Constant(width.next_power_of_two())
            }
            4..=6 => IdSpelling::Wide,
            _ => IdSpelling::EnqueuedSize,
        };
        if spelling == IdSpelling::Wide {
            self.range.global_offset[0] = self.pick(&[0, 0, 5, (1 << 31) - 20, (1 << 32) - 9]);
        }
        self.items =
            items(&self.range, if let IdSpelling::Constant(assumed) = spelling { assumed } else { width });
        self.domain = Domain::new(self.items.len(), Vec::new());
        self.domain = Domain::new(self.items.len(), vec![self.id()]);
        spelling
    }

    /// Every `%id` is below this.
    pub fn id_limit(&self) -> u64 {
        self.items.iter().map(|item| item.id + 1).max().unwrap_or(0)
    }

    /// The offset of so many bytes of the output that nothing else uses. They end it, so far.
    pub fn reserve_output(&mut self, bytes: usize) -> Option<usize> {
        let end = (self.output_bytes + bytes).next_multiple_of(BUFFER_ALIGN);
        (end <= MAX_OUTPUT_BYTES).then(|| {
            self.output_bytes = end;
            end - bytes
        })
    }

    /// Adds the checksum to the output, since each call has one of its own.
    pub fn store_checksum(&mut self) {
        emit!(self, "umad.full.32b %at, %id, 4, %out;");
        emit!(self, "ld.global.32b %t, [%at + {CHECKSUMS}];");
        emit!(self, "umad.32b %t, %t, 3, %sum;");
        emit!(self, "st.global.32b [%at + {CHECKSUMS}], %t;");
    }

    fn initialize(&mut self) {
        self.each_register(Self::fetch);
        if self.has(Feature::Private) {
            self.group(|this| {
                emit!(this, ".private .align 32 @own[{CELL_BYTES}];");
                this.fill_cell(Space::Private, "@own");
            });
        }
    }

    fn function(&mut self, index: usize) {
        let callee = Callee {
            name: format!("{}_f{index}", self.name),
            has_barriers: self.has(Feature::Barriers) && self.rng.bool(),
        };
        let name = &callee.name;
        let shape = self.signature;
        let context = CONTEXT.map(|(register, bits)| format!(".reg .{bits}b {register}")).join(", ");
        emit!(self, ".function {shape} @{name}({context}, .reg {shape} %operand) {{");
        self.declare();
        emit!(self, "mov.32b %sum, {index};");
        self.group(|this| this.observe(shape, "%operand"));
        self.initialize();
        if self.one_in(3) {
            self.group(|this| this.recursive_call(name));
        }
        let returned = (!callee.has_barriers).then(|| format!(", {}", self.register(shape)));
        self.block(Place { depth: 1, converged: callee.has_barriers, returned, ..Place::default() }, 7);
        self.group(Self::store_checksum);
        let result = if self.one_in(4) { "%operand".into() } else { self.register(shape) };
        if self.one_in(5) {
            // What LLVM makes of an assertion that holds: the function has a way to run off its end.
            emit!(self, "ucmp.lt.32b %q, %id, {MAX_ITEMS};");
            emit!(self, "return.cond %q, {result};");
        } else {
            emit!(self, "return {result};");
        }
        emit!(self, "}}");
        self.callees.push(callee);
    }

    fn kernel(&mut self, spelling: IdSpelling) {
        self.kernel_head();
        for line in ["ld.param.64b %in, [%input];", "ld.param.64b %out, [%out];", "mov.32b %sum, 0;"] {
            self.group(|this| emit!(this, "{line}"));
        }
        self.group(|this| this.find_ids(spelling));
        self.place =
            Place { converged: true, is_in_kernel: true, returned: Some(String::new()), ..Place::default() };
        if self.has(Feature::Lean) {
            self.lean_body();
        } else {
            self.mixed_body();
        }
        emit!(self, "}}");
    }

    fn kernel_head(&mut self) {
        let sizes = self.range.local_size.map(|size| size.to_string());
        let given = if self.rng.bool() { 3 } else { self.range.dimensions as usize };
        let attribute = match self.one_in(4) {
            true => format!(" .reqd_work_group_size({})", sizes[..given].join(", ")),
            false => String::new(),
        };
        let pointer = format!(".param[8] .addrspace(global) .ptr_align({BUFFER_ALIGN})");
        let local =
            if self.has_shared() { ".param[4] .addrspace(shared) .ptr_align(32) %local, " } else { "" };
        emit!(
            self,
            ".kernel{attribute} @{}({pointer} %input, {pointer} %out, {local}.param[4] %key, .param[{}] %numbers) {{",
            self.name,
            8 * MAX_NUMBERS
        );
        for (register, bits) in CONTEXT {
            emit!(self, ".reg .{bits}b {register};");
        }
        emit!(self, ".reg .32b %x, %y, %z;");
        emit!(self, ".reg .64b %wide;");
        self.declare();
    }

    /// Sets `%x`, `%y`, `%z` and `%id`, and makes seeds of them.
    fn find_ids(&mut self, spelling: IdSpelling) {
        let mut seeds = vec![self.id()];
        match spelling {
            IdSpelling::EnqueuedSize => {
                emit!(self, "umad.32b %x, %groupid.x, %enqueuedlocalsize.x, %localid.x;")
            }
            IdSpelling::Constant(width) => {
                let group = self.of_item("%groupid.x", Type::I32, |item| item.group[0]);
                let local = self.of_item("%localid.x", Type::I32, |item| item.local[0]);
                let first = self.scale(&group, width);
                emit!(self, "mov.32b %x, {};", self.add(&first, &local));
            }
            IdSpelling::Wide => {
                emit!(self, "zext.64b.32b %td, %localid.x;");
                emit!(self, "umad.full.32b %td, %groupid.x, %enqueuedlocalsize.x, %td;");
                emit!(self, "iadd.64b %wide, %td, %globaloffset.x;");
                let offset = self.range.global_offset[0];
                emit!(self, "trunc.32b.64b %x, {};", if offset == 0 { "%wide" } else { "%td" });
                let wide = self.of_item("%wide", Type::I64, |item| offset + item.global[0]);
                seeds.insert(usize::from(self.range.dimensions > 1), wide);
            }
        }
        let dimensions = self.range.dimensions as usize;
        for axis in &AXES[1..dimensions] {
            emit!(self, "umad.32b %{axis}, %groupid.{axis}, %enqueuedlocalsize.{axis}, %localid.{axis};");
        }
        emit!(self, "mov.32b %id, %{};", AXES[dimensions - 1]);
        for axis in AXES[..dimensions - 1].iter().rev() {
            emit!(self, "trunc.32b.64b %u, %globalsize.{axis};");
            emit!(self, "umad.32b %id, %id, %u, %{axis};");
        }
        if dimensions > 1 {
            seeds.push(self.of_item("%x", Type::I32, |item| item.global[0]));
            seeds.push(self.of_item("%y", Type::I32, |item| item.global[1]));
        }
        // With these, a kernel can only just not have its work-groups fused.
        if !self.has(Feature::Fusable) && self.rng.bool() {
            seeds.push(self.of_item("%laneid", Type::I32, |item| item.lane));
            seeds.push(self.of_item("%groupid.x", Type::I32, |item| item.group[0]));
            seeds.push(self.of_item("%localid.x", Type::I32, |item| item.local[0]));
        }
        self.domain = Domain::new(self.items.len(), seeds);
    }

    fn lean_body(&mut self) {
        let sums = self.records_for_sums();
        let body = |this: &mut Self| {
            let is_packed = this.has(Feature::Packed);
            if !is_packed {
                this.group(|this| this.access_array(Access::Load));
            }
            for _ in 0..this.rng.u8(1..=if this.has(Feature::Small) || is_packed { 2 } else { 5 }) {
                this.group(Self::array_statement);
            }
            if !is_packed {
                this.group(|this| this.store_sum(sums));
            }
        };
        if self.has(Feature::Returns) {
            self.group(|this| this.after_early_return(body));
        } else {
            body(self);
        }
    }

    fn mixed_body(&mut self) {
        self.group(|this| emit!(this, "mov.32b %fuel, 4;"));
        self.group(|this| {
            emit!(this, "ld.param.32b %key, [%key];");
            if !this.has(Feature::Fusable) && this.rng.bool() {
                emit!(this, "umad.32b %key, %groupid.x, 0x9e3779b9, %key;");
            }
        });
        self.group(Self::set_up_shared);
        self.group(|this| this.point_to_cell(Space::Global));
        if self.has(Feature::Returns) && self.rng.bool() {
            self.group(Self::range_guard);
        }
        self.initialize();
        let is_small = self.has(Feature::Small);
        for _ in 0..if is_small { 1 } else { 3 } {
            self.block(self.place.clone(), if is_small { 5 } else { 10 });
        }
        self.each_register(|this, shape, register| {
            if !is_small || this.one_in(5) {
                this.observe(shape, register);
            }
        });
        self.group(Self::store_checksum);
    }
}
