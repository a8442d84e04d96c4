//! Decodes audio files to [`Audio`]. The format is detected from the contents, not the file extension.

mod codec;
mod flac;
mod layout;
mod matroska;
mod mp4;
mod mpeg;
mod ogg;
mod timeline;
mod track;

use std::{
    fs::File,
    io::{self, Cursor, Read, Seek},
    path::Path,
};

use symphonia::core::{
    errors::Error,
    formats::{
        FormatReader, TrackType,
        probe::Hint,
        well_known::{FORMAT_ID_ADTS, FORMAT_ID_MP3, FORMAT_ID_OGG},
    },
    io::{MediaSource, MediaSourceStream, ReadOnlySource, SeekBuffered},
};

use self::{
    layout::{FileRange, Layout},
    timeline::Timeline,
};
use super::{Audio, Decoded, wav_header};
use crate::parallel::catch_panic;

/// The maximum duration of a decoded recording.
pub const MAX_DURATION_MINUTES: u32 = 30;
/// The extra second allows for encoder padding on a recording of exactly the maximum duration.
const MAX_DURATION_SECONDS: u32 = MAX_DURATION_MINUTES * 60 + 1;
/// MP3, ADTS and Ogg files are read into memory. The duration limit at their highest bit rates is well below
/// this.
const MAX_BUFFERED_BYTES: u64 = 512 << 20;
/// Formats that have no decoder here: the offset of a signature, the signature, and the name for the error.
const UNSUPPORTED_SIGNATURES: [(usize, &[u8], &str); 7] = [
    (0, b"#!AMR-WB", "AMR-WB"),
    (0, b"#!AMR", "AMR"),
    (0, b"\x30\x26\xb2\x75\x8e\x66\xcf\x11", "WMA"),
    (0, b"caff", "CAF"),
    (0, b"\x0b\x77", "AC-3"),
    (8, b"AVI LIST", "AVI"),
    (28, b"Speex   ", "Speex"),
];

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("The file cannot be read: {0}.")]
    Unreadable(#[from] io::Error),
    #[error("The file is empty.")]
    Empty,
    #[error(
        "This is not a kind of recording that Accentor reads. Use WAV, M4A, MP3, Ogg, WebM, FLAC or MP4."
    )]
    NotAudio,
    #[error("The file holds no sound.")]
    NoSound,
    #[error("The recording is in a form that Accentor cannot read ({0}). Convert it to 16-bit WAV or MP3.")]
    Unsupported(String),
    #[error("The recording is damaged or was not saved to its end ({0}).")]
    Damaged(String),
    #[error("The recording is longer than the limit of {MAX_DURATION_MINUTES} minutes.")]
    TooLong,
    #[error("The recording has no channel {number}. Its channels are 1 to {channel_count}.")]
    NoSuchChannel { number: usize, channel_count: usize },
}

impl From<Error> for DecodeError {
    fn from(error: Error) -> Self {
        match error {
            Error::IoError(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
            Error::Unsupported(what) if what.contains("no suitable format") => DecodeError::NotAudio,
            Error::Unsupported(what) if what.contains("missing") => {
                DecodeError::Damaged("a part of it is missing".to_owned())
            }
            Error::Unsupported(what) => DecodeError::Unsupported(what.to_owned()),
            other => DecodeError::Damaged(other.to_string()),
        }
    }
}

/// The loudest channel of the file at `path`, with no report of damage. To score a user's file, use
/// [`Decoded::from_file`].
pub fn decode_file(path: &Path) -> Result<Audio, DecodeError> {
    Ok(Decoded::from_file(path, None)?.into_audio(None))
}

/// As [`decode_file`], for a file in memory.
pub fn decode_bytes(bytes: &[u8]) -> Result<Audio, DecodeError> {
    Ok(Decoded::from_bytes(bytes, None)?.into_audio(None))
}

impl Decoded {
    /// With a `channel` number, the result has only that channel. A mono file ignores it.
    pub fn from_file(path: &Path, channel: Option<usize>) -> Result<Self, DecodeError> {
        decode_source(|| File::open(path))?.into_decoded(channel)
    }

    /// As [`Decoded::from_file`], for a seekable `file` that is already open.
    pub fn from_open_file(file: &File, channel: Option<usize>) -> Result<Self, DecodeError> {
        let open = || file.try_clone().and_then(|mut file| file.rewind().map(|()| file));
        decode_source(open)?.into_decoded(channel)
    }

    /// As [`Decoded::from_file`].
    pub fn from_bytes(bytes: &[u8], channel: Option<usize>) -> Result<Self, DecodeError> {
        decode_source(|| Ok(Cursor::new(bytes)))?.into_decoded(channel)
    }
}

/// Decodes each of the files that were concatenated in the source. MP3, ADTS and Ogg readers find their own
/// parts.
fn decode_source<S: MediaSource>(open: impl Fn() -> io::Result<S>) -> Result<Timeline, DecodeError> {
    let source = open()?;
    let Some(length) = source.byte_len().filter(|_| source.is_seekable()) else {
        return decode_pipe(source);
    };
    let (mut timeline, mut next_start) = (Timeline::default(), Some(0));
    while let Some(start) = next_start {
        let layout = Layout::read(FileRange::new(open()?, start..length)?, length - start);
        let end = layout.end.map_or(length, |end| start + end);
        next_start = layout.next_offset.map(|offset| start + offset);
        match decode_part(|| FileRange::new(open()?, start..end), &layout) {
            Ok(part) => timeline.append(part)?,
            Err(error @ (DecodeError::TooLong | DecodeError::Unreadable(_))) => return Err(error),
            Err(error @ DecodeError::NoSound) => timeline.record_error(error),
            Err(error) => {
                timeline.mark_lost(0.0);
                timeline.record_error(error);
            }
        }
    }
    timeline.require_audio()
}

fn decode_pipe(mut source: impl MediaSource) -> Result<Timeline, DecodeError> {
    let mut header = read_header(&mut source)?;
    wav_header::repair_header(&mut header, None);
    // An MP4 that can be read from a pipe has its index at the start.
    let movie = Layout::read(Cursor::new(&header), header.len() as u64).movie;
    let stream = ReadOnlySource::new(Cursor::new(&header).chain(source));
    decode_media(stream, &header, &Layout { movie, ..Layout::default() })
}

fn decode_part<S: MediaSource>(
    open: impl Fn() -> io::Result<S>,
    layout: &Layout,
) -> Result<Timeline, DecodeError> {
    let mut source = open()?;
    let mut header = read_header(&mut source)?;
    let repair = wav_header::repair_header(&mut header, source.byte_len());
    // The MP4 reader rejects a truncated seekable file or drops its last fragment, but reads all of a stream.
    let mut timeline = if repair.is_some() || layout.is_truncated {
        decode_media(ReadOnlySource::new(Cursor::new(&header).chain(source)), &header, layout)
    } else {
        match decode_media(open()?, &header, layout) {
            Err(error @ (DecodeError::Damaged(_) | DecodeError::NoSound)) => {
                decode_media(ReadOnlySource::new(open()?), &header, layout).map_err(|_| error)
            }
            result => result,
        }
    }?;
    if layout.is_truncated || repair.is_some_and(|repair| repair.is_truncated) {
        timeline.mark_lost(0.0);
    }
    Ok(timeline)
}

/// The first bytes of `source`. Fails if they show that it cannot be decoded.
fn read_header(source: &mut impl Read) -> Result<Vec<u8>, DecodeError> {
    let mut header = Vec::new();
    if source.take(wav_header::MAX_HEADER_BYTES).read_to_end(&mut header)? == 0 {
        return Err(DecodeError::Empty);
    }
    let unsupported = UNSUPPORTED_SIGNATURES.iter().find(|(offset, signature, _)| {
        header.get(*offset..).is_some_and(|bytes| bytes.starts_with(signature))
    });
    match unsupported {
        Some((.., name)) => Err(DecodeError::Unsupported((*name).to_owned())),
        None => Ok(header),
    }
}

/// `header` is the start of the file.
fn decode_media(source: impl MediaSource, header: &[u8], layout: &Layout) -> Result<Timeline, DecodeError> {
    catch_panic(|| {
        let mut timeline = Timeline::default();
        // Symphonia's probe fails on a corrupt page near the start.
        if ogg::starts_with_page(header) {
            ogg::read_chain(&read_whole_file(open_stream(source))?, &mut timeline)?;
            return timeline.require_audio();
        }
        let format = probe_format(source)?;
        match format.format_info().format {
            FORMAT_ID_MP3 | FORMAT_ID_ADTS => {
                mpeg::read_parts(read_whole_file(format.into_inner())?, &mut timeline)?
            }
            FORMAT_ID_OGG => ogg::read_chain(&read_whole_file(format.into_inner())?, &mut timeline)?,
            _ => {
                let track_id = format.default_track(TrackType::Audio).map(|track| track.id);
                if let Some(name) = mp4::find_amr_codec(&layout.movie).filter(|_| track_id.is_none()) {
                    return Err(DecodeError::Unsupported(name.to_owned()));
                }
                track::read_track(format, header, layout.flac_edges.as_ref(), &mut timeline)?;
                if let Some(edits) = track_id.and_then(|id| mp4::parse_edit_list(&layout.movie, id)) {
                    timeline.apply_edits(&edits)?;
                }
            }
        }
        timeline.require_audio()
    })
    .unwrap_or_else(|_| Err(DecodeError::Damaged("the decoder failed".to_owned())))
}

fn open_stream<'a>(source: impl MediaSource + 'a) -> MediaSourceStream<'a> {
    MediaSourceStream::new(Box::new(source), Default::default())
}

fn probe_format<'a>(source: impl MediaSource + 'a) -> Result<Box<dyn FormatReader + 'a>, DecodeError> {
    let stream = open_stream(source);
    Ok(symphonia::default::get_probe().probe(&Hint::new(), stream, Default::default(), Default::default())?)
}

fn read_whole_file(mut stream: MediaSourceStream) -> Result<Vec<u8>, DecodeError> {
    let too_large = || DecodeError::Unsupported(format!("larger than {} MiB", MAX_BUFFERED_BYTES >> 20));
    if stream.byte_len().is_some_and(|length| length > MAX_BUFFERED_BYTES) {
        return Err(too_large());
    }
    if stream.is_seekable() {
        stream.rewind()?;
    } else {
        stream.seek_buffered(0);
    }
    let mut bytes = Vec::with_capacity(stream.byte_len().unwrap_or(0) as usize);
    let length = stream.take(MAX_BUFFERED_BYTES + 1).read_to_end(&mut bytes)?;
    if length as u64 > MAX_BUFFERED_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn check_duration(seconds: f64) -> Result<(), DecodeError> {
    if seconds > MAX_DURATION_SECONDS.into() { Err(DecodeError::TooLong) } else { Ok(()) }
}
