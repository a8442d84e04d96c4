//! This process's memory use, from /proc/self/status.

/// `field` is `VmRSS` for the current resident set, or `VmHWM` for its peak. Returns NaN except on Linux.
pub fn read_megabytes(field: &str) -> f32 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse().ok());
    kilobytes.unwrap_or(f32::NAN) / 1024.0
}
