//! Work-items that wait for each other: at a lock, or for a flag that another sub-group sets.

use pisac_ir::SUBGROUP_SIZE;

use super::features::Feature;
use super::generator::{Generator, WORD, emit};

impl Generator {
    /// Adds to a word under a lock, whose release is written before the back edge as LLVM writes it.
    pub fn locked_update(&mut self) {
        let Some(lock) = self.reserve_output(8) else { return };
        let [top, retry, end] = ["lock", "retry", "unlocked"].map(|word| self.label(word));
        let [free, taken] = [WORD; 2].map(|shape| self.fresh(shape));
        // Taking turns is slow, so only some work-items do.
        emit!(self, "udiv.rem.32b %t, %id, {};", self.rng.u8(5..12));
        emit!(self, "ucmp.ne.32b %q, %t, 0;");
        emit!(self, "goto.cond %q, {end};");
        emit!(self, "mov.32b {free}, 0;");
        emit!(self, "mov.32b {taken}, 1;");
        emit!(self, "{top}:");
        match self.rng.bool() {
            true => emit!(self, "iatom.global.acquire.cas.32b %t, [%out + {lock}], {free}, {taken};"),
            false => emit!(self, "iatom.global.acquire.xchg.32b %t, [%out + {lock}], {taken};"),
        }
        emit!(self, "ucmp.ne.32b %q, %t, 0;");
        emit!(self, "goto.cond %q, {retry};");
        emit!(self, "ld.global.32b %t, [%out + {}];", lock + 4);
        emit!(self, "iadd.32b %t, %t, {};", self.source(WORD, false));
        emit!(self, "st.global.32b [%out + {}], %t;", lock + 4);
        match self.rng.bool() {
            true => emit!(self, "st.global.release.32b [%out + {lock}], {free};"),
            false => emit!(self, "iatom.global.release.xchg.32b %t, [%out + {lock}], {free};"),
        }
        emit!(self, "goto {end};");
        emit!(self, "{retry}:");
        emit!(self, "goto {top};");
        emit!(self, "{end}:");
    }

    /// Whether every work-item of the group comes here, and equally often.
    pub fn is_everyone_here(&self) -> bool {
        self.has(Feature::Barriers)
            && self.place.converged
            && self.place.is_in_kernel
            && !self.has(Feature::Returns)
    }

    /// A new shared variable of so many words, which all work-items see as zeros.
    pub fn shared_zeros(&mut self, words: usize) -> String {
        let name = format!("@{}", self.label("zeros"));
        let done = self.label("cleared");
        emit!(self, ".shared .align 4 {name}[{}];", 4 * words);
        emit!(self, "or.32b %t, %localid.x, %localid.y;");
        emit!(self, "or.32b %t, %t, %localid.z;");
        emit!(self, "ucmp.ne.32b %q, %t, 0;");
        emit!(self, "goto.cond %q, {done};");
        for word in 0..words {
            emit!(self, "st.shared.32b [{name} + {}], %t;", 4 * word);
        }
        emit!(self, "{done}:");
        emit!(self, "barrier.workgroup;");
        name
    }

    /// The first or the last sub-group of the work-group publishes a word, for which the others poll.
    pub fn published_word(&mut self) {
        let name = self.shared_zeros(2);
        let [publish, poll, end] = ["publish", "poll", "received"].map(|word| self.label(word));
        let [own, writer, word] = [WORD; 3].map(|shape| self.fresh(shape));
        emit!(self, "umad.32b {own}, %localid.z, %localsize.y, %localid.y;");
        emit!(self, "umad.32b {own}, {own}, %localsize.x, %localid.x;");
        if self.one_in(3) {
            emit!(self, "mov.32b {writer}, 0;");
        } else {
            emit!(self, "umul.32b {writer}, %localsize.x, %localsize.y;");
            emit!(self, "umad.32b {writer}, {writer}, %localsize.z, -1;");
        }
        emit!(self, "mov.32b {word}, 0;");
        emit!(self, "xor.32b %t, {own}, {writer};");
        let polling = |this: &mut Self| {
            emit!(this, "{poll}:");
            emit!(this, "iatom.shared.acquire.or.32b %t, [{name}], {word};");
            emit!(this, "ucmp.eq.32b %q, %t, 0;");
            emit!(this, "goto.cond %q, {poll};");
            emit!(this, "ld.shared.32b {word}, [{name} + 4];");
        };
        let publishing = |this: &mut Self| {
            emit!(this, "{publish}:");
            emit!(this, "ucmp.ne.32b %q, {own}, {writer};");
            emit!(this, "goto.cond %q, {end};");
            emit!(this, "st.shared.32b [{name} + 4], {};", this.source(WORD, false));
            emit!(this, "mov.32b %t, 1;");
            emit!(this, "iatom.shared.release.xchg.32b %t, [{name}], %t;");
        };
        if self.rng.bool() {
            emit!(self, "ucmp.lt.32b %q, %t, {SUBGROUP_SIZE};");
            emit!(self, "goto.cond %q, {publish};");
            polling(self);
            emit!(self, "goto {end};");
            publishing(self);
        } else {
            emit!(self, "ucmp.ge.32b %q, %t, {SUBGROUP_SIZE};");
            emit!(self, "goto.cond %q, {poll};");
            publishing(self);
            emit!(self, "goto {end};");
            polling(self);
        }
        emit!(self, "{end}:");
        emit!(self, "barrier.workgroup;");
        self.observe(WORD, &word);
    }
}
