//! What goes into a launch and what comes out.

pub use pisac_arguments::Argument;

/// One run of a kernel. Each launch starts from the code object's initial data.
#[derive(Debug, Clone)]
pub struct Launch {
    pub kernel: String,
    /// Work-items in each of one to three dimensions. The last work-group of each may be partial.
    pub global_size: Vec<u64>,
    pub local_size: Vec<u32>,
    pub global_offset: [u64; 3],
    /// Whether one more argument, after the explicit ones, is the buffer for `printf`.
    pub gives_printf_buffer: bool,
    /// Chooses how waves interleave.
    pub seed: u64,
    /// Bytes added to each work-item's scratch if the kernel has a dynamic stack.
    pub dynamic_stack: u32,
    /// Wave instructions after which the launch is taken to hang.
    pub instruction_limit: u64,
    /// Whether to check the errata that were published after LLVM 22, whose own code trips them.
    pub later_errata: bool,
}

impl Launch {
    pub const DEFAULT_DYNAMIC_STACK: u32 = 128 << 10;
    pub const DEFAULT_INSTRUCTION_LIMIT: u64 = 500_000_000;

    pub fn new(kernel: &str, global_size: &[u64], local_size: &[u32]) -> Self {
        Self {
            kernel: kernel.to_owned(),
            global_size: global_size.to_vec(),
            local_size: local_size.to_vec(),
            global_offset: [0; 3],
            gives_printf_buffer: false,
            seed: 0,
            dynamic_stack: Self::DEFAULT_DYNAMIC_STACK,
            instruction_limit: Self::DEFAULT_INSTRUCTION_LIMIT,
            later_errata: false,
        }
    }
}

/// A dispatch as a real runtime made it. Nothing is added to it, so the kernel gets what a GPU would.
#[derive(Debug, Clone)]
pub struct Packet {
    /// That of the kernel's descriptor.
    pub symbol: String,
    /// An `hsa_kernel_dispatch_packet_t`. Its addresses are not used.
    pub bytes: [u8; 64],
    pub kernarg: Vec<u8>,
}

/// Global memory at the address that a real runtime gave it.
#[derive(Debug, Clone)]
pub struct Mapping {
    pub address: u64,
    pub bytes: Vec<u8>,
}

/// What a launch executed and occupied.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stats {
    /// Wave instructions executed, without `s_nop`, `s_delay_alu` and `s_clause`.
    pub instructions: u64,
    /// Those of `instructions` that wait for a counter or an ALU.
    pub waits: u64,
    /// Those of `instructions` that run on the vector ALU.
    pub vector_alu: u64,
    /// Those of `instructions` that access memory, LDS included.
    pub memory: u64,
    pub waves: u64,
    pub vgprs: u32,
    pub sgprs: u32,
    /// Fixed scratch bytes for each work-item.
    pub scratch: u32,
    /// LDS bytes for each work-group, dynamic ones included.
    pub lds: u32,
}
