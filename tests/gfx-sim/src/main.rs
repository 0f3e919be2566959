//! The `gfx-sim` command: runs one kernel of a code object.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use gfx_sim::{Argument, CodeObject, Launch, Stats};
use pisac_arguments::{Save, buffer_at};

/// Runs a kernel of an AMD GPU code object, and stops at anything that is not sure to work on a GPU.
#[derive(Parser)]
#[command(version, after_help = pisac_arguments::HELP)]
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
    /// Fills the next parameter; see below
    #[arg(long = "arg", value_name = "ARG")]
    arguments: Vec<String>,
    /// Writes the buffer of an argument, counted from 0; as an array if PATH ends in .npy
    #[arg(long, value_name = "INDEX=PATH")]
    save: Vec<Save>,
    /// Writes counts of instructions and registers as JSON
    #[arg(long, value_name = "PATH")]
    stats: Option<PathBuf>,
    /// Writes a line for each wave, with the address of each instruction that it executed
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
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

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn parse_offset(text: &str) -> Outcome<[u64; 3]> {
    let mut offset = [0; 3];
    for (axis, number) in text.split(',').enumerate() {
        *offset.get_mut(axis).ok_or("there are only three dimensions")? = number.parse()?;
    }
    Ok(offset)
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

fn run_with_trace(
    object: &CodeObject,
    launch: &Launch,
    arguments: &mut [Argument],
    path: &Path,
) -> Outcome<Stats> {
    let unwritable = |error| format!("cannot write {}: {error}", path.display());
    let mut file = BufWriter::new(File::create(path).map_err(unwritable)?);
    let mut written = Ok(());
    let stats = object.run_with_trace(launch, arguments, &mut |addresses| {
        let words: Vec<_> = addresses.iter().map(|address| format!("{address:x}")).collect();
        if written.is_ok() {
            written = writeln!(file, "{}", words.join(" "));
        }
    })?;
    written.and_then(|()| file.flush()).map_err(unwritable)?;
    Ok(stats)
}

fn simulate(options: Options) -> Outcome<()> {
    let given = options.arguments.iter().map(|text| pisac_arguments::read(text));
    let (mut arguments, layouts): (Vec<_>, Vec<_>) = given.collect::<Result<_, _>>()?;
    for save in &options.save {
        buffer_at(&arguments, save.index)?;
    }
    let object = CodeObject::load(&read(&options.file)?)?;
    let launch = Launch {
        global_offset: options.offset,
        seed: options.seed,
        dynamic_stack: options.stack,
        instruction_limit: options.limit,
        later_errata: options.later_errata,
        ..Launch::new(&options.kernel, &options.global, &options.local)
    };
    let stats = match &options.trace {
        Some(path) => run_with_trace(&object, &launch, &mut arguments, path)?,
        None => object.run(&launch, &mut arguments)?,
    };
    for save in &options.save {
        write(&save.path, &save.contents(buffer_at(&arguments, save.index)?, &layouts[save.index]))?;
    }
    options.stats.map_or(Ok(()), |path| write(&path, format!("{:#}\n", to_json(stats)).as_bytes()))
}

fn main() -> ExitCode {
    match simulate(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("gfx-sim: {error}");
            let is_usage = matches!(error.downcast_ref(), Some(pisac_arguments::Error::Usage(_)));
            ExitCode::from(if is_usage { 2 } else { 1 })
        }
    }
}
