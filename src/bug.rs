//! What a user sees of a bug in the compiler: an error that says how to report it, and nothing else.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use pisac_ir::Working;

use crate::Error;

/// How the message of every such error starts, whichever stage made it.
pub const INTERNAL_ERROR: &str = "internal error";

pub const HOW_TO_REPORT: &str = concat!(
    "please report this to pisac's maintainers, with the input files, the target and options, the version (",
    env!("CARGO_PKG_VERSION"),
    "), and what is printed with RUST_BACKTRACE=1"
);

/// Keeps a bug in the compiler from unwinding into its caller, or from printing.
pub fn contained<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    static HOOK: Once = Once::new();
    // A thread that is unwinding may not change the hook.
    if !std::thread::panicking() {
        HOOK.call_once(silence_own_panics);
    }
    let _working = Working::start();
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Err(Error::internal(text.unwrap_or("a panic")))
    })
}

/// The program's own panics still reach the hook that it had.
fn silence_own_panics() {
    if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
        return;
    }
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !Working::on_this_thread() {
            previous(panic);
        }
    }));
}
