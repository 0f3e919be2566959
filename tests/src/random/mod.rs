//! Random kernels: a seed gives a valid, race-free kernel, and a failure shrinks to a test file.
//!
//! `frame` writes a program around statements that `generator` picks from the other modules, as far as
//! the kernel's `features` allow. `batch` runs kernels, and `shrink` takes statements out of a `sketch`.

mod arithmetic;
mod arrays;
mod atomics;
mod batch;
mod control;
mod coverage;
mod differences;
mod features;
mod frame;
mod generator;
mod memory;
mod respell;
mod shrink;
mod sketch;
mod switch;
mod vectors;
mod waiting;

use std::borrow::Cow;

use pisac_interpreter::{Argument, Launch, Range};

use crate::script::{buffers, write_expectation};
use crate::values::noise;
use batch::Batch;
pub use batch::{Failure, check, engines};
pub use coverage::Coverage;
pub use features::Feature;
use frame::{INPUT_BYTES, MAX_NUMBERS, SHARED_BYTES};
use generator::Generator;
use respell::respell;
pub use shrink::{distinct, shrink};
use sketch::Sketch;

#[derive(Clone)]
pub struct Kernel {
    seed: u64,
    sketch: Sketch,
    range: Range,
    output_bytes: usize,
    has_shared_param: bool,
    pub is_respelled: bool,
    key: u32,
    numbers: Vec<u64>,
}

impl Kernel {
    pub fn new(seed: u64, without: &[Feature]) -> Self {
        let mut generator = Generator::new(seed, without);
        generator.program();
        let has_shared_param = generator.has_shared();
        let is_respelled = generator.has(Feature::Respelled);
        let Generator { mut rng, sketch, range, output_bytes, mut numbers, .. } = generator;
        numbers.resize_with(MAX_NUMBERS, || rng.u64(..));
        Self { seed, sketch, range, output_bytes, has_shared_param, is_respelled, key: rng.u32(..), numbers }
    }

    /// As it was generated, which is what the reference runs.
    pub fn text(&self) -> String {
        self.sketch.text()
    }

    /// What the targets run.
    fn spelled(&self) -> Cow<'_, Sketch> {
        match self.is_respelled {
            true => Cow::Owned(self.sketch.rewritten(|line, number| respell(line, number, self.seed))),
            false => Cow::Borrowed(&self.sketch),
        }
    }

    pub fn launch(&self) -> Launch {
        let mut arguments = vec![
            Argument::Buffer(noise(self.seed, INPUT_BYTES)),
            Argument::Buffer(vec![0; self.output_bytes]),
        ];
        if self.has_shared_param {
            arguments.push(Argument::Shared(SHARED_BYTES as u32));
        }
        arguments.push(Argument::Value(self.key.to_le_bytes().into()));
        arguments
            .push(Argument::Value(self.numbers.iter().flat_map(|number| number.to_le_bytes()).collect()));
        Launch { kernel: format!("k{}", self.seed), range: self.range, arguments, printf_buffer: None }
    }

    /// The kernel as a test file that expects what the interpreter gives.
    pub fn to_script(&self) -> String {
        let Range { dimensions, global_size, local_size, global_offset } = self.range;
        let sizes = [global_size, local_size.map(u64::from), global_offset]
            .map(|sizes| sizes.map(|size| size.to_string())[..dimensions as usize].join(","));
        let mut text = format!("//! run k{} {}\n", self.seed, sizes.join(" "));
        text += &format!("//! arg noise:{}:{INPUT_BYTES}\n", self.seed);
        text += &format!("//! arg zeros:x32:{}\n", self.output_bytes / 4);
        if let Ok(batch) = Batch::new(std::slice::from_ref(self), 0) {
            write_expectation(&mut text, buffers(&batch.expected[0]).nth(1).unwrap_or_default());
        }
        if self.has_shared_param {
            text += &format!("//! arg shared:{SHARED_BYTES}\n");
        }
        let numbers: Vec<_> = self.numbers.iter().map(|number| format!("{number:x}")).collect();
        text += &format!("//! arg u32:{}\n//! arg x64:{}\n", self.key, numbers.join(","));
        text + &self.spelled().tidy_text()
    }
}
