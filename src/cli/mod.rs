//! The command line, with one module per subcommand. See docs/command-line.md.

mod batch;
mod batch_scorer;
mod demo;
#[cfg(feature = "train")]
mod evaluate;
mod exports;
mod options;
mod phones;
mod profile;
mod progress;
mod score;
mod setup;
#[cfg(feature = "train")]
mod train;
#[cfg(feature = "train")]
mod train_origin;

use std::{error::Error, io, process::ExitCode};

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about, after_help = "Without a command, Accentor opens its window.")]
struct CliArguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Score one recording
    Score(score::ScoreArguments),
    /// Score many recordings
    Batch(batch::BatchArguments),
    /// Print the distances between each student's sounds
    Profile(profile::ProfileArguments),
    /// Show how it works, full screen, on a visitor's own sentence
    Demo(demo::DemoArguments),
    /// Print the words and sounds that are expected for a text
    Phones(options::TextOptions),
    /// Download and prepare all that any feature needs
    Setup(setup::SetupArguments),
    /// Train the models from the corpora
    #[cfg(feature = "train")]
    #[command(subcommand)]
    Train(train::TrainCommand),
    /// Measure the models on held-out speakers
    #[cfg(feature = "train")]
    Evaluate(evaluate::EvaluateArguments),
}

/// A command's error. `?` converts any error into [`CommandError::Error`].
enum CommandError {
    Usage(String),
    Error(Box<dyn Error>),
}

impl CommandError {
    fn usage(message: impl ToString) -> Self {
        CommandError::Usage(message.to_string())
    }
}

impl<E: Into<Box<dyn Error>>> From<E> for CommandError {
    fn from(error: E) -> Self {
        CommandError::Error(error.into())
    }
}

type CommandResult = Result<(), CommandError>;

pub fn run() -> ExitCode {
    let arguments = CliArguments::parse();
    crate::logging::start_logging();
    let Some(command) = arguments.command else {
        return to_exit_code(crate::app::run().map_err(CommandError::from));
    };
    let result = match command {
        Command::Score(arguments) => arguments.run(),
        Command::Batch(arguments) => arguments.run(),
        Command::Profile(arguments) => arguments.run(),
        Command::Demo(arguments) => arguments.run(),
        Command::Phones(options) => phones::print_phones(&options),
        Command::Setup(arguments) => arguments.run(),
        #[cfg(feature = "train")]
        Command::Train(command) => command.run(),
        #[cfg(feature = "train")]
        Command::Evaluate(arguments) => arguments.run(),
    };
    to_exit_code(result)
}

fn to_exit_code(result: CommandResult) -> ExitCode {
    let is_broken_pipe = |error: &(dyn Error + 'static)| {
        error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe)
    };
    match &result {
        Ok(()) => tracing::info!(name: "finished", exit_status = 0),
        Err(CommandError::Error(error)) => tracing::error!(name: "failed", exit_status = 1, error),
        Err(CommandError::Usage(_)) => tracing::error!(name: "usage error", exit_status = 2),
    }
    let (message, status) = match result {
        Ok(()) => return ExitCode::SUCCESS,
        Err(CommandError::Error(error)) if is_broken_pipe(&*error) => return ExitCode::FAILURE,
        Err(CommandError::Error(error)) => (error.to_string(), 1),
        Err(CommandError::Usage(message)) => (message, 2),
    };
    eprintln!("error: {message}");
    ExitCode::from(status)
}
