//! The directories that training reads and writes, and its feature and checkpoint cache.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use accentor_engine::{
    acoustic::{Encoder, Precision, UtteranceFeatures},
    audio::Audio,
    setup::{Progress, write_atomically},
};
use anyhow::{Context, Result};
use rand::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use crate::stable_hash::compute_stable_hash;

#[derive(Debug, clap::Args)]
pub struct Workspace {
    /// The directory that holds LibriSpeech, speechocean762 and speech-accent-archive
    #[arg(long, env = "ACCENTOR_CORPORA")]
    pub corpora: PathBuf,
    /// A directory for cached features and checkpoints; a run resumes from what it finds there
    #[arg(long, env = "ACCENTOR_WORK")]
    pub work: PathBuf,
    /// Where trained models are written
    #[arg(long, default_value = "models")]
    pub models: PathBuf,
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl Workspace {
    /// A generator that depends only on `seed` and `purpose`, and not on the order of execution.
    pub fn create_rng(&self, purpose: impl Serialize) -> SmallRng {
        SmallRng::seed_from_u64(compute_stable_hash((self.seed, purpose)))
    }

    /// Nearly every cached result depends on `seed`, so each seed has its own directory.
    fn get_cache_path(&self, directory_name: &str, key: &str) -> PathBuf {
        self.work.join(directory_name).join(format!("seed-{}", self.seed)).join(key)
    }

    /// Loads the checkpoint `name`, or computes and saves it if it does not exist.
    pub fn load_or_compute<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        load_cached(
            &self.get_cache_path("checkpoints", name),
            |bytes| Ok(postcard::from_bytes(bytes)?),
            |value| Ok(postcard::to_vec(value)?),
            compute,
        )
    }

    /// Loads the features cached under `cache_key`, or extracts them from `load_audio()` and caches them.
    pub fn load_or_extract_features(
        &self,
        cache_key: &str,
        load_audio: impl FnOnce() -> Result<Audio>,
    ) -> Result<UtteranceFeatures> {
        static ENCODER: OnceLock<Encoder> = OnceLock::new();
        load_cached(
            &self.get_cache_path("analyses", cache_key),
            |bytes| Ok(UtteranceFeatures::from_bytes(bytes)?),
            |features| Ok(features.to_bytes()),
            || {
                if ENCODER.get().is_none() {
                    // Threads may race to load the encoder; the first one stored is used.
                    ENCODER.set(Encoder::load(&Progress::default(), Precision::Int8, 1)?).ok();
                }
                Ok(UtteranceFeatures::extract(&load_audio()?, ENCODER.wait(), None)?)
            },
        )
    }

    /// The directory of the models trained with `fold` held out.
    pub fn get_fold_directory(&self, fold: usize) -> PathBuf {
        self.work.join(format!("folds/{fold}"))
    }

    pub fn save_model(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write_file(&self.models.join(name), bytes)
    }
}

fn load_cached<T>(
    path: &Path,
    decode: impl FnOnce(&[u8]) -> Result<T>,
    encode: impl FnOnce(&T) -> Result<Vec<u8>>,
    compute: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if let Ok(bytes) = fs::read(path) {
        return decode(&bytes)
            .with_context(|| format!("{} is damaged; delete it and run again", path.display()));
    }
    let value = compute()?;
    write_file(path, &encode(&value)?)?;
    Ok(value)
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// Maps `items` in parallel, preserving their order, and shows a progress bar.
pub fn map_with_progress<'a, T: Sync, U: Send>(
    label: &str,
    items: &'a [T],
    map: impl Fn(&'a T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    use rayon::prelude::*;
    let style = indicatif::ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {eta}")?;
    let bar =
        indicatif::ProgressBar::new(items.len() as u64).with_style(style).with_message(label.to_owned());
    let results = items.par_iter().inspect(|_| bar.inc(1)).map(&map).collect();
    bar.finish_and_clear();
    eprintln!("{label}: {} in {:.0} s", items.len(), bar.elapsed().as_secs_f32());
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_workspace(work: &Path, seed: u64) -> Workspace {
        Workspace { corpora: "".into(), work: work.into(), models: "".into(), seed }
    }

    /// Fails if a release of rand changes `SmallRng`, which is xoshiro256++ seeded by SplitMix64.
    #[test]
    fn generator_has_fixed_output() {
        assert_eq!(create_workspace(Path::new(""), 1).create_rng("map").next_u64(), 0xcac0_c13d_28fc_d859);
    }

    #[test]
    fn checkpoints_are_reused_only_for_same_seed() {
        let directory = tempfile::tempdir().unwrap();
        let load_value = |seed, value: u8| {
            create_workspace(directory.path(), seed).load_or_compute("variant-tyings", || Ok(value)).unwrap()
        };
        assert_eq!([load_value(1, 10), load_value(2, 20), load_value(1, 30)], [10, 20, 10]);
    }
}
