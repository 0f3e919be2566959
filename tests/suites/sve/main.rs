//! The forms that the AArch64 back end gives a kernel's loops, each run at the edges of where it applies.

mod code;
mod narrow;
mod plans;
mod regions;
mod runs;

use pisac_aarch64::Cpu;
use pisac_interpreter::{Argument, Launch, Range};
use pisac_tests::{Build, Engine, Program, Target};

/// A work-group of 32-lane rows, and one of rows that end inside a strip. The last of each is partial.
const LINES: &[Shape] = &[(&[168], &[64]), (&[100], &[37])];
const WORDS: u32 = 4096;
const LOAD_AT_A: &str = "umad.full.32b %at, %a, 4, %in; ld.global.32b %x, [%at];";

/// The global size and the local size.
type Shape = (&'static [u64], &'static [u32]);

/// A kernel that runs `body` and stores `%x` at `out[%i]`. Before it, `%i` is the global linear id, `%x` is
/// `in[%i]` and `%n` the last argument.
fn kernel(attributes: &str, body: &str) -> String {
    format!(
        ".version 0.1;\n.target 100;\n.kernel {attributes} @k(.param[8] .addrspace(global) %input, \
         .param[8] .addrspace(global) %output, .param[4] %number) {{\n\
         .reg .64b %in, %out, %at;\n.reg .32b %i, %n, %x, %a, %b, %k;\n.pred %p;\n\
         ld.param.64b %in, [%input];\nld.param.64b %out, [%output];\nld.param.32b %n, [%number];\n\
         umad.32b %i, %groupid.x, %enqueuedlocalsize.x, %localid.x;\n\
         umad.32b %a, %groupid.y, %enqueuedlocalsize.y, %localid.y;\n\
         trunc.32b.64b %b, %globalsize.x;\numad.32b %i, %a, %b, %i;\n\
         umad.full.32b %at, %i, 4, %in;\nld.global.32b %x, [%at];\n\
         {}\numad.full.32b %at, %i, 4, %out;\nst.global.32b [%at], %x;\n}}\n",
        body.replace(": ", ":\n").replace("; ", ";\n")
    )
}

fn agrees(attributes: &str, body: &str, shapes: &[Shape], numbers: &[u32]) {
    is_right(&kernel(attributes, body), shapes, numbers);
}

/// Checks that the optimised kernel does what the interpreter does, for each shape and each `%n`, with
/// few registers too.
fn is_right(source: &str, shapes: &[Shape], numbers: &[u32]) {
    let program = Program::new([("test.pisa", source)]).unwrap();
    let input: Vec<u8> =
        (1..=WORDS).flat_map(|at| at.wrapping_mul(0x9e37_79b9).rotate_left(at).to_le_bytes()).collect();
    let launch = |&(global, local): &Shape, number: u32| Launch {
        kernel: "k".into(),
        range: Range::new(global, local, &[]),
        arguments: vec![
            Argument::Buffer(input.clone()),
            Argument::Buffer(vec![0xee; input.len()]),
            Argument::Value(number.to_le_bytes().to_vec()),
        ],
        printf_buffer: None,
    };
    let launches: Vec<Launch> =
        shapes.iter().flat_map(|shape| numbers.iter().map(|&number| launch(shape, number))).collect();
    let runs = Engine::REFERENCE.compile(&program).unwrap().run(&launches, &[]).unwrap();
    let expected: Vec<Launch> = runs.into_iter().map(|run| run.result.unwrap()).collect();
    assert!(expected.iter().zip(&launches).any(|(after, before)| after.arguments != before.arguments));
    for (build, lengths) in [(Build::Optimized, &[128, 384][..]), (Build::Cramped, &[128])] {
        let executable = Engine { target: Target::Sve(Cpu::Sve2), build }.compile(&program).unwrap();
        for run in executable.run(&launches, lengths).unwrap() {
            let (shape, number) = (shapes[run.index / numbers.len()], numbers[run.index % numbers.len()]);
            let is_same = run.result.unwrap().arguments == expected[run.index].arguments;
            assert!(is_same, "{source}{build}, {shape:?}, n = {number}, at {:?} bits", run.vector_bits);
        }
    }
}

fn compiled(target: &str, source: &str) -> pisac::Compiled {
    pisac::Compiler::new(target.parse().unwrap())
        .compile(pisac::Sources::new().text("test.pisa", source))
        .unwrap()
}

fn assembly(target: &str, source: &str) -> String {
    compiled(target, source).assembly().unwrap()
}

fn dump(stage: &str, source: &str) -> String {
    let mut compiler = pisac::Compiler::new("sve2".parse().unwrap());
    pisac::internal::options(&mut compiler).trace.dumps_after = vec![stage.into()];
    let compiled = compiler.compile(pisac::Sources::new().text("test.pisa", source)).unwrap();
    pisac::internal::record(&compiled).dumps.remove(0).text
}

/// The plan, without the fallbacks for short runs.
fn plan(source: &str) -> String {
    dump("plan", source)
        .split("\nregion ")
        .filter(|body| !body.contains("after several short runs"))
        .collect()
}

/// The accesses of the widest loop.
fn widest_loop(plan: &str) -> &str {
    let (_, accesses) = plan.split_once(" wide, ").unwrap();
    accesses.split(" wide, ").next().unwrap()
}

fn gathers(plan: &str) -> bool {
    plan.contains(": gather")
}
