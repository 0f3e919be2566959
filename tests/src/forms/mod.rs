//! The sweep of instruction forms: a small kernel for each, run on a target and on the interpreter.
//!
//! It takes the forms from the front end's own table, so a new instruction is swept without a change
//! here. Control flow and address casts need more than one instruction, and are left to the test files.

mod boundaries;
mod kernel;
mod tolerance;

use fastrand::Rng;
use pisac_frontend::{DataType, Form, Kind, Role};

use crate::values::pick;
use crate::{Engine, Program, Target, VECTOR_BITS};
use kernel::{Kernel, Operands};
pub(crate) use kernel::{immediate, is_member_mask, legal};

/// The most kernels in a module, and the most work-items in all their launches.
const BATCH: (usize, u64) = (250, 1 << 20);

/// Which kernels to run.
#[derive(Clone, Copy)]
pub enum Coverage {
    /// A few forms of each instruction, chosen by the seed.
    Sample { per_instruction: usize, seed: u64 },
    /// Every form without a cache control, with varying, uniform and immediate operands.
    EveryForm,
    /// Every form with one operand of 8 or 16 bits, on every value of it.
    EveryInput,
    /// Every conversion from 32 or 64 bits, at and beside each boundary of its rounding.
    EveryBoundary,
}

/// The swept forms of each instruction.
pub(crate) fn instructions() -> Vec<Vec<Form>> {
    let mut forms = pisac_frontend::forms();
    forms.retain(|form| form.name != "return");
    forms.retain(|form| {
        !form.operands.is_empty() && form.operands.iter().all(|operand| kernel::can_supply(operand.kind))
    });
    forms.sort_by_key(|form| form.name);
    forms.chunk_by(|a, b| a.name == b.name).map(<[Form]>::to_vec).collect()
}

fn is_wide_atomic(form: &Form) -> bool {
    form.operands.iter().any(|operand| operand.kind == Kind::Value(DataType::B128))
}

pub(crate) fn is_approximate(form: &Form) -> bool {
    tolerance::allowed_ulps(form).is_some()
}

/// Cache controls multiply the forms of memory instructions, and never reach the IR.
fn has_cache_control(form: &Form) -> bool {
    form.mnemonic.split('.').any(|word| word.starts_with('L') || matches!(word, "uc" | "ri"))
}

fn choose(coverage: Coverage) -> Vec<(Form, Operands)> {
    const MODES: [Operands; 3] = [Operands::Varying, Operands::Uniform, Operands::Immediate];
    let instructions = instructions().into_iter();
    match coverage {
        Coverage::Sample { per_instruction, seed } => {
            let rng = &mut Rng::with_seed(seed);
            let sample = |forms: Vec<_>| {
                (0..per_instruction).map(|_| (pick(rng, &forms), pick(rng, &MODES))).collect::<Vec<_>>()
            };
            instructions.flat_map(sample).collect()
        }
        Coverage::EveryForm => {
            let forms = instructions.flatten().filter(|form| !has_cache_control(form));
            let kernels = forms.flat_map(|form| MODES.map(|mode| (form.clone(), mode)));
            let takes_immediate =
                |form: &Form| form.operands.iter().any(|operand| operand.role == Role::ReadOrImmediate);
            kernels.filter(|(form, mode)| *mode != Operands::Immediate || takes_immediate(form)).collect()
        }
        Coverage::EveryInput => instructions
            .flatten()
            .filter(kernel::has_one_small_input)
            .map(|form| (form, Operands::Exhaustive))
            .collect(),
        Coverage::EveryBoundary => instructions
            .flatten()
            .filter(|form| boundaries::inputs(form).is_some())
            .map(|form| (form, Operands::Boundaries))
            .collect(),
    }
}

/// Gives the number of kernels that ran, or a line for each that went wrong.
pub fn sweep(engine: Engine, coverage: Coverage) -> Result<usize, Vec<String>> {
    let mut chosen = choose(coverage);
    chosen.retain(|(form, _)| !(matches!(engine.target, Target::Amd(_)) && is_wide_atomic(form)));
    let batch_size = BATCH.0.min((BATCH.1 / chosen[0].1.items()) as usize);
    let mut errors = Vec::new();
    for (number, batch) in chosen.chunks(batch_size).enumerate() {
        let numbered = (number * batch_size..).zip(batch);
        let kernels: Vec<_> =
            numbered.map(|(index, (form, operands))| Kernel::new(index, form, *operands)).collect();
        check_batch(engine, &kernels, VECTOR_BITS[number % VECTOR_BITS.len()], &mut errors);
    }
    if errors.is_empty() { Ok(chosen.len()) } else { Err(errors) }
}

/// Halves a batch that fails as a whole, to find the forms that are to blame.
fn check_batch(engine: Engine, kernels: &[Kernel], vector_bits: u32, errors: &mut Vec<String>) {
    match (run_batch(engine, kernels, vector_bits), kernels) {
        (Ok(wrong), _) => errors.extend(wrong),
        (Err(error), [kernel]) => errors.push(format!("{kernel}: {error}")),
        (Err(error), _) => {
            let known = errors.len();
            for half in kernels.chunks(kernels.len().div_ceil(2)) {
                check_batch(engine, half, vector_bits, errors);
            }
            if errors.len() == known {
                errors.push(error);
            }
        }
    }
}

fn run_batch(engine: Engine, kernels: &[Kernel], vector_bits: u32) -> Result<Vec<String>, String> {
    let text: String = kernels.iter().map(|kernel| kernel.text.as_str()).collect();
    let program = Program::new([("forms.pisa", text.as_str())])?;
    let launches: Vec<_> = kernels.iter().map(|kernel| kernel.launch.clone()).collect();
    let executable = engine.compile(&program)?;
    executable.check_assembly()?;
    let actual = executable.run(&launches, &[vector_bits])?;
    let expected = Engine::REFERENCE.compile(&program)?.run(&launches, &[])?;
    let judge = |((kernel, actual), expected): ((&Kernel, crate::Run), crate::Run)| {
        let verdict =
            expected.result.and_then(|expected| actual.check(|actual| kernel.judge(actual, &expected)));
        verdict.err().map(|error| format!("{kernel}: {error}"))
    };
    Ok(kernels.iter().zip(actual).zip(expected).filter_map(judge).collect())
}
