//! Resumable, checksum-verified downloads of pinned files from the Hugging Face hub or a local directory.

#[cfg(test)]
mod mock_hub;
pub(super) mod proxy;
mod retry;
#[cfg(test)]
mod tests;

use std::{
    env,
    error::Error,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
    time::Duration,
};

use ureq::tls::{RootCerts, TlsConfig};

use super::{
    Progress, SetupError,
    cache::{CachedFile, get_download_cache_directory, has_hash},
    directories::get_offline_directory,
    map_file_error,
};
use crate::diagnostics::to_label;

const NETWORK_TIMEOUT: Duration = Duration::from_secs(20);

/// A byte range of one file on the hub, at a pinned revision.
#[derive(Clone, Debug)]
pub struct HubFile {
    /// A noun phrase for messages such as "Downloading ...".
    pub description: &'static str,
    pub repository: &'static str,
    pub revision: &'static str,
    pub path: &'static str,
    pub byte_range: Range<u64>,
    /// The SHA-256 of `byte_range`, in hexadecimal.
    pub sha256: &'static str,
}

impl HubFile {
    fn file_name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    fn len(&self) -> u64 {
        self.byte_range.end - self.byte_range.start
    }
}

/// Returns the path of a verified copy of `file` in the cache, downloading it if it is missing or corrupt.
pub fn fetch_file(file: &HubFile, progress: &Progress) -> Result<PathBuf, SetupError> {
    let hub_url = env::var("HF_ENDPOINT").ok().filter(|hub_url| !hub_url.is_empty());
    let hub_url = hub_url.unwrap_or_else(|| "https://huggingface.co".to_owned());
    Downloader {
        hub_url,
        offline_directory: get_offline_directory(),
        cache_directory: get_download_cache_directory(),
        initial_backoff: retry::INITIAL_BACKOFF,
    }
    .fetch_file(file, progress)
    .inspect_err(|error| {
        tracing::warn!(name: "fetch failed", file = to_label(file.file_name()), error = error as &dyn Error);
    })
}

struct Downloader {
    hub_url: String,
    offline_directory: Option<PathBuf>,
    cache_directory: PathBuf,
    initial_backoff: Duration,
}

impl Downloader {
    fn fetch_file(&self, file: &HubFile, progress: &Progress) -> Result<PathBuf, SetupError> {
        let name = format!("{}-{}", &file.sha256[..8], file.file_name());
        let cached = CachedFile { path: self.cache_directory.join(&name), sha256: file.sha256 };
        cached.ensure_verified(progress, || {
            let _span =
                tracing::info_span!("fetch file", file = to_label(file.file_name()), byte_count = file.len());
            // An exported file holds only the range; a file obtained from the hub is complete.
            let mut local_copies = (self.offline_directory.iter()).flat_map(|directory| {
                [(directory.join(&name), 0), (directory.join(file.file_name()), file.byte_range.start)]
            });
            let partial_path = cached.path.with_added_extension("part");
            let transfer = Transfer {
                file,
                partial_path: &partial_path,
                progress,
                initial_backoff: self.initial_backoff,
            };
            match local_copies.find(|(path, _)| path.exists()) {
                Some((path, start)) => transfer.copy_from(&path, start)?,
                None => transfer.download(&self.build_url(file))?,
            }
            fs::rename(&partial_path, &cached.path).map_err(map_file_error(&cached.path))
        })?;
        Ok(cached.path)
    }

    fn build_url(&self, file: &HubFile) -> String {
        let hub_url = self.hub_url.trim_end_matches('/');
        format!("{hub_url}/{}/resolve/{}/{}", file.repository, file.revision, file.path)
    }
}

/// Writes the bytes of `file` to `partial_path` and verifies them.
struct Transfer<'a> {
    file: &'a HubFile,
    partial_path: &'a Path,
    progress: &'a Progress,
    initial_backoff: Duration,
}

impl Transfer<'_> {
    fn copy_from(&self, path: &Path, start: u64) -> Result<(), SetupError> {
        let mut source = File::open(path).map_err(map_file_error(path))?;
        source.seek(SeekFrom::Start(start)).map_err(map_file_error(path))?;
        File::create(self.partial_path).map_err(map_file_error(self.partial_path))?;
        self.append_from(source, "Copying", map_file_error(path))?;
        self.verify_hash(&path.display().to_string())
    }

    fn download(&self, url: &str) -> Result<(), SetupError> {
        let resumed = self.get_received_bytes() > 0;
        while self.get_received_bytes() < self.file.len() {
            let previous_length = self.get_received_bytes();
            let result = self.request_with_retries(url);
            // Retry after a broken connection only if it made progress.
            if self.get_received_bytes() == previous_length {
                return result.and(Err(self.make_offline_error(url, "the server sent nothing")));
            } else if !matches!(result, Err(SetupError::Offline { .. })) {
                result?;
            }
        }
        match self.verify_hash(url) {
            // The partial file of an earlier run may have been corrupt. It is now removed, so retry.
            Err(SetupError::HashMismatch { .. }) if resumed => self.download(url),
            result => result,
        }
    }

    fn request_with_retries(&self, url: &str) -> Result<(), SetupError> {
        let mut retry_count = 0;
        loop {
            let Err(error) = self.request_remaining(url) else { return Ok(()) };
            let delay = retry::compute_delay(&error, retry_count, self.initial_backoff).ok_or(error)?;
            self.progress
                .begin_stage(format!("The server is busy. Trying again in {} s", delay.as_secs()), 0);
            retry::sleep_unless_cancelled(delay, self.progress)?;
            retry_count += 1;
        }
    }

    fn request_remaining(&self, url: &str) -> Result<(), SetupError> {
        self.progress.check_cancelled()?;
        let start = self.file.byte_range.start + self.get_received_bytes();
        let proxy = proxy::find_proxy(url);
        tracing::info!(name: "request sent", start, has_proxy = proxy.is_some());
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .proxy(proxy)
            .http_status_as_error(false)
            .timeout_resolve(Some(NETWORK_TIMEOUT))
            .timeout_connect(Some(NETWORK_TIMEOUT))
            .timeout_per_read(Some(NETWORK_TIMEOUT))
            .build()
            .new_agent();
        let request = agent
            .get(url)
            .header("Range", format!("bytes={start}-{}", self.file.byte_range.end - 1))
            .header("Accept-Encoding", "identity");
        let response = request.call().map_err(|error| self.make_offline_error(url, error))?;
        if !response.status().is_success() {
            tracing::warn!(name: "request refused", status = response.status().as_u16());
            let header = response.headers().get("Retry-After").and_then(|value| value.to_str().ok());
            return Err(SetupError::HttpStatus {
                description: self.file.description,
                url: url.to_owned(),
                status: response.status().as_u16(),
                retry_after: header.and_then(|value| retry::parse_retry_after(value, jiff::Timestamp::now())),
            });
        }
        // Some proxies ignore the range and send the whole file.
        let skip_bytes = if response.status() == 206 { 0 } else { start };
        let mut body = response.into_body().into_reader();
        let map_read_error = |error| self.make_offline_error(url, error);
        self.progress.begin_stage(format!("Downloading {}", self.file.description), skip_bytes);
        self.copy_with_progress((&mut body).take(skip_bytes), io::sink(), map_read_error)?;
        self.append_from(body, "Downloading", map_read_error)
    }

    fn append_from(
        &self,
        source: impl Read,
        verb: &str,
        read_error: impl Fn(io::Error) -> SetupError,
    ) -> Result<(), SetupError> {
        self.progress.begin_stage(format!("{verb} {}", self.file.description), self.file.len());
        self.progress.advance(self.get_received_bytes());
        let partial_file = File::options()
            .create(true)
            .append(true)
            .open(self.partial_path)
            .map_err(map_file_error(self.partial_path))?;
        self.copy_with_progress(
            source.take(self.file.len() - self.get_received_bytes()),
            &partial_file,
            read_error,
        )?;
        partial_file.sync_all().map_err(map_file_error(self.partial_path))
    }

    fn copy_with_progress(
        &self,
        mut source: impl Read,
        mut sink: impl Write,
        read_error: impl Fn(io::Error) -> SetupError,
    ) -> Result<(), SetupError> {
        let mut buffer = vec![0; 1 << 16];
        while let count @ 1.. = source.read(&mut buffer).map_err(&read_error)? {
            sink.write_all(&buffer[..count]).map_err(map_file_error(self.partial_path))?;
            self.progress.advance(count as u64);
            self.progress.check_cancelled()?;
        }
        Ok(())
    }

    fn verify_hash(&self, origin: &str) -> Result<(), SetupError> {
        if has_hash(self.partial_path, self.file.sha256) {
            return Ok(());
        }
        fs::remove_file(self.partial_path).map_err(map_file_error(self.partial_path))?;
        Err(SetupError::HashMismatch { description: self.file.description, origin: origin.to_owned() })
    }

    fn get_received_bytes(&self) -> u64 {
        fs::metadata(self.partial_path).map_or(0, |metadata| metadata.len())
    }

    fn make_offline_error(&self, url: &str, cause: impl ToString) -> SetupError {
        SetupError::Offline {
            description: self.file.description,
            origin: url.to_owned(),
            cause: cause.to_string(),
        }
    }
}
