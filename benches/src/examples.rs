//! The kernels, their ranges and their inputs.

use fastrand::Rng;
use pisac::{Compiled, Compiler, Sources, Target};
use pisac_interpreter::{Argument, Launch, Range};
use pisac_ir::Format;
use pisac_ir::eval::{from_f64, to_f64};
use pisac_tests::{Engine, Program};

use crate::{Result, root};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Pisa,
    C,
    OpenCl,
}

pub struct Example {
    pub launch: Launch,
    /// For a kernel with approximate instructions: the format of its output, and the difference
    /// allowed, relative to the largest number there.
    tolerance: Option<(Format, f64)>,
}

fn int(value: u32) -> Argument {
    Argument::Value(value.to_le_bytes().into())
}

fn float(value: f32) -> Argument {
    int(value.to_bits())
}

fn zeros(bytes: u32) -> Argument {
    Argument::Buffer(vec![0; bytes as usize])
}

fn words(words: impl IntoIterator<Item = u32>) -> Argument {
    Argument::Buffer(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

struct Data(Rng);

impl Data {
    fn bytes(&mut self, count: u32) -> Argument {
        Argument::Buffer((0..count).map(|_| self.0.u8(..)).collect())
    }

    /// Between -2 and 2.
    fn numbers(&mut self, format: Format, count: u32) -> Argument {
        let number = |_| from_f64(format, 4.0 * self.0.f64() - 2.0).to_le_bytes();
        let bytes =
            (0..count).map(number).flat_map(|bytes| bytes.into_iter().take(format.ty().bytes() as usize));
        Argument::Buffer(bytes.collect())
    }

    fn floats(&mut self, count: u32) -> Argument {
        self.numbers(Format::F32, count)
    }

    fn sorted(&mut self, count: u32) -> Argument {
        let mut values: Vec<u32> = (0..count).map(|_| self.0.u32(..)).collect();
        values.sort_unstable();
        words(values)
    }

    /// A square matrix in compressed rows, of 4 to 20 entries each.
    fn sparse_matrix(&mut self, rows: u32) -> Vec<Argument> {
        let mut starts = vec![0];
        (0..rows as usize).for_each(|row| starts.push(starts[row] + self.0.u32(4..=20)));
        let entries = starts[rows as usize];
        vec![words(starts), words((0..entries).map(|_| self.0.u32(..rows))), self.floats(entries)]
    }
}

/// The ranges are small, since every executed instruction is traced.
pub fn all() -> Vec<Example> {
    let example = |name: &str, global: &[u32], local: &[u32], arguments| {
        let global: Vec<u64> = global.iter().copied().map(u64::from).collect();
        let range = Range::new(&global, local, &[]);
        Example {
            launch: Launch { kernel: name.into(), range, arguments, printf_buffer: None },
            tolerance: None,
        }
    };
    let data = &mut Data(Rng::with_seed(1));
    let matrices =
        |data: &mut Data, n| vec![data.floats(n * n), data.floats(n * n), zeros(4 * n * n), int(n)];
    let spmv = [data.sparse_matrix(512), vec![data.floats(512), zeros(4 * 512), int(512)]].concat();
    let mut bfloats = |count| data.numbers(Format::Bf16, count);
    let layernorm = vec![bfloats(8 * 512), zeros(2 * 8 * 512), bfloats(512), bfloats(512), int(8), int(512)];
    // Not a multiple of the work-group size, so that the last work-group has idle work-items.
    let n = 16_300;
    vec![
        example("saxpy", &[16_384], &[256], vec![data.floats(n), data.floats(n), float(1.5), int(n)]),
        example("matmul_tiled", &[32, 32], &[16, 16], matrices(data, 32)),
        example("matmul_blocked", &[16, 16], &[16, 8], matrices(data, 64)),
        example(
            "stencil",
            &[128, 64],
            &[64, 4],
            vec![data.floats(128 * 64), zeros(4 * 128 * 64), int(128), int(64)],
        ),
        example("transpose", &[96, 96], &[16, 16], vec![data.floats(96 * 96), zeros(4 * 96 * 96), int(96)]),
        example("reduce", &[8192], &[256], vec![data.bytes(4 * 8100), zeros(4), int(8100)]),
        example("scan", &[2048], &[256], vec![data.bytes(4 * 2000), zeros(4 * 2000), int(2000)]),
        example("histogram", &[512], &[256], vec![data.bytes(8100), zeros(1024), int(8100)]),
        example(
            "softmax",
            &[8 * 32],
            &[32],
            vec![data.floats(8 * 512), zeros(4 * 8 * 512), int(8), int(512)],
        )
        .within(Format::F32, 1e-6),
        example("layernorm", &[8 * 32], &[32], layernorm).within(Format::Bf16, 1.0 / 128.0),
        example("quantize", &[16_384], &[256], vec![data.floats(n), zeros(n), float(70.0), int(n)]),
        example(
            "dequantize",
            &[16_384],
            &[256],
            vec![data.bytes(n), zeros(4 * n), float(0.1), int(3), int(n)],
        ),
        example(
            "dot4",
            &[256],
            &[64],
            vec![data.bytes(256 * 128), data.bytes(128), zeros(1024), int(256), int(32)],
        ),
        example(
            "mandelbrot",
            &[32, 12],
            &[32, 4],
            vec![zeros(4 * 32 * 12), int(32), int(12), float(0.08), int(32)],
        ),
        example("nbody", &[64], &[64], vec![data.floats(4 * 64), zeros(16 * 64), int(64)])
            .within(Format::F32, 1e-5),
        example("spmv", &[512], &[64], spmv),
        example("murmur", &[4096], &[256], vec![data.bytes(16 * 4000), zeros(4 * 4000), int(42), int(4000)]),
        example(
            "pointers",
            &[2048],
            &[64],
            vec![data.floats(1024), data.bytes(2000), data.floats(2000), int(2000)],
        ),
        example("matmul_naive", &[32, 32], &[8, 8], matrices(data, 30)),
        example(
            "gemv",
            &[256],
            &[64],
            vec![data.floats(250 * 64), data.floats(64), zeros(4 * 250), int(250), int(64)],
        ),
        example(
            "fir",
            &[2048],
            &[128],
            vec![data.floats(2014), data.floats(15), zeros(4 * 2000), int(15), int(2000)],
        ),
        example(
            "convolve",
            &[128, 32],
            &[32, 8],
            vec![data.floats(120 * 30), data.floats(9), zeros(4 * 120 * 30), int(120), int(30)],
        ),
        example("grey", &[16_384], &[128], vec![data.bytes(3 * n), zeros(n), int(n)]),
        example(
            "haxpy",
            &[16_384],
            &[256],
            vec![data.numbers(Format::F16, n), data.numbers(Format::F16, n), float(1.5), int(n)],
        ),
        example("horner", &[1024], &[128], vec![data.numbers(Format::F64, 6000), zeros(8 * 6000), int(6000)]),
        example(
            "search",
            &[512],
            &[64],
            vec![data.sorted(1000), data.bytes(4 * 500), zeros(4 * 500), int(1000), int(500)],
        ),
        example("median", &[256], &[64], vec![data.bytes(4 * 258), zeros(4 * 250), int(250)]),
        example("bitonic", &[4096], &[128], vec![data.bytes(4 * 4096), int(16), int(64), int(4096)]),
        example(
            "maxpool",
            &[6784],
            &[128],
            vec![data.floats(4 * 112 * 60), zeros(4 * 112 * 60), int(112), int(60)],
        ),
        example("philox", &[2048], &[128], vec![zeros(8 * 2000), int(42), int(2000)]),
        example(
            "kmeans",
            &[256],
            &[64],
            vec![data.floats(6 * 250), data.floats(6 * 8), zeros(4 * 250), int(6), int(8), int(250)],
        ),
        example(
            "argmax",
            &[16 * 32],
            &[128],
            vec![data.bytes(4 * 16 * 500), zeros(4 * 16), int(16), int(500)],
        ),
        example(
            "blur",
            &[128, 64],
            &[32, 8],
            vec![data.floats(132 * 64), zeros(4 * 128 * 64), int(128), int(64)],
        ),
        example(
            "sobel",
            &[320, 32],
            &[16, 16],
            vec![data.bytes(322 * 32), zeros(320 * 30), int(320), int(30)],
        ),
        example(
            "mirror",
            &[320, 32],
            &[32, 8],
            vec![data.bytes(4 * 300 * 30), zeros(4 * 300 * 30), int(300), int(30)],
        ),
        example(
            "upsample",
            &[256, 32],
            &[16, 16],
            vec![data.floats(125 * 15), zeros(4 * 250 * 30), int(250), int(30)],
        ),
        example(
            "ddot",
            &[512],
            &[128],
            vec![
                data.numbers(Format::F64, 6000),
                data.numbers(Format::F64, 6000),
                zeros(8 * 4),
                int(512),
                int(6000),
            ],
        ),
        example("collatz", &[256], &[64], vec![zeros(4 * 250), int(250)]),
        example("overlay", &[16_384], &[256], vec![data.bytes(n), data.bytes(n), int(n)]),
        example(
            "embed",
            &[24 * 128],
            &[128],
            vec![
                data.floats(32 * 384),
                words((0..24).map(|i| i * 7 % 32)),
                zeros(4 * 24 * 384),
                int(384),
                int(24),
            ],
        ),
        example("decimate", &[8192], &[256], vec![data.floats(2 * 8100), zeros(4 * 8100), int(8100)]),
        example(
            "matmul_int8",
            &[32, 32],
            &[16, 16],
            vec![data.bytes(32 * 128), data.bytes(32 * 128), zeros(4 * 32 * 32), int(32), int(32), int(32)],
        ),
        example(
            "nbody_tiled",
            &[128],
            &[64],
            vec![data.floats(4 * 128), data.floats(4 * 128), float(0.01), int(128)],
        )
        .within(Format::F32, 1e-5),
        example(
            "polynomial",
            &[2048],
            &[128],
            vec![data.floats(2048), data.floats(8), zeros(4 * 2048), int(8), int(2048)],
        ),
    ]
}

impl Example {
    fn within(self, format: Format, tolerance: f64) -> Self {
        Self { tolerance: Some((format, tolerance)), ..self }
    }

    pub fn name(&self) -> &str {
        &self.launch.kernel
    }

    pub fn path(&self, language: Language) -> String {
        let name = self.name();
        let file = match language {
            Language::Pisa => format!("examples/{name}.pisa"),
            Language::C => format!("benches/c/{name}.c"),
            Language::OpenCl => format!("benches/opencl/{name}.cl"),
        };
        root().join(file).to_string_lossy().into_owned()
    }

    pub fn source(&self, language: Language) -> Result<String> {
        let path = self.path(language);
        std::fs::read_to_string(&path).map_err(|error| format!("cannot read {path}: {error}"))
    }

    pub fn program(&self) -> Result<Program> {
        Program::new([(self.name(), self.source(Language::Pisa)?.as_str())])
    }

    pub fn compile(&self, target: Target) -> Result<Compiled> {
        Compiler::new(target)
            .compile(Sources::new().file(self.path(Language::Pisa)))
            .map_err(|error| error.to_string())
    }

    /// The launch as the interpreter leaves it.
    pub fn interpret(&self) -> Result<Launch> {
        let program = self.program()?;
        Engine::REFERENCE.compile(&program)?.run(std::slice::from_ref(&self.launch), &[])?.remove(0).result
    }

    pub fn compare(&self, expected: &Launch, actual: &Launch) -> Result<()> {
        let agree = |pair: (&Argument, &Argument)| match (pair, self.tolerance) {
            ((Argument::Buffer(expected), Argument::Buffer(actual)), Some((format, tolerance))) => {
                let [expected, actual] = [expected, actual].map(|bytes| numbers(format, bytes));
                let largest = expected.iter().fold(0.0, |largest, x| x.abs().max(largest));
                expected.iter().zip(&actual).all(|(a, b)| (a - b).abs() <= tolerance * largest)
            }
            ((expected, actual), _) => expected == actual,
        };
        match expected.arguments.iter().zip(&actual.arguments).position(|pair| !agree(pair)) {
            Some(index) => Err(format!("argument {index} ends up different")),
            None => Ok(()),
        }
    }
}

fn numbers(format: Format, bytes: &[u8]) -> Vec<f64> {
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(format.ty().bytes() as usize).map(|bytes| to_f64(format, bits(bytes))).collect()
}
