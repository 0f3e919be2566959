//! The simulator is judged by code that it did not come from: clang's, and short programs in assembly.

mod assembly;
mod checks;
mod command;
mod opencl;
mod semantics;
mod tools;
