//! Sound devices: enumeration and stream setup, for capture and playback.

mod advice;
mod capture;
mod playback;
#[cfg(target_os = "linux")]
mod pulse;

use std::{env::consts::OS, time::Duration};

#[cfg(not(target_os = "linux"))]
use cpal::default_host as get_host;
use cpal::{
    BufferSize, ErrorKind, SampleFormat, StreamConfig, SupportedBufferSize, SupportedStreamConfig,
    traits::{DeviceTrait, HostTrait, StreamTrait},
};
use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
use self::pulse::get_host;
pub use self::{advice::get_input_advice, capture::Recorder, playback::Playback};

/// Some drivers report no error when a microphone is unplugged; they only stop delivering.
const STALL_TIMEOUT: Duration = Duration::from_secs(3);
const BUFFERS_PER_SECOND: u32 = 25;
/// How cpal's message ends for Windows' `E_ACCESSDENIED`, to which it gives no error kind of its own: as the
/// HRESULT 0x80070005, or as the Win32 code inside it.
const WINDOWS_ACCESS_DENIED: [&str; 2] = ["(os error -2147024891)", "(os error 5)"];

/// Input (capture) or output (playback).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Microphone,
    Speaker,
}

impl std::fmt::Display for Direction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Direction::Microphone => "microphone",
            Direction::Speaker => "speaker",
        })
    }
}

/// An audio device, as stored in the settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// Stable across runs.
    pub id: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DeviceError {
    #[error("No {0} was found. Plug one in and try again.")]
    NotFound(Direction),
    #[error("The {0} \"{1}\" is not plugged in. Plug it in, or choose another in Settings.")]
    SelectedDeviceMissing(Direction, String),
    #[error("The {0} was unplugged or stopped working. Check it and try again.")]
    Disconnected(Direction),
    #[error("Accentor may not use the {0}. {advice}", advice = get_permission_advice(OS).unwrap_or(GENERIC_PERMISSION_ADVICE))]
    PermissionDenied(Direction),
    #[error("Another program is using the {0}. Close that program and try again.")]
    Busy(Direction),
    #[error("The {0} could not be opened: {1}")]
    Other(Direction, String),
}

const GENERIC_PERMISSION_ADVICE: &str = "Allow it in your computer's privacy settings.";

/// Names the microphone's privacy setting on `os`, a value of [`OS`], if it has one.
fn get_permission_advice(os: &str) -> Option<&'static str> {
    match os {
        "windows" => Some(
            "In Windows, open Settings > Privacy & security > Microphone, and let desktop apps use the microphone.",
        ),
        "macos" => Some("Open System Settings > Privacy & Security > Microphone, and turn Accentor on."),
        _ => None,
    }
}

/// A PulseAudio monitor records a speaker's output, so it is kept only if there is no other device.
fn exclude_monitors(devices: Vec<Device>) -> Vec<Device> {
    let (monitors, others): (Vec<_>, Vec<_>) = devices
        .into_iter()
        .partition(|device| device.id.starts_with("pulseaudio:") && device.id.ends_with(".monitor"));
    if others.is_empty() { monitors } else { others }
}

impl Direction {
    /// Lists the devices for this direction. May block on the audio backend.
    pub fn list_devices(self) -> Vec<Device> {
        let host = get_host();
        let devices: Vec<cpal::Device> = match self {
            Direction::Microphone => host.input_devices().into_iter().flatten().collect(),
            Direction::Speaker => host.output_devices().into_iter().flatten().collect(),
        };
        let describe = |device: cpal::Device| {
            Some(Device {
                id: device.id().ok()?.to_string(),
                name: device.description().ok()?.name().to_owned(),
            })
        };
        exclude_monitors(devices.into_iter().filter_map(describe).collect())
    }

    /// The chosen device, or else the system's default.
    fn find_device(self, selected: Option<&Device>) -> Result<cpal::Device, DeviceError> {
        let host = get_host();
        match (selected, self) {
            (Some(selected), _) => (selected.id.parse().ok().and_then(|id| host.device_by_id(&id)))
                .ok_or_else(|| DeviceError::SelectedDeviceMissing(self, selected.name.clone())),
            (None, Direction::Microphone) => host.default_input_device().ok_or(DeviceError::NotFound(self)),
            (None, Direction::Speaker) => host.default_output_device().ok_or(DeviceError::NotFound(self)),
        }
    }

    /// The device's default rate and channels, as f32 if it offers that: backends disagree on how 24-bit
    /// samples are padded.
    fn choose_format(self, device: &cpal::Device) -> Result<SupportedStreamConfig, DeviceError> {
        let default = match self {
            Direction::Microphone => device.default_input_config(),
            Direction::Speaker => device.default_output_config(),
        };
        let default = default.map_err(|error| self.convert_error(&error, OS))?;
        if default.sample_format() == SampleFormat::F32 {
            return Ok(default);
        }
        let ranges: Vec<_> = match self {
            Direction::Microphone => device.supported_input_configs().into_iter().flatten().collect(),
            Direction::Speaker => device.supported_output_configs().into_iter().flatten().collect(),
        };
        let float_format = ranges
            .into_iter()
            .filter(|range| {
                range.sample_format() == SampleFormat::F32 && range.channels() == default.channels()
            })
            .find_map(|range| range.try_with_sample_rate(default.sample_rate()));
        Ok(float_format.unwrap_or(default))
    }

    /// Builds and starts a stream with 40 ms buffers, since PulseAudio's default is two seconds. Falls back
    /// to the device's default buffer size if that fails.
    fn start_stream(
        self,
        format: &SupportedStreamConfig,
        build: impl Fn(StreamConfig) -> Result<cpal::Stream, cpal::Error>,
    ) -> Result<cpal::Stream, DeviceError> {
        let buffer_size = match *format.buffer_size() {
            SupportedBufferSize::Range { min, max } => {
                BufferSize::Fixed((format.sample_rate() / BUFFERS_PER_SECOND).min(max).max(min))
            }
            SupportedBufferSize::Unknown => BufferSize::Default,
        };
        build(StreamConfig { buffer_size, ..format.config() })
            .or_else(|_| build(format.config()))
            .and_then(|stream| stream.play().map(|()| stream))
            .map_err(|error| self.convert_error(&error, OS))
    }

    fn convert_error(self, error: &cpal::Error, os: &str) -> DeviceError {
        let message = error.to_string();
        match error.kind() {
            ErrorKind::DeviceNotAvailable | ErrorKind::HostUnavailable => DeviceError::NotFound(self),
            ErrorKind::PermissionDenied => DeviceError::PermissionDenied(self),
            ErrorKind::DeviceBusy => DeviceError::Busy(self),
            _ if os == "windows" && WINDOWS_ACCESS_DENIED.iter().any(|code| message.ends_with(code)) => {
                DeviceError::PermissionDenied(self)
            }
            _ => DeviceError::Other(self, message),
        }
    }
}

/// Whether `error` terminates a running stream.
fn is_fatal(error: &cpal::Error) -> bool {
    !matches!(error.kind(), ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied)
}

/// Calls a generic function with the Rust type of a cpal sample format.
macro_rules! with_sample_type {
    ($format:expr, $function:ident $arguments:tt) => {
        with_sample_type!($format, $function $arguments,
            F32 f32, F64 f64, I8 i8, I16 i16, I24 cpal::I24, I32 i32, U8 u8, U16 u16, U24 cpal::U24, U32 u32)
    };
    ($format:expr, $function:ident $arguments:tt, $($name:ident $sample:ty),+) => {
        match $format {
            $(cpal::SampleFormat::$name => $function::<$sample> $arguments,)+
            _ => Err(cpal::ErrorKind::UnsupportedConfig.into()),
        }
    };
}
use with_sample_type;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn monitors_are_listed_only_without_another_source() {
        let [monitor, headset] = ["speaker.monitor", "headset"]
            .map(|name| Device { id: format!("pulseaudio:{name}"), name: name.to_owned() });
        assert_eq!(exclude_monitors(vec![monitor.clone(), headset.clone()]), [headset]);
        assert_eq!(exclude_monitors(vec![monitor.clone()]), [monitor]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn monitor_filter_matches_the_id_format_of_cpal() {
        let id = cpal::DeviceId::new(cpal::HostId::PulseAudio, "speaker.monitor");
        assert_eq!(id.to_string(), "pulseaudio:speaker.monitor");
    }

    #[test]
    fn access_denied_is_recognised_on_windows_only() {
        let is_denied = |code: i32, os| {
            let message =
                format!("Failed to initialize audio client: {}", std::io::Error::from_raw_os_error(code));
            let error = cpal::Error::with_message(ErrorKind::BackendError, message);
            Direction::Microphone.convert_error(&error, os)
                == DeviceError::PermissionDenied(Direction::Microphone)
        };
        assert!(is_denied(0x8007_0005_u32.cast_signed(), "windows") && is_denied(5, "windows"));
        assert!(!is_denied(0x8007_000E_u32.cast_signed(), "windows") && !is_denied(5, "linux"));
    }
}
