//! Prints and verifies a divided function.

use std::fmt;

use pisac_ir::passes::Form;
use pisac_ir::{Function, Intrinsic, Op};

use super::{Divided, Fusion, Skeleton, Unit};

impl Form for Divided {
    fn name(&self) -> &str {
        &self.name
    }

    fn verify(&self) -> Result<(), String> {
        self.skeleton.verify()
    }
}

impl Skeleton {
    fn verify(&self) -> Result<(), String> {
        self.func.verify()?;
        let mut runs = vec![0; self.regions.len()];
        for data in self.func.live_insts().map(|inst| &self.func[inst]) {
            let Op::Intrinsic(Intrinsic::Region(index)) = data.op else { continue };
            let region = self.regions.get(index as usize).ok_or(format!("there is no region {index}"))?;
            runs[index as usize] += 1;
            for import in region.func.live_insts().map(|inst| &region.func[inst]) {
                let Op::Intrinsic(Intrinsic::Import(position)) = import.op else { continue };
                let passed = data.args.get(position as usize).map(|&arg| self.func.ty(arg));
                if passed != Some(region.func.ty(import.results[0])) {
                    return Err(format!(
                        "import {position} of region {index} is not what the skeleton passes"
                    ));
                }
            }
        }
        for (index, region) in self.regions.iter().enumerate() {
            let func = &region.func;
            func.verify()?;
            if runs[index] != 1 {
                return Err(format!("region {index} is run from {} places", runs[index]));
            }
            match &region.sub_group {
                Some(skeleton) => skeleton.verify()?,
                None if func.live_insts().any(|inst| func[inst].op.is_convergent()) => {
                    return Err(format!("work-items meet in region {index}"));
                }
                None => {}
            }
        }
        Ok(())
    }

    /// `path` numbers the regions that lead here.
    fn print(&self, f: &mut fmt::Formatter<'_>, path: &str) -> fmt::Result {
        print_blocks(f, &self.func)?;
        for (index, region) in self.regions.iter().enumerate() {
            writeln!(f, "region {path}{index}:")?;
            print_blocks(f, &region.func)?;
            if let Some(skeleton) = &region.sub_group {
                writeln!(f, "skeleton of region {path}{index}, for each sub-group:")?;
                skeleton.print(f, &format!("{path}{index}."))?;
            }
        }
        Ok(())
    }
}

fn print_blocks(f: &mut fmt::Formatter<'_>, func: &Function) -> fmt::Result {
    func.layout.iter().try_for_each(|&block| write!(f, "{}", func.display_block(block)))
}

impl fmt::Display for Divided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:?}, with {} bytes of frame", self.name, self.frame.bytes)?;
        writeln!(f, "skeleton, for {}:", self.unit.name())?;
        self.skeleton.print(f, "")
    }
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Group => "each work-group",
            Self::FusedGroups(Fusion::AnyWidth) => "fused work-groups",
            Self::FusedGroups(Fusion::Width(_)) => "fused work-groups of one width",
            Self::Coroutine => "each sub-group, as a coroutine",
            Self::Call => "the work-items that call",
        }
    }
}
