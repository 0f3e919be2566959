//! The processors that pisac compiles for, and their names and triples.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use pisac_aarch64::{Feature, Versions};
use pisac_backend::{Options, Program};
use pisac_ir::Module;
use pisac_ir::passes::Tuning;
use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat, Environment, OperatingSystem, Triple};

/// A processor. Parse one from its name, such as `"sve2"` or `"gfx1100"`, or from a triple. An AMD
/// name may be a target id with settings, such as `"gfx90a:xnack-"`.
///
/// Targets are equal if their processors are, since the code is then the same.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Target {
    pub(crate) processor: Processor,
    /// What the triple said of the C library, if there was one.
    environment: Environment,
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.processor == other.processor
    }
}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.processor.hash(state);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Processor {
    Aarch64(pisac_aarch64::Cpu),
    Amdgpu(pisac_amdgpu::TargetId),
}

impl Target {
    pub(crate) const DEFAULT: Self = Self::of(Processor::Aarch64(pisac_aarch64::Cpu::Sve2));

    const fn of(processor: Processor) -> Self {
        Self { processor, environment: Environment::Unknown }
    }

    /// Every supported processor.
    pub fn all() -> impl Iterator<Item = Self> {
        let aarch64 = pisac_aarch64::Cpu::ALL.iter().copied().map(Processor::Aarch64);
        let amdgpu = pisac_amdgpu::Cpu::ALL.iter().copied().map(|cpu| Processor::Amdgpu(cpu.into()));
        aarch64.chain(amdgpu).map(Self::of)
    }

    /// The processor `cpu` of a triple's architecture. For AArch64 it defaults to `sve2`.
    pub fn from_triple(triple: &str, cpu: Option<&str>) -> Result<Self, UnknownTarget> {
        let unknown = |message| UnknownTarget { message };
        let parsed = Triple::from_str(triple).map_err(|_| {
            unknown(format!(
                "`{triple}` is neither a triple nor a processor; {}",
                advice(triple, Self::all())
            ))
        })?;
        let default = match (parsed.architecture, parsed.operating_system, parsed.binary_format) {
            (
                Architecture::Aarch64(Aarch64Architecture::Aarch64),
                OperatingSystem::Linux,
                BinaryFormat::Elf,
            ) if parsed.pointer_width() == Ok(target_lexicon::PointerWidth::U64) => {
                Some(Self::DEFAULT.name())
            }
            (Architecture::AmdGcn, OperatingSystem::AmdHsa, _) => None,
            _ => {
                return Err(unknown(format!(
                    "pisac compiles for `{AARCH64}` and `{AMDGPU}`, not for `{triple}`"
                )));
            }
        };
        let family = || Self::all().filter(|target| target.architecture() == parsed.architecture);
        let choices = || names(family());
        let cpu =
            cpu.or(default).ok_or_else(|| unknown(format!("`{triple}` needs a processor: {}", choices())))?;
        let missing =
            || Err(unknown(format!("`{triple}` has no processor `{cpu}`; {}", advice(cpu, family()))));
        let target = Self::find(cpu, family()).unwrap_or_else(missing)?;
        Ok(Self { environment: parsed.environment, ..target })
    }

    /// The one of `known` that a name or a target id stands for, if there is one.
    fn find(id: &str, mut known: impl Iterator<Item = Self>) -> Option<Result<Self, UnknownTarget>> {
        let mut parts = id.split(':');
        let name = parts.next()?;
        let target = known.find(|target| target.name() == name)?;
        let processor = parts.try_fold(target.processor, |processor, setting| match processor {
            Processor::Aarch64(_) => Err(format!("{name} has no settings")),
            Processor::Amdgpu(id) => id.with(setting).map(Processor::Amdgpu),
        });
        Some(processor.map(Self::of).map_err(|message| UnknownTarget { message }))
    }

    /// Such as `"gfx1100"`. A target displays as this, followed by any settings.
    pub fn name(self) -> &'static str {
        match self.processor {
            Processor::Aarch64(cpu) => cpu.word(),
            Processor::Amdgpu(id) => id.cpu.word(),
        }
    }

    /// The triple that the target was parsed from, in its usual spelling, or else that of the
    /// processor's architecture.
    pub fn triple(self) -> &'static str {
        match self.processor {
            Processor::Aarch64(_) => match self.environment {
                Environment::Android => "aarch64-linux-android",
                Environment::Musl => "aarch64-unknown-linux-musl",
                Environment::Ohos => "aarch64-unknown-linux-ohos",
                _ => AARCH64,
            },
            Processor::Amdgpu(_) => AMDGPU,
        }
    }

    /// Whether objects are loaded by a GPU run time, and not linked into the host program.
    pub fn is_gpu(self) -> bool {
        matches!(self.processor, Processor::Amdgpu(_))
    }

    /// The most work-groups that a range may have along y, and along z.
    pub(crate) fn max_groups_along_y_and_z(self) -> u32 {
        match self.processor {
            Processor::Aarch64(_) => u32::MAX,
            Processor::Amdgpu(id) => id.cpu.max_groups_along_y_and_z(),
        }
    }

    fn architecture(self) -> Architecture {
        match self.processor {
            Processor::Aarch64(_) => Architecture::Aarch64(Aarch64Architecture::Aarch64),
            Processor::Amdgpu(_) => Architecture::AmdGcn,
        }
    }

    pub(crate) fn tuning(self) -> Tuning {
        match self.processor {
            Processor::Aarch64(_) => Tuning::VECTOR_CPU,
            Processor::Amdgpu(_) => Tuning::GPU,
        }
    }

    /// Checks that one object can have code for this target and for `others`.
    pub(crate) fn check_alongside(self, others: &[Self]) -> Result<(), String> {
        match self.processor {
            Processor::Aarch64(cpu) => versions(cpu, others).map(drop),
            Processor::Amdgpu(_) => others.first().map_or(Ok(()), |&other| Err(cannot_share(self, other))),
        }
    }

    pub(crate) fn generate(
        self,
        others: &[Self],
        module: Module,
        options: &Options,
    ) -> Result<Box<dyn Program>, pisac_ir::Diagnostic> {
        match self.processor {
            Processor::Aarch64(cpu) => {
                pisac_aarch64::compile(module, &versions(cpu, others).expect("they were checked"), options)
            }
            Processor::Amdgpu(id) => pisac_amdgpu::compile(module, id, options),
        }
    }
}

fn versions(first: pisac_aarch64::Cpu, others: &[Target]) -> Result<Versions, String> {
    let mut versions = Versions::from(first);
    for &other in others {
        match other.processor {
            Processor::Aarch64(cpu) => versions.add(cpu)?,
            Processor::Amdgpu(_) => return Err(cannot_share(first, other)),
        }
    }
    Ok(versions)
}

fn cannot_share(first: impl fmt::Display, other: Target) -> String {
    format!("one object cannot have code for both `{first}` and `{other}`")
}

/// The table that `pisac targets` prints.
pub fn describe_targets() -> String {
    let row = |name: &str, family: &str, checked: &str, features: &str| {
        format!("{name:17}{family:11}{checked:17}{features}").trim_end().to_owned() + "\n"
    };
    let describe = |target: Target| match target.processor {
        Processor::Aarch64(cpu) => {
            let processor = cpu.processor();
            // QEMU has neither of these.
            let is_whole =
                ![Feature::Sve2p2, Feature::Sme2p2].into_iter().any(|it| processor.features.contains(it));
            let features: Vec<_> = processor.features.iter().map(|feature| feature.word()).collect();
            let checked = if is_whole { "emulated" } else { "partly emulated" };
            row(target.name(), processor.architecture, checked, &features.join(", "))
        }
        Processor::Amdgpu(pisac_amdgpu::TargetId { cpu, .. }) => {
            let features = format!("{:68}{}", cpu.highlights().join(", "), cpu.products());
            row(target.name(), cpu.generation().name, "simulated", &features)
        }
    };
    let rows: String = Target::all().map(describe).collect();
    let heading = row("target", "family", "checked", &format!("{:68}products", "uses"));
    format!("{heading}{rows}\nNone has been run on hardware. The triples are {AARCH64} and {AMDGPU}.\n")
}

const AARCH64: &str = "aarch64-unknown-linux-gnu";
const AMDGPU: &str = "amdgcn-amd-amdhsa";

fn names(targets: impl Iterator<Item = Target>) -> String {
    targets.map(Target::name).collect::<Vec<_>>().join(", ")
}

/// What to tell someone who asked for `wanted`, which is none of `known`.
fn advice(wanted: &str, known: impl Iterator<Item = Target>) -> String {
    const MOST_EDITS: usize = 2;
    let known: Vec<Target> = known.collect();
    let wanted = wanted.split(':').next().unwrap_or_default().to_lowercase();
    let is_sold_as = |target: &&Target| match target.processor {
        Processor::Aarch64(_) => false,
        Processor::Amdgpu(id) => {
            let products = id.cpu.products().to_lowercase();
            let is_model = |word: &str| word.len() > 3 && word.contains(|c: char| c.is_ascii_digit());
            is_model(&wanted)
                && !id.cpu.is_generic()
                && products.split([' ', ',', ';']).any(|word| word.starts_with(&wanted))
        }
    };
    // Of two names that are equally far, the one with the longer common start is the closer relative.
    let distance = |target: &Target| {
        let common = target.name().bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b).count();
        (strsim::osa_distance(target.name(), &wanted), std::cmp::Reverse(common))
    };
    let nearest = || {
        known.iter().min_by_key(|target| distance(target)).filter(|target| distance(target).0 <= MOST_EDITS)
    };
    match known.iter().find(is_sold_as).or_else(nearest) {
        Some(target) => format!("did you mean `{target}`? `pisac targets` lists them all"),
        None => format!("there are {}", names(known.into_iter())),
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        Self::find(text, Self::all()).unwrap_or_else(|| Self::from_triple(text, None))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.processor {
            Processor::Aarch64(_) => f.pad(self.name()),
            Processor::Amdgpu(id) => f.pad(&id.to_string()),
        }
    }
}

/// A name or triple that stands for no supported processor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownTarget {
    message: String,
}

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for UnknownTarget {}
