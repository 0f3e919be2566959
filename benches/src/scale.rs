//! What ten times the input costs, along each way in which a program can grow.

use std::fmt::Write;

use pisac_ir::keywords;
use pisac_tests::tool::Scratch;

use crate::Result;
use crate::usage::{self, Usage};

keywords! {
    pub enum Dimension {
        Instructions = "instructions",
        BlockLength = "block-length",
        Branches = "branches",
        Exits = "early-exits",
        Depth = "loop-depth",
        Registers = "registers",
        Functions = "functions",
        Switch = "switch",
        SwitchInLoop = "switch-in-loop",
        Irreducible = "irreducible",
        BarrierCalls = "barrier-calls",
    }
}

/// Four instructions that depend on memory and on each other, so that none can be dropped.
fn work(text: &mut String, step: usize) {
    let offset = 4 * (step % 1024);
    _ = writeln!(text, "ld.global.32b %y, [%at + {offset}];\numad.32b %x, %x, {}, %y;", 2 * step + 3);
    _ = writeln!(text, "xor.32b %x, %x, %i;\nst.global.32b [%at + {}], %x;", offset ^ 64);
}

fn kernel(text: &mut String, name: usize, body: impl FnOnce(&mut String)) {
    _ = writeln!(text, ".kernel @k{name}(.param[8] .addrspace(global) %data) {{");
    *text += ".reg .64b %at;\n.reg .32b %i, %x, %y;\n.pred %p;\nld.param.64b %at, [%data];\n\
        umad.32b %i, %groupid.x, %enqueuedlocalsize.x, %localid.x;\numad.full.32b %at, %i, 4096, %at;\n\
        ld.global.32b %x, [%at];\n";
    body(text);
    *text += "st.global.32b [%at], %x;\nreturn;\n}\n";
}

/// As LLVM lowers a divergent switch: the tests first, and the bodies after.
fn switch(text: &mut String, cases: usize) {
    for case in 0..cases {
        _ = writeln!(text, "ucmp.eq.32b %p, %x, {case};\ngoto.cond %p, case{case};");
    }
    *text += "goto done;\n";
    for case in 0..cases {
        _ = writeln!(text, "case{case}:\numad.32b %i, %i, {}, {case};", 2 * case + 3);
        *text += "st.global.32b [%at + 4], %i;\ngoto done;\n";
    }
    *text += "done:\nxor.32b %x, %x, %i;\n";
}

/// Blocks that each go on to the next or to any other.
fn tangle(text: &mut String, blocks: usize) {
    let mut rng = fastrand::Rng::with_seed(1);
    for block in 0..blocks {
        _ = writeln!(text, "block{block}:");
        work(text, block);
        _ = writeln!(text, "ucmp.lt.32b %p, %x, %y;\ngoto.cond %p, block{};", rng.usize(..blocks));
    }
}

/// Each function has a guarded barrier, and calls the next twice.
fn barrier_calls(text: &mut String, depth: usize) {
    for name in 0..depth {
        let call = format!("call %v, @f{}(%v);", name + 1);
        _ = writeln!(text, ".function .32b @f{name}(.reg .32b %v) {{\n.pred %p;");
        _ = writeln!(text, "ucmp.lt.32b %p, %groupid.x, {name};\ngoto.cond %p, skip;");
        _ = writeln!(text, "barrier.workgroup;\n{call}\nskip:\n{call}\nreturn %v;\n}}");
    }
    _ = writeln!(text, ".function .32b @f{depth}(.reg .32b %v) {{\niadd.32b %v, %v, 1;\nreturn %v;\n}}");
}

impl Dimension {
    /// The larger of the two sizes that are compared.
    pub fn limit(self) -> usize {
        match self {
            Self::Instructions => 1_000_000,
            Self::BlockLength => 100_000,
            Self::Depth | Self::Irreducible => 1000,
            Self::BarrierCalls => 50,
            Self::Switch | Self::SwitchInLoop => 10_000,
            Self::Branches | Self::Exits | Self::Registers | Self::Functions => 10_000,
        }
    }

    /// A module that has `size` of this. All branches and loops are divergent.
    pub fn module(self, size: usize) -> String {
        let mut text = String::from(".version 0.1;\n.target 100;\n");
        let straight = |text: &mut String, length: usize| (0..length / 4).for_each(|step| work(text, step));
        match self {
            Self::Instructions => {
                (0..size.div_ceil(1000)).for_each(|name| kernel(&mut text, name, |text| straight(text, 1000)))
            }
            Self::BlockLength => kernel(&mut text, 0, |text| straight(text, size)),
            Self::Branches | Self::Exits => kernel(&mut text, 0, |text| {
                for step in 0..size {
                    let label = if self == Self::Exits { size - 1 } else { step };
                    _ = writeln!(text, "ucmp.lt.32b %p, %x, {};\ngoto.cond %p, skip{label};", step + 1);
                    work(text, step);
                    _ = writeln!(text, "skip{step}:");
                }
            }),
            Self::Depth => kernel(&mut text, 0, |text| {
                for level in 0..size {
                    _ = writeln!(text, "loop{level}:");
                    work(text, level);
                }
                for level in (0..size).rev() {
                    _ = writeln!(text, "ld.global.32b %y, [%at + {}];\nucmp.lt.32b %p, %x, %y;", 4 * level);
                    _ = writeln!(text, "goto.cond %p, loop{level};");
                }
            }),
            // All are live at once, since no load can pass a store.
            Self::Registers => kernel(&mut text, 0, |text| {
                _ = writeln!(text, ".reg .32b %r<0~{size}>;");
                (0..size).for_each(|r| _ = writeln!(text, "ld.global.32b %r{r}, [%at + {}];", 4 * r));
                *text += "umad.full.32b %at, %x, 4, %at;\n";
                (0..size)
                    .for_each(|r| _ = writeln!(text, "st.global.32b [%at + {}], %r{};", 4 * r, size - 1 - r));
            }),
            // A binary tree of calls.
            Self::Functions => {
                for name in 0..size {
                    _ = writeln!(text, ".function .32b @f{name}(.reg .64b %at, .reg .32b %x) {{");
                    text += ".reg .32b %i, %y;\nmov.32b %i, %localid.x;\n";
                    work(&mut text, name);
                    let callees = (2 * name + 1..size).take(2);
                    callees.for_each(|callee| _ = writeln!(text, "call %x, @f{callee}(%at, %x);"));
                    text += "return %x;\n}\n";
                }
                kernel(&mut text, 0, |text| *text += "call %x, @f0(%at, %x);\n");
            }
            Self::Switch => kernel(&mut text, 0, |text| switch(text, size)),
            Self::SwitchInLoop => kernel(&mut text, 0, |text| {
                *text += "top:\n";
                switch(text, size);
                *text += "shr.32b %x, %x, 1;\nucmp.ne.32b %p, %x, 0;\ngoto.cond %p, top;\n";
            }),
            Self::Irreducible => kernel(&mut text, 0, |text| tangle(text, size)),
            Self::BarrierCalls => {
                barrier_calls(&mut text, size);
                kernel(&mut text, 0, |text| *text += "call %x, @f0(%x);\n");
            }
        }
        text
    }

    /// The cost at a tenth of the limit, and at the limit. `pisac` is the path of the command.
    pub fn measure(self, pisac: &str, target: &str) -> Result<[Usage; 2]> {
        let scratch = Scratch::new()?;
        scratch.write("small.pisa", self.module(self.limit() / 10))?;
        scratch.write("large.pisa", self.module(self.limit()))?;
        let compile = |file| [pisac, "compile", file, "--target", target, "-o", "out.o"];
        usage::compare(&scratch, [&compile("small.pisa"), &compile("large.pisa")])
    }
}
