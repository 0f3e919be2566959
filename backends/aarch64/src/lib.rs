//! The AArch64 SVE2 back end of pisac.
