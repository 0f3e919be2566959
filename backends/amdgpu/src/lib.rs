//! The AMD GPU back end of pisac.
