//! The byte structure of a file, which shows what Symphonia's readers pass over: a cut end, or a second file.

use std::{
    io::{self, BufReader, Read, Seek, SeekFrom, Take},
    ops::Range,
};

use symphonia::core::io::MediaSource;

use super::{flac, matroska, mp4};

#[derive(Default)]
pub struct Layout {
    /// The offset at which the first file ends, if a tag or another file follows it.
    pub end: Option<u64>,
    /// The offset of the next file, if several were concatenated.
    pub next_offset: Option<u64>,
    /// Whether a stream that states no duration ends inside one of its elements.
    pub is_truncated: bool,
    /// The body of an MP4 file's `moov` box. Empty for other files.
    pub movie: Vec<u8>,
    pub flac_edges: Option<flac::FrameEdges>,
}

impl Layout {
    /// `length` is that of `source`, in bytes. A malformed file has the default layout, and the decoder
    /// reports why.
    pub fn read(source: impl Read + Seek, length: u64) -> Self {
        let source = &mut BufReader::new(source);
        let layout = read_bytes(source, 0).and_then(|signature: [u8; 8]| match signature {
            [b'R', b'I', b'F', b'F', size @ ..] => read_riff_layout(source, u32::from_le_bytes(size)),
            [b'F', b'O', b'R', b'M', size @ ..] => read_riff_layout(source, u32::from_be_bytes(size)),
            [.., b'f', b't', b'y', b'p'] => Some(mp4::read_layout(source, length)),
            [0x1a, 0x45, 0xdf, 0xa3, ..] => matroska::read_layout(source, length),
            _ => flac::read_layout(source, length),
        });
        layout.unwrap_or_default()
    }

    pub fn split_at(offset: u64) -> Self {
        Layout { end: Some(offset), next_offset: Some(offset), ..Layout::default() }
    }
}

/// WAV or AIFF. `size` is that of the outer chunk's body.
fn read_riff_layout(source: &mut (impl Read + Seek), size: u32) -> Option<Layout> {
    let end = 8 + u64::from(size).next_multiple_of(2);
    matches!(&read_bytes(source, end)?, b"RIFF" | b"FORM").then(|| Layout::split_at(end))
}

pub fn read_bytes<const N: usize>(source: &mut (impl Read + Seek), offset: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    source.seek(SeekFrom::Start(offset)).and_then(|_| source.read_exact(&mut bytes)).ok()?;
    Some(bytes)
}

/// A range of bytes of a seekable source, which reads as a file of its own.
pub struct FileRange<S> {
    reader: Take<S>,
    length: u64,
}

impl<S: MediaSource> FileRange<S> {
    pub fn new(mut source: S, range: Range<u64>) -> io::Result<Self> {
        source.seek(SeekFrom::Start(range.start))?;
        let length = range.end - range.start;
        Ok(FileRange { reader: source.take(length), length })
    }
}

impl<S: Read> Read for FileRange<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

impl<S: Seek> Seek for FileRange<S> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        // A seek past the end means a malformed file, not an unreadable one.
        self.reader.seek(position).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput => io::ErrorKind::UnexpectedEof.into(),
            _ => error,
        })
    }
}

impl<S: MediaSource> MediaSource for FileRange<S> {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length)
    }
}
