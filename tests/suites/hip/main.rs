//! Launches kernels through AMD's own HIP runtime, on a pretend GPU whose work `gfx-sim` does.
//! A test is named `CASE/PROCESSOR`.

mod gpu;
mod topology;

use libtest_mimic::{Arguments, Failed, Trial};
use pisac::{Compiled, Compiler, Sources};
use pisac_amdgpu::Cpu;
use pisac_tests::Program;
use pisac_tests::tool::Scratch;

const USUAL_PROCESSORS: [&str; 4] = ["gfx942", "gfx1030", "gfx1100", "gfx1201"];
/// HIP 6.3.3 finds no device for these, and loads no generic target.
const TOO_NEW: [&str; 4] = ["gfx950", "gfx1152", "gfx1153", "gfx1250"];

/// Kernels that an assembler, C or YAML would take for something else. Each reports its place here.
const AWKWARD_NAMES: [&str; 7] = ["q8", "v0", "src_copy", "a$b", "a.b", "true", "1 é: #"];
/// This one is also the descriptor of `idle`, so HIP knows it only by its symbol.
const DESCRIPTORS_NAME: &str = "idle.kd";

fn source() -> String {
    let mut text = include_str!("kernels.pisa").to_owned();
    for (name, place) in AWKWARD_NAMES.iter().chain([&DESCRIPTORS_NAME]).zip(1..) {
        text += &format!(
            ".kernel @\"{name}\"(.param[8] .addrspace(global) %out) {{\n.reg .64b %at;\n.reg .32b %x;\n\
             ld.param.64b %at, [%out];\nmov.32b %x, {place};\nst.global.32b [%at], %x;\nreturn;\n}}\n"
        );
    }
    text
}

fn compiler(cpu: Cpu) -> Compiler {
    Compiler::new(cpu.word().parse().unwrap())
}

fn compile(compiler: &Compiler, text: &str) -> Result<Compiled, Failed> {
    Ok(compiler.compile(Sources::new().text("test.pisa", text))?)
}

/// What the launches in one call give, from C and from Rust.
fn one_call_results(cpu: Cpu) -> String {
    let many_groups = if cpu.word().starts_with("gfx12") {
        "the processor cannot number so many work-groups along y or z"
    } else {
        "0 65536"
    };
    format!(
        "printf buffer: 60 2 5 6 8 1 99\n\
         no printf buffer: 10 1 7 0 64 0 0\n\
         empty range: 0\n\
         four dimensions: work_dim is not 1, 2 or 3\n\
         large group: a work-group is empty, or has more than 1024 work-items\n\
         two shared: 100 131 200 231 300 331 0\n\
         all shared: 5\n\
         too much shared: a work-group needs more than 64 KiB of shared memory\n\
         recursion: 5050\n\
         large frame: 19800\n\
         required size: 48 2\n\
         other size: the local size is not the kernel's .reqd_work_group_size\n\
         65536 groups: 65535 0\n\
         65537 groups: {many_groups}\n\
         no parameters:\n\
         register's name: 1\n\
         no module: HIP failed with error 400\n"
    )
}

fn expect(actual: &str, expected: &str) -> Result<(), Failed> {
    if actual == expected { Ok(()) } else { Err(format!("expected:\n{expected}\ngot:\n{actual}").into()) }
}

/// Builds the program `host` with a C or C++ compiler.
fn build(scratch: &Scratch, compiler: &str, arguments: &[&str]) -> Result<(), Failed> {
    let hip = gpu::link_arguments();
    scratch.run(compiler, &[arguments, &["-Wall", "-Werror", "-o", "host", &hip[0], &hip[1]]].concat())?;
    Ok(())
}

fn from_c(cpu: Cpu) -> Result<(), Failed> {
    let scratch = Scratch::new()?;
    scratch.write("kernels.h", compile(&compiler(cpu), &source())?.header()?)?;
    scratch.write("host.c", include_str!("host.c"))?;
    let names = format!("-DNAMES=\"{}\"", AWKWARD_NAMES.join("\",\""));
    build(&scratch, "cc", &["host.c", &format!("-DPROCESSOR={cpu}"), &names])?;

    let mut expected = one_call_results(cpu);
    expected += "plain two shared: 100 131 200 231 300 331 0\n\
                 plain all shared: 5\n\
                 plain too much shared: HIP failed with error 1\n\
                 plain recursion: 5050\n\
                 plain large frame: 19800\n";
    for (name, place) in AWKWARD_NAMES.iter().chain([&"descriptor's name"]).zip(1..) {
        expected += &format!("{name}: {place}\n");
    }
    expected += "variable: 77\n";
    expect(&gpu::run(cpu.word(), &scratch, "host")?, &expected)
}

fn from_rust(cpu: Cpu) -> Result<(), Failed> {
    let scratch = Scratch::new()?;
    let text = source();
    let module = Program::new([("test.pisa", text.as_str())])?.module;
    let program = pisac_amdgpu::compile(module, cpu.into(), &Default::default()).unwrap();
    scratch.write("kernels.hsaco", program.object(&Default::default()).unwrap())?;
    scratch.write("host.rs", program.bindings().unwrap().unwrap() + include_str!("host.rs.in"))?;
    let hip = gpu::link_arguments().map(|argument| format!("-Clink-arg={argument}"));
    scratch.run("rustc", &["--edition=2024", "-Dwarnings", "host.rs", &hip[0], &hip[1]])?;
    expect(&gpu::run(cpu.word(), &scratch, "host")?, &one_call_results(cpu))
}

/// A recursion of at least 64,000 bytes overruns the default stack, and fits one that was asked for.
fn deep_recursion(cpu: Cpu) -> Result<(), Failed> {
    let scratch = Scratch::new()?;
    scratch.write("host.c", include_str!("host.c"))?;
    let run = |compiler: &Compiler| {
        scratch.write("kernels.h", compile(compiler, &source())?.header()?)?;
        build(&scratch, "cc", &["host.c", &format!("-DPROCESSOR={cpu}"), "-DNAMES=0", "-DDEPTH=1000"])?;
        Ok::<_, Failed>(gpu::run(cpu.word(), &scratch, "host"))
    };
    let overrun = run(&compiler(cpu))?.err().unwrap_or_default();
    assert!(overrun.contains("of scratch, which has 16384"), "{overrun}");
    expect(&run(compiler(cpu).recursion_stack(120_000))??, "recursion: 500500\n")
}

fn example(cpu: Cpu) -> Result<(), Failed> {
    let scratch = Scratch::new()?;
    let header = compile(&compiler(cpu), include_str!("../../../examples/saxpy.pisa"))?.header()?;
    scratch.write(&format!("saxpy_{cpu}.h"), header)?;
    scratch
        .write("main.cpp", include_str!("../../../examples/hip/main.cpp").replace("gfx1100", cpu.word()))?;
    build(&scratch, "clang++-22", &["-D__HIP_PLATFORM_AMD__", "main.cpp"])?;
    expect(&gpu::run(cpu.word(), &scratch, "host")?, "y[999] = 2498.5\n")
}

/// One program, with one blob, runs on GPUs of different wave sizes. HIP is left to pick the code.
fn bundle(cpu: Cpu) -> Result<(), Failed> {
    let scratch = Scratch::new()?;
    let other = if cpu.wave_size() == 64 { "gfx1100" } else { "gfx942" };
    let mut programs = Vec::new();
    for target in ["gfx950", other, cpu.word(), "gfx12-generic"] {
        programs
            .push(compile(&Compiler::new(target.parse()?), include_str!("../../../examples/saxpy.pisa"))?);
    }
    scratch.write("saxpy_bundle.h", pisac::internal::bundle_header(&programs.iter().collect::<Vec<_>>())?)?;
    scratch.write("main.cpp", include_str!("../../../examples/hip/main.cpp").replace("gfx1100", "bundle"))?;
    build(&scratch, "clang++-22", &["-D__HIP_PLATFORM_AMD__", "main.cpp"])?;
    for device in [cpu.word(), other] {
        expect(&gpu::run(device, &scratch, "host")?, "y[999] = 2498.5\n")?;
    }
    let absent = if cpu == Cpu::Gfx1031 { "gfx1032" } else { "gfx1031" };
    assert!(gpu::run(absent, &scratch, "host").is_err());
    Ok(())
}

fn main() {
    type Case = fn(Cpu) -> Result<(), Failed>;
    let cases: [(&str, Case, &[&str]); 5] = [
        ("bundle", bundle, &["gfx90a"]),
        ("c", from_c, &USUAL_PROCESSORS),
        ("rust", from_rust, &["gfx1100", "gfx1201"]),
        ("deep-recursion", deep_recursion, &["gfx1100"]),
        ("example", example, &["gfx1100"]),
    ];
    let mut trials = Vec::new();
    for (name, case, usual) in cases {
        for &cpu in Cpu::ALL.iter().filter(|cpu| !cpu.is_generic() && !TOO_NEW.contains(&cpu.word())) {
            if usual.contains(&cpu.word()) || pisac_tests::exhaustive() {
                trials.push(Trial::test(format!("{name}/{cpu}"), move || case(cpu)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
