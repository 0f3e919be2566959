//! Says what a plan holds: as a dump, and as counts for the tests.

use std::fmt::{self, Display};

use pisac_ir::Block;
use pisac_ir::analysis::{Assumption, Shape};
use pisac_ir::passes::{Form, Trace};

use super::address::{Address, PerLane, Precondition};
use super::body::Body;
use super::data::{Plan, Role, Visit};
use super::versions::{Version, VersionKind};
use crate::costs::CYCLE;

impl Plan {
    pub fn count_decisions(&self, trace: &Trace) {
        trace.count(self.unit.name());
        for Visit { role, plan, .. } in self.bodies().into_iter().filter(|visit| visit.role != Role::Skeleton)
        {
            match role {
                Role::Fallback => trace.count("fallback for short runs"),
                Role::UnitStride => trace.count("version for a stride of 1"),
                _ if plan.body.lanes_per_item > 1 => trace.count("elementwise"),
                _ => {}
            }
            if !plan.body.requirements.is_empty() {
                trace.count("record at a narrow index");
            }
            for assumed in &plan.body.lanes.assumed {
                trace.count(assumption_name(&assumed.assumption));
            }
            for version in &plan.versions {
                trace.count(version.kind.name());
                for (access, choice) in plan.body.accesses.iter().zip(&version.choices) {
                    trace.count(choice.strategy.word());
                    if let Some((_, precondition)) = choice.otherwise.and(access.improved.as_ref()) {
                        trace.count(precondition_name(precondition));
                    }
                }
            }
        }
    }
}

impl Form for Plan {
    fn name(&self) -> &str {
        &self.name
    }

    fn verify(&self) -> Result<(), String> {
        for Visit { path, role, plan, .. } in self.bodies() {
            plan.body.func.verify()?;
            let body = &plan.body;
            let is_on_scalar = |&block: &Block| body.is_uniform(body.func[block].terminator.operands()[0]);
            if let Some(block) = body.divergent_branches().find(is_on_scalar) {
                return Err(format!("{block} of region {path:?} diverges on a uniform value"));
            }
            let last = plan.versions.last().map(|version| version.kind);
            if matches!(role, Role::Runs | Role::UnitStride | Role::Fallback)
                && last != Some(VersionKind::Masked)
            {
                return Err(format!("no loop of region {path:?} takes the end of a run"));
            }
            for version in &plan.versions {
                let setting = version.setting(&plan.body, self.processor);
                for (access, choice) in plan.body.accesses.iter().zip(&version.choices) {
                    let always = choice.otherwise.unwrap_or(choice.strategy);
                    let is_improved = |(address, _): &_| setting.allows(choice.strategy, access, address);
                    if !setting.allows(always, access, &access.address)
                        || choice.otherwise.is_some() && !access.improved.as_ref().is_some_and(is_improved)
                    {
                        return Err(format!(
                            "{choice:?} does not suit {} in region {path:?}",
                            access.address
                        ));
                    }
                }
            }
        }
        Ok(())
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:?}, for {}, tuned for {} lanes", self.name, self.unit.name(), self.processor.lanes())?;
        for Visit { path, role, plan, .. } in self.bodies() {
            let path: Vec<String> = path.iter().map(usize::to_string).collect();
            let role = match role {
                Role::Skeleton if path.is_empty() => continue,
                Role::Skeleton => "for each sub-group",
                Role::InRegisters => "in registers",
                Role::OneByOne => "one work-item at a time",
                Role::Runs => "in runs",
                Role::UnitStride => "in runs, where a stride is 1",
                Role::Fallback => "after several short runs",
            };
            writeln!(f, "region {}, {role}:", path.join("."))?;
            print_body(f, &plan.body)?;
            for version in &plan.versions {
                print_version(f, &plan.body, version)?;
            }
        }
        Ok(())
    }
}

fn print_body(f: &mut fmt::Formatter<'_>, body: &Body) -> fmt::Result {
    let func = &body.func;
    for &block in &func.layout {
        write!(f, "{}", func.display_block(block))?;
    }
    for value in func.live_insts().flat_map(|inst| &func[inst].results) {
        if let Shape::Linear(stride) = body.lanes[*value] {
            writeln!(f, "{value} is linear, by {stride}")?;
        }
    }
    for assumed in &body.lanes.assumed {
        writeln!(f, "{} {}", assumed.result, assumption_name(&assumed.assumption))?;
    }
    for condition in &body.requirements {
        writeln!(f, "a run falls back unless {condition} is true")?;
    }
    for guard in &body.guards {
        writeln!(f, "a run is idle unless {} is {}", guard.condition, guard.outcome)?;
    }
    if body.lanes_per_item > 1 {
        writeln!(f, "each work-item takes {} lanes, one for each element", body.lanes_per_item)?;
    }
    if let Some(prefix) = body.prefix {
        let import = prefix.import.map(|import| format!("import {import} + ")).unwrap_or_default();
        writeln!(f, "only the first {import}{} work-items of a row run", prefix.offset)?;
    }
    Ok(())
}

fn print_version(f: &mut fmt::Formatter<'_>, body: &Body, version: &Version) -> fmt::Result {
    let cycles = version.cost as f64 / CYCLE as f64;
    writeln!(f, "{}, {} wide, about {cycles:.1} cycles for each:", version.kind.name(), version.strips)?;
    for (access, choice) in body.accesses.iter().zip(&version.choices) {
        write!(f, "    {}: {}", body.func[access.inst].op, choice.strategy)?;
        match choice.otherwise.zip(access.improved.as_ref()) {
            Some((otherwise, (address, precondition))) => {
                writeln!(f, " at {address}, {}, or else {otherwise}", precondition_name(precondition))?;
            }
            None => writeln!(f, " at {}", access.address)?,
        }
    }
    Ok(())
}

fn assumption_name(assumption: &Assumption) -> &'static str {
    match assumption {
        Assumption::NoWrap { .. } => "assumes no wrap",
        Assumption::SameOutcome { .. } => "assumes one outcome",
        Assumption::NoCarry { .. } => "assumes no carry",
        Assumption::SameQuotient { .. } => "assumes one quotient",
        Assumption::Unclamped { .. } => "assumes no clamping",
        Assumption::SameCrossing(_) => "assumes equal trip counts",
        Assumption::NoWrapInLoop { .. } => "assumes no wrap in a loop",
    }
}

fn precondition_name(precondition: &Precondition) -> &'static str {
    match precondition {
        Precondition::NoWrap(_) => "if the index does not wrap",
        Precondition::RepeatsUnwrapped => "if the repeating index does not wrap",
        Precondition::Narrow { .. } => "if row and column are small",
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms = Vec::from_iter(self.is_in_workspace.then(|| "context".to_owned()));
        for part in &self.parts {
            terms.push(if part.scale == 1 {
                part.sum.to_string()
            } else {
                format!("{} * ({})", part.scale as i64, part.sum)
            });
        }
        terms.extend((self.offset != 0).then(|| self.offset.to_string()));
        terms.extend(match &self.per_lane {
            PerLane::Stride(0) => None,
            PerLane::Stride(stride) => Some(format!("{stride} * lane")),
            PerLane::Index(index) => Some(format!("{} * {}", index.scale as i64, index.value)),
            PerLane::Repeated(it) => Some(format!(
                "{} * ({} + {} * ({} >> {}))",
                it.index.scale as i64, it.rest, it.factor, it.id, it.shift
            )),
        });
        f.write_str(&terms.join(" + "))
    }
}
