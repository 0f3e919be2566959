//! Snapshots of the main loops of examples. They show in a diff what a change does to the code that
//! matters most; the run tests show that it is right. `INSTA_UPDATE=always` writes them again.

use std::ops::Range;

use crate::Folder;

const KERNELS: [&str; 20] = [
    "argmax",
    "blur",
    "collatz",
    "ddot",
    "dot4",
    "fir",
    "gemv",
    "histogram",
    "horner",
    "kmeans",
    "mandelbrot",
    "matmul_int8",
    "matmul_naive",
    "matmul_tiled",
    "nbody",
    "quantize",
    "reduce",
    "saxpy",
    "search",
    "spmv",
];

/// What stands at the label of the loop that a back end expects to run most.
const MAIN_LOOP_NOTE: &str = "main loop";

#[test]
fn gfx1100() {
    assert_main_loops("gfx1100", ";");
}

#[test]
fn sve2() {
    assert_main_loops("sve2", "//");
}

/// What the AArch64 planner expects each version to cost, which shows a change to its model before that changes any code.
#[test]
fn plans() {
    let mut text = String::new();
    for kernel in KERNELS {
        let file = format!("{kernel}.pisa");
        for target in ["sve2", "neoverse-v1", "sme"] {
            let command = format!("compile {file} --target {target} --dump-after plan");
            let dump = Folder::with(&[&file]).pisac(&command).stderr;
            let costs: Vec<&str> = dump
                .lines()
                .filter_map(|line| line.split_once(" wide, about ")?.1.split(' ').next())
                .collect();
            assert!(!costs.is_empty(), "{dump}");
            text += &format!("{kernel} on {target}: {}\n", costs.join(" "));
        }
    }
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("plans", text);
    });
}

fn assert_main_loops(target: &str, comment_marker: &str) {
    for kernel in KERNELS {
        let file = format!("{kernel}.pisa");
        let assembly =
            Folder::with(&[&file]).pisac(&format!("compile {file} --target {target} --emit asm")).text();
        let code = main_loop(&assembly, comment_marker);
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(format!("{target}-{kernel}"), code);
        });
    }
}

/// The first loop with the note, or else the longest innermost loop, or else all the code.
fn main_loop(assembly: &str, comment_marker: &str) -> String {
    let lines: Vec<&str> = assembly.lines().take_while(|line| !line.contains(".p2alignl")).collect();
    let code = |range: Range<usize>| {
        let is_code = |line: &&&str| {
            !line.trim().starts_with(comment_marker) && (line.ends_with(':') || !line.trim().starts_with('.'))
        };
        let uncommented =
            |line: &&str| format!("{}\n", line.split(comment_marker).next().unwrap().trim_end());
        lines[range].iter().filter(is_code).map(uncommented).collect::<String>()
    };
    let loops = loops(&lines);
    let has_note = |span: &&Range<usize>| lines[span.start + 1].contains(MAIN_LOOP_NOTE);
    let is_innermost = |span: &&Range<usize>| {
        loops.iter().all(|other| other.start == span.start || !span.contains(&other.start))
    };
    let longest = || loops.iter().filter(is_innermost).max_by_key(|&span| code(span.clone()).lines().count());
    code(loops.iter().find(has_note).or_else(longest).cloned().unwrap_or(0..lines.len()))
}

/// The lines from each label to the last branch that goes back to it.
fn loops(lines: &[&str]) -> Vec<Range<usize>> {
    let span = |(start, line): (usize, &&str)| {
        let label = line.strip_suffix(':').filter(|label| label.starts_with(".L"))?;
        let last =
            lines[start..].iter().rposition(|line| line.split_whitespace().any(|word| word == label))?;
        Some(start..start + last + 1)
    };
    lines.iter().enumerate().filter_map(span).collect()
}
