//! What each remark says: what is slow, why it came to that, and what to change.

use pisac_backend::{Cause, RemarkKind};
use pisac_ir::source::Position;
use pisac_ir::{Loc, SourceMap, Type};

use super::Remark;
use crate::Location;
use crate::outline::Defined;

const MAX_NAMED_SPILLS: usize = 4;
const COMBINE_FIRST: &str =
    "combine the values first, in a register, across the sub-group or in shared memory, and update once";

fn new(
    at: Position,
    (kind, message): (&'static str, &'static str),
    cause: String,
    advice: &'static str,
) -> Remark {
    let key = (at.file_index, at.line);
    Remark { kind, message, location: Location::of(at), cause, advice, share: 0.0, key }
}

/// `None` if the remark has no place.
pub fn remark(remark: &pisac_backend::Remark, sources: &SourceMap) -> Option<Remark> {
    let &pisac_backend::Remark { loc, kind, cause } = remark;
    let heading = heading(kind);
    let value = |loc| value(loc, sources);
    let because_of_address = |effect: &str| match address(cause, sources) {
        Some(reason) => format!("{reason}, so {effect}"),
        None => effect.to_owned(),
    };
    let (text, advice) = match kind {
        RemarkKind::Gather => (because_of_address("this gathers"), address_advice(cause)),
        RemarkKind::Scatter => (because_of_address("this scatters"), address_advice(cause)),
        RemarkKind::LaneLoop => (because_of_address("this runs lane by lane"), address_advice(cause)),
        RemarkKind::ScalarCode if cause == Cause::Inherent => (
            "vectors would be slower, so work-items run one at a time".into(),
            "avoid 64-bit arithmetic, division, and loops whose length differs between neighbours",
        ),
        RemarkKind::ScalarCode => {
            (because_of_address("vectors would be slower and work-items run one at a time"), address_advice(cause))
        }
        RemarkKind::AtomicLaneLoop => (
            "this atomic operation runs once for each work-item".into(),
            COMBINE_FIRST,
        ),
        RemarkKind::ContendedAtomic(count) => {
            (format!("{count} work-items of a wave update one address, one after another"), COMBINE_FIRST)
        }
        RemarkKind::Division(ty) => (
            format!("dividing {}-bit integers by a variable takes many cycles", ty.bits()),
            match ty {
                Type::I64 => "use 32 bits where the values fit, or make the divisor a constant, as `--define` can",
                _ => "make the divisor a constant, as `--define` can, or keep a counter that wraps instead",
            },
        ),
        RemarkKind::Transcendental => (
            "the target has no exact instruction for this function, so it takes many".into(),
            "compute it outside the loop, or step it by a recurrence or from a table",
        ),
        RemarkKind::Uncoalesced(times) if matches!(cause, Cause::Stride(_)) => {
            (because_of_address(&format!("a wave touches {times} times the cache lines that it needs")), address_advice(cause))
        }
        RemarkKind::Uncoalesced(_) => {
            (because_of_address("each work-item may touch a cache line of its own"), address_advice(cause))
        }
        RemarkKind::BankConflict(ways) => (
            because_of_address(&format!("{ways} of them wait for one of the 32 banks")),
            "pad each row by one word, or swizzle the column, so that neighbours use different banks",
        ),
        RemarkKind::PrivateMemory(1) => (
            "the private variable lies in scratch, since it is large or its address escapes".into(),
            "index it with constants, and pass no call its address",
        ),
        RemarkKind::PrivateMemory(_) => (
            "the private variable lies in scratch, where each index needs a cache line of its own".into(),
            "compute the value instead, or keep one table for all work-items in const or shared memory",
        ),
        RemarkKind::DivergentBranch | RemarkKind::DivergentExit => {
            let reason = match cause {
                Cause::Loaded(loc) => format!("the condition depends on {}, which is loaded", value(loc)),
                Cause::Id => "the condition depends on the work-item's id".into(),
                _ => "the condition may differ between work-items".into(),
            };
            if kind == RemarkKind::DivergentExit {
                let advice = "give neighbouring work-items similar trip counts, or let a sub-group share one loop";
                (format!("{reason}, so the loop runs until its last work-item leaves"), advice)
            } else {
                let advice = "arrange the work so that neighbours agree, or compute both values and use `sel`";
                (format!("{reason}, so both ways run under masks"), advice)
            }
        }
        RemarkKind::ShortRuns => short_runs(cause, sources),
        RemarkKind::Shuffle => (
            "the sub-group does not stay in registers here, so this shuffle goes through memory".into(),
            "shuffle with all 32 members, outside divergent code and with few values live, or use `ired` or `fred`",
        ),
        RemarkKind::Coroutines => (
            "a barrier is in a call or in divergent code, or a loop polls, so each sub-group needs its own stack".into(),
            "put barriers in the kernel itself, where all work-items reach them together",
        ),
        RemarkKind::Call => (
            "the callee is indirect, recursive or too large to inline, so all its arguments vary".into(),
            "call small functions by name",
        ),
        RemarkKind::EmulatedRounding => {
            (format!("{}, so it takes many", heading.1), "use the default rounding where the result allows")
        }
    };
    Some(new(sources.position(loc)?, heading, text, advice))
}

/// `names` has the most frequent first.
pub fn spills(at: Position, count: usize, is_loop: bool, names: &[&str]) -> Remark {
    let place = if is_loop { " in this loop" } else { "" };
    let mut cause = format!("too few registers: {count} spills and reloads{place}");
    let named: Vec<String> = names.iter().take(MAX_NAMED_SPILLS).map(|name| format!("`{name}`")).collect();
    if !named.is_empty() {
        cause += &format!(", of {}", named.join(", "));
    }
    if names.len() > named.len() {
        cause += &format!(" and {} more", names.len() - named.len());
    }
    let advice =
        "keep fewer values live at once: load each just before its use, or give a work-item less to do";
    new(at, ("spill", "more values are live here than there are registers"), cause, advice)
}

/// The stable name, and the general message.
fn heading(kind: RemarkKind) -> (&'static str, &'static str) {
    use RemarkKind::*;
    match kind {
        Gather => ("gather", "neighbouring work-items may not load neighbouring addresses"),
        Scatter => ("scatter", "neighbouring work-items may not store to neighbouring addresses"),
        LaneLoop | ScalarCode | AtomicLaneLoop => ("lane-loop", "this runs once for each work-item"),
        Uncoalesced(_) => ("uncoalesced", "a wave's addresses are spread over many cache lines"),
        BankConflict(_) => ("bank-conflict", "several work-items use one bank of shared memory"),
        ContendedAtomic(_) => ("contended-atomic", "several work-items update one address"),
        Division(_) => ("division", "integer division is slow"),
        Transcendental => ("transcendental", "this function takes many instructions"),
        PrivateMemory(_) => ("private-memory", "this accesses scratch memory"),
        DivergentBranch | DivergentExit => {
            ("divergent-branch", "work-items may disagree here, so both ways run under masks")
        }
        ShortRuns => ("short-runs", "few work-items in a row may take the vector loop together"),
        Shuffle => ("shuffle", "this shuffle goes through memory"),
        Coroutines => ("coroutines", "each sub-group runs on a stack of its own"),
        Call => ("call", "this call is not inlined"),
        EmulatedRounding => ("emulated-rounding", "no instruction of the target rounds this way"),
    }
}

/// Names what the statement at `loc` defines.
fn value(loc: Loc, sources: &SourceMap) -> String {
    match (Defined::at(loc, sources), sources.position(loc)) {
        (Some(Defined::Parameter(name)), _) => format!("the parameter `{name}`"),
        (Some(Defined::Register(name)), Some(at)) => format!("`{name}` of line {}", at.line),
        _ => "a value that is known only at run time".into(),
    }
}

/// Why neighbours do not have neighbouring addresses.
fn address(cause: Cause, sources: &SourceMap) -> Option<String> {
    Some(match cause {
        Cause::Stride(0) => "all work-items store to one address".into(),
        Cause::Stride(bytes) => format!("neighbouring work-items are {} bytes apart", bytes.unsigned_abs()),
        Cause::StrideOf(loc) => format!("the stride is {}", value(loc, sources)),
        Cause::Loaded(loc) => format!("the address comes from {}, which is loaded", value(loc, sources)),
        Cause::Computed(loc) => format!("{} does not rise evenly with the id", value(loc, sources)),
        Cause::MayWrap(loc) => format!("the 32-bit index in {} might wrap", value(loc, sources)),
        Cause::Merged => "each work-item carries its own address round a loop or out of a branch".into(),
        _ => return None,
    })
}

fn address_advice(cause: Cause) -> &'static str {
    match cause {
        Cause::Stride(0) => "let one work-item store",
        Cause::Loaded(_) => {
            "reorder the data so that the index is not needed, or let a sub-group share each index"
        }
        Cause::Computed(_) => "make the index the id along x plus a value that neighbours share",
        Cause::MayWrap(_) => "compute the index in 64 bits",
        Cause::Merged => "compute the address from the id and a counter that all work-items share",
        _ => "let the id along x pick neighbouring elements: swap the indices, or transpose the data",
    }
}

fn short_runs(cause: Cause, sources: &SourceMap) -> (String, &'static str) {
    const USE_TWO_AXES: &str = "launch a two-dimensional range, or make the rows longer";
    match cause {
        Cause::Period(count) => {
            (format!("this starts again every {count} work-items, and so does the vector loop"), USE_TWO_AXES)
        }
        Cause::PeriodOf(loc) => (
            format!(
                "the vector loop starts again at each multiple of {}, which is slow if that is small",
                value(loc, sources)
            ),
            USE_TWO_AXES,
        ),
        Cause::Width(width) => (
            format!("rows of {width} work-items are too short for the main loop"),
            "make the work-group wider along x",
        ),
        _ => (
            "work-items that are clamped here leave the contiguous loop, which is slow if many are".into(),
            "test the bound and skip the access, or pad the data",
        ),
    }
}
