//! The manual HTTP proxy in the settings of GNOME or KDE.

use std::{collections::HashMap, env, fs, net::IpAddr, process::Command};

use directories::BaseDirs;
use ipnet::IpNet;
use itertools::Itertools;
use regex::Regex;
use ureq::{Proxy, ProxyProtocol, http::Uri};

#[derive(Debug, PartialEq)]
pub struct ProxySettings {
    pub host: String,
    pub port: u16,
    /// The user name and the password.
    pub credentials: Option<(String, String)>,
    /// Domains, with their subdomains, and IP networks that are reached directly.
    pub bypass_patterns: Vec<String>,
}

pub fn find_system_proxy(url: &str) -> Option<Proxy> {
    let uri = url.parse().ok()?;
    read_settings(&uri)?.to_proxy(&uri)
}

/// The variables that give the desktop's proxy to pip, which reads the settings of Windows and macOS only.
pub fn get_pip_proxy_variables() -> Vec<(&'static str, String)> {
    // Only the scheme matters: pip matches its own index against `no_proxy`.
    let uri = Uri::from_static("https://index.invalid");
    let settings = Proxy::try_from_env().is_none().then(|| read_settings(&uri)).flatten();
    settings.and_then(|settings| settings.to_variables(&uri)).unwrap_or_default()
}

fn read_settings(uri: &Uri) -> Option<ProxySettings> {
    let mut settings = if env::var("XDG_CURRENT_DESKTOP").is_ok_and(|desktops| desktops.contains("KDE")) {
        let text = fs::read_to_string(BaseDirs::new()?.config_dir().join("kioslaverc")).ok()?;
        parse_kde_settings(&text, uri)?
    } else {
        let output = Command::new("gsettings").args(["list-recursively", "org.gnome.system.proxy"]).output();
        parse_gnome_settings(&String::from_utf8_lossy(&output.ok()?.stdout), uri.scheme_str()?)?
    };
    let no_proxy = env::var("NO_PROXY").or_else(|_| env::var("no_proxy")).unwrap_or_default();
    settings.bypass_patterns.extend(split_list(&no_proxy));
    Some(settings)
}

impl ProxySettings {
    pub fn to_variables(&self, uri: &Uri) -> Option<Vec<(&'static str, String)>> {
        let no_proxy = self.bypass_patterns.iter().map(|pattern| pattern.trim_start_matches("*.")).join(",");
        Some(vec![("https_proxy", self.to_proxy(uri)?.uri().to_string()), ("no_proxy", no_proxy)])
    }

    /// ureq matches host names again after a redirect. It cannot match networks or ports, so those are
    /// matched here, against `uri`.
    pub fn to_proxy(&self, uri: &Uri) -> Option<Proxy> {
        let mut builder = Proxy::builder(ProxyProtocol::Http).host(&self.host).port(self.port);
        if let Some((user_name, password)) = &self.credentials {
            builder = builder.username(user_name).password(password);
        }
        let (host, authority) = (uri.host()?, uri.authority()?);
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
        for pattern in &self.bypass_patterns {
            let domain = pattern.strip_prefix("*.").unwrap_or(pattern).trim_start_matches('.');
            builder = builder.no_proxy(domain).no_proxy(&format!(".{domain}"));
            let network = pattern.parse::<IpNet>().ok();
            if authority == domain
                || network.zip(address).is_some_and(|(network, address)| network.contains(&address))
            {
                builder = builder.no_proxy(host);
            }
        }
        builder.build().ok()
    }
}

/// Parses the lines of `gsettings list-recursively`, which are `SCHEMA KEY VALUE`.
pub fn parse_gnome_settings(listing: &str, scheme: &str) -> Option<ProxySettings> {
    let entries = listing.lines().filter_map(|line| line.splitn(3, ' ').collect_tuple());
    let values: HashMap<_, _> =
        entries.map(|(schema, key, value)| ((schema.rsplit('.').next(), key), value)).collect();
    let get_value = |schema, key| values.get(&(Some(schema), key)).copied();
    let get_string = |schema, key| parse_gvariant_strings(get_value(schema, key)?).pop();
    if get_string("proxy", "mode")? != "manual" {
        return None;
    }
    // GNOME uses the HTTP proxy for HTTPS where there is no HTTPS proxy.
    let (host, port) = [scheme, "http"].into_iter().find_map(|schema| {
        let host = get_string(schema, "host").filter(|host| !host.is_empty())?;
        Some((host, get_value(schema, "port")?.parse().ok().filter(|&port| port != 0)?))
    })?;
    // The credentials belong to the HTTP proxy, so no other host receives them.
    let is_authenticated =
        get_value("http", "use-authentication")? == "true" && get_string("http", "host")? == host;
    let credentials =
        get_string("http", "authentication-user").zip(get_string("http", "authentication-password"));
    Some(ProxySettings {
        host,
        port,
        credentials: credentials.filter(|_| is_authenticated),
        bypass_patterns: parse_gvariant_strings(get_value("proxy", "ignore-hosts")?),
    })
}

/// Unquotes each string in a value in GVariant's text format.
fn parse_gvariant_strings(value: &str) -> Vec<String> {
    let [quoted, escape] = [r#"'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)""#, r"\\(.)"]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"));
    let strings = quoted.captures_iter(value).map(|captures| captures.extract().1);
    strings.map(|[text]| escape.replace_all(text, "$1").into_owned()).collect()
}

/// Parses `kioslaverc`, in which a proxy is `http://HOST PORT` or `http://HOST:PORT`.
pub fn parse_kde_settings(text: &str, uri: &Uri) -> Option<ProxySettings> {
    let group = text.lines().skip_while(|line| *line != "[Proxy Settings]").skip(1);
    let values: HashMap<_, _> =
        group.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('=')).collect();
    if values.get("ProxyType") != Some(&"1") {
        return None;
    }
    let proxy = Proxy::new(&values.get(&*format!("{}Proxy", uri.scheme_str()?))?.replace(' ', ":")).ok()?;
    let mut settings = ProxySettings {
        host: proxy.host().to_owned(),
        port: proxy.port(),
        credentials: proxy.username().map(str::to_owned).zip(proxy.password().map(str::to_owned)),
        bypass_patterns: split_list(values.get("NoProxyFor").unwrap_or(&"")).collect(),
    };
    // With this key, the list names the only hosts that do use the proxy.
    if values.get("ReversedException") == Some(&"true") {
        if !settings.to_proxy(uri)?.is_no_proxy(uri) {
            return None;
        }
        settings.bypass_patterns.clear();
    }
    (proxy.protocol() == ProxyProtocol::Http).then_some(settings)
}

fn split_list(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned)
}
