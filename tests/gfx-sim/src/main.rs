//! The `gfx-sim` command: runs one kernel of a code object.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use gfx_sim::{Argument, CodeObject, Launch, Stats};

/// Runs a kernel of an AMD GPU code object, and stops at anything that is not sure to work on a GPU.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// The code object
    file: PathBuf,
    /// The kernel to run
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// Work-items in each dimension
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',', required = true)]
    global: Vec<u64>,
    /// Work-items of a work-group in each dimension
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',', required = true)]
    local: Vec<u32>,
    /// The first global id in each dimension
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_offset, default_value = "0")]
    offset: [u64; 3],
    /// Fills the next parameter: hex:BYTES, buf:PATH or shared:SIZE
    #[arg(long = "arg", value_name = "ARG", value_parser = parse_argument)]
    arguments: Vec<ArgumentSource>,
    /// Writes the buffer of an argument, counted from 0, after the run
    #[arg(long, value_name = "INDEX=PATH", value_parser = parse_save)]
    save: Vec<(usize, PathBuf)>,
    /// Writes counts of instructions and registers as JSON
    #[arg(long, value_name = "PATH")]
    stats: Option<PathBuf>,
    /// Chooses how waves interleave
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Bytes of each work-item's dynamic stack
    #[arg(long, value_name = "BYTES", default_value_t = Launch::DEFAULT_DYNAMIC_STACK)]
    stack: u32,
    /// Instructions after which the kernel is taken to hang
    #[arg(long, value_name = "COUNT", default_value_t = Launch::DEFAULT_INSTRUCTION_LIMIT)]
    limit: u64,
    /// Also checks the errata that were published after LLVM 22
    #[arg(long)]
    later_errata: bool,
}

#[derive(Clone)]
enum ArgumentSource {
    Given(Argument),
    File(PathBuf),
}

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn parse_offset(text: &str) -> Outcome<[u64; 3]> {
    let mut offset = [0; 3];
    for (axis, number) in text.split(',').enumerate() {
        *offset.get_mut(axis).ok_or("there are only three dimensions")? = number.parse()?;
    }
    Ok(offset)
}

fn parse_argument(text: &str) -> Outcome<ArgumentSource> {
    Ok(match text.split_once(':') {
        Some(("buf", path)) => ArgumentSource::File(path.into()),
        Some(("shared", size)) => ArgumentSource::Given(Argument::Shared(size.parse()?)),
        Some(("hex", digits))
            if digits.len() % 2 == 0 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()) =>
        {
            let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16));
            ArgumentSource::Given(Argument::Value(bytes.collect::<Result<_, _>>()?))
        }
        _ => return Err("expected hex:BYTES, buf:PATH or shared:SIZE".into()),
    })
}

fn parse_save(text: &str) -> Outcome<(usize, PathBuf)> {
    let (index, path) = text.split_once('=').ok_or("expected INDEX=PATH")?;
    Ok((index.parse()?, path.into()))
}

fn read(path: &Path) -> Outcome<Vec<u8>> {
    Ok(std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

fn write(path: &Path, bytes: &[u8]) -> Outcome<()> {
    Ok(std::fs::write(path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

fn to_json(stats: Stats) -> serde_json::Value {
    let Stats { instructions, waits, vector_alu, memory, waves, vgprs, sgprs, scratch, lds } = stats;
    serde_json::json!({
        "instructions": instructions, "waits": waits, "vector_alu": vector_alu, "memory": memory, "waves": waves,
        "vgprs": vgprs, "sgprs": sgprs, "scratch": scratch, "lds": lds,
    })
}

fn simulate(options: Options) -> Outcome<()> {
    let object = CodeObject::load(&read(&options.file)?)?;
    let arguments = options.arguments.into_iter().map(|source| match source {
        ArgumentSource::Given(argument) => Ok(argument),
        ArgumentSource::File(path) => read(&path).map(Argument::Buffer),
    });
    let mut arguments = arguments.collect::<Outcome<Vec<_>>>()?;
    let launch = Launch {
        global_offset: options.offset,
        seed: options.seed,
        dynamic_stack: options.stack,
        instruction_limit: options.limit,
        later_errata: options.later_errata,
        ..Launch::new(&options.kernel, &options.global, &options.local)
    };
    let stats = object.run(&launch, &mut arguments)?;
    for (index, path) in &options.save {
        match arguments.get(*index) {
            Some(Argument::Buffer(bytes)) => write(path, bytes)?,
            _ => return Err(format!("argument {index} is not a buffer").into()),
        }
    }
    options.stats.map_or(Ok(()), |path| write(&path, format!("{:#}\n", to_json(stats)).as_bytes()))
}

fn main() -> ExitCode {
    match simulate(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("gfx-sim: {error}");
            ExitCode::FAILURE
        }
    }
}
