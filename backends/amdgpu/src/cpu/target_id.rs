//! A processor with the settings that its code may rely on, as in `gfx90a:sramecc+:xnack-`.

use std::fmt;

use super::{Cpu, Feature};

/// A setting that is left out stands for either value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetId {
    pub cpu: Cpu,
    /// In the order of [`SETTINGS`].
    settings: [Option<bool>; 2],
}

/// Each with the place of its two bits in `e_flags`: unsupported, either, off or on.
const SETTINGS: [(&str, u32); 2] = [("sramecc", 10), ("xnack", 8)];
const XNACK: usize = 1;

impl From<Cpu> for TargetId {
    fn from(cpu: Cpu) -> Self {
        Self { cpu, settings: [None; 2] }
    }
}

impl TargetId {
    /// Adds a setting such as `xnack-`.
    pub fn with(mut self, text: &str) -> Result<Self, String> {
        let cpu = self.cpu;
        let name = text.strip_suffix(['+', '-']).unwrap_or(text);
        let supported = || (0..).zip(SETTINGS).filter(|(_, (_, shift))| cpu.elf_flags() >> shift & 3 != 0);
        let Some((index, _)) = supported().find(|(_, (known, _))| *known == name) else {
            let names: Vec<String> = supported().map(|(_, (name, _))| format!("`{name}`")).collect();
            let choices = if names.is_empty() { "none".into() } else { names.join(" and ") };
            return Err(format!("{cpu} has no setting `{name}`; it has {choices}"));
        };
        if name == text {
            return Err(format!(
                "write `{name}+` or `{name}-`, or leave it out for code that runs either way"
            ));
        }
        match self.settings[index].replace(text.ends_with('+')) {
            Some(_) => Err(format!("`{name}` is set twice")),
            None => Ok(self),
        }
    }

    /// Whether one GPU could load the code of both.
    pub fn overlaps(self, other: Self) -> bool {
        let mut pairs = self.settings.into_iter().zip(other.settings);
        self.cpu == other.cpu && pairs.all(|(a, b)| a.zip(b).is_none_or(|(a, b)| a == b))
    }

    pub(crate) fn elf_flags(self) -> u32 {
        let mut flags = self.cpu.elf_flags();
        for (setting, (_, shift)) in self.settings.into_iter().zip(SETTINGS) {
            if let Some(is_on) = setting {
                flags = flags & !(3 << shift) | (2 + u32::from(is_on)) << shift;
            }
        }
        flags
    }

    /// Whether accesses may be replayed after a page fault.
    pub(crate) fn may_replay(self) -> bool {
        self.cpu.has(Feature::Xnack) && self.settings[XNACK] != Some(false)
    }

    /// The id as part of a name in C, such as `gfx90a_xnack_off`.
    pub(crate) fn identifier(self) -> String {
        let mut name = self.cpu.word().replace('-', "_");
        for (setting, is_on) in self.given() {
            name += &format!("_{setting}_{}", if is_on { "on" } else { "off" });
        }
        name
    }

    fn given(self) -> impl Iterator<Item = (&'static str, bool)> {
        SETTINGS.into_iter().zip(self.settings).filter_map(|((name, _), setting)| Some((name, setting?)))
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cpu.word())?;
        self.given().try_for_each(|(name, is_on)| write!(f, ":{name}{}", if is_on { '+' } else { '-' }))
    }
}
