//! What the host asks for: a kernel, a range and arguments.

use pisac_ir::{Diagnostic, Kernel, KernelParam, Loc, MAX_SHARED_BYTES, MAX_WORK_GROUP_SIZE, Module, Space};

pub use pisac_arguments::Argument;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub kernel: String,
    pub range: Range,
    pub arguments: Vec<Argument>,
    /// The memory at `%printfbuffer`, which is null without it.
    pub printf_buffer: Option<Vec<u8>>,
}

/// Unused dimensions have sizes of 1 and an offset of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub dimensions: u32,
    pub global_size: [u64; 3],
    pub local_size: [u32; 3],
    pub global_offset: [u64; 3],
}

/// It prints as `work-item 4,1 of work-group 0,0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkItem {
    pub local_id: [u64; 3],
    pub group_id: [u64; 3],
    dimensions: u32,
}

impl std::fmt::Display for WorkItem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let show = |point: [u64; 3]| point.map(|id| id.to_string())[..self.dimensions as usize].join(",");
        write!(f, "work-item {} of work-group {}", show(self.local_id), show(self.group_id))
    }
}

/// The coordinates of element `index` of a box, counted x first.
pub(crate) fn coordinates(index: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [index % x, index / x % y, index / x / y]
}

impl Range {
    /// A range with as many dimensions as `global` has. Missing local sizes are 1, and offsets 0.
    pub fn new(global: &[u64], local: &[u32], offset: &[u64]) -> Self {
        fn padded<T: Copy>(given: &[T], default: T) -> [T; 3] {
            std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(default))
        }
        Self {
            dimensions: global.len() as u32,
            global_size: padded(global, 1),
            local_size: padded(local, 1),
            global_offset: padded(offset, 0),
        }
    }

    pub fn group_counts(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.global_size[axis].div_ceil(self.local_size[axis].into()))
    }

    pub(crate) fn total_groups(&self) -> u64 {
        self.group_counts().into_iter().fold(1, u64::saturating_mul)
    }

    /// The actual size, which is smaller at the end of the range.
    pub(crate) fn group_size(&self, group_id: [u64; 3]) -> [u64; 3] {
        std::array::from_fn(|axis| {
            let full = u64::from(self.local_size[axis]);
            full.min(self.global_size[axis] - group_id[axis] * full)
        })
    }

    /// Both indices count with x fastest.
    pub(crate) fn work_item(&self, group: u64, item: u32) -> WorkItem {
        let group_id = coordinates(group, self.group_counts());
        let local_id = coordinates(item.into(), self.group_size(group_id));
        WorkItem { local_id, group_id, dimensions: self.dimensions }
    }

    fn check(&self, kernel: &Kernel) -> Result<(), String> {
        let items: u128 = self.local_size.into_iter().map(u128::from).product();
        if !(1..=3).contains(&self.dimensions) {
            return Err(format!("a range has 1 to 3 dimensions, not {}", self.dimensions));
        }
        if !(1..=MAX_WORK_GROUP_SIZE.into()).contains(&items) {
            return Err(format!("a work-group has 1 to {MAX_WORK_GROUP_SIZE} work-items, not {items}"));
        }
        if self.group_counts().into_iter().any(|count| count > u32::MAX.into()) {
            return Err(format!("a range has at most {} work-groups in each dimension", u32::MAX));
        }
        match kernel.required_size {
            Some([x, y, z]) if [x, y, z] != self.local_size => {
                Err(format!("the kernel requires a local size of {x},{y},{z}"))
            }
            _ => Ok(()),
        }
    }
}

fn check_argument(argument: &Argument, param: &KernelParam) -> Result<(), String> {
    let size = param.size;
    match (argument, param.pointee) {
        (Argument::Shared(bytes), Some(Space::Shared)) if *bytes > MAX_SHARED_BYTES => {
            Err(format!("can have at most {MAX_SHARED_BYTES} bytes of shared memory"))
        }
        (Argument::Shared(_), Some(Space::Shared)) => Ok(()),
        (_, Some(Space::Shared)) => Err("takes shared memory".into()),
        (Argument::Shared(_), _) => Err("does not point to shared memory".into()),
        (Argument::Buffer(_), _) if size != 8 => {
            Err(format!("has {size} bytes, so it cannot point to a buffer"))
        }
        (Argument::Value(bytes), _) if bytes.len() != size as usize => {
            Err(format!("has {size} bytes, but its argument has {}", bytes.len()))
        }
        _ => Ok(()),
    }
}

impl Launch {
    /// Finds the kernel, and checks that the range and the arguments suit it.
    pub(crate) fn check(&self, module: &Module) -> Result<pisac_ir::Func, Diagnostic> {
        let name = &self.kernel;
        let Some((id, function, kernel)) = module.kernels().find(|(_, function, _)| function.name == *name)
        else {
            let names: Vec<_> =
                module.kernels().take(20).map(|(_, function, _)| function.name.as_str()).collect();
            let help = if names.is_empty() {
                "the program has none".into()
            } else {
                format!("the program has: {}", names.join(", "))
            };
            return Err(
                Diagnostic::error(Loc::NONE, format!("there is no kernel named `{name}`")).with_help(help)
            );
        };
        let error = |message| Diagnostic::error(function.loc, message);
        self.range.check(kernel).map_err(error)?;
        let (wanted, given) = (kernel.params.len(), self.arguments.len());
        if wanted != given {
            return Err(error(format!("the number of arguments is {given}, but `{name}` takes {wanted}")));
        }
        for (index, (argument, param)) in self.arguments.iter().zip(&kernel.params).enumerate() {
            check_argument(argument, param)
                .map_err(|why| error(format!("parameter {index}, `%{}`, {why}", param.name)))?;
        }
        Ok(id)
    }
}
