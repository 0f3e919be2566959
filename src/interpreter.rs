//! The reference interpreter, on slices.

use std::fmt;

use pisac_frontend::Purpose;
use pisac_interpreter::{Argument, Launch, Options, Range};

use crate::bug::contained;
use crate::scalar::{Scalar, Slice, bytes_of};
use crate::{Diagnostic, Error, Sources};

/// Runs one kernel on the reference interpreter, on any host.
///
/// The kernel reaches no memory but its own and the slices that it is given. What would be undefined
/// behaviour on a target is a [`Diagnostic`] here, with the source line and the work-item.
///
/// Give an argument for each parameter, in order, and then [`run`](Self::run):
///
/// ```
/// use pisac::{Interpreter, Sources};
///
/// let mut sources = Sources::new();
/// sources.text("scale.pisa", "
///     .kernel @scale(.param[8] .addrspace(global) %data, .param[4] %by) {
///         .reg .64b %at;
///         .reg .32b %x, %factor;
///         ld.param.64b %at, [%data];
///         ld.param.32b %factor, [%by];
///         umad.full.32b %at, %localid.x, 4, %at;
///         ld.global.32b %x, [%at];
///         fmul.f %x, %x, %factor;
///         st.global.32b [%at], %x;
///     }");
/// let mut data = [1f32, 2.0, 3.0];
/// let outcome = Interpreter::new(&sources, "scale").buffer(&mut data).value(2.5f32).run([3], [3])?;
/// assert!(outcome.warnings.is_empty());
/// assert_eq!(data, [2.5, 5.0, 7.5]);
///
/// let error = Interpreter::new(&sources, "scale").buffer(&mut data).value(2.5f32).run([4], [4]).unwrap_err();
/// assert!(error.diagnostics()[0].message.starts_with("out-of-bounds"));
/// # Ok::<(), pisac::Error>(())
/// ```
#[must_use = "nothing happens until `run`"]
pub struct Interpreter<'a> {
    sources: Sources,
    kernel: String,
    arguments: Vec<Given<'a>>,
    global_offset: [u64; 3],
    options: Options,
    warnings_are_errors: bool,
}

enum Given<'a> {
    Copied(Argument),
    Borrowed(Slice<'a>),
}

/// What a run that reached its end has to say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Data races, and values in a buffer that were never written. Warnings about the source itself come
    /// from [`Sources::check`].
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Interpreter<'a> {
    /// For the kernel with this name, without its `@`. What is wrong with the sources, the name or the
    /// arguments is reported by [`run`](Self::run).
    pub fn new(sources: &Sources, kernel: impl Into<String>) -> Self {
        Self {
            sources: sources.clone(),
            kernel: kernel.into(),
            arguments: Vec::new(),
            global_offset: [0; 3],
            options: Options::default(),
            warnings_are_errors: false,
        }
    }

    /// Passes a number, which must have the size of the parameter.
    pub fn value<T: Scalar>(&mut self, value: T) -> &mut Self {
        self.values(&[value])
    }

    /// Passes several numbers as one parameter: a vector, or the bytes of a struct.
    pub fn values<T: Scalar>(&mut self, values: &[T]) -> &mut Self {
        self.arguments.push(Given::Copied(Argument::Value(bytes_of(values))));
        self
    }

    /// Passes the address of a copy of `data`. To write it is a fault.
    pub fn input<T: Scalar>(&mut self, data: &[T]) -> &mut Self {
        self.options.read_only.push(self.arguments.len());
        self.arguments.push(Given::Copied(Argument::Buffer(bytes_of(data))));
        self
    }

    /// Passes the address of `data`, which the kernel may read and write.
    pub fn buffer<T: Scalar>(&mut self, data: &'a mut [T]) -> &mut Self {
        self.arguments.push(Given::Borrowed(T::erase(data)));
        self
    }

    /// Gives an `.addrspace(shared)` parameter so many bytes in each work-group.
    pub fn shared(&mut self, bytes: u32) -> &mut Self {
        self.arguments.push(Given::Copied(Argument::Shared(bytes)));
        self
    }

    /// Sets `%globaloffset`, which is otherwise zero.
    pub fn global_offset(&mut self, offset: [u64; 3]) -> &mut Self {
        self.global_offset = offset;
        self
    }

    /// Data races are looked for unless this turns it off, which saves time and memory.
    pub fn detect_races(&mut self, wanted: bool) -> &mut Self {
        self.options.races = wanted;
        self
    }

    /// Makes it a fault for a work-group to take more steps, in place of 100,000,000. A step is roughly
    /// one instruction of one sub-group.
    pub fn step_limit(&mut self, steps: u64) -> &mut Self {
        self.options.step_limit = steps;
        self
    }

    /// Makes a run fail if its [`Outcome`] would have a warning.
    pub fn warnings_are_errors(&mut self, wanted: bool) -> &mut Self {
        self.warnings_are_errors = wanted;
        self
    }

    /// Runs so many work-items, in work-groups of `local_size`, along 1 to 3 axes.
    ///
    /// The buffers change only if it succeeds. Each run starts from the initial values of the program's
    /// variables.
    pub fn run<const AXES: usize>(
        &mut self,
        global_size: [u64; AXES],
        local_size: [u32; AXES],
    ) -> Result<Outcome, Error> {
        let range = Range::new(&global_size, &local_size, &self.global_offset[..AXES.min(3)]);
        contained(|| self.run_range(range))
    }

    fn run_range(&mut self, range: Range) -> Result<Outcome, Error> {
        let (program, _) = self.sources.load(Purpose::Run)?;
        let arguments = self.arguments.iter().map(|given| match given {
            Given::Copied(argument) => argument.clone(),
            Given::Borrowed(buffer) => Argument::Buffer(buffer.bytes()),
        });
        let mut launch = Launch {
            kernel: self.kernel.clone(),
            range,
            arguments: arguments.collect(),
            printf_buffer: None,
        };
        let outcome = pisac_interpreter::run_annotated(
            &program.module,
            &program.annotations,
            &mut launch,
            self.options.clone(),
            &mut (),
        );
        let warnings = resolve(&self.sources, &outcome)?;
        if self.warnings_are_errors {
            Error::deny(&warnings)?;
        }
        for (given, argument) in self.arguments.iter_mut().zip(&launch.arguments) {
            if let (Given::Borrowed(buffer), Some(bytes)) = (given, argument.buffer()) {
                buffer.set_bytes(bytes);
            }
        }
        Ok(Outcome { warnings })
    }
}

/// The warnings of a run, or its fault with the warnings that may explain it.
pub fn resolve(sources: &Sources, outcome: &pisac_interpreter::Outcome) -> Result<Vec<Diagnostic>, Error> {
    let all = outcome.fault.iter().chain(&outcome.warnings);
    let all = all.map(|diagnostic| Diagnostic::resolve(diagnostic, &sources.map)).collect();
    if outcome.fault.is_some() { Err(Error::new(all)) } else { Ok(all) }
}

impl fmt::Debug for Interpreter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpreter").field("kernel", &self.kernel).finish_non_exhaustive()
    }
}
