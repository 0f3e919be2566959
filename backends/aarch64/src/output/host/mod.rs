//! What a host program compiles in order to call the object.

pub mod bindings;
pub mod header;
