fn main() -> std::process::ExitCode {
    accentor::cli::run()
}
