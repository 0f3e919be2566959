//! What a kernel may contain. Each has only some of it, since what is rare in a full mix is common in a part.

use fastrand::Rng;
use pisac_ir::keywords;

keywords! {
    pub enum Feature {
        Floats = "floats",
        Narrow = "narrow",
        Wide = "wide",
        Vectors = "vectors",
        Branches = "branches",
        Switches = "switches",
        Loops = "loops",
        Irreducible = "irreducible",
        Returns = "returns",
        Calls = "calls",
        Private = "private",
        Shared = "shared",
        Generic = "generic",
        /// Differences of addresses.
        Differences = "differences",
        /// Registers that are written in part, and loads past the end of a variable.
        Unwritten = "unwritten",
        SubGroups = "subgroups",
        Barriers = "barriers",
        Tiles = "tiles",
        Atomics = "atomics",
        Pressure = "pressure",
        /// Statements that index arrays.
        Arrays = "arrays",
        /// The targets get other spellings of the instructions than the reference does.
        Respelled = "respelled",
        /// So few statements that the paths for short kernels are taken.
        Small = "small",
        /// Nothing that tells one work-group from the next, so that they may run as one.
        Fusable = "fusable",
        /// Only statements that index arrays, as in most real kernels, and more work-items.
        Lean = "lean",
        /// A lean kernel that only maps narrow data or vector types, with no checksum.
        Packed = "packed",
    }
}

impl Feature {
    fn percent(self) -> u8 {
        use Feature::*;
        match self {
            Branches | Loops => 75,
            Fusable | Lean => 45,
            Calls | Barriers | SubGroups | Switches | Differences | Unwritten => 40,
            Small | Tiles | Respelled => 30,
            Packed => 28,
            Pressure => 14,
            _ => 50,
        }
    }
}

pub(super) fn choose(rng: &mut Rng, without: &[Feature]) -> Vec<Feature> {
    use Feature::*;
    let mut features = Feature::ALL.to_vec();
    features.retain(|feature| rng.u8(..100) < feature.percent() && !without.contains(feature));
    if !features.contains(&Lean) || without.contains(&Narrow) {
        features.retain(|&feature| feature != Packed);
    }
    let mut leave_out = |cause: Feature, others: &[Feature]| {
        if features.contains(&cause) {
            features.retain(|feature| !others.contains(feature));
        }
    };
    leave_out(Fusable, &[Shared, SubGroups, Barriers, Tiles]);
    leave_out(Lean, &[Calls, Private, Shared, Barriers, Pressure]);
    leave_out(Packed, &[Tiles]);
    leave_out(Tiles, &[Returns]);
    if features.contains(&Packed) {
        features.push(Narrow);
    }
    features
}
