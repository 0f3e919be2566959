//! The range and the status codes, said once for the launcher, the header and the bindings.

use pisac_backend::host::{HostType, Scalar};

/// A field of `pisa_range`.
pub struct RangeField {
    pub name: &'static str,
    pub ty: HostType,
    pub offset: u32,
    pub meaning: &'static str,
}

macro_rules! range {
    ($($constant:ident = $offset:literal, $name:literal, $ty:expr, $meaning:literal;)*) => {
        $(pub const $constant: u32 = $offset;)*
        pub const RANGE_FIELDS: &[RangeField] =
            &[$(RangeField { name: $name, ty: $ty, offset: $offset, meaning: $meaning }),*];
    };
}

const U64: HostType = HostType::Scalar(Scalar::U64);
const MEMORY: HostType = HostType::Pointer { to: None, writable: true };

range! {
    WORK_DIM = 0, "work_dim", HostType::Scalar(Scalar::U32),
        "1 to 3. The sizes and offsets of further axes are not read.";
    LOCAL_SIZE = 4, "local_size", HostType::Array(Scalar::U32, 3), "The size of a work-group.";
    GLOBAL_SIZE = 16, "global_size", HostType::Array(Scalar::U64, 3),
        "Need not be a multiple of the local size.";
    GLOBAL_OFFSET = 40, "global_offset", HostType::Array(Scalar::U64, 3), "The value of %globaloffset.";
    PRINTF_BUFFER = 64, "printf_buffer", MEMORY, "The value of %printfbuffer.";
    WORKSPACE = 72, "workspace", MEMORY,
        "Memory for one launch at a time. If it is null, the launch maps what it needs.";
    WORKSPACE_SIZE = 80, "workspace_size", U64, "The size of that memory in bytes.";
    STACK_SIZE = 88, "stack_size", U64,
        "Bytes of stack for the recursive and indirect calls of a sub-group. Zero means 16 MiB.";
    RESERVED = 96, "reserved", HostType::Array(Scalar::U64, 4),
        "Must be zero. Later fields will lie here, and zero will be their default.";
}

pub const RANGE_BYTES: u32 = 128;
pub const DEFAULT_STACK_BYTES: u32 = 16 << 20;

macro_rules! errors {
    ($($variant:ident = $code:literal, $name:literal, $meaning:literal;)*) => {
        /// Why a launch failed. The numbers are part of the ABI.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum LaunchError { $($variant = $code,)* }

        impl LaunchError {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The end of its name in C.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub const fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

errors! {
    Processor = 1, "PROCESSOR", "the processor lacks a feature that the kernel needs";
    Reserved = 2, "RESERVED", "a reserved field of the range is not zero";
    WorkDim = 3, "WORK_DIM", "work_dim is not 1, 2 or 3";
    LocalSize = 4, "LOCAL_SIZE", "a work-group must have 1 to 1024 work-items";
    RequiredSize = 5, "REQUIRED_SIZE", "local_size is not the kernel's .reqd_work_group_size";
    GlobalSize = 6, "GLOBAL_SIZE", "an axis has 2^32 work-groups or more, or its ids pass 2^64";
    SharedSize = 7, "SHARED_SIZE", "a work-group needs more than 64 KiB of shared memory";
    StackSize = 8, "STACK_SIZE", "the stacks of a work-group need 1 GiB or more";
    Workspace = 9, "WORKSPACE", "the workspace is too small";
    OutOfMemory = 10, "OUT_OF_MEMORY", "the system has no memory for a workspace";
    StackOverflow = 11, "STACK_OVERFLOW", "the kernel ran out of stack and was abandoned; raise stack_size";
}
