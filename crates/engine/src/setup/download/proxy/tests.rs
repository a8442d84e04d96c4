use std::{env, fs, os::unix::fs::PermissionsExt, process::Command, thread};

use super::desktop::{ProxySettings, parse_gnome_settings, parse_kde_settings};
use crate::setup::download::{
    mock_hub::{MockHub, Reply},
    tests::{Fixture, make_content},
};

const GNOME_LISTING: &str = r#"org.gnome.system.proxy ignore-hosts ['*.school.test', '10.0.0.0/8', 'mirror.test:8000']
org.gnome.system.proxy mode 'manual'
org.gnome.system.proxy.http authentication-password "it's a \\"
org.gnome.system.proxy.http authentication-user 'pupil'
org.gnome.system.proxy.http host 'proxy.test'
org.gnome.system.proxy.http port 3128
org.gnome.system.proxy.http use-authentication true
org.gnome.system.proxy.https host ''
org.gnome.system.proxy.https port 0
"#;

const KDE_FILE: &str = "[Proxy Settings]\nNoProxyFor=.school.test, localhost\nProxyType=1\n\
    httpProxy=http://proxy.test 3128\nhttpsProxy=http://secure.test:3129\n";

fn format_address(settings: ProxySettings) -> String {
    format!("{}:{}", settings.host, settings.port)
}

#[test]
fn gnome_selects_proxy_and_credentials_by_scheme() {
    let settings = parse_gnome_settings(GNOME_LISTING, "https").unwrap();
    assert_eq!(settings.credentials, Some(("pupil".into(), r"it's a \".into())));
    assert_eq!(format_address(settings), "proxy.test:3128");

    let listing = GNOME_LISTING.replace("host ''", "host 'secure.test'").replace("port 0", "port 3129");
    let settings = parse_gnome_settings(&listing, "https").unwrap();
    assert_eq!(settings.credentials, None);
    assert_eq!(format_address(settings), "secure.test:3129");

    assert_eq!(parse_gnome_settings(&GNOME_LISTING.replace("manual", "none"), "https"), None);
    assert_eq!(parse_gnome_settings("", "https"), None);
}

#[test]
fn bypasses_listed_domains_networks_and_ports() {
    let settings = parse_gnome_settings(GNOME_LISTING, "http").unwrap();
    for (authority, is_direct) in [
        ("school.test", true),
        ("hub.school.test", true),
        ("preschool.test", false),
        ("10.1.2.3:8000", true),
        ("192.0.2.1", false),
        ("mirror.test:8000", true),
        ("mirror.test", false),
    ] {
        let uri = format!("http://{authority}/file").parse().unwrap();
        assert_eq!(settings.to_proxy(&uri).unwrap().is_no_proxy(&uri), is_direct, "{authority}");
    }
}

#[test]
fn pip_variables_hold_credentials_and_exceptions() {
    let uri = "https://index.test".parse().unwrap();
    let variables = parse_gnome_settings(GNOME_LISTING, "https").unwrap().to_variables(&uri).unwrap();
    let expected = [
        ("https_proxy", "http://pupil:it%27s%20a%20%5C@proxy.test:3128/".to_owned()),
        ("no_proxy", "school.test,10.0.0.0/8,mirror.test:8000".to_owned()),
    ];
    assert_eq!(variables, expected);
}

#[test]
fn kde_selects_proxy_by_scheme_mode_and_exceptions() {
    let reversed = format!("{KDE_FILE}ReversedException=true\n");
    for (text, url, expected) in [
        (KDE_FILE, "http://hub.test", Some("proxy.test:3128")),
        (KDE_FILE, "https://hub.test", Some("secure.test:3129")),
        (KDE_FILE, "https://hub.school.test", None),
        (&KDE_FILE.replace("Type=1", "Type=0"), "https://hub.test", None),
        (&reversed, "https://hub.test", None),
        (&reversed, "https://hub.school.test", Some("secure.test:3129")),
    ] {
        let uri = url.parse().unwrap();
        let settings = parse_kde_settings(text, &uri)
            .filter(|settings| !settings.to_proxy(&uri).unwrap().is_no_proxy(&uri));
        assert_eq!(settings.map(format_address).as_deref(), expected, "{url} with {text}");
    }
}

/// Runs itself in child processes, since the environment is shared by all tests.
#[test]
fn downloads_through_proxy_from_desktop_settings() {
    const CHILD_FLAG: &str = "ACCENTOR_TEST_PROXY_CHILD";
    if env::var_os(CHILD_FLAG).is_some() {
        Fixture::new(&[Reply::NotFound]).assert_fetches();
        return;
    }
    for desktop in ["ubuntu:GNOME", "KDE"] {
        let (proxy, directory) =
            (MockHub::serve(make_content(), &[Reply::Range]), tempfile::tempdir().unwrap());
        let url = proxy.url();
        let point_at_mock = |text: &str| {
            text.replace("proxy.test", "127.0.0.1").replace("3128", url.rsplit(':').next().unwrap())
        };
        if desktop == "KDE" {
            fs::write(directory.path().join("kioslaverc"), point_at_mock(KDE_FILE)).unwrap();
        } else {
            let script_path = directory.path().join("gsettings");
            let script = format!("#!/bin/sh\n/bin/cat <<'END'\n{}END\n", point_at_mock(GNOME_LISTING));
            fs::write(&script_path, script).unwrap();
            fs::set_permissions(script_path, fs::Permissions::from_mode(0o700)).unwrap();
        }
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", thread::current().name().unwrap()])
            .env_clear()
            .envs([(CHILD_FLAG, "1"), ("XDG_CURRENT_DESKTOP", desktop)])
            .envs(["PATH", "HOME", "XDG_CONFIG_HOME"].map(|variable| (variable, directory.path())))
            .output()
            .unwrap();
        assert!(output.status.success(), "{desktop}: {}", String::from_utf8_lossy(&output.stdout));
        assert_eq!(proxy.get_range_starts(), [1000]);
    }
}
