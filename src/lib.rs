//! Accentor tells a learner of English which sounds they got wrong and how to fix them.
//!
//! This crate is the application: the window, the command line, the store and the sound devices. Speech
//! processing is in [`accentor_engine`]. ARCHITECTURE.md describes the modules and the direction of their
//! dependencies.

pub mod app;
pub mod cli;
pub mod coach;
pub mod device;
pub mod import;
mod logging;
pub mod report;
pub mod review;
pub mod store;
