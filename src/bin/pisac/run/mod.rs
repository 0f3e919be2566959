//! `pisac run`: interprets one kernel.

mod npy;
mod progress;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use pisac::internal;
use pisac_ir::interpret::notation::{Element, MAX_BYTES, check_size, parse_argument};
use pisac_ir::interpret::{self, Argument, Launch, Options, Range};
use pisac_ir::{Diagnostic, Loc, Module};

use crate::Inputs;
use crate::console::{self, Console, Failure};
use progress::Progress;

/// The most elements of a buffer that are shown unasked.
const PREVIEW: usize = 256;
const LINE_WIDTH: usize = 100;

const ARGUMENT_HELP: &str = "\
Arguments, one for each kernel parameter in order:
  f32:1.5          a scalar; several values fill a vector or a struct
  hex:0000c03f     the parameter's bytes, in memory order
  list:i32:1,2,3   a buffer; an item may be a range (0..8) or repeated (7*100)
  zeros:f32:1024   a buffer of 1024 zeros
  buf:PATH         a buffer with the bytes of a file, or the array of a .npy file
  shared:256       256 bytes of shared memory for each work-group

Types: u8 u16 u32 u64, i8 i16 i32 i64, bf16 f16 f32 f64, and x8 x16 x32 x64 for hexadecimal.
Without --save or --print, the buffers of zeros and the buffers that changed are shown.";

#[derive(Args)]
#[command(after_help = ARGUMENT_HELP)]
pub struct Run {
    #[command(flatten)]
    inputs: Inputs,
    /// The kernel to run; needed if there are several.
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of work-items.
    #[arg(long, value_name = "X[,Y[,Z]]", required = true, value_delimiter = ',')]
    global: Vec<u64>,
    /// The size of a work-group; by default what the kernel requires, or 32.
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    local: Vec<u32>,
    /// The value of %globaloffset.
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',')]
    offset: Vec<u64>,
    /// The next argument; see below.
    #[arg(long = "arg", value_name = "ARG")]
    arguments: Vec<String>,
    /// Write the buffer of an argument, counted from 0; as an array if PATH ends in .npy.
    #[arg(long, value_name = "INDEX=PATH", value_parser = parse_save)]
    save: Vec<(usize, PathBuf)>,
    /// Show the whole buffer of an argument.
    #[arg(long, value_name = "INDEX[=TYPE]", value_parser = parse_print)]
    print: Vec<(usize, Option<Element>)>,
    /// Give %printfbuffer so many zero bytes, and show them afterwards.
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1..=1 << 30))]
    printf_buffer: Option<u32>,
    /// Stop a work-group after so many steps; a step is one operation of one sub-group.
    #[arg(long, value_name = "STEPS", default_value_t = Options::DEFAULT_STEP_LIMIT)]
    step_limit: u64,
    /// Warn of conversions to integers that are invalid or inexact.
    #[arg(long)]
    float_exceptions: bool,
}

fn parse_index(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| format!("`{text}` is not the index of an argument"))
}

fn parse_save(text: &str) -> Result<(usize, PathBuf), String> {
    let (index, path) = text.split_once('=').ok_or("expected INDEX=PATH")?;
    Ok((parse_index(index)?, path.into()))
}

fn parse_print(text: &str) -> Result<(usize, Option<Element>), String> {
    match text.split_once('=') {
        Some((index, element)) => Ok((parse_index(index)?, Some(element.parse()?))),
        None => Ok((parse_index(text)?, None)),
    }
}

fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "npy")
}

/// An argument as it was given.
struct Given {
    argument: Argument,
    element: Element,
    /// That of a `.npy` file.
    shape: Option<Vec<usize>>,
}

impl Given {
    fn read(text: &str) -> Result<Self, Failure> {
        let Some(path) = text.strip_prefix("buf:").map(Path::new) else {
            let (argument, element) =
                parse_argument(text).map_err(|why| Failure::Usage(format!("--arg {text}: {why}")))?;
            return Ok(Self { argument, element: element.unwrap_or(Element::X8), shape: None });
        };
        let unreadable = |why: String| Failure::Other(format!("cannot read {}: {why}", path.display()));
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| error.to_string()).and_then(check_size).map_err(unreadable)?;
        if !is_npy(path) {
            return Ok(Self { argument: Argument::Buffer(bytes), element: Element::X8, shape: None });
        }
        let npy::Array { element, shape, bytes } = npy::decode(&bytes).map_err(unreadable)?;
        Ok(Self { argument: Argument::Buffer(bytes), element, shape: Some(shape) })
    }
}

fn buffer(argument: &Argument) -> Option<&[u8]> {
    match argument {
        Argument::Buffer(bytes) => Some(bytes),
        _ => None,
    }
}

impl Run {
    pub fn execute(self, console: &Console) -> Result<(), Failure> {
        let given = self.arguments.iter().map(|text| Given::read(text)).collect::<Result<Vec<_>, _>>()?;
        self.check_usage(&given)?;
        let sources = self.inputs.read();
        let (module, warnings) = internal::load(&sources)?;
        console.show(&warnings);

        let mut launch = self.launch(&module, &given)?;
        let options = Options {
            step_limit: self.step_limit,
            float_exceptions: self.float_exceptions,
            ..Options::default()
        };
        let mut progress = Progress::start();
        let outcome = interpret::run_with_progress(&module, &mut launch, options, move |done, total| {
            progress.update(done, total)
        });
        let outcome = outcome.map_err(|fault| internal::error(&sources, &fault))?;

        let undefined = outcome.undefined_outputs.iter().map(|(index, offset)| {
            Diagnostic::warning(
                Loc::NONE,
                format!("byte {offset} of argument {index} holds a value that was never written"),
            )
        });
        for warning in outcome.warnings.iter().cloned().chain(undefined) {
            console.show(internal::error(&sources, &warning).diagnostics());
        }
        self.save_buffers(&launch, &given)?;
        console::write(None, self.results(&launch, &given).as_bytes())
    }

    fn check_usage(&self, given: &[Given]) -> Result<(), Failure> {
        if self.global.len() > 3 || self.local.len().max(self.offset.len()) > self.global.len() {
            return Err(Failure::Usage(
                "--global takes up to three sizes, and --local and --offset no more than it has".into(),
            ));
        }
        let mut named = self.save.iter().map(|save| save.0).chain(self.print.iter().map(|print| print.0));
        match named.find(|&index| given.get(index).and_then(|given| buffer(&given.argument)).is_none()) {
            Some(index) => {
                Err(Failure::Usage(format!("argument {index} is not a buffer; the first is number 0")))
            }
            None => Ok(()),
        }
    }

    fn launch(&self, module: &Module, given: &[Given]) -> Result<Launch, Failure> {
        let names: Vec<_> = module.kernels().map(|(_, function, _)| function.name.as_str()).collect();
        let name = match (&self.kernel, &names[..]) {
            (Some(name), _) => name.strip_prefix('@').unwrap_or(name),
            (None, [only]) => only,
            (None, []) => return Err(Failure::Other("the program has no kernel".into())),
            (None, _) => {
                return Err(Failure::Usage(format!("choose a kernel with --kernel: {}", names.join(", "))));
            }
        };
        let kernel = module.kernels().find(|(_, function, _)| function.name == name);
        let default =
            kernel.and_then(|(.., kernel)| kernel.required_size).unwrap_or([pisac_ir::SUBGROUP_SIZE, 1, 1]);
        let local = if self.local.is_empty() { &default[..self.global.len()] } else { &self.local };
        Ok(Launch {
            kernel: name.into(),
            range: Range::new(&self.global, local, &self.offset),
            arguments: given.iter().map(|given| given.argument.clone()).collect(),
            printf_buffer: self.printf_buffer.map(|size| vec![0; size as usize]),
        })
    }

    fn save_buffers(&self, launch: &Launch, given: &[Given]) -> Result<(), Failure> {
        self.save.iter().try_for_each(|&(index, ref path)| {
            let bytes = buffer(&launch.arguments[index]).unwrap_or_default();
            if !is_npy(path) {
                return console::write(Some(path), bytes);
            }
            let Given { element, shape, .. } = &given[index];
            let flat = [bytes.len() / element.bytes()];
            console::write(Some(path), &npy::encode(*element, shape.as_deref().unwrap_or(&flat), bytes))
        })
    }

    fn results(&self, launch: &Launch, given: &[Given]) -> String {
        let show = |index: usize, element: Option<Element>, most| {
            let bytes = buffer(&launch.arguments[index]).unwrap_or_default();
            table(&format!("argument {index}"), element.unwrap_or(given[index].element), bytes, most)
        };
        let is_output = |&index: &usize| {
            self.arguments[index].starts_with("zeros:") || launch.arguments[index] != given[index].argument
        };
        let buffers: String = if self.print.is_empty() && self.save.is_empty() {
            (0..given.len()).filter(is_output).map(|index| show(index, None, PREVIEW)).collect()
        } else {
            self.print.iter().map(|&(index, element)| show(index, element, usize::MAX)).collect()
        };
        let printf =
            launch.printf_buffer.as_ref().map(|bytes| table("printf buffer", Element::X8, bytes, usize::MAX));
        buffers + &printf.unwrap_or_default()
    }
}

/// The first `most` elements in aligned rows, each after the index of its first.
fn table(title: &str, element: Element, bytes: &[u8], most: usize) -> String {
    let count = element.split(bytes).len();
    let cells: Vec<_> = element.split(bytes).take(most).map(|bits| element.show(bits)).collect();
    let width = cells.iter().map(String::len).max().unwrap_or(0) + 1;
    let columns = 1 << (LINE_WIDTH / width).min(16).ilog2();
    let margin = cells.len().to_string().len();
    let mut text = format!("{title}: {element}[{count}]\n");
    for (row, cells) in cells.chunks(columns).enumerate() {
        let cells: String = cells.iter().map(|cell| format!("{cell:>width$}")).collect();
        text += &format!("  {:margin$}:{cells}\n", row * columns);
    }
    if count > most {
        text += &format!("  and {} more, which --print shows\n", count - most);
    }
    text
}
