//! The processors that pisac compiles for, and their names and triples.

use std::fmt;
use std::str::FromStr;

use pisac_backend::{Options, Program};
use pisac_ir::Module;
use pisac_ir::passes::Tuning;
use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat, OperatingSystem, Triple};

/// A processor. Parse one from its name, such as `"sve2"` or `"gfx1100"`, or from a triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target(pub(crate) Processor);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Processor {
    Aarch64(pisac_aarch64::Cpu),
    Amdgpu(pisac_amdgpu::Cpu),
}

impl Target {
    pub(crate) const DEFAULT: Self = Self(Processor::Aarch64(pisac_aarch64::Cpu::Sve2));

    /// Every supported processor.
    pub fn all() -> impl Iterator<Item = Self> {
        let aarch64 = pisac_aarch64::Cpu::ALL.iter().copied().map(Processor::Aarch64);
        let amdgpu = pisac_amdgpu::Cpu::ALL.iter().copied().map(Processor::Amdgpu);
        aarch64.chain(amdgpu).map(Self)
    }

    /// The processor `cpu` of a triple's architecture. For AArch64 it defaults to `sve2`.
    pub fn from_triple(triple: &str, cpu: Option<&str>) -> Result<Self, UnknownTarget> {
        let unknown = |message| UnknownTarget { message };
        let parsed = Triple::from_str(triple).map_err(|_| {
            unknown(format!(
                "`{triple}` is neither a triple nor one of the processors {}",
                names(Self::all())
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
        family()
            .find(|target| target.name() == cpu)
            .ok_or_else(|| unknown(format!("`{triple}` has no processor `{cpu}`; it has {}", choices())))
    }

    /// Such as `"gfx1100"`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Processor::Aarch64(cpu) => cpu.word(),
            Processor::Amdgpu(cpu) => cpu.word(),
        }
    }

    /// The triple of the processor's architecture.
    pub fn triple(self) -> &'static str {
        match self.0 {
            Processor::Aarch64(_) => AARCH64,
            Processor::Amdgpu(_) => AMDGPU,
        }
    }

    /// Whether objects are loaded by a GPU run time, and not linked into the host program.
    pub fn is_gpu(self) -> bool {
        matches!(self.0, Processor::Amdgpu(_))
    }

    /// The most work-groups that a range may have along y, and along z.
    pub(crate) fn max_groups_along_y_and_z(self) -> u32 {
        match self.0 {
            Processor::Aarch64(_) => u32::MAX,
            Processor::Amdgpu(cpu) => cpu.max_groups_along_y_and_z(),
        }
    }

    fn architecture(self) -> Architecture {
        match self.0 {
            Processor::Aarch64(_) => Architecture::Aarch64(Aarch64Architecture::Aarch64),
            Processor::Amdgpu(_) => Architecture::AmdGcn,
        }
    }

    pub(crate) fn tuning(self) -> Tuning {
        match self.0 {
            Processor::Aarch64(_) => Tuning::VECTOR_CPU,
            Processor::Amdgpu(_) => Tuning::GPU,
        }
    }

    pub(crate) fn generate(
        self,
        module: Module,
        options: &Options,
    ) -> Result<Box<dyn Program>, pisac_ir::Diagnostic> {
        match self.0 {
            Processor::Aarch64(cpu) => pisac_aarch64::compile(module, cpu, options),
            Processor::Amdgpu(cpu) => pisac_amdgpu::compile(module, cpu, options),
        }
    }
}

/// The table that `pisac targets` prints.
pub fn describe_targets() -> String {
    let row = |name: &str, family: &str, checked: &str, features: &str| {
        format!("{name:9}{family:10}{checked:17}{features}").trim_end().to_owned() + "\n"
    };
    let describe = |target: Target| match target.0 {
        Processor::Aarch64(pisac_aarch64::Cpu::Sve2) => {
            row(target.name(), "Armv9-A", "emulated", "SVE2, BF16, I8MM")
        }
        Processor::Aarch64(pisac_aarch64::Cpu::Sve2p2) => {
            row(target.name(), "Armv9-A", "partly emulated", "SVE2, BF16, I8MM, FIRSTP, zeroing forms")
        }
        Processor::Amdgpu(cpu) => {
            row(target.name(), cpu.generation().word(), "simulated", &cpu.highlights().join(", "))
        }
    };
    let rows: String = Target::all().map(describe).collect();
    let heading = row("target", "family", "checked", "uses");
    format!("{heading}{rows}\nNone has been run on hardware. The triples are {AARCH64} and {AMDGPU}.\n")
}

const AARCH64: &str = "aarch64-unknown-linux-gnu";
const AMDGPU: &str = "amdgcn-amd-amdhsa";

fn names(targets: impl Iterator<Item = Target>) -> String {
    targets.map(Target::name).collect::<Vec<_>>().join(", ")
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        Self::all().find(|target| target.name() == text).map_or_else(|| Self::from_triple(text, None), Ok)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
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
