//! Contiguous loads and stores, and permutations.
//!
//! Structures of two or four fields are moved as plain vectors and sorted by `uzp` and `zip`. That is no
//! more work for the processor than `ld4`, far less than `st4`, and ties no value to a register.

use pisac_ir::{Sign, Type};

use super::memory::parts;
use super::{Part, Place, Regs, Selector};
use crate::graph::Node;
use crate::isa::Opcode::{self, *};
use crate::isa::Size::{self, B, D, H, S};
use crate::isa::{Class, Form, Reg};
use crate::machine::Action;
use crate::vector::Spacing;

/// The forms of a contiguous access, by how they take their address.
struct Forms {
    counted: Opcode,
    indexed: Opcode,
    whole_register: Opcode,
}

const LOAD: Forms = Forms { counted: Ld1, indexed: Ld1Indexed, whole_register: ZLdr };
const SIGNED_LOAD: Forms = Forms { counted: Ld1s, indexed: Ld1sIndexed, whole_register: ZLdr };
const STORE: Forms = Forms { counted: St1, indexed: St1Indexed, whole_register: ZStr };

impl Selector<'_> {
    pub(super) fn load_strip(&mut self, node: Node, strip: usize, fields: usize, args: &[Node]) -> Place {
        let ty = self.source.ty(node);
        let is_signed = ty < Type::I32 && self.banks.loaded_sign(self.source, node) == Some(Sign::Signed);
        let load = |part: Part| {
            if fields == 3 {
                let (form, operands) = self.triple(Ld3, strip, args, part);
                let loaded = self.push(form, &operands);
                return self.untied(&loaded);
            }
            let vectors =
                self.vectors(if is_signed { &SIGNED_LOAD } else { &LOAD }, strip, fields, args, part);
            let loaded: Regs =
                vectors.into_iter().map(|(form, operands)| self.push(form, &operands)[0]).collect();
            self.deinterleave(&loaded, part.size())
        };
        let halves: Vec<Regs> = parts(ty).map(load).collect();
        for (field, result) in self.source.results(node).into_iter().enumerate() {
            self.places[result] = Place::Z([halves[0][field], halves[halves.len() - 1][field]]);
        }
        self.places[node]
    }

    pub(super) fn store_strip(&mut self, strip: usize, args: &[Node]) {
        for part in parts(self.source.ty(args[2])) {
            let fields: Regs = args[2..].iter().map(|&field| self.z(field, part.half)).collect();
            if fields.len() == 3 {
                let (form, address) = self.triple(St3, strip, args, part);
                let operands: Regs = self.untied(&fields).into_iter().chain(address).collect();
                self.push(form, &operands);
                continue;
            }
            let stored = self.interleave([ZZip1, ZZip2], &fields, part.size());
            for (z, (form, mut operands)) in
                stored.into_iter().zip(self.vectors(&STORE, strip, fields.len(), args, part))
            {
                operands.insert(0, z);
                self.push(form, &operands);
            }
        }
    }

    pub(super) fn load_spaced(&mut self, element: Type, spacing: Spacing, args: &[Node]) -> Reg {
        let instructions = self.spaced(Ld1, element, spacing, args);
        let loaded: Regs =
            instructions.into_iter().map(|(form, operands)| self.push(form, &operands)[0]).collect();
        if loaded.len() == 1 { loaded[0] } else { self.make(ZUzp1.of(S), &loaded) }
    }

    pub(super) fn store_spaced(&mut self, spacing: Spacing, args: &[Node]) {
        let (element, z) = (self.source.ty(args[2]), self.z(args[2], 0));
        for (half, (form, [mask, base])) in self.spaced(St1, element, spacing, args).into_iter().enumerate() {
            let data = if element == Type::I32 { self.unpack(z, Sign::Unsigned, half) } else { z };
            self.push(form, &[data, mask, base]);
        }
    }

    /// The form, mask and base of each instruction. A mask has bits only for the first bytes of its lanes,
    /// so on narrower lanes it skips the others.
    fn spaced(
        &mut self,
        opcode: Opcode,
        element: Type,
        spacing: Spacing,
        args: &[Node],
    ) -> Vec<(Form, [Reg; 2])> {
        let (mask, base) = (self.p(args[0]), self.x(args[1]));
        let (lane, masks) = match (element, spacing.stride) {
            (Type::I32, _) => (S, [Punpklo, Punpkhi].map(|half| self.make(half.of(S), &[mask])).to_vec()),
            (Type::I8, 4) => (B, vec![mask]),
            _ => (H, vec![mask]),
        };
        let first = usize::from(spacing.strip) * masks.len();
        let instruction = |(vector, mask): (usize, Reg)| {
            let (base, rest) = self.within_reach(base, vector, 8);
            (opcode.of(lane).source(Size::of(element)).imm(rest), [mask, base])
        };
        (first..).zip(masks).map(instruction).collect()
    }

    /// Copies, so that the fixed registers of a structure do not bind the values for all their lives.
    pub(super) fn untied(&mut self, vectors: &[Reg]) -> Regs {
        vectors.iter().map(|&z| self.code.push(Action::Copy, &[Class::Z], &[z])[0]).collect()
    }

    fn triple(&mut self, opcode: Opcode, strip: usize, args: &[Node], part: Part) -> (Form, Regs) {
        let (mask, base) = (self.mask_for(args[0], part), self.x(args[1]));
        let (base, rest) = self.within_reach(base, 3 * first_vector(strip, part), 24);
        (opcode.of(part.size()).imm(rest), Regs::from_slice(&[mask, base]))
    }

    /// A base from which `vectors` after `base` is less than `reach` vectors away, and that distance.
    pub(super) fn within_reach(&mut self, mut base: Reg, vectors: usize, reach: usize) -> (Reg, i64) {
        for _ in 0..vectors / reach {
            base = self.make(Addvl.of(D).imm(reach as i64), &[base]);
        }
        (base, (vectors % reach) as i64)
    }

    /// The form, mask and address of each vector that holds this part of a strip.
    fn vectors(
        &mut self,
        forms: &Forms,
        strip: usize,
        fields: usize,
        args: &[Node],
        part: Part,
    ) -> Vec<(Form, Regs)> {
        let (element, mask) = (part.size(), self.mask_for(args[0], part));
        let form = |opcode: Opcode| opcode.of(element.max(S)).source(element);
        let is_masked = self.source[args[0]].kind.is_vector;
        let is_alone = strip == 0 && fields == 1 && element != D && is_masked;
        if let Some([base, index]) = self.as_indexed(args[1], element).filter(|_| is_alone) {
            return vec![(form(forms.indexed), Regs::from_slice(&[mask, self.x(base), self.x(index)]))];
        }
        let masks = Regs::from_elem(mask, fields);
        let masks = if is_masked { self.interleave([PZip1, PZip2], &masks, element) } else { masks };
        let (base, is_full) = (self.x(args[1]), element >= S && self.source.as_const(args[0]) == Some(1));
        let access = |(vector, mask): (usize, Reg)| match is_full && vector >= 8 {
            true => (forms.whole_register.of(D).imm(vector as i64), Regs::from_slice(&[base])),
            false => {
                let (base, rest) = self.within_reach(base, vector, 8);
                (form(forms.counted).imm(rest), Regs::from_slice(&[mask, base]))
            }
        };
        (fields * first_vector(strip, part)..).zip(masks).map(access).collect()
    }

    /// From one, two or four vectors in the order of memory to one for each field.
    pub(super) fn deinterleave(&mut self, vectors: &[Reg], size: Size) -> Regs {
        let mut split = |a: Reg, b: Reg| [ZUzp1, ZUzp2].map(|opcode| self.make(opcode.of(size), &[a, b]));
        match *vectors {
            [a, b] => Regs::from_slice(&split(a, b)),
            [a, b, c, d] => {
                let ([even, odd], [later_even, later_odd]) = (split(a, b), split(c, d));
                let ([x, z], [y, w]) = (split(even, later_even), split(odd, later_odd));
                Regs::from_slice(&[x, y, z, w])
            }
            _ => Regs::from_slice(vectors),
        }
    }

    /// The inverse, on vectors or on predicates.
    pub(super) fn interleave(&mut self, zips: [Opcode; 2], fields: &[Reg], size: Size) -> Regs {
        let mut merge = |a: Reg, b: Reg| zips.map(|opcode| self.make(opcode.of(size), &[a, b]));
        match *fields {
            [x, y] => Regs::from_slice(&merge(x, y)),
            [x, y, z, w] => {
                let ([even, later_even], [odd, later_odd]) = (merge(x, z), merge(y, w));
                merge(even, odd).into_iter().chain(merge(later_even, later_odd)).collect()
            }
            _ => Regs::from_slice(fields),
        }
    }
}

/// How many vectors of one field come before this part of a strip.
fn first_vector(strip: usize, part: Part) -> usize {
    if part.ty == Type::I64 { 2 * strip + part.half } else { strip }
}
