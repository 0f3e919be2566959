//! Who last accessed each piece of a region.
//!
//! Each kind of access has a plane of its own, made when a page first meets that kind. A page is divided
//! into cells as coarsely as its accesses allow, so an array of words costs one record for each word.

use std::ops::Range;

use pisac_ir::Loc;

use super::AccessKind;
use super::ordering::Thread;

pub(super) const PAGE_BYTES: usize = 1024;
/// The base-2 logarithm of the largest cell.
const MAX_CELL_SHIFT: u32 = 5;

#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    pub thread: Thread,
    pub time: u32,
    pub loc: Loc,
}

pub(super) struct Plane {
    pub kind: AccessKind,
    pub latest: Vec<Record>,
    /// An earlier access that does not happen before the latest. Empty until some cell has one.
    pub concurrent: Vec<Record>,
}

pub(super) struct Page {
    cell_shift: u32,
    pub planes: Vec<Plane>,
}

#[derive(Default)]
pub(crate) struct Shadow {
    pages: Vec<Page>,
}

impl Shadow {
    #[inline]
    pub(super) fn page(&mut self, index: usize) -> &mut Page {
        if index >= self.pages.len() {
            self.pages.resize_with(index + 1, || Page { cell_shift: MAX_CELL_SHIFT, planes: Vec::new() });
        }
        &mut self.pages[index]
    }
}

impl Page {
    /// The cells that hold exactly these bytes of the page.
    #[inline]
    pub fn cells(&mut self, bytes: Range<usize>) -> Range<usize> {
        let shift = (bytes.start | bytes.end).trailing_zeros();
        if shift < self.cell_shift {
            self.refine(shift);
        }
        bytes.start >> self.cell_shift..bytes.end >> self.cell_shift
    }

    pub fn offset_of(&self, cell: usize) -> usize {
        cell << self.cell_shift
    }

    #[cold]
    fn refine(&mut self, shift: u32) {
        let copies = 1 << (self.cell_shift - shift);
        for records in self.planes.iter_mut().flat_map(|plane| [&mut plane.latest, &mut plane.concurrent]) {
            *records = records.iter().flat_map(|&record| std::iter::repeat_n(record, copies)).collect();
        }
        self.cell_shift = shift;
    }

    #[inline]
    pub fn plane(&mut self, kind: AccessKind) -> &mut Plane {
        let index = self.planes.iter().position(|plane| plane.kind == kind).unwrap_or_else(|| {
            let latest = vec![Record::default(); PAGE_BYTES >> self.cell_shift];
            self.planes.push(Plane { kind, latest, concurrent: Vec::new() });
            self.planes.len() - 1
        });
        &mut self.planes[index]
    }
}
