//! Connections to a PulseAudio or PipeWire server, and capture from one of its sources.
//!
//! The server moves an ordinary stream to another source, even a speaker's monitor, when its source is
//! removed or the default changes. cpal neither sets the `no_move` flag that forbids this nor reports the
//! move.
//!
//! Connections are reused, since dropping an idle client leaves its socket open and the server limits their
//! number.

use std::{
    ffi::CString,
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver},
    },
    time::{Duration, Instant},
};

use cpal::traits::HostTrait;
use pollster::block_on;
use pulseaudio::{
    Client, ClientError, RecordStream,
    protocol::{
        PulseError, RecordStreamParams, SampleFormat, SampleSpec,
        stream::{BufferAttr, StreamFlags},
    },
};

use super::{BUFFERS_PER_SECOND, DeviceError, Direction, STALL_TIMEOUT};

/// The client ignores the server's notice that a stream was killed, so a gap this long prompts a query.
const LIVENESS_INTERVAL: Duration = Duration::from_millis(100);
const SAMPLE_BYTES: usize = size_of::<f32>();

/// cpal's default host, shared while it is connected to the server.
pub fn get_host() -> Arc<cpal::Host> {
    static HOST: Mutex<Option<Arc<cpal::Host>>> = Mutex::new(None);
    let mut host = HOST.lock().unwrap_or_else(PoisonError::into_inner);
    host.take_if(|host| host.id() != cpal::HostId::PulseAudio || host.devices().is_err());
    host.get_or_insert_with(|| Arc::new(cpal::default_host())).clone()
}

fn get_client() -> Result<Client, ClientError> {
    static CLIENT: Mutex<Option<Client>> = Mutex::new(None);
    let mut client = CLIENT.lock().unwrap_or_else(PoisonError::into_inner);
    match &*client {
        Some(client) if block_on(client.server_info()).is_ok() => Ok(client.clone()),
        _ => Ok(client.insert(Client::from_env(c"Accentor")?).clone()),
    }
}

/// Yields interleaved frames, and ends when the source is lost.
pub struct PulseCapture {
    pub sample_rate: u32,
    pub channel_count: usize,
    stream: RecordStream,
    chunks: Receiver<Vec<f32>>,
}

impl PulseCapture {
    pub fn open(source_name: &str) -> Result<Self, DeviceError> {
        let source_name =
            CString::new(source_name).map_err(|_| DeviceError::NotFound(Direction::Microphone))?;
        PulseCapture::connect(source_name).map_err(|error| match error {
            ClientError::ServerError(PulseError::NoEntity) => DeviceError::NotFound(Direction::Microphone),
            ClientError::ServerError(PulseError::AccessDenied) => {
                DeviceError::PermissionDenied(Direction::Microphone)
            }
            ClientError::ServerError(PulseError::Busy) => DeviceError::Busy(Direction::Microphone),
            error => DeviceError::Other(Direction::Microphone, error.to_string()),
        })
    }

    fn connect(source_name: CString) -> Result<Self, ClientError> {
        let client = get_client()?;
        let source = block_on(client.source_info_by_name(source_name))?;
        // The server converts from the source's own format.
        let sample_spec = SampleSpec { format: SampleFormat::Float32Le, ..source.sample_spec };
        let (sample_rate, channel_count) = (sample_spec.sample_rate, usize::from(sample_spec.channels));
        let frame_bytes = channel_count * SAMPLE_BYTES;
        let parameters = RecordStreamParams {
            sample_spec,
            channel_map: source.channel_map,
            source_index: Some(source.index),
            buffer_attr: BufferAttr {
                fragment_size: sample_rate / BUFFERS_PER_SECOND * frame_bytes as u32,
                ..BufferAttr::default()
            },
            flags: StreamFlags { no_move: true, adjust_latency: true, ..StreamFlags::default() },
            ..RecordStreamParams::default()
        };
        let (sender, chunks) = mpsc::channel();
        let mut pending = Vec::new();
        let stream = block_on(client.create_record_stream(parameters, move |bytes: &[u8]| {
            // A packet may end inside a frame.
            pending.extend_from_slice(bytes);
            let length = pending.len() - pending.len() % frame_bytes;
            _ = sender
                .send(pending[..length].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect());
            pending.drain(..length);
        }))?;
        Ok(PulseCapture { sample_rate, channel_count, stream, chunks })
    }
}

impl Iterator for PulseCapture {
    type Item = Vec<f32>;

    fn next(&mut self) -> Option<Vec<f32>> {
        let deadline = Instant::now() + STALL_TIMEOUT;
        while Instant::now() < deadline {
            if let Ok(chunk) = self.chunks.recv_timeout(LIVENESS_INTERVAL) {
                return Some(chunk);
            }
            block_on(self.stream.timing_info()).ok()?;
        }
        None
    }
}
