//! Runs each file in `filetests/`: a comment, `run:` with the names of passes, a module, `result:` and
//! the module that they must leave. `PISAC_BLESS=1` writes the results instead.

use std::fs;

use cranelift_entity::PrimaryMap;

use super::*;
use crate::testing::parse;
use crate::{Global, GlobalVariable, verify};

fn run_pass(name: &str, func: &mut Function, globals: &PrimaryMap<Global, GlobalVariable>) {
    let tuning = Tuning::GPU;
    match name {
        "fold-constants" => _ = constants::fold_loads(func, globals),
        "hoist" => hoist::hoist_invariants(func),
        "if-convert" => _ = if_convert::convert_branches(func),
        "infer-spaces" => _ = spaces::infer_spaces(func),
        "join-accesses" => _ = join_accesses(func, join_accesses::common_widths),
        "lower-divisions" => _ = lower_divisions(func, |_| true),
        "promote" => _ = promote::promote_slots(func),
        "reduce-strength" => _ = strength::reduce_strength(func),
        "regroup-addresses" => addresses::regroup_addresses(func),
        "reuse-loads" => _ = reuse_loads::reuse_loads(func),
        "rotate" => _ = rotate::rotate_loops(func),
        "simplify" => simplify(func),
        "split-loops" => {
            let mut tuning = Tuning::VECTOR_CPU;
            tuning.carried_values = Some(2);
            fission::split_loops(func, tuning);
        }
        "unroll" => _ = unroll::unroll_loops(func, tuning, &mut 4096),
        "unroll-at-run-time" => _ = unroll_at_run_time::unroll_loops(func, tuning),
        _ => panic!("there is no pass `{name}`"),
    }
}

#[test]
fn passes_leave_what_the_files_say() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/filetests");
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let (question, expected) = text.split_once("result:\n").expect("a file has a result");
        let (_, rest) = question.split_once("run: ").expect("a file names passes");
        let (names, input) = rest.split_once('\n').unwrap();
        let mut module = parse(input);
        for func in module.functions.values_mut() {
            for name in names.split(' ') {
                run_pass(name, func, &module.globals);
                verify::function(func).unwrap();
            }
            compact(func);
        }
        let actual = module.to_string();
        if std::env::var_os("PISAC_BLESS").is_some() {
            fs::write(&path, format!("{question}result:\n{actual}")).unwrap();
        } else {
            assert!(actual == expected, "{} gives\n{actual}", path.display());
        }
    }
}
