use std::{
    env,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use super::*;

#[test]
fn replaces_atomically_and_leaves_no_temporary_file() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("new/file");
    write_atomically(&path, b"a long first version").unwrap();
    write_atomically(&path, b"second").unwrap();
    let failing = |mut file: &File| file.write_all(b"thi").and(Err(io::Error::other("the disk is full")));
    assert!(write_atomically_with(&path, failing).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"second");
    assert_eq!(fs::read_dir(root.path().join("new")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn uses_default_permissions_and_preserves_existing_ones() {
    use std::os::unix::fs::PermissionsExt;

    let root = tempfile::tempdir().unwrap();
    let [usual, ours] = ["usual", "ours"].map(|name| root.path().join(name));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    fs::write(&usual, b"").unwrap();
    write_atomically(&ours, b"").unwrap();
    assert_eq!(mode(&ours), mode(&usual));
    fs::set_permissions(&ours, fs::Permissions::from_mode(0o640)).unwrap();
    write_atomically(&ours, b"").unwrap();
    assert_eq!(mode(&ours), 0o640);
}

const CHILD_PATH_VARIABLE: &str = "ACCENTOR_TEST_WRITER_PATH";

/// Runs the current test in a child process, and returns when that has reached [`write_and_block`].
fn spawn_writer(path: &Path) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env(CHILD_PATH_VARIABLE, path);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("writing")));
    child
}

fn write_and_block(mut file: &File) -> io::Result<()> {
    file.write_all(b"recordings")?;
    println!("writing");
    io::stdin().read_line(&mut String::new()).map(drop)
}

fn kill_writer(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn list_files(directory: &Path) -> Vec<std::path::PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn killed_writer_leaves_only_old_file() {
    if let Some(path) = env::var_os(CHILD_PATH_VARIABLE) {
        return write_atomically_with(Path::new(&path), write_and_block).unwrap();
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("export");
    fs::write(&path, "old").unwrap();
    kill_writer(spawn_writer(&path));
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(list_files(directory.path()), [path]);
}

#[test]
fn named_temporary_file_is_private_and_removed_once_its_writer_is_killed() {
    let write_named = |path: &Path, fill: fn(&File) -> io::Result<()>| {
        fill_named_file(path.parent().unwrap(), path, fill).unwrap();
    };
    if let Some(path) = env::var_os(CHILD_PATH_VARIABLE) {
        return write_named(Path::new(&path), write_and_block);
    }
    let directory = tempfile::tempdir().unwrap();
    let [export, other] = ["export", "other"].map(|name| directory.path().join(name));
    let child = spawn_writer(&export);
    let temporary = list_files(directory.path()).remove(0);
    assert!(!temporary.file_name().unwrap().to_string_lossy().starts_with('.'));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&temporary.metadata().unwrap()) & 0o777, 0o600);

    write_named(&other, |_| Ok(()));
    assert!(temporary.exists(), "the file of a running writer was removed");
    kill_writer(child);
    write_named(&other, |_| Ok(()));
    assert_eq!(list_files(directory.path()), std::slice::from_ref(&other));
    fs::write(&export, "").unwrap();
    assert_eq!(other.metadata().unwrap().permissions(), export.metadata().unwrap().permissions());
}
