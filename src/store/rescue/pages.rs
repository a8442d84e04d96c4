//! Reading b-tree pages without SQLite, which cannot get past a lost header, schema or interior page.
//!
//! With `auto_vacuum`, every link is stored twice: in the parent page and in a pointer map. Either is enough
//! to find a page. The format is described in <https://sqlite.org/fileformat2.html>.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::Path,
};

use accentor_engine::setup::Progress;

use super::record::{Record, parse_record, read_varint};
use crate::store::StoreError;

const DEFAULT_PAGE_SIZE: usize = 4096;
const HEADER_SIZE: usize = 100;
/// SQLite leaves the page at this file offset unused.
const LOCK_BYTE_OFFSET: usize = 1 << 30;
const MAX_TREE_DEPTH: usize = 20;
const MAX_PAYLOAD_BYTES: usize = 256 << 20;

const INDEX_INTERIOR: u8 = 2;
const TABLE_INTERIOR: u8 = 5;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;

const MAP_ROOT: u8 = 1;
const MAP_LATER_OVERFLOW: u8 = 4;
const MAP_CHILD: u8 = 5;

/// A database file that is only ever read. Pages are numbered from 1.
pub struct DamagedFile {
    file: File,
    page_size: usize,
    page_count: u32,
    has_pointer_map: bool,
    /// `None` if the header is lost.
    pub schema_version: Option<u32>,
    /// The root pages in the pointer map.
    pub root_pages: HashSet<u32>,
    /// The parent of each b-tree page.
    parents: HashMap<u32, u32>,
    /// The overflow page after each overflow page, according to the pointer map.
    successors: HashMap<u32, u32>,
}

impl DamagedFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut header = [0; HEADER_SIZE];
        let is_read = (&file).read_exact(&mut header).is_ok();
        let page_size = match read_u16(&header, 16) {
            Some(1) => 1 << 16,
            size => size.unwrap_or(0),
        };
        let has_header = is_read
            && header.starts_with(b"SQLite format 3\0")
            && page_size >= 512
            && page_size.is_power_of_two();
        let page_size = if has_header { page_size } else { DEFAULT_PAGE_SIZE };
        Ok(DamagedFile {
            page_count: file.metadata()?.len().div_ceil(page_size as u64) as u32,
            file,
            page_size,
            has_pointer_map: !has_header || read_u32(&header, 52) != Some(0),
            schema_version: read_u32(&header, 60).filter(|_| has_header),
            root_pages: HashSet::new(),
            parents: HashMap::new(),
            successors: HashMap::new(),
        })
    }

    /// Reads every page once, to find the links between them.
    pub fn scan_links(&mut self, progress: &Progress) -> Result<(), StoreError> {
        progress.begin_stage("Reading the damaged file", self.page_count.into());
        for number in 1..=self.page_count {
            let page = self.read_page(number);
            if self.is_pointer_map(number) {
                for (&[kind, parent @ ..], child) in
                    page.as_chunks::<5>().0.iter().zip(number + 1..=self.page_count)
                {
                    match kind {
                        MAP_ROOT => _ = self.root_pages.insert(child),
                        MAP_LATER_OVERFLOW => _ = self.successors.insert(u32::from_be_bytes(parent), child),
                        MAP_CHILD => _ = self.parents.insert(child, u32::from_be_bytes(parent)),
                        _ => {}
                    }
                }
            } else if let Some((INDEX_INTERIOR | TABLE_INTERIOR, cells)) = parse_page(&page, number) {
                for offset in cells.into_iter().chain([get_header_offset(number) + 8]) {
                    if let Some(child) = read_u32(&page, offset) {
                        self.parents.entry(child).or_insert(number);
                    }
                }
            }
            progress.advance(1);
            if progress.is_cancelled() {
                return Err(StoreError::Cancelled);
            }
        }
        Ok(())
    }

    pub fn byte_count(&self) -> u64 {
        u64::from(self.page_count) * self.page_size as u64
    }

    fn is_pointer_map(&self, number: u32) -> bool {
        let interval = (self.page_size / 5 + 1) as u32;
        let lock_page = (LOCK_BYTE_OFFSET / self.page_size + 1) as u32;
        let nominal = number.saturating_sub(2) / interval * interval + 2;
        self.has_pointer_map && number == nominal + u32::from(nominal == lock_page)
    }

    /// Calls `visit` for each readable record of the b-tree at `root`. Returns whether that was all of them.
    pub fn visit_records(
        &self,
        root: u32,
        mut visit: impl FnMut(Record) -> Result<(), StoreError>,
    ) -> Result<bool, StoreError> {
        let is_in_tree = |&number: &u32| {
            let ancestors = std::iter::successors(Some(number), |child| self.parents.get(child).copied());
            ancestors.take(MAX_TREE_DEPTH).any(|ancestor| ancestor == root)
        };
        let mut numbers: Vec<u32> = self.parents.keys().copied().filter(is_in_tree).chain([root]).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let mut is_complete = true;
        for &number in &numbers {
            let page = self.read_page(number);
            match parse_page(&page, number) {
                // A lost page that has children was an interior page, and a table keeps no records in those.
                None => is_complete &= self.parents.values().any(|&parent| parent == number),
                Some((TABLE_INTERIOR, _)) => {}
                Some((kind, cells)) => {
                    for offset in cells {
                        match self.read_cell(&page, kind, offset) {
                            Some(record) => visit(record)?,
                            None => is_complete = false,
                        }
                    }
                }
            }
        }
        Ok(is_complete)
    }

    /// Zeros stand in for what is past the end of the file, or on a bad sector.
    fn read_page(&self, number: u32) -> Vec<u8> {
        let mut page = Vec::with_capacity(self.page_size);
        if let Some(index) = number.checked_sub(1) {
            let offset = SeekFrom::Start(u64::from(index) * self.page_size as u64);
            _ = (&self.file)
                .seek(offset)
                .and_then(|_| (&self.file).take(self.page_size as u64).read_to_end(&mut page));
        }
        page.resize(self.page_size, 0);
        page
    }

    fn read_cell(&self, page: &[u8], kind: u8, offset: usize) -> Option<Record> {
        let mut cell = page.get(offset + if kind == INDEX_INTERIOR { 4 } else { 0 }..)?;
        let size = usize::try_from(read_varint(&mut cell)?).ok().filter(|&size| size <= MAX_PAYLOAD_BYTES)?;
        let rowid = if kind == TABLE_LEAF { Some(read_varint(&mut cell)?) } else { None };
        let local_size = self.compute_local_size(kind, size);
        let mut payload = cell.get(..local_size)?.to_vec();
        let mut gaps: Vec<Range<usize>> = Vec::new();
        let mut number = if local_size < size { read_u32(cell, local_size)? } else { 0 };
        while payload.len() < size {
            if !(2..=self.page_count).contains(&number) {
                gaps.push(payload.len()..size);
                break;
            }
            let overflow = self.read_page(number);
            let range = payload.len()..size.min(payload.len() + self.page_size - 4);
            let next = read_u32(&overflow, 0)?;
            let mapped_next = self.successors.get(&number).copied();
            if (next == 0) == (range.end == size) && mapped_next.is_none_or(|mapped| mapped == next) {
                payload.extend_from_slice(&overflow[4..][..range.len()]);
            } else {
                payload.resize(range.end, 0);
                gaps.push(range);
            }
            number = mapped_next.unwrap_or(next);
        }
        payload.resize(size, 0);
        parse_record(rowid, &payload, &gaps)
    }

    /// How many of a payload's `size` bytes are on its b-tree page.
    fn compute_local_size(&self, kind: u8, size: usize) -> usize {
        let max_local =
            if kind == TABLE_LEAF { self.page_size - 35 } else { (self.page_size - 12) * 64 / 255 - 23 };
        if size <= max_local {
            return size;
        }
        let min_local = (self.page_size - 12) * 32 / 255 - 23;
        let filling_last_page = min_local + (size - min_local) % (self.page_size - 4);
        if filling_last_page <= max_local { filling_last_page } else { min_local }
    }
}

fn get_header_offset(page_number: u32) -> usize {
    if page_number == 1 { HEADER_SIZE } else { 0 }
}

/// The kind of a b-tree page and the offsets of its cells. `None` for any other page.
fn parse_page(page: &[u8], number: u32) -> Option<(u8, Vec<usize>)> {
    let start = get_header_offset(number);
    let header_size = match page[start] {
        INDEX_INTERIOR | TABLE_INTERIOR => 12,
        INDEX_LEAF | TABLE_LEAF => 8,
        _ => return None,
    };
    let offsets =
        (0..read_u16(page, start + 3)?).map(|index| read_u16(page, start + header_size + 2 * index));
    Some((page[start], offsets.collect::<Option<_>>()?))
}

fn read_u16(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.get(offset..)?.first_chunk()?).into())
}

fn read_u32(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}
