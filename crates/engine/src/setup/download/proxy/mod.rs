//! Selects the proxy for a download.

#[cfg(target_os = "linux")]
mod desktop;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use ureq::Proxy;

#[cfg(target_os = "linux")]
use self::desktop::find_system_proxy;
#[cfg(target_os = "linux")]
pub use self::desktop::get_pip_proxy_variables;

/// The proxy that the environment names, or else the one in the system's settings.
pub fn find_proxy(url: &str) -> Option<Proxy> {
    Proxy::try_from_env().or_else(|| find_system_proxy(url))
}

#[cfg(any(windows, target_os = "macos"))]
fn find_system_proxy(url: &str) -> Option<Proxy> {
    let settings = proxy_cfg::get_proxy_config().ok()??;
    Proxy::new(&settings.get_proxy_for_url(&url.parse().ok()?)?).ok()
}

#[cfg(not(any(windows, target_os = "macos", target_os = "linux")))]
fn find_system_proxy(_url: &str) -> Option<Proxy> {
    None
}
