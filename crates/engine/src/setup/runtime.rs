//! Locates, downloads and loads the ONNX Runtime shared library.

use std::{
    env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS},
    fs::{self, File},
    io::{self, Read},
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
    sync::{Mutex, OnceLock, PoisonError},
    thread,
};

use ort::environment::Environment;

use super::{
    Progress, SetupError,
    cache::{CachedFile, POLL_INTERVAL, get_download_cache_directory, has_hash},
    directories::{find_beside_executable, get_offline_directory, read_env_path},
    map_file_error, write_atomically,
};

/// Later versions upload telemetry by default and drop Intel Macs.
const RUNTIME_VERSION: &str = "1.23.2";
const RUNTIME_NAME: &str = "ONNX Runtime";

/// Microsoft's Python package. Only the C library in it is used, so the Python version does not matter.
struct Wheel {
    platform: (&'static str, &'static str),
    tags: &'static str,
    sha256: &'static str,
    library: &'static str,
    library_sha256: &'static str,
}

static WHEELS: [Wheel; 5] = [
    Wheel {
        platform: ("linux", "x86_64"),
        tags: "manylinux_2_27_x86_64.manylinux_2_28_x86_64",
        sha256: "0f9b4ae77f8e3c9bee50c27bc1beede83f786fe1d52e99ac85aa8d65a01e9b77",
        library: "libonnxruntime.so.1.23.2",
        library_sha256: "718c3fb0785d5ea06061b92c32ce4ad35be1bd4c71ae6192efe06f1ab21f0f8a",
    },
    Wheel {
        platform: ("linux", "aarch64"),
        tags: "manylinux_2_27_aarch64.manylinux_2_28_aarch64",
        sha256: "76ff670550dc23e58ea9bc53b5149b99a44e63b34b524f7b8547469aaa0dcb8c",
        library: "libonnxruntime.so.1.23.2",
        library_sha256: "ab8c4363e06ac80b3d1279ea55ebea44e906c5b131ba783ff684a067540c0e94",
    },
    Wheel {
        platform: ("macos", "x86_64"),
        tags: "macosx_13_0_x86_64",
        sha256: "218295a8acae83905f6f1aed8cacb8e3eb3bd7513a13fe4ba3b2664a19fc4a6b",
        library: "libonnxruntime.1.23.2.dylib",
        library_sha256: "41e7960eccef34f60ca21d091d37bc97d0e70a0b4ce902babf5f795a76e1af74",
    },
    Wheel {
        platform: ("macos", "aarch64"),
        tags: "macosx_13_0_arm64",
        sha256: "b8f029a6b98d3cf5be564d52802bb50a8489ab73409fa9db0bf583eabb7c2321",
        library: "libonnxruntime.1.23.2.dylib",
        library_sha256: "92500010659b052368797e30c1841956b0efd699a8061ef8b3b25f27449c86e7",
    },
    Wheel {
        platform: ("windows", "x86_64"),
        tags: "win_amd64",
        sha256: "25de5214923ce941a3523739d34a520aac30f21e631de53bba9174dc9c004435",
        library: "onnxruntime.dll",
        library_sha256: "462ea8e85b881b26388c595f96b1b9b39e57565aa4725fe29136695c1ead179f",
    },
];

/// Loads the library once per process, with telemetry disabled, downloading it if necessary.
pub fn load_runtime(progress: &Progress) -> Result<&'static Environment, SetupError> {
    static ENVIRONMENT: OnceLock<Environment> = OnceLock::new();
    static LOAD_MUTEX: Mutex<()> = Mutex::new(());

    if let Some(environment) = ENVIRONMENT.get() {
        return Ok(environment);
    }
    let _span = tracing::info_span!("load ONNX Runtime");
    let library = find_library(progress)?;
    let _guard = LOAD_MUTEX.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(environment) = ENVIRONMENT.get() {
        return Ok(environment);
    }
    // ort resolves a relative path against the executable's directory.
    let library = path::absolute(&library).map_err(map_file_error(&library))?;
    let builder = ort::init_from(library).map_err(RuntimeError::Load)?;
    let environment =
        builder.with_name("accentor").with_telemetry(false).build().map_err(RuntimeError::Initialize)?;
    Ok(ENVIRONMENT.get_or_init(|| environment))
}

/// Why ONNX Runtime cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum RuntimeError {
    #[error(transparent)]
    Load(ort::LoadDynamicError),
    #[error(transparent)]
    Initialize(ort::Error),
    #[error("there is no download for {OS} on {ARCH}")]
    UnsupportedPlatform,
    #[error("it is downloaded with pip, so install Python 3 with pip")]
    MissingPip,
    #[error(transparent)]
    RunPip(io::Error),
}

fn find_library(progress: &Progress) -> Result<PathBuf, SetupError> {
    if let Some(path) = find_installed_library() {
        return Ok(path);
    }
    let wheel = Wheel::for_current_platform()?;
    let cached =
        CachedFile { path: get_download_cache_directory().join(wheel.library), sha256: wheel.library_sha256 };
    cached.ensure_verified(progress, || {
        wheel.with_file(progress, |path| wheel.extract_library(path, &cached.path))
    })?;
    Ok(cached.path)
}

fn find_installed_library() -> Option<PathBuf> {
    read_env_path("ORT_DYLIB_PATH")
        .or_else(|| find_beside_executable(&format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}")))
}

/// Copies the wheel to `directory`, unless an installed library is in use.
pub(super) fn export_runtime(directory: &Path, progress: &Progress) -> Result<(), SetupError> {
    if find_installed_library().is_some() {
        return Ok(());
    }
    let wheel = Wheel::for_current_platform()?;
    let destination = directory.join(wheel.file_name());
    wheel.with_file(progress, |path| {
        wheel.verify_hash(path)?;
        write_atomically(&destination, &fs::read(path).map_err(map_file_error(path))?)
            .map_err(map_file_error(&destination))
    })
}

impl Wheel {
    fn for_current_platform() -> Result<&'static Wheel, SetupError> {
        let wheel = WHEELS.iter().find(|wheel| wheel.platform == (OS, ARCH));
        Ok(wheel.ok_or(RuntimeError::UnsupportedPlatform)?)
    }

    fn file_name(&self) -> String {
        format!("onnxruntime-{RUNTIME_VERSION}-cp312-cp312-{}.whl", self.tags)
    }

    /// Calls `action` with the path of the user-supplied wheel, or else of a temporary download.
    fn with_file(
        &self,
        progress: &Progress,
        action: impl FnOnce(&Path) -> Result<(), SetupError>,
    ) -> Result<(), SetupError> {
        let local_path = get_offline_directory().map(|directory| directory.join(self.file_name()));
        if let Some(path) = local_path.filter(|path| path.exists()) {
            return action(&path);
        }
        let directory = tempfile::tempdir_in(get_download_cache_directory())
            .map_err(map_file_error(&get_download_cache_directory()))?;
        self.download(directory.path(), progress)?;
        action(&directory.path().join(self.file_name()))
    }

    fn verify_hash(&self, wheel: &Path) -> Result<(), SetupError> {
        let make_hash_error =
            || SetupError::HashMismatch { description: RUNTIME_NAME, origin: wheel.display().to_string() };
        has_hash(wheel, self.sha256).then_some(()).ok_or_else(make_hash_error)
    }

    /// Uses pip, which applies the user's package index, proxy and certificate settings.
    fn download(&self, directory: &Path, progress: &Progress) -> Result<(), SetupError> {
        progress.begin_stage(format!("Downloading {RUNTIME_NAME}"), 0);
        let log = directory.join("pip.log");
        let mut child = find_pip()
            .ok_or(RuntimeError::MissingPip)?
            .args(["download", "--quiet", "--no-input", "--disable-pip-version-check", "--retries=2"])
            .args(["--no-deps", "--only-binary=:all:", "--implementation=cp", "--python-version=3.12"])
            .args(self.tags.split('.').map(|tag| format!("--platform={tag}")))
            .args([format!("onnxruntime=={RUNTIME_VERSION}").as_str(), "--dest"])
            .arg(path::absolute(directory).map_err(map_file_error(directory))?)
            .stderr(File::create(&log).map_err(map_file_error(&log))?)
            .spawn()
            .map_err(RuntimeError::RunPip)?;
        let status = loop {
            if progress.is_cancelled() {
                child.kill().and_then(|()| child.wait()).map_err(RuntimeError::RunPip)?;
                return Err(SetupError::Cancelled);
            }
            match child.try_wait().map_err(RuntimeError::RunPip)? {
                Some(status) => break status,
                None => thread::sleep(POLL_INTERVAL),
            }
        };
        if status.success() {
            return Ok(());
        }
        let log = fs::read(&log).map_err(map_file_error(&log))?;
        let log = String::from_utf8_lossy(&log);
        let cause = format!("pip: {}", log.trim().lines().last().unwrap_or("failed"));
        let origin = format!("{} from the Python Package Index", self.file_name());
        Err(SetupError::Offline { description: RUNTIME_NAME, origin, cause })
    }

    fn extract_library(&self, wheel: &Path, library: &Path) -> Result<(), SetupError> {
        self.verify_hash(wheel)?;
        let read = || -> io::Result<Vec<u8>> {
            let (mut archive, mut bytes) = (zip::ZipArchive::new(File::open(wheel)?)?, Vec::new());
            archive.by_name(&format!("onnxruntime/capi/{}", self.library))?.read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        write_atomically(library, &read().map_err(map_file_error(wheel))?).map_err(map_file_error(library))
    }
}

/// Python's command name varies by system, and Windows has a `python3` stub that only opens its store.
fn find_pip() -> Option<Command> {
    let build_command = |python: &str| {
        let mut command = Command::new(python);
        // Leave the user's working directory, where Python would pick up any pip.py.
        command.args(["-m", "pip"]).current_dir(get_download_cache_directory());
        #[cfg(target_os = "linux")]
        command.envs(super::download::proxy::get_pip_proxy_variables());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    let has_pip =
        |python: &&str| build_command(python).arg("--version").status().is_ok_and(|status| status.success());
    ["python3", "python", "py"].into_iter().find(has_pip).map(build_command)
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn loads_runtime_once() {
        let first = load_runtime(&Progress::default()).unwrap();
        assert!(std::ptr::eq(first, load_runtime(&Progress::default()).unwrap()));
        assert!(ort::session::Session::builder(first).is_ok());
    }

    #[test]
    fn rejects_wheel_with_wrong_hash() {
        let directory = tempfile::tempdir().unwrap();
        let (wheel, library) = (directory.path().join("other.whl"), directory.path().join("library"));
        fs::write(&wheel, b"something else").unwrap();
        assert_matches!(WHEELS[0].extract_library(&wheel, &library), Err(SetupError::HashMismatch { .. }));
        assert!(!library.exists());
    }
}
