//! Modelled cycles, instructions executed and resources taken, on the simulator.

use gfx_sim::{CodeObject, Stats};
use pisac_amdgpu::Cpu;
use pisac_interpreter::Launch;
use pisac_tests::simulator::{self, Producer};
use pisac_tests::tool::Scratch;

use crate::estimates::{self, Comparison, ReportedLoop};
use crate::examples::{Example, Language};
use crate::wave_model::Model;
use crate::{Pair, Result, text};

/// PISA's floating-point rules. As for HIP, only kernels are exported, so that no second copy of
/// each is compiled.
pub const CLANG_FLAGS: &[&str] = &[
    "--target=amdgcn-amd-amdhsa",
    "-O3",
    "-nogpulib",
    "-cl-std=CL2.0",
    "-ffp-contract=off",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-mllvm",
    "-amdgpu-internalize-symbols",
];

pub struct Measurement {
    /// The sum over all waves, each alone on its SIMD.
    pub cycles: u64,
    pub stats: Stats,
    /// Waves for each SIMD.
    pub occupancy: u32,
    pub listing: String,
}

pub fn measure(example: &Example, cpu: Cpu) -> Result<Pair<Measurement>> {
    let scratch = Scratch::new()?;
    let (source, processor) = (example.path(Language::OpenCl), format!("-mcpu={cpu}"));
    scratch.run("clang-22", &[CLANG_FLAGS, &[&processor, "-c", &source, "-o", "kernel.o"]].concat())?;
    scratch.run("ld.lld-22", &["-shared", "kernel.o", "-o", "llvm.hsaco"])?;
    let compiled = example.compile(cpu.word().parse().map_err(|error| format!("{error}"))?)?;
    scratch.write("pisac.hsaco", compiled.object().map_err(|error| error.to_string())?)?;

    let run = |file, producer| -> Result<(Launch, Measurement)> {
        let object = CodeObject::load(&scratch.read(file)?).map_err(|error| format!("{file}: {error}"))?;
        let listing = text(scratch.run("llvm-objdump-22", &["-d", "--symbolize-operands", file])?);
        let model = Model::new(&listing);
        let mut cycles = 0;
        let mut finished = example.launch.clone();
        let dispatch = simulator::dispatch(producer, &example.launch, 0);
        let stats = object
            .run_with_trace(&dispatch, &mut finished.arguments, &mut |path| cycles += model.cycles(path))
            .map_err(|error| format!("{file}: {error}"))?;
        let occupancy =
            cpu.occupancy(stats.vgprs, stats.lds, example.launch.range.local_size.iter().product());
        let occupancy = occupancy.min(cpu.occupancy_by_sgprs(stats.sgprs));
        let code = listing
            .lines()
            .filter_map(|line| line.split("//").next())
            .filter(|line| !line.contains("s_code_end"));
        Ok((
            finished,
            Measurement {
                cycles,
                stats,
                occupancy,
                listing: code.map(|line| format!("{}\n", line.trim_end())).collect(),
            },
        ))
    };
    let ((expected, llvm), (actual, pisac)) =
        (run("llvm.hsaco", Producer::Llvm)?, run("pisac.hsaco", Producer::Pisac)?);
    example.compare(&expected, &actual)?;
    Ok(Pair { pisac, llvm })
}

pub fn compare_estimate(example: &Example, cpu: Cpu) -> Result<Comparison> {
    let scratch = Scratch::new()?;
    let compiled = example.compile(cpu.word().parse().map_err(|error| format!("{error}"))?)?;
    let bytes = compiled.object().map_err(|error| error.to_string())?;
    scratch.write("pisac.hsaco", &bytes)?;
    let listing = text(scratch.run("llvm-objdump-22", &["-d", "pisac.hsaco"])?);
    let mut waves = Vec::new();
    let dispatch = simulator::dispatch(Producer::Pisac, &example.launch, 0);
    let object = CodeObject::load(&bytes).map_err(|error| error.to_string())?;
    object
        .run_with_trace(&dispatch, &mut example.launch.arguments.clone(), &mut |path| {
            waves.push(path.to_vec())
        })
        .map_err(|error| error.to_string())?;

    let loops = ReportedLoop::all(&compiled, &listing)?;
    let trace = waves.concat();
    let main = estimates::main_loop(&loops, &trace)?;
    let model = Model::new(&listing);
    let cycles: u64 = waves.iter().map(|path| model.cycles(&main.share_of(path))).sum();
    Ok(Comparison { estimated: main.cycles, modelled: cycles as f64 / main.turns(&trace) as f64 })
}
