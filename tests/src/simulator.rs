//! Runs AMD code objects on `gfx-sim`.

use pisac_interpreter::{Argument, Launch};

const INSTRUCTION_LIMIT: u64 = 20_000_000;

/// The compiler that made a code object. LLVM 22 is not held to the errata found after its release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Producer {
    Pisac,
    Llvm,
}

/// `seed` chooses how waves interleave.
pub fn dispatch(producer: Producer, launch: &Launch, seed: u64) -> gfx_sim::Launch {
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
    dispatch
}

pub fn run(
    object: &gfx_sim::CodeObject,
    producer: Producer,
    launch: &Launch,
    seed: u64,
) -> Result<(Launch, gfx_sim::Stats), String> {
    let dispatch = dispatch(producer, launch, seed);
    let mut finished = launch.clone();
    finished.arguments.extend(finished.printf_buffer.take().map(Argument::Buffer));
    let stats = object.run(&dispatch, &mut finished.arguments).map_err(|error| error.to_string())?;
    if dispatch.gives_printf_buffer {
        finished.printf_buffer = finished.arguments.pop().and_then(|last| last.buffer().map(<[u8]>::to_vec));
    }
    Ok((finished, stats))
}
