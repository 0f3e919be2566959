//! Tells the compiler's panics from those of the program that it is part of.
//!
//! A panic in the compiler becomes an error, and must print nothing. But the panic hook belongs to the
//! whole process, and `rayon`'s threads do the program's work too. So each parallel job marks its thread.

use std::cell::Cell;

thread_local! {
    static IS_WORKING: Cell<bool> = const { Cell::new(false) };
}

/// While this lives, its thread is working for the compiler.
pub struct Working {
    was_working: bool,
}

impl Working {
    #[must_use]
    pub fn start() -> Self {
        Self { was_working: IS_WORKING.replace(true) }
    }

    pub fn on_this_thread() -> bool {
        IS_WORKING.get()
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        IS_WORKING.set(self.was_working);
    }
}
