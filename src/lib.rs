//! An ahead-of-time compiler from PISA, Intel's portable GPU assembly, to AArch64 SVE2 and AMD GPU code.
//!
//! [`Build`] compiles kernels from a Cargo build script. [`Compiler`] compiles text in memory; it
//! never prints, exits or panics. [`Interpreter`] runs a kernel on any host, and reports its faults
//! and data races.
//!
//! ```
//! use pisac::{Compiler, Sources};
//!
//! let mut sources = Sources::new();
//! sources.text("clear.pisa", "
//!     .version 0.1;
//!     .target 100;
//!     .kernel @clear(.param[8] .addrspace(global) %out) {
//!         .reg .64b %at;
//!         .reg .32b %zero;
//!         ld.param.64b %at, [%out];
//!         umad.full.32b %at, %localid.x, 4, %at;
//!         mov.32b %zero, 0;
//!         st.global.32b [%at], %zero;
//!     }");
//! let compiled = Compiler::new("gfx1100".parse()?).compile(&sources)?;
//! assert!(compiled.object()?.starts_with(b"\x7fELF"));
//! assert!(compiled.assembly()?.contains("global_store_b32"));
//!
//! let error = Sources::new().text("bad.pisa", ".version 0.1;\n.target 7;").check().unwrap_err();
//! assert_eq!(error.diagnostics()[0].location.as_ref().map(|at| at.line), Some(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod assembly;
mod bug;
mod build;
mod bundle;
mod compiler;
mod diagnostic;
mod files;
mod html;
#[doc(hidden)]
pub mod internal;
mod interpreter;
mod outline;
mod report;
mod scalar;
mod sources;
mod target;

pub use build::Build;
pub use compiler::{Compiled, Compiler, OptLevel, Visibility};
pub use diagnostic::{Diagnostic, Error, Location, Severity};
pub use interpreter::{Interpreter, Outcome};
pub use report::{KernelReport, Parameter, Remark, Report};
pub use scalar::Scalar;
pub use sources::Sources;
pub use target::{Target, UnknownTarget};
