//! `pisac run`: interprets one kernel.

mod progress;
mod types;
mod watch;

use clap::Args;
use pisac::internal;
use pisac_arguments::{Element, Layout, Save, buffer_at, parse_index};
use pisac_backend::host::{Signature, typed_kernels};
use pisac_interpreter::{Argument, Launch, Options, Range};
use pisac_ir::Module;

use crate::console::{self, Console, Failure};
use crate::{Inputs, Warnings};
use watch::{Display, Tracing};

/// The most elements of a buffer that are shown unasked.
const PREVIEW: usize = 256;
const LINE_WIDTH: usize = 100;

const OUTPUT_HELP: &str =
    "Without --save or --print, the buffers of zeros and the buffers that changed are shown.";

#[derive(Args)]
#[command(after_help = format!("{}\n{OUTPUT_HELP}", pisac_arguments::HELP))]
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
    /// Check the arguments against these types, as in 'saxpy(u32, f32, *const f32, *mut f32)'.
    #[arg(long)]
    signature: Vec<Signature>,
    /// Write the buffer of an argument, counted from 0; as an array if PATH ends in .npy.
    #[arg(long, value_name = "INDEX=PATH")]
    save: Vec<Save>,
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
    /// Do not look for data races, which saves time and memory.
    #[arg(long)]
    no_races: bool,
    #[command(flatten)]
    tracing: Tracing,
    /// Show how often each line ran, and with what share of a sub-group's lanes.
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    warnings: Warnings,
}

fn parse_print(text: &str) -> Result<(usize, Option<Element>), String> {
    match text.split_once('=') {
        Some((index, element)) => Ok((parse_index(index)?, Some(element.parse()?))),
        None => Ok((parse_index(text)?, None)),
    }
}

impl From<pisac_arguments::Error> for Failure {
    fn from(error: pisac_arguments::Error) -> Self {
        match error {
            pisac_arguments::Error::Usage(message) => Self::Usage(message),
            pisac_arguments::Error::File(message) => Self::Other(message),
        }
    }
}

impl Run {
    pub fn execute(self, console: &Console) -> Result<(), Failure> {
        let read = self.arguments.iter().map(|text| pisac_arguments::read(text));
        let (given, layouts): (Vec<_>, Vec<_>) = read.collect::<Result<_, _>>()?;
        self.check_usage(&given)?;
        let sources = self.inputs.read();
        let map = internal::source_map(&sources);
        let (program, warnings) = internal::load_to_run(&sources, &|loc| self.tracing.watches(map, loc))?;
        self.warnings.handle(&warnings, console)?;

        let mut launch = self.launch(&program.module, &given)?;
        self.tracing.check(map, &program, &launch.range)?;
        let kernels =
            typed_kernels(&program.module, &self.signature).map_err(|fault| Failure::Usage(fault.message))?;
        let kernel = kernels.iter().find(|kernel| kernel.function.name == launch.kernel);
        let types = kernel.map_or(&[][..], |kernel| &kernel.types);
        types::check(types, &layouts)?;
        let options = Options {
            read_only: types::read_only(types),
            step_limit: self.step_limit,
            float_exceptions: self.float_exceptions,
            races: !self.no_races,
            ..Options::default()
        };
        let mut display = Display::new(&self.tracing, map);
        let outcome = pisac_interpreter::run_annotated(
            &program.module,
            &program.annotations,
            &mut launch,
            options,
            &mut display,
        );
        display.finish()?;
        // After a fault too, since the counts show where a run hangs.
        if self.profile {
            console::write(None, watch::profile(map, &outcome.profile).as_bytes())?;
        }
        self.warnings.handle(&internal::resolve(&sources, &outcome)?, console)?;

        for save in &self.save {
            let buffer = buffer_at(&launch.arguments, save.index)?;
            console::write(Some(&save.path), &save.contents(buffer, &layouts[save.index]))?;
        }
        console::write(None, self.results(&launch, &given, &layouts).as_bytes())
    }

    fn check_usage(&self, given: &[Argument]) -> Result<(), Failure> {
        if self.global.len() > 3 || self.local.len().max(self.offset.len()) > self.global.len() {
            return Err(Failure::Usage(
                "--global takes up to three sizes, and --local and --offset no more than it has".into(),
            ));
        }
        for index in self.save.iter().map(|save| save.index).chain(self.print.iter().map(|print| print.0)) {
            buffer_at(given, index)?;
        }
        Ok(())
    }

    fn launch(&self, module: &Module, given: &[Argument]) -> Result<Launch, Failure> {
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
            arguments: given.to_vec(),
            printf_buffer: self.printf_buffer.map(|size| vec![0; size as usize]),
        })
    }

    fn results(&self, launch: &Launch, given: &[Argument], layouts: &[Layout]) -> String {
        let show = |index: usize, element: Option<Element>, most| {
            let bytes = launch.arguments[index].buffer().unwrap_or_default();
            table(&format!("argument {index}"), element.unwrap_or(layouts[index].element), bytes, most)
        };
        let is_output = |&index: &usize| {
            self.arguments[index].starts_with("zeros:") || launch.arguments[index] != given[index]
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
