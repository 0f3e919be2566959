//! Runs AMD code objects on `gfx-sim`, which shares no type with the compiler.

use pisac_ir::interpret::{Argument, Launch};

const INSTRUCTION_LIMIT: u64 = 20_000_000;

/// The compiler that made a code object. LLVM 22 is not held to the errata found after its release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Producer {
    Pisac,
    Llvm,
}

/// `seed` chooses how waves interleave.
pub fn run(
    object: &gfx_sim::CodeObject,
    producer: Producer,
    launch: &Launch,
    seed: u64,
) -> Result<(Launch, gfx_sim::Stats), String> {
    let (range, dimensions) = (launch.range, launch.range.dimensions as usize);
    let mut dispatch = gfx_sim::Launch::new(
        &launch.kernel,
        &range.global_size[..dimensions],
        &range.local_size[..dimensions],
    );
    dispatch.global_offset = range.global_offset;
    dispatch.seed = seed;
    dispatch.later_errata = producer == Producer::Pisac;
    dispatch.gives_printf_buffer = launch.printf_buffer.is_some();
    dispatch.instruction_limit = INSTRUCTION_LIMIT;
    let convert = |argument| match argument {
        Argument::Value(bytes) => gfx_sim::Argument::Value(bytes),
        Argument::Buffer(bytes) => gfx_sim::Argument::Buffer(bytes),
        Argument::Shared(size) => gfx_sim::Argument::Shared(size),
    };
    let mut arguments: Vec<_> = launch.arguments.iter().cloned().map(convert).collect();
    arguments.extend(launch.printf_buffer.clone().map(gfx_sim::Argument::Buffer));
    let stats = object.run(&dispatch, &mut arguments).map_err(|error| error.to_string())?;
    let mut finished = launch.clone();
    if let Some(gfx_sim::Argument::Buffer(bytes)) = arguments.get(launch.arguments.len()) {
        finished.printf_buffer = Some(bytes.clone());
    }
    for (ours, theirs) in finished.arguments.iter_mut().zip(arguments) {
        if let gfx_sim::Argument::Buffer(bytes) = theirs {
            *ours = Argument::Buffer(bytes);
        }
    }
    Ok((finished, stats))
}
