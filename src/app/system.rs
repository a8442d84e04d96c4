//! libc calls for process exit, thread priority and allocator tuning.

use std::ffi::c_int;

/// Ends the process without running any library's destructors.
pub fn exit_immediately() -> ! {
    unsafe extern "C" {
        safe fn _exit(status: c_int) -> !;
    }
    _exit(0)
}

/// Lowers the priority of this thread and of those that it spawns; otherwise TTS on every core would delay
/// frames. Windows and macOS boost the UI thread automatically.
pub fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    {
        unsafe extern "C" {
            safe fn nice(increment: c_int) -> c_int;
        }
        nice(10);
    }
}

/// glibc raises its mmap threshold when a large block is freed, and then retains 60 MB of model-loading
/// buffers. A fixed threshold returns such blocks to the OS.
pub fn set_mmap_threshold() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const M_MMAP_THRESHOLD: c_int = -3;
        unsafe extern "C" {
            safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        }
        mallopt(M_MMAP_THRESHOLD, 128 * 1024);
    }
}
